//! Newton's method for one step of the load. No threshold in it has a unit.
//!
//! In bending and in rubber the residual rises before it falls, so full steps are accepted as long as they invert
//! nothing. Only after several without progress does the method return to its best iterate and search along a line.

use fieldsmith_study::units::significant;
use fieldsmith_study::{Context, Error};
use serde::{Deserialize, Serialize};

use super::collapse::first_collapsed;
use super::system::{Response, System};
use crate::material::Law;
use crate::model::Model;
use crate::vector::{Point, add, diameter, dot, largest, scaled, subtract};

/// So many steps in a row may make no progress.
const PATIENCE: usize = 4;
/// So many times a step may be halved.
const HALVINGS: i32 = 6;
/// The loosest linear solve, relative to the residual.
const LOOSEST: f64 = 0.02;
/// The same where a prescribed motion drives it, whose forces dwarf those of the equilibrium.
const LOOSEST_UNDER_MOTION: f64 = 1e-4;
/// The tightest.
const TIGHTEST: f64 = 1e-7;
/// A correction of this share of the displacement is rounding, if it does not even halve the residual.
const FLOOR: f64 = 1e-7;

/// A displacement, with the forces that go with it.
#[derive(Clone, Serialize, Deserialize)]
pub struct State {
    pub factor: f64,
    #[serde(skip)]
    pub displacement: Vec<Point>,
    /// The internal less the external forces: reactions where components are prescribed, and else the residual.
    #[serde(skip)]
    pub imbalance: Vec<Point>,
    /// The strain energy.
    pub energy: f64,
    /// The least J, and its cell.
    pub least_volume: (f64, u32),
    /// The iterations of the step that led here.
    pub iterations: usize,
    /// Whether the tangent was not found to be indefinite.
    pub is_stable: bool,
    /// Whether an unsymmetric tangent has an indefinite symmetric part, which suggests instability but does not prove it.
    pub is_doubtful: bool,
    /// Whether the step passed through unstable states, and ended far from where the tangent pointed.
    pub has_leapt: bool,
    residual: f64,
    /// The largest applied or reaction forces here or earlier on the path, and the same of displacements.
    force_scale: f64,
    motion_scale: f64,
    /// The same as `force_scale` without the present reactions, which can be far off before convergence.
    known_forces: f64,
    /// What a line search lowers: the potential energy, or under pressure the residual.
    merit: f64,
}

impl State {
    pub fn at_rest(nodes: usize) -> Self {
        let zeros = vec![[0.0; 3]; nodes];
        Self {
            factor: 0.0,
            displacement: zeros.clone(),
            imbalance: zeros,
            energy: 0.0,
            least_volume: (1.0, 0),
            iterations: 0,
            is_stable: true,
            is_doubtful: false,
            has_leapt: false,
            residual: 0.0,
            force_scale: 0.0,
            motion_scale: 0.0,
            known_forces: 0.0,
            merit: 0.0,
        }
    }

    fn is_valid(&self) -> bool {
        self.least_volume.0 > 0.0 && (self.energy + self.residual + self.force_scale).is_finite()
    }

    pub fn relative_residual(&self) -> f64 {
        if self.residual == 0.0 { 0.0 } else { self.residual / self.force_scale }
    }
}

/// Why a step was abandoned.
pub enum Failure {
    Inverted(u32),
    Indefinite,
    Linear,
    Slow,
}

/// Counts of iterations.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Work {
    pub newton: usize,
    pub linear: usize,
}

pub struct Newton<'a> {
    pub model: &'a Model,
    pub system: System<'a>,
    pub context: &'a Context<'a>,
    pub work: Work,
    /// Whether the system's tangent is that of the last equilibrium, near enough.
    pub has_tangent: bool,
    /// Corrections of this size are rounding at any load. Typed energies see 1 + strain, not the strain.
    noise: f64,
}

/// One step of the load.
struct Step<'a> {
    start: &'a State,
    factor: f64,
    dead: Vec<Point>,
}

struct Correction {
    motion: Vec<Point>,
    is_solved: bool,
    is_indefinite: bool,
}

impl<'a> Newton<'a> {
    pub fn new(model: &'a Model, system: System<'a>, context: &'a Context) -> Self {
        let typed = model.materials.list.iter().filter(|material| matches!(material.kind.law, Law::Typed(_)));
        let noise = typed.count().min(1) as f64 * 1e-14 * diameter(model.mesh.points.iter().copied());
        Self { model, system, context, work: Work::default(), has_tangent: false, noise }
    }

