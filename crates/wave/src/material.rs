//! Kelvin-Voigt materials: stress = lambda tr(e) I + 2 mu e + eta_lambda tr(e') I + 2 eta_mu e'.

use std::collections::BTreeMap;
use std::ops::{Index, RangeInclusive};

use fieldsmith_study::units::{Density, Speed, Viscosity};
use fieldsmith_study::{Diagnostic, quote_key};

use crate::case::{self, positive};

/// A material's number in its [`Palette`].
pub type Label = u16;

/// Nothing at all. Its faces with any material are free surfaces.
pub const VACUUM: Label = 0;

/// What lies beyond an absorber: a body too heavy to move, along which materials slide.
pub const WALL: Label = 1;

/// Name, density in kg/m³, and P and S speeds in m/s, at room temperature. docs/wave.md gives the sources.
const LIBRARY: [(&str, f64, f64, f64); 14] = [
    ("acrylic", 1180.0, 2730.0, 1430.0),
    ("air", 1.2, 343.0, 0.0),
    ("aluminium", 2700.0, 6320.0, 3130.0),
    ("brass", 8100.0, 4370.0, 2100.0),
    ("copper", 8900.0, 4700.0, 2260.0),
    ("fused_quartz", 2200.0, 5930.0, 3750.0),
    ("glycerine", 1260.0, 1920.0, 0.0),
    ("inconel", 8250.0, 5720.0, 3020.0),
    ("lead", 11400.0, 2160.0, 700.0),
    ("nickel", 8800.0, 5630.0, 2960.0),
    ("stainless_steel", 7910.0, 5790.0, 3100.0),
    ("steel", 7850.0, 5900.0, 3230.0),
    ("titanium", 4540.0, 6240.0, 3215.0),
    ("water", 1000.0, 1480.0, 0.0),
];

/// Densities and speeds, in SI, whose products and ratios stay within the range of f32.
const USABLE: RangeInclusive<f64> = 1e-6..=1e6;

/// In SI units. The speeds are those without loss.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Material {
    pub name: String,
    pub density: f64,
    pub vp: f64,
    pub vs: f64,
    pub eta_lambda: f64,
    pub eta_mu: f64,
}

impl Material {
    fn new(name: &str, given: &case::Material) -> Result<Self, Diagnostic> {
        let table = format!("materials.{}", quote_key(name));
        let path = |key: &str| format!("{table}.{key}");
        let (vs, eta_lambda, eta_mu) = (given.vs.0, given.eta_lambda.0, given.eta_mu.0);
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
        let (density, vp) = (usable("density", given.density.0)?, usable("vp", given.vp.0)?);
        for (key, value) in [("vs", vs), ("eta_mu", eta_mu)] {
            if value < 0.0 {
                let error = Diagnostic::error(format!("`{key}` must not be negative"));
                return Err(error.at(path(key), "this is negative"));
            }
        }
        let highest_vs = vp * 0.75_f64.sqrt();
        if vs >= highest_vs {
            return Err(Diagnostic::error(format!("`vs` of {name} is too high for its `vp`"))
                .at(path("vs"), format!("it must be below {}", Speed(highest_vs)))
                .note("from √3/2 of `vp` upward, the bulk modulus is not positive"));
        }
        if 3.0 * eta_lambda + 2.0 * eta_mu < 0.0 {
            return Err(Diagnostic::error(format!("the bulk viscosity of {name} is negative"))
                .at(path("eta_lambda"), format!("it must be at least {}", Viscosity(-eta_mu / 1.5)))
                .note("bulk viscosity is eta_lambda + 2 eta_mu / 3; a negative one would amplify waves"));
        }
        Ok(Self { name: name.to_owned(), density, vp, vs, eta_lambda, eta_mu })
    }

    pub fn mu(&self) -> f64 {
        self.density * self.vs * self.vs
    }

    pub fn lambda(&self) -> f64 {
        self.density * self.vp * self.vp - 2.0 * self.mu()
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
        self.eta_lambda != 0.0 || self.eta_mu != 0.0
    }

    pub fn slowest_speed(&self) -> f64 {
        if self.is_solid() { self.vs } else { self.vp }
    }

