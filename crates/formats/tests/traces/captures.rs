//! Captures through MFMC and MAT files and back.

use fieldsmith_formats::capture::{ArrayElement, Capture, Coupling, write_mat, write_mfmc};
use fieldsmith_formats::mat::{self, Value};

use super::{assert_near, assert_refused, read, read_capture};

/// Half the matrix of three elements on a wedge. `exchange.py` knows its numbers too.
pub fn small_capture() -> Capture {
    let element = |number: f64| ArrayElement {
        centre: [0.8e-3 * number, 0.0, -5e-3 - 0.6e-3 * number],
        normal: [0.6, 0.0, 0.8],
        width: 0.9e-3,
        length: 10e-3,
    };
    Capture {
        elements: [0.0, 1.0, 2.0].map(element).into(),
        pairs: vec![[0, 0], [0, 1], [0, 2], [1, 1], [1, 2], [2, 2]],
        start_time: 1e-6,
        interval: 12.5e-9,
        samples: (0..60).map(|index| index as f32 - 20.0).collect(),
        time_zero: 0.25e-6,
        centre_frequency: Some(5e6),
        vp: Some(5900.0),
        vs: Some(3230.0),
        coupling: Some(Coupling { speed: 2330.0, point: [0.0; 3], normal: [0.0, 0.0, 1.0] }),
    }
}

/// As MFMC and as MAT.
pub fn files_of(capture: &Capture) -> [Vec<u8>; 2] {
    let (mut mfmc, mut mat) = (Vec::new(), Vec::new());
    write_mfmc(&mut mfmc, capture).unwrap();
    write_mat(&mut mat, capture).unwrap();
    [mfmc, mat]
}

#[track_caller]
pub fn assert_same(found: &Capture, expected: &Capture) {
    let geometry = |capture: &Capture| -> Vec<f64> {
        let elements =
            capture.elements.iter().flat_map(|at| [at.centre, at.normal, [at.width, at.length, 0.0]]);
        let coupling = capture.coupling.iter().flat_map(|at| [at.point, at.normal]);
        elements.chain(coupling).flatten().collect()
    };
    let times = |capture: &Capture| [capture.start_time - capture.time_zero, capture.interval];
    let figures =
        |at: &Capture| [at.centre_frequency, at.vp, at.vs, at.coupling.map(|coupling| coupling.speed)];
    assert_near(&geometry(found), &geometry(expected), 1.0);
    assert_near(&times(found), &times(expected), 1e-6);
    assert_eq!(figures(found), figures(expected));
    assert_eq!((&found.pairs, &found.samples), (&expected.pairs, &expected.samples));
}

#[test]
fn a_capture_returns_from_either_format_with_time_counted_from_its_pulse() {
    let on_a_wedge = small_capture();
    let mut underneath = Capture { coupling: None, vs: None, centre_frequency: None, ..small_capture() };
    underneath.elements.iter_mut().for_each(|at| (at.centre[2], at.normal) = (0.02, [0.0, 0.0, -1.0]));
    for capture in [on_a_wedge, underneath] {
        for file in files_of(&capture) {
            let found = read(read_capture, &file).unwrap();
            assert_same(&found, &capture);
            assert_eq!(found.time_zero, 0.0);
        }
    }
}

/// The least that arim's layout needs, with one field replaced.
fn exp_data(changed: &'static str, value: Value<'static>) -> Result<Capture, String> {
    let mut fields = vec![
        ("time_data", Value::Doubles(vec![4, 3], (0..12).map(f64::from).collect())),
        ("time", Value::column([0.0, 1e-8, 2e-8, 3e-8])),
        ("tx", Value::row([1.0, 1.0, 2.0])),
        ("rx", Value::row([1.0, 2.0, 2.0])),
        ("array", Value::Struct(vec![("el_xc", Value::row([-1e-3, 1e-3]))])),
    ];
    fields.retain(|(name, _)| *name != changed);
    fields.push((changed, value));
    let mut file = Vec::new();
    mat::write(&mut file, &[("notes", Value::Text("first")), ("exp_data", Value::Struct(fields))]).unwrap();
    read(read_capture, &file)
}

#[test]
fn traces_may_be_rows_where_the_sizes_say_so() {
    let rows = Value::Doubles(vec![3, 4], (0..12).map(f64::from).collect());
    assert_eq!(exp_data("time_data", rows).unwrap().trace(1), [1.0, 4.0, 7.0, 10.0]);
    assert_eq!(exp_data("operator", Value::Text("X")).unwrap().trace(1), [4.0, 5.0, 6.0, 7.0]);
}

#[test]
fn an_inconsistent_capture_is_refused_with_its_cause() {
    let array = Value::Struct(vec![("el_xc", Value::row([0.0, 1.0])), ("el_zc", Value::row([0.0; 3]))]);
    let mut with_nan = vec![0.0; 12];
    with_nan[6] = f64::NAN;
    for (name, value, cause) in [
        ("rx", Value::row([1.0, 2.0]), "`tx` lists 3 traces, but `rx` lists 2"),
        ("rx", Value::row([1.0, 2.0, 3.0]), "trace 3 uses element 3, but the array has 2"),
        ("tx", Value::row([0.0, 0.0, 1.0]), "`tx` holds 0.0, where a whole number counted from 1"),
        ("time", Value::row([0.0, 1.0]), "`time_data` is 4 × 3, but `time` has 2 samples and `tx` lists 3"),
        ("time", Value::row([0.0, 1.0, 2.5, 3.0]), "does not go in even steps at sample 3"),
        ("time", Value::row([3.0, 2.0, 1.0, 0.0]), "goes in steps of -1 s"),
        ("time", Value::row([]), "`exp_data.time` is missing or empty"),
        ("time", Value::Text("soon"), "`time` is not an array of real numbers"),
        ("array", array, "`array.el_xc` has 2 elements, but `array.el_zc` has 3"),
        ("time_data", Value::Doubles(vec![4, 3], with_nan.into()), "sample 3 of trace 2 is not a finite"),
    ] {
        assert_refused(exp_data(name, value), cause);
    }
}

#[test]
fn other_files_are_told_apart() {
    let mut other = Vec::new();
    mat::write(&mut other, &[("data", Value::scalar(1.0))]).unwrap();
    assert_refused(read(read_capture, &other), "it has no variable `exp_data`");
    assert_refused(read(read_capture, b""), "it is empty");
    assert_refused(read(read_capture, b"time,probe\n0,1\n"), "neither MFMC nor a MAT file");
}
