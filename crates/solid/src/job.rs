//! What `fieldsmith run` and `fieldsmith check` do with a solid case.

use fieldsmith_study::units::{bytes, significant};
use fieldsmith_study::words::counted;
use fieldsmith_study::{Checkpoint, Context, Error, FilledCase, Job, Performance, Results, Stopwatch};

use crate::model::{Model, memory_needed};
use crate::output::fields::Fields;
use crate::output::history::{self, Record};
use crate::output::pictures;
use crate::solve::{Milestone, Path, System};
use crate::vector::{bounds, describe, largest};

/// The table for people lists no more materials, and no more loads.
const MOST_ROWS: usize = 12;

impl Job for Model {
    fn filled_case(&self) -> Result<FilledCase, Error> {
        FilledCase::new(&self.case)
    }

    fn describe(&self, results: &mut Results) -> Result<(), Error> {
        let mesh = &self.mesh;
        let blocks = mesh.blocks.iter().map(|block| format!("{} {}", block.ids.len(), block.shape.name()));
        results
            .row("Mesh", format!("{}; {} nodes", blocks.collect::<Vec<_>>().join(", "), mesh.points.len()));
        let [low, high] = bounds(mesh.points.iter().copied()).map(describe);
        results.row("Extent", format!("{low} to {high}"));
        let prescribed = self.constraints.fixed.iter().flatten().filter(|&&is_fixed| is_fixed).count();
        results.row("Unknowns", format!("{}, of which {prescribed} are prescribed", self.unknowns()));
        for (name, material) in self.case.materials.keys().zip(&self.materials.list).take(MOST_ROWS) {
            let [shear, bulk] =
                [material.shear_modulus, material.bulk_modulus].map(|value| significant(value, 4));
            let law = material.kind.law.name();
            results.row(
                format!("Material {name}"),
                format!("{law}; at rest, shear modulus {shear} and bulk modulus {bulk}"),
            );
        }
        for (number, (mark, extent)) in
            self.loads.marks.iter().zip(&self.loads.extents).enumerate().take(MOST_ROWS)
        {
            results.row(format!("Load {number}"), format!("{} {extent}", mark.name));
        }
        results.row("Memory", format!("about {}, and more for a factorisation", bytes(memory_needed(mesh))));
        pictures::draw_setup(self, results)
    }

    /// An Abaqus deck may include other files.
    fn fingerprint(&self, feed: &mut dyn FnMut(&[u8])) {
        feed(bytemuck::cast_slice(&self.mesh.points));
        self.mesh.blocks.iter().for_each(|block| feed(bytemuck::cast_slice(&block.nodes)));
        for group in &self.mesh.groups {
            let faces: Vec<u32> = group.faces.iter().flat_map(|face| [face.cell, face.side.into()]).collect();
            feed(group.name.as_bytes());
            for list in [&group.cells, &faces, &group.nodes] {
                feed(&(list.len() as u64).to_le_bytes());
                feed(bytemuck::cast_slice(list));
            }
        }
    }

    fn run(self: Box<Self>, context: &Context, results: &mut Results) -> Result<(), Error> {
        let mut stopwatch = Stopwatch::start();
        results.set("unknowns", self.unknowns());
        let system = System::new(&self, context)?;
        let compile = system.compile_seconds;
        let path = Path::new(&self, system, context);
        let mut run =
            Run { model: &self, records: vec![Record::new(&self, &path.state)], path, fields: None };
        results.take_checkpoint().map_or(Ok(()), |checkpoint| run.restore(&checkpoint))?;
        let (setup, earlier) = (stopwatch.lap() - compile, run.path.work());

        let outcome = run.follow(context, results);
        let work = (self.unknowns() * (run.path.work().newton - earlier.newton)) as f64 / 1e6;
        results.performance(Performance::new(
            [setup, compile, stopwatch.lap()],
            work,
            "Munknown-iteration/s",
        ));
        // The steps that converged are kept, however the run ends.
        let saved = run.conclude(results);
        outcome.and(saved)
    }
}

struct Run<'a> {
    model: &'a Model,
    path: Path<'a>,
    /// The state of rest, and then each step whose file has been written.
    records: Vec<Record>,
    /// Those of the last equilibrium.
    fields: Option<Fields>,
}

fn file_of(step: usize) -> String {
    format!("steps/{step:04}.vtu")
}

impl Run<'_> {
    fn follow(&mut self, context: &Context, results: &mut Results) -> Result<(), Error> {
        let mut milestone = self.path.milestone();
        loop {
            match self.path.advance() {
                Ok(true) => {}
                Err(error) if error.is_interruption() => {
                    return self.save(&milestone, context, results).and(Err(error));
                }
                outcome => return outcome.map(drop),
            }
            let displacement = &self.path.state.displacement;
            self.fields = None;
            let fields = Fields::new(self.model, self.path.system(), displacement)?;
            results.write(&file_of(self.records.len()), |out| fields.write(out, self.model, displacement))?;
            self.records.push(Record::new(self.model, &self.path.state));
            (self.fields, milestone) = (Some(fields), self.path.milestone());
            if results.is_checkpoint_due(self.path.stored_bytes(&milestone)) {
                self.save(&milestone, context, results)?;
            }
        }
    }

    fn save(&self, milestone: &Milestone, context: &Context, results: &mut Results) -> Result<(), Error> {
        results.save_checkpoint(context, |out| {
            out.value("records", &self.records)?;
            self.path.save(milestone, out)
        })
    }

    fn restore(&mut self, checkpoint: &Checkpoint) -> Result<(), Error> {
        self.path.restore(checkpoint)?;
        self.records = checkpoint.value("records")?;
        let fields = || Fields::new(self.model, self.path.system(), &self.path.state.displacement);
        self.fields = (self.records.len() > 1).then(fields).transpose()?;
        Ok(())
    }

    fn conclude(self, results: &mut Results) -> Result<(), Error> {
        let Self { model, path, records, fields } = self;
        let (work, method, steps) = (path.work(), path.system().method(), records.len() - 1);
        let last = &records[steps];
        results.set("load_factor", last.factor);
        results.set("steps", steps);
        results.set("newton_iterations", work.newton);
        results.set("linear_iterations", work.linear);
        results.set("method", method);
        results.set("unstable_from", path.unstable_from);
        results.row("Load", format!("t = {} in {}", significant(last.factor, 5), counted(steps, "step")));
        results.row("Iterations", format!("{} Newton, {} linear ({method})", work.newton, work.linear));
        history::save(&records, model, results)?;
        let Some(Fields { von_mises, .. }) = fields else { return Ok(()) };

        last.report(model, results);
        let peak = largest(von_mises.iter().copied());
        results.set("max_von_mises", peak);
        results.row("Von Mises stress", format!("{} at most", significant(peak, 5)));
        results.series("steps.pvd", (1..=steps).map(|step| (records[step].factor, file_of(step))))?;
        pictures::draw_deformed(model, &path.state.displacement, &von_mises, last.factor, results)?;
        pictures::draw_history(&records, model, results)
    }
}
