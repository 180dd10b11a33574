//! Tables of names and numbers. Their fields may hold spaces and quotes, so the header decides what parts them.

use std::borrow::Cow;
use std::fmt::Display;
use std::path::Path;

use crate::ReadError;
use crate::rows::{Row, decode, lines, read_bytes};

pub(crate) const SEPARATORS: [char; 4] = [',', ';', '\t', ' '];
const MOST_ROWS: usize = 1 << 20;
const MOST_FIELDS: usize = 1 << 25;
const MOST_COLUMNS: usize = 1 << 14;
/// Titles and comments above the header.
pub(crate) const MOST_LINES_ABOVE: usize = 1000;

/// A table with a header.
#[derive(Clone, Debug)]
pub struct Records {
    /// The titles of the columns.
    pub header: Record,
    /// The rows below it, without blank ones and comments. Each has as many fields as the header.
    pub rows: Vec<Record>,
}

/// One row of [`Records`].
#[derive(Clone, Debug)]
pub struct Record {
    /// The line in the file on which it starts, from 1.
    pub line: usize,
    /// Without their quotes, and the spaces around them.
    pub fields: Vec<String>,
    pub(crate) separator: char,
    /// Its fields, with the empty ones at the end. A row that has too few was cut short.
    pub(crate) written: usize,
}

impl Records {
    /// Reads from the first line that `is_header` accepts. `wanted` completes "no header has …".
    pub fn read(path: &Path, wanted: &str, is_header: impl Fn(&[String]) -> bool) -> Result<Self, ReadError> {
        read_bytes(path, |bytes| {
            let text = decode(bytes)?;
            // Names matter here, and a spreadsheet that does not write UTF-8 most often writes this.
            let is_legacy = text.contains(char::REPLACEMENT_CHARACTER) && str::from_utf8(bytes).is_err();
            let text: Cow<str> = if is_legacy { encoding_rs::WINDOWS_1252.decode(bytes).0 } else { text };
            Self::parse(&text, wanted, is_header)
        })
    }

    fn parse(text: &str, wanted: &str, is_header: impl Fn(&[String]) -> bool) -> Result<Self, String> {
        let candidates = lines(text).take(MOST_LINES_ABOVE).flat_map(|(line, text)| {
            // NumPy writes the header as a comment. Any sentence could be one that spaces part.
            let separators = &SEPARATORS[..if text.starts_with('#') { 3 } else { 4 }];
            let text = text.trim_start_matches(['#', ' ']);
            separators.iter().filter_map(move |&separator| Record::split(line, text, separator))
        });
        let headers = candidates.filter(|row| row.fields.len() > 1 && is_header(&row.fields));
        let header = headers.min_by_key(|row| (row.separator == ' ', row.line));
        let header = header.ok_or_else(|| format!("no header has {wanted}"))?;
        let (mut rest, mut rows, width) = (lines(text).skip(header.line), Vec::new(), header.fields.len());
        while let Some((line, start)) = rest.next() {
            if start.trim_start().starts_with('#') {
                continue;
            }
            let mut row =
                Record::spanning(line, start, &mut rest, |text| Record::split(line, text, header.separator))?;
            if row.fields.len() > width || !row.fields.is_empty() && row.written < width {
                let found = row.written;
                return Err(format!(
                    "line {line}: expected {width} fields as in the header, but found {found}"
                ));
            }
            if rows.len() >= MOST_ROWS.min(MOST_FIELDS / width) {
                return Err(format!("line {line}: it is past the limit of {} rows", rows.len()));
            }
            if !row.fields.is_empty() {
                row.fields.resize(width, String::new());
                rows.push(row);
            }
        }
        Ok(Self { header, rows })
    }
}

impl Record {
    /// Splits a line, and as many of the next as a field in quotes runs over.
    pub(crate) fn spanning<'a>(
        line: usize,
        start: &str,
        rest: &mut impl Iterator<Item = (usize, &'a str)>,
        split: impl Fn(&str) -> Option<Self>,
    ) -> Result<Self, String> {
        let row = split(start).or_else(|| {
            let mut text = start.to_owned();
            rest.take(100).find_map(|(_, more)| {
                text.extend([" ", more]);
                split(&text)
            })
        });
        row.ok_or_else(|| format!("line {line}: a quote is never closed"))
    }

    /// Nothing, if a quote is left open. Empty fields at the end are dropped.
    pub(crate) fn split(line: usize, text: &str, separator: char) -> Option<Self> {
        let (mut fields, mut field, mut is_quoted) = (Vec::new(), String::new(), false);
        let mut characters = text.chars().chain([separator]).peekable();
        while let Some(character) = characters.next().filter(|_| fields.len() <= MOST_COLUMNS) {
            match character {
                '"' if is_quoted && characters.next_if_eq(&'"').is_some() => field.push('"'),
                '"' if is_quoted || field.trim().is_empty() => is_quoted = !is_quoted,
                _ if is_quoted || character != separator => field.push(character),
                ' ' if field.is_empty() => {}
                _ => fields.push(std::mem::take(&mut field).trim().to_owned()),
            }
        }
        let written = fields.len();
        fields.truncate(fields.iter().rposition(|field| !field.is_empty()).map_or(0, |last| last + 1));
        (!is_quoted).then_some(Self { line, fields, separator, written })
    }

    pub(crate) fn as_row(&self) -> Row<'_> {
        let fields = self.fields.iter().map(String::as_str).collect();
        Row { line: self.line, fields, has_semicolons: self.separator == ';' }
    }

    /// The finite number in a field, unless the field is empty.
    pub fn number(&self, field: usize) -> Result<Option<f64>, String> {
        if self.fields[field].is_empty() {
            return Ok(None);
        }
        self.as_row().numbers(field).map(|[number]| Some(number))
    }

    /// Such as "line 3, field 2: `text` `cause`".
    pub fn field_fault(&self, field: usize, cause: impl Display) -> String {
        self.as_row().field_fault(field, cause)
    }
}
