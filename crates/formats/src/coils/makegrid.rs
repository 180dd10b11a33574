//! The `coils.*` files of MAKEGRID, FIELDLINES and VMEC++.

use std::collections::HashMap;
use std::path::Path;

use super::{Coil, CoilSet, MOST_PERIODS, Shape, ensure_within_limits};
use crate::ReadError;
use crate::space::{Point, distance, longest_step};
use crate::text::{Row, Text, lines, read_text, rows, rows_of_numbers};

/// Reads a MAKEGRID coils file, with the currents as it holds them.
pub fn read_makegrid(path: &Path) -> Result<CoilSet, ReadError> {
    read_text(path, parse)
}

/// The line that ends the namelist which may come before the coils.
pub(super) fn marker_line(text: &str) -> Option<usize> {
    let is_marker = |line: &str| {
        line.contains("**") && line.to_ascii_lowercase().contains("** coils_dot_starts_below **")
    };
    lines(text).find(|(_, line)| is_marker(line)).map(|(number, _)| number)
}

fn parse(text: &Text<'_>) -> Result<CoilSet, String> {
    let marker = marker_line(text).unwrap_or(0);
    let cut_short = |what: &str| {
        format!("line {}: the file ends without {what}; is it cut short?", lines(text).count().max(1))
    };
    let first_numbers = rows_of_numbers(text).next().map_or(usize::MAX, |row| row.line);
    let mut rows = rows(text).skip_while(|row| row.line <= marker).peekable();
    let header = rows.find(|row| row.starts_with("periods") || row.line >= first_numbers && !row.is_title());
    let mut reader = Reader::new(parse_periods(&header.ok_or_else(|| cut_short("`periods`"))?)?);
    // `begin filament` and `mirror NIL`, which no program reads.
    for _ in 0..2 {
        rows.next_if(|row| row.is_title() && !row.starts_with("end"));
    }
    while let Some(row) = rows.next() {
        if row.starts_with("end") {
            if let Some(ignored) = rows.find(|row| !row.is_title()) {
                reader.oddity(ignored.line, "rows after `end` are ignored");
            }
            return reader.finish(&row);
        }
        reader.read(&row)?;
    }
    Err(cut_short("`end`"))
}

fn parse_periods(row: &Row<'_>) -> Result<usize, String> {
    let periods = row.fields.get(1).and_then(|field| field.parse().ok());
    periods
        .filter(|periods| row.starts_with("periods") && (1..=MOST_PERIODS).contains(periods))
        .ok_or_else(|| row.fault(format!("expected `periods N`, with N from 1 to {MOST_PERIODS}")))
}

#[derive(Default)]
struct Reader {
    set: CoilSet,
    /// The place of each group, by its number in the file.
    places: HashMap<i64, usize>,
    /// The coil so far, and the current of its first row.
    points: Vec<Point>,
    current: f64,
    rows_read: usize,
    /// Each kind of warning, with its first line and its count.
    oddities: Vec<(&'static str, usize, usize)>,
}

impl Reader {
    fn new(periods: usize) -> Self {
        Self { set: CoilSet { periods: Some(periods), ..CoilSet::default() }, ..Self::default() }
    }

    fn read(&mut self, row: &Row<'_>) -> Result<(), String> {
        let ends_coil = row.fields.len() >= 6;
        if !ends_coil {
            row.ensure_fields(4, "for x, y, z and the current, or 6 with the group's number and name")?;
        }
        self.rows_read += 1;
        ensure_within_limits(self.set.coils.len() + 1, self.rows_read).map_err(|cause| row.fault(cause))?;
        let [x, y, z, current] = row.numbers(0)?;
        if self.points.is_empty() {
            self.current = current;
        } else if !ends_coil && current != self.current {
            self.oddity(row.line, "the current changes along a coil; that of its first row is used");
        }
        self.points.push([x, y, z]);
        if ends_coil {
            let coil = Coil { group: self.group(row)?, current: self.current, shape: self.shape(row)? };
            self.set.coils.push(coil);
        }
        Ok(())
    }

    fn group(&mut self, row: &Row<'_>) -> Result<usize, String> {
        let number = row.fields[4].parse().map_err(|_| row.field_fault(4, "is not a group's number"))?;
        // Two rows that lost the break between them would otherwise pass for the end of a coil.
        if row.fields.len() > 6 && row.numbers::<2>(5).is_ok() {
            return Err(row.fault(format!("{} numbers, where a row has 4 or 5", row.fields.len())));
        }
        Ok(*self.places.entry(number).or_insert_with(|| {
            self.set.groups.push(row.fields[5..].join(" ").chars().take(100).collect());
            self.set.groups.len() - 1
        }))
    }

    fn shape(&mut self, row: &Row<'_>) -> Result<Shape, String> {
        let mut points = std::mem::take(&mut self.points);
        match points[..] {
            [[radius, y, height]] if radius > 0.0 => {
                if y != 0.0 {
                    self.oddity(row.line, "a coil of one row is a circle of radius x; its y is ignored");
                }
                return Ok(Shape::Circle { radius, height });
            }
            [_] => return Err(row.fault("a coil of one row is a circle, and its radius x must be positive")),
            [first, _, .., last] => {
                if distance(first, last) > 1e-6 * longest_step(&points) {
                    let warning =
                        "a coil's last point is not its first; as in MAKEGRID, the first replaces it";
                    self.oddity(row.line, warning);
                }
                points.pop();
                points.push(first);
            }
            _ => {}
        }
        Shape::polyline(points).ok_or_else(|| row.fault("the coil that ends here has no length"))
    }

    fn oddity(&mut self, line: usize, warning: &'static str) {
        match self.oddities.iter_mut().find(|(known, ..)| *known == warning) {
            Some((.., count)) => *count += 1,
            None => self.oddities.push((warning, line, 1)),
        }
    }

    fn finish(mut self, end: &Row<'_>) -> Result<CoilSet, String> {
        if !self.points.is_empty() {
            return Err(
                end.fault("`end` comes inside a coil, whose last row needs a group's number and name")
            );
        }
        if self.set.coils.is_empty() {
            return Err(end.fault("`end` comes before any coil"));
        }
        for (warning, line, count) in self.oddities {
            let others = if count > 1 { format!(" and {} more", count - 1) } else { String::new() };
            self.set.warnings.push(format!("line {line}{others}: {warning}"));
        }
        Ok(self.set)
    }
}
