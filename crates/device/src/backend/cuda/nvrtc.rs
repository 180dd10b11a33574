//! NVIDIA's run-time compiler. It needs no GPU, and is loaded only when something must be compiled.

use std::collections::BTreeMap;
use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::path::{Path, PathBuf};
use std::ptr;
use std::sync::Mutex;

use fieldsmith_compiler::KernelSource;
use libloading::Library;

use super::search;
use crate::Cache;
use crate::backend::{explain, lock};
use crate::cache::digest;
use crate::error::{DeviceError, During, Result};

/// IEEE arithmetic throughout; the printer places every fused multiply-add itself.
const OPTIONS: [&str; 4] = ["--fmad=false", "--prec-div=true", "--prec-sqrt=true", "--ftz=false"];

/// One installed NVRTC, aimed at one architecture.
pub struct Nvrtc {
    path: PathBuf,
    architecture: u32,
    pub version: (u32, u32),
    /// For cache keys: covers the library's build, the architecture and the options.
    pub identity: String,
}

pub struct Compiled {
    pub cubin: Vec<u8>,
    pub log: String,
}

impl Nvrtc {
    /// The best library that compiles for `architecture` (90 for sm_90) and suits the driver.
    pub fn find(architecture: u32, driver_major: Option<u32>, cache: &Cache) -> Result<Self> {
        let mut refusals = String::new();
        for path in search::libraries(driver_major) {
            match Self::examine(&path, architecture, driver_major, cache) {
                Ok(nvrtc) => return Ok(nvrtc),
                Err(why) => refusals += &format!("\n  {}: {why}", path.display()),
            }
        }
        // Version 13 dropped the architectures before Turing.
        let is_old = driver_major == Some(12) || architecture < 75;
        let package = if is_old { "nvidia-cuda-nvrtc-cu12" } else { "nvidia-cuda-nvrtc" };
        Err(DeviceError::Unavailable(format!(
            "no usable NVRTC, CUDA's run-time compiler, was found. Install the CUDA toolkit, or run \
             `pip install {package}`, or name the library or its folder in FIELDSMITH_NVRTC{refusals}"
        )))
    }

    fn examine(
        path: &Path,
        architecture: u32,
        driver_major: Option<u32>,
        cache: &Cache,
    ) -> std::result::Result<Self, String> {
        let file = path.metadata().map_err(|error| error.to_string())?;
        let size = file.len().to_string();
        let key = [&*path.to_string_lossy(), size.as_str(), &format!("{:?}", file.modified().ok())];
        let describe = || Api::load(path)?.describe();
        let facts = cache.load_or_build("nvrtc", &key, describe, |bytes| {
            Ok(String::from_utf8_lossy(bytes).split(' ').flat_map(str::parse).collect::<Vec<u32>>())
        });
        let [major, minor, ref architectures @ ..] = facts.map_err(|error| error.to_string())?[..] else {
            return Err("it reports no version".to_owned());
        };
        if let Some(driver) = driver_major.filter(|&driver| driver < major) {
            return Err(format!("version {major}.{minor} is too new for a CUDA {driver} driver"));
        }
        if !architectures.contains(&architecture) {
            return Err(format!("version {major}.{minor} does not compile for sm_{architecture}"));
        }
        // NVRTC does not report its patch level; the size of the library stands in for it.
        let identity =
            format!("NVRTC {major}.{minor}; sm_{architecture}; {}", digest(&[&size, &OPTIONS.join(" ")]));
        Ok(Self { path: path.to_owned(), architecture, version: (major, minor), identity })
    }

    pub fn description(&self) -> String {
        format!("NVRTC {}.{} for sm_{}", self.version.0, self.version.1, self.architecture)
    }

    pub fn compile(&self, source: &KernelSource, extra_options: &[&str]) -> Result<Compiled> {
        let c_string = |text: &str| CString::new(text).during("passing text to NVRTC");
        let architecture = format!("--gpu-architecture=sm_{}", self.architecture);
        let options = [&[architecture.as_str()], &OPTIONS[..], extra_options].concat();
        let options = options.into_iter().map(c_string).collect::<Result<Vec<_>>>()?;
        let options: Vec<*const c_char> = options.iter().map(|option| option.as_ptr()).collect();
        let (text, file) = (c_string(&source.text)?, c_string(&format!("{}.cu", source.name))?);

        let api = Api::load(&self.path)?;
        let mut program = Program { api, handle: ptr::null_mut() };
        // SAFETY: the strings end in nulls and outlive the program; there are no headers.
        api.check(unsafe {
            (api.create)(&mut program.handle, text.as_ptr(), file.as_ptr(), 0, ptr::null(), ptr::null())
        })?;
        // SAFETY: the program was created, and the count is that of the options.
        let status = unsafe { (api.compile)(program.handle, options.len() as c_int, options.as_ptr()) };
        let log = String::from_utf8_lossy(&program.fetch(api.log)?).trim_end_matches('\0').to_owned();
        api.check(status).map_err(|error| DeviceError::compile(&source.name, format!("{log}({error})")))?;
        Ok(Compiled { cubin: program.fetch(api.cubin)?, log })
    }
}

