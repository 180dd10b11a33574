//! Solid shapes, each of which can say where a line along x runs through it.

use fieldsmith_kernel::Axis;
use fieldsmith_study::Diagnostic;
use fieldsmith_study::keys::positive;
use fieldsmith_study::units::Length;

use super::Line;
use super::crack::Crack;
use crate::case::{self};
use crate::domain::{Bounds, Domain, Point, UNBOUNDED};

/// Every row of the grid visits every edge.
const MOST_VERTICES: usize = 100_000;

#[derive(Clone, Debug)]
pub struct Shape {
    pub bounds: Bounds,
    /// Its narrowest dimension; for a crack, the narrowest along it.
    pub thickness: f64,
    form: Form,
}

#[derive(Clone, Debug)]
enum Form {
    Box,
    /// The points p with |M (p - center)| <= 1 and |cap · (p - center)| <= 1.
    Round {
        center: Point,
        metric: [Point; 3],
        cap: Point,
    },
    /// Vertices as `[x, z]`, filled by the even-odd rule.
    Polygon(Vec<[f64; 2]>),
    Crack(Crack),
}

impl Shape {
    pub fn new(given: &case::Shape, domain: &Domain, path: &str) -> Result<Self, Diagnostic> {
        let key = |key: &str| format!("{path}.{key}");
        let interval = |axis: Axis, given: &Option<_>| domain.interval(axis, *given, &key(&axis.to_string()));
        let only_in = |dimensions: usize, instead: &str| {
            if dimensions == domain.dimensions() {
                return Ok(());
            }
            Err(Diagnostic::error(format!("this shape is for {dimensions}-D cases"))
                .at(key("shape"), format!("the case is {}-D", domain.dimensions()))
                .help(format!("use {instead}")))
        };
        let center_in = |dimensions: usize, center: &[Length]| {
            only_in(
                dimensions,
                if dimensions == 2 { "`sphere` or `cylinder`" } else { "`circle` or `ellipse`" },
            )?;
            domain.point(center, &key("center"))
        };
        let flat = |[x, z]: &[Length; 2]| [x.0, z.0];
        let size = |length: &Length, name: &str| positive(length.0, &key(name));
        Ok(match given {
            case::Shape::Box { x, y, z, .. } => {
                let bounds = [interval(Axis::X, x)?, interval(Axis::Y, y)?, interval(Axis::Z, z)?];
                let thickness = bounds.iter().map(|[low, high]| high - low).fold(f64::INFINITY, f64::min);
                Self { bounds, thickness, form: Form::Box }
            }
            case::Shape::Circle { center, radius, .. } => {
                Self::ellipse(center_in(2, center)?, [size(radius, "radius")?; 2], 0.0)
            }
            case::Shape::Ellipse { center, semi_axes: [first, second], angle, .. } => {
                let semi_axes = [size(first, "semi_axes")?, size(second, "semi_axes")?];
                Self::ellipse(center_in(2, center)?, semi_axes, angle.0)
            }
            case::Shape::Sphere { center, radius, .. } => {
                Self::sphere(center_in(3, center)?, size(radius, "radius")?)
            }
            case::Shape::Cylinder { center, axis, radius, length, .. } => {
                let (center, axis) = (center_in(3, center)?, domain.direction(axis, &key("axis"))?);
                let length = length.as_ref().map_or(Ok(f64::INFINITY), |length| size(length, "length"))?;
                Self::cylinder(center, axis, size(radius, "radius")?, length)
            }
            case::Shape::Polygon { vertices, y, .. } => {
                if !(3..=MOST_VERTICES).contains(&vertices.len()) {
                    let error = Diagnostic::error(format!("a polygon has 3 to {MOST_VERTICES} vertices"));
                    return Err(error.at(key("vertices"), format!("this one has {}", vertices.len())));
                }
                Self::polygon(vertices.iter().map(flat).collect(), interval(Axis::Y, y)?)
            }
            case::Shape::Crack { vertices, y, opening, .. } => {
                let vertices: Vec<_> = vertices.iter().map(flat).collect();
                Self::crack(Crack::line(&vertices, interval(Axis::Y, y)?, opening.0, path)?)
            }
            case::Shape::PlanarCrack { vertices, opening, .. } => {
                only_in(3, "`crack`")?;
                let point = |(number, vertex): (usize, &Vec<_>)| {
                    domain.point(vertex, &key(&format!("vertices[{number}]")))
                };
                let vertices = vertices.iter().enumerate().map(point).collect::<Result<Vec<_>, _>>()?;
                Self::crack(Crack::planar(&vertices, opening.0, path)?)
            }
            case::Shape::PennyCrack { center, normal, radius, opening, .. } => {
                only_in(3, "`crack`")?;
                let (center, normal) = (center_in(3, center)?, domain.direction(normal, &key("normal"))?);
                Self::crack(Crack::penny(center, normal, size(radius, "radius")?, opening.0, path)?)
            }
            case::Shape::Notch { mouth, tip, width, y, .. } => {
                let ends = [mouth, tip].map(flat);
                Self::crack(Crack::notch(ends, interval(Axis::Y, y)?, size(width, "width")?, path)?)
            }
        })
    }

