//! `fieldsmith new`.

use std::fs::{self, File};
use std::io::{self, Write};

use clap::Args;
use fieldsmith_study::{Diagnostic, Error, Example};

use crate::solvers::SOLVERS;
use crate::terminal::{print, table};

#[derive(Args)]
pub struct Arguments {
    /// The example to write, as EXAMPLE.toml
    example: Option<String>,
}

pub fn new(arguments: Arguments) -> Result<(), Error> {
    let examples = SOLVERS.iter().flat_map(|solver| solver.examples());
    let Some(name) = arguments.example else {
        let list = table(examples.map(|example| [example.name.to_owned(), example.summary.to_owned()]));
        return print(format!("{list}\n\nWrite one with `fieldsmith new EXAMPLE`."));
    };
    let name = name.strip_suffix(".toml").unwrap_or(&name);
    match examples.clone().find(|example| example.name == name) {
        Some(example) => write(example),
        None => {
            let names = examples.map(|example| example.name);
            Err(Diagnostic::error(format!("there is no example `{name}`")).suggest(name, names).into())
        }
    }
}

/// Writes the case and the files that it reads, or none of them.
fn write(example: &Example) -> Result<(), Error> {
    let case = format!("{}.toml", example.name);
    let mut files = vec![(case.as_str(), example.text.as_bytes())];
    files.extend(SOLVERS.iter().flat_map(|solver| solver.example_files(example.name)).copied());
    let mut created = Vec::new();
    for (path, contents) in files {
        let written = File::create_new(path).and_then(|mut file| {
            created.push(path);
            file.write_all(contents)
        });
        if let Err(cause) = written {
            created.iter().for_each(|path| drop(fs::remove_file(path)));
            return Err(cannot_write(path, &cause));
        }
    }
    print(format!("Wrote {}. Run it with `fieldsmith run {case}`.", created.join(" and ")))
}

fn cannot_write(path: &str, cause: &io::Error) -> Error {
    match cause.kind() {
        io::ErrorKind::AlreadyExists => Diagnostic::error(format!("{path} already exists"))
            .help("rename it, or use another folder")
            .into(),
        _ => Error::failed(format!("cannot write {path}: {cause}")),
    }
}
