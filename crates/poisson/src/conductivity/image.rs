//! Reads a specimen a plane at a time, so that only what the crop keeps is ever held.

use fieldsmith_formats::{Label, Raster, RawLayout, ReadError};
use fieldsmith_kernel::{Cell, Grid};
use fieldsmith_study::field::Window;
use fieldsmith_study::units::Length;
use fieldsmith_study::{CaseFile, Context, Diagnostic, Error, OneOrMany};

use super::case::{ByteOrder, Image, Raw, RawNumber};
use super::legend::{Legend, Unmapped, pore_labels, thresholds};
use super::specimen::{Specimen, admit_size};

/// The most that one side of a voxel may exceed another by. Conductances differ by its square.
const MOST_ASPECT: f64 = 1e4;

/// Reads the file, and fills in the defaults of its keys.
pub fn read(given: &mut Image, file: &CaseFile, context: &Context) -> Result<Specimen, Error> {
    let legend = Legend::new(given)?;
    thresholds(given)?;
    let mut source = Source::open(given, file, context)?;
    let (grid, spacing) = (source.grid, read_spacing(given, &source.grid)?);
    let specimen = match legend {
        Some(legend) => {
            let indices = source.read_phases(&legend, thresholds(given)?)?;
            Specimen::of_phases(grid, spacing, indices, legend.phases)
        }
        None => {
            let pores = pore_labels(given)?;
            let is_pore = |value: f64| match &pores {
                Some(pores) => value.fract() == 0.0 && pores.contains(&Label::Value(value as i64)),
                None => value > 0.0,
            };
            Specimen::of_values(grid, spacing, source.read_values()?, is_pore)
        }
    };
    specimen.admit_contrast(if given.labels.is_some() { "image.labels" } else { "image.file" })?;
    Ok(specimen)
}

fn read_spacing(given: &mut Image, grid: &Grid) -> Result<[f64; 3], Diagnostic> {
    let refuse =
        |rule: String| Err(Diagnostic::error(format!("`spacing` must {rule}")).at("image.spacing", ""));
    let (sides, axes) = (&mut given.spacing.get_or_insert(OneOrMany(vec![Length(1.0)])).0, grid.axes());
    if let [side] = sides[..] {
        *sides = vec![side; axes.len()];
    }
    if sides.len() != axes.len() {
        let names = if axes.len() == 2 { "x and z, as this is a picture" } else { "x, y and z" };
        return refuse(format!("be one size, or one for each of {names}"));
    }
    if !sides.iter().all(|side| side.0 > 0.0 && side.0.is_normal()) {
        return refuse("be positive".into());
    }
    if sides.iter().any(|long| sides.iter().any(|short| long.0 / short.0 > MOST_ASPECT)) {
        return refuse(format!("not differ between axes by more than {MOST_ASPECT} times"));
    }
    let mut spacing = [sides[0].0; 3];
    axes.iter().zip(sides).for_each(|(axis, side)| spacing[axis.index()] = side.0);
    Ok(spacing)
}

fn raw_layout(raw: &Raw) -> RawLayout {
    let order = match raw.byte_order {
        ByteOrder::Little => '<',
        ByteOrder::Big => '>',
    };
    let number = match raw.number {
        RawNumber::Uint8 => "u1",
        RawNumber::Uint16 => "u2",
        RawNumber::Uint32 => "u4",
        RawNumber::Int8 => "i1",
        RawNumber::Int16 => "i2",
        RawNumber::Int32 => "i4",
        RawNumber::Float32 => "f4",
        RawNumber::Float64 => "f8",
    };
    let shape = [Some(raw.z), raw.y, Some(raw.x)].into_iter().flatten().collect();
    RawLayout { shape, dtype: format!("{order}{number}"), header: raw.header }
}

fn unreadable(cause: ReadError) -> Diagnostic {
    Diagnostic::error(cause.to_string()).at("image.file", "")
}

/// An open file, and the part of it that is kept.
struct Source<'a> {
    raster: Raster,
    windows: [Window; 3],
    grid: Grid,
    context: &'a Context<'a>,
}

