//! Derivatives of traced functions, forwards and in reverse. They nest, and pass through expressions only: take them
//! inside the term of a map's sum, or inside a stage.

use std::collections::HashSet;
use std::sync::atomic::{AtomicU32, Ordering};

use crate::derivative::{adjoints, tangents};
use crate::graph::{NodeId, Op};
use crate::trace::{Recorded, Recording, record, record_value};
use crate::value::Value;

/// A function's values, and their rates of change when its inputs change at `rates`.
pub fn tangent(
    inputs: &[Value],
    rates: &[Value],
    function: impl FnOnce(&[Value]) -> Vec<Value>,
) -> (Vec<Value>, Vec<Value>) {
    let inputs = independent(inputs);
    let outputs = function(&inputs);
    let rates = derived(&inputs, &outputs, outputs.len(), |recording, inputs, outputs| {
        if rates.len() != inputs.len() {
            return Err(format!("{} inputs are given {} rates", inputs.len(), rates.len()));
        }
        let seed = |(&input, &rate): (&NodeId, &Value)| {
            Ok((input, recording.typed(rate.into(), recording.type_of(input))?))
        };
        let seeds = inputs.iter().zip(rates).map(seed).collect::<Recorded<Vec<_>>>()?;
        Ok(tangents(&mut recording.chain.graph, outputs, &seeds))
    });
    (outputs, rates)
}

/// A function's values, and their derivatives as `[input][output]`.
pub fn jacobian(
    inputs: &[Value],
    function: impl FnOnce(&[Value]) -> Vec<Value>,
) -> (Vec<Value>, Vec<Vec<Value>>) {
    let inputs = independent(inputs);
    let outputs = function(&inputs);
    let columns = inputs.iter().map(|&input| by_one(&outputs, input)).collect();
    (outputs, columns)
}

/// A function's value and its derivative by every input, in reverse mode: for a few times the cost of the value.
pub fn gradient(inputs: &[Value], function: impl FnOnce(&[Value]) -> Value) -> (Value, Vec<Value>) {
    let inputs = independent(inputs);
    let output = function(&inputs);
    let slopes = derived(&inputs, &[output], inputs.len(), |recording, inputs, outputs| {
        adjoints(&mut recording.chain.graph, outputs[0], inputs)
            .ok_or_else(|| "a gradient cannot pass through a sum; take it inside the term".into())
    });
    (output, slopes)
}

impl Value {
    /// The derivative by a value that this one was computed from, with all else held fixed. Equal expressions
    /// are one value, so `input` stands for every use of its expression.
    pub fn derivative(self, input: Self) -> Self {
        by_one(&[self], input)[0]
    }

    /// The same value with a derivative rule of its own: its slope by each of some inputs. How it was computed no
    /// longer counts. Higher derivatives are those of the slopes, which may have rules too.
    pub fn with_slopes(self, slopes: &[(Self, Self)]) -> Self {
        record_value(|recording| {
            let value = real(recording, self)?;
            let ty = recording.type_of(value);
            let frozen = recording.chain.graph.add(Op::Frozen(value), ty);
            slopes.iter().try_fold(frozen, |value, &(input, slope)| {
                let (input, slope) = (recording.typed(input.into(), ty)?, recording.typed(slope.into(), ty)?);
                Ok(recording.chain.graph.add(Op::Sloped { value, input, slope }, ty))
            })
        })
    }
}

fn by_one(outputs: &[Value], input: Value) -> Vec<Value> {
    derived(&[input], outputs, outputs.len(), |recording, inputs, outputs| {
        let one = recording.typed(1.into(), recording.type_of(inputs[0]))?;
        Ok(tangents(&mut recording.chain.graph, outputs, &[(inputs[0], one)]))
    })
}

/// Inputs that are equal, constant or computed from each other must still vary one at a time.
fn independent(inputs: &[Value]) -> Vec<Value> {
    static MARKS: AtomicU32 = AtomicU32::new(0);
    let mark = |&input: &Value| {
        record_value(|recording| {
            let (input, mark) = (real(recording, input)?, MARKS.fetch_add(1, Ordering::Relaxed));
            Ok(recording.chain.graph.add(Op::Marked(mark, input), recording.type_of(input)))
        })
    };
    inputs.iter().map(mark).collect()
}

fn real(recording: &mut Recording, value: Value) -> Recorded<NodeId> {
    let node = recording.operand(value.into(), None)?;
    match recording.type_of(node) {
        ty if ty.is_real() => Ok(node),
        ty => Err(format!("{ty} has no derivative")),
    }
}

/// The `count` values that `differentiate` makes from the nodes of the inputs and outputs.
fn derived(
    inputs: &[Value],
    outputs: &[Value],
    count: usize,
    differentiate: impl FnOnce(&mut Recording, &[NodeId], &[NodeId]) -> Recorded<Vec<NodeId>>,
) -> Vec<Value> {
    let action = |recording: &mut Recording| {
        let mut nodes = |values: &[Value]| {
            values.iter().map(|&value| real(recording, value)).collect::<Recorded<Vec<_>>>()
        };
        let (inputs, outputs) = (nodes(inputs)?, nodes(outputs)?);
        if passes_through_a_statement(recording, &inputs, &outputs) {
            return Err("a derivative cannot pass through a variable, a sum or a stage; take it inside, \
                        or give the result a rule with `with_slopes`"
                .into());
        }
        differentiate(recording, &inputs, &outputs)
    };
    let nodes = record(action, |_| Vec::new());
    (0..count)
        .map(|place| record_value(|_| Ok(*nodes.get(place).ok_or("the derivative was not traced")?)))
        .collect()
}

/// Whether something that varies with the inputs was stored, and the outputs vary with what was loaded after that.
fn passes_through_a_statement(recording: &Recording, inputs: &[NodeId], outputs: &[NodeId]) -> bool {
    let (graph, Some(body), Some(first)) = (&recording.chain.graph, &recording.body, inputs.iter().min())
    else {
        return false;
    };
    let mut varying: HashSet<NodeId> = inputs.iter().copied().collect();
    let mut escapes = body.escapes.iter().filter(|(value, _)| value >= first).peekable();
    if escapes.peek().is_none() {
        return false;
    }
    let spread = |set: &mut HashSet<NodeId>, is_source: &dyn Fn(NodeId) -> bool| {
        for (id, node) in graph.nodes_from(first.index()).filter(|(_, node)| node.ty.is_real()) {
            if is_source(id) || node.op.varying_operands().any(|operand| set.contains(&operand)) {
                set.insert(id);
            }
        }
    };
    spread(&mut varying, &|_| false);
    let Some(&(_, escaped)) = escapes.find(|(value, _)| varying.contains(value)) else { return false };
    let is_loaded = |id: NodeId| match graph[id].op {
        Op::Entry(access) => matches!(body.place(access), crate::map::Place::Stage { .. }),
        op => matches!(op, Op::Variable(_)),
    };
    let mut suspect = HashSet::new();
    spread(&mut suspect, &|id| id.index() >= escaped && is_loaded(id));
    outputs.iter().any(|output| suspect.contains(output))
}
