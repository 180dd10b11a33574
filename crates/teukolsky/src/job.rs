//! What `fieldsmith run` and `fieldsmith check` do with a Teukolsky case.

use std::time::Instant;

use fieldsmith_study::{CaseFile, Context, Error, FilledCase, Job, Performance, Results};
use rayon::prelude::*;

use crate::evolution::layout::{Layout, Part};
use crate::findings::Findings;
use crate::output::files;
use crate::output::pictures::Painter;
use crate::output::summary::{self, SHOWN_MEMBERS};
use crate::setup::{Batch, warnings};
use crate::team::{self, Team};

pub struct TeukolskyJob {
    batch: Batch,
    /// Of the whole batch, for its description.
    layout: Layout,
}

impl TeukolskyJob {
    pub fn new(case: &CaseFile, context: &Context) -> Result<Self, Error> {
        let batch = Batch::new(case)?;
        let shares = team::shares(&batch, &vec![0; batch.modes.len()], context.ranks.count());
        let own = &shares[context.ranks.rank()];
        if !own.is_empty() {
            batch.layout(own, context)?;
        }
        let is_cpu = context.device.info().backend == "cpu";
        let layout = Layout::new(&batch, &Part::all(&batch), context.precision, is_cpu);
        batch.warnings().into_iter().for_each(|warning| context.warn(warning));
        Ok(Self { batch, layout })
    }

    fn painters(&self) -> impl Iterator<Item = Painter<'_>> {
        (0..self.batch.members.len().min(SHOWN_MEMBERS)).map(|case| Painter { batch: &self.batch, case })
    }
}

impl Job for TeukolskyJob {
    fn filled_case(&self) -> Result<FilledCase, Error> {
        FilledCase::new(&self.batch.case)
    }

    fn describe(&self, results: &mut Results) -> Result<(), Error> {
        summary::describe(&self.batch, &self.layout, results);
        self.painters().try_for_each(|painter| painter.setup(results))
    }

    fn run(self: Box<Self>, context: &Context, results: &mut Results) -> Result<(), Error> {
        let (batch, started) = (&self.batch, Instant::now());
        summary::set_setup(batch, results);
        if batch.case.output.worldline == Some(true) && context.ranks.is_first() {
            files::save_worldlines(batch, context.precision, results)?;
        }
        let checkpoint = results.take_checkpoint();
        let mut team = Team::new(batch, checkpoint.as_ref(), context)?;
        let setup_seconds = started.elapsed().as_secs_f64();
        context.progress("compiling", 0, 0)?;
        team.prepare(checkpoint)?;
        let compile_seconds = started.elapsed().as_secs_f64() - setup_seconds;

        let started = Instant::now();
        let outcome = team.run(results);
        let solve_seconds = started.elapsed().as_secs_f64();
        let rate = team.updates / solve_seconds / 1e6;
        results.performance(Performance {
            setup_seconds,
            compile_seconds,
            solve_seconds,
            rate,
            unit: "Mupdate/s",
        });
        // A run that stopped leaves the waves so far, and nothing that needs them all. Ranks cannot meet after a failure.
        if context.ranks.count() > 1 && outcome.as_ref().is_err_and(|error| !error.is_interruption()) {
            return outcome;
        }
        let waves = match team.into_waves() {
            Ok(waves) if context.ranks.is_first() => waves,
            gathered => return outcome.and(gathered.map(drop)),
        };
        let saved = files::save_signals(batch, &waves.signals, context.precision, results);
        outcome.and(saved)?;

        // To stop now would lose the steps since the last checkpoint, and save little time.
        let _ = context.progress("analysing", 0, 0);
        let (signals, precision) = (&waves.signals, context.precision);
        let members = (0..batch.members.len()).into_par_iter();
        let findings: Vec<_> =
            members.map(|member| Findings::new(batch, member, signals, precision)).collect();
        let doubts =
            findings.iter().zip(&batch.members).map(|(findings, member)| findings.warnings(batch, member));
        warnings::merged(doubts).into_iter().for_each(|warning| context.warn(warning));
        summary::set_findings(batch, &findings, results);
        files::save_findings(batch, &findings, results)?;
        self.painters()
            .zip(&findings)
            .try_for_each(|(painter, findings)| painter.results(&waves, findings, results))
    }
}
