//! A pass is what one sweep over memory computes. Fusing repeats a chain within one; cutting splits one up.

use std::collections::{BTreeMap, BTreeSet};

use fieldsmith_kernel::{
    Axis, Chain, Element, Field, FieldDeclaration, Graph, Node, NodeId, Offset, Op, PairReduce, Program,
    Reduce, Region, Scatter, Source, Type,
};

/// Storage for a value in every cell, or in every cell of a region.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Slot {
    /// A field as the plan finds it.
    Current(Field),
    /// A field as the plan leaves it. Tiles overlap, so none may write where another still reads.
    Next(Field),
    /// A stage that one pass of a plan leaves for a later one.
    Scratch(usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Definition {
    Load(Slot),
    /// An index that has one value throughout the tile and its halo.
    LoadOnce(Slot),
    Compute(NodeId),
}

#[derive(Clone, Debug)]
pub(crate) struct Stage {
    pub name: String,
    pub definition: Definition,
    pub element: Element,
    pub region: Option<Region>,
    /// For a stage that is loaded from a coarser grid or stored in one, the axes that this halves.
    pub coarser: Option<[bool; 3]>,
}

impl Stage {
    /// How many cells share one stored value.
    pub fn coarsening(&self) -> usize {
        1 << self.coarser.into_iter().flatten().filter(|&is_halved| is_halved).count()
    }

    pub fn ty(&self) -> Type {
        self.element.value_type()
    }

    pub fn value(&self) -> Option<NodeId> {
        match self.definition {
            Definition::Compute(value) => Some(value),
            _ => None,
        }
    }
}

/// Fields enter as stages of their own, so every read is of an earlier stage. Transformations keep the
/// numbers of stages; those that no result needs are simply never reached.
#[derive(Clone, Debug, Default)]
pub(crate) struct Pass {
    pub name: String,
    pub graph: Graph,
    pub stages: Vec<Stage>,
    pub stores: Vec<(Slot, usize)>,
    pub scatters: Vec<Scatter>,
    pub reductions: Vec<Reduce>,
    /// They follow the pass, and read what it or an earlier one stored.
    pub pair_reductions: Vec<PairReduce>,
    /// No stage reads another at an offset, and all work on the same plane.
    pub is_flat: bool,
    /// It treats odd and even cells differently, so threads should hold them in pairs.
    pub is_paired: bool,
}

impl Pass {
    /// The chain, `steps` times over.
    pub fn fuse(program: &Program, chain: Chain, steps: usize) -> Self {
        let chain = &program[chain];
        let coarser = |field: Field| Some(program[field].space).filter(|&space| space != chain.space);
        let coarser = |field| coarser(field).map(|space| program[space].halved);
        // Only the fields that it reads, so that like chains of different grids print alike.
        let read_fields = chain.graph.nodes().filter_map(|(_, node)| match node.op {
            Op::Read(Source::Field(field), _) => Some(field),
            _ => None,
        });
        let (mut pass, mut versions) =
            (Self { name: chain.name.clone(), ..Self::default() }, BTreeMap::new());
        for field in read_fields {
            versions.entry(field).or_insert_with(|| {
                let FieldDeclaration { name, element, region, .. } = program[field].clone();
                let definition = Definition::Load(Slot::Current(field));
                pass.stages.push(Stage { name, definition, element, region, coarser: coarser(field) });
                pass.stages.len() - 1
            });
        }
        for step in 0..steps {
            let first = pass.stages.len();
            for stage in &chain.stages {
                let value = pass.graph.import(&chain.graph, stage.value, |graph, node| {
                    let op = match node.op {
                        Op::Read(Source::Field(field), offset) => read(versions[&field], offset),
                        Op::Read(Source::Stage(stage), offset) => read(first + stage, offset),
                        Op::Step(_) => Op::Step(step as u32),
                        _ => return None,
                    };
                    Some(graph.add(op, node.ty))
                });
                let (name, element) = (stage.name.clone(), pass.graph[value].ty.element());
                pass.stages.push(Stage {
                    name,
                    definition: Definition::Compute(value),
                    element,
                    region: stage.region,
                    coarser: None,
                });
            }
            for &(field, stage) in &chain.updates {
                versions.insert(field, first + stage);
                pass.stages[first + stage].coarser = coarser(field);
            }
            let scatters = chain.scatters.iter();
            pass.scatters.extend(scatters.map(|own| Scatter {
                row: first + own.row,
                value: first + own.value,
                ..*own
            }));
            pass.reductions =
                chain.reductions.iter().map(|own| Reduce { value: first + own.value, ..*own }).collect();
        }
        pass.stores = chain.updates.iter().map(|&(field, _)| (Slot::Next(field), versions[&field])).collect();
        pass.pair_reductions.clone_from(&chain.pair_reductions);
        pass.is_paired = pass.stages.iter().any(|stage| stage.coarser.is_some())
            || pass.graph.nodes().any(|(_, node)| matches!(node.op, Op::Parity(_)));
        pass
    }

    /// Passes in which no stage reads another at an offset, joined through scratch fields.
    pub fn cut(&self) -> Vec<Self> {
        let levels = self.levels(|offset| offset != [0; 3]);
        let live = self.live_stages();
        let mut slots: BTreeMap<usize, Slot> =
            self.stores.iter().map(|&(slot, stage)| (stage, slot)).collect();
        for &reader in &live {
            for (stage, _) in self.reads(reader) {
                if self.stages[stage].value().is_some() && levels[stage] < levels[reader] {
                    slots.entry(stage).or_insert(Slot::Scratch(stage));
                }
            }
        }
        let used: BTreeSet<usize> = live.iter().map(|&stage| levels[stage]).collect();
        let part = |level: usize| {
            let mut pass = Self { name: format!("{}_{level}", self.name), is_flat: true, ..self.clone() };
            for (&stage, &slot) in slots.iter().filter(|&(&stage, _)| levels[stage] < level) {
                pass.stages[stage].definition = Definition::Load(slot);
            }
            pass.stores = slots
                .iter()
                .filter(|&(&stage, _)| levels[stage] == level)
                .map(|(&s, &slot)| (slot, s))
                .collect();
            pass.scatters.retain(|scatter| levels[scatter.value] == level);
            pass.reductions.retain(|reduce| levels[reduce.value] == level);
            let is_stored_last = |reduce: &PairReduce| {
                let is_word = |slot: Slot| reduce.words.map(Slot::Next).contains(&slot);
                self.stores.iter().filter(|&&(slot, _)| is_word(slot)).map(|&(_, stage)| levels[stage]).max()
                    == Some(level)
            };
            pass.pair_reductions.retain(is_stored_last);
            pass
        };
        used.into_iter().map(part).filter(|pass| pass.results().next().is_some()).collect()
    }

    pub fn has_loops(&self) -> bool {
        self.live_stages()
            .into_iter()
            .flat_map(|stage| self.nodes(stage))
            .any(|(_, node)| matches!(node.op, Op::Sum { .. }))
    }

    /// For each stage, the longest run of reads that `separates` on any path from the inputs to it.
    /// The row and the value of a scatter share a level.
    pub fn levels(&self, separates: impl Fn(Offset) -> bool) -> Vec<usize> {
        let mut levels = vec![0; self.stages.len()];
        for reader in 0..self.stages.len() {
            let computed =
                self.reads(reader).into_iter().filter(|&(stage, _)| self.stages[stage].value().is_some());
            let after = computed.map(|(stage, offset)| levels[stage] + usize::from(separates(offset)));
            levels[reader] = after.max().unwrap_or(0);
        }
        // Nothing reads these stages, so they can move later.
        for scatter in &self.scatters {
            let level = levels[scatter.row].max(levels[scatter.value]);
            (levels[scatter.row], levels[scatter.value]) = (level, level);
        }
        levels
    }

    /// The nodes of a stage, operands first.
    pub fn nodes(&self, stage: usize) -> impl Iterator<Item = (NodeId, Node)> + '_ {
        self.graph.reachable(self.stages[stage].value()).into_iter().map(|node| (node, self.graph[node]))
    }

    /// The stages that one reads, and where.
    pub fn reads(&self, stage: usize) -> Vec<(usize, Offset)> {
        self.nodes(stage).filter_map(|(_, node)| as_read(node.op)).collect()
    }

    /// The stages whose values leave the pass.
    pub fn results(&self) -> impl Iterator<Item = usize> + '_ {
        let stored = self.stores.iter().map(|&(_, stage)| stage);
        let scattered = self.scatters.iter().flat_map(|scatter| [scatter.row, scatter.value]);
        stored.chain(scattered).chain(self.reductions.iter().map(|reduce| reduce.value))
    }

    /// The stages that the results need, in order.
    pub fn live_stages(&self) -> Vec<usize> {
        let mut live = vec![false; self.stages.len()];
        self.results().for_each(|stage| live[stage] = true);
        for reader in (0..live.len()).rev() {
            if live[reader] {
                self.reads(reader).into_iter().for_each(|(stage, _)| live[stage] = true);
            }
        }
        (0..live.len()).filter(|&stage| live[stage]).collect()
    }

    /// The condition and the two sides of a stage that changes the cells of one colour, and in the others is zero
    /// or another stage.
    pub fn as_coloured(&self, stage: usize) -> Option<[NodeId; 3]> {
        let Op::Select(colour, changed, kept) = self.graph[self.stages[stage].value()?].op else {
            return None;
        };
        let mut leaves = self.graph.reachable([colour]).into_iter().map(|node| self.graph[node].op);
        let is_colour = leaves.all(|op| matches!(op, Op::Parity(_) | Op::Constant(_) | Op::Binary(..)));
        let is_kept = match self.graph[kept].op {
            Op::Constant(value) => value.bits() == 0,
            op => as_read(op).is_some_and(|(_, offset)| offset == [0; 3]),
        };
        (is_colour && is_kept).then_some([colour, changed, kept])
    }

    /// For each stage, the axes along which nothing uses its odd cells.
    pub fn needed_only_where_even(&self) -> Vec<[bool; 3]> {
        let mut only_even = vec![[true; 3]; self.stages.len()];
        self.results().for_each(|stage| only_even[stage] = self.stages[stage].coarser.unwrap_or_default());
        for reader in self.live_stages().into_iter().rev() {
            for (stage, offset) in self.reads(reader) {
                only_even[stage] = [0, 1, 2]
                    .map(|axis| only_even[stage][axis] && only_even[reader][axis] && offset[axis] % 2 == 0);
            }
        }
        only_even
    }

    /// For each node, the axes along which it can change within a tile.
    pub fn variation(&self) -> Vec<[bool; 3]> {
        let mut variation: Vec<[bool; 3]> = Vec::new();
        for (_, node) in self.graph.nodes() {
            variation.push(match (node.op, as_read(node.op)) {
                (_, Some((stage, _))) => {
                    [!matches!(self.stages[stage].definition, Definition::LoadOnce(_)); 3]
                }
                (Op::Inside(_), _) => [true; 3],
                (Op::Index(axis) | Op::Parity(axis) | Op::Within(axis), _) => {
                    Axis::ALL.map(|other| other == axis)
                }
                (op, _) => {
                    [0, 1, 2].map(|axis| op.operands().any(|operand| variation[operand.index()][axis]))
                }
            });
        }
        variation
    }

    /// The size of the widest real among some stages' values, or of an `f32` if there is none.
    pub fn widest_real(&self, stages: &[usize]) -> usize {
        let nodes = self.graph.reachable(stages.iter().filter_map(|&stage| self.stages[stage].value()));
        if nodes.into_iter().any(|node| self.graph[node].ty == Type::F64) { 8 } else { 4 }
    }

    /// The regions that matter to a stage: those it tests, is stored in, reads from or scatters from.
    pub fn regions_of(&self, stage: usize) -> BTreeSet<Region> {
        let used = self.nodes(stage).filter_map(|(_, node)| match node.op {
            Op::Inside(region) => Some(region),
            op => self.stages[as_read(op)?.0].region,
        });
        let scattered =
            self.scatters.iter().filter(|scatter| scatter.value == stage).map(|scatter| scatter.region);
        used.chain(scattered).chain(self.stages[stage].region).collect()
    }
}

