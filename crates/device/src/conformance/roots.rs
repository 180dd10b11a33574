//! Whether a map's square roots of doubles are rounded correctly, where that is hardest.

use fieldsmith_kernel::map::{Order, item};
use fieldsmith_kernel::{Precision, Value};

use super::Check;
use crate::error::Result;
use crate::{Device, EngineOptions, Maps};

/// Roots that miss a tie by more than this many 2⁻⁵⁵ of the last place survive any error that Heron's step leaves.
const WIDEST_MISS: i128 = 4096;

pub(super) fn check(device: &Device) -> Check {
    let mut squares =
        vec![0.0, -0.0, -1.0, f64::INFINITY, f64::NEG_INFINITY, f64::NAN, f64::MAX, f64::MIN_POSITIVE];
    if device.info().backend != "cpu" {
        squares.extend([5e-324, -5e-324, 1.234e-315, -1e-310, f64::MIN_POSITIVE.next_down()]);
    }
    for scale in [-1022, -972, -970, 0, 1022].map(|exponent| 2f64.powi(exponent)) {
        squares.extend(near_ties().map(|square| square * scale));
    }
    let wrong = |roots: Vec<f64>| {
        let arguments = squares.iter().flat_map(|&square| arguments(square, f64::abs, |a, b| a + b));
        let is_right = |square: f64, root: f64| {
            root.to_bits() == square.sqrt().to_bits() || root.is_nan() && square.sqrt().is_nan()
        };
        let (square, root) = arguments.zip(roots).find(|&(square, root)| !is_right(square, root))?;
        Some(format!("the root of {square:e} is {root:e}, not {:e}", square.sqrt()))
    };
    let failure = roots(device, &squares).map_or_else(|error| Some(error.to_string()), wrong);
    Check { name: "square roots near ties".into(), failure }
}

/// A square as it is, and several that the compiler knows not to be tiny, since it treats those in more than one way.
fn arguments<T: Copy>(square: T, abs: fn(T) -> T, add: fn(T, f64) -> T) -> [T; 4] {
    [square, add(abs(square), 1e-289), add(abs(square), 1e-288), add(abs(square), 1e-287)]
}

fn roots(device: &Device, squares: &[f64]) -> Result<Vec<f64>> {
    let maps = Maps::new(device, Precision::F64, &EngineOptions::default());
    let given = maps.reals("given", squares.len(), 1, Order::Rows)?;
    let roots = maps.reals("roots", squares.len(), 4, Order::Interleaved)?;
    given.write(squares)?;
    let trace = || {
        for (column, square) in
            arguments(given.at(item(), 0), Value::abs, |a, b| a + b).into_iter().enumerate()
        {
            roots.store(item(), column, square.sqrt());
        }
    };
    maps.call("roots", squares.len(), trace)?.run()?;
    roots.read()
}

/// Doubles from 1 to 4 that nearly are the square of a tie: an odd n of 54 bits, whose n² is within a little of a
/// multiple of 2⁵⁴. Each further bit of n follows from those below it.
fn near_ties() -> impl Iterator<Item = f64> {
    const HALF: i128 = 1 << 53;
    (1 - WIDEST_MISS..WIDEST_MISS).step_by(8).flat_map(|miss| {
        let lift = |n: i128, bits: i32| n + (((n * n - miss) >> bits & 1) << (bits - 1));
        let n = (3..54).fold(1, lift);
        [HALF + n, 2 * HALF - n].map(|tie| (tie * tie - miss) as f64 / 2f64.powi(106))
    })
}

#[test]
fn the_arguments_are_within_a_hair_of_ties() {
    use fieldsmith_kernel::DoubleDouble;
    let is_near =
        |&square: &f64| (DoubleDouble::from(square).sqrt().lo.abs() / f64::EPSILON - 0.5).abs() < 1e-12;
    // Above 2, doubles are only every other such multiple.
    assert!(near_ties().filter(is_near).count() > near_ties().count() / 2);
}
