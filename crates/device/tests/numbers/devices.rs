//! Devices give the host's double-double bits, and the check of `verify` notices when they do not.

use std::process::Command;

use fieldsmith_device::conformance::{self, Effort, check_rounding};
use fieldsmith_device::{
    Device, DeviceChoice, DeviceOptions, EngineOptions, Machine, Maps, Schedule, testing,
};
use fieldsmith_kernel::map::{Order, item};
use fieldsmith_kernel::{DoubleDouble, Grid, Precision, Program, Reduction, Sample, Scalar};

use super::table::{Row, rows};
use super::{Traced, column, interpret, results, trace};

/// The interpreter's results are within their bounds, so these are too.
fn assert_devices_match_the_interpreter(run: Runner, is_wanted: impl Fn(&str) -> bool) {
    for device in testing::devices().iter().filter(|device| device.info().has_f64) {
        for (name, rows) in rows().iter().filter(|(name, _)| is_wanted(name)) {
            let rows: Vec<_> = rows.iter().collect();
            let expected = interpret(&trace(name, &rows, Precision::Dd), &rows);
            for (found, expected) in run(device, name, &rows).concat().into_iter().zip(expected.concat()) {
                assert_eq!(Scalar::Dd(found), Scalar::Dd(expected), "{name} on {device:?}");
            }
        }
    }
}

/// Gives the real and imaginary parts of an operation's results.
type Runner = fn(&Device, &str, &[&Row]) -> [Vec<DoubleDouble>; 2];

fn in_a_chain(device: &Device, name: &str, rows: &[&Row]) -> [Vec<DoubleDouble>; 2] {
    let Traced { program, inputs, outputs, chain } = trace(name, rows, Precision::Dd);
    let options = EngineOptions { schedule: Some(Schedule::Direct), ..Default::default() };
    let mut machine = Machine::new(device, program, &options).unwrap();
    for (index, input) in inputs.into_iter().enumerate() {
        machine.fill_field(input, |_, cells| cells.copy_from_slice(&column(rows, index))).unwrap();
    }
    machine.prepare(chain, 1).unwrap();
    machine.run(chain, 1).unwrap();
    outputs.map(|output| machine.read_plane(output, 0).unwrap())
}

fn in_a_map(device: &Device, name: &str, rows: &[&Row]) -> [Vec<DoubleDouble>; 2] {
    let (maps, columns) = (Maps::new(device, Precision::Dd, &EngineOptions::default()), rows[0].inputs.len());
    let array = |name, columns| maps.reals(name, rows.len(), columns, Order::Interleaved).unwrap();
    let (inputs, outputs) = (array("inputs", columns), [array("real", 1), array("imaginary", 1)]);
    inputs.write(&rows.iter().flat_map(|row| row.inputs.clone()).collect::<Vec<_>>()).unwrap();
    let call = maps.call("apply", rows.len(), || {
        let values: Vec<_> = (0..columns).map(|column| inputs.at(item(), column)).collect();
        outputs.iter().zip(results(name, &values)).for_each(|(output, value)| output.store(item(), 0, value));
    });
    call.unwrap().run().unwrap();
    outputs.map(|output| output.read().unwrap())
}

#[test]
fn devices_give_the_hosts_bits_for_some_functions() {
    assert_devices_match_the_interpreter(in_a_chain, |name| name == "round");
    assert_devices_match_the_interpreter(in_a_map, |name| ["atan2", "complex_divide'"].contains(&name));
}

#[test]
#[ignore = "compiles a hundred kernels for each device"]
fn maps_give_the_hosts_bits_for_every_function() {
    assert_devices_match_the_interpreter(in_a_map, |_| true);
}

#[test]
#[ignore = "compiles thirty long kernels for each device"]
fn chains_give_the_hosts_bits_for_every_real_function() {
    assert_devices_match_the_interpreter(in_a_chain, |name| {
        !name.starts_with("complex_") && !name.ends_with('\'')
    });
}

#[test]
#[ignore = "compiles for minutes"]
fn many_random_chains_conform_in_double_double() {
    for device in testing::devices() {
        conformance::run(&device, &Effort { seeds: 0..0, dd_seeds: 0..12, ..Effort::QUICK }, |check| {
            println!("{device:?} {}", check.name);
            assert!(check.failure.is_none() || !check.name.starts_with("seed"), "{check:?}");
        });
    }
}

#[test]
fn a_reduction_keeps_thirty_digits() {
    // The sum of 1/(n (n + 1)) up to N is N/(N + 1).
    let [width, depth] = [37, 70];
    let (program, (field, totals, chain)) = Program::trace(Grid::new(&[width, depth]), Precision::Dd, |t| {
        let (field, totals) = (t.field("n"), t.table("totals", 1, 2));
        let chain = t.chain("total", |c| {
            let term = 1.0 / (field.here() * (field.here() + 1.0));
            c.reduce(totals, 0, Reduction::Sum, term);
            // These differ only in their low words.
            c.reduce(totals, 1, Reduction::Max, field.here() * 2_f64.powi(-100) + 1.0);
        });
        (field, totals, chain)
    })
    .unwrap();
    for device in testing::devices().iter().filter(|device| device.info().has_f64) {
        let mut machine = Machine::new(device, program.clone(), &EngineOptions::default()).unwrap();
        machine
            .fill_field(field, |[_, z], row| (1..).zip(row).for_each(|(x, n)| *n = (z * width + x) as f64))
            .unwrap();
        machine.run(chain, 1).unwrap();
        let (found, count) = (machine.read_table::<DoubleDouble>(totals).unwrap(), (width * depth) as f64);
        // Under 40 additions lie on any path, each within 4e-32.
        assert!(
            (found[0] - DoubleDouble::from(count) / (count + 1.0)).abs() < 2e-30,
            "{found:?} on {device:?}"
        );
        assert_eq!(found[1], DoubleDouble::new(1.0, count * 2_f64.powi(-100)));
    }
}

#[test]
fn sound_devices_pass_the_check_of_rounding() {
    for device in testing::devices() {
        for check in check_rounding(&device) {
            assert_eq!(check.failure, None, "{} on {device:?}", check.name);
        }
    }
}

/// The flags are read from the environment, so each set gets a process of its own.
#[test]
fn the_check_of_rounding_catches_a_compiler_that_contracts_or_reassociates() {
    const FLAGS: &str = "FIELDSMITH_CPU_FLAGS";
    const EXPECTED: &str = "FIELDSMITH_TEST_WRONG_OPERATION";
    if let Ok(operation) = std::env::var(EXPECTED) {
        let checks = check_rounding(&Device::open(DeviceChoice::Cpu, &DeviceOptions::default()).unwrap());
        let checks: Vec<_> =
            checks.into_iter().filter(|check| check.name.contains("double-double")).collect();
        assert!(!checks.is_empty());
        for check in checks {
            assert!(check.failure.as_ref().is_some_and(|failure| failure.contains(&operation)), "{check:?}");
        }
        return;
    }
    let mut faults = vec![("-ffast-math", "a + b")];
    #[cfg(target_arch = "x86_64")]
    faults.extend(is_x86_feature_detected!("fma").then_some(("-march=native -ffp-contract=fast", "a * b")));
    for (flags, operation) in faults {
        let mut command = Command::new(std::env::current_exe().unwrap());
        let output =
            command.arg("catches_a_compiler").env(FLAGS, flags).env(EXPECTED, operation).output().unwrap();
        let text = String::from_utf8_lossy(&output.stdout);
        assert!(output.status.success() && text.contains("1 passed"), "{flags}: {text}");
    }
}
