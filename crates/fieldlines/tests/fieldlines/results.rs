//! The axis, islands and iota of the examples, and what a run leaves behind.

use fieldsmith_fieldlines::{FieldLines, verify};
use fieldsmith_study::testing::{Impatient, Run, assert_within, number};
use fieldsmith_study::{ErrorKind, Solver, worst};

use crate::{WIRE, distance, double, ends, new_folder, torsatron};

#[test]
fn the_torsatron_has_the_axis_and_the_line_that_scipy_finds() {
    let [axis, iota, area, crossing] = verify::torsatron(&["tolerance=1e-11"], &double()).unwrap();
    // The reference's iota comes from differences, and shear magnifies the errors of a line's 2000 steps.
    assert_within("axis", axis, 1e-10);
    assert_within("iota", iota, 1e-8);
    assert_within("determinant", area, 1e-9);
    assert_within("tenth crossing", crossing, 1e-7);
}

#[test]
fn iota_is_rational_in_an_island_and_ignores_the_directions_of_field_and_line() {
    let (text, folder) = (torsatron(), new_folder());
    let common = [
        "tolerance=1e-7",
        "axis.guess=[0.96, 0]",
        "poincare.transits=30",
        "poincare.starts_rz=[[1.04285, 0], [1.0, 0]]",
    ];
    let chain = "islands=[{ guess = [1.0425, 0], periods = 11 }, { guess = [0.878, 0], periods = 11 }]";
    let run = folder.run(text, &[&common[..], &[chain]].concat());
    let (islands, lines) = (&run.results()["islands"], &run.results()["lines"]);
    assert!(number(&islands[0]["residue"]) > 0.0 && number(&islands[1]["residue"]) < 0.0);
    // The line goes round its island only once, so it starts within 0.01 mm of the O-point.
    assert_within("iota in the island", number(&lines[0]["iota"]) - 10.0 / 11.0, 1e-4);
    run.assert_wrote(&[
        "crossings.csv",
        "ends.csv",
        "section_0.png",
        "iota.png",
        "line.png",
        "coils.vtp",
        "lines.vtp",
        "axis.vtp",
    ]);

    let reversed =
        text.replace("current = \"-", "current = \"+").replace("current = \"100", "current = \"-100");
    let again = folder.run(&reversed, &[&common[..], &["poincare.direction=along_b"]].concat());
    // By stellarator symmetry the second line is the mirror image of the first.
    assert_within("iota", number(&again.results()["lines"][1]["iota"]) - number(&lines[1]["iota"]), 1e-7);
    assert_within(
        "axis",
        number(&again.results()["axis"]["iota"]) - number(&run.results()["axis"]["iota"]),
        1e-12,
    );
}

#[test]
fn an_error_field_is_noticed_and_the_axis_still_found() {
    let folder = new_folder();
    let stray =
        "coils.polylines=[{ points = [[1.6, 0, -1], [1.6, 0, 1], [2, 0, 0], [1.6, 0, -1]], current = 100 }]";
    let run = folder.run(torsatron(), &[stray, "axis={}"]);
    assert_eq!(run.results()["periods"], 1);
    assert!(run.warnings().contains("does not have 10 periods"));
    let exact = folder.run(torsatron(), &["axis.guess=[0.96, 0]"]);
    assert_eq!(exact.results()["periods"], 10);
    // The stray field is 1e-4 of the whole.
    let [moved, turned] =
        ["r", "iota"].map(|key| number(&run.results()["axis"][key]) - number(&exact.results()["axis"][key]));
    assert!(moved.abs() > 1e-7);
    assert_within("axis", worst([moved, turned]), 2e-3);
}

#[test]
fn a_failed_search_says_so_and_the_rest_still_runs() {
    let (folder, section) = (new_folder(), "poincare={ starts_rz = [[0.7, 0.2]], transits = 2 }");
    let error = folder.try_run(WIRE, &[section, "axis.guess=[0.7, 0]"], &double()).unwrap_err();
    assert!(error.kind() == ErrorKind::Failed && error.to_string().contains("axis was not found"), "{error}");
    let run = Run::stopped_by(&error);
    assert!(run.results()["axis"].is_null() && run.results()["lines"][0]["iota"].is_null());
    assert_eq!(run.table("crossings.csv", "r").len(), 2);
}

#[test]
fn an_interrupted_run_keeps_its_crossings() {
    let (folder, observer) = (new_folder(), Impatient::after(9, |task, _, _| task.contains("sections")));
    let context = observer.watching(double());
    let section = "poincare={ starts_rz = [[0.7, 0.2]], transits = 1000000, iota = false }";
    let error = folder.try_run(WIRE, &[section], &context).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Interrupted);
    let rows = Run::stopped_by(&error).table("crossings.csv", "r");
    assert!((1..1_000_000).contains(&rows.len()));
}

#[test]
fn a_table_comes_back_from_its_mgrid_file_and_ends_lines_at_its_edge() {
    let folder = new_folder();
    let points = "field.points=[[1.0, 0.03, 0.02], [-0.4, -0.9, -0.03], [0.3, -0.93, 0.0]]";
    let export =
        "export_mgrid={ r = [0.88, 1.08], z = [-0.1, 0.1], points = [21, 21], planes = 32, scaled = true }";
    let direct = folder.run(torsatron(), &[points, export]);
    let file = format!("coils = {:?}", direct.folder.join("mgrid.nc"));
    let table =
        folder.run(&file, &[points, "trace={ starts = [[1.07, 0, 0], [0.97, 0, 0], [2, 0, 0]], limit = 3 }"]);
    let pairs = direct.table("field.csv", "bx,by,bz").into_iter().zip(table.table("field.csv", "bx,by,bz"));
    // A quintic in cells of a tenth of the distance to the windings.
    assert_within(
        "B",
        worst(pairs.map(|(exact, found)| distance(&exact, &found) / distance(&exact, &[0.0; 3]))),
        1e-6,
    );
    assert_eq!(ends(&table), ["left_grid", "limit", "left_grid"]);
    let end = &table.table("ends.csv", "x,y,z")[0];
    assert_within(
        "the edge",
        (1.08 - end[0].hypot(end[1])).min(end[0].hypot(end[1]) - 0.88).min(0.1 - end[2].abs()),
        1e-7,
    );
    assert!(number(&table.results()["field_error"]["max"]) < 1e-4);
}

#[test]
#[ignore = "runs both examples in full"]
fn the_examples_run_and_find_their_islands() {
    for example in FieldLines.examples() {
        let folder = new_folder();
        let run = folder.run(example.text, &[]);
        assert!(number(&run.results()["islands"][0]["residue"]) > 0.0, "{}", example.name);
        assert!(!run.warnings().contains("magnetic axis"), "{}", run.warnings());
    }
}

#[test]
fn a_group_without_the_periods_is_not_exported_in_silence() {
    let export = "export_mgrid={ r = [0.4, 0.6], z = [-0.1, 0.1], points = [5, 5], planes = 2 }";
    let lopsided = [export, "coils.periods=3", "coils.polylines[0].points=[[0.1, 0, -0.5], [0.1, 0, 0.5]]"];
    let folder = new_folder();
    assert!(folder.run(crate::WIRE, &lopsided).warnings().contains("the mgrid file repeats its first"));
    assert_eq!(folder.run(crate::WIRE, &[&lopsided[..], &["coils.periodic=false"]].concat()).warnings(), "");
}
