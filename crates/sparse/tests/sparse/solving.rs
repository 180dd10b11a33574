//! Every method against exact answers and residuals formed on the host.

use fieldsmith_device::{Device, DeviceChoice, DeviceOptions, EngineOptions, Maps};
use fieldsmith_kernel::Precision;
use fieldsmith_sparse::{LinearSolver, Matrix, Method, Nodes, Options, SparseError};

use crate::elasticity::{Block, Model, all_maps, norm, wiggle};

const BEAM: [f64; 3] = [4.0, 1.0, 1.0];
const METHODS: [Method; 2] = [Method::Direct, Method::Multigrid];

fn forced(method: Method) -> Options {
    Options { method, ..Options::default() }
}

/// The iterations to 1e-8 under the block's weight, after checking the residual.
fn iterations(model: &mut Model, block: &Block) -> usize {
    let (report, motion) = model.solve(&block.weight(), 1e-8);
    // The recurrence drifts from the true residual by rounding, far below the tolerance.
    let residual = block.residual(&block.weight(), &motion);
    assert!(report.converged && residual < 1.1e-8, "{report:?}, {residual}");
    report.iterations
}

fn multigrid_iterations(maps: &Maps, block: &Block) -> usize {
    iterations(&mut Model::new(maps, block, &forced(Method::Multigrid)), block)
}

#[test]
fn a_bar_on_rollers_stretches_uniformly() {
    for (maps, degree) in all_maps().iter().flat_map(|maps| [(maps, 1), (maps, 2)]) {
        let mut block = Block::new([12 / degree, 4 / degree, 4 / degree], BEAM, degree, 0.3);
        block.fixed = block.positions.iter().map(|position| position.map(|x| x == 0.0)).collect();
        let exact: Vec<f64> = block.positions.iter().flat_map(|&[x, y, z]| [x, -0.3 * y, -0.3 * z]).collect();
        // A unit traction on the end, by the weights of the trapezoidal rule or Simpson's.
        let rule = if degree == 1 { [1.5, 3.0, 3.0, 3.0, 1.5] } else { [1.0, 4.0, 2.0, 4.0, 1.0] };
        let share = |y: f64| rule[(4.0 * y) as usize] / 12.0;
        let pull = |&[x, y, z]: &[f64; 3]| [if x == 4.0 { share(y) * share(z) } else { 0.0 }, 0.0, 0.0];
        let load: Vec<f64> = block.positions.iter().flat_map(pull).collect();
        for method in METHODS {
            let (report, motion) = Model::new(maps, &block, &forced(method)).solve(&load, 1e-12);
            assert!(report.converged && !report.indefinite && report.method == method, "{report:?}");
            // The tolerance times a condition number of about 1e4.
            let error = norm(motion.iter().zip(&exact).map(|(a, b)| a - b)) / norm(exact.iter().copied());
            assert!(error < 1e-8, "{method:?}: {error}");
        }
    }
}

#[test]
fn multigrid_needs_few_iterations_at_any_size() {
    let maps = &all_maps()[0];
    let counts = [(4, 1), (12, 1), (2, 2), (5, 2)]
        .map(|(n, degree)| multigrid_iterations(maps, &Block::new([4 * n, n, n], BEAM, degree, 0.3)));
    // Block Jacobi alone needs hundreds, and multigrid without rotations three times these.
    assert!(counts.iter().all(|&count| count <= 25), "{counts:?}");
}

#[test]
fn multigrid_copes_with_stiff_inclusions_and_any_units() {
    let maps = &all_maps()[0];
    let mut block = Block::new([24, 6, 6], BEAM.map(|side| side * 1e-6), 1, 0.3);
    block.moduli =
        (0..block.moduli.len()).map(|cell| if cell % 24 / 4 % 2 == 0 { 2e11 } else { 2e8 }).collect();
    let (report, motion) = Model::new(maps, &block, &forced(Method::Multigrid)).solve(&block.weight(), 1e-6);
    assert!(report.iterations <= 40 && block.residual(&block.weight(), &motion) < 1.1e-6, "{report:?}");
}

#[test]
fn unsymmetric_systems_are_solved() {
    let mut block = Block::new([12, 4, 4], BEAM, 1, 0.3);
    block.symmetric = false;
    for (index, entry) in block.stiffness.iter_mut().enumerate() {
        *entry += 1e-5 * (wiggle(index) - wiggle(index % 24 * 24 + index / 24));
    }
    for maps in all_maps() {
        for method in METHODS {
            assert!((2..40).contains(&iterations(&mut Model::new(&maps, &block, &forced(method)), &block)));
        }
    }
}

