//! The magnetic axis, and the rotational transform on it.

use std::f64::consts::TAU;

use fieldsmith_study::{Diagnostic, Error};

use super::orbit::{Found, Orbit, ReturnMap};
use super::search;
use crate::session::Session;
use crate::space::{Point, in_plane, r_and_z};

/// The axis is known at this many planes in a turn, or a few more.
const SAMPLES: usize = 2048;

pub struct MagneticAxis {
    /// Over one verified period.
    pub orbit: Orbit,
    pub iota: f64,
    /// (R, Z) at equal steps of φ over a whole turn, from φ = 0.
    pub samples: Vec<[f64; 2]>,
}

impl MagneticAxis {
    /// The outer error stops the run; the inner one is a search that failed.
    pub fn find(session: &Session, guess: Option<[f64; 2]>) -> Result<Result<Self, Diagnostic>, Error> {
        let map = ReturnMap::new(session, "finding the axis", 1, session.symmetry.verified);
        let found = match guess {
            Some(guess) => from_guess(&map, guess)?,
            None => searched(&map)?,
        };
        let followed = match found {
            Ok(orbit) => Self::follow(&map, orbit)?.ok_or_else(|| "the closed line was lost".to_owned()),
            Err(cause) => Err(cause),
        };
        Ok(followed.map_err(|cause| {
            Diagnostic::error("the magnetic axis was not found")
                .note(cause)
                .help("check the currents; if a Poincaré section shows nested surfaces, give their centre as `axis.guess`")
        }))
    }

    fn follow(map: &ReturnMap, orbit: Orbit) -> Result<Option<Self>, Error> {
        let periods = map.whole;
        let parts = SAMPLES.div_ceil(periods);
        let fine = ReturnMap { parts, whole: parts * periods, ..*map };
        let ((planes, crossings), [r, z]) = (fine.planes(), orbit.place);
        let (_, records) =
            map.session.tracer().collect(&fine.plan(&planes, crossings, true), &[[r, 0.0, z]])?.remove(0);
        if records.len() < parts {
            return Ok(None);
        }
        // The tangent map gives the angle but for whole turns, which the winding of a tangent supplies.
        let winding = records.iter().fold(0.0, |angle, record| {
            nearest(record.tangent_map[1][0].atan2(record.tangent_map[0][0]), angle)
        });
        let [[a, b], [c, d]] = orbit.tangent_map;
        let sine = (-b * c - (0.5 * (a - d)).powi(2)).max(0.0).sqrt().copysign(c - b);
        let iota = nearest(sine.atan2(0.5 * (a + d)), winding) * periods as f64 / TAU;
        let later = records[..parts - 1].iter().map(|record| r_and_z(record.point));
        let samples = std::iter::once(orbit.place).chain(later).collect::<Vec<_>>().repeat(periods);
        Ok(Some(Self { orbit, iota, samples }))
    }

    /// Once round, back to the first.
    pub fn points(&self) -> impl Iterator<Item = Point> {
        let count = self.samples.len();
        (0..=count).map(move |at| in_plane(self.samples[at % count], TAU * at as f64 / count as f64))
    }

    /// (R, Z) at an angle in [0, 2π), to the accuracy of a picture.
    pub fn at(&self, phi: f64) -> [f64; 2] {
        let along = phi / TAU * self.samples.len() as f64;
        let [from, to] = [0, 1].map(|next| self.samples[(along as usize + next) % self.samples.len()]);
        [0, 1].map(|axis| from[axis] + along.fract() * (to[axis] - from[axis]))
    }
}

/// `angle`, plus the whole turns that bring it nearest to `target`.
pub fn nearest(angle: f64, target: f64) -> f64 {
    angle + TAU * ((target - angle) / TAU).round()
}

fn from_guess(map: &ReturnMap, guess: [f64; 2]) -> Result<Found, Error> {
    Ok(map.fixed_points(&[guess], 40)?.remove(0).and_then(|orbit| match orbit.place {
        _ if orbit.residue() > 0.0 => Ok(orbit),
        [r, z] => Err(format!("the closed line at R = {r:.5} m, Z = {z:.5} m is an X-point")),
    }))
}

/// Under a weak error field the nominal period still tells the axis from islands that close after one turn.
fn searched(map: &ReturnMap) -> Result<Found, Error> {
    let symmetry = map.session.symmetry;
    for (seeds, periods) in [(100, symmetry.nominal), (400, symmetry.verified), (1600, symmetry.nominal)] {
        for guess in search::candidates(map.session, seeds, periods)? {
            if let Ok(orbit) = from_guess(map, guess)? {
                return Ok(Ok(orbit));
            }
        }
    }
    Ok(Err("no line that was tried inside the coils circles a closed one".to_owned()))
}
