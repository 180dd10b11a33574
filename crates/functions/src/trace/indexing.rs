//! Neighbours, boundaries, positions and tables.

use std::str::FromStr;

use fieldsmith_kernel::{
    Axis, ChainTracer, Field, Grid, MAX_OFFSET, Offset, Region, Sample, Stage, Value as Ir, constant, select,
};

use super::{Entry, Known, Operand, Place, Term, Trace, Value, with};
use crate::error::{Error, ErrorKind, Result, shown};
use crate::number::{Kind, Number};

/// The most values of a stencil that are computed and then shifted. Each widens the halo of its tiles.
const MOST_STAGES: usize = 256;

/// What a stencil reads beyond the ends of an axis.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Boundary {
    /// Zero.
    #[default]
    Zero,
    /// The other end.
    Periodic,
    /// The last entry.
    Edge,
    /// The mirror image, with the last entry repeated. For a reach of one cell it is the same as `Edge`.
    Symmetric,
}

impl Boundary {
    /// One for each axis of a shape, from one for all or one for each.
    pub(crate) fn of_axes(given: &[Self], shape: &[usize]) -> Result<Vec<Self>> {
        match *given {
            [] | [_] => Ok(vec![given.first().copied().unwrap_or_default(); shape.len()]),
            _ if given.len() == shape.len() => Ok(given.to_vec()),
            _ => Err(ErrorKind::Value.because(format!(
                "`boundary` names {} axes, but the arrays have shape {}",
                given.len(),
                shown(shape)
            ))),
        }
    }

    /// The position inside an axis that stands for one outside it, if that is not left to the grid.
    fn image(self, position: i64, length: i64) -> Option<i64> {
        let folded = position.rem_euclid(2 * length);
        match self {
            Self::Edge => Some(position.clamp(0, length - 1)),
            Self::Symmetric => Some(folded.min(2 * length - 1 - folded)),
            Self::Zero | Self::Periodic => None,
        }
    }
}

impl FromStr for Boundary {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        match name {
            "zero" => Ok(Self::Zero),
            "periodic" => Ok(Self::Periodic),
            "edge" => Ok(Self::Edge),
            "symmetric" => Ok(Self::Symmetric),
            _ => Err(ErrorKind::Value
                .because(format!("`boundary` is zero, periodic, edge or symmetric, not `{name}`"))),
        }
    }
}

/// The chain that a stencil is traced into.
pub(crate) struct Cells {
    pub tracer: ChainTracer,
    pub grid: Grid,
    pub boundary: Vec<Boundary>,
    /// The cells that read beyond an edge that mirrors. Other tiles are spared the choice.
    pub rim: Option<Region>,
    /// The step of a stencil that is repeated inside this one.
    pub inner_step: Option<i64>,
}

impl Cells {
    /// The grid's axis for one of an array, whose last is the fastest.
    pub fn axis(grid: &Grid, axis: usize) -> Axis {
        grid.axes()[grid.axes().len() - 1 - axis]
    }
}

#[derive(Clone, Copy)]
pub(crate) enum Source {
    Field(Field),
    Stage(Stage),
}

impl Source {
    pub fn at(self, offset: Offset) -> Ir {
        match self {
            Self::Field(field) => field.at(offset),
            Self::Stage(stage) => stage.at(offset),
        }
    }
}

/// An argument that is indexed, instead of being taken entry by entry.
pub(crate) struct Table {
    pub kind: Kind,
    pub shape: Vec<usize>,
    /// The parts of the entry with some number in C order; zeros for others.
    pub read: Box<dyn Fn(Ir) -> Vec<Ir>>,
}

/// An entry of a table, or a value at an offset from this entry.
pub fn at(value: Value, indices: &[Operand]) -> Result<Value> {
    with(|trace| {
        let term = match trace.entry(value.into())? {
            Entry::Table(table) => trace.look_up(table, indices)?,
            entry => trace.shifted(value, entry.term()?, indices)?,
        };
        trace.add_term(term)
    })
}

