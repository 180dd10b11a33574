//! Sets of filamentary coils, in metres and amperes, and the files that hold them.
//!
//! Every reader gives a [`CoilSet`] whose numbers are finite and whose segments have a length. A mirror image
//! is stored with its direction reversed instead of its current negated. The field is the same, and the
//! coils of a group keep one sign, so that programs which scale a group by one of its currents stay right.

mod format;
mod fourier;
mod makegrid;
mod shape;
mod simsopt;
mod solctra;

use std::f64::consts::TAU;

pub use self::format::Format;
pub use self::fourier::read_fourier;
pub use self::makegrid::read_makegrid;
pub use self::shape::{FourierCurve, Shape};
pub use self::simsopt::read_simsopt;
pub use self::solctra::{SOLCTRA_CURRENT, read_solctra, read_starts};

/// The most coils in a set.
pub const MOST_COILS: usize = 100_000;
/// The most points, Fourier modes and quadrature nodes in a set, and the most rows in a start file.
pub const MOST_POINTS: usize = 10_000_000;
/// The most field periods.
pub const MOST_PERIODS: usize = 1000;

/// Coils in named groups.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct CoilSet {
    /// The name of each group, in order of first appearance. Names may repeat.
    pub groups: Vec<String>,
    /// Every coil of the machine.
    pub coils: Vec<Coil>,
    /// The number of field periods that the file claims. Nobody has checked that the coils have them.
    pub periods: Option<usize>,
    /// What was odd about the file, as sentences for the user.
    pub warnings: Vec<String>,
}

/// One filament.
#[derive(Clone, Debug, PartialEq)]
pub struct Coil {
    /// Its place in [`CoilSet::groups`].
    pub group: usize,
    /// The current along the direction of the shape. A MAKEGRID file may hold turns instead.
    pub current: f64,
    /// Where the current flows.
    pub shape: Shape,
}

impl CoilSet {
    /// The whole machine from its distinct coils: each is turned about z by 2πk/`periods` and, with
    /// stellarator symmetry, also mirrored to (x, −y, −z). Copies stay in the group of their original.
    pub fn repeated(self, periods: usize, is_stellarator_symmetric: bool) -> Result<Self, String> {
        if !(1..=MOST_PERIODS).contains(&periods) {
            return Err(format!("the number of periods must be from 1 to {MOST_PERIODS}"));
        }
        let copies = periods * (1 + usize::from(is_stellarator_symmetric));
        let points: usize = self.coils.iter().map(|coil| coil.shape.size()).sum();
        ensure_within_limits(copies * self.coils.len(), copies * points)?;
        let mut coils = Vec::new();
        for period in 0..periods {
            let angle = TAU * period as f64 / periods as f64;
            let first = coils.len();
            coils.extend(self.coils.iter().map(|coil| Coil { shape: coil.shape.turned(angle), ..*coil }));
            if is_stellarator_symmetric {
                for index in first..coils.len() {
                    coils.push(Coil { shape: coils[index].shape.mirrored(), ..coils[index] });
                }
            }
        }
        Ok(Self { coils, periods: Some(periods), ..self })
    }

    /// A group's current of the largest size, with its sign: MAKEGRID's `raw_coil_cur`.
    pub fn largest_current(&self, group: usize) -> f64 {
        self.currents(group)
            .fold(0.0, |largest, next| if next.abs() > largest.abs() { next } else { largest })
    }

    fn currents(&self, group: usize) -> impl Iterator<Item = f64> {
        self.coils.iter().filter(move |coil| coil.group == group).map(|coil| coil.current)
    }
}

/// Refuses a wrong count of factors or currents, with a message that lists the groups.
pub fn ensure_one_for_each_group<'a>(
    count: usize,
    groups: impl ExactSizeIterator<Item = &'a str>,
) -> Result<(), String> {
    const MOST_LISTED: usize = 40;
    let needed = groups.len();
    if count == needed {
        return Ok(());
    }
    let listed: Vec<_> =
        (1..=MOST_LISTED).zip(groups).map(|(place, name)| format!("{place} {name}")).collect();
    let rest = if needed > MOST_LISTED { ", …" } else { "" };
    Err(format!(
        "{count} given, but each group needs one and the file has {needed}: {}{rest}",
        listed.join(", ")
    ))
}

fn ensure_within_limits(coils: usize, points: usize) -> Result<(), String> {
    if coils > MOST_COILS || points > MOST_POINTS {
        return Err(format!("this is past the limit of {MOST_COILS} coils and {MOST_POINTS} points"));
    }
    Ok(())
}
