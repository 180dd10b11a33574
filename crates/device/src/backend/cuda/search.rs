//! Where NVRTC may be installed. Only folders are read: the library is too large to load on spec.

use std::cmp::Reverse;
use std::env;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use crate::backend::{lock, variable};

/// Below a toolkit, a Conda environment, or a Python environment with NVIDIA's wheels.
const BELOW_A_PREFIX: [&str; 4] = ["lib64", "lib", "targets/*/lib", "lib*/python3*/*-packages/nvidia/*/lib"];

static PACKAGE_FOLDERS: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

/// Adds a folder of Python packages to the places that are searched for NVIDIA's wheels.
pub fn look_for_nvrtc_in(packages: &Path) {
    lock(&PACKAGE_FOLDERS).extend(matching(packages, "nvidia/*/lib"));
}

/// Every NVRTC library that was found, best first. `FIELDSMITH_NVRTC` replaces the search.
pub fn libraries(driver_major: Option<u32>) -> Vec<PathBuf> {
    match variable("FIELDSMITH_NVRTC").map(PathBuf::from) {
        Some(file) if !file.is_dir() => vec![file],
        Some(folder) => libraries_in(&[vec![folder.clone()], below(&folder)].concat(), driver_major),
        None => libraries_in(&usual_folders(), driver_major),
    }
}

fn usual_folders() -> Vec<PathBuf> {
    let mut folders = lock(&PACKAGE_FOLDERS).clone();
    folders.extend(variable("LD_LIBRARY_PATH").iter().flat_map(env::split_paths));
    for file in matching(Path::new("/etc"), "ld.so.conf.d/*.conf") {
        folders
            .extend(std::fs::read_to_string(file).unwrap_or_default().lines().map(|line| line.trim().into()));
    }
    folders.extend(["/usr/lib64", "/usr/lib"].map(PathBuf::from));

    let named = |names: [&str; 2]| names.map(variable).into_iter().flatten().map(PathBuf::from);
    let python = which::which("python3").ok().and_then(|python| Some(python.parent()?.parent()?.to_owned()));
    let prefixes = named(["CUDA_HOME", "CUDA_PATH"])
        .chain(matching(Path::new("/usr/local"), "cuda*"))
        .chain(["/opt/cuda".into()])
        .chain(named(["VIRTUAL_ENV", "CONDA_PREFIX"]))
        .chain(python)
        .chain(dirs::home_dir().map(|home| home.join(".local")))
        .chain(["/usr/local".into()]);
    folders.extend(prefixes.flat_map(|prefix| below(&prefix)));
    // An empty entry or a comment would mean the working folder, which is no place to find code.
    folders.retain(|folder| folder.is_absolute());
    folders
}

fn below(prefix: &Path) -> Vec<PathBuf> {
    BELOW_A_PREFIX.iter().flat_map(|pattern| matching(prefix, pattern)).collect()
}

fn libraries_in(folders: &[PathBuf], driver_major: Option<u32>) -> Vec<PathBuf> {
    let mut found: Vec<PathBuf> = Vec::new();
    for file in folders.iter().flat_map(|folder| matching(folder, "libnvrtc.so.*")) {
        found.extend(file.canonicalize().ok().filter(|file| !found.contains(file)));
    }
    // A driver runs code from its own major version and from older ones, so newer ones come last.
    found.sort_by_key(|file| {
        let major = major_version(file);
        (driver_major.is_some() && major > driver_major, Reverse(major))
    });
    found
}

fn major_version(library: &Path) -> Option<u32> {
    library.file_name()?.to_str()?.strip_prefix("libnvrtc.so.")?.split('.').next()?.parse().ok()
}

/// The paths below `folder` that match a shell pattern.
pub fn matching(folder: &Path, pattern: &str) -> Vec<PathBuf> {
    let pattern = format!("{}/{pattern}", glob::Pattern::escape(&folder.to_string_lossy()));
    glob::glob(&pattern).into_iter().flatten().flatten().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn toolkits_and_wheels_are_found_with_the_drivers_version_first() {
        let prefix = tempfile::Builder::new().prefix("env[1]").tempdir().unwrap();
        for file in [
            "lib64/libnvrtc.so.11.2",
            "lib/python3.11/site-packages/nvidia/cu13/lib/libnvrtc.so.13",
            "lib/python3.11/site-packages/nvidia/cuda_nvrtc/lib/libnvrtc.so.12",
        ] {
            let path = prefix.path().join(file);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, "").unwrap();
        }
        let order = |driver| -> Vec<u32> {
            libraries_in(&below(prefix.path()), driver)
                .iter()
                .filter_map(|file| major_version(file))
                .collect()
        };
        assert_eq!(order(Some(12)), [12, 11, 13]);
        assert_eq!(order(Some(13)), [13, 12, 11]);
        assert_eq!(order(None), [13, 12, 11]);
    }
}
