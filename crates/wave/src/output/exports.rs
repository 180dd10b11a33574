//! What tells the shots apart, and the traces in other programs' formats.

use fieldsmith_formats::mat::{self, Value};
use fieldsmith_formats::{NpzWriter, segy, write_npy};
use fieldsmith_study::{Context, Diagnostic, Error, Results};

use super::{Records, table};
use crate::case::TraceFormat;
use crate::domain::Point;
use crate::model::Model;

/// A variable of a MAT file holds less than 2 GiB.
const MOST_MAT_SAMPLES: usize = (1 << 29) - 64;

fn layout(model: &Model, records: &Records, shots: usize) -> segy::Layout {
    segy::Layout {
        shots,
        receivers: records.names.len(),
        samples: records.sampling.samples,
        start_time: records.sampling.start - model.shots.time_zero(),
        interval: records.sampling.interval,
    }
}

pub fn check(model: &Model, records: &Records, context: &Context) -> Result<(), Diagnostic> {
    let (formats, layout) = (&model.case.output.traces, layout(model, records, model.shots.count));
    if formats.contains(&TraceFormat::Mat)
        && layout.shots * layout.receivers * layout.samples > MOST_MAT_SAMPLES
    {
        return Err(Diagnostic::error("the traces are too many for a MAT file")
            .at("output.traces", "it holds less than 2 GiB of them")
            .help("give an `output.sample_rate`"));
    }
    if formats.contains(&TraceFormat::Segy) && !layout.has_whole_microseconds() {
        context.warn(Diagnostic::warning(segy::INTERVAL_WARNING).at("output.traces", ""));
    }
    Ok(())
}

pub fn describe_shots(model: &Model, records: &Records, results: &mut Results) -> Result<(), Error> {
    let shots = 0..records.shots();
    if let Some(array) = model.shots.array.as_ref().filter(|array| !array.laws.is_empty()) {
        let (lead, shape) = (array.lead(), [array.laws.len(), array.elements.len()]);
        let delays: Vec<f64> =
            array.laws.iter().flat_map(|law| &law.delays).map(|delay| lead + delay).collect();
        results.write("delays.npy", |out| write_npy(out, &shape, &delays))?;
    }
    if model.shots.count == 1 {
        return Ok(());
    }
    let places: Vec<Point> = shots.clone().map(|shot| model.shots.place(shot)).collect();
    let coordinates = model.mesh.axes().iter();
    let mut columns: Vec<table::Column> = coordinates
        .map(|axis| (axis.to_string(), places.iter().map(|place| place[axis.index()]).collect()))
        .collect();
    let angles: Option<Vec<f64>> = shots.map(|shot| model.shots.angle(shot)).collect();
    columns.extend(angles.map(|angles| ("angle".to_owned(), angles)));
    table::write("shots.csv", None, &columns, results)
}

pub fn save(model: &Model, records: &Records, results: &mut Results) -> Result<(), Error> {
    let (formats, shape @ [shots, receivers, samples]) = (&model.case.output.traces, records.shape());
    if formats.is_empty() {
        return Ok(());
    }
    let senders: Vec<Point> = (0..shots).map(|shot| model.shots.sender(shot)).collect();
    let listeners: Vec<Point> =
        (0..shots).flat_map(|shot| model.shots.listeners(shot)).map(|own| own.position).collect();
    let (time_zero, times) = (model.shots.time_zero(), &records.times[..]);
    if formats.contains(&TraceFormat::Npz) {
        results.write("traces.npz", |out| {
            let mut archive = NpzWriter::new(out);
            archive.write("traces", &shape, &records.values)?;
            archive.write("time", &[samples], times)?;
            archive.write("time_zero", &[], &[time_zero])?;
            archive.write("source_positions", &[shots, 3], senders.as_flattened())?;
            archive.write("receiver_positions", &[shots, receivers, 3], listeners.as_flattened())?;
            archive.finish()
        })?;
    }
    if formats.contains(&TraceFormat::Mat) {
        let variables = [
            ("traces", Value::Singles(vec![samples, receivers, shots], records.values[..].into())),
            ("time", Value::column(times.iter().copied())),
            ("time_zero", Value::scalar(time_zero)),
            ("source_positions", Value::Doubles(vec![3, shots], senders.as_flattened().into())),
            (
                "receiver_positions",
                Value::Doubles(vec![3, receivers, shots], listeners.as_flattened().into()),
            ),
            ("names", Value::Cells(records.names.iter().map(|name| Value::Text(name)).collect())),
            ("units", Value::Cells(records.units.iter().map(|unit| Value::Text(unit)).collect())),
        ];
        results.write("traces.mat", |out| mat::write(out, &variables))?;
    }
    if formats.contains(&TraceFormat::Segy) {
        results.write("traces.sgy", |out| {
            let mut writer =
                segy::Writer::new(out, segy::Layout { samples, ..layout(model, records, shots) })?;
            for (number, (trace, &receiver)) in records.values.chunks(samples).zip(&listeners).enumerate() {
                writer.write(&segy::TraceHeader { source: senders[number / receivers], receiver }, trace)?;
            }
            writer.finish()
        })?;
    }
    Ok(())
}
