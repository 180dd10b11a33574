//! Solves A u = b by flexible conjugate gradients, in the trace's precision, around a multigrid cycle in f32.

mod krylov;
mod links;
mod outcome;
mod settling;

use fieldsmith_device::{DeviceError, Machine};
use fieldsmith_kernel::{Chain, Field, Sample, Table, Tracer, Type, Value};
use fieldsmith_study::{Context, Error};

use self::krylov::Krylov;
pub(crate) use self::krylov::ratio;
pub use self::links::{LinkFields, LinkOperator};
use self::outcome::failure;
pub use self::outcome::{Convergence, Iteration, Limits, Stop, Unsolved};
use self::settling::Settling;
use crate::aggregation::{Hierarchy, KCycle};
use crate::network::Network;

/// Residuals are scaled so that the largest at the start is near 1, within this factor.
const SCALE_SLACK: f64 = 256.0;
/// An iteration that leaves more than this share of the least residual so far may have met the floor.
const SLOW: f64 = 0.7;
/// The floor is this many times what errors of one unit roundoff in every cell would leave.
const FLOOR: f64 = 2.0;
/// A floor above this says that the precision cannot hold the solution, or that there is none.
const HIGHEST_FLOOR: f64 = 0.5;
/// A residual that wanders above this is a stall, whatever the floor.
const SPENT: f64 = 1e-4;
/// Gains add up to the energy of the first error, so none is this many times the first unless that is infinite.
const RUNAWAY: f64 = 1e8;
/// A solve has stalled if this many iterations halve neither the residual nor the gain.
const PATIENCE: usize = 40;

/// A symmetric, positive semi-definite operator in the trace's precision.
pub trait Operator {
    /// Traces (A u) in this cell. `u` gives values of the trace's real type.
    fn apply(&self, u: impl Sample) -> Value;

    /// Traces the diagonal, or something of its size. It serves to estimate the rounding floor.
    fn diagonal(&self) -> Value;

    /// Writes its fields and tables.
    fn load(&self, machine: &mut Machine) -> Result<(), DeviceError>;
}

/// An approximation to a positive multiple of A⁻¹, which need not be linear. The multiple is best chosen as if
/// the largest conductance were 1, so that corrections stay in the range of f32.
pub trait Cycle {
    /// What it is applied to. It is near 1 when a solve starts, and the chains must leave it unchanged.
    fn residual(&self) -> Field;

    /// Where the result goes. What that held before must not matter.
    fn correction(&self) -> Field;

    /// One application, in order.
    fn chains(&self) -> &[Chain];

    /// What the first iteration of a solve applies instead, if anything.
    fn opening(&self) -> Option<&[Chain]> {
        None
    }

    /// The multiple, if the cycle is to be iterated by itself rather than inside conjugate gradients.
    fn multiple(&self) -> Option<f64> {
        None
    }

    /// The type of both fields.
    fn number_type(&self) -> Type {
        Type::F32
    }

    /// Writes its fields and tables.
    fn load(&self, machine: &mut Machine) -> Result<(), DeviceError>;
}

/// A solver that is part of its caller's program.
///
/// The right-hand side must be zero in cells that are not unknowns, and sum to zero over each floating
/// component. The solution there is found up to a constant.
pub struct LinearSolver<O, C> {
    operator: O,
    cycle: C,
    krylov: Krylov,
    roundoff: f64,
    must_settle: bool,
}

/// The solver for any network. `N` is usually a reference to one, or an `Arc`.
pub type NetworkSolver<N> = LinearSolver<LinkOperator<N>, KCycle<N>>;

impl<N: Network + Clone> NetworkSolver<N> {
    /// Declares the aggregation solver of a network, whose grid must be the tracer's present one.
    pub fn for_network(t: &mut Tracer, network: N, hierarchy: Hierarchy) -> Self {
        let operator = LinkOperator::trace(t, network.clone());
        let cycle = KCycle::trace(t, network, hierarchy);
        Self::trace(t, operator, cycle)
    }
}

impl<O: Operator, C: Cycle> LinearSolver<O, C> {
    /// Declares the iteration on the tracer's present grid.
    pub fn trace(t: &mut Tracer, operator: O, cycle: C) -> Self {
        let epsilon = if t.real() == Type::F32 { f32::EPSILON.into() } else { f64::EPSILON };
        Self {
            krylov: Krylov::trace(t, &operator, &cycle),
            operator,
            cycle,
            roundoff: epsilon / 2.0,
            must_settle: false,
        }
    }

