//! A program cut down to some planes of its grid, so that several devices can share it.

use std::collections::HashMap;
use std::ops::Range;

use crate::arithmetic::BinaryOp;
use crate::graph::{Graph, Node, Op};
use crate::grid::{Axis, CellBox, Grid};
use crate::program::{
    ChainDefinition, Program, Reduction, Region, RegionShape, Space, StageDefinition, Table, TableDeclaration,
};
use crate::types::{Scalar, Type};

/// The columns of [`Slab::planes`].
const POSITION: usize = 0;
const IS_OWNED: usize = 1;

/// The part of a program that one device runs: its own planes along z, between *ghost* planes that copy its neighbours'.
///
/// Every handle keeps its meaning, and chains see the positions and the numbers of points of the whole grid. For as many
/// steps as the ghosts are deep enough for, its own planes get the bits that the whole program would give them.
/// Scatters and reductions leave out the ghosts.
#[derive(Clone, Debug)]
pub struct Slab {
    /// The program on the smaller grid.
    pub program: Program,
    /// A further table, which must be filled with [`Slab::plane_entries`].
    pub planes: Table,
    /// For each plane of the smaller grid, its position in the whole one.
    pub positions: Vec<usize>,
    /// Which of those planes are its own.
    pub owned: Range<usize>,
    /// For each region of points, the number of each that is left.
    pub numbers: HashMap<Region, Vec<usize>>,
}

impl Slab {
    /// The slab that owns some planes, with so many ghosts on each side that is not an edge of the grid. Fails with the
    /// reason if the program cannot be cut.
    pub fn of(whole: &Program, own: Range<usize>, ghosts: usize) -> Result<Self, String> {
        check(whole)?;
        let grid = *whole.grid();
        let resolved = |planes: Range<i64>| planes.filter_map(move |z| grid.resolve(Axis::Z, z));
        let (start, end, ghosts) = (own.start as i64, own.end as i64, ghosts as i64);
        let positions = Vec::from_iter(resolved(start - ghosts..end + ghosts));
        let before = resolved(start - ghosts..start).count();

        let mut program = whole.clone();
        let mut extents = Vec::from_iter(grid.axes().iter().map(|axis| grid.extents()[axis.index()]));
        extents[grid.axes().len() - 1] = positions.len();
        let periodic = [Axis::X, Axis::Y].into_iter().filter(|&axis| grid.is_periodic(axis));
        program.spaces[0].grid = periodic.fold(Grid::new(&extents), Grid::periodic);
        let planes = Table(program.tables.len());
        let name = "planes".to_owned();
        program.tables.push(TableDeclaration { name, ty: Type::I32, rows: positions.len(), columns: 2 });
        for chain in program.chains.iter_mut().filter(|chain| chain.space == Space(0)) {
            localise(chain, planes);
        }
        let owned = before..before + own.len();
        let mut slab = Self { program, planes, positions, owned, numbers: HashMap::new() };
        whole
            .regions()
            .filter(|&region| whole[region].space == Space(0))
            .for_each(|region| slab.clip(region));
        Ok(slab)
    }

    /// As `[row, column]`.
    pub fn plane_entries(&self) -> Vec<i32> {
        let row = |(plane, &z): (usize, &usize)| [z as i32, self.owned.contains(&plane).into()];
        self.positions.iter().enumerate().flat_map(row).collect()
    }

    fn clip(&mut self, region: Region) {
        // On a periodic axis the planes may wrap round, and some may come twice.
        let mut stretches: Vec<(usize, Range<usize>)> = Vec::new();
        for run in self.positions.chunk_by(|&z, &next| z + 1 == next) {
            let first = stretches.last().map_or(0, |(first, before)| first + before.len());
            stretches.push((first, run[0]..run[0] + run.len()));
        }
        match &mut self.program.regions[region.0].shape {
            RegionShape::Boxes(boxes) => {
                let clipped = |CellBox([x, y, z]): &CellBox, (first, held): &(usize, Range<usize>)| {
                    let [start, end] =
                        [z.start, z.end].map(|z| first + z.clamp(held.start, held.end) - held.start);
                    (start < end).then(|| CellBox([x.clone(), y.clone(), start..end]))
                };
                let pieces = |cells| stretches.iter().filter_map(move |stretch| clipped(cells, stretch));
                *boxes = boxes.iter().flat_map(pieces).collect();
            }
            RegionShape::Points { cells, .. } => {
                let kept = cells.iter().enumerate().flat_map(|(number, &[x, y, z])| {
                    let holders = stretches.iter().filter(move |(_, held)| held.contains(&z));
                    holders.map(move |(first, held)| (number, [x, y, first + z - held.start]))
                });
                let (numbers, kept) = kept.unzip();
                *cells = kept;
                self.numbers.insert(region, numbers);
            }
        }
    }
}

fn check(program: &Program) -> Result<(), String> {
    let mut nodes = program.chains.iter().flat_map(|chain| chain.graph.nodes());
    let obstacle = if !program.grid().axes().contains(&Axis::Z) {
        "has no z axis"
    } else if program.spaces.iter().any(|space| space.finer == Some(Space(0))) || !program.routines.is_empty()
    {
        "has coarser grids or routines"
    } else if nodes
        .any(|(_, node)| matches!(node.op, Op::Gather(field, _) if program[field].space == Space(0)))
    {
        "gathers from its grid"
    } else {
        return Ok(());
    };
    Err(format!("a program that {obstacle} cannot be cut into slabs"))
}

/// Makes a chain look its position along z up, and keeps the ghosts out of its tables.
fn localise(chain: &mut ChainDefinition, planes: Table) {
    let of_plane = |graph: &mut Graph, column| {
        let plane = graph.add(Op::Index(Axis::Z), Type::I32);
        graph.add(Op::Lookup(planes, column, plane), Type::I32)
    };
    let rule = |graph: &mut Graph, node: Node| match node.op {
        Op::Index(Axis::Z) => Some(of_plane(graph, POSITION)),
        Op::Parity(Axis::Z) => {
            let (position, one) = (of_plane(graph, POSITION), graph.constant(Scalar::I32(1)));
            Some(graph.add(Op::Binary(BinaryOp::And, position, one), Type::I32))
        }
        _ => None,
    };
    let (whole, mut copies) = (std::mem::take(&mut chain.graph), HashMap::new());
    let ChainDefinition { graph, stages, scatters, reductions, .. } = chain;
    graph.import_all(&whole, &Vec::from_iter(whole.nodes().map(|(node, _)| node)), &mut copies, rule);

    stages.iter_mut().for_each(|stage| stage.value = copies[&stage.value]);
    // No other stage reads these.
    let mut keep_if_owned = |stage: &mut StageDefinition, otherwise: Scalar| {
        let (flag, one) = (of_plane(graph, IS_OWNED), graph.constant(Scalar::I32(1)));
        let is_owned = graph.add(Op::Binary(BinaryOp::Equal, flag, one), Type::Bool);
        let ty = graph[stage.value].ty;
        let otherwise = graph.constant(otherwise.convert(ty));
        stage.value = graph.add(Op::Select(is_owned, stage.value, otherwise), ty);
    };
    for scatter in scatters {
        keep_if_owned(&mut stages[scatter.row], Scalar::I32(-1));
    }
    for reduce in reductions {
        let neutral = match reduce.reduction {
            Reduction::Sum => -0.0,
            Reduction::Min => f64::INFINITY,
            Reduction::Max => f64::NEG_INFINITY,
        };
        keep_if_owned(&mut stages[reduce.value], Scalar::F64(neutral));
    }
}
