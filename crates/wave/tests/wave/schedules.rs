//! The solver's own kernels, with absorbers, a probe and receivers, on every device and schedule.

use fieldsmith_device::testing::devices;
use fieldsmith_device::{Device, DeviceChoice, DeviceOptions};
use fieldsmith_kernel::Precision;
use fieldsmith_study::testing::assert_within;
use fieldsmith_study::{Context, Silent, worst};
use fieldsmith_wave::verify::{ROUNDING_LIMIT, misfit, simulate};

use crate::run;

/// Wide enough for several tiles. Its 402 steps do not fill their last pass.
const BLOCK: &str = r#"
    duration = "4.01 us"
    signal.frequency = "1 MHz"
    time_step = "10 ns"
    grid = { x = [0, "30 mm"], z = [0, "8 mm"], spacing = "0.1 mm" }
    materials.resin = { density = 1200, vp = 2700, vs = 1400, eta_mu = 1.5 }
    geometry.background = "steel"
    geometry.shapes = [{ shape = "box", x = ["14 mm", inf], z = ["3 mm", "5 mm"], material = "resin" }]
    boundaries.z_min = "free"
    probes = [{ position = ["12 mm", 0], width = "20 mm" }]
    receivers = [{ field = "pressure", position = ["20 mm", "4 mm"] }, { field = "vx", position = [0, "8 mm"] }]
"#;

#[test]
fn the_default_schedule_gives_the_traces_of_the_direct_one() {
    let cpu = Device::open(DeviceChoice::Cpu, &DeviceOptions::default()).unwrap();
    let context = Context::new(&cpu, Precision::F32, &Silent);
    assert_eq!(simulate(BLOCK, &[], &context).unwrap(), run(BLOCK, &[]));
}

#[test]
#[ignore = "compiles for every device; .ci/run includes it"]
fn every_other_device_gives_those_traces() {
    let direct = run(BLOCK, &[]);
    for device in devices().into_iter().filter(|device| device.info().backend != "cpu") {
        let traces = simulate(BLOCK, &[], &Context::new(&device, Precision::F32, &Silent)).unwrap();
        // They keep the subnormal numbers ahead of the wave, which a CPU flushes.
        let errors = traces.columns.iter().zip(&direct.columns).map(|(a, b)| misfit(&a.values, &b.values));
        assert_within(&device.info().name, worst(errors), ROUNDING_LIMIT);
    }
}
