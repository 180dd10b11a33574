//! What must not change the answer: the rest of the batch, the launches, and the form of the worldline.

use std::fs;

use fieldsmith_kernel::Precision;
use fieldsmith_study::CaseFile;
use fieldsmith_teukolsky::{Batch, Evolution, verify};

use crate::{Score, context, new_folder, written};

const ORBIT: &str = "spin = 0.9
    m = [1, 2]
    duration = 60
    orbit = { p = 6, e = 0.3, x = 0.7 }
    grid = { intervals = 50, l_max = 4 }
    output.polarisations = false";

#[test]
fn a_member_has_the_same_bits_alone_and_in_launches_of_any_length() {
    let context = context(Precision::F64);
    let (_, alone) = verify::evolve(ORBIT, &[], &context).unwrap();
    assert!(alone[1][0].infinity[60].abs() > 1e-6);

    let lists =
        ["spin=[0, 0.9, 0.5]", "duration=[20, 60, 70]", "orbit.p=[9, 6, 8]", "output.interval=[0.3, 1, 2]"];
    let grids = ["grid.intervals=[33, 50, 71]", "grid.l_max=[2, 4, 5]"];
    let case = CaseFile::from_text_with(ORBIT, "case.toml", &[&lists[..], &grids].concat()).unwrap();
    let batch = Batch::new(&case).unwrap();
    let mut evolution = Evolution::new(&batch, &context).unwrap();
    evolution.prepare().unwrap();
    (1..20).for_each(|steps| evolution.take_steps(steps).unwrap());
    evolution.run(&context).unwrap();
    assert!(evolution.signals()[2..4] == alone);
}

#[test]
fn a_geodesic_given_as_a_table_has_the_same_waveform() {
    let folder = new_folder();
    let geodesic = folder.run(ORBIT, &["duration=300", "output.worldline=true"]);
    // As another program might save it: with fewer digits, and the azimuth within one turn.
    let rows = written(&geodesic, "worldline.csv").into_iter().map(|row| {
        let [t, r, theta, phi] = ["t", "r", "theta", "phi"].map(|column| row.number(column));
        format!("{:.12};{r:.12};{theta:.12};{:.12}\r\n", t + 1000.0, phi.rem_euclid(std::f64::consts::TAU))
    });
    fs::write(folder.path("path.csv"), format!("\u{feff}t;r;theta;phi\r\n{}", rows.collect::<String>()))
        .unwrap();
    let text = ORBIT
        .replace("orbit = { p = 6, e = 0.3, x = 0.7 }", "worldline = 'path.csv'")
        .replace("duration = 60", "");
    let tabled = folder.run(&text, &[]);
    assert!(!tabled.warnings().contains("rough"));

    let [exact, found] = [&geodesic, &tabled].map(|outcome| written(outcome, "psi.csv"));
    assert_eq!(exact.len(), found.len());
    let size = exact.iter().map(|row| row.complex("re", "im").abs()).fold(0.0, f64::max);
    let errors = exact.iter().zip(&found).map(|(a, b)| (a.complex("re", "im") - b.complex("re", "im")).abs());
    let mut score = Score::default();
    // The rows are a tenth of a radian apart, and the coarse grid magnifies what that leaves in the velocity.
    score.add("a table against its geodesic", errors.fold(0.0, f64::max) / size, 1e-5);
    score.finish();
}
