//! Text files, as Fortran programs, spreadsheets and people write them.
//!
//! This file turns bytes into lines, `rows` turns lines into fields, and `number` turns a word into a number.
//! Every reader of text goes through them.

mod marks;
pub(crate) mod number;
mod rows;

use std::borrow::Cow;
use std::fs::File;
use std::io::Read;
use std::iter;
use std::ops::Deref;
use std::path::Path;

pub(crate) use self::marks::{Marks, Seen};
pub(crate) use self::rows::{
    MOST_LINES_ABOVE, Row, ensure_no_column_numbers, field_fault, is_spreadsheet_error, rows,
    rows_of_numbers, without_remark,
};
use crate::ReadError;
use crate::input::{self, Cause, MOST_BYTES};

/// Follows a name whose bytes were of another encoding. Which one cannot be known.
pub(crate) const NOT_UTF_8: &str = "is not UTF-8; save the file in that encoding";

/// The contents of a file, and the decimal marks of the numbers that were read from it so far.
pub(crate) struct Text<'a> {
    contents: Cow<'a, str>,
    pub(crate) marks: Marks,
}

impl<'a> Text<'a> {
    /// UTF-8, or what a byte-order mark says. Bytes of other encodings become replacement characters.
    pub(crate) fn decode(bytes: &'a [u8]) -> Result<Self, String> {
        let contents = encoding_rs::UTF_8.decode(bytes).0;
        match contents.find('\0') {
            Some(at) => Err(format!(
                "line {}: a zero byte; this is not a text file. Save a workbook as CSV and text as UTF-8, \
                 and unpack an archive",
                lines(&contents[..=at]).count()
            )),
            None => Ok(Self { contents, marks: Marks::default() }),
        }
    }

    /// What `parse` makes of the bytes, unless a number that it read may mean two things.
    pub(crate) fn parse<T>(
        bytes: &[u8],
        parse: impl FnOnce(&Text<'_>) -> Result<T, String>,
    ) -> Result<T, Cause> {
        let text = Text::decode(bytes)?;
        let parsed = parse(&text)?;
        text.marks.ensure_clear()?;
        Ok(parsed)
    }
}

impl Deref for Text<'_> {
    type Target = str;

    fn deref(&self) -> &str {
        &self.contents
    }
}

/// Parses a regular file, and adds its path to any error.
pub(crate) fn read_text<T>(
    path: &Path,
    parse: impl FnOnce(&Text<'_>) -> Result<T, String>,
) -> Result<T, ReadError> {
    let parsed = input::load(path, MOST_BYTES).and_then(|bytes| Text::parse(&bytes, parse));
    parsed.map_err(|cause| ReadError::new(path, cause))
}

/// As [`read_text`], for what a command line names: that may be a pipe too.
pub(crate) fn read_piped_text<T>(
    path: &Path,
    most_bytes: u64,
    parse: impl FnOnce(&Text<'_>) -> Result<T, String>,
) -> Result<T, ReadError> {
    let read = || -> Result<T, Cause> {
        let (mut file, mut start) = (File::open(path)?, Vec::new());
        // An endless device shows at once that it holds no text.
        file.by_ref().take(4096).read_to_end(&mut start)?;
        Text::decode(&start)?;
        Text::parse(&input::load_rest(file, start, most_bytes)?, parse)
    };
    read().map_err(|cause| ReadError::new(path, cause))
}

/// The text of a file or pipe of at most so many bytes, with each line ended by LF.
pub fn read_text_file(path: &Path, most_bytes: usize) -> Result<String, ReadError> {
    read_piped_text(path, most_bytes as u64, |text| Ok(text.replace("\r\n", "\n").replace('\r', "\n")))
}

pub(crate) fn ends_line(byte: u8) -> bool {
    byte == b'\n' || byte == b'\r'
}

/// The first line, and what follows its LF, CRLF or CR.
pub(crate) fn split_line(bytes: &[u8]) -> (&[u8], &[u8]) {
    let (line, rest) = bytes.split_at(bytes.iter().position(|&byte| ends_line(byte)).unwrap_or(bytes.len()));
    (line, rest.strip_prefix(b"\r\n").or(rest.get(1..)).unwrap_or_default())
}

/// Each line with its number from 1, for files that may mix text with binary data.
pub(crate) fn byte_lines(mut bytes: &[u8]) -> impl Iterator<Item = (usize, &[u8])> {
    (1..).zip(iter::from_fn(move || {
        let line;
        (line, bytes) = (!bytes.is_empty()).then(|| split_line(bytes))?;
        Some(line)
    }))
}

/// Each line with its number from 1.
pub(crate) fn lines(mut text: &str) -> impl Iterator<Item = (usize, &str)> {
    (1..).zip(iter::from_fn(move || {
        let (line, rest) = (!text.is_empty()).then(|| split_line(text.as_bytes()))?;
        let line = &text[..line.len()];
        text = &text[text.len() - rest.len()..];
        Some(line)
    }))
}

/// The start of some text, without control characters.
pub(crate) fn shortened(text: impl AsRef<[u8]>, most_characters: usize) -> String {
    let bytes = text.as_ref();
    let text = String::from_utf8_lossy(&bytes[..bytes.len().min(4 * (most_characters + 1))]);
    let mut characters = text.chars().map(|c| if c.is_control() { char::REPLACEMENT_CHARACTER } else { c });
    let start: String = characters.by_ref().take(most_characters).collect();
    if characters.next().is_some() { start + "…" } else { start }
}

/// A user's text within a message.
pub(crate) fn quoted(text: impl AsRef<[u8]>) -> String {
    format!("`{}`", shortened(text, 40))
}
