"""Random well-typed kernels, run as host code and in the interpreter."""
