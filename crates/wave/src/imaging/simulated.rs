//! The capture of a case's own array: its images, and its exports.

use fieldsmith_formats::capture::{ArrayElement, Capture, Coupling, MOST_SAMPLES};
use fieldsmith_kernel::Axis;
use fieldsmith_study::units::Time;
use fieldsmith_study::{Context, Diagnostic, Error, Results};

use super::export;
use super::plan::{Plan, Setting};
use super::surface::{Point, Surface};
use crate::case::{WaveKind, inapplicable};
use crate::mesh::{Mesh, Place};
use crate::model::Model;
use crate::output::Records;
use crate::transducers::Array;

/// The columns of cells that are searched for the back wall.
const SOUNDINGS: usize = 33;

pub struct ArrayImaging {
    /// Without samples, until the shots have run.
    capture: Capture,
    plan: Option<Plan>,
}

impl ArrayImaging {
    /// Nothing, if the case asks for neither images nor a file of its capture.
    pub fn new(model: &mut Model, records: &Records, context: &Context) -> Result<Option<Self>, Diagnostic> {
        let is_exported = !model.case.output.capture.is_empty();
        let key = match model.case.imaging {
            Some(_) => "imaging",
            None if is_exported => "output.capture",
            None => return Ok(None),
        };
        let Some(array) = model.shots.array.as_ref().filter(|array| array.laws.is_empty()) else {
            return Err(Diagnostic::error(format!("`{key}` needs a full matrix capture"))
                .at_key(key, "the case simulates none")
                .help("give it an `[array]` with `capture = \"full_matrix\"`"));
        };
        let (mesh, samples) = (&model.mesh, records.sampling.samples);
        if array.elements.len().pow(2) * samples >= MOST_SAMPLES - 1000 {
            let error = Diagnostic::error("the capture would be past the limit of 2²⁹ samples");
            return Err(error.at_key(key, "").help("give an `output.sample_rate` that needs fewer"));
        }
        let mut capture = without_samples(array, mesh, records, model.shots.time_zero());
        let Some(keys) = &mut model.case.imaging else { return Ok(Some(Self { capture, plan: None })) };
        inapplicable(keys.coupling.is_some(), "imaging.coupling", "the case's own wedge or fluid is used")?;
        inapplicable(keys.y.is_some() && mesh.axes().len() == 2, "imaging.y", "the case is 2-D")?;
        let specimen = &mesh.palette[array.path.materials[1]];
        if specimen.orthotropy.is_some() && keys.vp.or(keys.vs).is_none() {
            let warning = Diagnostic::warning(format!("the images take {} to be isotropic", specimen.name));
            let label = "they use its fastest P wave and its slowest S wave";
            context.warn(warning.at_key("imaging", label).help("set `imaging.vp` or `imaging.vs`"));
        }
        let setting = Setting {
            samples,
            thickness: back_wall(mesh, &Surface::of(&capture)),
            extent: Some([Axis::X, Axis::Z].map(|axis| mesh.domain.extent[axis.index()])),
            sends_shear: model.case.array.as_ref().is_some_and(|array| array.wave == Some(WaveKind::Shear)),
        };
        let plan = Plan::new(keys, &mut capture, setting, context)?;
        if !is_exported {
            plan.refuse_idle_speeds(keys)?;
        }
        Ok(Some(Self { capture, plan: Some(plan) }))
    }

    pub fn describe(&self, results: &mut Results) {
        self.plan.iter().for_each(|plan| plan.describe(&self.capture, results));
    }

    /// Takes the traces of every shot.
    pub fn run(
        self,
        model: &Model,
        records: &Records,
        context: &Context,
        results: &mut Results,
    ) -> Result<(), Error> {
        let Self { mut capture, plan } = self;
        capture.samples = capture
            .pairs
            .iter()
            .map(|&[shot, element]| records.trace(shot, element))
            .collect::<Vec<_>>()
            .concat();
        export(&capture, &model.case.output.capture, results)?;
        let Some(plan) = plan else { return Ok(()) };
        let (images, spent) = plan.images(&capture, context)?;
        let mesh = &model.mesh;
        let materials = |y: f64, z: f64, xs: &[f64]| {
            let [_, y, z] = cell_at(mesh, [0.0, y, z]);
            // A row starts one cell before the grid.
            let row = mesh.row(y, z);
            xs.iter().map(|&x| row[((mesh.to_cells(Axis::X, x) + 1.0) as usize).min(row.len() - 1)]).collect()
        };
        plan.save(&images, Some(&materials), context, results)?;
        results.row("Imaging took", Time(spent.setup_seconds + spent.compile_seconds + spent.solve_seconds));
        Ok(())
    }
}

