//! Cracks and notches: surfaces that may be thinner than a cell.
//!
//! Waves pass only between cells that share a face. So wherever a crack cuts the line between the centres of two
//! such cells, the nearer one belongs to it. That seals it at any angle with the fewest cells.

use fieldsmith_study::Diagnostic;

use super::Line;
use super::shape::{dot, within_unit_length};
use crate::domain::{Bounds, Point, UNBOUNDED};

/// Every row of the grid visits every facet.
const MOST_VERTICES: usize = 10_000;
/// In cells. Facets overlap by this much, so that rounding opens no hole between them. It is less than the amount
/// by which cells are sampled past their centres, so a crack along their faces is still one cell wide.
const SLACK: f64 = 1e-7;

#[derive(Clone, Debug)]
pub struct Crack {
    facets: Vec<Facet>,
    /// The corners of a line, which are rounded off on the outside, and their interval of y.
    joints: Vec<([f64; 2], [f64; 2])>,
    pub opening: f64,
    /// Its least extent along itself.
    pub size: f64,
}

/// A convex piece of a plane.
#[derive(Clone, Debug)]
struct Facet {
    middle: Point,
    normal: Point,
    /// Each is a unit vector outward, and how far along it the facet reaches from its middle.
    edges: Vec<(Point, f64)>,
    /// Infinite unless it is a disc.
    radius: f64,
    bounds: Bounds,
}

impl Crack {
    /// Along vertices of `[x, z]`, and over an interval of y.
    pub fn line(vertices: &[[f64; 2]], y: [f64; 2], opening: f64, table: &str) -> Result<Self, Diagnostic> {
        check_count(vertices.len(), 2, table)?;
        let segments = vertices.windows(2).filter(|pair| pair[0] != pair[1]);
        let length: f64 =
            segments.clone().map(|pair| (pair[1][0] - pair[0][0]).hypot(pair[1][1] - pair[0][1])).sum();
        let facets = segments.map(|pair| Facet::strip(pair[0], pair[1], y)).collect();
        let joints = vertices[1..vertices.len() - 1].iter().map(|&vertex| (vertex, y)).collect();
        Self { facets, joints, opening, size: length.min(y[1] - y[0]) }.checked(table)
    }

    pub fn notch(
        [mouth, tip]: [[f64; 2]; 2],
        y: [f64; 2],
        width: f64,
        table: &str,
    ) -> Result<Self, Diagnostic> {
        let along = [0, 1].map(|axis| tip[axis] - mouth[axis]);
        let (depth, [a, b]) = (along[0].hypot(along[1]), along.map(f64::abs));
        if depth == 0.0 {
            return Err(
                Diagnostic::error("the notch has no depth").at(format!("{table}.tip"), "this is its mouth")
            );
        }
        // A slanted notch starts far enough out for both its walls to reach the surface.
        let lead = 0.5 * width * a.min(b) / a.max(b) / depth;
        let start = [0, 1].map(|axis| mouth[axis] - lead * along[axis]);
        Ok(Self { size: depth.min(y[1] - y[0]), ..Self::line(&[start, tip], y, width, table)? })
    }

    /// A fan of triangles, so that the vertices need not lie exactly in one plane.
    pub fn planar(vertices: &[Point], opening: f64, table: &str) -> Result<Self, Diagnostic> {
        check_count(vertices.len(), 3, table)?;
        let fan = vertices[1..].windows(2).map(|pair| [vertices[0], pair[0], pair[1]]);
        let (facets, areas): (Vec<Facet>, Vec<f64>) = fan.filter_map(Facet::triangle).unzip();
        if facets.iter().any(|facet| dot(facet.normal, facets[0].normal) <= 0.0) {
            return Err(Diagnostic::error("the crack is not convex")
                .at(format!("{table}.vertices"), "list them in order around its edge")
                .help("make a concave crack of several convex ones"));
        }
        let reach = vertices.iter().map(|&vertex| length(minus(vertex, vertices[0]))).fold(0.0, f64::max);
        Self { facets, joints: Vec::new(), opening, size: areas.iter().sum::<f64>() / reach }.checked(table)
    }

