//! Takes a case from its file to its result folder, in the same way for every solver.

use std::mem;
use std::path::PathBuf;
use std::thread::available_parallelism;
use std::time::Instant;

use fieldsmith_device::{Device, DeviceChoice, DeviceError, DeviceOptions};
use fieldsmith_kernel::Precision;
use serde_json::{Value, json};

use crate::checkpoint::{Checkpoints, Identity, Start};
use crate::output::report::Report;
use crate::output::{Folder, SUMMARY, Section};
use crate::units::{Time, significant};
use crate::verdict::agree;
use crate::{
    CaseFile, Context, Destination, Diagnostic, Error, ErrorKind, Job, Performance, Results, Row, Solver,
    ensure_offered,
};

const CASE: &str = "case.toml";
const REPORT: &str = "report.html";
const CERTAIN: [&str; 3] = [CASE, REPORT, SUMMARY];

/// What a completed run or check has to show.
#[derive(Clone, Debug, Default)]
pub struct Outcome {
    /// Where its files are.
    pub folder: PathBuf,
    /// The contents of `summary.json`; null after a check.
    pub summary: Value,
    /// The set-up, results and speed, for people.
    pub rows: Vec<Row>,
}

/// The solver that a case asks for, and the precision that was requested, else the case's, else the solver's.
pub fn choose<'a>(
    case: &CaseFile,
    solvers: &[&'a dyn Solver],
    requested: Option<Precision>,
) -> Result<(&'a dyn Solver, Precision), Error> {
    let chosen = solver_for(case, solvers).and_then(|solver| {
        let in_case = case.common("precision")?.map(parse_precision).transpose();
        let in_case = in_case.map_err(|refusal| refusal.at("precision", ""))?;
        let precision = requested.or(in_case).unwrap_or(solver.default_precision());
        ensure_offered(solver.name(), solver.precisions(), precision)
            .map_err(|refusal| if requested.is_some() { refusal } else { refusal.at("precision", "") })?;
        Ok((solver, precision))
    });
    chosen.map_err(|refusal| Error::from(refusal).in_case(case))
}

/// Opens the device for a case. `auto` takes the CPU where the solver knows it to be faster than a GPU, or the GPU
/// lacks the precision.
pub fn open_device(
    asked: DeviceChoice,
    options: &DeviceOptions,
    solver: &dyn Solver,
    case: &CaseFile,
    precision: Precision,
) -> Result<Device, DeviceError> {
    let threads = options.threads.unwrap_or_else(|| available_parallelism().map_or(1, usize::from));
    if asked == DeviceChoice::Auto
        && solver.is_faster_on_cpu(case, precision, threads)
        && let Ok(cpu) = Device::open(DeviceChoice::Cpu, options)
    {
        return Ok(cpu);
    }
    let device = Device::open(asked, options)?;
    if asked == DeviceChoice::Auto && precision != Precision::F32 && !device.info().has_f64 {
        return Device::open(DeviceChoice::Cpu, options);
    }
    Ok(device)
}

fn solver_for<'a>(case: &CaseFile, solvers: &[&'a dyn Solver]) -> Result<&'a dyn Solver, Diagnostic> {
    let names = solvers.iter().map(|solver| solver.name());
    let Some(name) = case.common("solver")? else {
        let error =
            Diagnostic::error("the case needs `solver`").at("", "add `solver = \"…\"` above the first table");
        return Err(error.suggest("", names));
    };
    solvers.iter().copied().find(|solver| solver.name() == name).ok_or_else(|| {
        Diagnostic::error(format!("there is no solver `{name}`")).at("solver", "").suggest(name, names)
    })
}

/// Reads the name of a precision.
pub fn parse_precision(name: &str) -> Result<Precision, Diagnostic> {
    match name {
        "f32" => Ok(Precision::F32),
        "f64" => Ok(Precision::F64),
        "dd" => Ok(Precision::Dd),
        _ => {
            Err(Diagnostic::error(format!("there is no precision `{name}`")).help("use `f32`, `f64` or `dd`"))
        }
    }
}

/// Runs a case. Bad input leaves no folder; a run that fails or is interrupted leaves one that says so, and
/// that [`Destination::resuming`] goes on with.
///
/// With several [`Context::ranks`], all call this and then have left. They end with the same error, unless rank 0 cannot
/// write its report. Only rank 0 touches the folder; the outcome of the others is empty.
pub fn run(
    solver: &dyn Solver,
    case: &CaseFile,
    context: &Context,
    to: &Destination,
) -> Result<Outcome, Error> {
    let study = Study { solver, case, context };
    let outcome = if context.ranks.is_first() { study.run(to) } else { study.assist() };
    outcome.map_err(|error| error.in_case(case))
}

