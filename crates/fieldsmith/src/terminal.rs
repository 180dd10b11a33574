//! Progress and warnings on standard error, and results on standard output.

use std::cell::Cell;
use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use fieldsmith_study::{CaseFile, Diagnostic, Error, ErrorKind, Observer};
use indicatif::{ProgressBar, ProgressStyle};

use crate::signals;

/// How often a log, which cannot show a bar, gets a line of progress.
const LOG_INTERVAL: Duration = Duration::from_secs(10);

/// Watches a run on behalf of the user. Dropping it clears the progress bar.
pub struct Terminal<'a> {
    case: Option<&'a CaseFile>,
    is_quiet: bool,
    /// Every rank raises the same warnings, so only one shows them.
    pub shows_warnings: bool,
    bar: ProgressBar,
    last_logged: Cell<Instant>,
    pub is_cancelled: Arc<AtomicBool>,
}

impl<'a> Terminal<'a> {
    /// From here on, signals ask the run of a case to stop. Work without a case has nothing to save, and ends at once.
    pub fn new(case: Option<&'a CaseFile>, is_quiet: bool) -> Result<Self, Error> {
        let is_cancelled = signals::listen(case.is_some())
            .map_err(|cause| Error::failed(format!("cannot listen for Ctrl-C: {cause}")))?;
        let bar = if is_quiet { ProgressBar::hidden() } else { ProgressBar::no_length() };
        Ok(Self {
            case,
            is_quiet,
            shows_warnings: true,
            bar,
            last_logged: Cell::new(Instant::now()),
            is_cancelled,
        })
    }

    /// A line for standard error, unless the user asked for quiet.
    pub fn note(&self, text: &str) {
        if !self.is_quiet {
            self.bar.suspend(|| to_standard_error(text));
        }
    }

    fn begin_task(&self, task: &str, total: u64) {
        let template = match total {
            0 => "{spinner} {msg} {elapsed}",
            _ => "{msg} {wide_bar:.cyan/blue} {human_pos}/{human_len} · {eta} left",
        };
        self.bar.set_style(
            ProgressStyle::with_template(template).expect("a valid template").progress_chars("━╸─"),
        );
        self.bar.set_length(total);
        self.bar.set_message(task.to_owned());
        self.bar.reset();
        self.bar.enable_steady_tick(Duration::from_millis(100));
    }
}

impl Observer for Terminal<'_> {
    fn progress(&self, task: &str, done: u64, total: u64) {
        if !self.bar.is_hidden() {
            if self.bar.message() != task || self.bar.length() != Some(total) {
                self.begin_task(task, total);
            }
            self.bar.set_position(done);
        } else if total > 0 && self.last_logged.get().elapsed() >= LOG_INTERVAL {
            self.last_logged.set(Instant::now());
            self.note(&format!("{task}: {done} of {total}"));
        }
    }

    fn warning(&self, warning: &Diagnostic) {
        if self.shows_warnings {
            self.bar.suspend(|| to_standard_error(warning.render(self.case, uses_colour()) + "\n"));
        }
    }

    fn note(&self, text: &str) {
        Terminal::note(self, text);
    }

    fn is_cancelled(&self) -> bool {
        self.is_cancelled.load(Ordering::Relaxed)
    }
}

impl Drop for Terminal<'_> {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}

pub fn uses_colour() -> bool {
    io::stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
}

fn to_standard_error(text: impl Display) {
    // A closed log is no reason to lose a run, and there is nowhere left to mention it.
    let _ = writeln!(io::stderr(), "{text}");
}

/// Prints a line of results. A reader that has left, as `head` does, is not an error.
pub fn print(text: impl Display) -> Result<(), Error> {
    match writeln!(io::stdout(), "{text}") {
        Err(cause) if cause.kind() != io::ErrorKind::BrokenPipe => {
            Err(Error::failed(format!("cannot write to standard output: {cause}")))
        }
        _ => Ok(()),
    }
}

/// Rows in aligned columns. Names from a case cannot drive the terminal through it.
pub fn table<const COLUMNS: usize>(rows: impl IntoIterator<Item = [String; COLUMNS]>) -> String {
    let rows: Vec<_> =
        rows.into_iter().map(|row| row.map(|cell| cell.replace(char::is_control, " "))).collect();
    let widths: [usize; COLUMNS] = std::array::from_fn(|column| {
        rows.iter().map(|row| row[column].chars().count().min(200)).max().unwrap_or(0)
    });
    let line = |row: &[String; COLUMNS]| {
        let padded: String = row.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}  ")).collect();
        padded.trim_end().to_owned()
    };
    rows.iter().map(line).collect::<Vec<_>>().join("\n")
}

/// Says why the command stopped, and gives its exit status.
pub fn report(error: &Error) -> u8 {
    match error.kind() {
        ErrorKind::Interrupted => to_standard_error("Interrupted."),
        ErrorKind::Input | ErrorKind::Failed => to_standard_error(error.render(uses_colour())),
    }
    if let Some(folder) = error.folder() {
        to_standard_error(format!("What the run had produced is in {}", folder.display()));
    }
    error.exit_code()
}
