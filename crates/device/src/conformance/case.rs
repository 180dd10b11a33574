//! A random program with its data, all decided by one seed.

use fastrand::Rng;
use fieldsmith_kernel::{
    Axis, Cell, CellBox, Chain, ChainTracer, DoubleDouble, Element, Field, Grid, Points, Precision, Program,
    Reduction, Region, Routine, Sample, Scalar, Table, TraceError, Tracer, Type, index, step,
};

use super::expression::{COLUMNS, Composer, Readable, Vocabulary, pick};
use super::hierarchy;

/// Tables that record every step have room for this many, less one row, so that some writes are dropped.
const RECORDED_STEPS: usize = 15;
const LABELS: usize = 6;

/// What a case may ask of a device.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// Whether it may use double precision.
    pub has_f64: bool,
    /// Whether it may divide and take roots in single precision.
    pub exact_f32_division: bool,
    /// The most cells in its grid.
    pub cells: usize,
}

/// A program and what it starts from.
#[derive(Clone, Debug)]
pub struct Case {
    /// The program.
    pub program: Program,
    /// The chain that is run many times.
    pub advance: Chain,
    /// A chain of reductions, run between the others.
    pub measure: Chain,
    /// Chains of this grid, a coarser one and a list.
    pub cycle: Routine,
    /// Every cell of each field that does not start at zero, as `[z, y, x]`.
    pub(super) fields: Vec<(Field, Vec<Scalar>)>,
    pub(super) tables: Vec<(Table, Vec<Scalar>)>,
}

impl Case {
    /// Consecutive seeds take turns at the dimensions, precisions, sizes and edges, so that a few cover all.
    pub fn generate(seed: u64, limits: Limits) -> Result<Self, TraceError> {
        let reals = match seed % 3 {
            1 if limits.has_f64 => vec![Type::F64],
            2 if limits.has_f64 => vec![Type::F32, Type::F64],
            _ => vec![Type::F32],
        };
        Self::of_reals(seed, limits, reals)
    }

    /// A case in double-double, which for some seeds is mixed with another precision.
    pub fn generate_dd(seed: u64, limits: Limits) -> Result<Self, TraceError> {
        let others = [&[][..], &[Type::F64], &[Type::F32]][seed as usize % 3];
        Self::of_reals(seed, Limits { cells: limits.cells / 4, ..limits }, [others, &[Type::Dd]].concat())
    }

    fn of_reals(seed: u64, limits: Limits, reals: Vec<Type>) -> Result<Self, TraceError> {
        let mut random = Rng::with_seed(seed);
        let dimensions = [2, 3, 2, 1, 3][seed as usize % 5];
        let precision = match pick(&mut random, &reals) {
            Type::F32 => Precision::F32,
            Type::F64 => Precision::F64,
            _ => Precision::Dd,
        };
        let periodic: &[Axis] = match seed % 11 {
            0 => &[Axis::Z],
            1 => &[Axis::Y],
            3 | 9 => &[Axis::X],
            4 => &[Axis::X, Axis::Z],
            7 => &Axis::ALL,
            _ => &[],
        };
        let grid = random_grid(&mut random, dimensions, seed % 4 < 2, limits.cells);
        let grid = periodic.iter().copied().fold(grid, Grid::periodic);
        let mut reach = [[0; 2]; 3];
        for axis in grid.axes() {
            reach[axis.index()] =
                pick(&mut random, &[[1, 1], [1, 1], [0, 1], [1, 0], [2, 1], [0, 2], [2, 2]]);
        }
        let divides_f32 = limits.exact_f32_division;
        let words = Vocabulary { axes: grid.axes(), reals, reach, divides_f32, ..Default::default() };
        let mut author = Author {
            random,
            grid,
            words,
            changing: vec![],
            confined: vec![],
            fields: vec![],
            tables: vec![],
        };
        let (program, (advance, measure, cycle)) =
            Program::trace(grid, precision, |tracer| author.write(tracer))?;
        Ok(Self { program, advance, measure, cycle, fields: author.fields, tables: author.tables })
    }

    /// Whether the chain that is run many times has values of a type.
    pub fn uses(&self, ty: Type) -> bool {
        self.program[self.advance].graph.nodes().any(|(_, node)| node.ty == ty)
    }

