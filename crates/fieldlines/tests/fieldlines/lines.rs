//! Lines with exact answers, and the ways in which they end.

use std::f64::consts::{PI, TAU};

use fieldsmith_fieldlines::verify;
use fieldsmith_study::testing::{assert_within, number};
use fieldsmith_study::worst;

use crate::{WIRE, distance, double, ends, new_folder, torsatron};

#[test]
fn fixed_steps_follow_a_circle() {
    // The method's own error is 3e-13 here.
    assert_within("end", verify::fixed_steps_round_a_wire(&double()).unwrap(), 1e-12);
}

#[test]
fn lines_stop_where_they_meet_a_wall() {
    // Some tens of steps at the default tolerance.
    assert_within("hits", verify::hits_on_a_wall(&double()).unwrap(), 1e-8);
}

#[test]
fn planes_keep_their_angles_whichever_way_the_field_and_the_line_go() {
    let section = "poincare={ starts_rz = [[0.7, 0.2]], planes = ['-0.5 rad', 0, '1e-3 rad'], transits = 2, iota = false }";
    let folder = new_folder();
    for (current, direction, is_rising) in [
        (1, "rising_phi", true),
        (-1, "rising_phi", true),
        (1, "falling_phi", false),
        (-1, "along_b", false),
        (-1, "against_b", true),
    ] {
        let assignments =
            [format!("coils.polylines[0].current={current}"), format!("poincare.direction={direction}")];
        let rows = folder
            .run(WIRE, &[section, "tolerance=1e-12", &assignments[0], &assignments[1]])
            .table("crossings.csv", "plane,transit,phi,r,z,length");
        let expected = [1.0, 2.0].into_iter().flat_map(|transit| {
            (if is_rising { [2, 0, 1] } else { [0, 2, 1] }).map(|plane| {
                let phi = [TAU - 0.5, 0.0, 1e-3][plane];
                let turned = if is_rising && phi > 0.0 { phi } else { TAU - phi };
                [plane as f64, transit, phi, 0.7, 0.2, 0.7 * (turned + TAU * (transit - 1.0))]
            })
        });
        assert_eq!(rows.len(), 6);
        assert_within(
            direction,
            worst(rows.iter().zip(expected).map(|(row, exact)| distance(row, &exact))),
            1e-9,
        );
    }
}

#[test]
fn each_line_ends_for_its_own_reason_while_the_others_go_on() {
    // Opposed rings leave a null between them, at which the line along their axis arrives.
    let coils = "coils.circles=[{ radius = 1, z = -1, current = 1 }, { radius = 1, z = 1, current = -1 }]";
    let wire = "coils.polylines[0]={ points = [[0, 0, 5], [0, 0, 6]], current = 1e-30 }";
    let trace =
        "trace={ starts = [[0, 0, -0.5], [0, 0, 0], [1, 0, 1], [1.0001, 0, 1], [0.8, 0, 1]], limit = 3 }";
    let folder = new_folder();
    let run = folder.run(WIRE, &[coils, wire, trace]);
    assert_eq!(ends(&run), ["zero_field", "zero_field", "near_wire", "near_wire", "limit"]);
    let ends = run.table("ends.csv", "x,y,z,length");
    assert_within("the null", distance(&ends[0], &[0.0, 0.0, 0.0, 0.5]), 1e-7);
    assert_within("the limit", ends[4][3] - 3.0, 1e-14);
}

