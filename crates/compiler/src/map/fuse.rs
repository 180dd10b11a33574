//! Fuses and cuts a map's stages.
//!
//! A value of a stage reaches its readers in one of three ways: directly, if they share its loop; through the item's
//! local memory, if they share its kernel; or through a temporary array. Multiply-adds were placed before this, and
//! never across a stage, so the way makes no difference to the bits.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use fieldsmith_kernel::map::{Access, Array, ITEM, Loop, Map, Order, Place, Statement};
use fieldsmith_kernel::{BinaryOp, Graph, Node, NodeId, Op, Scalar, Type};

/// A bit for each stage after which the body can be cut.
pub(super) fn possible_cuts(map: &Map) -> usize {
    let is_chain = map.body.iter().all(|statement| matches!(statement, Statement::Stage { .. }));
    let places = if is_chain { map.body.len().saturating_sub(1) } else { 0 };
    (1 << places.min(usize::BITS as usize - 1)) - 1
}

/// The kernels, in which no two stages could share a loop, and the temporary arrays between them.
pub(super) fn fuse(map: &Map, cuts: usize, items: usize) -> (Vec<Map>, Vec<Array>) {
    let positions = positions(map, cuts);
    let mut fusion =
        Fusion { map, positions, places: map.places.clone(), needs: BTreeSet::new(), slots: HashMap::new() };
    fusion.find_needs();
    let temporaries = fusion.allot(items);
    let kernels = (0..=cuts.count_ones() as usize).map(|kernel| fusion.kernel(kernel, cuts != 0));
    (kernels.filter(|kernel| !kernel.body.is_empty()).collect(), temporaries)
}

/// Where an outermost statement runs.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Position {
    kernel: usize,
    /// The first statement of its loop.
    leader: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
enum Way {
    Direct,
    Local,
    Temporary,
}

struct Fusion<'a> {
    map: &'a Map,
    positions: Vec<Position>,
    places: Vec<Place>,
    /// The stage, way and column of every value that is read.
    needs: BTreeSet<(u32, Way, usize)>,
    /// The place and column that each of them is given, unless it is read directly.
    slots: HashMap<(u32, Way, usize), (u32, usize)>,
}

fn positions(map: &Map, cuts: usize) -> Vec<Position> {
    let mut positions: Vec<Position> = Vec::new();
    for (number, statement) in map.body.iter().enumerate() {
        let is_cut = (1..usize::BITS as usize).contains(&number) && cuts >> (number - 1) & 1 == 1;
        let last = positions.last().copied().unwrap_or(Position { kernel: 0, leader: 0 });
        let joins = !is_cut
            && map.body[last.leader..number].iter().all(|earlier| can_share_loop(map, earlier, statement));
        positions.push(Position {
            kernel: last.kernel + usize::from(is_cut),
            leader: if joins { last.leader } else { number },
        });
    }
    positions
}

fn can_share_loop(map: &Map, earlier: &Statement, later: &Statement) -> bool {
    let (Statement::Stage { place, turns: first, .. }, Statement::Stage { turns, .. }) = (earlier, later)
    else {
        return false;
    };
    let is_single = map.graph.as_constant(turns.end) == Some(Scalar::I32(1));
    let is_own_turn = |access: Access| {
        (is_single || map.graph[access.row].op == Op::Variable(turns.counter))
            && map.graph.as_constant(access.column).is_some()
    };
    let ([loaded, stored], [later_loaded, later_stored]) =
        (arrays_touched(map, earlier), arrays_touched(map, later));
    first.end == turns.end
        && entries(&map.graph, later.roots()).filter(|access| access.place == *place).all(is_own_turn)
        && [(&stored, &later_stored), (&stored, &later_loaded), (&loaded, &later_stored)]
            .iter()
            .all(|(a, b)| a.is_disjoint(b))
}

/// The arrays that a statement loads in order, and those that it stores to.
fn arrays_touched(map: &Map, statement: &Statement) -> [BTreeSet<u32>; 2] {
    let mut touched = [BTreeSet::new(), BTreeSet::new()];
    for inner in statement.flattened() {
        if let Statement::Load(_, access) | Statement::Store(access, _) = inner
            && matches!(map.places[access.place as usize], Place::Array(_))
        {
            touched[usize::from(matches!(inner, Statement::Store(..)))].insert(access.place);
        }
    }
    touched
}

