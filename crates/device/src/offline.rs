//! Compiles kernels for GPUs that are not there, to check the source and count its registers.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;

use fieldsmith_compiler::KernelSource;

use crate::Cache;
use crate::backend::cuda::nvrtc::Nvrtc;
use crate::backend::{check_source, on_deep_stack, run};
use crate::error::{DeviceError, Result};

/// The largest workgroup of both GPUs.
const MAX_WORKGROUP: usize = 1024;

/// A kernel compiled for a GPU.
#[derive(Clone, Debug)]
pub struct Compiled {
    /// A cubin for NVIDIA; assembly text for AMD.
    pub code: Vec<u8>,
    /// Registers for each thread (vector registers on AMD).
    pub registers: usize,
    /// Bytes of each thread's registers that are stored to memory for lack of room.
    pub spilled_bytes: usize,
}

/// The major and minor version of the NVRTC that would compile for an H100.
pub fn nvrtc_version() -> Option<(u32, u32)> {
    Nvrtc::find(90, None, &Cache::from_environment()).ok().map(|nvrtc| nvrtc.version)
}

/// Compiles CUDA source with NVRTC for sm_90, the H100.
pub fn compile_sm_90(source: &KernelSource) -> Result<Compiled> {
    check_source(source, MAX_WORKGROUP)?;
    let nvrtc = Nvrtc::find(90, None, &Cache::from_environment())?;
    let mut options = vec!["--ptxas-options=-v"];
    if nvrtc.version >= (12, 9) {
        // A hit in NVRTC's own cache would come without the assembler's report.
        options.push("--no-cache");
    }
    let compiled = on_deep_stack(|| nvrtc.compile(source, &options))?;
    let report = compiled.log.split_once(&format!("Function properties for {}\n", source.name));
    let number_before = |words: &str| report?.1.split_once(words)?.0.rsplit(' ').next()?.parse().ok();
    match (number_before(" registers"), number_before(" bytes spill stores")) {
        (Some(registers), Some(spilled_bytes)) => {
            Ok(Compiled { code: compiled.cubin, registers, spilled_bytes })
        }
        _ => Err(DeviceError::compile(&source.name, format!("no such entry point:\n{}", compiled.log))),
    }
}

/// Compiles OpenCL source with Clang for gfx90a, AMD's MI200 series.
pub fn compile_gfx90a(source: &KernelSource) -> Result<Compiled> {
    check_source(source, MAX_WORKGROUP)?;
    let workspace = Cache::from_environment().workspace()?;
    let clang = AmdClang::find(workspace.path())?;
    let assembly = clang
        .compile(&source.text, workspace.path())
        .map_err(|log| DeviceError::compile(&source.name, log))?;
    // The metadata of a kernel is sorted by key, so its counts follow its symbol.
    let report = assembly.split_once(&format!(" {}.kd\n", source.name));
    let number_after =
        |key: &str| report?.1.split_once(key)?.1.split_whitespace().next()?.parse::<usize>().ok();
    match (number_after(".vgpr_count:"), number_after(".vgpr_spill_count:")) {
        (Some(registers), Some(spills)) => {
            Ok(Compiled { code: assembly.into_bytes(), registers, spilled_bytes: 4 * spills })
        }
        _ => Err(DeviceError::compile(&source.name, "no such entry point")),
    }
}

/// A Clang, and the device libraries without which it would leave built-in functions as calls.
struct AmdClang {
    program: PathBuf,
    libraries: PathBuf,
}

impl AmdClang {
    fn find(folder: &Path) -> Result<&'static Self> {
        static FOUND: OnceLock<Option<AmdClang>> = OnceLock::new();
        let found = FOUND.get_or_init(|| {
            let versioned =
                (15..=30).rev().filter_map(|version| which::which(format!("clang-{version}")).ok());
            let patterns =
                ["/opt/rocm/amdgcn/bitcode", "/usr/lib*/amdgcn/bitcode", "/usr/lib/*/amdgcn/bitcode"];
            let libraries = patterns.into_iter().flat_map(glob::glob).flatten().flatten().next()?;
            // The libraries are bitcode, which only a recent enough Clang reads.
            let probe = "kernel void probe(global float* a) { a[get_global_id(0)] = 1; }";
            versioned
                .chain(which::which("clang"))
                .map(|program| Self { program, libraries: libraries.clone() })
                .find(|clang| clang.compile(probe, folder).is_ok())
        });
        found.as_ref().ok_or_else(|| {
            let advice = "Debian 12: `apt install clang-15 rocm-device-libs`";
            DeviceError::Unavailable(format!("no Clang with AMD's device libraries was found ({advice})"))
        })
    }

    fn compile(&self, text: &str, folder: &Path) -> std::result::Result<String, String> {
        let input = folder.join("kernel.cl");
        std::fs::write(&input, text).map_err(|error| error.to_string())?;
        run(Command::new(&self.program)
            .args(["--target=amdgcn-amd-amdhsa", "-mcpu=gfx90a", "-O3", "-S", "-o", "-"])
            .args(["-cl-std=CL1.2", "-cl-fp32-correctly-rounded-divide-sqrt"])
            .arg(format!("--rocm-device-lib-path={}", self.libraries.display()))
            .arg(input))
    }
}