    /// Has solves go on until their corrections are small as well. That takes a further pass an iteration.
    pub fn insist_on_settling(&mut self) {
        self.must_settle = true;
    }

    /// The first guess before a solve, and the solution after it.
    pub fn solution(&self) -> Field {
        self.krylov.solution
    }

    /// b, which the caller fills.
    pub fn right_hand_side(&self) -> Field {
        self.krylov.right_hand_side
    }

    /// The one number that a solve leaves to the next. It matters only to values that underflow.
    pub(crate) fn scale(&self) -> Table {
        self.krylov.scale
    }

    /// A.
    pub fn operator(&self) -> &O {
        &self.operator
    }

    pub(crate) fn parts_mut(&mut self) -> (&mut O, &mut C) {
        (&mut self.operator, &mut self.cycle)
    }

    /// Writes the fields and tables of the operator and the cycle.
    pub fn load(&self, machine: &mut Machine) -> Result<(), DeviceError> {
        self.operator.load(machine)?;
        self.cycle.load(machine)?;
        machine.write_table(self.krylov.step, &[self.cycle.multiple().map_or(0.0, f64::recip)])?;
        machine.write_table(self.krylov.scale, &[1.0])
    }

    /// Compiles, and tunes for about so many iterations in all. Without this the first solve compiles.
    pub fn prepare(&self, machine: &mut Machine, expected_iterations: usize) -> Result<(), DeviceError> {
        machine.prepare_routine(self.krylov.iteration, expected_iterations)?;
        if self.krylov.opening != self.krylov.iteration {
            machine.prepare_routine(self.krylov.opening, 1)?;
        }
        [self.krylov.start, self.krylov.weigh].into_iter().try_for_each(|chain| machine.run(chain, 0))
    }

    /// Iterates from the solution field's present contents. Progress is reported as `task`.
    pub fn solve(
        &self,
        machine: &mut Machine,
        limits: Limits,
        context: &Context,
        task: &str,
    ) -> Result<Convergence, Unsolved> {
        self.solve_until(machine, limits, context, task, |_, _| Ok(false))
    }

    /// The same, but it also stops after an iteration for which `has_answer` says so.
    pub fn solve_until(
        &self,
        machine: &mut Machine,
        limits: Limits,
        context: &Context,
        task: &str,
        mut has_answer: impl FnMut(&mut Machine, Iteration) -> Result<bool, Error>,
    ) -> Result<Convergence, Unsolved> {
        let mut history = Vec::new();
        let mut after_each = |machine: &mut Machine, iteration: Iteration| {
            context.progress(task, iteration.number as u64, 0)?;
            has_answer(machine, iteration)
        };
        match self.iterate(machine, limits, &mut history, &mut after_each) {
            Ok(stop) => Ok(Convergence { stop, history }),
            Err(error) => Err(Unsolved { error, history }),
        }
    }