    /// Its grid and precision, such as `131×67 f32, periodic in x`.
    pub fn describe(&self) -> String {
        let grid = self.program.grid();
        let extents: Vec<String> =
            grid.axes().iter().map(|axis| grid.extents()[axis.index()].to_string()).collect();
        let reals: Vec<String> = [Type::F32, Type::F64, Type::Dd]
            .into_iter()
            .filter(|&ty| self.uses(ty))
            .map(|ty| ty.to_string())
            .collect();
        let joined: String =
            grid.axes().iter().filter(|&&axis| grid.is_periodic(axis)).map(Axis::to_string).collect();
        let periodic = if joined.is_empty() { joined } else { format!(", periodic in {joined}") };
        format!("{} {}{periodic}", extents.join("×"), reals.join("+"))
    }
}

/// Large grids have tiles that touch no edge. Small ones are thinner than a halo or just over a tile.
fn random_grid(random: &mut Rng, dimensions: usize, is_large: bool, most_cells: usize) -> Grid {
    const AWKWARD: &[usize] = &[1, 1, 2, 3, 5, 13, 17, 31, 32, 33, 65];
    let choices: &[&[usize]] = match (dimensions, is_large) {
        (1, true) => &[&[4099, 8192, 20_011]],
        (2, true) => &[&[389, 512, 769, 1031], &[67, 97, 130]],
        (_, true) => &[&[101, 128, 197], &[29, 37, 48], &[23, 35]],
        _ => &[&[1, 2, 3, 7, 16, 17, 33, 61, 64, 65, 129, 257], AWKWARD, AWKWARD][..dimensions],
    };
    let mut extents: Vec<usize> = choices.iter().map(|choices| pick(random, choices)).collect();
    while extents.iter().product::<usize>() > most_cells.max(1) {
        extents.iter_mut().for_each(|extent| *extent = (*extent * 4 / 5).max(1));
    }
    Grid::new(&extents)
}

/// Where a chain writes one row a step for each cell of a region.
#[derive(Clone)]
enum Recorder {
    Points(Points, usize),
    Box(Region, CellBox),
}

struct Author {
    random: Rng,
    grid: Grid,
    words: Vocabulary,
    /// The fields that `advance` updates.
    changing: Vec<(Field, Type)>,
    confined: Vec<Field>,
    fields: Vec<(Field, Vec<Scalar>)>,
    tables: Vec<(Table, Vec<Scalar>)>,
}

impl Author {
    fn write(&mut self, tracer: &mut Tracer) -> (Chain, Chain, Routine) {
        let recorders = self.declare_regions(tracer);
        self.declare_tables(tracer);
        self.declare_fields(tracer);
        let recordings: Vec<_> = (recorders.into_iter())
            .map(|recorder| {
                let ty = self.any_type();
                let rows = (RECORDED_STEPS * recorder.cells()).saturating_sub(1);
                (tracer.table_of("recording", ty, rows, 2), ty, recorder)
            })
            .collect();
        let types = [pick(&mut self.random, &self.words.reals), self.any_type(), self.any_type()];
        let [totals, others, running] = types.map(|ty| (tracer.table_of("totals", ty, 1, 3), ty));

        let advance = tracer.chain("advance", |chain| {
            let mut composer = Composer { random: &mut self.random, words: self.words.clone() };
            for &(field, ty) in &self.changing {
                update(chain, &mut composer, field, ty);
            }
            if composer.random.usize(..4) == 0 {
                let (field, ty) = pick(composer.random, &self.changing);
                update(chain, &mut composer, field, ty);
            }
            for (table, ty, recorder) in &recordings {
                recorder.record(chain, &mut composer, *table, *ty);
            }
            if composer.random.usize(..5) == 0 {
                reduce(chain, &mut composer, running);
            }
        });
        let measure = tracer.chain("measure", |chain| {
            let mut composer = Composer { random: &mut self.random, words: self.words.clone() };
            reduce(chain, &mut composer, totals);
            if composer.random.bool() {
                reduce(chain, &mut composer, others);
            }
            // Changing only some fields leaves their buffers out of step with the rest.
            if composer.random.usize(..3) == 0 {
                let (field, ty) = pick(composer.random, &self.changing);
                update(chain, &mut composer, field, ty);
            }
        });
        let is_state = |&(field, ty): &(Field, Type)| ty.is_real() && !self.confined.contains(&field);
        let state = self.changing.iter().copied().find(is_state).expect("a real state is always declared");
        let (cycle, tables) = hierarchy::write(&mut self.random, tracer, state);
        self.tables.extend(tables);
        (advance, measure, cycle)
    }

