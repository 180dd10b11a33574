//! Total focusing of captures whose scatterers are known, and the case that only images a file.

use std::fs;
use std::path::PathBuf;

use fieldsmith_device::testing::devices;
use fieldsmith_formats::Raster;
use fieldsmith_formats::capture::{Capture, Coupling, write_mat, write_mfmc};
use fieldsmith_kernel::Precision;
use fieldsmith_study::testing::{Folder, Run, assert_within, refusal};
use fieldsmith_study::{Context, Silent};
use fieldsmith_wave::Wave;
use fieldsmith_wave::verify::{Scatterer, misfit};
use serde_json::Value;

use crate::{new_folder, streamed};

const CONTACT: Scatterer = Scatterer { view: "L-L", coupling: None, position: [3e-3, 9e-3] };

/// A folder that holds a capture in both formats.
fn folder_with(capture: &Capture) -> Folder {
    let folder = new_folder();
    write_mfmc(fs::File::create(folder.path("capture.mfmc")).unwrap(), capture).unwrap();
    write_mat(fs::File::create(folder.path("capture.mat")).unwrap(), capture).unwrap();
    folder
}

/// A case that images the surroundings of a scatterer from `capture.mfmc`.
fn around(Scatterer { view, position: [x, z], .. }: Scatterer) -> String {
    let (x, z) = ([x - 2e-3, x + 2e-3], [z - 2e-3, z + 2e-3]);
    format!("[imaging]\nfile = 'capture.mfmc'\nviews = ['{view}']\nthickness = '15 mm'\nx = {x:?}\nz = {z:?}")
}

pub fn imaging(run: &Run) -> &Value {
    &run.results()["imaging"]
}

pub fn image(run: &Run, view: &str) -> Vec<f64> {
    Raster::open(&run.folder.join(format!("image_{view}.npy"))).unwrap().read_plane(0).unwrap()
}

fn images(capture: &Capture, scatterer: Scatterer, views: &[&str]) -> Vec<f64> {
    let folder = folder_with(capture);
    let run = folder.run(&around(scatterer), &[&format!("imaging.views={views:?}")]);
    views.iter().flat_map(|view| image(&run, view)).collect()
}

pub fn distance(found: &Value, expected: [f64; 2]) -> f64 {
    let [x, z] = [0, 1].map(|axis| found[axis].as_f64().unwrap() - expected[axis]);
    x.hypot(z)
}

/// Images that differ only by rounding in f32: times of a thousand samples, at 20 samples a period.
pub const SAME_IMAGE: f64 = 1e-4;

pub fn shared_folder() -> Option<PathBuf> {
    fieldsmith_device::testing::shared("")
}

#[track_caller]
fn assert_found(scatterer: Scatterer, context: &Context) {
    let [position, amplitude] = scatterer.errors(context).unwrap();
    assert_within(&format!("{scatterer:?}: position"), position, Scatterer::POSITION_LIMIT);
    assert_within("amplitude", amplitude, Scatterer::AMPLITUDE_LIMIT);
}

#[test]
fn every_kind_of_path_focuses_on_its_scatterer() {
    let (wedge, water) = (Some([2330.0, 36.0]), Some([1480.0, 10.0]));
    for (view, coupling, position) in [
        ("L-L", None, [3e-3, 9e-3]),
        ("T-L", None, [-6e-3, 5e-3]),
        ("LL-L", None, [8e-3, 7e-3]),
        ("TL-LT", None, [-5e-3, 12e-3]),
        ("L-L", water, [6e-3, 8e-3]),
        ("T-T", wedge, [17e-3, 10e-3]),
        ("TT-T", wedge, [20e-3, 8e-3]),
        ("TT-TT", wedge, [25e-3, 11e-3]),
        ("LTL-T", water, [9e-3, 6e-3]),
    ] {
        assert_found(Scatterer { view, coupling, position }, &streamed());
    }
}

#[test]
fn every_device_and_precision_focuses() {
    for device in devices() {
        assert_found(Scatterer::BEHIND_A_WEDGE, &Context::new(&device, Precision::F32, &Silent));
    }
    assert_found(CONTACT, &streamed().with_precision(Precision::F64));
}