    pub fn forget_tangent(&mut self) {
        self.has_tangent = false;
    }

    /// The equilibrium at a load factor that is next to an earlier one.
    pub fn equilibrate(&mut self, start: &State, factor: f64) -> Result<Result<State, Failure>, Error> {
        let dead = self.model.loads.dead(&self.model.mesh, factor).map_err(Error::failure)?;
        let step = Step { start, factor, dead };
        let mut state = self.predict(&step)?;
        if !state.is_valid() {
            return Ok(Err(Failure::Inverted(state.least_volume.1)));
        }
        let (predicted, mut met_indefinite) = (state.displacement.clone(), false);
        let mut earlier = start.displacement.clone();
        let (mut best, mut least_residual) = (state.clone(), state.residual);
        let (mut idle, mut has_searched, mut fall, mut failure) = (0, false, 1.0_f64, Failure::Slow);
        for iteration in 2..=self.model.max_iterations {
            let must_descend = idle == PATIENCE;
            if must_descend {
                if std::mem::replace(&mut has_searched, true) {
                    break;
                }
                (state, earlier) = (best.clone(), best.displacement.clone());
            }
            self.system.linearise(&state.displacement, &earlier, factor)?;
            let correction = self.solve(&step, &state.imbalance, self.forcing(&state, fall))?;
            let size = largest(correction.motion.iter().flatten().copied());
            met_indefinite |= correction.is_indefinite;
            if !correction.is_solved {
                failure = if correction.is_indefinite { Failure::Indefinite } else { Failure::Linear };
                if size == 0.0 {
                    break;
                }
            }
            let next = match self.search(&step, &state, &correction.motion, must_descend)? {
                Ok(next) => next,
                Err(failure) => return Ok(Err(failure)),
            };
            fall = next.residual / state.residual;
            if self.has_converged(&next, size, correction.is_solved && fall > 0.5) {
                let is_stable = !(correction.is_indefinite && self.model.loads.is_symmetric);
                let has_leapt = met_indefinite
                    && distance(&next.displacement, &predicted)
                        > distance(&start.displacement, &predicted) + FLOOR * next.motion_scale;
                if let Some(cell) = first_collapsed(&self.model.mesh, &start.displacement, &next.displacement)
                {
                    return Ok(Err(Failure::Inverted(cell)));
                }
                self.has_tangent = true;
                let is_doubtful = correction.is_indefinite && is_stable;
                return Ok(Ok(State { iterations: iteration, is_stable, is_doubtful, has_leapt, ..next }));
            }
            idle = if next.residual < 0.9 * least_residual || next.merit < best.merit { 0 } else { idle + 1 };
            least_residual = least_residual.min(next.residual);
            if next.merit < best.merit {
                best = next.clone();
            }
            earlier = std::mem::replace(&mut state, next).displacement;
        }
        Ok(Err(failure))
    }

    /// Moves along the tangent. Moving only the prescribed nodes would invert the cells beside them.
    fn predict(&mut self, step: &Step) -> Result<State, Error> {
        let (Model { mesh, constraints, .. }, start) = (self.model, step.start);
        if !std::mem::take(&mut self.has_tangent) {
            self.system.linearise(&start.displacement, &start.displacement, start.factor)?;
        }
        let mut moved = start.displacement.clone();
        constraints.prescribe(mesh, step.factor, &mut moved).map_err(Error::failure)?;
        let mut imbalance = self.evaluate(step, start.displacement.clone())?.imbalance;
        let mut tolerance = LOOSEST;
        if moved != start.displacement {
            let forces = self.system.product(&combine(&moved, -1.0, &start.displacement))?;
            (imbalance, tolerance) = (combine(&imbalance, 1.0, &forces), LOOSEST_UNDER_MOTION);
        }
        let correction = self.solve(step, &imbalance, tolerance)?;
        self.evaluate(step, combine(&moved, 1.0, &correction.motion))
    }

    /// How far the linear solve should go: Eisenstat and Walker's choice, from the residual's last `fall`. Its error
    /// stays small beside the loads even when the residual is not, and no smaller than the tolerance asks.
    fn forcing(&self, state: &State, fall: f64) -> f64 {
        let error = match state.known_forces > 0.0 {
            true => LOOSEST * state.known_forces,
            false => LOOSEST_UNDER_MOTION * state.force_scale,
        };
        let needed = 0.3 * self.model.tolerance / state.relative_residual();
        (0.9 * fall * fall).min(error / state.residual).max(needed).clamp(TIGHTEST, LOOSEST)
    }

