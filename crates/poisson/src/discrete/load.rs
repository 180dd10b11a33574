//! What drives an equation: the source, the values of walls and those of fixed unknowns.

use std::sync::Arc;

use fieldsmith_kernel::{Axis, Cell};

use super::equation::{Coefficient, Equation};
use super::line::{Line, Scheme};
use crate::network::Row;

/// Overwrites a row of points, given by its `[y, z]` among the points, with the values of a field.
pub type RowValues = Arc<dyn Fn(Row, &mut [f64]) + Send + Sync>;

/// The data of a problem, given at the points of its equation.
#[derive(Clone)]
pub struct Load {
    /// f. Finite volumes use it only at unknowns that are not fixed.
    pub source: RowValues,
    /// g on the low and high wall of each axis. A wall's array is stored `[z, y, x]` without the wall's own axis.
    pub walls: [[Coefficient; 2]; 3],
    /// The values of fixed unknowns. Other points may hold anything.
    pub fixed: RowValues,
}

impl Load {
    /// The same source everywhere, and zero for walls and fixed unknowns.
    pub fn uniform(source: f64) -> Self {
        Self {
            source: Arc::new(move |_, row| row.fill(source)),
            walls: [[0.0; 2]; 3].map(|sides| sides.map(Coefficient::Uniform)),
            fixed: Arc::new(|_, row| row.fill(0.0)),
        }
    }

    /// Overwrites `out` with the right-hand side of a row of unknowns.
    pub fn right_side(&self, equation: &Equation, row: Row, out: &mut [f64]) {
        let (nodes, first) = (equation.node_row(row), equation.lines[0].unknown_points().start);
        self.integrate_source(equation, nodes, out);
        equation.walls_of(nodes, first, out.len(), |axis, side, wall, node| {
            if self.walls[axis.index()][side] != Coefficient::Uniform(0.0) {
                let integral = self.integrate_wall(equation, axis, side, node);
                out[node[0] - first] += equation.wall_weight(axis, wall, node) * integral;
            }
        });
        if equation.fixed.is_some()
            || self.walls.as_flattened().iter().any(|wall| wall.uniform() != Some(0.0))
        {
            let (mut known_row, mut fixed) = (None, Vec::new());
            equation.held_links(row, |x, conductance, node @ [other, y, z]| {
                let value = self.on_dirichlet_walls(equation, node).unwrap_or_else(|| {
                    if known_row.replace([y, z]) != Some([y, z]) {
                        fixed.resize(equation.lines[0].points(), 0.0);
                        (self.fixed)([y, z], &mut fixed);
                    }
                    fixed[other]
                });
                out[x] += conductance * value;
            });
        }
        equation.clear_fixed(row, out);
    }

    /// The solution at every point of the plane `z` of points, as `[y, x]`: walls, fixed values and repeated vertices
    /// included. `unknowns` is the plane that [`Line::unknown_at`] names, and is not read if there is none.
    pub fn complete_plane(&self, equation: &Equation, z: usize, unknowns: &[f64], out: &mut [f64]) {
        let [line, rows, planes] = &equation.lines;
        let (xs, mut fixed) = (line.unknown_points(), Vec::new());
        for (y, out) in out.chunks_mut(line.points()).enumerate() {
            let (y, z) = (y % rows.nodes(), z % planes.nodes());
            let row = equation.unknown_row([y, z]);
            let free = if row.is_some() { xs.clone() } else { 0..0 };
            for x in (0..free.start).chain(free.end..line.nodes()) {
                out[x] = self.on_dirichlet_walls(equation, [x, y, z]).expect("other nodes are unknowns");
            }
            if let Some(row) = row {
                out[xs.clone()].copy_from_slice(&unknowns[row[0] * xs.len()..][..xs.len()]);
                if let Some(mask) = equation.fixed_in(row) {
                    fixed.resize(line.points(), 0.0);
                    (self.fixed)([y, z], &mut fixed);
                    xs.clone().filter(|x| mask[x - xs.start]).for_each(|x| out[x] = fixed[x]);
                }
            }
            if line.points() > line.nodes() {
                out[line.nodes()] = out[0];
            }
        }
    }

