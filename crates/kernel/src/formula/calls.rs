//! Calls: built-in functions, and the forms with a syntax of their own, such as `diff` and `Piecewise`.

use std::ops::{Range, RangeInclusive};

use super::HIGHEST_ORDER;
use super::builtins::{self, Builtin};
use super::error::{FormulaError, quoted};
use super::parser::{DECIMAL_POINT, Parsed, Parser};
use super::sheet;
use super::tokens::{Kind, Token};
use crate::derivative::{derivative, derivative_with};
use crate::graph::{NodeId, Op};

const FORMS: [&str; 11] =
    ["diff", "Diff", "Derivative", "Piecewise", "piecewise", "if", "where", "ITE", "And", "Or", "Not"];

/// The most nodes that all derivatives of a scope may visit: under a second's work.
const MOST_VISITS: usize = 5_000_000;

pub(super) fn is_function(name: &str) -> bool {
    FORMS.contains(&name) || Builtin::named(name).is_some()
}

impl Parser<'_> {
    /// Parses from after the opening bracket of a call. `span` is the name's.
    pub fn call(&mut self, name: &str, span: Range<usize>, opening: Range<usize>) -> Parsed {
        let value = match name {
            "diff" | "Diff" | "Derivative" => self.derivative(&span)?,
            "Piecewise" => self.pieces()?,
            _ if is_function(name) || self.scope.names.contains_key(name) => {
                let (mut arguments, mut hint) = (vec![self.expression()?], None);
                while self.ahead(0) == Kind::Symbol(",") {
                    hint = hint.or(self.is_at_decimal_comma().then_some(DECIMAL_POINT));
                    self.advance();
                    arguments.push(self.expression()?);
                }
                self.close(opening)?;
                let value = self.apply(name, &span, arguments);
                return value.map_err(|error| FormulaError { help: error.help.or(hint), ..error });
            }
            _ if name.starts_with("log[") => self.logarithm(name, &span)?,
            _ => {
                let error = FormulaError::new(format!("there is no function {}", quoted(name)), span);
                return Err(match name {
                    "DiracDelta" | "Dirac" => {
                        error.help("spread it over a cell or a few, as a narrow Gaussian, say")
                    }
                    _ if builtins::constant(name).is_some() => error.help("a product needs its `*`"),
                    _ => error.among(builtins::names().chain(FORMS)),
                });
            }
        };
        self.close(opening).map(|()| value)
    }

    /// Maple's `log[10](x)` and `log[b](x)`.
    fn logarithm(&mut self, name: &str, span: &Range<usize>) -> Parsed {
        let (base, value) = (&name["log[".len()..name.len() - 1], self.expression()?);
        let base = match base.parse::<u32>() {
            Ok(base @ (2 | 10)) => return self.apply(&format!("log{base}"), span, vec![value]),
            Ok(base) => self.algebra().number(f64::from(base)),
            Err(_) => self.named(base, span.clone())?,
        };
        self.apply("log", span, vec![value, base])
    }

    fn apply(&mut self, name: &str, span: &Range<usize>, mut arguments: Vec<NodeId>) -> Parsed {
        let count = arguments.len();
        let takes = |counts: RangeInclusive<usize>| {
            let expected = match counts.clone().into_inner() {
                _ if counts.contains(&count) => return Ok(()),
                (1, 1) => "1 argument".to_owned(),
                (least, usize::MAX) => format!("{least} or more arguments"),
                (least, most) if least == most => format!("{least} arguments"),
                (least, most) => format!("{least} or {most} arguments"),
            };
            Err(FormulaError::new(format!("`{name}` takes {expected}, not {count}"), span.clone()))
        };
        Ok(match (name, Builtin::named(name)) {
            // Maple's: conditions and values by turns, then the value otherwise, which is 0 if left out.
            ("piecewise", _) => {
                takes(2..=usize::MAX)?;
                let otherwise =
                    if count % 2 == 1 { arguments[count - 1] } else { self.algebra().number(0.0) };
                arguments
                    .chunks_exact(2)
                    .rev()
                    .fold(otherwise, |rest, piece| self.select(piece[0], piece[1], rest))
            }
            ("if" | "where" | "ITE", _) => {
                takes(3..=3)?;
                self.select(arguments[0], arguments[1], arguments[2])
            }
            ("And" | "Or", _) => {
                let (symbol, first) = (if name == "And" { "&" } else { "|" }, self.truth(arguments[0]));
                arguments[1..].iter().fold(first, |a, &b| self.operate(symbol, a, b))
            }
            ("Not", _) => {
                takes(1..=1)?;
                self.not(arguments[0])
            }
            (_, Some(_)) if self.has_signature(name) => self.definition_at(name, span, &arguments)?,
            // A user's `S` or `re` is more likely meant than these.
            (_, None | Some(Builtin::Same | Builtin::Part(_))) if self.scope.names.contains_key(name) => {
                self.definition_at(name, span, &arguments)?
            }
            (_, None) => unreachable!("`{name}` is a function or a definition"),
            // Maple's mantissa and exponent.
            ("Float", _) if count == 2 && self.is_sheet() => {
                let ten = self.algebra().number(10.0);
                let scale = self.operate("^", ten, arguments[1]);
                self.operate("*", arguments[0], scale)
            }
            (_, Some(builtin)) => {
                takes(builtin.arguments())?;
                for argument in &mut arguments {
                    let number = self.real(*argument);
                    *argument = self.checked(number, span.clone())?;
                }
                match builtin {
                    Builtin::Binary(symbol) => self.operate(symbol, arguments[0], arguments[1]),
                    _ if self.is_sheet() => self.sheet_function(name, builtin, &arguments),
                    Builtin::Complex => {
                        return Err(FormulaError::new("formulas are real here", span.clone()));
                    }
                    _ => builtin.apply(&mut self.algebra(), &arguments),
                }
            }
        })
    }

    /// SymPy and Maple print `u(x, y)` for a `u` that depends on x and y. Nothing is substituted, so any other
    /// arguments are refused.
    fn definition_at(&mut self, name: &str, span: &Range<usize>, arguments: &[NodeId]) -> Parsed {
        let value = self.scope.names[name];
        if self.is_sheet() {
            return self.check_signature(name, span, arguments).map(|()| value);
        }
        let nodes = self.visit(value, span)?;
        let is_variable = |node: &NodeId| matches!(self.scope.graph[*node].op, Op::Variable(_));
        let used: Vec<_> = nodes.into_iter().filter(is_variable).collect();
        let are_variables = arguments.iter().all(is_variable) && arguments.is_sorted_by(|a, b| a < b);
        let is_definition = !self.scope.variables.iter().any(|variable| variable == name);
        if is_definition
            && are_variables
            && !used.is_empty()
            && used.iter().all(|node| arguments.contains(node))
        {
            return Ok(value);
        }
        Err(FormulaError::new(format!("{} is not a function", quoted(name)), span.clone())
            .help("a definition takes no arguments, and a product needs its `*`"))
    }

    /// SymPy's pairs of a value and its condition. Where none holds, the value is NaN.
    fn pieces(&mut self) -> Parsed {
        let mut pieces = Vec::new();
        while pieces.is_empty() || self.take(",").is_some() {
            let opening = self.take("(").ok_or_else(|| self.unexpected("a pair such as `(x, x > 0)`"))?;
            let value = self.expression()?;
            self.expect(",")?;
            pieces.push((self.expression()?, value));
            self.close(opening)?;
        }
        let undefined = self.algebra().number(f64::NAN);
        Ok(pieces
            .into_iter()
            .rfold(undefined, |rest, (condition, value)| self.select(condition, value, rest)))
    }

    /// `f, x, y`, where an order is written `x, 2` or `(x, 2)` or `x$2`, and Maple may list `[x, y]`.
    fn derivative(&mut self, span: &Range<usize>) -> Parsed {
        let value = self.expression()?;
        let value = self.real(value);
        let (mut value, mut inputs, mut group) = (self.checked(value, span.clone())?, Vec::new(), None);
        self.take(",").ok_or_else(|| self.unexpected("`,` and the variable to differentiate by"))?;
        let mut may_repeat = false;
        loop {
            group = group.or_else(|| self.take("(").or_else(|| self.take("[")));
            match self.peek() {
                Token { kind: Kind::Name(name), .. }
                    if self.scope.variables.iter().any(|own| own == name) =>
                {
                    inputs.push(self.scope.names[name]);
                    may_repeat = true;
                }
                Token { kind: Kind::Number(order), .. } if may_repeat && order.fract() == 0.0 => {
                    let last = inputs.pop().expect("an order follows its variable");
                    inputs.extend(std::iter::repeat_n(last, (order as usize).min(HIGHEST_ORDER + 1)));
                    may_repeat = false;
                }
                _ => {
                    let variables = self.scope.variables.join(", ");
                    return Err(self.unexpected(&format!("a variable to differentiate by ({variables})")));
                }
            }
            let read = self.advance().span;
            if inputs.len() > HIGHEST_ORDER {
                return Err(FormulaError::new(
                    format!("the limit on a derivative's order is {HIGHEST_ORDER}"),
                    read,
                ));
            }
            let is_separator = |parser: &Self| matches!(parser.peek().kind, Kind::Symbol("," | "$"));
            if let Some(opening) = group.take_if(|_| !is_separator(self)) {
                self.close(opening)?;
                may_repeat = false;
            }
            if !is_separator(self) {
                break;
            }
            self.advance();
        }
        for input in inputs {
            let nodes = self.visit(value, span)?;
            value = match &self.scope.ledger {
                Some(ledger) => {
                    ledger.check_analytic(&self.scope.graph, &nodes, input, span)?;
                    derivative_with(&mut self.scope.graph, value, input, sheet::rate)
                }
                None => derivative(&mut self.scope.graph, value, input),
            };
            value = self.checked(value, span.clone())?;
        }
        Ok(value)
    }

    /// The nodes that a value needs, which count towards the limit on work.
    fn visit(&mut self, value: NodeId, span: &Range<usize>) -> Result<Vec<NodeId>, FormulaError> {
        let nodes = self.scope.graph.reachable([value]);
        // The search also clears a flag for every node of the graph, a few hundred of which cost as much as a visit.
        self.scope.visited += nodes.len() + self.scope.graph.nodes().len() / 256;
        if self.scope.visited > MOST_VISITS {
            let message =
                format!("the formulas differentiate more than the limit of {MOST_VISITS} operations");
            return Err(FormulaError::new(message, span.clone()));
        }
        Ok(nodes)
    }
}
