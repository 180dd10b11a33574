//! Traces as a table and as A-scans.

use fieldsmith_formats::plot::{Axis, LinePlot};
use fieldsmith_formats::write_csv;
use fieldsmith_study::units::{Time, with_prefix};
use fieldsmith_study::{Error, Results};

use super::echoes::{self, Echo};
use crate::model::Model;
use crate::transducers::{Trace, Traces};

/// More would make a plot, or the table of results, unreadable.
const MOST_SHOWN: usize = 8;

pub fn save_traces(traces: &Traces, model: &Model, results: &mut Results) -> Result<(), Error> {
    let Traces { times, columns } = traces;
    if columns.is_empty() || times.is_empty() {
        return Ok(());
    }
    let table = columns.iter().map(|trace| (trace.name.as_str(), trace.values.as_slice()));
    let table: Vec<_> = [("time", times.as_slice())].into_iter().chain(table).collect();
    if model.shots.count == 1 {
        results.write("traces.csv", |out| write_csv(out, &table))?;
    }

    let listeners =
        model.couplings.iter().map(|coupling| &coupling.transducer).filter(|own| own.name.is_some());
    for (trace, listener) in columns.iter().zip(listeners).take(MOST_SHOWN) {
        let peak = times.iter().zip(&trace.values).max_by(|a, b| a.1.abs().total_cmp(&b.1.abs()));
        let peak =
            peak.map(|(&time, &value)| format!("{} at {}", with_prefix(value, unit(trace), 3), Time(time)));
        results.row(format!("Peak of {}", trace.name), peak.unwrap_or_default());
        let heard = listener.pulse.map(|pulse| echoes::find(times, &trace.values, pulse.wavelet));
        if let Some(heard) = heard.filter(|heard| !heard.is_empty()) {
            let words = |echo: &Echo| format!("{} ({:.1} dB)", Time(echo.time), echo.decibels);
            results
                .row(format!("Echoes at {}", trace.name), Vec::from_iter(heard.iter().map(words)).join(", "));
        }
    }
    for (is_pressure, quantity, file) in
        [(false, "Velocity", "a_scan.png"), (true, "Pressure", "a_scan_pressure.png")]
    {
        let alike: Vec<&Trace> = columns.iter().filter(|trace| trace.is_pressure == is_pressure).collect();
        let Some(first) = alike.first() else { continue };
        let shown = alike.iter().step_by(alike.len().div_ceil(MOST_SHOWN));
        let caption = match shown.len() {
            count if count < alike.len() => {
                format!("{count} of {} traces; traces.csv holds them all.", alike.len())
            }
            _ => "The values are in traces.csv.".to_owned(),
        };
        let plot = LinePlot::new("A-scan", Axis::si("Time", "s"), Axis::si(quantity, unit(first)));
        let plot = shown.fold(plot, |plot, trace| plot.line(&trace.name, times, &trace.values));
        results.figure(file, caption, plot.png())?;
    }
    Ok(())
}

fn unit(trace: &Trace) -> &'static str {
    if trace.is_pressure { "Pa" } else { "m/s" }
}
