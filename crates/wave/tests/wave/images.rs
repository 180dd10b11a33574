//! Pictures and volumes give the same bits as the shapes that they show.

use std::fs::File;
use std::path::Path;

use fieldsmith_formats::write_npy;
use fieldsmith_study::testing::assert_within;
use fieldsmith_wave::verify::{ROUNDING_LIMIT, load, misfit};

use crate::{assert_refused, run, single};

const SLAB: &str = r#"
    duration = "5 us"
    signal.frequency = "1 MHz"
    grid.spacing = "0.1 mm"
    boundaries.z_min = "free"
    sources = [{ kind = "force", position = ["1 mm", 0], direction = [0, 1] }]
    receivers = [{ field = "vz", position = ["5 mm", "3.5 mm"] }]
"#;

/// Steel of 6 × 4 mm, with a water pocket near its top left corner.
const DRAWN: [&str; 3] = [
    "grid.x=[0, 6e-3]",
    "grid.z=[0, 4e-3]",
    "geometry={ background = 'steel', shapes = [{ shape = 'box', x = [0.5e-3, 2e-3], z = [1e-3, 1.5e-3], material = 'water' }] }",
];

/// The same in pixels of 0.5 mm.
fn is_pocket(column: usize, row: usize) -> bool {
    (1..4).contains(&column) && row == 2
}

fn save_png(path: &Path, [width, height]: [usize; 2], pixel: impl Fn(usize, usize) -> [u8; 3]) {
    let mut encoder = png::Encoder::new(File::create(path).unwrap(), width as u32, height as u32);
    encoder.set_color(png::ColorType::Rgb);
    let pixels: Vec<u8> = (0..width * height).flat_map(|at| pixel(at % width, at / width)).collect();
    encoder.write_header().unwrap().write_image_data(&pixels).unwrap();
}

fn image(path: &Path, keys: &str) -> String {
    format!("geometry.image={{ file = '{}', {keys} }}", path.display())
}

#[test]
fn grey_and_colour_pictures_give_the_extent_and_the_materials() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("slab.png");
    for (pocket, label) in [([60; 3], "60"), ([255, 0, 0], "#ff0000")] {
        save_png(&path, [12, 8], |column, row| if is_pocket(column, row) { pocket } else { [0; 3] });
        let keys = format!("spacing = 5e-4, labels = {{ 0 = 'steel', '{label}' = 'water' }}");
        assert_eq!(run(SLAB, &[&image(&path, &keys)]), run(SLAB, &DRAWN));
    }
}

#[test]
fn a_picture_can_be_cropped_flipped_and_placed_on_a_background() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("slab.png");
    // Rows 1 and 2 and columns 0 to 3 of the slab, turned over and inside a frame of an unmapped level.
    save_png(&path, [6, 4], |column, row| match (column, row) {
        (1..5, 1..3) => [u8::from(is_pocket(4 - column, 3 - row)); 3],
        _ => [200; 3],
    });
    let keys = "spacing = 5e-4, labels = { 0 = 'steel', 1 = 'water' }, \
                crop = { x = [1, 5], z = [1, 3] }, flip = ['x', 'z'], origin = [0, 5e-4]";
    let placed = [DRAWN[0], DRAWN[1], "geometry.background=steel", &image(&path, keys)];
    assert_eq!(run(SLAB, &placed), run(SLAB, &DRAWN));
}

#[test]
fn a_volume_makes_the_case_3d_and_is_stored_z_y_x() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("slab.npy");
    let voxels: Vec<u8> =
        (0..8 * 3 * 12).map(|at| u8::from(is_pocket(at % 12, at / 36) && at / 12 % 3 == 0)).collect();
    write_npy(File::create(&path).unwrap(), &[8, 3, 12], &voxels).unwrap();
    let common = [
        "grid.spacing=2.5e-4",
        "boundaries.default=free",
        "sources=[{ kind = 'explosion', position = [1e-3, 1e-3, 0.5e-3] }]",
        "receivers[0].position=[5e-3, 0.3e-3, 3.5e-3]",
    ];
    let volume = image(&path, "spacing = 5e-4, labels = { 0 = 'steel', 1 = 'water' }");
    let drawn = [&common[..], &DRAWN, &["grid.y=[0, 1.5e-3]", "geometry.shapes[0].y=[0, 5e-4]"]].concat();
    assert_eq!(run(SLAB, &[&common[..], &[&volume]].concat()), run(SLAB, &drawn));
}

#[test]
fn mixtures_that_need_a_wider_index_give_the_same_waves() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("mixture.png");
    // These materials differ by less than f32 can hold, yet need a row of coefficients for nearly every cell.
    for (size, levels, bytes) in [([60, 40], 20, 2), ([330, 220], 200, 4)] {
        let mut random = fastrand::Rng::with_seed(1);
        let pixels: Vec<u8> = (0..size[0] * size[1]).map(|_| random.u8(..levels)).collect();
        save_png(&path, size, |column, row| [pixels[row * size[0] + column]; 3]);
        let list = |entry: &dyn Fn(u8) -> String| (0..levels).map(entry).collect::<Vec<_>>().join(", ");
        let density = |level: u8| 7850.0 * (1.0 + 1e-11 * f64::from(level).powf(1.5));
        let materials =
            list(&|level| format!("m{level} = {{ density = {}, vp = 5900, vs = 3230 }}", density(level)));
        let keys =
            format!("spacing = 1e-4, labels = {{ {} }}", list(&|level| format!("{level} = 'm{level}'")));
        let mixture = [format!("materials={{ {materials} }}"), image(&path, &keys)];
        let mut simulation = load(SLAB, &[&mixture[0], &mixture[1]], &single()).unwrap();
        let program = simulation.machine().program();
        let index = program.fields().find(|&field| program[field].name == "medium").unwrap();
        assert_eq!(program[index].element.bytes(), bytes);

        let [x, z] =
            [("x", size[0]), ("z", size[1])].map(|(axis, pixels)| format!("grid.{axis}=[0, {pixels}e-4]"));
        let uniform = run(SLAB, &[&x, &z, "geometry.background=steel"]);
        let error =
            misfit(&simulation.finish(&single()).unwrap().columns[0].values, &uniform.columns[0].values);
        assert_within(&format!("index of {bytes} bytes"), error, ROUNDING_LIMIT);
    }
}

#[test]
fn bad_images_are_refused() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("slab.png");
    save_png(&path, [12, 8], |column, row| if is_pocket(column, row) { [60; 3] } else { [0; 3] });
    let good = image(&path, "spacing = 5e-4, labels = { 0 = 'steel', 60 = 'water' }");
    for (assignment, expected) in [
        ("geometry.image.labels={ 0 = 'steel' }", "unmapped: 60"),
        ("geometry.image.labels.grey=steel", "not a whole number"),
        ("geometry.image.labels.60=wter", "did you mean `water`"),
        ("geometry.image.labels={ 0 = 'steel', 60 = 'water', '#3c3c3c' = 'steel' }", "listed twice"),
        ("geometry.image.file=missing.png", "cannot read"),
        ("geometry.image=slab.png", "needs `spacing`"),
        ("geometry.image.crop.x=[4, 13]", "within 0 to 12"),
        ("geometry.image.flip=['y']", "only along x and z"),
        ("grid.x=[0, 7e-3]", "does not cover the grid"),
    ] {
        assert_refused(SLAB, &[&good, assignment], expected);
    }
}
