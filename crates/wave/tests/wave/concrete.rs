//! Random concrete, measured on the grid.

use std::f64::consts::PI;

use fieldsmith_study::testing::assert_within;
use fieldsmith_wave::verify::densities;

use crate::cracks::pieces;
use crate::{assert_refused, case, warnings};

const SLAB: &str = r#"
    duration = "20 us"
    signal.frequency = "100 kHz"
    grid = { x = [0, "160 mm"], z = [0, "120 mm"], spacing = "0.25 mm" }
    materials.mortar = { density = 2050, vp = 3950, vs = 2250 }
    materials.granite = { density = 2600, vp = 5400, vs = 3100 }
    boundaries.default = "free"
    probes = [{ position = ["80 mm", 0], width = "20 mm" }]

    [geometry]
    background = "mortar"
    concrete.aggregate = { material = "granite", fraction = 0.55, sizes = ["2 mm", "16 mm"] }
    concrete.pores = { fraction = 0.02, sizes = ["1 mm", "2 mm"] }
"#;

/// The share of the cells in each separate grain of one density.
fn grains(assignments: &[&str], spacing: f64, density: f64) -> Vec<f64> {
    let (cells, counts) = densities(&case(SLAB, assignments), spacing).unwrap();
    let sizes = pieces(cells.iter().map(|&own| own == density).collect(), counts);
    sizes.into_iter().map(|size| size as f64 / cells.len() as f64).collect()
}

#[test]
fn stones_fill_their_fraction_and_follow_their_grading_without_touching() {
    let sieves = "geometry.concrete.aggregate={ material = 'granite', fraction = 0.5, \
                  sieves = [['16 mm', 100], ['8 mm', 76], ['4 mm', 40], ['2 mm', 20]] }";
    let fuller = |size: f64| (size.sqrt() - 2_f64.sqrt()) / (4.0 - 2_f64.sqrt());
    for (keys, fraction, passing) in
        [(&[][..], 0.55, [fuller(4.0), fuller(8.0)]), (&[sieves], 0.5, [0.25, 0.7])]
    {
        // Cells are smaller than the gap, so stones that touched or overlapped would count as one larger.
        let stones = grains(keys, 8e-5, 2600.0);
        let finer =
            |size: f64| stones.iter().filter(|&&share| share < PI / 4.0 * size * size / 19200.0).sum::<f64>();
        assert_within("fraction", (finer(16.0) / fraction - 1.0).abs(), 2e-3);
        for (size, passing) in [4.0, 8.0].into_iter().zip(passing) {
            // One stone of 8 mm is 0.5 % of the aggregate.
            assert_within(&format!("passing {size} mm"), (finer(size) / fraction - passing).abs(), 6e-3);
        }
    }
    assert_within("pores", (grains(&[], 1e-4, 0.0).iter().sum::<f64>() / 0.02 - 1.0).abs(), 1e-2);
}

#[test]
fn spheres_fill_their_fraction_of_a_box() {
    let keys = [
        "grid={ x = [0, 0.04], y = [0, 0.04], z = [0, 0.05] }",
        "geometry.concrete={ z = [0.01, inf], mortar = 'acrylic', gap = 5e-4, \
         aggregate = { material = 'granite', fraction = 0.3, sizes = [3e-3, 12e-3] } }",
    ];
    let stones = grains(&keys, 4e-4, 2600.0);
    assert_within("fraction", (stones.iter().sum::<f64>() / (0.3 * 0.8) - 1.0).abs(), 5e-3);
    assert!(stones.iter().all(|share| share * 80_000.0 < PI / 6.0 * 12_f64.powi(3)));
    assert_eq!(grains(&keys, 4e-4, 2050.0), [0.2]);
}

#[test]
fn a_seed_gives_one_specimen_at_any_spacing() {
    let [coarse, fine] = [1e-3, 1e-3 / 3.0].map(|spacing| densities(&case(SLAB, &[]), spacing).unwrap().0);
    let thinned: Vec<f64> =
        (0..160 * 120).map(|at| fine[(at / 160 * 3 + 1) * 480 + at % 160 * 3 + 1]).collect();
    assert!(coarse == thinned);
    assert!(coarse != densities(&case(SLAB, &["geometry.concrete.seed=1"]), 1e-3).unwrap().0);
    // Published specimens must come out the same on every machine and in every version.
    let digest =
        coarse.iter().fold(0_u64, |digest, &density| digest.wrapping_mul(31).wrapping_add(density as u64));
    assert_eq!(digest, 2_411_270_214_579_971_732);
}

#[test]
fn doubtful_concrete_draws_a_warning_and_impossible_concrete_is_refused() {
    assert_eq!(warnings(SLAB, &[]), "");
    assert!(warnings(SLAB, &["grid.spacing=2e-3"]).contains("the smallest pores vanish"));
    let jammed =
        "geometry.concrete={ aggregate = { material = 'granite', fraction = 0.7, sizes = [0.016, 0.016] } }";
    assert!(warnings(SLAB, &[jammed]).contains("not all the stones fit"));
    for (key, expected) in [
        ("aggregate.fraction=40", "0.4 means 40 %"),
        ("aggregate.sizes=[2, 16]", "do not fit the concrete"),
        ("aggregate.sizes=[1e-6, 1e-3]", "at most 4000000 grains"),
        ("aggregate.sizes=[0, 1e-3]", "zero"),
        ("aggregate.aspect_ratio=0.5", "between 1 and 10"),
        ("aggregate={ fraction = 0.4, sizes = [1e-3, 2e-3] }", "need a `material`"),
        ("pores={ fraction = 0.1 }", "`sizes` or `sieves`"),
        ("pores={ fraction = 0.1, sieves = [[1e-3, 100], [2e-3, 30]] }", "what is retained"),
        ("pores={ fraction = 0.1, sieves = [[1e-3, 10], [2e-3, 95]] }", "everything must pass"),
        ("pores={ fraction = 0.1, sieves = [] }", "no grading curve"),
        ("x=[1, 2]", "outside the grid"),
    ] {
        assert_refused(SLAB, &[&format!("geometry.concrete.{key}")], expected);
    }
}
