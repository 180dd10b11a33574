//! V(2,2) cycles and full multigrid. With uniform coefficients each level takes two passes over memory:
//! smoothing, residual and restriction on the way down, and interpolation and smoothing on the way up.

use fieldsmith_device::{DeviceError, Machine};
use fieldsmith_kernel::{
    Axis, Chain, ChainTracer, Field, Sample, Space, Table, Tracer, Type, Value, constant, index, sum,
};

use super::levels::Levels;
use super::smoother::{Smoother, Step};
use super::transfer::Transfer;
use crate::aggregation::dense_inverse;
use crate::network::Network;
use crate::solve::Cycle;

/// What a cycle is used for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Inside conjugate gradients, for which it must be symmetric.
    Preconditioner,
    /// By itself.
    Iteration,
    /// By itself, after one pass of full multigrid.
    IterationAfterFullPass,
}

/// The cycle of some [`Levels`], in f32.
pub struct VCycle {
    levels: Levels,
    role: Role,
    smoothers: Vec<Smoother>,
    transfers: Vec<Transfer>,
    /// The coarsest level's pseudo-inverse, and the unknowns in its rows, planes and whole grid.
    inverse: Table,
    sizes: Table,
    from_zero: Vec<Chain>,
    from_guess: Vec<Chain>,
    full_pass: Vec<Chain>,
}

