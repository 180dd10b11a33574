//! Bad input is refused, with its place and cause, before a folder exists.

use crate::new_folder;

#[test]
fn each_mistake_is_named() {
    let folder = new_folder()
        .with_npy::<u8>("v.npy", &[2, 2, 2], &[0, 1, 1, 1, 2, 1, 1, 1])
        .with_npy("negative.npy", &[2, 2], &[1.0, 1.0, -3.0, 0.5])
        .with_npy("nan.npy", &[2, 2], &[1.0, f32::NAN, 1.0, 1.0])
        .with_npy("grey.npy", &[16, 16], &(0..=255).collect::<Vec<u8>>())
        .with_npy::<u8>("line.npy", &[3], &[1; 3])
        .with_file("v.raw", [1; 23]);
    let whole = std::fs::read(folder.path("v.npy")).unwrap();
    let folder = folder.with_file("short.npy", &whole[..whole.len() - 1]);
    let spheres = |keys: &str| format!("spheres = {{ {keys} }}");
    let image = |keys: &str| format!("image = {{ file = 'v.npy', {keys} }}");
    for (keys, words) in [
        (String::new(), "needs `image`"),
        ("image = 'absent.tif'".into(), "cannot read"),
        ("image = 'short.npy'".into(), "cut short"),
        ("image = 'line.npy'".into(), "one axis"),
        ("image = 'negative.npy'".into(), "the voxel at x = 0, z = 1 is -3"),
        ("image = 'nan.npy'".into(), "the voxel at x = 1, z = 0 is NaN"),
        ("image = { file = 'nan.npy', threshold = 1, labels = { 0 = 0, 1 = 1 } }".into(), "is NaN"),
        ("image = { file = 'negative.npy', labels = { 1 = 1 } }".into(), "labels are whole numbers"),
        ("image = { file = 'grey.npy', labels = { 0 = 1 } }".into(), "with `threshold`"),
        ("image = 'v.raw'".into(), "for raw voxels add"),
        ("image = { file = 'v.raw', raw = { x = 4, y = 3, z = 2 } }".into(), "cut short: it holds 23 bytes"),
        ("image = { file = 'v.raw', raw = { x = 4, z = 2 } }".into(), "too long"),
        ("image = { file = 'v.raw', raw = { x = 0, z = 2 } }".into(), "no values"),
        ("image = { file = 'v.raw', raw = { x = 99999999, y = 99999999, z = 2 } }".into(), "past the limit"),
        ("image = { file = 'v.raw', raw = { x = 4, z = 2, type = 'uint' } }".into(), "did you mean"),
        (image("labels = { 0 = 0, 1 = 1 }"), "unmapped: 2"),
        (image("labels = { 0 = 0, 1 = -1, 2 = 1 }"), "this is -1"),
        (image("labels = { 0 = 0, 1 = inf, 2 = 1 }"), "finite"),
        (image("labels = { 0 = 0, pore = 1 }"), "`pore` is not a whole number"),
        (image("labels = { 0 = 0, '#000000' = 1 }"), "listed twice"),
        (image("labels = { 0 = 1e-20, 1 = 1, 2 = 1 }"), "exactly 0"),
        (image("labels = { 0 = 0, 1 = 1, 2 = 1 }, pore_labels = [3]"), "pore label 3"),
        (image("threshold = 1"), "needs `labels`"),
        (image("threshold = [2, 1], labels = { 0 = 1 }"), "rise"),
        (image("spacing = [1, 1]"), "x, y and z"),
        (image("spacing = 0"), "positive"),
        (image("spacing = '2 MHz'"), "length"),
        (image("spacing = [1, 1, '1 um']"), "differ"),
        (image("crop = { y = [1, 3] }"), "does not fit"),
        ("axes = ['y']\nimage = 'grey.npy'".into(), "only the axes x and z"),
        ("axes = ['x', 'x']\nimage = 'v.npy'".into(), "twice"),
        ("axes = []\nimage = 'v.npy'".into(), "at least one"),
        ("tolerance = 0\nimage = 'v.npy'".into(), "`tolerance` must be positive"),
        (spheres("cells = [9], radius = 2, porosity = 0.5"), "two or three"),
        (spheres("cells = [9, 9], radius = 0, porosity = 0.5"), "`radius` must"),
        (spheres("cells = [9, 9], radius = 2, porosity = 0"), "`porosity` must"),
        (spheres("cells = [9999, 9999, 9999], radius = 2, porosity = 0.5"), "at most 1024³"),
    ] {
        folder.assert_refused(&keys, &[], words);
    }
}
