//! Recording one chain or map. The recording is thread-local so that a [`Value`] can be a small `Copy` handle.

use std::cell::RefCell;
use std::marker::PhantomData;
use std::sync::atomic::{AtomicU32, Ordering};

use crate::contract::contract;
use crate::declare::identifier;
use crate::graph::{Graph, NodeId, Op, Source};
use crate::grid::{Axis, Grid, Offset};
use crate::map::{Body, Map};
use crate::program::{
    ChainDefinition, Field, FieldDeclaration, Program, Reduce, Reduction, Region, RegionShape, Scatter,
    Space, StageDefinition, Table, TableDeclaration,
};
use crate::types::{Precision, Scalar, Type};
use crate::value::{Operand, Value};

/// The farthest that a stage may read along an axis.
pub const MAX_OFFSET: i32 = 32;

/// A mistake in the description of a program.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct TraceError(pub(crate) String);

/// An intermediate result of a chain, which later stages can read at an offset through [`crate::Sample`].
#[derive(Clone, Copy, Debug)]
pub struct Stage {
    index: usize,
    serial: u32,
}

/// Adds stages to the chain being traced.
#[derive(Clone, Debug)]
pub struct ChainTracer(PhantomData<*const ()>);

pub(crate) struct Recording {
    pub(crate) chain: ChainDefinition,
    pub(crate) real: Type,
    pub(crate) open_loops: u32,
    /// The statements, if this is a map. It then uses only the graph of the chain.
    pub(crate) body: Option<Body>,
    /// What has been declared so far, without the chains.
    declared: Program,
    /// Tells this recording's handles from those that escaped another.
    pub(crate) serial: u32,
    error: Option<String>,
}

pub(crate) type Recorded<T> = Result<T, String>;

thread_local! {
    static RECORDING: RefCell<Option<Recording>> = const { RefCell::new(None) };
}

pub(crate) fn trace_chain(
    program: &Program,
    precision: Precision,
    chain: ChainDefinition,
    describe: impl FnOnce(&mut ChainTracer),
) -> Recorded<ChainDefinition> {
    recorded(program, precision, chain, None, || describe(&mut ChainTracer(PhantomData)))?.finish()
}

pub(crate) fn trace_body(name: &str, precision: Precision, describe: impl FnOnce()) -> Recorded<Map> {
    let (program, ()) = Program::trace(Grid::new(&[1]), precision, |_| ()).map_err(|error| error.0)?;
    let chain = ChainDefinition::empty(identifier(name), Space(0));
    let Recording { chain, body, .. } = recorded(&program, precision, chain, Some(Body::new()), describe)?;
    body.expect("the body given above").finish(chain.name, &chain.graph)
}

fn recorded(
    program: &Program,
    precision: Precision,
    chain: ChainDefinition,
    body: Option<Body>,
    describe: impl FnOnce(),
) -> Recorded<Recording> {
    static SERIAL: AtomicU32 = AtomicU32::new(0);
    let declared = Program {
        spaces: program.spaces.clone(),
        fields: program.fields.clone(),
        tables: program.tables.clone(),
        regions: program.regions.clone(),
        chains: Vec::new(),
        routines: Vec::new(),
    };
    let outer = RECORDING.replace(Some(Recording {
        chain,
        real: precision.real(),
        open_loops: 0,
        body,
        declared,
        serial: SERIAL.fetch_add(1, Ordering::Relaxed),
        error: None,
    }));
    describe();
    let mut recording = RECORDING.replace(outer).expect("the recording begun above");
    recording.error.take().map_or(Ok(recording), Err)
}

/// Runs `action` on the current recording. After a mistake, tracing goes on with a stand-in result.
pub(crate) fn record<T>(
    action: impl FnOnce(&mut Recording) -> Recorded<T>,
    stand_in: impl FnOnce(&mut Recording) -> T,
) -> T {
    RECORDING.with_borrow_mut(|recording| {
        let recording = recording.as_mut().expect("traced values exist only while a chain or map is traced");
        action(recording).unwrap_or_else(|message| {
            recording.error.get_or_insert(message);
            stand_in(recording)
        })
    })
}

pub(crate) fn record_statement(action: impl FnOnce(&mut Recording) -> Recorded<()>) {
    record(action, |_| ());
}

pub(crate) fn record_value(action: impl FnOnce(&mut Recording) -> Recorded<NodeId>) -> Value {
    let handle = |recording: &Recording, node| Value { node, serial: recording.serial };
    record(
        |recording| action(recording).map(|node| handle(recording, node)),
        |recording| {
            let zero = recording.chain.graph.constant(Scalar::zero(recording.real));
            handle(recording, zero)
        },
    )
}

