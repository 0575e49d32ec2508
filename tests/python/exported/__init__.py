"""Checks exported Pallas modules against the interpreter, with JAX on the CPU."""

import os

# JAX reads these when it first runs something. Meshes need a device each.
os.environ.update(JAX_PLATFORMS="cpu", XLA_FLAGS="--xla_force_host_platform_device_count=8")
