use std::f64::consts::TAU;
use std::fs;

use fieldsmith_formats::coils::*;

use super::{assert_near, assert_refused, field, read};

pub const MAKEGRID: &str = "\
&MGRID_NLI
  periods = 9, 1, 2
/
** coils_dot_starts_below **
periods 2
begin filament
mirror NIL
1.D0 0. 0. 5
2 0 0 5
2 0 0 5
2 0 1 5
1 0 0 0 7 TF
0 0 -1 -3
0 0 1 0 2 OH
3 0 0.5 -8 7 TF
4 0 0.5 2 9 OH
end
";

/// Two tilted ellipses.
pub const FOURIER: &str = "0,2,0,0.3,0,0.1,0,1,0,1.5,0,0\n0,0.5,0.1,0,0.6,0,0,0.3,0.1,0.4,0.5,0.05\n";

pub const SQUARE: &str = "1\t0\t0\n2\t0\t0\n2\t0\t1\n1\t0\t1\n1\t0\t0\n";

fn folder_of(files: &[(&str, &str)]) -> Result<CoilSet, String> {
    let folder = tempfile::tempdir().unwrap();
    files.iter().for_each(|(name, text)| fs::write(folder.path().join(name), text).unwrap());
    assert_eq!(Format::of(folder.path()).unwrap(), Format::Solctra);
    read_solctra(folder.path(), 7.0).map_err(|error| error.to_string())
}

#[test]
fn makegrid_rows_become_polylines_segments_and_circles() {
    let triangle = vec![[1.0, 0.0, 0.0], [2.0, 0.0, 0.0], [2.0, 0.0, 1.0], [1.0, 0.0, 0.0]];
    let coils = [
        (0, 5.0, Shape::Polyline(triangle)),
        (1, -3.0, Shape::Polyline(vec![[0.0, 0.0, -1.0], [0.0, 0.0, 1.0]])),
        (0, -8.0, Shape::Circle { radius: 3.0, height: 0.5 }),
        (2, 2.0, Shape::Circle { radius: 4.0, height: 0.5 }),
    ];
    let set = read(read_makegrid, MAKEGRID).unwrap();
    assert_eq!(set.coils, coils.map(|(group, current, shape)| Coil { group, current, shape }));
    assert_eq!(set.groups, ["TF", "OH", "OH"]);
    assert_eq!((set.periods, set.warnings.len()), (Some(2), 0));
    assert_eq!(set.largest_current(0), -8.0);
}

#[test]
fn makegrid_closes_a_coil_at_its_first_point_and_warns() {
    let clean = read(read_makegrid, MAKEGRID).unwrap();
    let odd = MAKEGRID.replace("1 0 0 0 7", "1 0 1 0 7").replace("2 0 1 5", "2 0 1 6") + "1 2 3 4\n";
    let set = read(read_makegrid, odd).unwrap();
    assert_eq!(set.coils, clean.coils);
    let starts =
        ["line 11: the current changes", "line 12: a coil's last point", "line 18: rows after `end`"];
    assert_eq!(set.warnings.len(), starts.len());
    assert!(set.warnings.iter().zip(starts).all(|(warning, start)| warning.starts_with(start)));
}

#[test]
fn a_malformed_makegrid_file_names_its_line() {
    for (from, to, expected) in [
        ("end\n", "", "line 16: the file ends without `end`"),
        ("periods 2", "periods two", "line 5: expected `periods N`"),
        ("periods 2\n", "", "line 7: expected `periods N`"),
        ("2 0 1 5", "2 0 1", "line 11: expected 4 fields"),
        ("2 0 1 5", "2 0 1 5 7", "line 11: expected 4 fields"),
        ("2 0 1 5", "2 NaN 1 5", "line 11, field 2"),
        ("1.D0", "l.D0", "line 8, field 1"),
        ("5\n2 0 1 5", "5 2 0 1 5", "line 10: 8 numbers"),
        ("0 2 OH", "0 two OH", "line 14, field 5"),
        ("0 0 1 0 2", "0 0 -1 0 2", "line 14: the coil that ends here has no length"),
        ("3 0 0.5", "0 0 0.5", "line 15: a coil of one row is a circle"),
        (" 9 OH", "", "line 17: `end` comes inside a coil"),
    ] {
        assert_refused(read(read_makegrid, MAKEGRID.replace(from, to)), expected);
    }
    for end in 0..MAKEGRID.trim_end().len() {
        assert_refused(read(read_makegrid, &MAKEGRID[..end]), if end == 0 { "empty" } else { ": line " });
    }
}

