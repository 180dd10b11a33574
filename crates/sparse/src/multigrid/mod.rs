//! Multigrid as a preconditioner: quadratic to linear elements, then smoothed aggregation, then a dense inverse.
//!
//! The host forms the levels in `f64`. The device holds them in `f32` and runs the cycle on `f64` vectors, so that
//! the cycle is a linear, symmetric operator. A coarse node's three translations and three rotations are two rows
//! of 3 x 3 blocks, so all levels share their kernels.

mod aggregates;
mod coarsening;
mod coarsest;
mod modes;
mod smoother;

use fieldsmith_device::{Call, DeviceArray, Maps, Sequence};
use fieldsmith_kernel::Type;
use fieldsmith_kernel::map::item;

pub use coarsening::Coarsening;
use coarsening::{Coarsened, System};
use smoother::{DEGREE, Smoother};

use crate::blocks::HostMatrix;
use crate::error::{Result, SparseError};
use crate::krylov::Krylov;
use crate::matrix::Matrix;
use crate::sliced::{Layout, Sliced};
use crate::vector::node_vector;

/// A coarse level of at most this many rows of blocks is inverted.
const COARSEST_ROWS: usize = 300;

/// The way between a level and the next.
struct Transfer {
    interpolation: Sliced,
    restriction: Sliced,
}

/// The levels, finest first. Each list grows during the first [`rebuild`](Self::rebuild).
pub struct Multigrid {
    matrix: Matrix,
    input: DeviceArray,
    output: DeviceArray,
    /// Copies the matrix to the finest smoother's.
    demote: Call,
    smoothers: Vec<Smoother>,
    coarsenings: Vec<Coarsening>,
    transfers: Vec<Transfer>,
    /// The inverse on the coarsest level, and the cycle.
    finished: Option<(Sliced, Sequence)>,
    /// Whether the coarsest matrix showed the finest to be indefinite at the last rebuild.
    pub indefinite: bool,
}

fn single_precision(maps: &Maps, matrix: &HostMatrix) -> Result<Sliced> {
    Sliced::new(maps, Layout::new(maps, &matrix.pattern)?, Type::F32)
}

impl Multigrid {
    /// A preconditioner for `krylov`. `first` is the first coarsening, if it is not by aggregation.
    pub fn new(
        matrix: &Matrix,
        free: &DeviceArray,
        first: Option<Coarsening>,
        krylov: &Krylov,
    ) -> Result<Self> {
        let (maps, exact) = (matrix.maps(), &matrix.sliced);
        let finest = Sliced::new(maps, exact.layout.clone(), Type::F32)?;
        let demote = maps.call("demote", finest.values.rows(), || {
            finest.values.store(item(), 0, exact.values.at(item(), 0).convert(Type::F32));
        })?;
        let smoother = Smoother::new(finest, free)?;
        maps.compile(
            &smoother.sample_calls()?.iter().chain([&demote]).chain(krylov.calls()).collect::<Vec<_>>(),
        )?;
        Ok(Self {
            matrix: matrix.clone(),
            input: krylov.residual.clone(),
            output: krylov.preconditioned.clone(),
            demote,
            smoothers: vec![smoother],
            coarsenings: first.into_iter().collect(),
            transfers: Vec::new(),
            finished: None,
            indefinite: false,
        })
    }

    /// Brings the finest level up to date with the matrix, and leaves the others as they are.
    pub fn refresh(&mut self) -> Result<()> {
        self.demote.run()?;
        self.smoothers[0].refresh()
    }

    /// Forms the coarse levels, after a [`refresh`](Self::refresh).
    pub fn rebuild(
        &mut self,
        positions: &[[f64; 3]],
        fixed: &[[bool; 3]],
        cancelled: &dyn Fn() -> bool,
    ) -> Result<()> {
        let maps = self.matrix.maps().clone();
        let modes = modes::rigid_modes(positions, fixed);
        let mut system = System { matrix: self.matrix.sliced.read()?, modes, width: 1 };
        for level in 0.. {
            if cancelled() {
                return Err(SparseError::Cancelled);
            }
            if self.coarsenings.len() == level {
                self.coarsenings.push(Coarsening::to_aggregates(&system));
            }
            let Coarsened { system: coarse, interpolation, restriction } =
                self.coarsenings[level].apply(system, &self.smoothers[level])?;
            system = coarse;
            if self.transfers.len() == level {
                self.transfers.push(Transfer {
                    interpolation: single_precision(&maps, &interpolation)?,
                    restriction: single_precision(&maps, &restriction)?,
                });
            }
            self.transfers[level].interpolation.write(&interpolation)?;
            self.transfers[level].restriction.write(&restriction)?;

            let rows = system.modes.len();
            if rows <= COARSEST_ROWS {
                break;
            }
            if self.smoothers.len() == level + 1 {
                let free = node_vector(&maps, "free", rows)?;
                free.write(&vec![1.0; 3 * rows])?;
                self.smoothers.push(Smoother::new(single_precision(&maps, &system.matrix)?, &free)?);
            }
            self.smoothers[level + 1].matrix.write(&system.matrix)?;
            self.smoothers[level + 1].refresh()?;
        }
        let finished = match self.finished.take() {
            Some(finished) => finished,
            None => {
                let (inverse, mut calls) = (coarsest::allocate(&maps, system.modes.len())?, Vec::new());
                self.record(0, &inverse, [&self.input, &self.output], &mut calls)?;
                (inverse, maps.sequence(&calls.iter().collect::<Vec<_>>())?)
            }
        };
        self.indefinite = coarsest::invert(&system.matrix, &self.finished.insert(finished).0)?;
        Ok(())
    }

    /// Appends the calls of a V-cycle from this level down, which solves roughly for `x` given `b`.
    fn record(
        &self,
        level: usize,
        inverse: &Sliced,
        [b, x]: [&DeviceArray; 2],
        calls: &mut Vec<Call>,
    ) -> Result<()> {
        let (Some(smoother), Some(transfer)) = (self.smoothers.get(level), self.transfers.get(level)) else {
            calls.push(inverse.product(b, x)?);
            return Ok(());
        };
        let maps = self.matrix.maps();
        // Each of the 2 DEGREE + 1 updates writes to the other vector, so the first and last write to `x`.
        let spare = node_vector(maps, "spare", x.rows())?;
        let (mut current, mut other) = (x, &spare);
        calls.push(smoother.first_sweep(0, b, current)?);
        for sweep in 1..DEGREE {
            calls.push(smoother.sweep(sweep, b, current, other)?);
            (current, other) = (other, current);
        }

        // Both transfers subtract, so that they need no kernel of their own, and the signs cancel.
        let coarse = || node_vector(maps, "coarse", transfer.restriction.layout.pattern.rows());
        let (coarse_b, coarse_x) = (coarse()?, coarse()?);
        calls.push(smoother.matrix.residual(b, current, other)?);
        calls.push(transfer.restriction.residual(&node_vector(maps, "nothing", 1)?, other, &coarse_b)?);
        self.record(level + 1, inverse, [&coarse_b, &coarse_x], calls)?;
        calls.push(transfer.interpolation.residual(current, &coarse_x, other)?);

        for sweep in (0..DEGREE).rev() {
            (current, other) = (other, current);
            calls.push(smoother.sweep(sweep, b, current, other)?);
        }
        Ok(())
    }

    /// Queues one cycle, from the iteration's residual to its preconditioned form.
    pub fn cycle(&self) -> Result<()> {
        Ok(self.finished.iter().try_for_each(|(_, cycle)| cycle.run())?)
    }
}
