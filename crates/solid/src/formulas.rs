//! The formulas of a case: constants, and functions of the reference position and the load factor.

use std::collections::BTreeMap;

use fieldsmith_kernel::formula::{Formula, Rows};
use fieldsmith_study::Diagnostic;
use fieldsmith_study::field::{Definitions, Expression, Formulas};
use fieldsmith_study::units::significant;

use crate::vector::{Point, describe};

const VARIABLES: [&str; 4] = ["x", "y", "z", "t"];
const LOAD_FACTOR: usize = 3;

/// The definitions of a case, and the formulas that use them.
pub struct Constants {
    formulas: Formulas,
    /// The definitions that are plain numbers.
    numbers: BTreeMap<String, f64>,
}

impl Constants {
    /// Parses the table `definitions`.
    pub fn new(definitions: &Definitions) -> Result<Self, Diagnostic> {
        let (mut formulas, mut numbers) = (Formulas::new(&VARIABLES, definitions)?, BTreeMap::new());
        for name in definitions.keys() {
            numbers
                .extend(as_number(&formulas.parse(name, "definitions")?).map(|value| (name.clone(), value)));
        }
        Ok(Self { formulas, numbers })
    }

    pub(crate) fn definitions(&self) -> impl Iterator<Item = (&str, f64)> {
        self.numbers.iter().map(|(name, &value)| (name.as_str(), value))
    }

    fn parse(&mut self, value: &Expression, path: &str) -> Result<Formula, Diagnostic> {
        let text = value.to_string();
        self.formulas.parse(&text, path).map_err(|error| {
            let has_unit = text.split_once(' ').is_some_and(|(number, unit)| {
                number.parse::<f64>().is_ok() && unit.starts_with(char::is_alphabetic)
            });
            if has_unit {
                error.note("solid cases take bare numbers, in the mesh's own units")
            } else {
                error
            }
        })
    }

    /// The finite number at a key path.
    pub(crate) fn number(&mut self, value: &Expression, path: &str) -> Result<f64, Diagnostic> {
        let refuse = |label: &str| Diagnostic::error(format!("`{path}` must be a number")).at(path, label);
        let number =
            as_number(&self.parse(value, path)?).ok_or_else(|| refuse("it cannot use x, y, z or t"))?;
        if number.is_finite() { Ok(number) } else { Err(refuse(&format!("this is {number}"))) }
    }

    pub(crate) fn vector(&mut self, vector: &[Expression; 3], path: &str) -> Result<Point, Diagnostic> {
        let [x, y, z] = [0, 1, 2].map(|axis| self.number(&vector[axis], &format!("{path}[{axis}]")));
        Ok([x?, y?, z?])
    }

    /// The function at a key path.
    pub(crate) fn function(&mut self, value: &Expression, path: &str) -> Result<Function, Diagnostic> {
        Ok(Function { formula: self.parse(value, path)?, path: path.to_owned() })
    }
}

fn as_number(formula: &Formula) -> Option<f64> {
    let varies = (0..VARIABLES.len()).any(|variable| formula.depends_on(variable));
    (!varies).then(|| formula.evaluate(&[0.0; 4]))
}

/// A motion or a load, as a function of position and load factor.
#[derive(Clone, Debug)]
pub struct Function {
    formula: Formula,
    /// Where it stands in the case.
    pub path: String,
}

impl Function {
    /// Whether it does not use the load factor, and so grows in proportion to it.
    pub fn is_ramped(&self) -> bool {
        !self.formula.depends_on(LOAD_FACTOR)
    }

    /// Whether it is the same everywhere.
    pub fn is_uniform(&self) -> bool {
        !(0..3).any(|axis| self.formula.depends_on(axis))
    }

    /// The function of position that it is at a load factor, which refuses values that are not finite.
    pub fn at(&self, factor: f64) -> impl Fn(Point) -> Result<f64, Diagnostic> + '_ {
        let rows = Rows::new(&self.formula, LOAD_FACTOR, &[factor]);
        let scale = if self.is_ramped() { factor } else { 1.0 };
        let evaluate = move |[x, y, z]: Point| {
            let mut value = [0.0];
            rows.evaluate(&[x, y, z, factor], &mut value);
            scale * value[0]
        };
        let uniform = self.is_uniform().then(|| evaluate([0.0; 3]));
        move |position| match uniform.unwrap_or_else(|| evaluate(position)) {
            value if value.is_finite() => Ok(value),
            value => Err(Diagnostic::error(format!("`{}` is not a finite number", self.path)).at(
                &self.path,
                format!("it is {value} at {} and t = {}", describe(position), significant(factor, 6)),
            )),
        }
    }
}
