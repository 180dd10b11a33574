//! What a path needs, besides its last equilibrium, to go on from there. The names of the stored types' fields are
//! part of the format of checkpoints.

use std::collections::BTreeMap;
use std::rc::Rc;

use fieldsmith_sparse::Past;
use fieldsmith_study::{Checkpoint, CheckpointWriter, Error};
use serde::{Deserialize, Serialize};

use super::system::Tangent;
use super::{Path, State, Work};
use crate::vector::Point;

/// A path as it was at the end of a step. It stays valid while the next is under way.
#[derive(Serialize, Deserialize)]
pub struct Milestone {
    step: f64,
    steps_taken: usize,
    unstable_from: Option<f64>,
    work: Work,
    has_tangent: bool,
    solver: Past,
    #[serde(skip)]
    tangents: BTreeMap<u64, Rc<Tangent>>,
}

impl Path<'_> {
    pub fn milestone(&self) -> Milestone {
        let (solver, tangents) = self.system().past();
        let Self { step, steps_taken, unstable_from, .. } = *self;
        let (work, has_tangent) = (self.newton.work, self.newton.has_tangent);
        Milestone { step, steps_taken, unstable_from, work, has_tangent, solver, tangents }
    }

    /// About the size of what [`save`](Self::save) writes.
    pub fn stored_bytes(&self, milestone: &Milestone) -> u64 {
        (2 * (1 + milestone.tangents.len()) * size_of_val(&self.state.displacement[..])) as u64
    }

    /// `milestone` is that of the last equilibrium. Vectors are stored in the order of the mesh's nodes.
    pub fn save(&self, milestone: &Milestone, out: &mut CheckpointWriter) -> Result<(), Error> {
        out.value("path", milestone)?;
        out.value("state", &self.state)?;
        out.numbers("displacement", &self.state.displacement)?;
        out.numbers("imbalance", &self.state.imbalance)?;
        for (number, tangent) in &milestone.tangents {
            out.value(&format!("tangent {number} factor"), &tangent.factor)?;
            out.numbers(&format!("tangent {number} displacement"), &tangent.displacement)?;
            out.numbers(&format!("tangent {number} earlier"), &tangent.earlier)?;
        }
        Ok(())
    }

    /// For a path that is still at rest.
    pub fn restore(&mut self, checkpoint: &Checkpoint) -> Result<(), Error> {
        let nodes = self.state.displacement.len();
        let vector = |name: &str| -> Result<Vec<Point>, Error> {
            let mut section = checkpoint.section(name)?;
            let points = section.take(nodes)?;
            section.finish().map(|()| points)
        };
        let Milestone { step, steps_taken, unstable_from, work, has_tangent, solver, mut tangents } =
            checkpoint.value("path")?;
        for number in solver.matrices() {
            let tangent = Tangent {
                factor: checkpoint.value(&format!("tangent {number} factor"))?,
                displacement: vector(&format!("tangent {number} displacement"))?,
                earlier: vector(&format!("tangent {number} earlier"))?,
            };
            tangents.insert(number, Rc::new(tangent));
        }
        let context = self.newton.context;
        self.newton.system.relive(&solver, tangents, &|| context.progress("resuming", 0, 0).is_err())?;
        self.state = checkpoint.value::<State>("state")?;
        (self.state.displacement, self.state.imbalance) = (vector("displacement")?, vector("imbalance")?);
        (self.step, self.steps_taken, self.unstable_from) = (step, steps_taken, unstable_from);
        (self.newton.work, self.newton.has_tangent) = (work, has_tangent);
        Ok(())
    }
}
