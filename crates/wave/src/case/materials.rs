//! The keys of materials.

use fieldsmith_study::units::{Density, Speed, Viscosity};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// An isotropic Kelvin-Voigt material.
#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "WaveMaterial")]
pub struct Material {
    /// Mass per volume.
    pub density: Density,
    /// The speed of P waves without loss.
    pub vp: Speed,
    /// The speed of S waves without loss; 0, the default, for a fluid.
    #[serde(default)]
    pub vs: Speed,
    /// The viscosity that goes with Lamé's lambda. Bulk viscosity is eta_lambda + 2 eta_mu / 3.
    #[serde(default)]
    pub eta_lambda: Viscosity,
    /// Shear viscosity.
    #[serde(default)]
    pub eta_mu: Viscosity,
}
