//! Rows, columns, records and series: what each accepts, and what it must not guess at.

use std::path::Path;

use fieldsmith_formats::coils::read_starts;
use fieldsmith_formats::{ReadError, Records, Series, read_columns, read_series, read_table};

use crate::{assert_refused, read};

pub const POINTS: &str = "x y z\n0.5 1 -2.25\n1500 0.125 3\n";
pub const WORLDLINE: &str = "t r theta\n0 6.5 1.25\n0.5 6.125 1.5\n";
pub const MATERIALS: &str = "name density vp\nbéton 2.5 4250\nwater 1 1480.5\n";
pub const PULSE: &str = "time(us) amplitude\n0 0\n0.5 1.25\n1 -2.5\n1.5 0.125\n";

pub fn read_worldline(path: &Path) -> Result<Vec<[f64; 3]>, ReadError> {
    let rows = read_columns(path, [("t", None), ("r", None), ("theta", Some(1.25))])?;
    Ok(rows.into_iter().map(|row| row.values).collect())
}

pub fn read_inputs(path: &Path) -> Result<Vec<f64>, ReadError> {
    Ok(read_table(path, &["r".to_owned(), "t".to_owned()])?.1)
}

/// The first field of each row in lower case, and the numbers in the others.
pub fn read_materials(path: &Path) -> Result<Vec<(String, Vec<f64>)>, String> {
    let is_header = |titles: &[String]| titles.iter().any(|title| title.eq_ignore_ascii_case("name"));
    let records = Records::read(path, "a name", is_header).map_err(|error| error.to_string())?;
    let rows = records.rows.iter().map(|row| {
        let numbers: Result<_, _> =
            (1..row.fields.len()).filter_map(|field| row.number(field).transpose()).collect();
        Ok((row.fields[0].to_lowercase(), numbers.map_err(|cause| format!("{}: {cause}", path.display()))?))
    });
    rows.collect()
}

#[test]
fn numbers_may_be_spelled_and_parted_in_many_ways() {
    for text in [
        "1.5 -2 1e-100",
        "\t+1.5D0\t-2.\t1.0-100 ! a comment",
        "# a comment\n,,\n1.5,-2,.1d-99,,",
        "1.5 , −2 , 1E-100",
        "\"1.5\", \"-2\", \"1e-100\"",
        "1,5;-2;1,0E-100",
        "1,5\t-2\t1,0-100",
        "\"1,5\",-2,\"1,0E-100\"",
    ] {
        assert_eq!(read(read_starts, text), Ok(vec![[1.5, -2.0, 1e-100]]), "{text}");
    }
}

#[test]
fn what_is_no_finite_number_is_named_with_its_place() {
    for (text, expected) in [
        ("\r\r\n\n1 nan 3", "line 4, field 2: `nan` is not a finite number"),
        ("1 2 -Infinity", "field 3"),
        ("1 2 1e16", "is not a number within"),
        ("#DIV/0!,2,3", "field 1: `#DIV/0!` is not a number"),
        ("1;2;3\n#WERT!;2;3", "field 1: `#WERT!` is not a number"),
        ("1e999 2 3", "field 1"),
        ("1,,3", "field 2: `` is not a number"),
        ("1 2.0-1 3", "`2.0-1` is not a number"),
        ("1.000,5;2;3", "`1.000,5` is not a number; save it without thousands separators"),
        ("2;1'000;3", "thousands separators"),
        ("PK\x03\x04\0", "Save a workbook as CSV"),
    ] {
        assert_refused(read(read_starts, text), expected);
    }
}

#[test]
fn a_mark_that_may_part_thousands_is_believed_only_if_the_file_shows_it_to_be_decimal() {
    for (row, expected) in [
        ("1.200 3", Ok(1.2)),
        ("1.200,3", Ok(1.2)),
        ("1,200;3", Ok(1.2)),
        ("1.200;0.5", Ok(1.2)),
        ("1,200\t0,5", Ok(1.2)),
        ("0.200;0,5", Ok(0.2)),
        (
            "1.200;0,5",
            Err("`1.200` may have a decimal mark or a thousands separator; write `1.2000` or `1200`"),
        ),
        ("1.200\t0,5", Err("Other numbers of the file have decimal commas")),
        ("1,200;0.5", Err("Other numbers of the file have decimal points")),
        ("1.200;3", Err("No other number of the file shows which")),
        ("1,200\t3", Err("No other number of the file shows which")),
        ("\"1,200\",3", Err("No other number of the file shows which")),
    ] {
        let separator = [";", "\t", " ", ","].into_iter().find(|&separator| row.contains(separator)).unwrap();
        let [header, first] = ["r t w", "name r t"].map(|titles| titles.replace(' ', separator));
        let series = format!("{row}\n{}", "2000 1\n3000 1\n4000 1".replace(' ', separator));
        for found in [
            read(read_starts, format!("{row}{separator}7")).map(|points| points[0][0]),
            read(read_inputs, format!("{header}\n{row}{separator}7")).map(|numbers| numbers[0]),
            read(read_worldline, format!("{header}\n{row}{separator}7")).map(|rows| rows[0][1]),
            // The name of this steel is no number with a decimal point.
            read(read_materials, format!("{first}\n1.4301{separator}{row}")).map(|rows| rows[0].1[0]),
            read(read_series, series).map(|series| series.times[0]),
        ] {
            match expected {
                Ok(number) => assert_eq!(found, Ok(number), "{row}"),
                Err(words) => assert_refused(found, words),
            }
        }
    }
}

