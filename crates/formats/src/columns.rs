//! Tables whose header names their columns.

use std::path::Path;
use std::str::FromStr;

use crate::ReadError;
use crate::rows::{Row, lines, read_text, rows};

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
    // NumPy writes the header as a comment, so it is the last such line above the numbers.
    let above = lines(text).map(|(line, text)| Row::split(line, text.trim_start_matches(['#', ' '])));
    let first_numbers = rows(text).find(|row| !row.is_title()).map_or(usize::MAX, |row| row.line);
    let header =
        above.take_while(|row| row.line < first_numbers).filter(is_header).last().ok_or_else(|| {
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
