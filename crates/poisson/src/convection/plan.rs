//! Chooses the two linear solvers, and traces a program that fits the device.

use std::sync::Arc;

use fieldsmith_device::Machine;
use fieldsmith_kernel::Program;
use fieldsmith_study::{Context, Diagnostic, Error};

use super::equations::{Equations, IMPLICIT};
use super::problem::Problem;
use crate::discrete::{Coefficient, Equation, Line, Wall, Walls};
use crate::method::{Method, Setup};
use crate::network::Network;
use crate::poisson::engine::admit;
use crate::poisson::problem::coefficient;

/// No program holds fewer numbers for each cell.
const LEAST_FIELDS: usize = 24;

pub struct Plan {
    pub program: Program,
    pub equations: Equations,
    /// How the pressure is found.
    pub method: Method,
    pub memory_bytes: u64,
}

impl Plan {
    pub fn new(problem: &Problem, context: &Context) -> Result<Self, Error> {
        let (laplacian, grid) = (&problem.laplacian, problem.laplacian.grid());
        let least_bytes = grid.cells() as f64 * (LEAST_FIELDS * context.precision.real().bytes()) as f64;
        admit(laplacian, least_bytes, context)?;

        let closed = |line: Line| match line.walls {
            Walls::Periodic => line,
            Walls::Ends(_) => Line { walls: Walls::Ends([Wall::NEUMANN; 2]), ..line },
        };
        // Without flow the pressure is never solved for, and any equation will do.
        let permeability =
            if problem.has_flow() { coefficient(&problem.permeability) } else { Coefficient::Uniform(1.0) };
        let darcy = Equation {
            lines: laplacian.lines.map(closed),
            conductivity: [(); 3].map(|()| permeability.clone()),
            ..laplacian.clone()
        };
        let shift = Coefficient::Uniform((IMPLICIT * problem.settings.longest_step).recip());
        let set_up = |equation| Setup::new(Arc::new(equation), Method::Auto, || Ok(()));
        let (pressure, heat) =
            (set_up(darcy)?.for_warm_starts(), set_up(Equation { shift, ..laplacian.clone() })?);

        let method = pressure.method();
        let traced = Program::trace(grid, context.precision, |t| {
            Equations::trace(t, problem, pressure, heat.for_warm_starts())
        });
        let (program, equations) = traced.map_err(|cause| {
            Diagnostic::error(format!("the case is too large: {cause}")).at("grid.cells", "")
        })?;
        let memory_bytes = Machine::memory_needed(context.device, &program);
        admit(laplacian, memory_bytes as f64, context)?;
        Ok(Self { program, equations, method, memory_bytes })
    }
}