    fn declare_regions(&mut self, tracer: &mut Tracer) -> Vec<Recorder> {
        let mut recorders = Vec::new();
        for _ in 0..self.random.usize(..=2) {
            let boxes =
                if self.random.bool() { self.both_ends() } else { vec![self.any_box(), self.any_box()] };
            self.words.regions.push(tracer.boxes(&boxes));
        }
        if self.random.usize(..5) < 2 {
            let cells = self.any_box();
            recorders.push(Recorder::Box(tracer.boxes(std::slice::from_ref(&cells)), cells));
        }
        for _ in 0..self.random.usize(..=2) {
            let mut cells: Vec<Cell> =
                (0..pick(&mut self.random, &[0, 1, 3, 6, 9])).map(|_| self.any_cell()).collect();
            cells.sort_unstable();
            cells.dedup();
            self.random.shuffle(&mut cells);
            let points = tracer.points("listed", &cells);
            self.words.points.push(points);
            self.words.regions.push(points.region);
            recorders.extend((self.random.usize(..4) > 0).then_some(Recorder::Points(points, cells.len())));
        }
        recorders
    }

    fn declare_tables(&mut self, tracer: &mut Tracer) {
        let longest = self.grid.extents().into_iter().max().unwrap_or(1);
        for rows in [LABELS - 1, longest.max(30), pick(&mut self.random, &[1, 16, 17, 300])] {
            let ty = if self.tables.len() < 2 {
                pick(&mut self.random, &self.words.reals)
            } else {
                self.any_type()
            };
            let table = tracer.table_of("coefficients", ty, rows, COLUMNS);
            let entries = self.noise(ty, rows * COLUMNS);
            self.tables.push((table, entries));
            self.words.tables.push((table, ty));
        }
    }

    fn declare_fields(&mut self, tracer: &mut Tracer) {
        for _ in 0..pick(&mut self.random, &[0, 1, 1, 1, 2]) {
            let element = pick(&mut self.random, &[Element::U8, Element::U8, Element::U16, Element::I32]);
            let (field, labels) = (tracer.field_of("label", element), self.patches(element));
            self.fields.push((field, labels));
            self.words.labels.push(field);
        }
        if self.random.bool() {
            let ty = self.any_type();
            self.start(Readable::Field, tracer.field_of("fixed", ty.element()), ty);
        }
        for region in self.words.regions.clone() {
            if self.random.bool() {
                let field = tracer.confined_field("memory", region);
                self.start(Readable::Confined, field, tracer.real());
                self.changing.push((field, tracer.real()));
                self.confined.push(field);
            }
        }
        let mut types = self.words.reals.clone();
        types.extend((0..self.random.usize(..=3 - types.len())).map(|_| self.any_type()));
        for ty in types {
            let field = tracer.field_of("state", ty.element());
            self.start(Readable::Field, field, ty);
            self.changing.push((field, ty));
        }
        self.random.shuffle(&mut self.changing);
    }

    fn start(&mut self, readable: fn(Field) -> Readable, field: Field, ty: Type) {
        let values = self.noise(ty, self.grid.cells());
        self.fields.push((field, values));
        self.words.readables.push((readable(field), ty));
    }

    fn noise(&mut self, ty: Type, count: usize) -> Vec<Scalar> {
        let mut draw = || match ty.is_real() {
            // Dividing fills the low word.
            true if ty == Type::Dd => Scalar::Dd(DoubleDouble::from(6.0 * self.random.f64() - 3.0) / 3.0),
            true => Scalar::F64(2.0 * self.random.f64() - 1.0).convert(ty),
            false => Scalar::I64(self.random.i64(..)).convert(ty),
        };
        (0..count).map(|_| draw()).collect()
    }

