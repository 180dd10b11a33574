//! Exported routines, each built by its own compiler.

use std::fs;
use std::process::Command;

use fieldsmith_compiler::KernelSource;
use fieldsmith_device::testing::{available, devices};
use fieldsmith_device::{Argument, Device, DeviceError, Launch, offline};
use fieldsmith_kernel::DoubleDouble;

use super::{FUNCTIONS, PRECISIONS, REFERENCE, TOLERANCE, Table};
use crate::Workspace;

/// Reads rows of bytes from one file, and writes the results to another.
const HOST: &str = r#"#include <stdio.h>
#include "sheet.c"
int main(void) {
    static double inputs[4096], outputs[4096];
    if (!fread(inputs, 1, sizeof inputs, fopen("inputs", "rb"))) return 1;
    sheet_table(ROWS, (void*)inputs, (void*)outputs);
    return !fwrite(outputs, sizeof outputs, 1, fopen("outputs", "wb"));
}
"#;
const BUFFER_BYTES: usize = 4096 * 8;

/// Formulas, with inputs and the outputs that they should give.
pub struct Trial {
    pub workspace: Workspace,
    pub inputs: Table,
    pub expected: Table,
}

impl Trial {
    pub fn new(formulas: &str, table: &str, input_columns: usize) -> Self {
        let [inputs, expected] = Table::parse(table).split_at(input_columns);
        Self { workspace: Workspace::with_formulas(formulas, table), inputs, expected }
    }

    fn export(&self, language: &str, precision: &str) -> KernelSource {
        let text = self.workspace.compile(&["--to", language, "--precision", precision]).succeeds().stdout;
        KernelSource { name: "sheet_table".into(), text, workgroup: 4, scratch_bytes: 0 }
    }

    fn input_bytes(&self, precision: &str) -> Vec<u8> {
        let bytes = |number: &DoubleDouble| match precision {
            "f32" => (number.hi as f32).to_ne_bytes().to_vec(),
            "f64" => number.hi.to_ne_bytes().to_vec(),
            _ => [number.hi, number.lo].map(f64::to_ne_bytes).concat(),
        };
        self.inputs.rows.iter().flatten().flat_map(bytes).collect()
    }

    fn outputs(&self, bytes: &[u8], precision: &str) -> Table {
        let words = bytes.as_chunks().0.iter().map(|&word| f64::from_ne_bytes(word));
        let numbers: Vec<DoubleDouble> = match precision {
            "f32" => {
                bytes.as_chunks().0.iter().map(|&word| f64::from(f32::from_ne_bytes(word)).into()).collect()
            }
            "f64" => words.map(DoubleDouble::from).collect(),
            _ => {
                words.collect::<Vec<_>>().chunks(2).map(|pair| DoubleDouble::new(pair[0], pair[1])).collect()
            }
        };
        let rows = numbers.chunks(self.expected.names.len()).take(self.expected.rows.len());
        Table { names: self.expected.names.clone(), rows: rows.map(<[_]>::to_vec).collect() }
    }

    /// Builds a program around the routine, without a warning, and runs it.
    pub fn run_on_host(&self, compiler: &[&str], language: &str, precision: &str) -> Table {
        let path = |name| self.workspace.path(name);
        fs::write(path("sheet.c"), self.export(language, precision).text).unwrap();
        fs::write(path("host.c"), HOST).unwrap();
        fs::write(path("inputs"), self.input_bytes(precision)).unwrap();
        let rows = format!("-DROWS={}", self.inputs.rows.len());
        let build =
            [compiler, &["-Wall", "-Wextra", "-Werror", &rows, "host.c", "-o", "host", "-lm"]].concat();
        for command in [&build[..], &[path("host").to_str().unwrap()]] {
            let output = Command::new(command[0]).args(&command[1..]).current_dir(path("")).output().unwrap();
            assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
        }
        self.outputs(&fs::read(path("outputs")).unwrap(), precision)
    }

