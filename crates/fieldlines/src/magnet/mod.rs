//! What makes the field: coils from a file or from the case, or a table from an mgrid file.

mod described;
mod quadrature;
mod tabulated;

use fieldsmith_formats::ReadError;
use fieldsmith_formats::coils::{
    Coil, CoilSet, Format, MOST_PERIODS, SOLCTRA_CURRENT, Shape, ensure_one_for_each_group, read_fourier,
    read_makegrid, read_simsopt, read_solctra,
};
use fieldsmith_study::keys::inapplicable;
use fieldsmith_study::{CaseFile, Context, Diagnostic};

pub use self::quadrature::{Nodes, wires};
pub use self::tabulated::Tabulated;
use crate::case::Coils;
use crate::problem::check;
use crate::space::{Ring, norm, quantile, r_and_z};

pub struct Magnet {
    pub source: Source,
    /// Where it came from, for people.
    pub origin: String,
    /// What the case or the file claims.
    pub periods: Option<usize>,
    /// Whether one period may stand for all, where they agree.
    pub is_periodic: bool,
    /// Where a plasma could be.
    pub bore: Ring,
}

pub enum Source {
    Coils {
        /// With the currents of the file.
        set: CoilSet,
        /// Those that carry current, with the currents of the case.
        active: Vec<Coil>,
    },
    Table(Tabulated),
}

impl Magnet {
    /// Fills in the defaults of `keys`.
    pub fn new(keys: &mut Coils, case: &CaseFile, context: &Context) -> Result<Self, Diagnostic> {
        keys.periods.map_or(Ok(()), |periods| check::count("coils.periods", periods, 1, MOST_PERIODS))?;
        let path = keys.file.as_ref().map(|file| case.resolve(file));
        let format = path.as_deref().map(Format::of).transpose().map_err(unreadable)?;
        refuse_unused_keys(keys, format)?;
        let mut set = match path.as_deref().zip(format) {
            None => Ok(CoilSet::default()),
            Some((path, Format::Mgrid)) => return Tabulated::magnet(path, keys),
            Some((path, Format::Solctra)) => read_solctra(path, SOLCTRA_CURRENT),
            Some((path, Format::Makegrid)) => read_makegrid(path),
            Some((path, Format::Simsopt)) => read_simsopt(path),
            Some((path, Format::Fourier)) => read_fourier(path),
        }
        .map_err(unreadable)?;
        for warning in set.warnings.drain(..) {
            context.warn(Diagnostic::warning(warning).at("coils.file", ""));
        }
        let largest: Vec<f64> = (0..set.groups.len()).map(|group| set.largest_current(group)).collect();
        let mut factors = factors(keys, &set.groups, &largest)?;
        if format == Some(Format::Fourier) {
            set = whole_machine(set, keys)?;
        }
        let periods = keys.periods.or(set.periods).or(keys.torsatron.as_ref().map(|coils| coils.periods));
        described::add(keys, &mut set)?;
        factors.resize(set.groups.len(), 1.0);

        let scaled =
            set.coils.iter().map(|coil| Coil { current: coil.current * factors[coil.group], ..coil.clone() });
        let active: Vec<Coil> = scaled.filter(|coil| coil.current != 0.0).collect();
        ensure_sound(&active)?;
        let origin = format.map_or("case", Format::name).to_owned();
        let is_periodic = keys.periodic.unwrap_or(true);
        Ok(Self { origin, periods, is_periodic, bore: bore(&active), source: Source::Coils { set, active } })
    }

    /// About the major radius.
    pub fn size(&self) -> f64 {
        let [across, up] = self.bore.sides();
        (0.5 * (self.bore.r[0] + self.bore.r[1])).max(0.25 * across.max(up))
    }

    /// None for a table.
    pub fn coils(&self) -> &[Coil] {
        match &self.source {
            Source::Coils { active, .. } => active,
            Source::Table(_) => &[],
        }
    }

    pub fn has_smooth_coils(&self) -> bool {
        self.coils().iter().any(|coil| matches!(coil.shape, Shape::Fourier(_)))
    }
}

fn unreadable(cause: ReadError) -> Diagnostic {
    Diagnostic::error(cause.to_string()).at("coils.file", "")
}

fn refuse_unused_keys(keys: &Coils, format: Option<Format>) -> Result<(), Diagnostic> {
    let (is_fourier, is_table) = (format == Some(Format::Fourier), format == Some(Format::Mgrid));
    let (by_file, beside_table) =
        ("it applies to the groups of a file", "an mgrid file cannot be joined by coils");
    let is_smooth = is_fourier || format == Some(Format::Simsopt);
    let misplaced = [
        ("factors", keys.factors.is_some() && format.is_none(), by_file),
        ("currents", keys.currents.is_some() && format.is_none(), by_file),
        ("current", keys.current.is_some() && format.is_none(), by_file),
        (
            "stellarator_symmetric",
            keys.stellarator_symmetric.is_some() && !is_fourier,
            "only a Fourier table is mirrored",
        ),
        (
            "nodes",
            keys.nodes.is_some() && !is_smooth,
            "only Fourier tables and SIMSOPT JSON hold smooth coils",
        ),
        ("periodic", keys.periodic.is_some() && is_table, "an mgrid file holds one period"),
        ("torsatron", keys.torsatron.is_some() && is_table, beside_table),
        ("circles", !keys.circles.is_empty() && is_table, beside_table),
        ("polylines", !keys.polylines.is_empty() && is_table, beside_table),
    ];
    misplaced
        .into_iter()
        .try_for_each(|(key, is_misplaced, cause)| inapplicable(is_misplaced, &format!("coils.{key}"), cause))
}

