//! Every device and schedule against the interpreter.
//!
//! `FIELDSMITH_SEEDS=100..200` checks those programs thoroughly, in place of the usual few.

use std::collections::BTreeSet;

use fieldsmith_device::conformance::{self, Case, Effort, Limits};
use fieldsmith_device::{Device, DeviceChoice, DeviceOptions, testing};
use fieldsmith_kernel::{Op, Region, RegionShape};

fn chosen_seeds() -> Option<std::ops::Range<u64>> {
    let text = std::env::var("FIELDSMITH_SEEDS").ok()?;
    let range = text.split_once("..").and_then(|(first, end)| Some(first.parse().ok()?..end.parse().ok()?));
    Some(range.expect("FIELDSMITH_SEEDS is a range such as 100..200"))
}

fn assert_conforms(device: &Device, effort: &Effort) {
    let mut failures = Vec::new();
    conformance::run(device, effort, |check| {
        println!("{device:?} {}: {}", check.name, check.failure.as_deref().unwrap_or("ok"));
        failures.extend(check.failure.map(|failure| format!("{}: {failure}", check.name)));
    });
    assert!(failures.is_empty(), "{device:?}\n{}", failures.join("\n"));
}

fn case(seed: u64) -> Case {
    Case::generate(seed, Limits { has_f64: true, exact_f32_division: true, cells: Effort::QUICK.cells })
        .unwrap()
}

#[test]
fn every_device_and_schedule_gives_the_interpreters_bits() {
    std::thread::scope(|scope| {
        for device in testing::devices() {
            let effort = match chosen_seeds() {
                Some(seeds) => Effort { dd_seeds: seeds.clone(), seeds, ..Effort::THOROUGH },
                // PoCL takes seconds over each kernel. Oclgrind runs the same schedules on more programs.
                None if device.info().compiler.contains("PoCL") => {
                    Effort { seeds: 0..3, dd_seeds: 0..0, ..Effort::QUICK }
                }
                None => Effort::QUICK,
            };
            scope.spawn(move || assert_conforms(&device, &effort));
        }
    });
}

#[test]
#[ignore = "needs Oclgrind as the only OpenCL driver; run .ci/oclgrind"]
fn schedules_conform_in_oclgrind() {
    let device = Device::open(DeviceChoice::OpenCl(0), &DeviceOptions::default()).unwrap();
    assert!(device.info().name.contains("Oclgrind"), "{device:?} is not the simulator");
    let seeds = chosen_seeds().unwrap_or(0..8);
    assert_conforms(&device, &Effort { seeds, steps: [2, 5], cells: 4000, ..Effort::QUICK });
}

#[test]
fn the_quick_programs_use_the_whole_language() {
    let mut used = BTreeSet::new();
    for case in Effort::QUICK.seeds.map(case) {
        let (program, grid) = (&case.program, case.program.grid());
        used.insert(format!("{}-D", grid.axes().len()));
        used.extend(
            grid.axes().iter().filter(|&&axis| grid.is_periodic(axis)).map(|axis| format!("periodic-{axis}")),
        );
        used.extend(program.fields().map(|field| format!("field-{:?}", program[field].element)));
        for chain in program.chains().map(|chain| &program[chain]) {
            let shape = |region: Region| {
                if matches!(program[region].shape, RegionShape::Boxes(_)) { "boxes" } else { "points" }
            };
            let confined = chain.updates.iter().filter_map(|&(field, _)| program[field].region);
            used.extend(confined.map(|region| format!("confined-{}", shape(region))));
            used.extend(chain.scatters.iter().map(|scatter| format!("scatter-{}", shape(scatter.region))));
            used.extend(chain.reductions.iter().map(|reduce| format!("{:?}", reduce.reduction)));
            used.extend(chain.graph.nodes().map(|(_, node)| match node.op {
                Op::Unary(op, _) => format!("{op:?}"),
                Op::Binary(op, ..) => format!("{op:?}"),
                Op::Convert(from) => format!("{}-to-{}", chain.graph[from].ty, node.ty),
                Op::Sum { .. } => "loop".to_owned(),
                other => format!("{other:?}").split('(').take(1).collect(),
            }));
        }
    }
    let wanted = "1-D 2-D 3-D periodic-x periodic-y periodic-z \
        field-U8 field-U16 field-I32 field-I64 field-F32 field-F64 \
        confined-boxes confined-points scatter-boxes scatter-points Sum Min Max \
        Negate Abs Sqrt Not Add Subtract Multiply Divide And Or Xor Less LessOrEqual Equal \
        Index Parity Gather loop Step Inside Lookup MultiplyAdd Select \
        f32-to-f64 f64-to-f32 i32-to-i64 i64-to-i32 i32-to-f32 i32-to-f64 i64-to-f32 i64-to-f64";
    let missing: Vec<&str> = wanted.split_whitespace().filter(|&feature| !used.contains(feature)).collect();
    assert!(missing.is_empty(), "never used: {missing:?}");
}
