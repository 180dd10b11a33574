//! Rows of numbers below titles. Each row shows by itself what parts its fields.

use std::fmt::Display;

use super::number::{self, LARGEST};
use super::{Marks, Text, lines, quoted};

/// Titles and comments above a header.
pub(crate) const MOST_LINES_ABOVE: usize = 1000;
/// A longer row is not split further, so that it fails as a row and cannot fill the memory.
const MOST_FIELDS: usize = 1 << 20;

/// The lines that hold something besides separators and a comment.
pub(crate) fn rows<'a>(text: &'a Text<'_>) -> impl Iterator<Item = Row<'a>> + use<'a> {
    let (contents, marks): (&str, _) = (text, &text.marks);
    lines(contents)
        .map(move |(line, text)| Row::split(line, text, marks))
        .filter(|row| !row.fields.is_empty())
}

/// The rows below the titles. Above a heading, a title may even start with a number, as `5 MHz probe` does.
pub(crate) fn rows_of_numbers<'a>(text: &'a Text<'_>) -> impl Iterator<Item = Row<'a>> + use<'a> {
    let (mut heading, mut above) = (0, 0);
    for row in rows(text).take(MOST_LINES_ABOVE) {
        let numbers = row.fields.iter().filter(|field| is_number(field)).count();
        if numbers > 1
            && row.fields.iter().find(|field| !field.is_empty()).is_some_and(|first| is_number(first))
        {
            above = heading;
            break;
        } else if numbers == 0 && row.is_title() {
            heading = row.line;
        }
    }
    rows(text).skip_while(move |row| row.line <= above || row.is_title())
}

/// Refuses a first row of `0,1,2` above decimals: pandas heads unnamed columns so, and it would pass for numbers.
pub(crate) fn ensure_no_column_numbers(text: &Text<'_>) -> Result<(), String> {
    let mut rows = rows(text);
    let Some((first, second)) = rows.next().zip(rows.next()) else { return Ok(()) };
    let counts_up = first.fields.iter().enumerate().all(|(place, field)| field.parse() == Ok(place));
    let is_decimal = |field: &&str| is_number(field) && field.parse::<i64>().is_err();
    if first.fields.len() > 1 && first.separator == ',' && counts_up && second.fields.iter().all(is_decimal) {
        return Err(first
            .fault("these may be the numbers of the columns; remove the row, or write `0.0` if it is data"));
    }
    Ok(())
}

/// A spreadsheet writes these in place of a number. They must not pass for comments.
pub(crate) fn is_spreadsheet_error(text: &str) -> bool {
    // German and French programs have their own words.
    let errors = "#N/A #DIV/0! #NAME? #NULL! #NUM! #REF! #VALUE! #NV #WERT! #ZAHL! #BEZUG! #VALEUR! #NOMBRE!";
    let first = text.split([',', ';', '\t', ' ']).next().unwrap_or_default();
    text.starts_with('#') && errors.split(' ').any(|error| first == error)
}

/// Such as "line 3, field 2: `text` `cause`".
pub(crate) fn field_fault(line: usize, index: usize, field: &str, cause: impl Display) -> String {
    format!("line {line}, field {}: {} {cause}", index + 1, quoted(field))
}

fn is_number(word: &str) -> bool {
    number::field(word).is_some()
}

fn is_date(word: &str) -> bool {
    let is_digits = |part: &str| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_digit());
    let date = word.split('T').next().unwrap_or_default();
    ['-', '.', '/'].into_iter().any(|mark| date.split(mark).count() == 3 && date.split(mark).all(is_digits))
}

/// Fortran's comments start with a `!`, here one that begins a word outside quotes.
pub(crate) fn without_remark(text: &str) -> &str {
    if !text.contains('!') {
        return text;
    }
    let (mut is_quoted, mut starts_word) = (false, true);
    for (at, character) in text.char_indices() {
        if character == '!' && starts_word && !is_quoted {
            return &text[..at];
        }
        is_quoted ^= character == '"';
        starts_word = character.is_whitespace();
    }
    text
}

fn without_comment(text: &str) -> &str {
    if text.starts_with('#') && !is_spreadsheet_error(text) { "" } else { without_remark(text).trim_end() }
}

