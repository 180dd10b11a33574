//! Decides when a flow has settled: its fastest change has been small for a whole window of time, and neither that
//! nor its speed is growing. The speed shows a faint disturbance even while a fading one hides its change.

use serde::{Deserialize, Serialize};

use super::problem::Problem;
use super::simulation::Sample;

/// The window is judged in this many parts.
const PARTS: usize = 4;
/// A change of fewer roundoffs in a step is noise: that of the temperature itself, and that of the velocity.
const NOISE: f64 = 8.0;
/// A flow that quickens by more than this share in one part is still growing.
const QUICKENING: f64 = 1e-3;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Steadiness {
    small_rate: f64,
    /// A change of temperature, and a speed, that rounding alone can make.
    temperature_noise: f64,
    speed_noise: f64,
    part_length: f64,
    part: Option<Part>,
    /// The peak of each whole part since the flow became calm.
    peaks: Vec<f64>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Part {
    start: f64,
    first_speed: f64,
    /// The largest rate so far; zero if all was noise.
    peak: f64,
}

impl Steadiness {
    pub fn new(Problem { scales, settings, laplacian, .. }: &Problem, roundoff: f64) -> Self {
        // Velocities are differences over one cell of a pressure that bears the whole height.
        let finest = laplacian
            .axes
            .iter()
            .map(|axis| laplacian.lines[axis.index()].spacing())
            .fold(f64::INFINITY, f64::min);
        Self {
            small_rate: settings.steady_tolerance * scales.range * scales.diffusion,
            temperature_noise: NOISE * roundoff * scales.range,
            speed_noise: roundoff * scales.speed * laplacian.lines[2].length / finest,
            part_length: scales.settling_time() / PARTS as f64,
            part: None,
            peaks: Vec::new(),
        }
    }

    pub fn note(&mut self, sample: &Sample) {
        let is_noise = sample.rate_of_change * sample.step <= self.temperature_noise;
        let rate = if is_noise { 0.0 } else { sample.rate_of_change };
        let part = self.part.get_or_insert(Part {
            start: sample.time,
            first_speed: sample.rms_velocity,
            peak: rate,
        });
        part.peak = part.peak.max(rate);
        if rate > self.small_rate
            || sample.rms_velocity > (1.0 + QUICKENING) * part.first_speed + self.speed_noise
        {
            self.peaks.clear();
            self.part = None;
        } else if sample.time - part.start >= self.part_length {
            self.peaks.push(part.peak);
            self.part = None;
        }
    }

    pub fn is_steady(&self) -> bool {
        let present = self.part.map_or(0.0, |part| part.peak);
        let is_fading =
            |peaks: &[f64; PARTS]| peaks.is_sorted_by(|a, b| a >= b) && present <= peaks[PARTS - 1];
        self.peaks.last_chunk().is_some_and(is_fading)
    }
}
