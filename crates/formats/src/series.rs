//! A quantity against time, as oscilloscopes, scripts and spreadsheets save one.

use std::path::Path;

use crate::ReadError;
use crate::rows::{Row, lines, read_text, rows};

const MOST_SAMPLES: usize = 1 << 20;
const FEWEST_SAMPLES: usize = 4;

/// Samples at rising times.
#[derive(Clone, Debug, PartialEq)]
pub struct Series {
    /// As the file gives them.
    pub times: Vec<f64>,
    /// One for each time.
    pub values: Vec<f64>,
    /// In seconds, the unit of the times, if their heading names one.
    pub time_unit: Option<f64>,
}

/// Reads two columns of numbers below any titles. Time is the first, or that whose heading starts with `time`
/// or `t`. Of several further columns, the values are the one that follows it or is called `amplitude`.
pub fn read_series(path: &Path) -> Result<Series, ReadError> {
    read_text(path, parse)
}

/// The words above each column, in lower case. Some instruments put the units on a line of their own.
fn headings(text: &str, first: &Row) -> Vec<Vec<String>> {
    let mut headings = vec![Vec::new(); first.fields.len()];
    let above = lines(text).take_while(|&(line, _)| line < first.line).map(|(_, text)| text);
    let above: Vec<&str> = above.filter(|text| text.contains(char::is_alphabetic)).collect();
    for line in &above[above.len().saturating_sub(2)..] {
        let line = line.trim_start_matches(['#', ' ']).trim_end_matches([',', ';', '\t', ' ']).to_lowercase();
        let separator = [';', '\t', ','].into_iter().find(|&separator| line.contains(separator));
        let mut fields: Vec<String> = Vec::new();
        for field in
            line.split(separator.unwrap_or(' ')).filter(|field| separator.is_some() || !field.is_empty())
        {
            match fields.last_mut().filter(|_| separator.is_none() && field.starts_with(['(', '['])) {
                Some(name) => name.push_str(field),
                None => fields.push(field.to_owned()),
            }
        }
        if fields.len() != headings.len() {
            continue;
        }
        // Only a line of units adds to the line above it.
        let is_units =
            fields.iter().any(|field| matches!(&words(field)[..], [unit] if seconds(unit).is_some()));
        for (heading, field) in headings.iter_mut().zip(fields) {
            heading.retain(|_| is_units);
            heading.extend(words(&field));
        }
    }
    headings
}

fn words(text: &str) -> Vec<String> {
    // A micro sign that was not saved as Unicode arrives as the replacement character.
    let text = text.replace(['µ', 'μ', '\u{fffd}'], "u");
    text.split(|letter: char| !letter.is_alphabetic())
        .filter(|word| !word.is_empty())
        .map(Into::into)
        .collect()
}

fn seconds(unit: &str) -> Option<f64> {
    match unit {
        "s" | "sec" | "second" | "seconds" => Some(1.0),
        "ms" | "msec" | "milliseconds" => Some(1e-3),
        "us" | "usec" | "microseconds" => Some(1e-6),
        "ns" | "nsec" | "nanoseconds" => Some(1e-9),
        _ => None,
    }
}

/// The first row of numbers, or a damaged one between it and the header, which must not pass for a title.
fn first_samples(text: &str) -> Option<Row<'_>> {
    let first = rows(text).find(|row| !row.is_title())?;
    let has_number = |row: &Row| row.fields.iter().any(|field| row.respelled(field).parse::<f64>().is_ok());
    let above = || rows(text).take_while(|row| row.line < first.line);
    let header = above().filter(|row| row.fields.len() > 1 && !has_number(row)).last().map(|row| row.line);
    let damaged = above().find(|row| header.is_some_and(|line| row.line > line) && has_number(row));
    damaged.filter(|row| row.fields.len() == first.fields.len()).or(Some(first))
}

fn parse(text: &str) -> Result<Series, String> {
    let first = first_samples(text).ok_or("it has no rows of numbers")?;
    let (headings, columns) = (headings(text, &first), first.fields.len());
    let called = |names: &[&str]| {
        headings.iter().position(|words| words.first().is_some_and(|word| names.contains(&word.as_str())))
    };
    let is_used = |&column: &usize| !(first.fields[column].is_empty() && headings[column].is_empty());
    let used: Vec<usize> = (0..columns).filter(is_used).collect();
    let (time, value) = match (called(&["time", "t"]), called(&["amplitude"]), &used[..]) {
        (_, _, [_]) => return Err(first.fault("expected a time and a value, but found one field")),
        (time, _, &[left, right]) if time == Some(right) => (right, left),
        (_, _, &[left, right]) => (left, right),
        (Some(time), Some(value), _) => (time, value),
        (Some(time), None, &[.., before, last]) if time == before => (time, last),
        _ => {
            return Err(
                first.fault(format!("of {columns} columns, name two `time` and `amplitude` in a header"))
            );
        }
    };
    let time_unit = headings[time].iter().find_map(|word| seconds(word));
    let mut series = Series { times: Vec::new(), values: Vec::new(), time_unit };
    for row in rows(text).filter(|row| row.line >= first.line) {
        if !(time.max(value) + 1..=columns).contains(&row.fields.len()) {
            row.ensure_fields(columns, "as in the first row")?;
        }
        let ([now], [sample]) = (row.numbers(time)?, row.numbers(value)?);
        if series.times.last().is_some_and(|&before| now <= before) {
            return Err(row.field_fault(time, "is not later than the time above it"));
        }
        if series.times.len() == MOST_SAMPLES {
            return Err(format!("it is past the limit of {MOST_SAMPLES} samples"));
        }
        series.times.push(now);
        series.values.push(sample);
    }
    match series.times.len() {
        count @ ..FEWEST_SAMPLES => {
            Err(format!("it has {count} samples, and needs at least {FEWEST_SAMPLES}"))
        }
        _ => Ok(series),
    }
}
