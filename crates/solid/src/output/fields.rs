//! Stresses at the nodes and in the cells, and the VTU file of a step.

use std::collections::BTreeMap;
use std::io::{self, Write};

use fieldsmith_formats::mesh::{VtuArray, write_vtu};
use fieldsmith_study::Error;

use crate::element::STRESS_COLUMNS;
use crate::model::Model;
use crate::solve::System;
use crate::vector::Point;

/// Cauchy's stress, and J.
type Place = [f64; STRESS_COLUMNS];

pub struct Fields {
    stress: Vec<[f64; 6]>,
    pub von_mises: Vec<f64>,
    volume: Vec<f64>,
    cell_stress: Vec<[f64; 6]>,
}

/// The mean of what the cells of one material give a node.
#[derive(Clone, Copy, Default)]
struct Mean {
    sum: Place,
    count: u32,
}

impl Mean {
    fn add(&mut self, place: &Place) {
        self.sum.iter_mut().zip(place).for_each(|(sum, value)| *sum += value);
        self.count += 1;
    }

    fn value(self) -> Place {
        self.sum.map(|sum| sum / f64::from(self.count))
    }
}

fn von_mises([xx, yy, zz, xy, yz, xz, _]: Place) -> f64 {
    let normal = (xx - yy).powi(2) + (yy - zz).powi(2) + (zz - xx).powi(2);
    (normal / 2.0 + 3.0 * (xy * xy + yz * yz + xz * xz)).sqrt()
}

fn tensor([stress @ .., _]: Place) -> [f64; 6] {
    stress
}

impl Fields {
    /// Stress jumps between materials, so it is never averaged across them. A node between two shows the side whose
    /// von Mises stress is higher.
    pub fn new(model: &Model, system: &System, displacement: &[Point]) -> Result<Self, Error> {
        let mut cell_stress = vec![[0.0; 6]; model.mesh.cell_count()];
        let mut first = vec![(0, Mean::default()); model.mesh.points.len()];
        let mut further = BTreeMap::<(u32, u32), Mean>::new();
        system.stresses(displacement, |cell, row| {
            let (places, _) = row.as_chunks::<STRESS_COLUMNS>();
            let (nodes, material) = (model.mesh.cell(cell).nodes, model.materials.of_cell[cell as usize]);
            cell_stress[cell as usize] = tensor(places[nodes.len()]);
            for (&node, place) in nodes.iter().zip(places) {
                let (owner, mean) = &mut first[node as usize];
                if mean.count == 0 || *owner == material {
                    *owner = material;
                    mean.add(place);
                } else {
                    further.entry((node, material)).or_default().add(place);
                }
            }
        })?;
        for ((node, _), mean) in further {
            let shown = &mut first[node as usize].1;
            if von_mises(mean.value()) > von_mises(shown.value()) {
                *shown = mean;
            }
        }
        let places = || first.iter().map(|(_, mean)| mean.value());
        Ok(Self {
            stress: places().map(tensor).collect(),
            von_mises: places().map(von_mises).collect(),
            volume: places().map(|[.., volume]| volume).collect(),
            cell_stress,
        })
    }

    pub fn write(&self, out: &mut dyn Write, model: &Model, displacement: &[Point]) -> io::Result<()> {
        let at_nodes = [
            VtuArray::new("displacement", 3, displacement.as_flattened()),
            VtuArray::new("stress", 6, self.stress.as_flattened()),
            VtuArray::new("von_mises", 1, &self.von_mises),
            VtuArray::new("J", 1, &self.volume),
        ];
        let in_cells = [
            VtuArray::new("cell_stress", 6, self.cell_stress.as_flattened()),
            VtuArray::new("material", 1, &model.materials.of_cell),
        ];
        write_vtu(out, &model.mesh, &at_nodes, &in_cells)
    }
}
