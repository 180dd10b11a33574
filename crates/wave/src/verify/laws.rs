//! Laws that hold on any grid, however coarse.

use fieldsmith_device::DeviceError;
use fieldsmith_kernel::{Axis, Field};
use fieldsmith_study::{Context, Error, worst};

use super::{load, misfit, simulate};
use crate::Simulation;
use crate::medium::face_buoyancies;

/// Steel, a soft solid, water and a void, in a box whose sides the caller chooses.
const MIXTURE: &str = r#"
duration = "12 us"
signal.frequency = "1 MHz"
grid = { x = [0, "6 mm"], z = [0, "5 mm"], spacing = "0.125 mm" }
materials.soft = { density = 1200, vp = 2700, vs = 1400 }

[geometry]
background = "steel"
shapes = [
  { shape = "polygon", vertices = [[0, "2 mm"], ["6 mm", "4 mm"], ["6 mm", "5 mm"], [0, "5 mm"]], material = "soft" },
  { shape = "box", x = ["3 mm", "5 mm"], z = ["1 mm", "3.5 mm"], material = "water" },
  { shape = "box", x = ["1 mm", "2 mm"], z = ["2 mm", "3 mm"], material = "vacuum" },
]
"#;

/// Runs through y in 3-D.
fn position(dimensions: usize, [x, y, z]: [f64; 3]) -> String {
    if dimensions == 3 { format!("[{x:e}, {y:e}, {z:e}]") } else { format!("[{x:e}, {z:e}]") }
}

fn mixture(
    dimensions: usize,
    order: u32,
    assignments: &[&str],
    context: &Context,
) -> Result<Simulation, Error> {
    let depth: &[&str] = if dimensions == 3 { &["grid.y=[0, 2e-3]"] } else { &[] };
    load(MIXTURE, &[assignments, depth, &[&format!("grid.order={order}")]].concat(), context)
}

/// How much a trace changes when a force and a receiver, off the grid, change places in a lossy mixture.
pub fn reciprocity_error(dimensions: usize, order: u32, context: &Context) -> Result<f64, Error> {
    let on_surface = (position(dimensions, [0.93e-3, 0.52e-3, 0.0]), "vx", [1.0, 0.0, 0.0]);
    let buried = (position(dimensions, [4.41e-3, 1.37e-3, 4.28e-3]), "vz", [0.0, 0.0, 1.0]);
    let mut traces = Vec::new();
    for ((from, _, direction), (to, field, _)) in [(&on_surface, &buried), (&buried, &on_surface)] {
        let direction = position(dimensions, *direction);
        let assignments = [
            "boundaries = { default = 'free' }",
            "materials.soft.eta_mu=1.5",
            &format!("sources=[{{ kind = 'force', position = {from}, direction = {direction} }}]"),
            &format!("receivers=[{{ field = '{field}', position = {to} }}]"),
        ];
        traces.extend(mixture(dimensions, order, &assignments, context)?.finish(context)?.columns);
    }
    Ok(misfit(&traces[0].values, &traces[1].values))
}

/// Relative errors in the energy of a lossless mixture in a box with free sides.
#[derive(Clone, Copy, Debug)]
pub struct Energy {
    /// Between the energy just after a force has acted, and the work that it did.
    pub imbalance: f64,
    /// The largest change over the 5000 steps after that.
    pub drift: f64,
}

