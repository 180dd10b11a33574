//! The chains of a time step.
//!
//! With N = ∇²T − u·∇T and E = −u·∇T − ∇²T / 8, a step of Δt that is ω times the last one is
//!
//! (1 − 9/16 Δt ∇²) ρ = N + ω/2 (E − E_last),  T ← T + Δt ρ.
//!
//! That is Adams–Bashforth 2 for E and Crank–Nicolson for the other nine eighths of diffusion. Plain
//! Crank–Nicolson would leave rough modes ringing; here they shrink threefold each step (Ascher, Ruuth and
//! Wetton's modified scheme). Short steps multiply by 1 + 9/16 Δt ∇² instead of solving, at the same order.

use fieldsmith_kernel::{ChainTracer, Field, Reduction, Routine, Sample, Table, Tracer, Type, Value};
use serde::{Deserialize, Serialize};

use super::faces::{Faces, HIGH, Metric};
use super::problem::Problem;
use crate::method::{AnyOperator, EquationSolver, Setup};
use crate::solve::Operator;

/// The share of diffusion that is implicit.
pub const IMPLICIT: f64 = 9.0 / 16.0;

/// The columns of the row of numbers that the host sets.
#[derive(Clone, Copy)]
enum Given {
    Step,
    HalfRatio,
    Extrapolation,
    SourceGain,
    SourceOffset,
}

/// The columns of the row that the host reads once a step. Each wall's response follows them.
#[derive(Clone, Copy)]
pub enum Measure {
    /// The largest of [`Faces::pace`].
    Pace,
    /// The largest departure from the middle temperature.
    Extreme,
    /// The largest rate of change in the latest step.
    Rate,
    /// Σ |u|²
    Speed,
    /// Σ (D p)² for the diagonal D, to which the rounding of flows is relative.
    Weight,
    /// Σ |∇T|²
    Dissipation,
    FirstWall,
}

/// What the host sets, in the order of its table.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Numbers {
    pub step: f64,
    pub half_ratio: f64,
    /// The next pressure is guessed to differ from this one by so many times the latest change.
    pub extrapolation: f64,
    /// The right-hand side for ρ is multiplied by the one, and then the other is added.
    pub source_gain: f64,
    pub source_offset: f64,
}

impl Numbers {
    pub fn row(self) -> [f64; 5] {
        [self.step, self.half_ratio, self.extrapolation, self.source_gain, self.source_offset]
    }
}

