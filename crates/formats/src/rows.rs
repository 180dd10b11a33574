//! Text files of numbers in rows, as Fortran programs, spreadsheets and people write them.

use std::borrow::Cow;
use std::fmt::Display;
use std::fs::File;
use std::io::Read;
use std::iter;
use std::path::Path;

use crate::ReadError;

const MOST_BYTES: u64 = 512 << 20;
/// A longer row is not split further, so that it fails as a row and cannot fill the memory.
const MOST_FIELDS: usize = 1 << 20;
/// The largest size of a number: products of several stay finite.
pub(crate) const LARGEST: f64 = 1e15;

/// Hands a whole file to `parse`, and adds its path to any error.
pub(crate) fn read_bytes<T>(
    path: &Path,
    parse: impl FnOnce(&[u8]) -> Result<T, String>,
) -> Result<T, ReadError> {
    read_at_most(path, MOST_BYTES, parse)
}

/// The text of a file of at most so many bytes, with each line ended by LF.
pub fn read_text_file(path: &Path, most_bytes: usize) -> Result<String, ReadError> {
    read_at_most(path, most_bytes as u64, |bytes| {
        Ok(decode(bytes)?.replace("\r\n", "\n").replace('\r', "\n"))
    })
}

fn read_at_most<T>(
    path: &Path,
    most_bytes: u64,
    parse: impl FnOnce(&[u8]) -> Result<T, String>,
) -> Result<T, ReadError> {
    let load = || -> Result<Vec<u8>, Box<dyn std::error::Error + Send + Sync>> {
        let file = File::open(path)?;
        let mut bytes = Vec::new();
        if file.metadata()?.len() > most_bytes
            || file.take(most_bytes + 1).read_to_end(&mut bytes)? as u64 > most_bytes
        {
            return Err(format!("it is past the limit of {} MiB", most_bytes >> 20).into());
        }
        if bytes.is_empty() { Err("it is empty".into()) } else { Ok(bytes) }
    };
    let bytes = load().map_err(|cause| ReadError::new(path, cause))?;
    parse(&bytes).map_err(|cause| ReadError::new(path, cause))
}

pub(crate) fn read_text<T>(
    path: &Path,
    parse: impl FnOnce(&str) -> Result<T, String>,
) -> Result<T, ReadError> {
    read_bytes(path, |bytes| parse(&decode(bytes)?))
}

/// UTF-8, or what a byte-order mark says. Other encodings can only spoil a name or a comment.
pub(crate) fn decode(bytes: &[u8]) -> Result<Cow<'_, str>, String> {
    let text = encoding_rs::UTF_8.decode(bytes).0;
    match text.find('\0') {
        Some(at) => {
            Err(format!("line {}: a zero byte; this is not a text file", lines(&text[..=at]).count()))
        }
        None => Ok(text),
    }
}

/// Lines that end with LF, CRLF or CR, with their numbers from 1.
pub(crate) fn lines(mut text: &str) -> impl Iterator<Item = (usize, &str)> {
    (1..).zip(iter::from_fn(move || {
        let end = text.bytes().position(|byte| byte == b'\n' || byte == b'\r').unwrap_or(text.len());
        let (line, rest) = (!text.is_empty()).then(|| text.split_at(end))?;
        text = rest.strip_prefix("\r\n").or(rest.get(1..)).unwrap_or_default();
        Some(line)
    }))
}

/// The lines that hold something besides separators and a comment.
pub(crate) fn rows(text: &str) -> impl Iterator<Item = Row<'_>> {
    lines(text).map(|(line, text)| Row::split(line, text)).filter(|row| !row.fields.is_empty())
}

/// A user's text within a message: short, and without control characters.
pub(crate) fn quoted(text: &str) -> String {
    let mut characters = text.chars().map(|c| if c.is_control() { '\u{fffd}' } else { c });
    let start: String = characters.by_ref().take(40).collect();
    format!("`{start}{}`", if characters.next().is_some() { "…" } else { "" })
}

/// A spreadsheet writes these in place of a number. They must not pass for comments.
pub(crate) fn is_spreadsheet_error(text: &str) -> bool {
    ["#N/A", "#DIV/0!", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!"]
        .iter()
        .any(|error| text.starts_with(error))
}

fn without_comment(text: &str) -> &str {
    if text.starts_with('#') && !is_spreadsheet_error(text) {
        return "";
    }
    let starts_word = |&at: &usize| at == 0 || text[..at].ends_with(char::is_whitespace);
    text.match_indices('!').map(|(at, _)| at).find(starts_word).map_or(text, |at| text[..at].trim_end())
}

pub(crate) struct Row<'a> {
    pub(crate) line: usize,
    pub(crate) fields: Vec<&'a str>,
    /// Semicolons part the fields, so a comma within one is a decimal comma.
    pub(crate) has_semicolons: bool,
}

