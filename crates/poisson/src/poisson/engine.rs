//! Fits the solver of a problem to a device, and runs it there.

use std::sync::Arc;

use fieldsmith_device::Machine;
use fieldsmith_kernel::Program;
use fieldsmith_study::units::bytes;
use fieldsmith_study::{Context, Diagnostic, Error};

use super::domain::describe_cells;
use super::problem::Problem;
use crate::discrete::Equation;
use crate::method::{EquationSolver, Method, Setup};
use crate::network::Network;
use crate::solve::{Convergence, Limits, Unsolved};

/// The tuner weighs its time against this many.
const EXPECTED_ITERATIONS: usize = 15;

/// A traced solver that fits the device.
pub struct Plan {
    /// The method that was chosen.
    pub method: Method,
    pub memory_bytes: u64,
    levels: usize,
    program: Program,
    solver: EquationSolver,
}

impl Plan {
    pub fn new(
        Problem { case, equation, guess, load, .. }: &Problem,
        context: &Context,
    ) -> Result<Self, Error> {
        // Where links are stored, each kind and the ground are held for the operator, and again in f32 for the cycle.
        let real = context.precision.real().bytes();
        let bytes_per_unknown = (equation.offsets().len() + 1) * (real + 4) + 3 * real;
        let admit_links = || admit(equation, unknowns(equation) * bytes_per_unknown as f64, context);
        let mut setup = Setup::new(Arc::clone(equation), case.method, admit_links)?;
        if case.method == Method::Auto && guess.uniform().is_none() {
            setup = setup.for_warm_starts();
        }
        let (method, levels) = (setup.method(), setup.levels());
        let traced = Program::trace(equation.grid(), context.precision, |t| setup.trace(t));
        let (program, mut solver) = traced.map_err(|cause| {
            Diagnostic::error(format!("the case is too large: {cause}")).at("grid.cells", "")
        })?;
        if equation.fixed.is_some()
            || load.walls.as_flattened().iter().any(|wall| wall.uniform() != Some(0.0))
        {
            solver.insist_on_settling();
        }
        let memory_bytes = Machine::memory_needed(context.device, &program);
        admit(equation, memory_bytes as f64, context)?;
        Ok(Self { method, memory_bytes, levels, program, solver })
    }

    pub fn describe(&self) -> String {
        format!("{}, on {} levels", self.method.name(), self.levels)
    }

    pub fn load(self, problem: &Problem, context: &Context) -> Result<Engine, Error> {
        let (mut machine, solver) =
            (Machine::new(context.device, self.program, &context.engine)?, self.solver);
        solver.load(&mut machine)?;
        machine.fill_field(solver.right_hand_side(), |row, out| problem.right_side(row, out))?;
        if problem.guess.uniform() != Some(0.0) {
            machine.fill_field(solver.solution(), |row, out| problem.first_guess(row, out))?;
        }
        Ok(Engine { machine, solver })
    }
}

/// A problem on a device.
pub struct Engine {
    machine: Machine,
    solver: EquationSolver,
}

impl Engine {
    /// Compiles and tunes.
    pub fn prepare(&mut self) -> Result<(), Error> {
        self.solver.prepare(&mut self.machine, EXPECTED_ITERATIONS)?;
        Ok(())
    }

    pub fn solve(&mut self, limits: Limits, context: &Context) -> Result<Convergence, Unsolved> {
        self.solver.solve(&mut self.machine, limits, context, "solving")
    }

    /// Takes the right-hand side and the guess anew.
    pub fn reload(&mut self, problem: &Problem) -> Result<(), Error> {
        self.machine.fill_field(self.solver.right_hand_side(), |row, out| problem.right_side(row, out))?;
        Ok(self.machine.fill_field(self.solver.solution(), |row, out| problem.first_guess(row, out))?)
    }

    /// A plane of the unknowns, as `[y, x]`.
    pub fn read_plane(&self, z: usize) -> Result<Vec<f64>, Error> {
        Ok(self.machine.read_plane(self.solver.solution(), z)?)
    }
}

fn unknowns(equation: &Equation) -> f64 {
    equation.lines.iter().map(|line| line.unknowns() as f64).product()
}

/// A first check, made before any work that grows with the grid. Every method holds the right-hand side and two
/// copies of the solution.
pub fn admit_unknowns(equation: &Equation, context: &Context) -> Result<(), Diagnostic> {
    admit(equation, unknowns(equation) * (3 * context.precision.real().bytes()) as f64, context)
}

pub fn admit(equation: &Equation, needed_bytes: f64, context: &Context) -> Result<(), Diagnostic> {
    let (device, free) = (context.device.info(), context.device.free_memory() as f64);
    if needed_bytes <= free {
        return Ok(());
    }
    Err(Diagnostic::error(format!(
        "the grid does not fit: it needs at least {} of memory",
        bytes(needed_bytes)
    ))
    .at("grid.cells", format!("{} cells", describe_cells(equation)))
    .note(format!("{} has {} free", device.name, bytes(free))))
}
