//! The echoes that a probe hears of its own pulse.

use crate::signal::Wavelet;

const MOST_ECHOES: usize = 4;
/// Echoes weaker than this share of the strongest are mostly edge waves and mode conversions.
const WEAKEST_SHARE: f64 = 0.1;

/// The largest lobe of one arrival.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Echo {
    pub time: f64,
    /// Relative to the largest value of the trace.
    pub decibels: f64,
}

/// The strongest arrivals after the pulse, in order of time. Each is the largest value within the length of
/// the pulse around it, so the side lobes of one are not taken for another.
pub fn find(times: &[f64], values: &[f64], pulse: &Wavelet) -> Vec<Echo> {
    let reach = pulse.half_length();
    let size = |sample: usize| values[sample].abs();
    let is_largest_nearby = |&sample: &usize| {
        let [first, end] =
            [-reach, reach].map(|offset| times.partition_point(|&t| t < times[sample] + offset));
        (first..end).all(|other| size(other) <= size(sample))
    };
    let after_pulse = times.partition_point(|&time| time < pulse.peak_time + reach).max(1);
    // A trace that ends on a rising flank has not shown that echo's peak.
    let mut lobes: Vec<usize> = (after_pulse..values.len().saturating_sub(1))
        .filter(|&sample| size(sample) > size(sample - 1) && size(sample) >= size(sample + 1))
        .collect();
    lobes.sort_by(|&a, &b| size(b).total_cmp(&size(a)));
    let mut peaks: Vec<usize> = lobes.into_iter().filter(is_largest_nearby).take(MOST_ECHOES).collect();
    let weakest = peaks.first().map_or(0.0, |&strongest| WEAKEST_SHARE * size(strongest));
    peaks.retain(|&peak| size(peak) >= weakest);
    peaks.sort_unstable();
    let largest = (0..values.len()).map(size).fold(0.0, f64::max);
    let echo = |peak: usize| Echo { time: times[peak], decibels: 20.0 * (size(peak) / largest).log10() };
    peaks.into_iter().map(echo).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::case::SignalShape;
    use crate::signal::tests::wavelet_of;

    #[test]
    fn each_arrival_counts_once_and_faint_or_unfinished_ones_not_at_all() {
        let pulse = wavelet_of(SignalShape::Ricker, 1.0);
        let arrivals = [(0.0, 1.0), (4.0, -0.1), (8.0, 0.5), (12.0, 0.01), (18.6, 0.9)];
        let times: Vec<f64> = (0..=1280).map(|sample| f64::from(sample) / 64.0).collect();
        let trace = |&time: &f64| arrivals.iter().map(|(delay, size)| size * pulse.at(time - delay)).sum();
        let echoes = find(&times, &times.iter().map(trace).collect::<Vec<f64>>(), &pulse);
        let found: Vec<_> = echoes.iter().map(|echo| (echo.time, echo.decibels.round())).collect();
        assert_eq!(found, [(5.5, -20.0), (9.5, -6.0)]);
    }
}
