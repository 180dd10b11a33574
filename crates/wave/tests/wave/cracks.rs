//! Cracks and notches seal at any angle, and never vanish.

use fieldsmith_study::testing::assert_within;
use fieldsmith_wave::verify::densities;

use crate::{assert_refused, case, peak, run, warnings};

const BLOCK: &str = r#"
    duration = "6 us"
    signal.frequency = "1 MHz"
    grid = { x = ["-3 mm", "3 mm"], z = ["-3 mm", "3 mm"], spacing = "0.1 mm" }
    boundaries.default = "free"
    geometry.background = "steel"
    sources = [{ kind = "force", position = ["-2 mm", "-2 mm"], direction = [1, 2] }]
    receivers = [{ field = "vz", position = ["2 mm", "2 mm"] }, { field = "vz", position = ["-2 mm", "-1 mm"] }]
"#;
const SOLID: &str = "grid.y=[-3e-3, 3e-3]";

/// The sizes of the groups of chosen cells that are joined by faces.
pub fn pieces(mut is_chosen: Vec<bool>, [width, height, depth]: [usize; 3]) -> Vec<usize> {
    let axes = [(1, width), (width, height), (width * height, depth)];
    let sizes = (0..is_chosen.len()).map(|start| {
        let (mut size, mut pending) = (0, vec![start]);
        while let Some(cell) = pending.pop() {
            if std::mem::take(&mut is_chosen[cell]) {
                size += 1;
                for (stride, count) in axes {
                    pending.extend((cell / stride % count > 0).then(|| cell - stride));
                    pending.extend((cell / stride % count + 1 < count).then(|| cell + stride));
                }
            }
        }
        size
    });
    sizes.filter(|&size| size > 0).collect()
}

/// The empty cells, and the pieces of steel that are more than a crumb in a corner.
fn cut(shape: &str, more: &[&str], spacing: f64) -> (usize, usize) {
    let shapes = format!("geometry.shapes=[{{ {shape} }}]");
    let (cells, counts) = densities(&case(BLOCK, &[more, &[&shapes]].concat()), spacing).unwrap();
    let pieces = pieces(cells.iter().map(|&density| density > 0.0).collect(), counts);
    (cells.len() - pieces.iter().sum::<usize>(), pieces.iter().filter(|&&size| size > 20).count())
}

#[test]
fn a_crack_parts_a_block_at_any_angle_with_one_cell_a_row() {
    for (degrees, offset) in
        (0..180).step_by(3).flat_map(|degrees| [0.0, 5e-5, 3.7e-5].map(|at| (degrees, at)))
    {
        let (z, x) = f64::from(degrees).to_radians().sin_cos();
        let vertices = [-9e-3, 0.0, 1e-3, 9e-3].map(|along| [along * x + offset, along * z]);
        let (empty, pieces) = cut(&format!("shape = 'crack', vertices = {vertices:?}"), &[], 1e-4);
        assert_eq!(pieces, 2, "{degrees}° at {offset}");
        // One that is nearly diagonal may clip a corner. A diagonal that passes midway between centres
        // takes the cells on both sides.
        assert!(
            (59..=61).contains(&empty) || degrees % 90 == 45 && (59..=120).contains(&empty),
            "{degrees}° at {offset}: {empty}"
        );
    }
}

#[test]
fn a_zigzag_and_planar_cracks_seal_too() {
    let mut random = fastrand::Rng::with_seed(2);
    let mut any = |size: f64| size * (2.0 * random.f64() - 1.0);
    for _ in 0..12 {
        let vertices = [-3, -2, -1, 0, 1, 2, 3].map(|x| [1e-3 * f64::from(x), any(1e-3)]);
        let zigzag = format!("shape = 'crack', vertices = {vertices:?}");
        assert_eq!((cut(&zigzag, &[], 1e-4).1, cut(&zigzag, &[SOLID], 2e-4).1), (2, 2), "{zigzag}");
        let penny = format!(
            "shape = 'penny_crack', center = [0, 0, 0], radius = 6e-3, normal = {:?}",
            [(); 3].map(|()| any(1.0))
        );
        let corners =
            [[-4e-3, -4e-3], [4e-3, -4e-3], [4e-3, 4e-3], [-4e-3, 4e-3]].map(|[y, z]| [any(2e-3), y, z]);
        for shape in [penny, format!("shape = 'planar_crack', vertices = {corners:?}")] {
            assert_eq!(cut(&shape, &[SOLID], 2e-4).1, 2, "{shape}");
        }
    }
}

