//! No earlier result, and none of the user's files, is ever overwritten unasked.

use std::fs;

use crate::Workspace;

#[test]
fn each_run_gets_a_new_folder() {
    let workspace = Workspace::new();
    assert_eq!(workspace.run(&["--quiet"]).succeeds().stdout, "results/case-001\n");
    let first = workspace.text("results/case-001/summary.json");
    assert_eq!(workspace.run(&["--quiet"]).succeeds().stdout, "results/case-002\n");
    assert_eq!(workspace.text("results/case-001/summary.json"), first);
}

#[test]
fn a_named_folder_must_be_new_or_empty() {
    let workspace = Workspace::new();
    fs::create_dir(workspace.path("out")).unwrap();
    workspace.run(&["--out", "out"]).succeeds();
    let first = workspace.text("out/summary.json");
    workspace.run(&["--out", "out"]).exits(2, &["not empty", "--force"]);
    workspace.run(&["--out", "out/summary.json", "--force"]).exits(2, &["not a folder"]);
    assert_eq!(workspace.text("out/summary.json"), first);
}

#[test]
fn force_replaces_an_earlier_run_and_nothing_else() {
    let workspace = Workspace::new();
    workspace.run(&["--out", "out", "--set", "output.snapshots=2"]).succeeds();
    let earlier = workspace.summary("out");
    fs::write(workspace.path("out/notes.txt"), "mine").unwrap();

    workspace.run(&["--out", "out", "--force", "--set", "duration=-1"]).exits(2, &[]);
    assert_eq!(workspace.summary("out"), earlier);

    workspace.run(&["--out", "out", "--force"]).succeeds();
    let [earlier, later] =
        [earlier, workspace.summary("out")].map(|summary| summary["files"].as_array().unwrap().clone());
    assert!(earlier.len() > later.len());
    for file in earlier {
        assert_eq!(
            workspace.path("out").join(file.as_str().unwrap()).exists(),
            later.contains(&file),
            "{file}"
        );
    }
    assert_eq!(workspace.text("out/notes.txt"), "mine");
}

#[test]
fn force_never_replaces_the_users_own_case() {
    let workspace = Workspace::new();
    workspace.run(&["--out", ".", "--force"]).exits(2, &["case.toml", "not written by an earlier run"]);
    assert_eq!(workspace.text("case.toml"), crate::SMALL_CASE);
    assert_eq!(fs::read_dir(workspace.path(".")).unwrap().count(), 1);
}
