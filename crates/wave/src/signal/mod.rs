//! The pulses that drive sources.

mod measured;

use std::f64::consts::{LN_2, PI, TAU};
use std::sync::Arc;

use fieldsmith_study::keys::{inapplicable, positive};
use fieldsmith_study::units::{Frequency, Time};
use fieldsmith_study::{CaseFile, Diagnostic};

use self::measured::Measured;
use crate::case::{Signal, SignalShape};

/// A pulse: a formula of unit amplitude, or the values of a file.
#[derive(Clone, Debug, PartialEq)]
pub struct Wavelet {
    /// These two mean nothing if it was measured.
    shape: SignalShape,
    cycles: f64,
    measured: Option<Arc<Measured>>,
    pub frequency: f64,
    /// When its envelope peaks.
    pub peak_time: f64,
}

impl Wavelet {
    /// Reads the signal at `path`, and fills in its defaults.
    pub fn new(signal: &mut Signal, case: &CaseFile, path: &str) -> Result<Self, Diagnostic> {
        let key = |key: &str| format!("{path}.{key}");
        inapplicable(signal.shape.is_some() && signal.file.is_some(), &key("shape"), "the `file` gives it")?;
        inapplicable(
            signal.time_unit.is_some() && signal.file.is_none(),
            &key("time_unit"),
            "there is no `file`",
        )?;
        let measured =
            signal.file.clone().map(|name| Measured::read(&name, signal, case, path)).transpose()?;
        signal.frequency =
            signal.frequency.or(measured.as_ref().map(|pulse| Frequency(pulse.centre_frequency)));
        let needed = || {
            Diagnostic::error("a signal needs `frequency`").at(path, "give its centre frequency, or a `file`")
        };
        let frequency = positive(signal.frequency.ok_or_else(needed)?.0, &key("frequency"))?;
        let shape =
            if measured.is_some() { SignalShape::default() } else { *signal.shape.get_or_insert_default() };

        let (cycles_path, is_burst) = (key("cycles"), shape == SignalShape::GaussianBurst);
        inapplicable(signal.cycles.is_some() && !is_burst, &cycles_path, "only a `gaussian_burst` has it")?;
        let cycles = if is_burst { positive(*signal.cycles.get_or_insert(2.0), &cycles_path)? } else { 0.0 };
        if is_burst && !(0.1..=1e4).contains(&cycles) {
            let error = Diagnostic::error("`cycles` is out of range");
            return Err(error.at(cycles_path, "it must lie between 0.1 and 10000"));
        }
        let wavelet = Self { shape, cycles, measured: measured.map(Arc::new), frequency, peak_time: 0.0 };
        let usual = wavelet.measured.as_ref().map_or(wavelet.half_length(), |pulse| pulse.peak_time);
        wavelet.delayed(*signal.delay.get_or_insert(Time(usual)), &key("delay"))
    }

    /// The same pulse, later by the time at `path`.
    pub fn delayed(&self, delay: Time, path: &str) -> Result<Self, Diagnostic> {
        if delay.0 < 0.0 {
            return Err(
                Diagnostic::error("`delay` must not be negative").at(path, "the run starts at time 0")
            );
        }
        Ok(self.later(delay.0))
    }

    pub fn later(&self, delay: f64) -> Self {
        Self { peak_time: self.peak_time + delay, ..self.clone() }
    }

    /// After this time it is exactly zero.
    pub fn end_time(&self) -> f64 {
        self.peak_time + self.measured.as_ref().map_or(4.0 * self.half_length(), |pulse| pulse.end())
    }

    /// How long before and after its peak it is worth noticing.
    pub fn half_length(&self) -> f64 {
        if let Some(pulse) = &self.measured {
            return pulse.half_length;
        }
        let periods = match self.shape {
            SignalShape::Ricker => 1.5,
            // The envelope is 2^-16 here.
            SignalShape::GaussianBurst => 2.0 * self.cycles,
            SignalShape::RaisedCosine => 1.0,
        };
        periods / self.frequency
    }

    /// Its value at a time. With s the periods since the peak and n the cycles, the shapes are
    ///
    /// - Ricker: (1 - 2 (pi s)²) exp(-(pi s)²)
    /// - Gaussian burst: 2^(-(2 s / n)²) sin(2 pi s), which is odd and so leaves no momentum behind
    /// - raised cosine: (1 + cos(pi s)) cos(2 pi s), for |s| < 1
    pub fn at(&self, time: f64) -> f64 {
        if let Some(pulse) = &self.measured {
            return pulse.at(time - self.peak_time);
        }
        let periods = (time - self.peak_time) * self.frequency;
        if periods.abs() > 4.0 * self.half_length() * self.frequency {
            return 0.0;
        }
        match self.shape {
            SignalShape::Ricker => {
                let phase = (PI * periods).powi(2);
                (1.0 - 2.0 * phase) * (-phase).exp()
            }
            SignalShape::GaussianBurst => {
                (-LN_2 * (2.0 * periods / self.cycles).powi(2)).exp() * (TAU * periods).sin()
            }
            SignalShape::RaisedCosine if periods.abs() >= 1.0 => 0.0,
            SignalShape::RaisedCosine => (1.0 + (PI * periods).cos()) * (TAU * periods).cos(),
        }
    }

