//! Four real stellarators against their reference answers, at the tolerances that come with those.

use fieldsmith_kernel::Precision;
use fieldsmith_study::testing::{Run, assert_within, number, numbers};
use fieldsmith_study::worst;
use serde_json::{Value, json};

use crate::samples::{Shared, field_errors};
use crate::{context, distance, new_folder};

const NCSX_FOURIER: &str = "periods = 3\ncurrents = [652271.9419853, 651868.5693674, 537743.5886473]";

fn lines(answers: &Value) -> &[Value] {
    answers["lines"].as_array().unwrap()
}

fn section(answers: &Value, transits: usize) -> String {
    let starts: Value = lines(answers).iter().map(|line| line["start_RZ"].clone()).collect();
    format!("poincare={{ starts_rz = {starts}, planes = [0, '1 rad'], transits = {transits} }}")
}

/// R, Z and length of a line in a plane.
fn crossings(run: &Run, line: usize, plane: usize) -> Vec<Vec<f64>> {
    let rows = run.table("crossings.csv", "line,plane,r,z,length").into_iter();
    rows.filter(|row| row[..2] == [line as f64, plane as f64]).map(|row| row[2..].to_vec()).collect()
}

fn crossing_error(found: &[Vec<f64>], exact: &Value) -> f64 {
    let exact = numbers(exact);
    assert!(2 * found.len() >= exact.len());
    worst(found.iter().zip(exact.chunks(2)).map(|(found, exact)| distance(&found[..2], exact)))
}

fn place(found: &Value) -> [f64; 2] {
    [number(&found["r"]), number(&found["z"])]
}

fn check_machine(name: &str, file: &str, keys: &str, transits: usize) {
    let Some(shared) = Shared::find() else { return };
    let (answers, text, folder) = (shared.answers(name), shared.coils(file, keys), new_folder());
    let check = |what: &str, error, limit| assert_within(&format!("{name}: {what}"), error, limit);
    let [b, gradient] = field_errors(&text, &answers["field"], &[], Precision::F64);
    check("B", b, if answers["model"] == "polyline" { 1e-11 } else { 1e-9 });
    check("gradient", gradient, 1e-8);

    let has_island = answers.get("island_5_5").is_some();
    let islands = if has_island {
        "islands=[{ guess = [6.24, 0], periods = 5 }, { guess = [5.7, 0], periods = 5 }]"
    } else {
        "islands=[]"
    };
    let run = folder.run(&text, &["axis={}", islands, &section(&answers, 10)]);
    let (found, axis) = (run.results(), &answers["axis"]);
    println!(
        "{name}: periods differ by {}, field error {}, {}",
        found["period_mismatch"],
        found["field_error"],
        run.warnings()
    );
    assert_eq!(found["periods"], answers["nfp"]);
    check("axis", distance(&place(&found["axis"]), &numbers(&axis["RZ_phi0"])), 1e-8);
    check("axis iota", number(&found["axis"]["iota"]) - number(&axis["iota"]), 1e-7);
    check(
        "tangent map",
        distance(&numbers(&found["axis"]["tangent_map"]), &numbers(&axis["tangent_map_one_period"])),
        1e-7,
    );
    for (index, kind) in ["O", "X"].into_iter().enumerate().filter(|_| has_island) {
        let (found, exact) = (&found["islands"][index], &answers["island_5_5"][kind]);
        check(kind, distance(&place(found), &numbers(&exact["RZ_phi0"])), 1e-8);
        check("residue", number(&found["residue"]) - number(&exact["residue"]), 1e-7);
    }
    let each = || lines(&answers).iter().enumerate();
    check(
        "crossings",
        worst(each().map(|(at, line)| crossing_error(&crossings(&run, at, 0), &line["crossings_RZ"]))),
        1e-7,
    );
    check(
        "at 1 rad",
        worst(each().map(|(at, line)| crossing_error(&crossings(&run, at, 1), &line["RZ_at_phi_1rad"]))),
        1e-7,
    );
    check(
        "lengths",
        worst(each().map(|(at, line)| crossings(&run, at, 0)[9][2] / number(&line["arc_length"][9]) - 1.0)),
        1e-7,
    );

    let guess = format!("axis.guess={}", axis["RZ_phi0"]);
    let run = folder.run(&text, &[&guess, "tolerance=1e-8", &section(&answers, transits)]);
    for (at, line) in each() {
        let limit = (10.0 * number(&line["check_iota"])).max(2e-5);
        check("iota", number(&run.results()["lines"][at]["iota"]) - number(&line["iota"]), limit);
    }
}

#[test]
#[ignore = "a real machine takes about 20 s"]
fn scr1() {
    check_machine("scr1", "scr1", "", 200);
}

#[test]
#[ignore = "a real machine takes about 20 s"]
fn ncsx_of_straight_segments() {
    check_machine("ncsx_polyline", "coils.NCSX", "factors = [1, 1, 1, 0, 0, 0, 0, 0, 0, 0]", 134);
}

