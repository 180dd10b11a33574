//! Which nodes of a level become one node of the next.
//!
//! 1. Within each block of 2 × 2 × 2 positions, strong links join nodes, so conductors that merely lie close
//!    together stay apart. Blocks are one position thick along axes whose links are weak.
//! 2. A node left alone joins its strongest neighbour, in any block.
//! 3. A node that smoothing alone solves for, because it has no links or mostly ground, joins nothing.

use fieldsmith_kernel::Cell;
use rayon::prelude::*;

use super::graph::Level;
use crate::sets::Sets;

/// The aggregate of a node that has none. As an `i32` it is out of every range, so a gather reads zero.
pub const NONE: u32 = u32::MAX;

/// A link is strong if it has this share of the largest conductance that touches either end.
const STRONG: f32 = 0.1;
/// With ground this many times its links, a node's error falls fifteenfold in every cycle without help.
const DOMINANT: f32 = 4.0;
/// An axis is coarsened if its links have this share of the strength of the best axis's.
const COUPLED: f64 = 0.3;
/// How many nodes are looked at to judge the axes.
const SAMPLES: usize = 1 << 14;

#[derive(Debug)]
pub struct Aggregates {
    pub of_node: Vec<u32>,
    /// Where the members of each aggregate start, and those of the last end.
    pub starts: Vec<u32>,
    pub members: Vec<u32>,
    /// The ratio of the strongest to the weakest of the nodes' strongest links.
    pub contrast: f32,
    /// For each aggregate, a member that lies in its block.
    seeds: Vec<u32>,
    /// 1 for each axis that is coarsened.
    shifts: [usize; 3],
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    LeftOut,
    Alone,
    /// It has a strong link within its block.
    Core,
    Attached,
}

impl Aggregates {
    pub fn new(level: &impl Level) -> Self {
        let nodes = || (0..level.nodes()).into_par_iter().with_min_len(1024);
        let strongest: Vec<f32> = nodes().map(|node| strongest_link(level, node)).collect();
        let shifts = coupled_axes(level, &strongest).map(usize::from);
        let sets = Sets::new(level.nodes() as u32);
        let mut roles: Vec<Role> =
            nodes().map(|node| join_within_block(level, node, &strongest, shifts, &sets)).collect();
        for node in 0..level.nodes() {
            if roles[node] == Role::Alone {
                attach(level, node, &mut roles, &sets);
            }
        }
        let widen = |(low, high): (f32, f32), &value: &f32| (low.min(value), high.max(value));
        let (low, high) = strongest.iter().filter(|&&value| value > 0.0).fold((f32::INFINITY, 0.0), widen);
        Self::number(&sets, &roles, shifts, high / low)
    }

    fn number(sets: &Sets, roles: &[Role], shifts: [usize; 3], contrast: f32) -> Self {
        let (mut of_node, mut seeds, mut sizes) = (vec![NONE; roles.len()], Vec::new(), Vec::new());
        let kept = || (0..roles.len()).filter(|&node| roles[node] != Role::LeftOut);
        for node in kept() {
            let root = sets.root(node as u32) as usize;
            if root == node {
                of_node[node] = seeds.len() as u32;
                seeds.push(node as u32);
                sizes.push(0);
            }
            of_node[node] = of_node[root];
            sizes[of_node[node] as usize] += 1;
            if roles[node] == Role::Core {
                seeds[of_node[node] as usize] = node as u32;
            }
        }
        // Each entry starts as the end of its aggregate, and moves to the start as members are placed.
        let mut total = 0;
        let mut starts = sizes;
        starts.push(0);
        for start in &mut starts {
            total += *start;
            *start = total;
        }
        let mut members = vec![0; total as usize];
        for node in kept().rev() {
            let start = &mut starts[of_node[node] as usize];
            *start -= 1;
            members[*start as usize] = node as u32;
        }
        Self { of_node, starts, members, contrast, seeds, shifts }
    }

    pub fn count(&self) -> usize {
        self.seeds.len()
    }

    pub fn members(&self, aggregate: usize) -> &[u32] {
        &self.members[self.starts[aggregate] as usize..self.starts[aggregate + 1] as usize]
    }

    /// The position of an aggregate on the next level.
    pub fn block(&self, level: &impl Level, aggregate: usize) -> Cell {
        block_of(level, self.seeds[aggregate] as usize, self.shifts)
    }
}

fn block_of(level: &impl Level, node: usize, shifts: [usize; 3]) -> Cell {
    let [x, y, z] = level.position(node);
    [x >> shifts[0], y >> shifts[1], z >> shifts[2]]
}

/// Zero for a node that is left out.
fn strongest_link(level: &impl Level, node: usize) -> f32 {
    let (mut strongest, mut total) = (0.0, 0.0);
    level.for_each_link(node, |_, conductance| {
        strongest = conductance.max(strongest);
        total += conductance.abs();
    });
    if level.ground(node) >= DOMINANT * total { 0.0 } else { strongest }
}

/// Which axes are worth coarsening. Negative conductances count against an axis, as they do in the energy of
/// a gradient along it.
fn coupled_axes(level: &impl Level, strongest: &[f32]) -> [bool; 3] {
    let nodes = level.nodes();
    // Steps of the golden ratio do not keep time with the layers of an image.
    let sample = |count: usize| ((count as f64 * 0.618_033_988_749_895).fract() * nodes as f64) as usize;
    let samples = (0..nodes.min(SAMPLES)).map(|count| if nodes <= SAMPLES { count } else { sample(count) });
    let mut strengths = [0.0; 3];
    for node in samples.filter(|&node| strongest[node] > 0.0) {
        let own = level.position(node);
        level.for_each_link(node, |other, conductance| {
            let (share, position) =
                (conductance / strongest[node].max(strongest[other]), level.position(other));
            (0..3)
                .filter(|&axis| own[axis] != position[axis])
                .for_each(|axis| strengths[axis] += f64::from(share));
        });
    }
    let best = strengths.into_iter().fold(0.0, f64::max);
    strengths.map(|strength| strength >= COUPLED * best)
}

fn join_within_block(
    level: &impl Level,
    node: usize,
    strongest: &[f32],
    shifts: [usize; 3],
    sets: &Sets,
) -> Role {
    if strongest[node] == 0.0 {
        return Role::LeftOut;
    }
    let (block, mut role) = (block_of(level, node, shifts), Role::Alone);
    level.for_each_link(node, |other, conductance| {
        let is_needed = other < node || role == Role::Alone;
        let is_strong =
            strongest[other] > 0.0 && conductance >= STRONG * strongest[node].max(strongest[other]);
        if is_needed && is_strong && block_of(level, other, shifts) == block {
            role = Role::Core;
            if other < node {
                sets.join(node as u32, other as u32);
            }
        }
    });
    role
}

/// Neighbours that are alone too count double, so that a wire falls into pairs instead of one long aggregate.
fn attach(level: &impl Level, node: usize, roles: &mut [Role], sets: &Sets) {
    let (mut best, mut partner) = (0.0, node);
    level.for_each_link(node, |other, conductance| {
        let appeal = if roles[other] == Role::Alone { 2.0 * conductance } else { conductance };
        if appeal > best {
            (best, partner) = (appeal, other);
        }
    });
    // What is tied most strongly to a node that is left out is as good as grounded.
    if roles[partner] == Role::LeftOut {
        roles[node] = Role::Attached;
        return;
    }
    sets.join(node as u32, partner as u32);
    for joined in [node, partner] {
        if roles[joined] == Role::Alone {
            roles[joined] = Role::Attached;
        }
    }
}
