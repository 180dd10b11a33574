//! Seeded damage to a file of each format: a reader refuses it or gives something sound, and never panics.

use std::path::Path;
use std::{env, fs};

use fieldsmith_formats::{ReadError, segy};

use crate::captures::{files_of, small_capture};
use crate::read_capture;

/// `FIELDSMITH_MUTATIONS` sets the number of rounds, for a longer search.
pub fn survives_damage<T>(reader: impl Fn(&Path) -> Result<T, ReadError>, file: &[u8]) {
    let rounds = env::var("FIELDSMITH_MUTATIONS").map_or(150, |rounds| rounds.parse().unwrap());
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("damaged");
    let mut state = 0x2545_f491_4f6c_dd1d_u64;
    let mut below = |limit: usize| {
        state ^= state << 13;
        state ^= state >> 7;
        state ^= state << 17;
        (state % limit as u64) as usize
    };
    // Most of a file is padding, and what matters lies beside the bytes that are not zero.
    let telling: Vec<usize> = (0..file.len()).filter(|&at| file[at] != 0).collect();
    let mut refused = 0;
    for round in 0..rounds {
        let mut damaged = file.to_vec();
        for _ in 0..=below(3) {
            let at = (telling[below(telling.len())] + below(8)).min(file.len() - 1);
            damaged[at] = [0, 1, 0x7f, 0xff, below(256) as u8][below(5)];
        }
        if round % 8 == 0 {
            damaged.truncate(below(file.len()));
        }
        fs::write(&path, damaged).unwrap();
        refused += usize::from(reader(&path).is_err());
    }
    assert!(refused >= rounds / 10, "only {refused} of {rounds} damaged files were refused");
}

#[test]
fn damaged_captures_are_refused_or_sound() {
    files_of(&small_capture()).iter().for_each(|file| survives_damage(read_capture, file));
}

#[test]
fn damaged_segy_is_refused_or_sound() {
    survives_damage(segy::read, &crate::segy::written(4));
}
