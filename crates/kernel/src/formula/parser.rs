//! Operators and brackets, parsed by precedence straight into the graph. Sums and products of any length are
//! loops; only nesting recurses, and that is limited.

use std::ops::Range;

use super::builtins;
use super::error::{FormulaError, quoted};
use super::scope::Scope;
use super::sheet;
use super::tokens::{Kind, Token, is_like_decimal_comma, tokenise};
use super::{DEEPEST_NESTING, MOST_OPERATIONS};
use crate::algebra::Algebra;
use crate::arithmetic::{BinaryOp, UnaryOp};
use crate::function::Function;
use crate::graph::NodeId;
use crate::types::Type;

/// A real or a truth value.
pub(super) type Parsed = Result<NodeId, FormulaError>;

pub(super) const DECIMAL_POINT: &str = "write decimals with a point, as in `1.5`";

/// How tightly operators bind, loosest first.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Level {
    Any,
    Choice,
    Or,
    And,
    Comparison,
    Sum,
    Product,
    Power,
}

impl Level {
    fn of(symbol: &str) -> Self {
        match symbol {
            "?" => Self::Choice,
            "|" => Self::Or,
            "&" => Self::And,
            "<" | "<=" | ">" | ">=" | "=" | "!=" => Self::Comparison,
            "+" | "-" => Self::Sum,
            "*" | "/" | "%" => Self::Product,
            "^" => Self::Power,
            _ => Self::Any,
        }
    }
}

pub(super) struct Parser<'a> {
    pub scope: &'a mut Scope,
    pub text: &'a str,
    tokens: Vec<Token<'a>>,
    next: usize,
    depth: usize,
}

impl<'a> Parser<'a> {
    pub fn new(scope: &'a mut Scope, text: &'a str, tokens: Vec<Token<'a>>) -> Self {
        Self { scope, text, tokens, next: 0, depth: 0 }
    }

    pub fn parse(scope: &'a mut Scope, text: &'a str) -> Parsed {
        let mut parser = Self::new(scope, text, tokenise(text)?);
        if parser.peek().kind == Kind::End {
            return Err(FormulaError::new("the formula is empty", 0..0));
        }
        let value = parser.expression()?;
        match parser.peek().kind {
            Kind::End => Ok(value),
            Kind::Symbol(")" | "]") => {
                Err(FormulaError::new("this bracket closes nothing", parser.peek().span))
            }
            _ => Err(parser.unexpected("an operator")),
        }
    }

