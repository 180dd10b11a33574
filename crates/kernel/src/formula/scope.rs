//! The names that formulas may use: variables, and definitions in any order.

use std::collections::{BTreeMap, HashMap};

use super::Formula;
use super::error::{FormulaError, quoted};
use super::parser::Parser;
use super::sheet::Ledger;
use super::tokens::{Kind, is_name, tokenise};
use crate::graph::{Graph, NodeId, Op};
use crate::types::Type;

/// Variables and definitions. Either kind shadows a built-in constant such as `E`.
#[derive(Clone, Debug, Default)]
pub struct Scope {
    pub(super) graph: Graph,
    pub(super) variables: Vec<String>,
    /// The variables, and the definitions that have been parsed.
    pub(super) names: BTreeMap<String, NodeId>,
    /// Nodes that derivatives and other walks of the graph have visited, which bounds the time taken.
    pub(super) visited: usize,
    /// Present while a sheet is parsed.
    pub(super) ledger: Option<Box<Ledger>>,
}

impl Scope {
    /// The type of the graph's numbers. A sheet's are rounded only when all its constants are known.
    pub(super) fn real(&self) -> Type {
        if self.ledger.is_some() { Type::Dd } else { Type::F64 }
    }

    /// Parses every definition, given as a name and a formula, whether it is used or not.
    pub fn new(variables: &[&str], definitions: &[(&str, &str)]) -> Result<Self, FormulaError> {
        let mut scope =
            Self { variables: variables.iter().map(|&name| name.into()).collect(), ..Self::default() };
        for (number, &name) in (0..).zip(variables) {
            scope.names.insert(name.into(), scope.graph.add(Op::Variable(number), Type::F64));
        }
        for &(name, _) in definitions {
            let fault = if variables.contains(&name) {
                "is a variable here, and cannot be defined"
            } else if !is_name(name) {
                "cannot be a name: use letters, digits and `_`, starting with a letter"
            } else {
                continue;
            };
            let error = FormulaError::new(format!("{} {fault}", quoted(name)), 0..0);
            return Err(FormulaError { span: None, ..error.in_definition(name) });
        }
        for (name, text) in in_order_of_use(definitions)?.into_iter().map(|number| definitions[number]) {
            let value = Parser::parse(&mut scope, text).map_err(|mut error| {
                // A slip may be meant for a definition that has not been reached.
                if !error.candidates.is_empty() {
                    let later =
                        definitions.iter().filter(|pair| pair.0 != name && !scope.names.contains_key(pair.0));
                    error.candidates =
                        error.candidates.into_iter().chain(later.map(|pair| pair.0.into())).collect();
                }
                error.in_definition(name)
            })?;
            scope.names.insert(name.into(), value);
        }
        Ok(scope)
    }

    /// Parses a formula. A condition counts as 1 where it holds and 0 elsewhere.
    pub fn parse(&mut self, text: &str) -> Result<Formula, FormulaError> {
        let value = Parser::parse(self, text)?;
        let value = super::parser::as_real(self, value);
        let mut graph = Graph::default();
        let root = graph.import(&self.graph, value, |_, _| None);
        Ok(Formula { graph, root })
    }
}

/// Sorts definitions so that each follows those that it uses. The search keeps its own stack, because a chain
/// of definitions can be as long as the file.
fn in_order_of_use(definitions: &[(&str, &str)]) -> Result<Vec<usize>, FormulaError> {
    #[derive(Clone, Copy, PartialEq)]
    enum State {
        Waiting,
        Open,
        Done,
    }
    let numbers: HashMap<&str, usize> = definitions.iter().map(|pair| pair.0).zip(0..).collect();
    let uses_of = |number: usize| {
        let (name, text) = definitions[number];
        let tokens = tokenise(text).map_err(|error| error.in_definition(name))?;
        let uses = tokens.windows(2).filter_map(|pair| match pair[0].kind {
            Kind::Name(used) if pair[1].kind != Kind::Symbol("(") || !super::calls::is_function(used) => {
                Some((*numbers.get(used)?, pair[0].span.clone()))
            }
            _ => None,
        });
        Ok::<_, FormulaError>(uses.collect::<Vec<_>>().into_iter())
    };
    let (mut states, mut order) = (vec![State::Waiting; definitions.len()], Vec::new());
    for first in 0..definitions.len() {
        if states[first] == State::Done {
            continue;
        }
        states[first] = State::Open;
        let mut path = vec![(first, uses_of(first)?)];
        while let Some((user, uses)) = path.last_mut() {
            let user = *user;
            match uses.find(|&(used, _)| states[used] != State::Done) {
                Some((used, span)) if states[used] == State::Open => {
                    let cycle = path.iter().map(|step| step.0).skip_while(|&step| step != used).chain([used]);
                    let mut names: Vec<_> = cycle.map(|step| definitions[step].0).collect();
                    if names.len() > 8 {
                        names.splice(4..names.len() - 3, ["…"]);
                    }
                    let message = format!("{} is defined by itself: {}", quoted(names[0]), names.join(" → "));
                    return Err(FormulaError::new(message, span).in_definition(definitions[user].0));
                }
                Some((used, _)) => {
                    states[used] = State::Open;
                    path.push((used, uses_of(used)?));
                }
                None => {
                    states[user] = State::Done;
                    order.push(user);
                    path.pop();
                }
            }
        }
    }
    Ok(order)
}