#[test]
fn an_indefinite_matrix_is_reported() {
    let maps = &all_maps()[0];
    let mut block = Block::new([12, 4, 4], BEAM, 1, 0.3);
    // Inertia above the first resonance.
    (0..24).for_each(|k| block.stiffness[25 * k] -= 1e-4);
    let (report, motion) = Model::new(maps, &block, &forced(Method::Direct)).solve(&block.weight(), 1e-8);
    assert!(
        report.indefinite && report.converged && block.residual(&block.weight(), &motion) < 1e-8,
        "{report:?}"
    );
    let (report, motion) = Model::new(maps, &block, &forced(Method::Multigrid)).solve(&block.weight(), 1e-8);
    assert!(report.indefinite && !report.converged, "{report:?}");
    assert!(motion.iter().zip(block.weight()).map(|(u, f)| u * f).sum::<f64>() > 0.0, "it is no descent");
}

#[test]
fn a_zero_diagonal_is_solved_with_pivots() {
    let mut block = Block::new([2, 1, 1], BEAM, 1, 0.3);
    block.stiffness =
        (0..576).map(|k| if k % 25 == 0 { 0.0 } else { wiggle(k) + wiggle(k % 24 * 24 + k / 24) }).collect();
    iterations(&mut Model::new(&all_maps()[0], &block, &forced(Method::Direct)), &block);
}

#[test]
fn degenerate_systems_give_finite_answers() {
    let maps = &all_maps()[0];
    for method in METHODS {
        let mut block = Block::new([2, 1, 1], BEAM, 1, 0.3);
        let mut model = Model::new(maps, &block, &forced(method));
        for (load, converges) in [(0.0, true), (f64::NAN, false)] {
            let (report, motion) = model.solve(&[load; 36], 1e-8);
            assert_eq!((report.converged, motion), (converges, vec![0.0; 36]), "{method:?}");
        }
        for modulus in [0.0, f64::NAN] {
            block.moduli.fill(modulus);
            let (report, motion) = Model::new(maps, &block, &forced(method)).solve(&block.weight(), 1e-8);
            assert_eq!((report.converged, motion), (false, vec![0.0; 36]), "{method:?}, {modulus}");
        }
        block.fixed.fill([true; 3]);
        let (report, motion) = Model::new(maps, &block, &forced(method)).solve(&block.weight(), 1e-8);
        assert_eq!((report.converged, motion), (true, vec![0.0; 36]), "{method:?}");
    }
}

#[test]
fn a_changed_matrix_is_followed() {
    let maps = &all_maps()[0];
    for method in METHODS {
        let mut block = Block::new([16, 4, 4], BEAM, 1, 0.3);
        let mut model = Model::new(maps, &block, &forced(method));
        let first = iterations(&mut model, &block);
        // A change that the old coarse levels survive, and one that they do not.
        for (contrast, bound) in [(1.1_f64, first + 3), (100.0, 4 * first)] {
            block.moduli = (0..block.moduli.len())
                .map(|cell| contrast.powf((cell % 16) as f64 / 15.0).recip())
                .collect();
            block.assemble(&model.assembly);
            model.solver.update(&block.positions);
            let count = iterations(&mut model, &block);
            assert!(count <= bound, "{method:?}: {count} after {first}");
        }
    }
}

#[test]
fn a_body_that_has_turned_gets_new_rigid_motions() {
    let mut block = Block::new([16, 4, 4], BEAM, 1, 0.3);
    let mut model = Model::new(&all_maps()[0], &block, &forced(Method::Multigrid));
    let first = iterations(&mut model, &block);
    // A third of a turn about the diagonal takes each axis to the next.
    block.positions.iter_mut().for_each(|position| position.rotate_right(1));
    let before = |component: usize| component / 3 * 3 + (component + 2) % 3;
    block.stiffness = (0..576).map(|k| block.stiffness[24 * before(k / 24) + before(k % 24)]).collect();
    block.assemble(&model.assembly);
    model.solver.update(&block.positions);
    // The same problem, but for the direction of its load.
    assert!(iterations(&mut model, &block) <= first + 2);
}

