//! The strongest arrival within a span of time, in every trace.

use std::collections::HashSet;

use fieldsmith_formats::plot::{Axis, LinePlot};
use fieldsmith_study::units::{Time, with_prefix};
use fieldsmith_study::{Diagnostic, Error, Results};
use rayon::prelude::*;

use super::scans::Sweep;
use super::{Records, table};
use crate::case::Gate;
use crate::domain::rising;
use crate::model::Model;

const MOST_GATES: usize = 64;
/// More would make the table of results, or a plot, unreadable.
const MOST_SHOWN: usize = 8;
const QUANTITIES: [&str; 4] = ["amplitude", "time", "time_of_flight", "arrival_time"];

/// Checks the gates, and fills in their defaults.
pub fn read(model: &mut Model) -> Result<(), Diagnostic> {
    let (duration, mut names) = (model.case.duration, HashSet::new());
    if model.case.gates.len() > MOST_GATES {
        return Err(
            Diagnostic::error(format!("a case may have at most {MOST_GATES} gates")).at_key("gates", "")
        );
    }
    for (number, Gate { name, window, threshold }) in model.case.gates.iter_mut().enumerate() {
        let path = |key: &str| format!("gates[{number}].{key}");
        let name = name.get_or_insert_with(|| format!("gate{}", number + 1));
        let is_word = name.chars().all(|letter| letter.is_alphanumeric() || " _-".contains(letter));
        if !(is_word && (1..=100).contains(&name.len()) && names.insert(name.clone())) {
            let error = Diagnostic::error("this name cannot be used");
            return Err(
                error.at(path("name"), "each gate needs its own, of letters, digits, spaces, `_` and `-`")
            );
        }
        let [from, to] = rising(window.map(|end| end.0), &path("window"))?;
        if from >= duration.0 || to <= 0.0 {
            let error = Diagnostic::error("the gate lies outside the run");
            return Err(error.at(path("window"), format!("the run lasts {duration}")));
        }
        let threshold = *threshold.get_or_insert(0.5);
        if !(threshold > 0.0 && threshold <= 1.0) {
            let error = Diagnostic::error("`threshold` is out of range");
            return Err(error.at(path("threshold"), "it is a fraction of the peak, above 0 and at most 1"));
        }
    }
    Ok(())
}

/// The height and place of the parabola through a largest sample and its neighbours.
pub fn crest(envelope: &[f64], peak: usize) -> (f64, f64) {
    match envelope.get(peak.wrapping_sub(1)..peak + 2) {
        Some(&[before, own, after]) if own >= before.max(after) && own > before.min(after) => {
            let shift = 0.5 * (before - after) / (before - 2.0 * own + after);
            (own - 0.25 * (before - after) * shift, peak as f64 + shift)
        }
        _ => (envelope[peak], peak as f64),
    }
}

/// A silent trace has no times.
fn measure(gate: &Gate, envelope: &[f64], records: &Records, time_zero: f64) -> [f64; 4] {
    let [first, end] = gate.window.map(|end| records.times.partition_point(|&time| time < end.0));
    let first = first.min(envelope.len() - 1);
    let peak = first + table::largest(&envelope[first..end.max(first + 1)]).unwrap_or(0);
    let (amplitude, place) = crest(envelope, peak);
    if amplitude == 0.0 {
        return [0.0, f64::NAN, f64::NAN, f64::NAN];
    }
    let level = gate.threshold.unwrap_or(1.0) * envelope[peak];
    let arrival = match (first..=peak).find(|&sample| envelope[sample] >= level) {
        Some(over) if over > first => {
            over as f64 - (envelope[over] - level) / (envelope[over] - envelope[over - 1])
        }
        _ => first as f64,
    };
    let [time, arrival] = [place, arrival].map(|place| records.times[0] + place * records.sampling.interval);
    [amplitude, time, time - time_zero, arrival]
}

pub fn save(model: &Model, records: &Records, results: &mut Results) -> Result<(), Error> {
    let (gates, [shots, receivers, _], time_zero) =
        (&model.case.gates, records.shape(), model.shots.time_zero());
    if gates.is_empty() {
        return Ok(());
    }
    let filter = records.filter();
    let of_trace = |trace: &[f32]| {
        let envelope = filter.envelope(trace);
        Vec::from_iter(gates.iter().map(|gate| measure(gate, &envelope, records, time_zero)))
    };
    let readings: Vec<Vec<[f64; 4]>> = records.values.par_chunks(records.times.len()).map(of_trace).collect();
    let (mut columns, mut curves) = (Vec::new(), Vec::new());
    for (number, gate) in gates.iter().enumerate() {
        let name = gate.name.as_deref().unwrap_or_default();
        for (quantity, key) in QUANTITIES.into_iter().enumerate() {
            let values: Vec<f64> = readings.iter().map(|trace| trace[number][quantity]).collect();
            table::summarise(&format!("gates.{name}.{key}"), &values, records, results);
            columns.push((format!("{name}_{key}"), values));
        }
        for place in 0..records.featured(model, 0).len() {
            let in_shot = |shot| records.featured(model, shot)[place];
            let own: Vec<[f64; 4]> =
                (0..shots).map(|shot| readings[shot * receivers + in_shot(shot)][number]).collect();
            let amplitudes: Vec<f64> = own.iter().map(|reading| reading[0]).collect();
            let Some(shot) = table::largest(&amplitudes).filter(|_| curves.len() < MOST_SHOWN) else {
                continue;
            };
            let (trace, [amplitude, time, ..]) = (&records.names[in_shot(shot)], own[shot]);
            let mut words = with_prefix(amplitude, records.units[in_shot(shot)], 3);
            words.extend(time.is_finite().then(|| format!(" at {:.4}", Time(time))));
            words.extend((shots > 1).then(|| format!(", strongest in shot {shot}")));
            results.row(format!("Gate {name} at {trace}"), words);
            curves.push((format!("{name}, {}", records.featured_name(model, place)), amplitudes));
        }
    }
    table::write("gates.csv", Some(receivers), &columns, results)?;
    if shots < 2 {
        return Ok(());
    }
    let sweep = Sweep::of(model, shots);
    let strongest = curves.iter().flat_map(|curve| &curve.1).fold(f64::MIN_POSITIVE, |a, &b| a.max(b));
    let plot = LinePlot::new(
        "Amplitude in the gates",
        sweep.axis.clone(),
        Axis::plain("Relative to the strongest", "dB"),
    );
    let plot = curves.iter().fold(plot, |plot, (name, amplitudes)| {
        let levels: Vec<f64> =
            amplitudes.iter().map(|amplitude| 20.0 * (amplitude / strongest).log10()).collect();
        plot.line(name, &sweep.places(), &levels)
    });
    results.figure(
        "gates.png",
        "The peak of the envelope in each gate. gates.csv holds every trace's.",
        plot.png(),
    )
}
