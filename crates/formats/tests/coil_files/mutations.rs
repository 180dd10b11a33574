//! Seeded damage to a file of each format: a reader refuses it or gives something sound, and never panics.

use std::fmt::Debug;
use std::path::Path;
use std::{env, fs};

use fieldsmith_formats::ReadError;
use fieldsmith_formats::coils::*;
use fieldsmith_formats::mgrid::Mgrid;
use fieldsmith_formats::wall::Wall;

use crate::{coils, mgrid, simsopt, wall};

const INSERTS: [&[u8]; 16] = [
    b"\n",
    b"\r",
    b" ",
    b",",
    b";",
    b"-",
    b"0",
    b"nan",
    b"1e999",
    b"Infinity",
    b"99999999999999999999",
    b"\"",
    "é".as_bytes(),
    b"\xff\xff\xff\xff",
    b"\x7f\xff\xff\xff",
    b"\0\0\0\0",
];

/// Xorshift.
struct Random(u64);

impl Random {
    fn below(&mut self, limit: usize) -> usize {
        self.0 ^= self.0 << 13;
        self.0 ^= self.0 >> 7;
        self.0 ^= self.0 << 17;
        (self.0 % limit.max(1) as u64) as usize
    }

    fn damage(&mut self, file: &mut Vec<u8>) {
        let (at, from) = (self.below(file.len()), self.below(file.len()));
        let insert = INSERTS[self.below(INSERTS.len())];
        let (removed, added) = match self.below(12) {
            0 => (file.len(), Vec::new()),
            1 | 2 => (self.below(12), Vec::new()),
            3 | 4 => (0, insert.to_vec()),
            5 | 6 => (insert.len(), insert.to_vec()),
            7 => (0, file[from..].iter().take(self.below(60)).copied().collect()),
            8 | 9 => (1, vec![self.below(8) as u8]),
            _ => (1, vec![self.below(256) as u8]),
        };
        file.splice(at..file.len().min(at + removed), added);
    }
}

/// `FIELDSMITH_MUTATIONS` sets the number of rounds, for a longer search.
fn survive<T: Debug>(
    clean: impl AsRef<[u8]>,
    reader: impl Fn(&Path) -> Result<T, ReadError>,
    check: impl Fn(&T),
) {
    let rounds = env::var("FIELDSMITH_MUTATIONS").map_or(1000, |rounds| rounds.parse().unwrap());
    let (folder, mut random) = (tempfile::tempdir().unwrap(), Random(0x9e37_79b9_7f4a_7c15));
    let path = folder.path().join("Bobina0m.txt");
    let mut accepted = 0;
    for _ in 0..rounds {
        let mut file = clean.as_ref().to_vec();
        (0..=random.below(3)).for_each(|_| random.damage(&mut file));
        fs::write(&path, &file).unwrap();
        let _any_format = Format::of(&path);
        match reader(&path) {
            Ok(contents) => {
                accepted += 1;
                check(&contents);
            }
            Err(error) => assert!(!error.to_string().contains(char::is_control), "{error}"),
        }
        // Some file systems flush a file that is overwritten in place.
        fs::remove_file(&path).unwrap();
    }
    assert!(0 < accepted && accepted < rounds, "{accepted} of {rounds} accepted");
}

fn assert_finite(points: &[[f64; 3]]) {
    assert!(points.as_flattened().iter().all(|number| number.is_finite()));
}

fn assert_sound(set: &CoilSet) {
    assert!(!set.coils.is_empty());
    for coil in &set.coils {
        let points = coil.shape.points(7);
        assert_finite(&points);
        assert!(coil.current.is_finite() && coil.group < set.groups.len() && points.len() > 1);
        assert!(
            !matches!(coil.shape, Shape::Polyline(_)) || points.windows(2).all(|ends| ends[0] != ends[1])
        );
    }
}

#[test]
fn damaged_coil_files() {
    survive(coils::MAKEGRID, read_makegrid, assert_sound);
    survive(coils::FOURIER, read_fourier, assert_sound);
    survive(simsopt::GRAPH, read_simsopt, assert_sound);
    survive(coils::SQUARE, |path| read_solctra(path.parent().unwrap(), 1.0), assert_sound);
    survive(coils::SQUARE, read_starts, |points| assert_finite(points));
}

#[test]
fn damaged_walls() {
    for clean in [wall::DAT.into(), wall::text_stl().into(), wall::binary_stl()] {
        survive(clean, Wall::read, |wall| {
            (0..wall.triangles.len()).for_each(|triangle| assert_finite(&wall.corners(triangle)));
        });
    }
}

#[test]
fn damaged_mgrid_files() {
    // The writer refuses tables of the wrong size and values that are not finite.
    survive(mgrid::bytes(&mgrid::small()), Mgrid::read, |mgrid| mgrid.write(Vec::new()).unwrap());
}
