//! Where the words of a sheet differ from those of a single formula: exact numbers, `I`, sums, products and powers.

use std::ops::Range;

use super::complex::Part;
use super::ledger::Constant;
use super::{Domain, Ledger};
use crate::arithmetic::{BinaryOp, UnaryOp};
use crate::complex::Complex;
use crate::double::DoubleDouble;
use crate::formula::builtins::Builtin;
use crate::formula::error::{FormulaError, quoted};
use crate::formula::parser::{Parsed, Parser};
use crate::formula::tokens::Kind;
use crate::function::Function;
use crate::graph::{NodeId, Op};
use crate::types::{Precision, Type};

/// Whole and half powers up to this are products.
const LARGEST_MULTIPLIED_POWER: f64 = 1024.0;

/// The terms of a sum that are added from left to right.
const SERIAL_TERMS: usize = 32;

const ONE: Constant = Complex::new(DoubleDouble::ONE, DoubleDouble::ZERO);

impl Parser<'_> {
    pub(super) fn ledger(&mut self) -> &mut Ledger {
        self.scope.ledger.as_mut().expect("a sheet is being parsed")
    }

    fn constant(&self, node: NodeId) -> Option<Constant> {
        self.scope.ledger.as_ref()?.constant(&self.scope.graph, node)
    }

    fn number(&mut self, value: Constant) -> NodeId {
        let ledger = self.scope.ledger.as_mut().expect("a sheet is being parsed");
        ledger.number(&mut self.scope.graph, value, Type::Dd)
    }

    fn part(&mut self, part: Part, operand: NodeId) -> NodeId {
        self.scope.graph.add(part.of(operand), Type::Dd)
    }

    /// All the digits of the number just read, which Python's `j` makes imaginary.
    pub(in crate::formula) fn exact_number(&mut self, rounded: f64, span: Range<usize>) -> NodeId {
        let text = self.text[span.clone()].trim_end_matches(['f', 'F', 'l', 'L']);
        let is_exact = text.len() <= 15 && text.bytes().all(|byte| byte.is_ascii_digit());
        let digits = (!is_exact).then(|| text.replace(['d', 'D'], "e").parse().ok()).flatten();
        let value: DoubleDouble = digits.unwrap_or(rounded.into());
        if self.ahead(0) == Kind::Name("j") && self.gap().is_empty() {
            self.advance();
            return self.number(Complex::imaginary(value));
        }
        self.number(value.into())
    }

    pub(in crate::formula) fn sheet_constant(&mut self, name: &str, span: &Range<usize>) -> Option<NodeId> {
        if name == "E" {
            self.ledger().first_euler.get_or_insert_with(|| span.clone());
        }
        (name == "I").then(|| self.number(ONE.times_i()))
    }

    pub(in crate::formula) fn sheet_operator(
        &mut self,
        symbol: &str,
        a: NodeId,
        b: NodeId,
    ) -> Option<NodeId> {
        match symbol {
            "*" => self.gathered(BinaryOp::Multiply, a, b),
            "/" => self.gathered(BinaryOp::Divide, a, b),
            "^" => Some(self.power(a, b)),
            _ => None,
        }
    }

    /// The rest of a sum, from after its first sign. Groups of terms are joined in pairs, so that the error of a long
    /// sum hardly grows with its length.
    pub(in crate::formula) fn sheet_sum(
        &mut self,
        first: NodeId,
        mut sign: &str,
        mut span: Range<usize>,
    ) -> Parsed {
        let (mut value, mut groups) = (first, Vec::new());
        for count in 1_usize.. {
            if count.is_multiple_of(SERIAL_TERMS) {
                let equals =
                    groups.split_off(groups.len() - (count / SERIAL_TERMS).trailing_zeros() as usize);
                groups.push(self.joined(equals, value, &span)?);
                value = self.algebra().number(0.0);
            }
            let term = self.term()?;
            value = self.operate(sign, value, term);
            value = self.checked(value, span.clone())?;
            let Kind::Symbol(next @ ("+" | "-")) = self.ahead(0) else { break };
            (sign, span) = (next, self.advance().span);
        }
        self.joined(groups, value, &span)
    }

    fn joined(&mut self, groups: Vec<NodeId>, last: NodeId, span: &Range<usize>) -> Parsed {
        groups.into_iter().try_rfold(last, |rest, group| {
            let sum = self.operate("+", group, rest);
            self.checked(sum, span.clone())
        })
    }

    /// A value as a constant times the rest, if there is a rest.
    fn factors(&mut self, value: NodeId) -> (Constant, Option<NodeId>) {
        if let Some(constant) = self.constant(value) {
            return (constant, None);
        }
        let op = self.scope.graph[value].op;
        let split = match op {
            _ if self.ledger().named.contains(&value) => None,
            Op::Unary(UnaryOp::Negate, rest) => Some((-ONE, rest)),
            Op::Binary(BinaryOp::Multiply, a, b) => {
                [(a, b), (b, a)].into_iter().find_map(|(factor, rest)| Some((self.constant(factor)?, rest)))
            }
            _ => None,
        };
        split.map_or((ONE, Some(value)), |(factor, rest)| (factor, Some(rest)))
    }

    /// A product or quotient with one constant, applied last: `3*x*y/7` and `5*x*y` then share `x*y`, and neither
    /// divides. Nothing, where the plain operation is as good.
    fn gathered(&mut self, op: BinaryOp, a: NodeId, b: NodeId) -> Option<NodeId> {
        let ((left, left_rest), (right, right_rest)) = (self.factors(a), self.factors(b));
        let factor = if op == BinaryOp::Multiply { left * right } else { left / right };
        // A factor that leaves the range, or loses digits at its end, stays apart.
        let range = if self.ledger().precision == Precision::F32 { 1e-37..1e38 } else { 1e-280..1e280 };
        if !range.contains(&(factor.re.hi.abs() + factor.im.hi.abs())) {
            return None;
        }
        let rest = match (op, left_rest, right_rest) {
            (_, Some(a), Some(b)) => self.algebra().binary(op, a, b),
            (BinaryOp::Multiply, Some(rest), None) | (BinaryOp::Multiply, None, Some(rest)) => rest,
            // `x/49` is exact where it is whole, and a product with 1/49 is not.
            (_, Some(rest), None) if left != ONE && left != -ONE || right.im != 0.0 => rest,
            _ => return None,
        };
        let factor = self.number(factor);
        Some(self.algebra().multiply(factor, rest))
    }

    fn power(&mut self, base: NodeId, exponent: NodeId) -> NodeId {
        let halves = self.constant(exponent).filter(|number| number.im == 0.0).map(|number| number.re * 2.0);
        let is_small = |halves: &DoubleDouble| halves.abs() <= 2.0 * LARGEST_MULTIPLIED_POWER;
        match halves
            .filter(|halves| *halves == halves.floor() && is_small(halves))
            .map(|halves| halves.hi as i32)
        {
            Some(halves) if halves % 2 == 0 => self.algebra().whole_power(base, halves / 2),
            Some(halves) => {
                let root = self.on_any_branch(&[base], |parser, operands| {
                    parser.algebra().unary(UnaryOp::Sqrt, operands[0])
                });
                let mut algebra = self.algebra();
                let whole = algebra.whole_power(base, halves.abs() / 2);
                let power = algebra.multiply(whole, root);
                if halves < 0 { algebra.reciprocal(power) } else { power }
            }
            None if self.constant(base) == Some(DoubleDouble::E.into()) => {
                self.algebra().call(Function::Exp, exponent)
            }
            None => self.on_any_branch(&[base, exponent], |parser, operands| {
                parser.algebra().binary(BinaryOp::Power, operands[0], operands[1])
            }),
        }
    }

    pub(in crate::formula) fn sheet_function(
        &mut self,
        name: &str,
        builtin: Builtin,
        arguments: &[NodeId],
    ) -> NodeId {
        let first = arguments[0];
        let may_be_complex = self.ledger().may_be_complex(first);
        let is_nonzero_constant = self.constant(first).is_some_and(|z| z.re != 0.0 || z.im != 0.0);
        match builtin {
            Builtin::Part(part) if may_be_complex => self.part(part, first),
            Builtin::Complex => {
                let unit = self.number(ONE.times_i());
                let imaginary = self.algebra().multiply(unit, arguments[1]);
                self.algebra().add(first, imaginary)
            }
            Builtin::Sign if may_be_complex && name == "csgn" => {
                let [re, im] = [Part::Re, Part::Im].map(|part| self.part(part, first));
                let side = self.select(re, re, im);
                self.algebra().sign(side)
            }
            Builtin::Sign if may_be_complex => self.part(Part::Sign, first),
            // These both compare their arguments and pass them on, and the two must be the same reals.
            Builtin::Min | Builtin::Max | Builtin::Heaviside | Builtin::CopySign => {
                let reals: Vec<_> = arguments.iter().map(|&argument| self.kept_real(argument)).collect();
                builtin.apply(&mut self.algebra(), &reals)
            }
            Builtin::OfReciprocal(function @ (Function::Atan | Function::Atanh)) if !is_nonzero_constant => {
                self.on_any_branch(arguments, |parser, operands| {
                    parser.inverse_cotangent(function, operands[0])
                })
            }
            _ => self.on_any_branch(arguments, |parser, arguments| {
                builtin.apply(&mut parser.algebra(), arguments)
            }),
        }
    }

    fn kept_real(&mut self, value: NodeId) -> NodeId {
        let may_widen = self.ledger().domain(value) == Domain::Real && self.ledger().may_be_complex(value);
        if may_widen { self.part(Part::Narrow, value) } else { value }
    }

    /// `atan` or `atanh` of 1/a. At zero it is π/2 - atan(a) or iπ/2 + atanh(a), which have its derivatives too.
    fn inverse_cotangent(&mut self, function: Function, a: NodeId) -> NodeId {
        let mut algebra = self.algebra();
        let (zero, quarter_turn) = (algebra.number(0.0), algebra.number(DoubleDouble::FRAC_PI_2));
        let (is_zero, reciprocal) = (algebra.binary(BinaryOp::Equal, a, zero), algebra.reciprocal(a));
        let argument = algebra.select(is_zero, a, reciprocal);
        let value = algebra.call(function, argument);
        if function == Function::Atan {
            let at_zero = algebra.subtract(quarter_turn, value);
            return algebra.select(is_zero, at_zero, value);
        }
        // As a root, i does not keep the function out of a real output.
        let minus_one = algebra.number(-1.0);
        let square = algebra.select(is_zero, minus_one, zero);
        let unit = algebra.unary(UnaryOp::Sqrt, square);
        let offset = algebra.multiply(quarter_turn, unit);
        algebra.add(value, offset)
    }

    /// A function of real constants that has no real value, such as `sqrt(-2)`, takes its complex one.
    fn on_any_branch(
        &mut self,
        arguments: &[NodeId],
        apply: impl Fn(&mut Self, &[NodeId]) -> NodeId,
    ) -> NodeId {
        let value = apply(self, arguments);
        let is_nan = |node| self.constant(node).is_some_and(|constant| constant.re.is_nan());
        if !is_nan(value) || arguments.iter().any(|&argument| is_nan(argument)) {
            return value;
        }
        let widened: Vec<_> = arguments.iter().map(|&argument| self.part(Part::Widen, argument)).collect();
        apply(self, &widened)
    }

    pub(in crate::formula) fn has_signature(&self, name: &str) -> bool {
        self.scope.ledger.as_ref().is_some_and(|ledger| ledger.signatures.contains_key(name))
    }

    /// Nothing is substituted, so a definition takes only the arguments that it was written with.
    pub(in crate::formula) fn check_signature(
        &mut self,
        name: &str,
        span: &Range<usize>,
        arguments: &[NodeId],
    ) -> Result<(), FormulaError> {
        let (fault, help) = match self.ledger().signatures.get(name) {
            Some(own) if own == arguments => return Ok(()),
            Some(_) => ("is defined with other arguments", "let Maple or SymPy substitute them first"),
            None => ("is not a function", "a product needs its `*`"),
        };
        Err(FormulaError::new(format!("{} {fault}", quoted(name)), span.clone()).help(help))
    }
}
