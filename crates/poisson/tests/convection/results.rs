//! What a run leaves behind, and how it ends.

use std::cell::Cell;
use std::fs;
use std::path::Path;

use fieldsmith_device::{Device, DeviceChoice, DeviceOptions};
use fieldsmith_kernel::Precision;
use fieldsmith_poisson::convection::verify;
use fieldsmith_study::{Context, Observer, Outcome, Silent};

use crate::{Folder, assert_close, context, cpu, temperatures};

const SMALL: &str = "grid.cells=[24, 19]";

fn number(outcome: &Outcome, key: &str) -> f64 {
    outcome.summary["results"][key].as_f64().unwrap()
}

/// The time and Nusselt number of each row.
fn history(folder: &Path) -> Vec<[f64; 2]> {
    let text = fs::read_to_string(folder.join("history.csv")).unwrap();
    assert!(text.starts_with("time,nusselt,"));
    let entry = |line: &str, column| line.split(',').nth(column).unwrap().parse().unwrap();
    text.lines().skip(1).map(|line| [entry(line, 0), entry(line, 1)]).collect()
}

#[test]
fn a_run_meets_its_times_averages_its_end_and_can_be_continued() {
    let folder = Folder::new();
    let first =
        folder.run(&[SMALL, "duration=0.1", "average_from=0.05", "output.snapshots=2"], &context()).unwrap();
    for file in ["snapshots/0002.vti", "snapshots.pvd", "temperature.gif", "final.vti", "stream_function.npy"]
    {
        assert!(first.folder.join(file).exists(), "{file}");
    }
    let rows = history(&first.folder);
    assert!(rows[rows.len() - 1][0] == 0.1 && rows.len() as f64 == number(&first, "steps") + 1.0);
    let late = &rows[rows.iter().position(|row| row[0] == 0.05).unwrap()..];
    let integral: f64 =
        late.windows(2).map(|pair| 0.5 * (pair[1][0] - pair[0][0]) * (pair[0][1] + pair[1][1])).sum();
    assert_close("mean", number(&first, "nusselt"), integral / 0.05, 1e-12);
    assert_eq!(first.summary["results"]["steady"], false);

    fs::copy(first.folder.join("temperature.npy"), folder.path("t.npy")).unwrap();
    let second = folder
        .run(&[SMALL, "initial_temperature='t.npy'", "max_duration=0.01", "output.snapshots=0"], &context())
        .unwrap();
    assert_close("restart", history(&second.folder)[0][1], rows[rows.len() - 1][1], 1e-12);
    assert!(second.summary["results"]["steady"] == false && number(&second, "time") == 0.01);
    assert!(second.summary["warnings"].to_string().contains("not steady"));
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
    let context = context();
    Folder::new().run(&[SMALL, "rayleigh=1e4", "duration=0.005", "output.snapshots=0"], &context).unwrap();
    let warnings = context.warnings();
    assert!(warnings[0].message().contains("under-resolved") && warnings[1].message().contains("overshot"));
}

#[test]
fn rest_that_nothing_disturbed_is_warned_of() {
    let context = context();
    let outcome =
        Folder::new().run(&[SMALL, "initial_temperature='1 - z'", "output.snapshots=0"], &context).unwrap();
    assert_close("conduction", number(&outcome, "nusselt"), 1.0, 1e-9);
    assert!(context.warnings()[0].message().contains("nothing disturbed it"));
}

#[test]
fn an_interrupted_run_keeps_its_history_and_gives_no_answer() {
    struct Impatient(Cell<usize>);
    impl Observer for Impatient {
        fn progress(&self, task: &str, _: u64, _: u64) {
            self.0.set(self.0.get() + usize::from(task.starts_with("stepping")));
        }

        fn is_cancelled(&self) -> bool {
            self.0.get() > 10
        }
    }
    let (folder, observer) = (Folder::new(), Impatient(Cell::new(0)));
    let error = folder.run(&[SMALL], &Context::new(cpu(), Precision::F64, &observer)).unwrap_err();
    assert!(error.exit_code() == 130 && history(error.folder().unwrap()).len() == 11);
    assert!(
        !fs::read_to_string(error.folder().unwrap().join("summary.json")).unwrap().contains("\"nusselt\"")
    );
}