pub(crate) struct Row<'a> {
    pub(crate) line: usize,
    pub(crate) fields: Vec<&'a str>,
    /// What parts the fields. A space stands for any run of blanks.
    pub(crate) separator: char,
    pub(crate) marks: &'a Marks,
}

impl<'a> Row<'a> {
    fn split(line: usize, text: &'a str, marks: &'a Marks) -> Self {
        let text = without_comment(text.trim());
        let (head, rest) = text.split_at(text.find(char::is_whitespace).unwrap_or(text.len()));
        let rest = rest.trim_start();
        let separator = if head.contains(';') || rest.starts_with(';') {
            ';'
        } else if rest.is_empty()
            || rest.starts_with(',')
            || head.ends_with(',')
            || head.matches(',').count() > 1
        {
            ','
        } else {
            // In `0,5 1,5` the commas are decimal, and must not make four numbers of two.
            ' '
        };
        let bare = |field: &'a str| field.trim().trim_matches('"').trim();
        let mut is_quoted = false;
        let separates = |character: char| {
            is_quoted ^= character == '"';
            character == separator && !is_quoted
        };
        let mut fields: Vec<&str> = match separator {
            ' ' => text.split_whitespace().take(MOST_FIELDS).map(bare).collect(),
            _ => text.splitn(MOST_FIELDS, separates).map(bare).collect(),
        };
        fields.truncate(fields.iter().rposition(|field| !field.is_empty()).map_or(0, |last| last + 1));
        Self { line, fields, separator, marks }
    }

    /// Whether the first field is this keyword, in any letter case.
    pub(crate) fn starts_with(&self, keyword: &str) -> bool {
        self.fields[0].eq_ignore_ascii_case(keyword)
    }

    /// Whether this is words or a date, not a row of numbers or the damaged remains of one.
    pub(crate) fn is_title(&self) -> bool {
        let first = self.fields[0];
        let starts_like_number =
            first.trim_start_matches(['+', '-', '.']).starts_with(|c: char| c.is_ascii_digit());
        if is_number(first) || is_spreadsheet_error(first) {
            return false;
        }
        let is_missing =
            |word: &str| ["", "na", "n/a", "null"].iter().any(|mark| word.eq_ignore_ascii_case(mark));
        let words = self.fields.iter().flat_map(|field| field.split([',', ';', ' ', '\t']));
        let mut words = words.filter(|word| !is_missing(word));
        let numbers = words.clone().filter(|word| is_number(word)).count();
        if starts_like_number {
            numbers == 0 && words.next().is_some_and(is_date)
        } else {
            words.count() >= (2 * numbers).max(1)
        }
    }

    pub(crate) fn fault(&self, cause: impl Display) -> String {
        format!("line {}: {cause}", self.line)
    }

    pub(crate) fn field_fault(&self, index: usize, cause: impl Display) -> String {
        field_fault(self.line, index, self.fields[index], cause)
    }

    /// `purpose` completes "expected 3 fields …".
    pub(crate) fn ensure_fields(&self, count: usize, purpose: &str) -> Result<(), String> {
        if self.fields.len() == count {
            return Ok(());
        }
        Err(self.fault(format!("expected {count} fields {purpose}, but found {}", self.fields.len())))
    }

    /// The numbers from the field `first` on, none beyond [`LARGEST`]. The caller has counted the fields.
    pub(crate) fn numbers<const N: usize>(&self, first: usize) -> Result<[f64; N], String> {
        let mut numbers = [0.0; N];
        for (index, number) in (first..).zip(&mut numbers) {
            *number = self.number(index, LARGEST)?;
        }
        Ok(numbers)
    }

    pub(crate) fn number(&self, index: usize, largest: f64) -> Result<f64, String> {
        let field = self.fields[index];
        let cause = match number::field(field) {
            Some(number) if number.abs() <= largest => {
                self.marks.note(self, index);
                return Ok(number);
            }
            Some(number) if number.is_finite() => &format!("is not a number within ±{largest:e}"),
            Some(_) => "is not a finite number",
            None if number::is_grouped(field) => "is not a number; save it without thousands separators",
            None => "is not a number",
        };
        Err(self.field_fault(index, cause))
    }
}
