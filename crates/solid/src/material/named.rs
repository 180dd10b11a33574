//! Reads the parameters of the built-in models.

use fieldsmith_study::Diagnostic;
use fieldsmith_study::field::Expression;
use fieldsmith_study::units::significant;

use super::{Kind, Law, Material};
use crate::case::{MaterialCase, Model};
use crate::formulas::Constants;
use crate::vector::{length, scaled};

/// The most terms of Ogden's model, and the most families of fibres.
const MOST_TERMS: usize = 6;

/// μ and λ.
pub fn lame(young: f64, poisson: f64) -> [f64; 2] {
    [young / (2.0 * (1.0 + poisson)), young * poisson / ((1.0 + poisson) * (1.0 - 2.0 * poisson))]
}

pub fn read(
    model: Model,
    case: &MaterialCase,
    path: &str,
    constants: &mut Constants,
) -> Result<Material, Diagnostic> {
    let by_young = case.young.is_some() || case.nu.is_some();
    let keys: &[&str] = match model {
        Model::Stvk | Model::NeoHookeLog | Model::NeoHooke if by_young => &["E", "nu"],
        Model::Stvk if case.mu.is_none() && case.lambda.is_none() => &["E", "nu"],
        Model::Stvk | Model::NeoHookeLog => &["mu", "lambda"],
        Model::NeoHooke => &["mu", "K"],
        Model::MooneyRivlin => &["C10", "C01", "K"],
        Model::Yeoh => &["C10", "C20", "C30", "K"],
        Model::Ogden => &["mu", "alpha", "K"],
        Model::Hgo => &["mu", "K", "k1", "k2", "kappa", "fibres"],
    };
    let takes = format!("this material takes `{}`", keys.join("`, `"));
    if let Some(key) = case.given_parameters().find(|key| !keys.contains(key)) {
        let error = Diagnostic::error(format!("`{key}` has no meaning here"));
        return Err(error.at_key(format!("{path}.{key}"), takes));
    }
    let is_optional = |key: &str| matches!(key, "C20" | "C30" | "kappa");
    let is_missing = |key: &str| !is_optional(key) && case.given_parameters().all(|given| given != key);
    if let Some(key) = keys.iter().find(|key| is_missing(key)) {
        return Err(Diagnostic::error(format!("`{path}` needs `{key}`")).at(path, takes));
    }
    Reader { case, path, constants }.material(model, by_young)
}

struct Reader<'a> {
    case: &'a MaterialCase,
    path: &'a str,
    constants: &'a mut Constants,
}

