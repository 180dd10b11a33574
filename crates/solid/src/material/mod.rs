//! Materials. Each is only its energy: the element routines differentiate it for stresses and stiffness.
//!
//! `laws` holds the energies, written in the measures of `strain`; `spectral` gives Ogden's its derivatives.
//! `named` and `typed` read a case's materials, and refuse impossible ones.

mod laws;
mod named;
mod spectral;
mod strain;
mod typed;

use fieldsmith_study::Diagnostic;

pub use self::laws::{Law, volumetric_energy};
pub use self::strain::{Symmetric, VOIGT, volume_change};
use crate::case::MaterialCase;
use crate::formulas::Constants;

/// What kernels are compiled for. Materials of one kind differ only in their numbers.
#[derive(Clone, Debug, PartialEq)]
pub struct Kind {
    /// The energy, apart from K/2 (J − 1)².
    pub law: Law,
    /// Whether K/2 (J − 1)² is added.
    pub has_bulk_term: bool,
    /// Whether that term takes the mean of J over a hex8 cell, which keeps it from locking.
    pub mean_dilatation: bool,
}

/// A valid material.
#[derive(Clone, Debug)]
pub struct Material {
    /// Its energy.
    pub kind: Kind,
    /// K, or 0 without that term, and then the parameters of the law.
    pub numbers: Vec<f64>,
    /// The shear modulus at rest.
    pub shear_modulus: f64,
    /// The bulk modulus at rest.
    pub bulk_modulus: f64,
}

impl Material {
    /// Reads the table at a key path.
    pub fn new(case: &MaterialCase, path: &str, constants: &mut Constants) -> Result<Self, Diagnostic> {
        let mut material = match (case.model, &case.energy) {
            (Some(model), None) => named::read(model, case, path, constants)?,
            (None, Some(energy)) => typed::read(energy, case, path, constants)?,
            _ => {
                return Err(Diagnostic::error("a material needs either `model` or `energy`")
                    .at(path, "")
                    .help("write, for example, { model = \"stvk\", E = 2000, nu = 0.3 }"));
            }
        };
        let kind = &mut material.kind;
        if case.mean_dilatation == Some(true) && !kind.has_bulk_term {
            return Err(Diagnostic::error("mean dilatation needs a material with a bulk modulus `K`")
                .at(format!("{path}.mean_dilatation"), ""));
        }
        kind.mean_dilatation = case.mean_dilatation.unwrap_or(kind.has_bulk_term);
        Ok(material)
    }

    /// St. Venant-Kirchhoff with Young's modulus and Poisson's ratio.
    pub fn st_venant_kirchhoff(young: f64, poisson: f64) -> Self {
        let [shear, lambda] = named::lame(young, poisson);
        Self::without_bulk_term(Law::StVenantKirchhoff, shear, lambda)
    }

    fn without_bulk_term(law: Law, shear_modulus: f64, lambda: f64) -> Self {
        Self {
            kind: Kind { law, has_bulk_term: false, mean_dilatation: false },
            numbers: vec![0.0, shear_modulus, lambda],
            shear_modulus,
            bulk_modulus: lambda + 2.0 / 3.0 * shear_modulus,
        }
    }

    /// The bulk modulus over the shear modulus.
    pub fn incompressibility(&self) -> f64 {
        self.bulk_modulus / self.shear_modulus
    }
}
