//! The operator of one level, in f32, and the steps that smooth its error.

use fieldsmith_device::{DeviceError, Machine};
use fieldsmith_kernel::{Axis, ChainTracer, Field, Operand, Sample, Tracer, Type, Value, parity, select};

use super::separable::Separable;
use crate::discrete::{Equation, Scheme};
use crate::network::Network;
use crate::solve::LinkFields;

/// The over-relaxation of red-black sweeps, in 2-D and in 3-D.
const RELAXATION: [f64; 2] = [1.12, 1.24];
/// Colours would not separate the neighbours of elements. Their Jacobi weights are the reciprocal roots of the
/// Chebyshev polynomial of degree 2 on [0.45, 1.7]: the rough modes of cubes, with room for stretched cells.
const CHEBYSHEV: [f64; 2] = [1.0 / 1.517, 1.0 / 0.633];

/// u ← u + weight D⁻¹ (b − A u), in the cells of one colour or in all.
#[derive(Clone, Copy)]
pub struct Step {
    colour: Option<i32>,
    weight: f64,
}

enum Stencil {
    Separable(Separable),
    Links(LinkFields),
}

pub struct Smoother {
    stencil: Stencil,
    axes: &'static [Axis],
    pub solution: Field,
    pub source: Field,
    /// Two sweeps.
    pub steps: Vec<Step>,
}

impl Smoother {
    pub fn declare(t: &mut Tracer, equation: &Equation) -> Self {
        let stencil = match Separable::fits(equation) {
            true => Stencil::Separable(Separable::declare(t, equation, Type::F32)),
            false => Stencil::Links(LinkFields::declare(t, "level", equation.offsets(), Type::F32)),
        };
        let weight = RELAXATION[equation.axes.len() - 2];
        let steps = match equation.scheme() {
            Scheme::Trilinear => CHEBYSHEV.map(|weight| Step { colour: None, weight }).into(),
            _ => [0, 1, 0, 1].map(|colour| Step { colour: Some(colour), weight }).into(),
        };
        let [solution, source] = ["correction", "residual"].map(|name| t.field_of(name, Type::F32.element()));
        Self { stencil, axes: equation.axes, solution, source, steps }
    }

    /// How many steps go into one pass over memory. Windows of stored links fill a GPU's registers and a core's
    /// cache long before those of the solution do.
    pub fn steps_per_pass(&self) -> usize {
        match &self.stencil {
            Stencil::Separable(_) => usize::MAX,
            Stencil::Links(_) => self.steps.len() / 2,
        }
    }

    pub fn residual(&self) -> Value {
        match &self.stencil {
            Stencil::Separable(stencil) => stencil.residual(self.source.here(), self.solution),
            Stencil::Links(links) => self.source.here() - links.apply(self.solution),
        }
    }

    /// Takes a step from the solution, or from zero.
    pub fn take(&self, c: &mut ChainTracer, step: Step, is_from_zero: bool) {
        let gain = match &self.stencil {
            Stencil::Separable(stencil) => stencil.inverse_diagonal(step.weight),
            Stencil::Links(links) => step.weight / links.positive_diagonal(),
        };
        let (before, after): (Operand, _) = match is_from_zero {
            true => (0.0.into(), gain * self.source.here()),
            false => (self.solution.here().into(), self.solution.here() + gain * self.residual()),
        };
        // Along x last, so that a CPU forms the rest once for a row.
        let colour = self.axes.iter().rev().map(|&axis| parity(axis)).reduce(|a, b| a ^ b);
        let is_its_turn = step.colour.zip(colour).map(|(wanted, colour)| colour.equals(wanted));
        c.update(self.solution, is_its_turn.map_or(after, |is_its_turn| select(is_its_turn, after, before)));
    }

    pub fn load(&self, machine: &mut Machine, equation: &Equation, scale: f64) -> Result<(), DeviceError> {
        match &self.stencil {
            Stencil::Separable(stencil) => stencil.load(machine, equation, scale),
            Stencil::Links(links) => links.load(machine, equation, scale),
        }
    }
}