impl ChainTracer {
    /// Names a value, so that later stages can read it at an offset. Outside the grid it reads as zero.
    pub fn stage(&mut self, name: &str, value: impl Into<Operand>) -> Stage {
        record(
            |recording| {
                let value = recording.operand(value.into(), None)?;
                if recording.type_of(value) == Type::Bool {
                    return Err(format!(
                        "stage `{name}` holds truth values; select numbers with them instead"
                    ));
                }
                Ok(Stage { index: recording.push_stage(name, value, None), serial: recording.serial })
            },
            |recording| Stage { index: usize::MAX, serial: recording.serial },
        )
    }

    /// Gives a field a new version, which reads after this call see. Values read before keep the old one.
    /// A confined field changes only in its region.
    pub fn update(&mut self, field: Field, value: impl Into<Operand>) {
        let action = |recording: &mut Recording| {
            let FieldDeclaration { name, element, region, .. } = recording.nearby_field(field)?.clone();
            let numbers_points = region.is_some_and(|region| {
                matches!(recording.declared[region].shape, RegionShape::Points { numbers, .. } if numbers == field)
            });
            if element.bytes() < 4 || numbers_points {
                return Err(format!("field `{name}` is an index, which a chain cannot change"));
            }
            let mut value = recording.typed(value.into(), element.value_type())?;
            if let Some(region) = region {
                let (graph, ty) = (&mut recording.chain.graph, element.value_type());
                let (inside, zero) =
                    (graph.add(Op::Inside(region), Type::Bool), graph.constant(Scalar::zero(ty)));
                value = graph.add(Op::Select(inside, value, zero), ty);
            }
            let stage = recording.push_stage(&name, value, region);
            recording.chain.updates.retain(|&(updated, _)| updated != field);
            recording.chain.updates.push((field, stage));
            Ok(())
        };
        record_statement(action);
    }

    /// Has each cell of a region write `value` to a row of a table. Rows that the table lacks are dropped.
    ///
    /// No entry may be written twice within [`crate::MAX_STEPS_PER_PASS`] consecutive runs of the chain, by
    /// one cell or by two: the order of such writes would depend on the schedule.
    pub fn scatter(
        &mut self,
        table: Table,
        column: usize,
        region: Region,
        row: impl Into<Operand>,
        value: impl Into<Operand>,
    ) {
        let action = |recording: &mut Recording| {
            let (name, value) = recording.entry(table, column, value.into())?;
            let row = recording.typed(row.into(), Type::I32)?;
            let row = recording.push_stage(&format!("{name}_row"), row, None);
            recording.chain.scatters.push(Scatter { table, column, region, row, value });
            Ok(())
        };
        record_statement(action);
    }

    /// Joins the values of all cells and leaves the result in the first row of a table, on the device.
    pub fn reduce(&mut self, table: Table, column: usize, reduction: Reduction, value: impl Into<Operand>) {
        let action = |recording: &mut Recording| {
            let (name, value) = recording.entry(table, column, value.into())?;
            let taken = |other: &Reduce| (other.table, other.column) == (table, column);
            if recording.declared[table].rows == 0 || recording.chain.reductions.iter().any(taken) {
                return Err(format!("table `{name}` has no free entry in column {column} for a reduction"));
            }
            recording.chain.reductions.push(Reduce { table, column, reduction, value });
            Ok(())
        };
        record_statement(action);
    }
}

impl Recording {
    pub(crate) fn type_of(&self, node: NodeId) -> Type {
        self.chain.graph[node].ty
    }

    /// The node of an operand. A plain number takes the type wanted, or else its natural one.
    pub(crate) fn operand(&mut self, operand: Operand, wanted: Option<Type>) -> Recorded<NodeId> {
        let (number, ty) = match operand {
            Operand::Traced(value) if value.serial == self.serial => {
                self.body
                    .as_mut()
                    .map_or(Ok(()), |body| body.check_visible(&self.chain.graph, value.node))?;
                return Ok(value.node);
            }
            Operand::Traced(_) => return Err("a value from another chain is used".into()),
            Operand::Real(number) => {
                (Scalar::Dd(number), wanted.filter(|ty| ty.is_real()).unwrap_or(self.real))
            }
            Operand::Integer(number) => {
                let natural = if i32::try_from(number).is_ok() { Type::I32 } else { Type::I64 };
                (Scalar::I64(number), wanted.filter(|&ty| ty.is_real() || ty == Type::I64).unwrap_or(natural))
            }
        };
        Ok(self.chain.graph.constant(number.convert(ty)))
    }

    pub(crate) fn typed(&mut self, operand: Operand, ty: Type) -> Recorded<NodeId> {
        let node = self.operand(operand, Some(ty))?;
        match self.type_of(node) {
            found if found == ty => Ok(node),
            found => Err(format!("a value of type {found} stands where {ty} is needed; use `convert`")),
        }
    }

