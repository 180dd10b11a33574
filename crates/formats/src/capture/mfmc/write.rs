//! Writes a capture as one probe, and one sequence of one frame.

use std::io::{self, Write};

use hdf5_pure::{AttrValue, FileBuilder, GroupBuilder, LibVer};

use super::Placement;
use crate::capture::{ArrayElement, Capture, cross};

const PROBE: &str = "PROBE<1>";
const SEQUENCE: &str = "SEQUENCE<1>";
const RECTANGLE: i32 = 1;

/// Writes an MFMC file. What the format requires and the capture does not know is written as 0.
pub fn write_mfmc(out: impl Write, capture: &Capture) -> io::Result<()> {
    let normal = capture.elements[0].normal;
    let across = ArrayElement { width: 2.0, ..capture.elements[0] }.half_width();
    let placement = Placement::new(capture.centre(), across, cross(normal, across));

    let mut file = FileBuilder::new();
    // MATLAB came with HDF5 1.8 until 2021.
    file.with_libver_bounds(LibVer::Earliest, LibVer::V18);
    file.set_attr("TYPE", text("MFMC"));
    file.set_attr("VERSION", text("2.0.0"));
    let (mut probe, mut sequence) = (file.create_group(PROBE), file.create_group(SEQUENCE));
    describe_probe(&mut probe, capture, &placement);
    describe_sequence(&mut sequence, capture, &placement);
    file.add_group(probe.finish());
    file.add_group(sequence.finish());
    file.finish_to(out).map_err(io::Error::other)
}

fn text(text: &str) -> AttrValue {
    AttrValue::AsciiString(text.to_owned())
}

fn describe_probe(probe: &mut GroupBuilder, capture: &Capture, placement: &Placement) {
    probe.set_attr("TYPE", text("PROBE"));
    probe.set_attr("CENTRE_FREQUENCY", AttrValue::F64(capture.centre_frequency.unwrap_or(0.0)));
    let count = capture.elements.len();
    let mut vectors = |name: &str, vector: &dyn Fn(&ArrayElement) -> [f64; 3]| {
        let values: Vec<f64> = capture.elements.iter().flat_map(vector).collect();
        probe.create_dataset(name).with_f64_data(&values).with_shape(&[count as u64, 3]);
    };
    vectors("ELEMENT_POSITION", &|element| placement.local_point(element.centre));
    vectors("ELEMENT_MINOR", &|element| placement.local_vector(element.half_width()));
    // Major × minor is then the direction in which the element sends.
    vectors("ELEMENT_MAJOR", &|element| {
        let half_length = ArrayElement { width: element.length, ..*element }.half_width();
        placement.local_vector(cross(half_length, element.normal))
    });
    probe.create_dataset("ELEMENT_SHAPE").with_i32_data(&vec![RECTANGLE; count]);
    if let Some(coupling) = capture.coupling {
        probe.set_attr(
            "WEDGE_SURFACE_POINT",
            AttrValue::F64Array(placement.local_point(coupling.point).into()),
        );
        probe.set_attr(
            "WEDGE_SURFACE_NORMAL",
            AttrValue::F64Array(placement.local_vector(coupling.normal).into()),
        );
    }
}

fn describe_sequence(sequence: &mut GroupBuilder, capture: &Capture, placement: &Placement) {
    sequence.set_attr("TYPE", text("SEQUENCE"));
    sequence.set_attr("TIME_STEP", AttrValue::F64(capture.interval));
    sequence.set_attr("START_TIME", AttrValue::F64(capture.start_time - capture.time_zero));
    let speeds = [capture.vs, capture.vp].map(|speed| speed.unwrap_or(0.0));
    sequence.set_attr("SPECIMEN_VELOCITY", AttrValue::F64Array(speeds.into()));
    if let Some(coupling) = capture.coupling {
        sequence.set_attr("WEDGE_VELOCITY", AttrValue::F64Array(vec![0.0, coupling.speed]));
    }

    let (traces, samples) = (capture.pairs.len(), capture.samples_per_trace());
    let shape = [1, traces as u64, samples as u64];
    sequence.create_dataset("MFMC_DATA").with_f32_data(&capture.samples).with_shape(&shape);
    sequence.create_dataset("PROBE_PLACEMENT_INDEX").with_i32_data(&vec![1; traces]).with_shape(&shape[..2]);
    for (name, vector) in [
        ("PROBE_POSITION", placement.origin),
        ("PROBE_X_DIRECTION", placement.axes[0]),
        ("PROBE_Y_DIRECTION", placement.axes[1]),
    ] {
        sequence.create_dataset(name).with_f64_data(&vector).with_shape(&[1, 1, 3]);
    }
    sequence.create_dataset("PROBE_LIST").with_path_references(&[PROBE]);

    let mut laws = Vec::new();
    for number in 1..=capture.elements.len() as i32 {
        let name = format!("LAW<{number}>");
        let mut law = sequence.create_group(&name);
        law.set_attr("TYPE", text("LAW"));
        law.create_dataset("PROBE").with_path_references(&[PROBE]);
        law.create_dataset("ELEMENT").with_i32_data(&[number]);
        sequence.add_group(law.finish());
        laws.push(format!("{SEQUENCE}/{name}"));
    }
    for (end, name) in ["TRANSMIT_LAW", "RECEIVE_LAW"].into_iter().enumerate() {
        let paths: Vec<&str> = capture.pairs.iter().map(|pair| laws[pair[end]].as_str()).collect();
        sequence.create_dataset(name).with_path_references(&paths);
    }
}