    /// A background, a layer, a block and one odd cell, which has the top bit of a narrow element set.
    fn patches(&mut self, element: Element) -> Vec<Scalar> {
        let axis = pick(&mut self.random, self.grid.axes());
        let layer = self.grid.slab(axis, 0..self.random.usize(..=self.grid.extents()[axis.index()]));
        let speck = CellBox(self.any_cell().map(|position| position..position + 1));
        let mut labels: Vec<i32> = (0..LABELS as i32).collect();
        self.random.shuffle(&mut labels);
        let odd = if element == Element::U8 { 200 } else { pick(&mut self.random, &[257, 40_000]) };
        let patches = [(speck, odd), (self.any_box(), labels[1]), (layer, labels[2])];
        let label =
            |cell| patches.iter().find(|(cells, _)| cells.contains(cell)).map_or(labels[0], |patch| patch.1);
        (0..self.grid.cells()).map(|place| Scalar::I32(label(cell_at(&self.grid, place)))).collect()
    }

    fn any_type(&mut self) -> Type {
        let real = pick(&mut self.random, &self.words.reals);
        pick(&mut self.random, &[real, real, Type::I32, Type::I64])
    }

    /// On an edge as often as not.
    fn any_cell(&mut self) -> Cell {
        self.grid.extents().map(|extent| {
            let inside = self.random.usize(..extent);
            pick(&mut self.random, &[0, extent - 1, inside, inside, inside])
        })
    }

    /// Small enough to leave most tiles of a large grid untouched.
    fn any_box(&mut self) -> CellBox {
        let (corner, extents) = (self.any_cell(), self.grid.extents());
        CellBox([0, 1, 2].map(|axis| {
            let size = self.random.usize(1..=extents[axis].div_ceil(4).min(40));
            let start = corner[axis].min(extents[axis] - size);
            start..start + size
        }))
    }

    /// The shape of a pair of absorbers.
    fn both_ends(&mut self) -> Vec<CellBox> {
        let axis = pick(&mut self.random, self.grid.axes());
        let extent = self.grid.extents()[axis.index()];
        let thickness = self.random.usize(1..=extent.div_ceil(4).min(20));
        vec![self.grid.slab(axis, 0..thickness), self.grid.slab(axis, extent - thickness..extent)]
    }
}

/// The cell at a place in `[z, y, x]` order.
pub(super) fn cell_at(grid: &Grid, place: usize) -> Cell {
    let [width, height, _] = grid.extents();
    [place % width, place / width % height, place / width / height]
}

/// A new version of a field, often by way of a stage that is read at an offset.
fn update(chain: &mut ChainTracer, composer: &mut Composer<'_>, field: Field, ty: Type) {
    if composer.random.usize(..5) < 2 {
        let real = pick(composer.random, &composer.words.reals);
        let between = pick(composer.random, &[real, real, ty]);
        let carried = composer.neighbour(between);
        let stage = chain.stage("flux", composer.mix(between, carried));
        composer.words.readables.push((Readable::Stage(stage), between));
    }
    let carried = if composer.random.usize(..6) == 0 { composer.neighbour(ty) } else { field.here() };
    chain.update(field, composer.mix(ty, carried));
}

fn reduce(chain: &mut ChainTracer, composer: &mut Composer<'_>, (table, ty): (Table, Type)) {
    let reductions = [Reduction::Sum, Reduction::Min, Reduction::Max];
    for (column, reduction) in reductions.into_iter().enumerate() {
        if column == 0 || composer.random.bool() {
            // All of one sign, so that a stray zero from beyond the grid would win a minimum or maximum.
            let value = match (ty.is_real(), reduction) {
                (true, Reduction::Max) => composer.neighbour(ty) - 1.5,
                (true, _) => composer.neighbour(ty) * 0.7 + 1.5,
                (false, _) => composer.integer(ty, 1),
            };
            chain.reduce(table, column, reduction, value);
        }
    }
}

impl Recorder {
    fn cells(&self) -> usize {
        match self {
            Self::Points(_, count) => *count,
            Self::Box(_, cells) => cells.0.iter().map(ExactSizeIterator::len).product(),
        }
    }

    fn record(&self, chain: &mut ChainTracer, composer: &mut Composer<'_>, table: Table, ty: Type) {
        let (region, row) = match self {
            Self::Points(points, count) => (points.region, step() * *count as i32 + points.number()),
            Self::Box(region, cells) => {
                let row = composer.words.axes.iter().fold(step(), |row, &axis| {
                    let range = &cells.0[axis.index()];
                    row * range.len() as i32 + (index(axis) - range.start as i32)
                });
                (*region, row)
            }
        };
        for column in composer.random.usize(..2)..2 {
            chain.scatter(table, column, region, row, composer.neighbour(ty));
        }
    }
}
