//! Tables with a row for each shot, or for each trace of each shot.

use std::fmt;

use fieldsmith_formats::write_csv;
use fieldsmith_study::{Error, Results};

use super::Records;

enum Entry {
    Count(usize),
    Number(f64),
}

impl fmt::Debug for Entry {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Count(count) => write!(formatter, "{count}"),
            Self::Number(number) if number.is_finite() => write!(formatter, "{number:?}"),
            Self::Number(_) => Ok(()),
        }
    }
}

pub type Column = (String, Vec<f64>);

/// Writes columns after those that count the shot and, if there is a row for each, the receiver.
pub fn write(
    file: &str,
    receivers: Option<usize>,
    columns: &[Column],
    results: &mut Results,
) -> Result<(), Error> {
    let (rows, stride) = (0..columns[0].1.len(), receivers.unwrap_or(1));
    let mut entries = vec![("shot", Vec::from_iter(rows.clone().map(|row| Entry::Count(row / stride))))];
    entries.extend(receivers.map(|_| ("receiver", rows.map(|row| Entry::Count(row % stride)).collect())));
    entries.extend(
        columns
            .iter()
            .map(|(name, values)| (name.as_str(), values.iter().copied().map(Entry::Number).collect())),
    );
    let table: Vec<(&str, &[Entry])> = entries.iter().map(|(name, entries)| (*name, &entries[..])).collect();
    results.write(file, |out| write_csv(out, &table))
}

/// Puts a number for each trace in the summary, as `[shot][receiver]`.
pub fn summarise(key: &str, values: &[f64], records: &Records, results: &mut Results) {
    results.set(key, Vec::from_iter(values.chunks(records.names.len()).map(<[f64]>::to_vec)));
}

/// The place of the largest value that is a number.
pub fn largest(values: &[f64]) -> Option<usize> {
    (0..values.len()).filter(|&at| !values[at].is_nan()).max_by(|&a, &b| values[a].total_cmp(&values[b]))
}