type Handle = *mut c_void;
type Strings = *const *const c_char;
/// A function that gives the size of some output, and one that copies it.
type Output =
    (unsafe extern "C" fn(Handle, *mut usize) -> c_int, unsafe extern "C" fn(Handle, *mut u8) -> c_int);

/// The functions of `nvrtc.h` that are used, unchanged since CUDA 11.2.
struct Api {
    version: unsafe extern "C" fn(*mut c_int, *mut c_int) -> c_int,
    count_architectures: unsafe extern "C" fn(*mut c_int) -> c_int,
    list_architectures: unsafe extern "C" fn(*mut c_int) -> c_int,
    error_text: unsafe extern "C" fn(c_int) -> *const c_char,
    create: unsafe extern "C" fn(*mut Handle, *const c_char, *const c_char, c_int, Strings, Strings) -> c_int,
    compile: unsafe extern "C" fn(Handle, c_int, Strings) -> c_int,
    destroy: unsafe extern "C" fn(*mut Handle) -> c_int,
    log: Output,
    cubin: Output,
    _libraries: (Library, Vec<Library>),
}

impl Api {
    /// Loads a library once, for the rest of the process.
    fn load(path: &Path) -> Result<&'static Self> {
        static LOADED: Mutex<BTreeMap<PathBuf, &'static Api>> = Mutex::new(BTreeMap::new());
        let mut loaded = lock(&LOADED);
        if let Some(api) = loaded.get(path) {
            return Ok(api);
        }
        let api = Self::bind(path).map_err(explain).during("loading NVRTC")?;
        Ok(loaded.entry(path.to_owned()).or_insert(Box::leak(Box::new(api))))
    }

    fn bind(path: &Path) -> std::result::Result<Self, libloading::Error> {
        // NVRTC opens its built-ins by bare name, which fails off the loader's path unless they are loaded.
        let path = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
        let beside = path.parent().map(|folder| search::matching(folder, "libnvrtc-builtins.so.*"));
        // SAFETY: NVIDIA's libraries are safe to load. The signatures are those of its header,
        // and the pointers are kept beside the library.
        unsafe {
            let builtins = beside.iter().flatten().filter_map(|file| Library::new(file).ok()).collect();
            let library = Library::new(&path)?;
            Ok(Self {
                version: *library.get("nvrtcVersion")?,
                count_architectures: *library.get("nvrtcGetNumSupportedArchs")?,
                list_architectures: *library.get("nvrtcGetSupportedArchs")?,
                error_text: *library.get("nvrtcGetErrorString")?,
                create: *library.get("nvrtcCreateProgram")?,
                compile: *library.get("nvrtcCompileProgram")?,
                destroy: *library.get("nvrtcDestroyProgram")?,
                log: (*library.get("nvrtcGetProgramLogSize")?, *library.get("nvrtcGetProgramLog")?),
                cubin: (*library.get("nvrtcGetCUBINSize")?, *library.get("nvrtcGetCUBIN")?),
                _libraries: (library, builtins),
            })
        }
    }

    /// The major and minor version and then every architecture, separated by spaces.
    fn describe(&self) -> Result<Vec<u8>> {
        let (mut major, mut minor, mut count) = (0, 0, 0);
        // SAFETY: each pointer is to as many integers as the function writes.
        let architectures = unsafe {
            self.check((self.version)(&mut major, &mut minor))?;
            self.check((self.count_architectures)(&mut count))?;
            let mut architectures = vec![0; count as usize];
            self.check((self.list_architectures)(architectures.as_mut_ptr()))?;
            architectures
        };
        let numbers: Vec<String> =
            [major, minor].iter().chain(&architectures).map(c_int::to_string).collect();
        Ok(numbers.join(" ").into_bytes())
    }

    fn check(&self, status: c_int) -> Result<()> {
        if status == 0 {
            return Ok(());
        }
        // SAFETY: NVRTC returns a static string for any status.
        let text = unsafe { CStr::from_ptr((self.error_text)(status)) };
        Err(DeviceError::Driver(text.to_string_lossy().into_owned()))
    }
}

struct Program {
    api: &'static Api,
    handle: Handle,
}

impl Program {
    fn fetch(&self, (size_of, copy): Output) -> Result<Vec<u8>> {
        let mut size = 0;
        // SAFETY: the program exists, and the buffer has the size that NVRTC asked for.
        unsafe {
            self.api.check(size_of(self.handle, &mut size))?;
            let mut bytes = vec![0; size];
            self.api.check(copy(self.handle, bytes.as_mut_ptr()))?;
            Ok(bytes)
        }
    }
}

impl Drop for Program {
    fn drop(&mut self) {
        if !self.handle.is_null() {
            // SAFETY: the program exists and is not used again.
            unsafe { (self.api.destroy)(&mut self.handle) };
        }
    }
}
