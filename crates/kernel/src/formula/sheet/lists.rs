//! The lists and matrices that are open. Their entries fill the outputs in turn, so a matrix must have them all.

use std::ops::Range;

use super::DEEPEST_NESTING;
use crate::formula::FormulaError;

#[derive(Default)]
pub(super) struct Lists(Vec<List>);

struct List {
    opening: Range<usize>,
    /// How many formulas came before it.
    first: usize,
    /// For the round bracket of `Matrix(…)` or `Vector(…)`.
    shape: Option<Shape>,
}

/// What the sizes of a matrix, or else its first row, have promised.
pub(super) struct Shape {
    entries: Option<f64>,
    width: Option<f64>,
}

impl Shape {
    /// Maple's matrix of one size is square.
    pub fn new(is_matrix: bool, sizes: &[f64]) -> Self {
        let width = sizes.last().copied().filter(|_| is_matrix);
        Self { entries: sizes.first().map(|rows| rows * width.unwrap_or(1.0)), width }
    }
}

impl Lists {
    pub fn innermost(&self) -> Option<Range<usize>> {
        self.0.last().map(|list| list.opening.clone())
    }

    /// Here and in `close`, `formulas` counts those read so far.
    pub fn open(
        &mut self,
        opening: Range<usize>,
        formulas: usize,
        shape: Option<Shape>,
    ) -> Result<(), FormulaError> {
        if self.0.len() == DEEPEST_NESTING {
            return Err(FormulaError::new(
                format!("lists nest deeper than the limit of {DEEPEST_NESTING}"),
                opening,
            ));
        }
        self.0.push(List { opening, first: formulas, shape });
        Ok(())
    }

    pub fn close(&mut self, formulas: usize) -> Result<(), FormulaError> {
        let Some(List { opening, first, shape }) = self.0.pop() else { return Ok(()) };
        let found = (formulas - first) as f64;
        let (part, expected) = match (shape, &mut self.0[..]) {
            (Some(shape), _) => ("matrix", shape.entries.unwrap_or(found)),
            (None, [.., List { shape: Some(shape), .. }, _]) => ("row", *shape.width.get_or_insert(found)),
            (None, _) => return Ok(()),
        };
        if found == expected {
            return Ok(());
        }
        Err(FormulaError::new(
            format!("this {part} should have {expected} entries, but has {found}"),
            opening,
        )
        .help("write every entry, zeros too, and decimals with a point"))
    }
}
