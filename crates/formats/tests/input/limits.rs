//! Input past a limit, and headers that claim more than their files hold: each is refused with little memory.

use std::fmt::Debug;
use std::path::Path;
use std::process::Command;
use std::{fs, thread};

use fieldsmith_formats::coils::{Format, read_makegrid, read_simsopt};
use fieldsmith_formats::mesh::Mesh;
use fieldsmith_formats::mgrid::Mgrid;
use fieldsmith_formats::wall::Wall;
use fieldsmith_formats::{Labels, Raster, RawLayout, read_series, read_text_file, segy};
use fieldsmith_fuzz::peak_memory;
use tiff::tags::Tag;

use super::images;
use super::tables::*;
use crate::mesh::text_of;
use crate::traces::read_capture;
use crate::{assert_refused, read};

#[track_caller]
fn assert_refused_cheaply<T: Debug, E: ToString>(read: impl FnOnce() -> Result<T, E>, expected: &str) {
    let (outcome, memory) = peak_memory(read);
    assert_refused(outcome, expected);
    assert!(memory < 32 << 20, "{expected}: {memory} bytes");
}

fn refusals(path: &Path) -> Vec<String> {
    fn message<T>(outcome: Result<T, impl ToString>) -> String {
        outcome.err().expect("it is refused").to_string()
    }
    let layout = RawLayout { shape: vec![1, 1], dtype: "<u1".into(), header: 0 };
    vec![
        message(read_worldline(path)),
        message(read_materials(path)),
        message(read_series(path)),
        message(read_makegrid(path)),
        message(read_simsopt(path)),
        message(Mgrid::read(path)),
        message(Wall::read(path)),
        message(Mesh::read(path)),
        message(Raster::open(path)),
        message(Raster::open_raw(path, &layout)),
        message(read_capture(path)),
        message(segy::read(path)),
    ]
}

#[test]
#[cfg(unix)]
fn folders_devices_and_pipes_are_refused_unless_a_command_line_names_the_pipe() {
    let folder = tempfile::tempdir().unwrap();
    let pipe = folder.path().join("pipe");
    assert!(Command::new("mkfifo").arg(&pipe).status().unwrap().success());
    for (path, cause) in
        [(folder.path(), "a folder"), (Path::new("/dev/zero"), "a device"), (&pipe, "a pipe")]
    {
        refusals(path).iter().for_each(|message| assert!(message.contains(cause), "{message}"));
    }
    assert_refused(Format::of(&pipe), "a pipe");
    assert_refused_cheaply(|| read_inputs(Path::new("/dev/zero")), "not a text file");
    thread::scope(|scope| {
        scope.spawn(|| fs::write(&pipe, "r,t\n1,2").unwrap());
        assert_eq!(read_inputs(&pipe).unwrap(), [1.0, 2.0]);
    });
}

#[test]
fn a_file_that_is_too_long_is_not_read() {
    let sparse = tempfile::NamedTempFile::new().unwrap();
    fs::write(&sparse, "1 2 3\n".repeat(1000)).unwrap();
    sparse.as_file().set_len(9 << 30).unwrap();
    let path = sparse.path();
    assert_refused_cheaply(|| read_series(path), "limit of 512 MiB");
    assert_refused_cheaply(|| read_inputs(path), "limit of 512 MiB");
    assert_refused_cheaply(|| read_text_file(path, 16 << 20), "limit of 16 MiB");
    assert_refused_cheaply(|| read_simsopt(path), "limit of 64 MiB");
    assert_refused_cheaply(|| Mesh::read(path), "limit of 8 GiB");
}

#[test]
fn a_small_image_cannot_claim_to_be_a_large_one() {
    let mut png = Vec::new();
    let mut writer = png::Encoder::new(&mut png, 16_000, 16_000).write_header().unwrap();
    writer.write_chunk(png::chunk::IDAT, &[0x78, 1]).unwrap();
    drop(writer);
    let mut bmp = images::bmp();
    bmp[18..26].copy_from_slice([16_000_u32; 2].map(u32::to_le_bytes).as_flattened());
    let tiff = images::tiff(&[images::GREYS], |page| {
        for tag in [Tag::ImageWidth, Tag::ImageLength, Tag::RowsPerStrip] {
            page.write_tag(tag, 16_000_u32).unwrap();
        }
    });
    for file in [png, bmp, tiff] {
        assert_refused_cheaply(|| read(Labels::read, file), "bytes cannot hold the shape [16000, 16000]");
    }
}

#[test]
fn a_tag_of_a_later_page_cannot_claim_more_values_than_the_file_has_bytes() {
    let [mut tiff, _] = images::volumes();
    // The count of the last page's `SamplesPerPixel`.
    let count = tiff.windows(4).rposition(|tag| tag == [0x15, 1, 3, 0]).unwrap() + 4;
    tiff[count + 2] = 0xf7;
    tiff.resize(20_000, 0);
    assert_refused_cheaply(|| read(Labels::read, tiff), "damaged");
}

#[test]
fn instances_cannot_multiply_sets_without_end() {
    let instances: String =
        (0..2000).map(|copy| format!("*Instance, name=I{copy}, part=Cube\n*End Instance\n")).collect();
    let deck = text_of("assembly.inp").replace("*End Assembly", &(instances + "*End Assembly"));
    let with = |sets: String| read(Mesh::read, deck.replace("*End Part", &(sets + "*End Part")));
    assert_refused_cheaply(|| with("*Nset, nset=Empty\n".repeat(600)), "1000000 definitions of sets");
    assert_refused_cheaply(|| with(format!("*Nset, nset={}\n", "n".repeat(300))), "256 characters");
    let absent = format!("*Nset, nset=Absent, generate\n{}", "100, 200\n".repeat(2000));
    assert_refused_cheaply(|| with(absent), "times the size of the mesh");
}
