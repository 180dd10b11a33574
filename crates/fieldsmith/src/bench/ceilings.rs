//! The most that a device can copy and compute, each the best of a few schedules of a trivial kernel.

use fieldsmith_device::{Device, EngineOptions, Machine, Tuning};
use fieldsmith_device::{Knob, Schedule};
use fieldsmith_kernel::{Grid, Precision, Program, Sample, Value};
use fieldsmith_study::Error;

use super::measure::{Measurement, Plain, fill_with_noise, measure};

/// Enough independent sums to fill a core's pipelines, each long enough to hide the loads.
const SUMS: usize = 12;
const TERMS: usize = 64;

pub struct Ceilings {
    /// Bytes read plus bytes written, a second.
    pub copy: f64,
    /// Floating-point operations a second.
    pub arithmetic: Vec<(Precision, f64)>,
}

impl Ceilings {
    pub fn measure(device: &Device, precisions: &[Precision]) -> Result<Self, Error> {
        let arithmetic = precisions.iter().map(|&precision| Ok((precision, arithmetic(device, precision)?)));
        Ok(Self { copy: copy(device)?, arithmetic: arithmetic.collect::<Result<_, Error>>()? })
    }
}

fn copy(device: &Device) -> Result<f64, Error> {
    const ROW: usize = 1 << 16;
    let bytes =
        (16 * device.info().target.cache_bytes as u64).clamp(1 << 28, 1 << 30).min(device.free_memory() / 4);
    let grid = Grid::new(&[ROW, (bytes as usize / size_of::<f32>()).div_ceil(ROW)]);
    let flat = one_step().with(Knob::Prefetch, 0).with(Knob::Unroll, 1);
    let schedules = if device.info().backend == "cpu" {
        [0, 1].map(|bypass| flat.with(Knob::Width, 8192).with(Knob::Bypass, bypass)).to_vec()
    } else {
        let width = device.info().target.max_workgroup.min(256);
        [(4, 1), (8, 1), (4, 4)]
            .map(|(vector, depth)| {
                flat.with(Knob::Width, width).with(Knob::Vector, vector).with(Knob::Depth, depth)
            })
            .to_vec()
    };
    Ok(fastest(device, grid, Precision::F32, &schedules, |value| value)?.rate * 2.0 * size_of::<f32>() as f64)
}

fn arithmetic(device: &Device, precision: Precision) -> Result<f64, Error> {
    let grid = Grid::new(&[4096, 64 * device.info().target.processors]);
    let schedule = match device.info().backend {
        "cpu" => one_step(),
        _ => one_step()
            .with(Knob::Vector, 1)
            .with(Knob::Unroll, 1)
            .with(Knob::Width, device.info().target.max_workgroup.min(128)),
    };
    // Every sum tends to 2/3 and x to about 0.5, so values stay ordinary however many steps are taken.
    let best = fastest(device, grid, precision, &[schedule], |x| {
        let mut sums: [Value; SUMS] = std::array::from_fn(|sum| x + sum as f64);
        for _ in 0..TERMS {
            sums = sums.map(|sum| sum * 0.25 + x);
        }
        sums.into_iter().sum::<Value>() * (0.375 / SUMS as f64) + 0.25
    })?;
    Ok(best.rate * best.prepared.operations_per_update)
}

fn one_step() -> Schedule {
    Schedule::default().with(Knob::Steps, 1)
}

fn fastest(
    device: &Device,
    grid: Grid,
    precision: Precision,
    schedules: &[Schedule],
    update: impl Fn(Value) -> Value,
) -> Result<Measurement, Error> {
    let traced = Program::trace(grid, precision, |t| {
        let field = t.field("x");
        (field, t.chain("ceiling", |c| c.update(field, update(field.here()))))
    });
    let (program, (field, chain)) = traced.map_err(Error::failed)?;
    let mut workload = Plain(Machine::new(device, program, &EngineOptions::default())?, chain);
    fill_with_noise(&mut workload.0, field)?;
    let mut measurements = Vec::new();
    for schedule in schedules {
        let options =
            EngineOptions { schedule: Some(schedule.clone()), tuning: Tuning::Off, source_folder: None };
        let prepared = workload.0.prepare_with(chain, 0, &options)?;
        measurements.push(measure(&mut workload, prepared)?);
    }
    measurements
        .into_iter()
        .max_by(|a, b| a.rate.total_cmp(&b.rate))
        .ok_or_else(|| Error::failed("nothing was timed"))
}
