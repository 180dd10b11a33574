//! When the next checkpoint is due.

use std::time::{Duration, Instant};

/// By default, checkpoints are at least this far apart.
const SHORTEST_INTERVAL: Duration = Duration::from_secs(30);
/// By default, a run works so many times as long as a checkpoint is expected to take: a cost of 1 %.
const WORK_PER_COST: f64 = 100.0;
/// Until it has been measured. A disk of half this rate still costs only 2 %.
const BYTES_PER_SECOND: f64 = 250e6;

pub struct Cadence {
    /// The user's choice, which is kept whatever it costs.
    interval: Option<Duration>,
    since: Instant,
    /// The size of the last checkpoint, and the time that it took.
    last: (u64, Duration),
}

impl Default for Cadence {
    fn default() -> Self {
        Self::new(None)
    }
}

impl Cadence {
    pub fn new(interval: Option<Duration>) -> Self {
        Self { interval, since: Instant::now(), last: (0, Duration::ZERO) }
    }

    pub fn is_due(&self, bytes: u64) -> bool {
        self.since.elapsed() >= self.wait(bytes)
    }

    fn wait(&self, bytes: u64) -> Duration {
        let (last_bytes, last_cost) = self.last;
        let cost = last_cost.as_secs_f64() + bytes.saturating_sub(last_bytes) as f64 / BYTES_PER_SECOND;
        self.interval.unwrap_or(SHORTEST_INTERVAL.max(Duration::from_secs_f64(WORK_PER_COST * cost)))
    }

    pub fn note(&mut self, bytes: u64, cost: Duration) {
        (self.since, self.last) = (Instant::now(), (bytes, cost));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_default_costs_under_two_percent_whatever_the_size_and_the_disk() {
        for bytes in [1 << 10, 1 << 30, 1 << 40] {
            for (rate, latency) in [(130e6, 0.005), (2e9, 0.2)] {
                let (mut cadence, cost) = (Cadence::new(None), latency + bytes as f64 / rate);
                assert!(cost < 0.02 * cadence.wait(bytes).as_secs_f64(), "the first of {bytes} at {rate}");
                cadence.note(bytes, Duration::from_secs_f64(cost));
                let wait = cadence.wait(bytes).as_secs_f64();
                assert!(cost < 0.0101 * wait && wait <= f64::max(30.0, 101.0 * cost), "{bytes} at {rate}");
            }
        }
    }

    #[test]
    fn a_chosen_interval_is_kept() {
        let interval = Duration::from_secs(5);
        assert_eq!(Cadence::new(Some(interval)).wait(1 << 40), interval);
    }
}
