//! The ways in which an input is damaged.

use std::ops::Range;

use crate::Random;

const NUMBERS: &str = "0 -0 1 -1 2 3 255 256 65535 65536 1000000 16777217 2147483647 2147483648 -2147483649 \
    4294967295 4294967296 9223372036854775807 18446744073709551615 99999999999999999999999 \
    0.5 1e15 1e39 1e308 -1e308 1e999 1e-320 1.0-100 1D3 1,5 nan inf -Infinity";
const SIGNS: [&str; 24] = [
    "\n", "\r", "\r\n", " ", "\t", ",", ";", ".", "-", "+", "\"", "'", "#", "!", "*", "=", "\\", "/", "\0",
    "é", "−", "\u{feff}", "\u{2028}", "𝛑",
];
const BRACKETS: [[&str; 2]; 5] = [["(", ")"], ["[", "]"], ["{", "}"], ["{\"a\":", "}"], ["-", ""]];
const COUNTS: [u64; 12] =
    [0, 1, 2, 0x7f, 0xff, 0x7fff, 0xffff, 1 << 24, 0x7fff_ffff, 0xffff_ffff, 1 << 62, u64::MAX];

/// Makes one change.
pub(crate) fn apply(bytes: &mut Vec<u8>, samples: &[Vec<u8>], words: &[Vec<u8>], random: &mut Random) {
    let at = place(bytes, random);
    let span = |length: usize| at..bytes.len().min(at + length);
    let is_binary = bytes.iter().take(1024).any(|&byte| byte == 0);
    let kind = if is_binary && random.chance(0.7) { random.below(3) } else { random.below(18) };
    let (old, new): (Range<usize>, Vec<u8>) = match kind {
        0 => (span(1), vec![random.bits() as u8]),
        1 => (span(1), vec![bytes.get(at).unwrap_or(&0) ^ (1 << random.below(8))]),
        2 => {
            let width = *random.pick(&[1, 2, 4, 4, 8]);
            let mut count = random.pick(&COUNTS).to_le_bytes()[..width].to_vec();
            if random.chance(0.5) {
                count.reverse();
            }
            let start = if random.chance(0.5) { at - at % width } else { at };
            (start..bytes.len().min(start + width), count)
        }
        3..=6 => {
            let numbers: Vec<&str> = NUMBERS.split(' ').collect();
            (number_from(bytes, at), random.pick(&numbers).as_bytes().to_vec())
        }
        7 => (span(1), vec![b'0' + random.below(10) as u8]),
        8 | 9 if !words.is_empty() => {
            let word = around(bytes, at, |byte| byte.is_ascii_alphanumeric() || byte == b'_');
            (if random.chance(0.5) { word } else { word.start..word.start }, random.pick(words).clone())
        }
        8..=10 => (span(random.below(2)), random.pick(&SIGNS).as_bytes().to_vec()),
        11 => (span(1 + random.below(16)), Vec::new()),
        12 => (line_at(bytes, at), Vec::new()),
        13 => {
            let part = if random.chance(0.5) { line_at(bytes, at) } else { span(1 + random.below(16)) };
            let times = (*random.pick(&[2, 2, 3, 50, 2000])).min(2 + (64 << 10) / part.len().max(1));
            (part.clone(), bytes[part].repeat(times))
        }
        14 | 15 => {
            let other = random.pick(samples);
            let from = random.below(other.len());
            match kind {
                14 => (span(0), other[from..].iter().take(random.below(80)).copied().collect()),
                _ => {
                    (line_at(bytes, at).start..line_at(bytes, at).start, other[line_at(other, from)].to_vec())
                }
            }
        }
        16 => {
            let ([open, close], depth) = (random.pick(&BRACKETS), *random.pick(&[1, 3, 100, 20_000]));
            let inner = number_from(bytes, at);
            let nested =
                [open.repeat(depth).as_bytes(), &bytes[inner.clone()], close.repeat(depth).as_bytes()]
                    .concat();
            (inner, nested)
        }
        _ => (at..bytes.len(), Vec::new()),
    };
    bytes.splice(old, new);
}

/// Headers come first, and in a binary file what matters lies beside the bytes that are not zero.
fn place(bytes: &[u8], random: &mut Random) -> usize {
    let reach = if random.chance(0.2) { bytes.len().min(256) } else { bytes.len() };
    let telling = (0..64).map(|_| random.below(reach)).find(|&at| bytes.get(at) != Some(&0)).unwrap_or(0);
    (telling + random.below(8)).saturating_sub(3).min(bytes.len().saturating_sub(1))
}

/// The longest span about a place whose bytes all belong.
fn around(bytes: &[u8], at: usize, belongs: impl Fn(u8) -> bool) -> Range<usize> {
    let before = bytes[..at].iter().rev().take_while(|&&byte| belongs(byte)).count();
    at - before..at + bytes[at..].iter().take_while(|&&byte| belongs(byte)).count()
}

/// With its end.
fn line_at(bytes: &[u8], at: usize) -> Range<usize> {
    let line = around(bytes, at, |byte| byte != b'\n');
    line.start..bytes.len().min(line.end + 1)
}

/// The next number, if there is one.
fn number_from(bytes: &[u8], at: usize) -> Range<usize> {
    let digit = bytes[at..].iter().position(u8::is_ascii_digit);
    digit.map_or(at..at, |digit| around(bytes, at + digit, |byte| b"0123456789.e+-".contains(&byte)))
}
