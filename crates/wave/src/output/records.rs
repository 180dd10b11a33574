//! The traces of all shots. They go to disk as each batch finishes, and stay in memory as singles for what is
//! made of them afterwards.

use fieldsmith_formats::{append_npy, write_npy};
use fieldsmith_kernel::Precision;
use fieldsmith_study::{Context, Diagnostic, Error, Results};
use rayon::prelude::*;

use crate::model::Model;
use crate::transducers::Traces;

/// 4 GB on the host.
const MOST_SAMPLES: usize = 1 << 30;
const TRACES: &str = "traces.npy";

pub struct Records {
    pub times: Vec<f64>,
    /// Of each receiver.
    pub names: Vec<String>,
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
        let listeners = model.couplings.iter().filter(|coupling| coupling.transducer.name.is_some()).count();
        let (planned_shots, samples) = (model.shots.count, model.steps);
        if planned_shots * listeners * samples > MOST_SAMPLES {
            return Err(Diagnostic::error(format!("the traces would hold more than {MOST_SAMPLES} samples"))
                .at(
                    "duration",
                    format!("this is {samples} samples of {listeners} traces in {planned_shots} shots"),
                ));
        }
        let (times, names, values, precision) = (Vec::new(), Vec::new(), Vec::new(), context.precision);
        Ok(Self { times, names, values, shown_shot, shown: None, shots: 0, planned_shots, precision })
    }

    /// How many have finished.
    pub fn shots(&self) -> usize {
        self.shots
    }

    pub fn shape(&self) -> [usize; 3] {
        [self.shots, self.names.len(), self.times.len()]
    }

    /// Takes the next shots.
    pub fn add(&mut self, mut shots: Vec<Traces>, results: &mut Results) -> Result<(), Error> {
        let (first, start) = (self.shots, self.values.len());
        if first == 0 {
            self.times = shots[0].times.clone();
            self.names = shots[0].columns.iter().map(|trace| trace.name.clone()).collect();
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
}
