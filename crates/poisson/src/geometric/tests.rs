//! The right-hand sides come from the host's network, which shares no code with the tables of the levels.

use std::sync::Arc;

use fieldsmith_device::{Device, EngineOptions, Machine, testing};
use fieldsmith_kernel::{Precision, Program};
use fieldsmith_study::{Context, Silent};

use crate::discrete::{Coefficient, Equation, Line, Scheme, Wall, Walls};
use crate::network::{Network, neighbour};
use crate::{Limits, Method, Setup};

const HELD: Walls = Walls::Ends([Wall::DIRICHLET; 2]);
const CLOSED: Walls = Walls::Ends([Wall::NEUMANN; 2]);
const MIXED: Walls = Walls::Ends([Wall::NEUMANN, Wall { a: 2.0, b: 0.5 }]);
const HALF_HELD: Walls = Walls::Ends([Wall::DIRICHLET, Wall::NEUMANN]);

fn equation(scheme: Scheme, axes: &[(usize, f64, Walls)]) -> Equation {
    let line = |&(cells, length, walls)| Line { cells, start: 0.0, length, scheme, walls };
    Equation::laplacian(&axes.iter().map(line).collect::<Vec<_>>())
}

/// The same with a conductivity that varies smoothly by a factor of 50.
fn varying(mut equation: Equation) -> Equation {
    let [width, height, depth] = equation.lines.map(|line| line.cells);
    let wave = |cell: usize, cells: usize| (std::f64::consts::TAU * cell as f64 / cells as f64).cos();
    let value = |cell: usize| (wave(cell % width, width) + wave(cell / width / height, depth)).exp();
    let values = Coefficient::Varying(Arc::new((0..width * height * depth).map(value).collect()));
    equation.conductivity = [values.clone(), values.clone(), values];
    equation
}

fn apply(network: &Equation, u: &[f64]) -> Vec<f64> {
    let (grid, mut out) = (network.grid(), vec![0.0; u.len()]);
    let [width, height, depth] = grid.extents();
    let (number, mut row) = (|[x, y, z]: [usize; 3]| (z * height + y) * width + x, vec![0.0; width]);
    for [y, z] in (0..height * depth).map(|index| [index % height, index / height]) {
        network.ground([y, z], &mut row);
        (0..width).for_each(|x| out[number([x, y, z])] += row[x] * u[number([x, y, z])]);
        for (link, &offset) in network.offsets().iter().enumerate() {
            network.conductances(link, [y, z], &mut row);
            for (x, other) in (0..width).filter_map(|x| Some((x, neighbour(&grid, [x, y, z], offset)?))) {
                let [own, other] = [[x, y, z], other].map(number);
                out[own] += row[x] * (u[own] - u[other]);
                out[other] -= row[x] * (u[own] - u[other]);
            }
        }
    }
    out
}

/// Recovers noise on a ramp from its right-hand side, and returns the method and the residual history.
fn recover(device: &Device, equation: Equation, method: Method) -> (Method, Vec<f64>) {
    let (grid, mut random) = (equation.grid(), fastrand::Rng::with_seed(1));
    let [width, height, depth] = grid.extents();
    let exact: Vec<f64> =
        (0..grid.cells()).map(|cell| random.f64() + cell as f64 / grid.cells() as f64).collect();
    let (source, is_singular) =
        (apply(&equation, &exact), apply(&equation, &vec![1.0; grid.cells()]).iter().all(|&b| b == 0.0));
    let setup = Setup::new(Arc::new(equation), method, || Ok(())).unwrap();
    let method = setup.method();
    let (program, solver) = Program::trace(grid, Precision::F64, |t| setup.trace(t)).unwrap();
    let mut machine = Machine::new(device, program, &EngineOptions::default()).unwrap();
    solver.load(&mut machine).unwrap();
    let fill = |[y, z]: [usize; 2], row: &mut [f64]| {
        row.copy_from_slice(&source[(z * height + y) * width..][..width])
    };
    machine.fill_field(solver.right_hand_side(), fill).unwrap();
    let (limits, context) =
        (Limits { tolerance: 1e-11, iterations: 40 }, Context::new(device, Precision::F64, &Silent));
    let history = solver
        .solve(&mut machine, limits, &context, "")
        .unwrap_or_else(|stop| panic!("{}", stop.error))
        .history;

    let found = (0..depth).flat_map(|z| machine.read_plane::<f64>(solver.solution(), z).unwrap());
    let errors: Vec<f64> = found.zip(&exact).map(|(found, exact)| found - exact).collect();
    let level = if is_singular { errors[0] } else { 0.0 };
    let worst = errors.iter().map(|error| (error - level).abs()).fold(0.0, f64::max);
    // The tolerance, times a condition number of at most 1e5.
    assert!(worst < 1e-6, "off by {worst:e}");
    (method, history)
}

