//! Grids and shots that are shared among ranks, and handed from some ranks to others. The ranks are threads.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Duration;

use fieldsmith_device::{Device, Ranks, Schedule, testing};
use fieldsmith_kernel::Precision;
use fieldsmith_study::testing::{Impatient, assert_within};
use fieldsmith_study::{Context, Destination, Error, Outcome};
use fieldsmith_wave::Wave;
use serde_json::Value;

use crate::maps::save;
use crate::{case, single};

const BLOCK: &str = r#"
    duration = "2.5 us"
    grid = { x = ["-3 mm", "3 mm"], z = [0, "8.2 mm"], spacing = "0.2 mm" }
    signal.frequency = "2 MHz"
    boundaries = { z_min = "free" }
    geometry.background = "steel"
    geometry.shapes = [{ shape = "circle", center = ["1 mm", "4 mm"], radius = "0.7 mm", material = "vacuum" }]
    sources = [{ kind = "explosion", position = ["-1 mm", "5.1 mm"] }]
    output = { snapshots = 2, field = "pressure", stride = 2 }
"#;
const CAPTURE: &str =
    r#"array={ position = [0, 0], elements = 5, pitch = "0.9 mm", capture = "full_matrix" }"#;

struct Trial {
    root: tempfile::TempDir,
    assignments: Vec<String>,
    device: Device,
    precision: Precision,
    schedule: Option<Schedule>,
}

impl Trial {
    /// A receiver lies in every row, so that some reach across each border of slabs.
    fn new(assignments: &[&str]) -> Self {
        let receiver = |row| {
            format!("{{ field = 'pressure', position = [-2e-3, {}] }}", 0.53e-3 + 0.2e-3 * f64::from(row))
        };
        let receivers = format!("receivers=[{}]", Vec::from_iter((0..36).map(receiver)).join(", "));
        let assignments =
            [receivers].into_iter().chain(assignments.iter().map(|&text| text.to_owned())).collect();
        let (root, Context { device, precision, engine, .. }) = (tempfile::tempdir().unwrap(), single());
        Self { root, assignments, device: device.clone(), precision, schedule: engine.schedule }
    }

    /// With some `patience`, the last rank is told to stop after so many passes.
    fn run(&self, folder: &str, ranks: usize, patience: Option<usize>) -> Result<Outcome, Error> {
        let mut outcomes = Ranks::on_threads(ranks, |ranks| {
            let is_last = ranks.rank() + 1 == ranks.count();
            let observer =
                Impatient::after(patience.filter(|_| is_last).unwrap_or(usize::MAX), |task, _, _| {
                    task == "stepping"
                });
            let mut context = Context::new(&self.device, self.precision, &observer);
            (context.ranks, context.engine.schedule) = (ranks.clone(), self.schedule.clone());
            // Only rank 0 decides when to save, and the rank with the shortest chunks sets their length.
            context.checkpoint_interval = patience.filter(|_| is_last).map(|_| Duration::ZERO);
            let case = case(BLOCK, &Vec::from_iter(self.assignments.iter().map(String::as_str)));
            fieldsmith_study::run(&Wave, &case, &context, &Destination::Resume(self.root.path().join(folder)))
        });
        let ends =
            Vec::from_iter(outcomes.iter().map(|outcome| outcome.as_ref().err().map(Error::to_string)));
        assert!(ends.iter().all(|end| *end == ends[0]), "{ends:?}");
        outcomes.remove(0)
    }

    #[track_caller]
    fn assert_as_alone(&self, folder: &str) {
        let [expected, found] = ["on-1", folder].map(|folder| results(&self.root.path().join(folder)));
        assert_eq!(Vec::from_iter(found.keys()), Vec::from_iter(expected.keys()));
        for (name, bytes) in &expected {
            assert!(found[name] == *bytes, "{folder}/{name} differs, with {:?}", &self.assignments[1..]);
        }
    }

    fn assert_same_on(&self, counts: &[usize]) {
        for &count in [&[1], counts].concat().iter() {
            self.run(&format!("on-{count}"), count, None).unwrap_or_else(|error| panic!("{error}"));
            self.assert_as_alone(&format!("on-{count}"));
        }
    }

    /// Stops and resumes until the end, each time on the next number of ranks.
    fn assert_same_when_handed_on(&self, counts: &[usize], patience: usize) {
        let mut stops = 0;
        while let Err(error) = self.run("stopped", counts[stops % counts.len()], Some(patience)) {
            assert!(error.is_interruption() && stops < 100, "{error}");
            stops += 1;
        }
        assert!(stops >= counts.len(), "the case ends after {stops} stops");
        self.assert_as_alone("stopped");
    }
}

/// Every file but the report, and the summary without its timings.
fn results(folder: &Path) -> BTreeMap<String, Vec<u8>> {
    let summary: Value =
        serde_json::from_slice(&std::fs::read(folder.join("summary.json")).unwrap()).unwrap();
    let names = summary["files"].as_array().unwrap().iter().filter_map(Value::as_str);
    let files = names.filter(|&name| name != "report.html");
    let files = files.map(|name| (name.to_owned(), std::fs::read(folder.join(name)).unwrap()));
    files.chain([("results".to_owned(), summary["results"].to_string().into())]).collect()
}

#[test]
fn a_grid_in_slabs_has_the_bits_of_a_whole_one_and_resumes_on_other_ranks() {
    let trial = Trial::new(&[]);
    trial.assert_same_on(&[2, 3]);
    trial.assert_same_when_handed_on(&[3, 1, 2], 35);
}