#[test]
fn half_a_matrix_gives_the_image_of_the_whole() {
    // An echo of one mixed view is an echo of its reverse too, which makes the matrix symmetric.
    let scatterer = Scatterer { view: "L-T", ..CONTACT };
    let (mut whole, reverse) = (scatterer.capture(), Scatterer { view: "T-L", ..CONTACT }.capture());
    whole.samples.iter_mut().zip(reverse.samples).for_each(|(sample, other)| *sample += other);
    whole.samples.iter_mut().zip(CONTACT.capture().samples).for_each(|(sample, other)| *sample += other);
    let kept = || (0..whole.pairs.len()).filter(|&trace| whole.pairs[trace][0] <= whole.pairs[trace][1]);
    let pairs = kept().map(|trace| whole.pairs[trace]).collect();
    let half = Capture {
        pairs,
        samples: kept().flat_map(|trace| whole.trace(trace)).copied().collect(),
        ..whole.clone()
    };
    let [whole, half] = [whole, half].map(|capture| images(&capture, scatterer, &["L-T", "L-L"]));
    assert_within("half against whole", misfit(&half, &whole), SAME_IMAGE);
}

#[test]
fn a_file_is_imaged_converted_and_imaged_again_to_the_same_picture() {
    let scatterer = Scatterer::BEHIND_A_WEDGE;
    let folder = folder_with(&scatterer.capture());
    let first = folder.run(&around(scatterer), &["imaging.file=capture.mat", "output.capture=['mfmc']"]);
    // A pixel is 0.05 mm.
    assert_within("peak", distance(&imaging(&first)["peak"], scatterer.position), 25e-6);
    assert_eq!(first.warnings(), "");
    first.assert_wrote(&[
        "image_LT-T.png",
        "image_x.npy",
        "image_z.npy",
        "image.vti",
        "setup.png",
        "a_scan.png",
    ]);
    let converted = folder
        .run(&around(scatterer), &[&format!("imaging.file={}", first.folder.join("capture.mfmc").display())]);
    assert_within("converted", misfit(&image(&converted, "LT-T"), &image(&first, "LT-T")), SAME_IMAGE);
    let again = folder.run_again(&first);
    assert_eq!(image(&again, "LT-T"), image(&first, "LT-T"));
}

#[test]
fn an_array_in_its_own_coordinates_is_put_on_its_wedge() {
    let (scatterer, mut capture) = (Scatterer::BEHIND_A_WEDGE, Scatterer::BEHIND_A_WEDGE.capture());
    let expected = images(&capture, scatterer, &["LT-T"]);
    capture.elements = CONTACT.capture().elements;
    let (sine, cosine) = 25_f64.to_radians().sin_cos();
    capture.coupling =
        Some(Coupling { speed: 2330.0, point: [0.0, 0.0, 8e-3 / cosine], normal: [-sine, 0.0, cosine] });
    let sloping = images(&capture, scatterer, &["LT-T"]);
    assert_within("a sloping surface", misfit(&sloping, &expected), SAME_IMAGE);

    let bare = Capture { coupling: None, vp: None, vs: None, time_zero: 0.0, ..capture };
    let keys = [
        "imaging.coupling={speed=2330, height='8 mm', angle='25 deg'}",
        "imaging.vp=5900",
        "imaging.vs=3230",
        "imaging.time_zero=0.7 us",
    ];
    let folder = folder_with(&bare);
    assert_within(
        "keys",
        misfit(&image(&folder.run(&around(scatterer), &keys), "LT-T"), &expected),
        SAME_IMAGE,
    );
}

#[test]
fn defaults_find_a_scatterer_from_a_file_that_has_no_frequency() {
    let folder = folder_with(&Capture { centre_frequency: None, ..CONTACT.capture() });
    let run = folder.run("imaging = { file = 'capture.mat', thickness = '15 mm' }", &[]);
    assert_within("peak", distance(&imaging(&run)["peak"], CONTACT.position), 25e-6);
    assert!(
        run.warnings().contains("strongest at 4.00 MHz") || run.warnings().contains("strongest at 4 MHz"),
        "{}",
        run.warnings()
    );
}

