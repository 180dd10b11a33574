//! `fieldsmith devices`.

use fieldsmith_device::{Cache, Device, DeviceInfo, offline};
use fieldsmith_study::{Error, units};

use crate::terminal::{print, table};

pub fn devices() -> Result<(), Error> {
    let surveys = Device::survey();
    let found = surveys.iter().flat_map(|survey| &survey.devices).map(|(choice, info)| {
        let DeviceInfo { name, compiler, memory_bytes, has_f64, .. } = info.clone();
        let precisions = if has_f64 { "f32, f64, dd" } else { "f32" };
        [choice.to_string(), name, units::bytes(memory_bytes as f64), precisions.to_owned(), compiler]
    });
    let header = ["--device", "Name", "Memory", "Precisions", "Compiler"].map(String::from);
    print(table([header].into_iter().chain(found)))?;
    for survey in &surveys {
        for problem in &survey.problems {
            print(format!("\nNot available through {}: {problem}", survey.backend))?;
        }
    }
    let cache = Cache::from_environment();
    let place = cache.folder().map(|folder| format!("Compiled kernels are kept in {}", folder.display()));
    print(format!("\n{}", cache.complaint().or(place).unwrap_or_default()))?;
    // A cluster's login node has no GPU, but is where its users install.
    let lacks_cuda = surveys.iter().any(|survey| survey.backend == "cuda" && survey.devices.is_empty());
    match lacks_cuda.then(offline::nvrtc_version).flatten() {
        Some((major, minor)) => print(format!("\nNVRTC {major}.{minor} is installed.")),
        None => Ok(()),
    }
}
