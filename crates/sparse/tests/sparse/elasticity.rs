//! A small linear-elastic model on the host: the independent answer.

use std::array::from_fn;

use fieldsmith_device::{DeviceArray, EngineOptions, Maps, testing};
use fieldsmith_kernel::Precision;
use fieldsmith_sparse::{Assembly, Elements, LinearSolver, Matrix, Nodes, Options, Report, node_vector};

pub fn all_maps() -> Vec<Maps> {
    let open = |device| Maps::new(device, Precision::F64, &EngineOptions::default());
    testing::devices().iter().map(open).collect()
}

/// A repeatable number in [-1, 1].
pub fn wiggle(index: usize) -> f64 {
    (index as f64 * index as f64 * 0.37 + 1.0).sin()
}

pub fn norm(vector: impl IntoIterator<Item = f64>) -> f64 {
    vector.into_iter().map(|entry| entry * entry).sum::<f64>().sqrt()
}

/// A box of equal Lagrange bricks, clamped at x = 0.
pub struct Block {
    pub positions: Vec<[f64; 3]>,
    pub fixed: Vec<[bool; 3]>,
    pub parents: Vec<Vec<(u32, f64)>>,
    pub nodes_each: usize,
    pub connectivity: Vec<u32>,
    /// Of every element, row by row.
    pub stiffness: Vec<f64>,
    /// What multiplies the stiffness of each element.
    pub moduli: Vec<f64>,
    pub symmetric: bool,
}

fn lattice(counts: [usize; 3]) -> impl Iterator<Item = [usize; 3]> + Clone {
    (0..counts.iter().product())
        .map(move |n: usize| [n % counts[0], n / counts[0] % counts[1], n / counts[0] / counts[1]])
}

/// The value and slope of a Lagrange polynomial on [0, 1].
fn lagrange(degree: usize, node: usize, x: f64) -> [f64; 2] {
    match (degree, node) {
        (1, 0) => [1.0 - x, -1.0],
        (1, _) => [x, 1.0],
        (_, 0) => [(1.0 - x) * (1.0 - 2.0 * x), 4.0 * x - 3.0],
        (_, 1) => [4.0 * x * (1.0 - x), 4.0 - 8.0 * x],
        _ => [x * (2.0 * x - 1.0), 4.0 * x - 1.0],
    }
}

/// For a Young's modulus of one.
fn brick_stiffness(degree: usize, size: [f64; 3], poisson: f64) -> Vec<f64> {
    let (lambda, mu) = (poisson / ((1.0 + poisson) * (1.0 - 2.0 * poisson)), 0.5 / (1.0 + poisson));
    let gauss = [(0.5 - 0.15_f64.sqrt(), 5.0 / 18.0), (0.5, 8.0 / 18.0), (0.5 + 0.15_f64.sqrt(), 5.0 / 18.0)];
    let width = 3 * (degree + 1).pow(3);
    let mut stiffness = vec![0.0; width * width];
    for point in lattice([3; 3]) {
        let weight: f64 = (0..3).map(|axis| gauss[point[axis]].1 * size[axis]).product();
        let gradient = |node: [usize; 3]| -> [f64; 3] {
            let factor = |axis: usize, along| {
                lagrange(degree, node[axis], gauss[point[axis]].0)[usize::from(axis == along)]
            };
            from_fn(|along| (0..3).map(|axis| factor(axis, along)).product::<f64>() / size[along])
        };
        let gradients: Vec<_> = lattice([degree + 1; 3]).map(gradient).collect();
        for (index, entry) in stiffness.iter_mut().enumerate() {
            let (a, i, b, j) =
                (gradients[index / width / 3], index / width % 3, gradients[index % width / 3], index % 3);
            let dot: f64 = (0..3).map(|k| a[k] * b[k]).sum();
            *entry += weight * (lambda * (a[i] * b[j]) + mu * (a[j] * b[i]) + mu * dot * f64::from(i == j));
        }
    }
    stiffness
}