pub(crate) fn entries(graph: &Graph, roots: Vec<NodeId>) -> impl Iterator<Item = Access> + '_ {
    graph.reachable(roots).into_iter().filter_map(|node| match graph[node].op {
        Op::Entry(access) => Some(access),
        _ => None,
    })
}

fn column_of(graph: &Graph, access: Access) -> Option<usize> {
    graph.as_constant(access.column).map(|column| column.bits() as usize)
}

impl Fusion<'_> {
    /// How the statement of some number reads a place, if that is a stage.
    fn way(&self, reader: usize, place: u32) -> Option<Way> {
        let is_writer =
            |statement: &Statement| matches!(statement, Statement::Stage { place: own, .. } if *own == place);
        let (from, to) = (self.positions[self.map.body.iter().position(is_writer)?], self.positions[reader]);
        Some(match from {
            _ if from == to => Way::Direct,
            _ if from.kernel == to.kernel => Way::Local,
            _ => Way::Temporary,
        })
    }

    /// A statement without the values that nothing reads.
    fn pruned(&self, statement: &Statement) -> Statement {
        let mut pruned = statement.clone();
        if let Statement::Stage { place, turns, .. } = &mut pruned {
            turns.body.retain(|inner| match inner {
                Statement::Store(access, _) if access.place == *place => {
                    let column = column_of(&self.map.graph, *access).unwrap_or(0);
                    [Way::Direct, Way::Local, Way::Temporary]
                        .into_iter()
                        .any(|way| self.needs.contains(&(*place, way, column)))
                }
                _ => true,
            });
        }
        pruned
    }

    fn find_needs(&mut self) {
        let map = self.map;
        for (reader, statement) in map.body.iter().enumerate().rev() {
            for access in entries(&map.graph, self.pruned(statement).roots()) {
                if let (Some(way), Place::Stage { columns, .. }) =
                    (self.way(reader, access.place), &map.places[access.place as usize])
                {
                    let read =
                        column_of(&map.graph, access).map_or(0..columns.len(), |column| column..column + 1);
                    self.needs.extend(read.map(|column| (access.place, way, column)));
                }
            }
        }
    }

    /// Gives the needed columns of each stage, way and type a place.
    fn allot(&mut self, items: usize) -> Vec<Array> {
        let mut groups: BTreeMap<_, Vec<usize>> = BTreeMap::new();
        for &(stage, way, column) in self.needs.iter().filter(|need| need.1 != Way::Direct) {
            if let Place::Stage { count, columns } = &self.map.places[stage as usize] {
                groups.entry((stage, way, columns[column], *count)).or_default().push(column);
            }
        }
        let mut temporaries = Vec::new();
        for ((stage, way, ty, count), columns) in groups {
            let place = self.places.len() as u32;
            self.slots.extend(
                columns.iter().enumerate().map(|(slot, &column)| ((stage, way, column), (place, slot))),
            );
            self.places.push(if way == Way::Local {
                Place::Stage { count, columns: vec![ty; columns.len()] }
            } else {
                temporaries.push(Array::new(
                    "carried",
                    ty,
                    [items, count * columns.len()],
                    Order::Interleaved,
                    (),
                ));
                Place::Array(temporaries[temporaries.len() - 1].clone())
            });
        }
        temporaries
    }

    fn kernel(&self, kernel: usize, is_one_of_several: bool) -> Map {
        let (mut graph, mut body, mut name) = (Graph::default(), Vec::new(), self.map.name.clone());
        let numbers: Vec<usize> =
            (0..self.positions.len()).filter(|&number| self.positions[number].kernel == kernel).collect();
        if let (true, Some(Statement::Stage { name: first, .. })) =
            (is_one_of_several, numbers.first().map(|&number| &self.map.body[number]))
        {
            name = format!("{name}_{first}");
        }
        // What was copied for one stage's loop may not be valid in another; other statements share one table.
        let mut shared = HashMap::new();
        for members in numbers.chunk_by(|&one, &next| self.positions[one] == self.positions[next]) {
            match &self.map.body[members[0]] {
                Statement::Stage { .. } => body.extend(self.merged(&mut graph, members)),
                other => body.push(self.copied(&mut graph, members[0], other, &mut shared, &HashMap::new())),
            }
        }
        Map { name, graph, body, places: self.places.clone(), arguments: self.map.arguments.clone() }
    }

    /// The one loop of some stages, unless it does nothing.
    fn merged(&self, graph: &mut Graph, members: &[usize]) -> Option<Statement> {
        let (mut values, mut names, mut merged) = (HashMap::new(), Vec::new(), None::<(u32, Loop)>);
        for &number in members {
            let pruned = self.pruned(&self.map.body[number]);
            let Statement::Stage { name, place, turns } =
                self.copied(graph, number, &pruned, &mut HashMap::new(), &values)
            else {
                continue;
            };
            names.push(name);
            let body = &mut merged.get_or_insert((place, Loop { body: Vec::new(), ..turns })).1.body;
            for statement in turns.body {
                match statement {
                    Statement::Store(access, value) if access.place == place => {
                        values.insert((place, column_of(graph, access)), value);
                        let kept = [Way::Local, Way::Temporary]
                            .into_iter()
                            .filter_map(|way| self.relocated(graph, access, way));
                        body.extend(kept.map(|access| Statement::Store(access, value)));
                    }
                    other => body.push(other),
                }
            }
        }
        let (place, turns) = merged.filter(|(_, turns)| !turns.body.is_empty())?;
        Some(Statement::Stage { name: names.join(", "), place, turns })
    }

    fn copied(
        &self,
        graph: &mut Graph,
        number: usize,
        statement: &Statement,
        copies: &mut HashMap<NodeId, NodeId>,
        values: &HashMap<(u32, Option<usize>), NodeId>,
    ) -> Statement {
        let counters = statement.turns().zip(self.map.body[self.positions[number].leader].turns());
        let rule = |graph: &mut Graph, node: Node| match node.op {
            Op::Variable(variable) => {
                let (_, leader) = counters.filter(|(own, _)| own.counter == variable)?;
                Some(graph.add(Op::Variable(leader.counter), node.ty))
            }
            Op::Entry(access) => match self.way(number, access.place)? {
                Way::Direct => values.get(&(access.place, column_of(graph, access))).copied(),
                way => self.relocated(graph, access, way).map(|access| graph.add(Op::Entry(access), node.ty)),
            },
            _ => None,
        };
        graph.import_all(&self.map.graph, &self.map.graph.reachable(statement.roots()), copies, rule);
        statement.map(&|node| copies[&node])
    }

    /// Where an entry of a stage is kept for those that read it in one way. With a traced column, all are kept.
    fn relocated(&self, graph: &mut Graph, access: Access, way: Way) -> Option<Access> {
        let Place::Stage { count, columns } = &self.map.places[access.place as usize] else { return None };
        let known = column_of(graph, access).map(|column| column.min(columns.len() - 1));
        let &(place, slot) = self.slots.get(&(access.place, way, known.unwrap_or(0)))?;
        let column = if known.is_some() { graph.constant(Scalar::I32(slot as i32)) } else { access.column };
        if way == Way::Local {
            return Some(Access { place, row: access.row, column });
        }
        let (row, column) = (clamped(graph, access.row, *count), clamped(graph, column, columns.len()));
        let count = graph.constant(Scalar::I32(*count as i32));
        let first = graph.add(Op::Binary(BinaryOp::Multiply, column, count), Type::I32);
        let column = graph.add(Op::Binary(BinaryOp::Add, first, row), Type::I32);
        Some(Access { place, row: graph.add(Op::Variable(ITEM), Type::I32), column })
    }
}

/// An index, or the last if it is out of range.
fn clamped(graph: &mut Graph, index: NodeId, length: usize) -> NodeId {
    let [zero, last] = [0, length as i32 - 1].map(|bound| graph.constant(Scalar::I32(bound)));
    let [above, below] = [(zero, index), (index, last)]
        .map(|(a, b)| graph.add(Op::Binary(BinaryOp::LessOrEqual, a, b), Type::Bool));
    let within = graph.add(Op::Binary(BinaryOp::And, above, below), Type::Bool);
    graph.add(Op::Select(within, index, last), Type::I32)
}
