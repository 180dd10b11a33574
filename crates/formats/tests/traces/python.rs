//! Exchanges files with h5py, SciPy, NumPy and segyio, through `exchange.py`.

use std::fs::{self, File};
use std::path::Path;
use std::process::Command;

use fieldsmith_device::DeviceError;
use fieldsmith_device::testing::available;
use fieldsmith_formats::capture::{self, Capture, Selection};
use fieldsmith_formats::mat::{self, Value};
use fieldsmith_formats::{NpzWriter, segy};
use fieldsmith_fuzz::Fuzzer;

use super::captures::{assert_same, files_of, small_capture};
use super::{assert_refused, read_capture};
use crate::input::damage::survive;

/// Runs `exchange.py` in a folder, unless Python lacks its packages.
fn exchange(task: &str, folder: &Path) -> Option<()> {
    let imports = Command::new("python3").args(["-c", "import h5py, scipy, segyio"]).output();
    let missing = DeviceError::Unavailable("`python3` must have h5py, scipy and segyio".to_owned());
    available("python", imports.ok().filter(|output| output.status.success()).ok_or(missing))?;
    let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/traces/exchange.py");
    let output = Command::new("python3").arg(script).arg(task).current_dir(folder).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    Some(())
}

#[test]
fn python_reads_what_is_written() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name| folder.path().join(name);
    let [mfmc, exp_data] = files_of(&small_capture());
    for (name, file) in
        [("capture.mfmc", mfmc), ("capture.mat", exp_data), ("traces.sgy", super::segy::written(4))]
    {
        fs::write(path(name), file).unwrap();
    }
    let traces: Vec<f32> = (0..24_u8).map(f32::from).collect();
    let names = Value::Cells(vec![Value::Text("a"), Value::Text("Prüfkopf")]);
    let variables = [("traces", Value::Singles(vec![4, 3, 2], traces[..].into())), ("names", names)];
    mat::write(File::create(path("traces.mat")).unwrap(), &variables).unwrap();
    let mut archive = NpzWriter::new(File::create(path("traces.npz")).unwrap());
    archive.write("traces", &[2, 3, 4], &traces).unwrap();
    archive.write("time", &[2], &[0.1, 0.2]).unwrap();
    archive.finish().unwrap();
    exchange("read", folder.path());
}

#[test]
fn what_python_writes_is_read() {
    let folder = tempfile::tempdir().unwrap();
    let Some(()) = exchange("write", folder.path()) else { return };
    let path = |name| folder.path().join(name);

    let bare = Capture { vs: None, coupling: None, ..small_capture() };
    for name in ["plain.mat", "compressed.mat", "version_7.3.mat"] {
        assert_same(&read_capture(&path(name)).unwrap(), &bare);
    }
    let scan = |sequence, frame| capture::read(&path("scan.mfmc"), Selection { sequence, frame });
    let file = scan(0, 1).unwrap();
    assert_same(&file.capture, &small_capture());
    assert_eq!((file.sequences, file.frames, file.warnings.len()), (2, 2, 0));
    assert_refused(scan(0, 2), "it has no frame 3, only 2");
    assert_refused(scan(2, 0), "it has no sequence 3, only 2");
    assert_refused(scan(1, 0), "`TRANSMIT_LAW` has a focal law of 3 elements");
    assert_eq!(read_capture(&path("dead.mfmc")).unwrap().pairs, [[0, 0], [0, 2], [2, 2]]);
    for (name, cause) in [
        (
            "unwritten.mfmc",
            "`MFMC_DATA` claims the shape [1, 6, 10000000], which is more than the file holds",
        ),
        ("few_laws.mfmc", "`MFMC_DATA` has 6 traces in a frame, but `RECEIVE_LAW` lists 5"),
        ("few_axes.mfmc", "`ELEMENT_POSITION` has 3 elements, but `ELEMENT_MINOR` has 2"),
        ("other.h5", "neither an MFMC sequence nor `exp_data`"),
    ] {
        assert_refused(read_capture(&path(name)), cause);
    }
    for name in ["ibm.sgy", "short.sgy", "ieee.sgy"] {
        let section = segy::read(&path(name)).unwrap();
        assert_eq!((section.traces, section.samples, section.traces_per_line), (6, 4, Some(3)));
        assert_eq!(section.values, (0..24).map(|index| f64::from(1500 + 100 * index)).collect::<Vec<_>>());
    }
    // Unlike those written here, these files have no checksums in their headers.
    let samples =
        ["scan.mfmc", "compressed.mat", "version_7.3.mat"].map(|name| fs::read(path(name)).unwrap());
    // The first key of an index of chunks starts with the chunk's size.
    let mut vast = samples[2].clone();
    let key = vast.windows(5).position(|start| start == b"TREE\x01").unwrap() + 24;
    vast[key..key + 4].fill(0xff);
    assert_refused(crate::read(read_capture, vast), "more than the file holds");
    survive(Fuzzer::new("captures of Python", &samples), read_capture, |capture| capture.validate().unwrap());
}
