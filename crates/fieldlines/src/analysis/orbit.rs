//! Closed lines: fixed points of the map P from the plane φ = 0 to a later one, by Newton's method.

use fieldsmith_study::{Diagnostic, Error};

use crate::case::{Direction, Island};
use crate::field::Field;
use crate::session::Session;
use crate::space::{gap, r_and_z};
use crate::tracer::{End, Plan, Planes, Stepping};

#[derive(Clone, Copy, Debug)]
pub struct Orbit {
    /// R and Z at φ = 0.
    pub place: [f64; 2],
    /// The derivative of P, by rows.
    pub tangent_map: [[f64; 2]; 2],
    pub length: f64,
}

impl Orbit {
    /// Greene's residue: between 0 and 1 at an O-point, and negative at an X-point.
    pub fn residue(&self) -> f64 {
        (2.0 - self.tangent_map[0][0] - self.tangent_map[1][1]) / 4.0
    }

    pub fn kind(&self) -> &'static str {
        if (0.0..=1.0).contains(&self.residue()) { "O-point" } else { "X-point" }
    }
}

/// An orbit, or why none was found.
pub type Found = Result<Orbit, String>;

/// P over `parts` of the `whole` equal parts of a turn.
#[derive(Clone, Copy)]
pub struct ReturnMap<'a> {
    pub session: &'a Session<'a>,
    pub task: &'a str,
    pub parts: usize,
    pub whole: usize,
    pub tolerance: f64,
}

/// One guess on its way.
struct Iterate {
    trial: [f64; 2],
    /// The last point that was an improvement, and its |P(x) − x|.
    best: Option<([f64; 2], f64)>,
    outcome: Option<Found>,
}

impl<'a> ReturnMap<'a> {
    /// A few short lines can afford a tight tolerance, unless a table's own error dwarfs it.
    pub fn new(session: &'a Session<'a>, task: &'a str, parts: usize, whole: usize) -> Self {
        let tight =
            if session.engine.is_single() || matches!(session.field, Field::Table(_)) { 1e-6 } else { 1e-12 };
        Self { session, task, parts, whole, tolerance: session.problem.tolerance.min(tight) }
    }

    /// The planes that lines cross, and how many crossings make the map.
    pub fn planes(&self) -> (Planes, usize) {
        let planes = Planes::including(Planes::equal(self.whole));
        let crossings = planes.angles().len() / self.whole * self.parts;
        (planes, crossings)
    }

