//! The system's C compiler: finding it, learning what it targets and running it.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::Path;
use std::process::Command;

use fieldsmith_compiler::KernelSource;

use crate::backend::{run, variable};
use crate::cache::digest;
use crate::error::{DeviceError, During, Result};

/// Contraction is off because the printer places every fused multiply-add itself.
const FLAGS: [&str; 6] =
    ["-O2", "-ffp-contract=off", "-fno-math-errno", "-fno-strict-aliasing", "-fwrapv", "-fPIC"];

const NATIVE: &str =
    if cfg!(any(target_arch = "x86_64", target_arch = "x86")) { "-march=native" } else { "-mcpu=native" };

const ADVICE: &str = "Kernels for the CPU are compiled when they run: install GCC or Clang (Debian and Ubuntu: \
                      `apt install build-essential`; Fedora: `dnf install gcc`), or name one in FIELDSMITH_CC";

pub struct Toolchain {
    program: OsString,
    flags: Vec<String>,
    /// For people: `gcc 12.2.0`.
    pub version: String,
    /// For cache keys: covers the version, the flags and the features that `native` resolved to.
    pub identity: String,
    pub vector_bytes: usize,
}

impl Toolchain {
    pub fn find() -> Result<Self> {
        let programs = match variable("FIELDSMITH_CC") {
            Some(program) => vec![program],
            None => ["cc", "gcc", "clang"].map(OsString::from).into(),
        };
        let architecture = variable("FIELDSMITH_CPU_FLAGS").unwrap_or(NATIVE.into());
        Self::first_working(&programs, &architecture.to_string_lossy())
    }

    fn first_working(programs: &[OsString], architecture: &str) -> Result<Self> {
        let mut failures = String::new();
        for program in programs {
            match Self::probe(program, architecture) {
                Ok(toolchain) => return Ok(toolchain),
                Err(why) => failures += &format!("\n  {}: {}", program.display(), why.trim()),
            }
        }
        Err(DeviceError::Unavailable(format!("no working C compiler was found. {ADVICE}. Tried:{failures}")))
    }

    fn probe(program: &OsStr, architecture: &str) -> std::result::Result<Self, String> {
        let mut flags: Vec<String> =
            FLAGS.into_iter().chain(architecture.split_whitespace()).map(String::from).collect();
        let listing = run(Command::new(program).args(&flags).args(["-E", "-dM", "-x", "c", "-"]))?;
        let mut macros: Vec<&str> =
            listing.lines().filter_map(|line| line.strip_prefix("#define ")).collect();
        macros.sort_unstable();
        let value = |name: &str| macros.iter().find_map(|line| line.strip_prefix(name)?.strip_prefix(' '));

        let version = match (value("__clang_version__"), value("__VERSION__")) {
            (Some(version), _) => format!("clang {}", version.trim_matches(['"', ' '])),
            (None, Some(version)) => format!("gcc {}", version.trim_matches('"')),
            (None, None) => return Err("it is not compatible with GCC or Clang".to_owned()),
        };
        let widths = [("__AVX512F__", 64), ("__AVX2__", 32)];
        let vector_bytes = widths.iter().find(|(name, _)| value(name).is_some()).map_or(16, |width| width.1);
        if vector_bytes == 64 {
            // First, so that a preference in FIELDSMITH_CPU_FLAGS wins.
            flags.insert(0, "-mprefer-vector-width=512".to_owned());
        }
        let identity = format!("{version}; {}", digest(&[&flags.join(" "), &macros.join("\n")]));
        Ok(Self { program: program.to_owned(), flags, version, identity, vector_bytes })
    }

    /// The bytes of a shared library, built in `folder`.
    pub fn build(&self, source: &KernelSource, folder: &Path) -> Result<Vec<u8>> {
        let (input, output) = (folder.join("kernel.c"), folder.join("kernel.so"));
        fs::write(&input, &source.text).during("writing a kernel's source")?;
        let mut command = Command::new(&self.program);
        command.args(&self.flags).args(["-pipe", "-shared", "-o"]).args([&output, &input]).arg("-lm");
        run(&mut command).map_err(|log| {
            // A compiler without the C library's development files preprocesses, but cannot link.
            if log.contains("cannot find crt") || log.contains("cannot find -l") {
                DeviceError::Unavailable(format!("{} cannot link. {ADVICE}. It said:\n{log}", self.version))
            } else {
                DeviceError::compile(&source.name, log)
            }
        })?;
        fs::read(output).during("reading a compiled kernel")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_missing_compiler_is_named_with_what_to_install() {
        let error = Toolchain::first_working(&["no-such-compiler".into()], NATIVE).err().unwrap();
        assert!(matches!(error, DeviceError::Unavailable(_)));
        let message = error.to_string();
        assert!(message.contains("no-such-compiler") && message.contains("apt install"), "{message}");
    }

    #[cfg(target_arch = "x86_64")]
    #[test]
    fn width_and_identity_follow_the_resolved_features() {
        let program = Toolchain::find().unwrap().program;
        let [sse, avx2, avx512] = ["x86-64", "haswell", "skylake-avx512"]
            .map(|name| Toolchain::probe(&program, &format!("-march={name}")).unwrap());
        assert_eq!([sse.vector_bytes, avx2.vector_bytes, avx512.vector_bytes], [16, 32, 64]);
        assert_ne!(sse.identity, avx2.identity);
        assert_ne!(avx2.identity, avx512.identity);
    }
}
