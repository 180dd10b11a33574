//! The connected components of a network. One without ground floats: its potential is known only up to a
//! constant, and its sources must sum to zero.

use rayon::prelude::*;

use crate::network::{Network, Row, neighbour};
use crate::sets::Sets;

const NONE: u32 = u32::MAX;

/// Which cells of a network are joined, and whether anything holds their potential.
///
/// Cells are kept as runs along x, so the memory goes with the surface of the components, not their volume.
#[derive(Clone, Debug)]
pub struct Components {
    height: usize,
    /// For each row, the runs of cells that links along x join.
    rows: Vec<Vec<Run>>,
    cells: Vec<usize>,
    is_grounded: Vec<bool>,
}

#[derive(Clone, Copy, Debug)]
struct Run {
    start: u32,
    end: u32,
    /// The run's own number at first, and then its component's.
    label: u32,
    is_grounded: bool,
}

impl Components {
    /// Finds them. Any conductance that is not zero joins two cells.
    ///
    /// # Panics
    /// If the cells fall into more than 2³² runs.
    pub fn new(network: &dyn Network) -> Self {
        let [width, height, depth] = network.grid().extents();
        let all_rows = || (0..height * depth).into_par_iter().map(|row| [row % height, row / height]);
        let mut rows: Vec<Vec<Run>> =
            all_rows().map_init(|| vec![0.0; width], |values, row| runs_of(network, row, values)).collect();
        let mut count = 0_u32;
        for run in rows.iter_mut().flatten() {
            run.label = count;
            count = count.checked_add(1).expect("at most 2³² runs");
        }
        let mut components = Self { height, rows, cells: Vec::new(), is_grounded: Vec::new() };
        let sets = Sets::new(count);
        all_rows().for_each_init(
            || (vec![0.0; width], vec![NONE; width], vec![NONE; width]),
            |(values, own, others), row| components.join_row(network, row, &sets, values, [own, others]),
        );
        components.number(&sets);
        components
    }

    /// How many there are. They are numbered in the order of their first cells.
    pub fn count(&self) -> usize {
        self.cells.len()
    }

    /// How many cells one has.
    pub fn cells(&self, component: usize) -> usize {
        self.cells[component]
    }

    /// Whether none of its cells has a ground.
    pub fn is_floating(&self, component: usize) -> bool {
        !self.is_grounded[component]
    }

    /// Those that float.
    pub fn floating(&self) -> impl Iterator<Item = usize> + '_ {
        (0..self.count()).filter(|&component| self.is_floating(component))
    }

    /// The stretches of x in a row that hold unknowns, in order, each with its component.
    pub fn runs(&self, [y, z]: Row) -> impl Iterator<Item = (std::ops::Range<usize>, usize)> + '_ {
        let runs = self.rows[z * self.height + y].iter();
        runs.map(|run| (run.start as usize..run.end as usize, run.label as usize))
    }

    fn paint(&self, row: Row, labels: &mut [u32]) {
        labels.fill(NONE);
        self.runs(row).for_each(|(cells, label)| labels[cells].fill(label as u32));
    }

    fn join_row(
        &self,
        network: &dyn Network,
        row @ [y, z]: Row,
        sets: &Sets,
        values: &mut [f64],
        [own, others]: [&mut Vec<u32>; 2],
    ) {
        let (grid, width) = (network.grid(), values.len());
        self.paint(row, own);
        for (link, &[dx, dy, dz]) in network.offsets().iter().enumerate() {
            let Some([_, other_y, other_z]) = neighbour(&grid, [0, y, z], [0, dy, dz]) else { continue };
            self.paint([other_y, other_z], others);
            others.rotate_left((dx as isize).rem_euclid(width as isize) as usize);
            network.conductances(link, row, values);
            let mut previous = (NONE, NONE);
            for x in (0..width).filter(|&x| values[x] != 0.0) {
                if (own[x], others[x]) != previous {
                    previous = (own[x], others[x]);
                    sets.join(own[x], others[x]);
                }
            }
        }
    }

    /// Numbers the sets, and drops the cells that are not unknowns.
    fn number(&mut self, sets: &Sets) {
        let mut is_shared = vec![false; sets.members()];
        (0..sets.members() as u32)
            .filter(|&run| sets.root(run) != run)
            .for_each(|run| is_shared[sets.root(run) as usize] = true);
        let mut numbers = vec![NONE; sets.members()];
        for runs in &mut self.rows {
            runs.retain_mut(|run| {
                let (root, cells) = (sets.root(run.label) as usize, (run.end - run.start) as usize);
                if cells == 1 && !run.is_grounded && !is_shared[root] {
                    return false;
                }
                if numbers[root] == NONE {
                    numbers[root] = self.cells.len() as u32;
                    self.cells.push(0);
                    self.is_grounded.push(false);
                }
                run.label = numbers[root];
                self.cells[run.label as usize] += cells;
                self.is_grounded[run.label as usize] |= run.is_grounded;
                true
            });
        }
    }
}

