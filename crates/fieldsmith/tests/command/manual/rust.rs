//! The Rust in the manual. Each of its blocks must stand in this file, word for word.

use fieldsmith_kernel::{Complex, DoubleDouble, Real};

/// Runs on the host in f64 or dd, or is traced into a kernel.
fn phase<R: Real>(frequency: Complex<R>, time: R) -> Complex<R> {
    (-frequency.times_i() * time * R::number(DoubleDouble::TAU)).exp()
}

#[test]
fn a_quarter_of_a_period_turns_the_phase_to_minus_i() {
    let turned = phase(Complex { re: 0.5, im: 0.0 }, 0.5);
    // A few roundings of f64.
    assert!(turned.re.abs() < 1e-15 && (turned.im + 1.0).abs() < 1e-15);
}
