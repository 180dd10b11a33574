//! The operator on the nodes, as though none were held. Each function fills `out` for the nodes of a row from
//! `first` on.
//!
//! On vertices, the matrix of a cell is a sum of products of one-dimensional ones,
//!
//! kx Sx My Mz + ky Mx Sy Mz + kz Mx My Sz + σ Mx My Mz,  with S = [1 −1; −1 1] / h,
//!
//! where the mass M is consistent for elements and lumped for finite volumes. A Robin wall adds (a / b) M M along
//! itself. A link's conductance is minus its entry, and the ground is the sum of a row.

use fieldsmith_kernel::{Axis, Cell, Offset};

use super::equation::{Coefficient, Equation};
use super::line::{Scheme, Wall};
use crate::network::Row;

impl Equation {
    /// The conductance from each node to that at an offset.
    pub(super) fn node_links(&self, offset: Offset, row: Row, first: usize, out: &mut [f64]) {
        let is_loop =
            self.lines.iter().zip(offset).all(|(line, distance)| distance == 0 || line.nodes() == 1);
        match self.step_row(row, offset).filter(|_| !is_loop) {
            None => out.fill(0.0),
            Some(other) if self.scheme() == Scheme::Cell => self.face_links(offset, [row, other], first, out),
            Some(_) => self.vertex_links(offset, row, first, out),
        }
    }

    /// The conductance from each node to zero, through the shift and the walls.
    pub(super) fn node_ground(&self, row: Row, first: usize, out: &mut [f64]) {
        let share = |axis: usize| self.lines[axis].mass(0) + self.lines[axis].mass(1);
        self.sum_over_cells(&[(&self.shift, share(0) * share(1) * share(2))], [0; 3], row, first, out);
        self.walls_of(row, first, out.len(), |axis, _, wall, node| {
            let length =
                |along: usize| share(along) * self.lines[along].shared_cells(node[along], 0).count() as f64;
            let area: f64 = (0..3).filter(|&along| along != axis.index()).map(length).product();
            out[node[0] - first] += area * wall.a * self.wall_weight(axis, wall, node);
        });
    }

    /// The flux into the box is this times g − a u, where u is the node's own value.
    pub(super) fn wall_weight(&self, axis: Axis, wall: Wall, [x, y, z]: Cell) -> f64 {
        if self.scheme() != Scheme::Cell || wall.a == 0.0 {
            return 1.0 / wall.b;
        }
        // The wall lies half a cell away, through the cell's own conductivity.
        let conductivity = self.conductivity[axis.index()].at(self.first_cell([y, z]) + x);
        let half_cell = 2.0 * conductivity / self.lines[axis.index()].spacing();
        half_cell / (wall.a + wall.b * half_cell)
    }

    /// Calls `visit` for each node on or beside a wall that does not hold it, with the wall's axis and side.
    pub(super) fn walls_of(
        &self,
        [y, z]: Row,
        first: usize,
        count: usize,
        mut visit: impl FnMut(Axis, usize, Wall, Cell),
    ) {
        for (&axis, side) in self.axes.iter().flat_map(|axis| [(axis, 0), (axis, 1)]) {
            let line = &self.lines[axis.index()];
            let Some(wall) = line.wall(side).filter(|_| !line.holds(side)) else { continue };
            let (end, xs) = (line.end(side), first..first + count);
            if axis == Axis::X && xs.contains(&end) {
                visit(axis, side, wall, [end, y, z]);
            } else if axis != Axis::X && [0, y, z][axis.index()] == end {
                xs.for_each(|x| visit(axis, side, wall, [x, y, z]));
            }
        }
    }

    fn first_cell(&self, [y, z]: Row) -> usize {
        (z * self.lines[1].cells + y) * self.lines[0].cells
    }

