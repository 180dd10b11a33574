//! Bad input gets exit status 2, its place and its cause, and leaves nothing behind.

use std::fs;

use fieldsmith_formats::write_npy;

use crate::{SMALL_CASE, Workspace};

#[track_caller]
fn assert_refused_in(workspace: &Workspace, flags: &[&str], parts: &[&str]) {
    for subcommand in ["run", "check"] {
        let arguments = [&[subcommand, "case.toml", "--device", "cpu"], flags].concat();
        assert_eq!(workspace.fieldsmith(&arguments).exits(2, parts).stdout, "");
        assert!(!workspace.path("results").exists());
    }
}

#[track_caller]
fn assert_edit_refused(from: &str, to: &str, parts: &[&str]) {
    assert!(SMALL_CASE.contains(from));
    assert_refused_in(&Workspace::with_case(&SMALL_CASE.replacen(from, to, 1)), &[], parts);
}

#[test]
fn unknown_names_get_a_suggestion() {
    assert_edit_refused("duration", "duraton", &["case.toml:2:1", "did you mean `duration`"]);
    assert_edit_refused("radius", "raduis", &["case.toml:12:", "did you mean `radius`"]);
    assert_edit_refused("\"wave\"", "\"waves\"", &["case.toml:1:10", "did you mean `wave`"]);
    assert_edit_refused("\"metal\"", "\"metl\"", &["case.toml:11:14", "`metal`"]);
    assert_edit_refused("solver = \"wave\"", "", &["needs `solver`", "`wave`"]);
}

#[test]
fn a_unit_of_the_wrong_dimension() {
    assert_edit_refused("1 MHz", "1 mm", &["case.toml:3:42", "expected a frequency", "this is a length"]);
}

#[test]
fn negative_and_nan_values() {
    assert_edit_refused("7850", "-7850", &["case.toml:5:31", "positive"]);
    assert_edit_refused("7850", "nan", &["case.toml:5:31", "NaN"]);
    assert_edit_refused("1.5 us", "-1.5 us", &["case.toml:2:12", "positive"]);
}

#[test]
fn a_shear_speed_too_high_for_the_p_speed() {
    assert_edit_refused("3230", "5500", &["case.toml:5:", "`vs`", "`vp`"]);
}

#[test]
fn an_unmapped_label() {
    let image = "image = { file = 'labels.npy', spacing = '2 mm', labels = { 0 = 'metal' } }\n";
    let workspace = Workspace::with_case(&format!("{SMALL_CASE}{image}"));
    assert_refused_in(&workspace, &[], &["case.toml:13:", "labels.npy"]);
    write_npy(fs::File::create(workspace.path("labels.npy")).unwrap(), &[2, 3], &[0u8, 0, 0, 0, 77, 0])
        .unwrap();
    assert_refused_in(&workspace, &[], &["case.toml:13:", "77"]);
}

#[test]
fn a_source_in_vacuum() {
    assert_edit_refused("[\"1 mm\", \"2 mm\"]", "[\"3 mm\", \"2 mm\"]", &["case.toml:7:", "vacuum"]);
}

#[test]
fn a_receiver_outside_the_grid() {
    assert_edit_refused("5.5 mm", "55 mm", &["case.toml:8:", "outside"]);
}

#[test]
fn an_unstable_step() {
    assert_edit_refused("duration", "time_step = '20 ns'\nduration", &["case.toml:2:", "stable", "12 ns"]);
}

#[test]
fn a_grid_that_cannot_fit_says_how_much_it_needs() {
    assert_edit_refused("0.1 mm", "5 nm", &["case.toml:4:", "needs", "TB"]);
}

#[test]
fn a_bad_override_is_named() {
    let workspace = Workspace::new();
    assert_refused_in(&workspace, &["--set", "materials.metal.vp=-1"], &["--set materials.metal.vp=-1"]);
    assert_refused_in(&workspace, &["--set", "grid.spcing=1 mm"], &["--set grid.spcing", "mean `spacing`"]);
    assert_refused_in(&workspace, &["--set", "duration"], &["KEY=VALUE"]);
}

#[test]
fn bad_flags() {
    let workspace = Workspace::new();
    assert_refused_in(&workspace, &["--precision", "dd"], &["double-double"]);
    assert_refused_in(&workspace, &["--threads", "0"], &["threads"]);
    assert_refused_in(&workspace, &["--force"], &["--out"]);
    workspace.fieldsmith(&["run", "case.toml", "--device", "gpu"]).exits(2, &["opencl:N"]);
    workspace.run(&["--schedule", "streamed,steps=0"]).exits(2, &["`steps`"]);
}

#[test]
fn a_file_that_is_no_case() {
    let workspace = Workspace::with_case("solver = wave");
    assert_refused_in(&workspace, &[], &["case.toml:1:10", "quotes"]);
    fs::write(workspace.path("case.toml"), b"# cr\xe8me\n").unwrap();
    assert_refused_in(&workspace, &[], &["line 1", "UTF-8"]);
    fs::remove_file(workspace.path("case.toml")).unwrap();
    assert_refused_in(&workspace, &[], &["cannot read case.toml"]);
}
