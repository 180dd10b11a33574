//! The element routines of one cell: against finite differences, and against reference values.

use fieldsmith_device::{Call, DeviceArray, EngineOptions, Maps};
use fieldsmith_formats::mesh::{Mesh, Shape};
use fieldsmith_kernel::Precision;
use fieldsmith_kernel::map::Order;
use fieldsmith_solid::Constants;
use fieldsmith_solid::element::{Cells, Routines};
use fieldsmith_solid::material::Material;
use fieldsmith_sparse::Elements;
use fieldsmith_study::testing::{cpu, numbers};
use serde_json::{Value, json};

use crate::{assert_close, assert_scaled, largest, read_json, references};

struct OneCell {
    nodes: usize,
    routines: Routines,
    displacement: DeviceArray,
    rates: DeviceArray,
}

impl OneCell {
    fn new(shape: Shape, material: &Value, positions: &[f64], precision: Precision) -> Self {
        let mut constants = Constants::new(&Default::default()).unwrap();
        let material =
            Material::new(&serde_json::from_value(material.clone()).unwrap(), "", &mut constants).unwrap();
        let (maps, nodes) = (Maps::new(cpu(), precision, &EngineOptions::default()), shape.nodes());
        let [at_rest, displacement, rates] =
            ["x", "u", "v"].map(|name| maps.reals(name, nodes, 3, Order::Rows).unwrap());
        at_rest.write(positions).unwrap();
        let connectivity = &(0..nodes as u32).collect::<Vec<_>>();
        let cells = Cells { shape, connectivity, materials: &[&material], material_of: &[] };
        Self {
            nodes,
            routines: Routines::new(&maps, cells, &at_rest, &displacement).unwrap(),
            displacement,
            rates,
        }
    }

    fn run(&self, at: &[f64], columns: usize, call: impl Fn(&DeviceArray) -> Call) -> Vec<f64> {
        let out = self.routines.buffer("out", columns).unwrap();
        self.displacement.write(at).unwrap();
        call(&out).run().unwrap();
        out.read().unwrap()
    }

    fn energy_and_force(&self, at: &[f64]) -> (f64, Vec<f64>) {
        let health = self.routines.buffer("health", 2).unwrap();
        let force = self.run(at, 3 * self.nodes, |out| self.routines.force(out, Some(&health)).unwrap());
        (health.read().unwrap()[0], force)
    }

    fn action(&self, at: &[f64], rates: &[f64]) -> Vec<f64> {
        self.rates.write(rates).unwrap();
        self.run(at, 3 * self.nodes, |out| self.routines.tangent_action(&self.rates, out).unwrap())
    }

