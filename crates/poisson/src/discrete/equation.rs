//! The operator on the unknowns, with the links to held nodes turned into ground.

use std::sync::Arc;

use fieldsmith_kernel::{Axis, Cell, Grid, Offset};

use super::line::{Line, Scheme};
use crate::network::{Network, Row};

/// Faces come first, so that the links of finite volumes begin those of elements.
const OFFSETS_IN_A_PLANE: [Offset; 4] = [[1, 0, 0], [0, 0, 1], [1, 0, 1], [-1, 0, 1]];
#[rustfmt::skip]
const OFFSETS_IN_A_VOLUME: [Offset; 13] = [
    [1, 0, 0], [0, 1, 0], [0, 0, 1],
    [1, 1, 0], [-1, 1, 0], [1, 0, 1], [-1, 0, 1], [0, 1, 1], [0, -1, 1],
    [1, 1, 1], [-1, 1, 1], [1, -1, 1], [-1, -1, 1],
];

/// A number for each cell of the box, or for each point of a wall.
#[derive(Clone, Debug, PartialEq)]
pub enum Coefficient {
    /// The same for all.
    Uniform(f64),
    /// One for each, as `[z, y, x]`.
    Varying(Arc<Vec<f64>>),
}

impl Coefficient {
    /// The value at a place in `[z, y, x]` order.
    pub fn at(&self, index: usize) -> f64 {
        match self {
            Self::Uniform(value) => *value,
            Self::Varying(values) => values[index],
        }
    }

    /// Whether the two are one number, or share one array.
    pub fn is_same_as(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Varying(own), Self::Varying(others)) => Arc::ptr_eq(own, others),
            _ => self.uniform() == other.uniform(),
        }
    }

    /// Its value, if it has only one.
    pub fn uniform(&self) -> Option<f64> {
        match self {
            Self::Uniform(value) => Some(*value),
            Self::Varying(_) => None,
        }
    }
}

/// σu − ∇·(K∇u) with homogeneous walls, integrated over volumes. Cloning shares the arrays.
#[derive(Clone, Debug)]
pub struct Equation {
    /// The axes that the box has: x and z, or all three.
    pub axes: &'static [Axis],
    /// Along x, y and z, all of one scheme, except that y in 2-D is [`Line::FLAT`].
    pub lines: [Line; 3],
    /// σ in each cell, zero or more.
    pub shift: Coefficient,
    /// The diagonal of K in each cell, zero or more. That of y is ignored in 2-D.
    pub conductivity: [Coefficient; 3],
    /// For each unknown, as `[z, y, x]`, whether its value is given.
    pub fixed: Option<Arc<Vec<bool>>>,
}

impl Equation {
    /// −∇²u along the lines of x and z, or of x, y and z.
    ///
    /// # Panics
    /// If there are not two or three lines.
    pub fn laplacian(lines: &[Line]) -> Self {
        let (axes, lines): (&[Axis], _) = match *lines {
            [x, z] => (&[Axis::X, Axis::Z], [x, Line::FLAT, z]),
            [x, y, z] => (&Axis::ALL, [x, y, z]),
            _ => panic!("an equation has two or three axes, not {}", lines.len()),
        };
        let conductivity = [1.0; 3].map(Coefficient::Uniform);
        Self { axes, lines, shift: Coefficient::Uniform(0.0), conductivity, fixed: None }
    }

    /// Where the unknowns lie, and how they are coupled.
    pub fn scheme(&self) -> Scheme {
        self.lines[0].scheme
    }

    /// Whether the coefficients are the same everywhere, and no unknown is fixed.
    pub fn is_uniform(&self) -> bool {
        let conductivities = self.axes.iter().map(|axis| &self.conductivity[axis.index()]);
        self.fixed.is_none() && conductivities.chain([&self.shift]).all(|values| values.uniform().is_some())
    }

    /// Which unknowns of a row are fixed, if any is.
    pub fn fixed_in(&self, [y, z]: Row) -> Option<&[bool]> {
        let (mask, width) = (self.fixed.as_ref()?, self.lines[0].unknowns());
        Some(&mask[(z * self.lines[1].unknowns() + y) * width..][..width]).filter(|row| row.contains(&true))
    }

    /// The control volume of each unknown in a row, by its x.
    pub fn control_volumes(&self, [y, z]: Row) -> impl Fn(usize) -> f64 + use<> {
        let (line, area) = (self.lines[0], self.lines[1].control_length(y) * self.lines[2].control_length(z));
        let (last, inner) = (line.unknowns() - 1, area * line.spacing());
        move |x| if x == 0 || x == last { area * line.control_length(x) } else { inner }
    }

