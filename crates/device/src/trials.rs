//! What the tuners of chains and of maps share: their limits, and the record of their timings.

use fieldsmith_compiler::Schedule;

use crate::Device;

/// The share of a run that may go into tuning, a little under the tenth that is promised.
pub const SHARE: f64 = 0.08;
/// A timing repeats its work for about this long.
pub const TRIAL_SECONDS: f64 = 0.02;
/// A candidate replaces the best only if it wins by more than timings vary.
const MARGIN: f64 = 1.02;

/// Schedules as they were asked for, with their rates; zero for one that did not build or run. They are kept in the cache.
pub struct Trials {
    device: Device,
    key: String,
    rates: Vec<(Schedule, f64)>,
}

impl Trials {
    /// Those of earlier runs on a problem.
    pub fn load(device: &Device, problem: &str) -> Self {
        let info = device.info();
        let key = format!("{} {} {:?} {problem}", env!("CARGO_PKG_VERSION"), info.fingerprint, info.target);
        let text = device.cache().get("tuning", &[&key]).and_then(|bytes| String::from_utf8(bytes).ok());
        let trial = |line: &str| {
            line.split_once(' ')
                .and_then(|(schedule, rate)| Some((schedule.parse().ok()?, rate.parse().ok()?)))
        };
        Self {
            device: device.clone(),
            key,
            rates: text.unwrap_or_default().lines().filter_map(trial).collect(),
        }
    }

    /// How many candidates to compile at once. A GPU's host compiles several in the time of one; a CPU's cores are
    /// few, and are the device.
    pub fn batch_size() -> usize {
        (rayon::current_num_threads() / 4).max(1)
    }

    pub fn add(&mut self, schedule: Schedule, rate: f64) {
        self.rates.push((schedule, rate));
        // A failure may have been the moment's: a full device, or a compiler that was interrupted.
        let text: String = self.working().map(|(schedule, rate)| format!("{schedule} {rate}\n")).collect();
        self.device.cache().put("tuning", &[&self.key], text.as_bytes());
    }

    pub fn clear(&mut self) {
        self.rates.clear();
    }

    pub fn schedules(&self) -> impl Iterator<Item = &Schedule> {
        self.rates.iter().map(|(schedule, _)| schedule)
    }

    pub fn best(&self) -> Option<(Schedule, f64)> {
        self.working().reduce(|best, trial| if trial.1 > MARGIN * best.1 { trial } else { best }).cloned()
    }

    fn working(&self) -> impl Iterator<Item = &(Schedule, f64)> {
        self.rates.iter().filter(|(_, rate)| *rate > 0.0)
    }
}
