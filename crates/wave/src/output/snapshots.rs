//! Snapshots of the wave field. Each goes to disk as it is taken; only small frames wait for the animation.

use std::io;

use fieldsmith_device::{DeviceError, Ranks};
use fieldsmith_formats::{VtiArray, VtiGrid, VtiWriter};
use fieldsmith_kernel::Axis;
use fieldsmith_study::field::AxisName;
use fieldsmith_study::keys::{NO_Y_AXIS, inapplicable};
use fieldsmith_study::units::Length;
use fieldsmith_study::{Checkpoint, CheckpointWriter, Diagnostic, Error, Results, snapshots};

use super::lattice::Lattice;
use super::pictures::{Frame, View, animate};
use crate::case::{Output, Shown, Slice};
use crate::model::Model;
use crate::simulation::{ROUND_STEPS, Simulation};

/// Samples along each axis of a plane and of a volume, at most, unless the case gives a stride.
const PLANE_SAMPLES: usize = 480;
const VOLUME_SAMPLES: usize = 96;
/// Sections of a checkpoint.
const TIMES: &str = "times of snapshots and frames";
const FRAMES: &str = "frames";

/// When to look at what.
pub struct SnapshotPlan {
    pub view: View,
    /// The shot that snapshots and A-scans show.
    pub shot: usize,
    steps: Vec<usize>,
    shown: Shown,
    /// What VTI files hold.
    saved: Lattice,
    /// What the animation shows.
    animated: Lattice,
}

impl SnapshotPlan {
    /// Reads `output`, and fills in its defaults.
    pub fn new(model: &mut Model) -> Result<Self, Diagnostic> {
        let Model { case, mesh, couplings, shots, .. } = model;
        let Output { snapshots: count, field, stride, slice, volume, shot, .. } = &mut case.output;
        let shot = read_shot(shot, shots.count)?;
        let is_3d = mesh.axes().len() == 3;
        for (key, is_given) in [("slice", slice.is_some()), ("volume", volume.is_some())] {
            inapplicable(is_given && !is_3d, &format!("output.{key}"), NO_Y_AXIS)?;
        }
        for (key, is_given) in
            [("field", field.is_some()), ("stride", stride.is_some()), ("volume", volume.is_some())]
        {
            inapplicable(is_given && *count == 0, &format!("output.{key}"), "`snapshots` is 0")?;
        }
        snapshots::admit(*count, *stride)?;
        if *field == Some(Shown::Vy) && !is_3d {
            return Err(Diagnostic::error("there is no y axis").at("output.field", NO_Y_AXIS));
        }
        if *count > 0 {
            (*field, *volume) = (field.or(Some(Shown::default())), volume.or(is_3d.then_some(true)));
        }

        let through_source = Length(couplings[0].transducer.position[Axis::Y.index()]);
        let plane = slice.unwrap_or(Slice { normal: AxisName::Y, position: through_source });
        *slice = is_3d.then_some(plane);
        let normal = Axis::from(plane.normal);
        if !mesh.domain.spans(normal, plane.position.0) {
            return Err(Diagnostic::error("the slice lies outside the grid")
                .at("output.slice.position", mesh.domain.describe_extent(normal)));
        }
        let view = View::new(mesh, normal, plane.position.0);
        let thinned = |most: usize| Lattice::new(mesh, |cells| stride.unwrap_or(cells.div_ceil(most)));
        Ok(Self {
            view,
            shot,
            steps: spread_over(model.steps, *count),
            shown: field.unwrap_or_default(),
            saved: if *volume == Some(true) {
                thinned(VOLUME_SAMPLES)
            } else {
                view.slice(thinned(PLANE_SAMPLES))
            },
            animated: view.slice(Lattice::new(mesh, |cells| cells.div_ceil(PLANE_SAMPLES))),
        })
    }
}

fn read_shot(given: &mut Option<usize>, shots: usize) -> Result<usize, Diagnostic> {
    if shots == 1 {
        return inapplicable(given.is_some(), "output.shot", "the case has one shot").map(|()| 0);
    }
    let shot = *given.get_or_insert(shots / 2);
    let refusal = || {
        Diagnostic::error("there is no such shot")
            .at("output.shot", format!("they count from 0 to {}", shots - 1))
    };
    (shot < shots).then_some(shot).ok_or_else(refusal)
}

/// Steps at nearly even intervals, ending with the last. They are as round as evenness allows, because the
/// device is fastest when it can take several steps in each pass.
fn spread_over(steps: usize, count: usize) -> Vec<usize> {
    let count = count.min(steps);
    let unit = [ROUND_STEPS, 24, 12, 4].into_iter().find(|unit| 4 * unit * count <= steps).unwrap_or(1);
    let rounded = (1..count).map(|number| (number * steps / count + unit / 2) / unit * unit);
    rounded.chain((count > 0).then_some(steps)).collect()
}

pub struct Snapshots {
    plan: SnapshotPlan,
    taken: usize,
    /// On rank 0, the time of each.
    times: Vec<f64>,
    frames: Vec<Frame>,
}

impl Snapshots {
    pub fn new(plan: SnapshotPlan) -> Self {
        Self { plan, taken: 0, times: Vec::new(), frames: Vec::new() }
    }