    fn iterate(
        &self,
        machine: &mut Machine,
        limits: Limits,
        history: &mut Vec<f64>,
        has_answer: &mut dyn FnMut(&mut Machine, Iteration) -> Result<bool, Error>,
    ) -> Result<Stop, Error> {
        let Some(Start { scale, residual, source }) = self.start(machine)? else {
            machine.fill_field(self.solution(), |_, _: &mut [f64]| ())?;
            history.push(0.0);
            return Ok(Stop::Tolerance);
        };
        history.push(residual / source);
        let (mut least, mut first_gain, mut progress) = (f64::INFINITY, None, Progress::default());
        let mut settling = self.must_settle.then(|| Settling::new(limits.tolerance, self.roundoff));
        let (mut is_settled, mut least_gain) = (settling.is_none(), f64::INFINITY);
        loop {
            let (number, relative) = (history.len(), history[history.len() - 1]);
            if relative <= limits.tolerance && is_settled {
                return Ok(Stop::Tolerance);
            } else if !relative.is_finite() {
                let help = "look for a coefficient or a source beyond the range of the precision";
                return Err(failure("the residual is not a finite number", help, history));
            } else if number > limits.iterations {
                return Err(failure("the solve has not converged", "allow more iterations", history));
            } else if number > progress.latest + PATIENCE {
                // A cycle's own rounding can keep the gain above its floor, though at nothing beside the first.
                let is_spent = first_gain.is_some_and(|first| least_gain <= self.roundoff * first);
                if is_spent && relative < SPENT && self.is_at_floor(machine, least, 0.0)? {
                    return Ok(if relative <= limits.tolerance {
                        Stop::Tolerance
                    } else {
                        Stop::RoundingFloor
                    });
                }
                return Err(failure("the solve has stalled", self.advice(), history));
            }
            machine.run_routine(if number == 1 { self.krylov.opening } else { self.krylov.iteration })?;
            let [squares, gain] = read(machine, self.krylov.after_iteration)?;
            let residual = squares.sqrt();
            history.push(residual / source);
            let iteration = Iteration { number, residual_norm: residual / scale, gain: gain / scale / scale };
            if residual.is_finite() && has_answer(machine, iteration)? {
                return Ok(Stop::Answer);
            }
            // The solution would otherwise grow until its rounding excused the residual.
            if gain > RUNAWAY * *first_gain.get_or_insert(gain) {
                let help = "where nothing fixes the potential, the sources must sum to zero";
                return Err(failure("the solution grows without bound", help, history));
            }
            if let Some(settling) = &mut settling {
                machine.run(self.krylov.survey, 1)?;
                let [correction, low, high] = read(machine, self.krylov.surveyed)?;
                is_settled = settling.is_settled(correction, [low, high]);
            }
            let is_slow = residual > SLOW * least && history[number] > limits.tolerance && is_settled;
            if is_slow && self.is_at_floor(machine, residual, gain)? {
                if history[number] > HIGHEST_FLOOR {
                    return Err(failure("rounding hides the solution", self.advice(), history));
                }
                return Ok(Stop::RoundingFloor);
            }
            (least, least_gain) = (least.min(residual), least_gain.min(gain));
            progress.note(number, [residual, gain]);
        }
    }

    /// Forms the first residual, at a scale that suits it. None if the right-hand side is zero.
    fn start(&self, machine: &mut Machine) -> Result<Option<Start>, DeviceError> {
        let measure = |machine: &mut Machine| {
            machine.run(self.krylov.start, 1)?;
            read::<4>(machine, self.krylov.at_start)
        };
        let [mut residual, mut source, largest_residual, largest_source] = measure(machine)?;
        if largest_source == 0.0 && source == 0.0 {
            return Ok(None);
        }
        let ([mut scale], largest) =
            (read(machine, self.krylov.scale)?, largest_residual.max(largest_source));
        if largest.is_normal() && !(1.0 / SCALE_SLACK..=SCALE_SLACK).contains(&(scale * largest)) {
            // A power of two changes no digit, so a solve does not depend on the one before it.
            scale = (-largest.log2().round()).exp2();
            machine.write_table(self.krylov.scale, &[scale])?;
            [residual, source, ..] = measure(machine)?;
        }
        Ok(Some(Start { scale, residual: residual.sqrt(), source: source.sqrt() }))
    }

    /// Rounding in good conductors fills the residual while poor ones still converge, so the gain must be at its
    /// floor too.
    fn is_at_floor(&self, machine: &mut Machine, residual: f64, gain: f64) -> Result<bool, DeviceError> {
        machine.run(self.krylov.weigh, 1)?;
        let ([flow_squared, energy], noise) = (read(machine, self.krylov.weights)?, FLOOR * self.roundoff);
        Ok(residual <= noise * flow_squared.sqrt() && gain <= noise * noise * energy)
    }

    /// What a user can do about rounding.
    pub(crate) fn advice(&self) -> &'static str {
        match self.roundoff > f64::EPSILON {
            true => "use `--precision f64`, or lower the contrast",
            false => {
                "lower the contrast, where exactly zero is easier than tiny, or make the cells less flat"
            }
        }
    }
}

/// The scale, and the norms of the first residual and of the right-hand side after scaling.
struct Start {
    scale: f64,
    residual: f64,
    source: f64,
}

/// The latest iteration that halved the residual or the gain.
#[derive(Default)]
struct Progress {
    latest: usize,
    marks: [Option<f64>; 2],
}

impl Progress {
    fn note(&mut self, number: usize, measures: [f64; 2]) {
        for (mark, measure) in self.marks.iter_mut().zip(measures) {
            if mark.is_none_or(|mark| measure < mark / 2.0) {
                (*mark, self.latest) = (Some(measure), number);
            }
        }
    }
}

/// The one row of a table.
pub(crate) fn read<const N: usize>(machine: &Machine, table: Table) -> Result<[f64; N], DeviceError> {
    let row = machine.read_table::<f64>(table)?;
    Ok(std::array::from_fn(|column| row[column]))
}
