//! The tracing kernels compile for GPUs that the test machine may lack.

use fieldsmith_compiler::{Dialect, MapSchedule, Target, plan_map};
use fieldsmith_device::{Device, DeviceChoice, DeviceOptions, offline, testing};
use fieldsmith_kernel::Precision;
use fieldsmith_study::{CaseFile, Context, Silent};

use super::{Plan, Planes, Stepping};
use crate::case::Direction;
use crate::engine::Engine;
use crate::problem::Problem;
use crate::session::Session;

#[test]
#[ignore = "compiles twelve GPU kernels; --nocapture shows their registers"]
fn the_kernels_compile_for_nvidia_and_amd() {
    let device = Device::open(DeviceChoice::Cpu, &DeviceOptions { threads: Some(1) }).unwrap();
    let context = Context::new(&device, Precision::F64, &Silent);
    let case = CaseFile::from_text(&format!("axis = {{}}\n{}", crate::bench::BUILT_IN), "case.toml").unwrap();
    let (problem, engine) = (Problem::new(&case, &context).unwrap(), Engine::new(&context));
    let session = Session::new(&engine, &problem).unwrap();
    let (tracer, planes) = (session.tracer(), Planes::including([]));
    let fixed = Plan::new("RK4", Stepping::Fixed(1e-3), Direction::AlongB);
    let section = Plan::new("section", Stepping::Adaptive(1e-9), Direction::RisingPhi).through(
        &planes,
        9,
        &tracer.scales,
    );
    for plan in [fixed, section, Plan { task: "tangents", tangents: true, ..section }] {
        let bundle = tracer.bundle(&plan, &[[0.27, 0.0, 0.0]]).unwrap();
        for (lines, (name, dialect)) in [50, 102_400]
            .into_iter()
            .flat_map(|lines| [(lines, ("nvrtc", Dialect::Cuda)), (lines, ("amd", Dialect::OpenCl))])
        {
            let planned =
                plan_map(bundle.call().map(), lines, &Target::h100(dialect), &MapSchedule::default())
                    .unwrap();
            let compile =
                if dialect == Dialect::Cuda { offline::compile_sm_90 } else { offline::compile_gfx90a };
            let Some(compiled) = testing::available(name, compile(&planned.launches[0].source)) else {
                continue;
            };
            println!("{} of {lines} lines, {name}, {}: {compiled:?}", plan.task, planned.schedule);
            assert!(compiled.registers > 16, "the kernel was compiled to almost nothing");
        }
    }
}