#[test]
fn no_wave_passes_a_closed_crack_at_either_order() {
    let crack =
        "geometry.shapes=[{ shape = 'crack', vertices = [[-3e-3, 2e-3], [0, -0.4e-3], [3e-3, -1.1e-3]] }]";
    for order in ["grid.order=2", "grid.order=4"] {
        let traces = run(BLOCK, &[crack, order]).columns;
        assert!(peak(&traces[0].values) == 0.0 && peak(&traces[1].values) > 0.0);
    }
}

#[test]
fn openings_and_notches_have_their_size() {
    for (shape, more, spacing, measure) in [
        (
            "shape = 'crack', vertices = [[-2e-3, -1e-3], [2e-3, 2e-3]], opening = 4e-4",
            &[][..],
            2e-5_f64,
            5e-3 * 4e-4,
        ),
        ("shape = 'notch', mouth = [0, 3e-3], tip = [0, 1e-3], width = 5e-4", &[], 2e-5, 2e-3 * 5e-4),
        (
            "shape = 'notch', mouth = [0, -3e-3], tip = [1.5e-3, -1e-3], width = 5e-4",
            &[],
            2e-5,
            2.5e-3 * 5e-4,
        ),
        (
            "shape = 'penny_crack', center = [0, 0, 0], normal = [1, 2, 3], radius = 2e-3, opening = 5e-4",
            &[SOLID],
            1e-4,
            std::f64::consts::PI * 4e-6 * 5e-4,
        ),
    ] {
        let found = cut(shape, more, spacing).0 as f64 * spacing.powi(2 + more.len() as i32);
        // The notch of 25 cells across is exact; the others' staircases average out to a per cent or so.
        assert_within(shape, (found / measure - 1.0).abs(), 0.02);
    }
}

#[test]
fn a_crack_smaller_than_a_cell_stays_and_draws_a_warning() {
    let tiny = "shape = 'crack', vertices = [[1e-5, 1e-5], [3e-5, 2e-5]]";
    assert_eq!(cut(tiny, &[], 1e-4).0, 1);
    let tiny_penny = "shape = 'penny_crack', center = [2e-5, 2e-5, 2e-5], normal = [1, 1, 0], radius = 1e-5";
    assert_eq!(cut(tiny_penny, &[SOLID], 2e-4).0, 1);
    let warned =
        |shape: &str| warnings(BLOCK, &["grid.spacing=5e-5", &format!("geometry.shapes=[{{ {shape} }}]")]);
    assert!(warned(tiny).contains("spans few cells"));
    let long = "shape = 'crack', vertices = [[0, 0], [1e-3, 0]]";
    assert_eq!(warned(long), "");
    for narrow in ["material = 'steel'", "opening = 1e-5"] {
        assert!(warned(&format!("{long}, {narrow}")).contains("drawn one cell wide"));
    }
}

#[test]
fn impossible_cracks_are_refused() {
    let dart = "shape = 'planar_crack', vertices = [[0, 0, 0], [2, 0, 0], [0, 2, 0], [2, 2, 0]]";
    for (shape, more, expected) in [
        ("shape = 'crack', vertices = [[0, 0]]", &[][..], "it has 1"),
        ("shape = 'crack', vertices = [[0, 0], [0, 0]]", &[], "no size"),
        ("shape = 'crack', vertices = [[0, 0], [0, 1]], opening = -1", &[], "negative"),
        ("shape = 'notch', mouth = [0, 0], tip = [0, 0], width = 1", &[], "no depth"),
        (dart, &[], "for 3-D"),
        (dart, &[SOLID], "not convex"),
    ] {
        assert_refused(BLOCK, &[more, &[&format!("geometry.shapes=[{{ {shape} }}]")]].concat(), expected);
    }
}
