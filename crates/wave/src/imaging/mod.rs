//! Total-focusing images of full matrix captures, simulated or measured.
//!
//! A [`Plan`] checks the `keys` against a capture's array, before any trace exists. It holds the `view`s and the
//! `region`. `focusing` forms the images on a device, `indications` reads them, and `report` saves and draws them.
//! `simulated` takes the capture from a case's array and holds it against the `specimen`, and `measured` is the job
//! of a case that only images a file.

mod focusing;
mod indications;
mod keys;
mod measured;
mod plan;
mod region;
mod report;
mod simulated;
mod specimen;
mod surface;
mod view;

use fieldsmith_formats::capture::{Capture, write_mat, write_mfmc};
use fieldsmith_study::{Error, Results};

pub use self::keys::{CaptureFormat, Imaging};
pub use self::measured::{MeasuredJob, admit_measured_cases, is_measured};
pub use self::plan::{Plan, Setting};
pub use self::simulated::ArrayImaging;

/// Saves a capture in the formats that were asked for.
fn export(capture: &Capture, formats: &[CaptureFormat], results: &mut Results) -> Result<(), Error> {
    if formats.contains(&CaptureFormat::Mfmc) {
        results.write("capture.mfmc", |out| write_mfmc(out, capture))?;
    }
    if formats.contains(&CaptureFormat::Mat) {
        results.write("capture.mat", |out| write_mat(out, capture))?;
    }
    Ok(())
}