#[test]
fn the_choice_follows_size_material_and_memory() {
    let maps = &all_maps()[0];
    let choose = |n: usize, options: Options| {
        let block = Block::new([n; 3], [1.0; 3], 1, 0.3);
        let matrix = Matrix::new(maps, block.positions.len(), &[block.elements()]).unwrap();
        let nodes = Nodes { positions: &block.positions, fixed: &block.fixed, parents: &[] };
        LinearSolver::new(&matrix, &nodes, &options).map(|solver| solver.method())
    };
    let rubber = Options { nearly_incompressible: true, ..Options::default() };
    let cramped = Options { factor_memory: Some(1000), ..rubber };
    assert_eq!(choose(6, Options::default()).unwrap(), Method::Direct);
    assert_eq!(choose(17, Options::default()).unwrap(), Method::Multigrid);
    assert_eq!(choose(17, rubber).unwrap(), Method::Direct);
    assert_eq!(choose(6, cramped).unwrap(), Method::Multigrid);
    assert!(matches!(
        choose(6, Options { method: Method::Direct, ..cramped }),
        Err(SparseError::TooLarge(_))
    ));
}

#[test]
fn a_stalled_iteration_falls_back_on_the_factor() {
    // Nearly incompressible, which the solver is not told.
    let block = Block::new([17; 3], [1.0; 3], 1, 0.4999);
    let mut model = Model::new(&all_maps()[0], &block, &Options::default());
    assert_eq!(model.solver.method(), Method::Multigrid);
    assert!(iterations(&mut model, &block) >= 100);
    assert_eq!(model.solver.method(), Method::Direct);
}

#[test]
fn a_new_solver_that_relives_the_past_gives_the_same_bits() {
    let maps = &all_maps()[0];
    // The first reuses coarse levels and then replaces them, and the second falls back on a factor.
    let courses = [
        ([16, 4, 4], 0.3, forced(Method::Multigrid), &[1.0, 1.1, 1.2, 100.0, 110.0][..]),
        ([17; 3], 0.4999, Options::default(), &[1.0, 1.1]),
    ];
    for (cells, poisson, options, contrasts) in courses {
        let block_at = |number: u64| {
            let mut block = Block::new(cells, cells.map(|count| count as f64), 1, poisson);
            let contrast: f64 = contrasts[number as usize];
            block
                .moduli
                .iter_mut()
                .enumerate()
                .for_each(|(cell, modulus)| *modulus /= contrast.powf((cell % 16) as f64 / 15.0));
            block
        };
        let step = |model: &mut Model, number: u64| {
            let block = block_at(number);
            block.assemble(&model.assembly);
            assert_eq!(model.solver.update(&block.positions), number);
            let (report, motion) = model.solve(&block.weight(), 1e-6);
            (report.method, report.iterations, motion)
        };
        let mut unbroken = Model::new(maps, &block_at(0), &options);
        step(&mut unbroken, 0);
        for number in 1..contrasts.len() as u64 {
            let mut resumed = Model::new(maps, &block_at(0), &options);
            let assemble = |number| {
                let block = block_at(number);
                block.assemble(&resumed.assembly);
                Ok(block.positions)
            };
            resumed.solver.relive(&unbroken.solver.past(), assemble, &|| false).unwrap();
            assert!(step(&mut resumed, number) == step(&mut unbroken, number), "{cells:?} at {number}");
        }
    }
}

#[test]
fn a_solve_can_be_cancelled() {
    let block = Block::new([12, 4, 4], BEAM, 1, 0.3);
    let mut model = Model::new(&all_maps()[0], &block, &forced(Method::Multigrid));
    model.load.write(&block.weight()).unwrap();
    for patience in [2, 6] {
        let asked = std::cell::Cell::new(0);
        let cancelled = || asked.replace(asked.get() + 1) >= patience - 1;
        let result = model.solver.solve(&model.load, &model.solution, 1e-8, &cancelled);
        assert!(matches!(result, Err(SparseError::Cancelled)) && asked.get() == patience);
    }
    iterations(&mut model, &block);
}

#[test]
fn threads_do_not_change_the_bits() {
    let block = Block::new([24, 7, 7], BEAM, 1, 0.3);
    for method in METHODS {
        let [one, three] = [1, 3].map(|threads| {
            let device = Device::open(DeviceChoice::Cpu, &DeviceOptions { threads: Some(threads) }).unwrap();
            rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| {
                let maps = Maps::new(&device, Precision::F64, &EngineOptions::default());
                Model::new(&maps, &block, &forced(method)).solve(&block.weight(), 1e-6).1
            })
        });
        assert!(one == three, "{method:?}");
    }
}
