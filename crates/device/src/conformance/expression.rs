//! Random expressions over everything that a chain can read.
//!
//! Each real carries a bound on its magnitude, so that no divisor is small and nothing overflows.

use fastrand::Rng;
use fieldsmith_kernel::{
    Axis, Field, Offset, Operand, Points, Region, Sample, Stage, Table, Type, Value, constant, index, select,
    step,
};

/// A real value whose magnitude never exceeds `bound`.
#[derive(Clone, Copy)]
pub struct Bounded {
    pub value: Value,
    pub bound: f64,
}

/// A field or stage. If real, it lies between -1 and 1.
#[derive(Clone, Copy)]
pub enum Readable {
    Field(Field),
    Confined(Field),
    Stage(Stage),
}

/// What the expressions of a program may use.
#[derive(Clone, Default)]
pub struct Vocabulary {
    pub axes: &'static [Axis],
    pub reals: Vec<Type>,
    pub readables: Vec<(Readable, Type)>,
    /// Fields of small integers that are constant in patches.
    pub labels: Vec<Field>,
    /// Each has [`COLUMNS`] columns; real entries lie between -1 and 1.
    pub tables: Vec<(Table, Type)>,
    pub regions: Vec<Region>,
    pub points: Vec<Points>,
    /// The farthest that a stage reads below and above the cell, along each axis.
    pub reach: [[i32; 2]; 3],
    pub divides_f32: bool,
}

pub const COLUMNS: usize = 3;

pub fn pick<T: Copy>(random: &mut Rng, choices: &[T]) -> T {
    choices[random.usize(..choices.len())]
}

/// Brings a real between -3 and 3 to between -1 and 1.
pub fn wrapped(real: Value) -> Value {
    select(real.gt(1.0), real - 2.0, select(real.lt(-1.0), real + 2.0, real))
}

pub struct Composer<'a> {
    pub random: &'a mut Rng,
    pub words: Vocabulary,
}

