//! The coefficients of the scheme. Each cell stores only an index into one table, whose rows hold the
//! properties at a centre with those already averaged onto the cell's faces and edges.

use std::collections::{BTreeSet, HashMap, HashSet};

use fieldsmith_kernel::{Axis, Element};
use fieldsmith_study::Diagnostic;
use rayon::prelude::*;

use crate::material::{Label, Material, Palette};
use crate::mesh::Mesh;

/// Past this, the table would take more memory traffic than the fields.
const MOST_NEIGHBOURHOODS: usize = 1 << 22;

/// The labels of a cell and of those below it. Bit 0, 1 or 2 of the index steps back along x, y or z.
/// No average needs the far corner.
type Neighbourhood = [Label; 7];

/// What each column of the table holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Coefficient {
    /// 1 / density, on the face normal to an axis.
    Buoyancy(Axis),
    /// Lambda, at the centre.
    Lambda(Response),
    /// 2 mu, at the centre.
    TwoMu(Response),
    /// Mu, on the edge between the faces normal to two axes.
    Mu(Response, Axis, Axis),
}

/// Whether a modulus multiplies strain, or is the viscosity that multiplies its rate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Response {
    Elastic,
    Viscous,
}

/// Each two different axes, once.
pub fn axis_pairs(axes: &[Axis]) -> impl Iterator<Item = (Axis, Axis)> + '_ {
    axes.iter().flat_map(|&a| axes.iter().filter(move |&&b| a < b).map(move |&b| (a, b)))
}

/// 1 / the mean density of two cells. A free surface so has half a cell's mass; empty space does not move.
pub fn buoyancy(low: &Material, high: &Material) -> f64 {
    let density = 0.5 * (low.density + high.density);
    if density > 0.0 { 1.0 / density } else { 0.0 }
}

/// 1 / density on the faces normal to an axis, along one row of cells.
pub fn face_buoyancies(mesh: &Mesh, axis: Axis, y: usize, z: usize) -> Vec<f64> {
    let [back_x, back_y, back_z] = Axis::ALL.map(|other| i64::from(other == axis));
    let (own, behind) = (mesh.row(y as i64, z as i64), mesh.row(y as i64 - back_y, z as i64 - back_z));
    let pairs = behind[1 - back_x as usize..].iter().zip(&own[1..]);
    pairs.map(|(&low, &high)| buoyancy(&mesh.palette[low], &mesh.palette[high])).collect()
}

/// Zero if any value is, so that fluids and vacuum carry no shear.
fn harmonic_mean(mut values: [f64; 4]) -> f64 {
    // Sorted, mirror images of a neighbourhood round alike and share a row.
    values.sort_by(f64::total_cmp);
    if values[0] > 0.0 { 4.0 / values.iter().map(|value| value.recip()).sum::<f64>() } else { 0.0 }
}

impl Coefficient {
    /// Its value in SI units.
    fn of(self, cells: &Neighbourhood, palette: &Palette) -> f64 {
        let behind =
            |axes: &[Axis]| &palette[cells[axes.iter().map(|axis| 1 << axis.index()).sum::<usize>()]];
        let lame = |material: &Material, response| match response {
            _ if !material.is_matter() => (0.0, 0.0),
            Response::Elastic => (material.lambda(), material.mu()),
            Response::Viscous => (material.eta_lambda, material.eta_mu),
        };
        match self {
            Self::Buoyancy(axis) => buoyancy(behind(&[axis]), behind(&[])),
            Self::Lambda(response) => lame(behind(&[]), response).0,
            Self::TwoMu(response) => 2.0 * lame(behind(&[]), response).1,
            Self::Mu(response, a, b) => {
                harmonic_mean([&[][..], &[a], &[b], &[a, b]].map(|axes| lame(behind(axes), response).1))
            }
        }
    }
}

/// Every neighbourhood that occurs on a mesh.
pub struct Census(BTreeSet<Neighbourhood>);

impl Census {
    pub fn take(mesh: &Mesh) -> Result<Self, Diagnostic> {
        let [_, height, depth] = mesh.grid.extents();
        let within_limit = |found: HashSet<_>| (found.len() <= MOST_NEIGHBOURHOODS).then_some(found);
        let found = (0..height * depth)
            .into_par_iter()
            .try_fold(HashSet::new, |mut found, row| {
                for_each_run(mesh, [row % height, row / height], |_, cells| _ = found.insert(cells));
                within_limit(found)
            })
            .try_reduce(HashSet::new, |mut all, more| {
                all.extend(more);
                within_limit(all)
            });
        found.map(|found| Self(found.into_iter().collect())).ok_or_else(|| {
            Diagnostic::error(format!("materials meet in more than {MOST_NEIGHBOURHOODS} different ways"))
                .at_key("geometry", "too many materials are mixed at the scale of a cell")
                .help("merge similar materials")
        })
    }

