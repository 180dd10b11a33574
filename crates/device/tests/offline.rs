//! The kernels of the conformance programs compile for processors that the test machine may lack.

use std::collections::BTreeSet;
use std::process::Command;

use fieldsmith_compiler::{
    Census, Dialect, KernelSource, Knob, Layouts, Planner, Schedule, Target, plan_map,
};
use fieldsmith_device::conformance::maps::MapCase;
use fieldsmith_device::conformance::{Case, Effort, Limits};
use fieldsmith_device::{Device, DeviceChoice, DeviceError, offline, testing};
use fieldsmith_kernel::double::Split;

/// The first and last kernel of each phase: the one with the most features, and the leanest.
fn kernels(target: &Target) -> Vec<KernelSource> {
    let forced = [(Knob::Steps, 2), (Knob::Width, 64), (Knob::Share, 1), (Knob::Bypass, 1)];
    let schedules = [Schedule::default(), Schedule::Direct, Schedule::Streamed(forced.into())];
    let limits = Limits { has_f64: true, exact_f32_division: true, cells: Effort::QUICK.cells };
    let mut kernels = Vec::new();
    for seed in Effort::QUICK.seeds {
        let Case { program, advance, measure, cycle, .. } = &Case::generate(seed, limits).unwrap();
        let layouts = &Layouts::new(program, target);
        let planner = Planner { program, layouts, census: &Census::new(program, layouts), target };
        let schedule = &schedules[seed as usize / 2 % schedules.len()];
        let mut plans = vec![planner.plan(*advance, schedule), planner.plan(*measure, &Schedule::Direct)];
        if seed == 1 {
            let chains = &program[*cycle].chains;
            plans.extend(
                BTreeSet::from_iter(chains)
                    .into_iter()
                    .map(|&chain| planner.plan(chain, &Schedule::default())),
            );
            plans.push(planner.plan_resident("cycle", chains));
        }
        for plan in plans {
            for phase in plan.unwrap_or_else(|error| panic!("seed {seed}, {schedule}: {error}")).phases {
                let first_to_last = phase.len().max(2) - 1;
                kernels.extend(phase.into_iter().step_by(first_to_last).map(|launch| launch.source));
            }
        }
    }
    // Statements in f64, and a chain of stages in double-double, each with its work split within the item.
    let host = Device::open(DeviceChoice::Cpu, &Default::default()).unwrap();
    for case in [0, 11].map(|seed| MapCase::generate(&host, seed).unwrap()) {
        let plan = plan_map(
            case.call.map(),
            case.call.items(),
            target,
            &"map,team=64,vector=16".parse::<Schedule>().unwrap().of_maps(),
        );
        kernels.extend(plan.unwrap().launches.into_iter().map(|launch| launch.source));
    }
    kernels
}

/// The kernels that only double-double chains have: reductions and loops of pairs.
fn pair_kernels(target: &Target) -> Vec<KernelSource> {
    let case = Case::generate_dd(0, Limits { has_f64: true, exact_f32_division: true, cells: 1000 }).unwrap();
    let program = &Split::of(&case.program).unwrap().program;
    let layouts = &Layouts::new(program, target);
    let planner = Planner { program, layouts, census: &Census::new(program, layouts), target };
    let collect = program.chains().find(|&chain| program[chain].name == "collect").unwrap();
    let phases = planner.plan(collect, &Schedule::Direct).unwrap().phases;
    phases.into_iter().flatten().take(3).map(|launch| launch.source).collect()
}

fn assert_compile_for_gpu(
    name: &str,
    dialect: Dialect,
    compile: fn(&KernelSource) -> Result<offline::Compiled, DeviceError>,
) {
    let mut most_registers = 0;
    let target = Target::h100(dialect);
    for kernel in kernels(&target).into_iter().chain(pair_kernels(&target)) {
        let Some(compiled) = testing::available(name, compile(&kernel)) else { return };
        most_registers = most_registers.max(compiled.registers);
    }
    assert!(most_registers > 16, "the kernels were compiled to almost nothing");
}

/// Kernels include no headers, so one Clang compiles them for any processor.
fn assert_compile_for_cpu(compiler: &str, flags: &[&str], vector_bytes: usize, vector_register: &str) {
    let target = Target { max_workgroup: 1, local_bytes: 1 << 20, vector_bytes, ..Target::h100(Dialect::C) };
    let file = tempfile::Builder::new().suffix(".c").tempfile().unwrap();
    let mut uses_vectors = false;
    for kernel in kernels(&target) {
        std::fs::write(&file, &kernel.text).unwrap();
        let output =
            Command::new(compiler).args(flags).args(["-O1", "-S", "-o", "-"]).arg(file.path()).output();
        let output = output.map_err(|error| DeviceError::Unavailable(format!("`{compiler}`: {error}")));
        let Some(output) = testing::available(compiler, output) else { return };
        assert!(output.status.success(), "{}: {}", kernel.name, String::from_utf8_lossy(&output.stderr));
        uses_vectors |= String::from_utf8_lossy(&output.stdout).contains(vector_register);
    }
    assert!(uses_vectors, "no kernel uses `{vector_register}`");
}

#[test]
fn kernels_compile_for_sm_90() {
    assert_compile_for_gpu("nvrtc", Dialect::Cuda, offline::compile_sm_90);
}

#[test]
fn kernels_compile_for_gfx90a() {
    assert_compile_for_gpu("amd", Dialect::OpenCl, offline::compile_gfx90a);
}

#[cfg(target_arch = "x86_64")]
#[test]
fn kernels_compile_for_avx_512() {
    assert_compile_for_cpu("cc", &["-march=skylake-avx512", "-mprefer-vector-width=512"], 64, "%zmm");
}

#[test]
fn kernels_compile_for_neon() {
    assert_compile_for_cpu("clang", &["--target=aarch64-linux-gnu"], 16, ".4s");
}
