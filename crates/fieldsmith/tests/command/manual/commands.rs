//! The shell commands in the manual.

use std::fs;
use std::path::Path;

use super::{files_under, source};
use crate::{Finished, Workspace};

#[derive(Clone, Copy, PartialEq)]
pub enum Effort {
    /// Only parses the flags of the commands that compute.
    Parse,
    Run,
}

/// Commands that contain the first text would take long, and get the second at their end. The first match counts.
/// Those that would run every benchmark or every check get the name of one.
const CHEAPER: [(&str, &str); 13] = [
    ("run examples/pulse_echo.toml", "--set grid.spacing=0.2mm --schedule direct"),
    ("run block.toml", "--set grid.spacing=0.2mm --schedule direct"),
    ("run weld.toml", "--set grid.spacing=0.25mm --set array.elements=2 --schedule direct"),
    ("run concrete.toml", "--set duration=5us --set output.snapshots=2 --schedule direct"),
    ("run beam.toml", "--set mesh.cells=[12,3,3]"),
    ("run fieldlines_torsatron.toml", "--set poincare.transits=20"),
    ("run examples/teukolsky_eccentric.toml", "--set m=2 --set duration=20 --set average_from=0"),
    ("bench fieldlines", "--lines 8 --steps 4"),
    ("bench solid", "--size 8 --element tet4 --schedule direct"),
    ("bench teukolsky", "--size 32 --modes 1"),
    ("bench --device", "ceilings"),
    ("bench", "--size 16 --schedule direct --precision f32"),
    ("verify --device", "conductivity"),
];

/// How commands start that a test cannot run, with the script that does their work and its words that do so.
const IN_SCRIPTS: [(&str, &str, &str); 7] = [
    ("apt-get install ", ".ci/run", "apt-get install"),
    ("cargo test", ".ci/run", "cargo test --workspace"),
    ("cargo build --release --features mpi", ".ci/mpi", "--features fieldsmith/mpi"),
    ("cargo install ", ".ci/python", "cargo install"),
    ("mpirun ", ".ci/mpi", "mpirun"),
    ("pip install ", ".ci/python", "pip\" install"),
    ("pip wheel ", ".ci/python", "pip wheel"),
];

/// How commands start that need a cluster, a GPU or other programs. Only their parts are checked.
const NOT_RUN: [&str; 4] = ["srun ", "python3 benches/", "python3 crates/", ".ci/"];

/// Tries each line of a block. Of a batch script, that is its syntax and the job that it starts.
pub fn script(workspace: &Workspace, text: &str, effort: Effort) -> Result<(), String> {
    let is_batch = text.contains("#SBATCH");
    if is_batch {
        fs::write(workspace.path("batch"), text).unwrap();
        shell(workspace, "bash -n batch")?;
    }
    let text = text.replace("\\\n", " ");
    let lines = text.lines().filter_map(|line| line.split('#').next()).map(str::trim);
    let mut lines = lines.filter(|line| !line.is_empty() && (!is_batch || line.starts_with("srun ")));
    lines.try_for_each(|line| command(workspace, line, effort))
}

/// In a transcript, `$` starts a command, and what follows is all that it prints on standard output.
pub fn transcript(workspace: &Workspace, text: &str) -> Result<(), String> {
    text.split("$ ").skip(1).map(|step| step.split_once('\n').unwrap()).try_for_each(|(line, shown)| {
        let printed = shell(workspace, line)?;
        (printed == shown).then_some(()).ok_or(format!("`{line}` prints\n{printed}"))
    })
}

/// Checks the parts of a command that stands within a sentence. Brackets mark a pattern, which is no command.
pub fn mention(workspace: &Workspace, text: &str) -> Result<(), String> {
    let is_command = ["fieldsmith ", "cargo ", "benches/"].iter().any(|start| text.starts_with(start));
    if is_command && !text.contains('[') { check_parts(workspace, text) } else { Ok(()) }
}

