//! The command line and its subcommands.

mod compile;
mod devices;
mod new;
mod run;
mod schema;
mod verify;

use std::ffi::OsString;

use clap::Parser;
use fieldsmith_device::Ranks;
use fieldsmith_study::Error;

use crate::launch::Launch;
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
    /// Turn a file of formulas into a CUDA, OpenCL, C or OpenMP routine, or evaluate it over a table
    Compile(compile::Arguments),
    /// Print the JSON Schema of case files, for editors
    Schema,
}

/// Does what the `fieldsmith` command does with these arguments, of which the first is its name, and gives the
/// exit status. It takes over the process: its signals, its thread pool and, after `--help`, its exit.
pub fn command_line(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    let launch = Launch::detect();
    let is_silent = launch.is_some_and(Launch::is_silent);
    let command = match Command::try_parse_from(arguments) {
        Err(_) if is_silent => return 0,
        parsed => parsed.unwrap_or_else(|error| error.exit()),
    };
    let outcome = match launch {
        None => command.carry_out(&Ranks::default()),
        Some(launch) if command.uses_ranks() => launch.join(|ranks| command.carry_out(ranks)),
        Some(launch) => Err(launch.refusal("only `run` and `check` share their work").into()),
    };
    outcome.err().filter(|_| !is_silent).map_or(0, |error| terminal::report(&error))
}

impl Command {
    fn uses_ranks(&self) -> bool {
        matches!(self, Self::Run(_) | Self::Check(_))
    }

    fn carry_out(self, ranks: &Ranks) -> Result<(), Error> {
        match self {
            Command::Run(arguments) => run::run(arguments, ranks),
            Command::Check(arguments) => run::check(arguments, ranks),
            Command::New(arguments) => new::new(arguments),
            Command::Devices => devices::devices(),
            Command::Verify(arguments) => verify::verify(arguments),
            Command::Bench(arguments) => bench::bench(arguments),
            Command::Compile(arguments) => compile::compile(arguments),
            Command::Schema => schema::schema(),
        }
    }
}
