"""All that knows of Numba's internals, of compiling, and of the C++ solver."""
