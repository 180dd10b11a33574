//! The statements of a sheet: declarations, assignments and bare formulas, alone or in the lists that Maple's
//! `optimize` and SymPy's `cse` print. A formula ends where it cannot go on, so it may run over many lines.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use super::lists::{Lists, Shape};
use super::{Domain, MOST_PORTS, Port};
use crate::formula::error::{FormulaError, quoted};
use crate::formula::parser::Parser;
use crate::formula::tokens::{Kind, Token};
use crate::graph::{NodeId, Op};
use crate::types::Type;

type Outcome<T = ()> = Result<T, FormulaError>;

/// What a sheet declares and assigns, in its order.
pub(super) struct Statements {
    pub inputs: Vec<Port>,
    pub outputs: Vec<Port>,
    pub names: Vec<(String, NodeId)>,
}

#[derive(Default)]
struct Progress<'a> {
    inputs: Vec<Port>,
    input_names: HashSet<&'a str>,
    outputs: Vec<(&'a str, Domain, Range<usize>)>,
    output_names: HashSet<&'a str>,
    /// The outputs before this one have formulas.
    first_open: usize,
    assignments: Vec<(&'a str, NodeId)>,
    /// Where each name was last assigned.
    places: HashMap<&'a str, Range<usize>>,
    /// The outputs that took formulas without names, and where those begin.
    nameless: HashMap<&'a str, Range<usize>>,
    /// A comma just read, after which a formula without a name is more likely the rest of a decimal number.
    doubtful_comma: Option<Range<usize>>,
    lists: Lists,
}

/// The left side of an assignment.
struct Target<'a> {
    name: &'a str,
    span: Range<usize>,
    arguments: Option<Vec<NodeId>>,
}

impl<'a> Parser<'a> {
    pub(super) fn statements(&mut self) -> Outcome<Statements> {
        let mut progress = Progress::default();
        while self.ahead(0) != Kind::End {
            self.statement(&mut progress)?;
        }
        if let Some(opening) = progress.lists.innermost() {
            self.close(opening)?;
        }
        if progress.outputs.is_empty() {
            return Err(FormulaError::without_place("no output is declared")
                .help("name the results, as in `output real f` or `output complex g, h`"));
        }
        let outputs = progress.outputs.iter().map(|output| self.output(output, &progress));
        let outputs = outputs.collect::<Outcome<_>>()?;
        let others = progress.assignments.iter().filter(|(name, _)| !progress.output_names.contains(name));
        let names = others.map(|&(name, value)| (name.to_owned(), value)).collect();
        Ok(Statements { inputs: progress.inputs, outputs, names })
    }

    fn output(
        &mut self,
        (name, domain, span): &(&str, Domain, Range<usize>),
        progress: &Progress<'_>,
    ) -> Outcome<Port> {
        let Some(&node) = self.scope.names.get(*name) else {
            return Err(FormulaError::new(
                format!("the output {} has no formula", quoted(name)),
                span.clone(),
            )
            .help(
                "a line that starts with `-`, `+` or `(` continues the one above, unless that ends with `;`",
            ));
        };
        let node = self.real(node);
        let node = self.checked(node, span.clone())?;
        if (*domain, self.ledger().domain(node)) == (Domain::Real, Domain::Complex) {
            let message = format!("{} is declared real, but its formula is complex", quoted(name));
            return Err(FormulaError::new(message, progress.places[name].clone())
                .help("declare it with `output complex`, or take `Re(…)` of its formula"));
        }
        Ok(Port { name: (*name).to_owned(), domain: *domain, node })
    }

