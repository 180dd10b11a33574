//! Drives a current through a circuit, and stops when the answer is known.
//!
//! At a potential difference of 1 the current equals the dissipation, Σ c (Δu)². That bounds it from above for
//! any u, with an error that is the energy of the error of u: the square of what the currents at the walls have.

use std::time::Instant;

use fieldsmith_device::Machine;
use fieldsmith_kernel::{Chain, Field, Precision, Program, Reduction, Sample, Table, Tracer, Value};
use fieldsmith_study::units::significant;
use fieldsmith_study::{Context, Diagnostic, Error};

use super::circuit::{Circuit, Wall};
use crate::aggregation::Hierarchy;
use crate::solve::{Iteration, Limits, NetworkSolver, Operator, Unsolved, read};

/// Where rounding could move the answer by more than this, none is given.
const MOST_ROUNDING: f64 = 1e-2;
/// What the tuner budgets for.
const USUAL_ITERATIONS: usize = 15;
/// The slowest convergence that the estimate of the remaining error allows for.
const SLOWEST_RATE: f64 = 0.99;

/// What was found along one axis.
#[derive(Clone, Debug, Default)]
pub struct Measurement {
    /// Total flux × length / whole cross-section, at a potential difference of 1.
    pub conductivity: f64,
    /// The voxels in clusters that join the two walls. With none, the specimen does not percolate.
    pub spanning_voxels: usize,
    /// The difference of the currents through the inlet and the outlet, as a share of the current.
    pub mismatch: f64,
    /// About how much rounding the potential adds to the conductivity, as a share of it.
    pub rounding: f64,
    /// The relative residual at the start and after each iteration. Empty if nothing was solved.
    pub history: Vec<f64>,
    /// The time taken to set up, to compile and to solve.
    pub(super) seconds: [f64; 3],
}

impl Measurement {
    /// How many iterations it took.
    pub fn iterations(&self) -> usize {
        self.history.len().saturating_sub(1)
    }
}

/// A circuit on a device.
pub struct Experiment<'a> {
    circuit: &'a Circuit<'a>,
    solver: NetworkSolver<&'a Circuit<'a>>,
    meter: Meter,
    machine: Machine,
    setup_seconds: f64,
}

impl<'a> Experiment<'a> {
    pub fn load(circuit: &'a Circuit<'a>, context: &Context) -> Result<Self, Error> {
        let started = Instant::now();
        let hierarchy = Hierarchy::new(circuit)?;
        let (program, (solver, meter)) = Program::trace(circuit.specimen.grid, context.precision, |t| {
            let solver = NetworkSolver::for_network(t, circuit, hierarchy);
            let meter = Meter::trace(t, &solver);
            (solver, meter)
        })
        .map_err(|cause| Diagnostic::error(format!("the specimen is too large: {cause}")))?;
        let mut machine = Machine::new(context.device, program, &context.engine)?;
        solver.load(&mut machine)?;
        machine
            .fill_field(solver.right_hand_side(), |row, out| circuit.to_walls(&[Wall::Inlet], row, out))?;
        machine.fill_field(solver.solution(), |row, out| circuit.first_guess(row, out))?;
        Ok(Self { circuit, solver, meter, machine, setup_seconds: started.elapsed().as_secs_f64() })
    }

