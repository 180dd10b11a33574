//! Machines that lack something. Each gives the usual answer, or says what to do.

use std::fs;
use std::process::{Command, Stdio};

use fieldsmith_device::{DeviceError, testing};

use crate::{Finished, Workspace, kills};

/// The direct schedule has the fewest kernels to compile.
fn run(workspace: &Workspace, folder: &str, variables: &[(&str, &str)]) -> Command {
    let mut command =
        workspace.command(&["run", "case.toml", "--device", "cpu", "--schedule", "direct", "--out", folder]);
    command.envs(variables.iter().copied()).stdin(Stdio::null());
    command
}

fn finish(mut command: Command) -> Finished {
    command.output().unwrap().into()
}

/// Holds the traces of an ordinary run in `usual`.
fn with_usual_run() -> Workspace {
    let workspace = Workspace::new();
    finish(run(&workspace, "usual", &[])).succeeds();
    workspace
}

#[track_caller]
fn assert_usual(workspace: &Workspace, folder: &str) {
    assert!(
        workspace.text(&format!("{folder}/traces.csv")) == workspace.text("usual/traces.csv"),
        "{folder}"
    );
}

#[test]
fn without_a_home_or_a_cache_a_run_goes_ahead_and_says_so() {
    let workspace = with_usual_run();
    let homeless = |folder, temporary| {
        let mut command = run(&workspace, folder, &[("HOME", "/dev/null/home"), ("TMPDIR", temporary)]);
        command.env_remove("FIELDSMITH_CACHE").env_remove("XDG_CACHE_HOME");
        finish(command)
    };
    homeless("homeless", ".").exits(0, &["not kept", "FIELDSMITH_CACHE"]);
    assert_usual(&workspace, "homeless");
    homeless("cramped", "/dev/null/tmp").exits(1, &["nowhere to compile", "FIELDSMITH_CACHE"]);
}

#[test]
fn eight_runs_share_a_cold_cache_and_a_later_one_mends_it() {
    let (workspace, cache) = (with_usual_run(), [("FIELDSMITH_CACHE", "cache")]);
    let folders = Vec::from_iter((0..8).map(|number| format!("out-{number}")));
    let children = Vec::from_iter(folders.iter().map(|folder| kills::spawn(run(&workspace, folder, &cache))));
    for (child, folder) in children.into_iter().zip(&folders) {
        Finished::from(child.wait_with_output().unwrap()).succeeds();
        assert_usual(&workspace, folder);
    }

    let whole = kills::contents(&workspace.path("cache/v1"));
    assert!(whole.len() > 1 && whole.keys().all(|name| !name.starts_with('.')), "{:?}", whole.keys());
    for (number, (name, bytes)) in whole.iter().enumerate() {
        let damaged = if number % 2 == 0 { &bytes[..bytes.len() / 2] } else { &[0; 4096] };
        fs::write(workspace.path("cache/v1").join(name), damaged).unwrap();
    }
    finish(run(&workspace, "mended", &cache)).succeeds();
    assert_usual(&workspace, "mended");
    finish(run(&workspace, "warm", &cache)).succeeds();
    assert_usual(&workspace, "warm");
}

#[test]
fn closed_or_full_streams_lose_no_run() {
    let workspace = with_usual_run();
    for (folder, streams, status) in [("closed", "<&- >&- 2>&-", 0), ("full", ">/dev/full 2>/dev/full", 1)] {
        let line = format!("exec \"$@\" {streams}");
        finish(workspace.in_shell(&line, &run(&workspace, folder, &[]))).exits(status, &[]);
        assert_eq!(workspace.summary(folder)["status"], "complete");
        assert_usual(&workspace, folder);
    }
    let logged = finish(run(&workspace, "logged", &[("TERM", "xterm")])).succeeds();
    assert!(!format!("{}{}", logged.stdout, logged.stderr).contains(['\u{1b}', '\r']));
}

#[test]
fn a_missing_compiler_is_named_with_what_to_install() {
    finish(run(&Workspace::new(), "out", &[("FIELDSMITH_CC", "no-such-cc")]))
        .exits(1, &["no-such-cc", "install"]);
}

#[test]
#[ignore = "compiles the engine's and the solvers' kernels three times over"]
fn clang_and_older_processors_give_the_same_bits() {
    let clang = Command::new("clang").arg("--version").output();
    let clang =
        testing::available("clang", clang.map_err(|cause| DeviceError::Unavailable(cause.to_string())));
    let mut settings = Vec::from_iter(clang.map(|_| ("FIELDSMITH_CC", "clang")));
    #[cfg(target_arch = "x86_64")]
    {
        settings.push(("FIELDSMITH_CPU_FLAGS", "-march=x86-64"));
        settings
            .extend(is_x86_feature_detected!("avx2").then_some(("FIELDSMITH_CPU_FLAGS", "-march=haswell")));
    }
    for (case, file) in [
        (Workspace::new(), "traces.csv"),
        (crate::resuming::solid(), "history.csv"),
        (crate::resuming::lines(), "crossings.csv"),
        (crate::resuming::modes(), "psi.csv"),
    ] {
        let flags = ["run", "case.toml", "--device", "cpu", "--tuning", "off", "--force", "--out", "out"];
        case.fieldsmith(&flags).succeeds();
        let usual = case.text(&format!("out/{file}"));
        for &(name, value) in &settings {
            Finished::from(case.command(&flags).env(name, value).output().unwrap()).succeeds();
            assert!(case.text(&format!("out/{file}")) == usual, "{file} with {value}");
        }
    }
}

#[test]
#[ignore = "compiles for PoCL"]
fn a_small_gpu_without_double_precision_runs_what_it_can() {
    if !testing::devices().iter().any(|device| device.info().backend == "opencl") {
        return;
    }
    let workspace = with_usual_run();
    fs::write(workspace.path("gpu.c"), include_str!("../cases/small_gpu.c")).unwrap();
    let mut compiler = Command::new("cc");
    compiler.args(["-shared", "-fPIC", "-o", "gpu.so", "gpu.c", "-Wl,--no-as-needed", "-l:libOpenCL.so.1"]);
    assert!(compiler.current_dir(workspace.path(".")).status().unwrap().success());
    let on_gpu = |flags: &[&str]| {
        let mut command = workspace.command(&[&["run", "case.toml"], flags].concat());
        command.env("OPENCL_DYLIB_PATH", workspace.path("gpu.so")).env("CUDA_VISIBLE_DEVICES", "");
        finish(command)
    };
    on_gpu(&["--out", "single"]).exits(0, &["Chose device opencl"]);
    assert_eq!(
        workspace.text("single/traces.csv").lines().count(),
        workspace.text("usual/traces.csv").lines().count()
    );
    on_gpu(&["--precision", "f64"]).exits(0, &["Chose device cpu"]);
    on_gpu(&["--precision", "f64", "--device", "opencl"])
        .exits(2, &["cannot compute in f64", "--device cpu"]);
    on_gpu(&["--set", "grid.spacing=2 um"]).exits(2, &["memory", "help"]);
}
