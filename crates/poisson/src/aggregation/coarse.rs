//! The coarse levels on the device. Each is a list of nodes, with its links in tables.
//!
//! Every level uses the same names and expressions, so all share their kernels. No chain reads a field that it
//! updates, so each field takes one buffer.

use fieldsmith_device::{DeviceError, Machine};
use fieldsmith_kernel::{
    Axis, Chain, ChainTracer, Field, Grid, Reduction, Sample, Table, Tracer, Type, Value, constant, index,
    sum,
};

use super::aggregates::Aggregates;
use super::graph::{Graph, Level};
use super::{Hierarchy, SWEEP};
use crate::solve::ratio;

/// A level takes two steps if it is this many times smaller than the last that did, which bounds the work.
const SHRINKAGE_FOR_TWO_STEPS: f64 = 3.0;
/// Each level of two steps doubles the launches of those below it.
const MOST_DOUBLINGS: usize = 7;

// The columns of the products of a step's correction c.
/// c · A c
const ENERGY: usize = 0;
/// c · r
const WORK: usize = 1;
/// The first step · A c
const OVERLAP: usize = 2;

pub struct CoarseLevels {
    levels: Vec<GraphLevel>,
    dense: DenseLevel,
    solution: Field,
    chains: Vec<Chain>,
}

/// A solution, and the chains that find it from the defect of the level above.
type Visit = (Field, Vec<Chain>);

impl CoarseLevels {
    pub fn trace(t: &mut Tracer, hierarchy: &Hierarchy, fine_defect: Field, ty: Type) -> Self {
        let ((last, _), upper) = hierarchy.levels.split_last().expect("a hierarchy has a coarse level");
        let spaces: Vec<_> =
            hierarchy.sizes().iter().map(|&nodes| t.space(Grid::new(&[nodes.max(1)]))).collect();
        let declare = |(level, &space): (&(Aggregates, Graph), _)| {
            t.on(space, |t| GraphLevel::declare(t, &level.0, &level.1, ty))
        };
        let levels: Vec<GraphLevel> = upper.iter().zip(&spaces).map(declare).collect();
        let defect_above =
            |depth: usize| depth.checked_sub(1).map_or(fine_defect, |above| levels[above].defect);
        let (dense, mut visit) =
            t.on(spaces[upper.len()], |t| DenseLevel::trace(t, last, defect_above(upper.len()), ty));
        for (depth, takes_two) in two_step_levels(hierarchy).into_iter().enumerate().rev() {
            visit = t.on(spaces[depth], |t| levels[depth].trace(t, defect_above(depth), visit, takes_two));
        }
        Self { levels, dense, solution: visit.0, chains: visit.1 }
    }

    /// The correction for each aggregate of the finest level.
    pub fn solution(&self) -> Field {
        self.solution
    }

    pub fn chains(&self) -> &[Chain] {
        &self.chains
    }

    pub fn load(&self, machine: &mut Machine, hierarchy: &Hierarchy) -> Result<(), DeviceError> {
        for (level, pair) in self.levels.iter().zip(hierarchy.levels.windows(2)) {
            let ((aggregates, graph), (next, _)) = (&pair[0], &pair[1]);
            level.members.load(machine, &aggregates.starts, &aggregates.members)?;
            level.links.load(machine, &graph.starts, &graph.others)?;
            machine.write_table(level.conductances, &graph.conductances)?;
            machine.write_table(level.aggregate, bytemuck::cast_slice::<u32, i32>(&next.of_node))?;
            machine.fill_field(level.ground, |_, row| row.copy_from_slice(&graph.ground))?;
            machine.fill_field(level.weight, |_, row| {
                row.iter_mut().enumerate().for_each(|(node, weight)| *weight = graph.smoothing_weight(node));
            })?;
        }
        let (last, _) = &hierarchy.levels[self.levels.len()];
        self.dense.members.load(machine, &last.starts, &last.members)?;
        machine.write_table(self.dense.size, &[last.count() as i32])?;
        machine.write_table(self.dense.inverse, &hierarchy.inverse)
    }
}

/// For each level above the coarsest, whether it takes two steps or one.
fn two_step_levels(hierarchy: &Hierarchy) -> Vec<bool> {
    let sizes = hierarchy.sizes();
    let (mut last, mut doublings) = (hierarchy.levels[0].0.members.len() as f64, 0);
    let decide = |&nodes: &usize| {
        let takes_two = doublings < MOST_DOUBLINGS && nodes as f64 * SHRINKAGE_FOR_TWO_STEPS <= last;
        if takes_two {
            (last, doublings) = (nodes as f64, doublings + 1);
        }
        takes_two
    };
    sizes[..sizes.len() - 1].iter().map(decide).collect()
}

/// A list of node numbers for each node.
#[derive(Clone, Copy)]
struct Lists {
    starts: Table,
    items: Table,
}

impl Lists {
    fn declare(t: &mut Tracer, name: &str, nodes: usize, items: usize) -> Self {
        let starts = t.table_of(&format!("{name}_starts"), Type::I32, nodes + 1, 1);
        Self { starts, items: t.table_of(name, Type::I32, items, 1) }
    }

    /// Sums a term of the place in the table and the item there, over this node's list.
    fn sum(self, term: impl Fn(Value, Value) -> Value) -> Value {
        let node = index(Axis::X);
        sum(self.starts.at(node, 0), self.starts.at(node + 1, 0), |place| {
            term(place, self.items.at(place, 0))
        })
    }