fn command(workspace: &Workspace, line: &str, effort: Effort) -> Result<(), String> {
    let line = line.replace("cargo run --release --", "fieldsmith");
    let is_setting = |word: &&str| word.starts_with("FIELDSMITH_");
    let bare = line.split(' ').skip_while(is_setting).collect::<Vec<_>>().join(" ");
    if let Some((_, script, words)) = IN_SCRIPTS.iter().find(|(start, ..)| bare.starts_with(start)) {
        if !fs::read_to_string(source(script)).unwrap().contains(words) {
            return Err(format!("{script} no longer covers `{line}`"));
        }
    } else if bare.starts_with("fieldsmith ") || bare.starts_with("timeout ") {
        let computes = [" run ", " bench", " verify"].iter().any(|name| line.contains(name));
        if effort == Effort::Run || !computes {
            let cheaper = CHEAPER.iter().find(|(part, _)| line.contains(part)).map_or("", |(_, flags)| flags);
            let line =
                line.replace("--device cuda", "--device cpu").replace("--device opencl", "--device cpu");
            return shell(workspace, &with_flags(&line, cheaper)).map(drop);
        }
    } else if !NOT_RUN.iter().any(|start| bare.starts_with(start)) {
        return Err(format!("nothing runs `{line}`; see tests/command/manual/commands.rs"));
    }
    check_parts(workspace, &bare)
}

/// Adds flags to a command, in place of its own of those names. `--set` may be repeated.
fn with_flags(line: &str, flags: &str) -> String {
    let mut words: Vec<&str> = line.split(' ').collect();
    for flag in flags.split(' ').filter(|word| word.starts_with("--") && *word != "--set") {
        if let Some(at) = words.iter().position(|word| *word == flag) {
            words.drain(at..at + 2);
        }
    }
    format!("{} {flags}", words.join(" "))
}

/// The files and tests that a command names exist, and its script or fieldsmith knows its flags.
fn check_parts(workspace: &Workspace, line: &str) -> Result<(), String> {
    let words: Vec<&str> = line.split_whitespace().collect();
    let is_ours = |word: &&&str| {
        ["benches/", "crates/", "examples/", ".ci/"].iter().any(|start| word.starts_with(start))
    };
    if let Some(path) = words.iter().filter(is_ours).find(|path| !source(path).exists()) {
        return Err(format!("there is no {path}"));
    }
    for name in words.windows(2).filter(|pair| pair[0] == "--test").map(|pair| pair[1]) {
        let roots = [format!("tests/{name}.rs"), format!("tests/{name}/main.rs")];
        if !files_under(Path::new("crates"), "rs")
            .iter()
            .any(|file| roots.iter().any(|root| file.ends_with(root)))
        {
            return Err(format!("there is no test target `{name}`"));
        }
    }
    if let Some(script) = words.iter().find(|word| word.ends_with(".py")) {
        let text = fs::read_to_string(source(script)).unwrap();
        let unknown =
            words.iter().find(|word| word.starts_with('-') && !text.contains(&format!("\"{word}\"")));
        return unknown.map_or(Ok(()), |flag| Err(format!("{script} has no flag {flag}")));
    }
    // Arguments are parsed in order, so a last `--help` is reached only if all are valid.
    match line.split_once("fieldsmith ").filter(|_| words[0] != "cargo") {
        Some((_, arguments)) => shell(workspace, &format!("fieldsmith {arguments} --help")).map(drop),
        None => Ok(()),
    }
}

/// What the line prints on standard output, if it succeeds.
fn shell(workspace: &Workspace, line: &str) -> Result<String, String> {
    let fieldsmith = workspace.command(&[]);
    let binaries = Path::new(fieldsmith.get_program()).parent().unwrap();
    let mut shell = workspace.in_shell(line, &fieldsmith);
    shell.env("PATH", format!("{}:{}", binaries.display(), std::env::var("PATH").unwrap()));
    let finished = Finished::from(shell.output().unwrap());
    (finished.code == Some(0))
        .then_some(finished.stdout)
        .ok_or(format!("`{line}` fails:\n{}", finished.stderr))
}
