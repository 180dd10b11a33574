//! The traces of all shots. They go to disk as each batch finishes, and stay in memory as singles for what is
//! made of them afterwards.

use std::io::{self, BufReader, Read, Seek, SeekFrom};

use fieldsmith_formats::signal::Filter;
use fieldsmith_formats::{append_npy, write_npy};
use fieldsmith_kernel::Precision;
use fieldsmith_study::keys::inapplicable;
use fieldsmith_study::{Checkpoint, CheckpointWriter, Context, Diagnostic, Error, Results};
use rayon::prelude::*;

use super::sampling::Sampling;
use crate::case::Case;
use crate::model::Model;
use crate::transducers::{Trace, Traces};

/// 4 GB on the host.
const MOST_SAMPLES: usize = 1 << 30;
const TRACES: &str = "traces.npy";
/// Sections of a checkpoint.
const FINISHED: &str = "recorded shots";
const TIMES: &str = "times";
const SHOWN: &str = "shown shot";

pub struct Records {
    pub sampling: Sampling,
    /// Those of `sampling`, or fewer if a lone shot was stopped.
    pub times: Vec<f64>,
    /// Of each receiver.
    pub names: Vec<String>,
    pub units: Vec<&'static str>,
    /// As `[shot, receiver, sample]`.
    pub values: Vec<f32>,
    pub shown_shot: usize,
    /// That shot with every digit, once it has run.
    pub shown: Option<Traces>,
    shots: usize,
    planned_shots: usize,
    precision: Precision,
}

impl Records {
    pub fn new(model: &Model, shown_shot: usize, context: &Context) -> Result<Self, Diagnostic> {
        let (sampling, listeners) = (Sampling::read(model, context)?, model.shots.listeners(0));
        let (planned_shots, samples, count) = (model.shots.count, sampling.samples, listeners.len());
        if planned_shots * count * samples > MOST_SAMPLES {
            return Err(Diagnostic::error(format!("the traces would hold more than {MOST_SAMPLES} samples"))
                .at(
                    "duration",
                    format!("this is {samples} samples of {count} traces in {planned_shots} shots"),
                )
                .help("give an `output.sample_rate` that needs fewer"));
        }
        let Case { gates, comparison, output, .. } = &model.case;
        for (key, is_given) in [
            ("gates", !gates.is_empty()),
            ("comparison", comparison.is_some()),
            ("output.traces", !output.traces.is_empty()),
            ("output.sample_rate", output.sample_rate.is_some()),
        ] {
            inapplicable(is_given && count == 0, key, "nothing records a trace")?;
        }
        Ok(Self {
            sampling,
            times: Vec::new(),
            units: listeners.iter().map(|listener| if listener.is_pressure { "Pa" } else { "m/s" }).collect(),
            names: listeners.into_iter().map(|listener| listener.name).collect(),
            values: Vec::new(),
            shown_shot,
            shown: None,
            shots: 0,
            planned_shots,
            precision: context.precision,
        })
    }

    pub fn trace(&self, shot: usize, receiver: usize) -> &[f32] {
        &self.values[(shot * self.names.len() + receiver) * self.times.len()..][..self.times.len()]
    }

    /// What gives the envelopes of its traces.
    pub fn filter(&self) -> Filter {
        Filter::new(self.times.len(), self.sampling.interval, None)
    }

    /// The first sample after the senders have fallen silent, or 0 if they never do.
    pub fn after_pulse(&self, model: &Model) -> usize {
        let end = model.shots.pulse_end();
        self.times.iter().position(|&time| time >= end).unwrap_or(0)
    }

    /// The receivers that reports show of a shot. Of an array that is only its sum, or the element that sends.
    pub fn featured(&self, model: &Model, shot: usize) -> Vec<usize> {
        let array = model.shots.array.as_ref();
        let sender = array.filter(|array| array.laws.is_empty()).map(|array| shot % array.shots());
        sender.into_iter().chain(array.map_or(0, |array| array.elements.len())..self.names.len()).collect()
    }

    /// What to call one of those over all shots.
    pub fn featured_name(&self, model: &Model, place: usize) -> &str {
        let [first, second] = [0, 1].map(|shot| self.featured(model, shot)[place]);
        if first == second { &self.names[first] } else { "the element that sends" }
    }

    /// How many have finished.
    pub fn shots(&self) -> usize {
        self.shots
    }

    pub fn shape(&self) -> [usize; 3] {
        [self.shots, self.names.len(), self.times.len()]
    }

