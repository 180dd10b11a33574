//! A case that simulates nothing, and images a file.

use fieldsmith_formats::capture::{self, Capture, CaptureFile, Selection};
use fieldsmith_formats::plot::{Axis, LinePlot};
use fieldsmith_formats::signal::{Filter, spectrum};
use fieldsmith_study::keys::inapplicable;
use fieldsmith_study::units::{Frequency, Time};
use fieldsmith_study::{CaseFile, Context, Diagnostic, Error, FilledCase, Job, Results};
use schemars::Schema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::keys::{CaptureFormat, CaptureSource, Imaging};
use super::plan::{Plan, Setting};
use super::{export, surface};

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct MeasuredCase {
    imaging: Imaging,
    output: Option<Output>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Output {
    #[serde(default)]
    capture: Vec<CaptureFormat>,
}

/// The case before any schema has judged it.
fn glance(case: &CaseFile) -> Map<String, Value> {
    case.parse().unwrap_or_default()
}

/// Whether a case names a file to image, or has `imaging` and nothing to simulate.
pub fn is_measured(case: &CaseFile) -> bool {
    let keys = glance(case);
    let is_bare = keys.keys().all(|key| key == "imaging" || key == "output");
    keys.get("imaging").is_some_and(|imaging| is_bare || imaging.get("file").is_some())
}

/// Lets a case with `imaging.file` do without the keys that a simulation requires.
pub fn admit_measured_cases(mut schema: Schema) -> Schema {
    let simulated = json!({ "required": schema.remove("required") });
    let measured = json!({ "required": ["imaging"], "properties": { "imaging": { "required": ["file"] } } });
    schema.insert("anyOf".to_owned(), json!([simulated, measured]));
    schema
}

pub struct MeasuredJob {
    case: MeasuredCase,
    capture: Capture,
    plan: Plan,
}

impl MeasuredJob {
    pub fn new(file: &CaseFile, context: &Context) -> Result<Self, Diagnostic> {
        for key in glance(file).keys() {
            let is_simulated = ["duration", "grid", "geometry", "array"].contains(&key.as_str());
            inapplicable(is_simulated, key, "a case with `imaging.file` simulates nothing")?;
        }
        let mut case: MeasuredCase = file.parse()?;
        let keys = &mut case.imaging;
        let Some(source) = &mut keys.file else {
            let error = Diagnostic::error("there is no capture to image");
            return Err(error.at("imaging", "").help("name one with `file`, or simulate one with `[array]`"));
        };
        let mut capture = read(source, file, context)?;
        match keys.coupling {
            Some(path) => surface::mount(&mut capture, path)?,
            None => surface::level(&mut capture),
        }
        if keys.band.is_none() {
            settle_frequency(&mut capture, context);
        }
        let setting = Setting { samples: capture.samples_per_trace(), ..Setting::default() };
        let is_exported = case.output.as_ref().is_some_and(|output| !output.capture.is_empty());
        let plan = Plan::new(keys, &mut capture, setting, context)?;
        if !is_exported {
            plan.refuse_idle_speeds(keys)?;
        }
        Ok(Self { case, capture, plan })
    }
}

fn read(source: &mut CaptureSource, case: &CaseFile, context: &Context) -> Result<Capture, Diagnostic> {
    let index = |number: Option<usize>, key: &str| {
        let error = || {
            Diagnostic::error(format!("`{key}` counts from 1"))
                .at(format!("imaging.file.{key}"), "this is zero")
        };
        number.unwrap_or(1).checked_sub(1).ok_or_else(error)
    };
    let selection =
        Selection { sequence: index(source.sequence, "sequence")?, frame: index(source.frame, "frame")? };
    let CaptureFile { capture, sequences, frames, warnings } =
        capture::read(&case.resolve(&source.file), selection)
            .map_err(|cause| Diagnostic::error(cause.to_string()).at("imaging.file", ""))?;
    warnings
        .into_iter()
        .for_each(|warning| context.warn(Diagnostic::warning(warning).at("imaging.file", "")));
    for (chosen, count, key) in
        [(&mut source.sequence, sequences, "sequence"), (&mut source.frame, frames, "frame")]
    {
        if chosen.is_none() && count > 1 {
            let warning = Diagnostic::warning(format!("only the first of {count} {key}s is read"))
                .at("imaging.file", "");
            context.warn(warning.help(format!("choose one, as in `file = {{ file = \"…\", {key} = 2 }}`")));
            *chosen = Some(1);
        }
    }
    Ok(capture)
}

/// Takes the traces' strongest frequency where the file gives none that they could hold.
fn settle_frequency(capture: &mut Capture, context: &Context) {
    let held = 2.0 / (capture.samples_per_trace() as f64 * capture.interval)..0.5 / capture.interval;
    if capture.centre_frequency.is_some_and(|stated| held.contains(&stated)) {
        return;
    }
    let (mut frequencies, mut powers) = (Vec::new(), Vec::new());
    for trace in (0..capture.pairs.len()).step_by(capture.pairs.len().div_ceil(64)) {
        let found = spectrum(&centred(capture.trace(trace)), capture.interval);
        powers.resize(found.amplitudes.len(), 0.0);
        powers
            .iter_mut()
            .zip(found.amplitudes)
            .for_each(|(power, amplitude)| *power += amplitude * amplitude);
        frequencies = found.frequencies;
    }
    let lines = frequencies
        .into_iter()
        .zip(powers)
        .filter(|(frequency, power)| held.contains(frequency) && *power > 0.0);
    capture.centre_frequency = lines.max_by(|a, b| a.1.total_cmp(&b.1)).map(|(frequency, _)| frequency);
    if let Some(found) = capture.centre_frequency.map(Frequency) {
        let warning = Diagnostic::warning("the file gives no usable centre frequency");
        context.warn(
            warning
                .at("imaging.file", format!("its traces are strongest at {found}"))
                .help("set `imaging.band`"),
        );
    }
}

fn centred(trace: &[f32]) -> Vec<f64> {
    let mean = trace.iter().map(|&sample| f64::from(sample)).sum::<f64>() / trace.len() as f64;
    trace.iter().map(|&sample| f64::from(sample) - mean).collect()
}

impl MeasuredJob {
    /// The trace nearest to a pulse-echo of the middle element, from which to read `time_zero`.
    fn draw_a_scan(&self, results: &mut Results) -> Result<(), Error> {
        let Capture { elements, pairs, start_time, interval, .. } = &self.capture;
        let distance = |&trace: &usize| {
            pairs[trace].map(|element| element.abs_diff(elements.len() / 2)).iter().sum::<usize>()
        };
        let trace = (0..pairs.len()).min_by_key(distance).unwrap_or(0);
        let values: Vec<f64> = self.capture.trace(trace).iter().map(|&sample| sample.into()).collect();
        let times: Vec<f64> = (0..values.len()).map(|sample| start_time + sample as f64 * interval).collect();
        let envelope = Filter::new(values.len(), *interval, Some(self.plan.band)).envelope(&values);
        let title = format!("From element {} to element {}", pairs[trace][0] + 1, pairs[trace][1] + 1);
        let plot = LinePlot::new(&title, Axis::si("Time", "s"), Axis::plain("Amplitude, as in the file", ""))
            .line("trace", &times, &values)
            .dashed("envelope within the band", &times, &envelope);
        results.figure("a_scan.png", "One trace of the capture.", plot.png())
    }
}

impl Job for MeasuredJob {
    fn filled_case(&self) -> Result<FilledCase, Error> {
        FilledCase::new(&self.case)
    }

    fn describe(&self, results: &mut Results) -> Result<(), Error> {
        let capture @ Capture { elements, pairs, interval, .. } = &self.capture;
        let (samples, interval) = (capture.samples_per_trace(), Time(*interval));
        results.row(
            "Capture",
            format!(
                "{} elements; {} traces of {samples} samples, {interval} apart",
                elements.len(),
                pairs.len()
            ),
        );
        self.plan.describe(capture, results);
        self.plan.draw_setup(capture, results)?;
        self.draw_a_scan(results)
    }

    fn run(self: Box<Self>, context: &Context, results: &mut Results) -> Result<(), Error> {
        export(&self.capture, self.case.output.as_ref().map_or(&[], |output| &output.capture), results)?;
        let (images, performance) = self.plan.images(&self.capture, context)?;
        results.performance(performance);
        self.plan.save(&images, None, context, results)
    }
}