    /// The step after which the next is due.
    pub fn next_step(&self) -> Option<usize> {
        self.plan.steps.get(self.taken).copied()
    }

    /// Collective: takes one of the first shot of rank 0, or of the shot that is in slabs.
    pub fn take(
        &mut self,
        simulation: Option<&Simulation>,
        ranks: &Ranks,
        results: &mut Results,
    ) -> Result<(), Error> {
        let (SnapshotPlan { shown, saved, animated, .. }, number) = (&self.plan, self.taken + 1);
        let (shown, saved, animated) = (*shown, *saved, *animated);
        self.taken = number;
        let Some(simulation) = simulation else { return Ok(()) };
        let mesh = &simulation.model.mesh;
        let lag = if shown == Shown::Pressure { 0.0 } else { 0.5 };
        let time = (simulation.steps_taken() as f64 - lag) * simulation.time_step();
        let is_animated = snapshots::is_animated(number, self.plan.steps.len());
        let frame_planes = animated.positions(Axis::Z).filter(|_| is_animated && saved != animated);
        let read = |lattice: Lattice, z| -> Result<Vec<f32>, DeviceError> {
            let owner = simulation.slabs.as_ref().map_or(0, |slabs| slabs.decomposition.owner(z));
            ranks.relay([owner, 0], || lattice.read(simulation, shown, z)).map(Option::unwrap_or_default)
        };
        if !ranks.is_first() {
            let planes = saved.positions(Axis::Z).map(|z| (saved, z));
            let mut planes = planes.chain(frame_planes.map(|z| (animated, z)));
            return Ok(planes.try_for_each(|(lattice, z)| read(lattice, z).map(drop))?);
        }

        let mut values = Vec::new();
        results.write(&snapshots::file_name(number), |out| {
            let axes = mesh.axes().iter();
            let cells: Vec<usize> = axes.clone().map(|axis| saved.counts[axis.index()]).collect();
            let origin: Vec<f64> = axes.clone().map(|&axis| saved.extent(mesh, axis)[0]).collect();
            let spacing: Vec<f64> =
                axes.map(|axis| saved.strides[axis.index()] as f64 * mesh.spacing).collect();
            let grid = VtiGrid { cells: &cells, origin: &origin, spacing: &spacing };
            let mut writer = VtiWriter::new(out, grid, &[VtiArray::new::<f32>(shown.key(), 1)])?;
            for z in saved.positions(Axis::Z) {
                let plane = read(saved, z).map_err(io::Error::other)?;
                writer.write(&plane)?;
                if saved == animated {
                    values.extend(plane);
                }
            }
            writer.finish()
        })?;
        self.times.push(time);

        for z in frame_planes {
            values.extend(read(animated, z)?);
        }
        self.frames.extend(is_animated.then_some(Frame { time, values }));
        Ok(())
    }

    /// What the frames add to a checkpoint.
    pub fn bytes(&self) -> u64 {
        self.frames.iter().map(|frame| size_of_val(&frame.values[..]) as u64).sum()
    }

    pub fn save(&self, out: &mut CheckpointWriter) -> Result<(), Error> {
        out.value(TIMES, &(&self.times, Vec::from_iter(self.frames.iter().map(|frame| frame.time))))?;
        out.begin(FRAMES);
        self.frames.iter().try_for_each(|frame| out.append(&frame.values))
    }

    /// Collective. Only rank 0 has the checkpoint.
    pub fn restore(&mut self, checkpoint: Option<&Checkpoint>, ranks: &Ranks) -> Result<(), Error> {
        if let Some(checkpoint) = checkpoint {
            let (frame_times, mut section): (Vec<f64>, _);
            ((self.times, frame_times), section) = (checkpoint.value(TIMES)?, checkpoint.section(FRAMES)?);
            for time in frame_times {
                self.frames
                    .push(Frame { time, values: section.take(self.plan.animated.counts.iter().product())? });
            }
            section.finish()?;
        }
        self.taken = ranks.broadcast(&[self.times.len()])?[0];
        Ok(())
    }

    /// Writes the series for ParaView, and draws the animation.
    pub fn finish(self, model: &Model, results: &mut Results) -> Result<(), Error> {
        if self.times.is_empty() {
            return Ok(());
        }
        results.series(snapshots::SERIES, self.times.iter().copied().zip((1..).map(snapshots::file_name)))?;
        animate(model, self.plan.view, self.plan.animated, self.plan.shown, self.frames, results)
    }
}

impl Shown {
    fn key(self) -> &'static str {
        ["speed", "vx", "vy", "vz", "pressure"][self as usize]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn snapshots_are_distinct_and_end_with_the_last_step() {
        assert_eq!(spread_over(1000, 4), [240, 480, 768, 1000]);
        assert_eq!(spread_over(3, 60), [1, 2, 3]);
        assert_eq!(spread_over(100, 0), [0_usize; 0]);
        for (steps, count) in [(61, 60), (961, 60), (6270, 60), (99_999, 9999)] {
            let spread = spread_over(steps, count);
            assert!(spread.len() == count && spread[0] > 0 && spread.is_sorted_by(|a, b| a < b));
        }
    }
}