    fn crack(crack: Crack) -> Self {
        Self { bounds: crack.bounds(), thickness: crack.size, form: Form::Crack(crack) }
    }

    fn ellipse(center: Point, [a, b]: [f64; 2], angle: f64) -> Self {
        let (sin, cos) = angle.sin_cos();
        let metric = [[cos / a, 0.0, sin / a], [0.0; 3], [-sin / b, 0.0, cos / b]];
        let reach = [(a * cos).hypot(b * sin), f64::INFINITY, (a * sin).hypot(b * cos)];
        Self::round(center, metric, [0.0; 3], reach, 2.0 * a.min(b))
    }

    fn sphere(center: Point, radius: f64) -> Self {
        let metric = [0, 1, 2].map(|row| [0, 1, 2].map(|column| f64::from(row == column) / radius));
        Self::round(center, metric, [0.0; 3], [radius; 3], 2.0 * radius)
    }

    fn cylinder(center: Point, axis: Point, radius: f64, length: f64) -> Self {
        let across =
            |row: usize, column: usize| (f64::from(row == column) - axis[row] * axis[column]) / radius;
        let metric = [0, 1, 2].map(|row| [0, 1, 2].map(|column| across(row, column)));
        let reach = axis.map(|n| radius + if n == 0.0 { 0.0 } else { 0.5 * length * n.abs() });
        Self::round(center, metric, axis.map(|n| 2.0 * n / length), reach, length.min(2.0 * radius))
    }

    fn round(center: Point, metric: [Point; 3], cap: Point, reach: Point, thickness: f64) -> Self {
        let bounds = [0, 1, 2].map(|axis| [center[axis] - reach[axis], center[axis] + reach[axis]]);
        Self { bounds, thickness, form: Form::Round { center, metric, cap } }
    }

    fn polygon(vertices: Vec<[f64; 2]>, y: [f64; 2]) -> Self {
        let range = |axis: usize| {
            let coordinates = vertices.iter().map(|vertex| vertex[axis]);
            coordinates
                .fold([UNBOUNDED[1], UNBOUNDED[0]], |[low, high], next| [low.min(next), high.max(next)])
        };
        let twice_area: f64 = edges(&vertices).map(|(from, to)| from[0] * to[1] - to[0] * from[1]).sum();
        let perimeter: f64 =
            edges(&vertices).map(|(from, to)| (to[0] - from[0]).hypot(to[1] - from[1])).sum();
        // Twice the area over the perimeter is the width of a long strip, however it bends.
        let thickness = (y[1] - y[0]).min(twice_area.abs() / perimeter.max(f64::MIN_POSITIVE));
        Self { bounds: [range(0), y, range(1)], thickness, form: Form::Polygon(vertices) }
    }

    /// Whether all its faces are normal to axes, so that a grid can follow them exactly.
    pub fn is_box(&self) -> bool {
        matches!(self.form, Form::Box)
    }

    /// How wide it is, if it is a crack or a notch.
    pub fn opening(&self) -> Option<f64> {
        if let Form::Crack(crack) = &self.form { Some(crack.opening) } else { None }
    }

