//! A field interpolated in (R, φ, Z) by Lagrange polynomials through the nearest points of a table.
//!
//! Unlike splines, these keep the rubbish beside a wire within a few cells of it.

use std::f64::consts::TAU;

use fieldsmith_device::DeviceArray;
use fieldsmith_kernel::map::{Order, argument, sum};
use fieldsmith_kernel::{Value, Vector3, constant, select};
use fieldsmith_study::Error;

use super::{Answer, Extras, Field, Query};
use crate::engine::Engine;
use crate::space::{Point, Ring, in_plane, spaced, turned};

/// The points of one period. R and Z include both ends, and φ only 0.
#[derive(Clone, Copy, Debug)]
pub struct Lattice {
    pub ring: Ring,
    /// Along R, φ and Z.
    pub points: [usize; 3],
    pub periods: usize,
}

impl Lattice {
    pub fn count(&self) -> usize {
        self.points.iter().product()
    }

    fn angle(&self, index: usize) -> f64 {
        let [across, planes, up] = self.points;
        TAU * (index / (across * up)) as f64 / (self.periods * planes) as f64
    }

    /// Points are numbered `[φ, Z, R]`.
    fn point(&self, index: usize) -> Point {
        let [across, _, up] = self.points;
        let (r, z) =
            (spaced(self.ring.r, index % across, across), spaced(self.ring.z, index / across % up, up));
        in_plane([r, z], self.angle(index))
    }

    /// The R, φ and Z components of B at every point, and then those of A if it is wanted. Also counts the
    /// points that are too near a wire.
    pub fn sample(
        &self,
        engine: &Engine,
        field: &Field,
        potential: bool,
    ) -> Result<(Vec<Vec<f64>>, usize), Error> {
        let extras = Extras { gradient: false, potential };
        let (mut components, mut unsound) = (vec![Vec::new(); extras.values()], 0);
        let point = |index| self.point(index);
        field.visit(engine, "tabulating the field", self.count(), point, extras, |index, reading| {
            let vectors = [Some(reading.b), reading.potential].into_iter().flatten();
            let values = vectors.flat_map(|vector| turned(vector, -self.angle(index)));
            components.iter_mut().zip(values).for_each(|(component, value)| component.push(value));
            unsound += usize::from(reading.is_unsound);
        })?;
        Ok((components, unsound))
    }
}

pub struct Table {
    /// `[φ, Z, R, component]`, with enough planes beyond both ends of the period that no stencil wraps.
    values: DeviceArray,
    /// For R and Z: both ends and the cells in a metre. Then the planes in a radian.
    frame: DeviceArray,
    lattice: Lattice,
    /// The points of a stencil along each axis: one more than the degree, and even.
    width: usize,
}

/// Where a point lies in the table.
#[derive(Clone, Copy)]
struct Stencil {
    first: Value,
    /// Along R, φ and Z, in cells from the stencil's first point.
    offsets: [Value; 3],
    cos: Value,
    sin: Value,
    is_inside: Value,
}

impl Table {
    /// `components` are B_R, B_φ and B_Z. The lattice has more points along R and Z than the odd `degree`.
    pub fn new(
        engine: &Engine,
        lattice: Lattice,
        components: &[Vec<f64>],
        degree: usize,
    ) -> Result<Self, Error> {
        let ([across, planes, up], width) = (lattice.points, degree + 1);
        let mut values = Vec::with_capacity(3 * across * up * (planes + width));
        for padded in 0..planes + width {
            let plane = (padded + planes * width - (width / 2 - 1)) % planes;
            for point in plane * up * across..(plane + 1) * up * across {
                values.extend(components.iter().map(|component| component[point]));
            }
        }
        let axis = |[low, high]: [f64; 2], points: usize| [low, high, (points - 1) as f64 / (high - low)];
        let planes_in_a_radian = (planes * lattice.periods) as f64 / TAU;
        let frame =
            [&axis(lattice.ring.r, across)[..], &axis(lattice.ring.z, up), &[planes_in_a_radian]].concat();
        Ok(Self {
            values: engine.reals("table", &values, 1, Order::Rows)?,
            frame: engine.reals("frame", &frame, frame.len(), Order::Rows)?,
            lattice,
            width,
        })
    }

