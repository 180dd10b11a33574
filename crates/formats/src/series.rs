//! A quantity against time, as oscilloscopes, scripts and spreadsheets save one.

use std::path::Path;

use crate::ReadError;
use crate::records::Record;
use crate::text::{
    Row, Text, ensure_no_column_numbers, lines, number, quoted, read_text, rows, rows_of_numbers,
};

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
    /// Why times without a `time_unit` may not be in seconds, so that the user must say what they are in.
    pub unit_doubt: Option<String>,
}

/// Reads two columns of numbers below any titles. Time is the first, or that whose heading starts with `time`
/// or `t`. Of several further columns, the values are the one that follows it or is called `amplitude`.
pub fn read_series(path: &Path) -> Result<Series, ReadError> {
    read_text(path, parse)
}

/// The last two lines of words above the numbers, in lower case. Some instruments put the units on the second.
fn lines_above(text: &str, first: &Row<'_>) -> Vec<String> {
    let above = lines(text).take(first.line - 1).map(|(_, text)| text);
    let above = above.filter(|text| text.contains(char::is_alphabetic));
    let last = above.fold([None; 2], |[_, previous], line| [previous, Some(line)]);
    last.into_iter().flatten().map(|line| line.trim_start_matches(['#', '%', ' ']).to_lowercase()).collect()
}

/// What stands above each column.
fn headings(above: &[String], columns: usize) -> Vec<String> {
    let mut headings = vec![String::new(); columns];
    for line in above {
        let line = line.trim_end_matches([',', ';', '\t', ' ']);
        let separator =
            [';', '\t', ','].into_iter().find(|&separator| line.contains(separator)).unwrap_or(' ');
        let fields =
            Record::split(0, line, separator).map_or(Vec::new(), |row| row.with_units_joined().fields);
        if fields.len() != columns {
            continue;
        }
        // Only a line of units adds to the line above it.
        let is_units =
            fields.iter().any(|field| matches!(&words(field)[..], [unit] if seconds(unit).is_some()));
        for (heading, field) in headings.iter_mut().zip(fields) {
            *heading = if is_units { format!("{heading} {field}") } else { field };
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
    let prefix =
        ["seconds", "second", "secs", "sec", "s"].into_iter().find_map(|name| unit.strip_suffix(name))?;
    match prefix {
        "" => Some(1.0),
        "m" | "milli" => Some(1e-3),
        "u" | "mu" | "micro" => Some(1e-6),
        "n" | "nano" => Some(1e-9),
        "p" | "pico" => Some(1e-12),
        _ => None,
    }
}

/// The unit that the heading of the times names, or why it is in doubt.
fn time_unit(heading: &str, above: &[String], times: &[f64]) -> Result<Option<f64>, String> {
    let unit_in = |text: &str| words(text).iter().find_map(|word| seconds(word));
    let bracket = heading.split(['(', '[']).nth(1);
    // As in `(10 ns)`.
    let has_factor = bracket.is_some_and(|bracket| bracket.contains(|c: char| c.is_ascii_digit()));
    // A setting such as `Time base: 5 us` says nothing of the column.
    let is_about_times = |line: &String| {
        heading.is_empty() && above.last() == Some(line)
            || line.contains("time") && !line.contains(char::is_numeric)
    };
    let stray =
        above.iter().find(|line| is_about_times(line) && unit_in(line).is_some_and(|unit| unit != 1.0));
    match (unit_in(heading), stray) {
        (Some(unit), _) if !has_factor => Ok(Some(unit)),
        _ if bracket.is_some() => {
            Err(format!("the heading {} names no plain unit of time", quoted(heading.trim())))
        }
        (_, Some(line)) => {
            Err(format!("{} names a unit of time, but does not head the columns", quoted(line)))
        }
        _ if times.windows(2).all(|pair| pair[1] - pair[0] == 1.0) => {
            Err("the times have no unit, and may only count the samples".to_owned())
        }
        _ => Ok(None),
    }
}

/// The first row of numbers, or a damaged one between it and the header, which must not pass for a title.
fn first_samples<'a>(text: &'a Text<'_>) -> Option<Row<'a>> {
    let first = rows_of_numbers(text).next()?;
    let has_number = |row: &Row<'_>| row.fields.iter().any(|field| number::field(field).is_some());
    let above = || rows(text).take_while(|row| row.line < first.line);
    let header = above().filter(|row| row.fields.len() > 1 && !has_number(row)).last().map(|row| row.line);
    let damaged = above().find(|row| header.is_some_and(|line| row.line > line) && has_number(row));
    damaged.filter(|row| row.fields.len() == first.fields.len()).or(Some(first))
}

fn parse(text: &Text<'_>) -> Result<Series, String> {
    ensure_no_column_numbers(text)?;
    let first = first_samples(text).ok_or("it has no rows of numbers")?;
    let (above, columns) = (lines_above(text, &first), first.fields.len());
    let headings = headings(&above, columns);
    let called = |names: &[&str]| {
        headings
            .iter()
            .position(|heading| words(heading).first().is_some_and(|word| names.contains(&&**word)))
    };
    let is_used = |&column: &usize| !(first.fields[column].is_empty() && words(&headings[column]).is_empty());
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
    let (mut times, mut values) = (Vec::new(), Vec::new());
    for row in rows(text).filter(|row| row.line >= first.line) {
        // Where blanks part the fields, there is no telling which one a short row lacks.
        let fewest = if row.separator == ' ' { columns } else { time.max(value) + 1 };
        if !(fewest..=columns).contains(&row.fields.len()) {
            row.ensure_fields(columns, "as in the first row")?;
        }
        let ([now], [sample]) = (row.numbers(time)?, row.numbers(value)?);
        if times.last().is_some_and(|&before| now <= before) {
            // `1.200` after `999` is the likelier fault.
            text.marks.ensure_clear()?;
            return Err(row.field_fault(time, "is not later than the time above it"));
        }
        if times.len() == MOST_SAMPLES {
            return Err(format!("it is past the limit of {MOST_SAMPLES} samples"));
        }
        times.push(now);
        values.push(sample);
    }
    if times.len() < FEWEST_SAMPLES {
        return Err(format!("it has {} samples, and needs at least {FEWEST_SAMPLES}", times.len()));
    }
    let unit = time_unit(&headings[time], &above, &times);
    Ok(Series { times, values, time_unit: unit.clone().unwrap_or_default(), unit_doubt: unit.err() })
}