/// The shape of a table, or of the arrays that the function is called on; and whether it is a table.
pub fn shape_of(value: Value) -> Result<(Vec<usize>, bool)> {
    with(|trace| match trace.entry(value.into())? {
        Entry::Table(table) => Ok((trace.tables[table].shape.clone(), true)),
        Entry::Term(..) => Ok((trace.shape.clone(), false)),
        Entry::Total(..) => Ok((Vec::new(), false)),
    })
}

/// The entry's position along an axis. Negative axes count from the last.
pub fn index(axis: isize) -> Result<Value> {
    with(|trace| {
        let axes = trace.shape.len() as isize;
        if !(-axes..axes).contains(&axis) {
            return Err(ErrorKind::Index
                .because(format!("arrays of shape {} have no axis {axis}", shown(&trace.shape))));
        }
        let axis = axis.rem_euclid(axes) as usize;
        let position = match &trace.place {
            Place::Cells(cells) => fieldsmith_kernel::index(Cells::axis(&cells.grid, axis)),
            Place::Item(item) => {
                let inner = item.quotient(trace.shape[axis + 1..].iter().product::<usize>() as i32);
                if axis == 0 { inner } else { inner.remainder(trace.shape[axis] as i32) }
            }
        };
        trace.add_term(Term::narrow(position))
    })
}

/// How many steps of a repeated stencil have gone before.
pub fn step() -> Result<Value> {
    with(|trace| match trace.place {
        Place::Cells(Cells { inner_step: None, .. }) => {
            trace.add_term(Term::narrow(fieldsmith_kernel::step()))
        }
        Place::Cells(Cells { inner_step: Some(value), .. }) => {
            trace.add(Entry::Term(Term::constant(Number::Whole(value)), Some(Known { value, arguments: 0 })))
        }
        Place::Item(_) => Err(ErrorKind::Type.because("only a stencil has steps")),
    })
}

/// Traces one stencil inside another, under its own boundary if it has one, and perhaps as one of its own steps.
pub fn inlined<T>(boundary: &[Boundary], step: Option<i64>, body: impl FnOnce() -> T) -> Result<T> {
    let swap = |boundary: &[Boundary], step: Option<i64>, is_inner: bool| {
        with(|trace| {
            let Place::Cells(cells) = &mut trace.place else { return Ok((Vec::new(), None)) };
            let before = (cells.boundary.clone(), cells.inner_step);
            let boundary = if boundary.is_empty() {
                before.0.clone()
            } else {
                Boundary::of_axes(boundary, &trace.shape)?
            };
            let is_periodic = |boundary: &Boundary| *boundary == Boundary::Periodic;
            if !boundary.iter().map(is_periodic).eq(before.0.iter().map(is_periodic)) {
                return Err(ErrorKind::Value
                    .because("a stencil and one that it calls must have the same periodic axes"));
            }
            (cells.boundary, cells.inner_step) = (boundary, if is_inner { step.or(before.1) } else { step });
            Ok(before)
        })
    };
    let (outer_boundary, outer_step) = swap(boundary, step, true)?;
    let result = body();
    swap(&outer_boundary, outer_step, false).map(|_| result)
}

impl Trace {
    fn look_up(&mut self, table: usize, indices: &[Operand]) -> Result<Term> {
        let shape = self.tables[table].shape.clone();
        if indices.len() != shape.len() {
            let message = format!(
                "a table of shape {} takes {} indices, not {}",
                shown(&shape),
                shape.len(),
                indices.len()
            );
            return Err(ErrorKind::Index.because(message));
        }
        let (mut row, mut is_inside) = (constant(0), Term::constant(Number::Truth(true)).truth());
        for (axis, (&index, &length)) in indices.iter().zip(&shape).enumerate() {
            let length = length as i32;
            let position = match index {
                // Traced indices read zero below the start, so none counts from the end.
                Operand::Plain(Number::Whole(index)) if !(0..length.into()).contains(&index) => {
                    return Err(ErrorKind::Index.because(format!(
                        "a table of shape {} has no index {index} on axis {axis}; indices count from its start",
                        shown(&shape)
                    )));
                }
                _ => self.term(index)?.counter().ok_or_else(|| {
                    ErrorKind::Type
                        .because("the index of a table must be an integer; `integer` makes one of a real")
                })?,
            };
            is_inside = is_inside & position.ge(0) & position.lt(length);
            row = if axis == 0 { position } else { row * length + position };
        }
        let Table { kind, read, .. } = &self.tables[table];
        Ok(Term::of_parts(*kind, &read(if shape.len() > 1 { select(is_inside, row, -1) } else { row })))
    }

