//! What happens at one quadrature point. Matrices are nine values row by row, and symmetric tensors six.

use std::array::from_fn;

use fieldsmith_kernel::{Matrix3, Value, gradient, select};

use crate::material::{Kind, Symmetric, VOIGT, volume_change, volumetric_energy};

/// How the parent cell maps to the undeformed one.
#[derive(Clone, Copy)]
pub struct Geometry {
    /// ∂ξ/∂X
    inverse: Matrix3,
    /// The volume that the point stands for.
    pub volume: Value,
}

impl Geometry {
    /// From ∂X/∂ξ and the quadrature weight.
    pub fn new(jacobian: Matrix3, weight: Value) -> Self {
        Self { inverse: jacobian.inverse(), volume: weight * jacobian.determinant() }
    }

    pub fn from_slice(values: &[Value]) -> Self {
        Self { inverse: Matrix3::from_slice(values), volume: values[9] }
    }

    pub fn to_vec(self) -> Vec<Value> {
        [self.inverse.to_vec(), vec![self.volume]].concat()
    }

    /// H = ∂u/∂X, from ∂u/∂ξ.
    pub fn gradient(self, slopes: Matrix3) -> Matrix3 {
        slopes * self.inverse
    }

    /// w P (∂ξ/∂X)ᵀ, whose product with the slopes of a node's function is the force on that node.
    pub fn flux(self, piola: Matrix3) -> Matrix3 {
        piola * (self.inverse.transpose() * self.volume)
    }
}

/// F = I + H
pub fn deformation(gradient: Matrix3) -> Matrix3 {
    Matrix3::from_fn(|i, j| if i == j { 1.0 + gradient[i][j] } else { gradient[i][j] })
}

/// E = (H + Hᵀ + HᵀH)/2, with its shears doubled. FᵀF − I would lose small strains. Each entry is given its
/// slopes, which are those of F.
pub fn strain(gradient: Matrix3) -> Vec<Value> {
    let (h, f) = (gradient, deformation(gradient));
    let entry = |(i, j): (usize, usize)| {
        let product = (0..3).map(|k| h[k][i] * h[k][j]);
        let slopes = |i: usize, j: usize| (0..3).map(move |k| (h[k][i], f[k][j]));
        if i == j {
            return (h[i][i] + 0.5 * product.sum::<Value>()).with_slopes(&slopes(i, i).collect::<Vec<_>>());
        }
        let shear: Value = [h[i][j], h[j][i]].into_iter().chain(product).sum();
        shear.with_slopes(&slopes(i, j).chain(slopes(j, i)).collect::<Vec<_>>())
    };
    VOIGT.map(entry).into()
}

/// J − 1
pub fn dilatation(strain: &[Value]) -> Value {
    volume_change(Symmetric::from_strain(strain))
}

/// What the last step of Newton's method added to a point's strain and volume, beyond the part that is linear in it.
///
/// A straight step cannot turn a cell without stretching it. In rubber and in slender parts, the stress of that
/// stretch dwarfs the true one and spoils the next tangent. Leaving it out of the tangent is Newton's method on a mixed
/// form, which takes far longer steps to the same answer (the mixed integration point strategy).
#[derive(Clone, Copy)]
pub struct Overshoot {
    strain: [Value; 6],
    pub volume: Value,
}

impl Overshoot {
    /// From H, and the step in H that led to it.
    pub fn new(gradient: Matrix3, step: Matrix3) -> Self {
        let square = step.transpose() * step;
        let excess = VOIGT.map(|(i, j)| if i == j { 0.5 * square[i][j] } else { square[i][j] });
        // Without its excess, a wild step might leave a strain that no deformation has.
        let rest: Vec<Value> =
            strain(gradient).into_iter().zip(excess).map(|(whole, excess)| whole - excess).collect();
        let is_possible = Symmetric::from_strain(&rest).is_far_from_collapse();
        Self {
            strain: excess.map(|excess| select(is_possible, excess, 0.0)),
            volume: (deformation(gradient) - step).dot(step.cofactor()) + step.determinant(),
        }
    }
}

/// A material, with its numbers.
pub struct Medium<'a> {
    pub kind: &'a Kind,
    pub numbers: Vec<Value>,
}

impl Medium<'_> {
    pub fn bulk_modulus(&self) -> Value {
        self.numbers[0]
    }

    /// W. Under mean dilatation, the bulk term takes the cell's mean of J − 1.
    pub fn energy(&self, strain: &[Value], mean: Option<Value>) -> Value {
        let energy = self.kind.law.energy(strain, &self.numbers[1..]);
        if !self.kind.has_bulk_term {
            return energy;
        }
        energy + volumetric_energy(self.bulk_modulus(), mean.unwrap_or_else(|| dilatation(strain)))
    }

    /// S = ∂W/∂E. Under mean dilatation, the cell's one pressure works on each point's change of volume.
    pub fn stress(&self, strain: &[Value], mean: Option<Value>, overshoot: Option<Overshoot>) -> Vec<Value> {
        let bulk = |change: Value| volumetric_energy(self.bulk_modulus(), change);
        let energy = |strain: &[Value]| {
            let felt: [Value; 6] =
                from_fn(|k| overshoot.map_or(strain[k], |over| strain[k] - over.strain[k]));
            let (energy, change) = (self.kind.law.energy(&felt, &self.numbers[1..]), dilatation(strain));
            match mean {
                Some(mean) => energy + gradient(&[mean], |mean| bulk(mean[0])).1[0] * change,
                None if self.kind.has_bulk_term => {
                    energy + bulk(overshoot.map_or(change, |over| change - over.volume))
                }
                None => energy,
            }
        };
        gradient(strain, energy).1
    }
}

/// P = F S
pub fn piola(gradient: Matrix3, stress: &[Value]) -> Matrix3 {
    deformation(gradient) * Matrix3(Symmetric(from_fn(|k| stress[k])).rows())
}

/// σ = P Fᵀ / J, and then J.
pub fn cauchy(gradient: Matrix3, stress: &[Value]) -> Vec<Value> {
    let deformation = deformation(gradient);
    let volume = deformation.determinant();
    let cauchy = piola(gradient, stress) * deformation.transpose() / volume;
    VOIGT.iter().map(|&(i, j)| cauchy[i][j]).chain([volume]).collect()
}
