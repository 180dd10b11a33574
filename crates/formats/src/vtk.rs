//! Writes VTK's XML: image files (`.vti`), ParaView's time series (`.pvd`), and what meshes and lines share with them.

use std::collections::VecDeque;
use std::io::{self, Write};

use crate::element::{Element, misuse, write_values};

/// A block of cells, with entries for x and z, or for x, y and z. A 2-D grid lies in the plane y = 0.
#[derive(Clone, Copy, Debug)]
pub struct VtiGrid<'a> {
    /// Cells along each axis.
    pub cells: &'a [usize],
    /// The low corner of the first cell.
    pub origin: &'a [f64],
    /// The size of a cell along each axis.
    pub spacing: &'a [f64],
}

/// A quantity with a value, or several components side by side, in each cell.
#[derive(Clone, Copy, Debug)]
pub struct VtiArray<'a> {
    name: &'a str,
    components: usize,
    element: &'static str,
    element_bytes: usize,
}

impl<'a> VtiArray<'a> {
    /// An array of `T`, with 1 component for a scalar or 3 for a vector.
    pub fn new<T: Element>(name: &'a str, components: usize) -> Self {
        Self { name, components, element: T::VTK, element_bytes: size_of::<T>() }
    }
}

/// Writes cell data in pieces of any size, such as planes, so that no whole field need be held in memory.
pub struct VtiWriter<W> {
    out: W,
    /// The element type and size in bytes of each array that is not yet complete.
    pending: VecDeque<(&'static str, usize)>,
    written: usize,
}

impl<W: Write> VtiWriter<W> {
    /// Writes the header. The arrays' values must follow in this order.
    pub fn new(out: W, grid: VtiGrid<'_>, arrays: &[VtiArray<'_>]) -> io::Result<Self> {
        Self::begin(out, grid, arrays, "CellData", grid.cells.iter().product())
    }

