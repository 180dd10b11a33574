//! Comparisons with answers that owe nothing to this solver.

use fieldsmith_kernel::{Complex, DoubleDouble, Precision};
use fieldsmith_study::{CaseFile, Context, Error, Verification};

use crate::analysis::Number;
use crate::findings::Findings;
use crate::{Batch, Evolution, Signal};

/// A pulse on a coarse grid, whose result is known to 40 digits.
pub const DIGITS: &str = "solver = 'teukolsky'
    spin = 0.9
    m = 2
    duration = 10
    time_step = 0.125
    pulse = { l = 2, width = 0.1 }
    grid = { intervals = 24, l_max = 4 }";

const SOURCE_DIGITS: &str = "spin = 0.9
    m = 1
    duration = 20
    time_step = 0.25
    orbit = { p = 6, e = 0.3, x = 0.7 }
    grid = { intervals = 24, l_max = 4 }
    output.polarisations = false";

const RINGDOWN: &str = "spin = 0.9
    pulse = { l = 2 }
    ringdown = { from = 50 }
    grid = { intervals = 63, l_max = 7 }";

const ORBIT: &str = "spin = 0.9
    m = 2
    duration = 600
    orbit = { p = 6 }
    grid = { intervals = 127, l_max = 6 }";

/// Evolves the text of a case with some `KEY=VALUE` assignments, and gives the signals of each mode and l.
pub fn evolve(
    text: &str,
    assignments: &[&str],
    context: &Context,
) -> Result<(Batch, Vec<Vec<Signal>>), Error> {
    let case = CaseFile::from_text_with(text, "verify.toml", assignments)?;
    let batch = Batch::new(&case)?;
    let mut evolution = Evolution::new(&batch, context)?;
    evolution.prepare()?;
    evolution.run(context)?;
    let signals = evolution.signals().to_vec();
    drop(evolution);
    Ok((batch, signals))
}

fn findings(text: &str, context: &Context) -> Result<Findings, Error> {
    evolve(text, &[], context).map(|(batch, signals)| Findings::new(&batch, 0, &signals, context.precision))
}

/// The largest error of [`DIGITS`], relative to its first value. It shows any table, constant or compiler that falls
/// back to f64.
pub fn digits(context: &Context) -> Result<f64, Error> {
    last_error(DIGITS, include_str!("../reference/dd_digits.csv"), context)
}

/// The same with a particle on a generic orbit.
pub fn source_digits(context: &Context) -> Result<f64, Error> {
    last_error(SOURCE_DIGITS, include_str!("../reference/source_digits.csv"), context)
}

/// Each row of `exact` ends with the last Ψ of one l.
fn last_error(text: &str, exact: &str, context: &Context) -> Result<f64, Error> {
    let parse = |line: &str| {
        let mut cells = line.rsplit(',').map(|cell| cell.parse::<DoubleDouble>().ok());
        let [im, re] =
            [cells.next(), cells.next()].map(|cell| cell.flatten().expect("the table holds numbers"));
        Complex::new(re, im)
    };
    let exact: Vec<_> = exact.lines().skip(1).map(parse).collect();
    let (batch, signals) = evolve(text, &[], context)?;
    let last = batch.members[0].clock.samples;
    let errors = signals[0].iter().zip(&exact).map(|(signal, &exact)| (signal.infinity[last] - exact).abs());
    Ok((errors.fold(DoubleDouble::ZERO, DoubleDouble::max) / exact[0].abs()).to_f64())
}

/// The checks of `fieldsmith verify`.
pub(crate) fn all(context: &Context) -> Result<Vec<Verification>, Error> {
    let mut checks = Vec::new();
    let mut check =
        |name: &str, error, limit| checks.push(Verification { name: name.to_owned(), error, limit });
    for (precision, limit) in [(Precision::F64, 1e-12), (Precision::Dd, 1e-28)] {
        let context = context.with_precision(precision);
        check(&format!("a pulse in {precision}, against 40-digit arithmetic"), digits(&context)?, limit);
        check(&format!("a particle in {precision}, against the same"), source_digits(&context)?, limit);
    }

    // From Leaver's continued fraction, by the `qnm` package.
    let exact = Number::new(0.6716142721322, -0.0648692358758);
    let first = findings(RINGDOWN, context)?.ringdown.first().map(|ringing| ringing.mode.frequency);
    check(
        "the fundamental frequency at spin 0.9",
        first.map_or(f64::NAN, |found| (found / exact - 1.0).norm()),
        1e-5,
    );

    // From the frequency domain, by `pybhpt`. The limits allow for a grid of half the default size.
    let quadrupole = &findings(ORBIT, context)?.multipoles[0];
    let absorbed = quadrupole.spheroidal.map_or(f64::NAN, |flux| flux.horizon);
    check(
        "the flux of a circular orbit at null infinity",
        (quadrupole.radiation.energy / 2.3056420177e-4 - 1.0).abs(),
        2e-5,
    );
    check("its flux through the horizon", (absorbed / -1.99103347763e-06 - 1.0).abs(), 2e-5);
    Ok(checks)
}