    /// Two operands of one type, which a traced operand decides.
    pub(crate) fn pair(&mut self, left: Operand, right: Operand) -> Recorded<(NodeId, NodeId)> {
        let leader = match (left, right) {
            (Operand::Traced(_), _) | (Operand::Real(_), Operand::Integer(_)) => left,
            _ => right,
        };
        let ty = self.operand(leader, None).map(|node| self.type_of(node))?;
        Ok((self.typed(left, ty)?, self.typed(right, ty)?))
    }

    pub(crate) fn check_axis(&self, axis: Axis) -> Recorded<()> {
        if self.declared[self.chain.space].grid.axes().contains(&axis) {
            Ok(())
        } else {
            Err(format!("the grid has no {axis} axis"))
        }
    }

    pub(crate) fn read_field(&mut self, field: Field, offset: Offset) -> Recorded<NodeId> {
        let declaration = self.nearby_field(field)?;
        if declaration.space != self.chain.space && self.chain.update_of(field).is_some() {
            return Err(format!("coarser field `{}` is read after its update", declaration.name));
        }
        if declaration.region.is_some() && offset != [0; 3] {
            return Err(format!(
                "confined field `{}` is read at an offset; make a stage of it",
                declaration.name
            ));
        }
        let source = self.chain.update_of(field).map_or(Source::Field(field), Source::Stage);
        self.read(source, offset, declaration.element.value_type())
    }

    pub(crate) fn read_stage(&mut self, stage: Stage, offset: Offset) -> Recorded<NodeId> {
        let definition = self.chain.stages.get(stage.index).filter(|_| stage.serial == self.serial);
        let value = definition.ok_or("a stage from another chain is read")?.value;
        self.read(Source::Stage(stage.index), offset, self.type_of(value))
    }

    pub(crate) fn column(&self, table: Table, column: usize) -> Recorded<&TableDeclaration> {
        let declaration = self.declared.tables.get(table.0).ok_or("a table of another program is used")?;
        if column >= declaration.columns {
            return Err(format!("table `{}` has no column {column}", declaration.name));
        }
        Ok(declaration)
    }

    pub(crate) fn field(&self, field: Field) -> Recorded<&FieldDeclaration> {
        Ok(self.declared.fields.get(field.0).ok_or("a field of another program is used")?)
    }

    /// A field of the chain's grid, or a dense one of a grid that coarsens it.
    fn nearby_field(&self, field: Field) -> Recorded<&FieldDeclaration> {
        let (declaration, space) = (self.field(field)?, self.chain.space);
        let is_coarser =
            self.declared[declaration.space].finer == Some(space) && declaration.region.is_none();
        if declaration.space == space || is_coarser {
            return Ok(declaration);
        }
        Err(format!("field `{}` is of another grid, so it can only be gathered", declaration.name))
    }

    fn read(&mut self, source: Source, offset: Offset, ty: Type) -> Recorded<NodeId> {
        for axis in Axis::ALL.into_iter().filter(|axis| offset[axis.index()] != 0) {
            self.check_axis(axis)?;
        }
        if offset.iter().any(|distance| !(-MAX_OFFSET..=MAX_OFFSET).contains(distance)) {
            return Err(format!("the offset {offset:?} is more than {MAX_OFFSET} cells"));
        }
        Ok(self.chain.graph.add(Op::Read(source, offset), ty))
    }

    /// The table's name, and a new stage for a value that is written to it.
    fn entry(&mut self, table: Table, column: usize, value: Operand) -> Recorded<(String, usize)> {
        let TableDeclaration { name, ty, .. } = self.column(table, column)?.clone();
        let value = self.typed(value, ty)?;
        let stage = self.push_stage(&format!("{name}_entry"), value, None);
        Ok((name, stage))
    }

    fn push_stage(&mut self, name: &str, value: NodeId, region: Option<Region>) -> usize {
        self.chain.stages.push(StageDefinition { name: identifier(name), value, region });
        self.chain.stages.len() - 1
    }

    fn finish(self) -> Recorded<ChainDefinition> {
        let mut chain = self.chain;
        let mut graph = Graph::default();
        for stage in &mut chain.stages {
            stage.value = graph.import(&chain.graph, stage.value, contract);
        }
        chain.graph = graph;
        let mut regions: Vec<Region> = chain.scatters.iter().map(|scatter| scatter.region).collect();
        for (_, node) in chain.graph.nodes() {
            match node.op {
                Op::Lookup(table, ..) if chain.written_tables().any(|written| written == table) => {
                    return Err(format!("table `{}` is both read and written", self.declared[table].name));
                }
                Op::Inside(region) => regions.push(region),
                _ => {}
            }
        }
        if regions.into_iter().any(|region| self.declared[region].space != chain.space) {
            return Err("a region of another grid is used".into());
        }
        let free = chain.graph.free_counters();
        if let Some(stage) = chain.stages.iter().find(|stage| free[stage.value.index()] != 0) {
            return Err(format!("`{}` uses the counter of a sum outside that sum", stage.name));
        }
        Ok(chain)
    }
}
