//! Fixed steps along field lines, through the loop that `run` uses.

use std::path::PathBuf;

use clap::Args;
use fieldsmith_device::{Device, EngineOptions};
use fieldsmith_fieldlines::bench::{Timing, rk4};
use fieldsmith_kernel::Precision;
use fieldsmith_study::{Context, Error, Silent};
use serde_json::json;

use super::output::{Figure, describe_kernels, rounded};

/// Each step evaluates the field this often.
const STAGES: f64 = 4.0;

#[derive(Args)]
#[group(id = "fieldlines")]
pub struct Arguments {
    /// For fieldlines: a coil file or BS-SOLCTRA folder [default: 4320 built-in segments]
    #[arg(long, value_name = "PATH")]
    coils: Option<PathBuf>,
    /// For fieldlines: how many lines [default: enough to fill the device, and then 50]
    #[arg(long, value_parser = clap::value_parser!(u32).range(1..=4_000_000))]
    lines: Option<u32>,
    /// For fieldlines: the RK4 steps of each line [default: about a second's worth]
    #[arg(long, value_parser = clap::value_parser!(u32).range(1..=1_000_000_000))]
    steps: Option<u32>,
}

impl Arguments {
    /// The lines and steps of each run.
    pub fn sizes(&self, is_cpu: bool) -> Vec<[usize; 2]> {
        let (many, line_steps, most_steps) =
            if is_cpu { (256, 51_200, 1000) } else { (102_400, 20_480_000, 20_000) };
        let lines = self.lines.map_or(vec![many, 50], |lines| vec![lines as usize]);
        let steps = |lines: usize| {
            self.steps.map_or((line_steps / lines).clamp(1, most_steps), |steps| steps as usize)
        };
        lines.into_iter().map(|lines| [lines, steps(lines)]).collect()
    }

    pub fn time(
        &self,
        device: &Device,
        size: [usize; 2],
        precision: Precision,
        options: &EngineOptions,
    ) -> Result<Figure, Error> {
        let mut context = Context::new(device, precision, &Silent);
        context.engine = options.clone();
        let Timing { sources, steps, seconds, first_end, description } =
            rk4(&context, self.coils.as_deref(), size[0], size[1])?;
        let plan = json!({
            "schedule": description.schedule.to_string(),
            "kernels": describe_kernels(&description.kernels),
            "first_line_end": first_end,
        });
        Ok(Figure {
            work: format!("fieldlines {precision}"),
            size: size.into(),
            rate: STAGES * steps as f64 * sources as f64 / seconds / 1e9,
            unit: "Gpair/s",
            remarks: vec![
                ("segments", sources as f64),
                ("steps_taken", steps as f64),
                ("line_steps_per_second", rounded(steps as f64 / seconds)),
            ],
            details: Some(("run", plan)),
        })
    }
}
