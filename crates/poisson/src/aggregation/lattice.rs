//! The finest level on the host, held only while the hierarchy is built.

use fieldsmith_kernel::{Axis, Cell, Grid, Offset};
use rayon::prelude::*;

use super::graph::Level;
use crate::network::{Network, Row, neighbour};

pub struct Lattice {
    grid: Grid,
    periodic_axes: Vec<usize>,
    links: Vec<Links>,
    ground: Vec<f32>,
    /// What the network's conductances were multiplied by.
    pub scale: f64,
}

/// All links of one kind.
struct Links {
    offset: Offset,
    /// The offset as a difference of cell numbers.
    stride: isize,
    conductances: Vec<f32>,
}

impl Lattice {
    pub fn new(network: &dyn Network) -> Self {
        let grid = network.grid();
        let [width, height, _] = grid.extents();
        let largest = largest_conductance(network);
        let scale = if largest.is_normal() { largest.recip() } else { 1.0 };
        let scaled = |fill: &(dyn Fn(Row, &mut [f64]) + Sync)| {
            let mut all = vec![0.0; grid.cells()];
            all.par_chunks_mut(width).enumerate().for_each_init(
                || vec![0.0; width],
                |values, (row, out)| {
                    fill([row % height, row / height], values);
                    out.iter_mut().zip(values).for_each(|(out, value)| *out = (*value * scale) as f32);
                },
            );
            all
        };
        let of_kind = |(link, &offset): (usize, &Offset)| {
            let [x, y, z] = offset.map(|distance| distance as isize);
            let conductances = scaled(&|row, out| network.conductances(link, row, out));
            Links { offset, stride: x + width as isize * (y + height as isize * z), conductances }
        };
        Self {
            grid,
            periodic_axes: (0..3).filter(|&axis| grid.is_periodic(Axis::ALL[axis])).collect(),
            links: network.offsets().iter().enumerate().map(of_kind).collect(),
            ground: scaled(&|row, out| network.ground(row, out)),
            scale,
        }
    }

    /// Whether links of a cell may wrap around the grid.
    fn is_at_seam(&self, node: usize) -> bool {
        let is_at_end =
            |&axis: &usize| [0, self.grid.extents()[axis] - 1].contains(&self.position(node)[axis]);
        self.periodic_axes.iter().any(is_at_end)
    }

    fn wrapped(&self, node: usize, offset: Offset) -> usize {
        let [width, height, _] = self.grid.extents();
        let cell = neighbour(&self.grid, self.position(node), offset);
        cell.map_or(usize::MAX, |[x, y, z]| x + width * (y + height * z))
    }
}

impl Level for Lattice {
    fn nodes(&self) -> usize {
        self.ground.len()
    }

    #[inline]
    fn for_each_link(&self, node: usize, mut visit: impl FnMut(usize, f32)) {
        let is_at_seam = self.is_at_seam(node);
        for Links { offset, stride, conductances } in &self.links {
            // Away from seams a stride that leaves the grid meets a conductance of zero.
            let (behind, ahead) = match is_at_seam {
                true => (self.wrapped(node, offset.map(|distance| -distance)), self.wrapped(node, *offset)),
                false => (node.wrapping_add_signed(-stride), node.wrapping_add_signed(*stride)),
            };
            if let Some(&conductance) = conductances.get(behind).filter(|&&conductance| conductance != 0.0) {
                visit(behind, conductance);
            }
            if conductances[node] != 0.0 {
                visit(ahead, conductances[node]);
            }
        }
    }

    fn ground(&self, node: usize) -> f32 {
        self.ground[node]
    }

    #[inline]
    fn position(&self, node: usize) -> Cell {
        // Division is quicker in 32 bits.
        let (node, [width, height, _]) = (node as u32, self.grid.extents().map(|extent| extent as u32));
        [node % width, node / width % height, node / width / height].map(|position| position as usize)
    }
}

fn largest_conductance(network: &dyn Network) -> f64 {
    let [width, height, depth] = network.grid().extents();
    let of_row = |values: &mut Vec<f64>, row: usize| {
        let row = [row % height, row / height];
        let larger = |largest: f64, &value: &f64| if value > largest { value } else { largest };
        network.ground(row, values);
        let mut largest = values.iter().fold(0.0, larger);
        for link in 0..network.offsets().len() {
            network.conductances(link, row, values);
            largest = values.iter().fold(largest, larger);
        }
        largest
    };
    (0..height * depth).into_par_iter().map_init(|| vec![0.0; width], of_row).reduce(|| 0.0, f64::max)
}
