//! Reasons to doubt a member's results, as far as they are known before it runs.

use fieldsmith_study::Diagnostic;
use fieldsmith_study::units::significant;

use super::defaults::{self, FEWEST_OUTER_NODES, LEAST_BEAT_PHASE};
use super::{Excitation, Member};
use crate::particle::KERNEL_NODES;
use crate::worldline::Worldline;

/// Above this phase between samples, integrals over them lose more than a thousandth.
const LARGEST_SAMPLE_PHASE: f64 = 1.2;

/// One warning of each kind, which names the other members that it also concerns.
pub fn merged(members: impl Iterator<Item = Vec<Diagnostic>>) -> Vec<Diagnostic> {
    let (mut kinds, mut count): (Vec<(Diagnostic, Vec<usize>)>, usize) = Default::default();
    for (index, warnings) in members.enumerate() {
        count += 1;
        for warning in warnings {
            match kinds.iter_mut().find(|(known, _)| known.message() == warning.message()) {
                Some((_, members)) => members.push(index),
                None => kinds.push((warning, vec![index])),
            }
        }
    }
    let name_members = |(warning, members): (Diagnostic, Vec<usize>)| match members[..] {
        _ if count == 1 => warning,
        [first, ..] if members.len() > 1 => {
            warning.note(format!("in case {first}, and {} more", members.len() - 1))
        }
        _ => warning.note(format!("in case {}", members[0])),
    };
    kinds.into_iter().map(name_members).collect()
}

pub fn of_member(member: &Member, highest_m: i32) -> Vec<Diagnostic> {
    let mut warnings = Vec::new();
    let intervals = member.intervals as f64;
    let mut too_coarse = |message: &str, found: String, needed: f64| {
        if intervals < needed {
            let help = format!("use at least {} intervals, or leave them to be chosen", needed.ceil());
            warnings.push(Diagnostic::warning(message).at("grid.intervals", found).help(help));
        }
    };
    let (horizon, spacing) = (member.hole.horizon().to_f64(), member.spacing().to_f64());
    let found =
        format!("{intervals} intervals, for m = {highest_m} at a spin of {}", member.hole.spin.to_f64());
    too_coarse(
        "the waves near the horizon are not resolved",
        found,
        defaults::horizon_intervals(member.hole, highest_m),
    );
    match &member.excitation {
        Excitation::Pulse(pulse) => {
            let nodes = pulse.width.to_f64() / spacing;
            let found = format!("its width is {} intervals, and should be 3 or more", significant(nodes, 2));
            too_coarse("the pulse is not resolved", found, 3.0 * intervals / nodes);
        }
        Excitation::Particle(worldline) => {
            let extent = worldline.extent();
            let (outer, inner) = (horizon / extent.greatest_radius, 1.0 - horizon / extent.least_radius);
            let found = |share: f64, place: &str, needed: f64| {
                format!(
                    "{} nodes lie between the particle and {place}, and {needed} are needed",
                    (share * intervals).floor()
                )
            };
            let outside = found(outer, "null infinity", FEWEST_OUTER_NODES);
            too_coarse("too few nodes lie outside the orbit", outside, FEWEST_OUTER_NODES / outer);
            let inside = found(inner, "the horizon", KERNEL_NODES.ceil());
            too_coarse("too few nodes lie inside the orbit", inside, KERNEL_NODES.ceil() / inner);
            warnings.extend(of_averages(member, worldline));
        }
    }
    warnings
}

fn of_averages(member: &Member, worldline: &Worldline) -> Vec<Diagnostic> {
    let mut warnings = Vec::new();
    let (settled, span) =
        (defaults::settling_time(member.hole, worldline), member.clock.end() - member.average_from);
    let needed = worldline.beat_frequency().map_or(100.0, |frequency| LEAST_BEAT_PHASE / frequency).ceil();
    if span < needed || member.average_from < settled {
        let [from, span] = [member.average_from, span].map(|time| significant(time, 6));
        let subject = if worldline.is_geodesic() { "a duration" } else { "a table and a duration" };
        warnings.push(
            Diagnostic::warning("the run is too short to average the fluxes and fix the strain")
                .at("duration", format!("they use a span of {span} from T = {from}"))
                .note(format!(
                    "they need a span of {needed} after T = {settled}, when the start has died away"
                ))
                .help(format!("use {subject} of at least {}", settled.max(member.average_from) + needed)),
        );
    }
    let longest = LARGEST_SAMPLE_PHASE / member.highest_frequency;
    if member.clock.interval > longest && worldline.only_frequency().is_none() {
        warnings.push(
            Diagnostic::warning("the samples are too sparse for the strain and the fluxes")
                .at("output.interval", format!("it should be at most {}", significant(longest, 2))),
        );
    }
    if let Worldline::Table(table) = worldline
        && table.roughness > 1e-3
    {
        warnings.push(
            Diagnostic::warning("the worldline is rough")
                .at(
                    "worldline",
                    format!("its velocity is uncertain by up to {:.0e} of its size", table.roughness),
                )
                .help("give it more rows, or more digits"),
        );
    }
    warnings
}