impl<'a> Source<'a> {
    fn open(given: &Image, file: &CaseFile, context: &'a Context<'a>) -> Result<Self, Diagnostic> {
        let path = file.resolve(&given.file);
        let raster = match &given.raw {
            Some(raw) => Raster::open_raw(&path, &raw_layout(raw))
                .map_err(|cause| unreadable(cause).at("image.raw", "the layout that was expected")),
            None => Raster::open(&path).map_err(|cause| match cause.is_unknown_format() {
                true => {
                    unreadable(cause).help("for raw voxels add, say, `raw = { x = 400, y = 400, z = 400 }`")
                }
                false => unreadable(cause),
            }),
        }?;
        if raster.shape().len() < 2 {
            return Err(Diagnostic::error("the array has one axis, and an image has two or three")
                .at("image.file", ""));
        }
        let axes = Grid::new(raster.shape()).axes();
        let windows = Window::of_image(axes, raster.shape(), given.crop, &given.flip, "image")?;
        let grid = Grid::new(&axes.iter().map(|axis| windows[axis.index()].count).collect::<Vec<_>>());
        admit_size(&grid, context, "image.file", "keep a part of it with `crop`")?;
        Ok(Self { raster, windows, grid, context })
    }

    /// Visits the voxels that are kept, in order, each with its place in the file.
    fn for_each<T: Copy>(
        &mut self,
        read_plane: impl Fn(&mut Raster, usize) -> Result<Vec<T>, Diagnostic>,
        mut visit: impl FnMut(T, Cell) -> Result<(), Diagnostic>,
    ) -> Result<(), Error> {
        let [columns, rows, planes] = self.windows;
        let is_volume = self.raster.shape().len() == 3;
        let mut plane = Vec::new();
        for count in 0..planes.count {
            self.context.progress("reading", count as u64, planes.count as u64)?;
            let z = planes.source(count);
            if is_volume || count == 0 {
                plane = read_plane(&mut self.raster, if is_volume { z } else { 0 })?;
            }
            for y in (0..rows.count).map(|y| rows.source(y)) {
                let row = &plane[if is_volume { y } else { z } * columns.stored..];
                (0..columns.count).map(|x| columns.source(x)).try_for_each(|x| visit(row[x], [x, y, z]))?;
            }
        }
        Ok(())
    }

    fn read_phases(&mut self, legend: &Legend, thresholds: Option<&[f64]>) -> Result<Vec<u16>, Error> {
        let (mut indices, mut unmapped) = (Vec::with_capacity(self.grid.cells()), Unmapped::default());
        let mut keep = |label: Label| {
            match legend.find(label) {
                Some(index) => indices.push(index),
                None => unmapped.note(label),
            }
            if unmapped.is_full() { unmapped.refuse() } else { Ok(()) }
        };
        let grid = self.grid;
        match thresholds {
            Some(levels) => self.for_each(read_numbers, |grey, cell| match grey.is_nan() {
                true => Err(bad_voxel(&grid, cell, grey, "a grey level must be a number")),
                false => keep(Label::Value(levels.partition_point(|&level| level <= grey) as i64)),
            }),
            None => {
                self.for_each(|raster, z| raster.read_labels(z).map_err(unreadable), |label, _| keep(label))
            }
        }?;
        unmapped.refuse()?;
        Ok(indices)
    }

    fn read_values(&mut self) -> Result<Vec<f64>, Error> {
        let (mut values, grid) = (Vec::with_capacity(self.grid.cells()), self.grid);
        self.for_each(read_numbers, |value, cell| {
            if !(0.0..f64::INFINITY).contains(&value) {
                return Err(bad_voxel(
                    &grid,
                    cell,
                    value,
                    "a conductivity must be zero or positive, and finite",
                ));
            }
            values.push(value);
            Ok(())
        })?;
        Ok(values)
    }
}

fn read_numbers(raster: &mut Raster, z: usize) -> Result<Vec<f64>, Diagnostic> {
    raster.read_plane(z).map_err(unreadable)
}

fn bad_voxel(grid: &Grid, cell: Cell, value: f64, rule: &str) -> Diagnostic {
    let place: Vec<String> =
        grid.axes().iter().map(|axis| format!("{axis} = {}", cell[axis.index()])).collect();
    Diagnostic::error(rule).at("image.file", format!("the voxel at {} is {value}", place.join(", ")))
}