#[test]
fn a_run_that_is_stopped_after_its_last_step_resumes_from_its_traces() {
    for trial in [Trial::new(&[]), Trial::new(&[CAPTURE])] {
        trial.assert_same_on(&[]);
        // The last step is reported for the second time after its traces have been kept.
        let observer = Impatient::after(2, |task, done, total| task == "stepping" && done == total);
        let mut context = Context::new(&trial.device, trial.precision, &observer);
        context.engine.schedule = trial.schedule.clone();
        let case = case(BLOCK, &Vec::from_iter(trial.assignments.iter().map(String::as_str)));
        let stopped = fieldsmith_study::run(
            &Wave,
            &case,
            &context,
            &Destination::Resume(trial.root.path().join("late")),
        );
        assert!(stopped.unwrap_err().is_interruption());
        let performance = &trial.run("late", 1, None).unwrap().summary["performance"];
        assert_eq!((&performance["resumed"], &performance["rate"]), (&true.into(), &0.0.into()));
        trial.assert_as_alone("late");
    }
}

#[test]
fn shared_shots_have_the_bits_of_one_rank_and_resume_on_other_ranks() {
    let trial = Trial::new(&[CAPTURE, "shots_per_batch=2", "output.shot=4", "comparison.refinement=0.8"]);
    // Six ranks have too few shots, and cut each into slabs.
    trial.assert_same_on(&[3, 6]);
    // One rank cannot take up all the shots that three have begun, and carries some over.
    trial.assert_same_when_handed_on(&[3, 1, 6, 2], 35);
}

#[test]
#[ignore = "compiles four more schemes, and the streamed schedule"]
fn so_do_other_schemes_and_schedules() {
    let periodic = "boundaries={ default = 'periodic' }";
    let scan = [
        r#"probes=[{ position = [0, 0], width = 2e-3, wedge.refracted_angle = "45 deg" }]"#,
        "scan={ step = [0.33e-3, 0], shots = 2 }",
    ];
    for trial in [
        Trial::new(&[periodic]),
        Trial::new(&["grid.order=4", "boundaries.z_max=sponge"]),
        Trial { precision: Precision::F64, ..Trial::new(&scan) },
        Trial { schedule: "streamed,steps=3".parse().ok(), ..Trial::new(&[]) },
    ] {
        trial.assert_same_on(&[3]);
        let steps_per_pass = if trial.schedule == Some(Schedule::Direct) { 1 } else { 3 };
        trial.assert_same_when_handed_on(&[3, 1, 4], 30 / steps_per_pass);
    }
}

#[test]
#[ignore = "compiles for every device"]
fn slabs_keep_their_bits_on_every_device_and_resume_on_another() {
    for device in testing::devices().into_iter().filter(|device| device.info().backend != "cpu") {
        let mut trial = Trial { device, schedule: "streamed,steps=2".parse().ok(), ..Trial::new(&[]) };
        trial.assert_same_on(&[3]);
        assert!(trial.run("moved", 2, Some(30)).unwrap_err().is_interruption());
        trial.device = single().device.clone();
        assert_eq!(trial.run("moved", 3, None).unwrap().summary["performance"]["resumed"], true);
        let [whole, moved] = ["on-1", "moved"].map(|folder| {
            let text = std::fs::read_to_string(trial.root.path().join(folder).join("traces.csv")).unwrap();
            let rows = text.lines().skip(1).flat_map(|row| row.split(',').skip(1));
            Vec::from_iter(rows.map(|number| number.parse::<f64>().unwrap()))
        });
        // Devices differ only in subnormal numbers, whose effect grows to a few roundings of f32.
        assert_within("traces", fieldsmith_wave::verify::misfit(&moved, &whole), 1e-5);
    }
}

#[test]
fn a_slab_holds_only_its_own_coefficients_where_every_cell_differs() {
    let (folder, mut random) = (tempfile::tempdir().unwrap(), fastrand::Rng::with_seed(2));
    let density = save(folder.path(), "density.npy", &[300, 240], |_| 5000.0 + 3000.0 * random.f64());
    let map = format!("geometry={{ map = {{ vp = 5900, vs = 3230, density = {density}, spacing = 2e-4 }} }}");
    let keys =
        ["geometry.map.origin=[-3e-3, 0]", "grid={ spacing = 2e-4 }", "boundaries={ default = 'periodic' }"];
    let trial = Trial::new(&[&[&*map, "duration=12 us"], &keys[..]].concat());
    let [whole, slab] = [1, 3].map(|ranks| {
        let rows = trial.run(&format!("on-{ranks}"), ranks, None).unwrap().rows;
        let memory = rows.iter().find(|row| row.label.starts_with("Memory")).unwrap();
        memory.value.strip_suffix(" MB").unwrap().parse::<f64>().unwrap()
    });
    trial.assert_as_alone("on-3");
    // Ghosts and halos add half to a third of the planes. The whole table would bring that to two thirds.
    assert!(slab < 0.55 * whole, "{slab} MB of {whole}");
}

#[test]
fn slabs_agree_on_where_a_run_diverged() {
    let trial = Trial::new(&["time_step=40 ns", "check_stability=false", "duration=20 us"]);
    let [alone, shared] =
        [1, 3].map(|ranks| trial.run(&format!("on-{ranks}"), ranks, None).unwrap_err().to_string());
    let place = |message: &str| message.lines().next().unwrap().to_owned();
    assert!(alone.contains("diverged") && place(&alone) == place(&shared), "{alone}\n{shared}");
}

#[test]
fn more_ranks_than_planes_are_refused() {
    let thin = [
        "grid.z=[0, 0.6e-3]",
        "boundaries.z_max=free",
        "receivers=[]",
        "sources[0].position=[0, 0.3e-3]",
        "geometry.shapes=[]",
    ];
    let error = Trial::new(&thin).run("out", 5, None).unwrap_err();
    assert!(error.exit_code() == 2 && error.to_string().contains("at most 4 ranks"), "{error}");
}
