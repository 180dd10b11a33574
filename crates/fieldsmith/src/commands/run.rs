//! `fieldsmith run` and `fieldsmith check`.

use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, ValueEnum};
use fieldsmith_device::{DeviceChoice, EngineOptions, Ranks, Schedule, Tuning};
use fieldsmith_study::{self as study, CaseFile, Context, Destination, Diagnostic, Error, Outcome, Solver};

use crate::compute::Compute;
use crate::solvers::SOLVERS;
use crate::terminal::{self, Terminal};

#[derive(Args)]
pub struct CaseArguments {
    /// The case file; `fieldsmith new` writes examples
    case: PathBuf,
    /// The folder to write to: new or empty, unless --force or --resume is given [default: a new one under results/]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Replace the files that an earlier run wrote to --out
    #[arg(long, requires = "out")]
    force: bool,
    /// Override a key of the case, as in --set 'signal.frequency=5 MHz'
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,
    /// Print only warnings, errors and the folder's name
    #[arg(long, short)]
    quiet: bool,
    #[command(flatten)]
    compute: Compute,
}

#[derive(Args)]
pub struct RunArguments {
    #[command(flatten)]
    case: CaseArguments,
    /// Go on from the checkpoint in --out, or else in the last folder of this case; without one, start afresh
    #[arg(long, conflicts_with = "force", help_heading = "Long runs")]
    resume: bool,
    /// The time between checkpoints, such as 90s, 10min or 2h [default: 30s, or more to keep their cost to 1 %]
    #[arg(long, value_name = "TIME", value_parser = parse_interval, help_heading = "Long runs")]
    checkpoint_every: Option<Duration>,
    /// Force a schedule, such as direct or streamed,steps=4,vector=2; the answer never changes
    #[arg(long, value_name = "TEXT", help_heading = "Engine")]
    schedule: Option<Schedule>,
    /// How hard to search for the fastest schedule
    #[arg(long, value_enum, default_value_t = Tune::Auto, help_heading = "Engine")]
    // Not `--tune`, which `mpirun` takes for its own flag wherever it stands.
    tuning: Tune,
    /// Write the source of the generated kernels to a folder
    #[arg(long, value_name = "DIR", help_heading = "Engine")]
    emit_source: Option<PathBuf>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Tune {
    Auto,
    Off,
    Full,
}

pub fn run(arguments: RunArguments, ranks: &Ranks) -> Result<(), Error> {
    let tuning = match arguments.tuning {
        Tune::Auto => Tuning::Auto,
        Tune::Off => Tuning::Off,
        Tune::Full => Tuning::Full,
    };
    let engine = EngineOptions { schedule: arguments.schedule, tuning, source_folder: arguments.emit_source };
    let action: Action = match arguments.resume {
        true => |solver, case, context, to| study::run(solver, case, context, &to.clone().resuming()),
        false => study::run,
    };
    arguments.case.carry_out(action, "", ranks, |context| {
        (context.engine, context.checkpoint_interval) = (engine, arguments.checkpoint_every);
    })
}

fn parse_interval(text: &str) -> Result<Duration, &'static str> {
    let (text, units) = (text.trim(), [("ms", 1e-3), ("s", 1.0), ("min", 60.0), ("h", 3600.0), ("", 1.0)]);
    let read = |(unit, seconds): (&str, f64)| {
        let count: f64 = text.strip_suffix(unit)?.trim_end().parse().ok()?;
        Duration::try_from_secs_f64(count * seconds).ok()
    };
    units.into_iter().find_map(read).ok_or("expected a time such as 90s, 10min or 2h")
}

pub fn check(arguments: CaseArguments, ranks: &Ranks) -> Result<(), Error> {
    arguments.carry_out(study::check, "-check", ranks, |_| {})
}

type Action = fn(&dyn Solver, &CaseFile, &Context, &Destination) -> Result<Outcome, Error>;

impl CaseArguments {
    /// `suffix` follows the case's name in that of a numbered folder.
    fn carry_out(
        mut self,
        action: Action,
        suffix: &str,
        ranks: &Ranks,
        configure: impl FnOnce(&mut Context),
    ) -> Result<(), Error> {
        let stored = self.case.join("case.toml");
        if stored.is_file() {
            let (folder, stored) = (self.case.display(), stored.display());
            return Err(Diagnostic::error(format!("{folder} is a folder, not a case file"))
                .help(format!("to go on with its run: fieldsmith run '{stored}' --out '{folder}' --resume"))
                .into());
        }
        let case = CaseFile::load_with(&self.case, &self.set)?;
        let (solver, precision) = study::choose(&case, SOLVERS, self.compute.precision)?;
        let destination = match self.out {
            Some(folder) if self.force => Destination::Replace(folder),
            Some(folder) => Destination::Fresh(folder),
            None => Destination::for_name(&format!("{}{suffix}", case.name())),
        };
        if ranks.count() > 1 {
            self.compute.threads.get_or_insert(ranks.share_of_cores());
        }
        let Outcome { folder, rows, .. } = {
            let mut terminal = Terminal::new(Some(&case), self.quiet || !ranks.is_first())?;
            terminal.shows_warnings = ranks.is_first();
            let device = self.compute.open_with(&terminal, |asked, options| {
                let threads = options.threads.unwrap_or(1);
                let prefers_cpu =
                    || asked == DeviceChoice::Auto && solver.is_faster_on_cpu(&case, precision, threads);
                let asked =
                    if ranks.count() == 1 || prefers_cpu() { asked } else { ranks.next_device(asked) };
                study::open_device(asked, options, solver, &case, precision)
            })?;
            let mut context = Context::new(&device, precision, &terminal);
            context.ranks = ranks.clone();
            configure(&mut context);
            action(solver, &case, &context, &destination)?
        };
        if !ranks.is_first() {
            return Ok(());
        } else if self.quiet {
            return terminal::print(folder.display());
        }
        let places = [("Report", folder.join("report.html")), ("Folder", folder)];
        let places = places.map(|(label, path)| [label.to_owned(), path.display().to_string()]);
        terminal::print(terminal::table(rows.into_iter().map(|row| [row.label, row.value]).chain(places)))
    }
}
