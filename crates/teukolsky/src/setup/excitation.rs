//! What makes the waves: a pulse, or a particle.

use fieldsmith_kernel::DoubleDouble;
use fieldsmith_study::keys::within;
use fieldsmith_study::units::significant;
use fieldsmith_study::{CaseFile, Decimal, Diagnostic, OneOrMany};

use super::lists::Entry;
use crate::case::{Case, Orbit};
use crate::hole::BlackHole;
use crate::worldline::Worldline;
use crate::worldline::geodesic::{Elements, Geodesic};
use crate::worldline::table::Table;

/// Closer to the separatrix than this, an eccentric orbit's whirl at periapsis is lost in rounding.
const SEPARATRIX_MARGIN: f64 = 1e-5;

/// Closer to the poles than this, the azimuth jumps faster than it can be followed.
const LEAST_INCLINATION_COSINE: f64 = 1e-6;

pub enum Excitation {
    Pulse(Pulse),
    Particle(Worldline),
}

#[derive(Clone, Copy, Debug)]
pub struct Pulse {
    pub l: i32,
    pub width: DoubleDouble,
    pub center: DoubleDouble,
}

impl Pulse {
    /// P at the start, where 1/r is `inverse_radius`.
    pub fn at(&self, inverse_radius: DoubleDouble) -> DoubleDouble {
        (-((inverse_radius - self.center) / self.width).powi(2)).exp()
    }
}

/// Refuses keys that do not go together, and fills in those of a pulse.
pub fn settle(case: &mut Case) -> Result<(), Diagnostic> {
    let kinds = [
        ("orbit", case.orbit.is_some()),
        ("worldline", case.worldline.is_some()),
        ("pulse", case.pulse.is_some()),
    ];
    let given: Vec<&str> = kinds.into_iter().filter_map(|(key, is_given)| is_given.then_some(key)).collect();
    let kind = match given[..] {
        [kind] => kind,
        [] => {
            return Err(Diagnostic::error("the case needs `orbit`, `worldline` or `pulse`")
                .at("", "nothing makes waves"));
        }
        [first, second, ..] => {
            let message = format!("a case cannot have both `{first}` and `{second}`");
            return Err(Diagnostic::error(message).at_key(second, "").at_key(first, ""));
        }
    };
    let misplaced = [
        ("ringdown", case.ringdown.is_some() && kind != "pulse"),
        ("tail", case.tail.is_some() && kind != "pulse"),
        ("average_from", case.average_from.is_some() && kind == "pulse"),
        ("output.worldline", case.output.worldline == Some(true) && kind != "orbit"),
    ];
    if let Some((key, _)) = misplaced.into_iter().find(|&(_, is_misplaced)| is_misplaced) {
        return Err(
            Diagnostic::error(format!("`{key}` does not apply to a case with `{kind}`")).at_key(key, "")
        );
    }

    let spin_weight = within(*case.spin_weight.get_or_insert(-2), "spin_weight", -2..=2)?;
    for orbit in case.orbit.iter_mut().flat_map(|orbits| &mut orbits.0) {
        orbit.e.get_or_insert(OneOrMany(vec![Decimal::new(0.0)]));
        orbit.x.get_or_insert(OneOrMany(vec![Decimal::new(1.0)]));
    }
    let Some(pulse) = &mut case.pulse else {
        let refusal =
            || Diagnostic::error("a particle makes only waves of spin weight -2").at("spin_weight", "");
        return if spin_weight == -2 { Ok(()) } else { Err(refusal()) };
    };
    let highest_m = case.m.as_ref().map(|list| list.0.iter().map(|m| m.abs()).max().unwrap_or(0));
    let lowest = highest_m.unwrap_or(0).max(spin_weight.abs());
    let l = within(*pulse.l.get_or_insert(highest_m.map_or(2, |_| lowest)), "pulse.l", 0..=super::HIGHEST_L)?;
    if l < lowest {
        return Err(Diagnostic::error(format!("the pulse needs an l of at least {lowest}"))
            .at("pulse.l", "")
            .note("no harmonic has an l below |m| or the size of the spin weight"));
    }
    case.m.get_or_insert(OneOrMany(vec![l]));
    within(pulse.width.get_or_insert(Decimal::new(0.05)).to_f64(), "pulse.width", 1e-3..=10.0)?;
    pulse.center.get_or_insert(Decimal::new(0.25));
    Ok(())
}