impl Reader<'_> {
    fn material(&mut self, model: Model, by_young: bool) -> Result<Material, Diagnostic> {
        let case = self.case;
        let (law, parameters, shear_modulus) = match model {
            Model::Stvk | Model::NeoHookeLog => {
                let [mu, lambda] = if by_young { self.lame()? } else { self.mu_and_lambda()? };
                let law = if model == Model::Stvk { Law::StVenantKirchhoff } else { Law::NeoHookeLog };
                return Ok(Material::without_bulk_term(law, mu, lambda));
            }
            Model::NeoHooke => {
                let mu = if by_young { self.lame()?[0] } else { self.mu()? };
                (Law::NeoHooke, vec![mu], mu)
            }
            Model::MooneyRivlin => {
                let (c10, c01) = (self.number("C10", &case.c10)?, self.number("C01", &case.c01)?);
                self.require("C10", c10 + c01 > 0.0, "the shear modulus, 2 (C10 + C01), must be positive")?;
                (Law::MooneyRivlin, vec![c10, c01], 2.0 * (c10 + c01))
            }
            Model::Yeoh => {
                let c10 = self.positive("C10", &case.c10)?;
                let higher = [self.number("C20", &case.c20)?, self.number("C30", &case.c30)?];
                (Law::Yeoh, vec![c10, higher[0], higher[1]], 2.0 * c10)
            }
            Model::Ogden => self.ogden()?,
            Model::Hgo => self.fibres()?,
        };
        let bulk_modulus = match by_young {
            true => self.lame().map(|[mu, lambda]| lambda + 2.0 / 3.0 * mu)?,
            false => self.positive("K", &case.bulk)?,
        };
        Ok(Material {
            kind: Kind { law, has_bulk_term: true, mean_dilatation: false },
            numbers: [vec![bulk_modulus], parameters].concat(),
            shear_modulus,
            bulk_modulus,
        })
    }

    fn lame(&mut self) -> Result<[f64; 2], Diagnostic> {
        let (young, poisson) = (self.positive("E", &self.case.young)?, self.number("nu", &self.case.nu)?);
        self.require(
            "nu",
            -1.0 < poisson && poisson < 0.5,
            "Poisson's ratio must lie above -1 and below 0.5",
        )?;
        Ok(lame(young, poisson))
    }

    fn mu_and_lambda(&mut self) -> Result<[f64; 2], Diagnostic> {
        let (mu, lambda) = (self.mu()?, self.number("lambda", &self.case.lambda)?);
        let least = -2.0 / 3.0 * mu;
        let rule = format!("the bulk modulus is positive only above {}", significant(least, 4));
        self.require("lambda", lambda > least, &rule).map(|()| [mu, lambda])
    }

    fn mu(&mut self) -> Result<f64, Diagnostic> {
        let terms = self.case.mu.as_ref().map_or(&[][..], |mu| &mu.0);
        self.require("mu", terms.len() == 1, "this model takes one number, not a list")?;
        self.positive("mu", &terms.first().cloned())
    }

    fn ogden(&mut self) -> Result<(Law, Vec<f64>, f64), Diagnostic> {
        let case = self.case;
        let [mu, alpha] = [("mu", &case.mu), ("alpha", &case.alpha)].map(|(key, terms)| {
            let terms = terms.iter().flat_map(|terms| &terms.0);
            let path = |term| format!("{}.{key}[{term}]", self.path);
            terms.zip(0..).map(|(value, term)| self.constants.number(value, &path(term))).collect()
        });
        let (mu, alpha): (Result<Vec<f64>, Diagnostic>, _) = (mu, alpha);
        let (mu, alpha) = (mu?, alpha?);
        self.require("mu", (1..=MOST_TERMS).contains(&mu.len()), &format!("give 1 to {MOST_TERMS} terms"))?;
        self.require("alpha", alpha.len() == mu.len(), "give as many exponents as `mu` has terms")?;
        self.require("alpha", !alpha.contains(&0.0), "no exponent may be zero")?;
        let shear_modulus = mu.iter().sum();
        self.require("mu", shear_modulus > 0.0, "their sum is the shear modulus, and must be positive")?;
        let terms = mu.iter().zip(alpha).flat_map(|(&mu, alpha)| [mu, alpha]).collect();
        Ok((Law::Ogden(mu.len()), terms, shear_modulus))
    }

    fn fibres(&mut self) -> Result<(Law, Vec<f64>, f64), Diagnostic> {
        let case = self.case;
        let (mu, k1) = (self.mu()?, self.number("k1", &case.k1)?);
        let (k2, kappa) = (self.positive("k2", &case.k2)?, self.number("kappa", &case.kappa)?);
        self.require("k1", k1 >= 0.0, "it must not be negative")?;
        self.require("kappa", (0.0..=1.0 / 3.0).contains(&kappa), "it must lie between 0 and 1/3")?;
        let fibres = case.fibres.as_deref().unwrap_or_default();
        let rule = format!("give 1 to {MOST_TERMS} directions");
        self.require("fibres", (1..=MOST_TERMS).contains(&fibres.len()), &rule)?;
        let mut parameters = vec![mu, k1, k2, kappa];
        for (family, fibre) in fibres.iter().enumerate() {
            let key = format!("fibres[{family}]");
            let direction = self.constants.vector(fibre, &format!("{}.{key}", self.path))?;
            self.require(&key, length(direction).is_normal(), "a direction needs a length")?;
            parameters.extend(scaled(direction, length(direction).recip()));
        }
        Ok((Law::HolzapfelGasserOgden(fibres.len()), parameters, mu))
    }

    /// Zero if it is left out.
    fn number(&mut self, key: &str, value: &Option<Expression>) -> Result<f64, Diagnostic> {
        value.as_ref().map_or(Ok(0.0), |value| self.constants.number(value, &format!("{}.{key}", self.path)))
    }

    fn positive(&mut self, key: &str, value: &Option<Expression>) -> Result<f64, Diagnostic> {
        let number = self.number(key, value)?;
        self.require(key, number > 0.0, "it must be positive").map(|()| number)
    }

    fn require(&self, key: &str, holds: bool, rule: &str) -> Result<(), Diagnostic> {
        let path = format!("{}.{key}", self.path);
        holds.then_some(()).ok_or_else(|| Diagnostic::error(format!("`{path}` is impossible")).at(path, rule))
    }
}
