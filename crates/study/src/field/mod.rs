//! Quantities that vary in space. A case gives each as a number, a formula or a file: a [`FieldValue`].
//! [`Fields`] holds the case's definitions, and turns a value into a [`Sampler`] of some [`Lattice`] of points.

mod array;
mod sampler;
mod value;

use std::collections::BTreeMap;
use std::sync::Arc;

use fieldsmith_kernel::Axis;
use fieldsmith_kernel::formula::{Formula, FormulaError, Rows, Scope};

pub use self::array::{ArrayFile, AxisName, Crop, Window};
use self::sampler::Source;
pub use self::sampler::{Allowed, Lattice, Sampler};
pub use self::value::{Expression, FieldValue};
use crate::diagnostic::Place;
use crate::{CaseFile, Diagnostic, nearest, quote_key};

/// The table `[definitions]`: names for numbers and formulas, in any order.
pub type Definitions = BTreeMap<String, Expression>;

/// The formulas of one case.
#[derive(Debug)]
pub struct Formulas(Scope);

impl Formulas {
    /// Parses the table `definitions`, for formulas in some variables.
    pub fn new(variables: &[&str], definitions: &Definitions) -> Result<Self, Diagnostic> {
        Self::in_table("definitions", variables, definitions)
    }

    /// The same, for definitions that stand at another key path.
    pub fn in_table(path: &str, variables: &[&str], definitions: &Definitions) -> Result<Self, Diagnostic> {
        let texts: Vec<String> = definitions.values().map(Expression::to_string).collect();
        let pairs: Vec<_> = definitions.keys().zip(&texts).map(|(name, text)| (&**name, &**text)).collect();
        Scope::new(variables, &pairs).map(Self).map_err(|error| {
            let name = error.definition.clone().unwrap_or_default();
            let text = pairs.iter().find(|pair| pair.0 == name).map_or("", |pair| pair.1);
            explain(error, &format!("{path}.{}", quote_key(&name)), text)
        })
    }

    /// Parses the formula that stands at a key path.
    pub fn parse(&mut self, text: &str, path: &str) -> Result<Formula, Diagnostic> {
        self.0.parse(text).map_err(|error| explain(error, path, text))
    }
}

fn explain(error: FormulaError, path: &str, text: &str) -> Diagnostic {
    /// More names than this are no help in a list.
    const MOST_LISTED: usize = 12;
    let FormulaError { message, span, help, candidates, .. } = error;
    let Some(span) = span else { return Diagnostic::error(message).at_key(path, "") };
    let (typed, character) = (&text[span.clone()], text[..span.start].chars().count() + 1);
    let place = Place::Within { path: path.to_owned(), span, character };
    let mut diagnostic =
        Diagnostic::error(format!("`{path}` is not a valid formula")).labelled(place, message);
    let candidates = || candidates.iter().map(String::as_str);
    if candidates().len() <= MOST_LISTED || nearest(typed, candidates()).is_some() {
        diagnostic = diagnostic.suggest(typed, candidates());
    }
    help.into_iter().fold(diagnostic, Diagnostic::help)
}

/// Reads the fields of one case, whose formulas are in the coordinates of its grid.
#[derive(Debug)]
pub struct Fields<'a> {
    case: &'a CaseFile,
    axes: &'a [Axis],
    formulas: Formulas,
}

impl<'a> Fields<'a> {
    /// For a grid with the axes x and z, or x, y and z.
    pub fn new(case: &'a CaseFile, axes: &'a [Axis], definitions: &Definitions) -> Result<Self, Diagnostic> {
        let names: Vec<&str> = axes.iter().map(|axis| ["x", "y", "z"][axis.index()]).collect();
        Ok(Self { case, axes, formulas: Formulas::new(&names, definitions)? })
    }

    /// The value at a key path, on a lattice. Every point has been checked, so sampling cannot fail.
    pub fn sample(
        &mut self,
        value: &FieldValue,
        path: &str,
        lattice: &Lattice,
        allowed: Allowed,
    ) -> Result<Sampler, Diagnostic> {
        let sampler = self.sample_unchecked(value, path, lattice)?;
        sampler.check(path, allowed, |_| true).map(|()| sampler)
    }

    /// For a value that matters only at some points, which [`Sampler::check`] should then be given.
    pub fn sample_unchecked(
        &mut self,
        value: &FieldValue,
        path: &str,
        lattice: &Lattice,
    ) -> Result<Sampler, Diagnostic> {
        let source = match value {
            FieldValue::Number(number) => Source::Uniform(*number),
            FieldValue::Formula(text) => {
                let formula = self.formulas.parse(text, path)?;
                let rows = || Source::Formula(Arc::new(Rows::new(&formula, 0, &lattice.positions[0])));
                formula.as_constant().map_or_else(rows, Source::Uniform)
            }
            FieldValue::File(file) => Source::Array(Arc::new(file.read(self.case, path, lattice)?)),
        };
        Ok(Sampler { source, lattice: lattice.clone(), coordinates: self.axes.to_vec() })
    }
}
