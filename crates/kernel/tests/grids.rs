//! Programs with several grids: coarser ones, gathers, sums and routines.

use fieldsmith_kernel::{
    Axis, Grid, Interpreter, Precision, Program, Sample, Tracer, Type, constant, index, parity, step, sum,
};

#[test]
fn a_coarser_grid_takes_even_cells_and_fills_pairs() {
    let (program, (fine, coarse, routine)) = Program::trace(Grid::new(&[5]), Precision::F64, |t| {
        let (fine, space) = (t.field("fine"), t.coarser_space(Grid::new(&[3])));
        let coarse = t.on(space, |t| t.field("coarse"));
        let down = t.chain("down", |c| c.update(coarse, fine.here() + fine.along(Axis::X, 1)));
        let up =
            t.chain("up", |c| c.update(fine, coarse.along(Axis::X, -1) + parity(Axis::X).convert(Type::F64)));
        (fine, coarse, t.routine("both", &[down, up]))
    })
    .unwrap();
    let mut interpreter = Interpreter::new(&program);
    interpreter.fill_field(fine, |_, row| row.copy_from_slice(&[10.0, 20.0, 30.0, 40.0, 50.0]));
    interpreter.run_routine(routine);
    assert_eq!(interpreter.read_plane::<f64>(coarse, 0), [30.0, 70.0, 50.0]);
    assert_eq!(interpreter.read_plane::<f64>(fine, 0), [0.0, 31.0, 30.0, 71.0, 70.0]);
}

#[test]
fn items_sum_ragged_rows_of_gathered_cells() {
    let (program, (cells, totals, starts, chain)) = Program::trace(Grid::new(&[3, 2]), Precision::F64, |t| {
        let (cells, list, starts) =
            (t.field("cells"), t.space(Grid::new(&[3])), t.table_of("starts", Type::I32, 4, 1));
        t.on(list, |t| {
            let totals = t.field("totals");
            let chain = t.chain("add", |c| {
                let [start, end] = [0, 1].map(|next| starts.at(index(Axis::X) + next, 0));
                c.update(totals, sum(start, end, |number| cells.gather(number)));
            });
            (cells, totals, starts, chain)
        })
    })
    .unwrap();
    let mut interpreter = Interpreter::new(&program);
    interpreter
        .fill_field(cells, |[_, z], row| row.copy_from_slice(&[[1.0, 2.0, 4.0], [8.0, 16.0, 32.0]][z]));
    interpreter.write_table(starts, &[-1, 4, 4, 9]);
    interpreter.run(chain, 1);
    assert_eq!(interpreter.read_plane::<f64>(totals, 0), [15.0, 0.0, 48.0]);
}

#[test]
fn mistakes_with_grids_and_loops_name_their_cause() {
    let refusal = |describe: fn(&mut Tracer)| {
        Program::trace(Grid::new(&[8]), Precision::F32, describe).unwrap_err().to_string()
    };
    let third = refusal(|t| {
        t.coarser_space(Grid::new(&[3]));
    });
    assert!(third.contains("does not halve"), "{third}");
    let foreign = refusal(|t| {
        let (own, list) = (t.field("own"), t.space(Grid::new(&[8])));
        t.on(list, |t| t.chain("read", |c| c.update(own, 1.0)));
    });
    assert!(foreign.contains("can only be gathered"), "{foreign}");
    let escaped = refusal(|t| {
        let own = t.field("own");
        t.chain("leak", |c| {
            sum(0, 3, |counter| {
                c.update(own, counter.convert(Type::F32));
                constant(1.0)
            });
        });
    });
    assert!(escaped.contains("outside that sum"), "{escaped}");
    let counting = refusal(|t| {
        let own = t.field("own");
        let chain = t.chain("count", |c| c.update(own, step().convert(Type::F32)));
        t.routine("all", &[chain]);
    });
    assert!(counting.contains("cannot be in a routine"), "{counting}");
}
