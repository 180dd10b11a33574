//! Total focusing of captures whose scatterers are known, and the case that only images a file.

use std::fs;
use std::path::PathBuf;

use fieldsmith_device::testing::devices;
use fieldsmith_formats::Raster;
use fieldsmith_formats::capture::{Capture, Coupling, write_mat, write_mfmc};
use fieldsmith_kernel::Precision;
use fieldsmith_study::{CaseFile, Context, Destination, Error, Outcome, Silent, Solver};
use fieldsmith_wave::Wave;
use fieldsmith_wave::verify::{Scatterer, misfit};
use serde_json::Value;
use tempfile::TempDir;

use crate::{assert_within, streamed};

const CONTACT: Scatterer = Scatterer { view: "L-L", coupling: None, position: [3e-3, 9e-3] };

/// A folder for the files and the results of some runs.
pub struct Bench(TempDir);

pub struct Run(pub Outcome);

impl Bench {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn with(capture: &Capture) -> Self {
        let bench = Self::new();
        write_mfmc(fs::File::create(bench.0.path().join("capture.mfmc")).unwrap(), capture).unwrap();
        write_mat(fs::File::create(bench.0.path().join("capture.mat")).unwrap(), capture).unwrap();
        bench
    }

    pub fn case(&self, text: &str, assignments: &[&str]) -> CaseFile {
        let mut case = CaseFile::from_text(text, self.0.path().join("case.toml")).unwrap();
        assignments.iter().for_each(|assignment| case.set(assignment).unwrap());
        case
    }

    #[track_caller]
    pub fn run(&self, case: &CaseFile) -> Run {
        let folder = self.0.path().join(format!("out{}", fs::read_dir(self.0.path()).unwrap().count()));
        let outcome = fieldsmith_study::run(&Wave, case, &streamed(), &Destination::Fresh(folder));
        Run(outcome.unwrap_or_else(|error| panic!("{error}")))
    }

    /// Images the surroundings of a scatterer from `capture.mfmc`.
    #[track_caller]
    fn image(&self, scatterer: Scatterer, assignments: &[&str]) -> Run {
        self.run(&self.case(&around(scatterer), assignments))
    }
}

fn around(Scatterer { view, position: [x, z], .. }: Scatterer) -> String {
    let (x, z) = ([x - 2e-3, x + 2e-3], [z - 2e-3, z + 2e-3]);
    format!("[imaging]\nfile = 'capture.mfmc'\nviews = ['{view}']\nthickness = '15 mm'\nx = {x:?}\nz = {z:?}")
}

impl Run {
    pub fn imaging(&self) -> &Value {
        &self.0.summary["results"]["imaging"]
    }

    pub fn image(&self, view: &str) -> Vec<f64> {
        Raster::open(&self.0.folder.join(format!("image_{view}.npy"))).unwrap().read_plane(0).unwrap()
    }

    pub fn warnings(&self) -> String {
        self.0.summary["warnings"].as_array().unwrap().iter().map(Value::to_string).collect()
    }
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
    let [whole, half] = [whole, half].map(|capture| Bench::with(&capture).images(scatterer, &["L-T", "L-L"]));
    assert_within("half against whole", misfit(&half, &whole), SAME_IMAGE);
}

impl Bench {
    fn images(&self, scatterer: Scatterer, views: &[&str]) -> Vec<f64> {
        let run = self.image(scatterer, &[&format!("imaging.views={views:?}")]);
        views.iter().flat_map(|view| run.image(view)).collect()
    }
}

#[test]
fn a_file_is_imaged_converted_and_imaged_again_to_the_same_picture() {
    let scatterer = Scatterer::BEHIND_A_WEDGE;
    let bench = Bench::with(&scatterer.capture());
    let first = bench.image(scatterer, &["imaging.file=capture.mat", "output.capture=['mfmc']"]);
    // A pixel is 0.05 mm.
    assert_within("peak", distance(&first.imaging()["peak"], scatterer.position), 25e-6);
    assert_eq!(first.warnings(), "");
    for file in ["image_LT-T.png", "image_x.npy", "image_z.npy", "image.vti", "setup.png", "a_scan.png"] {
        assert!(first.0.folder.join(file).exists(), "{file}");
    }
    let converted =
        bench.image(scatterer, &[&format!("imaging.file={}", first.0.folder.join("capture.mfmc").display())]);
    assert_within("converted", misfit(&converted.image("LT-T"), &first.image("LT-T")), SAME_IMAGE);
    let again = bench.run(&CaseFile::load(&first.0.folder.join("case.toml")).unwrap());
    assert_eq!(again.image("LT-T"), first.image("LT-T"));
}

