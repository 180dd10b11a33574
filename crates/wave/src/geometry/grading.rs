//! How the volume of some grains is shared among their sizes.
//!
//! Fuller's curve passes a share sqrt(d / largest) through a sieve of size d. Between two sieves of a table the
//! share likewise grows with sqrt(d), so a range of sizes is a table of two.

use fieldsmith_study::Diagnostic;
use fieldsmith_study::keys::{inapplicable, positive};
use fieldsmith_study::units::Length;

use crate::case::Grains;

/// Rising sizes, and the share that passes each: from 0 to 1.
pub struct Grading(Vec<(f64, f64)>);

impl Grading {
    pub fn read(given: &Grains, table: &str) -> Result<Self, Diagnostic> {
        let path = format!("{table}.{}", if given.sieves.is_some() { "sieves" } else { "sizes" });
        inapplicable(
            given.sizes.is_some() && given.sieves.is_some(),
            &path,
            "`sizes` gives the grading already",
        )?;
        let mut sieves: Vec<(f64, f64)> = match (&given.sieves, given.sizes) {
            (Some(sieves), _) => sieves.iter().map(|&(Length(size), passing)| (size, passing)).collect(),
            (_, Some([a, b])) => vec![(a.0.min(b.0), 0.0), (a.0.max(b.0), 1.0)],
            _ => {
                let error = Diagnostic::error("grains need `sizes` or `sieves`");
                return Err(error.at_key(table, "add, say, `sizes = [\"2 mm\", \"16 mm\"]`"));
            }
        };
        sieves.iter().try_for_each(|&(size, _)| positive(size, &path).map(|_| ()))?;
        sieves.sort_by(|a, b| a.0.total_cmp(&b.0));
        let [finest, coarsest] =
            [sieves.first(), sieves.last()].map(|sieve| sieve.map_or(0.0, |sieve| sieve.1));
        let fault = if !sieves.is_sorted_by(|a, b| a.1 <= b.1) {
            "more passes a finer sieve than a coarser one; list what passes, not what is retained"
        } else if coarsest != 1.0 && coarsest != 100.0 {
            "everything must pass the coarsest sieve: 1, or 100 in per cent"
        } else if !(0.0..coarsest).contains(&finest) {
            "the finest sieve must pass less than the coarsest, and no negative share"
        } else {
            // What passes the finest sieve counts as mortar.
            let shares =
                sieves.into_iter().map(|(size, passing)| (size, (passing - finest) / (coarsest - finest)));
            return Ok(Self(shares.collect()));
        };
        Err(Diagnostic::error("this is no grading curve").at(path, fault))
    }

    /// The size that a share of the volume is finer than.
    pub fn size_at(&self, share: f64) -> f64 {
        let share = share.clamp(f64::MIN_POSITIVE, 1.0);
        let above = self.0.partition_point(|&(_, passing)| passing < share);
        let [(fine, low), (coarse, high)] = [self.0[above - 1], self.0[above]];
        let root = fine.sqrt() + (coarse.sqrt() - fine.sqrt()) * (share - low) / (high - low);
        root * root
    }
}
