//! Measures of strain. Each is a departure from rest, formed so that neither it nor its derivatives cancel
//! at small strains, as they would if they went through C or its invariants.

use std::array::from_fn;

use fieldsmith_kernel::Value;

/// The row and column of each entry of a [`Symmetric`].
pub const VOIGT: [(usize, usize); 6] = [(0, 0), (1, 1), (2, 2), (0, 1), (1, 2), (0, 2)];

/// A symmetric tensor: xx, yy, zz, xy, yz, xz.
#[derive(Clone, Copy, Debug)]
pub struct Symmetric(pub [Value; 6]);

impl Symmetric {
    /// C − I, from a Green strain whose shears are doubled.
    pub fn from_strain(strain: &[Value]) -> Self {
        Self(from_fn(|k| if k < 3 { 2.0 * strain[k] } else { strain[k] }))
    }

    /// All nine entries.
    pub fn rows(self) -> [[Value; 3]; 3] {
        let [xx, yy, zz, xy, yz, xz] = self.0;
        [[xx, xy, xz], [xy, yy, yz], [xz, yz, zz]]
    }

    /// Whether I plus this tensor is positive definite, with a determinant above 0.01.
    pub fn is_far_from_collapse(self) -> Value {
        let [xx, yy, _, xy, ..] = self.0;
        xx.gt(-1.0) & ((1.0 + xx) * (1.0 + yy)).gt(xy * xy) & squared_volume_change(self).gt(-0.99)
    }

    pub(super) fn trace(self) -> Value {
        self.0[0] + self.0[1] + self.0[2]
    }

    pub(super) fn second_invariant(self) -> Value {
        let [xx, yy, zz, xy, yz, xz] = self.0;
        xx * yy + yy * zz + zz * xx - xy * xy - yz * yz - xz * xz
    }

    pub(super) fn determinant(self) -> Value {
        let [xx, yy, zz, xy, yz, xz] = self.0;
        xx * (yy * zz - yz * yz) + xy * (2.0 * yz * xz - xy * zz) - yy * xz * xz
    }

    /// a · (this tensor) a
    pub(super) fn along(self, a: &[Value]) -> Value {
        let term = |(entry, (i, j)): (Value, (usize, usize))| {
            entry * if i == j { a[i] * a[i] } else { 2.0 * a[i] * a[j] }
        };
        self.0.into_iter().zip(VOIGT).map(term).sum()
    }
}

/// det C − 1, from C − I.
pub(super) fn squared_volume_change(stretch: Symmetric) -> Value {
    stretch.trace() + (stretch.second_invariant() + stretch.determinant())
}

/// J − 1, from C − I.
pub fn volume_change(stretch: Symmetric) -> Value {
    let squared = squared_volume_change(stretch);
    let volume = (1.0 + squared).sqrt();
    (squared / (1.0 + volume)).with_slopes(&[(squared, 0.5 / volume)])
}

/// x − ln(1 + x)
pub(super) fn log_shortfall(x: Value) -> Value {
    let series = x * x * (0.5 - x * (1.0 / 3.0 - x * (0.25 - x * 0.2)));
    fieldsmith_kernel::select(x.abs().lt(1e-3), series, x - x.ln_1p()).with_slopes(&[(x, x / (1.0 + x))])
}

/// The isochoric part of C, which is (1 + growth) (I + deviator).
pub(super) struct Isochoric {
    deviator: Symmetric,
    growth: Value,
}

impl Isochoric {
    /// From C − I.
    pub fn new(stretch: Symmetric) -> Self {
        let mean = stretch.trace() * (1.0 / 3.0);
        let scale = 1.0 / (1.0 + mean);
        let deviator = Symmetric(from_fn(|k| scale * if k < 3 { stretch.0[k] - mean } else { stretch.0[k] }));
        // det(I + deviator) − 1, whose power −1/3 makes the determinant 1.
        let change = deviator.second_invariant() + deviator.determinant();
        let root = (1.0 + change).cbrt();
        let growth = -change / (root * (1.0 + root + root * root));
        Self { deviator, growth: growth.with_slopes(&[(change, (-1.0 / 3.0) / (root * (1.0 + change)))]) }
    }

    /// Ī₁ − 3
    pub fn first(&self) -> Value {
        3.0 * self.growth
    }

    /// Ī₂ − 3
    pub fn second(&self) -> Value {
        let squared = self.growth * (2.0 + self.growth);
        3.0 * squared + (1.0 + squared) * self.deviator.second_invariant()
    }

    /// C̄ − I
    pub fn stretch(&self) -> Symmetric {
        let scaled = self.deviator.0.map(|entry| (1.0 + self.growth) * entry);
        Symmetric(from_fn(|k| if k < 3 { scaled[k] + self.growth } else { scaled[k] }))
    }
}
