//! Whether a device's compiler rounds every operation as it is written. Double-double arithmetic loses half its
//! digits, silently, if sums are reassociated, and its last bits if products are contracted.

use fastrand::Rng;
use fieldsmith_kernel::map::{Order, item};
use fieldsmith_kernel::{DoubleDouble, Grid, Precision, Program, Real, Sample};

use super::Check;
use crate::error::{DeviceError, Result};
use crate::{Device, EngineOptions, Machine, Maps, Tuning};

/// Enough that a fault which touches one result in ten cannot hide.
const SAMPLES: usize = 203;

const OPERATIONS: [&str; 6] = ["a + b", "a - b", "a * b", "a / b", "sqrt(a)", "exp(b)"];

fn operations<R: Real>(a: R, b: R) -> [R; OPERATIONS.len()] {
    [a + b, a - b, a * b, a / b, a.sqrt(), b.exp()]
}

/// The results for each sample.
type Results = Vec<[DoubleDouble; OPERATIONS.len()]>;

/// Compares double-double operations and square roots with the host's, bit for bit. A device without f64 has none.
pub fn check_rounding(device: &Device) -> Vec<Check> {
    if !device.info().has_f64 {
        return Vec::new();
    }
    let mut random = Rng::with_seed(1);
    // Dividing fills the low word.
    let mut draw = || DoubleDouble::from(0.5 + random.f64()) / (0.5 + random.f64());
    let inputs: Vec<[DoubleDouble; 2]> = (0..SAMPLES).map(|_| [draw(), draw()]).collect();
    let check = |(way, results): (&str, Result<Results>)| Check {
        name: format!("double-double arithmetic in a {way}"),
        failure: results.map_or_else(|error| Some(error.to_string()), |found| difference(&inputs, &found)),
    };
    let checks = [("chain", in_a_chain(device, &inputs)), ("map", in_a_map(device, &inputs))].map(check);
    checks.into_iter().chain([super::roots::check(device)]).collect()
}

fn in_a_chain(device: &Device, inputs: &[[DoubleDouble; 2]]) -> Result<Results> {
    let traced = Program::trace(Grid::new(&[SAMPLES]), Precision::Dd, |t| {
        let (given @ [a, b], results) =
            (["a", "b"].map(|name| t.field(name)), OPERATIONS.map(|_| t.field("result")));
        let chain = t.chain("rounding", |c| {
            results
                .into_iter()
                .zip(operations(a.here(), b.here()))
                .for_each(|(field, value)| c.update(field, value));
        });
        (given, results, chain)
    });
    let (program, (given, results, chain)) =
        traced.map_err(|error| DeviceError::Invalid(error.to_string()))?;
    let mut machine =
        Machine::new(device, program, &EngineOptions { tuning: Tuning::Off, ..Default::default() })?;
    for (operand, field) in given.into_iter().enumerate() {
        machine.fill_field(field, |_, row| {
            row.iter_mut().zip(inputs).for_each(|(cell, pair)| *cell = pair[operand])
        })?;
    }
    machine.run(chain, 1)?;
    let planes = results.iter().map(|&field| machine.read_plane(field, 0)).collect::<Result<Vec<_>>>()?;
    Ok((0..SAMPLES).map(|sample| std::array::from_fn(|operation| planes[operation][sample])).collect())
}

fn in_a_map(device: &Device, inputs: &[[DoubleDouble; 2]]) -> Result<Results> {
    let maps = Maps::new(device, Precision::Dd, &EngineOptions::default());
    let given = maps.reals("given", SAMPLES, 2, Order::Interleaved)?;
    let results = maps.reals("results", SAMPLES, OPERATIONS.len(), Order::Interleaved)?;
    given.write(inputs.as_flattened())?;
    let call = maps.call("rounding", SAMPLES, || {
        let values = operations(given.at(item(), 0), given.at(item(), 1));
        values.into_iter().enumerate().for_each(|(column, value)| results.store(item(), column, value));
    });
    call?.run()?;
    Ok(results.read()?.as_chunks().0.to_vec())
}

fn difference(inputs: &[[DoubleDouble; 2]], found: &Results) -> Option<String> {
    let expected: Results = inputs.iter().map(|&[a, b]| operations(a, b)).collect();
    let describe = |(operation, name): (usize, &str)| {
        let pairs =
            found.iter().zip(&expected).map(|(found, expected)| (found[operation], expected[operation]));
        let errors = pairs.filter(|(found, expected)| found != expected);
        let worst =
            errors.map(|(found, expected)| (found / expected - 1.0).hi.abs()).max_by(f64::total_cmp)?;
        Some(format!("`{name}` by up to {worst:.0e}"))
    };
    let wrong: Vec<_> = OPERATIONS.into_iter().enumerate().filter_map(describe).collect();
    (!wrong.is_empty()).then(|| {
        format!(
            "results differ from the host's: {}. The device's compiler contracts or reassociates floating-point \
             operations; remove any fast-math or contraction option that is passed to it",
            wrong.join(", ")
        )
    })
}
