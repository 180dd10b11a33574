//! Kernels and stencils of your own, compiled for any device.
//!
//! A closure is run once on [`Value`]s, whose operators record what is to be computed. So it cannot branch on
//! them, and uses [`select`] and [`repeat_until`] instead. Everything that it calls is fused into it.
//!
//! # A stencil
//!
//! Heat spreads over a periodic plate, several steps to a pass over memory.
//!
//! ```
//! use fieldsmith::kernel::{Array, Boundary, Device, Stencil};
//!
//! let heat = Stencil::new("heat", |[u, rate]| {
//!     [u + rate * (u.at([1, 0]) + u.at([-1, 0]) + u.at([0, 1]) + u.at([0, -1]) - 4 * u)]
//! })
//! .boundary(&[Boundary::Periodic]);
//!
//! let mut plate = vec![0.0_f32; 16 * 16];
//! plate[0] = 256.0;
//! let u = Array::new(Device::open("auto")?, &[16, 16], &plate)?;
//! let [u] = heat.repeat(1000, [&u, &0.2])?;
//! assert!(u.to_vec::<f32>()?.iter().all(|u| (u - 1.0).abs() < 1e-4));
//! # Ok::<(), fieldsmith::kernel::Error>(())
//! ```
//!
//! # Loops, gradients and double-double
//!
//! Newton's method finds a cube root of each entry to thirty digits.
//!
//! ```
//! use fieldsmith::kernel::{Array, Device, DoubleDouble, Kernel, Precision, gradient, repeat_until};
//!
//! let root = Kernel::new("root", |[a]| {
//!     let excess = |[x]: [_; 1]| x * x * x - a;
//!     repeat_until(50, [a], |x| excess(x).abs().lt(1e-30), |_, x| [x[0] - excess(x) / gradient(x, excess)[0]])
//! })
//! .precision(Precision::Dd);
//!
//! let [roots] = root.call([&Array::new(Device::open("cpu")?, &[2], &[2.0, 27.0])?])?;
//! let roots = roots.to_vec::<DoubleDouble>()?;
//! assert_eq!(format!("{:.29}", roots[0]), "1.25992104989487316476721060728");
//! # Ok::<(), fieldsmith::kernel::Error>(())
//! ```
//!
//! # Tables, sums and complex numbers
//!
//! A polynomial at each point, and its greatest magnitude over all of them.
//!
//! ```
//! use fieldsmith::kernel::{Array, Complex, Device, Kernel, sum_over};
//!
//! let polynomial = Kernel::new("polynomial", |[z, weights]| {
//!     let [value] = sum_over(weights.length(0), |k| [weights.at([k]) * z.pow(k)]);
//!     [value, value.abs().greatest()]
//! })
//! .table(1);
//!
//! let cpu = Device::open("cpu")?;
//! let points = Array::new(cpu, &[2], &[Complex::new(0.0, 1.0), Complex::new(2.0, 0.0)])?;
//! let [values, greatest] = polynomial.call([&points, &Array::new(cpu, &[3], &[1.0, 0.0, 1.0])?])?;
//! assert!(values.to_vec::<Complex<f64>>()?[0].norm() < 1e-15);
//! assert!((greatest.to_vec::<f64>()?[0] - 5.0).abs() < 1e-14);
//! # Ok::<(), fieldsmith::kernel::Error>(())
//! ```

pub use fieldsmith_functions::typed::{
    Complex, Element, Input, Kernel, Stencil, constant, gradient, index, repeat, repeat_until, select, step,
    sum_over,
};
pub use fieldsmith_functions::{
    Array, Boundary, Device, DoubleDouble, Error, ErrorKind, Operand, Precision, Value,
};
