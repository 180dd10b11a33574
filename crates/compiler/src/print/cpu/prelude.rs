//! The helpers of a C kernel that sweeps tiles.

use std::collections::BTreeSet;

use fieldsmith_kernel::{Axis, Element, Op, Type};

use super::vectors::{self, either, x86_feature};
use crate::layout::PAGE;
use crate::pass::Stage;
use crate::print::Sweep;
use crate::print::writer::{Writer, emit};
use crate::target::Dialect;

pub(super) fn print(sweep: Sweep<'_>, ring_pitch: usize) -> Writer {
    let Sweep { pass, windows, shape, .. } = sweep;
    let (lanes, mut out) = (shape.block[0], Writer::default());
    let nodes: Vec<_> =
        windows.computed.iter().flat_map(|&stage| pass.nodes(stage)).map(|(_, node)| node).collect();
    let truth_bits = 8 * pass.widest_real(&windows.computed);
    let lane_list = |term: &dyn Fn(usize) -> String| (0..lanes).map(term).collect::<Vec<_>>().join(", ");
    vectors::print_types(&mut out, lanes, truth_bits);
    emit!(out, "enum {{ RING_PITCH = {ring_pitch} }};");
    if windows.live.iter().any(|&stage| !pass.regions_of(stage).is_empty()) {
        emit!(
            out,
            "#define MEMBERS(entry) ((entry).y >> (x & {last}) & {})
            #define PAGED(entry) ((long long)(entry).x * {PAGE} + (x & {last}))
            INLINE boolv inside(int members) {{ return (splat_bool(members) & (boolv){{{}}}) != 0; }}
            INLINE long long clear_until(const uint2* row, long long x, long long end) {{
                if (x >= end) return x;
                for (long long page = x >> {shift}; page * {PAGE} < end; page++) {{
                    const unsigned ahead = page * {PAGE} < x ? row[page].y >> (x & {last}) << (x & {last}) : row[page].y;
                    if (ahead) return min(end, page * {PAGE} + (__builtin_ctz(ahead) & -LANES));
                }}
                return end;
            }}",
            (1 << lanes) - 1,
            lane_list(&|lane| (1 << lane).to_string()),
            last = PAGE - 1,
            shift = PAGE.ilog2()
        );
    }
    let stored: BTreeSet<usize> =
        windows.live.iter().map(|&stage| pass.stages[stage].element.bytes()).collect();
    for (element, letter) in [(Element::U8, 'b'), (Element::U16, 'w')]
        .into_iter()
        .filter(|(element, _)| stored.contains(&element.bytes()))
    {
        let (scalar, bytes) = (Dialect::C.element(element), lanes * element.bytes());
        emit!(out, "INLINE i32v widen_u{}(const {scalar}* cells) {{", 8 * element.bytes());
        let portable = format!("return (i32v){{{}}};", lane_list(&|lane| format!("cells[{lane}]")));
        let assembly = format!(
            "i32v wide;\n__asm__(\"vpmovzx{letter}d %1, %0\" : \"=v\"(wide) : \"m\"(*(const char(*)[{bytes}])cells));\nreturn wide;"
        );
        either(&mut out, x86_feature(4 * lanes, "__AVX2__").map(|feature| (feature, assembly)), &portable);
    }
    if sweep.context.layout.grid.is_periodic(Axis::X) {
        out.push(
            "INLINE i32v wrapped(int x, int extent) {
                const i32v position = (i32v)SPLAT(x) + LANE;
                return x >= 0 && x + LANES <= extent ? position : (position % extent + extent) % extent;
            }",
        );
    }
    let gathered: BTreeSet<Type> =
        nodes.iter().filter(|node| matches!(node.op, Op::Lookup(..))).map(|node| node.ty).collect();
    if !gathered.is_empty() {
        print_same(&mut out, lanes);
        // Eight bytes at a time are compared with those one cell on. The lowest bit that differs is the first cell.
        out.push(
            "INLINE long long constant_until(const void* row, int size, long long x, long long end) {
                typedef unsigned long long word __attribute__((aligned(1)));
                for (long long at = x * size; at < (end + LANES - 2) * size; at += 8) {
                    const word change = *(const word*)((const char*)row + at) ^ *(const word*)((const char*)row + at + size);
                    if (change) return min(end, x + ((at - x * size + __builtin_ctzll(change) / 8) / size + 1 & -LANES));
                }
                return end;
            }",
        );
    }
    let types: BTreeSet<Type> = nodes.iter().map(|node| node.ty).chain([Type::I32]).collect();
    for ty in types {
        print_helpers(&mut out, sweep, ty, gathered.contains(&ty));
    }
    let coarse =
        windows.live.iter().map(|&stage| &pass.stages[stage]).filter(|stage| stage.coarser.is_some());
    for ty in coarse.map(Stage::ty).collect::<BTreeSet<_>>() {
        let scalar = Dialect::C.element(ty.element());
        emit!(
            out,
            "INLINE {ty}v double_{ty}({ty}v cells, int odd) {{ return ({ty}v){{{}}}; }}
            INLINE void halve_{ty}({scalar}* row, long long x, long long owned, {ty}v value) {{
                if (LANES > 1 && x + LANES <= owned) {{
                    _Pragma(\"GCC unroll 8\") for (int i = 0; i < LANES / 2; i++) row[(x >> 1) + i] = value[2 * i];
                }} else {{
                    for (int i = x & 1; i < LANES && x + i < owned; i += 2) row[(x + i) >> 1] = value[i];
                }}
            }}",
            lane_list(&|lane| format!("cells[({lane} + odd) >> 1]"))
        );
    }
    super::math::print(&mut out, &nodes);
    if shape.prefetch > 0 {
        out.push(
            "INLINE void prefetch(const void* row, int bytes, int part, int parts) {
                const int lines = bytes / 64 + 2;
                for (int i = lines * part / parts; i < lines * (part + 1) / parts; i++) __builtin_prefetch((const char*)row + 64 * i, 0, 2);
            }",
        );
    }
    if shape.bypasses_cache {
        out.push("INLINE void fence(void) {");
        either(
            &mut out,
            Some(("__SSE2__", "__builtin_ia32_sfence();".into())),
            "// Stores are ordinary ones here.",
        );
    }
    out
}

