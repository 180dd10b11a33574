//! Differentiation: a table of rules, applied forwards or backwards through a graph.
//!
//! A node that does not depend on the input has no derivative at all, rather than one of zero, so it costs
//! nothing and its infinities stay out of the result. Jumps count for nothing: a selection differentiates its
//! branches, and `floor` is flat.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::f64::consts::FRAC_2_SQRT_PI;

use crate::algebra::Algebra;
use crate::arithmetic::{BinaryOp, UnaryOp};
use crate::double::DoubleDouble;
use crate::function::Function;
use crate::graph::{Graph, NodeId, Op};

/// Adds the derivative of the real `value` by the real `input`, which is any node of the graph. All that does
/// not depend on `input` is held fixed.
pub fn derivative(graph: &mut Graph, value: NodeId, input: NodeId) -> NodeId {
    derivative_with(graph, value, input, |_, _, _| None)
}

/// A rule that comes before the table: an operation's rate of change, from that of its first operand.
type OwnRule = fn(&mut Algebra<'_>, Op, NodeId) -> Option<NodeId>;

/// [`derivative`], with other rules for some operations.
pub(crate) fn derivative_with(graph: &mut Graph, value: NodeId, input: NodeId, own: OwnRule) -> NodeId {
    let one = Algebra { real: graph[input].ty, graph }.number(1.0);
    tangents_with(graph, &[value], &[(input, one)], own)[0]
}

/// The rates of some values, given those of some inputs.
pub(crate) fn tangents(graph: &mut Graph, values: &[NodeId], seeds: &[(NodeId, NodeId)]) -> Vec<NodeId> {
    tangents_with(graph, values, seeds, |_, _, _| None)
}

fn tangents_with(
    graph: &mut Graph,
    values: &[NodeId],
    seeds: &[(NodeId, NodeId)],
    own: OwnRule,
) -> Vec<NodeId> {
    let mut rates: HashMap<NodeId, NodeId> = seeds.iter().copied().collect();
    for node in graph.reachable(values.iter().copied()) {
        let (op, real) = (graph[node].op, graph[node].ty);
        let varies = op.varying_operands().any(|operand| rates.contains_key(&operand));
        if real.is_real() && varies && !rates.contains_key(&node) {
            let mut algebra = Algebra { graph, real };
            let known = |operand: NodeId| rates.get(&operand).copied();
            let rate = op.operands().next().and_then(known).and_then(|first| own(&mut algebra, op, first));
            let rate = rate.unwrap_or_else(|| rule(&mut algebra, node, known));
            if algebra.as_number(rate) != Some(0.0) {
                rates.insert(node, rate);
            }
        }
    }
    values.iter().map(|&value| known_or_zero(graph, &rates, value)).collect()
}

/// The derivatives of one value by some inputs; none if they would pass through a loop.
pub(crate) fn adjoints(graph: &mut Graph, value: NodeId, inputs: &[NodeId]) -> Option<Vec<NodeId>> {
    let (mut varying, mut path) = (HashSet::<NodeId>::from_iter(inputs.iter().copied()), Vec::new());
    for node in graph.reachable([value]) {
        let varies = graph[node].op.varying_operands().any(|operand| varying.contains(&operand));
        if graph[node].ty.is_real() && varies && varying.insert(node) {
            path.push(node);
        }
    }
    let mut adjoints = HashMap::from([(value, Algebra { real: graph[value].ty, graph }.number(1.0))]);
    for node in path.into_iter().rev() {
        let Some(&adjoint) = adjoints.get(&node) else { continue };
        let op = graph[node].op;
        for operand in
            op.varying_operands().filter(|operand| varying.contains(operand)).collect::<BTreeSet<_>>()
        {
            let before = known_or_zero(graph, &adjoints, operand);
            let mut algebra = Algebra { real: graph[operand].ty, graph };
            // A rule is linear in each rate, so the same one carries an adjoint back to that operand.
            let share = match op {
                Op::Sum { .. } => return None,
                Op::Convert(_) => algebra.graph.add(Op::Convert(adjoint), algebra.real),
                _ => rule(&mut algebra, node, |other| (other == operand).then_some(adjoint)),
            };
            adjoints.insert(operand, algebra.add(before, share));
        }
    }
    Some(inputs.iter().map(|&input| known_or_zero(graph, &adjoints, input)).collect())
}

fn known_or_zero(graph: &mut Graph, known: &HashMap<NodeId, NodeId>, node: NodeId) -> NodeId {
    known.get(&node).copied().unwrap_or_else(|| Algebra { real: graph[node].ty, graph }.number(0.0))
}

/// The rate of change of `node`, from those of its operands.
fn rule(algebra: &mut Algebra<'_>, node: NodeId, known: impl Fn(NodeId) -> Option<NodeId>) -> NodeId {
    let zero = algebra.number(0.0);
    let rate = |operand| known(operand).unwrap_or(zero);
    let product_rule = |algebra: &mut Algebra<'_>, a, b| {
        let terms = (algebra.multiply(rate(a), b), algebra.multiply(a, rate(b)));
        algebra.add(terms.0, terms.1)
    };
    match algebra.graph[node].op {
        Op::Unary(UnaryOp::Negate, a) => algebra.negate(rate(a)),
        Op::Unary(op, a) => {
            let slope = slope(algebra, op, a, node);
            algebra.multiply(slope, rate(a))
        }
        Op::Binary(op @ (BinaryOp::Add | BinaryOp::Subtract), a, b) => algebra.binary(op, rate(a), rate(b)),
        Op::Binary(BinaryOp::Multiply, a, b) => product_rule(algebra, a, b),
        // (a' - (a / b) b') / b, with one division for all directions.
        Op::Binary(BinaryOp::Divide, a, b) => {
            let change = algebra.multiply(node, rate(b));
            let numerator = algebra.subtract(rate(a), change);
            let reciprocal = algebra.reciprocal(b);
            algebra.multiply(numerator, reciprocal)
        }
        // b a^(b - 1) a' + a^b log(a) b', whose second term vanishes with a^b.
        Op::Binary(BinaryOp::Power, a, b) => {
            let lowered = algebra.shift(-1.0, b);
            let lowered = algebra.power(a, lowered);
            let by_base = algebra.multiply(b, lowered);
            let logarithm = algebra.call(Function::Log, a);
            let by_exponent = algebra.multiply(node, logarithm);
            let vanishes = algebra.binary(BinaryOp::Equal, node, zero);
            let by_exponent = algebra.select(vanishes, zero, by_exponent);
            let terms = (algebra.multiply(by_base, rate(a)), algebra.multiply(by_exponent, rate(b)));
            algebra.add(terms.0, terms.1)
        }
        // (x y' - y x') / (x² + y²)
        Op::Binary(BinaryOp::Atan2, y, x) => {
            let terms = (algebra.multiply(x, rate(y)), algebra.multiply(y, rate(x)));
            let (turn, squares) = (algebra.subtract(terms.0, terms.1), algebra.sum_of_squares(x, y));
            algebra.divide(turn, squares)
        }
        Op::MultiplyAdd(a, b, c) => {
            let product = product_rule(algebra, a, b);
            algebra.add(product, rate(c))
        }
        Op::Select(condition, a, b) => algebra.select(condition, rate(a), rate(b)),
        Op::Sum { depth, start, end, term } => {
            algebra.graph.add(Op::Sum { depth, start, end, term: rate(term) }, algebra.real)
        }
        Op::Convert(a) => algebra.graph.add(Op::Convert(rate(a)), algebra.real),
        Op::Marked(_, a) => rate(a),
        Op::Sloped { value, input, slope } => {
            let term = algebra.multiply(slope, rate(input));
            algebra.add(rate(value), term)
        }
        other => unreachable!("{other:?} does not make a real from reals"),
    }
}

