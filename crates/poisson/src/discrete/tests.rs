//! Dense solves of the row-wise operator, against closed forms and against a textbook assembly.

use std::f64::consts::PI;
use std::sync::Arc;

use fieldsmith_kernel::Cell;

use super::*;
use crate::network::{Network, neighbour};

const SCHEMES: [Scheme; 3] = [Scheme::Cell, Scheme::Vertex, Scheme::Trilinear];

type Matrix = Vec<Vec<f64>>;

fn cells([width, height, depth]: [usize; 3]) -> impl Iterator<Item = Cell> {
    (0..width * height * depth).map(move |i| [i % width, i / width % height, i / (width * height)])
}

fn place([width, height, _]: [usize; 3], [x, y, z]: Cell) -> usize {
    (z * height + y) * width + x
}

fn join(matrix: &mut Matrix, i: usize, j: usize, conductance: f64) {
    for (row, column, sign) in [(i, i, 1.0), (j, j, 1.0), (i, j, -1.0), (j, i, -1.0)] {
        matrix[row][column] += sign * conductance;
    }
}

/// Gauss-Jordan elimination. An empty row gives zero.
fn eliminate(mut matrix: Matrix, mut right: Vec<f64>) -> Vec<f64> {
    for k in 0..right.len() {
        let pivot = matrix[k].clone();
        for i in (0..right.len()).filter(|&i| i != k && pivot[k] != 0.0) {
            let factor = matrix[i][k] / pivot[k];
            matrix[i].iter_mut().zip(&pivot).for_each(|(entry, pivot)| *entry -= factor * pivot);
            right[i] -= factor * right[k];
        }
    }
    (0..right.len()).map(|k| if matrix[k][k] == 0.0 { 0.0 } else { right[k] / matrix[k][k] }).collect()
}

/// The solution at every point, through the public rows.
fn solve(equation: &Equation, load: &Load) -> Vec<f64> {
    let (grid, shape) = (equation.grid(), equation.grid().extents());
    let (mut matrix, mut right) = (vec![vec![0.0; grid.cells()]; grid.cells()], Vec::new());
    for cell @ [x, y, z] in cells(shape) {
        let (i, mut row) = (place(shape, cell), vec![f64::NAN; shape[0]]);
        let is_fixed = equation.fixed.as_ref().is_some_and(|mask| mask[i]);
        for (link, &offset) in equation.offsets().iter().enumerate() {
            equation.conductances(link, [y, z], &mut row);
            match neighbour(&grid, cell, offset).filter(|&other| other != cell && !is_fixed) {
                Some(other) => join(&mut matrix, i, place(shape, other), row[x]),
                None => assert_eq!(row[x], 0.0, "the link {offset:?} of {cell:?} leads nowhere"),
            }
        }
        equation.ground([y, z], &mut row);
        matrix[i][i] += row[x];
        load.right_side(equation, [y, z], &mut row);
        right.push(row[x]);
        assert!(!is_fixed || right[i] == 0.0);
    }
    let (unknowns, [width, height, depth]) =
        (eliminate(matrix, right), equation.lines.map(|line| line.points()));
    let mut points = vec![f64::NAN; width * height * depth];
    for (z, plane) in points.chunks_mut(width * height).enumerate() {
        let own = equation.lines[2].unknown_at(z).map_or(&[][..], |z| &unknowns[z * shape[0] * shape[1]..]);
        load.complete_plane(equation, z, own, plane);
    }
    points
}

fn rows_of(values: Vec<f64>, shape: [usize; 3]) -> RowValues {
    Arc::new(move |[y, z], row| row.copy_from_slice(&values[place(shape, [0, y, z])..][..shape[0]]))
}

#[test]
fn one_sine_is_scaled_by_the_factor_of_each_scheme() {
    let (count, walls) = (6, Walls::Ends([Wall::DIRICHLET; 2]));
    let angle = PI / count as f64;
    for (scheme, dimensions) in SCHEMES.into_iter().flat_map(|scheme| [(scheme, 2), (scheme, 3)]) {
        let line = Line { cells: count, start: 0.0, length: 1.0, scheme, walls };
        let equation = Equation::laplacian(&vec![line; dimensions]);
        assert_eq!(line.unknowns(), if scheme == Scheme::Cell { 6 } else { 5 });
        let shape = equation.lines.map(|line| line.points());
        let sine = |point: Cell| -> f64 {
            equation.axes.iter().map(|axis| (PI * line.point_position(point[axis.index()])).sin()).product()
        };
        let source = cells(shape).map(|point| dimensions as f64 * PI * PI * sine(point)).collect();
        let factor = match scheme {
            Scheme::Trilinear => angle * angle * (2.0 + angle.cos()) / (6.0 * (1.0 - angle.cos())),
            _ => (angle / 2.0 / (angle / 2.0).sin()).powi(2),
        };
        let found = solve(&equation, &Load { source: rows_of(source, shape), ..Load::uniform(0.0) });
        // Only the rounding of a small, well conditioned solve remains.
        assert!(
            cells(shape).zip(found).all(|(point, u)| (u - factor * sine(point)).abs() < 1e-13),
            "{scheme:?}"
        );
    }
}

