"""Compile Peak kernels and call them on NumPy arrays or CPU DLPack tensors.

kernels = peak.compile("matmul.pk", BK=128)
c = kernels.matmul(a, b)
"""

from peak._errors import Diagnostic, Error
from peak._kernel import Kernel
from peak._module import Module, compile
from peak._pkc import Options

__all__ = ["Diagnostic", "Error", "Kernel", "Module", "Options", "compile"]
