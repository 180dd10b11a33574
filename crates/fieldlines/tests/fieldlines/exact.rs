//! Fields with closed forms.

use std::f64::consts::{PI, TAU};

use fieldsmith_fieldlines::{FieldLines, verify};
use fieldsmith_kernel::{DoubleDouble, Precision};
use fieldsmith_study::testing::assert_within;
use fieldsmith_study::{Solver, worst};

use crate::{WIRE, context, distance, double, new_folder, torsatron};

#[test]
fn a_wire_keeps_its_digits_from_far_away_to_a_millionth_of_its_length() {
    // The exact form itself loses two digits at a hundred lengths.
    assert_within("B", verify::beside_a_wire(&double()).unwrap(), 1e-13);
}

#[test]
fn a_loop_has_its_field_and_gradient_on_its_axis() {
    assert_within("B and its gradient", verify::on_the_axis_of_a_loop(&double()).unwrap(), 1e-13);
}

#[test]
fn polygons_of_any_length_fill_their_chunks_with_nothing() {
    let folder = new_folder();
    for sides in [3, 24, 25, 70] {
        let corner = |at: usize| (TAU * (at % sides) as f64 / sides as f64).sin_cos();
        let points: Vec<_> = (0..=sides).map(corner).map(|(sin, cos)| [cos, sin, 0.0]).collect();
        let polygon = format!("coils.polylines[0].points={points:?}");
        let b = folder.run(WIRE, &[&polygon, "field.points=[[0, 0, 0.7]]"]).table("field.csv", "bx,by,bz");
        let (half, height) = (PI / sides as f64).sin_cos();
        let exact = 2e-7 * sides as f64 * height * half / ((height * height + 0.49) * 1.49f64.sqrt());
        assert_within("B", distance(&b[0], &[0.0, 0.0, exact]) / exact, 1e-14);
    }
}

#[test]
fn the_gradient_and_the_potential_agree_with_differences() {
    let (centre, step) = ([1.02, 0.11, 0.04], 2e-6);
    let moved = |axis: usize, sign: f64| {
        [0, 1, 2].map(|own| centre[own] + if own == axis { sign * step } else { 0.0 })
    };
    let points: Vec<_> =
        (0..3).flat_map(|axis| [moved(axis, 1.0), moved(axis, -1.0)]).chain([centre]).collect();
    let folder = new_folder();
    let run = folder
        .run(torsatron(), &[&format!("field={{ points = {points:?}, gradient = true, potential = true }}")]);
    let (b, a) = (run.table("field.csv", "bx,by,bz"), run.table("field.csv", "ax,ay,az"));
    let gradient =
        &run.table("field.csv", "dbx_dx,dbx_dy,dbx_dz,dby_dx,dby_dy,dby_dz,dbz_dx,dbz_dy,dbz_dz")[6];
    let slope = |of: &[Vec<f64>], i: usize, j: usize| (of[2 * j][i] - of[2 * j + 1][i]) / (2.0 * step);
    let curl = [(2, 1), (0, 2), (1, 0)].map(|(i, j)| slope(&a, i, j) - slope(&a, j, i));
    // B is about 0.2 T, and the differences divide its rounding by the step.
    assert_within("gradient", worst((0..9).map(|at| gradient[at] - slope(&b, at / 3, at % 3))), 1e-9);
    assert_within("curl of A", distance(&curl, &b[6]), 1e-9);
}

#[test]
fn a_point_on_a_wire_is_flagged_and_spoils_nothing() {
    let folder = new_folder();
    let run = folder.run(WIRE, &["field.points=[[0, 0, 0.1], [0, 0, 0.5], [1, 0, 0], [0, 0, 2], [2, 0, 0]]"]);
    assert_eq!(run.results()["field"]["on_wire"], serde_json::json!([0, 1, 2]));
    assert!(run.warnings().contains("on a wire"));
    let b = run.table("field.csv", "bx,by,bz");
    assert_eq!(b[3][..2], [0.0, 0.0]);
    assert_within("the rest", b[2][1] / (1e-7 / 1.25f64.sqrt()) - 1.0, 1e-14);
}

#[test]
#[ignore = "compiles double-double kernels"]
fn double_double_gives_thirty_digits() {
    let (folder, points) = (new_folder(), "field.points=[[0.5, 0, 0], [0, 0, 0.75]]");
    let run = folder.try_run(WIRE, &["coils.circles[0].current=1", points], &context(Precision::Dd));
    let text = run.unwrap().text("field.csv");
    let cell = |row: usize, column: usize| {
        text.lines().nth(row).unwrap().split(',').nth(column).unwrap().parse::<DoubleDouble>().unwrap()
    };
    let (wire, ring) = (DoubleDouble::from(8.0).sqrt() / 1e7, DoubleDouble::PI * 2.0 * 64.0 / 125.0 / 1e7);
    for (found, exact) in [(cell(1, 4), wire), (cell(2, 5), ring)] {
        assert!((found / exact - 1.0).abs() < 1e-29, "{found} is not {exact}");
    }
}

#[test]
#[ignore = "compiles every kernel, in both precisions"]
fn verify_passes() {
    for precision in [Precision::F64, Precision::F32] {
        for check in FieldLines.verify(&context(precision)).unwrap() {
            assert_within(&format!("{precision}: {}", check.name), check.error, check.limit);
        }
    }
}