/// Validates a case, and leaves a report of its set-up without computing anything.
pub fn check(
    solver: &dyn Solver,
    case: &CaseFile,
    context: &Context,
    to: &Destination,
) -> Result<Outcome, Error> {
    let study = Study { solver, case, context };
    let prepared = study.ensure_shared().map_err(Error::from).and_then(|()| {
        if context.ranks.is_first() {
            to.ensure_available().and_then(|()| study.prepare())
        } else {
            study.prepare()
        }
    });
    let outcome = match (agree(&context.ranks, prepared.as_ref().err().cloned()), prepared) {
        (Some(error), _) | (_, Err(error)) => Err(error),
        (None, Ok((job, filled))) if context.ranks.is_first() => study.check(&*job, &filled, to),
        (None, Ok(_)) => Ok(Outcome::default()),
    };
    outcome.map_err(|error| error.in_case(case))
}

struct Study<'a> {
    solver: &'a dyn Solver,
    case: &'a CaseFile,
    context: &'a Context<'a>,
}

impl Study<'_> {
    /// The job, and the text of its `case.toml`.
    fn prepare(&self) -> Result<(Box<dyn Job>, String), Error> {
        self.case.common("title")?;
        ensure_offered(self.solver.name(), self.solver.precisions(), self.context.precision)?;
        self.context.ensure_precision()?;
        self.context.progress("setting up", 0, 0)?;
        let job = self.solver.prepare(self.case, self.context)?;
        let filled = self.case.filled_text(self.solver.name(), self.context.precision, job.filled_case()?);
        Ok((job, filled))
    }

    fn check(&self, job: &dyn Job, filled: &str, destination: &Destination) -> Result<Outcome, Error> {
        let mut results = Results::new(Some(Folder::claim(destination, &CERTAIN)?));
        results.write(CASE, |out| out.write_all(filled.as_bytes()))?;
        let described = job.describe(&mut results);
        let (mut folder, setup) = (results.folder.expect("it was claimed"), results.section);
        if let Err(error) = described {
            folder.discard();
            return Err(error);
        }
        self.write_report(&mut folder, "checked", None, &[("Set-up", &setup)], filled)?;
        Ok(Outcome { folder: folder.path().to_owned(), summary: Value::Null, rows: setup.rows })
    }

    fn ensure_shared(&self) -> Result<(), Diagnostic> {
        let (name, count) = (self.solver.name(), self.context.ranks.count());
        if count == 1 || self.solver.uses_ranks() {
            return Ok(());
        }
        Err(Diagnostic::error(format!("`{name}` cannot share its work among {count} ranks"))
            .at("solver", "")
            .help("start one process, which uses all its cores or one GPU"))
    }

    /// Collective. Rank 0 refuses to go on if another has read something else, as from a stale copy on its node.
    fn common_identity(&self, job: &dyn Job) -> Result<Identity, Error> {
        let identity = Identity::new(self.case, self.solver.name(), job, self.context)?;
        let all = self.context.ranks.gather(&serde_json::to_vec(&identity).map_err(Error::failed)?)?;
        for (rank, text) in all.iter().enumerate() {
            let other: Identity = serde_json::from_slice(text).map_err(Error::failed)?;
            let error = Diagnostic::error(format!("rank {rank} has read another case than rank 0"));
            identity.ensure_same_or(&other, error.help("give all ranks the same flags and files"))?;
        }
        Ok(identity)
    }

    fn open(&self, destination: &Destination) -> Result<(Box<dyn Job>, String, Start), Error> {
        self.ensure_shared()?;
        destination.ensure_available()?;
        let (job, filled) = self.prepare()?;
        // No folder is claimed before every rank has found the case sound.
        let identity = self.common_identity(&*job)?;
        let start = Start::new(destination, &CERTAIN, identity, self.context)?;
        self.context.ranks.broadcast(&[u8::from(matches!(start, Start::Open(_)))])?;
        Ok((job, filled, start))
    }

    /// The run on another rank than the first.
    fn assist(&self) -> Result<Outcome, Error> {
        let work = || {
            self.ensure_shared()?;
            let ((job, _), ranks) = (self.prepare()?, &self.context.ranks);
            self.common_identity(&*job)?;
            let is_open = ranks.broadcast::<u8>(&[])? == [1];
            if is_open { job.run(self.context, &mut Results::new(None)) } else { Ok(()) }
        };
        let stop = work().err().map(|error| self.without_side_effects(error));
        agree(&self.context.ranks, stop).map_or_else(|| Ok(Outcome::default()), Err)
    }

    /// Ctrl-C also reaches a compiler that is running, which then fails.
    fn without_side_effects(&self, error: Error) -> Error {
        if self.context.is_cancelled() && error.kind() == ErrorKind::Failed {
            Error::interrupted()
        } else {
            error
        }
    }

    fn run(&self, destination: &Destination) -> Result<Outcome, Error> {
        let start = Instant::now();
        let (job, filled, mut results) = match self.open(destination) {
            Ok((job, filled, Start::Open(results))) => (job, filled, *results),
            Ok((.., Start::Complete(outcome))) => {
                return agree(&self.context.ranks, None).map_or(Ok(outcome), Err);
            }
            Err(error) => {
                return Err(agree(&self.context.ranks, Some(error)).expect("this rank has an error"));
            }
        };
        let written = results.write(CASE, |out| out.write_all(filled.as_bytes()));
        let described = written.and_then(|()| job.describe(&mut results));
        let setup = mem::take(&mut results.section);
        let preparation = start.elapsed();
        let stop = described.and_then(|()| job.run(self.context, &mut results)).err();

        let Results { folder, values, mut performance, section: findings, checkpoints } = results;
        let mut folder = folder.expect("it was claimed");
        // A full disk is not the doing of Ctrl-C.
        let stop =
            stop.map(|error| if checkpoints.has_failed { error } else { self.without_side_effects(error) });
        let stop = agree(&self.context.ranks, stop);
        performance.setup_seconds += preparation.as_secs_f64();
        let status = match &stop {
            None => "complete",
            Some(error) if error.kind() == ErrorKind::Input && !folder.has_checkpoint() => {
                folder.discard();
                return Err(error.clone());
            }
            Some(error) if error.kind() == ErrorKind::Interrupted => "interrupted",
            Some(_) => "failed",
        };
        let speed = speed_section(&performance, &checkpoints);
        let sections = [("Results", &findings), ("Set-up", &setup), ("Speed", &speed)];
        let reported = self.write_report(&mut folder, status, stop.as_ref(), &sections, &filled);
        let (status, stop) = match (stop, reported) {
            (None, Err(error)) => ("failed", Some(error)),
            (stop, _) => (status, stop),
        };

        // The summary comes last, so that whoever finds it finds everything that it lists.
        let mut summary = self.summary(status, &folder.files(), &performance, values);
        summary["performance"]["checkpoints"] = checkpoints.count.into();
        summary["performance"]["checkpoint_seconds"] = checkpoints.spent.as_secs_f64().into();
        summary["performance"]["ranks"] = self.context.ranks.count().into();
        summary["performance"]["resumed"] = checkpoints.is_resumed.into();
        if let Some(error) = &stop {
            summary["error"] = error.diagnostic().to_string().into();
        }
        let summarised = folder.write(SUMMARY, |out| writeln!(out, "{summary:#}"));
        if let Some(error) = stop.or(summarised.err()) {
            // What has diverged would diverge again.
            if folder.has_checkpoint() && (error.is_interruption() || checkpoints.has_failed) {
                self.context.note("The run has a checkpoint, and --resume goes on from it");
            }
            return Err(error.with_folder(folder.path()));
        }
        folder.seal()?;
        let rows = [setup.rows, findings.rows, speed.rows].concat();
        Ok(Outcome { folder: folder.path().to_owned(), summary, rows })
    }

    fn summary(&self, status: &str, files: &[String], performance: &Performance, results: Value) -> Value {
        let device = self.context.device.info();
        json!({
            "format": 1,
            "version": env!("CARGO_PKG_VERSION"),
            "solver": self.solver.name(),
            "status": status,
            "precision": self.context.precision.to_string(),
            "device": { "backend": device.backend, "name": device.name },
            "warnings": self.context.warnings().iter().map(Diagnostic::to_string).collect::<Vec<_>>(),
            "files": files,
            "performance": performance,
            "results": results,
        })
    }

    fn write_report(
        &self,
        folder: &mut Folder,
        status: &str,
        stop: Option<&Error>,
        sections: &[(&str, &Section)],
        case: &str,
    ) -> Result<(), Error> {
        let (device, precision) = (self.context.device.info(), self.context.precision);
        let subtitle =
            &format!("{} solver · {} ({}) · {precision}", self.solver.name(), device.name, device.backend);
        let errors = stop.map(|error| error.diagnostic().clone());
        let diagnostics = &errors.into_iter().chain(self.context.warnings()).collect::<Vec<_>>();
        let files = &folder.files();
        let report =
            Report { title: self.case.title(), status, subtitle, diagnostics, sections, files, case };
        folder.write(REPORT, |out| write!(out, "{report}"))
    }
}

fn speed_section(performance: &Performance, checkpoints: &Checkpoints) -> Section {
    let Performance { setup_seconds, compile_seconds, solve_seconds, rate, unit } = *performance;
    let seconds = |value: f64| if value < 1.0 { Time(value).to_string() } else { format!("{value:.1} s") };
    let [setup, compile, solve] = [setup_seconds, compile_seconds, solve_seconds].map(seconds);
    let mut rows = Vec::new();
    if solve_seconds > 0.0 {
        let times = format!("{setup} to set up, {compile} to compile, {solve} to solve");
        rows.push(Row { label: "Time taken".to_owned(), value: times });
        rows.push(Row { label: "Rate".to_owned(), value: format!("{} {unit}", significant(rate, 3)) });
    }
    if checkpoints.count > 0 {
        let value = format!("{}, which took {}", checkpoints.count, seconds(checkpoints.spent.as_secs_f64()));
        rows.push(Row { label: "Checkpoints".to_owned(), value });
    }
    if checkpoints.is_resumed {
        let value = "yes; times and rates count from the checkpoint".to_owned();
        rows.push(Row { label: "Resumed".to_owned(), value });
    }
    Section { rows, figures: Vec::new() }
}