/// The derivative of a function at `a`, where its value is `value`.
fn slope(algebra: &mut Algebra<'_>, op: UnaryOp, a: NodeId, value: NodeId) -> NodeId {
    use Function::*;
    let one = algebra.number(1.0);
    // (1 - a)(1 + a) keeps its digits near the ends, where 1 - a² does not.
    let one_minus_square = |algebra: &mut Algebra<'_>| {
        let factors = (algebra.subtract(one, a), algebra.add(one, a));
        algebra.multiply(factors.0, factors.1)
    };
    let over_root = |algebra: &mut Algebra<'_>, numerator: f64, square: NodeId| {
        let (numerator, root) = (algebra.number(numerator), algebra.unary(UnaryOp::Sqrt, square));
        algebra.divide(numerator, root)
    };
    let over = |algebra: &mut Algebra<'_>, numerator: f64, denominator: NodeId| {
        let numerator = algebra.number(numerator);
        algebra.divide(numerator, denominator)
    };
    let function = match op {
        UnaryOp::Abs => return algebra.sign(a),
        UnaryOp::Sqrt => return over(algebra, 0.5, value),
        UnaryOp::Function(function) => function,
        UnaryOp::Negate | UnaryOp::Not => unreachable!("{op:?} is not a function of a real"),
    };
    match function {
        Exp => value,
        ExpMinusOne => algebra.call(Exp, a),
        Log => over(algebra, 1.0, a),
        Log2 | Log10 => {
            let factor =
                algebra.number(if function == Log2 { DoubleDouble::LOG2_E } else { DoubleDouble::LOG10_E });
            algebra.divide(factor, a)
        }
        LogOnePlus => {
            let argument = algebra.add(one, a);
            over(algebra, 1.0, argument)
        }
        Cbrt => {
            let square = algebra.multiply(value, value);
            let third = algebra.number(DoubleDouble::ONE / 3.0);
            algebra.divide(third, square)
        }
        Sin => algebra.call(Cos, a),
        Cos => {
            let sine = algebra.call(Sin, a);
            algebra.negate(sine)
        }
        Tan => algebra.sum_of_squares(one, value),
        Asin | Acos => {
            let square = one_minus_square(algebra);
            over_root(algebra, if function == Asin { 1.0 } else { -1.0 }, square)
        }
        Atan => {
            let squares = algebra.sum_of_squares(one, a);
            over(algebra, 1.0, squares)
        }
        Sinh => algebra.call(Cosh, a),
        Cosh => algebra.call(Sinh, a),
        // 1 - tanh² stays finite, at every order, where cosh overflows.
        Tanh => {
            let square = algebra.multiply(value, value);
            algebra.subtract(one, square)
        }
        Asinh => {
            let squares = algebra.sum_of_squares(one, a);
            over_root(algebra, 1.0, squares)
        }
        Acosh => {
            let negative = one_minus_square(algebra);
            let square = algebra.negate(negative);
            over_root(algebra, 1.0, square)
        }
        Atanh => {
            let denominator = one_minus_square(algebra);
            over(algebra, 1.0, denominator)
        }
        Erf | Erfc => {
            let square = algebra.multiply(a, a);
            let exponent = algebra.negate(square);
            let bell = algebra.call(Exp, exponent);
            algebra.scale(if function == Erf { FRAC_2_SQRT_PI } else { -FRAC_2_SQRT_PI }, bell)
        }
        Floor | Ceil | Trunc | Round => algebra.number(0.0),
    }
}
