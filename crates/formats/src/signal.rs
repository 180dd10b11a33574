//! Envelopes, band-pass filters and spectra of evenly sampled traces.
//!
//! A trace is taken to be zero before and after its samples, so its end never wraps round to its start.

use phastft::fft_f64_dit_with_planner;
use phastft::planner::{Direction, PlannerDit64};

/// The magnitude of a trace's analytic signal.
pub fn envelope(trace: &[f64]) -> Vec<f64> {
    Filter::new(trace.len(), 1.0, None).envelope(trace)
}

/// The magnitude of a trace's Fourier transform, from zero to half the sampling rate.
#[derive(Clone, Debug)]
pub struct Spectrum {
    /// In Hz.
    pub frequencies: Vec<f64>,
    /// |∫ trace(t) exp(−2πi f t) dt|, in the trace's unit times seconds.
    pub amplitudes: Vec<f64>,
}

/// The spectrum of a trace with `interval` seconds between its samples.
pub fn spectrum(trace: &[f64], interval: f64) -> Spectrum {
    let transform = Transform::of_at_least(2 * trace.len());
    let lines = transform.length / 2 + 1;
    Spectrum {
        frequencies: (0..lines).map(|line| line as f64 / (transform.length as f64 * interval)).collect(),
        amplitudes: transform.forward(trace).magnitudes()[..lines]
            .iter()
            .map(|line| line * interval)
            .collect(),
    }
}

/// Complex samples.
#[derive(Clone, Debug)]
pub struct Complexes {
    /// Their real parts.
    pub real: Vec<f64>,
    /// Their imaginary parts.
    pub imaginary: Vec<f64>,
}

impl Complexes {
    fn magnitudes(&self) -> Vec<f64> {
        self.real.iter().zip(&self.imaginary).map(|(real, imaginary)| real.hypot(*imaginary)).collect()
    }
}

/// Turns any number of traces of one length into analytic signals: the trace plus i times its Hilbert transform.
pub struct Filter {
    forward: Transform,
    inverse: Transform,
    /// For each frequency from zero to half the sampling rate.
    gains: Vec<f64>,
    samples: usize,
    interval: f64,
}

impl Filter {
    /// For traces of `samples` values, `interval` seconds apart.
    ///
    /// `band` is `[low, high]` in Hz, and `low` may be 0. Each edge acts as a Butterworth filter of fourth order
    /// run forwards and backwards: it delays nothing, passes half the amplitude at the edge, and falls by 48 dB
    /// an octave beyond it.
    pub fn new(samples: usize, interval: f64, band: Option<[f64; 2]>) -> Self {
        let [forward, inverse] = [2 * samples; 2].map(Transform::of_at_least);
        let length = forward.length;
        let edge = |ratio: f64| 1.0 / (1.0 + ratio.powi(8));
        let gain = |line: usize| {
            let frequency = line as f64 / (length as f64 * interval);
            let passed = band.map_or(1.0, |[low, high]| {
                edge(frequency / high) * if low > 0.0 { edge(low / frequency) } else { 1.0 }
            });
            // Each frequency also stands for its negative, except the two that are their own.
            if line == 0 || 2 * line == length { passed } else { 2.0 * passed }
        };
        Self { forward, inverse, gains: (0..=length / 2).map(gain).collect(), samples, interval }
    }

    /// Resamples its results to `interval`, or down to half of that: [`Self::interval`] tells. The first sample
    /// keeps its time. Frequencies that the new rate cannot hold are dropped rather than aliased.
    pub fn resampling(self, interval: f64) -> Self {
        let span = self.forward.length as f64 * self.interval;
        Self { inverse: Transform::of_at_least((span / interval).ceil() as usize), ..self }
    }

    /// The time between the samples of its results.
    pub fn interval(&self) -> f64 {
        self.interval * (self.forward.length as f64 / self.inverse.length as f64)
    }

    /// The length of its results.
    pub fn samples(&self) -> usize {
        self.samples.checked_sub(1).map_or(0, |last| last * self.inverse.length / self.forward.length + 1)
    }

    /// The analytic signal of a trace. Its real part is the filtered trace.
    pub fn analytic<T: Copy + Into<f64>>(&self, trace: &[T]) -> Complexes {
        assert_eq!(trace.len(), self.samples, "a filter serves traces of one length");
        let Complexes { mut real, mut imaginary } = self.forward.forward(trace);
        let scale = self.inverse.length as f64 / self.forward.length as f64;
        for part in [&mut real, &mut imaginary] {
            part.truncate(self.gains.len().min(self.inverse.length / 2 + 1));
            part.iter_mut().zip(&self.gains).for_each(|(line, gain)| *line *= gain * scale);
            part.resize(self.inverse.length, 0.0);
        }
        fft_f64_dit_with_planner(&mut real, &mut imaginary, Direction::Inverse, &self.inverse.planner);
        real.truncate(self.samples());
        imaginary.truncate(self.samples());
        Complexes { real, imaginary }
    }

    /// The magnitude of the analytic signal.
    pub fn envelope<T: Copy + Into<f64>>(&self, trace: &[T]) -> Vec<f64> {
        self.analytic(trace).magnitudes()
    }
}

struct Transform {
    length: usize,
    planner: PlannerDit64,
}

impl Transform {
    fn of_at_least(length: usize) -> Self {
        let length = length.next_power_of_two().max(16);
        Self { length, planner: PlannerDit64::new(length) }
    }

    fn forward<T: Copy + Into<f64>>(&self, trace: &[T]) -> Complexes {
        let mut real: Vec<f64> = trace.iter().map(|&value| value.into()).collect();
        real.resize(self.length, 0.0);
        let mut imaginary = vec![0.0; self.length];
        fft_f64_dit_with_planner(&mut real, &mut imaginary, Direction::Forward, &self.planner);
        Complexes { real, imaginary }
    }
}
