//! A specimen between two electrodes, as a network.
//!
//! The low wall of one axis is at potential 1 and the high wall at 0; the others are closed. A face takes the
//! harmonic mean of its two voxels, and a wall lies half a voxel from the nearest centre. Conductances are in
//! units of k V / h², for the greatest conductivity k, a voxel's volume V and its side h along the axis.

use std::ops::Range;

use fieldsmith_kernel::{Axis, Grid, Offset};

use super::specimen::Specimen;
use crate::components::Components;
use crate::network::{Network, Row, face_offsets, neighbour};

/// The two electrodes.
#[derive(Clone, Copy)]
pub enum Wall {
    Inlet,
    Outlet,
}

pub struct Circuit<'a> {
    pub specimen: &'a Specimen,
    pub axis: Axis,
    offsets: Vec<Offset>,
    /// None while they are being found. After that, only clusters that span are part of the network.
    clusters: Option<Clusters>,
}

struct Clusters {
    components: Components,
    /// Whether each touches the inlet, and the outlet.
    contacts: Vec<[bool; 2]>,
}

impl<'a> Circuit<'a> {
    pub fn new(specimen: &'a Specimen, axis: Axis) -> Self {
        let whole = Self { specimen, axis, offsets: face_offsets(&specimen.grid), clusters: None };
        let components = Components::new(&whole);
        let mut contacts = vec![[false; 2]; components.count()];
        let [_, height, depth] = specimen.grid.extents();
        for row in (0..depth).flat_map(|z| (0..height).map(move |y| [y, z])) {
            for wall in [Wall::Inlet, Wall::Outlet] {
                let beside = whole.beside(wall, row);
                let touching =
                    components.runs(row).filter(|(run, _)| run.start < beside.end && beside.start < run.end);
                touching.for_each(|(_, cluster)| contacts[cluster][wall as usize] = true);
            }
        }
        Self { clusters: Some(Clusters { components, contacts }), ..whole }
    }

    /// The voxels in clusters that touch both electrodes.
    pub fn spanning_voxels(&self) -> usize {
        let Some(Clusters { components, contacts }) = &self.clusters else { return 0 };
        (0..contacts.len())
            .filter(|&cluster| contacts[cluster] == [true; 2])
            .map(|cluster| components.cells(cluster))
            .sum()
    }

    /// The stretches of a row that lie in clusters, each with the electrodes that its cluster touches.
    pub fn runs(&self, row: Row) -> impl Iterator<Item = (Range<usize>, [bool; 2])> + '_ {
        self.clusters.iter().flat_map(move |Clusters { components, contacts }| {
            components.runs(row).map(|(run, cluster)| (run, contacts[cluster]))
        })
    }

    /// Overwrites `out` with the potential of a uniform specimen, or zero where there is no unknown.
    pub fn first_guess(&self, row @ [y, z]: Row, out: &mut [f64]) {
        self.spanning_row(row, out);
        let (axis, extents) = (self.axis.index(), self.specimen.grid.extents());
        for (x, value) in out.iter_mut().enumerate().filter(|(_, conductivity)| **conductivity > 0.0) {
            *value = 1.0 - ([x, y, z][axis] as f64 + 0.5) / extents[axis] as f64;
        }
    }

    /// Overwrites `out` with each voxel's conductance to some electrodes.
    pub fn to_walls(&self, walls: &[Wall], row: Row, out: &mut [f64]) {
        let beside: Vec<Range<usize>> = walls.iter().map(|&wall| self.beside(wall, row)).collect();
        if beside.iter().all(Range::is_empty) {
            return out.fill(0.0);
        }
        self.spanning_row(row, out);
        for (x, value) in out.iter_mut().enumerate() {
            *value *= 2.0 * beside.iter().filter(|voxels| voxels.contains(&x)).count() as f64;
        }
    }

    /// The effective conductivity that a current between the electrodes stands for.
    pub fn conductivity(&self, current: f64) -> f64 {
        let length = self.specimen.grid.extents()[self.axis.index()] as f64;
        current * length * length / self.specimen.grid.cells() as f64 * self.specimen.range[1]
    }

    /// The flux density that a current through one face stands for.
    pub fn flux_density(&self, current: f64, normal: Axis) -> f64 {
        let [across, along] = [normal, self.axis].map(|axis| self.specimen.spacing[axis.index()]);
        current * (across / along) * (self.specimen.range[1] / along)
    }

    /// The voxels of a row that lie beside an electrode.
    fn beside(&self, wall: Wall, [y, z]: Row) -> Range<usize> {
        let extents = self.specimen.grid.extents();
        let layer = match wall {
            Wall::Inlet => 0,
            Wall::Outlet => extents[self.axis.index()] - 1,
        };
        match self.axis {
            Axis::X => layer..layer + 1,
            Axis::Y if y == layer => 0..extents[0],
            Axis::Z if z == layer => 0..extents[0],
            _ => 0..0,
        }
    }

    fn spanning_row(&self, row: Row, out: &mut [f64]) {
        self.specimen.relative_row(row, out);
        if self.clusters.is_some() {
            let mut done = 0;
            for (run, _) in self.runs(row).filter(|(_, contacts)| *contacts == [true; 2]) {
                out[done..run.start].fill(0.0);
                done = run.end;
            }
            out[done..].fill(0.0);
        }
    }
}

impl Network for Circuit<'_> {
    fn grid(&self) -> Grid {
        self.specimen.grid
    }

    fn offsets(&self) -> &[Offset] {
        &self.offsets
    }

    fn conductances(&self, link: usize, row @ [y, z]: Row, out: &mut [f64]) {
        let (grid, spacing, [dx, dy, dz]) = (self.grid(), self.specimen.spacing, self.offsets[link]);
        let Some([_, next_y, next_z]) = neighbour(&grid, [0, y, z], [0, dy, dz]) else {
            return out.fill(0.0);
        };
        let mut next = vec![0.0; out.len() + 1];
        self.specimen.relative_row([next_y, next_z], &mut next[..out.len()]);
        self.spanning_row(row, out);
        let weight = 2.0 * (spacing[self.axis.index()] / spacing[grid.axes()[link].index()]).powi(2);
        for (own, next) in out.iter_mut().zip(&next[dx as usize..]) {
            *own = weight * *own * next / (*own + next).max(f64::MIN_POSITIVE);
        }
    }

    fn ground(&self, row: Row, out: &mut [f64]) {
        self.to_walls(&[Wall::Inlet, Wall::Outlet], row, out);
    }
}