    fn load(self, machine: &mut Machine, starts: &[u32], items: &[u32]) -> Result<(), DeviceError> {
        machine.write_table(self.starts, bytemuck::cast_slice::<u32, i32>(starts))?;
        machine.write_table(self.items, bytemuck::cast_slice::<u32, i32>(items))
    }
}

struct GraphLevel {
    ty: Type,
    members: Lists,
    links: Lists,
    conductances: Table,
    /// Each node's number on the next level.
    aggregate: Table,
    ground: Field,
    weight: Field,
    defect: Field,
}

impl GraphLevel {
    fn declare(t: &mut Tracer, aggregates: &Aggregates, graph: &Graph, ty: Type) -> Self {
        let (nodes, links) = (graph.nodes(), graph.others.len());
        let [ground, weight, defect] =
            ["ground", "weight", "defect"].map(|name| t.field_of(name, ty.element()));
        Self {
            ty,
            members: Lists::declare(t, "members", nodes, aggregates.members.len()),
            links: Lists::declare(t, "links", nodes, links),
            conductances: t.table_of("conductances", ty, links, 1),
            aggregate: t.table_of("aggregate", Type::I32, nodes, 1),
            ground,
            weight,
            defect,
        }
    }

    /// A u, in differences.
    fn apply(&self, u: Field) -> Value {
        let own = u.here();
        let outflow = self.links.sum(|link, other| self.conductances.at(link, 0) * (own - u.gather(other)));
        self.ground.here() * own + outflow
    }

    /// One or two steps of flexible CG from zero, each preconditioned by a cycle.
    fn trace(&self, t: &mut Tracer, defect_above: Field, (coarse, below): Visit, takes_two: bool) -> Visit {
        let [source, residual, guess, smoothed, correction, image, first, both] =
            ["source", "residual", "guess", "smoothed", "correction", "image", "first", "both"]
                .map(|name| t.field_of(name, self.ty.element()));
        let begin = |c: &mut ChainTracer, value: Value| {
            c.update(residual, value);
            c.update(guess, SWEEP[0] * self.weight.here() * value);
        };
        let jacobi =
            |u: Field, factor| u.here() + factor * self.weight.here() * (residual.here() - self.apply(u));
        let restrict = t.chain("restrict", |c| {
            let total = self.members.sum(|_, member| defect_above.gather(member));
            c.update(source, total);
            begin(c, total);
        });
        let smooth = t.chain("smooth", |c| c.update(smoothed, jacobi(guess, SWEEP[1])));
        let defect = t.chain("defect", |c| c.update(self.defect, residual.here() - self.apply(smoothed)));
        let prolong = t.chain("prolong", |c| {
            c.update(guess, smoothed.here() + coarse.gather(self.aggregate.at(index(Axis::X), 0)));
        });
        let finish = t.chain("finish", |c| c.update(correction, jacobi(smoothed, SWEEP[0])));
        let cycle = [&[smooth, defect], &below[..], &[prolong, smooth, finish]].concat();

        let measure = |t: &mut Tracer| {
            let products = t.table_of("products", self.ty, 1, 3);
            let chain = t.chain("measure", |c| {
                c.update(image, self.apply(correction));
                c.reduce(products, ENERGY, Reduction::Sum, correction.here() * image.here());
                c.reduce(products, WORK, Reduction::Sum, correction.here() * residual.here());
                c.reduce(products, OVERLAP, Reduction::Sum, first.here() * image.here());
            });
            (move |column| products.at(0, column), chain)
        };
        let (of_first, measure_first) = measure(t);
        let length = || ratio(of_first(WORK), of_first(ENERGY));
        let step = t.chain("first_step", |c| {
            c.update(first, length() * correction.here());
            begin(c, source.here() - length() * image.here());
        });
        let one_step = [&[restrict], &cycle[..], &[measure_first, step]].concat();
        if !takes_two {
            return (first, one_step);
        }
        let (of_second, measure_second) = measure(t);
        let step = t.chain("second_step", |c| {
            let shared = ratio(of_second(OVERLAP), length() * of_first(WORK));
            let second_length = ratio(of_second(WORK), of_second(ENERGY) - shared * of_second(OVERLAP));
            c.update(both, first.here() + second_length * (correction.here() - shared * first.here()));
        });
        (both, [&one_step[..], &cycle, &[measure_second, step]].concat())
    }
}

struct DenseLevel {
    members: Lists,
    size: Table,
    inverse: Table,
}

impl DenseLevel {
    fn trace(t: &mut Tracer, aggregates: &Aggregates, defect_above: Field, ty: Type) -> (Self, Visit) {
        let (nodes, real) = (aggregates.count(), t.real());
        let members = Lists::declare(t, "members", nodes, aggregates.members.len());
        let size = t.table_of("size", Type::I32, 1, 1);
        // In the trace's precision, because its terms cancel where good conductors are linked.
        let inverse = t.table("inverse", nodes * nodes, 1);
        let [source, solution] = ["source", "first"].map(|name| t.field_of(name, ty.element()));
        let restrict =
            t.chain("collect", |c| c.update(source, members.sum(|_, member| defect_above.gather(member))));
        let solve = t.chain("invert", |c| {
            let nodes = size.at(0, 0);
            let term = |other: Value| {
                inverse.at(other * nodes + index(Axis::X), 0) * source.gather(other).convert(real)
            };
            c.update(solution, sum(constant(0), nodes, term).convert(ty));
        });
        (Self { members, size, inverse }, (solution, vec![restrict, solve]))
    }
}