/// Whether a later step of a chain can take all that it needs from the stages of an earlier one.
pub(crate) fn is_repeatable(program: &Program, chain: Chain) -> bool {
    let chain = &program[chain];
    let is_gathered =
        |field| chain.graph.nodes().any(|(_, node)| matches!(node.op, Op::Gather(from, _) if from == field));
    !chain.updates.is_empty()
        && chain.updates.iter().all(|&(field, _)| program[field].space == chain.space && !is_gathered(field))
}

/// Whether tiles can march through a chain. They have no loops, and they compute in a periodic halo as if it
/// went on from the grid, which a coarser grid's halo does only where the extent halves exactly.
pub(crate) fn is_streamable(program: &Program, chain: Chain) -> bool {
    let chain = &program[chain];
    let fine = program[chain.space].grid;
    chain.graph.nodes().all(|(_, node)| match node.op {
        Op::Sum { .. } => false,
        Op::Read(Source::Field(field), _) => Axis::ALL.into_iter().all(|axis| {
            let [own, read] = [&fine, program.grid_of(field)].map(|grid| grid.extents()[axis.index()]);
            !fine.is_periodic(axis) || own == read || own == 2 * read
        }),
        _ => true,
    })
}

pub(crate) fn read(stage: usize, offset: Offset) -> Op {
    Op::Read(Source::Stage(stage), offset)
}

pub(crate) fn as_read(op: Op) -> Option<(usize, Offset)> {
    match op {
        Op::Read(Source::Stage(stage), offset) => Some((stage, offset)),
        _ => None,
    }
}