    pub fn penny(
        center: Point,
        normal: Point,
        radius: f64,
        opening: f64,
        table: &str,
    ) -> Result<Self, Diagnostic> {
        let reach = normal.map(|n| radius * (1.0 - n * n).max(0.0).sqrt());
        let bounds = [0, 1, 2].map(|axis| [center[axis] - reach[axis], center[axis] + reach[axis]]);
        let facets = vec![Facet { middle: center, normal, edges: Vec::new(), radius, bounds }];
        Self { facets, joints: Vec::new(), opening, size: 2.0 * radius }.checked(table)
    }

    fn checked(self, table: &str) -> Result<Self, Diagnostic> {
        if self.opening < 0.0 {
            let error = Diagnostic::error("`opening` must not be negative");
            return Err(error.at(format!("{table}.opening"), "this is negative"));
        }
        if self.facets.is_empty() {
            let error = Diagnostic::error("the crack has no size");
            return Err(error.at(format!("{table}.vertices"), "they coincide, or enclose no area"));
        }
        Ok(self)
    }

    /// Never empty along any axis.
    pub fn bounds(&self) -> Bounds {
        let margin = 0.5 * self.opening + 1e-9 * self.size;
        [0, 1, 2].map(|axis| {
            let ends = self.facets.iter().map(|facet| facet.bounds[axis]);
            ends.fold([UNBOUNDED[1], UNBOUNDED[0]], |all, own| {
                [all[0].min(own[0] - margin), all[1].max(own[1] + margin)]
            })
        })
    }

    /// Visits each interval of x in which a line of cells belongs to the crack.
    pub fn cross(&self, line: Line, mut visit: impl FnMut([f64; 2])) {
        let ([_, y, z], half_cell) = (line.start, (0.5 + SLACK) * line.spacing);
        let margin = line.spacing + self.opening;
        let is_near =
            |facet: &&Facet| (facet.bounds[2][0] - margin..facet.bounds[2][1] + margin).contains(&z);
        for facet in self.facets.iter().filter(is_near) {
            let axes = [0, 1, 2].map(|axis| ([0, 1, 2].map(|other| f64::from(other == axis)), half_cell));
            let ways =
                axes.into_iter().chain((self.opening > 0.0).then_some((facet.normal, 0.5 * self.opening)));
            ways.filter_map(|(way, reach)| facet.within_reach(line, way, reach)).for_each(&mut visit);
            // This keeps a crack that is smaller than a cell.
            let [x, middle_y, middle_z] = facet.middle;
            let holds_y = facet.bounds[1] == UNBOUNDED || (middle_y - y).abs() <= half_cell;
            if self.size < 2.0 * line.spacing && holds_y && (middle_z - z).abs() <= half_cell {
                visit([x - half_cell, x + half_cell]);
            }
        }
        for &([x, joint_z], [low, high]) in self.joints.iter().filter(|_| self.opening > 0.0) {
            let half_chord = (0.25 * self.opening * self.opening - (z - joint_z).powi(2)).sqrt();
            if half_chord > 0.0 && (low..high).contains(&y) {
                visit([x - half_chord, x + half_chord]);
            }
        }
    }
}

impl Facet {
    fn strip(from: [f64; 2], to: [f64; 2], y: [f64; 2]) -> Self {
        let span = [to[0] - from[0], 0.0, to[1] - from[1]];
        let (along, half_length) = (unit(span), 0.5 * length(span));
        let middle_y = if (y[1] - y[0]).is_finite() { 0.5 * (y[0] + y[1]) } else { 0_f64.clamp(y[0], y[1]) };
        let [x, z] = [0, 1].map(|axis| [from[axis].min(to[axis]), from[axis].max(to[axis])]);
        Self {
            middle: [0.5 * (from[0] + to[0]), middle_y, 0.5 * (from[1] + to[1])],
            normal: [-along[2], 0.0, along[0]],
            edges: vec![
                (along, half_length),
                (along.map(|part| -part), half_length),
                ([0.0, 1.0, 0.0], y[1] - middle_y),
                ([0.0, -1.0, 0.0], middle_y - y[0]),
            ],
            radius: f64::INFINITY,
            bounds: [x, y, z],
        }
    }

