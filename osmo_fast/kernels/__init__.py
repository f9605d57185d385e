"""The per-frame step, in Numba. Kernels allocate nothing and raise nothing, so that C++ can link them."""
