//! The command line and its subcommands.

mod devices;
mod new;
mod run;
mod schema;
mod verify;

use std::ffi::OsString;

use clap::Parser;

use crate::{bench, terminal};

/// Physics written once and run at the limit of any CPU or GPU.
#[derive(Parser)]
#[command(
    name = "fieldsmith",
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

/// Does what the `fieldsmith` command does with these arguments, of which the first is its name, and gives the
/// exit status. It takes over the process: its signals, its thread pool and, after `--help`, its exit.
pub fn command_line(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    let outcome = match Command::parse_from(arguments) {
        Command::Run(arguments) => run::run(arguments),
        Command::Check(arguments) => run::check(arguments),
        Command::New(arguments) => new::new(arguments),
        Command::Devices => devices::devices(),
        Command::Verify(arguments) => verify::verify(arguments),
        Command::Bench(arguments) => bench::bench(arguments),
        Command::Schema => schema::schema(),
    };
    outcome.map_or_else(|error| terminal::report(&error), |()| 0)
}
