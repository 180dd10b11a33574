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

fn write(example: &Example) -> Result<(), Error> {
    let path = format!("{}.toml", example.name);
    let cannot_write = |cause: io::Error| match cause.kind() {
        io::ErrorKind::AlreadyExists => Diagnostic::error(format!("{path} already exists"))
            .help("rename it, or use another folder")
            .into(),
        _ => Error::failed(format!("cannot write {path}: {cause}")),
    };
    let written = File::create_new(&path).map_err(cannot_write)?.write_all(example.text.as_bytes());
    if let Err(cause) = written {
        let _ = fs::remove_file(&path);
        return Err(cannot_write(cause));
    }
    print(format!("Wrote {path}. Run it with `fieldsmith run {path}`."))
}