/// A problem with every feature drawn by lot, at the magnitudes of permeability in a core sample.
fn random_problem(seed: u64) -> (Equation, Load) {
    const LENGTH: f64 = 1e-3;
    const K: f64 = 1e-15;
    let random = &mut fastrand::Rng::with_seed(seed);
    let scheme = SCHEMES[seed as usize % 3];
    let kinds = [Wall { a: 2.0, b: 0.0 }, Wall { a: 0.0, b: LENGTH / K }, Wall { a: -1.5, b: -LENGTH / K }];
    let line = |_| {
        let ends = Walls::Ends([0, 1].map(|_| kinds[random.usize(..3)]));
        let walls = if random.usize(..3) == 0 { Walls::Periodic } else { ends };
        let line = Line {
            cells: random.usize(1..5),
            start: 1.0,
            length: LENGTH * (0.5 + random.f64()),
            scheme,
            walls,
        };
        Line { cells: line.cells + usize::from(line.unknowns() == 0), ..line }
    };
    let mut equation = Equation::laplacian(&(0..2 + seed / 3 % 2).map(line).collect::<Vec<_>>());
    let coefficient = |random: &mut fastrand::Rng, count: usize, scale: f64, zeros: f64| {
        let is_uniform = random.bool();
        let mut value = |zeros| if random.f64() < zeros { 0.0 } else { scale * (0.1 + random.f64()) };
        if is_uniform {
            return Coefficient::Uniform(value(0.0));
        }
        Coefficient::Varying(Arc::new((0..count).map(|_| value(zeros)).collect()))
    };
    let (count, shape) =
        (equation.lines.iter().map(|line| line.cells).product(), equation.lines.map(|line| line.points()));
    equation.conductivity = [0; 3].map(|_| coefficient(random, count, K, 0.2));
    // The shift keeps every problem regular.
    equation.shift = coefficient(random, count, K / LENGTH / LENGTH, 0.0);
    equation.fixed =
        random.bool().then(|| Arc::new((0..equation.grid().cells()).map(|_| random.f64() < 0.2).collect()));
    let points: usize = shape.iter().product();
    let walls = shape.map(|across| [0, 1].map(|_| coefficient(random, points / across, 1.0, 0.2)));
    let mut field = |scale: f64| rows_of((0..points).map(|_| scale * random.f64()).collect(), shape);
    (equation, Load { source: field(K / LENGTH / LENGTH), walls, fixed: field(1.0) })
}

