//! The magnetic field as kernels evaluate it: summed over wires, or interpolated in a table.

mod circles;
mod nodes;
mod points;
mod segments;
mod table;

use fieldsmith_device::DeviceArray;
use fieldsmith_kernel::map::{Order, argument, sum};
use fieldsmith_kernel::{Precision, Value, Vector3, constant, jacobian, select};
use fieldsmith_study::Error;

pub use self::points::Reading;
pub use self::table::{Lattice, Table};
use crate::engine::Engine;
use crate::space::Point;

/// The segments or nodes in one term of a sum. A multiple of four.
const CHUNK: usize = 24;

/// Roots are started this many sources before their use, and so are divisions. A CPU cannot look far enough
/// ahead to overlap them by itself.
const LEAD: usize = 4;

/// Currents in the three forms that are summed. Each is in amperes.
#[derive(Clone, Debug, Default)]
pub struct Wires {
    /// Straight segments from each point to the next.
    pub polylines: Vec<(Vec<Point>, f64)>,
    /// The trapezoid rule on a closed curve: each node's place, and its element of length.
    pub quadratures: Vec<(Vec<[Point; 2]>, f64)>,
    /// Loops about the z axis: radius and height.
    pub circles: Vec<([f64; 2], f64)>,
}

impl Wires {
    /// The number of segments, nodes and circles.
    pub fn sources(&self) -> usize {
        let segments = self.polylines.iter().map(|(points, _)| points.len().saturating_sub(1));
        let nodes = self.quadratures.iter().map(|(nodes, _)| nodes.len());
        segments.chain(nodes).sum::<usize>() + self.circles.len()
    }
}

/// What to compute besides B.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Extras {
    /// Its derivatives.
    pub gradient: bool,
    /// The vector potential.
    pub potential: bool,
}

impl Extras {
    /// B, then its derivatives by x, y and z, then A.
    fn values(self) -> usize {
        3 + 9 * usize::from(self.gradient) + 3 * usize::from(self.potential)
    }

    /// Those values for one source.
    fn of(
        self,
        x: Vector3,
        field: impl Fn(Vector3) -> Vector3,
        potential: impl Fn() -> Vector3,
    ) -> Vec<Value> {
        let mut values = if self.gradient {
            let (b, slopes) = jacobian(&x.0, |x| field(vector(x)).0.to_vec());
            [b, slopes.concat()].concat()
        } else {
            field(x).0.to_vec()
        };
        if self.potential {
            values.extend(potential().0);
        }
        values
    }
}

/// Where the field is wanted, and how.
#[derive(Clone, Copy)]
pub struct Query {
    pub x: Vector3,
    /// A wire as near as this adds nothing, and makes the answer unsound.
    pub wire_radius: Value,
    pub extras: Extras,
}

pub struct Answer {
    /// In the order of [`Extras::values`].
    pub values: Vec<Value>,
    /// Whether the point is too near a wire, or outside the table.
    pub is_unsound: Value,
}

pub enum Field {
    Direct(DirectSum),
    Table(Table),
}

impl Field {
    pub fn at(&self, query: Query) -> Answer {
        match self {
            Self::Direct(wires) => wires.at(query),
            Self::Table(table) => table.at(query),
        }
    }

    /// The work of one evaluation, in segments.
    pub fn cost(&self) -> usize {
        match self {
            Self::Direct(wires) => wires.sources.max(1),
            Self::Table(_) => 200,
        }
    }
}

/// The law of Biot and Savart. Its terms leave out μ0/4π, and end with a count of the wires that are too near.
pub struct DirectSum {
    segments: Option<DeviceArray>,
    nodes: Option<DeviceArray>,
    circles: Option<DeviceArray>,
    sources: usize,
    precision: Precision,
}

impl DirectSum {
    /// No query may have a larger radius than `wire_radius`.
    pub fn new(engine: &Engine, wires: &Wires, wire_radius: f64) -> Result<Self, Error> {
        let upload = |name, rows: Vec<f64>, columns| {
            (!rows.is_empty()).then(|| engine.reals(name, &rows, columns, Order::Interleaved)).transpose()
        };
        Ok(Self {
            segments: upload("segments", segments::rows(&wires.polylines, wire_radius), segments::COLUMNS)?,
            nodes: upload("nodes", nodes::rows(&wires.quadratures, wire_radius), nodes::COLUMNS)?,
            circles: upload("circles", circles::rows(&wires.circles), circles::COLUMNS)?,
            sources: wires.sources(),
            precision: engine.context.precision,
        })
    }

