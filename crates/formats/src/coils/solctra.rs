//! BS-SOLCTRA's folders of coils and its files of start points.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use super::{Coil, CoilSet, MOST_POINTS, Shape, ensure_within_limits};
use crate::records::Record;
use crate::space::{Point, distance, longest_step};
use crate::text::{Text, ensure_no_column_numbers, lines, read_text, rows_of_numbers};
use crate::{ReadError, columns};

/// The current of SCR-1's coils, in amperes, which BS-SOLCTRA's files do not hold.
pub const SOLCTRA_CURRENT: f64 = -4350.0;
const AXES: [&str; 3] = ["x", "y", "z"];

/// Reads `Bobina0m.txt`, `Bobina1m.txt`, … or `Bobina00m.csv`, …, each a group of its own with `current`.
pub fn read_solctra(folder: &Path, current: f64) -> Result<CoilSet, ReadError> {
    let files = coil_files(folder).map_err(|cause| ReadError::new(folder, cause))?;
    let mut set = CoilSet::default();
    let mut size = 0;
    for (group, path) in files.iter().enumerate() {
        let name = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        let (shape, was_open) = read_text(path, parse_coil)?;
        size += shape.size();
        ensure_within_limits(group + 1, size).map_err(|cause| ReadError::new(path, cause))?;
        if was_open {
            set.warnings.push(format!("the last point of {name} is not its first; a segment now joins them"));
        }
        set.groups.push(name);
        set.coils.push(Coil { group, current, shape });
    }
    if files.len() != 12 {
        set.warnings.push(format!("the folder has {} coils, where BS-SOLCTRA reads 12", files.len()));
    }
    Ok(set)
}

/// Reads rows of x, y and z, or the columns that a header calls so among others.
pub fn read_starts(path: &Path) -> Result<Vec<[f64; 3]>, ReadError> {
    read_text(path, |text| Ok(parse_points(text)?.0))
}

fn coil_files(folder: &Path) -> Result<Vec<PathBuf>, String> {
    let mut files = BTreeMap::new();
    for entry in fs::read_dir(folder).map_err(|cause| cause.to_string())? {
        let name = entry.map_err(|cause| cause.to_string())?.file_name();
        let Some(number) = coil_number(&name.to_string_lossy().to_lowercase()) else { continue };
        if let Some(other) = files.insert(number, name.clone()) {
            return Err(format!("{} and {} are both coil {number}", other.display(), name.display()));
        }
    }
    if files.is_empty() {
        return Err("the folder has no coil files, such as Bobina0m.txt or Bobina00m.csv".to_owned());
    }
    if let Some(missing) = (0..files.len()).find(|number| !files.contains_key(number)) {
        return Err(format!("coil {missing} is missing: Bobina{missing}m.txt or Bobina{missing:02}m.csv"));
    }
    Ok(files.values().map(|name| folder.join(name)).collect())
}

fn coil_number(name: &str) -> Option<usize> {
    let rest = name.strip_prefix("bobina")?;
    rest.strip_suffix("m.txt").or(rest.strip_suffix("m.csv"))?.parse().ok()
}

/// The closed coil, and whether it took another segment to close it.
fn parse_coil(text: &Text<'_>) -> Result<(Shape, bool), String> {
    let (mut points, last_line) = parse_points(text)?;
    let (gap, step) = (distance(points[0], points[points.len() - 1]), longest_step(&points));
    if points.len() < 4 || gap > 1.5 * step {
        return Err(format!(
            "line {last_line}: the coil ends after {} points, {gap:.3e} m from its start; is the file cut short?",
            points.len()
        ));
    }
    // Anything smaller is rounding in the repeated point.
    let was_open = gap > 1e-3 * step;
    if !was_open {
        points.pop();
    }
    points.push(points[0]);
    let shape = Shape::polyline(points).ok_or(format!("line {last_line}: the coil has no length"))?;
    Ok((shape, was_open))
}

