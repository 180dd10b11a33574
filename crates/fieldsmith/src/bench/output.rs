//! A benchmark's results: a table or JSON lines as they come, and a roofline at the end.

use std::fmt::Display;
use std::path::Path;

use fieldsmith_device::{Device, KernelUsage, Schedule};
use fieldsmith_formats::plot::{Axis, LinePlot};
use fieldsmith_kernel::Precision;
use fieldsmith_study::Error;
use serde_json::{Value, json};

use super::ceilings::Ceilings;
use super::measure::Measurement;
use crate::terminal::print;

/// The rate of some work that is more than one chain, and so has no place on the roofline.
pub struct Figure {
    pub work: String,
    pub size: Vec<usize>,
    pub rate: f64,
    pub unit: &'static str,
    pub remarks: Vec<(&'static str, f64)>,
    /// Only for JSON.
    pub details: Option<(&'static str, Value)>,
}

pub struct Output {
    device: String,
    ceilings: Ceilings,
    is_json: bool,
    /// The work, operations for each byte, operations a second, and the kind of schedule.
    points: Vec<(String, [f64; 2], String)>,
}

impl Output {
    pub fn begin(device: &Device, ceilings: Ceilings, is_json: bool) -> Result<Self, Error> {
        let device = format!("{} ({})", device.info().name, device.info().backend);
        let arithmetic = ceilings
            .arithmetic
            .iter()
            .map(|(precision, rate)| (format!("fma {precision}"), rate / 1e12, "TFLOP/s"));
        if !is_json {
            print(&device)?;
        }
        for (work, rate, unit) in
            [("copy".to_owned(), ceilings.copy / 1e9, "GB/s")].into_iter().chain(arithmetic)
        {
            if is_json {
                print(
                    json!({ "work": work, "by": "fieldsmith", "rate": rounded(rate), "unit": unit, "device": device }),
                )?;
            } else {
                print(format!("  {work:<8} {:>7} {unit}", rounded(rate)))?;
            }
        }
        Ok(Self { device, ceilings, is_json, points: Vec::new() })
    }

    /// Instructions a second, at the ceiling. A fused multiply-add is one.
    pub fn instruction_rate(&self, precision: Precision) -> Option<f64> {
        self.ceilings.arithmetic.iter().find(|ceiling| ceiling.0 == precision).map(|ceiling| ceiling.1 / 2.0)
    }

    pub fn row(&mut self, work: &str, precision: Precision, measurement: Measurement) -> Result<(), Error> {
        let Measurement { prepared, rate, extents, resident_bytes_per_cell } = measurement;
        let unit = if work.starts_with("stencil") { "Gpt/s" } else { "Gcell/s" };
        let work = format!("{work} {precision}");
        let kind = match (&prepared.schedule, prepared.steps_per_pass) {
            (Schedule::Direct, _) => "direct".to_owned(),
            (Schedule::Resident, _) => "resident".to_owned(),
            (_, 1) => "streamed".to_owned(),
            (_, steps) => format!("{steps} steps a pass"),
        };
        let (bytes, operations) = (prepared.bytes_per_update, prepared.operations_per_update);
        let share_of_copy = rate * bytes / self.ceilings.copy;
        if self.is_json {
            print(json!({
                "work": work,
                "by": format!("fieldsmith, {kind}"),
                "rate": rounded(rate / 1e9),
                "unit": unit,
                "size": extents,
                "schedule": prepared.schedule.to_string(),
                "bytes_per_update": rounded(bytes),
                "share_of_copy": rounded(share_of_copy),
                "operations_per_update": rounded(operations),
                "resident_bytes_per_cell": rounded(resident_bytes_per_cell),
                "kernels": describe_kernels(&prepared.kernels),
            }))?;
        } else {
            if self.points.is_empty() {
                print(format!(
                    "\n{:<14} {:<12} {:<15} {:>7} {:<7} {:>8} {:>7}  Knobs",
                    "Work", "Size", "Schedule", "Rate", "", "B/update", "Of copy"
                ))?;
            }
            let size = describe_size(&extents);
            let (rate, percent) = (rounded(rate / 1e9), 100.0 * share_of_copy);
            print(format!(
                "{work:<14} {size:<12} {kind:<15} {rate:>7} {unit:<7} {bytes:>8.1} {percent:>5.0} %  {}",
                prepared.schedule
            ))?;
        }
        self.points.push((work, [operations / bytes, operations * rate], kind));
        Ok(())
    }

    pub fn figure(&self, Figure { work, size, rate, unit, remarks, details }: Figure) -> Result<(), Error> {
        if !self.is_json {
            let remarks: Vec<_> =
                remarks.iter().map(|(name, value)| format!("{} {value:?}", name.replace('_', " "))).collect();
            return print(format!(
                "{work:<14} {:<12} {:>7} {unit}; {}",
                describe_size(&size),
                rounded(rate),
                remarks.join(", ")
            ));
        }
        let mut line =
            json!({ "work": work, "by": "fieldsmith", "rate": rounded(rate), "unit": unit, "size": size });
        for (name, value) in remarks.into_iter().map(|(name, value)| (name, value.into())).chain(details) {
            line[name] = value;
        }
        print(line)
    }

    pub fn skip(&self, work: &str, schedule: &Schedule, reason: &dyn Display) {
        eprintln!("warning: {work} is not timed under `{schedule}`: {reason}");
    }

    pub fn finish(self, roofline: Option<&Path>) -> Result<(), Error> {
        let Some(path) = roofline else { return Ok(()) };
        let across = Axis::plain("Operations for each byte that the schedule moves", "").logarithmic();
        let mut plot =
            LinePlot::new(&self.device, across, Axis::plain("Useful arithmetic", "GFLOP/s").logarithmic());
        let intensities = || self.points.iter().map(|(_, [intensity, _], _)| *intensity);
        let (least, most) = (intensities().fold(1.0, f64::min) / 1.5, intensities().fold(0.0, f64::max));
        for (precision, peak) in &self.ceilings.arithmetic {
            let ridge = peak / self.ceilings.copy;
            let corners = [least, ridge, 1.5 * ridge.max(most)];
            let roof = corners.map(|intensity| peak.min(intensity * self.ceilings.copy) / 1e9);
            plot = plot.dashed(&format!("{precision} roof"), &corners, &roof);
        }
        for (work, [intensity, rate], kind) in &self.points {
            plot = plot.point(work, [*intensity, rate / 1e9], kind);
        }
        std::fs::write(path, plot.png())
            .map_err(|cause| Error::failed(format!("cannot write {}: {cause}", path.display())))
    }
}

pub fn describe_kernels(kernels: &[(String, usize, Option<KernelUsage>)]) -> Value {
    let describe = |(name, groups, usage): &(String, usize, Option<KernelUsage>)| {
        json!({
            "name": name,
            "groups": groups,
            "registers": usage.map(|usage| usage.registers),
            "spilled_bytes": usage.map(|usage| usage.spilled_bytes),
        })
    };
    kernels.iter().map(describe).collect()
}

fn describe_size(extents: &[usize]) -> String {
    extents.iter().map(usize::to_string).collect::<Vec<_>>().join("x")
}

/// Four significant digits are more than a timing holds.
pub fn rounded(number: f64) -> f64 {
    format!("{number:.3e}").parse().unwrap_or(number)
}
