//! One shot as a table, and as A-scans, envelopes and spectra.

use fieldsmith_formats::plot::{Axis, LinePlot};
use fieldsmith_formats::signal::{envelope, spectrum};
use fieldsmith_formats::write_csv;
use fieldsmith_study::units::{Time, with_prefix};
use fieldsmith_study::{Error, Results};

use super::echoes::{self, Echo};
use super::{Records, table};
use crate::model::Model;
use crate::transducers::{Trace, Traces};

/// More would make a plot, or the table of results, unreadable.
const MOST_SHOWN: usize = 8;
/// With more, the envelopes would bury the A-scans.
const MOST_WITH_ENVELOPES: usize = 2;
/// How far below their peaks envelopes and spectra are shown.
const DECIBELS: f64 = 60.0;
/// Spectra are shown up to this many times the pulse's effective frequency.
const SPECTRUM_REACH: f64 = 2.5;

pub fn save(model: &Model, records: &Records, results: &mut Results) -> Result<(), Error> {
    let Some(Traces { times, columns }) = &records.shown else { return Ok(()) };
    let is_alone = model.shots.count == 1;
    if is_alone {
        let table = columns.iter().map(|trace| (trace.name.as_str(), trace.values.as_slice()));
        let table: Vec<_> = [("time", times.as_slice())].into_iter().chain(table).collect();
        results.write("traces.csv", |out| write_csv(out, &table))?;
    } else {
        results.row("Shot shown", records.shown_shot);
    }
    let (featured, listeners) =
        (records.featured(model, records.shown_shot), model.shots.listeners(records.shown_shot));
    for &receiver in featured.iter().take(MOST_SHOWN) {
        let Trace { name, values, .. } = &columns[receiver];
        let peak = times.iter().zip(values).max_by(|a, b| a.1.abs().total_cmp(&b.1.abs()));
        let peak = peak.map(|(&time, &value)| {
            format!("{} at {}", with_prefix(value, records.units[receiver], 3), Time(time))
        });
        results.row(format!("Peak of {name}"), peak.unwrap_or_default());
        let heard = listeners[receiver].wavelet.as_ref().map(|wavelet| echoes::find(times, values, wavelet));
        if let Some(heard) = heard.filter(|heard| !heard.is_empty()) {
            let words = |echo: &Echo| format!("{} ({:.1} dB)", Time(echo.time), echo.decibels);
            results.row(format!("Echoes at {name}"), Vec::from_iter(heard.iter().map(words)).join(", "));
        }
    }

    let pulses = model.couplings.iter().filter_map(|coupling| coupling.transducer.pulse.as_ref());
    let highest =
        SPECTRUM_REACH * pulses.map(|pulse| pulse.wavelet.effective_frequency()).fold(0.0, f64::max);
    let source = if is_alone { "traces.csv" } else { "traces.npy" };
    for (quantity, unit, suffix) in [("Velocity", "m/s", ""), ("Pressure", "Pa", "_pressure")] {
        let alike: Vec<usize> =
            featured.iter().copied().filter(|&receiver| records.units[receiver] == unit).collect();
        if alike.is_empty() {
            continue;
        }
        let shown: Vec<&Trace> =
            alike.iter().step_by(alike.len().div_ceil(MOST_SHOWN)).map(|&at| &columns[at]).collect();
        let envelopes: Vec<Vec<f64>> = shown.iter().map(|trace| envelope(&trace.values)).collect();
        let mut plot = LinePlot::new("A-scan", Axis::si("Time", "s"), Axis::si(quantity, unit));
        for trace in &shown {
            plot = plot.line(&trace.name, times, &trace.values);
        }
        for (trace, envelope) in shown.iter().zip(&envelopes).filter(|_| shown.len() <= MOST_WITH_ENVELOPES) {
            plot = plot.dashed(&format!("envelope of {}", trace.name), times, envelope);
        }
        let caption = match shown.len() {
            count if count < columns.len() => {
                format!("{count} of {} traces; {source} holds them all.", columns.len())
            }
            _ => format!("The values are in {source}."),
        };
        results.figure(&format!("a_scan{suffix}.png"), caption, plot.png())?;

        let picture = in_decibels("Envelope", (Axis::si("Time", "s"), times), &shown, &envelopes, unit);
        results.figure(
            &format!("envelope{suffix}.png"),
            "The same traces in decibels, which show weak echoes.",
            picture,
        )?;

        let spectra: Vec<_> =
            shown.iter().map(|trace| spectrum(&trace.values, records.sampling.interval)).collect();
        let lines = spectra[0].frequencies.partition_point(|&frequency| frequency <= highest).max(2);
        let amplitudes: Vec<Vec<f64>> =
            spectra.iter().map(|spectrum| spectrum.amplitudes[..lines].to_vec()).collect();
        let across = (Axis::si("Frequency", "Hz"), &spectra[0].frequencies[..lines]);
        let picture = in_decibels("Spectrum", across, &shown, &amplitudes, &format!("{unit}/Hz"));
        results.figure(
            &format!("spectrum{suffix}.png"),
            "The magnitude of each whole trace's Fourier transform.",
            picture,
        )?;
    }
    Ok(())
}

fn in_decibels(
    title: &str,
    (across, places): (Axis, &[f64]),
    traces: &[&Trace],
    curves: &[Vec<f64>],
    unit: &str,
) -> Vec<u8> {
    let peaks = curves.iter().filter_map(|curve| Some(curve[table::largest(curve)?]));
    let reference = peaks.fold(f64::MIN_POSITIVE, f64::max);
    let up =
        Axis::plain(&format!("Relative to {}", with_prefix(reference, unit, 2)), "dB").range(-DECIBELS, 3.0);
    let add = |plot: LinePlot, (trace, curve): (&&Trace, &Vec<f64>)| {
        let levels = curve.iter().map(|value| (20.0 * (value / reference).log10()).max(-2.0 * DECIBELS));
        plot.line(&trace.name, places, &Vec::from_iter(levels))
    };
    traces.iter().zip(curves).fold(LinePlot::new(title, across, up), add).png()
}
