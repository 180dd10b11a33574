//! Stiffness matrices, from the Jacobian of the element routine at each quadrature point.
//!
//! The stage `moduli` differentiates a point's flux by ∂u/∂ξ, which folds in the geometry. What remains,
//! K(a i, b k) = Σ moduli(i d, k e) ∂N_a/∂ξ_d ∂N_b/∂ξ_e, has the same factors in every cell.

use std::array::from_fn;

use fieldsmith_device::DeviceArray;
use fieldsmith_formats::mesh::Shape;
use fieldsmith_kernel::map::{Staged, item, repeat, stage, variable, when};
use fieldsmith_kernel::{Matrix3, Value, Vector3, constant, gradient, jacobian, select};

use super::chain::{Chain, DISPLACEMENT, RATE};
use super::physics::Overshoot;
use super::{brick, physics};

/// The most blocks that one turn sums, whose entries should fit a GPU thread's registers.
const MOST_BLOCKS: usize = 7;

/// The chain's rates, if it has any, are the last step of Newton's method, whose [`Overshoot`] is left out.
pub fn trace(chain: &Chain, matrices: &DeviceArray) {
    let slopes = stage("gradient", chain.points, |point| {
        let vectors = [DISPLACEMENT].into_iter().chain(chain.has_rates.then_some(RATE));
        vectors.flat_map(|vector| chain.slopes(vector, point).to_vec()).collect()
    });
    let overshoot = |point: Value| {
        let gradient =
            |start: usize| chain.geometry(point).gradient(Matrix3::from_slice(&slopes.row(point)[start..]));
        chain.has_rates.then(|| Overshoot::new(gradient(0), gradient(9)))
    };
    // Each point's change of volume, and its derivative by ∂u/∂ξ.
    let swelling = chain.routines.kind.mean_dilatation.then(|| {
        stage("dilatation", chain.points, |point| {
            let geometry = chain.geometry(point);
            let (change, flux) = gradient(&slopes.row(point)[..9], |x| {
                let strain = physics::strain(geometry.gradient(Matrix3::from_slice(x)));
                geometry.volume * physics::dilatation(&strain)
            });
            [vec![overshoot(point).map_or(change, |over| change - geometry.volume * over.volume)], flux]
                .concat()
        })
    });
    let moduli = stage("moduli", chain.points, |point| {
        let (geometry, mean) = (chain.geometry(point), swelling.map(|swelling| chain.mean(swelling, 0)));
        let (_, moduli) = jacobian(&slopes.row(point)[..9], |x| {
            let gradient = geometry.gradient(Matrix3::from_slice(x));
            let stress = chain.medium().stress(&physics::strain(gradient), mean, overshoot(point));
            geometry.flux(physics::piola(gradient, &stress)).to_vec()
        });
        (0..9).flat_map(|row| moduli[row][row..].to_vec()).collect()
    });
    // The mean pressure adds K/V (∂v/∂u_a) ⊗ (∂v/∂u_b). Each of the two factors takes the root of K/V.
    let inflation = swelling.map(|swelling| {
        stage("inflation", chain.nodes, |node| {
            let rate = chain.integrate(node, |point, entry| swelling.at(point, 1 + entry));
            (rate * (chain.medium().bulk_modulus() / chain.volume()).sqrt()).0.into()
        })
    });
    match chain.routines.shape {
        Shape::Hex8 => brick::blocks(moduli, inflation, matrices),
        _ => blocks(chain, moduli, matrices),
    }
}

/// Where an entry of a symmetric matrix of some size lies in its upper triangle, row by row.
pub fn packed(size: usize, row: usize, column: usize) -> usize {
    let (low, high) = (row.min(column), row.max(column));
    low * size + high - low * (low + 1) / 2
}

/// The same, of a traced row and column.
pub fn traced_packed(size: i32, row: Value, column: Value) -> Value {
    let (low, high) = (row.min(column), row.max(column));
    low * size + high - (low * (low + 1)).quotient(2)
}

/// Each node is paired with itself and the half of the others that follow it around a circle, so that all turns
/// do the same work.
fn blocks(chain: &Chain, moduli: Staged, matrices: &DeviceArray) {
    let (nodes, parent) = (chain.nodes as i32, &chain.routines.parent);
    let partners = chain.nodes / 2 + 1;
    let shares = partners.div_ceil(MOST_BLOCKS);
    let span = partners.div_ceil(shares) as i32;
    stage("blocks", shares * chain.nodes, |turn| {
        let (a, first) = if shares == 1 {
            (turn, constant(0))
        } else {
            (turn.remainder(nodes), turn.quotient(nodes) * span)
        };
        let partner = |step: i32| {
            let b = a + first + step;
            select(b.lt(nodes), b, b - nodes)
        };
        let sums: Vec<[_; 9]> = (0..span).map(|_| from_fn(|_| variable(0.0))).collect();
        repeat(0, chain.points as i32, |point| {
            let slopes =
                |node: Value| Vector3::from_fn(|direction| parent.at(point, 3 * node + direction as i32));
            let of_a: [[Value; 9]; 3] = from_fn(|i| {
                from_fn(|column| {
                    Vector3::from_fn(|d| moduli.at(point, packed(9, 3 * i + d, column))).dot(slopes(a))
                })
            });
            for (step, block) in (0..).zip(&sums) {
                let of_b = slopes(partner(step));
                for (entry, sum) in block.iter().enumerate() {
                    let terms = (0..3).map(|e| of_a[entry / 3][3 * (entry % 3) + e] * of_b[e]);
                    sum.set(terms.fold(sum.get(), |sum, term| sum + term));
                }
            }
        });
        for (step, block) in (0..).zip(&sums) {
            let b = partner(step);
            let (column, is_upper) = (9 * traced_packed(nodes, a, b), a.le(b));
            let store = || {
                for (entry, sum) in (0..).zip(block) {
                    let transposed = 3 * (entry % 3) + entry / 3;
                    matrices.store(item(), column + select(is_upper, entry, transposed), sum.get());
                }
            };
            // Opposite nodes of the circle meet twice, and the last share may overshoot.
            if 2 * ((shares as i32 - 1) * span + step) < nodes {
                store();
            } else {
                let twice = 2 * (first + step);
                when(twice.lt(nodes) | (twice.equals(nodes) & is_upper), store);
            }
        }
        vec![]
    });
}
