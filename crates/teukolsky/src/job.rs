//! What `fieldsmith run` and `fieldsmith check` do with a Teukolsky case.

use fieldsmith_study::{CaseFile, Context, Error, FilledCase, Job, Performance, Results, Stopwatch};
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
        let (batch, mut stopwatch) = (&self.batch, Stopwatch::start());
        summary::set_setup(batch, results);
        if batch.case.output.worldline == Some(true) && context.ranks.is_first() {
            files::save_worldlines(batch, context.precision, results)?;
        }
        let checkpoint = results.take_checkpoint();
        let mut team = Team::new(batch, checkpoint.as_ref(), context)?;
        let setup = stopwatch.lap();
        context.progress("compiling", 0, 0)?;
        team.prepare(checkpoint)?;
        let compile = stopwatch.lap();

        let outcome = team.run(results);
        results.performance(Performance::new(
            [setup, compile, stopwatch.lap()],
            team.updates / 1e6,
            "Mupdate/s",
        ));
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
