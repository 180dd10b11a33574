//! Steps of a batch of Teukolsky modes, each a pulse on a hole of its own spin.

use fieldsmith_device::{Device, EngineOptions};
use fieldsmith_kernel::Precision;
use fieldsmith_study::{CaseFile, Context, Error, Silent, Solver, ensure_offered};
use fieldsmith_teukolsky::{Batch, Evolution, Teukolsky, instructions_per_update};
use serde_json::json;

use super::Arguments;
use super::ceilings::Ceilings;
use super::measure::median_seconds;
use super::output::{Figure, Output, describe_kernels, rounded};
use crate::terminal::Terminal;

const NODES: usize = 384;
const DEGREES: usize = 9;

/// Modes for each core or multiprocessor, in a batch that fills the device.
const MODES_PER_PROCESSOR: usize = 4;

/// Unlike the other benchmarks, this one takes double-double and not f32.
pub fn alone(arguments: &Arguments) -> Result<(), Error> {
    if let Some(precision) = arguments.compute.precision {
        ensure_offered("bench teukolsky", Teukolsky.precisions(), precision)?;
    }
    let device = arguments.compute.open(&Terminal::new(None, false)?)?;
    Context::new(&device, Precision::F64, &Silent).ensure_precision()?;
    let output = Output::begin(&device, Ceilings::measure(&device, &[Precision::F64])?, arguments.json)?;
    time(&device, arguments, &output)?;
    output.finish(arguments.roofline.as_deref())
}

pub fn time(device: &Device, arguments: &Arguments, output: &Output) -> Result<(), Error> {
    let [nodes] = if arguments.name.is_some() { arguments.extents([NODES])? } else { [NODES] };
    let mut sizes: Vec<usize> = arguments.modes.iter().map(|&modes| modes as usize).collect();
    if sizes.is_empty() {
        sizes = vec![1, MODES_PER_PROCESSOR * device.info().target.processors];
    }
    let is_wanted =
        |precision: &&Precision| arguments.compute.precision.is_none_or(|only| only == **precision);
    let ceiling = output.instruction_rate(Precision::F64).unwrap_or(f64::NAN);
    for &precision in Teukolsky.precisions().iter().filter(is_wanted) {
        for &modes in &sizes {
            for options in arguments.routine_options() {
                output.figure(steps(device, [nodes, DEGREES, modes], precision, options, ceiling)?)?;
            }
        }
    }
    Ok(())
}

fn steps(
    device: &Device,
    size @ [nodes, degrees, modes]: [usize; 3],
    precision: Precision,
    options: EngineOptions,
    ceiling: f64,
) -> Result<Figure, Error> {
    let spins: Vec<f64> = (0..modes).map(|mode| 0.9 - 0.4 * mode as f64 / modes as f64).collect();
    let (intervals, l_max) = (nodes - 1, degrees + 1);
    // Millions of steps outlast the timing, and the pulse is wide enough to be nowhere zero.
    let duration = 1e8 / nodes as f64;
    let text = format!(
        "spin = {spins:?}
        duration = {duration}
        pulse = {{ l = 2, width = 0.2 }}
        grid = {{ intervals = {intervals}, l_max = {l_max} }}
        output.interval = {duration}"
    );
    let batch = Batch::new(&CaseFile::from_text(&text, "bench.toml")?)?;
    let mut context = Context::new(device, precision, &Silent);
    context.engine = options;
    let mut evolution = Evolution::new(&batch, &context)?;
    evolution.prepare()?;
    let seconds = median_seconds(|steps| evolution.take_steps(steps))?;
    let rate = (4 * nodes * degrees * modes) as f64 / seconds;
    let instructions = instructions_per_update(precision) as f64;
    let description = evolution.call().describe()?;
    let details = json!({ "schedule": description.schedule.to_string(), "kernels": describe_kernels(&description.kernels) });
    Ok(Figure {
        work: format!("teukolsky {precision}"),
        size: size.into(),
        rate: rate / 1e6,
        unit: "Mupdate/s",
        remarks: vec![
            ("instructions_per_update", instructions),
            ("share_of_f64_instructions", rounded(rate * instructions / ceiling)),
            ("microseconds_per_step", rounded(seconds * 1e6)),
        ],
        details: Some(("call", details)),
    })
}