    pub fn plan<'p>(&self, planes: &'p Planes, crossings: usize, tangents: bool) -> Plan<'p>
    where
        'a: 'p,
    {
        let plan = Plan::new(self.task, Stepping::Adaptive(self.tolerance), Direction::RisingPhi);
        Plan { tangents, ..plan }.through(planes, crossings, &self.session.tracer().scales)
    }

    /// The orbits that the guesses lead to, side by side.
    pub fn fixed_points(&self, guesses: &[[f64; 2]], iterations: usize) -> Result<Vec<Found>, Error> {
        let (tracer, (planes, crossings)) = (self.session.tracer(), self.planes());
        let plan = self.plan(&planes, crossings, true);
        let mut iterates: Vec<_> =
            guesses.iter().map(|&trial| Iterate { trial, best: None, outcome: None }).collect();
        for _ in 0..iterations {
            let open: Vec<&mut Iterate> =
                iterates.iter_mut().filter(|iterate| iterate.outcome.is_none()).collect();
            let starts: Vec<_> =
                open.iter().map(|iterate| [iterate.trial[0], 0.0, iterate.trial[1]]).collect();
            for (iterate, (ending, records)) in open.into_iter().zip(tracer.collect(&plan, &starts)?) {
                let image = records.get(crossings - 1).ok_or(ending.end).map(|last| Orbit {
                    place: r_and_z(last.point),
                    tangent_map: last.tangent_map,
                    length: last.length,
                });
                self.improve(iterate, image);
            }
        }
        let unsettled = || Err(format!("Newton's method did not settle in {iterations} iterations"));
        Ok(iterates.into_iter().map(|iterate| iterate.outcome.unwrap_or_else(unsettled)).collect())
    }

    fn improve(&self, iterate: &mut Iterate, image: Result<Orbit, End>) {
        let magnet = &self.session.problem.magnet;
        // The map is only as smooth as its steps are accurate, and their errors add up along the line.
        let noise = 30.0 * self.tolerance * magnet.size() * self.parts as f64;
        let miss = image.map_or(f64::INFINITY, |image| gap(image.place, iterate.trial));
        let image = match (image, iterate.best) {
            (Ok(image), best) if miss <= noise || best.is_none_or(|(_, least)| miss < least) => image,
            (_, Some((best, _))) => {
                iterate.trial = [0, 1].map(|axis| 0.5 * (best[axis] + iterate.trial[axis]));
                return;
            }
            (lost, None) => {
                let end = lost.err().unwrap_or(End::Limit).name();
                iterate.outcome =
                    Some(Err(format!("the line from the guess does not get round: it ends with `{end}`")));
                return;
            }
        };
        let ([[a, b], [c, d]], [r, z]) =
            (image.tangent_map, [0, 1].map(|axis| iterate.trial[axis] - image.place[axis]));
        let determinant = (a - 1.0) * (d - 1.0) - b * c;
        if !determinant.is_finite() || determinant.abs() <= 10.0 * self.tolerance {
            iterate.outcome =
                Some(Err("its neighbours close as well, so no single line stands out".to_owned()));
            return;
        }
        let step = [((d - 1.0) * r - b * z) / determinant, ((a - 1.0) * z - c * r) / determinant];
        let [across, up] = magnet.bore.sides();
        let damping = (0.05 * across.min(up) / step[0].hypot(step[1])).min(1.0);
        let next = [0, 1].map(|axis| iterate.trial[axis] + damping * step[axis]);
        // Twice within the noise, so that the tangent map belongs to the final point.
        if miss <= noise && iterate.best.is_some_and(|(_, least)| least <= noise) {
            iterate.outcome = Some(Ok(Orbit { place: next, ..image }));
        }
        (iterate.best, iterate.trial) = (Some((iterate.trial, miss)), next);
    }
}

/// The outer error stops the run; the inner one is a search that failed.
pub fn island(session: &Session, index: usize, keys: &Island) -> Result<Result<Orbit, Diagnostic>, Error> {
    let (nominal, verified) = (session.symmetry.nominal, session.symmetry.verified);
    let failure = Diagnostic::error("no closed line was found");
    if !keys.periods.is_multiple_of(nominal / verified) {
        let cause = format!("the field repeats only after {} of its {nominal} periods", nominal / verified);
        return Ok(Err(failure
            .at(format!("islands[{index}].periods"), cause)
            .help("use a multiple of that")));
    }
    let map = ReturnMap::new(session, "finding a closed line", keys.periods, nominal);
    let found = map.fixed_points(&[keys.guess.map(|part| part.0)], 40)?.remove(0);
    if let Ok(orbit) = &found
        && keys.periods > nominal / verified
        && closes_after_one_period(session, orbit)?
    {
        let message =
            format!("this line closes after fewer than {} periods, as the magnetic axis does", keys.periods);
        session.engine.context.warn(
            Diagnostic::warning(message)
                .at(format!("islands[{index}].guess"), "it may not lead to an island"),
        );
    }
    let help = "take a guess from a Poincaré section, and check `periods`";
    Ok(found.map_err(|cause| failure.at(format!("islands[{index}].guess"), cause).help(help)))
}

fn closes_after_one_period(session: &Session, &Orbit { place: [r, z], .. }: &Orbit) -> Result<bool, Error> {
    let map = ReturnMap::new(session, "checking a closed line", 1, session.symmetry.verified);
    let (planes, crossings) = map.planes();
    let (_, records) =
        session.tracer().collect(&map.plan(&planes, crossings, true), &[[r, 0.0, z]])?.remove(0);
    Ok(records
        .get(crossings - 1)
        .is_some_and(|last| gap(r_and_z(last.point), [r, z]) < 1e-6 * session.problem.magnet.size()))
}
