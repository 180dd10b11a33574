//! The reference: one stage at a time, one cell at a time, with nothing clever.

use std::collections::HashSet;

use crate::arithmetic::multiply_add;
use crate::graph::{Op, Source};
use crate::grid::{Axis, Cell, Offset};
use crate::program::{
    Chain, ChainDefinition, Field, Program, REDUCTION_CHUNK, Reduction, RegionShape, Table,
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

impl<'a> Interpreter<'a> {
    /// Loads a program, with all fields and tables zero.
    pub fn new(program: &'a Program) -> Self {
        let cells = program.grid.cells();
        let fields = program.fields.iter().map(|field| vec![Scalar::zero(field.element.value_type()); cells]);
        let tables =
            program.tables.iter().map(|table| vec![Scalar::zero(table.ty); table.rows * table.columns]);
        let mut interpreter = Self {
            program,
            fields: fields.collect(),
            tables: tables.collect(),
            regions: Vec::new(),
            steps: vec![0; program.chains.len()],
        };
        for shape in &program.regions {
            let members = match shape {
                RegionShape::Boxes(boxes) => {
                    interpreter.cells().map(|cell| boxes.iter().any(|cells| cells.contains(cell))).collect()
                }
                RegionShape::Points { cells, numbers } => {
                    for (number, &cell) in cells.iter().enumerate() {
                        let place = interpreter.place(cell);
                        interpreter.fields[numbers.0][place] = Scalar::I32(number as i32);
                    }
                    let listed: HashSet<_> = cells.iter().collect();
                    interpreter.cells().map(|cell| listed.contains(&cell)).collect()
                }
            };
            interpreter.regions.push(members);
        }
        interpreter
    }

    /// Sets a field. `fill` gets each `[y, z]` and a row of zeros to overwrite.
    pub fn fill_field<T: Number>(&mut self, field: Field, fill: impl Fn([usize; 2], &mut [T])) {
        let [width, height, _] = self.program.grid.extents();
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
        let plane = self.place([0, 0, z])..self.place([0, 0, z + 1]);
        self.fields[field.0][plane].iter().copied().map(T::from_scalar).collect()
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
        for _ in 0..steps {
            let definition = &self.program[chain];
            let mut stages = Vec::new();
            for stage in 0..definition.stages.len() {
                stages.push(self.evaluate(chain, stage, &stages));
            }
            self.keep(definition, &stages);
            self.steps[chain.0] += 1;
        }
    }

    fn evaluate(&self, chain: Chain, stage: usize, earlier: &[Vec<Scalar>]) -> Vec<Scalar> {
        let ChainDefinition { graph, stages, .. } = &self.program[chain];
        let root = stages[stage].value;
        let order = graph.reachable([root]);
        let mut values = vec![Scalar::Bool(false); graph.nodes().len()];
        let evaluate_cell = |cell: Cell| {
            for &node in &order {
                let value = |operand: crate::NodeId| values[operand.index()];
                let zero = || Scalar::zero(graph[node].ty);
                values[node.index()] = match graph[node].op {
                    Op::Constant(constant) => constant,
                    Op::Variable(_) => unreachable!("only formulas have variables"),
                    Op::Read(source, offset) => {
                        self.neighbour(cell, offset).map_or_else(zero, |place| match source {
                            Source::Field(field) => self.fields[field.0][place],
                            Source::Stage(stage) => earlier[stage][place],
                        })
                    }
                    Op::Index(axis) => Scalar::I32(cell[axis.index()] as i32),
                    Op::Step(ahead) => Scalar::I32(self.steps[chain.0] + ahead as i32),
                    Op::Inside(region) => Scalar::Bool(self.regions[region.0][self.place(cell)]),
                    Op::Within(_) => Scalar::Bool(true),
                    Op::Lookup(table, column, row) => self
                        .entry(table, value(row), column)
                        .map_or_else(zero, |entry| self.tables[table.0][entry]),
                    Op::Unary(op, a) => op.apply(value(a)),
                    Op::Binary(op, a, b) => op.apply(value(a), value(b)),
                    Op::MultiplyAdd(a, b, c) => multiply_add(value(a), value(b), value(c)),
                    Op::Select(condition, a, b) => {
                        value(if value(condition) == Scalar::Bool(true) { a } else { b })
                    }
                    Op::Convert(a) => value(a).convert(graph[node].ty),
                };
            }
            values[root.index()]
        };
        self.cells().map(evaluate_cell).collect()
    }

    fn keep(&mut self, chain: &ChainDefinition, stages: &[Vec<Scalar>]) {
        for &(field, stage) in &chain.updates {
            self.fields[field.0].clone_from(&stages[stage]);
        }
        for scatter in &chain.scatters {
            for place in (0..self.program.grid.cells()).filter(|&place| self.regions[scatter.region.0][place])
            {
                if let Some(entry) = self.entry(scatter.table, stages[scatter.row][place], scatter.column) {
                    self.tables[scatter.table.0][entry] = stages[scatter.value][place];
                }
            }
        }
        for reduce in &chain.reductions {
            self.tables[reduce.table.0][reduce.column] = self.reduce(reduce.reduction, &stages[reduce.value]);
        }
    }

    fn reduce(&self, reduction: Reduction, values: &[Scalar]) -> Scalar {
        let join = |run: &mut dyn Iterator<Item = &Scalar>| run.copied().reduce(|a, b| reduction.join(a, b));
        let plane = self.place([0, 0, 1]);
        let mut level: Vec<Scalar> = values
            .chunks(plane * REDUCTION_CHUNK)
            .flat_map(|chunk| {
                (0..plane).filter_map(move |start| join(&mut chunk[start..].iter().step_by(plane)))
            })
            .collect();
        while level.len() > 1 {
            level = level.chunks(2).filter_map(|pair| join(&mut pair.iter())).collect();
        }
        level[0]
    }

    fn cells(&self) -> impl Iterator<Item = Cell> + use<> {
        let [width, height, _] = self.program.grid.extents();
        (0..self.program.grid.cells())
            .map(move |place| [place % width, place / width % height, place / width / height])
    }

    fn place(&self, [x, y, z]: Cell) -> usize {
        let [width, height, _] = self.program.grid.extents();
        (z * height + y) * width + x
    }

    fn neighbour(&self, cell: Cell, offset: Offset) -> Option<usize> {
        let [x, y, z] = Axis::ALL.map(|axis| {
            self.program.grid.resolve(axis, cell[axis.index()] as i64 + i64::from(offset[axis.index()]))
        });
        Some(self.place([x?, y?, z?]))
    }

    fn entry(&self, table: Table, row: Scalar, column: usize) -> Option<usize> {
        let declaration = &self.program[table];
        let row = usize::try_from(i32::from_scalar(row)).ok().filter(|&row| row < declaration.rows)?;
        Some(row * declaration.columns + column)
    }
}
