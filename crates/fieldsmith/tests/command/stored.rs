//! What earlier releases stored still opens: `tests/stored` has an interrupted run of each solver from each of them.

use std::fs;
use std::path::Path;

use serde_json::Value;

use crate::Workspace;
use crate::kills::contents;

/// Another processor rounds transcendental functions differently, and the solvers iterate to 1e-7 or better. The
/// floor is for results that are rounding errors themselves.
const RELATIVE: f64 = 1e-5;
const FLOOR: f64 = 1e-7;

/// Every result that was stored has kept its name and its value. There may be new ones.
fn assert_kept(stored: &Value, present: &Value, place: &str) {
    match stored {
        Value::Object(members) => {
            members
                .iter()
                .for_each(|(key, value)| assert_kept(value, &present[key], &format!("{place}.{key}")));
        }
        Value::Array(items) => {
            (0..)
                .zip(items)
                .for_each(|(at, item)| assert_kept(item, &present[at], &format!("{place}[{at}]")));
        }
        Value::Number(number) => {
            let (then, now) = (number.as_f64().unwrap(), present.as_f64().unwrap_or(f64::NAN));
            assert!(
                (now - then).abs() <= RELATIVE * then.abs() + FLOOR,
                "{place} was {then}, and is {present}"
            );
        }
        _ => assert_eq!(stored, present, "{place}"),
    }
}

fn folders_in(folder: &Path) -> impl Iterator<Item = std::path::PathBuf> + use<> {
    fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).filter(|path| path.is_dir())
}

#[test]
#[ignore = "compiles kernels for every solver"]
fn the_runs_that_each_release_left_unfinished_go_on_to_its_results() {
    let releases = folders_in(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/stored"));
    let runs = Vec::from_iter(releases.flat_map(|release| folders_in(&release)));
    assert!(runs.len() >= 5, "{runs:?}");
    for run in runs {
        let workspace = Workspace::with_case(&fs::read_to_string(run.join("case.toml")).unwrap());
        fs::create_dir(workspace.path("out")).unwrap();
        for (name, bytes) in contents(&run) {
            fs::write(workspace.path("out").join(name), bytes).unwrap();
        }
        workspace.run(&["--out", "out", "--resume", "--tuning", "off"]).exits(0, &["Resuming"]);
        let stored: Value = serde_json::from_slice(&fs::read(run.with_extension("json")).unwrap()).unwrap();
        assert_kept(&stored["results"], &workspace.summary("out")["results"], &run.display().to_string());
    }
}