    /// With its area, unless it has none.
    fn triangle(corners: [Point; 3]) -> Option<(Self, f64)> {
        let sides = [0, 1, 2].map(|corner| minus(corners[(corner + 1) % 3], corners[corner]));
        let across = cross(sides[0], sides[1]);
        (length(across) > 1e-9 * length(sides[0]) * length(sides[1])).then(|| {
            let coordinates = [0, 1, 2].map(|axis| corners.map(|corner| corner[axis]));
            let (middle, normal) = (coordinates.map(|[a, b, c]| (a + b + c) / 3.0), unit(across));
            let outward = sides.map(|side| unit(cross(side, normal)));
            let edges = outward
                .into_iter()
                .zip(corners)
                .map(|(way, at)| (way, dot(way, minus(at, middle))))
                .collect();
            let bounds = coordinates.map(|[a, b, c]| [a.min(b).min(c), a.max(b).max(c)]);
            (Self { middle, normal, edges, radius: f64::INFINITY, bounds }, 0.5 * length(across))
        })
    }

    /// The interval of x in which the points of a line are at most `reach` from the facet, along a unit vector.
    fn within_reach(&self, line: Line, way: Point, reach: f64) -> Option<[f64; 2]> {
        let approach = Some(dot(way, self.normal)).filter(|approach| approach.abs() > 1e-9)?;
        // With s = x - middle x, the way there is distance[0] s + distance[1], and it ends at slope s + offset.
        let parts = [[1.0, 0.0, 0.0], [0.0, line.start[1] - self.middle[1], line.start[2] - self.middle[2]]];
        let distance = parts.map(|part| -dot(self.normal, part) / approach);
        let [slope, offset] =
            [0, 1].map(|term| [0, 1, 2].map(|axis| parts[term][axis] + distance[term] * way[axis]));
        let [mut low, mut high] =
            within_unit_length(slope.map(|part| part / self.radius), offset.map(|part| part / self.radius))?;
        let slack = SLACK * line.spacing;
        let edges = self
            .edges
            .iter()
            .map(|&(outward, limit)| (dot(outward, slope), limit + slack - dot(outward, offset)));
        // Each says that factor s <= limit.
        for (factor, limit) in
            edges.chain([1.0, -1.0].map(|sign| (sign * distance[0], reach - sign * distance[1])))
        {
            match factor {
                0.0 if limit < 0.0 => return None,
                0.0 => {}
                ..0.0 => low = low.max(limit / factor),
                _ => high = high.min(limit / factor),
            }
        }
        Some([self.middle[0] + low, self.middle[0] + high])
    }
}

fn check_count(count: usize, fewest: usize, table: &str) -> Result<(), Diagnostic> {
    if (fewest..=MOST_VERTICES).contains(&count) {
        return Ok(());
    }
    let error = Diagnostic::error(format!("this crack needs {fewest} to {MOST_VERTICES} vertices"));
    Err(error.at(format!("{table}.vertices"), format!("it has {count}")))
}

fn minus(a: Point, b: Point) -> Point {
    [0, 1, 2].map(|axis| a[axis] - b[axis])
}

fn cross(a: Point, b: Point) -> Point {
    [(1, 2), (2, 0), (0, 1)].map(|(i, j)| a[i] * b[j] - a[j] * b[i])
}

fn length(vector: Point) -> f64 {
    vector.into_iter().fold(0.0, f64::hypot)
}

fn unit(vector: Point) -> Point {
    vector.map(|part| part / length(vector))
}
