//! The answers of mpmath, the operations that they belong to, and the error allowed to each.

use std::collections::BTreeMap;

use fieldsmith_kernel::{Complex, DoubleDouble, Function, Real};

/// The unit of double-double errors, 2⁻¹⁰⁶.
pub const UNIT: f64 = DoubleDouble::EPSILON / 4.0;

pub struct Row {
    pub inputs: Vec<DoubleDouble>,
    /// Each has a third word.
    outputs: Vec<(DoubleDouble, f64)>,
}

/// The rows of each operation. `FIELDSMITH_TEST_NUMBERS` may name a longer table from `reference.py`.
pub fn rows() -> BTreeMap<String, Vec<Row>> {
    let longer =
        std::env::var_os("FIELDSMITH_TEST_NUMBERS").map(|path| std::fs::read_to_string(path).unwrap());
    let mut rows: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for line in longer.as_deref().unwrap_or(include_str!("reference.txt")).lines() {
        let (name, numbers) = line.split_once(' ').unwrap();
        let (inputs, outputs) = numbers.split_once(" = ").unwrap();
        let number = |text: &str| {
            let words: Vec<f64> = text.split(',').map(|word| word.parse().unwrap()).collect();
            (DoubleDouble { hi: words[0], lo: words[1] }, words.get(2).copied().unwrap_or(0.0))
        };
        rows.entry(name.to_owned()).or_default().push(Row {
            inputs: inputs.split(' ').map(|text| number(text).0).collect(),
            outputs: outputs.split(' ').map(number).collect(),
        });
    }
    rows
}

impl Row {
    /// The error relative to the magnitude of the answer. That of a power is divided by 1 + |ln answer|,
    /// by which the rounding of the logarithm is magnified.
    pub fn error(&self, name: &str, found: &[DoubleDouble]) -> f64 {
        let errors = self.outputs.iter().zip(found).map(|(&(exact, rest), &found)| (found - exact - rest).hi);
        let size = self.outputs.iter().map(|(exact, _)| exact.hi).fold(0.0, f64::hypot);
        let magnification = if name == "pow" { 1.0 + size.ln().abs() } else { 1.0 };
        errors.fold(0.0, f64::hypot) / size.max(f64::MIN_POSITIVE) / magnification
    }
}

/// The bounds of docs/numbers.md, in units of the last place. Those of arithmetic are proven; the others are
/// about twice the worst of thousands of samples.
pub fn bound(name: &str) -> f64 {
    match name {
        "floor" | "ceil" | "trunc" | "round" => 0.0,
        "add" | "subtract" | "complex_add" | "complex_subtract" => 3.0,
        "multiply" | "sqrt" => 7.0,
        "divide" => 11.0,
        _ if name.ends_with('\'') => 60.0,
        _ if name.starts_with("complex_") => 22.0,
        _ => 10.0,
    }
}

/// The operation that a row names, without its prime.
pub fn apply<R: Real>(name: &str, inputs: &[R]) -> Vec<R> {
    let name = name.trim_end_matches('\'');
    if let Some(name) = name.strip_prefix("complex_") {
        let inputs: Vec<_> = inputs.chunks(2).map(|parts| Complex::new(parts[0], parts[1])).collect();
        let result = apply_complex(name, inputs[0], inputs[inputs.len() - 1]);
        return vec![result.re, result.im];
    }
    let (a, b) = (inputs[0], inputs[inputs.len() - 1]);
    vec![match name {
        "add" => a + b,
        "subtract" => a - b,
        "multiply" => a * b,
        "divide" => a / b,
        "sqrt" => a.sqrt(),
        "pow" => a.powf(b),
        "atan2" => a.atan2(b),
        _ => a.apply(*Function::ALL.iter().find(|function| function.name() == name).unwrap()),
    }]
}

fn apply_complex<R: Real>(name: &str, z: Complex<R>, w: Complex<R>) -> Complex<R> {
    match name {
        "add" => z + w,
        "subtract" => z - w,
        "multiply" => z * w,
        "divide" => z / w,
        "pow" => z.powc(w),
        "powi" => z.powi(-5),
        "powf" => z.powf(R::number(1.25)),
        "abs" => z.abs().into(),
        "arg" => z.arg().into(),
        "sqrt" => z.sqrt(),
        "exp" => z.exp(),
        "log" => z.ln(),
        "sin" => z.sin(),
        "cos" => z.cos(),
        "tan" => z.tan(),
        "sinh" => z.sinh(),
        "cosh" => z.cosh(),
        "tanh" => z.tanh(),
        _ => panic!("the table has an unknown operation `{name}`"),
    }
}
