//! Tables whose header names their columns. One separator parts all the rows, so no field can shift into another column.

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::str::FromStr;

use crate::ReadError;
use crate::records::{MOST_LINES_ABOVE, Record, SEPARATORS};
use crate::rows::{Row, is_spreadsheet_error, lines, quoted, read_text, rows};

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

/// Reads columns whose names are known only at run time, and in which letter case matters. It gives the line of each
/// row, and the numbers as `[row, column]`. They may have any size that is finite in f64.
pub fn read_table<T: FromStr>(path: &Path, names: &[String]) -> Result<(Vec<usize>, Vec<T>), ReadError> {
    read_text(path, |text| parse_table(text, names))
}

/// Where spaces part the fields, so do tabs.
fn split(line: usize, text: &str, separator: char) -> Option<Record> {
    match separator {
        ' ' => Record::split(line, &text.replace('\t', " "), separator),
        _ => Record::split(line, text, separator),
    }
}

/// Fortran's comments start with a `!`, here one that begins a word outside quotes.
fn without_remark(text: &str) -> &str {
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

/// The lines above the numbers, split in each way, with the likeliest header last. NumPy writes that as a comment.
fn titles(text: &str) -> impl Iterator<Item = Record> {
    let first_numbers = rows(text).find(|row| !row.is_title()).map_or(usize::MAX, |row| row.line);
    lines(text).take(MOST_LINES_ABOVE.min(first_numbers - 1)).flat_map(|(line, text)| {
        let text = without_remark(text.trim_start_matches(['#', ' ']));
        SEPARATORS.into_iter().rev().filter_map(move |separator| split(line, text, separator))
    })
}

fn is_number(row: &Record, place: usize) -> bool {
    row.fields.get(place).is_some_and(|field| row.as_row().respelled(field).parse::<f64>().is_ok())
}

/// The header's, unless the first row is all numbers that another one parts: NumPy's header is free text.
fn row_separator(text: &str, header: &Record) -> char {
    let (own, width) = (header.separator, header.fields.len());
    let mut below = lines(text).skip(header.line).map(|(_, text)| without_remark(text).trim());
    let first = below.find(|text| !text.is_empty() && !text.starts_with('#')).unwrap_or_default();
    let fits = |&separator: &char| {
        split(0, first, separator)
            .is_some_and(|row| row.fields.len() == width && (0..width).all(|place| is_number(&row, place)))
    };
    if own != ' ' && first.contains(own) {
        return own;
    }
    [own].into_iter().chain(SEPARATORS).find(fits).unwrap_or(own)
}

/// Visits the rows below a header, each with as many fields as that has. `places` are the columns that will be read.
fn for_each_row(
    text: &str,
    header: &Record,
    places: &[usize],
    mut visit: impl FnMut(Row<'_>) -> Result<(), String>,
) -> Result<(), String> {
    let (separator, width) = (row_separator(text, header), header.fields.len());
    // Where blanks only align the columns, there is no telling which field a short row lacks.
    let is_aligned =
        separator == ' ' || separator == '\t' && header.fields.iter().skip(1).any(String::is_empty);
    let needed = if is_aligned { width } else { places.iter().max().map_or(0, |last| last + 1) };
    let mut rest = lines(text).skip(header.line);
    while let Some((line, start)) = rest.next() {
        let bare = start.trim_start();
        // `#1` may be a label, in a first column that is not read.
        let is_labelled = || {
            !places.contains(&0)
                && !bare[1..].starts_with(' ')
                && split(line, start, separator).is_some_and(|row| {
                    row.written >= needed
                        && row.fields.len() <= width
                        && places.iter().any(|&place| is_number(&row, place))
                })
        };
        if bare.starts_with(['#', '!']) && !is_spreadsheet_error(bare) && !is_labelled() {
            continue;
        }
        let mut row = Record::spanning(line, start, &mut rest, |text| {
            let row = split(line, without_remark(text), separator)?;
            // A `!` among the fields is text.
            let is_cut_short = row.written < needed && (separator != ' ' || row.fields.is_empty());
            if is_cut_short { split(line, text, separator) } else { Some(row) }
        })?;
        if row.fields.is_empty() {
            continue;
        }
        if row.written < needed || row.fields.len() > width {
            return Err(format!(
                "line {line}: expected {width} fields as in the header, but found {}",
                row.written
            ));
        }
        row.fields.resize(width, String::new());
        visit(row.as_row())?;
    }
    Ok(())
}

fn parse_table<T: FromStr>(text: &str, names: &[String]) -> Result<(Vec<usize>, Vec<T>), String> {
    let wanted: HashSet<&str> = names.iter().map(String::as_str).collect();
    let found = |row: &Record| {
        row.fields.iter().filter(|field| wanted.contains(field.as_str())).collect::<HashSet<_>>().len()
    };
    let header = titles(text).max_by_key(found).or_else(|| split(0, "", ',')).expect("no quote is open");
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
            .ok_or_else(|| format!("no header names the column {}", quoted(name)))
    };
    let places = names.iter().map(place).collect::<Result<Vec<_>, _>>()?;
    let (mut lines, mut numbers) = (Vec::new(), Vec::new());
    for_each_row(text, &header, &places, |row| {
        for &place in &places {
            let field = row.respelled(row.fields[place]);
            let number = field.parse().ok().filter(|_| field.parse().is_ok_and(f64::is_finite));
            numbers.push(number.ok_or_else(|| match field.contains(',') {
                true => row.field_fault(
                    place,
                    "is not a number; a decimal comma needs semicolons between the fields",
                ),
                false => row.field_fault(place, "is not a finite number"),
            })?);
        }
        lines.push(row.line);
        Ok(())
    })?;
    Ok((lines, numbers))
}

fn parse<T: FromStr + Copy, const N: usize>(
    text: &str,
    columns: [(&str, Option<T>); N],
) -> Result<Vec<NamedRow<T, N>>, String> {
    let places = |header: &Record| {
        columns.map(|(name, _)| header.fields.iter().position(|field| field.eq_ignore_ascii_case(name)))
    };
    let is_header = |row: &Record| {
        places(row).iter().zip(columns).all(|(place, (_, default))| place.is_some() || default.is_some())
    };
    let header = titles(text).filter(is_header).last().ok_or_else(|| {
        let needed: Vec<&str> =
            columns.iter().filter(|column| column.1.is_none()).map(|column| column.0).collect();
        format!("no header names the columns {}", needed.join(", "))
    })?;
    let places = places(&header);
    let (read, mut rows) = (places.into_iter().flatten().collect::<Vec<_>>(), Vec::new());
    for_each_row(text, &header, &read, |row| {
        let mut values = columns.map(|(_, default)| default);
        for (value, place) in values.iter_mut().zip(places) {
            let Some(place) = place else { continue };
            row.numbers::<1>(place)?;
            let number = row.respelled(row.fields[place]).parse();
            *value = Some(number.map_err(|_| row.field_fault(place, "is not a number"))?);
        }
        let values = values.map(|value| value.expect("the header has every column without a default"));
        rows.push(NamedRow { line: row.line, values });
        Ok(())
    })?;
    Ok(rows)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> Result<Vec<[f64; 3]>, String> {
        let rows = parse(text, [("t", None), ("r", None), ("theta", Some(1.25))])?;
        Ok(rows.into_iter().map(|row| row.values).collect())
    }

    #[test]
    fn tables_read_alike_however_they_were_saved() {
        for text in [
            "t,r,theta\n0,6.5,1.25\n",
            "\"R\",\"T\",\"note\"\r\n6.5,0,start\r\n,,\r\n",
            "t;r;theta\r0;6,5;1,25",
            "# Of r against t\n# t r theta\n0.0e+00  6.5D0 1.25\n\n",
            "# t,r,theta\n0 6.5 1.25",
            ",t,r\n0,0,6.5",
            "# t r theta\n0, 6.5, 1.25 ! a remark",
            "id\tt\tr\tw\n\t0\t6.5\t3",
            "id,t,r\n#1,0,6.5",
        ] {
            assert_eq!(read(text), Ok(vec![[0.0, 6.5, 1.25]]), "{text}");
        }
    }

    #[test]
    fn faults_are_named_with_their_lines() {
        for (text, expected) in [
            ("0,6.5", "no header names the columns t, r"),
            ("t,r\n0,6\n1", "line 3: expected 2 fields"),
            ("t,r\n0,6,5", "line 2: expected 2 fields"),
            ("t\tr\tw\n0\t\t6", "line 2, field 2"),
            ("t r w\n0 6", "line 2: expected 3 fields"),
            ("t,r\n0,nan", "line 2, field 2"),
        ] {
            assert!(read(text).unwrap_err().contains(expected), "{text}");
        }
    }
}
