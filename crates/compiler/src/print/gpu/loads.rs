//! Inputs arrive as streams: a vector of each plane, loaded ahead of its use and kept until its last.
//! Addresses are clamped to what the tile reads, so no load needs a branch.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;

use fieldsmith_kernel::{Element, Region};

use super::{Place, Printer, member};
use crate::layout::PAGE;
use crate::pass::Definition;
use crate::print::writer::{Writer, emit};
use crate::print::{shifted, signed};
use crate::target::Dialect;

/// How many planes before their load inputs are brought into the level 2 cache, which takes no register.
const CACHED_AHEAD: i32 = 3;

/// Directories come first because confined fields are found through them.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Origin {
    Directory(Region),
    Cells { stage: usize, count: usize },
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Stream {
    origin: Origin,
    place: Place,
    /// The direct schedule keeps no windows, so each delay is a stream of its own.
    only_delay: Option<i32>,
}

#[derive(Default)]
pub(super) struct Streams {
    delays: BTreeMap<Stream, RangeInclusive<i32>>,
}

impl Printer<'_> {
    /// A loaded stage at any place.
    pub(super) fn load(&mut self, stage: usize, delay: i32, [x, y]: Place) -> String {
        let (element, vector) = (self.sweep.pass.stages[stage].element, self.sweep.shape.block[0]);
        if let Some(halved) = self.sweep.pass.stages[stage].coarser {
            // The two cells of a pair find the same value.
            let is_shared = |axis: usize| halved[axis] && self.sweep.shape.starts_even(axis);
            let place = [0, 1].map(|axis| [x, y][axis] & !i32::from(is_shared(axis)));
            let loaded = self.draw(Origin::Cells { stage, count: 1 }, place, delay);
            return if element.bytes() < 4 { format!("(int){loaded}") } else { loaded };
        }
        // Narrow indices stay packed in a word until they are used.
        let widest = if element.bytes() < 4 { 4 } else { 16 };
        let count = if (0..vector as i32).contains(&x) { vector.min(widest / element.bytes()) } else { 1 };
        let within = x.rem_euclid(count as i32);
        let loaded = self.draw(Origin::Cells { stage, count }, [x - within, y], delay);
        if element.bytes() >= 4 {
            return member(loaded, count, within as usize);
        }
        let bits = 8 * element.bytes() as i32;
        format!("(int)({loaded} >> {} & {})", within * bits, (1 << bits) - 1)
    }

    /// Whether a cell of the thread's own block lies in a region.
    pub(super) fn inside(&mut self, region: Region, delay: i32, [x, y]: Place) -> String {
        format!("({}.y >> lane & {}) != 0", self.draw(Origin::Directory(region), [0, y], delay), 1 << x)
    }

    /// Whether any cell of one of the block's rows lies in a region, and where confined fields keep that row.
    pub(super) fn page(&mut self, region: Region, delay: i32, y: i32) -> (String, String) {
        let entry = self.draw(Origin::Directory(region), [0, y], delay);
        let touches = format!("({entry}.y >> lane & {})", (1 << self.sweep.shape.block[0]) - 1);
        let start = format!("(offset)({touches} ? {entry}.x : 0) * {PAGE} + lane");
        (touches, start)
    }

    fn draw(&mut self, origin: Origin, place: Place, delay: i32) -> String {
        let stream = Stream { origin, place, only_delay: self.sweep.pass.is_flat.then_some(delay) };
        let delays = self.streams.delays.entry(stream).or_insert(delay..=delay);
        *delays = delay.min(*delays.start())..=delay.max(*delays.end());
        self.stream_variable(stream, delay)
    }

    fn stream_variable(&self, stream: Stream, delay: i32) -> String {
        match stream.origin {
            Origin::Directory(region) => {
                format!("region{}_d{}_{}", region.index(), signed(delay), self.suffix(stream.place))
            }
            Origin::Cells { stage, .. } => self.variable(stage, delay, stream.place),
        }
    }

    /// The type of a stream's variables, and the load of the plane at a delay.
    fn fetch(&mut self, stream: Stream, delay: i32) -> (String, String) {
        let [x, y] = stream.place;
        let element = format!("row{} + PLANE({})", signed(y), shifted("z", -delay));
        let (stage, count) = match stream.origin {
            Origin::Directory(region) => {
                return (
                    "uint2".into(),
                    format!("{}[({element}) >> {}]", self.signature.directory(region), PAGE.ilog2()),
                );
            }
            Origin::Cells { stage, count } => (&self.sweep.pass.stages[stage], count),
        };
        let Definition::Load(slot) = stage.definition else {
            unreachable!("only loaded stages have streams")
        };
        let field = self.signature.slot(stage, slot, false);
        let start = match self.signature.coarser(slot) {
            Some(coarser) => coarser.element([
                shifted("x_loaded", x),
                self.row_within_reach(y),
                format!("WITHIN_REACH({})", shifted("z", -delay)),
            ]),
            None => shifted(&stage.region.map_or(element, |region| self.page(region, delay, y).1), x),
        };
        let (held, stored) = match (stage.element.bytes() < 4, stage.element.bytes() * count) {
            (true, 1) => ("unsigned".into(), self.dialect.element(Element::U8).into()),
            (true, 2) => ("unsigned".into(), self.dialect.element(Element::U16).into()),
            (true, _) => ("unsigned".into(), "unsigned".into()),
            (false, _) => (self.vector_type(stage.ty(), count), self.vector_type(stage.ty(), count)),
        };
        (held, format!("*({}const {stored}*)({field} + ({start}))", self.signature.global()))
    }

    fn row_within_reach(&self, y: i32) -> String {
        let reach = self.sweep.windows.reach();
        let (low, high) = (shifted("y0", -reach.low[1]), shifted("y1", reach.high[1] - 1));
        format!("min(max({}, {low}), {high})", shifted("y", y))
    }

    /// Prints the addresses of rows and fills the windows for the first plane. Returns the loads that begin
    /// each plane and the shifts that end it.
    pub(super) fn print_streams(&mut self, out: &mut Writer) -> (Writer, Writer) {
        let [mut fills, mut loads, mut shifts] = [(); 3].map(|()| Writer::default());
        let mut rows: BTreeSet<i32> = (0..self.sweep.shape.block[1] as i32).collect();
        // A workgroup that has its processor to itself cannot hide the wait for memory behind another.
        let is_alone = self.sweep.shape.concurrent_tiles == self.sweep.context.target.processors;
        let warms_cache = self.dialect == Dialect::Cuda && self.sweep.pass.is_paired && is_alone;
        // Backwards, because fetching a confined field lengthens the window of its directory.
        while let Some((stream, delays)) = self.streams.delays.pop_last() {
            let newest = delays.start() - self.sweep.shape.prefetch as i32;
            let mut fill = Writer::default();
            for delay in (newest + 1..=*delays.end()).rev() {
                let ((ty, load), name) = (self.fetch(stream, delay), self.stream_variable(stream, delay));
                emit!(fill, "{ty} {name} = {load};");
                emit!(shifts, "{name} = {};", self.stream_variable(stream, delay - 1));
            }
            let ((ty, load), mut next) = (self.fetch(stream, newest), Writer::default());
            emit!(next, "const {ty} {} = {load};", self.stream_variable(stream, newest));
            if warms_cache && matches!(stream.origin, Origin::Cells { .. }) {
                let (_, load) = self.fetch(stream, newest - CACHED_AHEAD);
                emit!(next, "asm volatile(\"prefetch.global.L2 [%0];\" :: \"l\"(&{load}));");
            }
            fills.insert(0, fill);
            loads.insert(0, next);
            rows.insert(stream.place[1]);
        }
        let (reach, vector) = (self.sweep.windows.reach(), self.sweep.shape.block[0]);
        emit!(out, "const int x_loaded = min(x, ({}) & -{vector});", shifted("x1", reach.high[0] - 1));
        emit!(out, "const int lane = x_loaded & {};", PAGE - 1);
        for y in rows {
            let along_y = format!(" + {} * pitch", self.row_within_reach(y));
            emit!(
                out,
                "const offset row{} = origin + x_loaded{};",
                signed(y),
                if self.sweep.is_volume() { &along_y } else { "" }
            );
        }
        out.append(fills);
        (loads, shifts)
    }
}