    /// The mass matrix times the source, for the unknowns in a row of nodes.
    fn integrate_source(&self, equation: &Equation, [y, z]: Row, out: &mut [f64]) {
        let [line, rows, planes] = &equation.lines;
        if line.scheme == Scheme::Cell {
            (self.source)([y, z], out);
            let volume = line.spacing() * rows.spacing() * planes.spacing();
            return out.iter_mut().for_each(|value| *value *= volume);
        }
        let (mut values, mut sums) = (vec![0.0; line.points()], vec![0.0; line.points()]);
        for (other_z, weight_z) in mass_row(planes, z) {
            for (other_y, weight_y) in mass_row(rows, y) {
                (self.source)([other_y, other_z], &mut values);
                let weight = weight_y * weight_z;
                sums.iter_mut().zip(&values).for_each(|(sum, value)| *sum += weight * value);
            }
        }
        let (xs, own, beside) = (line.unknown_points(), 2.0 * line.mass(0), line.mass(1));
        let inner = out[1 - xs.start..].iter_mut().zip(sums.windows(3));
        if line.scheme == Scheme::Trilinear {
            inner.for_each(|(out, sums)| *out = own * sums[1] + beside * (sums[0] + sums[2]));
        } else {
            inner.for_each(|(out, sums)| *out = own * sums[1]);
        }
        for x in [line.end(0), line.end(1)].into_iter().filter(|x| xs.contains(x)) {
            out[x - xs.start] = mass_row(line, x).map(|(other, weight)| weight * sums[other]).sum();
        }
    }

    /// A wall's own mass matrix times its values, at one node.
    fn integrate_wall(&self, equation: &Equation, axis: Axis, side: usize, node: Cell) -> f64 {
        let [fast, slow] = along_wall(axis);
        let (values, width) = (&self.walls[axis.index()][side], equation.lines[fast].points());
        let of_row = |row: usize| -> f64 {
            mass_row(&equation.lines[fast], node[fast])
                .map(|(x, weight)| weight * values.at(row * width + x))
                .sum()
        };
        mass_row(&equation.lines[slow], node[slow]).map(|(row, weight)| weight * of_row(row)).sum()
    }

    /// The value of a node that lies on Dirichlet walls. Where several meet, it is their mean.
    fn on_dirichlet_walls(&self, equation: &Equation, node: Cell) -> Option<f64> {
        let (mut sum, mut count) = (0.0, 0.0);
        for (&axis, side) in equation.axes.iter().flat_map(|axis| [(axis, 0), (axis, 1)]) {
            let (line, [fast, slow]) = (&equation.lines[axis.index()], along_wall(axis));
            if let Some(wall) =
                line.wall(side).filter(|_| line.holds(side) && node[axis.index()] == line.end(side))
            {
                sum += self.walls[axis.index()][side]
                    .at(node[slow] * equation.lines[fast].points() + node[fast])
                    / wall.a;
                count += 1.0;
            }
        }
        (count > 0.0).then(|| sum / count)
    }
}

/// The two axes of the walls that end a third, the faster first.
fn along_wall(axis: Axis) -> [usize; 2] {
    [[1, 2], [0, 2], [0, 1]][axis.index()]
}

/// The entries of a row of the line's mass matrix that are not zero, with their nodes.
fn mass_row(line: &Line, node: usize) -> impl Iterator<Item = (usize, f64)> {
    let distances: &[i32] = if line.scheme == Scheme::Trilinear { &[-1, 0, 1] } else { &[0] };
    distances
        .iter()
        .filter_map(move |&distance| Some((line.step(node, distance)?, line.shared_mass(node, distance))))
}
