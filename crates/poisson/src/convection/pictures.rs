//! Pictures of the set-up and of the fields.

use std::cmp::Ordering;

use fieldsmith_formats::Thinning;
use fieldsmith_formats::plot::{self, Animation, ColourScale, FieldMap, Plane};
use fieldsmith_kernel::Axis;
use fieldsmith_study::field::Sampler;
use fieldsmith_study::units::significant;
use fieldsmith_study::{Error, Results, Sides, snapshots};

use super::case::Condition;
use super::files::{extent, thinning};
use super::problem::Problem;
use super::simulation::{Sample, Simulation};
use crate::discrete::Equation;

/// About the pixels across a picture.
const MOST_SAMPLES: usize = 1300;
/// A permeability that spans more than this is shown by its logarithm.
const LINEAR_CONTRAST: f64 = 100.0;

/// The temperature in a view at one time.
pub struct Frame {
    pub time: f64,
    pub values: Vec<f32>,
}

/// One layer of cells: the whole of a 2-D case.
pub struct View {
    kept: Thinning,
    width: usize,
    columns: usize,
    map: FieldMap,
    /// Such as ` at y = 0.5`, or nothing in 2-D.
    place: String,
}

impl View {
    pub fn middle(laplacian: &Equation, normal: Axis, most_samples: usize) -> Self {
        Self::new(laplacian, normal, laplacian.lines[normal.index()].cells / 2, most_samples)
    }

    fn new(laplacian: &Equation, normal: Axis, layer: usize, most_samples: usize) -> Self {
        let kept = thinning(laplacian, |cells| cells.div_ceil(most_samples)).sliced(normal.index(), layer);
        let axes = [[Axis::Y, Axis::Z], [Axis::X, Axis::Z], [Axis::X, Axis::Y]][normal.index()];
        let position = significant(laplacian.lines[normal.index()].position(layer), 3);
        Self {
            kept,
            width: laplacian.lines[0].cells,
            columns: kept.counts[axes[0].index()],
            map: field_map(axes, axes.map(|axis| extent(laplacian, kept, axis))),
            place: if laplacian.axes.len() == 3 {
                format!(" at {normal} = {position}")
            } else {
                String::new()
            },
        }
    }

    /// Its values, from a field that is given by planes.
    pub fn read(&self, mut plane: impl FnMut(usize) -> Result<Vec<f64>, Error>) -> Result<Vec<f32>, Error> {
        let mut values = Vec::new();
        for z in self.kept.positions(Axis::Z.index()) {
            values.extend(self.kept.pick(&plane(z)?, self.width).map(|value| value as f32));
        }
        Ok(values)
    }

    fn sample(&self, field: &Sampler) -> Vec<f32> {
        let (mut values, mut row) = (Vec::new(), vec![0.0; self.width]);
        for z in self.kept.positions(Axis::Z.index()) {
            for y in self.kept.positions(Axis::Y.index()) {
                field.row([y, z], &mut row);
                values.extend(self.kept.positions(Axis::X.index()).map(|x| row[x] as f32));
            }
        }
        values
    }

    fn png(&self, subject: &str, symbol: &str, values: &[f32]) -> Vec<u8> {
        let title = format!("{subject}{}", self.place);
        self.map.field_png(&title, Plane::new(values, self.columns), &scale(symbol, values))
    }

    pub fn animate(&self, frames: &[Frame], results: &mut Results) -> Result<(), Error> {
        let (title, scale) =
            (format!("Temperature{}", self.place), scale("T", frames.iter().flat_map(|frame| &frame.values)));
        let mut animation = Animation::new(&title, &self.map, &scale);
        for Frame { time, values } in frames {
            animation.frame(&format!("t = {}", significant(*time, 4)), Plane::new(values, self.columns));
        }
        results.figure(snapshots::ANIMATION, format!("{title}, in motion."), animation.finish())
    }
}

fn field_map(axes: [Axis; 2], extent: [[f64; 2]; 2]) -> FieldMap {
    let [across, up] = axes.map(|axis| plot::Axis::plain(&axis.to_string(), ""));
    FieldMap::new(across, up, extent)
}

fn scale<'a>(symbol: &str, values: impl IntoIterator<Item = &'a f32>) -> ColourScale {
    let finite = values.into_iter().filter(|value| value.is_finite()).map(|&value| f64::from(value));
    let [low, high] = finite
        .fold([f64::INFINITY, f64::NEG_INFINITY], |[low, high], value| [low.min(value), high.max(value)]);
    let [low, high] = match low.total_cmp(&high) {
        Ordering::Less => [low, high],
        Ordering::Equal => [low - 1.0, high + 1.0],
        Ordering::Greater => [0.0, 1.0],
    };
    ColourScale::sequential(plot::Axis::plain(symbol, ""), low, high)
}

