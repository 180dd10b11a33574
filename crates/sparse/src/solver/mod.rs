//! The one face of the direct and the iterative solver.

mod past;

use std::cell::OnceCell;

use fieldsmith_device::DeviceArray;

pub use self::past::Past;
use crate::choice::{MAX_ITERATIONS, PATIENCE, Prices};
use crate::direct::{Direct, Plan};
use crate::error::{Result, SparseError};
use crate::krylov::{Guide, Krylov, Stop};
use crate::matrix::Matrix;
use crate::multigrid::{Coarsening, Multigrid};
use crate::request::{Method, Nodes, Options, Report};
use crate::reuse::Reuse;
use crate::vector::{Axpby, check_vector, node_vector};

/// Iterations around a factor cost little beside it, so they go on to this tolerance even if less is asked.
const POLISH: f64 = 1e-10;
const MAX_POLISHING_ITERATIONS: usize = 80;
/// A pivoted factor takes about this many times the memory of Cholesky's.
const PIVOTED_SIZE: f64 = 6.0;

/// Solves systems with one [`Matrix`], whose entries may change.
pub struct LinearSolver {
    system: System,
    prices: Prices,
    automatic: bool,
    /// Present once it is the method in use.
    direct: Option<Direct>,
    /// The factor to fall back on, if one fits. It is planned when multigrid first stalls.
    fallback: OnceCell<Option<Plan>>,
    krylov: Option<Krylov>,
    first_coarsening: Option<Coarsening>,
    multigrid: Option<Multigrid>,
    reuse: Reuse,
    /// Whether the matrix has changed since the factor or the finest level was formed.
    changed: bool,
    /// Whether the coarse levels were formed from the matrix as it is.
    levels_are_new: bool,
    past: Past,
}

struct System {
    matrix: Matrix,
    positions: Vec<[f64; 3]>,
    fixed: Vec<[bool; 3]>,
    /// Zero at fixed components, and one elsewhere.
    free: DeviceArray,
}

impl System {
    /// The iteration in `slot`, which is made on first use.
    fn krylov<'a>(&self, slot: &'a mut Option<Krylov>) -> Result<&'a mut Krylov> {
        match slot {
            Some(krylov) => Ok(krylov),
            None => Ok(slot.insert(Krylov::new(&self.free, &self.matrix.sliced)?)),
        }
    }
}

fn check(cancelled: &dyn Fn() -> bool) -> Result<()> {
    if cancelled() { Err(SparseError::Cancelled) } else { Ok(()) }
}

impl LinearSolver {
    /// Analyses the pattern and chooses a method. The matrix need not be assembled yet.
    pub fn new(matrix: &Matrix, nodes: &Nodes, options: &Options) -> Result<Self> {
        let count = matrix.nodes();
        if [nodes.positions.len(), nodes.fixed.len()] != [count; 2]
            || ![0, count].contains(&nodes.parents.len())
        {
            return Err(SparseError::Invalid(format!("the lists of nodes do not match a matrix of {count}")));
        }
        let prices = Prices::new(matrix, options);
        let within = |limit| Plan::within(matrix.pattern(), nodes.positions, limit);
        let plan = match options.method {
            Method::Automatic => within(prices.cheap()),
            Method::Direct => Some(within(prices.possible()).ok_or_else(|| {
                let (unknowns, limit) = (3 * count, prices.possible().bytes / f64::from(1 << 30));
                SparseError::TooLarge(format!(
                    "a factorisation of {unknowns} unknowns needs over {limit:.1} GiB"
                ))
            })?),
            Method::Multigrid => None,
        };
        let free = node_vector(matrix.maps(), "free", count)?;
        free.write(&nodes.fixed.as_flattened().iter().map(|&fixed| f64::from(!fixed)).collect::<Vec<_>>())?;
        let (positions, fixed) = (nodes.positions.to_vec(), nodes.fixed.to_vec());
        Ok(Self {
            direct: plan.map(|plan| Direct::new(matrix, &fixed, &plan)).transpose()?,
            first_coarsening: Coarsening::to_corners(nodes.parents, &fixed)?,
            system: System { matrix: matrix.clone(), positions, fixed, free },
            prices,
            automatic: options.method == Method::Automatic,
            fallback: OnceCell::new(),
            krylov: None,
            multigrid: None,
            reuse: Reuse::default(),
            changed: true,
            levels_are_new: false,
            past: Past::default(),
        })
    }

    /// The method that the next solve will start with: never [`Method::Automatic`].
    pub fn method(&self) -> Method {
        if self.direct.is_some() { Method::Direct } else { Method::Multigrid }
    }

    /// Says that the matrix has been assembled anew, with the nodes at `positions`. The work waits for the next solve.
    /// Returns the number by which a [`Past`] knows this matrix.
    ///
    /// # Panics
    ///
    /// If there is not one position for each node.
    pub fn update(&mut self, positions: &[[f64; 3]]) -> u64 {
        self.system.positions.copy_from_slice(positions);
        self.reuse.moved(self.system.matrix.pattern(), positions);
        (self.changed, self.levels_are_new) = (true, false);
        self.past.is_pivoted = false;
        *self.past.latest.insert(self.past.latest.map_or(0, |number| number + 1))
    }

