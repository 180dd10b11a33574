//! Finishes totals over all entries.

use std::sync::Arc;

use fieldsmith_kernel::Reduction;

use super::{Argument, Form, Function, Parameter, Settings};
use crate::array::{Arrangement, Array, Storage};
use crate::error::{ErrorKind, Result};
use crate::number::Number;
use crate::trace::{Value, total};

/// For each reduction, the kernel that has that total of its argument. A call leaves fewer partial totals than it was given.
pub(crate) struct Joiners([Function; 3]);

impl Default for Joiners {
    fn default() -> Self {
        let terms = || vec![Parameter { name: "terms".into(), is_table: false }];
        Self(["sum", "min", "max"].map(|name| Function::new(name, Form::Kernel, terms(), None)))
    }
}

/// The total of some partial ones.
pub(super) fn joined(reduction: Reduction, partial: Array) -> Result<Array> {
    let device = partial.device();
    match (partial.shape(), reduction) {
        ([], _) => Ok(partial),
        (shape, Reduction::Sum) if shape.contains(&0) => Ok(Array::of(Arc::new(Storage::filled(
            device,
            partial.format(),
            &Arrangement::flat(&[]),
            Number::Whole(0),
        )?))),
        (shape, _) if shape.contains(&0) => {
            Err(ErrorKind::Value.because("there is no least or greatest of no entries"))
        }
        _ => {
            let body = &mut |terms: &[Value]| Ok(vec![total(reduction, terms[0].into())?.into()]);
            let joiner = &device.joiners().0[reduction as usize];
            Ok(joiner.call(&[Argument::Array(&partial)], &Settings::default(), body)?.remove(0))
        }
    }
}
