//! The fields, tables and regions that a model needs on the device.

use std::collections::BTreeMap;

use fieldsmith_kernel::{Axis, Field, Points, Region, Table, Tracer, Type};

use crate::absorber::PROFILE_COLUMNS;
use crate::medium::Coefficient;
use crate::model::Model;

/// The columns of the one row of sizes. In the trace they would be constants, and each case would recompile.
#[derive(Clone, Copy)]
pub enum Size {
    Channels,
    RecordedCells,
    RingMask,
}

/// The row of sizes for a model.
pub fn sizes(model: &Model) -> [i32; 3] {
    [model.drive.channels, model.recording.cells.len(), model.recording.ring_steps - 1]
        .map(|size| size as i32)
}

/// The components of a vector.
pub type Vector<T> = BTreeMap<Axis, T>;

/// Everything that the device stores.
pub struct Storage {
    pub displacement: Vector<Field>,
    pub velocity: Vector<Field>,
    /// Each cell's row of `coefficients`.
    pub medium: Field,
    pub coefficients: Table,
    /// For the axes that have absorbers.
    pub profiles: Vector<Table>,
    pub sizes: Table,
    /// For each driven cell and axis, the channel of `signals` and the factor on it.
    pub channels: Table,
    pub weights: Table,
    /// As `[step, channel]`, in one column.
    pub signals: Table,
    /// The velocities of the recorded cells in the latest steps, as `[step, cell]` by axis.
    pub ring: Table,
    /// What the watch chain found.
    pub largest_velocity: Table,
}

/// The perfectly matched layers at the ends of one axis, with a memory for each derivative along it.
pub struct MatchedLayers {
    pub region: Region,
    pub strain_memory: Vector<Field>,
    pub stress_memory: Vector<Field>,
}

pub struct Scheme<'a> {
    pub axes: &'static [Axis],
    pub columns: &'a [Coefficient],
    pub storage: Storage,
    pub matched: Vector<MatchedLayers>,
    pub sponges: Vector<Region>,
    pub driven: Points,
    pub recorded: Option<Points>,
}

impl<'a> Scheme<'a> {
    pub fn declare(t: &mut Tracer, model: &'a Model) -> Self {
        let Model { mesh, medium, absorbers, drive, recording, .. } = model;
        let axes = mesh.axes();
        let mut vector = |name: &str| axes.iter().map(|&a| (a, t.field(&format!("{name}{a}")))).collect();
        let mut storage = Storage {
            displacement: vector("u"),
            velocity: vector("v"),
            medium: t.field_of("medium", medium.index_element()),
            coefficients: t.table("coefficients", medium.row_count(), medium.columns.len()),
            profiles: Vector::new(),
            sizes: t.table_of("sizes", Type::I32, 1, 3),
            channels: t.table_of("channels", Type::I32, drive.cells.len(), axes.len()),
            weights: t.table("weights", drive.cells.len(), axes.len()),
            signals: t.table("signals", model.steps * drive.channels, 1),
            ring: t.table("ring", (recording.ring_steps * recording.cells.len()).max(1), axes.len()),
            largest_velocity: t.table("largest_velocity", 1, 1),
        };
        let (mut matched, mut sponges) = (Vector::new(), Vector::new());
        for &axis in axes {
            let (slabs, sponge_slabs) =
                (absorbers.matched_slabs(mesh, axis), absorbers.sponge_slabs(mesh, axis));
            if !slabs.is_empty() {
                let region = t.boxes(&slabs);
                let mut memory = |name: &str| {
                    axes.iter()
                        .map(|&a| (a, t.confined_field(&format!("psi_{name}{a}_{axis}"), region)))
                        .collect()
                };
                matched.insert(
                    axis,
                    MatchedLayers { region, strain_memory: memory("u"), stress_memory: memory("s") },
                );
            }
            if !sponge_slabs.is_empty() {
                sponges.insert(axis, t.boxes(&sponge_slabs));
            }
            if matched.contains_key(&axis) || sponges.contains_key(&axis) {
                let rows = mesh.grid.extents()[axis.index()];
                storage.profiles.insert(axis, t.table(&format!("profile_{axis}"), rows, PROFILE_COLUMNS));
            }
        }
        let driven = t.points("driven", &drive.cells);
        let recorded = (!recording.cells.is_empty()).then(|| t.points("recorded", &recording.cells));
        Self { axes, columns: &medium.columns, storage, matched, sponges, driven, recorded }
    }
}
