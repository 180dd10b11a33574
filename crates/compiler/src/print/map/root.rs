//! The square root of a double on NVIDIA's GPUs.
//!
//! The built-in one branches for rare arguments. No instruction moves across that branch, so a thread waits out each
//! root's chain of eight operations before it starts the next. This one gives the same bits without a branch.

use crate::target::Dialect;

/// A step of third order brings the hardware's 22 bits of 1/√x to 53, and Heron's step on the exact remainder then
/// rounds correctly; `verify` tries the arguments that are hardest for it. Tiny ones are scaled by 2¹⁰⁸, which keeps
/// that remainder from underflowing.
const ROOT: &str = r#"double root(double x) {
    const bool is_tiny = (BITS(x) >> 32 & 0x7fffffff) < 0x03500000;
    const double square = x * (is_tiny ? 0x1p108 : 1.0);
    double seed;
    asm("rsqrt.approx.ftz.f64 %0, %1;" : "=d"(seed) : "d"(square));
    const double error = fma(-square, seed * seed, 1.0);
    const double inverse = fma(fma(error, 0.375, 0.5), seed * error, seed);
    const double guess = square * inverse;
    const double rounded = fma(fma(-guess, guess, square), DOUBLE(BITS(inverse) - 0x10000000000000), guess);
    const unsigned high = BITS(square) >> 32;
    return high << 1 == 0 || high == 0x7ff00000 ? x : rounded * (is_tiny ? 0x1p-54 : 1.0);
}"#;

/// Defines `root` for a GPU's dialect.
pub(super) fn definition(dialect: Dialect) -> String {
    if dialect == Dialect::Cuda {
        let casts = "#define BITS __double_as_longlong\n#define DOUBLE __longlong_as_double";
        return format!("{casts}\nstatic __device__ __forceinline__ {ROOT}");
    }
    let casts = "#define BITS as_long\n#define DOUBLE as_double";
    format!("#ifdef __NV_CL_C_VERSION\n{casts}\nstatic inline {ROOT}\n#else\n#define root sqrt\n#endif")
}