/// Measures [`Energy`].
pub fn energy(dimensions: usize, order: u32, context: &Context) -> Result<Energy, Error> {
    let (place, down) =
        (position(dimensions, [2.53e-3, 0.8e-3, 0.71e-3]), position(dimensions, [0.0, 0.0, 1.0]));
    let assignments = [
        "boundaries = { default = 'free' }",
        "duration=3e-6",
        &format!("sources=[{{ kind = 'force', position = {place}, direction = {down} }}]"),
        &format!("receivers=[{{ field = 'vz', position = {place} }}]"),
    ];
    let mut simulation = mixture(dimensions, order, &assignments, context)?;
    let (traces, time_step) = (simulation.finish(context)?, simulation.time_step());
    // The force at a whole step works on the mean of the velocities half a step before and after.
    let force = |step: usize| {
        let phase = (std::f64::consts::PI * (1e6 * step as f64 * time_step - 1.5)).powi(2);
        (1.0 - 2.0 * phase) * (-phase).exp()
    };
    let velocities = (1..).zip(traces.columns[0].values.windows(2));
    let work: f64 = velocities.map(|(step, pair)| force(step) * 0.5 * (pair[0] + pair[1]) * time_step).sum();

    let first = energy_over_a_step(&mut simulation, context)?;
    let mut changes = Vec::new();
    for _ in 0..5 {
        simulation.advance(999, context)?;
        changes.push(energy_over_a_step(&mut simulation, context)? / first - 1.0);
    }
    Ok(Energy { imbalance: (first / work - 1.0).abs(), drift: worst(changes) })
}

/// The energy that leapfrog conserves. With v- and v+ the velocities before and after a step, the elastic
/// force is m (v+ - v-) / dt, so E = sum over faces of m (v- v+ - u (v+ - v-) / dt) / 2.
fn energy_over_a_step(simulation: &mut Simulation, context: &Context) -> Result<f64, Error> {
    let read = |simulation: &Simulation, fields: &[Field]| -> Result<Vec<f64>, DeviceError> {
        let depths = 0..simulation.model.mesh.grid.extents()[Axis::Z.index()];
        let planes = fields
            .iter()
            .flat_map(|&field| depths.clone().map(move |z| simulation.machine.read_plane(field, z)));
        Ok(planes.collect::<Result<Vec<_>, _>>()?.concat())
    };
    let storage = &simulation.equations.storage;
    let [u, v] =
        [&storage.displacement, &storage.velocity].map(|vector| Vec::from_iter(vector.values().copied()));
    let (displacement, before) = (read(simulation, &u)?, read(simulation, &v)?);
    simulation.advance(1, context)?;
    let after = read(simulation, &v)?;

    let (mesh, unit) = (&simulation.model.mesh, simulation.model.drive.velocity_unit);
    let [_, height, depth] = mesh.grid.extents();
    let rows = mesh.axes().iter().flat_map(|&axis| (0..height * depth).map(move |row| (axis, row)));
    let buoyancies = rows.flat_map(|(axis, row)| face_buoyancies(mesh, axis, row % height, row / height));
    let terms = buoyancies.enumerate().filter(|&(_, buoyancy)| buoyancy > 0.0).map(|(face, buoyancy)| {
        (before[face] * after[face] - displacement[face] * (after[face] - before[face])) / buoyancy
    });
    Ok(0.5 * mesh.cell_volume() * unit * unit * terms.sum::<f64>())
}

/// The echo of a plane P wave in steel from one kind of side, over the wave itself. Its answer is the same
/// run with the sides too far away to echo.
pub fn echo_of_absorbers(side: &str, cells_per_wavelength: f64, context: &Context) -> Result<f64, Error> {
    const COLUMN: &str = r#"
        duration = "14 us"
        signal.frequency = "1 MHz"
        geometry.background = "steel"
        boundaries = { x_min = "periodic", x_max = "periodic" }
        sources = [{ kind = "explosion_plane", position = [0, 0] }]
        receivers = [{ field = "vz", position = [0, "3 mm"] }]
    "#;
    let spacing = 5.9e-3 / cells_per_wavelength;
    let trace = |wavelengths: f64| {
        let (width, reach) = (4.0 * spacing, wavelengths * 5.9e-3);
        let grid =
            format!("grid={{ x = [0, {width:e}], z = [-{reach:e}, {reach:e}], spacing = {spacing:e} }}");
        let traces = simulate(COLUMN, &[&grid, &format!("boundaries.default={side}")], context)?;
        Ok::<_, Error>(traces.columns[0].values.clone())
    };
    // Both ends echo.
    Ok(misfit(&trace(1.0)?, &trace(8.0)?) / 2_f64.sqrt())
}
