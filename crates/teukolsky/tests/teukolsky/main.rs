//! The Teukolsky solver from outside. `--nocapture` shows each error beside its tolerance, and `--ignored` runs the
//! long reference cases on the first of `FIELDSMITH_TEST_DEVICES`.

mod bad_input;
mod batches;
mod orbits;
mod results;
mod vacuum;

use std::collections::HashMap;
use std::sync::OnceLock;

use fieldsmith_device::{Device, testing};
use fieldsmith_kernel::{Complex, Precision};
use fieldsmith_study::testing::{Folder, Run};
use fieldsmith_study::{Context, Silent};
use fieldsmith_teukolsky::Teukolsky;

fn context(precision: Precision) -> Context<'static> {
    static DEVICE: OnceLock<Device> = OnceLock::new();
    Context::new(DEVICE.get_or_init(|| testing::devices().remove(0)), precision, &Silent)
}

fn new_folder() -> Folder {
    Folder::new(&Teukolsky, || context(Precision::F64))
}

struct Row(HashMap<String, String>);

impl Row {
    fn text(&self, column: &str) -> &str {
        &self.0[column]
    }

    fn number(&self, column: &str) -> f64 {
        self.text(column).parse().unwrap()
    }

    fn complex(&self, re: &str, im: &str) -> Complex<f64> {
        Complex::new(self.number(re), self.number(im))
    }

    fn agrees(&self, other: &Self, columns: &[&str]) -> bool {
        columns.iter().all(|column| self.number(column) == other.number(column))
    }
}

fn table(text: &str) -> Vec<Row> {
    let mut lines = text.lines().map(|line| line.split(',').map(String::from));
    let header = lines.next().unwrap();
    lines.map(|cells| Row(header.clone().zip(cells).collect())).collect()
}

fn written(run: &Run, file: &str) -> Vec<Row> {
    table(&run.text(file))
}

/// Shows every comparison, and fails at the end if any did.
#[derive(Default)]
struct Score {
    failures: Vec<String>,
    count: usize,
}

impl Score {
    fn add(&mut self, what: impl std::fmt::Display, error: f64, tolerance: f64) {
        let line = format!("{what}: {error:.1e} (tolerance {tolerance:e})");
        let has_passed = error.abs() <= tolerance;
        println!("{line}{}", if has_passed { "" } else { " FAILED" });
        self.failures.extend((!has_passed).then_some(line));
        self.count += 1;
    }

    #[track_caller]
    fn finish(self) {
        assert!(self.count > 0 && self.failures.is_empty(), "{:#?}", self.failures);
    }
}
