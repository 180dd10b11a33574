//! A run between two steps, as a checkpoint holds it: each field as `[z, y, x]` in the run's precision, the frames of
//! the animation, and what the host knows. The names of the stored types' fields are part of the format.

use std::sync::OnceLock;

use bytemuck::Pod;
use fieldsmith_device::Machine;
use fieldsmith_kernel::{Field, Number, Precision};
use fieldsmith_study::{Checkpoint, CheckpointWriter, Context, Error, Results};

use super::equations::Equations;
use super::history::History;
use super::simulation::Simulation;
use super::snapshots::Snapshots;

/// A run, and what it has recorded.
pub struct Course {
    pub simulation: Simulation,
    pub history: History,
    pub snapshots: Snapshots,
}

impl Course {
    /// About the size of a checkpoint.
    pub fn bytes(&self, context: &Context) -> u64 {
        let numbers = self.simulation.cells() * self.simulation.equations.carried.len();
        (numbers * context.precision.real().bytes() + self.snapshots.frame_bytes()) as u64
    }

    pub fn save(&self, context: &Context, results: &mut Results) -> Result<(), Error> {
        let Simulation { machine, equations, .. } = &self.simulation;
        results.save_checkpoint(context, |out| {
            out.value("simulation", &self.simulation.memory()?)?;
            out.value("history", &self.history)?;
            self.snapshots.save(out)?;
            equations.carried.iter().try_for_each(|&(name, field)| match context.precision {
                Precision::F32 => save_field::<f32>(machine, field, name, out),
                Precision::F64 | Precision::Dd => save_field::<f64>(machine, field, name, out),
            })
        })
    }

    /// For a simulation that has not been started.
    pub fn restore(
        mut simulation: Simulation,
        mut snapshots: Snapshots,
        checkpoint: &Checkpoint,
        context: &Context,
    ) -> Result<Self, Error> {
        simulation.recall(checkpoint.value("simulation")?)?;
        snapshots.restore(checkpoint)?;
        let Simulation { machine, equations: Equations { carried, .. }, .. } = &mut simulation;
        carried.iter().try_for_each(|&(name, field)| match context.precision {
            Precision::F32 => restore_field::<f32>(machine, field, name, checkpoint),
            Precision::F64 | Precision::Dd => restore_field::<f64>(machine, field, name, checkpoint),
        })?;
        Ok(Self { simulation, history: checkpoint.value("history")?, snapshots })
    }
}

fn save_field<T: Number + Pod>(
    machine: &Machine,
    field: Field,
    name: &str,
    out: &mut CheckpointWriter,
) -> Result<(), Error> {
    let [.., depth] = machine.program().grid_of(field).extents();
    out.begin(name);
    (0..depth).try_for_each(|z| out.append(&machine.read_plane::<T>(field, z)?))
}

fn restore_field<T: Number + Pod>(
    machine: &mut Machine,
    field: Field,
    name: &str,
    checkpoint: &Checkpoint,
) -> Result<(), Error> {
    let [width, height, _] = machine.program().grid_of(field).extents();
    let (section, failure) = (checkpoint.section(name)?, OnceLock::new());
    machine.fill_field(field, |[y, z], row: &mut [T]| {
        if let Err(error) = section.read_at((z * height + y) * width, row) {
            failure.get_or_init(|| error);
        }
    })?;
    failure.into_inner().map_or(Ok(()), Err)
}