    /// The modulus and viscosity that relate the mean normal stress in some dimensions to the dilatation.
    pub fn bulk(&self, dimensions: usize) -> (f64, f64) {
        let share = 2.0 / dimensions as f64;
        (self.lambda() + share * self.mu(), self.eta_lambda + share * self.eta_mu)
    }

    /// The longest stable time step: the smaller, for P and S waves, of
    ///
    /// sqrt(dt0² + tau²) - tau, with dt0 = h / (c sqrt(dimensions)) and tau = viscosity / modulus.
    ///
    /// It is rearranged so that it also holds for a viscous fluid, which has no shear modulus.
    pub fn stable_step(&self, spacing: f64, dimensions: usize) -> f64 {
        let limit = |speed: f64, viscosity: f64| {
            let stiffest = dimensions as f64 / (spacing * spacing);
            let diffusion = stiffest * viscosity / self.density;
            1.0 / (diffusion + diffusion.hypot(speed * stiffest.sqrt()))
        };
        limit(self.vp, self.eta_lambda + 2.0 * self.eta_mu).min(limit(self.vs, self.eta_mu))
    }
}

/// The materials of a case, by label.
#[derive(Clone, Debug)]
pub struct Palette {
    materials: Vec<Material>,
    labels: BTreeMap<String, Label>,
}

impl Palette {
    /// The case's own materials, and the built-in ones that they do not hide.
    pub fn new(given: &BTreeMap<String, case::Material>) -> Result<Self, Diagnostic> {
        const MOST: usize = 60_000;
        if given.len() > MOST {
            let error = Diagnostic::error(format!("a case may have at most {MOST} materials"));
            return Err(error.at_key("materials", format!("there are {}", given.len())));
        }
        let vacuum = Material { name: "vacuum".into(), ..Material::default() };
        let mut materials = vec![vacuum, Material { density: f64::INFINITY, ..Material::default() }];
        for (name, material) in given {
            materials.push(Material::new(name, material)?);
        }
        for (name, density, vp, vs) in LIBRARY.into_iter().filter(|entry| !given.contains_key(entry.0)) {
            materials.push(Material { name: name.into(), density, vp, vs, ..Material::default() });
        }
        let named = (0..).zip(&materials).filter(|&(label, _)| label != WALL);
        let labels = named.map(|(label, material)| (material.name.clone(), label)).collect();
        Ok(Self { materials, labels })
    }

    /// The label of the material that the case names at `path`.
    pub fn find(&self, name: &str, path: &str) -> Result<Label, Diagnostic> {
        self.labels.get(name).copied().ok_or_else(|| {
            Diagnostic::error(format!("there is no material `{name}`"))
                .at(path, "neither built in nor defined under `materials`")
                .suggest(name, self.labels.keys().map(String::as_str))
        })
    }
}

impl Index<Label> for Palette {
    type Output = Material;

    fn index(&self, label: Label) -> &Material {
        &self.materials[usize::from(label)]
    }
}

impl From<&Material> for case::Material {
    fn from(material: &Material) -> Self {
        Self {
            density: Density(material.density),
            vp: Speed(material.vp),
            vs: Speed(material.vs),
            eta_lambda: Viscosity(material.eta_lambda),
            eta_mu: Viscosity(material.eta_mu),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn built_in_materials_have_plausible_poisson_ratios() {
        let palette = Palette::new(&BTreeMap::new()).unwrap();
        for material in palette.materials.iter().filter(|material| material.is_solid()) {
            let poisson = material.lambda() / (2.0 * (material.lambda() + material.mu()));
            // Fused quartz, at 0.17, and lead, at 0.44, are the extremes among common solids.
            assert!((0.15..0.45).contains(&poisson), "{}: {poisson}", material.name);
        }
    }

    #[test]
    fn a_viscous_fluid_is_limited_by_diffusion() {
        let honey = Material { density: 1400.0, vp: 1e-3, eta_mu: 10.0, ..Material::default() };
        // The explicit limit for diffusivity D in 2-D is h² / (4 D), and P waves see twice eta_mu.
        let expected = 1e-8 / (4.0 * 20.0 / 1400.0);
        assert!((honey.stable_step(1e-4, 2) / expected - 1.0).abs() < 1e-6);
    }
}