pub struct Equations {
    pub faces: Faces,
    pub pressure: EquationSolver,
    /// Finds ρ.
    pub heat: EquationSolver,
    /// Less the middle temperature.
    pub temperature: Field,
    /// Along each axis of the grid, on each cell's high face. Only `find_velocity` writes it.
    pub velocity: Vec<Field>,
    /// The fields that one step leaves to the next, first guesses included, with their names in a checkpoint.
    pub carried: [(&'static str, Field); 7],
    pub numbers: Table,
    pub measures: Table,
    /// Forms N and E from the temperature and its pressure, and measures them.
    pub evaluate: Routine,
    /// A whole short step, up to the pressure's right-hand side and first guess.
    pub step_explicitly: Routine,
    /// A long step is these two, around a solve for ρ.
    pub pose_heat: Routine,
    pub step_implicitly: Routine,
    pub find_velocity: Routine,
}

impl Equations {
    pub fn trace(t: &mut Tracer, problem: &Problem, pressure: Setup, heat: Setup) -> Self {
        let (pressure, heat) = (pressure.trace(t), heat.trace(t));
        let links = match pressure.operator() {
            AnyOperator::Links(links) => Some(links.fields().clone()),
            AnyOperator::Separable(..) => None,
        };
        let faces = Faces::declare(t, problem, links);
        let [temperature, last_pressure, tendency, explicit, explicit_change] =
            ["temperature", "last_pressure", "tendency", "explicit", "explicit_change"]
                .map(|name| t.field(name));
        let velocity: Vec<Field> =
            faces.axes.iter().map(|axis| t.field(&format!("velocity_{axis}"))).collect();
        let numbers = t.table("step", 1, Numbers::default().row().len());
        let measures = t.table("measures", 1, Measure::FirstWall as usize + problem.walls.len());

        let p = pressure.solution();
        let given = |column: Given| numbers.at(0, column as usize);
        let speed = |axis| faces.flow(p, temperature, axis, HIGH) * faces.metric(axis, Metric::InverseArea);
        let source = || tendency.here() + given(Given::HalfRatio) * explicit_change.here();
        let advance = |c: &mut ChainTracer, rate: Value| {
            c.reduce(measures, Measure::Rate as usize, Reduction::Max, rate.abs());
            c.update(temperature, temperature.here() + given(Given::Step) * rate);
            c.update(pressure.right_hand_side(), faces.buoyant_inflow(temperature));
            let latest = p.here();
            c.update(p, latest + given(Given::Extrapolation) * (latest - last_pressure.here()));
            c.update(last_pressure, latest);
        };

        let evaluate = routine(t, "evaluate", |c| {
            let diffusion = faces.diffusion(temperature);
            let advection =
                faces.advection(p, temperature) * faces.metric(faces.axes[0], Metric::InverseVolume);
            let extrapolated = (1.0 - 2.0 * IMPLICIT) * diffusion - advection;
            c.update(tendency, diffusion - advection);
            c.update(explicit_change, extrapolated - explicit.here());
            c.update(explicit, extrapolated);

            c.reduce(measures, Measure::Pace as usize, Reduction::Max, faces.pace(p, temperature));
            c.reduce(measures, Measure::Extreme as usize, Reduction::Max, temperature.here().abs());
            let weight = pressure.operator().diagonal() * p.here();
            let speed_squared = faces.axes.iter().map(|&axis| speed(axis) * speed(axis)).sum();
            let sums = [speed_squared, weight * weight, faces.dissipation(temperature)];
            for (column, term) in
                (Measure::Speed as usize..).zip(sums.into_iter().chain(faces.wall_responses(temperature)))
            {
                c.reduce(measures, column, Reduction::Sum, term);
            }
        });
        let step_explicitly = routine(t, "step_explicitly", |c| {
            let source = c.stage("source", source());
            advance(c, source.here() + IMPLICIT * given(Given::Step) * faces.diffusion_of_change(source));
        });
        let pose_heat = routine(t, "pose_heat", |c| {
            c.update(
                heat.right_hand_side(),
                given(Given::SourceGain) * source() + given(Given::SourceOffset),
            );
        });
        let step_implicitly = routine(t, "step_implicitly", |c| advance(c, heat.solution().here()));
        let find_velocity = routine(t, "find_velocity", |c| {
            velocity.iter().zip(faces.axes).for_each(|(&field, &axis)| c.update(field, speed(axis)));
        });
        let carried = [
            ("temperature", temperature),
            ("pressure", p),
            ("last_pressure", last_pressure),
            ("tendency", tendency),
            ("explicit", explicit),
            ("explicit_change", explicit_change),
            ("rate", heat.solution()),
        ];
        Self {
            carried,
            faces,
            pressure,
            heat,
            temperature,
            velocity,
            numbers,
            measures,
            evaluate,
            step_explicitly,
            pose_heat,
            step_implicitly,
            find_velocity,
        }
    }
}

/// As a routine, a chain runs once a pass, and on a small grid in one launch with its reductions.
fn routine(t: &mut Tracer, name: &str, describe: impl FnOnce(&mut ChainTracer)) -> Routine {
    let chain = t.chain(name, describe);
    t.routine(name, &[chain])
}

/// The largest relative error of rounding a number once.
pub fn roundoff(real: Type) -> f64 {
    0.5 * if real == Type::F32 { f32::EPSILON.into() } else { f64::EPSILON }
}