impl<'a> Row<'a> {
    pub(crate) fn split(line: usize, text: &'a str) -> Self {
        let text = without_comment(text.trim());
        let (head, rest) = text.split_at(text.find(char::is_whitespace).unwrap_or(text.len()));
        let rest = rest.trim_start();
        let has_semicolons = head.contains(';') || rest.starts_with(';');
        // In `0,5 1,5` the commas are decimal, and must not make four numbers of two.
        let has_commas =
            rest.is_empty() || rest.starts_with(',') || head.ends_with(',') || head.matches(',').count() > 1;
        let bare = |field: &'a str| field.trim().trim_matches('"').trim();
        let mut fields: Vec<&str> = if has_semicolons || has_commas {
            text.splitn(MOST_FIELDS, if has_semicolons { ';' } else { ',' }).map(bare).collect()
        } else {
            text.split_whitespace().take(MOST_FIELDS).map(bare).collect()
        };
        fields.truncate(fields.iter().rposition(|field| !field.is_empty()).map_or(0, |last| last + 1));
        Self { line, fields, has_semicolons }
    }

    /// Whether the first field is this keyword, in any letter case.
    pub(crate) fn starts_with(&self, keyword: &str) -> bool {
        self.fields[0].eq_ignore_ascii_case(keyword)
    }

    /// Whether this is words, not a row of numbers or the damaged remains of one.
    pub(crate) fn is_title(&self) -> bool {
        let is_number = |word: &&str| self.respelled(word).parse::<f64>().is_ok();
        let first = self.fields[0];
        let starts_like_number =
            first.trim_start_matches(['+', '-', '.']).starts_with(|c: char| c.is_ascii_digit());
        let words = self.fields.iter().flat_map(|field| field.split([',', ';', ' ', '\t']));
        !(starts_like_number || is_number(&first) || is_spreadsheet_error(first))
            && 2 * words.clone().filter(is_number).count() <= words.count()
    }

    pub(crate) fn fault(&self, cause: impl Display) -> String {
        format!("line {}: {cause}", self.line)
    }

    pub(crate) fn field_fault(&self, index: usize, cause: impl Display) -> String {
        format!("line {}, field {}: {} {cause}", self.line, index + 1, quoted(self.fields[index]))
    }

    /// `purpose` completes "expected 3 fields …".
    pub(crate) fn ensure_fields(&self, count: usize, purpose: &str) -> Result<(), String> {
        if self.fields.len() == count {
            return Ok(());
        }
        Err(self.fault(format!("expected {count} fields {purpose}, but found {}", self.fields.len())))
    }

    /// The numbers from the field `first` on. The caller has counted the fields.
    pub(crate) fn numbers<const N: usize>(&self, first: usize) -> Result<[f64; N], String> {
        let mut numbers = [0.0; N];
        for (index, number) in (first..).zip(&mut numbers) {
            let field = self.fields[index];
            *number = match field.parse().ok().or_else(|| self.respelled(field).parse::<f64>().ok()) {
                Some(number) if number.abs() <= LARGEST => number,
                Some(_) => {
                    return Err(self.field_fault(index, format!("is not a number within ±{LARGEST:e}")));
                }
                None if field.contains(',') && !self.has_semicolons => {
                    let cause = "is not a number; a decimal comma needs semicolons between the fields";
                    return Err(self.field_fault(index, cause));
                }
                None => return Err(self.field_fault(index, "is not a number")),
            };
        }
        Ok(numbers)
    }

    /// Fortran writes `1.D0`, and drops the letter before an exponent of three digits: `1.0-100`.
    pub(crate) fn respelled(&self, field: &str) -> String {
        let mut field = field.replace(['D', 'd'], "e").replace('−', "-");
        if self.has_semicolons {
            field = field.replace(',', ".");
        }
        if let [.., b'0'..=b'9' | b'.', b'+' | b'-', b'1'..=b'3', b'0'..=b'9', b'0'..=b'9'] = field.as_bytes()
            && field.contains('.')
        {
            field.insert(field.len() - 4, 'e');
        }
        field
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn three(text: &str) -> Result<[f64; 3], String> {
        let row = rows(text).next().unwrap();
        row.ensure_fields(3, "here")?;
        row.numbers(0)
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
        ] {
            assert_eq!(three(text), Ok([1.5, -2.0, 1e-100]), "{text}");
        }
    }

    #[test]
    fn what_is_no_finite_number_is_named_with_its_place() {
        for (text, expected) in [
            ("\r\r\n\n1 nan 3", "line 4, field 2: `nan` is not a number within"),
            ("1 2 -Infinity", "field 3"),
            ("#DIV/0!,2,3", "field 1: `#DIV/0!` is not a number"),
            ("1e999 2 3", "field 1"),
            ("1,,3", "field 2: `` is not a number"),
            ("1 2.0-1 3", "`2.0-1` is not a number"),
            ("1,5 2,5 3,5", "a decimal comma needs semicolons"),
            ("1.000,5;2;3", "`1.000,5` is not a number"),
        ] {
            let error = three(text).unwrap_err();
            assert!(error.contains(expected), "{error}");
        }
    }

    #[test]
    fn a_damaged_row_is_not_taken_for_a_title() {
        let is_title = |text| rows(text).next().unwrap().is_title();
        assert!(
            ["x,y,z", "Coil 3", "DATE: 09-04-11", "-----", "Saved 2024-12-25 10:00"]
                .into_iter()
                .all(is_title)
        );
        assert!(
            !["O.5 1 2", "NaN NaN NaN", "0.5x y z", "***** 1 2", "about 1,2,3", "#N/A #N/A #N/A"]
                .into_iter()
                .any(is_title)
        );
    }
}
