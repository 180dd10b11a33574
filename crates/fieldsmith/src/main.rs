//! The `fieldsmith` command.

mod bench;
mod commands;
mod compute;
mod solvers;
mod terminal;

use std::process::ExitCode;

use clap::Parser;

use crate::commands::{devices, new, run, schema, verify};

/// Physics written once and run at the limit of any CPU or GPU.
#[derive(Parser)]
#[command(
    version,
    after_help = "To start: fieldsmith new\nExit status: 0 done, 2 bad input, 1 failed, 130 interrupted"
)]
enum Command {
    /// Run a case, and write its results and a report to a folder
    Run(run::RunArguments),
    /// Validate a case, print its size, memory and warnings, and draw its set-up
    Check(run::CaseArguments),
    /// List the built-in examples, or write one to the current folder
    New(new::Arguments),
    /// Show the devices that were found, and why others were not
    Devices,
    /// Compare the engine and the solvers with exact answers, on one device
    Verify(verify::Arguments),
    /// Time the engine, beside the ceilings of the device
    Bench(bench::Arguments),
    /// Print the JSON Schema of case files, for editors
    Schema,
}

fn main() -> ExitCode {
    let outcome = match Command::parse() {
        Command::Run(arguments) => run::run(arguments),
        Command::Check(arguments) => run::check(arguments),
        Command::New(arguments) => new::new(arguments),
        Command::Devices => devices::devices(),
        Command::Verify(arguments) => verify::verify(arguments),
        Command::Bench(arguments) => bench::bench(arguments),
        Command::Schema => schema::schema(),
    };
    outcome.map_or_else(|error| terminal::report(&error).into(), |()| ExitCode::SUCCESS)
}
