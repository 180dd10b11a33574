//! MAKEGRID's tables of the field of each coil group on a cylindrical grid, in NetCDF-3.

mod header;
mod read;
mod write;

use std::f64::consts::TAU;

use crate::coils::MOST_PERIODS;

/// The most values in all the tables of a file: 8 GiB of them.
pub const MOST_VALUES: usize = 1 << 30;
/// The most groups, whose variables are numbered with three digits.
pub const MOST_GROUPS: usize = 999;

const FIELD: [&str; 3] = ["br", "bp", "bz"];
const POTENTIAL: [&str; 3] = ["ar", "ap", "az"];

/// The contents of an mgrid file: B = Σ factor × table. [`Mgrid::read`] and [`Mgrid::write`] move it.
#[derive(Clone, Debug, PartialEq)]
pub struct Mgrid {
    /// Where the values lie.
    pub grid: CylindricalGrid,
    /// Which currents the tables belong to.
    pub mode: Mode,
    /// At least one.
    pub groups: Vec<GroupTable>,
}

/// Nodes over one field period. R and Z include both ends; φ starts at 0 and excludes the end.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct CylindricalGrid {
    /// The least and the greatest R.
    pub r_range: [f64; 2],
    /// The least and the greatest Z.
    pub z_range: [f64; 2],
    /// Nodes along R (`ir`), at least two.
    pub r_nodes: usize,
    /// Nodes along Z (`jz`), at least two.
    pub z_nodes: usize,
    /// Planes in a period (`kp`).
    pub planes: usize,
    /// Field periods (`nfp`).
    pub periods: usize,
}

/// Which currents the tables belong to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// `R`: those of the coils file.
    Raw,
    /// `S`: those divided by the group's `raw_current`.
    Scaled,
    /// `N`, or no mode at all.
    Unspecified,
}

/// The field of one group. Each table is stored `[φ, Z, R]`, with R fastest.
#[derive(Clone, Debug, PartialEq)]
pub struct GroupTable {
    /// The file keeps 30 bytes of it.
    pub name: String,
    /// `raw_coil_cur`: see [`CoilSet::largest_current`](crate::coils::CoilSet::largest_current).
    pub raw_current: f64,
    /// B along R, φ and Z, in tesla.
    pub field: [Vec<f64>; 3],
    /// A along R, φ and Z, in tesla metres.
    pub potential: Option<[Vec<f64>; 3]>,
}

impl CylindricalGrid {
    /// The length of a table.
    pub fn nodes(&self) -> usize {
        self.r_nodes.saturating_mul(self.z_nodes).saturating_mul(self.planes)
    }

    /// The R, φ and Z of a table's entry.
    pub fn position(&self, index: usize) -> [f64; 3] {
        let along = |[low, high]: [f64; 2], node: usize, nodes: usize| {
            low + (high - low) * (node % nodes) as f64 / (nodes - 1) as f64
        };
        let plane = index / (self.r_nodes * self.z_nodes);
        [
            along(self.r_range, index, self.r_nodes),
            TAU * plane as f64 / (self.periods * self.planes) as f64,
            along(self.z_range, index / self.r_nodes, self.z_nodes),
        ]
    }

    /// Says why a file cannot hold `groups` groups on this grid, with or without the vector potential.
    pub fn check(&self, groups: usize, has_potential: bool) -> Result<(), String> {
        let Self { r_range: [r_low, r_high], z_range: [z_low, z_high], r_nodes, z_nodes, planes, periods } =
            *self;
        let is_range = |low: f64, high: f64| low < high && (high - low).is_finite();
        let tables = groups.saturating_mul(if has_potential { 6 } else { 3 });
        let size = format!("{r_nodes} × {z_nodes} × {planes} nodes");
        Err(if r_nodes < 2 || z_nodes < 2 || planes < 1 {
            format!("the grid has {size} along R, Z and φ, and needs at least 2 × 2 × 1")
        } else if !(1..=MOST_PERIODS).contains(&periods) {
            format!("there are {periods} periods, and there must be from 1 to {MOST_PERIODS}")
        } else if !(1..=MOST_GROUPS).contains(&groups) {
            format!("there are {groups} groups, and there must be from 1 to {MOST_GROUPS}")
        } else if !is_range(r_low, r_high) || r_low < 0.0 || !is_range(z_low, z_high) {
            format!(
                "R from {r_low:?} to {r_high:?} and Z from {z_low:?} to {z_high:?} must rise, and R from 0 or more"
            )
        } else if self.nodes().saturating_mul(tables) > MOST_VALUES {
            format!("{tables} tables of {size} are past the limit of {MOST_VALUES} values")
        } else {
            return Ok(());
        })
    }
}

/// `group` counts from 0.
fn variable_name(component: &str, group: usize) -> String {
    format!("{component}_{:03}", group + 1)
}
