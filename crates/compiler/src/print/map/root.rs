//! Square roots of doubles by multiply-adds. They give the bits of the built-in ones.
//!
//! On NVIDIA's GPUs the built-in root branches for rare arguments. No instruction moves across that branch, so a thread
//! waits out each root before it starts the next. A CPU has one slow unit for roots and divisions, beside which its
//! multipliers idle, so with AVX-512 those take a share of the roots.
//!
//! One step brings the hardware's estimate of 1/√x to 53 bits, and Heron's step on the exact remainder then rounds
//! correctly; `verify` tries the arguments that are hardest for it.

use fieldsmith_kernel::NodeId;

use super::Printer;
use crate::target::Dialect;

/// Below about this, the remainder underflows.
const LEAST_ORDINARY: f64 = 1e-290;
/// On a CPU, one ordinary root in so many takes multiply-adds.
const CPU_PERIOD: usize = 3;

const ON_NVIDIA: &str = r#"INLINED double heron(double square) {
    double seed;
    asm("rsqrt.approx.ftz.f64 %0, %1;" : "=d"(seed) : "d"(square));
    const double error = fma(-square, seed * seed, 1.0);
    const double inverse = fma(fma(error, 0.375, 0.5), seed * error, seed);
    const double guess = square * inverse;
    double half_inverse;
    asm("{ .reg .b32 low, high; mov.b64 {low, high}, %1; sub.s32 high, high, 0x100000; mov.b64 %0, {low, high}; }" : "=d"(half_inverse) : "d"(inverse));
    return fma(fma(-guess, guess, square), half_inverse, guess);
}
INLINED unsigned high_word(double x) {
    unsigned high;
    asm("{ .reg .b32 low; mov.b64 {low, %0}, %1; }" : "=r"(high) : "d"(x));
    return high;
}
INLINED double ordinary_root(double x) {
    const double rounded = heron(x);
    return high_word(x) == 0x7ff00000 ? x : rounded;
}
INLINED double root(double x) {
    const bool is_tiny = (high_word(x) & 0x7fffffff) < 0x03500000;
    const double square = x * (is_tiny ? 0x1p108 : 1.0);
    const double rounded = heron(square) * (is_tiny ? 0x1p-54 : 1.0);
    return high_word(square) << 1 == 0 || high_word(square) == 0x7ff00000 ? x : rounded;
}"#;

const WITH_AVX_512: &str = "INLINE f64v ordinary_root(f64v x) {
    #if defined(__AVX512F__) && !defined(__clang__)
    // The square of a smaller seed would be flushed to zero.
    if (__builtin_expect(__builtin_ia32_cmppd512_mask(x, splat_f64(1e300), 14, -1, 4), 0)) return sqrt_f64(x);
    const f64v seed = __builtin_ia32_rsqrt14pd512_mask(x, x, -1), error = fma_f64(-x, seed * seed, splat_f64(1.0));
    const f64v series = fma_f64(fma_f64(error, splat_f64(0.3125), splat_f64(0.375)), error, splat_f64(0.5));
    const f64v inverse = fma_f64(series, seed * error, seed), guess = x * inverse;
    return fma_f64(fma_f64(-guess, guess, x), (f64v)((i64v)inverse - 0x10000000000000), guess);
    #else
    return sqrt_f64(x);
    #endif
}";

impl Printer<'_> {
    /// The root of a double, if it is not to be the built-in one.
    pub(super) fn own_root(&mut self, square: NodeId) -> Option<String> {
        let is_ordinary = self.bounds.is_at_least(square, LEAST_ORDINARY);
        let is_cpu = self.dialect == Dialect::C;
        if is_cpu && !(is_ordinary && self.mapping.lanes == 8 && self.is_vector(square)) {
            return None;
        }
        self.roots += 1;
        let function = if is_ordinary { "ordinary_root" } else { "root" };
        (!is_cpu || self.roots.is_multiple_of(CPU_PERIOD))
            .then(|| format!("{function}({})", self.name(square)))
    }
}

/// Defines the functions that [`Printer::own_root`] calls.
pub(super) fn definitions(dialect: Dialect) -> String {
    match dialect {
        Dialect::C => WITH_AVX_512.into(),
        Dialect::Cuda => format!("#define INLINED static __device__ __forceinline__\n{ON_NVIDIA}"),
        Dialect::OpenCl => format!(
            "#ifdef __NV_CL_C_VERSION\n#define INLINED static inline\n{ON_NVIDIA}\n#else\n#define root sqrt\n#define ordinary_root sqrt\n#endif"
        ),
    }
}
