//! Pictures of the set-up and of the solution.

use fieldsmith_formats::plot::{self, ColourScale, FieldMap, Plane};
use fieldsmith_kernel::Axis;
use fieldsmith_study::units::Length;
use fieldsmith_study::{Error, Results, Sides};

use super::case::Kind;
use super::problem::Problem;
use crate::discrete::{Coefficient, Equation, Line, Scheme};
use crate::network::Row;

/// About the pixels across a picture.
const MOST_SAMPLES: usize = 1300;
/// Coefficients that span more than this are shown by their logarithm.
const LINEAR_CONTRAST: f64 = 100.0;

/// The middle plane of points across one axis: the whole of a 2-D case, if that is y.
pub struct Slice {
    normal: Axis,
    lines: [Line; 3],
    is_volume: bool,
    values: Vec<f64>,
}

impl Slice {
    fn new(equation: &Equation, lines: [Line; 3], normal: Axis) -> Self {
        Self { normal, lines, is_volume: equation.axes.len() == 3, values: Vec::new() }
    }

    /// Those that show a solution, still empty.
    pub fn all(equation: &Equation) -> Vec<Self> {
        let normals: &[Axis] =
            if equation.axes.len() == 3 { &[Axis::Y, Axis::X, Axis::Z] } else { &[Axis::Y] };
        normals.iter().map(|&normal| Self::new(equation, equation.lines, normal)).collect()
    }

    /// The slice across y of a field that is given by rows.
    fn of_rows(equation: &Equation, lines: [Line; 3], fill: impl Fn(Row, &mut [f64])) -> Self {
        let (mut slice, mut row) = (Self::new(equation, lines, Axis::Y), vec![0.0; lines[0].points()]);
        for z in slice.kept(Axis::Z) {
            fill([lines[1].points() / 2, z], &mut row);
            slice.values.extend(slice.kept(Axis::X).map(|x| row[x]));
        }
        slice
    }

    /// The points that it shows along an axis.
    fn kept(&self, axis: Axis) -> impl Iterator<Item = usize> + use<> {
        let points = self.lines[axis.index()].points();
        let samples = if axis == self.normal { 1 } else { points.min(MOST_SAMPLES) };
        (0..samples).map(move |sample| (2 * sample + 1) * points / (2 * samples))
    }

    /// Takes its part of the next plane of points.
    pub fn take(&mut self, z: usize, plane: &[f64]) {
        if self.kept(Axis::Z).any(|kept| kept == z) {
            for row in self.kept(Axis::Y).map(|y| &plane[y * self.lines[0].points()..]) {
                self.values.extend(self.kept(Axis::X).map(|x| row[x]));
            }
        }
    }

    /// Across and up.
    fn axes(&self) -> [Axis; 2] {
        [[Axis::Y, Axis::Z], [Axis::X, Axis::Z], [Axis::X, Axis::Y]][self.normal.index()]
    }

    fn map(&self) -> FieldMap {
        let extent = self.axes().map(|axis| {
            // Each vertex is drawn as the middle of a pixel, so those on walls reach beyond them.
            let line = self.lines[axis.index()];
            let margin = if line.scheme == Scheme::Cell { 0.0 } else { line.spacing() / 2.0 };
            [line.start - margin, line.start + line.length + margin]
        });
        let [across, up] = self.axes().map(|axis| plot::Axis::si(&axis.to_string(), "m"));
        FieldMap::new(across, up, extent)
    }

    fn range(&self) -> [f64; 2] {
        let finite = self.values.iter().filter(|value| value.is_finite());
        finite
            .fold([f64::INFINITY, f64::NEG_INFINITY], |[low, high], &value| [low.min(value), high.max(value)])
    }

    fn title(&self, subject: &str) -> String {
        let line = self.lines[self.normal.index()];
        match self.is_volume {
            true => {
                format!("{subject} at {} = {}", self.normal, Length(line.point_position(line.points() / 2)))
            }
            false => subject.to_owned(),
        }
    }

    /// Values of both signs get a scale that is white at zero, if they may.
    fn png(&self, map: &FieldMap, subject: &str, symbol: &str, may_diverge: bool) -> Vec<u8> {
        let [low, high] = self.range();
        // Pictures hold f32, which would turn a small range on a large value into bands.
        let base = if low < high && high - low < 1e-4 * low.abs() { low } else { 0.0 };
        let label = if base == 0.0 { symbol.to_owned() } else { format!("{symbol} − ({base:.9e})") };
        let ([low, high], axis) = ([low - base, high - base], plot::Axis::plain(&label, ""));
        let scale = match may_diverge && (low == high || -low > 0.05 * high && high > -0.05 * low) {
            true => ColourScale::diverging(axis, high.abs().max(low.abs())),
            false => ColourScale::sequential(axis, low, high),
        };
        let values: Vec<f32> = self.values.iter().map(|&value| (value - base) as f32).collect();
        map.field_png(&self.title(subject), Plane::new(&values, self.kept(self.axes()[0]).count()), &scale)
    }

