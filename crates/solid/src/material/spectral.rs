//! Functions of the eigenvalues of a symmetric tensor. An eigensolver has no derivative where eigenvalues
//! repeat, as they do at rest, but such functions have: they get a rule of their own.

use std::array::from_fn;

use fieldsmith_kernel::map::{repeat, variable};
use fieldsmith_kernel::{Value, constant, gradient, select, tangent};

use super::strain::{Symmetric, VOIGT};

/// Jacobi's method converges quadratically, and on three rows is at rounding after four.
const SWEEPS: i32 = 5;

/// Below this gap, a divided difference loses more to rounding than its limit loses to truncation.
const CLOSE: f64 = 1e-5;

/// Σ f(eigenvalue), with its first and second derivatives. The eigenvalues must exceed −1.
pub fn sum_over_eigenvalues(tensor: Symmetric, f: impl Fn(Value) -> Value) -> Value {
    let (values, vectors) = eigensystem(tensor);
    let derivatives = values.map(|value| {
        let (found, rates) = tangent(&[value], &[constant(1.0)], |x| {
            let (value, slope) = gradient(x, |x| f(x[0]));
            vec![value, slope[0]]
        });
        [found[0], found[1], rates[1]]
    });
    let [first, second] = [1, 2].map(|order| derivatives.map(|of_one| of_one[order]));

    // The rate at which each entry, in the basis of the eigenvectors, grows with each of the tensor's.
    let turned: [[Value; 6]; 6] = VOIGT.map(|(a, b)| {
        VOIGT.map(|(i, j)| match i == j {
            true => vectors[i][a] * vectors[i][b],
            false => vectors[i][a] * vectors[j][b] + vectors[j][a] * vectors[i][b],
        })
    });
    // In that basis the second derivative is diagonal (Daleckii and Krein).
    let curvature = VOIGT.map(|(a, b)| {
        if a == b {
            return second[a];
        }
        let gap = values[a] - values[b];
        let is_close = gap.abs().lt(CLOSE * (1.0 + values[a]));
        select(is_close, second[a] + second[b], 2.0 * (first[a] - first[b]) / select(is_close, 1.0, gap))
    });
    let hessian = |k: usize, l: usize| -> Value {
        (0..6).map(|m| curvature[m] * turned[m][k.min(l)] * turned[m][k.max(l)]).sum()
    };
    let slope = |k: usize| {
        let slope: Value = (0..3).map(|a| first[a] * turned[a][k]).sum();
        slope.with_slopes(&from_fn::<_, 6, _>(|l| (tensor.0[l], hessian(k, l))))
    };
    let total: Value = derivatives.iter().map(|of_one| of_one[0]).sum();
    total.with_slopes(&from_fn::<_, 6, _>(|k| (tensor.0[k], slope(k))))
}

/// The eigenvalues, and the eigenvectors as columns, by cyclic Jacobi rotations.
fn eigensystem(tensor: Symmetric) -> ([Value; 3], [[Value; 3]; 3]) {
    let entries = tensor.0.map(variable);
    let basis: [[_; 3]; 3] = from_fn(|i| from_fn(|j| variable(constant(f64::from(i == j)))));
    repeat(0, SWEEPS, |_| {
        let mut a = Symmetric(from_fn(|k| entries[k].get())).rows();
        let mut vectors: [[Value; 3]; 3] = from_fn(|i| from_fn(|j| basis[i][j].get()));
        for (p, q, r) in [(0, 1, 2), (1, 2, 0), (0, 2, 1)] {
            let half_gap = 0.5 * (a[q][q] - a[p][p]);
            let root = (half_gap * half_gap + a[p][q] * a[p][q]).sqrt();
            let divisor = half_gap + select(half_gap.lt(0.0), -root, root);
            let tan = select(root.gt(0.0), a[p][q] / divisor, 0.0);
            let cos = 1.0 / (1.0 + tan * tan).sqrt();
            let turn = |x: Value, y: Value| (cos * (x - tan * y), cos * (y + tan * x));
            (a[p][p], a[q][q]) = (a[p][p] - tan * a[p][q], a[q][q] + tan * a[p][q]);
            (a[r][p], a[r][q]) = turn(a[r][p], a[r][q]);
            (a[p][r], a[q][r], a[p][q], a[q][p]) = (a[r][p], a[r][q], constant(0.0), constant(0.0));
            vectors.iter_mut().for_each(|row| (row[p], row[q]) = turn(row[p], row[q]));
        }
        entries.iter().zip(VOIGT).for_each(|(entry, (i, j))| entry.set(a[i][j]));
        basis.as_flattened().iter().zip(vectors.as_flattened()).for_each(|(entry, &value)| entry.set(value));
    });
    (from_fn(|k| entries[k].get()), from_fn(|i| from_fn(|j| basis[i][j].get())))
}