    pub fn absorb(&mut self, other: Self) {
        self.0.extend(other.0);
    }

    /// The materials that fill at least one cell.
    pub fn materials(&self) -> BTreeSet<Label> {
        self.0.iter().map(|cells| cells[0]).collect()
    }
}

/// The table of coefficients, and the way to each cell's row.
///
/// Displacement is stored divided by the time step, and stress divided by a typical impedance. That leaves
/// each coefficient of the order of the Courant number, whatever the units.
#[derive(Debug)]
pub struct Medium {
    pub columns: Vec<Coefficient>,
    /// As `[row, column]`.
    pub table: Vec<f64>,
    rows: HashMap<Neighbourhood, i32>,
}

impl Medium {
    pub fn new(mesh: &Mesh, census: Census, time_step: f64) -> Self {
        let materials: Vec<&Material> =
            census.materials().iter().map(|&label| &mesh.palette[label]).collect();
        let mut columns: Vec<Coefficient> = mesh.axes().iter().copied().map(Coefficient::Buoyancy).collect();
        let is_lossy = materials.iter().any(|material| material.is_lossy());
        for response in [Response::Elastic].into_iter().chain(is_lossy.then_some(Response::Viscous)) {
            columns.extend([Coefficient::Lambda(response), Coefficient::TwoMu(response)]);
            columns.extend(axis_pairs(mesh.axes()).map(|(a, b)| Coefficient::Mu(response, a, b)));
        }

        let impedance = materials.iter().map(|material| material.impedance()).fold(0.0, f64::max);
        let scale = |column: Coefficient| match column {
            Coefficient::Buoyancy(_) => time_step * impedance / mesh.spacing,
            Coefficient::Lambda(response) | Coefficient::TwoMu(response) | Coefficient::Mu(response, ..) => {
                (if response == Response::Elastic { time_step } else { 1.0 }) / (impedance * mesh.spacing)
            }
        };
        let (mut table, mut rows, mut distinct) = (Vec::new(), HashMap::new(), HashMap::new());
        for cells in census.0 {
            let row: Vec<f64> =
                columns.iter().map(|&column| scale(column) * column.of(&cells, &mesh.palette)).collect();
            let (bits, next) = (row.iter().map(|value| value.to_bits()).collect::<Vec<_>>(), distinct.len());
            let number = *distinct.entry(bits).or_insert_with(|| {
                table.extend(row);
                next as i32
            });
            rows.insert(cells, number);
        }
        Self { columns, table, rows }
    }

    pub fn row_count(&self) -> usize {
        self.table.len() / self.columns.len()
    }

    /// The narrowest integer that can name every row.
    pub fn index_element(&self) -> Element {
        match self.row_count() {
            ..=0x100 => Element::U8,
            0x101..=0x1_0000 => Element::U16,
            _ => Element::I32,
        }
    }

    /// Writes the row of the table for each cell along x.
    pub fn index_row<T: Copy>(
        &self,
        mesh: &Mesh,
        y_z: [usize; 2],
        indices: &mut [T],
        narrow: impl Fn(i32) -> T,
    ) {
        for_each_run(mesh, y_z, |run, cells| indices[run].fill(narrow(self.rows[&cells])));
    }
}

/// Visits each stretch of a row along which the neighbourhood stays the same.
fn for_each_run(mesh: &Mesh, y_z: [usize; 2], mut visit: impl FnMut(std::ops::Range<usize>, Neighbourhood)) {
    let [y, z] = y_z.map(|position| position as i64);
    let (own, above) = (mesh.row(y, z), mesh.row(y, z - 1));
    let beside = (mesh.axes().len() == 3).then(|| [mesh.row(y - 1, z), mesh.row(y - 1, z - 1)]);
    let [beside, diagonal] = beside.as_ref().map_or([&own, &above], |rows| rows.each_ref());
    let rows = [&own, beside, &above, diagonal];

    // Cell x is at x + 1 of each row, and shares its neighbourhood while no row changes from x onward.
    let mut changes = [0; 4];
    let mut x = 0;
    while x + 1 < own.len() {
        for (change, row) in changes.iter_mut().zip(rows).filter(|(change, _)| **change <= x) {
            *change = x + leading_equals(&row[x..]);
        }
        let end = (changes.into_iter().fold(usize::MAX, usize::min) - 1).max(x + 1);
        visit(x..end, std::array::from_fn(|corner| rows[corner / 2][x + 1 - corner % 2]));
        x = end;
    }
}

/// How many labels at the start equal the first.
fn leading_equals(labels: &[Label]) -> usize {
    // Comparing whole blocks runs at the speed of memory.
    let block = [labels[0]; 32];
    let skipped = block.len() * labels.chunks(block.len()).take_while(|chunk| *chunk == block).count();
    skipped + labels[skipped..].iter().take_while(|&&label| label == labels[0]).count()
}
