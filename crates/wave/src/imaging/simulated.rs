//! The capture of a case's own array: its images, and its exports.

use fieldsmith_formats::capture::{ArrayElement, Capture, Coupling, MOST_SAMPLES};
use fieldsmith_kernel::Axis;
use fieldsmith_study::keys::inapplicable;
use fieldsmith_study::units::Time;
use fieldsmith_study::{Context, Diagnostic, Error, Results, Silent};

use super::export;
use super::keys::Imaging;
use super::plan::{Plan, Setting};
use super::specimen::{Specimen, cell_at};
use super::surface::Surface;
use crate::case::WaveKind;
use crate::material::{Label, Material};
use crate::model::Model;
use crate::output::Records;
use crate::transducers::Array;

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
        if !array.path.is_in_xz_plane() {
            return Err(Diagnostic::error(format!(
                "`{key}` needs an array that lies and looks in the x-z plane"
            ))
            .at_key(key, "this one runs or looks along y")
            .note("images and files of captures have the elements' length along y")
            .help("turn the specimen, so that the array stands on a face that is normal to z"));
        }
        let (mesh, samples) = (&model.mesh, records.sampling.samples);
        if array.elements.len().pow(2) * samples >= MOST_SAMPLES - 1000 {
            let error = Diagnostic::error("the capture would be past the limit of 2²⁹ samples");
            return Err(error.at_key(key, "").help("give an `output.sample_rate` that needs fewer"));
        }
        let mut capture = without_samples(array, records, model.shots.time_zero());
        let specimen = Specimen { mesh, surface: Surface::of(&capture), entered: array.path.materials[1] };
        let setting = Setting {
            samples,
            thickness: specimen.back_wall(),
            extent: Some([Axis::X, Axis::Z].map(|axis| mesh.domain.extent[axis.index()])),
            sends_shear: model.case.array.as_ref().is_some_and(|array| array.wave == Some(WaveKind::Shear)),
            half_pulse: array.pulse.as_ref().map_or(0.0, |pulse| pulse.wavelet.half_length()),
        };
        take_speeds(&mut capture, &mesh.palette[specimen.entered]);
        let trial = model.case.imaging.clone().unwrap_or_default();
        let label = dominant(&specimen, trial, capture.clone(), setting, context).unwrap_or(specimen.entered);
        let material = &mesh.palette[label];
        take_speeds(&mut capture, material);
        let Some(keys) = &mut model.case.imaging else { return Ok(Some(Self { capture, plan: None })) };
        inapplicable(keys.coupling.is_some(), "imaging.coupling", "the case's own wedge or fluid is used")?;
        inapplicable(keys.y.is_some() && mesh.axes().len() == 2, "imaging.y", "the case is 2-D")?;
        let (has_own_speeds, has_own_wall) = (keys.vp.or(keys.vs).is_some(), keys.thickness.is_some());
        if material.orthotropy.is_some() && !has_own_speeds {
            let warning = Diagnostic::warning(format!("the images take {} to be isotropic", material.name));
            let label = "they use its fastest P wave and its slowest S wave";
            context.warn(warning.at_key("imaging", label).help("set `imaging.vp` or `imaging.vs`"));
        }
        let plan = Plan::new(keys, &mut capture, setting, context)?;
        let has_shear = material.is_solid() && plan.views.iter().any(|view| view.name.contains('T'));
        let wave = if has_shear { WaveKind::Shear } else { WaveKind::Longitudinal };
        let frequency = capture.centre_frequency.unwrap_or(0.5 * (plan.band[0] + plan.band[1]));
        let entry = array.path.interface.map_or(array.elements[array.elements.len() / 2].0, |own| own.point);
        let skips = plan.views.iter().any(|view| view.name.len() > 3);
        let doubts = [
            specimen
                .doubt_uniformity(&plan.region, entry, (label, wave), frequency)
                .filter(|_| !has_own_speeds),
            specimen.doubt_back_wall(wave.speed(material) / frequency).filter(|_| skips && !has_own_wall),
        ];
        doubts.into_iter().flatten().for_each(|doubt| context.warn(doubt));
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

/// The material that fills most of what the keys would image. The region depends on the speeds, so this tries them.
fn dominant(
    specimen: &Specimen,
    mut keys: Imaging,
    mut capture: Capture,
    setting: Setting,
    context: &Context,
) -> Option<Label> {
    let quiet = Context::new(context.device, context.precision, &Silent);
    specimen.dominant(&Plan::new(&mut keys, &mut capture, setting, &quiet).ok()?.region)
}

fn take_speeds(capture: &mut Capture, material: &Material) {
    capture.vp = material.is_matter().then_some(material.vp);
    capture.vs = material.is_solid().then_some(material.vs);
}

fn without_samples(array: &Array, records: &Records, time_zero: f64) -> Capture {
    let ([width, length], count) = (array.element_sizes, array.elements.len());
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
        vp: None,
        vs: None,
        coupling: array.path.interface.map(|surface| Coupling {
            speed: array.path.speeds[0],
            point: surface.point,
            normal: surface.inward,
        }),
    }
}