    /// Overwrites the node vector `solution`, so that the residual of the free components is at most `tolerance`
    /// times their `load`. Fixed components of `load` are ignored. `cancelled` is asked between iterations.
    pub fn solve(
        &mut self,
        load: &DeviceArray,
        solution: &DeviceArray,
        tolerance: f64,
        cancelled: &dyn Fn() -> bool,
    ) -> Result<Report> {
        check_vector(load, self.system.fixed.len())?;
        check_vector(solution, self.system.fixed.len())?;
        check(cancelled)?;
        let tolerance = tolerance.max(f64::EPSILON);
        let mut iterations = 0;
        let mut direct = match self.direct.take() {
            Some(direct) => direct,
            None => {
                let (report, stalled) = self.iterate(load, solution, tolerance, cancelled)?;
                self.past.planned = self.past.planned.or(self.fallback.get().and(self.past.latest));
                let Some(Some(plan)) = self.fallback.get().filter(|_| stalled) else { return Ok(report) };
                (self.multigrid, self.changed, iterations) = (None, true, report.iterations);
                (self.past.aggregated, self.past.coarsened) = (None, None);
                Direct::new(&self.system.matrix, &self.system.fixed, plan)?
            }
        };
        let report = self.eliminate(&mut direct, load, solution, tolerance, cancelled);
        self.direct = Some(direct);
        report.map(|report| Report { iterations: iterations + report.iterations, ..report })
    }

    /// Solves with a factor: alone if it is Cholesky's own, and otherwise inside GMRES, which makes up for the
    /// unsymmetric part and for the lack of pivots.
    fn eliminate(
        &mut self,
        direct: &mut Direct,
        load: &DeviceArray,
        solution: &DeviceArray,
        tolerance: f64,
        cancelled: &dyn Fn() -> bool,
    ) -> Result<Report> {
        if self.changed {
            direct.factorise()?;
            self.changed = false;
        }
        let mut report =
            Report { method: Method::Direct, iterations: 0, converged: false, indefinite: direct.indefinite };
        if direct.is_exact() {
            return Ok(Report { converged: direct.apply(load, solution)?, ..report });
        }
        let krylov = self.system.krylov(&mut self.krylov)?;
        let (input, output) = (krylov.residual.clone(), krylov.preconditioned.clone());
        for pivoted in [false, true] {
            let norm = krylov.start(load)?;
            if !norm.is_finite() {
                break;
            }
            if pivoted {
                direct.factorise_with_pivots()?;
                self.past.is_pivoted = true;
            }
            let outcome = krylov.gmres(Guide {
                target: tolerance.min(POLISH) * norm,
                precondition: &|| direct.apply(&input, &output).map(drop),
                proceed: &mut |done| check(cancelled).map(|()| done < MAX_POLISHING_ITERATIONS),
            })?;
            report.iterations += outcome.iterations;
            report.converged = outcome.stop == Stop::Converged || krylov.remaining()? <= tolerance * norm;
            if report.converged || PIVOTED_SIZE * direct.cost.bytes > self.prices.possible().bytes {
                break;
            }
        }
        Axpby::new(self.system.matrix.maps(), &krylov.solution, solution)?.run(1.0, 0.0)?;
        Ok(report)
    }

    /// Solves with multigrid: on the old coarse levels while they serve, then on new ones. Also says whether it stalled.
    fn iterate(
        &mut self,
        load: &DeviceArray,
        solution: &DeviceArray,
        tolerance: f64,
        cancelled: &dyn Fn() -> bool,
    ) -> Result<(Report, bool)> {
        let System { matrix, positions, fixed, free } = &self.system;
        let krylov = self.system.krylov(&mut self.krylov)?;
        let multigrid = match &mut self.multigrid {
            Some(multigrid) => multigrid,
            slot => slot.insert(Multigrid::new(matrix, free, self.first_coarsening.take(), krylov)?),
        };
        let norm = krylov.start(load)?;
        let mut report =
            Report { method: Method::Multigrid, iterations: 0, converged: norm == 0.0, indefinite: false };
        if !norm.is_normal() {
            solution.clear()?;
            return Ok((report, false));
        }
        if self.changed {
            multigrid.refresh()?;
            self.changed = false;
        }
        let fallback = || {
            let plan = || Plan::within(matrix.pattern(), positions, self.prices.possible());
            self.automatic.then(|| self.fallback.get_or_init(plan).as_ref()).flatten()
        };
        let stop = loop {
            let allowance = self.reuse.allowance(tolerance).filter(|_| !self.levels_are_new);
            if allowance.is_none() && !self.levels_are_new {
                multigrid.rebuild(positions, fixed, cancelled)?;
                self.reuse.formed(positions);
                self.levels_are_new = true;
                self.past.coarsened = self.past.latest;
                self.past.aggregated = self.past.aggregated.or(self.past.latest);
            }
            let mut proceed = |done: usize| {
                let factor_is_cheaper =
                    || fallback().is_some_and(|plan| self.prices.exceeds(done, plan.cost));
                let stalled = done >= MAX_ITERATIONS || done >= PATIENCE && factor_is_cheaper();
                check(cancelled).map(|()| !stalled && allowance.is_none_or(|allowance| done < allowance))
            };
            let asked = krylov.remaining()?;
            let guide = Guide {
                target: tolerance * norm,
                precondition: &|| multigrid.cycle(),
                proceed: &mut proceed,
            };
            let outcome =
                if matrix.symmetric { krylov.conjugate_gradients(guide)? } else { krylov.gmres(guide)? };
            report.iterations += outcome.iterations;
            let converged = (outcome.stop == Stop::Converged).then_some(outcome.iterations);
            self.reuse.note(self.levels_are_new, converged, (tolerance * norm / asked).min(1.0));
            if self.levels_are_new || matches!(outcome.stop, Stop::Converged | Stop::NegativeCurvature) {
                break outcome.stop;
            }
        };
        report.converged = stop == Stop::Converged;
        report.indefinite = stop == Stop::NegativeCurvature || self.levels_are_new && multigrid.indefinite;
        Axpby::new(matrix.maps(), &krylov.solution, solution)?.run(1.0, 0.0)?;
        Ok((report, matches!(stop, Stop::GaveUp | Stop::Breakdown) && fallback().is_some()))
    }
}
