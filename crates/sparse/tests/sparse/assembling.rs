//! Vectors, the scatter and assembly against plain loops on the host.

use fieldsmith_kernel::Type;
use fieldsmith_kernel::map::Order;
use fieldsmith_sparse::{Assembly, Axpby, Dot, Elements, Matrix, Scatter, locality_order, node_vector};

use crate::elasticity::{all_maps, norm, wiggle};

const NODES: usize = 701;

/// Scrambled elements, some of which name a node twice. The last node is in none.
fn scrambled(count: usize, each: usize) -> Vec<u32> {
    (0..count * each).map(|k| (wiggle(k + each).abs() * (NODES - 2) as f64) as u32).collect()
}

fn wiggles(count: usize, seed: usize) -> Vec<f64> {
    (seed..seed + count).map(wiggle).collect()
}

#[test]
fn vectors_add_and_multiply() {
    for maps in all_maps() {
        let [x, y] = ["x", "y"].map(|name| node_vector(&maps, name, NODES).unwrap());
        // Whole numbers make every order of summation exact.
        let values: Vec<f64> = (0..3 * NODES).map(|k| (k % 17) as f64 - 5.0).collect();
        x.write(&values).unwrap();
        y.write(&vec![f64::NAN; 3 * NODES]).unwrap();
        let axpby = Axpby::new(&maps, &x, &y).unwrap();
        axpby.run(2.0, 0.0).unwrap();
        axpby.run(1.0, -3.0).unwrap();
        let square: f64 = values.iter().map(|value| value * value).sum();
        assert_eq!(Dot::new(&maps, &x, &y).unwrap().value().unwrap(), -5.0 * square);
        assert_eq!(Dot::new(&maps, &x, &x).unwrap().norm().unwrap(), square.sqrt());
    }
}

#[test]
fn the_scatter_has_the_bits_of_a_loop_over_elements() {
    let lists = [(8, scrambled(333, 8)), (4, Vec::new()), (3, scrambled(50, 3))];
    let groups = lists.each_ref().map(|(each, list)| Elements {
        nodes_each: *each,
        connectivity: list,
        symmetric: true,
    });
    for maps in all_maps() {
        let mut expected = vec![0.0; 3 * NODES];
        let buffers = groups.map(|group| {
            let values = wiggles(3 * group.connectivity.len(), group.nodes_each);
            for (k, value) in values.iter().enumerate() {
                expected[3 * group.connectivity[k / 3] as usize + k % 3] += value;
            }
            let (rows, columns) = (group.count().max(1), 3 * group.nodes_each);
            let buffer = maps.array("forces", Type::F64, rows, columns, Order::Interleaved).unwrap();
            buffer.write_rows(0, &values).unwrap();
            buffer
        });
        let sums = node_vector(&maps, "sums", NODES).unwrap();
        sums.write(&wiggles(3 * NODES, 0)).unwrap();
        Scatter::new(&maps, NODES, &groups).unwrap().call(&buffers.each_ref(), &sums).unwrap().run().unwrap();
        assert_eq!(sums.read::<f64>().unwrap(), expected);
    }
}

#[test]
fn an_assembled_product_matches_the_elements_whatever_the_batch() {
    let (cells, faces) = (scrambled(333, 8), scrambled(50, 3));
    let groups = [
        Elements { nodes_each: 8, connectivity: &cells, symmetric: true },
        Elements { nodes_each: 3, connectivity: &faces, symmetric: false },
    ];
    let entries = groups.map(|group| wiggles(group.count() * group.matrix_columns(), 7));
    let motion = wiggles(3 * NODES, 3);
    let mut expected = vec![0.0; 3 * NODES];
    for (group, entries) in groups.iter().zip(&entries) {
        let each = group.nodes_each;
        for (nodes, entries) in group.connectivity.chunks(each).zip(entries.chunks(group.matrix_columns())) {
            for (a, i, b, j) in (0..9 * each * each).map(|k| (k / 9 / each, k / 3 % 3, k / 9 % each, k % 3)) {
                let mirrored = group.symmetric && a > b;
                let column = if mirrored {
                    group.matrix_column(b, a) + 3 * j + i
                } else {
                    group.matrix_column(a, b) + 3 * i + j
                };
                expected[3 * nodes[a] as usize + i] += entries[column] * motion[3 * nodes[b] as usize + j];
            }
        }
    }
    for maps in all_maps() {
        let matrix = Matrix::new(&maps, NODES, &groups).unwrap();
        let [x, y] = ["x", "y"].map(|name| node_vector(&maps, name, NODES).unwrap());
        x.write(&motion).unwrap();
        let [small, large] = [1, 1 << 30].map(|bytes| {
            let assembly = Assembly::with_buffer_bytes(&matrix, &groups, bytes).unwrap();
            let fill = |group: usize, batch: std::ops::Range<usize>| {
                let columns = groups[group].matrix_columns();
                assembly
                    .buffer(group)
                    .write_rows(0, &entries[group][batch.start * columns..batch.end * columns])
            };
            assembly.run(fill).unwrap();
            matrix.product(&x, &y).unwrap().run().unwrap();
            y.read::<f64>().unwrap()
        });
        assert_eq!(small, large);
        // Only the order of a few hundred additions differs.
        assert!(
            norm(small.iter().zip(&expected).map(|(a, b)| a - b)) < 1e-14 * norm(expected.iter().copied())
        );
    }
}

#[test]
fn elements_that_name_a_missing_node_are_refused() {
    let group = Elements { nodes_each: 2, connectivity: &[0, 5], symmetric: true };
    let error = Matrix::new(&all_maps()[0], 5, &[group]).err().unwrap();
    assert_eq!(error.to_string(), "an element names node 5 of only 5");
}

#[test]
fn the_locality_order_keeps_neighbours_together() {
    let points: Vec<[f64; 3]> =
        (0..4096).map(|k| k * 1237 % 4096).map(|k| [k % 16, k / 16 % 16, k / 256].map(f64::from)).collect();
    let mut order = locality_order(&points);
    for run in order.chunks(8) {
        let cube = |index: u32| points[index as usize].map(|x| (x / 2.0).floor());
        assert!(run.iter().all(|&index| cube(index) == cube(run[0])));
    }
    order.sort_unstable();
    assert!(order.into_iter().eq(0..4096));
}
