//! The course of a run, and the means over its end.

use fieldsmith_formats::plot::{Axis, LinePlot};
use fieldsmith_formats::write_csv;
use fieldsmith_study::{Error, Results};
use serde::{Deserialize, Serialize};

use super::nusselt::Nusselt;
use super::simulation::Sample;

/// A longer run keeps every second step, then every fourth, and so on. Its means still use them all.
const MOST_ROWS: usize = 50_000;

#[derive(Serialize, Deserialize)]
pub struct History {
    rows: Vec<Sample>,
    stride: usize,
    steps: usize,
    pub latest: Sample,
    /// The furthest that any temperature has been from the middle one.
    pub extreme: f64,
    /// The highest root mean square speed.
    pub fastest: f64,
    average_from: Option<f64>,
    integrals: [f64; 3],
}

fn parts(Nusselt { hot, cold, dissipation }: Nusselt) -> [f64; 3] {
    [hot, cold, dissipation]
}

impl History {
    pub fn new(first: Sample, average_from: Option<f64>) -> Self {
        let (rows, extreme, fastest) = (vec![first], first.extreme, first.rms_velocity);
        Self { rows, stride: 1, steps: 0, latest: first, extreme, fastest, average_from, integrals: [0.0; 3] }
    }

    pub fn note(&mut self, sample: Sample) {
        let before = std::mem::replace(&mut self.latest, sample);
        self.extreme = self.extreme.max(sample.extreme);
        self.fastest = self.fastest.max(sample.rms_velocity);
        if let Some(start) = self.average_from.filter(|&start| sample.time > start) {
            // The trapezium rule, over the part of the step that counts.
            let span = sample.time - start.max(before.time);
            let share = 0.5 * span / (sample.time - before.time);
            let ends = parts(before.nusselt).into_iter().zip(parts(sample.nusselt));
            for (integral, (old, new)) in self.integrals.iter_mut().zip(ends) {
                *integral += span * (new + share * (old - new));
            }
        }
        self.steps += 1;
        if self.steps.is_multiple_of(self.stride) {
            self.rows.push(sample);
        }
        if self.rows.len() > MOST_ROWS {
            self.rows = self.rows.iter().copied().step_by(2).collect();
            self.stride *= 2;
        }
    }

    /// When the means begin, if the case asks for them and the run got so far.
    pub fn averaged_from(&self) -> Option<f64> {
        self.average_from.filter(|&start| self.latest.time > start)
    }

    /// The means, or else the latest values.
    pub fn nusselt(&self) -> Nusselt {
        let Some(start) = self.averaged_from() else { return self.latest.nusselt };
        let [hot, cold, dissipation] = self.integrals.map(|integral| integral / (self.latest.time - start));
        Nusselt { hot, cold, dissipation }
    }

    /// Writes the table, and draws it.
    pub fn save(&self, results: &mut Results) -> Result<(), Error> {
        let rows =
            || self.rows.iter().chain((!self.steps.is_multiple_of(self.stride)).then_some(&self.latest));
        let column = |pick: fn(&Sample) -> f64| rows().map(pick).collect::<Vec<_>>();
        let columns = [
            ("time", column(|row| row.time)),
            ("nusselt", column(|row| row.nusselt.hot)),
            ("nusselt_cold", column(|row| row.nusselt.cold)),
            ("nusselt_dissipation", column(|row| row.nusselt.dissipation)),
            ("rms_velocity", column(|row| row.rms_velocity)),
            ("rate_of_change", column(|row| row.rate_of_change)),
            ("time_step", column(|row| row.step)),
        ];
        let table = columns.each_ref().map(|(name, values)| (*name, &values[..]));
        results.write("history.csv", |out| write_csv(out, &table))?;

        let [times, hot, cold, dissipation, speed, rate, _] = table.map(|(_, values)| values);
        let time = || Axis::plain("Time", "diffusive units");
        let curves = [("from dissipation", dissipation), ("cold wall", cold), ("hot wall", hot)];
        let defined: Vec<_> =
            curves.into_iter().filter(|(_, values)| values.iter().any(|value| value.is_finite())).collect();
        if !defined.is_empty() {
            let empty = LinePlot::new("Heat transport", time(), Axis::plain("Nusselt number", ""));
            let mut plot =
                defined.into_iter().fold(empty, |plot, (name, values)| plot.line(name, times, values));
            if let Some(start) = self.averaged_from() {
                plot = plot.dashed("mean", &[start, self.latest.time], &[self.nusselt().hot; 2]);
            }
            results.figure("nusselt.png", "The heat that is passed, over that of conduction.", plot.png())?;
        }
        let plot = LinePlot::new(
            "Flow and change",
            time(),
            Axis::plain("Magnitude", "diffusive units").logarithmic(),
        )
        .line("rms velocity", times, speed)
        .line("largest rate of change of T", times, rate);
        results.figure("activity.png", "In a steady state the rate of change dies away.", plot.png())
    }
}
