//! Turns a word into a number.

use std::borrow::Cow;
use std::str::FromStr;

use super::quoted;

/// The largest size of a coordinate, a current or a sample: products of several stay finite.
pub(crate) const LARGEST: f64 = 1e15;

/// Digits, perhaps after a plus sign.
pub(crate) fn whole(word: &[u8]) -> Result<u64, String> {
    let digits = word.strip_prefix(b"+").unwrap_or(word);
    let append =
        |sum: u64, digit: &u8| sum.checked_mul(10)?.checked_add(char::from(*digit).to_digit(10)?.into());
    let value = digits.iter().try_fold(0, append).filter(|_| !digits.is_empty());
    value.ok_or_else(|| format!("expected a whole number, found {}", quoted(word)))
}

/// A number with a decimal point, in a format that programs write. It may be infinite or NaN.
pub(crate) fn real(word: &[u8]) -> Result<f64, String> {
    let value = str::from_utf8(word).ok().filter(|word| !word.contains(',')).and_then(field);
    value.ok_or_else(|| format!("expected a number, found {}", quoted(word)))
}

/// The number in a field of a table, which may have a decimal comma. [`Marks`](super::Marks) tells whether that
/// can be trusted.
pub(crate) fn field(word: &str) -> Option<f64> {
    word.parse().ok().or_else(|| with_all_digits(word))
}

/// What [`field`] accepts, in a type that may hold more digits than f64.
pub(crate) fn with_all_digits<T: FromStr>(word: &str) -> Option<T> {
    respelled(word).parse().ok()
}

/// Whether the word has marks between its thousands, as `1.200,5` and `1'200` do.
pub(crate) fn is_grouped(word: &str) -> bool {
    const MARKS: [char; 7] = ['.', ',', '\'', '’', ' ', '\u{a0}', '\u{202f}'];
    word.split(MARKS).nth(1).is_some_and(|group| group.len() == 3)
        && field(&word.replace(MARKS, "")).is_some()
}

/// Fortran writes `1.D0`, and drops the letter before an exponent of three digits: `1.0-100`.
fn respelled(word: &str) -> Cow<'_, str> {
    let lacks_letter = |word: &str| {
        matches!(
            word.as_bytes(),
            [.., b'0'..=b'9' | b'.', b'+' | b'-', b'1'..=b'3', b'0'..=b'9', b'0'..=b'9']
        ) && word.contains('.')
    };
    // A comma at the end parts fields.
    if word.ends_with(',') || !word.contains(['D', 'd', '−', ',']) && !lacks_letter(word) {
        return word.into();
    }
    let mut word = word.replace(['D', 'd'], "e").replace('−', "-").replace(',', ".");
    if lacks_letter(&word) {
        word.insert(word.len() - 4, 'e');
    }
    word.into()
}
