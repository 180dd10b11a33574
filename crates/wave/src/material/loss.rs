//! Loss given at one frequency, and the viscosities that have it.
//!
//! With 1 / Q = omega viscosity / modulus = tan(delta), a wave of lossless speed c decays by
//!
//! (omega / c) sqrt(cos(delta)) sin(delta / 2)
//!
//! nepers a metre, which for a high Q is omega / (2 c Q).

use std::f64::consts::{FRAC_PI_3, TAU};

use fieldsmith_study::Diagnostic;
use fieldsmith_study::keys::{inapplicable, positive};
use fieldsmith_study::units::{Frequency, significant};

use super::{Material, Moduli};
use crate::case::{self, Attenuation};

/// The decay peaks at this delta, and so at Q = 1 / sqrt(3).
const LARGEST_ANGLE: f64 = FRAC_PI_3;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Measure {
    Quality(f64),
    Attenuation(f64),
}

/// The keys of loss in one table.
#[derive(Clone, Debug, PartialEq)]
pub struct Loss {
    /// Of P and S waves, each with its key.
    measures: [Option<(Measure, &'static str)>; 2],
    pub frequency: Option<f64>,
    pub table: String,
}

impl Loss {
    pub fn read(given: &case::Material, table: &str) -> Result<Option<Self>, Diagnostic> {
        let path = |key: &str| format!("{table}.{key}");
        let measure = |quality: Option<f64>, attenuation: Option<Attenuation>, keys: [&'static str; 2]| {
            let reason = format!("`{}` gives the same loss", keys[0]);
            inapplicable(quality.is_some() && attenuation.is_some(), &path(keys[1]), &reason)?;
            match (quality, attenuation) {
                (Some(quality), _) => {
                    Ok(Some((Measure::Quality(positive(quality, &path(keys[0]))?), keys[0])))
                }
                (_, Some(Attenuation(..0.0))) => Err(super::negative(keys[1], table)),
                (_, given) => Ok(given.map(|Attenuation(nepers)| (Measure::Attenuation(nepers), keys[1]))),
            }
        };
        let measures = [
            measure(given.qp, given.attenuation_p, ["qp", "attenuation_p"])?,
            measure(given.qs, given.attenuation_s, ["qs", "attenuation_s"])?,
        ];
        let Some(&(_, key)) = measures.iter().flatten().next() else {
            let reason = "it goes with `qp`, `qs`, `attenuation_p` or `attenuation_s`";
            return inapplicable(given.loss_frequency.is_some(), &path("loss_frequency"), reason)
                .map(|()| None);
        };
        for (viscosity, is_given) in
            [("eta_lambda", given.eta_lambda.is_some()), ("eta_mu", given.eta_mu.is_some())]
        {
            inapplicable(is_given, &path(viscosity), &format!("`{key}` gives the loss already"))?;
        }
        let frequency = given.loss_frequency.map(|Frequency(hertz)| positive(hertz, &path("loss_frequency")));
        Ok(Some(Self { measures, frequency: frequency.transpose()?, table: table.to_owned() }))
    }

    /// The key that gives the loss of S waves, if one does.
    pub fn shear_key(&self) -> Option<&'static str> {
        self.measures[1].map(|(_, key)| key)
    }

    /// Sets the viscosities of a material. In an orthotropic one, attenuations are those along z.
    pub fn apply(&self, material: &mut Material, frequency: f64) -> Result<(), Diagnostic> {
        let (omega, elastic) = (TAU * frequency, material.elastic());
        let moduli = [elastic.normal[2][2], elastic.shear[1]];
        let tangent = |wave: usize| {
            let Some((measure, key)) = self.measures[wave].filter(|_| moduli[wave] > 0.0) else {
                return Ok(None);
            };
            let wavenumber = omega / (moduli[wave] / material.density).sqrt();
            let tangent = match measure {
                Measure::Quality(quality) => Some(quality.recip()).filter(|&own| own <= LARGEST_ANGLE.tan()),
                Measure::Attenuation(nepers) => loss_angle(nepers / wavenumber).map(f64::tan),
            };
            tangent.map(Some).ok_or_else(|| {
                let most = significant(1e-3 * wavenumber * decay(LARGEST_ANGLE) / Attenuation::DECIBEL, 3);
                Diagnostic::error(format!("no viscosity makes {} this lossy", material.name)).at(
                    format!("{}.{key}", self.table),
                    format!("at {}, the most is {most} dB/mm, where Q is 0.58", Frequency(frequency)),
                )
            })
        };
        let (p, s): (Option<f64>, Option<f64>) = (tangent(0)?, tangent(1)?);
        // Viscosity over modulus.
        let [p, s] = [p.or(s), s.or(p)].map(|tangent| tangent.unwrap_or(0.0) / omega);
        if let Some(orthotropy) = &mut material.orthotropy {
            let normal = elastic.normal.map(|row| row.map(|modulus| p * modulus));
            orthotropy.viscous = Moduli { normal, shear: elastic.shear.map(|modulus| s * modulus) };
            return Ok(());
        }
        material.eta_mu = s * moduli[1];
        material.eta_lambda = p * moduli[0] - 2.0 * material.eta_mu;
        if material.has_negative_bulk_viscosity() {
            let highest = significant(0.75 * moduli[0] / (omega * material.eta_mu), 3);
            let key = self.measures[0].map_or("qp", |(_, key)| key);
            return Err(Diagnostic::error(format!(
                "P waves lose too little in {} for its S waves",
                material.name
            ))
            .at(format!("{}.{key}", self.table), format!("their Q must not exceed {highest}"))
            .note("P waves shear too; with less loss than that, compression would amplify them"));
        }
        Ok(())
    }
}

/// In nepers to a radian of the lossless wave.
fn decay(angle: f64) -> f64 {
    angle.cos().sqrt() * (0.5 * angle).sin()
}

fn loss_angle(wanted: f64) -> Option<f64> {
    let halve = |[low, high]: [f64; 2], _| {
        let middle = 0.5 * (low + high);
        if decay(middle) <= wanted { [middle, high] } else { [low, middle] }
    };
    (wanted <= decay(LARGEST_ANGLE)).then(|| (0..80).fold([0.0, LARGEST_ANGLE], halve)[0])
}
