//! The mathematical library gives nearly the interpreter's answers on every device.

use fieldsmith_compiler::{Census, Dialect, Layouts, Planner, Schedule, Target};
use fieldsmith_device::{EngineOptions, Machine, offline, testing};
use fieldsmith_kernel::{Chain, Field, Function, Grid, Interpreter, Precision, Program, Sample, sum};

/// OpenCL allows `erf` and `pow` 16 units in the last place, which is the most of any; the host may be off by 2.
const UNITS_IN_THE_LAST_PLACE: f64 = 18.0;

/// The input, each result with whether it must be exact, and the chain.
type Handles = (Field, Vec<(Field, bool)>, Chain);

/// With a loop in it, a chain is printed cell by cell instead of in vectors and tiles.
fn every_function(precision: Precision, has_loop: bool) -> (Program, Handles) {
    let traced = Program::trace(Grid::new(&[101]), precision, |t| {
        let input = t.field("input");
        let results: Vec<_> = Function::ALL.iter().map(|own| (t.field(own.name()), own.is_exact())).collect();
        let (power, angle) = (t.field("power"), t.field("angle"));
        let chain = t.chain("functions", |c| {
            let a = if has_loop { sum(0, 1, |_| input.here()) } else { input.here() };
            Function::ALL
                .iter()
                .zip(&results)
                .for_each(|(&function, result)| c.update(result.0, a.apply(function)));
            c.update(power, a.abs().powf(a));
            c.update(angle, a.atan2(1.0 - a));
        });
        (input, [results, vec![(power, false), (angle, false)]].concat(), chain)
    });
    traced.unwrap()
}

#[test]
fn functions_agree_with_the_interpreter() {
    // From -3.125 to 3.125, with the halves, the poles and arguments outside the domains.
    let fill = |_, row: &mut [f64]| (-50..).zip(row).for_each(|(i, cell)| *cell = f64::from(i) / 16.0);
    let precisions = [(Precision::F32, f32::EPSILON.into()), (Precision::F64, f64::EPSILON)];
    for ((precision, epsilon), has_loop) in precisions.into_iter().flat_map(|own| [(own, false), (own, true)])
    {
        let (program, (input, results, chain)) = every_function(precision, has_loop);
        let mut interpreter = Interpreter::new(&program);
        interpreter.fill_field(input, fill);
        interpreter.run(chain, 1);
        for device in
            testing::devices().iter().filter(|own| own.info().has_f64 || precision == Precision::F32)
        {
            let mut machine = Machine::new(device, program.clone(), &EngineOptions::default()).unwrap();
            machine.fill_field(input, fill).unwrap();
            machine.run(chain, 1).unwrap();
            for &(field, is_exact) in &results {
                let tolerance = if is_exact { 0.0 } else { UNITS_IN_THE_LAST_PLACE * epsilon };
                let values = machine.read_plane::<f64>(field, 0).unwrap();
                for (found, expected) in values.into_iter().zip(interpreter.read_plane::<f64>(field, 0)) {
                    let is_same = found == expected || found.is_nan() && expected.is_nan();
                    assert!(
                        is_same || (found / expected - 1.0).abs() <= tolerance,
                        "{} in {precision} on {}: {found}, not {expected}",
                        program[field].name,
                        device.info().name
                    );
                }
            }
        }
    }
}

#[test]
fn functions_compile_for_sm_90() {
    let target = &Target::h100(Dialect::Cuda);
    for precision in [Precision::F32, Precision::F64] {
        let (program, (_, _, chain)) = &every_function(precision, false);
        let layouts = &Layouts::new(program, target);
        let planner = Planner { program, layouts, census: &Census::new(program, layouts), target };
        let source = &planner.plan(*chain, &Schedule::Direct).unwrap().phases[0][0].source;
        let Some(compiled) = testing::available("nvrtc", offline::compile_sm_90(source)) else { return };
        assert!(compiled.registers > 16, "the kernel was compiled to almost nothing");
    }
}
