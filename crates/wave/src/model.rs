//! From a case to everything that its simulation needs, refusing bad input on the way.

use fieldsmith_kernel::Axis;
use fieldsmith_study::keys::positive;
use fieldsmith_study::units::{Length, Time, bytes, significant};
use fieldsmith_study::words::by;
use fieldsmith_study::{CaseFile, Context, Diagnostic};

use crate::absorber::Absorbers;
use crate::batch::Batch;
use crate::case::Case;
use crate::domain::Domain;
use crate::geometry;
use crate::medium::Medium;
use crate::mesh::Mesh;
use crate::resolution::{Forecast, choose_time_step};
use crate::shots::Shots;
use crate::transducers::{Coupling, Drive, Recording, Surroundings, holder};
use crate::warnings;

const MOST_STEPS: usize = 1 << 24;
const MOST_CELLS_ALONG_AN_AXIS: f64 = (1 << 24) as f64;
/// The key to blame for a spacing that the case does not give.
const AUTOMATIC: &str = "grid";

#[derive(Debug)]
pub struct Model {
    /// With its defaults filled in.
    pub case: Case,
    pub mesh: Mesh,
    pub medium: Medium,
    pub absorbers: Absorbers,
    pub shots: Shots,
    /// The shots that are loaded: at first, only shot 0.
    pub batch: Batch,
    /// Those of the batch's first shot.
    pub couplings: Vec<Coupling>,
    /// This and the recording serve the whole batch.
    pub drive: Drive,
    pub recording: Recording,
    pub forecast: Forecast,
    pub time_step: f64,
    /// The time step of a case that gives none.
    pub default_step: f64,
    /// The longest time step that is stable.
    pub stable_step: f64,
    pub steps: usize,
    /// The key to blame for the size of the grid.
    size_path: &'static str,
}

impl Model {
    /// Builds it, and raises its warnings.
    pub fn new(file: &CaseFile, context: &Context) -> Result<Self, Diagnostic> {
        Self::of(file.parse()?, file, context)
    }

    /// The same for a case that has been parsed from the file, and perhaps changed.
    pub fn of(mut case: Case, file: &CaseFile, context: &Context) -> Result<Self, Diagnostic> {
        let duration = positive(case.duration.0, "duration")?;
        let (domain, mut specimen, mut palette) = geometry::read(&mut case, file)?;
        let shots = Shots::read(
            &mut case,
            file,
            Surroundings { domain: &domain, specimen: &specimen, palette: &palette },
        )?;
        let (first, transducers) = (shots.transducers(0), shots.widest());
        let frequencies =
            transducers.iter().filter_map(|sender| Some(sender.pulse.as_ref()?.wavelet.frequency));
        let frequencies: Vec<f64> = frequencies.collect();
        palette.apply_losses(&mut case, &frequencies)?;

        specimen.fixtures = holder::fixtures(&domain, &first, 0.0);
        let mut forecast = Forecast::new(
            &holder::enlarged(&domain, &first, 0.0),
            &specimen,
            &palette,
            &transducers,
            duration,
        )?;
        let size_path = if case.grid.spacing.is_some() { "grid.spacing" } else { AUTOMATIC };
        let element_width = shots.array.as_ref().map_or(f64::INFINITY, |array| array.element_sizes[0]);
        let spacing = forecast.spacing(&mut case, &domain, &specimen, element_width)?;
        let domain = holder::enlarged(&domain, &first, spacing);
        specimen.fixtures = shots.fixtures(&first, spacing);
        let room = Room { context, axes: domain.axes, spacing, path: size_path, forecast: &forecast };
        room.admit_fields(Axis::ALL.map(|axis| (domain.size(axis) / spacing).round()))?;
        refuse_cells_wider_than(&domain, spacing)?;
        let mesh = Mesh::new(domain, specimen, palette, spacing);
        let lowest_frequency = frequencies.into_iter().fold(f64::INFINITY, f64::min);
        let absorbers = Absorbers::design(&mesh, &mut case.boundaries, lowest_frequency, duration)?;
        let mut mesh = mesh.with_margins(absorbers.margins());
        room.admit_fields(mesh.grid.extents().map(|count| count as f64))
            .map_err(|error| absorbers.blame(error))?;

        let (couplings, census, contacts) = shots.try_out(&mut mesh, &context.ranks)?;
        let materials = census.materials();
        let matter =
            materials.iter().map(|&label| &mesh.palette[label]).filter(|material| material.is_matter());
        mesh.palette.fill_in(&mut case, &materials);
        let [time_step, default_step, stable_step] =
            choose_time_step(&mut case, &mesh.domain, spacing, matter)?;
        let steps = count_steps(duration, time_step)?;
        let doubts =
            [shots.warnings.clone(), warnings::about_materials(&mesh, &materials, &couplings)].concat();
        let medium = Medium::new(&mesh, census, time_step);
        let drive = Drive::new(&mesh, &couplings, time_step, steps)?;
        let recording = Recording::new(&mesh, &couplings, drive.velocity_unit, time_step, steps)?;
        let model = Self {
            case,
            shots,
            batch: Batch::new(&mesh, &[0]),
            mesh,
            medium,
            absorbers,
            couplings,
            drive,
            recording,
            forecast,
            time_step,
            default_step,
            stable_step,
            steps,
            size_path,
        };
        doubts
            .into_iter()
            .chain(warnings::all(&model, &contacts, size_path))
            .for_each(|warning| context.warn(warning));
        Ok(model)
    }

