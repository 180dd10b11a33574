//! The values of `summary.json`, and the rows for people.

use fieldsmith_study::Results;
use fieldsmith_study::units::{bytes, significant};
use serde_json::{Value, json};

use crate::evolution::layout::Layout;
use crate::findings::{Findings, Ringing, Tail};
use crate::setup::{Batch, Excitation, Member, core_seconds};
use crate::worldline::Worldline;

/// The members that get rows and pictures. Files and the summary hold them all.
pub const SHOWN_MEMBERS: usize = 4;
const SHOWN_MODES: usize = 4;

/// A label that names its member if there are several.
pub fn label(batch: &Batch, case: usize, text: &str) -> String {
    if batch.members.len() == 1 { text.to_owned() } else { format!("{text}, case {case}") }
}

pub fn describe(batch: &Batch, layout: &Layout, results: &mut Results) {
    if batch.members.len() > 1 {
        let shown = if batch.members.len() > SHOWN_MEMBERS { "; the first few are shown" } else { "" };
        results.row("Batch", format!("{} cases{shown}", batch.members.len()));
    }
    for (case, member) in batch.members.iter().enumerate().take(SHOWN_MEMBERS) {
        let Member { hole, intervals, l_max, clock, .. } = member;
        let (kind, details) = excitation(member);
        results.row(label(batch, case, kind), format!("spin {}; {details}", hole.spin.to_f64()));
        let (step, end) = (significant(clock.step().to_f64(), 4), significant(clock.end(), 8));
        let grid =
            format!("{intervals} intervals, l up to {l_max}; {} steps of {step} to T = {end}", clock.steps());
        results.row(label(batch, case, "Grid"), grid);
    }
    let listed = batch.modes_of(0).map(|mode| &batch.modes[mode]).filter(|mode| mode.is_listed);
    let orders: Vec<String> = listed.map(|mode| mode.harmonics.m.to_string()).collect();
    let mirrors =
        if batch.modes.iter().all(|mode| mode.is_listed) { "" } else { ", with -m off the equator" };
    let spin_weight = batch.case.spin_weight.unwrap_or_default();
    results.row("Modes", format!("spin weight {spin_weight}; m = {}{mirrors}", orders.join(", ")));
    let updates = layout.point_updates(usize::MAX);
    let seconds = significant(core_seconds(batch), 1);
    results.row("Work", format!("{updates:.1e} point updates; in f64, roughly {seconds} s of one core"));
    results.row(
        "Memory",
        format!("{}, and {} of output", bytes(layout.bytes as f64), bytes(batch.output_bytes())),
    );
}

fn excitation(member: &Member) -> (&'static str, String) {
    match &member.excitation {
        Excitation::Pulse(pulse) => {
            let [width, center] = [pulse.width.to_f64(), pulse.center.to_f64()];
            ("Pulse", format!("l = {}, of width {width} at 1/r = {center}", pulse.l))
        }
        Excitation::Particle(Worldline::Geodesic(geodesic, _)) => {
            let orbit = geodesic.rounded();
            let [energy, momentum] =
                [orbit.energy, orbit.angular_momentum()].map(|value| significant(value, 7));
            let elements = orbit.elements;
            (
                "Orbit",
                format!(
                    "p = {}, e = {}, x = {}; E = {energy}, Lz = {momentum}",
                    elements.p, elements.e, elements.x
                ),
            )
        }
        Excitation::Particle(Worldline::Table(table)) => {
            let [low, high] =
                [table.extent.least_radius, table.extent.greatest_radius].map(|r| significant(r, 4));
            ("Worldline", format!("{} rows, with r from {low} to {high}", table.rows()))
        }
    }
}

/// What is known before the run.
fn setup(member: &Member) -> Value {
    let orbit = member.worldline().map(|worldline| match worldline {
        Worldline::Geodesic(geodesic, frequencies) => {
            let orbit = geodesic.rounded();
            json!({
                "p": orbit.elements.p,
                "e": orbit.elements.e,
                "x": orbit.elements.x,
                "energy": orbit.energy,
                "angular_momentum": orbit.angular_momentum(),
                "carter_constant": orbit.carter_constant,
                "omega_r": frequencies.radial,
                "omega_theta": frequencies.polar,
                "omega_phi": frequencies.azimuthal,
                "r_min": worldline.extent().least_radius,
                "r_max": worldline.extent().greatest_radius,
            })
        }
        Worldline::Table(table) => {
            json!({ "r_min": table.extent.least_radius, "r_max": table.extent.greatest_radius })
        }
    });
    json!({
        "spin": member.hole.spin.to_f64(),
        "orbit": orbit,
        "intervals": member.intervals,
        "l_max": member.l_max,
        "time_step": member.clock.step().to_f64(),
        "steps": member.clock.steps(),
    })
}

