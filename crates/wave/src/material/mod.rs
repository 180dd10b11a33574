//! Kelvin-Voigt materials, in which stress is stiffness times strain plus viscosity times its rate. In an
//! isotropic one, stress = lambda tr(e) I + 2 mu e + eta_lambda tr(e') I + 2 eta_mu e'.

mod loss;
mod moduli;
mod orthotropy;
mod palette;
mod table;

use std::ops::RangeInclusive;

use fieldsmith_kernel::Axis;
use fieldsmith_study::Diagnostic;
use fieldsmith_study::keys::{inapplicable, positive};
use fieldsmith_study::units::{Density, Speed, Viscosity};

pub use self::loss::Loss;
pub use self::moduli::Moduli;
use self::orthotropy::Orthotropy;
pub use self::palette::{Label, Palette, VACUUM, WALL};
use crate::case::{self};

/// Densities and speeds, in SI, whose products and ratios stay within the range of f32.
pub const USABLE: RangeInclusive<f64> = 1e-6..=1e6;

/// From this `vs` over `vp` upward, the bulk modulus is not positive: sqrt(3) / 2.
pub const HIGHEST_SPEED_RATIO: f64 = 0.866_025_403_784_438_6;

/// In SI units.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Material {
    pub name: String,
    pub density: f64,
    /// The speeds without loss. Where they depend on direction, the fastest P wave's and the slowest S wave's.
    pub vp: f64,
    pub vs: f64,
    /// Of an isotropic material.
    pub eta_lambda: f64,
    pub eta_mu: f64,
    pub orthotropy: Option<Box<Orthotropy>>,
}

impl Material {
    /// Reads the keys at `table`. Loss that is given at a frequency is left to be applied.
    fn read(name: &str, given: &case::Material, table: &str) -> Result<(Self, Option<Loss>), Diagnostic> {
        let path = |key: &str| format!("{table}.{key}");
        if name == "vacuum" {
            return Err(
                Diagnostic::error("`vacuum` cannot be redefined").at_key(table, "choose another name")
            );
        }
        let usable = |key: &str, value: f64| {
            positive(value, &path(key)).map_err(|error| error.help("for empty space, use `vacuum`"))?;
            let error = Diagnostic::error(format!("`{key}` of {name} is out of range"));
            let error = error.at(path(key), "it must lie between 1e-6 and 1e6 in SI units");
            if USABLE.contains(&value) { Ok(value) } else { Err(error) }
        };
        let density = usable("density", given.density.0)?;
        let mut material = Self { name: name.to_owned(), density, ..Self::default() };
        if let Some(orthotropy) = Orthotropy::read(name, given, table)? {
            for (key, is_given, reason) in [
                ("vp", given.vp.is_some(), "the stiffness sets the speeds"),
                ("vs", given.vs.is_some(), "the stiffness sets the speeds"),
                ("eta_lambda", given.eta_lambda.is_some(), "an orthotropic material takes `qp` and `qs`"),
                ("eta_mu", given.eta_mu.is_some(), "an orthotropic material takes `qp` and `qs`"),
            ] {
                inapplicable(is_given, &path(key), reason)?;
            }
            material.orthotropy = Some(Box::new(orthotropy));
            material.take_speeds_from_stiffness();
            if !(USABLE.contains(&material.vp) && USABLE.contains(&material.vs)) {
                let error = Diagnostic::error(format!("the stiffness of {name} is out of range"));
                return Err(error.at_key(table, "its speeds must lie between 1e-6 and 1e6 m/s"));
            }
        } else {
            let needed =
                || Diagnostic::error(format!("{name} needs `vp`")).at(table, "or else its stiffness");
            material.vp = usable("vp", given.vp.ok_or_else(needed)?.0)?;
            material.vs = given.vs.unwrap_or_default().0;
            material.eta_lambda = given.eta_lambda.unwrap_or_default().0;
            material.eta_mu = given.eta_mu.unwrap_or_default().0;
            material.refuse_if_unstable(table)?;
        }
        let loss = Loss::read(given, table)?;
        if let Some(key) = loss.as_ref().and_then(Loss::shear_key) {
            inapplicable(!material.is_solid(), &path(key), "a fluid carries no S waves")?;
        }
        Ok((material, loss))
    }

    fn refuse_if_unstable(&self, table: &str) -> Result<(), Diagnostic> {
        let (name, highest_vs) = (&self.name, self.vp * HIGHEST_SPEED_RATIO);
        if let Some((key, _)) = [("vs", self.vs), ("eta_mu", self.eta_mu)].iter().find(|entry| entry.1 < 0.0)
        {
            return Err(negative(key, table));
        }
        if self.vs >= highest_vs {
            return Err(Diagnostic::error(format!("`vs` of {name} is too high for its `vp`"))
                .at(format!("{table}.vs"), format!("it must be below {}", Speed(highest_vs)))
                .note("from √3/2 of `vp` upward, the bulk modulus is not positive"));
        }
        if self.has_negative_bulk_viscosity() {
            return Err(Diagnostic::error(format!("the bulk viscosity of {name} is negative"))
                .at(
                    format!("{table}.eta_lambda"),
                    format!("it must be at least {}", Viscosity(-self.eta_mu / 1.5)),
                )
                .note("bulk viscosity is eta_lambda + 2 eta_mu / 3; a negative one would amplify waves"));
        }
        Ok(())
    }

