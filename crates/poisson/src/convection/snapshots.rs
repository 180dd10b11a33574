//! Snapshots of the temperature. Each goes to disk as it is taken; only small frames wait for the animation.

use fieldsmith_formats::{Thinning, VtiArray};
use fieldsmith_kernel::Axis;
use fieldsmith_study::{Checkpoint, CheckpointWriter, Diagnostic, Error, Results, snapshots};

use super::case::{Duration, Output};
use super::files::{thinning, vti_writer};
use super::pictures::{Frame, View};
use super::problem::Problem;
use super::simulation::Simulation;
use crate::poisson::files::write;

const DEFAULT_SNAPSHOTS: usize = 60;
/// Samples along each axis of a plane and of a volume, at most, unless the case gives a stride.
const PLANE_SAMPLES: usize = 512;
const VOLUME_SAMPLES: usize = 128;

pub struct Snapshots {
    /// When each is due, from time zero on.
    times: Vec<f64>,
    saved: Thinning,
    view: View,
    /// The time and name of each file.
    files: Vec<(f64, String)>,
    frames: Vec<Frame>,
}

impl Snapshots {
    /// Reads `output`, and fills in its defaults.
    pub fn new(problem: &mut Problem) -> Result<Self, Diagnostic> {
        let Output { snapshots: count, stride } = &mut problem.case.output;
        let (count, stride) = (*count.get_or_insert(DEFAULT_SNAPSHOTS), *stride);
        snapshots::admit(count, stride)?;
        // Nobody knows when a steady state will come, so intervals grow to show both early and late changes.
        let (end, early) = (problem.settings.end, 0.25 * problem.scales.settling_time());
        let time = |number: usize| match (number as f64 / count as f64, problem.case.duration) {
            _ if number == count => end,
            (_, Duration::Time(_)) => end * number as f64 / count as f64,
            (share, Duration::Steady) => early * (share * (end / early).ln_1p()).exp_m1(),
        };
        let most = if problem.laplacian.axes.len() == 3 { VOLUME_SAMPLES } else { PLANE_SAMPLES };
        Ok(Self {
            times: (0..=count).filter(|_| count > 0).map(time).collect(),
            saved: thinning(&problem.laplacian, |cells| stride.unwrap_or(cells.div_ceil(most))),
            view: View::middle(&problem.laplacian, Axis::Y, PLANE_SAMPLES),
            files: Vec::new(),
            frames: Vec::new(),
        })
    }

    /// When the next is due.
    pub fn next_time(&self) -> Option<f64> {
        self.times.get(self.files.len()).copied()
    }

    /// Takes one if it is due, or if the run ends before the next.
    pub fn offer(
        &mut self,
        simulation: &Simulation,
        is_last: bool,
        results: &mut Results,
    ) -> Result<(), Error> {
        let (time, number) = (simulation.sample().time, self.files.len());
        if !self.next_time().is_some_and(|due| is_last || time >= due) {
            return Ok(());
        }
        let (file, laplacian) = (snapshots::file_name(number), &simulation.problem.laplacian);
        write(results, &file, |out| {
            let mut writer =
                vti_writer(out, laplacian, self.saved, &[VtiArray::new::<f32>("temperature", 1)])?;
            for z in self.saved.positions(Axis::Z.index()) {
                let plane = simulation.temperature(z)?;
                writer.write(
                    &self
                        .saved
                        .pick(&plane, laplacian.lines[0].cells)
                        .map(|value| value as f32)
                        .collect::<Vec<_>>(),
                )?;
            }
            Ok(writer.finish()?)
        })?;
        self.files.push((time, file));
        if is_last || snapshots::is_animated(number, self.times.len()) {
            self.frames.push(Frame { time, values: self.view.read(|z| simulation.temperature(z))? });
        }
        Ok(())
    }

    pub fn frame_bytes(&self) -> usize {
        self.frames.first().map_or(0, |frame| self.frames.len() * size_of_val(&frame.values[..]))
    }

    pub fn save(&self, out: &mut CheckpointWriter) -> Result<(), Error> {
        let sizes: Vec<_> = self.frames.iter().map(|frame| (frame.time, frame.values.len())).collect();
        out.value("snapshots", &(&self.files, sizes))?;
        out.begin("frames");
        self.frames.iter().try_for_each(|frame| out.append(&frame.values))
    }

    pub fn restore(&mut self, checkpoint: &Checkpoint) -> Result<(), Error> {
        let (files, sizes): (_, Vec<(f64, usize)>) = checkpoint.value("snapshots")?;
        let mut section = checkpoint.section("frames")?;
        let frames = sizes.into_iter().map(|(time, count)| Ok(Frame { time, values: section.take(count)? }));
        (self.files, self.frames) = (files, frames.collect::<Result<_, Error>>()?);
        section.finish()
    }

    /// Writes the series for ParaView, and draws the animation.
    pub fn finish(self, results: &mut Results) -> Result<(), Error> {
        if self.files.is_empty() {
            return Ok(());
        }
        results.series(snapshots::SERIES, self.files)?;
        self.view.animate(&self.frames, results)
    }
}