impl Excitation {
    /// Of one member of a case that has been [`settle`]d.
    pub fn new(file: &CaseFile, case: &Case, member: usize, hole: BlackHole) -> Result<Self, Diagnostic> {
        if let Some(orbit) = Entry::if_given(&case.orbit, "orbit", member) {
            return geodesic(&orbit, member, hole).map(Self::Particle);
        }
        if let Some(name) = Entry::if_given(&case.worldline, "worldline", member) {
            let table = Table::read(&file.resolve(&name.value.file), hole)
                .map_err(|refusal| refusal.at(name.path, ""))?;
            return Ok(Self::Particle(Worldline::Table(table)));
        }
        let given = case.pulse.as_ref().expect("a case has one excitation");
        let [width, center] = [given.width, given.center].map(|value| value.unwrap_or_default().0);
        within(center.to_f64(), "pulse.center", 0.0..=hole.horizon().to_f64().recip())
            .map_err(|refusal| refusal.note("it is a value of 1/r, between null infinity and the horizon"))?;
        Ok(Self::Pulse(Pulse { l: given.l.unwrap_or_default(), width, center }))
    }
}

fn geodesic(orbit: &Entry<Orbit>, member: usize, hole: BlackHole) -> Result<Worldline, Diagnostic> {
    let element = |list: Option<&OneOrMany<Decimal>>, name: &str| {
        Entry::of(list.expect("defaults are filled in"), &format!("{}.{name}", orbit.path), member)
    };
    let Orbit { p, e, x } = &orbit.value;
    let (p, e, x) = (element(Some(p), "p"), element(e.as_ref(), "e"), element(x.as_ref(), "x"));
    let elements = Elements { p: p.value.0, e: e.value.0, x: x.value.0 };
    if !(0.0..1.0).contains(&elements.e.to_f64()) {
        let cause = if elements.e < 0.0 { "the eccentricity is negative" } else { "the orbit is unbound" };
        return Err(
            Diagnostic::error(cause).at(e.path, "a bound orbit has an e from 0 up to but not including 1")
        );
    }
    within(x.value, &x.path, Decimal::new(-1.0)..=Decimal::new(1.0))
        .map_err(|refusal| refusal.note("it is the cosine of the inclination"))?;
    if elements.x.abs() < LEAST_INCLINATION_COSINE {
        return Err(Diagnostic::error("the orbit is polar")
            .at(x.path, "it crosses the axis, where its azimuth is undefined")
            .help("tilt it a little, as with x = 0.001"));
    }
    within(elements.p.to_f64(), &p.path, 0.0..=1e4)?;
    let separatrix = || Geodesic::separatrix(hole.spin, elements);
    let margin = if elements.e > 0.0 { SEPARATRIX_MARGIN } else { -1e-9 };
    let geodesic = Geodesic::new(hole.spin, elements)
        .filter(|_| elements.p > 12.5 || elements.p >= separatrix() + margin);
    let geodesic = geodesic.ok_or_else(|| {
        let [a, e, x] = [hole.spin, elements.e, elements.x].map(DoubleDouble::to_f64);
        let least = (1e6 * (separatrix() + margin) - 1e-4).ceil() / 1e6;
        Diagnostic::error("the orbit plunges into the hole, or all but does")
            .at(p.path, format!("the separatrix is at p = {}", significant(separatrix(), 7)))
            .note(format!("with spin {a}, e = {e} and x = {x}, p must be above {least}"))
    })?;
    Ok(Worldline::Geodesic(Box::new(geodesic), geodesic.rounded().frequencies()))
}