impl Composer<'_> {
    /// A new value for a field or stage, to which `carried` (of the same type) contributes in full.
    ///
    /// Reals are wrapped into their range rather than damped, so one wrong bit stays wrong to the end.
    /// The added constant keeps them far from subnormal.
    pub fn mix(&mut self, ty: Type, carried: Value) -> Value {
        if ty.is_integer() {
            return carried * 3 + self.integer(ty, 2);
        }
        let terms = [self.stencil(ty), self.real(ty, if ty == Type::Dd { 1 } else { 2 })];
        let shift = self.weight() * 0.3;
        let sum = terms.iter().fold(carried + shift, |sum, term| sum + term.value * (0.8 / term.bound));
        wrapped(sum)
    }

    /// A field or stage near the cell, converted to `ty`; the latest are the likeliest, which makes chains deep.
    pub fn neighbour(&mut self, ty: Type) -> Value {
        let count = self.words.readables.len();
        let (readable, found) =
            self.words.readables[self.random.usize(..count).max(self.random.usize(..count))];
        let offset = self.offset();
        let value = match readable {
            Readable::Field(field) => field.at(offset),
            Readable::Confined(field) => field.here(),
            Readable::Stage(stage) => stage.at(offset),
        };
        self.cast(value, found, ty)
    }

    /// Any value as another type, keeping reals between -1 and 1.
    pub fn cast(&mut self, value: Value, from: Type, to: Type) -> Value {
        match (from.is_real(), to.is_real()) {
            (true, false) => select(value.lt(self.weight()), 5, -3).convert(to),
            (false, true) => value.convert(to) * 0.5_f64.powi(8 * from.bytes() as i32 - 1),
            _ => value.convert(to),
        }
    }

    /// A weighted sum of neighbours. Some repeat one sum in several planes, as box stencils do.
    fn stencil(&mut self, ty: Type) -> Bounded {
        let fields: Vec<Field> = (self.words.readables.iter())
            .filter_map(|&(readable, found)| match readable {
                Readable::Field(field) if found == ty => Some(field),
                _ => None,
            })
            .collect();
        let terms: Vec<Value> = if !fields.is_empty() && self.random.usize(..4) == 0 {
            let (field, a, b) = (pick(self.random, &fields), self.offset(), self.offset());
            let [below, above] = self.words.reach[Axis::Z.index()];
            let plane = |z| (field.at([a[0], a[1], z]) + field.at([b[0], b[1], z])) * 0.5;
            (-below..=above).map(plane).collect()
        } else {
            (0..self.random.usize(1..=3)).map(|_| self.neighbour(ty)).collect()
        };
        Bounded { bound: terms.len() as f64, value: terms.into_iter().map(|term| term * self.weight()).sum() }
    }

    pub fn real(&mut self, ty: Type, depth: usize) -> Bounded {
        if depth == 0 {
            let value = if self.random.bool() { self.neighbour(ty) } else { self.entry(ty) };
            return Bounded { value, bound: 1.0 };
        }
        let (Bounded { value: a, bound }, other) = (self.real(ty, depth - 1), self.real(ty, depth - 1));
        let (b, larger) = (other.value, bound.max(other.bound));
        let divides = ty != Type::F32 || self.words.divides_f32;
        let (value, bound) = match self.random.usize(..12) {
            0 => (a + b, bound + other.bound),
            1 => (a - b, bound + other.bound),
            2 => (-a * b, bound * other.bound),
            3 if divides => (a / (b.abs() + 1.0), bound),
            4 if divides => (a.abs().sqrt() - b, bound.sqrt() + other.bound),
            5 => (a.min(b), larger),
            6 => (a.max(-b), larger),
            7 => (select(self.truth(1), a, b), larger),
            8 => (self.in_some_region(a * 0.5 + b, b), bound + other.bound),
            9 => (b - a * self.entry(ty), bound + other.bound),
            10 => {
                let integer = pick(self.random, &[Type::I32, Type::I64]);
                let value = self.integer(integer, 1);
                (self.cast(value, integer, ty) + a, bound + 1.0)
            }
            _ => (a * b, bound * other.bound),
        };
        Bounded { value, bound }
    }

    pub fn integer(&mut self, ty: Type, depth: usize) -> Value {
        if depth == 0 {
            return match self.random.usize(..5) {
                0 => index(pick(self.random, self.words.axes)).convert(ty),
                1 => step().convert(ty),
                2 => self.entry(ty),
                _ => self.neighbour(ty),
            };
        }
        let (a, b) = (self.integer(ty, depth - 1), self.integer(ty, depth - 1));
        let large: Operand =
            if ty == Type::I64 { self.random.i64(..).into() } else { self.random.i32(..).into() };
        match self.random.usize(..8) {
            0 => a * large + b,
            1 => a - b,
            2 => a * -b,
            3 => (a | large) & !b,
            4 => a ^ b,
            5 => a.max(b),
            6 => self.in_some_region(a, b),
            _ => select(self.truth(0), a, large),
        }
    }

    fn truth(&mut self, depth: usize) -> Value {
        if depth > 0 {
            let (a, b) = (self.truth(depth - 1), self.truth(depth - 1));
            return match self.random.usize(..5) {
                0 => a & !b,
                1 => a | b,
                2 => a ^ b,
                3 => select(self.truth(0), a, b),
                _ => a,
            };
        }
        let real = pick(self.random, &self.words.reals);
        let ty = pick(self.random, &[real, real, Type::I32, Type::I64]);
        let [a, b] =
            [(); 2].map(|()| if ty.is_real() { self.real(ty, 0).value } else { self.integer(ty, 0) });
        match self.random.usize(..6) {
            0 => a.le(b),
            1 => a.min(b).equals(a),
            2 if ty.is_real() => a.is_finite() & a.ge(b),
            3 if !self.words.regions.is_empty() => pick(self.random, &self.words.regions).contains(),
            _ => a.lt(b),
        }
    }

    fn in_some_region(&mut self, inside: Value, outside: Value) -> Value {
        match self.random.choice(&self.words.regions) {
            Some(region) => region.select(inside, outside),
            None => inside,
        }
    }

    /// A table's entry. Each kind of row also falls outside the table at times.
    fn entry(&mut self, ty: Type) -> Value {
        let (label, points) =
            (self.random.choice(&self.words.labels), self.random.choice(&self.words.points));
        let (label, points) = (label.copied(), points.copied());
        let row = match (self.random.usize(..10), label, points) {
            (0..=2, Some(label), _) => label.here(),
            (3, Some(label), _) => label.at(self.offset()),
            (4, _, Some(points)) => points.number() + step(),
            (5, ..) => step() - 1,
            (6, ..) => (self.neighbour(Type::I32) & 31) - 2,
            (7, ..) => constant(self.random.i32(0..4)),
            _ => index(pick(self.random, self.words.axes)) + self.random.i32(-1..=1),
        };
        let (table, found) = pick(self.random, &self.words.tables);
        let entry = table.at(row, self.random.usize(..COLUMNS));
        self.cast(entry, found, ty)
    }

    /// Along one axis as often as diagonal.
    fn offset(&mut self) -> Offset {
        let only = self.random.bool().then(|| pick(self.random, self.words.axes));
        Axis::ALL.map(|axis| {
            let [below, above] = self.words.reach[axis.index()];
            if only.is_none_or(|only| only == axis) { self.random.i32(-below..=above) } else { 0 }
        })
    }

    /// Between 0.3 and 1 in magnitude, with a full mantissa.
    fn weight(&mut self) -> f64 {
        (0.3 + 0.7 * self.random.f64()) * if self.random.bool() { 1.0 } else { -1.0 }
    }
}
