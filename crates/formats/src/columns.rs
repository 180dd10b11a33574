//! Tables whose header names their columns.

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::str::FromStr;

use crate::ReadError;
use crate::rows::{Row, lines, quoted, read_text, rows};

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

/// The lines above the numbers, any of which may be the header. NumPy writes that as a comment.
fn titles(text: &str) -> impl Iterator<Item = Row<'_>> {
    let above = lines(text).map(|(line, text)| Row::split(line, text.trim_start_matches(['#', ' '])));
    let first_numbers = rows(text).find(|row| !row.is_title()).map_or(usize::MAX, |row| row.line);
    above.take_while(move |row| row.line < first_numbers)
}

fn parse_table<T: FromStr>(text: &str, names: &[String]) -> Result<(Vec<usize>, Vec<T>), String> {
    let wanted: HashSet<&str> = names.iter().map(String::as_str).collect();
    let found =
        |row: &Row| row.fields.iter().filter(|field| wanted.contains(*field)).collect::<HashSet<_>>().len();
    let header = titles(text).max_by_key(found).unwrap_or_else(|| Row::split(0, ""));
    let mut known = HashMap::new();
    for (place, &field) in header.fields.iter().enumerate() {
        if known.insert(field, place).is_some() && wanted.contains(field) {
            return Err(header.field_fault(place, "names two columns"));
        }
    }
    let place = |name: &String| {
        known.get(name.as_str()).ok_or_else(|| format!("no header names the column {}", quoted(name)))
    };
    let places = names.iter().map(place).collect::<Result<Vec<_>, _>>()?;
    let needed_fields = places.iter().max().map_or(0, |&last| last + 1);
    let (mut lines, mut numbers) = (Vec::new(), Vec::new());
    for row in rows(text).filter(|row| row.line > header.line) {
        if !(needed_fields..=header.fields.len()).contains(&row.fields.len()) {
            row.ensure_fields(header.fields.len(), "as in the header")?;
        }
        for &&place in &places {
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
    }
    Ok((lines, numbers))
}

fn parse<T: FromStr + Copy, const N: usize>(
    text: &str,
    columns: [(&str, Option<T>); N],
) -> Result<Vec<NamedRow<T, N>>, String> {
    let places = |header: &Row| {
        columns.map(|(name, _)| header.fields.iter().position(|field| field.eq_ignore_ascii_case(name)))
    };
    let is_header = |row: &Row| {
        places(row).iter().zip(columns).all(|(place, (_, default))| place.is_some() || default.is_some())
    };
    let header = titles(text).filter(is_header).last().ok_or_else(|| {
        let needed: Vec<&str> =
            columns.iter().filter(|column| column.1.is_none()).map(|column| column.0).collect();
        format!("no header names the columns {}", needed.join(", "))
    })?;
    let places = places(&header);
    let needed_fields = places.iter().flatten().max().map_or(0, |last| last + 1);
    let read = |row: Row| {
        if !(needed_fields..=header.fields.len()).contains(&row.fields.len()) {
            row.ensure_fields(header.fields.len(), "as in the header")?;
        }
        let mut values = columns.map(|(_, default)| default);
        for (value, place) in values.iter_mut().zip(places) {
            let Some(place) = place else { continue };
            row.numbers::<1>(place)?;
            let number = row.respelled(row.fields[place]).parse();
            *value = Some(number.map_err(|_| row.field_fault(place, "is not a number"))?);
        }
        let values = values.map(|value| value.expect("the header has every column without a default"));
        Ok(NamedRow { line: row.line, values })
    };
    rows(text).filter(|row| row.line > header.line).map(read).collect()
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
            ("t,r\n0,nan", "line 2, field 2"),
        ] {
            assert!(read(text).unwrap_err().contains(expected), "{text}");
        }
    }
}
