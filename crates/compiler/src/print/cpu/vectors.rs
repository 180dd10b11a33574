//! The vector types of a C kernel, and their arithmetic. Each helper has a portable form; x86 gets an intrinsic where
//! compilers do not find the instruction by themselves. No header is included, because parsing one takes longer than the kernel.

use fieldsmith_kernel::Type;

use crate::print::writer::{Writer, emit};
use crate::target::Dialect;

pub(crate) fn print_types(out: &mut Writer, lanes: usize, truth_bits: usize) {
    let lane_list = |term: &dyn Fn(usize) -> String| (0..lanes).map(term).collect::<Vec<_>>().join(", ");
    emit!(
        out,
        "enum {{ LANES = {lanes} }};
        #define INLINE static inline __attribute__((always_inline))
        #define VECTOR(type, name) typedef type name __attribute__((vector_size(LANES * sizeof(type)), aligned(1)))
        VECTOR(float, f32v); VECTOR(double, f64v); VECTOR(int, i32v); VECTOR(long long, i64v);
        VECTOR(unsigned, u32v); VECTOR(unsigned long long, u64v);
        typedef i{truth_bits}v boolv;
        #define TRUTH(comparison) __builtin_convertvector(comparison, boolv)
        #define LANE ((i32v){{{}}})
        #define SPLAT(s) {{{}}}
        INLINE boolv splat_bool(int s) {{ return (boolv)SPLAT(s); }}",
        lane_list(&|lane| lane.to_string()),
        lane_list(&|_| "s".into())
    );
}

/// The macro that says an x86 processor has an instruction for vectors of some size.
pub(super) fn x86_feature(bytes: usize, below_512_bits: &'static str) -> Option<&'static str> {
    match bytes {
        16 | 32 => Some(below_512_bits),
        64 => Some("__AVX512F__"),
        _ => None,
    }
}

/// Ends a function with the special body where its macro is defined, and the portable one elsewhere.
pub(super) fn either(out: &mut Writer, special: Option<(&str, String)>, portable: &str) {
    match special {
        Some((feature, body)) => emit!(out, "#ifdef {feature}\n{body}\n#else\n{portable}\n#endif\n}}"),
        None => emit!(out, "{portable}\n}}"),
    }
}

/// Defines `lanes_of`, which gives a bit for each lane that is true.
pub(crate) fn print_lanes_of(out: &mut Writer, lanes: usize, truth_bytes: usize) {
    let (packed, real, letter) = if truth_bytes == 4 { ("ps", "f32v", 'd') } else { ("pd", "f64v", 'q') };
    let special = match lanes * truth_bytes {
        16 => Some(("__SSE2__", format!("return __builtin_ia32_movmsk{packed}(({real})mask);"))),
        32 => Some(("__AVX__", format!("return __builtin_ia32_movmsk{packed}256(({real})mask);"))),
        64 => Some((
            "__AVX512F__",
            format!("return __builtin_ia32_cmp{letter}512_mask(mask, splat_bool(0), 4, -1);"),
        )),
        _ => None,
    };
    out.push("INLINE int lanes_of(boolv mask) {");
    either(
        out,
        special,
        "int bits = 0;\nfor (int i = 0; i < LANES; i++) bits |= mask[i] & 1 << i;\nreturn bits;",
    );
}

pub(crate) fn print_arithmetic(out: &mut Writer, lanes: usize, ty: Type) {
    if ty == Type::Bool {
        return out
            .push("INLINE boolv select_bool(boolv c, boolv a, boolv b) { return (c & a) | (~c & b); }");
    }
    let (scalar, bits, bytes) = (Dialect::C.element(ty.element()), 8 * ty.bytes(), lanes * ty.bytes());
    emit!(
        out,
        "INLINE {ty}v splat_{ty}({scalar} s) {{ return ({ty}v)SPLAT(s); }}
        INLINE {ty}v select_{ty}(boolv c, {ty}v a, {ty}v b) {{
            const i{bits}v mask = __builtin_convertvector(c, i{bits}v);
            return ({ty}v)((mask & (i{bits}v)a) | (~mask & (i{bits}v)b));
        }}"
    );
    if !ty.is_real() {
        return;
    }
    let (suffix, packed) = if ty == Type::F32 { ("f", "ps") } else { ("", "pd") };
    let by_lane = |call: String| {
        format!(
            "{ty}v result;\nfor (int i = 0; i < LANES; i++) result[i] = __builtin_{call};\nreturn result;"
        )
    };
    emit!(out, "INLINE {ty}v fabs_{ty}({ty}v a) {{ return ({ty}v)((u{bits}v)a << 1 >> 1); }}");
    let forms = [
        ("sqrt", "a", "__AVX__", "sqrt", format!("sqrt{suffix}(a[i])"), "a, a"),
        ("fma", "a, b, c", "__FMA__", "vfmadd", format!("fma{suffix}(a[i], b[i], c[i])"), "a, b, c"),
    ];
    for (name, operands, feature, instruction, call, masked) in forms {
        emit!(out, "INLINE {ty}v {name}_{ty}({ty}v {}) {{", operands.replace(", ", &format!(", {ty}v ")));
        let builtin = match bytes {
            16 => format!("{packed}({operands})"),
            32 => format!("{packed}256({operands})"),
            _ => format!("{packed}512_mask({masked}, -1, 4)"),
        };
        // Clang vectorises the loop, and its newer versions lack these intrinsics.
        if let Some(feature) = x86_feature(bytes, feature) {
            emit!(
                out,
                "#if defined({feature}) && !defined(__clang__)\nreturn __builtin_ia32_{instruction}{builtin};\n#endif"
            );
        }
        emit!(out, "{}\n}}", by_lane(call));
    }
}
