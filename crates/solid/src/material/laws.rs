//! Strain energies, per unit of reference volume.

use fieldsmith_kernel::formula::Formula;
use fieldsmith_kernel::{Value, select};

use super::spectral::sum_over_eigenvalues;
use super::strain::{Isochoric, Symmetric, log_shortfall, squared_volume_change, volume_change};

/// The variables of a typed energy, before its parameters.
pub(super) const INVARIANTS: [&str; 6] = ["I1", "I2", "I3", "I1bar", "I2bar", "J"];

/// An energy, with the parameters that it takes.
#[derive(Clone, Debug, PartialEq)]
pub enum Law {
    /// μ, λ
    StVenantKirchhoff,
    /// μ, λ
    NeoHookeLog,
    /// μ
    NeoHooke,
    /// C10, C01
    MooneyRivlin,
    /// C10, C20, C30
    Yeoh,
    /// μ and α of so many terms
    Ogden(usize),
    /// μ, k1, k2, κ, and so many unit fibres
    HolzapfelGasserOgden(usize),
    /// The formula's value at rest, and then its parameters
    Typed(Box<TypedEnergy>),
}

/// Typed energies see Ī₁ and Ī₂ this much above their true values. Roots of Ī₁ − 3, as in Van der Waals's model, then
/// have finite derivatives at rest.
pub(super) const CLEARANCE: f64 = 1e-13;

/// An energy from a case.
#[derive(Clone, Debug)]
pub struct TypedEnergy {
    /// In the invariants and the parameters.
    pub(super) formula: Formula,
    /// All the text that the formula came from, by which two are compared.
    pub(super) source: Vec<String>,
}

impl PartialEq for TypedEnergy {
    fn eq(&self, other: &Self) -> bool {
        self.source == other.source
    }
}

impl Law {
    /// Its name, for people.
    pub fn name(&self) -> &'static str {
        match self {
            Self::StVenantKirchhoff => "St. Venant-Kirchhoff",
            Self::NeoHookeLog => "logarithmic neo-Hookean",
            Self::NeoHooke => "neo-Hookean",
            Self::MooneyRivlin => "Mooney-Rivlin",
            Self::Yeoh => "Yeoh",
            Self::Ogden(_) => "Ogden",
            Self::HolzapfelGasserOgden(_) => "Holzapfel-Gasser-Ogden",
            Self::Typed(_) => "a typed energy",
        }
    }

    /// The energy at a Green strain whose shears are doubled.
    pub fn energy(&self, strain: &[Value], parameters: &[Value]) -> Value {
        let stretch = Symmetric::from_strain(strain);
        match (self, parameters) {
            (Self::StVenantKirchhoff, &[mu, lambda]) => st_venant_kirchhoff(strain, mu, lambda),
            (Self::NeoHookeLog, &[mu, lambda]) => neo_hooke_log(stretch, mu, lambda),
            (Self::NeoHooke, &[mu]) => 0.5 * mu * Isochoric::new(stretch).first(),
            (Self::MooneyRivlin, &[c10, c01]) => {
                let isochoric = Isochoric::new(stretch);
                c10 * isochoric.first() + c01 * isochoric.second()
            }
            (Self::Yeoh, &[c10, c20, c30]) => {
                let first = Isochoric::new(stretch).first();
                first * (c10 + first * (c20 + first * c30))
            }
            (Self::Ogden(_), terms) => ogden(stretch, terms),
            (Self::HolzapfelGasserOgden(_), &[mu, k1, k2, kappa, ref fibres @ ..]) => {
                let isochoric = Isochoric::new(stretch);
                let family = |fibre| fibre_energy(&isochoric, fibre, [k1, k2, kappa]);
                0.5 * mu * isochoric.first() + fibres.chunks(3).map(family).sum::<Value>()
            }
            (Self::Typed(energy), &[at_rest, ref own @ ..]) => {
                energy.formula.trace(&[&invariants(stretch), own].concat()) - at_rest
            }
            _ => unreachable!("a material has the parameters of its law"),
        }
    }
}

/// K/2 (J − 1)²
pub fn volumetric_energy(bulk_modulus: Value, volume_change: Value) -> Value {
    bulk_modulus * half_square(volume_change)
}

/// x²/2, whose derivative costs nothing.
fn half_square(x: Value) -> Value {
    (0.5 * x * x).with_slopes(&[(x, x)])
}

/// λ/2 (tr E)² + μ E:E
fn st_venant_kirchhoff(strain: &[Value], mu: Value, lambda: Value) -> Value {
    let squares = |entries: &[Value]| entries.iter().copied().map(half_square).sum::<Value>();
    let (normal, shear) = strain.split_at(3);
    lambda * half_square(normal.iter().copied().sum()) + 2.0 * mu * squares(normal) + mu * squares(shear)
}

/// μ/2 (tr C − 3) − μ ln J + λ/2 (ln J)², with the first-order parts of its first two terms cancelled.
fn neo_hooke_log(stretch: Symmetric, mu: Value, lambda: Value) -> Value {
    let change = squared_volume_change(stretch);
    let higher = stretch.second_invariant() + stretch.determinant();
    0.5 * mu * (log_shortfall(change) - higher) + 0.25 * lambda * half_square(change.ln_1p())
}

/// Σ 2μ/α² (λ₁^α + λ₂^α + λ₃^α − 3). The stretches' logarithms sum to zero, so taking α ln λ from each power
/// changes nothing but the rounding.
fn ogden(stretch: Symmetric, terms: &[Value]) -> Value {
    sum_over_eigenvalues(Isochoric::new(stretch).stretch(), |eigenvalue| {
        let log_stretch = 0.5 * eigenvalue.ln_1p();
        let term = |term: &[Value]| {
            let (mu, alpha) = (term[0], term[1]);
            let exponent = alpha * log_stretch;
            let rise = exponent.exp_m1();
            let rise = rise.with_slopes(&[(exponent, 1.0 + rise)]);
            let series = exponent * exponent * (0.5 + exponent * (1.0 / 6.0 + exponent * (1.0 / 24.0)));
            let beyond_linear = select(exponent.abs().lt(1e-4), series, rise - exponent);
            2.0 * mu / (alpha * alpha) * beyond_linear.with_slopes(&[(exponent, rise)])
        };
        terms.chunks(2).map(term).sum()
    })
}

/// k1/(2 k2) (exp(k2 e²) − 1), with e = max(0, κ (Ī₁ − 3) + (1 − 3κ)(a·C̄a − 1))
fn fibre_energy(isochoric: &Isochoric, fibre: &[Value], [k1, k2, kappa]: [Value; 3]) -> Value {
    let extension = kappa * isochoric.first() + (1.0 - 3.0 * kappa) * isochoric.stretch().along(fibre);
    k1 / (2.0 * k2) * (2.0 * k2 * half_square(extension.max(0.0))).exp_m1()
}

/// The values of [`INVARIANTS`].
fn invariants(stretch: Symmetric) -> [Value; 6] {
    let isochoric = Isochoric::new(stretch);
    [
        3.0 + stretch.trace(),
        3.0 + (2.0 * stretch.trace() + stretch.second_invariant()),
        1.0 + squared_volume_change(stretch),
        (3.0 + CLEARANCE) + isochoric.first(),
        (3.0 + CLEARANCE) + isochoric.second(),
        1.0 + volume_change(stretch),
    ]
}
