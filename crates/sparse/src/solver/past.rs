//! What a solver keeps from earlier matrices, and how a new one comes to keep the same.
//!
//! Aggregates, coarse levels and factors are large, but each follows from one matrix. So only the numbers of those
//! matrices are stored, and the caller assembles them again.

use serde::{Deserialize, Serialize};

use super::LinearSolver;
use crate::direct::{Direct, Plan};
use crate::error::Result;
use crate::multigrid::Multigrid;

/// All of a solver's history that its later answers depend on. Matrices are numbered by
/// [`LinearSolver::update`]. The names of the fields are part of the format of checkpoints.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Past {
    pub(super) latest: Option<u64>,
    /// The matrices that gave the aggregates, the present coarse levels, and the order of a factor to fall back on.
    pub(super) aggregated: Option<u64>,
    pub(super) coarsened: Option<u64>,
    pub(super) planned: Option<u64>,
    /// Whether the factor of the latest matrix has pivots.
    pub(super) is_pivoted: bool,
    is_direct: bool,
    levels_are_new: bool,
    reuse: (Option<f64>, f64),
}

impl Past {
    /// The matrices that [`LinearSolver::relive`] will ask for, in rising order.
    pub fn matrices(&self) -> Vec<u64> {
        let mut numbers: Vec<u64> =
            [self.aggregated, self.coarsened, self.planned, self.latest].into_iter().flatten().collect();
        numbers.sort_unstable();
        numbers.dedup();
        numbers
    }
}

impl LinearSolver {
    /// Its history up to now.
    pub fn past(&self) -> Past {
        let (is_direct, levels_are_new) = (self.direct.is_some(), self.levels_are_new);
        Past { is_direct, levels_are_new, reuse: self.reuse.counts(), ..self.past }
    }

    /// Makes a new solver answer as the one with this past would. `assemble` fills the matrix as it was under a
    /// number, and returns the positions that went with it.
    pub fn relive(
        &mut self,
        past: &Past,
        mut assemble: impl FnMut(u64) -> Result<Vec<[f64; 3]>>,
        cancelled: &dyn Fn() -> bool,
    ) -> Result<()> {
        // Another device may have made another choice at the start.
        if !past.is_direct || past.planned.is_some() {
            self.direct = None;
        } else if self.direct.is_none() {
            self.direct = self.direct_by(self.plan().as_ref())?;
        }
        for number in past.matrices() {
            self.update(&assemble(number)?);
            if past.planned == Some(number) {
                self.fallback = self.plan().into();
            }
            if [past.aggregated, past.coarsened].contains(&Some(number)) {
                self.form_levels(cancelled)?;
            }
        }
        if past.is_direct && self.direct.is_none() {
            self.direct = self.direct_by(self.fallback.get().and_then(Option::as_ref))?;
        }
        if let Some(direct) = self.direct.as_mut().filter(|_| past.is_pivoted) {
            direct.factorise()?;
            direct.factorise_with_pivots()?;
            self.changed = false;
        }
        self.reuse.set_counts(past.reuse);
        (self.past, self.levels_are_new) = (*past, past.levels_are_new);
        Ok(())
    }

    fn plan(&self) -> Option<Plan> {
        Plan::within(self.system.matrix.pattern(), &self.system.positions, self.prices.possible())
    }

    fn direct_by(&self, plan: Option<&Plan>) -> Result<Option<Direct>> {
        plan.map(|plan| Direct::new(&self.system.matrix, &self.system.fixed, plan)).transpose()
    }

    fn form_levels(&mut self, cancelled: &dyn Fn() -> bool) -> Result<()> {
        let (system, krylov) = (&self.system, self.system.krylov(&mut self.krylov)?);
        let multigrid = match &mut self.multigrid {
            Some(multigrid) => multigrid,
            slot => slot.insert(Multigrid::new(
                &system.matrix,
                &system.free,
                self.first_coarsening.take(),
                krylov,
            )?),
        };
        multigrid.refresh()?;
        multigrid.rebuild(&system.positions, &system.fixed, cancelled)?;
        self.reuse.formed(&system.positions);
        Ok(())
    }
}
