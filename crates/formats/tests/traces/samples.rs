//! Files of real instruments and surveys, which are kept beside the repository.

use std::path::PathBuf;

use fieldsmith_formats::segy;

use super::{assert_near, read_capture};

fn samples_folder() -> Option<PathBuf> {
    fieldsmith_device::testing::shared("samples/wave")
}

#[test]
fn the_f3_survey_has_the_same_values_as_integers_and_ibm_floats() {
    let Some(folder) = samples_folder() else { return };
    let [integers, floats] =
        ["f3.sgy", "f3_ibm_float.sgy"].map(|name| segy::read(&folder.join(name)).unwrap());
    assert_eq!((integers.traces, integers.samples, integers.interval), (414, 75, 4000.0));
    assert_eq!(integers.traces_per_line, Some(18));
    let values = || integers.values.iter().copied();
    let figures = [values().fold(0.0, f64::min), values().fold(0.0, f64::max), values().sum()];
    assert_eq!(figures, [-10_239.0, 10_827.0, 780_251.0]);
    assert_eq!(floats.values, integers.values);
}

#[test]
fn a_capture_that_matlab_saved_has_its_array_and_half_its_matrix() {
    let Some(folder) = samples_folder() else { return };
    let capture = read_capture(&folder.join("contact_notch_aluminium.mat")).unwrap();
    assert_eq!((capture.elements.len(), capture.pairs.len(), capture.samples_per_trace()), (64, 2080, 750));
    assert!(capture.pairs.iter().all(|[sender, receiver]| sender <= receiver));
    assert_eq!((capture.centre_frequency, capture.vp, capture.vs), (Some(5e6), Some(6300.0), None));
    let [first, second] = [capture.elements[0], capture.elements[1]];
    assert_near(
        &[second.centre[0] - first.centre[0], first.width, first.length],
        &[0.3e-3, 0.2e-3, 15e-3],
        1.0,
    );
    assert_near(&[capture.start_time, capture.interval], &[0.0, 40e-9], 1e-6);
}
