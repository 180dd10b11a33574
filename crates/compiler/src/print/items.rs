//! Work that is a plain list of independent items. It runs as a launch with one item to a thread, or as one
//! call of a resident kernel.

use super::signature::{Frame, Signature};
use super::writer::{Writer, emit};
use crate::launch::Launch;
use crate::target::Dialect;

/// Items of one workgroup on a CPU, and of one on a GPU.
const CORE_ITEMS: usize = 1024;
const GPU_ITEMS: usize = 128;

pub(crate) struct Items<'a> {
    pub(super) signature: Signature<'a>,
    /// What is done for `item`, one of `items`.
    pub(super) body: Writer,
    count: usize,
}

impl<'a> Items<'a> {
    pub(super) fn new(mut signature: Signature<'a>, body: Writer, count: usize) -> Self {
        signature.offset("items", count);
        Self { signature, body, count }
    }

    pub fn launch(self) -> Launch {
        let (target, mut body) = (self.signature.context.target, Writer::default());
        let (workgroup, per_group) = if target.dialect == Dialect::C {
            emit!(body, "const offset first = group * {CORE_ITEMS};");
            emit!(body, "for (offset item = first; item < min(first + {CORE_ITEMS}, items); item++) {{");
            (1, CORE_ITEMS)
        } else {
            let workgroup = target.max_workgroup.min(GPU_ITEMS);
            emit!(body, "const offset item = group * {workgroup} + thread;\nif (item < items) {{");
            (workgroup, workgroup)
        };
        body.append(self.body);
        body.push("}");
        let frame = Frame { prelude: scalar_prelude(target.dialect), body, workgroup, scratch_bytes: 0 };
        self.signature.finish(frame, self.count.div_ceil(per_group))
    }
}

/// Single values are spelled in C as in CUDA, given these words.
pub(super) fn scalar_prelude(dialect: Dialect) -> Writer {
    let mut out = Writer::default();
    if dialect == Dialect::C {
        out.push(
            "#define bool _Bool
            #define true 1
            #define false 0
            #define __uint_as_float(word) (union { unsigned bits; float real; }){word}.real
            #define __longlong_as_double(word) (union { unsigned long long bits; double real; }){word}.real",
        );
    }
    out
}
