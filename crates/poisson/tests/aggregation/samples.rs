//! Real rocks, which are kept beside the repository. The answers are from PyAMG and SuperLU.

use std::path::{Path, PathBuf};

use fieldsmith_formats::Raster;
use fieldsmith_study::testing::{Folder, Run, assert_close};

use crate::{assert_iterations, new_folder};

fn sample(name: &str) -> Option<PathBuf> {
    fieldsmith_device::testing::shared(format!("samples/poisson/{name}"))
}

fn run(folder: &Folder, file: &Path, axes: &str, image_keys: &str) -> Run {
    folder.run(&format!("axes = {axes}\noutput.formats = []\n[image]\nfile = {file:?}\n{image_keys}"), &[])
}

#[track_caller]
fn assert_axes(what: &str, outcome: &Run, answers: &[(&str, f64)]) {
    for &(axis, exact) in answers {
        let what = format!("{what} along {axis}");
        // The answers have ten digits.
        assert_close(&what, outcome.number(&format!("{axis}.conductivity")), exact, 1e-8);
        assert_iterations(&what, outcome.number(&format!("{axis}.iterations")) as usize, 30);
    }
}

#[test]
#[ignore = "takes five seconds; .ci/run includes it"]
fn berea_sandstone_matches_with_and_without_conducting_grains() {
    let (Some(file), folder) = (sample("berea_101x90x77.npy"), new_folder()) else { return };
    let outcome = run(&folder, &file, "['x', 'y', 'z']", "");
    assert_axes(
        "Berea",
        &outcome,
        &[("x", 0.024_072_238_96), ("y", 0.021_254_900_21), ("z", 0.037_316_021_44)],
    );
    assert_eq!((outcome.number("porosity") * 699_930.0).round(), 118_707.0);
    assert_eq!((outcome.number("x.spanning_fraction") * 699_930.0).round(), 112_086.0);
    for (grains, exact) in [(1e-6, 0.024_075_402_45), (1e-2, 0.046_834_687_18)] {
        let outcome = run(&folder, &file, "'x'", &format!("labels = {{ 0 = {grains:e}, 1 = 1 }}"));
        assert_axes(&format!("grains of {grains:e}"), &outcome, &[("x", exact)]);
    }
}

#[test]
fn a_crop_of_the_tiff_stack_is_the_array() {
    let Some(file) = sample("berea_200.tif") else { return };
    let outcome = run(&new_folder(), &file, "'y'", "crop = { x = [0, 101], y = [0, 90], z = [0, 77] }");
    assert_axes("cropped Berea", &outcome, &[("y", 0.021_254_900_21)]);
}

#[test]
#[ignore = "eight million voxels"]
fn the_whole_berea_scan_matches() {
    let Some(file) = sample("berea_200.tif") else { return };
    let outcome = run(&new_folder(), &file, "['x', 'y', 'z']", "labels = { 0 = 0, 1 = 1 }");
    assert_axes(
        "Berea 200³",
        &outcome,
        &[("x", 0.040_382_766_69), ("y", 0.039_848_977_09), ("z", 0.037_439_056_62)],
    );
    assert_close("tortuosity", outcome.number("x.tortuosity_factor"), 4.9208, 2e-5);
}

#[test]
fn spe10_converges_despite_its_contrast_and_flat_cells() {
    let Some(file) = sample("spe10_model1_md.npy") else { return };
    let cells = Raster::open(&file).unwrap().read_plane(0).unwrap();
    let split: Vec<f64> = (0..400 * 80).map(|cell| cells[cell / 1600 * 100 + cell % 400 / 4]).collect();
    let folder = new_folder().with_npy("split.npy", &[80, 400], &split);
    let outcome = run(&folder, &file, "['x', 'z']", "spacing = ['25 ft', '2.5 ft']");
    assert_axes("SPE10", &outcome, &[("x", 119.645_626_1), ("z", 2.850_008_222)]);
    let outcome = run(&folder, &folder.path("split.npy"), "['x', 'z']", "spacing = [10, 1]");
    assert_axes("SPE10 split", &outcome, &[("x", 127.391_188_2), ("z", 2.964_854_742)]);
}