/// One thing that a level does.
#[derive(Clone, Copy)]
enum Action<'a> {
    Smooth {
        step: Step,
        is_from_zero: bool,
    },
    /// The residual becomes the coarser level's source.
    Restrict(&'a Transfer, Field),
    /// The coarser level's solution is added.
    Correct(&'a Transfer, Field),
}

impl VCycle {
    /// Declares the cycle. The tracer's present grid must be that of the finest level.
    pub fn trace(t: &mut Tracer, levels: Levels, role: Role) -> Self {
        let mut spaces = vec![t.current_space()];
        for equation in &levels.equations[1..] {
            spaces.push(t.on(spaces[spaces.len() - 1], |t| t.coarser_space(equation.grid())));
        }
        let declare = |(&space, equation)| t.on(space, |t| Smoother::declare(t, equation));
        let smoothers = spaces.iter().zip(&levels.equations).map(declare).collect();
        let unknowns = levels.equations[spaces.len() - 1].grid().cells();
        let mut cycle = Self {
            inverse: t.table_of("inverse", Type::F32, unknowns * unknowns, 1),
            sizes: t.table_of("sizes", Type::I32, 1, 3),
            levels,
            role,
            smoothers,
            transfers: Vec::new(),
            from_zero: Vec::new(),
            from_guess: Vec::new(),
            full_pass: Vec::new(),
        };
        let solve = t.on(spaces[spaces.len() - 1], |t| t.chain("invert", |c| cycle.invert(c)));
        (cycle.from_zero, cycle.from_guess, cycle.full_pass) = (vec![solve], vec![solve], vec![solve]);
        for (level, &space) in spaces.iter().enumerate().rev().skip(1) {
            cycle.add_level(t, level, space);
        }
        cycle
    }

    /// Puts a level around the cycles of those below it.
    fn add_level(&mut self, t: &mut Tracer, level: usize, space: Space) {
        let (fine, coarse) = (&self.smoothers[level], &self.smoothers[level + 1]);
        let pair = [&self.levels.equations[level], &self.levels.equations[level + 1]];
        let restriction = Transfer::restriction(t, pair, self.levels.conductivity);
        let linear = Transfer::linear(t, pair, self.levels.conductivity);
        t.on(space, |t| {
            let down = |is_from_zero: bool| {
                let steps = fine.steps.iter().enumerate();
                let smooth = steps.map(|(number, &step)| Action::Smooth {
                    step,
                    is_from_zero: is_from_zero && number == 0,
                });
                smooth.chain([Action::Restrict(&restriction, coarse.source)]).collect::<Vec<_>>()
            };
            let mut up: Vec<_> =
                fine.steps.iter().map(|&step| Action::Smooth { step, is_from_zero: false }).collect();
            if self.role == Role::Preconditioner {
                up.reverse();
            }
            up.insert(0, Action::Correct(&linear, coarse.solution));
            let rest = [std::mem::take(&mut self.from_zero), passes(t, "ascend", fine, &up)].concat();
            self.from_zero = [passes(t, "descend", fine, &down(true)), rest.clone()].concat();
            self.from_guess = [passes(t, "redescend", fine, &down(false)), rest].concat();
            if self.role == Role::IterationAfterFullPass {
                let cubic = Transfer::cubic(t, pair);
                let restrict = t.chain("restrict", |c| {
                    let source = restriction.apply(c, fine.source);
                    c.update(coarse.source, source);
                });
                let interpolate = t.chain("interpolate", |c| {
                    let guess = cubic.apply(c, coarse.solution);
                    c.update(fine.solution, guess);
                });
                self.full_pass =
                    [&[restrict], &self.full_pass[..], &[interpolate], &self.from_guess].concat();
                self.transfers.push(cubic);
            }
        });
        self.transfers.extend([restriction, linear]);
    }

    fn invert(&self, c: &mut ChainTracer) {
        let coarsest = &self.smoothers[self.smoothers.len() - 1];
        let [row, plane, unknowns] = [0, 1, 2].map(|column| self.sizes.at(0, column));
        let stride = |axis: Axis| [constant(1), row, plane][axis.index()];
        let own: Value = self.levels.equations[0].axes.iter().map(|&axis| index(axis) * stride(axis)).sum();
        let term = |other| self.inverse.at(other * unknowns + own, 0) * coarsest.source.gather(other);
        c.update(coarsest.solution, sum(0, unknowns, term));
    }

    /// One cycle that starts from the present contents of [`Cycle::correction`].
    pub fn chains_from_guess(&self) -> &[Chain] {
        &self.from_guess
    }

    /// Changes a uniform shift that is not zero. It takes effect at the next [`Cycle::load`].
    pub fn set_shift(&mut self, shift: f64) {
        self.levels.set_shift(shift);
    }
}

/// Groups actions into chains. Transfers join the steps only where all steps share one pass.
fn passes(t: &mut Tracer, name: &str, level: &Smoother, actions: &[Action<'_>]) -> Vec<Chain> {
    let is_fused = level.steps_per_pass() >= level.steps.len();
    let runs =
        actions.chunk_by(|a, b| is_fused || matches!((a, b), (Action::Smooth { .. }, Action::Smooth { .. })));
    let chain = |actions: &[Action<'_>]| {
        t.chain(name, |c| {
            for &action in actions {
                match action {
                    Action::Smooth { step, is_from_zero } => level.take(c, step, is_from_zero),
                    Action::Restrict(transfer, coarse) => {
                        let residual = c.stage("defect", level.residual());
                        let source = transfer.apply(c, residual);
                        c.update(coarse, source);
                    }
                    Action::Correct(transfer, coarse) => {
                        let correction = transfer.apply(c, coarse);
                        c.update(level.solution, level.solution.here() + correction);
                    }
                }
            }
        })
    };
    runs.flat_map(|run| run.chunks(level.steps_per_pass())).map(chain).collect()
}

impl Cycle for VCycle {
    fn residual(&self) -> Field {
        self.smoothers[0].source
    }

    fn correction(&self) -> Field {
        self.smoothers[0].solution
    }

    fn chains(&self) -> &[Chain] {
        &self.from_zero
    }

    fn opening(&self) -> Option<&[Chain]> {
        (self.role == Role::IterationAfterFullPass).then_some(&self.full_pass)
    }

    fn multiple(&self) -> Option<f64> {
        (self.role != Role::Preconditioner).then(|| self.levels.unit())
    }

    fn load(&self, machine: &mut Machine) -> Result<(), DeviceError> {
        let (equations, scale) = (&self.levels.equations, self.levels.unit().recip());
        self.smoothers
            .iter()
            .zip(equations)
            .try_for_each(|(level, equation)| level.load(machine, equation, scale))?;
        self.transfers.iter().try_for_each(|transfer| transfer.load(machine))?;
        let coarsest = &equations[equations.len() - 1];
        let [width, height, depth] = coarsest.grid().extents();
        machine.write_table(
            self.sizes,
            &[width, width * height, width * height * depth].map(|size| size as i32),
        )?;
        let inverse: Vec<f64> = dense_inverse(coarsest).into_iter().map(|entry| entry / scale).collect();
        machine.write_table(self.inverse, &inverse)
    }
}