    /// The row of nodes in which a row of unknowns lies.
    pub fn node_row(&self, [y, z]: Row) -> Row {
        [y + self.lines[1].unknown_points().start, z + self.lines[2].unknown_points().start]
    }

    /// The row of unknowns in a row of points, unless that lies on a Dirichlet wall.
    pub fn unknown_row(&self, [y, z]: Row) -> Option<Row> {
        Some([self.lines[1].unknown_at(y)?, self.lines[2].unknown_at(z)?])
    }

    /// The row of nodes that an offset leads to from another.
    pub(super) fn step_row(&self, [y, z]: Row, [_, dy, dz]: Offset) -> Option<Row> {
        Some([self.lines[1].step(y, dy)?, self.lines[2].step(z, dz)?])
    }

    /// Zeroes the fixed unknowns of a row.
    pub fn clear_fixed(&self, row: Row, out: &mut [f64]) {
        if let Some(fixed) = self.fixed_in(row) {
            out.iter_mut().zip(fixed).filter(|pair| *pair.1).for_each(|(value, _)| *value = 0.0);
        }
    }

    /// Calls `visit` with each unknown of a row whose neighbour at an offset is held, and with that node.
    fn held_neighbours(&self, row: Row, offset: Offset, mut visit: impl FnMut(usize, Cell)) {
        let (line, dx) = (&self.lines[0], offset[0]);
        let Some([y, z]) = self.step_row(self.node_row(row), offset) else { return };
        let (xs, unknown_row) = (line.unknown_points(), self.unknown_row([y, z]));
        let fixed = unknown_row.and_then(|row| self.fixed_in(row));
        let candidates = match (unknown_row, fixed, dx) {
            (None, ..) | (_, Some(_), _) => xs.clone(),
            (.., -1) if line.holds(0) => xs.start..xs.start + 1,
            (.., 1) if line.holds(1) => xs.end - 1..xs.end,
            _ => return,
        };
        for (x, other) in candidates.filter_map(|x| Some((x, line.step(x, dx)?))) {
            if !xs.contains(&other) || fixed.map_or(unknown_row.is_none(), |fixed| fixed[other - xs.start]) {
                visit(x - xs.start, [other, y, z]);
            }
        }
    }

    /// Calls `visit` for each link from an unknown of a row to a held node, with its conductance.
    pub(super) fn held_links(&self, row: Row, mut visit: impl FnMut(usize, f64, Cell)) {
        if self.scheme() == Scheme::Cell && self.fixed.is_none() {
            return;
        }
        let (first, mut held, mut links) = (self.lines[0].unknown_points().start, Vec::new(), Vec::new());
        for offset in self.offsets().iter().flat_map(|&offset| [offset, offset.map(|distance| -distance)]) {
            held.clear();
            self.held_neighbours(row, offset, |x, node| held.push((x, node)));
            let (Some(&(low, _)), Some(&(high, _))) = (held.first(), held.last()) else { continue };
            links.resize(high + 1 - low, 0.0);
            self.node_links(offset, self.node_row(row), first + low, &mut links);
            held.iter().for_each(|&(x, node)| visit(x, links[x - low], node));
        }
    }
}

impl Network for Equation {
    fn grid(&self) -> Grid {
        let unknowns = self.lines.map(|line| line.unknowns());
        let grid =
            if self.axes.len() == 3 { Grid::new(&unknowns) } else { Grid::new(&[unknowns[0], unknowns[2]]) };
        self.axes
            .iter()
            .copied()
            .filter(|axis| self.lines[axis.index()].is_periodic())
            .fold(grid, Grid::periodic)
    }

    fn offsets(&self) -> &[Offset] {
        let all: &[Offset] = if self.axes.len() == 3 { &OFFSETS_IN_A_VOLUME } else { &OFFSETS_IN_A_PLANE };
        if self.scheme() == Scheme::Trilinear { all } else { &all[..self.axes.len()] }
    }

    fn conductances(&self, link: usize, row: Row, out: &mut [f64]) {
        let offset = self.offsets()[link];
        self.node_links(offset, self.node_row(row), self.lines[0].unknown_points().start, out);
        self.held_neighbours(row, offset, |x, _| out[x] = 0.0);
        self.clear_fixed(row, out);
    }

    fn ground(&self, row: Row, out: &mut [f64]) {
        self.node_ground(self.node_row(row), self.lines[0].unknown_points().start, out);
        self.held_links(row, |x, conductance, _| out[x] += conductance);
        self.clear_fixed(row, out);
    }
}
