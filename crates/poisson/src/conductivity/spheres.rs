//! A specimen of random, overlapping spheres.

use fieldsmith_kernel::{Axis, Grid};
use fieldsmith_study::{Context, Diagnostic};

use super::case::Spheres;
use super::specimen::{Phase, Specimen, admit_size, conductivity};

/// The number of spheres grows without bound as the porosity falls to zero.
const LEAST_POROSITY: f64 = 0.01;

pub fn generate(given: &Spheres, context: &Context) -> Result<Specimen, Diagnostic> {
    let refuse = |key: &str, rule: &str| {
        Err(Diagnostic::error(format!("`{key}` must {rule}")).at(format!("spheres.{key}"), ""))
    };
    if !(2..=3).contains(&given.cells.len()) || given.cells.contains(&0) {
        return refuse("cells", "list two or three positive counts");
    }
    let grid = Grid::new(&given.cells);
    admit_size(&grid, context, "spheres.cells", "give fewer cells")?;
    let shortest = given.cells.iter().fold(usize::MAX, |shortest, &count| shortest.min(count));
    if !(1.0..=shortest as f64).contains(&given.radius) {
        return refuse("radius", &format!("lie between 1 and {shortest} voxels, the shortest side"));
    }
    if !(LEAST_POROSITY..=1.0).contains(&given.porosity) {
        return refuse("porosity", &format!("lie between {LEAST_POROSITY} and 1"));
    }
    let phase = |name: &str, value, key: &str| {
        let conductivity = conductivity(value, &format!("spheres.{key}"))?;
        Ok(Phase { name: name.to_owned(), conductivity, is_pore: key == "outside" })
    };
    let phases = vec![phase("pores", given.outside, "outside")?, phase("spheres", given.inside, "inside")?];

    let (mut indices, mut pores) = (vec![0; grid.cells()], grid.cells());
    let mut random = fastrand::Rng::with_seed(given.seed.into());
    while pores as f64 > given.porosity * grid.cells() as f64 {
        // Centres fall outside too, so that the walls cut through a uniform medium.
        let centre = Axis::ALL.map(|axis| match grid.axes().contains(&axis) {
            true => random.f64() * (grid.extents()[axis.index()] as f64 + 2.0 * given.radius) - given.radius,
            false => 0.5,
        });
        pores -= paint(&mut indices, grid.extents(), centre, given.radius);
    }
    let specimen = Specimen::of_phases(grid, [1.0; 3], indices, phases);
    specimen.admit_contrast("spheres")?;
    Ok(specimen)
}

/// Marks the voxels whose centres lie in a sphere, and counts those that were not marked before.
fn paint(indices: &mut [u16], extents: [usize; 3], centre: [f64; 3], radius: f64) -> usize {
    let near = |axis: usize| {
        (centre[axis] - radius) as usize..((centre[axis] + radius).ceil() as usize).min(extents[axis])
    };
    let square = |axis: usize, voxel: usize| (voxel as f64 + 0.5 - centre[axis]).powi(2);
    let mut painted = 0;
    for (z, y) in near(2).flat_map(|z| near(1).map(move |y| (z, y))) {
        for x in near(0).filter(|&x| square(0, x) + square(1, y) + square(2, z) <= radius * radius) {
            let index = &mut indices[(z * extents[1] + y) * extents[0] + x];
            painted += usize::from(*index == 0);
            *index = 1;
        }
    }
    painted
}
