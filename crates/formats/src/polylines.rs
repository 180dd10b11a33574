//! Writes lines in space as VTK's XML PolyData (`.vtp`).

use std::io::{self, Write};

use crate::element::misuse;
use crate::vtk::{VtuArray, write_whole};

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
    out: impl Write,
    lines: &[impl AsRef<[[f64; 3]]>],
    at_points: &[LineArray<'_>],
    on_lines: &[LineArray<'_>],
) -> io::Result<()> {
    let (mut points, mut ends) = (Vec::<[f64; 3]>::new(), Vec::new());
    for line in lines {
        points.extend(line.as_ref());
        ends.push(points.len() as u64);
    }
    let data = at_points.iter().chain(on_lines).flat_map(|array| array.values);
    if !data.chain(points.as_flattened()).all(|value| value.is_finite()) {
        return Err(misuse("a line has a number that is not finite"));
    }
    let (at_points, on_lines) = (fitting(at_points, points.len())?, fitting(on_lines, lines.len())?);
    let connectivity = Vec::from_iter(0..points.len() as u64);
    let topology = [VtuArray::new("connectivity", 1, &connectivity), VtuArray::new("offsets", 1, &ends)];
    let sections = [
        ("PointData", &at_points[..]),
        ("CellData", &on_lines),
        ("Points", &[VtuArray::new("position", 3, points.as_flattened())]),
        ("Lines", &topology.map(VtuArray::signed)),
    ];
    let sizes = format!(r#"NumberOfPoints="{}" NumberOfLines="{}""#, points.len(), lines.len());
    write_whole(out, "PolyData", &sizes, &sections)
}

fn fitting<'a>(arrays: &[LineArray<'a>], count: usize) -> io::Result<Vec<VtuArray<'a>>> {
    let checked = |&LineArray { name, components, values }: &LineArray<'a>| {
        let array = Some(VtuArray::new(name, components, values)).filter(|array| array.fits(count));
        array.ok_or_else(|| misuse("an array does not have a value for each point or each line"))
    };
    arrays.iter().map(checked).collect()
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
