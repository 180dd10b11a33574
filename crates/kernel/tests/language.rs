//! The interpreter is the reference for every device, so it is checked here against answers worked by hand.

use fieldsmith_kernel::{
    Axis, ChainTracer, Element, Field, Grid, Interpreter, Op, Precision, Program, Reduction, Sample, Type,
    Value, index, select, step,
};

/// One row of f32 after one run of `u = update(u)`.
fn apply(grid: Grid, input: &[f32], update: impl FnOnce(&mut ChainTracer, Field) -> Value) -> Vec<f32> {
    let (program, (u, chain)) = Program::trace(grid, Precision::F32, |t| {
        let u = t.field("u");
        let chain = t.chain("apply", |c| {
            let value = update(c, u);
            c.update(u, value);
        });
        (u, chain)
    })
    .unwrap();
    let mut interpreter = Interpreter::new(&program);
    interpreter.fill_field(u, |_, row| row.copy_from_slice(input));
    interpreter.run(chain, 1);
    interpreter.read_plane(u, 0)
}

fn refusal(describe: impl FnOnce(&mut ChainTracer, [Field; 3])) -> String {
    let traced = Program::trace(Grid::new(&[4, 4]), Precision::F32, |t| {
        let region = t.boxes(&[t.grid().whole()]);
        let fields = [t.field("u"), t.field_of("label", Element::U8), t.confined_field("psi", region)];
        t.chain("bad", |c| describe(c, fields));
    });
    traced.unwrap_err().to_string()
}

#[test]
fn stages_read_as_zero_beyond_the_grid_unless_it_is_periodic() {
    let shift = |c: &mut ChainTracer, u: Field| c.stage("raised", u.here() + 10.0).along(Axis::X, 1);
    assert_eq!(apply(Grid::new(&[3]), &[1.0, 2.0, 3.0], shift), [12.0, 13.0, 0.0]);
    assert_eq!(apply(Grid::new(&[3]).periodic(Axis::X), &[1.0, 2.0, 3.0], shift), [12.0, 13.0, 11.0]);
}

#[test]
fn reads_after_an_update_see_the_new_version() {
    let result = apply(Grid::new(&[2]), &[1.0, 2.0], |c, u| {
        let before = u.here();
        c.update(u, before * 10.0);
        u.along(Axis::X, -1) + before
    });
    assert_eq!(result, [1.0, 12.0]);
}

#[test]
fn a_product_and_a_sum_are_rounded_once() {
    // (1 + 2^-12)^2 = 1 + 2^-11 + 2^-24, whose last term a rounded product loses.
    let (x, square) = (1.0 + 2f32.powi(-12), 1.0 + 2f64.powi(-11));
    assert_eq!(apply(Grid::new(&[1]), &[x], |_, u| u.here() * u.here() - square), [2f32.powi(-24)]);
    assert_eq!(apply(Grid::new(&[1]), &[x], |_, u| square - u.here() * u.here()), [-2f32.powi(-24)]);
}

#[test]
fn simplification_keeps_the_sign_of_zero_and_not_a_number() {
    assert_eq!(apply(Grid::new(&[1]), &[-0.0], |_, u| u.here() + 0.0)[0].to_bits(), 0);
    assert!(apply(Grid::new(&[1]), &[f32::INFINITY], |_, u| u.here() * 0.0)[0].is_nan());
}

#[test]
fn equal_expressions_are_one_node_and_neutral_operations_none() {
    let (program, chain) = Program::trace(Grid::new(&[2]), Precision::F64, |t| {
        let u = t.field("u");
        t.chain("c", |c| c.update(u, (-(-u.here()) * 1.0 - 0.0).sqrt() / u.here().sqrt()))
    })
    .unwrap();
    let operations = program[chain].graph.nodes().filter(|(_, node)| !matches!(node.op, Op::Read(..)));
    assert_eq!(operations.count(), 2, "one root and one division");
}

#[test]
fn points_drive_and_record_through_tables() {
    let (program, (u, signal, trace, chain)) = Program::trace(Grid::new(&[3, 2]), Precision::F64, |t| {
        let (u, signal, trace) = (t.field("u"), t.table("signal", 2, 1), t.table("trace", 5, 1));
        let points = t.points("points", &[[2, 0, 1], [0, 0, 0]]);
        let chain = t.chain("step", |c| {
            let strength = (points.number() + 1).convert(Type::F64);
            c.update(u, points.region.select(u.here() + strength * signal.at(step(), 0), u.here()));
            c.scatter(trace, 0, points.region, 2 * step() + points.number(), u.here());
        });
        (u, signal, trace, chain)
    })
    .unwrap();
    let mut interpreter = Interpreter::new(&program);
    interpreter.write_table(signal, &[1.0, 10.0]);
    interpreter.run(chain, 3);
    // The third step reads past the signal, and its second entry falls past the trace.
    assert_eq!(interpreter.read_table::<f64>(trace), [1.0, 2.0, 11.0, 22.0, 11.0]);
    assert_eq!(interpreter.read_plane::<f64>(u, 1), [0.0, 0.0, 11.0]);
}

#[test]
fn sums_run_along_z_and_then_in_pairs() {
    let (program, (u, totals, chain)) = Program::trace(Grid::new(&[4, 2]), Precision::F32, |t| {
        let (u, totals) = (t.field("u"), t.table("totals", 1, 2));
        let chain = t.chain("sum", |c| {
            c.reduce(totals, 0, Reduction::Sum, u.here());
            c.reduce(totals, 1, Reduction::Min, select(index(Axis::X).gt(1), u.here(), 9.0));
        });
        (u, totals, chain)
    })
    .unwrap();
    // Columns give 2^24, 0, 1, 1. In pairs the ones meet first and survive; one by one each would be lost.
    let rows = [[2f32.powi(24), 3.0, 0.5, 0.25], [0.0, -3.0, 0.5, 0.75]];
    let mut interpreter = Interpreter::new(&program);
    interpreter.fill_field(u, |[_, z], row| row.copy_from_slice(&rows[z]));
    interpreter.run(chain, 1);
    assert_eq!(interpreter.read_table::<f32>(totals), [2f32.powi(24) + 2.0, 0.25]);
}

#[test]
fn mistakes_are_errors_that_name_their_cause() {
    let cases = [
        (refusal(|c, [u, label, _]| c.update(u, u.here() + label.here())), "use `convert`"),
        (refusal(|c, [u, ..]| c.update(u, u.along(Axis::Y, 1))), "no y axis"),
        (refusal(|c, [u, ..]| c.update(u, u.along(Axis::X, 33))), "more than 32"),
        (refusal(|c, [u, _, psi]| c.update(u, psi.along(Axis::X, 1))), "confined field `psi`"),
        (refusal(|c, [_, label, _]| c.update(label, 1)), "is an index"),
    ];
    for (message, cause) in cases {
        assert!(message.starts_with("in chain `bad`") && message.contains(cause), "{message}");
    }
}

#[test]
fn names_cannot_carry_code() {
    let (program, field) =
        Program::trace(Grid::new(&[1]), Precision::F32, |t| t.field("1; */ Système()\n#x")).unwrap();
    assert_eq!(program[field].name, "v1_syst_me_x");
}
