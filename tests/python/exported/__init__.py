"""Checks exported Pallas modules against the interpreter, with JAX on the CPU."""

import os

# JAX reads these once. Meshes need a device each.
os.environ.update(JAX_PLATFORMS="cpu", XLA_FLAGS="--xla_force_host_platform_device_count=8")
os.environ["JAX_DISABLE_MOST_OPTIMIZATIONS"] = "1"  # compiling takes longer than running
