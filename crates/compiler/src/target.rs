//! What the compiler knows of a device, and what it hands back to one.

/// The language a kernel is printed in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Dialect {
    /// C with the vector extensions that GCC and Clang share.
    C,
    /// CUDA C++, for NVRTC.
    Cuda,
    /// OpenCL C 1.2.
    OpenCl,
}

impl Dialect {
    /// The usual ending of a source file.
    pub fn extension(self) -> &'static str {
        match self {
            Self::C => "c",
            Self::Cuda => "cu",
            Self::OpenCl => "cl",
        }
    }
}

/// The properties of a device that shape its kernels.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Target {
    /// The language it compiles.
    pub dialect: Dialect,
    /// Threads in use on a CPU; multiprocessors or compute units otherwise.
    pub processors: usize,
    /// Width of a SIMD register. Only the C dialect uses it.
    pub vector_bytes: usize,
    /// The largest workgroup; 1 on a CPU.
    pub max_workgroup: usize,
    /// Memory close to one workgroup: static shared or local memory, or a core's level 2 cache.
    pub local_bytes: usize,
    /// The last level of cache, which all processors share.
    pub cache_bytes: usize,
}

impl Target {
    /// An NVIDIA H100, for compiling and inspecting GPU kernels where there is no GPU.
    pub fn h100(dialect: Dialect) -> Self {
        Self {
            dialect,
            processors: 132,
            vector_bytes: 16,
            max_workgroup: 1024,
            local_bytes: 48 << 10,
            cache_bytes: 50 << 20,
        }
    }
}

/// One kernel, ready for a device's compiler. The text includes no headers.
///
/// A launch is a one-dimensional range of workgroups. CUDA and OpenCL kernels take their arguments
/// in the usual way and use only static shared or local memory. A C kernel runs one workgroup a call:
///
/// ```c
/// void name(const long long* arguments, long long group, void* scratch);
/// ```
///
/// Each argument fills one 64-bit slot with an address or a sign-extended integer.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct KernelSource {
    /// The entry point.
    pub name: String,
    /// The whole translation unit.
    pub text: String,
    /// Threads in a workgroup; 1 in C.
    pub workgroup: usize,
    /// Bytes of `scratch` that a C kernel needs to itself, aligned to 64 and with any contents.
    pub scratch_bytes: usize,
}