    fn solve(&mut self, step: &Step, imbalance: &[Point], tolerance: f64) -> Result<Correction, Error> {
        let task = format!("solving for t = {}", significant(step.factor, 4));
        let is_cancelled = || self.context.progress(&task, (100.0 * step.start.factor) as u64, 100).is_err();
        let (solution, report) = self.system.solve(imbalance, tolerance, &is_cancelled)?;
        self.work.newton += 1;
        self.work.linear += report.iterations;
        let motion = solution.into_iter().map(|motion| scaled(motion, -1.0)).collect();
        Ok(Correction { motion, is_solved: report.converged, is_indefinite: report.indefinite })
    }

    /// The longest share of a correction that inverts nothing and, if it must, lowers the merit.
    fn search(
        &mut self,
        step: &Step,
        from: &State,
        motion: &[Point],
        must_descend: bool,
    ) -> Result<Result<State, Failure>, Error> {
        // An indefinite tangent can point uphill.
        let is_uphill = || motion.iter().zip(&from.imbalance).map(|(&a, &b)| dot(a, b)).sum::<f64>() > 0.0;
        let sign =
            if must_descend && self.model.loads.pressures.is_empty() && is_uphill() { -1.0 } else { 1.0 };
        let mut failure = Failure::Slow;
        for halvings in 0..=HALVINGS {
            let next =
                self.evaluate(step, combine(&from.displacement, sign * 0.5f64.powi(halvings), motion))?;
            if !next.is_valid() {
                failure = Failure::Inverted(next.least_volume.1);
            } else if !must_descend || next.merit < from.merit {
                return Ok(Ok(next));
            }
        }
        Ok(Err(failure))
    }

    /// Convergence is quadratic, so after a correction of √tolerance the next would be about the tolerance.
    fn has_converged(&self, state: &State, correction: f64, has_stalled: bool) -> bool {
        let tolerance = self.model.tolerance;
        let is_within = |share: f64| correction <= share * state.motion_scale + self.noise;
        state.relative_residual() <= tolerance && is_within(tolerance.sqrt())
            || has_stalled && is_within(FLOOR)
    }

    fn evaluate(&mut self, step: &Step, displacement: Vec<Point>) -> Result<State, Error> {
        let Model { mesh, constraints, loads, .. } = self.model;
        let Response { forces: mut imbalance, energy, least_volume } = self.system.respond(&displacement)?;
        let mut external = step.dead.clone();
        for pressure in &loads.pressures {
            pressure.add_to(&mut external, mesh, &displacement, step.factor).map_err(Error::failure)?;
        }
        let (mut residual, mut reactions, mut applied, mut work) = (0.0, 0.0, 0.0, 0.0);
        for (node, (force, &load)) in imbalance.iter_mut().zip(&external).enumerate() {
            *force = subtract(*force, load);
            applied += dot(load, load);
            work += dot(load, displacement[node]);
            for (component, is_fixed) in force.iter().zip(constraints.fixed[node]) {
                *if is_fixed { &mut reactions } else { &mut residual } += component * component;
            }
        }
        Ok(State {
            factor: step.factor,
            residual: f64::sqrt(residual),
            force_scale: f64::max(applied, reactions).sqrt().max(step.start.force_scale),
            motion_scale: largest(displacement.iter().flatten().copied()).max(step.start.motion_scale),
            known_forces: f64::sqrt(applied).max(step.start.force_scale),
            merit: if loads.pressures.is_empty() { energy - work } else { residual },
            iterations: 0,
            is_stable: true,
            is_doubtful: false,
            has_leapt: false,
            displacement,
            imbalance,
            energy,
            least_volume,
        })
    }
}

/// The largest difference of any component.
fn distance(a: &[Point], b: &[Point]) -> f64 {
    largest(a.iter().zip(b).flat_map(|(&a, &b)| subtract(a, b)))
}

/// a + share b
fn combine(a: &[Point], share: f64, b: &[Point]) -> Vec<Point> {
    a.iter().zip(b).map(|(&a, &b)| add(a, scaled(b, share))).collect()
}
