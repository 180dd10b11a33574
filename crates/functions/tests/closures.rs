//! The face in Rust, on every device. The Python package's tests cover the language in depth.

use fieldsmith_functions::typed::{
    Complex, Kernel, Stencil, gradient, index, repeat, select, step, sum_over,
};
use fieldsmith_functions::{Array, Boundary, Device, DoubleDouble, ErrorKind, Precision};

fn devices() -> Vec<Device> {
    let open = |device: &fieldsmith_device::Device| Device::open(device.info().backend).unwrap();
    fieldsmith_device::testing::devices().iter().map(open).collect()
}

#[test]
fn a_repeated_stencil_carries_a_field_round_one_axis_and_holds_the_edge_of_the_other() {
    let carry = Stencil::new("carry", |[u]| [u.at([1, -1]) + step(), u.total()])
        .boundary(&[Boundary::Edge, Boundary::Periodic]);
    for device in devices() {
        let u = Array::new(device, &[2, 3], &[1_i64, 2, 3, 10, 20, 30]).unwrap();
        let [after, total] = carry.repeat(4, [&u]).unwrap();
        assert_eq!(after.to_vec::<i64>().unwrap(), [36, 16, 26, 36, 16, 26]);
        assert_eq!((total.shape(), total.to_vec::<i64>().unwrap()), (&[][..], vec![2 * 60 + 6 * 3]));
        assert_eq!(u.to_vec::<f32>().unwrap(), [1.0, 2.0, 3.0, 10.0, 20.0, 30.0]);
    }
}

#[test]
fn loops_tables_and_gradients_compose() {
    let kernel = Kernel::new("compose", |[x, weights]| {
        let polynomial = |[x]: [_; 1]| sum_over(weights.length(0), |k| [weights.at([k]) * x * x * k])[0];
        let [turned] = repeat(index(0), [x], |_, [z]| [z * Complex::new(0.0, 1.0)]);
        [gradient([x], polynomial)[0], select(x.gt(1), turned, 0), x.lt(3)]
    })
    .table(1);
    for device in devices() {
        let (x, weights) =
            (Array::new(device, &[3], &[1.0, 2.0, 3.0]), Array::new(device, &[3], &[5.0, 6.0, 7.0]));
        let [slopes, turned, is_small] = kernel.call([&x.unwrap(), &weights.unwrap()]).unwrap();
        assert_eq!(slopes.to_vec::<f64>().unwrap(), [40.0, 80.0, 120.0]);
        assert_eq!(
            turned.to_vec::<Complex<f64>>().unwrap(),
            [(0.0, 0.0), (0.0, 2.0), (-3.0, 0.0)].map(|(re, im)| Complex::new(re, im))
        );
        assert_eq!(is_small.to_vec::<bool>().unwrap(), [true, true, false]);
        assert_eq!(turned.to_vec::<f64>().unwrap_err().kind(), ErrorKind::Type);
    }
}

#[test]
fn double_double_keeps_its_low_words_between_devices() {
    let (tiny, add) = (2_f64.powi(-80), Kernel::new("add", |[a, b]| [a + b]).precision(Precision::Dd));
    for device in devices() {
        let [sum] = add.call([&Array::new(device, &[1], &[1.0_f32]).unwrap(), &tiny]).unwrap();
        let moved = sum.to(Device::open("cpu").unwrap()).unwrap();
        assert_eq!(moved.to_vec::<DoubleDouble>().unwrap(), [DoubleDouble { hi: 1.0, lo: tiny }]);
    }
}

#[test]
fn mistakes_are_returned_by_the_call() {
    let cpu = Device::open("cpu").unwrap();
    let [two, three] = [2, 3].map(|length| Array::new(cpu, &[length], &vec![1.0; length]).unwrap());
    let refusal = Kernel::new("add", |[a, b]| [a + b]).call([&two, &three]).unwrap_err();
    assert!(refusal.to_string().starts_with("`argument 1` of `add` has shape (3,)"), "{refusal}");
    let refusal = Kernel::new("shift", |[a]| [repeat(2, [a], |_, [a]| [a.at([1]).sqrt()])[0] + 1])
        .call([&two])
        .unwrap_err();
    assert!(refusal.to_string().contains("make it a stencil"), "{refusal}");
    assert_eq!(Array::new(cpu, &[2, 2], &[1.0]).unwrap_err().kind(), ErrorKind::Value);
}
