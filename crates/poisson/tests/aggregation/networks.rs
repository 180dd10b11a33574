//! The linear solver on networks with known solutions.

use std::f64::consts::PI;

use fieldsmith_device::{Machine, testing};
use fieldsmith_kernel::{Axis, Cell, Grid, Precision, Program};
use fieldsmith_poisson::{
    Convergence, Hierarchy, Limits, Network, NetworkSolver, Stop, StoredNetwork, Unsolved, face_offsets,
};
use fieldsmith_study::testing::{assert_close, context};
use fieldsmith_study::{Context, Silent};

use crate::assert_iterations;

pub const LIMITS: Limits = Limits { tolerance: 1e-8, iterations: 200 };

pub struct Loaded<'a> {
    pub solver: NetworkSolver<&'a StoredNetwork>,
    pub machine: Machine,
}

impl<'a> Loaded<'a> {
    pub fn new(network: &'a StoredNetwork, context: &Context) -> Self {
        let hierarchy = Hierarchy::new(network).unwrap();
        println!("levels of {:?}", hierarchy.sizes());
        let trace = |t: &mut _| NetworkSolver::for_network(t, network, hierarchy);
        let (program, solver) = Program::trace(network.grid(), context.precision, trace).unwrap();
        let mut machine = Machine::new(context.device, program, &context.engine).unwrap();
        solver.load(&mut machine).unwrap();
        Self { solver, machine }
    }

    pub fn solve(
        &mut self,
        source: impl Fn(Cell) -> f64 + Sync,
        limits: Limits,
        context: &Context,
    ) -> Result<Convergence, Unsolved> {
        let fill =
            |[y, z]: [usize; 2], row: &mut [f64]| (0..row.len()).for_each(|x| row[x] = source([x, y, z]));
        self.machine.fill_field(self.solver.right_hand_side(), fill).unwrap();
        self.solver.solve(&mut self.machine, limits, context, "solving")
    }

    pub fn solution(&self) -> Vec<f64> {
        let planes = 0..self.machine.program().grid().extents()[2];
        planes.flat_map(|z| self.machine.read_plane(self.solver.solution(), z).unwrap()).collect()
    }
}

#[track_caller]
fn solve(
    network: &StoredNetwork,
    source: impl Fn(Cell) -> f64 + Sync,
    context: &Context,
) -> (Vec<f64>, Convergence) {
    let mut loaded = Loaded::new(network, context);
    let convergence =
        loaded.solve(source, LIMITS, context).unwrap_or_else(|unsolved| panic!("{}", unsolved.error));
    (loaded.solution(), convergence)
}

fn double() -> Context<'static> {
    context(Precision::F64)
}

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

/// A cube with u = 0 on its walls, in which a quarter of the blocks of 4³ cells have `contrast` times `unit`.
pub fn blocks(side: usize, contrast: f64, unit: f64) -> StoredNetwork {
    let conductivity = |cell: Cell| {
        let [x, y, z] = cell.map(|position| position as u32 / 4);
        let hash = x.wrapping_mul(73_856_093) ^ y.wrapping_mul(19_349_663) ^ z.wrapping_mul(83_492_791);
        let hash = (hash ^ hash >> 16).wrapping_mul(0x45D_9F3B);
        if (hash ^ hash >> 16) & 3 == 0 { contrast * unit } else { unit }
    };
    let walls =
        |cell: Cell| cell.iter().filter(|&&position| position == 0 || position == side - 1).count() as f64;
    let grid = Grid::new(&[side; 3]);
    let harmonic = |cell, _, other| 2.0 / (1.0 / conductivity(cell) + 1.0 / conductivity(other));
    StoredNetwork::new(grid, face_offsets(&grid), harmonic, |cell| 2.0 * walls(cell) * conductivity(cell))
}

/// The means are from sine transforms, or where hypre and PyAMG agree.
fn assert_blocks(
    side: usize,
    contrast: f64,
    unit: f64,
    exact_mean: f64,
    most_iterations: usize,
) -> Convergence {
    let (solution, convergence) =
        solve(&blocks(side, contrast, unit), |_| unit / (side * side) as f64, &double());
    let what = format!("{side}³ at contrast {contrast:e}");
    assert_close(&what, mean(&solution), exact_mean, 1e-7);
    assert_iterations(
        &format!("{what} to {:.1e}", convergence.residual()),
        convergence.iterations(),
        most_iterations,
    );
    convergence
}

