//! The sums over nodes and points of a hex8 cell, in a third of the general operations and without tables.
//!
//! Its functions are N_a = ⅛ Σ s_a^m ξ^m, over the eight *modes* m, which are sets of axes held as bits; s_a is the
//! node's corner. At Gauss points each ξ² is ⅓, so the quadrature of any product of modes is one entry of a
//! Walsh-Hadamard transform of the moduli, and two more transforms lead from modes back to nodes.

use std::array::from_fn;

use fieldsmith_device::DeviceArray;
use fieldsmith_formats::mesh::Shape;
use fieldsmith_kernel::map::{Staged, item, stage, when};
use fieldsmith_kernel::{Value, constant, select};

use super::stiffness::{packed, traced_packed};
use crate::interpolation::node_position;

/// The factor of a mode's slopes at the Gauss points, apart from their signs.
fn scale(mode: usize) -> f64 {
    3f64.sqrt().powi(1 - mode.count_ones() as i32) / 8.0
}

fn axes(mode: usize) -> impl Iterator<Item = usize> {
    (0..3).filter(move |axis| mode & (1 << axis) != 0)
}

fn without(mode: usize, axis: usize) -> usize {
    mode ^ (1 << axis)
}

/// The seven modes that have slopes, from a value at each node.
pub fn modes(at_node: impl Fn(usize) -> Value) -> Vec<Value> {
    let mut corners = [constant(0.0); 8];
    (0..8).for_each(|node| corners[corner(node)] = at_node(node));
    let moments = moments(corners);
    (1..8).map(|mode| moments[mode] * scale(mode)).collect()
}

/// The slope along an axis at a Gauss point, from what [`modes`] gave.
pub fn slope(modes: &[Value], axis: usize, point: Value) -> Value {
    let sign = |bit: usize| select((point & bit as i32).equals(0), -1.0, constant(1.0));
    let (own, [low, high]) = (1 << axis, [[2, 4], [1, 4], [1, 2]][axis]);
    let along_low = |mode: usize| modes[mode - 1] + sign(low) * modes[(mode | low) - 1];
    along_low(own) + sign(high) * along_low(own | high)
}

/// For each node, the sum of a flux, given by point and direction, times the slopes of its function.
pub fn integrate(flux: impl Fn(i32, usize) -> Value) -> [Value; 8] {
    let moments: [_; 3] = from_fn(|axis| moments(from_fn(|point| flux(point as i32, axis))));
    to_nodes(from_fn(|mode| {
        axes(mode).map(|axis| moments[axis][without(mode, axis)]).sum::<Value>() * scale(mode)
    }))
}

/// Stores the stiffness. One turn for each pair of components i ≤ k, which couples all pairs of nodes.
pub fn blocks(moduli: Staged, inflation: Option<Staged>, matrices: &DeviceArray) {
    stage("blocks", 6, |turn| {
        let is_diagonal = turn.lt(3);
        let i = select(is_diagonal, turn, select(turn.equals(5), 1, constant(0)));
        let k = select(is_diagonal, turn, select(turn.equals(3), 1, constant(2)));
        let moments: [[[Value; 8]; 3]; 3] = from_fn(|d| {
            from_fn(|e| {
                let column = traced_packed(9, 3 * i + d as i32, 3 * k + e as i32);
                moments(from_fn(|point| moduli.at(point as i32, column)))
            })
        });
        let between_modes = |m: usize, n: usize| {
            let terms =
                axes(m).flat_map(|d| axes(n).map(move |e| moments[d][e][without(m, d) ^ without(n, e)]));
            terms.sum::<Value>() * (scale(m) * scale(n))
        };
        let by_mode: [[Value; 8]; 8] = from_fn(|m| to_nodes(from_fn(|n| between_modes(m, n))));
        let by_node: [[Value; 8]; 8] = from_fn(|b| to_nodes(from_fn(|m| by_mode[m][b])));
        let entry = |a: usize, b: usize| match inflation {
            Some(rate) => by_node[b][a] + rate.at(a as i32, i) * rate.at(b as i32, k),
            None => by_node[b][a],
        };
        let pairs = || (0..8).flat_map(|b| (0..=b).map(move |a| (a, b, 9 * packed(8, a, b) as i32)));
        pairs().for_each(|(a, b, block)| matrices.store(item(), 3 * i + k + block, entry(a, b)));
        when(!is_diagonal, || {
            pairs().for_each(|(a, b, block)| matrices.store(item(), 3 * k + i + block, entry(b, a)));
        });
        vec![]
    });
}

/// Applies a butterfly along each axis of a cube of values, in which x runs fastest.
fn transform(mut values: [Value; 8], butterfly: fn(Value, Value) -> [Value; 2]) -> [Value; 8] {
    for bit in [1, 2, 4] {
        for low in (0..8).filter(|index| index & bit == 0) {
            [values[low], values[low | bit]] = butterfly(values[low], values[low | bit]);
        }
    }
    values
}

/// For each mode, the sum of some values at corners or Gauss points, with the signs that it has there.
fn moments(values: [Value; 8]) -> [Value; 8] {
    transform(values, |low, high| [high + low, high - low])
}

/// Σ s_a^m (value of mode m), for each node a.
fn to_nodes(modes: [Value; 8]) -> [Value; 8] {
    let corners = transform(modes, |even, odd| [even - odd, even + odd]);
    from_fn(|node| corners[corner(node)])
}

/// A node's place in a cube of values.
fn corner(node: usize) -> usize {
    let position = node_position(Shape::Hex8, node);
    (0..3).map(|axis| usize::from(position[axis] > 0.0) << axis).sum()
}
