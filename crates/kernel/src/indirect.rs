//! Words for work whose shape is known only at run time: reading any cell, and loops with loaded bounds.

use crate::graph::Op;
use crate::program::Field;
use crate::trace::record_value;
use crate::types::Type;
use crate::value::{Operand, Value};

/// The most sums that can stand within each other.
pub const MAX_LOOP_DEPTH: usize = 8;

impl Field {
    /// A dense field of any grid, as it was when the chain began, in the cell with a computed number.
    /// Cells are numbered from 0 with x fastest; other numbers read as zero.
    pub fn gather(self, number: impl Into<Operand>) -> Value {
        record_value(|recording| {
            let number = recording.operand(number.into(), None)?;
            let declaration = recording.field(self)?;
            if declaration.region.is_some() || !recording.type_of(number).is_integer() {
                return Err(format!(
                    "`{}` is gathered, which takes a dense field and an integer",
                    declaration.name
                ));
            }
            let ty = declaration.element.value_type();
            Ok(recording.chain.graph.add(Op::Gather(self, number), ty))
        })
    }
}

/// Zero plus `term(k)` for each `I32` k from `start` up to but without `end`, added in that order.
pub fn sum(start: impl Into<Operand>, end: impl Into<Operand>, term: impl FnOnce(Value) -> Value) -> Value {
    let counter = record_value(|recording| {
        recording.open_loops += 1;
        if recording.open_loops as usize > MAX_LOOP_DEPTH {
            return Err(format!("sums are nested more than {MAX_LOOP_DEPTH} deep"));
        }
        Ok(recording.chain.graph.add(Op::Counter(recording.open_loops - 1), Type::I32))
    });
    let term = term(counter);
    record_value(|recording| {
        recording.open_loops -= 1;
        let (start, end) =
            (recording.typed(start.into(), Type::I32)?, recording.typed(end.into(), Type::I32)?);
        let term = recording.operand(term.into(), None)?;
        match recording.type_of(term) {
            Type::Bool => Err("truth values cannot be summed".into()),
            ty => {
                Ok(recording.chain.graph.add(Op::Sum { depth: recording.open_loops, start, end, term }, ty))
            }
        }
    })
}
