//! A pulse that was measured, joined up by a cubic spline.

use std::path::Path;

use fieldsmith_formats::read_series;
use fieldsmith_formats::signal::{envelope, spectrum};
use fieldsmith_study::keys::positive;
use fieldsmith_study::units::Time;
use fieldsmith_study::{CaseFile, Diagnostic};

use crate::case::Signal;

/// Its envelope and spectrum come from at least this many even samples.
const FEWEST_EVEN_SAMPLES: usize = 2048;
/// Whatever is weaker than this share of the peak, in time or in frequency, is taken for noise when sizing it.
const NOISE: f64 = 0.03;

#[derive(Debug, PartialEq)]
pub struct Measured {
    /// From the peak of its envelope.
    times: Vec<f64>,
    values: Vec<f64>,
    /// The second derivative at each time.
    bends: Vec<f64>,
    /// The time of the peak in the file, or from its start if that is before zero.
    pub peak_time: f64,
    pub half_length: f64,
    /// The middle of the band that is within 6 dB of the strongest frequency.
    pub centre_frequency: f64,
    pub effective_frequency: f64,
}

impl Measured {
    pub fn read(name: &Path, signal: &mut Signal, case: &CaseFile, table: &str) -> Result<Self, Diagnostic> {
        let path = format!("{table}.file");
        let series = read_series(&case.resolve(name))
            .map_err(|cause| Diagnostic::error(cause.to_string()).at(&path, ""))?;
        if let (None, Some(doubt)) = (&signal.time_unit, series.unit_doubt) {
            return Err(Diagnostic::error(doubt).at(path, "").help("add, say, `time_unit = \"1 us\"`"));
        }
        let unit = signal.time_unit.get_or_insert(Time(series.time_unit.unwrap_or(1.0))).0;
        let unit = positive(unit, &format!("{table}.time_unit"))?;
        let times: Vec<f64> =
            series.times.iter().map(|time| (time - series.times[0].min(0.0)) * unit).collect();
        if series.values.iter().all(|&value| value == series.values[0]) {
            return Err(Diagnostic::error("the file holds no pulse").at(path, "all its values are the same"));
        }
        let (bends, values) = (bends(&times, &series.values), series.values);
        let mut pulse = Self {
            times,
            values,
            bends,
            peak_time: 0.0,
            half_length: 0.0,
            centre_frequency: 0.0,
            effective_frequency: 0.0,
        };
        pulse.survey();
        let sizes = [pulse.half_length, pulse.centre_frequency, pulse.effective_frequency];
        if !(sizes.iter().all(|size| size.is_normal()) && pulse.bends.iter().all(|bend| bend.is_finite())) {
            return Err(
                Diagnostic::error("the file holds no pulse").at(path, "its times or values are out of range")
            );
        }
        Ok(pulse)
    }

    /// Finds its peak, its length and its band.
    fn survey(&mut self) {
        let (start, count) = (self.times[0], self.times.len().max(FEWEST_EVEN_SAMPLES));
        let interval = (self.end() - start) / (count - 1) as f64;
        let even: Vec<f64> = (0..count).map(|sample| self.at(start + sample as f64 * interval)).collect();
        let mean = even.iter().sum::<f64>() / count as f64;
        let even: Vec<f64> = even.iter().map(|value| value - mean).collect();

        let (peak, [first, last]) = span_above(&envelope(&even), NOISE);
        self.peak_time = start + peak as f64 * interval;
        self.half_length = (peak - first).max(last - peak).max(1) as f64 * interval;
        self.times.iter_mut().for_each(|time| *time -= self.peak_time);

        // Padding makes the lines fine enough for a short record.
        let lines = spectrum(&[even, vec![0.0; count.min(1 << 14) * 7]].concat(), interval);
        let (_, band) = span_above(&lines.amplitudes, 0.5);
        self.centre_frequency = 0.5 * (lines.frequencies[band[0]] + lines.frequencies[band[1]]);
        let (_, [_, highest]) = span_above(&lines.amplitudes, NOISE);
        let kept = lines.frequencies.iter().zip(&lines.amplitudes).take(highest + 1);
        let moment = |power: i32| kept.clone().map(|(f, size)| f.powi(power + 1) * size * size).sum::<f64>();
        self.effective_frequency = (moment(6) / moment(0)).powf(1.0 / 6.0);
    }

    pub fn largest(&self) -> f64 {
        self.values.iter().fold(0.0, |largest, value| value.abs().max(largest))
    }

    /// The time of its last sample.
    pub fn end(&self) -> f64 {
        self.times[self.times.len() - 1]
    }

    /// Zero outside its samples.
    pub fn at(&self, time: f64) -> f64 {
        if !(self.times[0]..=self.end()).contains(&time) {
            return 0.0;
        }
        let next = self.times.partition_point(|&own| own < time).max(1);
        let interval = self.times[next] - self.times[next - 1];
        let part = |sample: usize, share: f64| {
            share * self.values[sample]
                + (share * share - 1.0) * share * self.bends[sample] * interval * interval / 6.0
        };
        let share = (time - self.times[next - 1]) / interval;
        part(next - 1, 1.0 - share) + part(next, share)
    }
}

/// The place of the largest value, and of the first and the last that reach a share of it.
fn span_above(values: &[f64], share: f64) -> (usize, [usize; 2]) {
    let peak = (0..values.len()).max_by(|&a, &b| values[a].total_cmp(&values[b])).unwrap_or(0);
    let is_strong = |value: &f64| *value >= share * values[peak];
    (
        peak,
        [values.iter().position(is_strong), values.iter().rposition(is_strong)]
            .map(|end| end.unwrap_or(peak)),
    )
}

/// The second derivatives of the natural spline, by elimination and back substitution.
fn bends(times: &[f64], values: &[f64]) -> Vec<f64> {
    let (mut bends, mut factors) = (vec![0.0; times.len()], vec![0.0; times.len()]);
    for at in 1..times.len() - 1 {
        let (before, after) = (times[at] - times[at - 1], times[at + 1] - times[at]);
        let kink = (values[at + 1] - values[at]) / after - (values[at] - values[at - 1]) / before;
        let pivot = 2.0 * (before + after) - before * factors[at - 1];
        (factors[at], bends[at]) = (after / pivot, (6.0 * kink - before * bends[at - 1]) / pivot);
    }
    for at in (1..times.len() - 1).rev() {
        bends[at] -= factors[at] * bends[at + 1];
    }
    bends
}
