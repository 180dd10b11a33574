//! The commands that a newcomer tries first.

use std::fs;

use crate::Workspace;

/// Writes every example that `new` lists, and returns their files' names.
pub fn write_examples(workspace: &Workspace) -> Vec<String> {
    let list = workspace.fieldsmith(&["new"]).succeeds().stdout;
    let names = list.lines().map_while(|line| line.split_whitespace().next());
    let files: Vec<String> = names.map(|name| format!("{name}.toml")).collect();
    assert!(!files.is_empty());
    for file in &files {
        workspace.fieldsmith(&["new", file.trim_end_matches(".toml")]).succeeds();
    }
    files
}

#[test]
fn every_example_passes_check() {
    let workspace = Workspace::new();
    write_examples(&workspace).iter().for_each(|file| workspace.assert_passes_check(file));
}

#[test]
fn new_overwrites_nothing_and_suggests_the_nearest_example() {
    let workspace = Workspace::new();
    let file = write_examples(&workspace).remove(0);
    fs::write(workspace.path(&file), "edited").unwrap();
    workspace.fieldsmith(&["new", &file]).exits(2, &["already exists"]);
    assert_eq!(workspace.text(&file), "edited");
    workspace.fieldsmith(&["new", &format!("x{file}")]).exits(2, &["did you mean"]);
}

#[test]
fn check_names_the_device_it_chose_and_draws_the_setup_without_running() {
    let workspace = Workspace::new();
    let check = workspace.fieldsmith(&["check", "case.toml"]).exits(0, &["Chose device"]);
    assert!(check.stdout.contains("Memory"), "{}", check.stdout);
    assert!(workspace.text("results/case-check-001/report.html").contains("data:image/png"));
    assert!(!workspace.path("results/case-check-001/traces.csv").exists());
}

#[test]
fn devices_accounts_for_every_back_end() {
    let listing = Workspace::new().fieldsmith(&["devices"]).succeeds().stdout;
    assert!(["\ncpu ", "cuda", "opencl"].iter().all(|name| listing.contains(name)), "{listing}");
}

#[test]
fn verify_prints_a_row_for_each_check() {
    let workspace = Workspace::new();
    let table = workspace
        .fieldsmith(&["verify", "wave", "--device", "cpu", "--schedule", "direct"])
        .succeeds()
        .stdout;
    assert!(table.lines().any(|line| line.starts_with("wave (f32)") && line.ends_with("pass")), "{table}");
    workspace.fieldsmith(&["verify", "wav"]).exits(2, &["did you mean `wave`"]);
}

#[test]
fn threads_can_be_set_where_the_solver_helps_to_choose_the_device() {
    let workspace = Workspace::with_case(include_str!("../cases/pulse.toml"));
    workspace.fieldsmith(&["check", "case.toml", "--threads", "1"]).exits(0, &["Chose device cpu"]);
}
