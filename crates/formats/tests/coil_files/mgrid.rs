use std::f64::consts::TAU;

use fieldsmith_formats::coils::Format;
use fieldsmith_formats::mgrid::{CylindricalGrid, GroupTable, Mgrid, Mode};

use super::{assert_refused, read};

pub fn small() -> Mgrid {
    let (r_range, z_range) = ([1.0, 2.0], [-0.5, 0.5]);
    let grid = CylindricalGrid { r_range, z_range, r_nodes: 3, z_nodes: 2, planes: 2, periods: 5 };
    let tables =
        |first: i32| [0, 20, 40].map(|more| (0..12).map(|node| f64::from(first + more + node)).collect());
    let group = |name: &str, first, potential| GroupTable {
        name: name.to_owned(),
        raw_current: -3.0,
        field: tables(first),
        potential,
    };
    Mgrid {
        grid,
        mode: Mode::Scaled,
        groups: vec![group("Hélice", 0, Some(tables(100))), group("PF 1", 200, None)],
    }
}

pub fn bytes(mgrid: &Mgrid) -> Vec<u8> {
    let mut file = Vec::new();
    mgrid.write(&mut file).unwrap();
    file
}

#[test]
fn a_written_file_reads_back() {
    let mut mgrid = small();
    assert_eq!(read(Format::of, bytes(&mgrid)), Ok(Format::Mgrid));
    assert_eq!(read(Mgrid::read, bytes(&mgrid)).unwrap(), mgrid);
    assert_eq!(mgrid.grid.position(10), [1.5, TAU / 10.0, 0.5]);
    mgrid.groups[0].name = format!("a{}", "é".repeat(20));
    assert_eq!(read(Mgrid::read, bytes(&mgrid)).unwrap().groups[0].name, format!("a{}", "é".repeat(14)));
}

#[test]
fn tables_that_do_not_fit_or_are_not_finite_are_not_written() {
    for table in [vec![0.0; 11], vec![f64::NAN; 12]] {
        let mut mgrid = small();
        mgrid.groups[1].field[2] = table;
        assert_refused(mgrid.write(Vec::new()).map_err(|error| error.to_string()), "`bz_002`");
    }
}

#[test]
fn a_header_that_claims_more_than_the_file_holds_is_refused() {
    let file = bytes(&small());
    let after =
        |text: &[u8]| file.windows(text.len()).position(|window| window == text).unwrap() + text.len();
    let patched = |at: usize, patch: &[u8]| [&file[..at], patch, &file[at + patch.len()..]].concat();
    let huge = i32::MAX.to_be_bytes();
    assert_refused(read(Mgrid::read, patched(after(b"rad\0"), &huge)), "bytes for `br_001`");
    // The count of dimensions.
    assert_refused(read(Mgrid::read, patched(12, &huge)), "header is damaged");
    assert_refused(read(Mgrid::read, patched(after(b"rad\0"), &[0, 0, 0, 2])), "has the shape [2, 2, 2]");
    assert_refused(read(Mgrid::read, patched(after(b"bz_00"), b"9")), "lacks the variable `bz_001`");
    assert_refused(
        read(Mgrid::read, patched(file.len() - 8, &f64::NAN.to_be_bytes())),
        "entry 11 of `bz_002`",
    );
    for end in (4..file.len()).step_by(7) {
        assert_refused(read(Mgrid::read, &file[..end]), "cut short");
    }
}

#[test]
fn other_kinds_of_netcdf_are_refused_by_name() {
    assert_eq!(read(Format::of, b"\x89HDF\r\n\x1a\n"), Ok(Format::Mgrid));
    assert_refused(read(Mgrid::read, b"\x89HDF\r\n\x1a\n"), "NetCDF-4");
    assert_refused(read(Mgrid::read, b"CDF\x05"), "CDF-5");
    assert_refused(read(Mgrid::read, "periods 3"), "not a NetCDF file");
}