#[test]
fn blocks_of_high_contrast_converge_in_any_unit() {
    for unit in [1.0, 1e-45, 1e30] {
        assert_eq!(assert_blocks(48, 1e6, unit, 0.003_044_996_595, 30).stop, Stop::Tolerance);
    }
}

#[test]
#[ignore = "two grids of a million cells"]
fn iterations_do_not_grow_with_the_grid() {
    // Rounding u in the good conductors leaves a residual near 1.7e-8.
    assert!(assert_blocks(96, 1e6, 1.0, 0.003_445_081_234, 30).residual() < 5e-8);
    assert_blocks(96, 1.0, 1.0, 0.020_182_461_023, 12);
}

#[test]
fn single_precision_stops_at_its_floor_with_a_good_answer() {
    let (network, source) = (blocks(24, 100.0, 1e-15), |_| 1e-15);
    let (single, convergence) = solve(&network, source, &context(Precision::F32));
    assert_eq!(convergence.stop, Stop::RoundingFloor);
    assert_iterations("f32", convergence.iterations(), 20);
    // The rounding of the conductances and of u is 6e-8, and mostly cancels in a mean.
    assert_close("f32", mean(&single), mean(&solve(&network, source, &double()).0), 1e-6);
}

fn dipole(source: Cell, sink: Cell, strength: f64) -> impl Fn(Cell) -> f64 + Sync {
    move |cell| strength * (f64::from(cell == source) - f64::from(cell == sink))
}

#[test]
fn neighbours_in_a_periodic_lattice_have_the_resistance_of_fosters_theorem() {
    let grid = Axis::ALL.into_iter().fold(Grid::new(&[37; 3]), Grid::periodic);
    let network = StoredNetwork::new(grid, face_offsets(&grid), |_, _, _| 1.0, |_| 0.0);
    let (solution, convergence) = solve(&network, dipole([0; 3], [36, 0, 0], 1.0), &double());
    assert_close("resistance", solution[0] - solution[36], (1.0 - 37_f64.powi(-3)) / 3.0, 1e-7);
    assert_iterations("periodic", convergence.iterations(), 20);
}

#[test]
fn a_closed_box_of_flat_cells_matches_cosine_transforms() {
    let (grid, spacing) = (Grid::new(&[67, 45, 31]), [1.0, 2.0, 0.05_f64]);
    let network = StoredNetwork::new(grid, face_offsets(&grid), |_, link, _| spacing[link].powi(-2), |_| 0.0);
    let (solution, convergence) = solve(&network, dipole([3, 4, 5], [60, 40, 27], 10.0), &double());
    let at = |[x, y, z]: Cell| solution[(z * 45 + y) * 67 + x] - mean(&solution);
    assert_close("source", at([3, 4, 5]), 1.122_676_102_9, 1e-7);
    assert_close("sink", at([60, 40, 27]), -1.071_135_603_0, 1e-7);
    assert_iterations("40:1 cells", convergence.iterations(), 20);
}

/// A periodic network with the same links everywhere has plane waves for eigenvectors.
fn assert_plane_waves(what: &str, grid: Grid, links: &[([i32; 3], f64)], ground: f64) {
    let grid = Axis::ALL.into_iter().fold(grid, Grid::periodic);
    let offsets = links.iter().map(|link| link.0).collect();
    let network = StoredNetwork::new(grid, offsets, |_, link, _| links[link].1, |_| ground);
    let extents @ [width, height, _] = grid.extents();
    let phase = |wave: [f64; 3], at: [f64; 3]| {
        (0..3).map(|axis| 2.0 * PI * wave[axis] * at[axis] / extents[axis] as f64).sum::<f64>()
    };
    let eigenvalue = |wave| {
        ground
            + links
                .iter()
                .map(|(offset, c)| 2.0 * c * (1.0 - phase(wave, offset.map(f64::from)).cos()))
                .sum::<f64>()
    };
    let waves = [[1.0, 0.0, 0.0], [0.0, 1.0, 1.0], [5.0, 3.0, 7.0]];
    let height_of = |wave, cell: Cell| phase(wave, cell.map(|position| position as f64)).cos();
    let source = |cell| waves.iter().map(|&wave| eigenvalue(wave) * height_of(wave, cell)).sum();
    let (solution, convergence) = solve(&network, source, &double());
    let shift = if ground == 0.0 { mean(&solution) } else { 0.0 };
    for (number, value) in solution.iter().enumerate() {
        let cell = [number % width, number / width % height, number / width / height];
        let exact: f64 = waves.iter().map(|&wave| height_of(wave, cell)).sum();
        // The residual of 1e-8, times the ratio of the waves' eigenvalues.
        assert!((value - shift - exact).abs() < 1e-5, "{what} at {cell:?}: {value} is not {exact}");
    }
    assert_iterations(what, convergence.iterations(), 20);
}

