//! Tables whose header names their columns. One separator parts all the rows, so no field can shift into another column.

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::str::FromStr;

use crate::ReadError;
use crate::input::MOST_BYTES;
use crate::records::{Record, SEPARATORS};
use crate::text::number::{self, LARGEST};
use crate::text::{
    MOST_LINES_ABOVE, Row, Text, is_spreadsheet_error, lines, quoted, read_piped_text, read_text,
    rows_of_numbers, without_remark,
};

/// The most numbers that are read from a table.
const MOST_NUMBERS: usize = 1 << 26;

/// The wanted numbers of one row.
#[derive(Clone, Debug)]
pub struct NamedRow<T, const N: usize> {
    /// Its line in the file, from 1.
    pub line: usize,
    /// In the order in which the columns were asked for.
    pub values: [T; N],
}

/// Reads some columns, in any order and letter case, and ignores the rest. Each is given by its name, and by what
/// stands in for it if it may be missing. Numbers are finite, and keep all the digits that `T` holds.
pub fn read_columns<T: FromStr + Copy, const N: usize>(
    path: &Path,
    columns: [(&str, Option<T>); N],
) -> Result<Vec<NamedRow<T, N>>, ReadError> {
    read_text(path, |text| parse(text, columns))
}

/// Reads, from a file or a pipe, columns whose names are known only at run time and in which letter case matters. It
/// gives the line of each row, and the numbers as `[row, column]`. They may have any size that is finite in f64.
pub fn read_table<T: FromStr>(path: &Path, names: &[String]) -> Result<(Vec<usize>, Vec<T>), ReadError> {
    read_piped_text(path, MOST_BYTES, |text| parse_table(text, names))
}

/// The last of the lines above the numbers in which `wanted` finds the most columns, split in the way that finds
/// them. NumPy writes it as a comment.
fn find_header(text: &Text<'_>, wanted: impl Fn(&Record) -> Vec<usize>) -> Option<Record> {
    let first_numbers = rows_of_numbers(text).next().map_or(usize::MAX, |row| row.line);
    let mut best: Option<(Record, Vec<usize>)> = None;
    for (line, text) in lines(text).take(MOST_LINES_ABOVE.min(first_numbers - 1)) {
        // Rows with more words than numbers look like titles, and a second header must not hide them.
        let is_row_of = |(header, places): &(Record, Vec<usize>)| {
            Record::split(line, text, header.separator).is_some_and(|row| {
                row.written == header.written && places.iter().all(|&place| row.is_number(place))
            })
        };
        if best.as_ref().is_some_and(|best| best.0.separator != ' ' && is_row_of(best)) {
            break;
        }
        let text = without_remark(text.trim_start_matches(['#', '%', ' ']));
        for header in
            SEPARATORS.into_iter().rev().filter_map(|separator| Record::split(line, text, separator))
        {
            let places = wanted(&header);
            if places.len() >= best.as_ref().map_or(1, |(_, most)| most.len()) {
                best = Some((header, places));
            }
        }
    }
    best.map(|(header, _)| header)
}

/// A field's number, no larger than `largest`, with all the digits that `T` holds.
fn number_in<T: FromStr>(row: &Row<'_>, place: usize, largest: f64) -> Result<T, String> {
    row.number(place, largest)?;
    number::with_all_digits(row.fields[place]).ok_or_else(|| row.field_fault(place, "is not a number"))
}

/// The header's, unless the first row is all numbers that another one parts: NumPy's header is free text.
fn row_separator(text: &str, header: &Record) -> char {
    let (own, width) = (header.separator, header.fields.len());
    // A spreadsheet puts no quotes around the decimal commas of a single column.
    if header.written == 1 {
        return '\t';
    }
    let mut below = lines(text).skip(header.line).map(|(_, text)| without_remark(text).trim());
    let first = below.find(|text| !text.is_empty() && !text.starts_with('#')).unwrap_or_default();
    let fits = |&separator: &char| {
        Record::split(0, first, separator)
            .is_some_and(|row| row.fields.len() == width && (0..width).all(|place| row.is_number(place)))
    };
    if own != ' ' && first.contains(own) {
        return own;
    }
    [own].into_iter().chain(SEPARATORS).find(fits).unwrap_or(own)
}