    fn shifted(&mut self, value: Value, term: Term, indices: &[Operand]) -> Result<Term> {
        let offsets = self.offsets(indices)?;
        if offsets.iter().all(|&offset| offset == 0) {
            return Ok(term);
        }
        if self.gradients.first().is_some_and(|(first, _)| value.place as usize >= *first) {
            return Err(ErrorKind::Value.because(
                "a gradient is taken entry by entry, so nothing can be shifted under it; pass the neighbours as arguments",
            ));
        }
        let stages = self.sources.values().filter(|parts| matches!(parts[0], Source::Stage(_))).count();
        let Place::Cells(cells) = &mut self.place else { return Ok(term) };
        if stages >= MOST_STAGES && !self.sources.contains_key(&value.place) {
            return Err(ErrorKind::Value.because(format!(
                "a stencil shifts at most {MOST_STAGES} computed values; `repeat` takes any number of steps"
            )));
        }
        let stage = |part| Source::Stage(cells.tracer.stage("shifted", part));
        let sources = self
            .sources
            .entry(value.place)
            .or_insert_with(|| term.parts().into_iter().map(stage).collect())
            .clone();
        let (grid, rim, boundary) = (cells.grid, cells.rim, cells.boundary.clone());

        // For each axis, the positions from which the read leaves the grid, and the offsets that they take instead.
        let (mut plain, mut detours) = ([0; 3], Vec::new());
        for (axis, (&offset, boundary)) in offsets.iter().zip(boundary).enumerate() {
            let along = Cells::axis(&grid, axis);
            let length = grid.extents()[along.index()] as i64;
            plain[along.index()] = offset as i32;
            let outside = if offset < 0 { 0..length.min(-offset) } else { (length - offset).max(0)..length };
            let detour = |position: i64| {
                Some((position as i32, (boundary.image(position + offset, length)? - position) as i32))
            };
            let turns: Vec<_> = outside.filter_map(detour).collect();
            self.lessons.reach[axis] = self.lessons.reach[axis].max(turns.len());
            detours.push((along, turns));
        }
        (0..detours.iter().map(|(_, turns)| turns.len() + 1).product()).try_for_each(|_| self.spend())?;
        let read = |&source: &Source| match rim {
            Some(rim) => rim.select(read_with_detours(source, plain, &detours), source.at(plain)),
            None => source.at(plain),
        };
        Ok(Term::of_parts(term.kind(), &sources.iter().map(read).collect::<Vec<_>>()))
    }

    fn offsets(&mut self, indices: &[Operand]) -> Result<Vec<i64>> {
        if matches!(self.place, Place::Item(_)) {
            return Err(ErrorKind::Index.because(
                "a kernel sees one entry of each array. To read neighbours, make it a stencil; \
                 to index an argument, list it among the tables",
            ));
        }
        if indices.len() != self.shape.len() {
            return Err(ErrorKind::Index.because(format!(
                "{} offset(s) are given, but the arrays have shape {}",
                indices.len(),
                shown(&self.shape)
            )));
        }
        let offset = |&index: &Operand| match self.known(index)? {
            Some(offset) if offset.unsigned_abs() <= MAX_OFFSET as u64 => Ok(offset),
            _ => Err(ErrorKind::Index
                .because(format!("an offset must be a plain integer from -{MAX_OFFSET} to {MAX_OFFSET}"))),
        };
        indices.iter().map(offset).collect()
    }
}

fn read_with_detours(source: Source, offset: Offset, detours: &[(Axis, Vec<(i32, i32)>)]) -> Ir {
    let Some(((axis, turns), rest)) = detours.split_first() else { return source.at(offset) };
    turns.iter().fold(read_with_detours(source, offset, rest), |otherwise, &(position, distance)| {
        let mut offset = offset;
        offset[axis.index()] = distance;
        select(
            fieldsmith_kernel::index(*axis).equals(position),
            read_with_detours(source, offset, rest),
            otherwise,
        )
    })
}
