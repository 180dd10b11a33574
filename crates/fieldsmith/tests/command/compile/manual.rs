//! The examples of docs/compile.md.

use std::fs;
use std::path::Path;
use std::process::Command;

use crate::Workspace;

const MANUAL: &str = include_str!("../../../../../docs/compile.md");

/// A block that follows "`name`:" is a file. In a `console` block, `$` starts a command, and what follows is all
/// that it prints on standard output.
#[test]
fn the_manual_s_commands_print_what_it_shows() {
    let (workspace, pieces) = (Workspace::new(), MANUAL.split("```").collect::<Vec<_>>());
    let binaries = Path::new(env!("CARGO_BIN_EXE_fieldsmith")).parent().unwrap();
    let path = format!("{}:{}", binaries.display(), std::env::var("PATH").unwrap());
    let mut commands = 0;
    for [before, block] in pieces.as_chunks().0 {
        let (language, text) = block.split_once('\n').unwrap();
        if language != "console" {
            let name = before.trim_end().strip_suffix("`:").and_then(|start| start.rsplit('`').next());
            fs::write(workspace.path(name.expect("a file's name before its text")), text).unwrap();
            continue;
        }
        for (command, shown) in text.split("$ ").skip(1).map(|step| step.split_once('\n').unwrap()) {
            let mut shell = Command::new("sh");
            shell.args(["-c", command]).current_dir(workspace.path("")).env("PATH", &path);
            let output = shell.env("FIELDSMITH_CACHE", workspace.path("cache")).output().unwrap();
            assert_eq!(crate::Finished::from(output).succeeds().stdout, shown, "{command}");
            commands += 1;
        }
    }
    assert!(commands >= 4);
}