impl Block {
    pub fn new(cells: [usize; 3], size: [f64; 3], degree: usize, poisson: f64) -> Self {
        let counts = cells.map(|cells| degree * cells + 1);
        let number = |[x, y, z]: [usize; 3]| (x + counts[0] * (y + counts[1] * z)) as u32;
        let nodes_of = |cell: [usize; 3]| {
            lattice([degree + 1; 3]).map(move |node| number(from_fn(|axis| degree * cell[axis] + node[axis])))
        };
        let parents_of = |node: [usize; 3]| {
            let odd = node.map(|index| index % degree);
            let corners = lattice(odd.map(|odd| odd + 1));
            let weight = 1.0 / corners.clone().count() as f64;
            let parent = |corner: [usize; 3]| {
                (number(from_fn(|axis| node[axis] - odd[axis] + 2 * corner[axis])), weight)
            };
            corners.filter(|_| odd != [0; 3]).map(parent).collect()
        };
        let position =
            |node: [usize; 3]| from_fn(|axis| size[axis] * node[axis] as f64 / (counts[axis] - 1) as f64);
        Self {
            positions: lattice(counts).map(position).collect(),
            fixed: lattice(counts).map(|node| [node[0] == 0; 3]).collect(),
            parents: lattice(counts).map(parents_of).collect(),
            nodes_each: (degree + 1).pow(3),
            connectivity: lattice(cells).flat_map(nodes_of).collect(),
            stiffness: brick_stiffness(degree, from_fn(|axis| size[axis] / cells[axis] as f64), poisson),
            moduli: vec![1.0; cells.iter().product()],
            symmetric: true,
        }
    }

    pub fn elements(&self) -> Elements<'_> {
        Elements { nodes_each: self.nodes_each, connectivity: &self.connectivity, symmetric: self.symmetric }
    }

    pub fn assemble(&self, assembly: &Assembly) {
        let (group, each) = (self.elements(), self.nodes_each);
        let mut row = vec![0.0; group.matrix_columns()];
        for (index, &entry) in self.stiffness.iter().enumerate() {
            let (a, i, b, j) = (index / (9 * each), index / (3 * each) % 3, index / 3 % each, index % 3);
            if a <= b || !self.symmetric {
                row[group.matrix_column(a, b) + 3 * i + j] = entry;
            }
        }
        let fill = |group, elements: std::ops::Range<usize>| {
            let rows =
                self.moduli[elements].iter().flat_map(|modulus| row.iter().map(move |entry| modulus * entry));
            assembly.buffer(group).write_rows(0, &rows.collect::<Vec<f64>>())
        };
        assembly.run(fill).unwrap();
    }

    /// The stiffness times a motion, element by element.
    pub fn forces(&self, motion: &[f64]) -> Vec<f64> {
        let mut forces = vec![0.0; motion.len()];
        for (nodes, modulus) in self.connectivity.chunks(self.nodes_each).zip(&self.moduli) {
            let components: Vec<usize> =
                nodes.iter().flat_map(|&node| 3 * node as usize..3 * node as usize + 3).collect();
            for (&component, row) in components.iter().zip(self.stiffness.chunks(components.len())) {
                forces[component] +=
                    modulus * row.iter().zip(&components).map(|(k, &other)| k * motion[other]).sum::<f64>();
            }
        }
        forces
    }

    /// An equal force on every node, mostly downwards.
    pub fn weight(&self) -> Vec<f64> {
        [0.1, 0.2, -1.0].repeat(self.positions.len())
    }

    /// The residual of the free components, relative to their load.
    pub fn residual(&self, load: &[f64], motion: &[f64]) -> f64 {
        let (forces, free) = (self.forces(motion), || (0..load.len()).filter(|&k| !self.fixed[k / 3][k % 3]));
        norm(free().map(|k| load[k] - forces[k])) / norm(free().map(|k| load[k]))
    }
}

/// A block's system on a device.
pub struct Model {
    pub assembly: Assembly,
    pub solver: LinearSolver,
    pub load: DeviceArray,
    pub solution: DeviceArray,
}

impl Model {
    pub fn new(maps: &Maps, block: &Block, options: &Options) -> Self {
        let count = block.positions.len();
        let matrix = Matrix::new(maps, count, &[block.elements()]).unwrap();
        let assembly = Assembly::new(&matrix, &[block.elements()]).unwrap();
        block.assemble(&assembly);
        let nodes = Nodes { positions: &block.positions, fixed: &block.fixed, parents: &block.parents };
        let solver = LinearSolver::new(&matrix, &nodes, options).unwrap();
        let [load, solution] = ["load", "solution"].map(|name| node_vector(maps, name, count).unwrap());
        Self { assembly, solver, load, solution }
    }

    pub fn solve(&mut self, load: &[f64], tolerance: f64) -> (Report, Vec<f64>) {
        self.load.write(load).unwrap();
        let report = self.solver.solve(&self.load, &self.solution, tolerance, &|| false).unwrap();
        (report, self.solution.read().unwrap())
    }
}
