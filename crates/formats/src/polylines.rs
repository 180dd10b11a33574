//! Writes lines in space as VTK's XML PolyData (`.vtp`).

use std::io::{self, Write};

use crate::element::{Element, misuse, write_values};
use crate::vtk::attribute;

/// A quantity with a value, or several components side by side, at each point or on each line.
#[derive(Clone, Copy, Debug)]
pub struct LineArray<'a> {
    /// What ParaView calls it.
    pub name: &'a str,
    /// 1 for a scalar, 3 for a vector.
    pub components: usize,
    /// In the order of the lines, and of the points in each.
    pub values: &'a [f64],
}

/// Writes each line as one cell, with data at its points and on whole lines. Every number must be finite.
pub fn write_polylines(
    mut out: impl Write,
    lines: &[impl AsRef<[[f64; 3]]>],
    at_points: &[LineArray<'_>],
    on_lines: &[LineArray<'_>],
) -> io::Result<()> {
    let lines: Vec<&[f64]> = lines.iter().map(|line| line.as_ref().as_flattened()).collect();
    let (count, points) = (lines.len(), lines.iter().map(|line| line.len() / 3).sum());
    let data = [("PointData", at_points, points), ("CellData", on_lines, count)];
    let fits =
        |array: &LineArray<'_>, count| array.components > 0 && array.values.len() == array.components * count;
    if !data.iter().all(|&(_, arrays, count)| arrays.iter().all(|array| fits(array, count))) {
        return Err(misuse("an array does not have a value for each point or each line"));
    }
    let arrays = || at_points.iter().chain(on_lines).map(|array| array.values);
    if !arrays().chain(lines.iter().copied()).flatten().all(|value| value.is_finite()) {
        return Err(misuse("a line has a number that is not finite"));
    }

    writeln!(out, r#"<?xml version="1.0"?>"#)?;
    writeln!(
        out,
        r#"<VTKFile type="PolyData" version="1.0" byte_order="LittleEndian" header_type="UInt64">"#
    )?;
    writeln!(out, "<PolyData>\n<Piece NumberOfPoints=\"{points}\" NumberOfLines=\"{count}\">")?;
    let mut offset = 0;
    let mut announce = |name: &str, element: &str, components: usize, count: usize| {
        let (name, start) = (attribute(name), offset);
        offset += 8 * (1 + components * count);
        format!(
            "<DataArray Name=\"{name}\" type=\"{element}\" NumberOfComponents=\"{components}\" \
             format=\"appended\" offset=\"{start}\"/>\n"
        )
    };
    for (tag, arrays, count) in data {
        let arrays: String =
            arrays.iter().map(|array| announce(array.name, f64::VTK, array.components, count)).collect();
        writeln!(out, "<{tag}>\n{arrays}</{tag}>")?;
    }
    writeln!(out, "<Points>\n{}</Points>", announce("position", f64::VTK, 3, points))?;
    let cells = announce("connectivity", "Int64", 1, points) + &announce("offsets", "Int64", 1, count);
    write!(out, "<Lines>\n{cells}</Lines>\n</Piece>\n</PolyData>\n<AppendedData encoding=\"raw\">\n_")?;

    for values in arrays() {
        write_block(&mut out, &[values])?;
    }
    write_block(&mut out, &lines)?;
    write_block(&mut out, &[&Vec::from_iter(0..points as u64)])?;
    let ends = lines.iter().scan(0, |end, line| {
        *end += line.len() as u64 / 3;
        Some(*end)
    });
    write_block(&mut out, &[&Vec::from_iter(ends)])?;
    writeln!(out, "\n</AppendedData>\n</VTKFile>")?;
    out.flush()
}

fn write_block<T: Element>(out: &mut impl Write, pieces: &[&[T]]) -> io::Result<()> {
    let bytes: usize = pieces.iter().map(|piece| size_of_val(*piece)).sum();
    out.write_all(&(bytes as u64).to_le_bytes())?;
    pieces.iter().try_for_each(|piece| write_values(out, piece))
}

#[cfg(test)]
mod tests {
    use super::*;

    const LINES: [&[[f64; 3]]; 2] = [&[[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]], &[[7.0, 8.0, 9.0]]];

    #[test]
    fn arrays_lie_at_their_announced_offsets() {
        let at_points = LineArray { name: "<B>", components: 1, values: &[0.1, 0.2, 0.3] };
        let on_lines = LineArray { name: "ends", components: 2, values: &[1.0, 2.0, 3.0, 4.0] };
        let mut file = Vec::new();
        write_polylines(&mut file, &LINES, &[at_points], &[on_lines]).unwrap();

        let text = String::from_utf8_lossy(&file);
        let block = |name: &str| {
            let tag = text.split(&format!("Name=\"{name}\"")).nth(1).unwrap();
            let offset: usize =
                tag.split("offset=\"").nth(1).unwrap().split('"').next().unwrap().parse().unwrap();
            let (size, rest) = file[text.find("\n_").unwrap() + 2 + offset..].split_first_chunk().unwrap();
            rest[..u64::from_le_bytes(*size) as usize].to_vec()
        };
        assert!(text.contains(r#"NumberOfPoints="3" NumberOfLines="2""#));
        assert_eq!(block("&#60;B&#62;"), bytemuck::cast_slice::<_, u8>(at_points.values));
        assert_eq!(block("ends"), bytemuck::cast_slice::<_, u8>(on_lines.values));
        assert_eq!(block("position"), bytemuck::cast_slice::<_, u8>(&LINES.concat()));
        assert_eq!(block("connectivity"), bytemuck::cast_slice::<i64, u8>(&[0, 1, 2]));
        assert_eq!(block("offsets"), bytemuck::cast_slice::<i64, u8>(&[2, 3]));
    }

    #[test]
    fn arrays_of_the_wrong_length_and_nan_are_refused() {
        for values in [&[1.0][..], &[1.0, f64::NAN]] {
            let array = LineArray { name: "length", components: 1, values };
            assert!(write_polylines(io::sink(), &LINES, &[], &[array]).is_err());
        }
    }
}
