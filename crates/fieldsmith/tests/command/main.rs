//! The command, run as a user runs it.

mod architecture;
mod bad_input;
mod compile;
mod folders;
mod introductions;
mod kills;
mod manual;
mod names;
mod odd_machines;
mod resuming;
mod runs;
mod schema;
mod shared_cases;
mod sharing;
mod stored;
mod waves;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use serde_json::Value;
use tempfile::TempDir;

/// 60 × 40 cells of steel with a hole. Tests of messages rely on its line numbers.
const SMALL_CASE: &str = r#"solver = "wave"
duration = "1.5 us"
signal = { shape = "ricker", frequency = "1 MHz" }
grid = { x = [0, "6 mm"], z = [0, "4 mm"], spacing = "0.1 mm" }
materials.metal = { density = 7850, vp = 5900, vs = 3230 }
boundaries.default = "free"
sources = [{ kind = "force", position = ["1 mm", "2 mm"], direction = [0, 1] }]
receivers = [{ name = "far", field = "vz", position = ["5.5 mm", "2 mm"] }]

[geometry]
background = "metal"
shapes = [{ shape = "circle", center = ["3 mm", "2 mm"], radius = "1 mm", material = "vacuum" }]
"#;

/// An empty working directory but for `case.toml`.
struct Workspace(TempDir);

impl Workspace {
    fn new() -> Self {
        Self::with_case(SMALL_CASE)
    }

    fn with_case(text: &str) -> Self {
        let workspace = Self(tempfile::tempdir().unwrap());
        fs::write(workspace.path("case.toml"), text).unwrap();
        workspace
    }

    fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(name)
    }

    fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_fieldsmith"));
        let cache = Path::new(env!("CARGO_TARGET_TMPDIR")).join("kernels");
        command.args(arguments).current_dir(&self.0).env("FIELDSMITH_CACHE", cache);
        command
    }

    fn fieldsmith(&self, arguments: &[&str]) -> Finished {
        self.command(arguments).output().unwrap().into()
    }

    /// Runs `case.toml` on the CPU.
    fn run(&self, flags: &[&str]) -> Finished {
        self.fieldsmith(&[&["run", "case.toml", "--device", "cpu"], flags].concat())
    }

    /// Runs the command from a line of shell, in which it is `"$@"`.
    fn in_shell(&self, line: &str, command: &Command) -> Command {
        let mut shell = Command::new("sh");
        shell.args(["-c", line, "sh"]).arg(command.get_program()).args(command.get_args());
        shell.envs(command.get_envs().filter_map(|(name, value)| Some((name, value?)))).current_dir(&self.0);
        shell
    }

    /// The speed cases take gigabytes, and a small machine rightly refuses them.
    #[track_caller]
    fn assert_passes_check(&self, file: &str) {
        let check = self.fieldsmith(&["check", file, "--device", "cpu"]);
        if !(file.contains("large") && check.stderr.contains("GB of memory")) {
            check.succeeds();
        }
    }

    fn text(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    fn summary(&self, folder: &str) -> Value {
        serde_json::from_str(&self.text(&format!("{folder}/summary.json"))).unwrap()
    }
}

#[derive(Debug)]
struct Finished {
    code: Option<i32>,
    stdout: String,
    stderr: String,
}

impl From<Output> for Finished {
    fn from(output: Output) -> Self {
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Self { code: output.status.code(), stdout, stderr }
    }
}

impl Finished {
    #[track_caller]
    fn succeeds(self) -> Self {
        self.exits(0, &[])
    }

    /// Asserts the exit status, and that standard error holds each of `parts`.
    #[track_caller]
    fn exits(self, code: i32, parts: &[&str]) -> Self {
        let is_expected = self.code == Some(code) && parts.iter().all(|part| self.stderr.contains(part));
        assert!(is_expected, "expected exit {code} with {parts:?}, got {:?}\n{}", self.code, self.stderr);
        self
    }
}
