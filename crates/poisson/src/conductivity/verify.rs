//! Specimens whose conductivity is known without this solver.

use fieldsmith_kernel::{Axis, Precision};
use fieldsmith_study::{Context, Error, Verification};

use super::{Specimen, measure};

/// 60 × 7 × 5 voxels, in layers three thick across x.
pub fn laminate(contrast: f64) -> Specimen {
    Specimen::from_fn(&[60, 7, 5], |[x, ..]| if x / 3 % 2 == 1 { contrast } else { 1.0 })
}

/// 33 × 31 × 5 voxels, through which one path of 483 winds along x. It has a dead end, and beside it lie a
/// sealed cavity and a pocket that touches only the inlet.
pub fn maze() -> Specimen {
    Specimen::from_fn(&[33, 31, 5], |voxel| match voxel {
        [x @ 2..=30, _, 1] if x % 2 == 0 => 1.0,
        [x, 30, 1] if x % 4 == 1 || x == 0 => 1.0,
        [x, 0, 1] if x % 4 == 3 || x == 32 => 1.0,
        [10, 15, 2..=3] | [20..=22, 5..=7, 3] | [0..=3, 20, 3] => 1.0,
        _ => 0.0,
    })
}

/// A square of half the side, centred in one of conductivity 1.
pub fn square(side: usize, conductivity: f64) -> Specimen {
    let is_inside = |position| (side / 4..3 * side / 4).contains(&position);
    Specimen::from_fn(&[side; 2], |[x, _, z]| if is_inside(x) && is_inside(z) { conductivity } else { 1.0 })
}

/// Four squares, two of them of conductivity 1.
pub fn checkerboard(side: usize, conductivity: f64) -> Specimen {
    Specimen::from_fn(
        &[side; 2],
        |[x, _, z]| if (2 * x < side) == (2 * z < side) { conductivity } else { 1.0 },
    )
}

/// A sphere that takes 0.3 of the volume, centred in a cube of conductivity 1.
pub fn sphere(side: usize, conductivity: f64) -> Specimen {
    let radius = (0.3 * 0.75 / std::f64::consts::PI).cbrt();
    Specimen::from_fn(&[side; 3], |voxel| {
        let square: f64 =
            voxel.iter().map(|&position| ((position as f64 + 0.5) / side as f64 - 0.5).powi(2)).sum();
        if square <= radius * radius { conductivity } else { 1.0 }
    })
}

/// The checks of `fieldsmith verify`. Values of seven digits are those of the same scheme, solved by SuperLU or PyAMG.
pub(super) fn all(context: &Context) -> Result<Vec<Verification>, Error> {
    // Rounding the potential to f32 adds about 1e-15 × contrast × side² to the dissipation.
    let (contrast, limit) = if context.precision == Precision::F32 { (1e2, 1e-5) } else { (1e6, 1e-7) };
    let checks = [
        ("layers in series", laminate(contrast), Axis::X, 2.0 / (1.0 + 1.0 / contrast), limit),
        ("layers in parallel", laminate(contrast), Axis::Y, (1.0 + contrast) / 2.0, limit),
        ("a maze with dead ends", maze(), Axis::X, 33.0 / (155.0 * 483.0), limit),
        ("a poorly conducting square", square(64, 1e-6), Axis::X, 0.576_014_7, 10.0 * limit),
        ("a checkerboard", checkerboard(64, 10.0), Axis::Z, 3.081_674_5, 10.0 * limit),
        ("an insulating sphere", sphere(64, 0.0), Axis::Z, 0.598_362_4, 10.0 * limit),
    ];
    let compare = |(name, specimen, axis, exact, limit): (&str, Specimen, Axis, f64, f64)| {
        let error = (measure(&specimen, axis, context)?.conductivity / exact - 1.0).abs();
        Ok(Verification { name: name.to_owned(), error, limit })
    };
    checks.into_iter().map(compare).collect()
}
