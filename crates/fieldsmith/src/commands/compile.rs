//! `fieldsmith compile`.

use std::fmt::Debug;
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::time::Instant;

use clap::Args;
use fieldsmith_compiler::{Language, RoutineName, export};
use fieldsmith_device::Evaluator;
use fieldsmith_formats::{read_table, read_text_file, write_csv};
use fieldsmith_kernel::formula::FormulaError;
use fieldsmith_kernel::formula::sheet::{LONGEST_SHEET, Port, Sheet};
use fieldsmith_kernel::{DoubleDouble, Number, Precision};
use fieldsmith_study::{Diagnostic, Error, Observer, nearest};

use crate::compute::Compute;
use crate::terminal::{Terminal, print, uses_colour};

/// The most results of a table, all of which are held in memory.
const MOST_RESULTS: usize = 50_000_000;

#[derive(Args)]
#[command(mut_arg("precision", |flag| flag.help("f32, f64 or dd [default: f64]")))]
pub struct Arguments {
    /// Declarations such as `input complex z` and `output real f`, and formulas as Maple or SymPy print them
    formulas: PathBuf,
    /// Print a routine in cuda, opencl, c or openmp
    #[arg(long, value_name = "LANGUAGE", conflicts_with_all = ["table", "device", "threads"])]
    to: Option<Language>,
    /// The routine's name [default: the file's]
    #[arg(long, requires = "to", conflicts_with = "table")]
    name: Option<RoutineName>,
    /// Print the outputs for each row of a CSV file, whose header names the inputs
    #[arg(long, value_name = "FILE")]
    table: Option<PathBuf>,
    #[command(flatten)]
    compute: Compute,
}

pub fn compile(Arguments { formulas, to, name, table, compute }: Arguments) -> Result<(), Error> {
    let terminal = Terminal::new(None, false)?;
    let text =
        read_text_file(&formulas, LONGEST_SHEET).map_err(|cause| Diagnostic::error(cause.to_string()))?;
    let precision = compute.precision.unwrap_or(Precision::F64);
    let sheet = Sheet::parse(&text, precision).map_err(|error| explain(error, &formulas, &text))?;
    for FormulaError { message, span, help, .. } in sheet.warnings.iter().cloned() {
        let warning = help.into_iter().fold(Diagnostic::warning(message), Diagnostic::help);
        terminal.note(
            &(warning.render_in_text(&formulas, &text, span.unwrap_or_default(), uses_colour()) + "\n"),
        );
    }
    match (to, table) {
        (Some(language), _) => {
            let stem = formulas.file_stem().unwrap_or_default().to_string_lossy();
            terminal.note(&sheet.counts().to_string());
            print(export(&sheet, language, &name.unwrap_or_else(|| RoutineName::like(&stem))).trim_end())
        }
        (None, Some(table)) => match precision {
            Precision::F32 => evaluate::<f32>(&sheet, &table, &compute, &terminal),
            Precision::F64 => evaluate::<f64>(&sheet, &table, &compute, &terminal),
            Precision::Dd => evaluate::<DoubleDouble>(&sheet, &table, &compute, &terminal),
        },
        (None, None) => print(sheet.counts()),
    }
}

fn explain(
    FormulaError { message, span, help, candidates, .. }: FormulaError,
    path: &Path,
    text: &str,
) -> Error {
    let meant = span.clone().and_then(|span| nearest(&text[span], candidates.iter().map(String::as_str)));
    let helps = meant.map(|name| format!("did you mean `{name}`?")).into_iter().chain(help.map(String::from));
    match span {
        Some(span) => helps.fold(Diagnostic::error(message), Diagnostic::help).in_text(path, text, span),
        None => {
            helps.fold(Diagnostic::error(format!("{}: {message}", path.display())), Diagnostic::help).into()
        }
    }
}

fn evaluate<T>(sheet: &Sheet, table: &Path, compute: &Compute, terminal: &Terminal) -> Result<(), Error>
where
    T: Number + FromStr + Debug,
{
    let [inputs, outputs] =
        [&sheet.inputs, &sheet.outputs].map(|ports| ports.iter().flat_map(Port::columns).collect::<Vec<_>>());
    if inputs.is_empty() {
        let error = Diagnostic::error("the formulas have no input to take from a table");
        return Err(error.help("declare one, as in `input real x`").into());
    }
    let (lines, given) =
        read_table::<Entry<T>>(table, &inputs).map_err(|cause| Diagnostic::error(cause.to_string()))?;
    let given: Vec<T> = given.into_iter().map(|entry| entry.0).collect();
    if let Some(place) = first_not_finite(&given) {
        let (line, name) = (lines[place / inputs.len()], &inputs[place % inputs.len()]);
        let fault = if as_f64(given[place]).is_nan() { "small" } else { "large" };
        let message =
            format!("{}: line {line}: `{name}` is too {fault} for {}", table.display(), sheet.precision);
        return Err(Diagnostic::error(message).into());
    }
    if lines.len() * outputs.len() > MOST_RESULTS {
        let message =
            format!("{} rows of {} results are past the limit of {MOST_RESULTS}", lines.len(), outputs.len());
        return Err(Diagnostic::error(message).help("split the table").into());
    }
    terminal.note(&sheet.counts().to_string());
    let device = compute.open(terminal)?;
    let start = Instant::now();
    let evaluator = Evaluator::new(&device, sheet)?;
    terminal.note(&format!("Compiled in {:.2} s", start.elapsed().as_secs_f64()));
    let start = Instant::now();
    let found = evaluator.evaluate(lines.len(), &given)?;
    let rows = if lines.len() == 1 { "row" } else { "rows" };
    terminal.note(&format!("Evaluated {} {rows} in {:.6} s", lines.len(), start.elapsed().as_secs_f64()));
    if let Some(place) = first_not_finite(&found) {
        let (line, name) = (lines[place / outputs.len()], &outputs[place % outputs.len()]);
        let message = format!(
            "not every result is finite: the first is `{name}`, for line {line} of {}",
            table.display()
        );
        terminal.warning(&Diagnostic::warning(message));
    }

    let column = |first: usize| found.iter().skip(first).step_by(outputs.len()).copied().collect::<Vec<_>>();
    let columns: Vec<_> = (0..outputs.len()).map(column).collect();
    let named: Vec<_> =
        outputs.iter().zip(&columns).map(|(name, values)| (name.as_str(), &values[..])).collect();
    let mut text = Vec::new();
    write_csv(&mut text, &named).map_err(Error::failed)?;
    print(String::from_utf8_lossy(&text).trim_end())
}

/// A number of a table. One below the normal range, which would be lost or flushed to zero, becomes NaN.
struct Entry<T>(T);

impl<T: Number + FromStr> FromStr for Entry<T> {
    type Err = T::Err;

    fn from_str(text: &str) -> Result<Self, T::Err> {
        let number: T = text.parse()?;
        let least =
            if size_of::<T>() == size_of::<f32>() { f32::MIN_POSITIVE.into() } else { f64::MIN_POSITIVE };
        let is_zero =
            || !text.trim_start_matches(['+', '-', '0', '.']).starts_with(|c: char| c.is_ascii_digit());
        if as_f64(number).abs() < least && !is_zero() { "nan".parse().map(Self) } else { Ok(Self(number)) }
    }
}

fn as_f64<T: Number>(number: T) -> f64 {
    f64::from_scalar(number.to_scalar())
}

fn first_not_finite<T: Number>(numbers: &[T]) -> Option<usize> {
    numbers.iter().position(|&number| !as_f64(number).is_finite())
}