#[test]
fn a_damaged_row_is_not_taken_for_a_title() {
    let below = |above: &str| read(read_starts, format!("{above}\n1 2 3"));
    for title in ["x,y,z", "Coil 3", "DATE: 09-04-11", "-----", "25.12.2024 10:00", "5 mm wire\nx y z"] {
        assert_eq!(below(title), Ok(vec![[1.0, 2.0, 3.0]]), "{title}");
    }
    for row in [
        "O.5 1 2",
        "NaN NaN NaN",
        "0.5x y z",
        "***** 1 2",
        "about 1,2,3",
        "#N/A #N/A #N/A",
        "1.0-2.0-3.0",
        ",,0.5",
        "NA,NA,0.5",
        "NA NA NA",
    ] {
        assert_refused(below(row), "line 1");
    }
    for heading in [
        "# R phi Z",
        "# x y z (mm)",
        "mm;mm;mm",
        "x (in),y (in),z (in)",
        "x/µm y/µm z/µm",
        "R,Z,tor",
        "Coordinates in millimetres",
    ] {
        assert_refused(below(heading), "line 1: the columns must be");
    }
}

#[test]
fn columns_are_found_by_their_header() {
    for text in [
        "\"R\",\"T\",\"note\"\r\n6.5,0,start\r\n,,\r\n",
        "# Of r against t\n# t r theta\n0.0e+00  6.5D0 1.25\n\n",
        "# t,r,theta\n0 6.5 1.25",
        "% t r\n0 6.5",
        ",t,r\n0,0,6.5",
        "# t r theta\n0, 6.5, 1.25 ! a remark",
        "id\tt\tr\tw\n\t0\t6.5\t3",
        "id,t,r\n#1,0,6.5",
        "T,t,r\n9,0,6.5",
    ] {
        assert_eq!(read(read_worldline, text), Ok(vec![[0.0, 6.5, 1.25]]), "{text}");
    }
    let one_column = |path: &Path| read_table::<f64>(path, &["x".to_owned()]);
    assert_eq!(read(one_column, "x\n1,5\n\n2"), Ok((vec![2, 4], vec![1.5, 2.0])));
}

#[test]
fn faults_of_columns_are_named_with_their_lines() {
    for (text, expected) in [
        ("0,6.5", "no header names the columns t, r"),
        ("t,r\n0,6\n1", "line 3: expected 2 fields"),
        ("t,r\n0,6,5", "line 2: expected 2 fields as in the header, but found 3; a field with a comma"),
        ("t\tr\tw\n0\t\t6", "line 2, field 2"),
        ("t r w\n0 6", "line 2: expected 3 fields"),
        ("t,r\n0,nan", "line 2, field 2"),
        ("t,r,r\n0,6,7", "field 3: `r` names two columns"),
        ("t,r,theta (rad)\n0,6,1", "`theta (rad)` is not read"),
        ("t,r,θ\n0,6,1", "`θ` is not read; call it just `theta`"),
        ("t,r,Th\n0,6,1", "`Th` is not read"),
        ("a,b,t,r\nx,y,0,6\na,b,t,r\nx,y,1,7", "line 3, field 3: `t` is not a number"),
    ] {
        assert_refused(read(read_worldline, text), expected);
    }
    assert_refused(read(read_inputs, "R,t\n1,2"), "no header names the column `r`; letter case matters");
}

#[test]
fn a_title_that_mentions_a_column_is_not_the_header_of_records() {
    let found = read(read_materials, "Name, as on the sample\n\nname,vp\nwater,1480");
    assert_eq!(found, Ok(vec![("water".to_owned(), vec![1480.0])]));
}

#[test]
fn records_have_the_comments_and_headers_of_other_tables() {
    for text in [
        "name,vp\n! liquids\nwater,1480 ! at 20 degrees",
        "# name vp\nwater 1480",
        "name vp\n# name of the first sample\nwater\t1480",
        "name  vp (m/s)\nwater 1480",
    ] {
        assert_eq!(read(read_materials, text), Ok(vec![("water".to_owned(), vec![1480.0])]), "{text}");
    }
}