#[test]
fn a_line_is_cut_where_it_leaves_its_torus_or_reaches_a_wire() {
    // Circles about the line x = 2, y = 0.
    let wire = "coils.polylines[0].points=[[2, 0, -0.5], [2, 0, 0.5]]";
    let trace = "trace={ starts = [[1, 0, 0.25]], limit = 9, stop_outside = { major_radius = 1.5, minor_radius = 0.65 } }";
    let folder = new_folder();
    let run = folder.run(WIRE, &[wire, trace]);
    assert_eq!(ends(&run), ["outside"]);
    assert_within(
        "length",
        number(&run.results()["lines"][0]["length"]) - ((5.0 - 2.1f64 * 2.1) / 4.0).acos(),
        1e-8,
    );

    let obstacle = "coils.polylines[1]={ points = [[2, -1, 0], [2, -1, 1]], current = 1e-30 }";
    let run = folder.run(
        WIRE,
        &[wire, obstacle, "coils.wire_radius=0.2", "trace={ starts = [[1, 0, 0.25]], limit = 9 }"],
    );
    assert_eq!(ends(&run), ["near_wire"]);
    assert_within(
        "length",
        number(&run.results()["lines"][0]["length"]) - (0.5 * PI - 2.0 * 0.1f64.asin()),
        1e-6,
    );

    let run = folder.run(WIRE, &[wire, "poincare={ starts_rz = [[1, 0.25]], iota = false }"]);
    assert_eq!(ends(&run), ["turned_back"]);
}

#[test]
fn paths_hold_a_point_after_each_stretch() {
    let folder = new_folder();
    let run = folder.run(
        WIRE,
        &["trace={ starts = [[1, 0, 0.25]], limit = 2.005, path_spacing = 0.01, direction = 'against_b' }"],
    );
    let rows = run.table("paths.csv", "x,y,z,length");
    let lengths = (0..=200).map(|at| 0.01 * f64::from(at)).chain([2.005]);
    assert_eq!(rows.len(), 202);
    assert_within(
        "points",
        worst(rows.iter().zip(lengths).map(|(row, s)| distance(row, &[s.cos(), -s.sin(), 0.25, s]))),
        1e-8,
    );
}

#[test]
fn a_line_does_not_depend_on_its_company() {
    // More lines mean other launches, other places in them and a buffer that fills sooner.
    let folder = new_folder();
    let crossings = |starts: &str| {
        let section =
            format!("poincare={{ starts_rz = {starts}, transits = 2, planes = [0, '1 rad'], iota = false }}");
        let mut rows =
            folder.run(torsatron(), &[&section, "tolerance=1e-5"]).table("crossings.csv", "line,r,z,length");
        rows.retain(|row| row[0] == 0.0);
        rows
    };
    let alone = crossings("[[1.05, 0]]");
    assert_eq!(alone.len(), 4);
    assert_eq!(alone, crossings("{ from = [1.05, 0], to = [1.3, 0], count = 60 }"));
}

#[test]
fn an_adaptive_line_cannot_step_over_a_short_way_outside_its_torus() {
    // Round a wire at x = 0.01, R² = 1.0001 + 0.02 cos t, which is below 0.99001² for 0.09 rad.
    let wire = "coils.polylines[0].points=[[0.01, 0, -0.5], [0.01, 0, 0.5]]";
    let trace = "trace={ starts = [[0.01, 1, 0]], limit = 20, stop_outside = { major_radius = 1, minor_radius = 0.00999 } }";
    let run = new_folder().run(WIRE, &[wire, trace, "coils.circles[0].radius=3"]);
    let exact = ((0.99001f64.powi(2) - 1.0001) / 0.02).acos() - PI / 2.0;
    // The line leaves at a slope of 4e-4, which magnifies its error of 1e-9.
    assert_within("length", number(&run.results()["lines"][0]["length"]) - exact, 1e-5);
}

#[test]
fn a_wall_of_one_period_asks_for_its_copies() {
    let folder = new_folder().with_file("wall.dat", "a\nb\n3 1\n2 0 -1\n2 0 1\n0 2 0\n1 2 3\n");
    let trace = "trace={ starts = [[1, 0, 0]], limit = 1 }";
    assert!(folder.run(WIRE, &[trace, "wall='wall.dat'"]).warnings().contains("wall.copies = 4"));
    assert_eq!(folder.run(WIRE, &[trace, "wall={ file = 'wall.dat', copies = 4 }"]).warnings(), "");
}
