//! The fields, tables and regions that a model needs on the device.

use std::collections::BTreeMap;

use fieldsmith_kernel::{Axis, Chain, Field, Grid, Points, Region, Table, Tracer, Type, index, sum};

use crate::absorber::PROFILE_COLUMNS;
use crate::medium::Coefficient;
use crate::model::Model;
use crate::transducers::Weighing;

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
    /// Only a batch has one.
    pub weigher: Option<Weigher>,
}

/// The tables of a [`Weighing`], and the chain that applies it to the whole ring.
pub struct Weigher {
    pub starts: Table,
    pub cells: Table,
    pub weights: Table,
    /// As `[sum, step]`, along one axis.
    pub sums: Field,
    pub chain: Chain,
}

impl Weigher {
    fn trace(t: &mut Tracer, storage: &Storage, weighing: &Weighing, ring_steps: usize) -> Self {
        let (terms, axes) = (weighing.cells.len(), storage.velocity.len());
        let starts = t.table_of("sum_starts", Type::I32, weighing.starts.len(), 1);
        let (cells, weights) =
            (t.table_of("sum_cells", Type::I32, terms, 1), t.table("sum_weights", terms, axes));
        let items = t.space(Grid::new(&[(weighing.sums() * ring_steps).max(1)]));
        t.on(items, |t| {
            let sums = t.field("sums");
            let chain = t.chain("weigh", |c| {
                let [mask, recorded] =
                    [Size::RingMask, Size::RecordedCells].map(|size| storage.sizes.at(0, size as usize));
                let (own, first_row) =
                    (index(Axis::X).quotient(mask + 1), (index(Axis::X) & mask) * recorded);
                let total = sum(starts.at(own, 0), starts.at(own + 1, 0), |term| {
                    let row = first_row + cells.at(term, 0);
                    (0..axes).map(|axis| weights.at(term, axis) * storage.ring.at(row, axis)).sum()
                });
                c.update(sums, total);
            });
            Self { starts, cells, weights, sums, chain }
        })
    }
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
        let Model { mesh, medium, absorbers, drive, recording, batch, .. } = model;
        let axes = mesh.axes();
        let mut vector = |name: &str| axes.iter().map(|&a| (a, t.field(&format!("{name}{a}")))).collect();
        let mut storage = Storage {
            displacement: vector("u"),
            velocity: vector("v"),
            medium: t.field_of("medium", batch.index_element(medium)),
            coefficients: t.table("coefficients", medium.row_count(), medium.columns.len()),
            profiles: Vector::new(),
            sizes: t.table_of("sizes", Type::I32, 1, 3),
            channels: t.table_of("channels", Type::I32, drive.cells.len(), axes.len()),
            weights: t.table("weights", drive.cells.len(), axes.len()),
            signals: t.table("signals", drive.signal_steps * drive.channels, 1),
            ring: t.table("ring", (recording.ring_steps * recording.cells.len()).max(1), axes.len()),
            largest_velocity: t.table("largest_velocity", 1, 1),
            weigher: None,
        };
        let weighing = recording.weighing.as_ref();
        storage.weigher =
            weighing.map(|weighing| Weigher::trace(t, &storage, weighing, recording.ring_steps));
        let (mut matched, mut sponges) = (Vector::new(), Vector::new());
        for &axis in axes {
            let (slabs, sponge_slabs) =
                (absorbers.matched_slabs(mesh, axis), absorbers.sponge_slabs(mesh, axis));
            if !slabs.is_empty() {
                let region = t.boxes(&batch.boxes(&slabs));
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
                sponges.insert(axis, t.boxes(&batch.boxes(&sponge_slabs)));
            }
            if matched.contains_key(&axis) || sponges.contains_key(&axis) {
                let rows = batch.grid().extents()[axis.index()];
                storage.profiles.insert(axis, t.table(&format!("profile_{axis}"), rows, PROFILE_COLUMNS));
            }
        }
        let driven = t.points("driven", &drive.cells);
        let recorded = (!recording.cells.is_empty()).then(|| t.points("recorded", &recording.cells));
        Self { axes, columns: &medium.columns, storage, matched, sponges, driven, recorded }
    }
}