fn print_same(out: &mut Writer, lanes: usize) {
    out.push("INLINE int same(i32v a, i32v b) {");
    let special = match lanes {
        4 => Some(("__SSE2__", "return __builtin_ia32_movmskps((f32v)(a == b)) == 15;".into())),
        8 => Some(("__AVX2__", "return __builtin_ia32_movmskps256((f32v)(a == b)) == 255;".into())),
        16 => Some(("__AVX512F__", "return __builtin_ia32_cmpd512_mask(a, b, 4, 65535) == 0;".into())),
        _ => None,
    };
    either(out, special, "int any = 0;\nfor (int i = 0; i < LANES; i++) any |= a[i] ^ b[i];\nreturn !any;");
}

fn print_helpers(out: &mut Writer, sweep: Sweep<'_>, ty: Type, is_gathered: bool) {
    vectors::print_arithmetic(out, sweep.shape.block[0], ty);
    if ty == Type::Bool {
        return;
    }
    let (scalar, bits, bytes) =
        (Dialect::C.element(ty.element()), 8 * ty.bytes(), sweep.shape.block[0] * ty.bytes());
    emit!(out, "INLINE void store_{ty}({scalar}* cells, {ty}v value) {{");
    let streams = format!("__asm__(\"vmovntps %1, %0\" : \"=m\"(*({ty}v*)cells) : \"v\"(value));");
    let feature = x86_feature(bytes, "__AVX__").filter(|_| sweep.shape.bypasses_cache);
    either(out, feature.map(|feature| (feature, streams)), &format!("*({ty}v*)cells = value;"));
    if is_gathered {
        emit!(
            out,
            "INLINE i32v gather_{ty}({ty}v* found, const {scalar}* table, unsigned rows, int stride, const int* columns, int count, i32v row) {{
                if (same(row, splat_i32(row[0]))) {{
                    const {scalar}* entries = table + min((unsigned)row[0], rows) * stride;
                    _Pragma(\"GCC unroll 16\") for (int c = 0; c < count; c++) found[c] = splat_{ty}(entries[columns[c]]);
                    return row;
                }}
                for (int i = 0; i < LANES; i++) {{
                    const {scalar}* entries = table + min((unsigned)row[i], rows) * stride;
                    _Pragma(\"GCC unroll 16\") for (int c = 0; c < count; c++) (({scalar}*)(found + c))[i] = entries[columns[c]];
                }}
                return row;
            }}
            INLINE void profile_{ty}({ty}v* found, const {scalar}* table, unsigned rows, int stride, const int* columns, int count, i32v row, long long x, int extent) {{
                if (__builtin_expect(x >= 0 && x + LANES <= min((int)rows, extent), 1)) {{
                    _Pragma(\"GCC unroll 16\") for (int c = 0; c < count; c++) found[c] = *(const {ty}v*)(table + columns[c] + x);
                    return;
                }}
                _Pragma(\"GCC unroll 16\") for (int c = 0; c < count; c++) {{
                    {scalar} lanes[LANES];
                    for (int i = 0; i < LANES; i++) lanes[i] = table[min((unsigned)row[i], rows) + columns[c]];
                    found[c] = *(const {ty}v*)lanes;
                }}
            }}"
        );
    }
    if sweep.pass.reductions.iter().any(|reduce| sweep.pass.stages[reduce.value].ty() == ty) {
        let sum = if ty.is_real() { "a + b".into() } else { format!("({ty}v)((u{bits}v)a + (u{bits}v)b)") };
        emit!(
            out,
            "INLINE {ty}v sum_{ty}({ty}v a, {ty}v b) {{ return {sum}; }}
            INLINE {ty}v min_{ty}({ty}v a, {ty}v b) {{ return select_{ty}(TRUTH(a < b), a, b); }}
            INLINE {ty}v max_{ty}({ty}v a, {ty}v b) {{ return select_{ty}(TRUTH(b < a), a, b); }}"
        );
    }
}