    fn at(&self, query: Query) -> Answer {
        type Term = fn(&DeviceArray, Value, Query, Precision) -> Vec<Value>;
        let kinds: [(_, Term); 3] =
            [(&self.segments, segments::term), (&self.nodes, nodes::term), (&self.circles, circles::term)];
        let sums = kinds.into_iter().filter_map(|(array, term)| {
            array
                .as_ref()
                .map(|array| sum(argument(array.rows()), |row| term(array, row, query, self.precision)))
        });
        let count = query.extras.values();
        let totals = sums
            .reduce(|a, b| a.into_iter().zip(b).map(|(a, b)| a + b).collect())
            .unwrap_or_else(|| vec![constant(0.0); count + 1]);
        // 1e-7 is no double, but 1e7 is.
        let permeability = constant(1.0) / 1e7;
        let values = totals[..count].iter().map(|&total| total * permeability).collect();
        Answer { values, is_unsound: totals[count].gt(0.0) }
    }
}

pub fn vector(values: &[Value]) -> Vector3 {
    Vector3([values[0], values[1], values[2]])
}

/// |v|², plus a number far below the last bit of any real distance. The compiler then knows that its root needs no care.
fn length_squared(v: Vector3) -> Value {
    v.0.into_iter().fold(constant(1e-280), |sum, part| sum + part * part)
}

/// Three neighbouring columns.
pub fn vector_at(array: &DeviceArray, row: Value, column: usize) -> Vector3 {
    Vector3([0, 1, 2].map(|axis| array.at(row, column + axis)))
}

/// The same for a column that is traced.
fn vector_from(array: &DeviceArray, row: Value, column: Value) -> Vector3 {
    Vector3([0, 1, 2].map(|axis| array.at(row, column + axis)))
}

/// The values of a source, or zeros where it is `dropped`, and then whether it is too near.
fn flagged(values: Vec<Value>, dropped: Value, is_near: Value) -> Vec<Value> {
    values.into_iter().map(|value| select(dropped, 0.0, value)).chain([select(is_near, 1.0, 0.0)]).collect()
}

/// The factors of two neighbouring sources: each `above` over its `below` and over `shared`.
#[derive(Clone, Copy)]
struct Fractions {
    above: [Value; 2],
    below: [Value; 2],
    shared: Value,
}

/// The sum over a chunk, two sources at a time; the closures are given the first of them. `start` takes the root that
/// one source needs, and `add` adds two with their factors to a total.
fn chunk_total(
    start: impl Fn(usize) -> Value,
    fractions: impl Fn(usize) -> Fractions,
    add: impl Fn(usize, [Value; 2], Option<Vector3>) -> Vector3,
    precision: Precision,
) -> Vector3 {
    let (mut pending, mut factors, mut total) = (Vec::new(), Vec::new(), None);
    for at in (0..CHUNK + 3 * LEAD).step_by(2) {
        (at..CHUNK.min(at + 2)).for_each(|at| _ = start(at));
        if (LEAD..CHUNK + LEAD).contains(&at) {
            pending.push(fractions(at - LEAD));
        }
        if let Some(&four) = pending[factors.len()..].first_chunk::<2>() {
            factors.extend(quotients(four, precision));
        }
        if let Some(first) = at.checked_sub(3 * LEAD) {
            total = Some(add(first, factors[first / 2], total));
        }
    }
    total.expect("a chunk has sources")
}

/// Divisions are dear, so four sources share one, except in f32, where the product of the denominators could leave
/// the range.
fn quotients(four: [Fractions; 2], precision: Precision) -> [[Value; 2]; 2] {
    if precision == Precision::F32 {
        return four.map(|two| [0, 1].map(|at| two.above[at] / (two.below[at] * two.shared)));
    }
    let products = four.map(|two| two.below[0] * two.below[1] * two.shared);
    let inverse = 1.0 / (products[0] * products[1]);
    [0, 1].map(|half| {
        let Fractions { above, below, .. } = four[half];
        [0, 1].map(|at| above[at] * below[1 - at] * (products[1 - half] * inverse))
    })
}