    /// Whether so much of it lies before time 0 that it starts with a jolt.
    pub fn is_cut_off(&self) -> bool {
        let lost = (1..=200).map(|sample| self.at(-self.half_length() * f64::from(sample) / 200.0).abs());
        let peak = self.measured.as_ref().map_or(1.0, |pulse| pulse.largest());
        lost.fold(0.0, f64::max) > 0.01 * peak
    }

    /// The frequency of the sine wave that the grid would disperse as much as this pulse. Phase error grows
    /// as f³, so this is the sixth root of the mean of f⁶ over the energy spectrum of a radiated wave.
    pub fn effective_frequency(&self) -> f64 {
        if let Some(pulse) = &self.measured {
            return pulse.effective_frequency;
        }
        // Spectra in terms of r = f / frequency, without their constant factors.
        let spectrum = |r: f64| match self.shape {
            SignalShape::Ricker => r * r * (-r * r).exp(),
            SignalShape::GaussianBurst => {
                let lobe = |offset: f64| (-(PI * self.cycles * offset).powi(2) / (4.0 * LN_2)).exp();
                lobe(r - 1.0) - lobe(r + 1.0)
            }
            SignalShape::RaisedCosine => {
                let hann = |offset: f64| (TAU * offset).sin() / (offset * (1.0 - 4.0 * offset * offset));
                hann(r - 1.0) + hann(r + 1.0)
            }
        };
        let reach = if self.shape == SignalShape::GaussianBurst { 3.0 / self.cycles } else { 3.0 };
        let (low, high) = ((1.0 - reach).max(0.0), 1.0 + reach);
        // Midpoints miss the raised cosine's removable singularities.
        let ratios = (0..400).map(|sample| low + (high - low) * (f64::from(sample) + 0.5) / 400.0);
        let moment =
            |power: i32| ratios.clone().map(|r| r.powi(power) * r * spectrum(r).powi(2)).sum::<f64>();
        self.frequency * (moment(6) / moment(0)).powf(1.0 / 6.0)
    }
}

#[cfg(test)]
pub mod tests {
    use super::*;

    pub fn wavelet_of(shape: SignalShape, frequency: f64) -> Wavelet {
        let cycles = if shape == SignalShape::GaussianBurst { 2.0 } else { 0.0 };
        let wavelet = Wavelet { shape, cycles, measured: None, frequency, peak_time: 0.0 };
        wavelet.later(wavelet.half_length())
    }

    fn wavelet(shape: SignalShape) -> Wavelet {
        wavelet_of(shape, 2e6)
    }

    #[test]
    fn the_raised_cosine_is_that_of_efit2d() {
        let pulse = wavelet(SignalShape::RaisedCosine);
        for periods in [0.1, 0.75, 1.0, 1.9] {
            let expected = (1.0 - (PI * periods).cos()) * (TAU * periods).cos();
            assert!((pulse.at(periods / 2e6) - expected).abs() < 1e-12);
        }
        assert_eq!(pulse.at(2.1 / 2e6), 0.0);
    }

    #[test]
    fn every_pulse_starts_from_rest_and_has_no_mean() {
        for shape in [SignalShape::Ricker, SignalShape::GaussianBurst, SignalShape::RaisedCosine] {
            let pulse = wavelet(shape);
            let samples = (0..1000).map(|sample| pulse.at(f64::from(sample) * pulse.peak_time / 500.0));
            assert!(!pulse.is_cut_off() && samples.sum::<f64>().abs() < 1e-5, "{shape:?}");
        }
    }

    #[test]
    fn effective_frequencies_follow_the_bandwidth() {
        // The moments of r⁵ exp(-2 r²) are gamma functions: 5! / (2! 2³) = 7.5.
        let ricker = wavelet(SignalShape::Ricker).effective_frequency();
        assert!((ricker / 2e6 - 7.5_f64.powf(1.0 / 6.0)).abs() < 1e-4);
        let tone = Wavelet { cycles: 100.0, ..wavelet(SignalShape::GaussianBurst) };
        assert!((tone.effective_frequency() / 2e6 - 1.0).abs() < 1e-3);
    }
}