    /// `limits.tolerance` is that of the conductivity. Currents are held to its square root.
    pub fn run(&mut self, limits: Limits, context: &Context) -> Result<Measurement, Unsolved> {
        let Self { circuit, solver, meter, machine, setup_seconds } = self;
        let unstarted = |error: Error| Unsolved { error, history: Vec::new() };
        context.progress("compiling", 0, 0).map_err(unstarted)?;
        let started = Instant::now();
        solver.prepare(machine, USUAL_ITERATIONS).map_err(|cause| unstarted(cause.into()))?;
        let mut reading = meter.read(machine).map_err(unstarted)?;
        let (compile_seconds, started) = (started.elapsed().as_secs_f64(), Instant::now());

        let mut last_gain = 0.0;
        let has_answer = |machine: &mut Machine, Iteration { gain, residual_norm, .. }| {
            // Gains fall geometrically, and those to come sum to the error of the dissipation.
            let error = gain / (1.0 - (gain / last_gain).min(SLOWEST_RATE));
            last_gain = gain;
            let allowed = |reading: &Reading| limits.tolerance.sqrt() * reading.dissipation;
            let may_do = |reading: &Reading| {
                error <= limits.tolerance * reading.dissipation && residual_norm <= allowed(reading)
            };
            // Dissipation only falls, so an old reading can say no without a pass over the grid.
            if !may_do(&reading) {
                return Ok(false);
            }
            reading = meter.read(machine)?;
            Ok(may_do(&reading) && reading.imbalance <= allowed(&reading))
        };
        let task = format!("solving along {}", circuit.axis);
        let history = solver
            .solve_until(machine, Limits { tolerance: 0.0, ..limits }, context, &task, has_answer)?
            .history;
        let unsolved = |error| Unsolved { error, history: history.clone() };
        let Reading { dissipation, imbalance, weight } = meter.read(machine).map_err(unsolved)?;

        let epsilon = if context.precision == Precision::F32 { f32::EPSILON.into() } else { f64::EPSILON };
        // Errors spread evenly over one unit in the last place.
        let rounding = epsilon * epsilon / 12.0 * weight / dissipation;
        if rounding > MOST_ROUNDING {
            let contrast = significant(circuit.specimen.contrast(), 2);
            let error = Diagnostic::error(format!(
                "{} cannot resolve a contrast of {contrast} in this specimen",
                context.precision
            ));
            return Err(unsolved(Error::failure(error.help(solver.advice()))));
        }
        Ok(Measurement {
            conductivity: circuit.conductivity(dissipation),
            spanning_voxels: circuit.spanning_voxels(),
            mismatch: imbalance / dissipation,
            rounding,
            history,
            seconds: [*setup_seconds, compile_seconds, started.elapsed().as_secs_f64()],
        })
    }

    /// The potential of every voxel; zero where no current flows.
    pub fn into_potential(self) -> Result<Vec<f64>, Error> {
        let grid = self.circuit.specimen.grid;
        let mut potential = Vec::with_capacity(grid.cells());
        for z in 0..grid.extents()[2] {
            potential.extend(self.machine.read_plane::<f64>(self.solver.solution(), z)?);
        }
        Ok(potential)
    }
}

struct Meter {
    chain: Chain,
    table: Table,
}

struct Reading {
    dissipation: f64,
    /// |inlet current − outlet current|
    imbalance: f64,
    /// u · D u, for the diagonal D.
    weight: f64,
}

impl Meter {
    fn trace(t: &mut Tracer, solver: &NetworkSolver<&Circuit>) -> Self {
        let (table, network, u) = (t.table("meter", 1, 3), solver.operator().fields(), solver.solution());
        let chain = t.chain("meter", |c| {
            let to_inlet = solver.right_hand_side().here();
            let to_outlet = network.ground.here() - to_inlet;
            let (inflow, outflow) = (to_inlet * (1.0 - u.here()), to_outlet * u.here());
            let in_link = |&(offset, conductance): &(_, Field)| {
                let drop = u.here() - u.at(offset);
                conductance.here() * drop * drop
            };
            let at_walls = inflow * (1.0 - u.here()) + outflow * u.here();
            c.reduce(table, 0, Reduction::Sum, network.links.iter().map(in_link).sum::<Value>() + at_walls);
            c.reduce(table, 1, Reduction::Sum, inflow - outflow);
            c.reduce(table, 2, Reduction::Sum, solver.operator().diagonal() * u.here() * u.here());
        });
        Self { chain, table }
    }

    fn read(&self, machine: &mut Machine) -> Result<Reading, Error> {
        machine.run(self.chain, 1)?;
        let [dissipation, imbalance, weight] = read(machine, self.table)?;
        Ok(Reading { dissipation, imbalance: imbalance.abs(), weight })
    }
}
