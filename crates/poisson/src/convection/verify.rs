//! Comparisons with answers that owe nothing to this solver. Assignments are `KEY=VALUE`, as for `--set`.

use std::f64::consts::PI;

use fieldsmith_study::{CaseFile, Context, Error, Verification, example_text};

use super::{Sample, Simulation};

/// One roll in a unit square of 64² cells, heated from below at Ra = 100.
pub const ROLL: &str = example_text!("convection_roll");

/// Makes [`ROLL`] a square that is heated from one side.
pub const SIDE_HEATED: [&str; 2] =
    ["boundaries={ x_min.temperature = 1, x_max.temperature = 0 }", "initial_temperature='1 - x'"];

/// [`ROLL`] with some assignments, at time zero.
pub fn start(assignments: &[&str], context: &Context) -> Result<Simulation, Error> {
    let case = CaseFile::from_text_with(ROLL, "verify.toml", assignments)?;
    Simulation::of_case(&case, context)
}

/// Steps to a time exactly.
pub fn run_to(simulation: &mut Simulation, time: f64, context: &Context) -> Result<Sample, Error> {
    while simulation.sample().time < time {
        context.progress("stepping", simulation.steps() as u64, 0)?;
        simulation.step_towards(time, context)?;
    }
    Ok(simulation.sample())
}

/// Steps until it is steady, which it must be by `max_duration`.
pub fn settle(simulation: &mut Simulation, context: &Context) -> Result<Sample, Error> {
    let end = simulation.problem.settings.end;
    while !simulation.is_steady() {
        context.progress("stepping", simulation.steps() as u64, 0)?;
        if simulation.step_towards(end, context)?.time >= end {
            return Err(Error::failed("a flow that should settle has not"));
        }
    }
    Ok(simulation.sample())
}

/// The rate at which the flow grows between the times 0.05 and 0.1.
pub fn growth_rate(assignments: &[&str], context: &Context) -> Result<f64, Error> {
    let simulation = &mut start(assignments, context)?;
    let (early, late) = (run_to(simulation, 0.05, context)?, run_to(simulation, 0.1, context)?);
    Ok((late.rms_velocity / early.rms_velocity).ln() / 0.05)
}

/// The checks of `fieldsmith verify`. Each limit is the error of a second-order scheme on 64² cells, with a margin.
pub(super) fn all(context: &Context) -> Result<Vec<Verification>, Error> {
    let check = |name: &str, found: f64, exact: f64, limit| Verification {
        name: name.into(),
        error: (found / exact - 1.0).abs(),
        limit,
    };
    let disturbed =
        |amplitude: f64| format!("initial_temperature='1 - z + {amplitude} * cos(pi*x) * sin(pi*z)'");

    let growth = growth_rate(&[&disturbed(1e-3)], context)?;
    let transient = run_to(&mut start(&[&disturbed(0.01), "time_step=2.5e-4"], context)?, 0.15, context)?;
    let roll = settle(&mut start(&[], context)?, context)?;
    let side = settle(&mut start(&[&SIDE_HEATED[..], &["rayleigh=25"]].concat(), context)?, context)?;
    Ok(vec![
        check("the growth of a roll, against linear theory", growth, 50.0 - 2.0 * PI * PI, 2e-3),
        check(
            "its Nusselt number on the way, against a Fourier series",
            transient.nusselt.hot,
            2.49814,
            4e-3,
        ),
        check("its steady Nusselt number, against Chebyshev collocation", roll.nusselt.hot, 2.645923, 2e-3),
        check("that of a square heated from the side", side.nusselt.hot, 1.38088, 1e-3),
    ])
}