/// The runs of the cells in a row that a link or a ground touches.
fn runs_of(network: &dyn Network, row @ [y, z]: Row, values: &mut [f64]) -> Vec<Run> {
    let (grid, width) = (network.grid(), values.len());
    let (mut is_touched, mut is_joined) = (vec![false; width], vec![false; width]);
    let mark = |marks: &mut [bool], values: &[f64]| {
        marks.iter_mut().zip(values).for_each(|(mark, &value)| *mark |= value != 0.0);
    };
    for (link, &offset @ [dx, dy, dz]) in network.offsets().iter().enumerate() {
        network.conductances(link, row, values);
        mark(&mut is_touched, values);
        if offset == [1, 0, 0] {
            mark(&mut is_joined, values);
        }
        if let Some([_, other_y, other_z]) = neighbour(&grid, [0, y, z], [0, -dy, -dz]) {
            if [other_y, other_z] != row {
                network.conductances(link, [other_y, other_z], values);
            }
            values.rotate_right((dx as isize).rem_euclid(width as isize) as usize);
            mark(&mut is_touched, values);
        }
    }
    network.ground(row, values);
    let mut runs: Vec<Run> = Vec::new();
    for x in (0..width).filter(|&x| is_touched[x] || values[x] != 0.0) {
        let (start, is_grounded) = (x as u32, values[x] != 0.0);
        match runs.last_mut() {
            Some(run) if is_joined[x - 1] => {
                run.end += 1;
                run.is_grounded |= is_grounded;
            }
            _ => runs.push(Run { start, end: start + 1, label: 0, is_grounded }),
        }
    }
    runs
}

#[cfg(test)]
mod tests {
    use fieldsmith_kernel::{Axis, Cell, Grid};

    use super::*;
    use crate::network::{StoredNetwork, face_offsets};

    /// `#` conducts, `G` also has a ground. Returns the picture of the components, and those that float.
    fn find(picture: &[&str], periodic: bool, diagonals: bool) -> (Vec<String>, Vec<usize>) {
        let mut grid = Grid::new(&[picture[0].len(), picture.len()]);
        if periodic {
            grid = grid.periodic(Axis::X).periodic(Axis::Z);
        }
        let mut offsets = face_offsets(&grid);
        offsets.extend([[1, 0, 1], [-1, 0, 1]].iter().filter(|_| diagonals));
        let at = |[x, _, z]: Cell| picture[z].as_bytes()[x];
        let conductance = |cell, _, other| f64::from(at(cell) != b'.' && at(other) != b'.');
        let network = StoredNetwork::new(grid, offsets, conductance, |cell| f64::from(at(cell) == b'G'));
        let components = Components::new(&network);
        let draw = |z| {
            let mut line = vec!['.'; picture[0].len()];
            components.runs([0, z]).for_each(|(cells, label)| line[cells].fill((b'0' + label as u8).into()));
            line.into_iter().collect()
        };
        ((0..picture.len()).map(draw).collect(), components.floating().collect())
    }

    const PICTURE: [&str; 4] = ["#.#..#.", "###.#.G", "...G#..", "##....#"];

    #[test]
    fn faces_join_cells_and_a_lone_cell_needs_a_ground_to_be_an_unknown() {
        let (picture, floating) = find(&PICTURE, false, false);
        assert_eq!(picture, ["0.0....", "000.1.2", "...11..", "33....."]);
        assert_eq!(floating, [0, 3]);
    }

    #[test]
    fn periodic_axes_join_opposite_sides() {
        let (picture, floating) = find(&PICTURE, true, false);
        assert_eq!(picture, ["0.0....", "000.1.0", "...11..", "00....0"]);
        assert!(floating.is_empty());
    }

    #[test]
    fn diagonal_links_join_corners() {
        let (picture, floating) = find(&PICTURE, false, true);
        assert_eq!(picture, ["0.0..0.", "000.0.0", "...00..", "11....."]);
        assert_eq!(floating, [1]);
    }
}
