//! Multigrid cycles, and whole solves of −∇·(k∇u) = 1 in a unit cube with u = 0 on its walls.

use std::sync::Arc;
use std::time::Instant;

use fieldsmith_device::{Device, EngineOptions, Machine};
use fieldsmith_kernel::{Precision, Program, Reduction, Type};
use fieldsmith_poisson::discrete::{Coefficient, Equation, Line, Load, Scheme, Wall, Walls};
use fieldsmith_poisson::{Cycle, Levels, Limits, Method, Network, Role, Separable, Setup, VCycle};
use fieldsmith_study::{Context, Diagnostic, Error, Silent};
use serde_json::json;

use super::measure::{fill_with_noise, median_seconds};
use super::output::{Figure, describe_kernels, rounded};

/// The residual factor is that of the last of these cycles, by when it has settled.
const SETTLING_CYCLES: usize = 10;

fn cube(cells: [usize; 3], scheme: Scheme) -> Equation {
    let walls = Walls::Ends([Wall::DIRICHLET; 2]);
    Equation::laplacian(&cells.map(|cells| Line { cells, start: 0.0, length: 1.0, scheme, walls }))
}

/// V(2,2) cycles in f32, each from the result of the one before, on a grid of so many vertices.
pub fn cycles(device: &Device, vertices: [usize; 3], options: &EngineOptions) -> Result<Figure, Error> {
    let equation = cube(vertices.map(|count| count - 1), Scheme::Vertex);
    let levels = Levels::new(&equation).map_err(Diagnostic::error)?;
    let traced = Program::trace(equation.grid(), Precision::F32, |t| {
        let cycle = VCycle::trace(t, levels, Role::Iteration);
        let (operator, squares) =
            (Separable::declare(t, &equation, Type::F32), t.table_of("squares", Type::F64, 1, 1));
        let norm = t.chain("norm", |c| {
            let residual = operator.apply(cycle.correction()).convert(Type::F64);
            c.reduce(squares, 0, Reduction::Sum, residual * residual);
        });
        (t.routine("cycle", cycle.chains_from_guess()), cycle, operator, squares, norm)
    });
    let (program, (routine, cycle, operator, squares, norm)) = traced.map_err(Error::failed)?;
    let mut machine = Machine::new(device, program, options)?;
    cycle.load(&mut machine)?;
    operator.load(&mut machine, &equation, 1.0)?;
    fill_with_noise(&mut machine, cycle.correction())?;
    machine.prepare_routine(routine, 0)?;

    // Without a source the error is the guess itself, and rounding sets no floor.
    let mut norms = [0.0; 2];
    for _ in 0..SETTLING_CYCLES {
        machine.run_routine(routine)?;
        machine.run(norm, 1)?;
        norms = [norms[1], machine.read_table::<f64>(squares)?[0].sqrt()];
    }
    fill_with_noise(&mut machine, cycle.residual())?;
    let seconds = median_seconds(|cycles| {
        (0..cycles).try_for_each(|_| machine.run_routine(routine))?;
        Ok(machine.wait()?)
    })?;
    let parts = machine.describe_routine(routine);
    let bytes: u64 = parts.iter().map(|part| part.traffic_bytes).sum();
    let plans = parts.iter().map(
        |part| json!({ "schedule": part.schedule.to_string(), "kernels": describe_kernels(&part.kernels) }),
    );
    Ok(Figure {
        work: "vcycle f32".into(),
        size: vertices.into(),
        rate: seconds.recip(),
        unit: "cycles/s",
        remarks: vec![
            ("residual_factor", rounded(norms[1] / norms[0])),
            ("bytes_per_point", rounded(bytes as f64 / equation.grid().cells() as f64)),
        ],
        details: Some(("plans", plans.collect())),
    })
}

/// k is `contrast` in a quarter of the blocks of 4³ cells, which are those of the peers' benchmarks.
fn blocks([width, height, depth]: [usize; 3], contrast: f64) -> Coefficient {
    let value = |cell: usize| {
        let [x, y, z] = [cell % width, cell / width % height, cell / width / height].map(|at| at as u32 / 4);
        let hash = x.wrapping_mul(73_856_093) ^ y.wrapping_mul(19_349_663) ^ z.wrapping_mul(83_492_791);
        let hash = (hash ^ (hash >> 16)).wrapping_mul(0x45D_9F3B);
        if (hash ^ (hash >> 16)) & 3 == 0 { contrast } else { 1.0 }
    };
    Coefficient::Varying(Arc::new((0..width * height * depth).map(value).collect()))
}

/// A solve to 1e-8 from zero, by the automatic method. Set-up is everything from the coefficients on, with the
/// kernels in the cache.
pub fn solve(
    device: &Device,
    cells: [usize; 3],
    contrast: Option<f64>,
    precision: Precision,
    options: &EngineOptions,
) -> Result<Figure, Error> {
    let mut equation = cube(cells, Scheme::Cell);
    if let Some(values) = contrast.map(|contrast| blocks(cells, contrast)) {
        equation.conductivity = [values.clone(), values.clone(), values];
    }
    let (equation, load) = (Arc::new(equation), Load::uniform(1.0));
    let (context, unknowns) = (Context::new(device, precision, &Silent), equation.grid().cells() as f64);
    let (mut runs, mut remarks) = (Vec::new(), Vec::new());
    // The first run compiles, and the median of the others counts.
    for run in 0..4 {
        let started = Instant::now();
        let setup = Setup::new(Arc::clone(&equation), Method::Auto, || Ok(()))?;
        let (program, solver) =
            Program::trace(equation.grid(), precision, |t| setup.trace(t)).map_err(Error::failed)?;
        let mut machine = Machine::new(device, program, options)?;
        solver.load(&mut machine)?;
        machine.fill_field(solver.right_hand_side(), |row, out| load.right_side(&equation, row, out))?;
        solver.prepare(&mut machine, 0)?;
        machine.wait()?;
        let setup_seconds = started.elapsed().as_secs_f64();
        let convergence =
            solver.solve(&mut machine, Limits { tolerance: 1e-8, iterations: 100 }, &context, "")?;
        if run > 0 {
            runs.push([started.elapsed().as_secs_f64(), setup_seconds]);
            continue;
        }
        let plane = |z| Ok(machine.read_plane::<f64>(solver.solution(), z)?.iter().sum::<f64>());
        remarks = vec![
            ("iterations", convergence.iterations() as f64),
            ("residual", rounded(convergence.residual())),
            ("mean", (0..cells[2]).map(plane).sum::<Result<f64, Error>>()? / unknowns),
            ("bytes_per_unknown", rounded(machine.memory_used() as f64 / unknowns)),
        ];
    }
    runs.sort_by(|a, b| a[0].total_cmp(&b[0]));
    let [total, setup] = runs[runs.len() / 2];
    remarks.extend([("setup_seconds", rounded(setup)), ("seconds_with_setup", rounded(total))]);
    let work = format!("{} {precision}", if contrast.is_some() { "contrast" } else { "poisson" });
    Ok(Figure {
        work,
        size: cells.into(),
        rate: unknowns / (total - setup) / 1e6,
        unit: "Munknown/s",
        remarks,
        details: None,
    })
}