/// What each group of a file is multiplied by, given its largest current there.
fn factors(keys: &Coils, groups: &[String], largest: &[f64]) -> Result<Vec<f64>, Diagnostic> {
    let (key, wanted) = match (&keys.factors, &keys.currents, keys.current) {
        (None, None, None) => return Ok(vec![1.0; groups.len()]),
        (Some(factors), None, None) => ("coils.factors", factors.clone()),
        (None, Some(currents), None) => {
            ("coils.currents", currents.iter().map(|current| current.0).collect())
        }
        (None, None, Some(current)) => ("coils.current", vec![current.0; groups.len()]),
        _ => {
            return Err(
                Diagnostic::error("give only one of `factors`, `currents` and `current`").at("coils", "")
            );
        }
    };
    ensure_one_for_each_group(wanted.len(), groups.iter().map(String::as_str)).map_err(|cause| {
        Diagnostic::error(format!("`{key}` has the wrong length")).at(key, "").note(cause)
    })?;
    let factor = |(group, wanted): (usize, f64)| {
        let factor = if keys.factors.is_some() || wanted == 0.0 { wanted } else { wanted / largest[group] };
        let cause =
            if wanted.is_finite() { "the file gives it no current to scale" } else { "it must be finite" };
        let refuse = || Diagnostic::error(format!("group {} cannot be scaled", group + 1)).at(key, cause);
        factor.is_finite().then_some(factor).ok_or_else(refuse)
    };
    wanted.into_iter().enumerate().map(factor).collect()
}

fn whole_machine(distinct: CoilSet, keys: &mut Coils) -> Result<CoilSet, Diagnostic> {
    let has_currents = keys.factors.is_some() || keys.currents.is_some() || keys.current.is_some();
    let Some(periods) = keys.periods.filter(|_| has_currents) else {
        return Err(Diagnostic::error("a Fourier table holds neither currents nor symmetry")
            .at("coils.file", format!("it has {} coils", distinct.coils.len()))
            .help("add `periods`, and `currents` with one for each coil"));
    };
    let is_mirrored = *keys.stellarator_symmetric.get_or_insert(true);
    distinct.repeated(periods, is_mirrored).map_err(|cause| Diagnostic::error(cause).at("coils.periods", ""))
}

fn ensure_sound(active: &[Coil]) -> Result<(), Diagnostic> {
    let is_too_far =
        |coil: &Coil| coil.shape.points(16).into_iter().any(|point| norm(point) > check::FARTHEST);
    let message = if active.is_empty() {
        return Err(Diagnostic::error("no coil carries a current")
            .at("coils", "")
            .help("give `file`, `torsatron`, `circles` or `polylines`, and a current that is not zero"));
    } else if active.iter().any(|coil| coil.current.abs() > check::STRONGEST) {
        format!("a current is past the limit of {:e} A", check::STRONGEST)
    } else if active.iter().any(is_too_far) {
        format!("a coil lies past the limit of {:e} m", check::FARTHEST)
    } else {
        return Ok(());
    };
    Err(Diagnostic::error(message).at("coils", ""))
}

/// The ring that holds the coils, without flat rings about the z axis, which lie farther out than those that
/// enclose the plasma, and without wires that close a circuit far away.
fn bore(coils: &[Coil]) -> Ring {
    let outlines: Vec<Vec<[f64; 2]>> =
        coils.iter().map(|coil| coil.shape.points(64).into_iter().map(r_and_z).collect()).collect();
    let reach = 8.0 * quantile(outlines.iter().flatten().map(|&[r, z]| r.hypot(z)), 0.5);
    let near = |outline: &Vec<[f64; 2]>| {
        Ring::around(outline.iter().copied().filter(|&[r, z]| r.hypot(z) <= reach || reach == 0.0))
    };
    let rings: Vec<Ring> = outlines.iter().filter_map(near).collect();
    let encloses = |ring: &&Ring| ring.sides().iter().all(|&side| side > 0.05 * ring.r[1]);
    let corners = |ring: &Ring| [[ring.r[0], ring.z[0]], [ring.r[1], ring.z[1]]];
    Ring::around(rings.iter().filter(encloses).flat_map(corners)).unwrap_or_else(|| {
        let radius = rings.iter().flat_map(corners).map(|[r, z]| r.hypot(z)).fold(0.0, f64::max);
        Ring { r: [0.0, 2.0 * radius], z: [-radius, radius] }
    })
}
