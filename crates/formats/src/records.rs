//! Tables of names and numbers. Their fields may hold spaces and quotes, so the header decides what parts them.

use std::fmt::Display;
use std::path::Path;
use std::slice;

use crate::ReadError;
use crate::text::{
    MOST_LINES_ABOVE, Marks, NOT_UTF_8, Row, Seen, Text, field_fault, lines, number, read_text,
    without_remark,
};

pub(crate) const SEPARATORS: [char; 4] = [',', ';', '\t', ' '];
const MOST_ROWS: usize = 1 << 20;
const MOST_FIELDS: usize = 1 << 25;
const MOST_COLUMNS: usize = 1 << 14;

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
    /// The decimal marks of the whole table.
    seen: Seen,
}

impl Records {
    /// Reads from the first line that `is_header` accepts. `wanted` completes "no header has …". A column whose
    /// title alone makes a header holds the names.
    pub fn read(path: &Path, wanted: &str, is_header: impl Fn(&[String]) -> bool) -> Result<Self, ReadError> {
        read_text(path, |text| {
            let header = find_header(text, &is_header).ok_or_else(|| format!("no header has {wanted}"))?;
            let mut records = Self::below(header, text)?;
            records.ensure_legible()?;
            records.share_marks(|title| !is_header(slice::from_ref(title)));
            Ok(records)
        })
    }

    fn below(header: Record, text: &Text<'_>) -> Result<Self, String> {
        let (mut rest, mut rows, width) = (lines(text).skip(header.line), Vec::new(), header.fields.len());
        while let Some((line, start)) = rest.next() {
            if start.trim_start().starts_with(['#', '!']) {
                continue;
            }
            let mut row = Record::spanning(line, start, &mut rest, header.separator, width)?;
            if row.fields.len() > width || !row.fields.is_empty() && row.written < width {
                return Err(row.wrong_width(width));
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

    /// Names and units matter here, so none may have lost a letter.
    fn ensure_legible(&self) -> Result<(), String> {
        for row in [&self.header].into_iter().chain(&self.rows) {
            if let Some(field) =
                row.fields.iter().position(|field| field.contains(char::REPLACEMENT_CHARACTER))
            {
                return Err(row.field_fault(field, NOT_UTF_8));
            }
        }
        Ok(())
    }

    /// Tells each row the decimal marks of all. Names have no say: `1.4301` is a steel.
    fn share_marks(&mut self, has_numbers: impl Fn(&String) -> bool) {
        let (titles, marks) = (&self.header.fields, Marks::default());
        let columns: Vec<usize> = (0..titles.len()).filter(|&column| has_numbers(&titles[column])).collect();
        for row in &self.rows {
            let row = row.as_row(&marks);
            for &column in &columns {
                let _noted_if_a_number = row.number(column, f64::MAX);
            }
        }
        self.rows.iter_mut().for_each(|row| row.seen = marks.seen.get());
    }
}

/// Any sentence could be a header that spaces part, and a title may name a column, so those come last.
fn find_header(text: &str, is_header: impl Fn(&[String]) -> bool) -> Option<Record> {
    let above: Vec<_> =
        lines(text).take(MOST_LINES_ABOVE).filter(|(_, text)| text.contains(char::is_alphanumeric)).collect();
    let candidates = above.iter().enumerate().flat_map(|(place, &(line, text))| {
        // NumPy writes the header as a comment.
        let (is_comment, text) = (text.starts_with('#'), text.trim_start_matches(['#', ' ']));
        let splits = SEPARATORS.into_iter().filter_map(move |separator| Record::split(line, text, separator));
        let next_width =
            above.get(place + 1).and_then(|&(_, next)| Some(Record::split(0, next, ' ')?.written));
        let fits = move |row: &Record| !is_comment || row.separator != ' ' || next_width == Some(row.written);
        splits.map(Record::with_units_joined).filter(fits).map(move |row| (place, row))
    });
    let headers = candidates.filter(|(_, row)| row.fields.len() > 1 && is_header(&row.fields));
    let best = headers.min_by_key(|(place, row)| {
        let next = above.get(place + 1).and_then(|&(line, text)| Record::split(line, text, row.separator));
        let heads_numbers =
            next.is_some_and(|next| (0..next.fields.len()).any(|field| next.is_number(field)));
        (row.separator == ' ', !heads_numbers, row.line)
    });
    best.map(|(_, header)| header)
}

impl Record {
    /// Splits a line, and as many of the next as a field in quotes runs over. A `!` among the first `needed` fields is text.
    pub(crate) fn spanning<'a>(
        line: usize,
        start: &str,
        rest: &mut impl Iterator<Item = (usize, &'a str)>,
        separator: char,
        needed: usize,
    ) -> Result<Self, String> {
        let split = |text: &str| {
            let row = Self::split(line, without_remark(text), separator)?;
            let is_cut_short = row.written < needed && (separator != ' ' || row.fields.is_empty());
            if is_cut_short { Self::split(line, text, separator) } else { Some(row) }
        };
        let row = split(start).or_else(|| {
            let mut text = start.to_owned();
            rest.take(100).find_map(|(_, more)| {
                text.extend([" ", more]);
                split(&text)
            })
        });
        row.ok_or_else(|| format!("line {line}: a quote is never closed"))
    }

    /// Nothing, if a quote is left open. Empty fields at the end are dropped. Where spaces part the fields, so do tabs.
    pub(crate) fn split(line: usize, text: &str, separator: char) -> Option<Self> {
        let (mut fields, mut field, mut is_quoted) = (Vec::new(), String::new(), false);
        let blank = |character| if (character, separator) == ('\t', ' ') { ' ' } else { character };
        let mut characters = text.chars().map(blank).chain([separator]).peekable();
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
        (!is_quoted).then_some(Self { line, fields, separator, written, seen: Seen::default() })
    }

    /// Where blanks part the titles, `(km/s)` belongs to the one before it.
    pub(crate) fn with_units_joined(mut self) -> Self {
        if self.separator == ' ' {
            self.fields.dedup_by(|unit, title| {
                // A line of nothing but units has a bracket in every field.
                let is_its_unit = unit.starts_with(['(', '[']) && !title.starts_with(['(', '[']);
                title.extend(is_its_unit.then(|| format!(" {unit}")));
                is_its_unit
            });
            self.written = self.fields.len();
        }
        self
    }

    pub(crate) fn as_row<'a>(&'a self, marks: &'a Marks) -> Row<'a> {
        let fields = self.fields.iter().map(String::as_str).collect();
        Row { line: self.line, fields, separator: self.separator, marks }
    }

    pub(crate) fn is_number(&self, field: usize) -> bool {
        self.fields.get(field).is_some_and(|field| number::field(field).is_some())
    }

    pub(crate) fn wrong_width(&self, width: usize) -> String {
        let (line, found) = (self.line, self.written);
        let has_more_commas = found > width && self.separator == ',';
        let hint =
            if has_more_commas { "; a field with a comma in it needs quotes or semicolons" } else { "" };
        format!("line {line}: expected {width} fields as in the header, but found {found}{hint}")
    }

    /// The finite number in a field, unless the field is empty.
    pub fn number(&self, field: usize) -> Result<Option<f64>, String> {
        if self.fields[field].is_empty() {
            return Ok(None);
        }
        let marks = Marks::having(self.seen);
        let [number] = self.as_row(&marks).numbers(field)?;
        marks.ensure_clear().map(|()| Some(number))
    }

    /// Such as "line 3, field 2: `text` `cause`".
    pub fn field_fault(&self, field: usize, cause: impl Display) -> String {
        field_fault(self.line, field, &self.fields[field], cause)
    }
}