#[test]
#[ignore = "a real machine takes about 20 s"]
fn ncsx_of_smooth_coils() {
    check_machine("ncsx_fourier", "NCSX.dat", NCSX_FOURIER, 134);
}

#[test]
#[ignore = "a real machine takes about 20 s"]
fn w7x_of_straight_segments() {
    check_machine("w7x_polyline", "coils.w7x", "factors = [15000, 15000, 15000, 15000, 15000, 0, 0]", 120);
}

#[test]
#[ignore = "a real machine takes about 20 s"]
fn w7x_of_smooth_coils_with_a_negative_field() {
    check_machine(
        "w7x_fourier",
        "W7-X.dat",
        "periods = 5\ncurrents = [1.62e6, 1.62e6, 1.62e6, 1.62e6, 1.62e6, 0, 0]",
        120,
    );
}

#[test]
#[ignore = "a real machine takes about 20 s"]
fn a_quasi_axisymmetric_design_with_a_negative_field() {
    check_machine("qa_json", "biot_savart_opt.json", "", 200);
}

#[test]
#[ignore = "takes 20000 steps and 324 transits through 4320 segments"]
fn scr1_follows_the_lines_of_bs_solctra() {
    let Some(shared) = Shared::find() else { return };
    let (answers, text, folder) = (shared.answers("scr1"), shared.coils("scr1", ""), new_folder());
    for (precision, limit) in [(Precision::F64, 1e-11), (Precision::F32, 1e-4)] {
        for line in answers["rk4"].as_array().unwrap() {
            let [starts, step, steps] =
                [json!([line["start_xyz"]]), line["step"].clone(), line["steps"].clone()];
            let trace =
                format!("trace={{ starts = {starts}, method = 'rk4', step = {step}, steps = {steps} }}");
            let end = folder
                .try_run(&text, &[&trace], &context(precision))
                .unwrap()
                .table("ends.csv", "x,y,z")
                .remove(0);
            assert_within(
                &format!("{steps} steps in {precision}"),
                distance(&end, &numbers(&line["end_xyz"])),
                limit,
            );
        }
    }
    assert_within("B in f32", field_errors(&text, &answers["field"], &[], Precision::F32)[0], 2e-5);
    let line = &answers["original_line"];
    let run = folder.run(
        &text,
        &[&format!("poincare={{ starts_rz = [{}], transits = 324, iota = false }}", line["start_RZ"])],
    );
    assert_within("324 crossings", crossing_error(&crossings(&run, 0, 0), &line["crossings_RZ"]), 1e-5);
}

#[test]
#[ignore = "builds a table of NCSX"]
fn ncsx_is_close_enough_in_the_default_table() {
    let Some(shared) = Shared::find() else { return };
    let (answers, folder) = (shared.answers("ncsx_fourier"), new_folder());
    let points = format!("field.points={}", answers["field"]["xyz"]);
    let run = folder.run(
        &shared.coils("NCSX.dat", NCSX_FOURIER),
        &["interpolation={}", "tolerance=1e-8", &points, &section(&answers, 10)],
    );
    let exact = numbers(&answers["field"]["B"]);
    let pairs = run.table("field.csv", "bx,by,bz").into_iter().zip(exact.chunks(3));
    let error = worst(pairs.map(|(found, exact)| distance(&found, exact) / distance(exact, &[0.0; 3])));
    assert_within("B", error, 1e-4);
    assert_within("B, over the error reported", error / number(&run.results()["field_error"]["max"]), 2.0);
    let each = lines(&answers).iter().enumerate();
    assert_within(
        "crossings",
        worst(each.map(|(at, line)| crossing_error(&crossings(&run, at, 0), &line["crossings_RZ"]))),
        1e-4,
    );
}

#[test]
#[ignore = "searches a real machine three times"]
fn the_search_finds_the_axis_that_a_good_guess_does() {
    let Some(shared) = Shared::find() else { return };
    // In the first, other closed lines wind round the coils; in the last, seeds must survive whole turns.
    for (keys, guess) in [
        ("factors = [4700, 2500]", 0.6),
        ("factors = [4700, 1000]\nperiodic = false", 0.7),
        ("factors = [4700, 1000]\nperiods = 1", 0.7),
    ] {
        let [searched, guessed] = ["axis={}".to_owned(), format!("axis.guess=[{guess}, 0]")].map(|axis| {
            number(&new_folder().run(&shared.coils("coils.cth_like", keys), &[&axis]).results()["axis"]["r"])
        });
        // Both end with the same Newton iteration, to the tolerance.
        assert_within(keys, searched - guessed, 1e-8);
    }
}

#[test]
#[ignore = "follows a real machine"]
fn the_axis_is_not_passed_off_as_an_island() {
    let Some(shared) = Shared::find() else { return };
    let case = shared.coils("coils.cth_like", "factors = [4700, 1000]");
    let run = new_folder().run(&case, &["islands=[{ guess = [0.72, 0], periods = 5 }]"]);
    assert!(run.warnings().contains("closes after fewer than 5 periods"), "{}", run.warnings());
}
