//! Each number of a table is read from its own column.

use crate::Workspace;

const FORMULAS: &str = "input real x, y\noutput real f\nf = x + 10*y";

#[test]
fn other_columns_may_hold_anything() {
    for table in [
        "id\tx\ty\tw\n\t1\t2\t3",
        "id\tx\ty\tw\nrun 7\t1\t2\t",
        "id\tx\ty\tw\n7 7\t1\t2",
        "\tx\ty\n0\t1\t2",
        "id,x,y\nrun 1,1,2",
        "run id,x,y\n\"a, b\",1,2",
        "id,x,y\n\"two\nlines\",1,2",
        "id,x,y\nlook ! here,1,2",
        "id,x,y\n# 0,3,4\n#no, not, this\n#1,1,2",
        "x,y\n#3,4\n! 5,6\n1,2 ! a remark",
        "id x y\n\"run 1\"  1\t2",
        "# x y\n1, 2",
        "# x,y\n1 2",
    ] {
        let finished = Workspace::with_formulas(FORMULAS, table).evaluate("cpu", "f64");
        assert_eq!(finished.stdout, "f\n21.0\n", "{table}\n{}", finished.stderr);
    }
}

#[test]
fn a_missing_number_is_not_taken_from_the_next_column() {
    for (table, cause) in [
        ("id\tx\ty\tw\n7\t\t2\t3", "line 2, field 2"),
        ("id\tx\ty\tw\n7\t1\t\t3", "line 2, field 3"),
        ("x,y\n1,", "line 2, field 2"),
        ("x,y\n#N/A,2", "line 2, field 1"),
        ("id x y w\n1 2 3", "line 2: expected 4 fields"),
        ("id x y\nrun 7 1 2", "line 2: expected 3 fields"),
        ("id,x,y\n\"run,1,2", "line 2: a quote is never closed"),
    ] {
        Workspace::with_formulas(FORMULAS, table).evaluate("cpu", "f64").exits(2, &[cause]);
    }
}
