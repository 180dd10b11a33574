//! Where the axis might be, without a guess.
//!
//! Seeds cover the part of the plane φ = 0 that has a toroidal field. Those whose crossings stay closest
//! together circle a closed line, which Newton's method then finds. Of several, the axis is the most central.

use std::f64::consts::TAU;

use fieldsmith_study::Error;

use super::orbit::{Orbit, ReturnMap};
use crate::field::Extras;
use crate::session::Session;
use crate::space::{gap, norm, r_and_z};

const SURVEY_CELLS: usize = 48;
const PERIODS_TRACED: usize = 4;
/// So many of the section's own starts join the seeds.
const MOST_STARTS: usize = 32;
/// A closed line that is so much longer than its circle winds round a coil. A heliac's axis has about 1.5.
const LONGEST_AXIS: f64 = 2.5;

/// Roughly the centres of the surfaces, the likeliest first. `seeds` lines are traced, and `whole` periods are
/// taken to make a turn.
pub fn candidates(session: &Session, seeds: usize, whole: usize) -> Result<Vec<[f64; 2]>, Error> {
    let map = ReturnMap {
        tolerance: 1e-6,
        ..ReturnMap::new(session, "searching for the axis", PERIODS_TRACED, whole)
    };
    let given = session.problem.section.as_ref().map_or(&[][..], |lines| &lines.starts);
    let given = given.iter().copied().step_by(given.len() / MOST_STARTS + 1);
    let starts: Vec<_> = sow(session, seeds)?.into_iter().map(|[r, z]| [r, 0.0, z]).chain(given).collect();
    let size = session.problem.magnet.size();
    let is_direct = |length: f64, periods: usize, [r, _]: [f64; 2]| {
        length * whole as f64 / periods as f64 <= LONGEST_AXIS * TAU * r.max(size)
    };
    let (planes, crossings) = map.planes();
    let lines = session.tracer().collect(&map.plan(&planes, crossings, false), &starts)?;

    let mut survivors: Vec<([f64; 2], f64)> = Vec::new();
    for (&start, (ending, records)) in starts.iter().zip(lines) {
        if records.len() < crossings || !is_direct(ending.length, PERIODS_TRACED, r_and_z(start)) {
            continue;
        }
        let returns = records.chunks(crossings / PERIODS_TRACED).map(|period| period[period.len() - 1].point);
        let places: Vec<[f64; 2]> = returns.chain([start]).map(r_and_z).collect();
        let centre = mean(&places);
        survivors.push((centre, places.iter().map(|&place| gap(place, centre)).sum()));
    }
    if survivors.is_empty() {
        return Ok(Vec::new());
    }
    survivors.sort_by(|a, b| a.1.total_cmp(&b.1));
    let centres: Vec<[f64; 2]> = survivors.into_iter().map(|(centre, _)| centre).collect();
    let middle = mean(&centres);
    let guesses: Vec<_> = centres.into_iter().take(4 + seeds / 100).chain([middle]).collect();

    let found = ReturnMap { parts: 1, ..map }.fixed_points(&guesses, 15)?.into_iter().flatten();
    let is_like_an_axis = |orbit: &Orbit| orbit.residue() > 0.0 && is_direct(orbit.length, 1, orbit.place);
    let mut places: Vec<_> = found.filter(is_like_an_axis).map(|orbit| orbit.place).collect();
    places.sort_by(|a, b| gap(*a, middle).total_cmp(&gap(*b, middle)));
    places.dedup_by(|a, b| gap(*a, *b) < 1e-3 * size);
    Ok(places)
}

fn mean(places: &[[f64; 2]]) -> [f64; 2] {
    [0, 1].map(|axis| places.iter().map(|place| place[axis]).sum::<f64>() / places.len() as f64)
}

/// About `count` points on a square lattice. By Ampère's law R B_φ is much the same throughout the coils' bore,
/// and small outside it.
fn sow(session: &Session, count: usize) -> Result<Vec<[f64; 2]>, Error> {
    let problem = session.problem;
    let ring = problem.interpolant.map_or(problem.magnet.bore, |interpolant| interpolant.ring);
    let survey = circulations(session, &ring.centres([SURVEY_CELLS; 2]))?;
    // The least of a block of cells leaves out the peaks beside wires.
    let least = |corner: usize| {
        (0..25).map(|at| survey[corner + at / 5 * SURVEY_CELLS + at % 5]).fold(f64::INFINITY, f64::min)
    };
    let corners =
        (0..SURVEY_CELLS * (SURVEY_CELLS - 4)).filter(|corner| corner % SURVEY_CELLS < SURVEY_CELLS - 4);
    // Beside a single helical winding it is three times that on the axis, so a wider search lowers the bar.
    let threshold = 25.0 / count as f64 * corners.map(least).fold(0.0, f64::max);

    let share = survey.iter().filter(|&&value| value > threshold).count() as f64 / survey.len() as f64;
    if share == 0.0 {
        return Ok(Vec::new());
    }
    let [across, up] = ring.sides();
    let spacing = (share * across * up / count as f64).sqrt();
    let places = ring.centres([across, up].map(|side| ((side / spacing).ceil() as usize).min(512)));
    let values = circulations(session, &places)?;
    Ok(places
        .into_iter()
        .zip(values)
        .filter(|(_, value)| *value > threshold)
        .map(|(place, _)| place)
        .collect())
}

/// R |B_φ|, or 0 where the field is hardly toroidal.
fn circulations(session: &Session, places: &[[f64; 2]]) -> Result<Vec<f64>, Error> {
    let points: Vec<_> = places.iter().map(|&[r, z]| [r, 0.0, z]).collect();
    let readings = session.field.read::<f64>(session.engine, &points, Extras::default())?;
    let is_toroidal = |b: [f64; 3]| b[1].abs() > 0.2 * norm(b);
    let each = places.iter().zip(readings);
    Ok(each
        .map(|([r, _], at)| if !at.is_unsound && is_toroidal(at.b) { r * at.b[1].abs() } else { 0.0 })
        .collect())
}
