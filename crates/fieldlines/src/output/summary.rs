//! The values of `summary.json`, and the rows for people.

use fieldsmith_study::Results;
use fieldsmith_study::units::{Length, significant};
use serde_json::{Value, json};

use crate::analysis::{Orbit, Section};
use crate::job::Findings;
use crate::session::Session;
use crate::tracer::{End, Ending};

pub fn record(session: &Session, findings: &Findings, results: &mut Results) {
    let periods = session.symmetry.verified;
    results.set("periods", periods);
    results.set("period_mismatch", session.symmetry.mismatch);
    results.row("Periods", periods);
    if let Some(axis) = &findings.axis {
        results.set("axis", orbit(Some(&axis.orbit)));
        results.set("axis.iota", axis.iota);
        results.set("axis.length", axis.orbit.length * periods as f64);
        results.row("Axis", format!("{}, iota {:.9}", place(&axis.orbit), axis.iota));
    }
    if !findings.islands.is_empty() {
        results.set("islands", findings.islands.iter().map(|found| orbit(found.as_ref())).collect::<Value>());
    }
    for (index, found) in findings.islands.iter().enumerate() {
        let described =
            |found: Orbit| format!("{} at {}, residue {:.6}", found.kind(), place(&found), found.residue());
        results.row(format!("Island {index}"), found.map_or("not found".to_owned(), described));
    }
    record_lines(findings, results);
    if let Some([forward, backward]) = &findings.connection {
        let both = |(forward, backward): (&Ending, &Ending)| json!({ "forward": way(forward), "backward": way(backward), "length": forward.length + backward.length });
        results.set("connection", forward.iter().zip(backward).map(both).collect::<Value>());
        results.row("Forward", tally(forward));
        results.row("Backward", tally(backward));
        let hits = forward
            .iter()
            .zip(backward)
            .filter(|(forward, backward)| [forward.end, backward.end] == [End::Wall; 2]);
        if let Some([least, most]) = range(hits.map(|(forward, backward)| forward.length + backward.length)) {
            results.row("Connection length", format!("{:.6} to {:.6}", Length(least), Length(most)));
        }
    }
}

/// The lines of `poincare`, and then those of `trace`.
fn record_lines(findings: &Findings, results: &mut Results) {
    let Section { endings, iotas, .. } = &findings.section;
    let line = |(index, ending): (usize, &Ending)| {
        let [iota, change] = [0, 1].map(|part| iotas.get(index).copied().flatten().map(|iota| iota[part]));
        json!({ "end": ending.end.name(), "length": ending.length, "iota": iota, "iota_change": change })
    };
    let lines: Vec<Value> = findings.endings().enumerate().map(line).collect();
    if !lines.is_empty() {
        results.set("lines", lines);
        results.set("steps", findings.endings().map(|ending| ending.steps).sum::<usize>());
    }
    if !endings.is_empty() {
        results.row("Section lines", tally(endings));
    }
    if let Some([least, most]) = range(iotas.iter().flatten().map(|[iota, _]| *iota)) {
        let worst = iotas.iter().flatten().map(|[_, change]| *change).fold(0.0, f64::max);
        results
            .row("Iota", format!("{least:.6} to {most:.6}, settled to {} or better", significant(worst, 1)));
    }
    if let Some(traced) = &findings.traced {
        results.row("Traced lines", tally(&traced.endings));
    }
}

fn orbit(orbit: Option<&Orbit>) -> Value {
    json!({
        "r": orbit.map(|orbit| orbit.place[0]),
        "z": orbit.map(|orbit| orbit.place[1]),
        "residue": orbit.map(Orbit::residue),
        "length": orbit.map(|orbit| orbit.length),
        "tangent_map": orbit.map(|orbit| orbit.tangent_map),
    })
}

fn place(&Orbit { place: [r, z], .. }: &Orbit) -> String {
    format!("R = {r:.9} m, Z = {:.9} m", if z.abs() < 5e-10 { 0.0 } else { z })
}

fn way(ending: &Ending) -> Value {
    json!({ "end": ending.end.name(), "length": ending.length, "point": ending.point, "face": ending.face.map(|face| face + 1) })
}

/// Such as `24 limit, 2 wall`.
fn tally(endings: &[Ending]) -> String {
    let counts = End::ALL.map(|end| (endings.iter().filter(|ending| ending.end == end).count(), end.name()));
    let present = counts
        .into_iter()
        .filter(|(count, _)| *count > 0)
        .map(|(count, name)| format!("{count} with `{name}`"));
    format!("ended: {}", present.collect::<Vec<_>>().join(", "))
}

fn range(values: impl Iterator<Item = f64>) -> Option<[f64; 2]> {
    values.map(|value| [value; 2]).reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])])
}
