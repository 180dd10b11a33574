//! STELLOPT's triangle meshes: two lines of text, the counts, the vertices, and triangles counted from 1.

use super::{MOST_TRIANGLES, Wall};
use crate::text::{Row, Text, lines, rows};

pub(super) fn parse(text: &Text<'_>) -> Result<Wall, String> {
    let cut_short =
        |place: &str| format!("line {}: the file ends {place}; is it cut short?", lines(text).count().max(1));
    let mut rows = rows(text).peekable();
    // The two lines of text may hold anything, such as a bare date, but may also be blank or absent.
    for _ in 0..2 {
        rows.next_if(|row| counts(row).is_none());
    }
    let header = rows.find(|row| !row.is_title()).ok_or_else(|| cut_short("before its counts"))?;
    let [vertices, triangles] = counts(&header).ok_or_else(|| {
        header.fault("expected the numbers of vertices and of triangles, as in a wall mesh")
    })?;
    if !(1..=MOST_TRIANGLES).contains(&triangles) || vertices > 3 * MOST_TRIANGLES {
        let limit =
            format!("a wall has from 1 to {MOST_TRIANGLES} triangles, and at most three vertices for each");
        return Err(header.fault(limit));
    }

    let mut wall = Wall::default();
    for index in 0..vertices {
        let row = rows.next().ok_or_else(|| cut_short(&format!("after {index} of {vertices} vertices")))?;
        row.ensure_fields(3, "for x, y and z")?;
        wall.vertices.push(row.numbers(0)?);
    }
    for index in 0..triangles {
        let row = rows.next().ok_or_else(|| cut_short(&format!("after {index} of {triangles} triangles")))?;
        row.ensure_fields(3, "for the corners of a triangle")?;
        let numbers: [f64; 3] = row.numbers(0)?;
        let is_vertex = |number: &f64| number.fract() == 0.0 && (1.0..=vertices as f64).contains(number);
        if let Some(field) = numbers.iter().position(|number| !is_vertex(number)) {
            return Err(row.field_fault(field, format!("is not a vertex from 1 to {vertices}")));
        }
        wall.triangles.push(numbers.map(|number| number as u32 - 1));
    }
    match rows.find(|row| !row.is_title()) {
        Some(row) => Err(row.fault(format!("more rows than line {} announces", header.line))),
        None => Ok(wall),
    }
}

fn counts(row: &Row<'_>) -> Option<[usize; 2]> {
    let [vertices, triangles] = row.fields[..] else { return None };
    Some([vertices.parse().ok()?, triangles.parse().ok()?])
}