    /// Visits each interval of x in which a line of cells belongs to the shape.
    pub fn cross(&self, line: Line, mut visit: impl FnMut([f64; 2])) {
        let ([_, y, z], [x_bounds, ..]) = (line.start, self.bounds);
        let margin = if self.opening().is_some() { line.spacing } else { 0.0 };
        let [_, [y_low, y_high], [z_low, z_high]] =
            self.bounds.map(|[low, high]| [low - margin, high + margin]);
        if !((y_low..y_high).contains(&y) && (z_low..z_high).contains(&z)) {
            return;
        }
        match &self.form {
            Form::Box => visit(x_bounds),
            Form::Crack(crack) => crack.cross(line, visit),
            Form::Round { center, metric, cap } => {
                let offset = |row: &Point| row[1] * (y - center[1]) + row[2] * (z - center[2]);
                let body = within_unit_length(metric.map(|row| row[0]), metric.each_ref().map(offset));
                let ends = within_unit_length([cap[0], 0.0, 0.0], [offset(cap), 0.0, 0.0]);
                if let (Some(body), Some(ends)) = (body, ends) {
                    visit([center[0] + body[0].max(ends[0]), center[0] + body[1].min(ends[1])]);
                }
            }
            Form::Polygon(vertices) => {
                let mut crossings: Vec<f64> = edges(vertices)
                    .filter(|(from, to)| (from[1] <= z) != (to[1] <= z))
                    .map(|(from, to)| from[0] + (to[0] - from[0]) * (z - from[1]) / (to[1] - from[1]))
                    .collect();
                crossings.sort_by(f64::total_cmp);
                crossings.chunks_exact(2).for_each(|pair| visit([pair[0], pair[1]]));
            }
        }
    }
}

fn edges(vertices: &[[f64; 2]]) -> impl Iterator<Item = (&[f64; 2], &[f64; 2])> {
    vertices.iter().zip(vertices.iter().cycle().skip(1))
}

pub fn dot(a: Point, b: Point) -> f64 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

/// The interval of s in which |slope s + offset| <= 1.
pub fn within_unit_length(slope: Point, offset: Point) -> Option<[f64; 2]> {
    let (a, b, c) = (dot(slope, slope), dot(slope, offset), dot(offset, offset) - 1.0);
    if a == 0.0 {
        return (c <= 0.0).then_some(UNBOUNDED);
    }
    let root = (b * b - a * c).sqrt();
    (root >= 0.0).then(|| [(-b - root) / a, (-b + root) / a])
}

#[cfg(test)]
mod tests {
    use std::f64::consts::PI;

    use super::*;

    /// Integrates the lengths of its crossings over -3 < z < 3, and over the same y unless it is flat.
    fn measure(shape: &Shape, is_flat: bool) -> f64 {
        let samples: Vec<f64> = (0..600).map(|sample| -3.0 + 0.01 * (f64::from(sample) + 0.5)).collect();
        let mut total = 0.0;
        for &y in if is_flat { &[0.0][..] } else { &samples } {
            for &z in &samples {
                shape.cross(Line { start: [0.0, y, z], spacing: 0.01 }, |[low, high]| {
                    total += (high - low).max(0.0)
                });
            }
        }
        total * if is_flat { 0.01 } else { 1e-4 }
    }

    #[test]
    fn shapes_have_their_areas_and_volumes() {
        let notched = vec![[0.0, 0.0], [1.0, 1.0], [2.0, 0.0], [2.0, 2.0], [0.0, 2.0]];
        let oblique = [1.0 / 3.0, 2.0 / 3.0, -2.0 / 3.0];
        for (shape, is_flat, exact) in [
            (Shape::ellipse([0.1, 0.0, 0.2], [2.0, 0.5], 0.6), true, PI),
            (Shape::polygon(notched, UNBOUNDED), true, 3.0),
            (Shape::sphere([0.1, 0.2, 0.3], 1.5), false, 4.5 * PI),
            (Shape::cylinder([0.0; 3], oblique, 1.0, 3.0), false, 3.0 * PI),
            (Shape::cylinder([0.0; 3], [1.0, 0.0, 0.0], 1.0, 3.0), false, 3.0 * PI),
            (Shape::cylinder([0.0; 3], [0.0, 1.0, 0.0], 1.0, f64::INFINITY), false, 6.0 * PI),
        ] {
            // The midpoint rule, at 100 samples a radius, is good to 100^-1.5 at a round edge.
            assert!((measure(&shape, is_flat) / exact - 1.0).abs() < 1e-3, "{shape:?}");
        }
    }

    #[test]
    fn an_ellipse_turns_from_x_towards_z() {
        let mut middle = 0.0;
        Shape::ellipse([0.0; 3], [2.0, 0.1], PI / 4.0)
            .cross(Line { start: [0.0, 0.0, 1.0], spacing: 0.01 }, |[low, high]| middle = (low + high) / 2.0);
        assert!((middle - 1.0).abs() < 0.01);
    }
}
