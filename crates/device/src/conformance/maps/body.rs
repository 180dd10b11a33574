//! Random bodies that use every word of maps, and keep the rule that no two items or turns share a stored entry.

use fastrand::Rng;
use fieldsmith_kernel::map::{
    Array, Private, Staged, Variable, argument, each, item, leave, private, repeat, stage, sum, variable,
    when,
};
use fieldsmith_kernel::{Type, Value, constant, select};

/// The entries of [`Arrays::slab`] that belong to one item.
pub const SLAB: usize = 43;
const PRIVATE_LENGTH: usize = 5;

/// What a body reads and writes.
pub struct Arrays<'a> {
    /// Reals, in each layout.
    pub inputs: [&'a Array; 3],
    /// Small integers, some negative.
    pub indices: &'a Array,
    /// A row for each item, in each order.
    pub states: [&'a Array; 2],
    /// One column, with [`SLAB`] rows for each item.
    pub slab: &'a Array,
}

/// What is in reach of a statement.
#[derive(Clone)]
struct Reach<'a> {
    arrays: &'a Arrays<'a>,
    reals: Vec<Value>,
    integers: Vec<Value>,
    /// The last of each list were declared within the innermost independent turn, and can be set.
    variables: Vec<Variable>,
    privates: Vec<Private>,
    settable: [usize; 2],
    stages: Vec<(Staged, usize, usize)>,
    /// The turn that this is, if the team may be in others.
    turn: Option<Value>,
    can_store: bool,
    can_leave: bool,
}

/// Traces nested statements, or else a chain of stages.
pub fn describe(random: &mut Rng, arrays: &Arrays<'_>, is_chain: bool) {
    let mut reach = Reach {
        arrays,
        reals: vec![arrays.inputs[2].at(item(), 0), arrays.inputs[0].at(3, 0)],
        integers: vec![item(), argument(7), arrays.indices.at(item(), 0)],
        variables: Vec::new(),
        privates: Vec::new(),
        settable: [0; 2],
        stages: Vec::new(),
        turn: None,
        can_store: true,
        can_leave: false,
    };
    if is_chain {
        return reach.chain(random);
    }
    reach.declare(random);
    // Every kind of statement occurs at the top, and again at random below.
    (0..KINDS).for_each(|kind| reach.statement(random, kind, 2));
    arrays.states[0].store(item(), 0, reach.digest());
}

const KINDS: usize = 7;

fn pick<T: Copy>(random: &mut Rng, choices: &[T]) -> T {
    choices[random.usize(..choices.len()).max(random.usize(..choices.len()))]
}

/// Between 0.1 and 2.1, so that nothing overflows or becomes subnormal.
fn tamed(value: Value) -> Value {
    value / (1.0 + value.abs()) + 1.1
}

