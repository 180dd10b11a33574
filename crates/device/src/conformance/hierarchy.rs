//! A random routine in the shape of a multigrid cycle: colours, transfers to a coarser grid and back, and a
//! list of items that sums over ragged rows of gathered cells.

use fastrand::Rng;
use fieldsmith_kernel::{
    Axis, Field, Grid, Reduction, Routine, Sample, Scalar, Table, Tracer, Type, Value, index, parity, select,
    sum,
};

use super::expression::{pick, wrapped};

/// The longest row of the list.
const ROW: usize = 5;

/// A routine that changes `state`, and the tables that it needs filled.
pub fn write(
    random: &mut Rng,
    t: &mut Tracer,
    (state, ty): (Field, Type),
) -> (Routine, Vec<(Table, Vec<Scalar>)>) {
    let fine = t.grid();
    let (coarser, items) = (t.coarser_space(halved(random, &fine)), pick(random, &[1, 37, 700, 2500]));
    let list = t.space(Grid::new(&[items]));
    let [restricted, relaxed] =
        t.on(coarser, |t| ["restricted", "relaxed"].map(|name| t.field_of(name, ty.element())));
    let item = t.on(list, |t| t.field_of("item", ty.element()));

    let mut starts = vec![0];
    (0..items).for_each(|item| starts.push(starts[item] + random.i32(0..=ROW as i32)));
    // Some lie outside the grid that they are used for.
    let numbers: Vec<_> = (0..=starts[items]).map(|_| random.i32(-2..fine.cells() as i32 + 2)).collect();
    let tables = [starts, numbers].map(|entries| {
        (t.table_of("rows", Type::I32, entries.len(), 1), entries.into_iter().map(Scalar::I32).collect())
    });
    let [starts, numbers] = [tables[0].0, tables[1].0];
    let totals = t.table_of("totals", ty, 1, 2);

    let descend = t.chain("descend", |c| {
        let colour = fine.axes().iter().map(|&axis| parity(axis)).reduce(|a, b| a ^ b);
        for wanted in 0..2 {
            let is_its_turn = colour.expect("a grid has an axis").equals(wanted);
            c.update(state, select(is_its_turn, blend(random, state, fine.axes(), 1), state.here()));
        }
        let across = c.stage("across", blend(random, state, &[Axis::X], 1));
        let filtered = c.stage("filtered", blend(random, across, fine.axes(), 1));
        c.update(restricted, blend(random, filtered, &fine.axes()[fine.axes().len() - 1..], 2));
    });
    let relax = t.on(coarser, |t| {
        t.chain("relax", |c| {
            let own = blend(random, relaxed, fine.axes(), 1) + restricted.here();
            c.update(relaxed, wrapped(own + item.gather(index(Axis::X) - 1)));
            c.reduce(totals, 0, Reduction::Max, relaxed.here() - 1.5);
        })
    });
    let collect = t.on(list, |t| {
        t.chain("collect", |c| {
            let row = index(Axis::X);
            let total = sum(starts.at(row, 0), starts.at(row + 1, 0), |k| {
                let (near, shared) =
                    (sum(0, k & 3, |j| item.gather(j + row)), sum(0, 2, |j| relaxed.gather(j)));
                state.gather(numbers.at(k, 0).convert(Type::I64)) + (near + shared) * 0.2
            });
            c.update(item, wrapped(total * (0.5 / ROW as f64) + item.here() * 0.3 + 0.37));
            c.reduce(totals, 1, Reduction::Sum, item.here() + 1.5);
        })
    });
    let ascend = t.chain("ascend", |c| {
        let spread = c.stage("spread", blend(random, relaxed, fine.axes(), 2));
        let gathered = item.gather(index(Axis::X)) * totals.at(0, 0) * 0.3;
        c.update(state, wrapped(state.here() + blend(random, spread, fine.axes(), 1) + gathered));
    });
    (t.routine("cycle", &[descend, relax, collect, relax, collect, relax, ascend]), tables.into())
}

/// Most axes are halved, rounding either way.
fn halved(random: &mut Rng, fine: &Grid) -> Grid {
    let halve = |axis: &Axis| {
        let extent = fine.extents()[axis.index()];
        pick(random, &[extent, extent / 2, extent / 2, extent.div_ceil(2), extent.div_ceil(2)]).max(1)
    };
    let coarse = Grid::new(&fine.axes().iter().map(halve).collect::<Vec<_>>());
    Axis::ALL.into_iter().filter(|&axis| fine.is_periodic(axis)).fold(coarse, Grid::periodic)
}

/// Three neighbours, weighted so that the result stays between -1 and 1.
fn blend(random: &mut Rng, source: impl Sample, axes: &[Axis], reach: i32) -> Value {
    let mut term = || {
        let offset = Axis::ALL.map(|axis| if axes.contains(&axis) { random.i32(-reach..=reach) } else { 0 });
        source.at(offset) * (0.2 + 0.1 * random.f64())
    };
    term() - term() + term() + 0.09
}