    pub fn run_on(&self, device: &Device, precision: &str) -> Table {
        let kernel = device.compile(&self.export(device.info().backend, precision)).unwrap();
        let [inputs, outputs] = [(); 2].map(|()| device.allocate(BUFFER_BYTES).unwrap());
        device.write(&inputs, 0, &self.input_bytes(precision)).unwrap();
        let rows = self.inputs.rows.len();
        let arguments =
            vec![Argument::I64(rows as i64), Argument::Buffer(inputs), Argument::Buffer(outputs.clone())];
        // SAFETY: these are the documented parameters, and the buffers hold all the rows.
        let replay =
            unsafe { device.record(vec![vec![Launch { kernel, groups: rows.div_ceil(4), arguments }]]) };
        device.replay(&replay.unwrap()).unwrap();
        let mut bytes = vec![0; BUFFER_BYTES];
        device.read(&outputs, 0, &mut bytes).unwrap();
        self.outputs(&bytes, precision)
    }

    pub fn assert_builds_with_nvrtc(&self, precision: &str) {
        if let Some(compiled) = available("nvrtc", offline::compile_sm_90(&self.export("cuda", precision))) {
            assert!(compiled.code.starts_with(b"\x7fELF"));
        }
    }

    /// Every language builds, and all that can run here give the expected outputs.
    pub fn assert_every_language_works(&self, (precision, unit): (&str, f64)) {
        let check = |found: Table, by: &str| {
            found.assert_near(&self.expected, TOLERANCE * unit, &format!("{by}, {precision}"))
        };
        check(self.run_on_host(&["cc", "-std=c99", "-pedantic"], "c", precision), "C");
        check(self.run_on_host(&["cc", "-fopenmp"], "openmp", precision), "OpenMP");
        for device in devices().iter().filter(|device| device.info().backend != "cpu") {
            check(self.run_on(device, precision), device.info().backend);
        }
        self.assert_builds_with_nvrtc(precision);
    }
}

#[test]
fn every_function_agrees_with_mpmath_in_every_language() {
    let trial = Trial::new(FUNCTIONS, REFERENCE, 6);
    PRECISIONS.into_iter().for_each(|precision| trial.assert_every_language_works(precision));
}

#[test]
fn compilers_that_contract_by_default_keep_the_bits_of_double_doubles() {
    let formulas =
        "input complex z, w\ninput real x, y\noutput complex f\nf = (z/3 + x)^5/(w*y/7 + 9) + sqrt(y)";
    let mut trial = Trial::new(formulas, REFERENCE, 6);
    trial.expected.names = vec!["f.re".into(), "f.im".into()];
    let plain = trial.run_on_host(&["cc", "-O0"], "c", "dd");
    let native = if cfg!(target_arch = "x86_64") { "-march=native" } else { "-mcpu=native" };
    let clang = Command::new("clang").arg("--version").output();
    let clang = available(
        "clang",
        clang.map(|_| "clang").map_err(|cause| DeviceError::Unavailable(cause.to_string())),
    );
    for compiler in ["cc"].into_iter().chain(clang) {
        trial.run_on_host(&[compiler, "-O3", native], "c", "dd").assert_near(&plain, 0.0, compiler);
    }
}

#[test]
fn names_that_mean_something_in_a_language_stay_names() {
    let formulas = "input real double, I, NAN, θ, theta, g[t,-1], g_t_m1, kernel, t1, sheet_mul_cc, fs_dd, sin, __x, 温度
        output real sheet, out, local
        int = double + 2*I + 3*NAN + 4*θ + 5*theta + 6*g[t, -1] + 7*g_t_m1 + 8*kernel + 9*t1 + 10*sheet_mul_cc
        int = int + 11*fs_dd + 12*sin + 13*__x + 14*温度
        sheet = int
        out = Re((int + Complex(0, 1))^2)
        local = int*cos(sin - 12)";
    let table = "double,I,NAN,θ,theta,g[t][-1],g_t_m1,kernel,t1,sheet_mul_cc,fs_dd,sin,__x,温度,sheet,out,local\n\
                 1,2,3,4,5,6,7,8,9,10,11,12,13,14,1015,1030224,1015";
    let trial = Trial::new(formulas, table, 14);
    trial.assert_every_language_works(PRECISIONS[1]);
    Table::parse(&trial.workspace.evaluate("cpu", "dd").succeeds().stdout).assert_near(
        &trial.expected,
        0.0,
        "table",
    );
}