    fn has_negative_bulk_viscosity(&self) -> bool {
        3.0 * self.eta_lambda + 2.0 * self.eta_mu < 0.0
    }

    fn take_speeds_from_stiffness(&mut self) {
        if let Some(Orthotropy { survey, .. }) = self.orthotropy.as_deref() {
            [self.vp, self.vs] =
                [survey.fastest_p, survey.slowest_s].map(|modulus| (modulus / self.density).sqrt());
        }
    }

    /// Of an isotropic material.
    pub fn mu(&self) -> f64 {
        self.density * self.vs * self.vs
    }

    /// Of an isotropic material.
    pub fn lambda(&self) -> f64 {
        self.density * self.vp * self.vp - 2.0 * self.mu()
    }

    pub fn elastic(&self) -> Moduli {
        match &self.orthotropy {
            Some(orthotropy) => orthotropy.elastic,
            None if self.is_matter() => Moduli::isotropic(self.lambda(), self.mu()),
            None => Moduli::default(),
        }
    }

    pub fn viscous(&self) -> Moduli {
        let isotropic = || Moduli::isotropic(self.eta_lambda, self.eta_mu);
        self.orthotropy.as_ref().map_or_else(isotropic, |orthotropy| orthotropy.viscous)
    }

    pub fn impedance(&self) -> f64 {
        self.density * self.vp
    }

    /// Whether waves travel in it, as they do not in vacuum or the wall.
    pub fn is_matter(&self) -> bool {
        self.vp > 0.0
    }

    pub fn is_solid(&self) -> bool {
        self.vs > 0.0
    }

    pub fn is_lossy(&self) -> bool {
        self.viscous() != Moduli::default()
    }

    pub fn slowest_speed(&self) -> f64 {
        if self.is_solid() { self.vs } else { self.vp }
    }

    pub fn slowest_p_speed(&self) -> f64 {
        self.orthotropy.as_ref().map_or(self.vp, |own| (own.survey.slowest_p / self.density).sqrt())
    }

    /// Whether some wave's energy and phase travel opposite ways along an axis.
    pub fn has_backward_waves(&self, axis: Axis) -> bool {
        self.orthotropy.as_ref().is_some_and(|own| own.survey.runs_backward[axis.index()])
    }

    /// The modulus and viscosity that relate the mean normal stress over some axes to the stretch along one.
    pub fn bulk(&self, axes: &[Axis], along: Axis) -> (f64, f64) {
        let mean = |moduli: Moduli| {
            axes.iter().map(|axis| moduli.normal[axis.index()][along.index()]).sum::<f64>()
                / axes.len() as f64
        };
        (mean(self.elastic()), mean(self.viscous()))
    }

    /// The longest stable time step at second order: the smaller, for P and S waves, of
    ///
    /// sqrt(dt0² + tau²) - tau, with dt0 = h / (c sqrt(dimensions)) and tau = viscosity / modulus.
    ///
    /// It is rearranged so that it also holds for a viscous fluid, which has no shear modulus.
    pub fn stable_step(&self, spacing: f64, axes: &[Axis]) -> f64 {
        let limit = |speed: f64, viscosity: f64| {
            let stiffest = axes.len() as f64 / (spacing * spacing);
            let diffusion = stiffest * viscosity / self.density;
            1.0 / (diffusion + diffusion.hypot(speed * stiffest.sqrt()))
        };
        match self.orthotropy.as_deref() {
            Some(Orthotropy { elastic, viscous, .. }) => {
                limit((elastic.along_diagonal(axes) / self.density).sqrt(), viscous.along_diagonal(axes))
            }
            None => limit(self.vp, self.eta_lambda + 2.0 * self.eta_mu).min(limit(self.vs, self.eta_mu)),
        }
    }
}

fn negative(key: &str, table: &str) -> Diagnostic {
    Diagnostic::error(format!("`{key}` must not be negative"))
        .at(format!("{table}.{key}"), "this is negative")
}

/// The keys of an isotropic material.
impl From<&Material> for case::Material {
    fn from(material: &Material) -> Self {
        Self {
            density: Density(material.density),
            vp: Some(Speed(material.vp)),
            vs: Some(Speed(material.vs)),
            eta_lambda: Some(Viscosity(material.eta_lambda)),
            eta_mu: Some(Viscosity(material.eta_mu)),
            ..Self::default()
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_viscous_fluid_is_limited_by_diffusion() {
        let honey = Material { density: 1400.0, vp: 1e-3, eta_mu: 10.0, ..Material::default() };
        // The explicit limit for diffusivity D in 2-D is h² / (4 D), and P waves see twice eta_mu.
        let expected = 1e-8 / (4.0 * 20.0 / 1400.0);
        assert!((honey.stable_step(1e-4, &[Axis::X, Axis::Z]) / expected - 1.0).abs() < 1e-6);
    }
}
