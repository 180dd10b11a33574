//! The power law that follows the ringdown.

use super::Number;

/// The fewest samples that can be fitted.
pub const FEWEST_SAMPLES: usize = 5;

/// Where local slopes stray further than this from their mean, the signal is still ringing, or is rounding.
const LARGEST_SCATTER: f64 = 0.25;

/// d ln|Ψ| / d ln T over samples at the times `start`, `start + interval` …, unless they follow no power law.
pub fn slope(values: &[Number], start: f64, interval: f64) -> Option<f64> {
    let between = |first: usize, last: usize| {
        let time = |sample: usize| start + interval * sample as f64;
        (values[last].norm() / values[first].norm()).ln() / (time(last) / time(first)).ln()
    };
    let last = values.len() - 1;
    let (mean, parts) = (between(0, last), last.min(8));
    let mut local = (0..parts).map(|part| between(part * last / parts, (part + 1) * last / parts));
    local.all(|slope| (slope - mean).abs() < LARGEST_SCATTER).then_some(mean)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_power_law_has_a_slope() {
        let sampled = |signal: fn(f64) -> f64| {
            slope(&(500..=600).map(|time| signal(time.into()).into()).collect::<Vec<_>>(), 500.0, 1.0)
        };
        assert!((sampled(|time| -time.powi(-6)).unwrap() + 6.0).abs() < 1e-12);
        assert_eq!(sampled(|time| (-0.09 * time).exp()), None);
        assert_eq!(sampled(|time| time.powi(-6) * (1.0 + 0.1 * time.sin())), None);
        assert_eq!(sampled(|_| 0.0), None);
    }
}
