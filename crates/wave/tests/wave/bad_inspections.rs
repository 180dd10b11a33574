//! Probes, arrays, scans and gates that cannot work are refused, with the place and the cause.

use std::fs;

use crate::bad_input::assert_refused;

/// As `assert_refused`, with some assignments before each fault's own.
#[track_caller]
fn assert_refused_after(first: &str, faults: &[(&str, &str, &str)]) {
    for &(assignments, place, cause) in faults {
        assert_refused(&[(&format!("{first};{assignments}"), place, cause)]);
    }
}

#[test]
fn probes_that_cannot_work_are_refused() {
    assert_refused(&[
        ("probes[0].angle=180 deg", "probes[0].position", "off the specimen"),
        ("probes[0].position=[0, 5e-3];probes[0].angle=0", "probes[0].position", "off the specimen"),
        ("probes[0].position=[0, 2e-3];probes[0].wave=shear", "probes[0].position", "not on a free surface"),
        ("probes[0].position=[4e-3, 0];probes[0].wave=shear", "probes[0]", "reaches outside"),
        ("probes[0].width=1e3;probes[0].wave=shear", "probes[0]", "reaches outside"),
        ("geometry.background=water;probes[0].wave=shear", "probes[0].wave", "water carries no shear"),
        ("probes[0].wave=shear;probes[0].polarisation=[1, 1]", "probes[0].polarisation", "across its beam"),
        ("probes[0].polarisation=[1, 0]", "probes[0].polarisation", "only a shear probe"),
        ("probes[0].focal_length=9e-3", "probes[0].focal_length", "is flat"),
        ("probes[0].focal_length=1e-3", "probes[0].focal_length", "too near"),
        ("probes[0].backing=vacuum", "probes[0].backing", "no wave passes"),
    ]);
    assert_refused_after(
        "probes[0].wedge={}",
        &[
            ("probes[0].wedge.front=1e-3", "probes[0].wedge", "either `angle` or `refracted_angle`"),
            ("probes[0].wedge.refracted_angle=95 deg", "wedge.refracted_angle", "past critical"),
            (
                "probes[0].wedge.refracted_angle=70 deg;geometry.background=copper",
                "refracted_angle",
                "at most 55.9°",
            ),
            ("probes[0].wedge.angle=30 deg;probes[0].wave=longitudinal", "wedge.angle", "only up to 27.6°"),
            ("probes[0].wedge={ angle = '40 deg', height = 1e-3 }", "wedge.height", "through the base"),
            ("probes[0].wedge.angle=40 deg;probes[0].angle=0", "probes[0].angle", "stands on a wedge"),
            (
                "probes[0].wedge.angle=0;probes[0].position=[0, 6e-3]",
                "probes[0].wedge",
                "runs into the specimen",
            ),
            (
                "probes[0].wedge.angle=0;probes[1]={ position = [1e-3, 0], width = 1e-3, wedge.angle = 0 }",
                "probes[1].wedge",
                "overlaps",
            ),
        ],
    );
}

#[test]
fn arrays_that_cannot_work_are_refused() {
    assert_refused_after(
        "array={ position = [0, 0], elements = 8, pitch = 5e-4 }",
        &[
            ("array.element_width=2e-5", "array.element_width", "narrower than a cell"),
            ("array.element_width=6e-4", "array.element_width", "elements overlap"),
            ("array.elements=0", "array.elements", "out of range"),
            ("array.elements=999999999999", "array.elements", "out of range"),
            ("array.elements=40", "array.position", "the array lies outside the grid"),
            ("array.position=[0, 1e-3]", "array.position", "the array is not on a free surface"),
            ("array.radius=2e-3", "array", "either `pitch` or `radius`"),
            ("array.delays=[0, 1e-7]", "array.delays", "found 2, for 8"),
            ("array.capture=full_matrix;array.steering=0", "array.steering", "one element at a time"),
            ("array.focus=[0, 5e-3];array.steering=0", "array.steering", "`focus` already"),
            ("array.sector={ from = '9 deg', to = 0 }", "array.sector", "empty"),
            ("array.sector={ from = 0, to = '9 deg', step = '1e-9 deg' }", "array.sector.step", "2 to 10000"),
            (
                "probes=[];geometry.background=copper;array.wedge.angle=9 deg;array.steering=70 deg",
                "array.steering",
                "past critical",
            ),
            ("array.capture=full_matrix;output.shot=8", "output.shot", "from 0 to 7"),
            ("array.capture=full_matrix;scan={ step = [1e-3, 0], shots = 2 }", "scan", "one shot at each"),
        ],
    );
}

#[test]
fn scans_that_leave_the_specimen_are_refused() {
    assert_refused_after(
        "scan={ step = [1e-3, 0], shots = 3 }",
        &[
            ("scan.shots=5", "room for only 4", "the scan leaves the specimen"),
            ("scan.step=[0, 1e-3]", "room for only 1", "not on a free surface"),
            ("scan.step=[0, 1e-3];probes[0].wedge.angle=0", "probes[0].wedge", "only slide along"),
            ("scan.step=[0, 0]", "scan.step", "does not move"),
            ("scan.shots=0", "scan.shots", "between 2"),
            ("scan.moves=['prob']", "scan.moves", "did you mean `probe`"),
            ("scan.kind=radial", "scan.step", "turns by `angle`"),
            ("shots_per_batch=0", "shots_per_batch", "zero"),
        ],
    );
}

#[test]
fn bad_gates_comparisons_and_signals_are_refused() {
    assert_refused(&[
        ("gates=[{ window = [7e-6, 8e-6] }]", "gates[0].window", "outside the run"),
        ("gates=[{ window = [0, 1e-6], threshold = 50 }]", "gates[0].threshold", "a fraction"),
        ("gates=[{ window = [0, 1e-6], name = '=1+1' }]", "gates[0].name", "cannot be used"),
        ("comparison.refinement=1", "comparison.refinement", "out of range"),
        ("comparison.refinement=-2", "comparison.refinement", "out of range"),
        ("output.sample_rate=50", "output.sample_rate", "out of range"),
        ("shots_per_batch=4", "shots_per_batch", "one shot"),
        ("signal={}", "signal", "needs `frequency`"),
        ("signal.file=pulse.csv", "signal.file", "cannot read"),
    ]);
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("pulse.csv");
    for (text, cause) in [
        ("0,0\n2,1\n1,0\n3,0", "line 3, field 1: `1` is not later"),
        ("0,0\n1,#N/A\n2,0\n3,0", "line 2, field 2"),
        ("t,y\nn/a,0\n1,1\n2,0\n3,0\n4,0", "line 2, field 1"),
        ("0,0\n1,0\n2,0\n3,0", "no unit"),
        ("0,0\n1e-6,0\n2e-6,0\n3e-6,0", "no pulse"),
        ("0,0,1\n1,1,0", "name two `time` and `amplitude`"),
        ("0\n1\n0\n0", "a time and a value"),
        ("time (us),amplitude\n0,1", "at least 4"),
    ] {
        fs::write(&path, text).unwrap();
        assert_refused(&[(&format!("signal={path:?}"), "signal.file", cause)]);
    }
}