/// The geometric mean of the factors after the first iteration.
#[track_caller]
fn assert_converges(equation: Equation, method: Method, chosen: Method, most_factor: f64) {
    let (method, history) = recover(&testing::devices()[0], equation, method);
    let factor = (history[history.len() - 1] / history[1]).powf(1.0 / (history.len() - 2) as f64);
    println!("{} iterations of {method:?}, by {factor:.3} each", history.len() - 1);
    assert_eq!(method, chosen);
    assert!(factor <= most_factor, "the residual falls by {factor} an iteration");
}

// Limits of 0.1 are the factor asked of V(2,2) cycles. The others keep a solve to 1e-8 within 12 iterations.

#[test]
fn cycles_gain_a_digit_each_on_vertices() {
    for cells in [64, 67] {
        assert_converges(
            equation(Scheme::Vertex, &[(cells, 1.0, HELD); 3]),
            Method::VCycles,
            Method::VCycles,
            0.1,
        );
    }
}

#[test]
fn cycles_gain_a_digit_each_on_cells() {
    for cells in [64, 65] {
        assert_converges(
            equation(Scheme::Cell, &[(cells, 1.0, HELD); 3]),
            Method::VCycles,
            Method::VCycles,
            0.1,
        );
    }
}

#[test]
fn uniform_problems_converge_with_every_kind_of_wall() {
    let cells = equation(Scheme::Cell, &[(37, 1.0, Walls::Periodic), (20, 0.6, MIXED), (29, 0.8, CLOSED)]);
    assert_converges(cells, Method::Auto, Method::FullMultigrid, 0.2);
    let vertices =
        equation(Scheme::Vertex, &[(37, 1.0, MIXED), (22, 0.6, Walls::Periodic), (29, 0.8, HALF_HELD)]);
    assert_converges(vertices, Method::VCycles, Method::VCycles, 0.2);
}

#[test]
fn singular_problems_converge_in_stretched_cells() {
    let stretched = equation(Scheme::Cell, &[(67, 67.0, CLOSED), (45, 90.0, CLOSED), (31, 1.55, CLOSED)]);
    assert_converges(stretched, Method::VCycles, Method::VCycles, 0.2);
    let plane = equation(Scheme::Vertex, &[(201, 2.0, CLOSED), (96, 1.0, CLOSED)]);
    assert_converges(plane, Method::VCycles, Method::VCycles, 0.2);
}

#[test]
fn a_shift_and_tiny_units_change_nothing() {
    let mut plane = equation(Scheme::Cell, &[(128, 2e-6, Walls::Periodic), (64, 1e-6, HELD)]);
    plane.conductivity = [1e-15, 1e-15, 3e-15].map(Coefficient::Uniform);
    plane.shift = Coefficient::Uniform(0.5);
    assert_converges(plane, Method::Auto, Method::FullMultigrid, 0.1);
}

#[test]
fn smooth_coefficients_and_elements_take_conjugate_gradients() {
    let axes = [(33, 1.0, HELD), (26, 0.8, Walls::Periodic), (21, 0.6, MIXED)];
    assert_converges(varying(equation(Scheme::Cell, &axes)), Method::Auto, Method::MultigridCg, 0.2);
    assert_converges(equation(Scheme::Trilinear, &axes), Method::Auto, Method::MultigridCg, 0.2);
}

#[test]
fn a_grid_of_a_few_cells_is_solved_at_once() {
    let tiny =
        equation(Scheme::Cell, &[(2, 1.0, Walls::Periodic), (1, 1.0, Walls::Periodic), (5, 1.0, MIXED)]);
    let (_, history) = recover(&testing::devices()[0], tiny, Method::Auto);
    // The inverse is held in f32, and each refinement gains its six digits.
    assert!(history.len() <= 3, "{history:?}");
}

#[test]
fn every_device_takes_the_same_iterations() {
    let plane = || equation(Scheme::Cell, &[(64, 1.0, CLOSED), (64, 1.0, HELD)]);
    let histories: Vec<_> =
        testing::devices().iter().map(|device| recover(device, plane(), Method::VCycles).1).collect();
    assert!(histories.iter().all(|history| *history == histories[0]), "{histories:?}");
}

#[test]
fn jumps_zeros_and_thin_plates_go_to_aggregation() {
    let choose =
        |equation, method| Setup::new(Arc::new(equation), method, || Ok(())).map(|setup| setup.method());
    let layered = |poor: f64| {
        let mut equation = equation(Scheme::Cell, &[(16, 1.0, HELD); 2]);
        equation.conductivity[0] = Coefficient::Varying(Arc::new(
            (0..256).map(|cell| if cell < 128 { 1.0 } else { poor }).collect(),
        ));
        equation
    };
    assert_eq!(choose(layered(0.5), Method::Auto).unwrap(), Method::MultigridCg);
    assert_eq!(choose(layered(0.01), Method::Auto).unwrap(), Method::Aggregation);
    assert!(choose(layered(0.0), Method::VCycles).is_err());
    let plate = equation(Scheme::Vertex, &[(200, 1.0, HELD), (1, 1e-4, CLOSED)]);
    assert_eq!(choose(plate, Method::Auto).unwrap(), Method::Aggregation);
}