    fn statement(&mut self, progress: &mut Progress<'a>) -> Outcome {
        use Kind::{Name, Number, Symbol};
        let doubtful_comma = progress.doubtful_comma.take();
        match [0, 1, 2].map(|distance| self.ahead(distance)) {
            // `>` is Maple's prompt.
            [Symbol(";" | ":" | "," | ">"), ..] => drop(self.advance()),
            [Symbol("["), ..] | [Symbol("("), Symbol("["), _] => {
                progress.lists.open(self.advance().span, progress.assignments.len(), None)?;
            }
            [
                Name(kind @ ("Matrix" | "Vector" | "Vector[row]" | "Vector[column]")),
                Symbol("("),
                Symbol("[") | Number(_),
            ] => {
                self.advance();
                let (opening, mut sizes) = (self.advance().span, Vec::new());
                // Maple gives the sizes first.
                while let Number(size) = self.ahead(0)
                    && sizes.len() < if kind == "Matrix" { 2 } else { 1 }
                {
                    sizes.push(size);
                    self.advance();
                    self.expect(",")?;
                }
                let (filled, shape) = (progress.assignments.len(), Shape::new(kind == "Matrix", &sizes));
                progress.lists.open(opening, filled, Some(shape))?;
                progress.lists.open(self.expect("[")?, filled, None)?;
            }
            [Symbol(")" | "]"), ..] => {
                let closes_nothing = FormulaError::new("this bracket closes nothing", self.peek().span);
                self.close(progress.lists.innermost().ok_or(closes_nothing)?)?;
                progress.lists.close(progress.assignments.len())?;
            }
            [Name(word), Name(_), _] if word.eq_ignore_ascii_case("input") => {
                self.declaration(true, progress)?
            }
            [Name(word), Name(_), _] if word.eq_ignore_ascii_case("output") => {
                self.declaration(false, progress)?
            }
            [Name("Eq"), Symbol("("), _] if self.is_target(2, &[","]) => {
                self.advance();
                self.pair(progress)?;
            }
            [Symbol("("), Name(_), Symbol(",")] => self.pair(progress)?,
            _ if self.is_target(0, &["=", ":="]) => {
                let mut target = self.target()?;
                self.advance();
                target.arguments = self.arrow()?.or(target.arguments);
                self.assign(target, progress)?;
                self.end_of_statement()?;
                progress.doubtful_comma = self.take(",");
            }
            _ => {
                if let Some(comma) = doubtful_comma {
                    return Err(FormulaError::new("a formula without a name follows this comma", comma)
                        .help("write decimals with a point, as in `1.5`, and part formulas with `;`"));
                }
                self.bare_formula(progress)?;
            }
        }
        Ok(())
    }

    fn declaration(&mut self, is_input: bool, progress: &mut Progress<'a>) -> Outcome {
        self.advance();
        let domain = match self.ahead(0) {
            Kind::Name(word) if word.eq_ignore_ascii_case("real") => Domain::Real,
            Kind::Name(word) if word.eq_ignore_ascii_case("complex") => Domain::Complex,
            _ => return Err(self.unexpected("`real` or `complex`").help("write `input real x, y`, say")),
        };
        self.advance();
        loop {
            let (name, span) = self.name()?;
            let is_taken = if is_input {
                self.scope.names.contains_key(name)
            } else {
                progress.input_names.contains(name)
            };
            if is_taken || progress.output_names.contains(name) {
                return Err(FormulaError::new(format!("{} is already in use", quoted(name)), span));
            }
            if progress.inputs.len() + progress.outputs.len() == MOST_PORTS {
                return Err(FormulaError::new(
                    format!("the limit on inputs and outputs is {MOST_PORTS}"),
                    span,
                ));
            }
            if is_input {
                let node = self.scope.graph.add(Op::Variable(progress.inputs.len() as u32), Type::Dd);
                self.ledger().inputs.push(domain);
                self.checked(node, span)?;
                self.scope.variables.push(name.to_owned());
                self.scope.names.insert(name.to_owned(), node);
                progress.inputs.push(Port { name: name.to_owned(), domain, node });
                progress.input_names.insert(name);
            } else {
                progress.outputs.push((name, domain, span));
                progress.output_names.insert(name);
            }
            if self.take(",").is_none() {
                return self
                    .end_of_statement()
                    .map_err(|_| self.unexpected("`,`").help("put commas between names"));
            }
        }
    }

    fn name(&mut self) -> Outcome<(&'a str, Range<usize>)> {
        match self.peek() {
            Token { kind: Kind::Name(name), .. } => Ok((name, self.advance().span)),
            _ => Err(self.unexpected("a name")),
        }
    }

    /// How far ahead the tokens `(a, b)` end, if they stand at some distance.
    fn after_arguments(&self, mut distance: usize) -> Option<usize> {
        let mut before = "(";
        while self.ahead(distance) == Kind::Symbol(before)
            && matches!(self.ahead(distance + 1), Kind::Name(_))
        {
            (distance, before) = (distance + 2, ",");
        }
        (before == "," && self.ahead(distance) == Kind::Symbol(")")).then_some(distance + 1)
    }