/// Visits the rows below a header, each with as many fields as that has. `places` are the columns that will be read.
fn for_each_row(
    text: &Text<'_>,
    header: &Record,
    places: &[usize],
    mut visit: impl FnMut(Row<'_>) -> Result<(), String>,
) -> Result<(), String> {
    let (separator, width) = (row_separator(text, header), header.fields.len());
    // Where blanks only align the columns, there is no telling which field a short row lacks.
    let is_aligned =
        separator == ' ' || separator == '\t' && header.fields.iter().skip(1).any(String::is_empty);
    let needed = if is_aligned { width } else { places.iter().max().map_or(0, |last| last + 1) };
    let (mut rest, mut numbers) = (lines(text).skip(header.line), 0);
    let (mut first_labelled, mut has_plain_rows) = (None, false);
    while let Some((line, start)) = rest.next() {
        let bare = start.trim_start();
        // `#1` may be a label, in a first column that is not read.
        let is_labelled = || {
            !places.contains(&0)
                && !bare[1..].starts_with(' ')
                && Record::split(line, start, separator).is_some_and(|row| {
                    row.written >= needed
                        && row.fields.len() <= width
                        && places.iter().any(|&place| row.is_number(place))
                })
        };
        let is_marked = bare.starts_with(['#', '!']) && !is_spreadsheet_error(bare);
        if is_marked && !is_labelled() {
            continue;
        }
        let mut row = Record::spanning(line, start, &mut rest, separator, needed)?;
        if row.fields.is_empty() {
            continue;
        }
        first_labelled = first_labelled.or(is_marked.then_some(line));
        has_plain_rows |= !is_marked;
        if let (Some(line), true) = (first_labelled, has_plain_rows) {
            return Err(format!(
                "line {line}: put a blank after the mark if this is a comment, or its label in quotes if not"
            ));
        }
        if row.written < needed || row.fields.len() > width {
            return Err(row.wrong_width(width));
        }
        numbers += places.len();
        if numbers > MOST_NUMBERS {
            return Err(format!("line {line}: it is past the limit of {MOST_NUMBERS} numbers"));
        }
        row.fields.resize(needed, String::new());
        visit(row.as_row(&text.marks))?;
    }
    Ok(())
}

fn parse_table<T: FromStr>(text: &Text<'_>, names: &[String]) -> Result<(Vec<usize>, Vec<T>), String> {
    let wanted: HashSet<&str> = names.iter().map(String::as_str).collect();
    let found = |row: &Record| {
        let mut met = HashSet::new();
        let is_new = |&place: &usize| wanted.contains(&*row.fields[place]) && met.insert(&row.fields[place]);
        (0..row.fields.len()).filter(is_new).collect()
    };
    let header = find_header(text, found).or_else(|| Record::split(0, "", ',')).expect("no quote is open");
    let mut known = HashMap::new();
    for (place, field) in header.fields.iter().map(String::as_str).enumerate() {
        if known.insert(field, place).is_some() && wanted.contains(field) {
            return Err(header.field_fault(place, "names two columns"));
        }
    }
    let place = |name: &String| {
        known
            .get(name.as_str())
            .copied()
            .ok_or_else(|| format!("no header names the column {}; letter case matters", quoted(name)))
    };
    let places = names.iter().map(place).collect::<Result<Vec<_>, _>>()?;
    let (mut lines, mut numbers) = (Vec::new(), Vec::new());
    for_each_row(text, &header, &places, |row| {
        for &place in &places {
            numbers.push(number_in(&row, place, f64::MAX)?);
        }
        lines.push(row.line);
        Ok(())
    })?;
    Ok((lines, numbers))
}

/// A title in just these letters comes before one in others.
fn place_of(header: &Record, name: &str) -> Result<Option<usize>, String> {
    let has_exact = header.fields.iter().any(|field| field == name);
    let names = |field: &String| if has_exact { field == name } else { field.eq_ignore_ascii_case(name) };
    let mut places = (0..header.fields.len()).filter(|&place| names(&header.fields[place]));
    match (places.next(), places.next()) {
        (_, Some(second)) => Err(header.field_fault(second, "names two columns")),
        (first, None) => Ok(first),
    }
}

pub(crate) fn header_naming(text: &Text<'_>, names: &[&str]) -> Option<Record> {
    find_header(text, |row| {
        let place = |name: &&str| row.fields.iter().position(|field| field.eq_ignore_ascii_case(name));
        names.iter().map(place).collect::<Option<_>>().unwrap_or_default()
    })
}

pub(crate) fn parse<T: FromStr + Copy, const N: usize>(
    text: &Text<'_>,
    columns: [(&str, Option<T>); N],
) -> Result<Vec<NamedRow<T, N>>, String> {
    let needed: Vec<&str> =
        columns.iter().filter(|column| column.1.is_none()).map(|column| column.0).collect();
    let header = header_naming(text, &needed)
        .ok_or_else(|| format!("no header names the columns {}", needed.join(", ")))?;
    let mut places = [None; N];
    for (place, (name, _)) in places.iter_mut().zip(columns) {
        *place = place_of(&header, name)?;
        // Neither `theta (deg)` nor `th` nor `θ` may be ignored in favour of a default.
        let starts_so = |field: &String| {
            let word = field.split(|c: char| !c.is_alphabetic()).next().unwrap_or_default().to_lowercase();
            word == name
                || word.len() > 1 && name.starts_with(&word)
                || name == "theta" && ["θ", "ϑ"].contains(&&*word)
        };
        if let (None, Some(alike)) = (*place, header.fields.iter().position(starts_so)) {
            return Err(
                header.field_fault(alike, format!("is not read; call it just `{name}`, or something else"))
            );
        }
    }
    let (read, mut rows) = (places.into_iter().flatten().collect::<Vec<_>>(), Vec::new());
    for_each_row(text, &header, &read, |row| {
        let mut values = columns.map(|(_, default)| default);
        for (value, place) in values.iter_mut().zip(places) {
            if let Some(place) = place {
                *value = Some(number_in(&row, place, LARGEST)?);
            }
        }
        let values = values.map(|value| value.expect("the header has every column without a default"));
        rows.push(NamedRow { line: row.line, values });
        Ok(())
    })?;
    Ok(rows)
}
