//! Lets tests use whichever back ends are installed.
//!
//! | Variable | Effect |
//! |---|---|
//! | `FIELDSMITH_REQUIRE` | Any of `cuda,opencl,nvrtc,amd,clang,python`: a test fails if one of these is missing |
//! | `FIELDSMITH_TEST_DEVICES` | Such as `cpu` or `cpu,opencl:1`: the only devices to test |
//! | `FIELDSMITH_SHARED` | The folder of reference answers and samples; by default `shared`, beside the repository |

use std::collections::BTreeSet;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock};

use crate::backend::{lock, variable};
use crate::{Device, DeviceChoice, DeviceError, DeviceOptions};

const OPTIONAL: [&str; 6] = ["cuda", "opencl", "nvrtc", "amd", "clang", "python"];

/// The CPU and the first device of every other back end present, opened once for the process.
///
/// # Panics
///
/// If the CPU or a required back end does not open, or no device is left to test.
pub fn devices() -> Vec<Device> {
    static DEVICES: OnceLock<Vec<Device>> = OnceLock::new();
    let open_all = || {
        let mut names = list("FIELDSMITH_TEST_DEVICES");
        if names.is_empty() {
            names = ["cpu", "cuda", "opencl"].map(String::from).into();
        }
        let open = |name: &String| {
            let choice: DeviceChoice =
                name.parse().unwrap_or_else(|error| panic!("FIELDSMITH_TEST_DEVICES: {error}"));
            available(name.split(':').next()?, Device::open(choice, &DeviceOptions::default()))
        };
        let devices: Vec<Device> = names.iter().filter_map(open).collect();
        assert!(!devices.is_empty(), "none of the devices {names:?} is present");
        devices
    };
    DEVICES.get_or_init(open_all).clone()
}

/// The value, or `None` after saying that the tests needing `name` are left out.
///
/// # Panics
///
/// If `name` is missing and required, and on any error but [`DeviceError::Unavailable`].
pub fn available<T>(name: &str, result: Result<T, DeviceError>) -> Option<T> {
    static REPORTED: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());
    let required = list("FIELDSMITH_REQUIRE");
    for word in &required {
        assert!(OPTIONAL.contains(&word.as_str()), "FIELDSMITH_REQUIRE: `{word}` is not one of {OPTIONAL:?}");
    }
    let may_be_missing = OPTIONAL.contains(&name) && !required.iter().any(|word| word == name);
    match result {
        Ok(value) => Some(value),
        Err(DeviceError::Unavailable(why)) if may_be_missing => {
            if lock(&REPORTED).insert(name.to_owned()) {
                say(&format!("tests on {name} are left out: {why}"));
            }
            None
        }
        Err(error) => panic!("{name}: {error}"),
    }
}

/// A file or folder among the reference answers and samples, or `None` after saying that its tests are left out.
///
/// # Panics
///
/// If it is absent and `CI` is `true`.
pub fn shared(name: impl AsRef<Path>) -> Option<PathBuf> {
    let beside = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared");
    let path = variable("FIELDSMITH_SHARED").map_or(beside, PathBuf::from).join(name);
    let found = path.canonicalize().ok();
    if found.is_none() {
        let message = format!("{} is absent; set FIELDSMITH_SHARED", path.display());
        assert!(variable("CI").is_none_or(|value| value != "true"), "{message}");
        say(&format!("a test is left out: {message}"));
    }
    found
}

/// Writes directly, because the test harness hides `eprintln!` in a test that passes.
fn say(note: &str) {
    let _ = writeln!(std::io::stderr(), "note: {note}");
}

fn list(name: &str) -> Vec<String> {
    let value = variable(name).unwrap_or_default();
    value.to_string_lossy().split([',', ' ']).filter(|word| !word.is_empty()).map(String::from).collect()
}