#[test]
fn the_numbers_that_head_unnamed_columns_are_not_taken_for_data() {
    assert_refused(
        read(read_starts, "0,1,2\n0.75,0.1,5e-2"),
        "line 1: these may be the numbers of the columns",
    );
    assert_refused(read(read_series, "0,1\n0.1,0.0\n0.2,0.5\n0.3,0.0"), "numbers of the columns");
    for text in ["0.0,1,2\n0.75,0.1,0.05", "x,y,z\n0,1,2\n0.75,0.1,0.05", "0,1,2\n3,4,5"] {
        assert_eq!(read(read_starts, text).unwrap()[0], [0.0, 1.0, 2.0], "{text}");
    }
}

#[test]
fn a_header_picks_points_from_among_other_columns() {
    for text in [
        ",x,y,z\n0,1.5,2,3\n1,4,5,6",
        "line,X,Y,Z,length,end\n0,1.5,2,3,9,wall\n1,4,5,6,9,limit",
        "x;y;z;weight\n1,5;2;3;9\n4;5;6;9",
        "# x,y,z,s\n1.5,2,3,9\n# 7,8,9,9\n4,5,6,9",
        "name,x,y,z\nouter edge,1.5,2,3\naxis,4,5,6",
        "x,y,z,note\n1.5,2,3,\n4,5,6,edge",
        "x\ty\tz\tnote\n1.5\t2\t3\ta few words\n4\t5\t6\t",
        "Points, x, y, z\n1.5,2,3\n4,5,6",
        "Start points x y z\nmade by my own script\n1.5 2 3\n4 5 6",
        "start points as x y z\n1.5 2 3\n4 5 6",
    ] {
        assert_eq!(read(read_starts, text), Ok(vec![[1.5, 2.0, 3.0], [4.0, 5.0, 6.0]]), "{text}");
    }
    for (text, expected) in [
        ("0,1.5,2,3", "expected 3 fields"),
        (",x,y\n0,1.5,2", "line 1: the columns must be x, y and z"),
        ("line;R;Z\n0;1,5;2", "line 1: the columns must be x, y and z"),
        (",x,y,z\n0,1.5,2,3\n1,4,5", "line 3: expected 4 fields"),
        (",x (mm),y (mm),z (mm)\n0,1.5,2,3", "in metres"),
        ("# x,y,z,s\n# in mm\n1.5,2,3,9", "in metres"),
        (",x,y,z\n0,1.5,2,", "line 2, field 4"),
        ("# start x y z\n1.5 2 3 9", "expected 3 fields"),
        ("id,x,y,z\n1,1.5,2,3\n#2,4,5,6", "line 3: put a blank after the mark if this is a comment"),
        ("# in mm\n,x,y,z\n0,1.5,2,3", "in metres"),
        (",x,y,z\n,mm,mm,mm\n0,1.5,2,3", "line 2"),
    ] {
        assert_refused(read(read_starts, text), expected);
    }
}

#[test]
fn names_in_an_unknown_encoding_are_refused_and_comments_are_not() {
    assert_refused(
        read(read_materials, b"name,vp\nb\xe9ton,4250"),
        "line 2, field 1: `b\u{fffd}ton` is not UTF-8",
    );
    assert_eq!(read(read_materials, b"# \xe9t\xe9\nname,vp\nice,3800").unwrap().len(), 1);
}

#[test]
fn the_unit_of_times_is_that_of_their_heading_or_in_doubt() {
    let unit = |heading: &[u8], step: f64| {
        let rows: String = (0..4).map(|row| format!("\n{}\t1", f64::from(row) * step)).collect();
        let Series { time_unit, unit_doubt, .. } =
            read(read_series, [heading, rows.as_bytes()].concat()).unwrap();
        unit_doubt.map_or(Ok(time_unit), Err)
    };
    for (heading, expected) in [
        (&b"time amplitude"[..], None),
        (b"Time (\xb5s)\tU", Some(1e-6)),
        (b"\"Time, ns\",\"Amplitude, V\"", Some(1e-9)),
        (b"t/ps U/V", Some(1e-12)),
        (b"time volts\n(ms) (V)", Some(1e-3)),
    ] {
        assert_eq!(unit(heading, 0.5), Ok(expected), "{}", heading.escape_ascii());
    }
    assert_refused(unit(b"Time (10 ns),U", 0.5), "names no plain unit");
    assert_refused(unit(b"Time [min],U", 0.5), "names no plain unit");
    assert_refused(unit(b"Time in us Channel A", 0.5), "does not head the columns");
    assert_refused(unit(b"# Time in microseconds\n# time amplitude", 0.5), "does not head the columns");
    assert_eq!(unit(b"Time base: 5 us\ntime,amplitude", 0.5), Ok(None));
    assert_refused(unit(b"X,CH1", 1.0), "may only count the samples");
}

#[test]
fn an_empty_field_between_tabs_does_not_shift_the_next_into_a_series() {
    let text = "time\tamplitude\ttrigger\n0\t1\t9\n1\t\t9\n2\t1\t9\n3\t1\t9";
    assert_refused(read(read_series, text), "line 3: expected 3 fields");
}
