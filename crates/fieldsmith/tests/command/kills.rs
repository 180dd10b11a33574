//! Stops runs at seeded random moments, resumes them, and compares their folders with that of an unbroken run.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::thread::sleep;
use std::time::{Duration, Instant, SystemTime};

use serde_json::Value;

use crate::{Finished, Workspace};

pub const CHECKPOINT: &str = "checkpoint.fieldsmith";

const POLL: Duration = Duration::from_millis(1);

/// A case, and the results of its unbroken run in `unbroken`.
pub struct Trial {
    pub workspace: Workspace,
    /// How long a run takes, and how much of that is the solve.
    duration: Duration,
    solve: Duration,
}

impl Trial {
    /// Runs the workspace's `case.toml` on the CPU, once to fill the kernel cache and once to time it.
    pub fn new(workspace: Workspace) -> Self {
        let flags = ["--out", "unbroken", "--force", "--tuning", "off"];
        workspace.run(&flags).succeeds();
        let started = Instant::now();
        workspace.run(&flags).succeeds();
        let (duration, summary) = (started.elapsed(), workspace.summary("unbroken"));
        let solve = Duration::from_secs_f64(summary["performance"]["solve_seconds"].as_f64().unwrap());
        Self { workspace, duration, solve }
    }

    /// The command that a queue would repeat, with some twenty checkpoints a run.
    pub fn command(&self, folder: &str) -> Command {
        let interval = (self.solve / 20).as_secs_f64().to_string();
        let flags = ["--out", folder, "--resume", "--tuning", "off", "--checkpoint-every", &interval];
        self.workspace.command(&[&["run", "case.toml", "--device", "cpu"], &flags[..]].concat())
    }

    pub fn resume(&self, folder: &str) -> Finished {
        self.command(folder).output().unwrap().into()
    }

    /// Sends SIGKILL to so many runs. Every other one dies soon after a new checkpoint, often while it writes the
    /// next, and the rest at any moment. Each folder is resumed until it is complete, and must then match.
    pub fn survives_kills(&self, kills: usize, seed: u64) {
        let (mut random, mut done) = (fastrand::Rng::with_seed(seed), 0);
        let (mut folders, mut resumed) = (0, 0);
        while done < kills {
            folders += 1;
            assert!(folders <= 10 * kills, "the case ends too soon to be killed");
            let folder = format!("killed-{folders}");
            let checkpoint = self.workspace.path(&folder).join(CHECKPOINT);
            while done < kills {
                let before = modified(&checkpoint);
                let mut child = spawn(self.command(&folder));
                let mut span = self.duration;
                if done % 2 == 0 {
                    wait_until(&mut child, || modified(&checkpoint) > before);
                    span = self.solve / 5;
                }
                let moment = Instant::now() + span.mul_f64(random.f64());
                wait_until(&mut child, || Instant::now() >= moment);
                child.kill().unwrap();
                let run = Finished::from(child.wait_with_output().unwrap());
                if run.code.is_some() {
                    run.succeeds();
                    break;
                }
                done += 1;
            }
            self.resume(&folder).succeeds();
            self.assert_matches(&folder);
            resumed += usize::from(self.workspace.summary(&folder)["performance"]["resumed"] == true);
        }
        assert!(resumed > 0, "no run went on from a checkpoint");
    }

    /// Starts a run, and sends it a signal such as `TERM` once it has written a new checkpoint.
    pub fn signal(&self, command: Command, folder: &str, signal: &str) -> Finished {
        let checkpoint = self.workspace.path(folder).join(CHECKPOINT);
        let (before, mut child) = (modified(&checkpoint), spawn(command));
        wait_until(&mut child, || modified(&checkpoint) > before);
        send(&mut child, signal);
        child.wait_with_output().unwrap().into()
    }

    /// Leaves a run that SIGTERM has stopped part of the way.
    pub fn interrupt(&self, folder: &str) {
        self.signal(self.command(folder), folder, "TERM").exits(130, &["--resume"]);
    }

    #[track_caller]
    pub fn assert_matches(&self, folder: &str) {
        assert_alike(&self.workspace.path("unbroken"), &self.workspace.path(folder));
    }
}

/// Every file is that of the unbroken run, but for the timings, and there is no other.
#[track_caller]
pub fn assert_alike(unbroken: &Path, folder: &Path) {
    let [expected, found] = [unbroken, folder].map(timeless);
    assert_eq!(Vec::from_iter(found.keys()), Vec::from_iter(expected.keys()), "the files of {folder:?}");
    for (name, bytes) in &expected {
        assert!(found[name] == *bytes, "{:?} differs from that of the unbroken run", folder.join(name));
    }
}

pub fn spawn(mut command: Command) -> Child {
    command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap()
}

/// Sends a signal to a child, unless it has ended.
pub fn send(child: &mut Child, signal: &str) {
    if child.try_wait().unwrap().is_none() {
        let line = format!("kill -{signal} {}", child.id());
        assert!(Command::new("sh").args(["-c", &line]).status().unwrap().success());
    }
}

/// Returns early if the child ends.
pub fn wait_until(child: &mut Child, is_time: impl Fn() -> bool) {
    while !is_time() && child.try_wait().unwrap().is_none() {
        sleep(POLL);
    }
}

fn modified(path: &Path) -> Option<SystemTime> {
    path.metadata().and_then(|metadata| metadata.modified()).ok()
}

/// All that lies under a folder, hidden files included. A subfolder is an empty entry.
pub fn contents(folder: &Path) -> BTreeMap<String, Vec<u8>> {
    let mut files = BTreeMap::new();
    for entry in fs::read_dir(folder).unwrap().map(Result::unwrap) {
        let (name, path) = (entry.file_name().into_string().unwrap(), entry.path());
        if path.is_dir() {
            files
                .extend(contents(&path).into_iter().map(|(inner, bytes)| (format!("{name}/{inner}"), bytes)));
        }
        files.insert(name, if path.is_dir() { Vec::new() } else { fs::read(path).unwrap() });
    }
    files
}

fn timeless(folder: &Path) -> BTreeMap<String, Vec<u8>> {
    let mut files = contents(folder);
    let mut summary: Value = serde_json::from_slice(&files["summary.json"]).unwrap();
    summary["performance"] = Value::Null;
    let mut report = String::from_utf8(files["report.html"].clone()).unwrap();
    let end = report.find("<h2>Files").unwrap();
    report.replace_range(report.find("<h2>Speed").unwrap_or(end)..end, "");
    files.insert("summary.json".into(), summary.to_string().into());
    files.insert("report.html".into(), report.into());
    files
}