#[test]
fn an_image_of_what_was_not_recorded_has_no_peak_and_says_why() {
    let folder = folder_with(&CONTACT.capture());
    let run = folder.run(&around(Scatterer { position: [0.0, 0.5], ..CONTACT }), &[]);
    assert!(imaging(&run)["peak"].is_null());
    assert!(run.warnings().contains("the traces end before") && run.warnings().contains("is blank"));
}

#[test]
fn bad_keys_are_refused() {
    let folder = folder_with(&Capture { vs: None, ..CONTACT.capture() });
    fs::write(folder.path("short.mfmc"), &fs::read(folder.path("capture.mfmc")).unwrap()[..90_000]).unwrap();
    for (assignment, place, cause) in [
        ("imaging.file=absent.mat", "imaging.file", "cannot read"),
        ("imaging.file=short.mfmc", "imaging.file", "short.mfmc"),
        ("imaging.file={file='capture.mfmc', frame=2}", "imaging.file", "no frame 2, only 1"),
        ("imaging.file={file='capture.mfmc', frame=0}", "imaging.file.frame", "counts from 1"),
        ("imaging={}", "imaging", "no capture to image"),
        ("duration=1e-6", "duration", "simulates nothing"),
        ("imaging.veiws=['L-L']", "imaging.veiws", "did you mean `views`"),
        ("imaging.views=['LS']", "imaging.views[0]", "not a view"),
        ("imaging.views=[]", "imaging.views", "lists 0 views"),
        ("imaging.views=['L-L', 'L-L']", "imaging.views[1]", "twice"),
        ("imaging.views=['L-T']", "imaging.views[0]", "speed of shear waves"),
        ("imaging.views=['LL-L']", "imaging.views[0]", "depth of the back wall"),
        ("imaging.vs=3000", "imaging.vs", "no view has a leg `T`"),
        ("imaging.vp=0", "imaging.vp", "positive"),
        ("imaging.z=[0.02, 0.01]", "imaging.z", "empty"),
        ("imaging.x=[-1e300, 1e300]", "imaging.spacing", "pixels"),
        ("imaging.spacing=1e-7", "imaging.spacing", "at most 2²⁴"),
        ("imaging.band=[8e6, 2e6]", "imaging.band", "empty"),
        ("imaging.band=[2, 8]", "imaging.band", "outside the frequencies"),
        ("imaging.dynamic_range=-40", "imaging.dynamic_range", "out of range"),
        ("imaging.coupling={speed=2330, height='1 mm', angle='15 deg'}", "imaging.coupling", "reaches into"),
    ] {
        let case = folder.case("imaging.file = 'capture.mfmc'", &[assignment]);
        let message = refusal(&Wave, &case, &streamed());
        assert!(message.contains(place) && message.contains(cause), "{assignment}: {message}");
    }
}

#[test]
#[ignore = "takes five seconds; .ci/run includes it"]
fn the_measured_capture_shows_its_notch_above_its_back_wall() {
    let Some(shared) = shared_folder() else { return };
    let file = format!("imaging.file={}", shared.join("samples/wave/contact_notch_aluminium.mat").display());
    let folder = new_folder();
    let run = folder.run("imaging = { vp = 6320, x = ['-15 mm', '15 mm'], z = ['5 mm', '45 mm'] }", &[&file]);
    let [wall, notch] = [0, 1].map(|rank| &imaging(&run)["views"][0]["indications"][rank]);
    // The figures and the tolerance are those that come with the sample.
    assert_within("notch", distance(&notch["position"], [6.7e-3, 19.6e-3]), 0.3e-3);
    assert_within("back wall", (wall["position"][1].as_f64().unwrap() - 40.9e-3).abs(), 0.3e-3);
    // They leave the filter's shape open, and the two echoes differ in their spectra.
    assert_within("level in dB", (notch["level"].as_f64().unwrap() + 5.0).abs(), 0.5);
}
