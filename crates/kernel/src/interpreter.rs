//! The reference: one stage at a time, one cell at a time, with nothing clever.

use std::collections::{HashMap, HashSet};

use crate::arithmetic::{BinaryOp, compute};
use crate::graph::{NodeId, Op, Source};
use crate::grid::{Axis, Cell, Grid, Offset};
use crate::indirect::MAX_LOOP_DEPTH;
use crate::program::{
    Chain, ChainDefinition, Field, Program, REDUCTION_CHUNK, Reduction, RegionShape, Routine, Space, Table,
};
use crate::types::{Element, Number, Scalar};

/// Runs a program on the host, slowly, to define what every device must compute.
#[derive(Clone, Debug)]
pub struct Interpreter<'a> {
    program: &'a Program,
    fields: Vec<Vec<Scalar>>,
    tables: Vec<Vec<Scalar>>,
    regions: Vec<Vec<bool>>,
    steps: Vec<i32>,
}

/// One run of a chain.
struct Run<'a> {
    chain: &'a ChainDefinition,
    step: i32,
    stages: Vec<Vec<Scalar>>,
    /// The nodes of each stage and of the term of each sum, operands first.
    orders: HashMap<NodeId, Vec<NodeId>>,
}

impl<'a> Interpreter<'a> {
    /// Loads a program, with all fields and tables zero.
    pub fn new(program: &'a Program) -> Self {
        let zeros = |field: Field| {
            vec![Scalar::zero(program[field].element.value_type()); program.grid_of(field).cells()]
        };
        let mut fields: Vec<Vec<Scalar>> = program.fields().map(zeros).collect();
        let tables =
            program.tables.iter().map(|table| vec![Scalar::zero(table.ty); table.rows * table.columns]);
        let mut regions = Vec::new();
        for region in &program.regions {
            let grid = &program[region.space].grid;
            regions.push(match &region.shape {
                RegionShape::Boxes(boxes) => {
                    cells_of(grid).map(|cell| boxes.iter().any(|cells| cells.contains(cell))).collect()
                }
                RegionShape::Points { cells, numbers } => {
                    for (number, &cell) in cells.iter().enumerate() {
                        fields[numbers.0][place_of(grid, cell)] = Scalar::I32(number as i32);
                    }
                    let listed: HashSet<_> = cells.iter().collect();
                    cells_of(grid).map(|cell| listed.contains(&cell)).collect()
                }
            });
        }
        Self { program, fields, tables: tables.collect(), regions, steps: vec![0; program.chains.len()] }
    }

    /// Sets a field. `fill` gets each `[y, z]` and a row of zeros to overwrite.
    pub fn fill_field<T: Number>(&mut self, field: Field, fill: impl Fn([usize; 2], &mut [T])) {
        let [width, height, _] = self.program.grid_of(field).extents();
        let declaration = &self.program[field];
        for (row, stored) in self.fields[field.0].chunks_mut(width).enumerate() {
            let mut values = vec![T::default(); width];
            fill([row % height, row / height], &mut values);
            for (x, value) in values.into_iter().map(T::to_scalar).enumerate() {
                if declaration.region.is_none_or(|region| self.regions[region.0][row * width + x]) {
                    stored[x] = match declaration.element {
                        Element::U8 => u8::from_scalar(value).to_scalar(),
                        Element::U16 => u16::from_scalar(value).to_scalar(),
                        wide => value.convert(wide.value_type()),
                    };
                }
            }
        }
    }

    /// The cells of a field at one z, as `[y, x]`.
    pub fn read_plane<T: Number>(&self, field: Field, z: usize) -> Vec<T> {
        let plane = place_of(self.program.grid_of(field), [0, 0, 1]);
        self.fields[field.0][z * plane..][..plane].iter().copied().map(T::from_scalar).collect()
    }

    /// Sets the first rows of a table, given as `[row, column]`.
    pub fn write_table<T: Number>(&mut self, table: Table, entries: &[T]) {
        for (stored, entry) in self.tables[table.0][..entries.len()].iter_mut().zip(entries) {
            *stored = entry.to_scalar().convert(self.program[table].ty);
        }
    }

    /// A whole table, as `[row, column]`.
    pub fn read_table<T: Number>(&self, table: Table) -> Vec<T> {
        self.tables[table.0].iter().copied().map(T::from_scalar).collect()
    }

    /// Runs a chain some times.
    pub fn run(&mut self, chain: Chain, steps: usize) {
        let definition = &self.program[chain];
        let terms = definition.graph.nodes().filter_map(|(_, node)| match node.op {
            Op::Sum { term, .. } => Some(term),
            _ => None,
        });
        let roots = definition.stages.iter().map(|stage| stage.value).chain(terms);
        let orders = roots.map(|root| (root, definition.graph.reachable([root]))).collect();
        let mut run = Run { chain: definition, step: 0, stages: Vec::new(), orders };
        let mut values = vec![Scalar::Bool(false); definition.graph.nodes().len()];
        for _ in 0..steps {
            run.step = self.steps[chain.0];
            run.stages.clear();
            for stage in &definition.stages {
                let cells = cells_of(&self.program[definition.space].grid);
                let stage = cells
                    .map(|cell| self.evaluate(&run, stage.value, cell, [0; MAX_LOOP_DEPTH], &mut values));
                run.stages.push(stage.collect());
            }
            self.keep(definition, &run.stages);
            self.steps[chain.0] += 1;
        }
    }

