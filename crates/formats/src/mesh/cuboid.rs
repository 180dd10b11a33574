//! The built-in mesh of a box.

use super::{Block, Face, Group, MOST_ITEMS, Mesh, MeshError, Shape};

type Offset = [usize; 3];

const CUBE: [Offset; 8] =
    [[0, 0, 0], [1, 0, 0], [1, 1, 0], [0, 1, 0], [0, 0, 1], [1, 0, 1], [1, 1, 1], [0, 1, 1]];

/// Kuhn's six tetrahedra about the diagonal of `CUBE`, which match those of neighbouring cubes.
const TETRAHEDRA: [[usize; 4]; 6] =
    [[0, 1, 2, 6], [0, 5, 1, 6], [0, 2, 3, 6], [0, 3, 7, 6], [0, 4, 5, 6], [0, 7, 4, 6]];

impl Mesh {
    /// A box over `extent`, `[[x_min, x_max], …]`, of `counts` bricks along each axis; for tetrahedra each
    /// brick is cut into six. Nodes and bricks are numbered with z fastest, and ids count from 1. The groups
    /// are `body` and the sides `x_min` … `z_max`.
    pub fn cuboid(shape: Shape, counts: [usize; 3], extent: [[f64; 2]; 3]) -> Result<Self, MeshError> {
        let order = if shape == shape.linear() { 1 } else { 2 };
        let brick = cells_of_a_brick(shape, order);
        let lattice = counts.map(|count| count.saturating_mul(order).saturating_add(1));
        let product = |sizes: Offset| sizes.into_iter().fold(1, usize::saturating_mul);
        let cell_count = product(counts).saturating_mul(brick.len());
        if cell_count == 0 {
            return Err(MeshError("a box needs at least one cell along each axis".into()));
        }
        if product(lattice).max(cell_count) > MOST_ITEMS {
            return Err(MeshError(format!("the box is past the limit of {MOST_ITEMS} nodes or cells")));
        }
        if !extent.iter().all(|&[low, high]| low < high && (high - low).is_finite()) {
            return Err(MeshError("a box needs a positive, finite length along each axis".into()));
        }

        let place = |[x, y, z]: Offset| (x * lattice[1] + y) * lattice[2] + z;
        let (mut points, mut node_at) = (Vec::new(), vec![0; product(lattice)]);
        let is_node = |at: &Offset| shape != Shape::Hex20 || at.iter().filter(|&&i| i % 2 == 1).count() < 2;
        for at in indices(lattice).filter(is_node) {
            node_at[place(at)] = points.len() as u32;
            points.push([0, 1, 2].map(|axis| {
                let ([low, high], last) = (extent[axis], lattice[axis] - 1);
                if at[axis] == last { high } else { low + (high - low) * at[axis] as f64 / last as f64 }
            }));
        }

        let names = ["x_min", "x_max", "y_min", "y_max", "z_min", "z_max"];
        let mut sides = names.map(|name| Group { name: name.into(), ..Group::default() });
        let on_walls = faces_on_walls(shape, &brick, order);
        let mut nodes = Vec::with_capacity(cell_count * shape.nodes());
        for (index, at) in indices(counts).enumerate() {
            let node =
                |offset: &Offset| node_at[place([0, 1, 2].map(|axis| at[axis] * order + offset[axis]))];
            nodes.extend(brick.iter().flatten().map(node));
            for &(wall, face) in &on_walls {
                if at[wall / 2] == wall % 2 * (counts[wall / 2] - 1) {
                    sides[wall].faces.push(Face { cell: (index * brick.len()) as u32 + face.cell, ..face });
                }
            }
        }
        let body = Group { name: "body".into(), cells: (0..cell_count as u32).collect(), ..Group::default() };
        Ok(Self {
            node_ids: (1..=points.len() as u64).collect(),
            points,
            blocks: vec![Block { shape, nodes, ids: (1..=cell_count as u64).collect() }],
            groups: [body].into_iter().chain(sides).collect(),
            notices: Vec::new(),
        })
    }
}

fn indices([nx, ny, nz]: Offset) -> impl Iterator<Item = Offset> {
    (0..nx).flat_map(move |x| (0..ny).flat_map(move |y| (0..nz).map(move |z| [x, y, z])))
}

/// Where the nodes of each cell lie in a brick that is `order` steps of the lattice long.
fn cells_of_a_brick(shape: Shape, order: usize) -> Vec<Vec<Offset>> {
    let cell = |corners: &[Offset]| {
        let node = |parents: &[usize]| {
            [0, 1, 2]
                .map(|axis| parents.iter().map(|&p| order * corners[p][axis]).sum::<usize>() / parents.len())
        };
        (0..shape.nodes()).map(|local| node(shape.parents(local))).collect()
    };
    match shape.linear() {
        Shape::Hex8 => vec![cell(&CUBE)],
        _ => TETRAHEDRA.iter().map(|corners| cell(&corners.map(|corner| CUBE[corner]))).collect(),
    }
}

/// The faces of a brick's cells that lie in its six walls, each with the number of that wall.
fn faces_on_walls(shape: Shape, brick: &[Vec<Offset>], order: usize) -> Vec<(usize, Face)> {
    let mut found = Vec::new();
    for (cell, offsets) in (0..).zip(brick) {
        for (side, locals) in (0..).zip(shape.faces()) {
            let holds =
                |wall: &usize| locals.iter().all(|&local| offsets[local][wall / 2] == wall % 2 * order);
            found.extend((0..6).find(holds).map(|wall| (wall, Face { cell, side })));
        }
    }
    found
}