    /// The same, for arrays that have their values at the vertices of the cells.
    pub fn on_vertices(out: W, grid: VtiGrid<'_>, arrays: &[VtiArray<'_>]) -> io::Result<Self> {
        Self::begin(out, grid, arrays, "PointData", grid.cells.iter().map(|cells| cells + 1).product())
    }

    fn begin(
        mut out: W,
        grid: VtiGrid<'_>,
        arrays: &[VtiArray<'_>],
        tag: &str,
        count: usize,
    ) -> io::Result<Self> {
        let [nx, ny, nz] = in_three_dimensions(grid.cells, 0)?;
        let [x, y, z] = in_three_dimensions(grid.origin, 0.0)?;
        let [dx, dy, dz] = in_three_dimensions(grid.spacing, grid.spacing.first().copied().unwrap_or(1.0))?;
        let extent = format!("0 {nx} 0 {ny} 0 {nz}");
        let place =
            format!(r#" WholeExtent="{extent}" Origin="{x:?} {y:?} {z:?}" Spacing="{dx:?} {dy:?} {dz:?}""#);
        let mut header = Header::new(&mut out, "ImageData", &place, &format!(r#"Extent="{extent}""#))?;
        let bytes = |array: &VtiArray<'_>| count * array.components * array.element_bytes;
        header.section(
            tag,
            arrays.iter().map(|array| (array.name, array.element, array.components, bytes(array))),
        )?;
        header.finish()?;
        let pending = arrays.iter().map(|array| (array.element, bytes(array))).collect();
        Ok(Self { out, pending, written: 0 })
    }

    /// Appends the next values of the current array, with x fastest.
    pub fn write<T: Element>(&mut self, values: &[T]) -> io::Result<()> {
        if values.is_empty() {
            return Ok(());
        }
        let written = self.written + size_of_val(values);
        let Some(&(_, bytes)) =
            self.pending.front().filter(|&&(name, bytes)| name == T::VTK && written <= bytes)
        else {
            return Err(misuse("these values do not fit the array that the VTI header announced"));
        };
        if self.written == 0 {
            self.out.write_all(&(bytes as u64).to_le_bytes())?;
        }
        self.written = written % bytes;
        if written == bytes {
            self.pending.pop_front();
        }
        write_values(&mut self.out, values)
    }

    /// Ends the file, once every array is complete.
    pub fn finish(self) -> io::Result<()> {
        if !self.pending.is_empty() {
            return Err(misuse("fewer values than the VTI header announced"));
        }
        close(self.out)
    }
}

/// Writes a series of (time, file), with each file's path relative to the series.
pub fn write_pvd(mut out: impl Write, steps: &[(f64, String)]) -> io::Result<()> {
    writeln!(out, "<?xml version=\"1.0\"?>\n<VTKFile type=\"Collection\" version=\"1.0\">\n<Collection>")?;
    for (time, file) in steps {
        writeln!(out, r#"<DataSet timestep="{time:?}" file="{}"/>"#, attribute(file))?;
    }
    writeln!(out, "</Collection>\n</VTKFile>")
}

fn in_three_dimensions<T: Copy>(entries: &[T], missing_y: T) -> io::Result<[T; 3]> {
    match *entries {
        [x, z] => Ok([x, missing_y, z]),
        [x, y, z] => Ok([x, y, z]),
        _ => Err(misuse("a VTI grid has two or three axes")),
    }
}

/// The XML of a file of one piece, whose arrays follow it as raw bytes, each after its length.
struct Header<W> {
    out: W,
    kind: &'static str,
    offset: usize,
}

impl<W: Write> Header<W> {
    /// `of_whole` and `of_piece` are attributes.
    fn new(mut out: W, kind: &'static str, of_whole: &str, of_piece: &str) -> io::Result<Self> {
        writeln!(out, r#"<?xml version="1.0"?>"#)?;
        writeln!(
            out,
            r#"<VTKFile type="{kind}" version="1.0" byte_order="LittleEndian" header_type="UInt64">"#
        )?;
        writeln!(out, "<{kind}{of_whole}>\n<Piece {of_piece}>")?;
        Ok(Self { out, kind, offset: 0 })
    }

    /// Announces arrays by name, element, components and bytes. The first vector at the points is the one by which
    /// ParaView warps.
    fn section<'a>(
        &mut self,
        tag: &str,
        arrays: impl Iterator<Item = (&'a str, &'a str, usize, usize)> + Clone,
    ) -> io::Result<()> {
        let out = &mut self.out;
        match arrays.clone().find(|&(_, _, components, _)| tag == "PointData" && components == 3) {
            Some((vector, ..)) => writeln!(out, r#"<{tag} Vectors="{}">"#, attribute(vector))?,
            None => writeln!(out, "<{tag}>")?,
        }
        for (name, element, components, bytes) in arrays {
            write!(out, r#"<DataArray Name="{}" type="{element}" "#, attribute(name))?;
            // meshio reads a stated single component as a column, not as a list.
            if components != 1 {
                write!(out, r#"NumberOfComponents="{components}" "#)?;
            }
            writeln!(out, r#"format="appended" offset="{}"/>"#, self.offset)?;
            self.offset += size_of::<u64>() + bytes;
        }
        writeln!(out, "</{tag}>")
    }

    fn finish(mut self) -> io::Result<()> {
        write!(self.out, "</Piece>\n</{}>\n<AppendedData encoding=\"raw\">\n_", self.kind)
    }
}

fn close(mut out: impl Write) -> io::Result<()> {
    writeln!(out, "\n</AppendedData>\n</VTKFile>")?;
    out.flush()
}

/// A quantity with a value, or several components side by side, at each point or in each cell.
#[derive(Clone, Copy, Debug)]
pub struct VtuArray<'a> {
    name: &'a str,
    components: usize,
    element: &'static str,
    values: usize,
    bytes: &'a [u8],
}

impl<'a> VtuArray<'a> {
    /// ParaView takes 3 components for a vector, and 6 for a symmetric tensor: xx, yy, zz, xy, yz, xz.
    pub fn new<T: Element>(name: &'a str, components: usize, values: &'a [T]) -> Self {
        Self { name, components, element: T::VTK, values: values.len(), bytes: bytemuck::cast_slice(values) }
    }

    /// The same bytes as the signed integers in which VTK wants its indices.
    pub(crate) fn signed(self) -> Self {
        Self { element: self.element.trim_start_matches('U'), ..self }
    }

    pub(crate) fn fits(&self, count: usize) -> bool {
        self.components > 0 && self.values == count * self.components
    }
}

/// Writes a file whose arrays are all in memory, in sections such as `PointData`. `of_piece` are attributes.
pub(crate) fn write_whole(
    mut out: impl Write,
    kind: &'static str,
    of_piece: &str,
    sections: &[(&str, &[VtuArray<'_>])],
) -> io::Result<()> {
    let mut header = Header::new(&mut out, kind, "", of_piece)?;
    for (tag, arrays) in sections {
        header.section(
            tag,
            arrays.iter().map(|array| (array.name, array.element, array.components, array.bytes.len())),
        )?;
    }
    header.finish()?;
    for array in sections.iter().flat_map(|(_, arrays)| *arrays) {
        out.write_all(&(array.bytes.len() as u64).to_le_bytes())?;
        out.write_all(array.bytes)?;
    }
    close(out)
}

/// Text that is safe between the quotes of an XML attribute.
fn attribute(text: &str) -> String {
    let escape = |c: char| match c {
        '&' | '<' | '>' | '"' => format!("&#{};", u32::from(c)),
        _ if c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}') => " ".to_owned(),
        _ => c.to_string(),
    };
    text.chars().map(escape).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    const GRID: VtiGrid = VtiGrid { cells: &[2, 3], origin: &[-1.0, 0.5], spacing: &[0.1, 0.2] };

    #[test]
    fn arrays_written_in_pieces_lie_at_their_announced_offsets() {
        let mut out = Vec::new();
        let arrays = [VtiArray::new::<u8>("<label>", 1), VtiArray::new::<f32>("vz", 1)];
        let mut writer = VtiWriter::new(&mut out, GRID, &arrays).unwrap();
        writer.write(&[7u8; 6]).unwrap();
        (0..3).for_each(|_| writer.write(&[1.5f32; 2]).unwrap());
        writer.finish().unwrap();

        let text = String::from_utf8_lossy(&out);
        assert!(text.contains(r#"WholeExtent="0 2 0 0 0 3" Origin="-1.0 0.0 0.5""#));
        assert!(text.contains("&#60;label&#62;") && text.contains(r#"offset="14""#));
        let data = &out[text.find("\n_").unwrap() + 2..];
        assert_eq!(data[..14], [6, 0, 0, 0, 0, 0, 0, 0, 7, 7, 7, 7, 7, 7]);
        assert_eq!(data[14..26], [&24u64.to_le_bytes()[..], &1.5f32.to_le_bytes()].concat());
    }

    #[test]
    fn values_that_disagree_with_the_header_are_refused() {
        let mut writer = VtiWriter::new(io::sink(), GRID, &[VtiArray::new::<f32>("vz", 1)]).unwrap();
        assert!(writer.write(&[0f64]).is_err());
        assert!(writer.write(&[0f32; 7]).is_err());
        assert!(writer.finish().is_err());
    }
}
