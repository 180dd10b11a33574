//! The element routines of St. Venant-Kirchhoff on a 4 × 1 × 1 beam with a fixed, smooth displacement.

use fieldsmith_device::{Call, Device, DeviceArray, EngineOptions, Maps, Schedule, Tuning};
use fieldsmith_formats::mesh::{Mesh, Shape};
use fieldsmith_kernel::Precision;
use fieldsmith_kernel::map::Order;
use fieldsmith_solid::element::{Cells, Routines};
use fieldsmith_solid::material::Material;
use fieldsmith_sparse::{Elements, Scatter};
use fieldsmith_study::{Diagnostic, Error};
use serde_json::json;

use super::measure::median_seconds;
use super::output::{Figure, Output, describe_kernels, rounded};

/// The elements, with the cells across the beam on a CPU and on a GPU.
pub const ELEMENTS: [(Shape, [usize; 2]); 3] =
    [(Shape::Hex8, [20, 48]), (Shape::Tet10, [10, 24]), (Shape::Tet4, [16, 48])];

/// One kernel a stage, all stages in one thread, and whatever the tuner finds, unless schedules were asked for.
pub fn ways(asked: Vec<EngineOptions>) -> Vec<(String, EngineOptions)> {
    let [options @ EngineOptions { schedule: None, .. }] = &asked[..] else {
        return asked
            .into_iter()
            .map(|options| (options.schedule.clone().unwrap_or_default().to_string(), options))
            .collect();
    };
    let fused = "map,cuts=0,team=1".parse().expect("the schedule is valid");
    let ways = [("per stage", Some(Schedule::Direct)), ("fused", Some(fused)), ("tuned", None)];
    let way = |(name, schedule): (&str, Option<Schedule>)| {
        let tuning = if schedule.is_none() { Tuning::Full } else { Tuning::Off };
        (name.to_owned(), EngineOptions { schedule, tuning, ..options.clone() })
    };
    ways.map(way).into()
}

/// Times the force, the tangent action and the stiffness under some options.
pub fn time(
    device: &Device,
    (shape, across): (Shape, usize),
    precision: Precision,
    (way, options): &(String, EngineOptions),
    output: &Output,
) -> Result<(), Error> {
    let mesh = Mesh::cuboid(shape, [4 * across, across, across], [[0.0, 4.0], [0.0, 1.0], [0.0, 1.0]]);
    let mesh = mesh.map_err(|cause| Diagnostic::error(cause.to_string()))?;
    let maps = Maps::new(device, precision, options);
    let vector = |name, value: fn([f64; 3]) -> [f64; 3]| {
        let array = maps.reals(name, mesh.points.len(), 3, Order::Rows)?;
        array.write(&mesh.points.iter().copied().flat_map(value).collect::<Vec<_>>()).map(|()| array)
    };
    let positions = vector("positions", |point| point)?;
    let displacement = vector("displacement", |[x, y, z]| {
        [y + 2.0 * x, z + 2.0 * y, x + 2.0 * z].map(|phase| 0.1 * phase.sin())
    })?;
    let rates = vector("rates", |[x, y, z]| [3.0 * z + x, 3.0 * x + y, 3.0 * y + z].map(f64::cos))?;
    let sums = vector("sums", |_| [0.0; 3])?;

    let (connectivity, material) = (&mesh.blocks[0].nodes, Material::st_venant_kirchhoff(1000.0, 0.3));
    let cells = Cells { shape, connectivity, materials: &[&material], material_of: &[] };
    let routines = Routines::new(&maps, cells, &positions, &displacement)?;
    let elements = Elements { nodes_each: shape.nodes(), connectivity, symmetric: true };
    let forces = routines.buffer("forces", 3 * shape.nodes())?;
    let matrices = routines.buffer("matrices", elements.matrix_columns())?;
    // The scatter is the same however the element routine is scheduled.
    let plain = Maps::new(
        device,
        precision,
        &EngineOptions { schedule: None, tuning: Tuning::Off, ..options.clone() },
    );
    let scatter =
        Scatter::new(&plain, mesh.points.len(), &[elements]).and_then(|lists| lists.call(&[&forces], &sums));
    let scatter = scatter.map_err(Error::failed)?;

    let works = [
        ("force", routines.force(&forces, None)?, Some(&scatter)),
        ("action", routines.tangent_action(&rates, &forces)?, Some(&scatter)),
        ("stiffness", routines.stiffness(&matrices, None, None)?, None),
    ];
    for (work, routine, scatter) in works {
        let work = format!("{work} {} {precision}, {way}", shape.name());
        let calls: Vec<&Call> = [&routine].into_iter().chain(scatter).collect();
        if let Err(reason) = routine.tune(usize::MAX).and_then(|_| maps.compile(&calls)) {
            output.skip(&work, &options.schedule.clone().unwrap_or_default(), &reason);
            continue;
        }
        let seconds = |calls: &[&Call]| {
            median_seconds(|runs| {
                (0..runs).flat_map(|_| calls).try_for_each(|call| call.run())?;
                Ok(maps.wait()?)
            })
        };
        let whole = seconds(&calls)?;
        let plans = calls.iter().map(|call| call.describe()).collect::<Result<Vec<_>, _>>()?;
        let mut remarks = vec![
            ("seconds", rounded(whole)),
            ("launches", plans.iter().map(|plan| plan.kernels.len() as f64).sum()),
            ("bytes", rounded(plans.iter().map(|plan| plan.traffic_bytes as f64).sum())),
            (
                "norm",
                if scatter.is_some() { norm(&sums, |_| 1.0)? } else { matrix_norm(&matrices, &elements)? },
            ),
        ];
        if scatter.is_some() {
            remarks.push(("seconds_without_scatter", rounded(seconds(&[&routine])?)));
        }
        let plan = json!({ "schedule": plans[0].schedule.to_string(), "kernels": describe_kernels(&plans[0].kernels) });
        let (size, rate) = (vec![4 * across, across, across], routines.count() as f64 / whole / 1e6);
        output.figure(Figure {
            work,
            size,
            rate,
            unit: "Melement/s",
            remarks,
            details: Some(("plan", plan)),
        })?;
    }
    Ok(())
}

/// That of the whole matrices, in which each block above the diagonal has a mirror image.
fn matrix_norm(matrices: &DeviceArray, elements: &Elements) -> Result<f64, Error> {
    let mut copies = vec![2.0; matrices.columns()];
    (0..elements.nodes_each).for_each(|node| copies[elements.matrix_column(node, node)..][..9].fill(1.0));
    norm(matrices, |column| copies[column])
}

fn norm(array: &DeviceArray, weight: impl Fn(usize) -> f64) -> Result<f64, Error> {
    const ROWS: usize = 4096;
    let mut total = 0.0;
    for start in (0..array.rows()).step_by(ROWS) {
        for row in array.read_rows::<f64>(start..array.rows().min(start + ROWS))?.chunks(array.columns()) {
            total +=
                row.iter().enumerate().map(|(column, entry)| weight(column) * entry * entry).sum::<f64>();
        }
    }
    Ok(total.sqrt())
}
