//! `--resume`, and the checkpoints that it goes on from, whatever the solver.

use std::fs;

use fieldsmith_device::testing;
use serde_json::Value;

use crate::kills::{self, CHECKPOINT, Trial, contents};
use crate::{Finished, Workspace};

/// Some thousands of steps, both explicit and implicit, with snapshots and an input file.
const CONVECTION: &str = r#"solver = "convection"
rayleigh = 200
duration = 1.5
average_from = 0.2
noise = 0.01
relative_permeability = { file = "k.npy" }
grid = { x = [0, 1.5], z = [0, 1], cells = [30, 22] }
boundaries = { default = "periodic", z_min = { temperature = 1 }, z_max = { temperature = 0 } }
output.snapshots = 7
"#;

fn write_permeability(workspace: &Workspace, name: &str, slope: f64) {
    let values: Vec<f64> = (0..30 * 22).map(|cell| 1.0 + slope * f64::from(cell % 30)).collect();
    let file = fs::File::create(workspace.path(name)).unwrap();
    fieldsmith_formats::write_npy(file, &[22, 30], &values).unwrap();
}

fn convection() -> Workspace {
    let workspace = Workspace::with_case(CONVECTION);
    write_permeability(&workspace, "k.npy", 0.01);
    workspace
}

pub fn solid() -> Workspace {
    Workspace::with_case(include_str!("../cases/solid.toml"))
}

pub fn lines() -> Workspace {
    let workspace = Workspace::with_case(include_str!("../cases/lines.toml"));
    fs::write(workspace.path("limiter.dat"), include_str!("../cases/limiter.dat")).unwrap();
    workspace
}

pub fn modes() -> Workspace {
    Workspace::with_case(include_str!("../cases/modes.toml"))
}

const CASES: [fn() -> Workspace; 4] = [convection, solid, lines, modes];

#[test]
fn every_solver_survives_a_few_kills() {
    CASES.iter().zip(1..).for_each(|(case, seed)| Trial::new(case()).survives_kills(2, seed));
}

#[test]
#[ignore = "takes a minute"]
fn every_solver_survives_twenty_kills() {
    CASES.iter().zip(11..).for_each(|(case, seed)| Trial::new(case()).survives_kills(20, seed));
}

#[test]
#[ignore = "compiles every solver for another device"]
fn another_device_goes_on_to_the_same_answer_but_for_rounding() {
    // Devices differ in transcendentals and subnormals alone. Each limit is the solver's tolerance, which bounds what a
    // differently rounded choice of step or iteration can change, times the growth of errors in these short cases.
    let answers = [
        ("/nusselt", 1e-8),
        ("/points/tip/displacement/2", 1e-7),
        ("/lines/1/iota", 1e-8),
        ("/cases/0/flux/energy", 1e-10),
    ];
    for (case, (key, limit)) in CASES.iter().zip(answers) {
        let trial = Trial::new(case());
        for backend in
            testing::devices().iter().map(|device| device.info().backend).filter(|&name| name != "cpu")
        {
            trial.interrupt(backend);
            let arguments =
                ["run", "case.toml", "--device", backend, "--out", backend, "--resume", "--tuning", "off"];
            trial.workspace.fieldsmith(&arguments).exits(0, &["Resuming"]);
            let answer = |folder| {
                trial.workspace.summary(folder)["results"].pointer(key).and_then(Value::as_f64).unwrap()
            };
            let error = (answer(backend) / answer("unbroken") - 1.0).abs();
            println!("{key} on {backend}: {error:.1e} (limit {limit:.0e})");
            assert!(error <= limit, "{key} on {backend}: {error:e}");
        }
    }
}

