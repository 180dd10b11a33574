//! Stiffnesses and viscosities whose planes of symmetry are those of the grid, and the waves that they carry.

use std::f64::consts::{FRAC_PI_2, TAU};

use fieldsmith_kernel::Axis;

use crate::domain::Point;

/// In Pa, or in Pa s.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Moduli {
    /// What a stretch along one axis adds to the normal stress along another: c11 to c33.
    pub normal: [[f64; 3]; 3],
    /// In the plane normal to each axis: c44, c55 and c66.
    pub shear: [f64; 3],
}

impl Moduli {
    pub fn isotropic(lambda: f64, mu: f64) -> Self {
        let entry = |row, column| if row == column { lambda + 2.0 * mu } else { lambda };
        Self { normal: [0, 1, 2].map(|row| [0, 1, 2].map(|column| entry(row, column))), shear: [mu; 3] }
    }

    /// In the plane of two different axes.
    pub fn shear_between(&self, a: Axis, b: Axis) -> f64 {
        self.shear[3 - a.index() - b.index()]
    }

    /// Density times the squared frequency of each wave with a wave vector, rising: the eigenvalues of
    /// Christoffel's matrix. In 2-D the one S wave comes twice.
    fn christoffel(&self, wave_vector: Point, dimensions: usize) -> [f64; 3] {
        let k = wave_vector;
        let diagonal = [0, 1, 2].map(|i| {
            (0..3).map(|j| k[j] * k[j] * if i == j { self.normal[i][i] } else { self.shear[3 - i - j] }).sum()
        });
        let across = |i: usize, j: usize| (self.normal[i][j] + self.shear[3 - i - j]) * k[i] * k[j];
        if dimensions == 3 {
            return eigenvalues(diagonal, [across(1, 2), across(0, 2), across(0, 1)]);
        }
        let [xx, _, zz]: Point = diagonal;
        let (mean, radius) = (0.5 * (xx + zz), (0.5 * (xx - zz)).hypot(across(0, 2)));
        [mean - radius, mean - radius, mean + radius]
    }

    /// The modulus of the fastest wave along the diagonal of a cell, which is the first to become unstable.
    pub fn along_diagonal(&self, axes: &[Axis]) -> f64 {
        let diagonal = Axis::ALL.map(|axis| f64::from(axes.contains(&axis)));
        self.christoffel(diagonal, axes.len())[2] / axes.len() as f64
    }
}

/// What the waves of all directions have in common.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Survey {
    /// The moduli, density times speed squared, of the slowest S wave and the slowest and fastest P wave.
    pub slowest_s: f64,
    pub slowest_p: f64,
    pub fastest_p: f64,
    /// Whether, along each axis, the energy of some wave travels against its phase.
    pub runs_backward: [bool; 3],
}

impl Survey {
    pub fn of(stiffness: &Moduli, dimensions: usize) -> Self {
        // Small beside the features of a slowness surface, and large beside rounding near a double root.
        const NUDGE: f64 = 1e-3;
        const ROUNDING: f64 = 1e-7;
        let mut survey = Self { slowest_s: f64::INFINITY, slowest_p: f64::INFINITY, ..Self::default() };
        for direction in octant(dimensions) {
            let moduli @ [slow, _, fast] = stiffness.christoffel(direction, dimensions);
            survey.slowest_s = survey.slowest_s.min(slow);
            survey.slowest_p = survey.slowest_p.min(fast);
            survey.fastest_p = survey.fastest_p.max(fast);
            for axis in (0..3).filter(|&axis| direction[axis] > 0.0) {
                let mut further = direction;
                further[axis] += NUDGE;
                let mut pairs = stiffness.christoffel(further, dimensions).into_iter().zip(moduli);
                survey.runs_backward[axis] |= pairs.any(|(after, before)| after < before - ROUNDING * fast);
            }
        }
        survey
    }
}

/// Unit vectors without negative components, two degrees apart. Symmetry gives the rest.
fn octant(dimensions: usize) -> impl Iterator<Item = Point> {
    const STEPS: u8 = 45;
    let turns = |last: u8| (0..=last).map(|step| (FRAC_PI_2 * f64::from(step) / f64::from(STEPS)).sin_cos());
    let azimuths = turns(if dimensions == 3 { STEPS } else { 0 });
    azimuths.flat_map(move |(y, x)| turns(STEPS).map(move |(sin, cos)| [x * sin, y * sin, cos]))
}

/// Of a symmetric matrix, rising. Each entry off the diagonal is listed by the index that it lacks.
fn eigenvalues(diagonal: Point, [yz, xz, xy]: Point) -> [f64; 3] {
    let mean = diagonal.iter().sum::<f64>() / 3.0;
    let [xx, yy, zz] = diagonal.map(|entry| entry - mean);
    let spread = ((xx * xx + yy * yy + zz * zz + 2.0 * (yz * yz + xz * xz + xy * xy)) / 6.0).sqrt();
    if spread == 0.0 {
        return [mean; 3];
    }
    let determinant = xx * yy * zz + 2.0 * yz * xz * xy - xx * yz * yz - yy * xz * xz - zz * xy * xy;
    let angle = (0.5 * determinant / spread.powi(3)).clamp(-1.0, 1.0).acos() / 3.0;
    [1.0, 2.0, 0.0].map(|thirds| mean + 2.0 * spread * (angle + thirds * TAU / 3.0).cos())
}
