//! Double-double and complex numbers against mpmath: on the host, traced, and on devices.

mod devices;
mod table;

use fieldsmith_kernel::{Chain, DoubleDouble, Field, Grid, Interpreter, Precision, Program, Sample, Value};
use table::{Row, UNIT, apply, bound, rows};

/// The worst error of each operation, which all must be within their bounds. `--nocapture` shows them.
fn assert_within_bounds(errors: impl IntoIterator<Item = (String, Vec<f64>)>) {
    let mut failures = Vec::new();
    for (name, errors) in errors {
        let worst = errors.into_iter().map(f64::abs).max_by(f64::total_cmp).unwrap();
        println!("{name} {worst:.1}");
        if worst.is_nan() || worst > bound(&name) {
            failures.push(format!("{name}: {worst:.1}"));
        }
    }
    assert!(failures.is_empty(), "{failures:?}");
}

/// An operation, or its derivative if the name has a prime.
fn results(name: &str, inputs: &[Value]) -> Vec<Value> {
    let differentiate = |value: Value| if name.ends_with('\'') { value.derivative(inputs[0]) } else { value };
    apply(name, inputs).into_iter().map(differentiate).collect()
}

/// A chain that computes an operation, or its derivative, for a row in each cell.
struct Traced {
    program: Program,
    inputs: Vec<Field>,
    outputs: [Field; 2],
    chain: Chain,
}

fn trace(name: &str, rows: &[&Row], precision: Precision) -> Traced {
    let (program, (inputs, outputs, chain)) = Program::trace(Grid::new(&[rows.len()]), precision, |t| {
        let inputs: Vec<_> =
            (0..rows[0].inputs.len()).map(|index| t.field(&format!("input{index}"))).collect();
        let outputs = ["real", "imaginary"].map(|name| t.field(name));
        let chain = t.chain("apply", |c| {
            let values: Vec<Value> = inputs.iter().map(|input| input.here()).collect();
            for (output, value) in outputs.into_iter().zip(results(name, &values)) {
                c.update(output, value);
            }
        });
        (inputs, outputs, chain)
    })
    .unwrap();
    Traced { program, inputs, outputs, chain }
}

fn column(rows: &[&Row], index: usize) -> Vec<DoubleDouble> {
    rows.iter().map(|row| row.inputs[index]).collect()
}

fn interpret(traced: &Traced, rows: &[&Row]) -> [Vec<DoubleDouble>; 2] {
    let mut interpreter = Interpreter::new(&traced.program);
    for (index, &input) in traced.inputs.iter().enumerate() {
        interpreter.fill_field(input, |_, cells| cells.copy_from_slice(&column(rows, index)));
    }
    interpreter.run(traced.chain, 1);
    traced.outputs.map(|output| interpreter.read_plane(output, 0))
}

fn errors(name: &str, rows: &[&Row], [real, imaginary]: &[Vec<DoubleDouble>; 2], unit: f64) -> Vec<f64> {
    rows.iter()
        .enumerate()
        .map(|(cell, row)| row.error(name, &[real[cell], imaginary[cell]]) / unit)
        .collect()
}

#[test]
fn the_host_is_within_the_stated_bounds() {
    assert_within_bounds(rows().into_iter().filter(|(name, _)| !name.ends_with('\'')).map(|(name, rows)| {
        let errors = rows.iter().map(|row| row.error(&name, &apply(&name, &row.inputs)) / UNIT).collect();
        (name, errors)
    }));
}

#[test]
fn traced_values_and_their_derivatives_are_within_the_stated_bounds() {
    assert_within_bounds(rows().into_iter().map(|(name, rows)| {
        let rows: Vec<_> = rows.iter().collect();
        let errors = errors(&name, &rows, &interpret(&trace(&name, &rows, Precision::Dd), &rows), UNIT);
        (name, errors)
    }));
}

#[test]
fn complex_numbers_keep_their_bounds_in_f32_and_f64() {
    let is_short = |row: &&Row| row.inputs.iter().all(|&input| input == f64::from(input.hi as f32));
    for (precision, unit) in
        [(Precision::F32, f64::from(f32::EPSILON) / 2.0), (Precision::F64, f64::EPSILON / 2.0)]
    {
        let complex = rows().into_iter().filter(|(name, _)| name.starts_with("complex_"));
        assert_within_bounds(complex.map(|(name, rows)| {
            let rows: Vec<_> = rows.iter().filter(is_short).collect();
            let errors = errors(&name, &rows, &interpret(&trace(&name, &rows, precision), &rows), unit);
            (name, errors)
        }));
    }
}
