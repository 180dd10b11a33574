//! What a run leaves behind, and how it ends.

use std::fs;

use fieldsmith_device::{Device, DeviceChoice, DeviceOptions};
use fieldsmith_kernel::Precision;
use fieldsmith_poisson::convection::Convection;
use fieldsmith_poisson::convection::verify::{self, ROLL};
use fieldsmith_study::testing::{Impatient, Run, assert_close, cpu, double};
use fieldsmith_study::{Context, Destination, Silent};

use crate::{new_folder, temperatures};

const SMALL: &str = "grid.cells=[24, 19]";

/// The time and Nusselt number of each row.
fn history(run: &Run) -> Vec<Vec<f64>> {
    assert!(run.text("history.csv").starts_with("time,nusselt,"));
    run.table("history.csv", "time,nusselt")
}

#[test]
fn a_run_meets_its_times_averages_its_end_and_can_be_continued() {
    let folder = new_folder();
    let first = folder.run(ROLL, &[SMALL, "duration=0.1", "average_from=0.05", "output.snapshots=2"]);
    first.assert_wrote(&[
        "snapshots/0002.vti",
        "snapshots.pvd",
        "animation.gif",
        "final.vti",
        "stream_function.npy",
    ]);
    let rows = history(&first);
    assert!(rows[rows.len() - 1][0] == 0.1 && rows.len() as f64 == first.number("steps") + 1.0);
    let late = &rows[rows.iter().position(|row| row[0] == 0.05).unwrap()..];
    let integral: f64 =
        late.windows(2).map(|pair| 0.5 * (pair[1][0] - pair[0][0]) * (pair[0][1] + pair[1][1])).sum();
    assert_close("mean", first.number("nusselt"), integral / 0.05, 1e-12);
    assert_eq!(first.summary["results"]["steady"], false);

    fs::copy(first.folder.join("temperature.npy"), folder.path("t.npy")).unwrap();
    let second =
        folder.run(ROLL, &[SMALL, "initial_temperature='t.npy'", "max_duration=0.01", "output.snapshots=0"]);
    assert_close("restart", history(&second)[0][1], rows[rows.len() - 1][1], 1e-12);
    assert!(second.summary["results"]["steady"] == false && second.number("time") == 0.01);
    assert!(second.warnings().contains("not steady"));
}

#[test]
fn noise_depends_on_the_seed_and_not_on_the_threads() {
    let threaded = Device::open(DeviceChoice::Cpu, &DeviceOptions { threads: Some(3) }).unwrap();
    let after_steps = |device, seed| {
        let context = Context::new(device, Precision::F64, &Silent);
        let mut simulation =
            verify::start(&[SMALL, "initial_temperature=0.5", "noise=0.1", seed], &context).unwrap();
        let first = temperatures(&simulation, 19);
        // Of 456 uniform numbers, the variance is within 20 % (five deviations) of a third.
        assert_close(
            "variance",
            first.iter().map(|value| (10.0 * (value - 0.5)).powi(2)).sum::<f64>(),
            152.0,
            0.2,
        );
        simulation.take_steps(20, &context).unwrap();
        temperatures(&simulation, 19)
    };
    assert_eq!(after_steps(cpu(), "seed=1"), after_steps(&threaded, "seed=1"));
    assert_ne!(after_steps(cpu(), "seed=1"), after_steps(cpu(), "seed=2"));
}

#[test]
fn a_grid_that_is_too_coarse_is_warned_of_before_and_after() {
    let context = double();
    new_folder()
        .try_run(ROLL, &[SMALL, "rayleigh=1e4", "duration=0.005", "output.snapshots=0"], &context)
        .unwrap();
    let warnings = context.warnings();
    assert!(warnings[0].message().contains("under-resolved") && warnings[1].message().contains("overshot"));
}

#[test]
fn rest_that_nothing_disturbed_is_warned_of() {
    let context = double();
    let outcome = new_folder()
        .try_run(ROLL, &[SMALL, "initial_temperature='1 - z'", "output.snapshots=0"], &context)
        .unwrap();
    assert_close("conduction", outcome.number("nusselt"), 1.0, 1e-9);
    assert!(context.warnings()[0].message().contains("nothing disturbed it"));
}

#[test]
fn an_interrupted_run_keeps_its_history_and_gives_no_answer() {
    let (folder, observer) = (new_folder(), Impatient::after(11, |task, _, _| task.starts_with("stepping")));
    let error = folder.try_run(ROLL, &[SMALL], &observer.watching(double())).unwrap_err();
    let run = Run::stopped_by(&error);
    assert!(error.exit_code() == 130 && history(&run).len() == 11);
    assert!(run.results().get("nusselt").is_none());
}

#[test]
fn snapshots_that_were_taken_away_are_not_listed_after_resuming() {
    let (folder, observer) = (new_folder(), Impatient::after(11, |task, _, _| task.starts_with("stepping")));
    let keys = [SMALL, "duration=0.01", "output.snapshots=20"];
    let stopped = Run::stopped_by(&folder.try_run(ROLL, &keys, &observer.watching(double())).unwrap_err());
    fs::remove_file(stopped.folder.join("snapshots/0001.vti")).unwrap();
    let to = Destination::Resume(stopped.folder.clone());
    fieldsmith_study::run(&Convection, &folder.case(ROLL, &keys), &double(), &to).unwrap();
    let series = stopped.text("snapshots.pvd");
    assert!(series.matches("<DataSet").count() == 20 && !series.contains("0001.vti"), "{series}");
}
