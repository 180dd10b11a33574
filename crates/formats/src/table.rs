//! Writes CSV tables.

use std::fmt::Debug;
use std::io::{self, Write};

use crate::element::misuse;

/// Writes named columns of equal length under one header row. Numbers, whether f64 or double-double, keep
/// every significant digit.
pub fn write_csv<T: Debug>(out: impl Write, columns: &[(&str, &[T])]) -> io::Result<()> {
    let rows = columns.first().map_or(0, |(_, values)| values.len());
    if columns.iter().any(|(_, values)| values.len() != rows) {
        return Err(misuse("the columns of a table differ in length"));
    }
    let mut writer = csv::Writer::from_writer(out);
    writer.write_record(columns.iter().map(|(name, _)| as_text(name)))?;
    for row in 0..rows {
        writer.write_record(columns.iter().map(|(_, values)| format!("{:?}", values[row])))?;
    }
    writer.flush()
}

/// A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first. In many countries it also
/// starts a cell at each semicolon. The header stays on one line.
fn as_text(name: &str) -> String {
    let guarded = |cell: &str| {
        let start = cell.trim_start_matches(|c: char| c.is_whitespace() || c == '"');
        let guard =
            if start.starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']) { "'" } else { "" };
        format!("{guard}{cell}")
    };
    name.replace(char::is_control, " ").split(';').map(guarded).collect::<Vec<_>>().join(";")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_keep_every_digit_and_names_stay_text() {
        let mut out = Vec::new();
        write_csv(&mut out, &[("time", &[0.1 + 0.2]), ("=1+1", &[-1.5e-300]), ("a, \"b\"", &[2.0])]).unwrap();
        let expected = "time,'=1+1,\"a, \"\"b\"\"\"\n0.30000000000000004,-1.5e-300,2.0\n";
        assert_eq!(String::from_utf8(out).unwrap(), expected);
        assert_eq!(["\t@a", "a\r\n-b", "a; =b;c"].map(as_text), ["' @a", "a  -b", "a;' =b;c"]);
    }
}