    /// Takes the next shots.
    pub fn add(&mut self, shots: Vec<Traces>, results: &mut Results) -> Result<(), Error> {
        let mut shots: Vec<Traces> =
            shots.into_par_iter().map(|traces| self.sampling.apply(traces)).collect();
        let (first, start) = (self.shots, self.values.len());
        if first == 0 {
            self.times = shots[0].times.clone();
            self.values.reserve_exact(self.planned_shots * self.names.len() * self.times.len());
        }
        self.shots += shots.len();
        let traces: Vec<&[f64]> =
            shots.iter().flat_map(|shot| &shot.columns).map(|trace| &trace.values[..]).collect();
        let length = self.times.len();
        let samples = (0..traces.len() * length).into_par_iter().with_min_len(1 << 16);
        self.values.par_extend(samples.map(|sample| traces[sample / length][sample % length] as f32));

        if self.planned_shots > 1 {
            let (shape, is_single) = (self.shape(), self.precision == Precision::F32);
            if first == 0 {
                results.write("time.npy", |out| write_npy(out, &shape[2..], &self.times))?;
                let empty = [0, shape[1], shape[2]];
                results.write(TRACES, |out| match is_single {
                    true => write_npy::<f32>(out, &empty, &[]),
                    false => write_npy::<f64>(out, &empty, &[]),
                })?;
            }
            results.amend(TRACES, |file| match is_single {
                true => append_npy(file, &shape, &self.values[start..]),
                false => append_npy(file, &shape, &traces.concat()),
            })?;
        }
        if (first..self.shots).contains(&self.shown_shot) {
            self.shown = Some(shots.swap_remove(self.shown_shot - first));
        }
        Ok(())
    }

    /// The traces of several shots are in their file already.
    pub fn save(&self, out: &mut CheckpointWriter) -> Result<(), Error> {
        out.value(FINISHED, &self.shots)?;
        out.numbers(TIMES, &self.times)?;
        self.shown.iter().try_for_each(|shown| save_shot(SHOWN, shown, out))
    }

    pub fn restore(&mut self, checkpoint: &Checkpoint, results: &mut Results) -> Result<(), Error> {
        (self.shots, self.times) = (checkpoint.value(FINISHED)?, checkpoint.numbers(TIMES)?);
        if self.shots > self.planned_shots || self.times.len() > self.sampling.samples {
            return Err(checkpoint.misfit(FINISHED, "is of other shots"));
        }
        self.shown = self.restore_shot(SHOWN, checkpoint)?;
        self.values.reserve_exact(self.planned_shots * self.names.len() * self.times.len());
        if self.planned_shots == 1 {
            let traces = self.shown.iter().flat_map(|shot| &shot.columns);
            self.values.extend(traces.flat_map(|trace| &trace.values).map(|&value| value as f32));
        } else if self.shots > 0 {
            let read = self.read_back(BufReader::new(results.read(TRACES)?));
            read.map_err(|cause| Error::failed(format!("cannot read {TRACES}: {cause}")))?;
        }
        Ok(())
    }

    fn read_back(&mut self, mut file: impl Read + Seek) -> io::Result<()> {
        let (width, count) = (self.precision.real().bytes(), self.shape().iter().product::<usize>());
        file.seek(SeekFrom::End(-((count * width) as i64)))?;
        let mut bytes = [0; size_of::<f64>()];
        for _ in 0..count {
            file.read_exact(&mut bytes[..width])?;
            let [a, b, c, d, ..] = bytes;
            let is_single = self.precision == Precision::F32;
            self.values.push(if is_single {
                f32::from_le_bytes([a, b, c, d])
            } else {
                f64::from_le_bytes(bytes) as f32
            });
        }
        Ok(())
    }

    /// What [`save_shot`] wrote, if it did.
    pub(super) fn restore_shot(&self, name: &str, checkpoint: &Checkpoint) -> Result<Option<Traces>, Error> {
        if !checkpoint.has(name) {
            return Ok(None);
        }
        let mut section = checkpoint.section(name)?;
        let samples = section.remaining::<f64>() / (self.names.len() + 1);
        let times = section.take(samples)?;
        let column = |(name, &unit): (&String, &&str)| {
            Ok(Trace { name: name.clone(), is_pressure: unit == "Pa", values: section.take(samples)? })
        };
        let columns = self.names.iter().zip(&self.units).map(column).collect::<Result<_, Error>>()?;
        section.finish().map(|()| Some(Traces { times, columns }))
    }
}

/// Writes the times of a shot, and then each trace.
pub(super) fn save_shot(name: &str, shot: &Traces, out: &mut CheckpointWriter) -> Result<(), Error> {
    out.numbers(name, &shot.times)?;
    shot.columns.iter().try_for_each(|trace| out.append(&trace.values))
}
