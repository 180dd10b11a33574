//! CPU, CUDA and OpenCL: buffers, launches, the kernel cache and the tuner.