#[test]
fn coils_in_a_folder_count_as_part_of_the_case() {
    let workspace =
        Workspace::with_case("solver = 'fieldlines'\ncoils = 'coils'\nfield.points = [[0.1, 0, 0]]");
    fs::create_dir(workspace.path("coils")).unwrap();
    let write_coil = |z: f64| {
        fs::write(workspace.path("coils/Bobina0m.txt"), format!("1 0 0\n0 1 {z}\n-1 0 0\n1 0 0\n")).unwrap();
    };
    write_coil(0.0);
    workspace.run(&["--out", "out"]).succeeds();
    write_coil(0.001);
    workspace.run(&["--out", "out", "--resume"]).exits(2, &["another case", "input files have changed"]);
}

#[test]
fn a_checkpoint_that_is_damaged_or_of_another_case_is_refused_and_left_untouched() {
    let trial = Trial::new(convection());
    let (workspace, path) = (&trial.workspace, trial.workspace.path("out").join(CHECKPOINT));
    trial.interrupt("out");
    assert_eq!(workspace.summary("out")["status"], "interrupted");
    let is_refused = |flags: &[&str], parts: &[&str]| {
        let before = contents(&workspace.path("out"));
        workspace.run(&[&["--out", "out"], flags].concat()).exits(2, parts);
        assert!(contents(&workspace.path("out")) == before, "{flags:?} {parts:?} changed the folder");
    };
    is_refused(&[], &["not empty", "--resume"]);
    is_refused(&["--resume", "--force"], &["cannot be used with"]);
    is_refused(&["--resume", "--checkpoint-every", "soon"], &["10min"]);
    is_refused(&["--resume", "--set", "rayleigh=201"], &[CHECKPOINT, "`rayleigh` was 200, and is now 201"]);
    is_refused(&["--resume", "--precision", "f32"], &[CHECKPOINT, "`precision` was \"f64\""]);
    write_permeability(workspace, "k.npy", 0.010001);
    is_refused(&["--resume"], &[CHECKPOINT, "another case", "relative_permeability.file"]);

    write_permeability(workspace, "k.npy", 0.01);
    let whole = fs::read(&path).unwrap();
    for place in [0, 12, 40, whole.len() / 2, whole.len() - 50, whole.len() - 33, whole.len() - 1] {
        let mut flipped = whole.clone();
        flipped[place] ^= 4;
        for damaged in [&flipped[..], &whole[..place]] {
            fs::write(&path, damaged).unwrap();
            is_refused(&["--resume"], &[CHECKPOINT, "damaged"]);
        }
    }
    fs::write(&path, whole).unwrap();
    trial.resume("out").exits(0, &["Resuming"]);
    trial.assert_matches("out");

    // A complete folder is left alone too, whether or not the case is its own.
    is_refused(&["--resume", "--set", "seed=5"], &["out is from another case", "`seed`"]);
    let before = contents(&workspace.path("out"));
    assert!(trial.resume("out").succeeds().stdout.contains("complete already"));
    assert!(contents(&workspace.path("out")) == before);
}

#[test]
fn a_full_disk_is_a_failure_that_keeps_the_last_checkpoint() {
    let trial = Trial::new(convection());
    let path = trial.workspace.path("out").join(CHECKPOINT);
    trial.signal(trial.command("out"), "out", "INT").exits(130, &[]);
    let before = fs::read(&path).unwrap();

    // The limit, in blocks of 512 bytes, is above the size of the set-up's files and below that of a checkpoint.
    let line = format!("ulimit -f {}; exec \"$@\"", before.len() / 512 - 1);
    let run = Finished::from(trial.workspace.in_shell(&line, &trial.command("out")).output().unwrap());
    run.exits(1, &["cannot write", CHECKPOINT]);
    assert!(fs::read(&path).unwrap() == before);
    trial.resume("out").succeeds();
    trial.assert_matches("out");
}

#[test]
fn a_closed_terminal_or_a_schedulers_notice_saves_a_checkpoint_unless_it_is_ignored() {
    let trial = Trial::new(convection());
    for signal in ["HUP", "USR1", "USR2", "XCPU"] {
        trial.signal(trial.command(signal), signal, signal).exits(130, &["--resume"]);
    }
    let as_under_nohup = trial.workspace.in_shell("trap '' HUP; exec \"$@\"", &trial.command("out"));
    trial.signal(as_under_nohup, "out", "HUP").succeeds();
    trial.assert_matches("out");
}