    /// Saves it as `STEM.png`, or in 3-D as `STEM_AXIS.png`.
    pub fn draw(&self, stem: &str, subject: &str, symbol: &str, results: &mut Results) -> Result<(), Error> {
        let file = if self.is_volume { format!("{stem}_{}.png", self.normal) } else { format!("{stem}.png") };
        results.figure(
            &file,
            format!("{}.", self.title(subject)),
            self.png(&self.map(), subject, symbol, true),
        )
    }
}

/// The source with the walls and fixed regions, and each coefficient that varies.
pub fn draw_setup(
    Problem { case, equation, load, .. }: &Problem,
    results: &mut Results,
) -> Result<(), Error> {
    let source = Slice::of_rows(equation, equation.lines, &*load.source);
    let (mut map, [x, _, z]) =
        (source.map(), equation.lines.map(|line| [line.start, line.start + line.length]));
    for side in 0..2 {
        let walls =
            [(Axis::X, [x[side], z[0]], [x[side], z[1]]), (Axis::Z, [x[0], z[side]], [x[1], z[side]])];
        for (axis, from, to) in walls {
            map = map.segment(kind_name(case.boundaries.on(axis, side).0.kind), from, to);
        }
    }
    let mut caption = "The source, and the kind of each wall.".to_owned();
    if equation.fixed.is_some() {
        let fixed = Slice::of_rows(equation, equation.lines, |row, out| {
            let fixed = equation.unknown_row(row).and_then(|row| equation.fixed_in(row));
            for (x, out) in out.iter_mut().enumerate() {
                *out = fixed.zip(equation.lines[0].unknown_at(x)).is_some_and(|(fixed, x)| fixed[x]).into();
            }
        });
        let labels: Vec<u8> = fixed.values.iter().map(|&value| value as u8).collect();
        map = map.regions(Plane::new(&labels, fixed.kept(Axis::X).count()), Some(1));
        caption += " Fixed regions are grey.";
    }
    results.figure("setup.png", caption, source.png(&map, "Source", "f", true))?;

    let along = |axis: &Axis| {
        (
            format!("conductivity_{axis}"),
            format!("Conductivity along {axis}"),
            &equation.conductivity[axis.index()],
        )
    };
    let mut coefficients: Vec<_> = equation.axes.iter().map(along).collect();
    if coefficients.iter().all(|entry| entry.2.is_same_as(coefficients[0].2)) {
        coefficients = vec![("conductivity".into(), "Conductivity".into(), coefficients[0].2)];
    }
    for (stem, subject, values) in
        coefficients.into_iter().chain([("shift".into(), "Shift".into(), &equation.shift)])
    {
        let Coefficient::Varying(values) = values else { continue };
        let lines = equation.lines.map(|line| Line { scheme: Scheme::Cell, ..line });
        let mut slice = Slice::of_rows(equation, lines, |[y, z], out| {
            out.copy_from_slice(&values[(z * lines[1].cells + y) * lines[0].cells..][..lines[0].cells]);
        });
        let mut symbol = if stem == "shift" { "σ" } else { "k" }.to_owned();
        let mut caption = format!("{}.", slice.title(&subject));
        let high = slice.range()[1];
        if slice.values.iter().any(|&value| value > 0.0 && value * LINEAR_CONTRAST < high) {
            caption += if slice.values.contains(&0.0) { " Zero is grey." } else { "" };
            slice
                .values
                .iter_mut()
                .for_each(|value| *value = if *value > 0.0 { value.log10() } else { f64::NAN });
            symbol = format!("log10 {symbol}");
        }
        results.figure(&format!("{stem}.png"), caption, slice.png(&slice.map(), &subject, &symbol, false))?;
    }
    Ok(())
}

pub fn kind_name(kind: Kind) -> &'static str {
    match kind {
        Kind::Dirichlet => "Dirichlet",
        Kind::Neumann => "Neumann",
        Kind::Robin => "Robin",
        Kind::Periodic => "periodic",
    }
}