    pub(super) fn at(&self, Query { x, extras, .. }: Query) -> Answer {
        assert!(!extras.potential, "a table holds no vector potential");
        let stencil = self.stencil(x);
        // The components lie side by side in memory, so a CPU loads them as one vector.
        let values = sum(3, |component| match extras.gradient {
            false => self.term(&stencil, component).0.to_vec(),
            true => extras.of(x, |x| self.term(&self.stencil(x), component), || x),
        });
        Answer { values, is_unsound: !stencil.is_inside }
    }

    fn stencil(&self, Vector3([x, y, z]): Vector3) -> Stencil {
        let ([across, planes, up], real) = (self.lattice.points, self.frame.ty());
        let frame = |column: usize| self.frame.at(0, column);
        let behind = (self.width / 2 - 1) as f64;
        // At an edge the stencil moves inwards.
        let locate = |value: Value, column: usize, points: usize| {
            let cells = (value - frame(column)) * frame(column + 2);
            let first = (cells.floor() - behind).max(0.0).min(argument(points - self.width).convert(real));
            (first.to_integer(), cells - first, value.ge(frame(column)) & value.le(frame(column + 1)))
        };
        let r = (x * x + y * y).sqrt();
        let ((column, along_r, is_in_r), (row, along_z, is_in_z)) = (locate(r, 0, across), locate(z, 3, up));
        let turned = y.atan2(x) * frame(6);
        let whole = turned.floor().to_integer() + argument(planes * self.lattice.periods);
        let plane = whole.max(0).remainder(argument(planes));
        let inverse = 1.0 / r.max(1e-30);
        Stencil {
            first: ((plane * argument(up) + row) * argument(across) + column) * 3,
            offsets: [along_r, turned - turned.floor() + behind, along_z],
            cos: x * inverse,
            sin: y * inverse,
            is_inside: is_in_r & is_in_z,
        }
    }

    /// What the R, φ or Z component adds to B.
    fn term(&self, stencil: &Stencil, component: Value) -> Vector3 {
        let ([across, _, up], [along_r, along_phi, along_z]) = (self.lattice.points, stencil.offsets);
        let [by_r, by_phi, by_z] =
            [along_r, along_phi, along_z].map(|offset| lagrange_weights(offset, self.width));
        let weighted = |weights: &[Value], value: &dyn Fn(i32) -> Value| -> Value {
            (0..).zip(weights).map(|(point, &weight)| weight * value(point)).sum()
        };
        let value = weighted(&by_phi, &|plane| {
            weighted(&by_z, &|row| {
                let first = stencil.first + component + (argument(up) * plane + row) * argument(3 * across);
                weighted(&by_r, &|column| self.values.at(first + 3 * column, 0))
            })
        });
        let [radial, toroidal, vertical] = [0, 1, 2].map(|own| select(component.equals(own), value, 0.0));
        let Stencil { cos, sin, .. } = *stencil;
        Vector3([radial * cos - toroidal * sin, radial * sin + toroidal * cos, vertical])
    }
}

fn lagrange_factor(point: usize, width: usize) -> f64 {
    (0..width)
        .filter(|&other| other != point)
        .map(|other| point as f64 - other as f64)
        .product::<f64>()
        .recip()
}

/// The weights of the points 0, 1, … at `offset`. Their products from either end are shared.
fn lagrange_weights(offset: Value, width: usize) -> Vec<Value> {
    let times = |product: Value, other: usize| product * (offset - other as f64);
    let weight = |point: usize| {
        let (before, after) =
            ((0..point).fold(constant(1.0), times), (point + 1..width).rev().fold(constant(1.0), times));
        before * after * lagrange_factor(point, width)
    };
    (0..width).map(weight).collect()
}
