//! Lines, words and numbers in mesh files, which may mix text with binary data.

use std::path::Path;

use encoding_rs::Encoding;

use super::MeshError;

const MOST_BYTES: u64 = 8 << 30;

/// A file's bytes without a byte-order mark; UTF-16 becomes UTF-8.
pub(super) fn load(path: &Path) -> Result<Vec<u8>, MeshError> {
    let metadata = path.metadata().map_err(|cause| MeshError::in_file(path, cause))?;
    if !metadata.is_file() {
        return Err(MeshError::in_file(path, "it is not a file"));
    }
    if metadata.len() > MOST_BYTES {
        return Err(MeshError::in_file(path, "it is past the limit of 8 GiB"));
    }
    let bytes = std::fs::read(path).map_err(|cause| MeshError::in_file(path, cause))?;
    Ok(match Encoding::for_bom(&bytes) {
        Some((encoding, _)) => encoding.decode(&bytes).0.into_owned().into_bytes(),
        None => bytes,
    })
}

pub(super) fn ends_line(byte: u8) -> bool {
    byte == b'\n' || byte == b'\r'
}

/// The first line, and what follows its LF, CRLF or CR.
pub(super) fn split_line(bytes: &[u8]) -> (&[u8], &[u8]) {
    let (line, rest) = bytes.split_at(bytes.iter().position(|&byte| ends_line(byte)).unwrap_or(bytes.len()));
    (line, rest.strip_prefix(b"\r\n").or(rest.get(1..)).unwrap_or_default())
}

/// Each line, trimmed, with its number from 1.
pub(super) fn lines(mut bytes: &[u8]) -> impl Iterator<Item = (usize, &[u8])> {
    let next = move || {
        let (line, rest) = (!bytes.is_empty()).then(|| split_line(bytes))?;
        bytes = rest;
        Some(line.trim_ascii())
    };
    (1..).zip(std::iter::from_fn(next))
}

/// A name without its quotes. What is not UTF-8 is taken for Latin-1.
pub(super) fn name(bytes: &[u8]) -> String {
    let bytes: Vec<u8> = bytes.trim_ascii().iter().copied().filter(|&byte| byte != b'"').collect();
    let text = String::from_utf8(bytes);
    let text = text.unwrap_or_else(|error| error.as_bytes().iter().copied().map(char::from).collect());
    text.replace(char::is_control, " ")
}

/// A word of the file, fit for a message.
pub(super) fn quoted(word: &[u8]) -> String {
    let shown = String::from_utf8_lossy(&word[..word.len().min(40)]).replace(char::is_control, " ");
    format!("`{shown}{}`", if word.len() > 40 { "…" } else { "" })
}

pub(super) fn whole(word: &[u8]) -> Result<u64, String> {
    let digits = word.strip_prefix(b"+").unwrap_or(word);
    let append =
        |sum: u64, digit: &u8| sum.checked_mul(10)?.checked_add(char::from(*digit).to_digit(10)?.into());
    let value = digits.iter().try_fold(0, append).filter(|_| !digits.is_empty());
    value.ok_or_else(|| format!("expected a whole number, found {}", quoted(word)))
}

/// Takes Fortran's `1.5D+3` too. The number may be infinite or NaN.
pub(super) fn real(word: &[u8]) -> Result<f64, String> {
    let text = str::from_utf8(word).unwrap_or_default();
    let value = text.parse().or_else(|_| text.replace(['d', 'D'], "e").parse());
    value.map_err(|_| format!("expected a number, found {}", quoted(word)))
}
