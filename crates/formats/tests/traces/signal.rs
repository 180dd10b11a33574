//! Filters against a Gaussian burst, whose envelope and spectrum are known.

use std::f64::consts::{PI, TAU};

use fieldsmith_formats::signal::{Filter, envelope, spectrum};

const INTERVAL: f64 = 20e-9;
const WIDTH: f64 = 0.5e-6;

fn gaussian(time: f64) -> f64 {
    (-0.5 * ((time - 6e-6) / WIDTH).powi(2)).exp()
}

fn burst(frequency: f64) -> Vec<f64> {
    let times = (0..700).map(|sample| f64::from(sample) * INTERVAL);
    times.map(|time| gaussian(time) * (TAU * frequency * time).cos()).collect()
}

/// The bursts have no negative frequencies to speak of, so only rounding is left.
const ROUNDING: f64 = 1e-12;

#[test]
fn the_envelope_of_a_burst_is_its_gaussian() {
    for (sample, value) in envelope(&burst(5e6)).iter().enumerate() {
        assert!((value - gaussian(sample as f64 * INTERVAL)).abs() < ROUNDING);
    }
}

#[test]
fn resampling_up_or_down_keeps_amplitude_and_phase() {
    for interval in [3e-9, 45e-9] {
        let filter = Filter::new(700, INTERVAL, None).resampling(interval);
        assert!(filter.interval() <= interval && filter.interval() > interval / 2.0);
        let analytic = filter.analytic(&burst(5e6));
        assert!((analytic.real.len() as f64 * filter.interval() - 700.0 * INTERVAL).abs() < INTERVAL);
        for (sample, (real, imaginary)) in analytic.real.iter().zip(&analytic.imaginary).enumerate() {
            let time = sample as f64 * filter.interval();
            let (sine, cosine) = (TAU * 5e6 * time).sin_cos();
            assert!((real - gaussian(time) * cosine).hypot(imaginary - gaussian(time) * sine) < ROUNDING);
        }
    }
}

#[test]
fn a_band_keeps_what_is_inside_halves_its_edge_and_drops_the_rest() {
    let filter = Filter::new(burst(1.0).len(), INTERVAL, Some([2e6, 9e6]));
    let peak = |frequency| filter.analytic(&burst(frequency)).real[300] / burst(frequency)[300];
    // The bursts are 0.3 MHz wide, so each sees a little of the gain around its centre.
    assert!((peak(4e6) - 1.0).abs() < 0.01 && (peak(9e6) - 0.5).abs() < 0.01 && peak(20e6).abs() < 0.002);
}

#[test]
fn the_spectrum_of_a_burst_is_a_gaussian() {
    let spectrum = spectrum(&burst(5e6), INTERVAL);
    assert!((spectrum.frequencies.last().unwrap() * 2.0 * INTERVAL - 1.0).abs() < ROUNDING);
    let height = WIDTH * (PI / 2.0).sqrt();
    for (frequency, amplitude) in spectrum.frequencies.iter().zip(&spectrum.amplitudes) {
        let exact = (-0.5 * (TAU * WIDTH * (frequency - 5e6)).powi(2)).exp();
        assert!((amplitude / height - exact).abs() < ROUNDING);
    }
}

#[test]
fn an_empty_trace_has_an_empty_envelope() {
    assert!(envelope(&[]).is_empty());
}
