//! Keeps the ghost planes of a slab up to date, with one exchange for each pass.
//!
//! A pass runs in two halves. What one half gives the neighbour on its side travels while the other half is computed, so
//! no thin tiles are needed along the borders. A thin slab runs whole, and then exchanges both sides.

use std::collections::HashMap;
use std::ops::Range;

use fieldsmith_compiler::{Dialect, Plan};
use fieldsmith_kernel::{Field, Slab};

use super::executable::Executable;
use super::{Decomposition, Loaded};
use crate::Ranks;
use crate::error::Result;
use crate::ranks::{Channel, Span, Traffic};

pub(super) struct Borders {
    pub ranks: Ranks,
    /// On the side of the half that runs first, and on the other.
    sides: [Option<Border>; 2],
}

struct Border {
    neighbour: usize,
    outward: Channel,
    inward: Channel,
    /// For each field, the bytes that the neighbour copies, and those of the ghosts.
    bytes: HashMap<Field, [Range<usize>; 2]>,
}

/// Which buffer of a field is meant: that which a pass reads, or that which it writes.
#[derive(Clone, Copy)]
enum Version {
    Current,
    Next,
}

/// When the copies of a border are made.
#[derive(Clone, Copy, PartialEq)]
enum Route {
    /// At once, sending first: on a CPU, which has finished whatever it was given, and on a rank that is its own neighbour.
    Host,
    /// Between the halves. Only the journey from rank to rank overlaps the device's work.
    Queued,
    /// While the other half runs, which touches none of their bytes.
    Aside,
}

impl Borders {
    pub fn new(loaded: &Loaded, slab: &Slab, decomposition: &Decomposition) -> Result<Self> {
        let (Range { start, end }, ghosts) = (slab.owned.clone(), decomposition.ghosts);
        let border = |neighbour, [outward, inward]: [Channel; 2], [sent, received]: [usize; 2]| {
            let fields = loaded.program.fields().filter(|&field| loaded.program[field].space.index() == 0);
            let bytes = |field, first| loaded.bytes_of_planes(field, first..first + ghosts);
            let bytes = fields.map(|field| Ok((field, [bytes(field, sent)?, bytes(field, received)?])));
            bytes.collect::<Result<_>>().map(|bytes| Border { neighbour, outward, inward, bytes })
        };
        let [below, above] = decomposition.neighbours();
        let mut sides = [
            below.map(|rank| border(rank, [Channel::Downward, Channel::Upward], [start, 0])).transpose()?,
            above
                .map(|rank| border(rank, [Channel::Upward, Channel::Downward], [end - ghosts, end]))
                .transpose()?,
        ];
        if loaded.layouts.parts()[0].start != start as i32 {
            sides.reverse();
        }
        Ok(Self { ranks: decomposition.ranks.clone(), sides })
    }

    /// The bytes that this rank sends after a pass that changes some fields.
    pub fn bytes_sent(&self, fields: &[Field]) -> usize {
        let sides = self.sides.iter().flatten();
        sides.flat_map(|side| fields.iter().filter_map(|field| Some(side.bytes.get(field)?[0].len()))).sum()
    }

    /// Runs a whole number of passes, and counts their steps in `taken`.
    pub fn advance(
        &self,
        executable: &mut Executable,
        loaded: &mut Loaded,
        taken: &mut usize,
        steps: usize,
    ) -> Result<()> {
        let (fields, passes) = (executable.plan().swapped.clone(), steps / executable.plan().steps);
        let is_halved = executable.plan().second_part.is_some();
        let route = self.route(loaded, executable.plan());
        for pass in 0..passes {
            loaded.device.fill(&loaded.memory.counter, *taken as u32)?;
            executable.run_part(loaded, 0)?;
            if is_halved {
                self.cross(loaded, route, &fields, 0, (pass > 0).then_some(Version::Current))?;
                executable.run_part(loaded, 1)?;
                self.cross(loaded, route, &fields, 1, Some(Version::Next))?;
            }
            loaded.memory.swap(&fields);
            *taken += executable.plan().steps;
            if !is_halved {
                self.exchange(loaded, &fields)?;
            }
        }
        if is_halved && passes > 0 {
            if route == Route::Aside {
                self.send(loaded, route, &fields, 1, Version::Current)?;
            }
            self.receive(loaded, route, &fields, 1, Version::Current)?;
        }
        Ok(())
    }

    fn route(&self, loaded: &Loaded, plan: &Plan) -> Route {
        match loaded.device.info().target.dialect {
            Dialect::C => Route::Host,
            // A rank that is its own neighbour must send before it can receive.
            _ if self.ranks.count() == 1 => Route::Host,
            // Further phases refill the periodic halos of all planes. OpenCL forbids two queues to share a buffer.
            Dialect::Cuda if plan.phases.len() == 2 => Route::Aside,
            _ => Route::Queued,
        }
    }

