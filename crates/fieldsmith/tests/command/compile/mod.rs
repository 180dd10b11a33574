//! `fieldsmith compile`.

mod bad_input;
mod domains;
mod exports;
mod long;
mod spellings;
mod tables;

use std::fs;

use fieldsmith_device::testing::devices;
use fieldsmith_kernel::{Complex, DoubleDouble};

use crate::{Finished, Workspace};

const FUNCTIONS: &str = include_str!("functions.txt");
/// Six columns of inputs, and then the outputs by mpmath.
const REFERENCE: &str = include_str!("functions.csv");
/// Each precision, with its unit of rounding.
const PRECISIONS: [(&str, f64); 3] = [("f32", 6.0e-8), ("f64", 1.2e-16), ("dd", 1.3e-32)];
/// In those units. A complex function may be off by 22, and no formula of the tests loses much to cancellation.
const TOLERANCE: f64 = 32.0;

impl Workspace {
    fn with_formulas(formulas: &str, table: &str) -> Self {
        let workspace = Self::new();
        fs::write(workspace.path("sheet.txt"), formulas).unwrap();
        fs::write(workspace.path("table.csv"), table).unwrap();
        workspace
    }

    fn compile(&self, flags: &[&str]) -> Finished {
        self.fieldsmith(&[&["compile", "sheet.txt"], flags].concat())
    }

    fn evaluate(&self, device: &str, precision: &str) -> Finished {
        self.compile(&["--table", "table.csv", "--device", device, "--precision", precision])
    }
}

struct Table {
    names: Vec<String>,
    rows: Vec<Vec<DoubleDouble>>,
}

impl Table {
    fn parse(text: &str) -> Self {
        let mut lines = text.lines().map(|line| line.split(','));
        let names = lines.next().unwrap().map(String::from).collect();
        Self { names, rows: lines.map(|row| row.map(|field| field.parse().unwrap()).collect()).collect() }
    }

    /// The columns before some place, and the rest.
    fn split_at(&self, place: usize) -> [Self; 2] {
        [0..place, place..self.names.len()].map(|columns| Self {
            names: self.names[columns.clone()].to_vec(),
            rows: self.rows.iter().map(|row| row[columns.clone()].to_vec()).collect(),
        })
    }

    /// Each real and complex number is within a share of its magnitude.
    #[track_caller]
    fn assert_near(&self, expected: &Self, share: f64, context: &str) {
        assert_eq!((&self.names, self.rows.len()), (&expected.names, expected.rows.len()), "{context}");
        for (number, (row, exact)) in self.rows.iter().zip(&expected.rows).enumerate() {
            for (column, name) in self.names.iter().enumerate().filter(|(_, name)| !name.ends_with(".im")) {
                let [found, exact] = [row, exact].map(|row| match name.ends_with(".re") {
                    true => Complex::new(row[column], row[column + 1]),
                    false => row[column].into(),
                });
                let is_near = (found - exact).abs() <= exact.abs() * share;
                assert!(is_near, "{context}: `{name}` of row {number} is {found:?}, not {exact:?}");
            }
        }
    }
}

#[test]
fn every_function_agrees_with_mpmath_on_every_device() {
    let workspace = Workspace::with_formulas(FUNCTIONS, REFERENCE);
    let [_, expected] = Table::parse(REFERENCE).split_at(6);
    for device in devices().iter().map(|device| device.info().backend) {
        for (precision, unit) in PRECISIONS {
            let found = Table::parse(&workspace.evaluate(device, precision).succeeds().stdout);
            found.assert_near(&expected, TOLERANCE * unit, &format!("{device}, {precision}"));
        }
    }
}

#[test]
fn common_terms_are_counted_once() {
    let formulas =
        "input complex z\ninput real x\noutput complex f, g\nf = sin(x)*(z*z + x)\ng = (x + z^2)/sin(x)";
    // z² takes 6 real operations, adding x takes 1, the sine 1, and the product and the quotient 2 each.
    let expected = "Real: 1 function\nComplex: 1 addition, 2 multiplications, 1 division\n\
                    Real operations in all: 12, or 20 without sharing common terms\n";
    assert_eq!(Workspace::with_formulas(formulas, "").compile(&[]).succeeds().stdout, expected);
}

#[test]
fn tables_of_any_length_keep_their_rows_in_order() {
    for rows in [0, 1, 65, 1000] {
        let table: String = (0..rows).map(|row| format!("{row},note,1e300\n")).collect();
        let workspace = Workspace::with_formulas(
            "input real m, M\noutput real f\nf = M + m/1e300",
            &format!("M,a,m\n{table}"),
        );
        let expected: String = (1..=rows).map(|row| format!("{row}.0\n")).collect();
        for device in devices().iter().map(|device| device.info().backend) {
            assert_eq!(workspace.evaluate(device, "f64").succeeds().stdout, format!("f\n{expected}"));
        }
    }
}

#[test]
fn a_result_that_is_not_finite_is_printed_with_a_warning() {
    let workspace = Workspace::with_formulas("input real x\noutput real f\nf = sqrt(x)", "x\n4\n\n-1\n");
    assert_eq!(workspace.evaluate("cpu", "f64").exits(0, &["`f`, for line 4"]).stdout, "f\n2.0\nNaN\n");
}