    /// Runs the chains of a routine.
    pub fn run_routine(&mut self, routine: Routine) {
        self.program[routine].chains.iter().for_each(|&chain| self.run(chain, 1));
    }

    fn evaluate(
        &self,
        run: &Run<'_>,
        root: NodeId,
        cell: Cell,
        counters: [i32; MAX_LOOP_DEPTH],
        values: &mut [Scalar],
    ) -> Scalar {
        let (graph, space) = (&run.chain.graph, run.chain.space);
        for &node in &run.orders[&root] {
            let value = |operand: NodeId| values[operand.index()];
            let zero = Scalar::zero(graph[node].ty);
            values[node.index()] = match graph[node].op {
                Op::Read(Source::Field(field), offset) => self
                    .neighbour(space, cell, offset, self.program[field].space)
                    .map_or(zero, |place| self.fields[field.0][place]),
                Op::Read(Source::Stage(stage), offset) => {
                    self.neighbour(space, cell, offset, space).map_or(zero, |place| run.stages[stage][place])
                }
                Op::Index(axis) => Scalar::I32(cell[axis.index()] as i32),
                Op::Parity(axis) => Scalar::I32(cell[axis.index()] as i32 & 1),
                Op::Step(ahead) => Scalar::I32(run.step + ahead as i32),
                Op::Inside(region) => {
                    Scalar::Bool(self.regions[region.0][place_of(&self.program[space].grid, cell)])
                }
                Op::Within(_) => Scalar::Bool(true),
                Op::Lookup(table, column, row) => {
                    self.entry(table, value(row), column).map_or(zero, |entry| self.tables[table.0][entry])
                }
                Op::Gather(field, number) => usize::try_from(i64::from_scalar(value(number)))
                    .ok()
                    .and_then(|place| self.fields[field.0].get(place).copied())
                    .unwrap_or(zero),
                Op::Counter(depth) => Scalar::I32(counters[depth as usize]),
                Op::Sum { depth, start, end, term } => {
                    let (mut counters, mut inner) = (counters, values.to_vec());
                    (i32::from_scalar(value(start))..i32::from_scalar(value(end))).fold(
                        zero,
                        |total, counter| {
                            counters[depth as usize] = counter;
                            BinaryOp::Add.apply(total, self.evaluate(run, term, cell, counters, &mut inner))
                        },
                    )
                }
                _ => compute(graph[node], value),
            };
        }
        values[root.index()]
    }

    fn keep(&mut self, chain: &ChainDefinition, stages: &[Vec<Scalar>]) {
        let grid = &self.program[chain.space].grid;
        for &(field, stage) in &chain.updates {
            let shifts = self.shifts(chain.space, self.program[field].space);
            let finer = |cell: Cell| place_of(grid, [0, 1, 2].map(|axis| cell[axis] << shifts[axis]));
            self.fields[field.0] =
                cells_of(self.program.grid_of(field)).map(|cell| stages[stage][finer(cell)]).collect();
        }
        for scatter in &chain.scatters {
            for place in (0..grid.cells()).filter(|&place| self.regions[scatter.region.0][place]) {
                if let Some(entry) = self.entry(scatter.table, stages[scatter.row][place], scatter.column) {
                    self.tables[scatter.table.0][entry] = stages[scatter.value][place];
                }
            }
        }
        for reduce in &chain.reductions {
            self.tables[reduce.table.0][reduce.column] =
                joined(grid, reduce.reduction, &stages[reduce.value]);
        }
    }

    /// 1 along the axes on which `to` has half the rate of `from`.
    fn shifts(&self, from: Space, to: Space) -> [u32; 3] {
        self.program[to].halved.map(|is_halved| u32::from(is_halved && from != to))
    }

    fn neighbour(&self, from: Space, cell: Cell, offset: Offset, to: Space) -> Option<usize> {
        let (grid, shifts) = (&self.program[to].grid, self.shifts(from, to));
        let [x, y, z] = Axis::ALL.map(|axis| {
            let along = axis.index();
            grid.resolve(axis, (cell[along] as i64 + i64::from(offset[along])) >> shifts[along])
        });
        Some(place_of(grid, [x?, y?, z?]))
    }

    fn entry(&self, table: Table, row: Scalar, column: usize) -> Option<usize> {
        let declaration = &self.program[table];
        let row = usize::try_from(i32::from_scalar(row)).ok().filter(|&row| row < declaration.rows)?;
        Some(row * declaration.columns + column)
    }
}

fn joined(grid: &Grid, reduction: Reduction, values: &[Scalar]) -> Scalar {
    let join = |run: &mut dyn Iterator<Item = &Scalar>| run.copied().reduce(|a, b| reduction.join(a, b));
    let plane = place_of(grid, [0, 0, 1]);
    let mut level: Vec<Scalar> = values
        .chunks(plane * REDUCTION_CHUNK)
        .flat_map(|chunk| (0..plane).filter_map(move |start| join(&mut chunk[start..].iter().step_by(plane))))
        .collect();
    while level.len() > 1 {
        level = level.chunks(2).filter_map(|pair| join(&mut pair.iter())).collect();
    }
    level[0]
}

fn cells_of(grid: &Grid) -> impl Iterator<Item = Cell> + use<> {
    let [width, height, _] = grid.extents();
    (0..grid.cells()).map(move |place| [place % width, place / width % height, place / width / height])
}

fn place_of(grid: &Grid, [x, y, z]: Cell) -> usize {
    let [width, height, _] = grid.extents();
    (z * height + y) * width + x
}
