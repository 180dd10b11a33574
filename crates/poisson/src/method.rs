//! Chooses how an [`Equation`] is solved, and traces that solver.

use std::sync::Arc;

use fieldsmith_device::{DeviceError, Machine};
use fieldsmith_kernel::{Chain, Field, Sample, Tracer, Type, Value};
use fieldsmith_study::Diagnostic;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::aggregation::{Hierarchy, KCycle};
use crate::discrete::{Coefficient, Equation};
use crate::geometric::{Levels, Role, Separable, VCycle, is_smooth};
use crate::solve::{Cycle, LinearSolver, LinkOperator, Operator};

/// How the linear system is solved.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Method {
    /// Full multigrid for uniform coefficients, multigrid-CG for smooth ones, and otherwise aggregation.
    #[default]
    Auto,
    /// Geometric V(2,2) cycles.
    VCycles,
    /// One pass of full multigrid, and then V-cycles.
    FullMultigrid,
    /// Conjugate gradients around a geometric V-cycle.
    MultigridCg,
    /// Flexible conjugate gradients around an aggregation K-cycle, for jumps, zeros and fixed values.
    Aggregation,
}

impl Method {
    /// As a case spells it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Auto => "auto",
            Self::VCycles => "v_cycles",
            Self::FullMultigrid => "full_multigrid",
            Self::MultigridCg => "multigrid_cg",
            Self::Aggregation => "aggregation",
        }
    }
}

/// The solver of an equation, by any method.
pub type EquationSolver = LinearSolver<AnyOperator, AnyCycle>;

/// An equation with its coarse levels, on the host.
pub struct Setup {
    equation: Arc<Equation>,
    method: Method,
    levels: Result<Levels, Hierarchy>,
}

impl Setup {
    /// Decides the method, and coarsens. `admit_links` may refuse the memory of an equation whose links are stored,
    /// before any is taken. Errors are about the key `method`, unless they say otherwise.
    pub fn new(
        equation: Arc<Equation>,
        asked: Method,
        admit_links: impl FnOnce() -> Result<(), Diagnostic>,
    ) -> Result<Self, Diagnostic> {
        let is_uniform = Separable::fits(&equation);
        let geometric = match asked {
            Method::Aggregation => None,
            Method::Auto => is_smooth(&equation).then(|| Levels::new(&equation).ok()).flatten(),
            _ => Some(Levels::new(&equation).map_err(|obstacle| {
                Diagnostic::error(format!("`{}` cannot solve a problem with {obstacle}", asked.name()))
                    .at("method", "use `auto` or `aggregation`")
            })?),
        };
        if !is_uniform || geometric.is_none() {
            admit_links()?;
        }
        let (method, levels) = match (geometric, asked) {
            (None, _) => {
                let hierarchy = Hierarchy::new(&equation).map_err(|error| error.at("grid.cells", ""))?;
                (Method::Aggregation, Err(hierarchy))
            }
            (Some(levels), Method::Auto) if is_uniform => (Method::FullMultigrid, Ok(levels)),
            (Some(levels), Method::Auto) => (Method::MultigridCg, Ok(levels)),
            (Some(levels), _) => (asked, Ok(levels)),
        };
        Ok(Self { equation, method, levels })
    }

    /// Leaves out the pass of full multigrid, which a solve from a good guess does not repay.
    #[must_use]
    pub fn for_warm_starts(mut self) -> Self {
        if self.method == Method::FullMultigrid {
            self.method = Method::VCycles;
        }
        self
    }

    /// The method that was chosen.
    pub fn method(&self) -> Method {
        self.method
    }

    /// How many levels the cycle has.
    pub fn levels(&self) -> usize {
        self.levels
            .as_ref()
            .map_or_else(|hierarchy| hierarchy.sizes().len() + 1, |levels| levels.sizes().len())
    }

    /// Declares the solver. The tracer's present grid must be the equation's.
    pub fn trace(self, t: &mut Tracer) -> EquationSolver {
        let Self { equation, method, levels } = self;
        let operator = match Separable::fits(&equation) {
            true => AnyOperator::Separable(
                Separable::declare(t, &equation, t.real()),
                Box::new(Equation::clone(&equation)),
            ),
            false => AnyOperator::Links(LinkOperator::trace(t, Arc::clone(&equation))),
        };
        let role = match method {
            Method::VCycles => Role::Iteration,
            Method::FullMultigrid => Role::IterationAfterFullPass,
            _ => Role::Preconditioner,
        };
        let cycle = match levels {
            Ok(levels) => AnyCycle::Geometric(Box::new(VCycle::trace(t, levels, role))),
            Err(hierarchy) => AnyCycle::Aggregation(Box::new(KCycle::trace(t, equation, hierarchy))),
        };
        LinearSolver::trace(t, operator, cycle)
    }
}

impl EquationSolver {
    /// Changes the shift of a uniform equation that has one, as an implicit time step does, and loads it.
    pub fn set_shift(&mut self, machine: &mut Machine, shift: f64) -> Result<(), DeviceError> {
        let (AnyOperator::Separable(_, equation), AnyCycle::Geometric(cycle)) = self.parts_mut() else {
            return Err(DeviceError::Invalid("only a uniform equation can change its shift".into()));
        };
        equation.shift = Coefficient::Uniform(shift);
        cycle.set_shift(shift);
        self.load(machine)
    }
}

/// The operator of an equation, in the trace's precision.
pub enum AnyOperator {
    /// Uniform coefficients need only tables.
    Separable(Separable, Box<Equation>),
    /// Others store their links.
    Links(LinkOperator<Arc<Equation>>),
}

impl Operator for AnyOperator {
    fn apply(&self, u: impl Sample) -> Value {
        match self {
            Self::Separable(stencil, _) => stencil.apply(u),
            Self::Links(links) => links.apply(u),
        }
    }

    fn diagonal(&self) -> Value {
        match self {
            Self::Separable(stencil, _) => stencil.diagonal(),
            Self::Links(links) => links.diagonal(),
        }
    }

    fn load(&self, machine: &mut Machine) -> Result<(), DeviceError> {
        match self {
            Self::Separable(stencil, equation) => stencil.load(machine, equation, 1.0),
            Self::Links(links) => links.load(machine),
        }
    }
}

/// The cycle of an equation.
pub enum AnyCycle {
    /// On coarser grids.
    Geometric(Box<VCycle>),
    /// On graphs of aggregates.
    Aggregation(Box<KCycle<Arc<Equation>>>),
}

impl AnyCycle {
    fn inner(&self) -> &dyn Cycle {
        match self {
            Self::Geometric(cycle) => &**cycle,
            Self::Aggregation(cycle) => &**cycle,
        }
    }
}

impl Cycle for AnyCycle {
    fn residual(&self) -> Field {
        self.inner().residual()
    }

    fn correction(&self) -> Field {
        self.inner().correction()
    }

    fn chains(&self) -> &[Chain] {
        self.inner().chains()
    }

    fn opening(&self) -> Option<&[Chain]> {
        self.inner().opening()
    }

    fn multiple(&self) -> Option<f64> {
        self.inner().multiple()
    }

    fn number_type(&self) -> Type {
        self.inner().number_type()
    }

    fn load(&self, machine: &mut Machine) -> Result<(), DeviceError> {
        self.inner().load(machine)
    }
}
