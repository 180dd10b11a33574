//! Field lines and modes shared among ranks, which are threads here. `.ci/mpi` runs the same cases under MPI.

use std::time::Duration;

use fieldsmith_device::{Device, DeviceChoice, DeviceOptions, Ranks, Tuning};
use fieldsmith_fieldlines::FieldLines;
use fieldsmith_solid::Solid;
use fieldsmith_study::testing::Impatient;
use fieldsmith_study::{self as study, CaseFile, Context, Destination, Error, Outcome, Solver};
use fieldsmith_teukolsky::Teukolsky;

use crate::Workspace;
use crate::kills::{CHECKPOINT, assert_alike};
use crate::resuming::{lines, modes, solid};

/// The milliseconds between meetings of ranks. A faster machine needs a shorter time to stop such short cases twice.
const MEETINGS: [u64; 3] = [20, 5, 1];

fn is_long(task: &str, _: u64, _: u64) -> bool {
    ["tracing", "evolving", "solving"].iter().any(|long| task.starts_with(long))
}

struct Job {
    solver: &'static dyn Solver,
    workspace: Workspace,
    assignments: Vec<String>,
}

impl Job {
    fn new(solver: &'static dyn Solver, workspace: Workspace, assignments: &[&str]) -> Self {
        Self { solver, workspace, assignments: assignments.iter().map(|&text| text.to_owned()).collect() }
    }

    /// Only the last rank is told to stop, and all must end alike.
    fn run(&self, folder: &str, ranks: usize, patience: usize) -> Result<Outcome, Error> {
        self.run_meeting(MEETINGS[0], folder, ranks, patience)
    }

    fn run_meeting(
        &self,
        every_ms: u64,
        folder: &str,
        ranks: usize,
        patience: usize,
    ) -> Result<Outcome, Error> {
        let mut outcomes = Ranks::on_threads(ranks, |ranks| {
            let case = CaseFile::load_with(&self.workspace.path("case.toml"), &self.assignments)?;
            let (_, precision) = study::choose(&case, &[self.solver], None)?;
            let device = Device::open(DeviceChoice::Cpu, &DeviceOptions { threads: Some(1) })?;
            let is_last = ranks.rank() + 1 == ranks.count();
            let observer = Impatient::after(if is_last { patience } else { usize::MAX }, is_long);
            let mut context = Context::new(&device, precision, &observer);
            (context.ranks, context.engine.tuning) = (ranks.clone(), Tuning::Off);
            context.checkpoint_interval = Some(Duration::from_millis(every_ms));
            study::run(self.solver, &case, &context, &Destination::Resume(self.workspace.path(folder)))
        });
        let ends =
            Vec::from_iter(outcomes.iter().map(|outcome| outcome.as_ref().err().map(Error::to_string)));
        assert!(ends.iter().all(|end| *end == ends[0]), "{ends:?}");
        outcomes.remove(0)
    }

    fn assert_same_on_any_ranks(&self, counts: &[usize]) {
        self.run("alone", 1, usize::MAX).unwrap();
        for &count in counts {
            self.run(&format!("on-{count}"), count, usize::MAX).unwrap();
            assert_alike(&self.workspace.path("alone"), &self.workspace.path(format!("on-{count}")));
        }
    }

    /// Stops and resumes until the end, each time on the next number of ranks.
    fn assert_same_when_handed_on(&self, counts: &[usize], patience: usize) {
        let stops_at = |every_ms: u64| {
            let (mut stops, name) = (0, format!("stopped-{every_ms}"));
            let folder = self.workspace.path(&name);
            // Patience grows, so that the run ends however long a step is.
            while let Err(error) =
                self.run_meeting(every_ms, &name, counts[stops % counts.len()], patience + stops)
            {
                assert!(error.is_interruption() && folder.join(CHECKPOINT).exists(), "{error}");
                stops += 1;
            }
            println!("{stops} stops");
            assert_alike(&self.workspace.path("alone"), &folder);
            stops
        };
        assert!(MEETINGS.into_iter().any(|every_ms| stops_at(every_ms) >= 2), "the case ends too soon");
    }
}

#[test]
fn lines_have_the_same_bits_on_any_ranks_and_when_resumed_on_others() {
    let job = Job::new(&FieldLines, lines(), &[]);
    job.assert_same_on_any_ranks(&[2, 3]);
    let ends = job.workspace.text("alone/ends.csv");
    assert!(ends.contains("wall") && ends.contains("limit"), "{ends}");
    job.assert_same_when_handed_on(&[3, 1, 2], 4);
}

#[test]
fn modes_have_the_same_bits_on_any_ranks_and_when_resumed_on_others() {
    let job = Job::new(&Teukolsky, modes(), &[]);
    job.assert_same_on_any_ranks(&[2, 3]);
    job.assert_same_when_handed_on(&[3, 1, 2], 2);
}

#[test]
#[ignore = "compiles kernels for two more precisions"]
fn other_precisions_keep_their_bits_with_more_ranks_than_work() {
    let few = ["precision=f32", "poincare.starts_rz.count=2", "trace.starts=[[1, 0, 0]]"];
    let pulse = Workspace::with_case(include_str!("../cases/pulse.toml"));
    for job in [Job::new(&FieldLines, lines(), &few), Job::new(&Teukolsky, pulse, &["precision=dd"])] {
        job.assert_same_on_any_ranks(&[3]);
        job.assert_same_when_handed_on(&[2, 1, 3], 3);
    }
}

#[test]
#[ignore = "compiles multigrid"]
fn a_solid_that_is_stopped_within_its_steps_keeps_its_bits_by_either_method() {
    for (method, patience) in [("method=direct", 30), ("method=multigrid", 60)] {
        let job = Job::new(&Solid, solid(), &[method, "steps=12"]);
        job.assert_same_on_any_ranks(&[]);
        job.assert_same_when_handed_on(&[1], patience);
    }
}

#[test]
fn a_refusal_reaches_every_rank_and_leaves_no_folder() {
    let unshared = Job::new(&Solid, solid(), &[]);
    let occupied = Job::new(&Teukolsky, modes(), &[]);
    for (job, folder, part) in
        [(unshared, "out", "cannot share its work among 2"), (occupied, ".", "not empty")]
    {
        let error = job.run(folder, 2, usize::MAX).unwrap_err();
        assert!(error.exit_code() == 2 && error.to_string().contains(part), "{error}");
        assert_eq!(std::fs::read_dir(job.workspace.path(".")).unwrap().count(), 1);
    }
}

#[test]
fn ranks_that_have_read_different_cases_refuse_to_run() {
    let workspace = lines();
    let refusals = Ranks::on_threads(2, |ranks| {
        let tolerance = format!("tolerance=1e-{}", 7 + ranks.rank());
        let case = CaseFile::load_with(&workspace.path("case.toml"), &[tolerance])?;
        let (solver, precision) = study::choose(&case, &[&FieldLines], None)?;
        let device = Device::open(DeviceChoice::Cpu, &DeviceOptions { threads: Some(1) })?;
        let mut context = Context::new(&device, precision, &study::Silent);
        context.ranks = ranks.clone();
        study::run(solver, &case, &context, &Destination::Fresh(workspace.path("out")))
    });
    for refusal in refusals.into_iter().map(Result::unwrap_err) {
        let text = refusal.to_string();
        assert!(refusal.exit_code() == 2 && text.contains("rank 1 has read another case"), "{text}");
        assert!(text.contains("`tolerance`"), "{text}");
    }
    assert!(!workspace.path("out").exists());
}