/// At least one point, and the line of the last.
fn parse_points(text: &Text<'_>) -> Result<(Vec<Point>, usize), String> {
    ensure_no_column_numbers(text)?;
    let (mut points, mut last_line) = (Vec::new(), 0);
    let mut add = |line: usize, point: Point| {
        if points.len() == MOST_POINTS {
            return Err(format!("line {line}: this is past the limit of {MOST_POINTS} points"));
        }
        points.push(point);
        last_line = line;
        Ok(())
    };
    match columns::header_naming(text, &AXES).filter(|header| has_further_columns(text, header)) {
        Some(header) => {
            let rows = columns::parse(text, AXES.map(|axis| (axis, None)))?;
            ensure_cartesian_metres(text, rows.first().map_or(header.line, |first| first.line))?;
            rows.into_iter().try_for_each(|row| add(row.line, row.values))?;
        }
        None => {
            rows_of_numbers(text).take(1).try_for_each(|first| ensure_cartesian_metres(text, first.line))?;
            for row in rows_of_numbers(text) {
                row.ensure_fields(3, "for x, y and z")?;
                add(row.line, row.numbers(0)?)?;
            }
        }
    }
    if points.is_empty() { Err("it holds no points".to_owned()) } else { Ok((points, last_line)) }
}

/// Such as pandas' index. Where blanks part a header, there is no telling it from a title that names the axes.
fn has_further_columns(text: &str, header: &Record) -> bool {
    let mut below = lines(text).skip(header.line);
    let first = below.find(|(_, row)| row.contains(char::is_numeric) && !row.starts_with("# "));
    let first = first.and_then(|(line, row)| Record::split(line, row, header.separator));
    header.separator != ' '
        && header.fields.len() > 3
        && first.is_some_and(|row| row.written >= header.fields.len())
}

/// A heading that announces other columns or units must not be skipped like a title. NumPy writes it as a comment.
fn ensure_cartesian_metres(text: &str, first_numbers: usize) -> Result<(), String> {
    let is_axis = |word: &&str| ["x", "y", "z", "r", "rho", "phi", "theta"].contains(word);
    let is_other_unit = |word: &&str| {
        ["nm", "um", "µm", "μm", "mm", "cm", "dm", "km", "inch", "inches", "ft", "feet"].contains(word)
            || ["micron", "micromet", "millimet", "centimet", "kilomet"]
                .iter()
                .any(|start| word.starts_with(start))
    };
    for (line, heading) in lines(text).take(first_numbers - 1) {
        let heading = heading.to_lowercase().replace("(in)", " inch ").replace("[in]", " inch ");
        let words: Vec<_> =
            heading.split(|c: char| !c.is_alphabetic()).filter(|word| !word.is_empty()).collect();
        let axes: Vec<_> = words.iter().copied().filter(is_axis).collect();
        let units = words.iter().copied().filter(is_other_unit).count();
        // A sentence may mention three axes, and the size of a wire.
        let names_columns = axes.len() == 3 && (!heading.starts_with(['#', '!']) || words.len() <= 6);
        let is_cylindrical =
            (2..=6).contains(&words.len()) && ["r", "rho"].contains(&words[0]) && axes.contains(&"z");
        let names_unit = words
            .windows(2)
            .any(|pair| ["in", "unit", "units"].contains(&pair[0]) && is_other_unit(&pair[1]));
        // As in `id,x,y`.
        let titles =
            Vec::from_iter(heading.split([',', ';', '\t']).map(|title| title.trim_matches(['#', ' ', '"'])));
        let is_shifted =
            titles.len() == 3 && titles.iter().zip(AXES).any(|(title, own)| is_axis(title) && *title != own);
        if names_columns && (axes != AXES || units > 0)
            || is_shifted
            || is_cylindrical
            || names_unit
            || units > 0 && units == words.len()
        {
            return Err(format!("line {line}: the columns must be x, y and z, in this order and in metres"));
        }
    }
    Ok(())
}