#[test]
fn an_array_in_its_own_coordinates_is_put_on_its_wedge() {
    let (scatterer, mut capture) = (Scatterer::BEHIND_A_WEDGE, Scatterer::BEHIND_A_WEDGE.capture());
    let expected = Bench::with(&capture).images(scatterer, &["LT-T"]);
    capture.elements = CONTACT.capture().elements;
    let (sine, cosine) = 25_f64.to_radians().sin_cos();
    capture.coupling =
        Some(Coupling { speed: 2330.0, point: [0.0, 0.0, 8e-3 / cosine], normal: [-sine, 0.0, cosine] });
    let sloping = Bench::with(&capture).images(scatterer, &["LT-T"]);
    assert_within("a sloping surface", misfit(&sloping, &expected), SAME_IMAGE);

    let bare = Capture { coupling: None, vp: None, vs: None, time_zero: 0.0, ..capture };
    let keys = [
        "imaging.coupling={speed=2330, height='8 mm', angle='25 deg'}",
        "imaging.vp=5900",
        "imaging.vs=3230",
        "imaging.time_zero=0.7 us",
    ];
    let bench = Bench::with(&bare);
    assert_within("keys", misfit(&bench.image(scatterer, &keys).image("LT-T"), &expected), SAME_IMAGE);
}

#[test]
fn defaults_find_a_scatterer_from_a_file_that_has_no_frequency() {
    let bench = Bench::with(&Capture { centre_frequency: None, ..CONTACT.capture() });
    let run = bench.run(&bench.case("imaging = { file = 'capture.mat', thickness = '15 mm' }", &[]));
    assert_within("peak", distance(&run.imaging()["peak"], CONTACT.position), 25e-6);
    assert!(
        run.warnings().contains("strongest at 4.00 MHz") || run.warnings().contains("strongest at 4 MHz"),
        "{}",
        run.warnings()
    );
}

#[test]
fn an_image_of_what_was_not_recorded_has_no_peak_and_says_why() {
    let run = Bench::with(&CONTACT.capture());
    let run = run.image(Scatterer { position: [0.0, 0.5], ..CONTACT }, &[]);
    assert!(run.imaging()["peak"].is_null());
    assert!(run.warnings().contains("the traces end before") && run.warnings().contains("is blank"));
}

#[test]
fn bad_keys_are_refused() {
    let bench = Bench::with(&Capture { vs: None, ..CONTACT.capture() });
    fs::write(
        bench.0.path().join("short.mfmc"),
        &fs::read(bench.0.path().join("capture.mfmc")).unwrap()[..90_000],
    )
    .unwrap();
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
        let case = bench.case("imaging.file = 'capture.mfmc'", &[assignment]);
        let error: Error =
            Wave.prepare(&case, &streamed()).err().unwrap_or_else(|| panic!("{assignment} is accepted"));
        let message = error.diagnostic().to_string();
        assert!(
            error.exit_code() == 2 && message.contains(place) && message.contains(cause),
            "{assignment}: {message}"
        );
    }
}

#[test]
fn the_measured_capture_shows_its_notch_above_its_back_wall() {
    let Some(shared) = shared_folder() else { return };
    let file = format!("imaging.file={}", shared.join("samples/wave/contact_notch_aluminium.mat").display());
    let bench = Bench::new();
    let run = bench.run(
        &bench.case("imaging = { vp = 6320, x = ['-15 mm', '15 mm'], z = ['5 mm', '45 mm'] }", &[&file]),
    );
    let [wall, notch] = [0, 1].map(|rank| &run.imaging()["views"][0]["indications"][rank]);
    // The figures and the tolerance are those that come with the sample.
    assert_within("notch", distance(&notch["position"], [6.7e-3, 19.6e-3]), 0.3e-3);
    assert_within("back wall", (wall["position"][1].as_f64().unwrap() - 40.9e-3).abs(), 0.3e-3);
    // They leave the filter's shape open, and the two echoes differ in their spectra.
    assert_within("level in dB", (notch["level"].as_f64().unwrap() + 5.0).abs(), 0.5);
}