    fn stiffness(&self, at: &[f64]) -> Vec<Vec<f64>> {
        let layout = Elements { nodes_each: self.nodes, connectivity: &[], symmetric: true };
        let upper =
            self.run(at, layout.matrix_columns(), |out| self.routines.stiffness(out, None, None).unwrap());
        let entry = |row: usize, column: usize| {
            let (row, column) = if row / 3 <= column / 3 { (row, column) } else { (column, row) };
            upper[layout.matrix_column(row / 3, column / 3) + 3 * (row % 3) + column % 3]
        };
        (0..3 * self.nodes)
            .map(|row| (0..3 * self.nodes).map(|column| entry(row, column)).collect())
            .collect()
    }
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

#[test]
fn force_action_and_stiffness_are_the_derivatives_of_the_energy() {
    let cases = [
        (Shape::Hex8, json!({ "model": "neo_hooke", "mu": 1.0, "K": 50 })),
        (Shape::Tet10, json!({ "model": "stvk", "E": 1000, "nu": 0.3 })),
    ];
    for (shape, material) in cases {
        let mesh = Mesh::cuboid(shape, [1; 3], [[0.0, 1.0]; 3]).unwrap();
        let wobble = |size: f64, seed: usize| -> Vec<f64> {
            (0..3 * shape.nodes()).map(|k| size * ((k * k + seed) as f64).sin()).collect()
        };
        let corners = mesh.cell(0).nodes.iter().flat_map(|&node| mesh.points[node as usize]);
        let positions: Vec<f64> = corners.zip(wobble(0.02, 1)).map(|(x, shift)| x + shift).collect();
        let (cell, at, rates) =
            (OneCell::new(shape, &material, &positions, Precision::F64), wobble(0.04, 2), wobble(1.0, 3));
        // A central difference errs by the square of its step, times third derivatives of up to a hundred.
        let (step, limit) = (1e-6, 1e-8);
        let [ahead, behind] = [step, -step].map(|step| {
            cell.energy_and_force(&at.iter().zip(&rates).map(|(u, v)| u + step * v).collect::<Vec<_>>())
        });
        let slope = (ahead.0 - behind.0) / (2.0 * step);
        assert_close("force", &[dot(&cell.energy_and_force(&at).1, &rates)], &[slope], limit);
        let change: Vec<f64> = ahead.1.iter().zip(behind.1).map(|(a, b)| (a - b) / (2.0 * step)).collect();
        assert_close("action", &cell.action(&at, &rates), &change, limit);
        let product: Vec<f64> = cell.stiffness(&at).iter().map(|row| dot(row, &rates)).collect();
        assert_close("stiffness", &product, &change, limit);
    }
}

/// On the unit tetrahedron, node j + 1 carries column j of H, and feels a sixth of column j of P.
fn check_materials(names: &[&str]) {
    let Some(folder) = references() else { return };
    let reference = read_json(folder.join("materials.json"));
    let nodal = |matrix: &Value| {
        let matrix = numbers(matrix);
        [vec![0.0; 3], (0..9).map(|k| matrix[3 * (k % 3) + k / 3]).collect()].concat()
    };
    let stress = |force: Vec<f64>| (0..9).map(|k| 6.0 * force[3 + 3 * (k % 3) + k / 3]).collect::<Vec<_>>();
    let corners = nodal(&json!([[1, 0, 0], [0, 1, 0], [0, 0, 1]]));
    for &name in names {
        let material = &reference["materials"][name];
        let cell = OneCell::new(Shape::Tet4, &material["parameters"], &corners, Precision::F64);
        let modulus = 1e9 * largest(&numbers(&material["states"]["tiny"]["P"]));
        for (state, expected) in material["states"].as_object().unwrap() {
            let at = nodal(&reference["H"][state]);
            let (energy, force) = cell.energy_and_force(&at);
            let rate = cell.action(&at, &nodal(&reference["dH"]));
            for (key, found) in [("W", vec![6.0 * energy]), ("P", stress(force)), ("dP", stress(rate))] {
                let Some(expected) = expected.get(key).filter(|value| !value.is_null()).map(numbers) else {
                    continue;
                };
                let scale = Some(largest(&expected)).filter(|&scale| scale > 0.0).unwrap_or(modulus);
                // The reference's limit, held even at a strain of 1e-9.
                assert_scaled(&format!("{name} {state} {key}"), &found, &expected, scale, 1e-11);
            }
        }
    }
}

#[test]
fn ogden_is_right_at_repeated_stretches_and_tiny_strains() {
    check_materials(&["ogden"]);
}

#[test]
#[ignore = "compiles twelve kernels"]
fn the_other_materials_match_seventy_digit_arithmetic() {
    check_materials(&["stvk", "neo_hooke_log", "neo_hooke", "mooney_rivlin", "yeoh", "hgo"]);
}

fn check_element(name: &str, model: &str, precision: Precision) {
    let Some(folder) = references() else { return };
    let reference = read_json(folder.join("elements.json"));
    let (element, mut material) = (&reference["elements"][name], reference["materials"][model].clone());
    material["mean_dilatation"] = name.ends_with("mean").into();
    let shape = Shape::ALL.into_iter().find(|shape| name.starts_with(shape.name())).unwrap();
    let (cell, at) =
        (OneCell::new(shape, &material, &numbers(&element["X"]), precision), numbers(&element["u"]));
    let (energy, force) = cell.energy_and_force(&at);
    let upper =
        cell.stiffness(&at).into_iter().enumerate().flat_map(|(k, row)| row.into_iter().skip(k)).collect();
    let action = cell.action(&at, &numbers(&element["v"]));
    let found = [
        ("energy", vec![energy]),
        ("force", force),
        ("stiffness_times_v", action),
        ("stiffness_upper", upper),
    ];
    // The reference's limits.
    let limit = if precision == Precision::F32 { 1e-4 } else { 1e-11 };
    for (key, found) in found.into_iter().filter(|(key, _)| element[model].get(key).is_some()) {
        assert_close(
            &format!("{name} {model} {precision} {key}"),
            &found,
            &numbers(&element[model][key]),
            limit,
        );
    }
}

#[test]
fn distorted_elements_match_the_reference() {
    check_element("tet10", "stvk", Precision::F64);
    check_element("hex8_mean", "neo_hooke", Precision::F64);
}

#[test]
#[ignore = "compiles some fifty kernels"]
fn every_distorted_element_matches_the_reference() {
    for shape in Shape::ALL {
        check_element(shape.name(), "stvk", Precision::F64);
        check_element(shape.name(), "neo_hooke", Precision::F64);
        check_element(shape.name(), "stvk", Precision::F32);
    }
}