    /// Renews the ghosts of some fields on both sides.
    pub fn exchange(&self, loaded: &Loaded, fields: &[Field]) -> Result<()> {
        if let Some(traffic) = self.in_place(loaded, fields) {
            return self.ranks.trade(traffic);
        }
        (0..2).try_for_each(|side| self.send(loaded, Route::Queued, fields, side, Version::Current))?;
        (0..2).try_for_each(|side| self.receive(loaded, Route::Queued, fields, side, Version::Current))
    }

    /// The planes themselves, if they lie in the host's memory.
    fn in_place(&self, loaded: &Loaded, fields: &[Field]) -> Option<Vec<Traffic>> {
        (loaded.device.info().target.dialect == Dialect::C).then_some(())?;
        let traffic = |border: &Border| {
            let [sent, received] = [0, 1].map(|way| {
                // SAFETY: a CPU has no work queued, and this machine does none until the trade has ended. Ghosts
                // share no page with each other or with the planes that are sent.
                let span = |(field, bytes): (Field, &[Range<usize>; 2])| unsafe {
                    Span::new(loaded.memory.field(field), &bytes[way])
                };
                border.pieces(fields, way).map(span).collect::<Option<Vec<_>>>()
            });
            Some(Traffic {
                neighbour: border.neighbour,
                outward: (border.outward, sent?),
                inward: (border.inward, received?.into()),
            })
        };
        self.sides.iter().flatten().map(traffic).collect()
    }

    /// Follows the launch of a half, and takes in the ghosts that the other half needs next.
    fn cross(
        &self,
        loaded: &Loaded,
        route: Route,
        fields: &[Field],
        half: usize,
        awaited: Option<Version>,
    ) -> Result<()> {
        let send = |side, version| self.send(loaded, route, fields, side, version);
        let receive =
            || awaited.map_or(Ok(()), |version| self.receive(loaded, route, fields, 1 - half, version));
        match route {
            Route::Host => send(half, Version::Next).and_then(|()| receive()),
            // Reading waits for the half, so it comes last.
            Route::Queued => receive().and_then(|()| send(half, Version::Next)),
            Route::Aside => {
                awaited.map_or(Ok(()), |version| send(1 - half, version))?;
                receive().and_then(|()| loaded.device.wait())
            }
        }
    }

    fn send(
        &self,
        loaded: &Loaded,
        route: Route,
        fields: &[Field],
        side: usize,
        version: Version,
    ) -> Result<()> {
        let Some(border) = &self.sides[side] else { return Ok(()) };
        for (field, [sent, _]) in border.pieces(fields, 0) {
            let (buffer, mut message) =
                (loaded.memory.version(field, version as usize), self.ranks.buffer(sent.len()));
            match route {
                // SAFETY: this side's half has been waited for, and the other writes only its own planes.
                Route::Aside => unsafe { loaded.device.read_aside(buffer, sent.start, &mut message) },
                _ => loaded.device.read(buffer, sent.start, &mut message),
            }?;
            self.ranks.post_on(border.outward, border.neighbour, message);
        }
        Ok(())
    }

    fn receive(
        &self,
        loaded: &Loaded,
        route: Route,
        fields: &[Field],
        side: usize,
        version: Version,
    ) -> Result<()> {
        let Some(border) = &self.sides[side] else { return Ok(()) };
        let store = |field, ghosts: &Range<usize>, message: Vec<u8>| {
            assert_eq!(message.len(), ghosts.len(), "neighbours lay their planes out alike");
            let buffer = loaded.memory.version(field, version as usize);
            let written = match route {
                // SAFETY: this side's half has been waited for. It is deeper than the other's reach, and lies between
                // that one and these ghosts.
                Route::Aside => unsafe { loaded.device.write_aside(buffer, ghosts.start, &message) },
                _ => loaded.device.write(buffer, ghosts.start, &message),
            };
            self.ranks.recycle(message);
            written
        };
        let mut waiting = Vec::new();
        for (field, [_, ghosts]) in border.pieces(fields, 1) {
            let message = self.ranks.receive_on(border.inward, border.neighbour)?;
            // A queued write would wait for the device's work, and hold up the other messages.
            match route {
                Route::Queued => waiting.push((field, ghosts, message)),
                _ => store(field, ghosts, message)?,
            }
        }
        // Some networks move a message only while its sender polls, so the neighbour would wait for our next half.
        if !fields.is_empty() {
            self.ranks.flush_mutually(border.neighbour);
        }
        waiting.into_iter().try_for_each(|(field, ghosts, message)| store(field, ghosts, message))
    }
}

impl Border {
    /// The fields that have anything to send, for a `way` of 0, or to receive.
    fn pieces<'a>(
        &'a self,
        fields: &'a [Field],
        way: usize,
    ) -> impl Iterator<Item = (Field, &'a [Range<usize>; 2])> {
        let all = fields.iter().filter_map(|&field| Some((field, self.bytes.get(&field)?)));
        all.filter(move |(_, bytes)| !bytes[way].is_empty())
    }
}