#[test]
fn trilinear_elements_converge_with_negative_conductances() {
    for spacing in [[1.0, 1.0, 1.0], [1.0, 1.0, 0.1_f64]] {
        let offsets = (14..27).map(|code| [code % 3 - 1, code / 3 % 3 - 1, code / 9 - 1]);
        // The stiffness is a sum over axes of a second difference along one, times the mass along the others.
        let conductance = |offset: [i32; 3]| {
            let factor = |axis: usize, along: usize| match (axis == along, offset[axis] == 0) {
                (true, is_centre) => spacing[axis].powi(-2) * if is_centre { 2.0 } else { -1.0 },
                (false, is_centre) => (if is_centre { 4.0 } else { 1.0 }) / 6.0,
            };
            -(0..3).map(|along| (0..3).map(|axis| factor(axis, along)).product::<f64>()).sum::<f64>()
        };
        let links: Vec<_> = offsets.map(|offset| (offset, conductance(offset))).collect();
        assert_plane_waves(&format!("elements of {spacing:?}"), Grid::new(&[25, 22, 31]), &links, 0.0);
    }
}

#[test]
fn any_shift_converges_and_a_large_one_needs_no_coarse_level() {
    for shift in [1e-3, 1.0, 1e3] {
        assert_plane_waves(
            &format!("shift {shift}"),
            Grid::new(&[101, 70]),
            &[([1, 0, 0], 1.0), ([0, 0, 1], 1.0)],
            shift,
        );
    }
    let grid = Grid::new(&[101, 70]);
    let network = StoredNetwork::new(grid, face_offsets(&grid), |_, _, _| 1.0, |_| 1e3);
    assert_eq!(Hierarchy::new(&network).unwrap().sizes(), [0]);
}

#[test]
fn thousands_of_floating_wires_are_each_solved() {
    // Wires of five cells along x, each followed by a cell that is not an unknown.
    let grid = Grid::new(&[60, 20, 20]);
    let conductance = |[x, y, z]: Cell| 1.0 + (x / 6 + 3 * y + 7 * z) as f64;
    let link = |cell: Cell, link, _| if link == 0 && cell[0] % 6 < 4 { conductance(cell) } else { 0.0 };
    let network = StoredNetwork::new(grid, face_offsets(&grid), link, |_| 0.0);
    let (solution, convergence) =
        solve(&network, |[x, ..]| f64::from(x % 6 == 0) - f64::from(x % 6 == 4), &double());
    for (wire, cells) in solution.chunks(6).enumerate() {
        let resistance = 4.0 / conductance([wire % 10 * 6, wire / 10 % 20, wire / 200]);
        // One wire could hold all of a residual of 1e-8 × √8000.
        assert!(
            ((cells[0] - cells[4]) / resistance - 1.0).abs() < 1e-5 && cells[5] == 0.0,
            "{wire}: {cells:?}"
        );
    }
    assert_iterations("wires", convergence.iterations(), 20);
}

#[test]
fn a_solve_starts_from_the_last_and_a_zero_source_gives_zero() {
    let (network, context) = (blocks(16, 1e3, 1.0), double());
    let mut loaded = Loaded::new(&network, &context);
    let mut iterations = |source: f64| loaded.solve(|_| source, LIMITS, &context).unwrap().iterations();
    let cold = iterations(1.0);
    assert_eq!(iterations(1.0), 0);
    assert!((1..cold / 2).contains(&iterations(1.000_001)));
    assert_eq!(iterations(0.0), 0);
    assert!(loaded.solution().iter().all(|&value| value == 0.0));
}

#[test]
#[ignore = "compiles for every device; .ci/run includes it"]
fn every_device_finds_the_same_solution() {
    let network = blocks(20, 1e4, 1.0);
    let (expected, _) = solve(&network, |_| 1.0, &double());
    for device in testing::devices().iter().filter(|device| device.info().has_f64) {
        let (solution, _) = solve(&network, |_| 1.0, &Context::new(device, Precision::F64, &Silent));
        // Devices may differ in subnormal numbers and in f32 division, and then agree to the tolerance.
        assert_close(&device.info().name, mean(&solution), mean(&expected), 1e-8);
    }
}