/// Such as `T = 1` or `insulated`.
pub fn describe_wall(problem: &Problem, axis: Axis, side: usize) -> String {
    let Some(wall) = problem.walls.iter().find(|wall| (wall.axis, wall.side) == (axis, side)) else {
        let is_periodic = *problem.case.boundaries.on(axis, side).0 == Condition::Periodic;
        return if is_periodic { "periodic" } else { "insulated" }.into();
    };
    let [least, most] = [wall.summary.least, wall.summary.most].map(|value| significant(value, 3));
    let subject = if wall.is_held { "T" } else { "heat flux" };
    if least == most { format!("{subject} = {least}") } else { format!("{subject} = {least} to {most}") }
}

/// The permeability with the walls, and the initial temperature if it is given.
pub fn draw_setup(problem: &Problem, results: &mut Results) -> Result<(), Error> {
    let mut view = View::middle(&problem.laplacian, Axis::Y, MOST_SAMPLES);
    let [x, z] = [Axis::X, Axis::Z].map(|axis| extent(&problem.laplacian, view.kept, axis));
    for side in 0..2 {
        view.map = (view.map)
            .segment(&describe_wall(problem, Axis::X, side), [x[side], z[0]], [x[side], z[1]])
            .segment(&describe_wall(problem, Axis::Z, side), [x[0], z[side]], [x[1], z[side]]);
    }
    let mut values = view.sample(&problem.permeability);
    let highest = values.iter().copied().fold(0.0, f32::max);
    let is_wide = values.iter().any(|&value| value > 0.0 && f64::from(highest / value) > LINEAR_CONTRAST);
    let zeros = if values.contains(&0.0) { " Impermeable cells are grey." } else { "" };
    for value in &mut values {
        *value = match *value {
            0.0 => f32::NAN,
            value if is_wide => value.log10(),
            value => value,
        };
    }
    let png = view.png("Relative permeability", if is_wide { "log10 k" } else { "k" }, &values);
    results.figure("setup.png", format!("The permeability, and what holds at each wall.{zeros}"), png)?;
    let Some(initial) = &problem.initial else { return Ok(()) };
    let png = view.png("Initial temperature", "T", &view.sample(initial));
    results.figure("initial.png", "The initial temperature, without its noise.", png)
}

/// In 3-D, also level planes: through the middle, and through the roots of plumes near the bottom.
pub fn draw_temperature(simulation: &Simulation, results: &mut Results) -> Result<(), Error> {
    let (laplacian, Sample { time, nusselt, .. }) = (&simulation.problem.laplacian, simulation.sample());
    let mut views = vec![("temperature.png", View::middle(laplacian, Axis::Y, MOST_SAMPLES))];
    if laplacian.axes.len() == 3 {
        let boundary_layer = (laplacian.lines[2].cells as f64 / (2.0 * nusselt.hot.max(4.0))) as usize;
        views.push(("temperature_middle.png", View::middle(laplacian, Axis::Z, MOST_SAMPLES)));
        views.push(("temperature_bottom.png", View::new(laplacian, Axis::Z, boundary_layer, MOST_SAMPLES)));
    }
    views.into_iter().try_for_each(|(file, view)| {
        let png = view.png("Temperature", "T", &view.read(|z| simulation.temperature(z))?);
        results.figure(file, format!("The temperature{} at time {}.", view.place, significant(time, 6)), png)
    })
}

/// `values` stand at the vertices, and `largest` is their greatest magnitude.
pub fn draw_stream_function(
    laplacian: &Equation,
    values: &[f64],
    largest: f64,
    results: &mut Results,
) -> Result<(), Error> {
    let [across, _, up] = laplacian.lines;
    let below = values.chunks(across.cells + 1);
    let centres = below.clone().zip(below.skip(1)).flat_map(|(low, high)| {
        (0..across.cells).map(move |x| 0.25 * (low[x] + low[x + 1] + high[x] + high[x + 1]) as f32)
    });
    let map = field_map([Axis::X, Axis::Z], [across, up].map(|line| [line.start, line.start + line.length]));
    let scale = ColourScale::diverging(plot::Axis::plain("ψ", ""), largest);
    let png =
        map.field_png("Stream function", Plane::new(&centres.collect::<Vec<_>>(), across.cells), &scale);
    results.figure(
        "stream_function.png",
        "The flow turns anticlockwise around red, and clockwise around blue.",
        png,
    )
}