fn cell_at(mesh: &Mesh, point: Point) -> Place {
    let along = |axis: Axis| mesh.to_cells(axis, point[axis.index()]).floor() as i64;
    Axis::ALL.map(|axis| if mesh.axes().contains(&axis) { along(axis) } else { 0 })
}

fn without_samples(array: &Array, mesh: &Mesh, records: &Records, time_zero: f64) -> Capture {
    let ([width, length], count) = (array.element_sizes, array.elements.len());
    let [outside, inside] = array.path.materials;
    // What an array in a fluid faces may be a small target, and then there is no surface to refract at.
    let interface = array.path.interface.filter(|surface| {
        let is_over_it = |(centre, _): &&(Point, Point)| {
            let mut below = [0, 1, 2].map(|axis| {
                surface.point[axis] + surface.along[axis] * (centre[axis] - array.elements[count / 2].0[axis])
            });
            below[surface.normal.index()] += 3.0 * mesh.spacing * surface.inward[surface.normal.index()];
            mesh.label(cell_at(mesh, below)) != outside
        };
        mesh.palette[outside].is_solid() || 2 * array.elements.iter().filter(is_over_it).count() > count
    });
    let specimen = &mesh.palette[if interface.is_some() { inside } else { outside }];
    Capture {
        elements: array
            .elements
            .iter()
            .map(|&(centre, normal)| ArrayElement { centre, normal, width, length })
            .collect(),
        pairs: (0..count * count).map(|trace| [trace / count, trace % count]).collect(),
        start_time: records.sampling.start,
        interval: records.sampling.interval,
        samples: Vec::new(),
        time_zero,
        centre_frequency: array.pulse.as_ref().map(|pulse| pulse.wavelet.frequency),
        vp: specimen.is_matter().then_some(specimen.vp),
        vs: specimen.is_solid().then_some(specimen.vs),
        coupling: interface.map(|surface| Coupling {
            speed: array.path.speeds[0],
            point: surface.point,
            normal: surface.inward,
        }),
    }
}

/// The depth at which the solid ends in most of the specimen, unless it runs on into an absorber.
fn back_wall(mesh: &Mesh, surface: &Surface) -> Option<f64> {
    let (origin, inward) = (surface.global([0.0; 3]), surface.inward());
    let normal =
        Axis::ALL.into_iter().find(|axis| surface.is_flat && inward[axis.index()].abs() > 1.0 - 1e-9)?;
    let (along, is_rising) = (mesh.axes_across(normal)[0].index(), inward[normal.index()] > 0.0);
    let inside = &mesh.interior[normal.index()];
    // From the cell beyond the far side back towards the surface.
    let mut layers: Vec<i64> = (inside.start as i64 - 1..=inside.end as i64).collect();
    if is_rising {
        layers.reverse();
    }
    let sounding = |number: usize| {
        let mut place = cell_at(mesh, origin);
        place[along] = (mesh.interior[along].start
            + mesh.interior[along].len() * (2 * number + 1) / (2 * SOUNDINGS)) as i64;
        let last = layers.iter().position(|&layer| {
            place[normal.index()] = layer;
            mesh.material(place).is_solid()
        })?;
        let face = mesh.to_metres(normal, (layers[last] + i64::from(is_rising)) as f64);
        Some(if last == 0 { f64::INFINITY } else { (face - origin[normal.index()]) * inward[normal.index()] })
    };
    let mut depths: Vec<f64> = (0..SOUNDINGS).filter_map(sounding).collect();
    depths.sort_by(f64::total_cmp);
    depths.get(depths.len() / 2).copied().filter(|&depth| depth.is_finite() && depth > mesh.spacing)
}