    fn face_links(&self, offset: Offset, rows: [Row; 2], first: usize, out: &mut [f64]) {
        let (line, dx) = (&self.lines[0], offset[0]);
        let axis = offset.iter().position(|&distance| distance != 0).expect("a link leads somewhere");
        let spacings = self.lines.map(|line| line.spacing());
        let shape = spacings[(axis + 1) % 3] * spacings[(axis + 2) % 3] / spacings[axis];
        let conductivity = &self.conductivity[axis];
        let [own, others] = rows.map(|row| self.first_cell(row));
        let inner = self.inner_nodes(first, out.len());
        match conductivity {
            Coefficient::Uniform(value) => out.fill(shape * value),
            Coefficient::Varying(_) if inner.is_empty() => {}
            Coefficient::Varying(values) => {
                let others = &values[(others + inner.start).wrapping_add_signed(dx as isize)..];
                let pairs = values[own + inner.start..own + inner.end].iter().zip(others);
                for (out, (&a, &b)) in out[inner.start - first..].iter_mut().zip(pairs) {
                    *out = shape * harmonic_mean(a, b);
                }
            }
        }
        for x in self.end_nodes(first, out.len()) {
            let mean = |other| harmonic_mean(conductivity.at(own + x), conductivity.at(others + other));
            out[x - first] = shape * line.step(x, dx).map_or(0.0, mean);
        }
    }

    fn vertex_links(&self, offset: Offset, row: Row, first: usize, out: &mut [f64]) {
        let masses = [0, 1, 2].map(|axis| self.lines[axis].mass(offset[axis]));
        let mut terms = [(&self.shift, 0.0); 4];
        terms[3].1 = -masses.iter().product::<f64>();
        for axis in self.axes.iter().map(|axis| axis.index()) {
            let stiffness = if offset[axis] == 0 { 1.0 } else { -1.0 } / self.lines[axis].spacing();
            terms[axis] =
                (&self.conductivity[axis], -stiffness * masses[(axis + 1) % 3] * masses[(axis + 2) % 3]);
        }
        self.sum_over_cells(&terms, offset, row, first, out);
        if self.scheme() == Scheme::Trilinear {
            self.walls_of(row, first, out.len(), |axis, _, wall, node| {
                if offset[axis.index()] == 0 {
                    let mass = |along: usize| self.lines[along].shared_mass(node[along], offset[along]);
                    let area: f64 = (0..3).filter(|&along| along != axis.index()).map(mass).product();
                    out[node[0] - first] -= area * wall.a / wall.b;
                }
            });
        }
    }

    /// Sums weighted coefficients over the cells that touch both a node and that at an offset.
    fn sum_over_cells(
        &self,
        terms: &[(&Coefficient, f64)],
        [dx, dy, dz]: Offset,
        [y, z]: Row,
        first: usize,
        out: &mut [f64],
    ) {
        let [line, rows, planes] = &self.lines;
        let starts = || {
            let ys = rows.shared_cells(y, dy);
            planes.shared_cells(z, dz).flat_map(move |z| ys.clone().map(move |y| self.first_cell([y, z])))
        };
        let (inner, count) = (self.inner_nodes(first, out.len()), out.len());
        let uniform: f64 = terms.iter().filter_map(|(values, weight)| Some(values.uniform()? * weight)).sum();
        let of_node = |x| uniform * (starts().count() * line.shared_cells(x, dx).count()) as f64;
        out.fill(of_node(inner.start));
        self.end_nodes(first, count).for_each(|x| out[x - first] = of_node(x));
        for &(values, weight) in terms.iter().filter(|term| term.1 != 0.0) {
            let Coefficient::Varying(values) = values else { continue };
            for cells in starts().map(|start| &values[start..start + line.cells]) {
                for cell in line.shared_cells(inner.start, dx).filter(|_| !inner.is_empty()) {
                    let sums = &mut out[inner.start - first..inner.end - first];
                    sums.iter_mut().zip(&cells[cell..]).for_each(|(sum, value)| *sum += weight * value);
                }
                for x in self.end_nodes(first, count) {
                    line.shared_cells(x, dx).for_each(|cell| out[x - first] += weight * cells[cell]);
                }
            }
        }
    }

    /// Those of some nodes along x that have a neighbour on each side without wrapping, and so are all alike.
    fn inner_nodes(&self, first: usize, count: usize) -> std::ops::Range<usize> {
        first.max(1)..(first + count).min(self.lines[0].end(1))
    }

    /// The others.
    fn end_nodes(&self, first: usize, count: usize) -> impl Iterator<Item = usize> + use<> {
        let last = self.lines[0].end(1);
        [0, last].into_iter().take(last.min(1) + 1).filter(move |x| (first..first + count).contains(x))
    }
}

/// Zero if either is. No product of the two is formed, which could underflow.
fn harmonic_mean(a: f64, b: f64) -> f64 {
    let (low, high) = if a < b { (a, b) } else { (b, a) };
    if low > 0.0 { 2.0 * low * (high / (low + high)) } else { 0.0 }
}
