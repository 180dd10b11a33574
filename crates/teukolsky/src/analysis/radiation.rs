//! Strain and fluxes from ψ₄ at null infinity:
//!
//! ```text
//! d²h/dT² = −2 Ψ      dE/dT = |dh/dT|² / 16π      dLz/dT = m Im(h conj(dh/dT)) / 16π
//! ```

use std::f64::consts::PI;

use super::Number;
use super::series::{Window, integral};

/// What fixes the two constants of integration.
#[derive(Clone, Copy, Debug)]
pub enum Motion {
    /// Everything varies as exp(−i ω T).
    OneFrequency(f64),
    /// The strain oscillates about zero.
    Bounded,
    /// The strain has died away by the last quarter, or rings about zero there.
    Decaying,
}

/// The waves of one l and m.
pub struct Radiation {
    pub strain: Vec<Number>,
    /// The mean flux of energy.
    pub energy: f64,
    /// The mean flux of angular momentum about the axis of spin.
    pub angular_momentum: f64,
    /// How much `energy` changes when less of the run is used.
    pub energy_scatter: f64,
}

impl Radiation {
    pub fn new(psi: &[Number], interval: f64, m: i32, motion: Motion) -> Self {
        match motion {
            Motion::OneFrequency(frequency) => Self::of_one_frequency(psi, interval, m, frequency),
            Motion::Bounded => {
                let [whole, later] = [psi, &psi[psi.len() / 5..]].map(|psi| {
                    let window = Window::new(psi.len());
                    Self::by_integration(psi, interval, m, |values| window.mean(values.iter().copied()))
                });
                Self { energy_scatter: (whole.energy - later.energy).abs(), ..whole }
            }
            Motion::Decaying => {
                let (late, window) = (3 * psi.len() / 4, Window::new(psi.len() - 3 * psi.len() / 4));
                Self::by_integration(psi, interval, m, |values| window.mean(values[late..].iter().copied()))
            }
        }
    }

    fn of_one_frequency(psi: &[Number], interval: f64, m: i32, frequency: f64) -> Self {
        // A static field carries nothing away, and ψ₄ says nothing of its strain.
        let [per_frequency, per_square] = [1, 2].map(|n| if m == 0 { 0.0 } else { frequency.powi(-n) });
        let flux = |amplitude: Number| amplitude.norm_sqr() * per_square / (4.0 * PI);
        let energy = flux(steady_amplitude(psi, interval, frequency));
        let earlier = flux(steady_amplitude(&psi[..psi.len() - psi.len() / 5], interval, frequency));
        Self {
            strain: psi.iter().map(|psi| psi * (2.0 * per_square)).collect(),
            energy,
            angular_momentum: f64::from(m) * per_frequency * energy,
            energy_scatter: (energy - earlier).abs(),
        }
    }

    /// `offset` gives the constant to take off an integral.
    fn by_integration(psi: &[Number], interval: f64, m: i32, offset: impl Fn(&[Number]) -> Number) -> Self {
        let integrate = |values: &[Number]| {
            let mut values = integral(values, interval);
            let offset = offset(&values);
            values.iter_mut().for_each(|value| *value -= offset);
            values
        };
        let rate = integrate(&psi.iter().map(|psi| psi * -2.0).collect::<Vec<_>>());
        let (strain, window) = (integrate(&rate), Window::new(psi.len()));
        let turning = window.mean(strain.iter().zip(&rate).map(|(strain, rate)| (strain * rate.conj()).im));
        Self {
            energy: window.mean(rate.iter().map(Number::norm_sqr)) / (16.0 * PI),
            angular_momentum: f64::from(m) * turning / (16.0 * PI),
            strain,
            energy_scatter: 0.0,
        }
    }
}

/// The amplitude of exp(−i ω T), with T from the first sample. It is a mean over the later half, which
/// suppresses what remains of the start.
pub fn steady_amplitude(psi: &[Number], interval: f64, frequency: f64) -> Number {
    let later = psi.len() / 2..psi.len();
    let unwound = later.clone().map(|sample| psi[sample] * Number::cis(frequency * interval * sample as f64));
    Window::new(later.len()).mean(unwound)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_hole_that_still_rings_at_the_end_has_the_strain_of_its_mode() {
        // The fundamental mode at a spin of 0.99.
        let rate = Number::new(0.0, -1.0) * Number::new(0.8709, -0.0294);
        let strain = |sample: usize| (rate * 0.25 * sample as f64).exp();
        let psi: Vec<Number> = (0..=800).map(|sample| strain(sample) * rate * rate * -0.5).collect();
        // The window leaks 1e-3 of what is left in the last quarter, and the drift is 175 times that.
        assert!((Radiation::new(&psi, 0.25, 2, Motion::Decaying).strain[0] - strain(0)).norm() < 2e-3);
    }

    #[test]
    fn the_fluxes_of_two_tones_add() {
        let tones = [(0.11, 1.0), (-0.17, 0.4)];
        let strain = |time: f64, derivatives: i32| -> Number {
            let tone = |&(frequency, size): &(f64, f64)| {
                Number::cis(-frequency * time) * Number::new(0.0, -frequency).powi(derivatives) * size
            };
            tones.iter().map(tone).sum()
        };
        let psi: Vec<Number> = (0..3000).map(|time| strain(time.into(), 2) * -0.5).collect();
        let found = Radiation::new(&psi, 1.0, 2, Motion::Bounded);
        let moment =
            |n| tones.iter().map(|&(frequency, size)| size * size * f64::powi(frequency, n)).sum::<f64>();
        // The window leaks about 1e-8 over 50 cycles, and the drift of the strain is 1500 times that.
        assert!((16.0 * PI * found.energy / moment(2) - 1.0).abs() < 1e-7);
        assert!((16.0 * PI * found.angular_momentum / (2.0 * moment(1)) - 1.0).abs() < 1e-6);
        assert!((found.strain[100] - strain(100.0, 0)).norm() < 1e-5);
    }
}
