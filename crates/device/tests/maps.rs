//! Arrays, calls and the tuner of maps. Their schedules are held to the interpreter in `conformance.rs`.

use fieldsmith_device::testing::devices;
use fieldsmith_device::{Device, DeviceChoice, EngineOptions, Maps, Schedule, Tuning};
use fieldsmith_kernel::map::{Order, argument, item, repeat, stage, sum, variable, when};
use fieldsmith_kernel::{DoubleDouble, Precision, Type};

fn maps(device: &Device) -> Maps {
    Maps::new(device, Precision::F64, &EngineOptions::default())
}

fn cpu() -> Device {
    Device::open(DeviceChoice::Cpu, &Default::default()).unwrap()
}

#[test]
fn rows_come_back_as_written_in_every_layout() {
    for device in devices() {
        for (ty, columns, order) in [
            (Type::F64, 1, Order::Rows),
            (Type::I64, 3, Order::Rows),
            (Type::F32, 3, Order::Interleaved),
            (Type::Dd, 2, Order::Interleaved),
        ] {
            let array = maps(&device).array("numbers", ty, 75, columns, order).unwrap();
            let mut expected: Vec<f64> = (0..75 * columns).map(|entry| entry as f64).collect();
            array.write(&expected).unwrap();
            // These rows begin and end within blocks of 32.
            array.write_rows(30, &vec![-1; 5 * columns]).unwrap();
            expected[30 * columns..35 * columns].fill(-1.0);
            assert_eq!(array.read::<f64>().unwrap(), expected);
            assert_eq!(array.read_rows::<f64>(33..70).unwrap(), expected[33 * columns..70 * columns]);
            assert!(
                array.write_rows(75, &vec![0; columns]).is_err() && array.read_rows::<f64>(0..76).is_err()
            );
        }
        let thirds = maps(&device).array("thirds", Type::Dd, 1, 1, Order::Rows).unwrap();
        thirds.write(&[DoubleDouble::from(1.0) / 3.0]).unwrap();
        assert_eq!(thirds.read::<DoubleDouble>().unwrap(), [DoubleDouble::from(1.0) / 3.0]);
    }
}

#[test]
fn a_sequence_runs_its_calls_in_order_for_the_items_that_they_had() {
    for device in devices() {
        let maps = maps(&device);
        let values = maps.reals("values", 5, 1, Order::Rows).unwrap();
        let add = maps.call("add", 5, || values.store(item(), 0, values.load(item(), 0) + 1.0)).unwrap();
        let double =
            maps.call("double", 5, || values.store(item(), 0, values.load(item(), 0) * 2.0)).unwrap();
        double.set_items(3).unwrap();
        let sequence = maps.sequence(&[&add, &double, &add]).unwrap();
        double.set_items(0).unwrap();
        sequence.run().unwrap();
        double.run().unwrap();
        assert_eq!(values.read::<f64>().unwrap(), [3.0, 3.0, 3.0, 2.0, 2.0]);
    }
}

#[test]
fn a_long_sum_is_pairwise() {
    // Added one by one in f32, a million tenths are 1 % off. A tree of 20 levels loses at most 20 half-units.
    let maps = maps(&cpu()).with_precision(Precision::F32);
    let total = maps.reals("total", 1, 2, Order::Rows).unwrap();
    total.write(&[0.1, 0.0]).unwrap();
    let call = maps.call("total", 1, || {
        let tenth = total.load(0, 0);
        total.store(0, 1, sum(argument(1_000_000), |_| vec![tenth])[0]);
    });
    call.unwrap().run().unwrap();
    assert!((total.read::<f64>().unwrap()[1] / 1e5 - 1.0).abs() < 20.0 * 6e-8);
}

#[test]
fn tuning_leaves_the_state_and_the_answer_alone() {
    let options = EngineOptions { tuning: Tuning::Full, ..Default::default() };
    let maps = Maps::new(&cpu(), Precision::F64, &options);
    let state = maps.reals("state", 100, 2, Order::Interleaved).unwrap();
    state.write(&[3.0; 200]).unwrap();
    let call = maps.call("square", 100, || {
        let old = stage("old", 2, |turn| vec![state.load(item(), turn)]);
        stage("new", 1, |_| {
            state.store(item(), 0, old.at(0, 0) * old.at(1, 0));
            vec![]
        });
    });
    let call = call.unwrap();
    call.tune(1).unwrap();
    assert_eq!(state.read::<f64>().unwrap(), [3.0; 200]);
    call.run().unwrap();
    assert_eq!(state.read::<f64>().unwrap(), [9.0, 3.0].repeat(100));

    for (schedule, kernels) in [("direct", 2), ("map,cuts=0", 1)] {
        call.set_schedule(schedule.parse().unwrap()).unwrap();
        assert_eq!(call.describe().unwrap().kernels.len(), kernels);
    }
}

#[test]
fn a_rare_loop_does_not_make_a_cpu_gather_from_a_table() {
    let maps = maps(&cpu());
    let [table, points] = ["table", "points"].map(|name| maps.reals(name, 100_000, 1, Order::Rows).unwrap());
    let call = maps.call("interpolate", 100_000, || {
        let x = points.load(item(), 0);
        let term = |turn| (0..32).map(|point| x * table.at(x.to_integer() + turn + 3 * point, 0)).sum();
        let value = variable(sum(3, |turn| vec![term(turn)])[0]);
        let refine = || repeat(0, 200, |_| value.set(0.5 * (value.get() + x / value.get())));
        when(x.gt(1.0), || when(value.get().gt(x), refine));
        points.store(item(), 0, value.get());
    });
    let schedule = call.unwrap().describe().unwrap().schedule;
    assert!(schedule.of_maps().team > Some(1), "{schedule}");
}

#[test]
fn schedules_of_maps_read_back_and_bad_ones_are_named() {
    let text = "map,team=8,group=4,cuts=5";
    assert_eq!(text.parse::<Schedule>().unwrap().to_string(), text);
    for (text, complaint) in [
        ("map,team=0", "from 1 to 1024"),
        ("map,steps=2", "not one of team"),
        ("map,vector=3", "power of two"),
    ] {
        assert!(text.parse::<Schedule>().unwrap_err().to_string().contains(complaint), "{text}");
    }
}
