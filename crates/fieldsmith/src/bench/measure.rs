//! Timing a loaded program.

use std::time::Instant;

use fieldsmith_device::{Machine, Prepared};
use fieldsmith_kernel::{Chain, Field};
use fieldsmith_study::Error;

/// Each timing lasts about this long, and the median of several is reported.
const SECONDS: f64 = 0.1;
const REPEATS: usize = 5;

/// Something whose steps are timed.
pub trait Workload {
    fn machine(&mut self) -> &mut Machine;

    fn chain(&self) -> Chain;

    /// Takes steps as the real job would, and waits for them.
    fn advance(&mut self, steps: usize) -> Result<(), Error>;
}

/// A chain that needs nothing from the host.
pub struct Plain(pub Machine, pub Chain);

impl Workload for Plain {
    fn machine(&mut self) -> &mut Machine {
        &mut self.0
    }

    fn chain(&self) -> Chain {
        self.1
    }

    fn advance(&mut self, steps: usize) -> Result<(), Error> {
        self.0.run(self.1, steps)?;
        Ok(self.0.wait()?)
    }
}

pub struct Measurement {
    pub prepared: Prepared,
    /// Cell updates a second.
    pub rate: f64,
    pub extents: Vec<usize>,
    /// Of fields, regions and tables, halos included.
    pub resident_bytes_per_cell: f64,
}

/// The seconds that one unit of some work takes. `work` does a number of units and waits for them.
pub fn median_seconds(mut work: impl FnMut(usize) -> Result<(), Error>) -> Result<f64, Error> {
    let mut time = |units: usize| -> Result<f64, Error> {
        let started = Instant::now();
        work(units)?;
        Ok(started.elapsed().as_secs_f64() / units as f64)
    };
    // The first units touch fresh memory and record their launches.
    time(2)?;
    let units = 2 * (SECONDS / 2.0 / time(2)?).ceil() as usize;
    time(units)?;
    let mut seconds = (0..REPEATS).map(|_| time(units)).collect::<Result<Vec<_>, _>>()?;
    seconds.sort_by(f64::total_cmp);
    Ok(seconds[REPEATS / 2])
}

pub fn measure(workload: &mut dyn Workload, prepared: Prepared) -> Result<Measurement, Error> {
    let seconds = median_seconds(|passes| workload.advance(passes * prepared.steps_per_pass))?;
    let machine = workload.machine();
    let grid = machine.program().grid();
    let cells = grid.cells() as f64;
    Ok(Measurement {
        rate: cells * prepared.steps_per_pass as f64 / seconds,
        extents: grid.axes().iter().map(|axis| grid.extents()[axis.index()]).collect(),
        resident_bytes_per_cell: machine.memory_used() as f64 / cells,
        prepared,
    })
}

/// Fills a field with values between 0 and 1, because zeros can run faster than real data.
pub fn fill_with_noise(machine: &mut Machine, field: Field) -> Result<(), Error> {
    Ok(machine.fill_field(field, |[y, z], row: &mut [f64]| {
        let mut random = fastrand::Rng::with_seed((z as u64) << 32 | y as u64);
        row.fill_with(|| random.f64());
    })?)
}