#[test]
fn a_complete_run_is_never_undone_for_having_lost_files() {
    let workspace = Workspace::new();
    let resume = || workspace.run(&["--out", "out", "--resume"]);
    resume().succeeds();
    workspace.fieldsmith(&["run", "out"]).exits(2, &["is a folder", "--out 'out' --resume"]);
    fs::remove_file(workspace.path("out/report.html")).unwrap();
    resume().exits(0, &["files are gone: report.html"]);
    fs::remove_file(workspace.path("out/summary.json")).unwrap();
    let before = contents(&workspace.path("out"));
    resume().exits(2, &["complete run", "summary.json", "--force"]);
    assert!(contents(&workspace.path("out")) == before);
    workspace.run(&["--out", "out", "--force"]).succeeds();
}

#[test]
fn a_signal_saves_a_checkpoint_and_a_second_run_is_kept_out() {
    let workspace = convection();
    let endless = ["--set", "duration=1000", "--tuning", "off"];
    let arguments = [&["run", "case.toml", "--device", "cpu", "--resume"][..], &endless].concat();
    let mut child = kills::spawn(workspace.command(&arguments));
    kills::wait_until(&mut child, || workspace.path("results/case-001/snapshots/0000.vti").exists());
    let second = workspace.fieldsmith(&arguments);
    kills::send(&mut child, "TERM");
    Finished::from(child.wait_with_output().unwrap()).exits(130, &["--resume"]);
    second.exits(2, &["another run is writing to results/case-001"]);
    assert!(workspace.path("results/case-001").join(CHECKPOINT).exists());

    // Without --out, each case finds its own folder, however it is spelt and wherever its files lie.
    let short = ["--resume", "--quiet", "--set", "duration=0.01", "--set", "average_from=0"];
    assert_eq!(workspace.run(&short).succeeds().stdout, "results/case-002\n");
    assert_eq!(workspace.run(&[&short[..], &["--set", "seed=9"]].concat()).stdout, "results/case-003\n");
    fs::rename(workspace.path("k.npy"), workspace.path("moved.npy")).unwrap();
    let respelt =
        ["--set", "title=New", "--set", "rayleigh=2e2", "--set", "relative_permeability.file=moved.npy"];
    assert_eq!(workspace.run(&[&short[..], &respelt].concat()).succeeds().stdout, "results/case-002\n");
}

#[test]
fn a_solver_without_checkpoints_starts_again_and_the_users_files_are_spared() {
    let case = "solver = 'poisson'\nsource = 1\ngrid = { x = [0, 1], z = [0, 1], cells = [16, 16] }\n\
                boundaries.default = 'dirichlet'";
    let trial = Trial::new(Workspace::with_case(case));
    let workspace = &trial.workspace;
    trial.resume("out").succeeds();
    // As if it had been killed while it wrote the summary.
    fs::rename(workspace.path("out/summary.json"), workspace.path("out/.fieldsmith-partial")).unwrap();
    fs::write(
        workspace.path("out/.fieldsmith"),
        workspace.text("out/.fieldsmith").replace(".complete\n", ""),
    )
    .unwrap();
    fs::write(workspace.path("out/solution.npy"), "stale").unwrap();
    fs::write(workspace.path("out/notes.txt"), "mine").unwrap();
    trial.resume("out").exits(0, &["starts again"]);
    fs::remove_file(workspace.path("out/notes.txt")).unwrap();
    trial.assert_matches("out");

    trial.resume(".").exits(2, &["not empty", "no run to resume"]);
    workspace.fieldsmith(&["check", "case.toml", "--device", "cpu", "--out", "checked"]).succeeds();
    trial.resume("checked").exits(2, &["no run that can be resumed"]);
}