    /// Whether `f` or `f(x, y)` stands at some distance, before one of some symbols.
    fn is_target(&self, distance: usize, symbols: &[&str]) -> bool {
        let after = self.after_arguments(distance + 1).unwrap_or(distance + 1);
        matches!(self.ahead(distance), Kind::Name(_))
            && matches!(self.ahead(after), Kind::Symbol(symbol) if symbols.contains(&symbol))
    }

    fn target(&mut self) -> Outcome<Target<'a>> {
        let (name, span) = self.name()?;
        let arguments = self.after_arguments(0).map(|_| self.arguments()).transpose()?;
        Ok(Target { name, span, arguments })
    }

    /// Maple's `(x, y) ->` or `x ->`.
    fn arrow(&mut self) -> Outcome<Option<Vec<NodeId>>> {
        if self.ahead(self.after_arguments(0).unwrap_or(1)) != Kind::Symbol("->") {
            return Ok(None);
        }
        let arguments = self.arguments()?;
        self.advance();
        Ok(Some(arguments))
    }

    /// Names that already have values, in brackets if there are several.
    fn arguments(&mut self) -> Outcome<Vec<NodeId>> {
        let (opening, mut arguments) = (self.take("("), Vec::new());
        while arguments.is_empty() || opening.is_some() && self.take(",").is_some() {
            let (name, span) = self.name()?;
            arguments.push(self.named(name, span)?);
        }
        opening.map_or(Ok(()), |opening| self.close(opening)).map(|()| arguments)
    }

    /// `(name, formula)`
    fn pair(&mut self, progress: &mut Progress<'a>) -> Outcome {
        let (opening, target) = (self.advance().span, self.target()?);
        self.expect(",")?;
        self.assign(target, progress)?;
        self.close(opening)?;
        self.end_of_statement()
    }

    fn bare_formula(&mut self, progress: &mut Progress<'a>) -> Outcome {
        let span = self.peek().span;
        let has_formula = |output: &(&str, _, _)| self.scope.names.contains_key(output.0);
        progress.first_open +=
            progress.outputs[progress.first_open..].iter().take_while(|&output| has_formula(output)).count();
        let Some(&(name, ..)) = progress.outputs.get(progress.first_open) else {
            self.expression()?;
            self.end_of_statement()?;
            return Err(FormulaError::new("this formula has no name, and no output is left for it", span)
                .help("write `name = …`, or declare an output above it, as in `output real f`"));
        };
        self.assign(Target { name, span: span.clone(), arguments: None }, progress)?;
        progress.nameless.insert(name, span);
        if progress.lists.innermost().is_none() && self.is_at_decimal_comma() {
            progress.doubtful_comma = self.take(",");
            return Ok(());
        }
        self.end_of_statement()
    }

    fn assign(
        &mut self,
        Target { name, span, arguments }: Target<'a>,
        progress: &mut Progress<'a>,
    ) -> Outcome {
        if progress.input_names.contains(name) {
            return Err(FormulaError::new(
                format!("{} is an input, and cannot be assigned", quoted(name)),
                span,
            ));
        }
        if let Some(lost) = progress.nameless.remove(name) {
            let message =
                format!("this formula has no name, and goes to {}, which is assigned again", quoted(name));
            return Err(FormulaError::new(message, lost).help("write `name = …`"));
        }
        let value = self.expression()?;
        self.ledger().named.insert(value);
        match arguments {
            Some(arguments) => self.ledger().signatures.insert(name.to_owned(), arguments),
            None => self.ledger().signatures.remove(name),
        };
        self.scope.names.insert(name.to_owned(), value);
        progress.assignments.push((name, value));
        progress.places.insert(name, span);
        Ok(())
    }

    fn end_of_statement(&self) -> Outcome {
        let is_ended = matches!(self.ahead(0), Kind::End | Kind::Symbol(";" | ":" | "," | ")" | "]"));
        if is_ended || self.gap().contains(['\n', '\r']) {
            Ok(())
        } else {
            Err(self.unexpected("an operator"))
        }
    }
}