#[test]
fn a_wrong_count_of_factors_lists_the_groups() {
    let set = read(read_makegrid, MAKEGRID).unwrap();
    assert_refused(
        ensure_one_for_each_group(1, set.groups.iter().map(String::as_str)),
        "has 3: 1 TF, 2 OH, 3 OH",
    );
}

#[test]
fn repeated_coils_have_a_periodic_and_stellarator_symmetric_field() {
    for distinct in [read(read_fourier, FOURIER).unwrap(), read(read_makegrid, MAKEGRID).unwrap()] {
        assert_refused(distinct.clone().repeated(0, true), "from 1 to 1000");
        let set = distinct.repeated(3, true).unwrap();
        let (sin, cos) = (TAU / 3.0).sin_cos();
        let turn = |[x, y, z]: [f64; 3]| [x * cos - y * sin, x * sin + y * cos, z];
        let at = [1.7, 0.6, 0.15];
        let [x, y, z] = field(&set, at);
        // Only rounding differs.
        assert_near(field(&set, turn(at)), turn([x, y, z]), 1e-12);
        assert_near(field(&set, [at[0], -at[1], -at[2]]), [-x, y, z], 1e-12);
    }
}

#[test]
fn a_malformed_fourier_table_names_its_line() {
    assert_refused(read(read_fourier, "\n1,2,3,4,5\n"), "line 2: 5 columns");
    assert_refused(read(read_fourier, &FOURIER[..FOURIER.len() - 9]), "line 2: expected 12 fields");
    assert_refused(read(read_fourier, FOURIER.replace("0.6", "inf")), "line 2, field 5");
    assert_refused(read(read_fourier, FOURIER.lines().next().unwrap()), "coil 1 has no mode above 0");
    assert!(read(read_fourier, FOURIER.replacen('0', "1", 1)).unwrap().warnings[0].contains("sine terms"));
}

#[test]
fn both_namings_of_a_solctra_folder_give_the_same_coils() {
    let (other, csv) = (SQUARE.replace('2', "3"), |text: &str| format!("x,y,z\n{}", text.replace('\t', ",")));
    let old = folder_of(&[("Bobina0m.txt", SQUARE), ("BOBINA1M.TXT", &other), ("input.txt", "1")]).unwrap();
    let new = folder_of(&[("Bobina00m.csv", &csv(SQUARE)), ("Bobina01m.csv", &csv(&other))]).unwrap();
    assert_eq!(old.coils, new.coils);
    assert_eq!((old.coils[1].group, old.coils[1].current, old.coils[1].shape.points(0)[1][0]), (1, 7.0, 3.0));

    let unclosed = folder_of(&[("Bobina0m.txt", SQUARE.strip_suffix("1\t0\t0\n").unwrap())]).unwrap();
    assert_eq!(unclosed.coils[0], old.coils[0]);
    assert!(unclosed.warnings[0].contains("Bobina0m is not its first"));
}

#[test]
fn a_damaged_solctra_folder_names_the_file() {
    let cut = "1 0 0\r2 0 0\r3 0 0\r4 0 0\r";
    assert_refused(folder_of(&[("Bobina0m.txt", SQUARE), ("Bobina1m.txt", cut)]), "Bobina1m.txt: line 4");
    assert_refused(folder_of(&[("Bobina0m.txt", SQUARE), ("Bobina2m.txt", SQUARE)]), "coil 1 is missing");
    assert_refused(folder_of(&[("Bobina0m.txt", SQUARE), ("Bobina00m.csv", SQUARE)]), "both coil 0");
    assert_refused(folder_of(&[]), "no coil files");
    for heading in ["z,y,x", "R phi Z", "x (mm);y (mm);z (mm)"] {
        assert_refused(read(read_starts, format!("{heading}\n{SQUARE}")), "line 1: the columns must be");
    }
}

#[test]
fn input_past_the_limits_is_refused() {
    let circles = "1 0 0 1 1 a\n".repeat(MOST_COILS + 1);
    assert_refused(
        read(read_makegrid, format!("periods 1\n{circles}end")),
        "line 100002: this is past the limit",
    );
    let hundred = read(read_fourier, FOURIER).unwrap().repeated(50, false).unwrap();
    assert_refused(hundred.repeated(1000, true), "past the limit");
}
