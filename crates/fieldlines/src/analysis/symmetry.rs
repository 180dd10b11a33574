//! How many periods a field really has.

use std::f64::consts::TAU;

use fieldsmith_study::units::significant;
use fieldsmith_study::{Diagnostic, Error};

use crate::engine::Engine;
use crate::field::{Extras, Field};
use crate::magnet::Magnet;
use crate::space::{Point, Ring, distance, in_plane, norm, quantile, spaced, turned};

/// Periods are looked for up to this number where nobody claims any.
const MOST_GUESSED_PERIODS: usize = 20;

/// Coil files with six or seven digits differ from period to period by less than this share of B.
const ROUNDING: f64 = 1e-5;

#[derive(Clone, Copy, Debug)]
pub struct Symmetry {
    /// What the case or the file claims, or else what was found.
    pub nominal: usize,
    /// The largest divisor of that which the field bears out.
    pub verified: usize,
    /// The change of B from one nominal period to the next, as a share of it.
    pub mismatch: f64,
}

impl Symmetry {
    /// Also gives a typical |B|.
    pub fn measure(engine: &Engine, field: &Field, magnet: &Magnet) -> Result<(Self, f64), Error> {
        let (symmetry, strength) = Self::against(magnet.periods, engine, field, &magnet.bore)?;
        Ok((Self { verified: if magnet.is_periodic { symmetry.verified } else { 1 }, ..symmetry }, strength))
    }

    /// The same for any field, and the periods that are claimed for it.
    pub fn against(
        claimed: Option<usize>,
        engine: &Engine,
        field: &Field,
        bore: &Ring,
    ) -> Result<(Self, f64), Error> {
        let candidates: Vec<usize> = match claimed {
            Some(claimed) => (1..=claimed).filter(|periods| claimed % periods == 0).collect(),
            None => (1..=MOST_GUESSED_PERIODS).collect(),
        };
        let probes = probes(bore);
        let shifted = |&periods: &usize| probes.iter().map(move |&probe| turned(probe, TAU / periods as f64));
        let points: Vec<Point> = candidates.iter().flat_map(shifted).collect();
        let readings = field.read::<f64>(engine, &points, Extras::default())?;
        let first = &readings[..probes.len()];
        let strength = quantile(first.iter().map(|reading| norm(reading.b)), 0.5);

        let mismatches = candidates.iter().zip(readings.chunks(probes.len())).map(|(&periods, later)| {
            let changes = first.iter().zip(later).map(|(first, later)| {
                distance(turned(first.b, TAU / periods as f64), later.b)
                    / norm(first.b).max(strength).max(1e-300)
            });
            // The few probes beside a wire magnify the rounding of its points.
            (periods, quantile(changes, 0.85))
        });
        let mismatches: Vec<(usize, f64)> = mismatches.collect();
        let holds = |&&(_, mismatch): &&(usize, f64)| mismatch < ROUNDING || matches!(field, Field::Table(_));
        let found = mismatches.iter().rfind(holds).copied().unwrap_or((1, 0.0));
        let (nominal, mismatch) = if claimed.is_some() { mismatches[mismatches.len() - 1] } else { found };
        Ok((Self { nominal, verified: found.0, mismatch }, strength))
    }

    /// In f32 the sum's own rounding hides a faint mismatch.
    pub fn warning(&self, is_single: bool) -> Option<Diagnostic> {
        let Self { nominal, verified, mismatch } = *self;
        let warning = if verified != nominal {
            Diagnostic::warning(format!(
                "the field does not have {nominal} periods, and is taken to have {verified}"
            ))
        } else if mismatch > 0.01 * ROUNDING && !is_single {
            Diagnostic::warning(format!(
                "the field's {nominal} periods differ slightly, which is taken for rounding"
            ))
            .help("if it is an error field, set `coils.periodic = false`")
        } else {
            return None;
        };
        let note =
            format!("from one period to the next it changes by {} of itself", significant(mismatch, 2));
        Some(warning.at("coils", "").note(note))
    }
}

/// Points in the middle of the bore, all round the torus, at angles that no symmetry favours.
fn probes(bore: &Ring) -> Vec<Point> {
    const GOLDEN_ANGLE: f64 = 2.399963229728653;
    let middle = |range| [1, 2].map(|third| spaced(range, third, 4));
    let centres = Ring { r: middle(bore.r), z: middle(bore.z) }.centres([8, 8]);
    centres
        .into_iter()
        .enumerate()
        .map(|(index, centre)| in_plane(centre, GOLDEN_ANGLE * index as f64))
        .collect()
}
