//! The types and helpers that a map's kernel begins with.

use std::collections::BTreeSet;

use fieldsmith_kernel::{Node, Type};

use super::Printer;
use super::values::word_type;
use crate::print::cpu::{math, vectors};
use crate::print::items::scalar_prelude;
use crate::print::writer::{Writer, emit};
use crate::target::Dialect;

impl Printer<'_> {
    pub(super) fn prelude(&self) -> Writer {
        let (mut out, has_pairs) = (scalar_prelude(self.dialect), self.survey.types().contains(&Type::Dd));
        let (team, group) = (self.mapping.team, self.mapping.group);
        out.push("#define INTERLEAVED(row, columns) (((row) >> 5) * (32 * columns) + ((row) & 31))");
        match self.dialect {
            Dialect::C => {}
            Dialect::Cuda => out.push("#define LOCAL __shared__\n#define BARRIER() __syncthreads()"),
            Dialect::OpenCl => out.push("#define LOCAL __local\n#define BARRIER() barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)"),
        }
        if self.dialect != Dialect::C {
            emit!(out, "#define TEAM {team}\n#define GROUP {group}");
        }
        if self.mapping.lanes > 1 {
            self.print_vectors(&mut out);
        }
        if self.roots > 0 {
            out.push(super::root::definitions(self.dialect));
        }
        if has_pairs {
            out.push(match self.dialect {
                Dialect::C => "#define INLINE static inline __attribute__((always_inline))\n#define CALLED static __attribute__((noinline))",
                Dialect::Cuda => "#define INLINE static __device__ __forceinline__\n#define CALLED static __device__ __noinline__",
                Dialect::OpenCl => "#define INLINE static inline\n#define CALLED static __attribute__((noinline))",
            });
            for (pair, word) in
                [("dd", "double"), ("ddv", "f64v")].into_iter().take(self.mapping.lanes.min(2))
            {
                emit!(out, "typedef struct {{ {word} hi, lo; }} {pair};");
                emit!(
                    out,
                    "INLINE {pair} make_{pair}({word} hi, {word} lo) {{ {pair} made; made.hi = hi; made.lo = lo; return made; }}"
                );
            }
        }
        self.expansions.values().for_each(|function| out.append(function.clone()));
        out
    }

    fn print_vectors(&self, out: &mut Writer) {
        let (lanes, widest) = (self.mapping.lanes, self.survey.widest_word());
        let own = self
            .map
            .graph
            .nodes()
            .filter(|&(id, node)| self.is_vector(id) && node.ty != Type::Dd)
            .map(|(_, node)| node);
        let nodes: Vec<Node> = own.chain(self.vector_nodes.iter().copied()).collect();
        let types =
            nodes.iter().map(|node| node.ty).chain(self.survey.types()).map(word_type).chain([Type::Bool]);
        vectors::print_types(out, lanes, 8 * widest);
        let gathered: Vec<_> = (0..lanes).map(|lane| format!("base[at[{lane}]]")).collect();
        emit!(
            out,
            "typedef i{}v offsetv;
            #define OFFSETS(indices) __builtin_convertvector(indices, offsetv)
            #define GATHER(type, base, at) (type){{{}}}
            #define EACH_LANE(lanes) for (int rest = lanes, i; rest && (i = __builtin_ctz(rest), 1); rest &= rest - 1)
            INLINE i32v at_most(i32v index, unsigned last) {{
                const i32v within = (u32v)index < last;
                return (index & within) | ((int)last & ~within);
            }}",
            if self.is_huge() { 64 } else { 32 },
            gathered.join(", ")
        );
        vectors::print_lanes_of(out, lanes, widest);
        for ty in types.collect::<BTreeSet<_>>() {
            vectors::print_arithmetic(out, lanes, ty);
            if ty != Type::Bool {
                let word = Dialect::C.element(ty.element());
                emit!(
                    out,
                    "INLINE void scatter_{ty}({word}* base, offsetv at, {ty}v value, int lanes) {{ EACH_LANE(lanes) base[at[i]] = value[i]; }}
                    INLINE void put_{ty}({word}* first, {ty}v value, int lanes) {{
                        if (__builtin_expect(lanes == (1 << LANES) - 1, 1)) *({ty}v*)first = value;
                        else EACH_LANE(lanes) first[i] = value[i];
                    }}"
                );
            }
        }
        math::print(out, &nodes);
    }
}