impl Reach<'_> {
    fn integer(&self, random: &mut Rng) -> Value {
        let (one, other) = (pick(random, &self.integers), pick(random, &self.integers));
        match random.u8(..9) {
            0 => one + random.i32(-40..40),
            1 => one + other,
            2 => self.arrays.indices.at(one, 0),
            3 => (pick(random, &self.reals) * 9.0).to_integer(),
            4 => (other & 1) * 32 + (one & 0xffff).remainder(32),
            5 => one.quotient(32) * 32 + one.remainder(32),
            _ => one,
        }
    }

    /// Never a constant, which tracing would refuse if it were out of range.
    fn column(&self, random: &mut Rng) -> Value {
        self.integer(random) + argument(0)
    }

    fn operand(&self, random: &mut Rng) -> Value {
        let array = self.arrays.inputs[random.usize(..3)];
        match random.u8(..9) {
            0 | 1 => array.at(self.integer(random), random.usize(..array.columns())),
            2 => array.at(self.integer(random), self.column(random)),
            3 if !self.variables.is_empty() => pick(random, &self.variables).get(),
            4 if !self.privates.is_empty() => pick(random, &self.privates).get(self.integer(random)),
            3..6 if !self.stages.is_empty() => {
                let (staged, _, columns) = pick(random, &self.stages);
                match (random.u8(..6), self.turn) {
                    (0, _) => staged.at(self.integer(random), self.column(random)),
                    (1, _) | (_, None) => staged.at(self.integer(random), random.usize(..columns)),
                    (_, Some(turn)) => staged.at(turn, random.usize(..columns)),
                }
            }
            _ => pick(random, &self.reals),
        }
    }

    fn condition(&self, random: &mut Rng) -> Value {
        match random.u8(..3) {
            0 => (self.integer(random) & 3).lt(2),
            1 => self.operand(random).lt(self.operand(random)),
            _ => !(self.operand(random).lt(1.5) & self.integer(random).gt(4)),
        }
    }

    fn real(&mut self, random: &mut Rng) -> Value {
        let [a, b, c] = [(); 3].map(|()| self.operand(random));
        let value = tamed(match random.u8(..4) {
            0 => select(self.condition(random), a, b - c),
            1 => (a.abs() + 0.5).sqrt() - b * c,
            _ => a * b + c,
        });
        self.reals.push(value);
        value
    }

    fn declare(&mut self, random: &mut Rng) {
        let initial = if random.bool() { constant(0.75) } else { self.real(random) };
        self.variables.push(variable(initial));
        self.privates.push(private(self.arrays.slab.ty(), PRIVATE_LENGTH));
    }

    /// Something that depends on all that can be set here, and on the latest value.
    fn digest(&self) -> Value {
        let privates = self.privates[self.settable[1]..]
            .iter()
            .flat_map(|array| (0..PRIVATE_LENGTH as i32).map(|row| array.get(row)));
        let variables = self.variables[self.settable[0]..].iter().map(|variable| variable.get());
        variables.chain(privates).chain(self.reals.last().copied()).sum()
    }

    /// A few statements whose effect reaches the innermost variable.
    fn block(mut self, random: &mut Rng, depth: usize) {
        let outer = self.variables[self.variables.len() - 1];
        if random.u8(..3) == 0 {
            self.declare(random);
        }
        for _ in 0..2 {
            let kind = random.usize(..if depth == 0 { 3 } else { KINDS });
            self.statement(random, kind, depth.saturating_sub(1));
        }
        outer.set(tamed(self.digest()));
    }

    /// What an independent turn gives.
    fn turn(&self, random: &mut Rng, turn: Value, depth: usize, can_store: bool) -> (Value, Self) {
        let settable = [self.variables.len(), self.privates.len()];
        let mut inner =
            Self { turn: self.turn.or(Some(turn)), can_store, can_leave: false, settable, ..self.clone() };
        inner.integers.push(turn);
        inner.reals.push(self.arrays.inputs[2].at(turn, 1) + self.arrays.inputs[0].at(turn - 2, 0));
        inner.declare(random);
        inner.clone().block(random, depth);
        (tamed(inner.digest()), inner)
    }

    fn statement(&mut self, random: &mut Rng, kind: usize, depth: usize) {
        let own = |turn: Value| item() * SLAB as i32 + turn;
        match kind {
            0 => {
                pick(random, &self.privates[self.settable[1]..]).set(self.integer(random), self.real(random))
            }
            1 if self.can_leave => {
                pick(random, &self.variables[self.settable[0]..]).set(self.real(random));
                leave(self.condition(random));
            }
            1 | 2 if self.can_store && self.turn.is_none() => {
                let state = self.arrays.states[random.usize(..2)];
                let found = state.load(item(), self.column(random))
                    + self.arrays.slab.load(own(self.integer(random) & 31), 0);
                self.reals.push(found);
                state.store(item(), self.column(random) & 3, tamed(found + self.real(random)));
            }
            1 | 2 => pick(random, &self.variables[self.settable[0]..]).set(self.real(random)),
            3 => when(self.condition(random), || self.clone().block(random, depth)),
            4 => {
                let [start, end] = [(0, 1), (3, 3)].map(|(fixed, mask)| {
                    if random.bool() { constant(fixed) } else { (self.integer(random) & mask) + fixed }
                });
                repeat(start, end, |counter| {
                    let mut inner = Self { can_leave: true, ..self.clone() };
                    inner.integers.push(counter);
                    if random.bool() {
                        when(inner.condition(random), || inner.clone().statement(random, 1, 0));
                    }
                    inner.block(random, depth);
                });
            }
            5 if self.can_store && self.turn.is_none() => each(self.count(random, SLAB), |turn| {
                let (value, _) = self.turn(random, turn, depth.min(1), true);
                self.arrays.slab.store(own(turn), 0, tamed(value + self.arrays.slab.load(own(turn), 0)));
            }),
            _ => {
                let totals = sum(self.count(random, if self.turn.is_some() { 6 } else { 75 }), |turn| {
                    let (value, inner) = self.turn(random, turn, depth.min(1), false);
                    vec![value - 1.7, inner.integer(random)]
                });
                self.integers.push(totals[1] & 63);
                self.reals.push(tamed(totals[0]));
                let kept = self.variables[self.variables.len() - 1];
                kept.set(tamed(
                    kept.get()
                        + totals[0]
                        + totals[1].convert(Type::I64).convert(self.arrays.slab.ty()) * 0.001,
                ));
            }
        }
    }

    fn count(&self, random: &mut Rng, most: usize) -> Value {
        match random.u8(..3) {
            0 => constant(most as i32),
            1 => argument(most - 2),
            _ => (self.integer(random) * 5 - 1).min(most as i32),
        }
    }

    fn chain(&mut self, random: &mut Rng) {
        for count in [3, 5, 5, 5, 1, 1, 4, 4] {
            let (columns, is_last) = (random.usize(1..4), self.stages.len() == 7);
            let staged = stage("link", count, |turn| {
                // The first of each count mixes the turns of the stage before it.
                let link = match self.stages.last() {
                    None => constant(0.5),
                    Some(&(last, turns, _)) if turns == count => last.at(turn, 0),
                    Some(&(last, turns, _)) => (0..turns as i32).map(|other| last.at(other, 0)).sum(),
                };
                let (value, mut inner) = self.turn(random, turn, usize::from(count == 4), false);
                if is_last {
                    self.arrays.states[1].store(item(), turn, value + link);
                }
                (0..columns)
                    .map(|column| if column == 0 { tamed(value * link) } else { inner.real(random) })
                    .collect()
            });
            self.stages.push((staged, count, columns));
        }
    }
}
