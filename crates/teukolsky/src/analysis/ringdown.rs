//! Quasinormal modes by the matrix pencil method (Hua and Sarkar 1990).
//!
//! Every l of one m rings at the same frequencies, at infinity and on the horizon, so all are fitted together.
//! The fit also spends exponentials on the tail and on noise. Those move when the span does, and are dropped.

use faer::Mat;
use faer::linalg::solvers::SolveLstsq;

use super::Number;

/// The fewest samples that can be fitted.
pub const FEWEST_SAMPLES: usize = 20;

/// The most exponentials in a fit.
const LARGEST_PENCIL: usize = 48;

/// Singular values below this share of the largest are rounding.
const NOISE: f64 = 1e-12;

/// A frequency that moves by more than this share between two fits is no mode.
const LARGEST_SHIFT: f64 = 5e-3;

/// A term `amplitude` exp(−i `frequency` T), with T from the first sample.
#[derive(Clone, Copy, Debug)]
pub struct RingingMode {
    pub frequency: Number,
    /// How far the frequency moves when the fit starts later.
    pub uncertainty: f64,
    /// At infinity: the root of the sum of squares over l.
    pub amplitude: f64,
    /// Which signal holds most of it.
    pub strongest_signal: usize,
}

/// The modes in the signals of each l, strongest first.
pub fn fit(infinity: &[Vec<Number>], horizon: &[Vec<Number>], interval: f64) -> Vec<RingingMode> {
    let samples = infinity[0].len();
    let signals: Vec<Vec<Number>> = [infinity, horizon].into_iter().flat_map(normalised).collect();
    let (Some(ratios), Some(later_ratios)) = (ratios(&signals, 0), ratios(&signals, samples / 20)) else {
        return Vec::new();
    };
    // Each column peaks at 1, so that a spurious growing term cannot swamp the rest.
    let peak = |ratio: Number| if ratio.norm() > 1.0 { samples as i32 - 1 } else { 0 };
    let powers = Mat::from_fn(samples, ratios.len(), |sample, term| {
        ratios[term].powi(sample as i32 - peak(ratios[term]))
    });
    let amplitudes = powers.qr().solve_lstsq(Mat::from_fn(samples, infinity.len(), |at, l| infinity[l][at]));

    let frequency_of = |ratio: &Number| ratio.ln() * Number::new(0.0, interval.recip());
    let mode = |(term, ratio)| {
        let frequency = frequency_of(ratio);
        let shifts = later_ratios.iter().map(|later| (frequency_of(later) - frequency).norm());
        let sizes: Vec<f64> = amplitudes.row(term).iter().map(Number::norm_sqr).collect();
        RingingMode {
            frequency,
            uncertainty: shifts.fold(f64::INFINITY, f64::min),
            amplitude: sizes.iter().sum::<f64>().sqrt(),
            strongest_signal: (0..sizes.len()).max_by(|&a, &b| sizes[a].total_cmp(&sizes[b])).unwrap_or(0),
        }
    };
    let mut modes: Vec<RingingMode> = ratios.iter().enumerate().map(mode).collect();
    // What does not oscillate is the tail.
    modes.retain(|mode| mode.frequency.re.abs() > 0.02 * mode.frequency.im.abs());
    modes.retain(|mode| mode.frequency.im < 0.0 && mode.uncertainty < LARGEST_SHIFT * mode.frequency.norm());
    modes.sort_by(RingingMode::stronger_first);
    modes
}

impl RingingMode {
    /// Without spin, or for m = 0, a mode and its mirror image are equally strong. The positive frequency leads.
    pub fn stronger_first(&self, other: &Self) -> std::cmp::Ordering {
        let rank = |mode: &Self| mode.amplitude * if mode.frequency.re > 0.0 { 1.001 } else { 1.0 };
        rank(other).total_cmp(&rank(self))
    }
}

/// The signals of one place, scaled together so that both places count alike. Those that are zero are left out.
fn normalised(signals: &[Vec<Number>]) -> Vec<Vec<Number>> {
    let size = |signal: &Vec<Number>| signal.iter().map(|value| value.norm()).fold(0.0, f64::max);
    let largest = signals.iter().map(size).fold(0.0, f64::max);
    let audible = signals.iter().filter(|signal| size(signal) > NOISE * largest);
    audible.map(|signal| signal.iter().map(|value| value / largest).collect()).collect()
}

/// The factors by which the exponentials in the signals change from one sample to the next.
fn ratios(signals: &[Vec<Number>], first: usize) -> Option<Vec<Number>> {
    let samples = signals.first()?.len() - first;
    let pencil = (samples / 2).min(LARGEST_PENCIL);
    let shifts = samples - pencil;
    let hankel = Mat::from_fn(pencil + 1, shifts * signals.len(), |lag, column| {
        signals[column / shifts][first + column % shifts + lag]
    });
    let svd = hankel.thin_svd().ok()?;
    let rank = (0..pencil).take_while(|&index| svd.S()[index].re > NOISE * svd.S()[0].re).count();
    if rank == 0 {
        return None;
    }
    let [earlier, later] = [0, 1].map(|lag| svd.U().submatrix(lag, 0, pencil, rank));
    earlier.qr().solve_lstsq(later).eigenvalues().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn damped_tones_are_told_from_a_tail() {
        let tones = [(Number::new(0.67, -0.065), 2.0), (Number::new(-0.3, -0.09), 0.5)];
        let value = |time: f64| {
            let ringing =
                tones.iter().map(|(frequency, size)| (frequency * Number::new(0.0, -time)).exp() * size);
            ringing.sum::<Number>() + 1e-3 * (1.0 + time / 50.0).powi(-6)
        };
        let signals = [(0..120).map(|time| value(time.into())).collect()];
        let modes = fit(&signals, &signals, 1.0);
        assert_eq!(modes.len(), 2, "{modes:?}");
        for (mode, (frequency, size)) in modes.iter().zip(tones) {
            assert!((mode.frequency - frequency).norm() < 1e-8 && (mode.amplitude - size).abs() < 1e-6);
        }
    }
}
