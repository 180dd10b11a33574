//! The keys of materials.

use std::borrow::Cow;
use std::f64::consts::LN_10;

use fieldsmith_study::units::{Density, Frequency, Length, Pressure, Speed, Viscosity};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::value::StrDeserializer;
use serde::de::{self, Unexpected, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// A material: isotropic with `vp` and `vs`, or orthotropic with stiffness constants, where 1, 2 and 3 are x, y
/// and z.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "WaveMaterial")]
pub struct Material {
    /// Mass per volume.
    pub density: Density,
    /// The speed of P (longitudinal) waves without loss. An isotropic material needs it.
    pub vp: Option<Speed>,
    /// The speed of S (shear) waves without loss. It must be below √3/2 of `vp`. Default 0, which is a fluid.
    pub vs: Option<Speed>,
    /// In place of the speeds, the stiffness of an orthotropic material along x.
    pub c11: Option<Pressure>,
    /// The stiffness along y, which is needed in 3-D.
    pub c22: Option<Pressure>,
    /// The stiffness along z.
    pub c33: Option<Pressure>,
    /// The coupling of x and y, which is needed in 3-D.
    pub c12: Option<Pressure>,
    /// The coupling of x and z.
    pub c13: Option<Pressure>,
    /// The coupling of y and z, which is needed in 3-D.
    pub c23: Option<Pressure>,
    /// The shear stiffness in the plane of y and z, which is needed in 3-D.
    pub c44: Option<Pressure>,
    /// The shear stiffness in the plane of x and z.
    pub c55: Option<Pressure>,
    /// The shear stiffness in the plane of x and y, which is needed in 3-D.
    pub c66: Option<Pressure>,
    /// The same constants as a 6 × 6 matrix, in Voigt's order: xx, yy, zz, yz, xz, xy.
    pub stiffness: Option<Box<[[Pressure; 6]; 6]>>,
    /// In place of quality factors, the Kelvin-Voigt viscosity that goes with Lamé's λ. The bulk viscosity,
    /// `eta_lambda` + ⅔ `eta_mu`, must not be negative. Default 0.
    pub eta_lambda: Option<Viscosity>,
    /// The Kelvin-Voigt shear viscosity. Default 0.
    pub eta_mu: Option<Viscosity>,
    /// The quality factor of P waves at `loss_frequency`. By default, `qs`, or else no loss.
    pub qp: Option<f64>,
    /// The quality factor of S waves at `loss_frequency`. By default, `qp`, or else no loss.
    pub qs: Option<f64>,
    /// In place of `qp`, the decay of the amplitude of P waves, such as "0.05 dB/mm" or "6 Np/m".
    pub attenuation_p: Option<Attenuation>,
    /// In place of `qs`, the decay of the amplitude of S waves.
    pub attenuation_s: Option<Attenuation>,
    /// The frequency at which the quality factors or attenuations hold. By default, that of the signal.
    pub loss_frequency: Option<Frequency>,
}

/// Holds the decay of a wave's amplitude along its path, in Np/m.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Attenuation(pub f64);

impl Attenuation {
    /// In nepers.
    pub const DECIBEL: f64 = LN_10 / 20.0;

    fn parse(text: &str) -> Option<Self> {
        let (level, length) = text.split_once('/')?;
        let mut units = [("dB", Self::DECIBEL), ("Np", 1.0)].into_iter();
        let (number, nepers) =
            units.find_map(|(unit, nepers)| Some((level.trim_end().strip_suffix(unit)?, nepers)))?;
        let length = format!("1 {length}");
        let Length(length) = Length::deserialize(StrDeserializer::<de::value::Error>::new(&length)).ok()?;
        let value = number.trim().parse::<f64>().ok()? * nepers / length;
        value.is_finite().then_some(Self(value))
    }
}

impl<'de> Deserialize<'de> for Attenuation {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Reader;
        impl Visitor<'_> for Reader {
            type Value = Attenuation;

            fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.write_str("an attenuation with its unit, such as \"0.05 dB/mm\" or \"6 Np/m\"")
            }

            fn visit_str<E: de::Error>(self, text: &str) -> Result<Attenuation, E> {
                Attenuation::parse(text).ok_or_else(|| E::invalid_value(Unexpected::Str(text), &self))
            }
        }
        deserializer.deserialize_any(Reader)
    }
}

impl Serialize for Attenuation {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&format!("{:?} Np/m", self.0))
    }
}

impl JsonSchema for Attenuation {
    fn schema_name() -> Cow<'static, str> {
        "Attenuation".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({
            "description": "Takes decibels or nepers over a length, such as \"0.05 dB/mm\" or \"6 Np/m\".",
            "type": "string",
        })
    }
}