    pub fn algebra(&mut self) -> Algebra<'_> {
        Algebra { real: self.scope.real(), graph: &mut self.scope.graph }
    }

    pub fn is_sheet(&self) -> bool {
        self.scope.ledger.is_some()
    }

    /// The kind of the token that stands some way after the next.
    pub fn ahead(&self, distance: usize) -> Kind<'a> {
        self.tokens.get(self.next + distance).map_or(Kind::End, |token| token.kind)
    }

    /// What stands between the last token and the next.
    pub fn gap(&self) -> &'a str {
        let start = self.next.checked_sub(1).map_or(0, |last| self.tokens[last].span.end);
        &self.text[start..self.peek().span.start]
    }

    pub fn peek(&self) -> Token<'a> {
        self.tokens[self.next].clone()
    }

    pub fn advance(&mut self) -> Token<'a> {
        let token = self.peek();
        self.next += usize::from(token.kind != Kind::End);
        token
    }

    /// Moves past a symbol, if it is next.
    pub fn take(&mut self, symbol: &'static str) -> Option<Range<usize>> {
        (self.peek().kind == Kind::Symbol(symbol)).then(|| self.advance().span)
    }

    pub fn expect(&mut self, symbol: &'static str) -> Result<Range<usize>, FormulaError> {
        self.take(symbol).ok_or_else(|| self.unexpected(&format!("`{symbol}`")))
    }

    /// Moves past the bracket that closes the one at `opening`.
    pub fn close(&mut self, opening: Range<usize>) -> Result<(), FormulaError> {
        if self.peek().kind == Kind::End {
            return Err(FormulaError::new("this bracket is never closed", opening));
        }
        self.expect(if &self.text[opening] == "[" { "]" } else { ")" }).map(drop)
    }

    /// Whether the next token is a comma that may be meant as that of `1,5`.
    pub fn is_at_decimal_comma(&self) -> bool {
        is_like_decimal_comma(self.text, self.peek().span.start)
    }

    pub fn unexpected(&self, expected: &str) -> FormulaError {
        let Token { kind, span } = self.peek();
        let found = if kind == Kind::End {
            "the end of the formula".into()
        } else {
            quoted(&self.text[span.clone()])
        };
        let error = FormulaError::new(format!("expected {expected}, but found {found}"), span);
        if self.is_at_decimal_comma() {
            return error.help(DECIMAL_POINT);
        }
        let previous = self.next.checked_sub(1).map(|previous| self.tokens[previous].kind);
        match (previous, kind) {
            (
                Some(Kind::Number(_) | Kind::Name(_) | Kind::Symbol(")")),
                Kind::Number(_) | Kind::Name(_) | Kind::Symbol("("),
            ) => error.help("a product needs its `*`, as in `2*x`, and numbers in formulas take no units"),
            _ => error,
        }
    }

    /// Refuses to go on once the graph has outgrown its limit, or a sheet has an operation that makes no sense.
    pub fn checked(&mut self, value: NodeId, span: Range<usize>) -> Parsed {
        let most = if self.is_sheet() { sheet::MOST_OPERATIONS } else { MOST_OPERATIONS };
        if self.scope.graph.nodes().len() > most {
            let message = format!("the formulas expand past the limit of {most} operations");
            return Err(FormulaError::new(message, span));
        }
        match &mut self.scope.ledger {
            Some(ledger) => ledger.settle(&mut self.scope.graph, value, span),
            None => Ok(value),
        }
    }

    pub fn expression(&mut self) -> Parsed {
        self.tighter_than(Level::Any)
    }

    /// One term of a sum.
    pub fn term(&mut self) -> Parsed {
        self.tighter_than(Level::Sum)
    }

    pub fn real(&mut self, value: NodeId) -> NodeId {
        as_real(self.scope, value)
    }

    /// As in C, a number is true unless it is zero.
    pub fn truth(&mut self, value: NodeId) -> NodeId {
        if self.scope.graph[value].ty == Type::Bool {
            return value;
        }
        let zero = self.algebra().number(0.0);
        self.operate("!=", value, zero)
    }

    fn tighter_than(&mut self, level: Level) -> Parsed {
        let deepest = if self.is_sheet() { sheet::DEEPEST_NESTING } else { DEEPEST_NESTING };
        if self.depth > deepest {
            let message = format!("the formula nests deeper than the limit of {deepest}");
            return Err(
                FormulaError::new(message, self.peek().span).help("name some of its parts as definitions")
            );
        }
        self.depth += 1;
        let start = self.peek().span;
        let mut value = self.operand()?;
        value = self.checked(value, start)?;
        // The right side of the comparison just made: `a < b < c` means `a < b` and `b < c`.
        let mut compared = None;
        while let Token { kind: Kind::Symbol(symbol), span } = self.peek()
            && Level::of(symbol) > level
        {
            self.advance();
            value = match Level::of(symbol) {
                Level::Choice => self.choice(value)?,
                Level::Power => {
                    let exponent = self.tighter_than(Level::Product)?;
                    self.operate(symbol, value, exponent)
                }
                Level::Comparison => {
                    let right = self.tighter_than(Level::Comparison)?;
                    let holds = self.operate(symbol, compared.unwrap_or(value), right);
                    if compared.replace(right).is_some() { self.operate("&", value, holds) } else { holds }
                }
                Level::Sum if self.is_sheet() => self.sheet_sum(value, symbol, span.clone())?,
                own => {
                    let right = self.tighter_than(own)?;
                    self.operate(symbol, value, right)
                }
            };
            value = self.checked(value, span)?;
        }
        self.depth -= 1;
        Ok(value)
    }

    /// What follows the `?` of `condition ? then : otherwise`.
    fn choice(&mut self, condition: NodeId) -> Parsed {
        let then = self.expression()?;
        self.expect(":")?;
        let otherwise = self.expression()?;
        Ok(self.select(condition, then, otherwise))
    }

    pub fn select(&mut self, condition: NodeId, then: NodeId, otherwise: NodeId) -> NodeId {
        let (condition, then, otherwise) = (self.truth(condition), self.real(then), self.real(otherwise));
        self.algebra().select(condition, then, otherwise)
    }

    fn operand(&mut self) -> Parsed {
        let Token { kind, span } = self.peek();
        if !matches!(kind, Kind::Number(_) | Kind::Name(_) | Kind::Symbol("(" | "+" | "-" | "!" | "not")) {
            return Err(self.unexpected("a number, a name or `(`"));
        }
        self.advance();
        match kind {
            Kind::Number(number) if self.is_sheet() => Ok(self.exact_number(number, span)),
            Kind::Number(number) => Ok(self.algebra().number(number)),
            Kind::Name(name) => match self.take("(") {
                Some(opening) => self.call(name, span, opening),
                None => self.named(name, span),
            },
            Kind::Symbol("(") => {
                let value = self.expression()?;
                self.close(span).map(|()| value)
            }
            Kind::Symbol("+") => self.tighter_than(Level::Product),
            Kind::Symbol("-") => {
                let value = self.tighter_than(Level::Product)?;
                let value = self.real(value);
                Ok(self.algebra().negate(value))
            }
            _ => {
                let value =
                    self.tighter_than(if kind == Kind::Symbol("not") { Level::And } else { Level::Product })?;
                Ok(self.not(value))
            }
        }
    }

    pub fn not(&mut self, value: NodeId) -> NodeId {
        let value = self.truth(value);
        self.algebra().unary(UnaryOp::Not, value)
    }

    pub fn named(&mut self, name: &str, span: Range<usize>) -> Parsed {
        if let Some(&value) = self.scope.names.get(name) {
            return Ok(value);
        }
        if self.is_sheet()
            && let Some(value) = self.sheet_constant(name, &span)
        {
            return Ok(value);
        }
        // In a sheet, `e` is more likely an input that was not declared.
        if let Some(value) = builtins::constant(name).filter(|_| name != "e" || !self.is_sheet()) {
            let ty = if value.ty().is_real() { self.scope.real() } else { Type::Bool };
            return Ok(self.scope.graph.constant(value.convert(ty)));
        }
        if super::calls::is_function(name) {
            return Err(FormulaError::new(
                format!("`{name}` is a function, and needs its argument in brackets"),
                span,
            ));
        }
        let error = FormulaError::new(format!("{} is not defined", quoted(name)), span);
        Err(match name {
            _ if self.is_sheet() => error
                .among(self.scope.names.keys().map(String::as_str))
                .help("declare each input before its use, as in `input real x, y` or `input complex z`"),
            "I" => error.help("formulas are real, and have no imaginary unit"),
            _ => error.among(self.scope.names.keys().map(String::as_str).chain(["pi"])),
        })
    }

    /// Applies an operator of two operands.
    pub fn operate(&mut self, symbol: &str, a: NodeId, b: NodeId) -> NodeId {
        if let "&" | "|" = symbol {
            let (a, b) = (self.truth(a), self.truth(b));
            return self.algebra().binary(if symbol == "&" { BinaryOp::And } else { BinaryOp::Or }, a, b);
        }
        let (a, b) = (self.real(a), self.real(b));
        if self.is_sheet()
            && let Some(value) = self.sheet_operator(symbol, a, b)
        {
            return value;
        }
        let mut algebra = self.algebra();
        match symbol {
            "+" => algebra.add(a, b),
            "-" => algebra.subtract(a, b),
            "*" => algebra.multiply(a, b),
            "/" => algebra.divide(a, b),
            "%" => builtins::remainder(&mut algebra, Function::Floor, a, b),
            "^" => algebra.power(a, b),
            "<" => algebra.binary(BinaryOp::Less, a, b),
            ">" => algebra.binary(BinaryOp::Less, b, a),
            "<=" => algebra.binary(BinaryOp::LessOrEqual, a, b),
            ">=" => algebra.binary(BinaryOp::LessOrEqual, b, a),
            "=" => algebra.binary(BinaryOp::Equal, a, b),
            "!=" => {
                let equal = algebra.binary(BinaryOp::Equal, a, b);
                algebra.unary(UnaryOp::Not, equal)
            }
            _ => unreachable!("`{symbol}` is not an operator"),
        }
    }
}

/// As in C, a truth value counts as 1 or 0.
pub(super) fn as_real(scope: &mut Scope, value: NodeId) -> NodeId {
    if scope.graph[value].ty != Type::Bool {
        return value;
    }
    let mut algebra = Algebra { real: scope.real(), graph: &mut scope.graph };
    let (one, zero) = (algebra.number(1.0), algebra.number(0.0));
    algebra.select(value, one, zero)
}