    /// Whether it has an array whose delays are worked out from rays.
    pub fn is_aimed(&self) -> bool {
        self.case.array.as_ref().is_some_and(|array| array.is_aimed())
    }

    /// Refuses the model unless the devices of the run have this much memory free between them.
    pub fn admit(&self, needed_bytes: f64, context: &Context) -> Result<(), Diagnostic> {
        let room = Room {
            context,
            axes: self.mesh.axes(),
            spacing: self.mesh.spacing,
            path: self.size_path,
            forecast: &self.forecast,
        };
        let counts = self.mesh.grid.extents().map(|count| count as f64);
        room.admit(counts, needed_bytes).map_err(|error| self.absorbers.blame(error))
    }
}

/// Checks grids against the memory of a device.
struct Room<'a> {
    context: &'a Context<'a>,
    axes: &'static [Axis],
    spacing: f64,
    path: &'static str,
    forecast: &'a Forecast,
}

impl Room<'_> {
    /// A first check, made before any work that grows with the grid. It counts two copies of displacement and
    /// velocity, and a byte for the material.
    fn admit_fields(&self, counts: [f64; 3]) -> Result<(), Diagnostic> {
        let bytes_per_cell = 4 * self.axes.len() * self.context.precision.real().bytes() + 1;
        let cells: f64 = self.axes.iter().map(|axis| counts[axis.index()].max(1.0)).product();
        self.admit(counts, cells * bytes_per_cell as f64)?;
        if counts.into_iter().any(|count| count > MOST_CELLS_ALONG_AN_AXIS) {
            let error =
                Diagnostic::error(format!("an axis may have at most {MOST_CELLS_ALONG_AN_AXIS} cells"));
            return Err(error.at(self.path, self.describe(counts)));
        }
        Ok(())
    }

    fn admit(&self, counts: [f64; 3], needed_bytes: f64) -> Result<(), Diagnostic> {
        let (device, ranks) = (self.context.device.info(), self.context.ranks.count());
        let free = self.context.free_memory() as f64 * ranks as f64;
        if needed_bytes <= free {
            return Ok(());
        }
        let supply = match ranks {
            1 => format!("{} has {} free", device.name, bytes(free)),
            _ => format!("{ranks} ranks on {} have {} free between them", device.name, bytes(free)),
        };
        let error =
            Diagnostic::error(format!("the grid does not fit: it needs {} of memory", bytes(needed_bytes)))
                .at(self.path, self.describe(counts))
                .note(supply)
                .help("give a coarser `grid.spacing` or a smaller extent; a bare number is in metres");
        Err(if self.path == AUTOMATIC { error.note(self.forecast.reason()) } else { error })
    }

    fn describe(&self, counts: [f64; 3]) -> String {
        let counts = by(self.axes.iter().map(|axis| significant(counts[axis.index()], 7)));
        format!("{counts} cells of {}", Length(self.spacing))
    }
}

fn refuse_cells_wider_than(domain: &Domain, spacing: f64) -> Result<(), Diagnostic> {
    let Some(&axis) = domain.axes.iter().find(|&&axis| spacing > domain.size(axis) * (1.0 + 1e-9)) else {
        return Ok(());
    };
    Err(Diagnostic::error(format!("one cell is wider than the grid along {axis}"))
        .at("grid.spacing", format!("this is {}", Length(spacing)))
        .note(domain.describe_extent(axis)))
}

/// Enough for the last sample, half a step before the end, to reach the duration.
fn count_steps(duration: f64, time_step: f64) -> Result<usize, Diagnostic> {
    let steps = (duration / time_step + 0.5).ceil();
    if steps <= MOST_STEPS as f64 {
        return Ok(steps as usize);
    }
    Err(Diagnostic::error(format!("a run may take at most {MOST_STEPS} steps"))
        .at(
            "duration",
            format!("{} is {} steps of {}", Time(duration), significant(steps, 3), Time(time_step)),
        )
        .note("a bare number is in seconds"))
}