/// Assembles cell by cell over all points, integrating shape functions by quadrature, and then replaces the rows
/// of held and repeated points.
fn textbook(equation: &Equation, load: &Load) -> Vec<f64> {
    let Equation { lines, axes, .. } = equation;
    let (counts, shape, h) = (lines.map(|l| l.cells), lines.map(|l| l.points()), lines.map(|l| l.spacing()));
    let size = shape.iter().product();
    let (mut matrix, mut right) = (vec![vec![0.0; size]; size], vec![0.0; size]);
    let wrap =
        |point: Cell| [0, 1, 2].map(|a| if lines[a].is_periodic() { point[a] % counts[a] } else { point[a] });
    let node = |point: Cell| place(shape, wrap(point));
    let at = |values: &RowValues, point: Cell| {
        let ([x, y, z], mut row) = (wrap(point), vec![0.0; shape[0]]);
        values([y, z], &mut row);
        row[x]
    };
    let wall_value = |axis: usize, side: usize, point: Cell| {
        let (mut flat, mut point) = (shape, wrap(point));
        (flat[axis], point[axis]) = (1, 0);
        load.walls[axis][side].at(place(flat, point))
    };
    let sides = || axes.iter().flat_map(|axis| [0, 1].map(|side| (axis.index(), side)));
    let walls = || sides().filter_map(|(axis, side)| Some((axis, side, lines[axis].wall(side)?)));
    // Gauss's rule is exact for elements, and the trapezoidal one gives finite volumes.
    let gauss = 0.5 / 3_f64.sqrt();
    let abscissae = if equation.scheme() == Scheme::Vertex { [0.0, 1.0] } else { [0.5 - gauss, 0.5 + gauss] };
    let volume: f64 = h.iter().product();
    for (index, cell) in cells(counts).enumerate() {
        let (shift, k) =
            (equation.shift.at(index), [0, 1, 2].map(|axis| equation.conductivity[axis].at(index)));
        let touched = || walls().filter(|&(axis, side, _)| cell[axis] == side * (counts[axis] - 1));
        if equation.scheme() == Scheme::Cell {
            matrix[index][index] += shift * volume;
            right[index] += at(&load.source, cell) * volume;
            for axis in axes.iter().map(|axis| axis.index()) {
                let mut next = cell;
                next[axis] += 1;
                if wrap(next)[axis] < counts[axis] && node(next) != index {
                    let resistance =
                        h[axis] / 2.0 / k[axis] + h[axis] / 2.0 / equation.conductivity[axis].at(node(next));
                    join(&mut matrix, index, node(next), volume / h[axis] / resistance);
                }
            }
            for (axis, side, Wall { a, b }) in touched() {
                let weight =
                    volume / h[axis] / (b + if a == 0.0 { 0.0 } else { a * h[axis] / 2.0 / k[axis] });
                matrix[index][index] += weight * a;
                right[index] += weight * wall_value(axis, side, cell);
            }
            continue;
        }
        let corners = [2, axes.len() - 1, 2];
        let point = |corner: Cell| [0, 1, 2].map(|axis| cell[axis] + corner[axis]);
        // A shape function, or its slope along one axis.
        let basis = |corner: Cell, at: [f64; 3], slope: Option<usize>| -> f64 {
            let factor = |axis: usize| match (slope == Some(axis), corner[axis]) {
                (true, corner) => (2.0 * corner as f64 - 1.0) / h[axis],
                (false, 0) => 1.0 - at[axis],
                (false, _) => at[axis],
            };
            axes.iter().map(|axis| factor(axis.index())).product()
        };
        for (p, q) in cells(corners).flat_map(|p| cells(corners).map(move |q| (p, q))) {
            let integral = |wall: Option<(usize, usize)>, slope: Option<usize>| {
                let term = |sample: Cell| {
                    let mut at = sample.map(|i| abscissae[i]);
                    wall.into_iter().for_each(|(axis, side)| at[axis] = side as f64);
                    basis(p, at, slope) * basis(q, at, slope)
                };
                cells([2; 3]).map(term).sum::<f64>() * volume / 8.0 / wall.map_or(1.0, |(axis, _)| h[axis])
            };
            let (i, j) = (node(point(p)), node(point(q)));
            matrix[i][j] += shift * integral(None, None);
            matrix[i][j] +=
                axes.iter().map(|axis| k[axis.index()] * integral(None, Some(axis.index()))).sum::<f64>();
            right[i] += integral(None, None) * at(&load.source, point(q));
            for (axis, side, Wall { a, b }) in touched().filter(|wall| wall.2.b != 0.0) {
                matrix[i][j] += integral(Some((axis, side)), None) * a / b;
                right[i] += integral(Some((axis, side)), None) * wall_value(axis, side, point(q)) / b;
            }
        }
    }
    for point in cells(shape).filter(|&point| wrap(point) == point) {
        let holding = walls().filter(|&(axis, side, wall)| {
            equation.scheme() != Scheme::Cell && wall.b == 0.0 && point[axis] == side * counts[axis]
        });
        let mut given: Vec<f64> =
            holding.map(|(axis, side, wall)| wall_value(axis, side, point) / wall.a).collect();
        let unknown =
            || place(equation.grid().extents(), [0, 1, 2].map(|a| lines[a].unknown_at(point[a]).unwrap()));
        if given.is_empty() && equation.fixed.as_ref().is_some_and(|mask| mask[unknown()]) {
            given.push(at(&load.fixed, point));
        }
        if !given.is_empty() {
            matrix[node(point)] = (0..size).map(|column| f64::from(column == node(point))).collect();
            right[node(point)] = given.iter().sum::<f64>() / given.len() as f64;
        }
    }
    let solution = eliminate(matrix, right);
    cells(shape).map(|point| solution[node(point)]).collect()
}

#[test]
fn random_problems_agree_with_a_textbook_assembly() {
    for seed in 0..600 {
        let (equation, load) = random_problem(seed);
        let (found, expected) = (solve(&equation, &load), textbook(&equation, &load));
        // Values are of order one, and condition numbers below 1e4.
        let agree = found.iter().zip(&expected).all(|(found, expected)| (found - expected).abs() < 1e-10);
        assert!(agree, "seed {seed}, {:?}:\n{found:?}\n{expected:?}", equation.lines);
    }
}