pub fn set_setup(batch: &Batch, results: &mut Results) {
    results.set("cases", batch.members.iter().map(setup).collect::<Vec<_>>());
}

pub fn set_findings(batch: &Batch, findings: &[Findings], results: &mut Results) {
    let values = |(member, findings): (&Member, &Findings)| {
        let mut values = setup(member);
        let flux = findings.flux.as_ref().map(|flux| {
            json!({
                "energy": flux.energy,
                "angular_momentum": flux.angular_momentum,
                "scatter": flux.scatter,
                "horizon_energy": flux.horizon.map(|[energy, _]| energy),
                "horizon_angular_momentum": flux.horizon.map(|[_, momentum]| momentum),
            })
        });
        let ringing = |Ringing { l, m, mode }: &Ringing| {
            json!({
                "m": m,
                "omega_re": mode.frequency.re,
                "omega_im": mode.frequency.im,
                "amplitude": mode.amplitude,
                "l": l,
                "scatter": mode.uncertainty,
            })
        };
        let tail = |Tail { l, m, slopes }: &Tail| json!({ "l": l, "m": m, "slope": slopes[0], "horizon_slope": slopes[1] });
        values["flux"] = flux.into();
        values["ringdown"] = findings.ringdown.iter().map(ringing).collect();
        values["tails"] = findings.tails.iter().map(tail).collect();
        values
    };
    results.set("cases", batch.members.iter().zip(findings).map(values).collect::<Vec<_>>());
    for (case, findings) in findings.iter().enumerate().take(SHOWN_MEMBERS) {
        for (name, text) in rows(findings) {
            results.row(label(batch, case, name), text);
        }
    }
}

fn rows(findings: &Findings) -> Vec<(&'static str, String)> {
    let mut rows = Vec::new();
    if let Some(flux) = &findings.flux {
        let both =
            |energy: f64, momentum: f64| format!("energy {energy:.8e}, angular momentum {momentum:.8e}");
        rows.push(("Flux", both(flux.energy, flux.angular_momentum)));
        rows.extend(flux.horizon.map(|[energy, momentum]| ("Horizon flux", both(energy, momentum))));
        let highest = findings.multipoles.iter().map(|multipole| multipole.m.abs()).max().unwrap_or(0);
        let share = findings.energy_where(|multipole| multipole.m.abs() == highest) / flux.energy;
        let is_alone = findings.multipoles.iter().all(|multipole| multipole.m.abs() == highest);
        if is_alone {
            rows.push(("Modes", format!("the flux is that of m = ±{highest} alone")));
        } else if share.is_finite() {
            rows.push((
                "Highest mode",
                format!("m = ±{highest} holds {} % of the flux", significant(100.0 * share, 2)),
            ));
        }
    }
    // On a fast hole, overtones are at first stronger than the mode that outlasts them.
    let damping = |ringing: &&Ringing| -ringing.mode.frequency.im;
    let longest = findings.ringdown.iter().min_by(|a, b| damping(a).total_cmp(&damping(b)));
    let weaker = findings
        .ringdown
        .iter()
        .skip(SHOWN_MODES)
        .filter(|ringing| longest.is_some_and(|longest| std::ptr::eq(*ringing, longest)));
    for Ringing { m, mode, .. } in findings.ringdown.iter().take(SHOWN_MODES).chain(weaker) {
        let (frequency, amplitude) = (mode.frequency, significant(mode.amplitude, 3));
        let decimals = (-mode.uncertainty.log10()).ceil().clamp(3.0, 10.0) as usize;
        let frequency = format!("{:.decimals$} - {:.decimals$} i", frequency.re, -frequency.im);
        rows.push(("Ringdown", format!("m = {m}: {frequency}, of amplitude {amplitude}")));
    }
    for Tail { l, m, slopes } in findings.tails.iter().take(SHOWN_MODES) {
        let [infinity, horizon] =
            slopes.map(|slope| slope.map_or("no power law".to_owned(), |slope| format!("slope {slope:.2}")));
        rows.push((
            "Tail",
            format!("l = {l}, m = {m}: {infinity} at null infinity, {horizon} on the horizon"),
        ));
    }
    rows
}
