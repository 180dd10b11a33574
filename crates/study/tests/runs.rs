//! Runs of a small solver that ends as its case tells it to.

use std::fs;
use std::path::Path;

use fieldsmith_device::{Device, DeviceChoice, DeviceOptions};
use fieldsmith_study::testing::Impatient;
use fieldsmith_study::units::Length;
use fieldsmith_study::*;
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

#[derive(Serialize, Deserialize, JsonSchema)]
struct Case {
    #[serde(default)]
    ending: String,
    #[serde(default)]
    name: String,
    width: Option<Length>,
    table: Option<FileRef>,
}

struct Scripted;

impl Solver for Scripted {
    fn name(&self) -> &'static str {
        "scripted"
    }

    fn schema(&self, generator: &mut SchemaGenerator) -> Schema {
        Case::json_schema(generator)
    }

    fn examples(&self) -> &'static [Example] {
        &[]
    }

    fn prepare(&self, file: &CaseFile, context: &Context) -> Result<Box<dyn Job>, Error> {
        let mut case: Case = file.parse()?;
        if let Some(table) = &case.table {
            fs::read(file.resolve(&table.file)).map_err(|cause| Diagnostic::error(cause.to_string()))?;
        }
        case.width.get_or_insert(Length(0.25));
        context.warn(
            Diagnostic::warning(format!("{} is coarse", case.name)).at("name", &case.name).help(&case.name),
        );
        Ok(Box::new(case))
    }

    fn verify(&self, _: &Context) -> Result<Vec<Verification>, Error> {
        Ok(Vec::new())
    }
}

impl Job for Case {
    fn filled_case(&self) -> Result<FilledCase, Error> {
        FilledCase::new(self)
    }

    fn describe(&self, results: &mut Results) -> Result<(), Error> {
        results.row(&self.name, &self.name);
        results.figure("setup.png", &self.name, b"picture".to_vec())
    }

    fn run(self: Box<Self>, context: &Context, results: &mut Results) -> Result<(), Error> {
        results.set("peak.width", self.width.map(|width| width.0));
        results.write("steps/1.csv", |out| out.write_all(b"1"))?;
        let progress = context.progress("stepping", 1, 2);
        if self.ending == "lose the compiler" {
            return Err(Error::failed("the compiler was ended by a signal"));
        }
        progress?;
        match self.ending.as_str() {
            "diverge" => Err(Error::failed("the run diverged at step 2")),
            "refuse" => Err(Diagnostic::error("refused late").into()),
            _ => Ok(()),
        }
    }
}

/// Cancels as soon as stepping starts.
fn impatient() -> Impatient {
    Impatient::after(1, |task, _, _| task == "stepping")
}

fn run_file(case: &Path, out: &Path, observer: &dyn Observer) -> Result<Outcome, Error> {
    let case = CaseFile::load(case)?;
    let (solver, precision) = choose(&case, &[&Scripted], None)?;
    let device = Device::open(DeviceChoice::Cpu, &DeviceOptions::default())?;
    run(solver, &case, &Context::new(&device, precision, observer), &Destination::Fresh(out.to_owned()))
}

fn run_text(root: &Path, text: &str, observer: &dyn Observer) -> Result<Outcome, Error> {
    fs::write(root.join("case.toml"), format!("solver = 'scripted'\n{text}")).unwrap();
    run_file(&root.join("case.toml"), &root.join("results/first"), observer)
}

fn summary(folder: &Path) -> Value {
    serde_json::from_slice(&fs::read(folder.join("summary.json")).unwrap()).unwrap()
}

#[test]
fn a_complete_run_lists_its_files_and_its_filled_case_runs_again() {
    let root = tempfile::tempdir().unwrap();
    fs::write(root.path().join("täble 1.csv"), "").unwrap();
    let first = run_text(root.path(), "precision = 'f32'\ntable = 'täble 1.csv'", &Silent).unwrap();
    assert_eq!(first.summary, summary(&first.folder));
    assert_eq!((&first.summary["status"], &first.summary["precision"]), (&json!("complete"), &json!("f32")));
    assert_eq!(first.summary["files"], json!(["case.toml", "setup.png", "steps/1.csv", "report.html"]));
    assert_eq!(first.summary["results"], json!({ "peak": { "width": 0.25 } }));

    let filled = fs::read_to_string(first.folder.join("case.toml")).unwrap();
    assert!(filled.contains("width = 0.25"));
    let second = run_file(&first.folder.join("case.toml"), &root.path().join("second"), &Silent).unwrap();
    assert_eq!(fs::read_to_string(second.folder.join("case.toml")).unwrap(), filled);
}

#[test]
fn a_run_that_stops_keeps_what_it_had_and_says_why() {
    let impatient = impatient();
    let endings: [(&dyn Observer, _, _, _); 2] =
        [(&Silent, 1, "failed", "step 2"), (&impatient, 130, "interrupted", "interrupted")];
    for (observer, code, status, cause) in endings {
        let root = tempfile::tempdir().unwrap();
        let error = run_text(root.path(), "ending = 'diverge'", observer).unwrap_err();
        let folder = error.folder().unwrap();
        assert_eq!((error.exit_code(), &summary(folder)["status"]), (code, &json!(status)));
        assert!(summary(folder)["error"].as_str().unwrap().contains(cause));
        assert!(fs::read_to_string(folder.join("report.html")).unwrap().contains(cause));
        assert!(folder.join("steps/1.csv").exists());
    }
}

#[test]
fn a_failure_that_ctrl_c_caused_is_an_interruption() {
    let root = tempfile::tempdir().unwrap();
    let error = run_text(root.path(), "ending = 'lose the compiler'", &impatient()).unwrap_err();
    assert_eq!(
        (error.exit_code(), &summary(error.folder().unwrap())["status"]),
        (130, &json!("interrupted"))
    );
}

#[test]
fn a_refused_case_leaves_no_folder() {
    for text in ["widht = 1", "precision = 'dd'", "title = 3", "ending = 'refuse'"] {
        let root = tempfile::tempdir().unwrap();
        assert_eq!(run_text(root.path(), text, &Silent).unwrap_err().exit_code(), 2, "{text}");
        assert!(!root.path().join("results").exists(), "{text}");
    }
}

#[test]
fn text_from_the_case_cannot_become_markup() {
    let root = tempfile::tempdir().unwrap();
    let markup = "\"><marquee>";
    let outcome = run_text(root.path(), &format!("title = '{markup}'\nname = '{markup}'"), &Silent).unwrap();
    let report = fs::read_to_string(outcome.folder.join("report.html")).unwrap();
    assert!(!report.contains("<marquee") && report.contains("<h1>&#34;&#62;&#60;marquee&#62;</h1>"));
}
