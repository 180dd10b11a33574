//! Runs that complete, warn, fail or are interrupted.

use std::fs;
use std::process::{Command, Stdio};
use std::time::Duration;

use crate::{Finished, SMALL_CASE, Workspace};

#[test]
fn a_run_leaves_the_files_that_its_summary_lists() {
    let workspace = Workspace::new();
    let run = workspace.run(&["--out", "out", "--emit-source", "kernels"]).succeeds();
    assert!(run.stdout.contains("Gcell/s") && run.stdout.ends_with(" out\n"), "{}", run.stdout);

    let summary = workspace.summary("out");
    let facts =
        ["/status", "/solver", "/precision", "/device/backend"].map(|key| summary.pointer(key).unwrap());
    assert_eq!(facts, ["complete", "wave", "f32", "cpu"]);
    assert!(summary["performance"]["rate"].as_f64().unwrap() > 0.0);
    let files: Vec<&str> =
        summary["files"].as_array().unwrap().iter().filter_map(|file| file.as_str()).collect();
    assert!(["case.toml", "report.html", "traces.csv"].iter().all(|file| files.contains(file)));
    assert!(files.iter().all(|file| workspace.path("out").join(file).is_file()));
    assert!(workspace.text("out/traces.csv").starts_with("time,far\n"));
    assert!(fs::read_dir(workspace.path("kernels")).unwrap().count() > 0);
}

#[test]
fn the_filled_case_repeats_the_run_under_any_schedule() {
    let workspace = Workspace::with_case(&SMALL_CASE.replace(", spacing = \"0.1 mm\"", ""));
    workspace.run(&["--out", "first", "--precision", "f64", "--set", "signal.amplitude=3"]).succeeds();
    let flags =
        ["--out", "second", "--device", "cpu", "--schedule", "direct", "--threads", "1", "--tuning", "off"];
    workspace.fieldsmith(&[&["run", "first/case.toml"][..], &flags].concat()).succeeds();
    assert_eq!(workspace.summary("second")["precision"], "f64");
    assert_eq!(workspace.text("second/case.toml"), workspace.text("first/case.toml"));
    assert_eq!(workspace.text("second/traces.csv"), workspace.text("first/traces.csv"));
}

#[test]
fn a_coarse_grid_warns_in_the_terminal_the_summary_and_the_report() {
    let workspace = Workspace::new();
    workspace
        .run(&["--out", "out", "--quiet", "--set", "signal.frequency=10 MHz"])
        .exits(0, &["warning", "coarse"]);
    assert!(workspace.summary("out")["warnings"].to_string().contains("coarse"));
    assert!(workspace.text("out/report.html").contains("coarse"));
}

#[test]
fn a_run_that_diverges_fails_and_names_the_step_and_the_place() {
    let workspace = Workspace::new();
    let unstable = ["--set", "time_step=30 ns", "--set", "check_stability=false", "--set", "duration=30 us"];
    workspace.run(&unstable).exits(1, &["diverged", "step ", " mm", "results/case-001"]);
    assert_eq!(workspace.summary("results/case-001")["status"], "failed");
}

#[test]
fn a_missing_device_is_a_failure_and_never_a_fallback() {
    let workspace = Workspace::new();
    workspace
        .fieldsmith(&["run", "case.toml", "--device", "cuda:99"])
        .exits(1, &["cuda:99", "fieldsmith devices"]);
    assert!(!workspace.path("results").exists());
}

#[test]
fn ctrl_c_ends_a_run_with_a_summary_that_says_so() {
    let workspace = Workspace::new();
    let hours_of_work = ["--set", "grid.spacing=5 um", "--set", "duration=1 ms", "--tuning", "off"];
    let arguments = [&["run", "case.toml", "--device", "cpu", "--out", "out"][..], &hours_of_work].concat();
    let mut child =
        workspace.command(&arguments).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    while !workspace.path("out/case.toml").exists() && child.try_wait().unwrap().is_none() {
        std::thread::sleep(Duration::from_millis(20));
    }
    if child.try_wait().unwrap().is_none() {
        assert!(
            Command::new("sh").args(["-c", &format!("kill -INT {}", child.id())]).status().unwrap().success()
        );
    }
    Finished::from(child.wait_with_output().unwrap()).exits(130, &["Interrupted"]);
    assert_eq!(workspace.summary("out")["status"], "interrupted");
}

#[test]
fn names_from_the_case_stay_text() {
    let workspace = Workspace::new();
    workspace
        .run(&["--out", "out", "--set", "title=<u>x", "--set", "receivers[0].name==1+<u>/../x"])
        .succeeds();
    assert!(!workspace.text("out/report.html").contains("<u>"));
    assert!(workspace.text("out/traces.csv").starts_with("time,'=1+<u>/../x\n"));
}

#[test]
fn the_library_runs_a_case_and_tells_bad_input_from_failure() {
    let workspace = Workspace::new();
    let run = fieldsmith::Run::new(workspace.path("case.toml")).device("cpu").out(workspace.path("out"));
    let refusal = run.clone().set("duration", "1 mm").execute().unwrap_err();
    assert!(refusal.is_bad_input() && refusal.to_string().contains("this is a length"));
    assert!(!run.clone().device("cuda:99").execute().unwrap_err().is_bad_input());

    let run = run.set("precision", "f64");
    let summary = run.execute().unwrap();
    assert!(run.execute().unwrap_err().is_bad_input());
    assert_eq!(run.resume().execute().unwrap().json(), summary.json());
    assert_eq!((summary.folder(), summary.json()), (&*workspace.path("out"), &workspace.summary("out")));
    assert_eq!(summary.json()["precision"], "f64");
}
