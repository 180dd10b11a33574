//! The rules of a map's body, and derivatives of traced functions.

use fieldsmith_kernel::map::{
    Array, Interpreter, Map, Order, each, item, leave, repeat, stage, sum, variable, when,
};
use fieldsmith_kernel::{Matrix3, Precision, Type, Value, Vector3, constant, gradient, jacobian, tangent};

fn row(columns: usize) -> Array {
    Array::new("row", Type::F64, [1, columns], Order::Rows, ())
}

/// A function of inputs that the tracer cannot fold.
fn evaluate(inputs: &[f64], function: impl FnOnce(&[Value]) -> Vec<Value>) -> Vec<f64> {
    let (given, found, mut count) = (row(inputs.len()), row(64), 0);
    let map = Map::trace("evaluate", Precision::F64, || {
        let values = function(&(0..inputs.len()).map(|column| given.at(0, column)).collect::<Vec<_>>());
        count = values.len();
        values.into_iter().enumerate().for_each(|(column, value)| found.store(0, column, value));
    });
    let mut interpreter = Interpreter::default();
    interpreter.write(&given, inputs);
    interpreter.run(&map.unwrap(), 1);
    interpreter.read(&found)[..count].to_vec()
}

/// Each is a few dozen roundings of numbers near one.
fn assert_close(found: &[f64], expected: &[f64]) {
    assert_eq!(found.len(), expected.len());
    assert!(found.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-14), "{found:?} is not {expected:?}");
}

#[test]
fn mistakes_in_a_body_are_named() {
    let array = row(2);
    let mistakes: [(&str, &dyn Fn()); 9] = [
        ("outside the loop", &|| {
            let mut escaped = item();
            repeat(0, 3, |turn| escaped = turn);
            array.store(escaped, 0, 1.0);
        }),
        ("outside the block", &|| {
            let mut escaped = variable(0.0);
            when(item().lt(1), || escaped = variable(1.0));
            escaped.get();
        }),
        ("outer variable", &|| {
            let outer = variable(0.0);
            each(4, |_| outer.set(1.0));
        }),
        ("`leave`", &|| repeat(0, 2, |_| each(2, |turn| leave(turn.lt(1))))),
        ("term of a sum stores", &|| {
            drop(sum(2, |turn| {
                array.store(turn, 0, 1.0);
                vec![turn]
            }))
        }),
        ("with `load`", &|| array.store(0, 0, array.at(0, 1))),
        ("no column 2", &|| array.store(0, 2, 1.0)),
        ("top of a body", &|| repeat(0, 2, |_| _ = stage("inner", 2, |turn| vec![turn]))),
        ("cannot pass through", &|| drop(gradient(&[constant(2.0)], |x| variable(x[0] * x[0]).get()))),
    ];
    for (complaint, describe) in mistakes {
        let message = Map::trace("faulty", Precision::F64, describe).unwrap_err().to_string();
        assert!(message.contains("`faulty`") && message.contains(complaint), "{message}");
    }
}

#[test]
fn the_gradient_of_a_determinant_is_the_cofactor_matrix() {
    let entries = [1.0, 0.5, 0.0, -0.25, 1.0, 0.5, 0.0, 0.0, 2.0];
    let found = evaluate(&entries, |x| gradient(x, |x| Matrix3::from_slice(x).determinant()).1);
    assert_close(&found, &[2.0, 0.5, 0.0, -1.0, 2.0, 0.0, 0.25, -0.5, 1.125]);
    let product =
        evaluate(&entries, |x| (Matrix3::from_slice(x) * Matrix3::from_slice(x).inverse()).to_vec());
    assert_close(&product, &[1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0]);
}

#[test]
fn a_tangent_of_a_gradient_is_a_second_derivative() {
    // The Hessian of |x| is (I - n nᵀ) / |x|, here with n = (2, 1, 2) / 3.
    let slopes = |x: &[Value]| gradient(x, |x| Vector3::from_slice(x).norm()).1;
    let along = evaluate(&[2.0, 1.0, 2.0, 1.0, 0.0, 0.0], |x| tangent(&x[..3], &x[3..], slopes).1);
    assert_close(&along, &[5.0 / 27.0, -2.0 / 27.0, -4.0 / 27.0]);
    assert_close(&evaluate(&[2.0, 1.0, 2.0], |x| jacobian(x, slopes).1.swap_remove(0)), &along);
}

#[test]
fn equal_inputs_vary_one_at_a_time() {
    let found = evaluate(&[3.0], |x| gradient(&[x[0], x[0], constant(2.0)], |x| x[0] * x[0] / x[1] * x[2]).1);
    assert_close(&found, &[4.0, -2.0, 3.0]);
}

#[test]
fn a_rule_carries_derivatives_past_an_iteration() {
    let root = |square: Value| {
        let guess = variable(square);
        repeat(0, 8, |_| guess.set(0.5 * (guess.get() + square / guess.get())));
        let root = guess.get();
        let slope = (0.5 / root).with_slopes(&[(square, -0.25 / (root * square))]);
        root.with_slopes(&[(square, slope)])
    };
    let found = evaluate(&[4.0], |x| {
        let (first, second) = jacobian(x, |x| gradient(x, |x| root(x[0])).1);
        vec![first[0], second[0][0]]
    });
    assert_close(&found, &[0.25, -1.0 / 32.0]);
}

#[test]
fn integers_come_from_reals_and_divide_without_faults() {
    let found = evaluate(&[-2.7, 1e30, f64::NAN, 17.0, 0.0], |x| {
        let [a, b, c, d, zero] = [0, 1, 2, 3, 4].map(|input| x[input].to_integer());
        [a, b, c, d.quotient(5), d.remainder(5), d.quotient(zero)]
            .map(|value| value.convert(Type::F64))
            .into()
    });
    assert_eq!(found, [-2.0, 1073741824.0, -1073741824.0, 3.0, 2.0, 17.0]);
}
