//! Schedules: how a chain is mapped to a device. None of this changes the answer.

use std::fmt;
use std::ops::{Index, IndexMut};
use std::str::FromStr;

use fieldsmith_kernel::MAX_STEPS_PER_PASS;

use crate::map::MapSchedule;

/// One choice of the streamed schedule. A device ignores those that mean nothing to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Knob {
    /// Runs of the chain in one pass over memory.
    Steps,
    /// Cells along x that a GPU thread holds; the most SIMD lanes on a CPU.
    Vector,
    /// Cells along y that a GPU thread holds.
    Rows,
    /// A tile's size along x: threads on a GPU, cells on a CPU.
    Width,
    /// A tile's size along y: threads on a GPU, cells on a CPU.
    Height,
    /// Cells along z that a tile marches through.
    Depth,
    /// How many rows ahead of their use inputs are fetched.
    Prefetch,
    /// 1 if GPU threads pass inputs to their neighbours, 0 if each loads what it needs.
    Share,
    /// Rows in one trip of a GPU's loop.
    Unroll,
    /// 1 if a CPU stores past its caches.
    Bypass,
}

impl Knob {
    /// Every knob.
    pub const ALL: [Self; 10] = [
        Self::Steps,
        Self::Vector,
        Self::Rows,
        Self::Width,
        Self::Height,
        Self::Depth,
        Self::Prefetch,
        Self::Share,
        Self::Unroll,
        Self::Bypass,
    ];

    /// Its name in the text of a schedule.
    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    fn check(self, value: usize) -> Result<usize, ScheduleError> {
        let (least, most) = match self {
            Self::Steps => (1, MAX_STEPS_PER_PASS),
            Self::Vector => (1, 16),
            Self::Rows => (1, 8),
            Self::Width => (8, 8192),
            Self::Height => (1, 256),
            Self::Depth => (1, 1 << 20),
            Self::Prefetch | Self::Unroll => (usize::from(self == Self::Unroll), 4),
            Self::Share | Self::Bypass => (0, 1),
        };
        let needs_power = self == Self::Vector;
        if (least..=most).contains(&value) && (!needs_power || value.is_power_of_two()) {
            return Ok(value);
        }
        let kind = if needs_power { "a power of two" } else { "a whole number" };
        Err(ScheduleError(format!("`{}` is {kind} from {least} to {most}, not {value}", self.name())))
    }
}

/// A schedule that cannot be read, or that does not fit the chain or the device.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct ScheduleError(pub(crate) String);

/// A schedule as someone asks for it: `direct`, `resident`, or `streamed` with any knobs, as in
/// `streamed,steps=4,vector=2`. The compiler chooses the knobs that are left out.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Schedule {
    /// One launch for each set of stages that do not read each other's neighbours, all through global memory.
    Direct,
    /// The same sets of stages one after another in a single workgroup: for grids of a few thousand cells.
    Resident,
    /// The whole chain in one launch, through sliding windows.
    Streamed(Vec<(Knob, usize)>),
    /// For maps. They take `direct` to mean one kernel a stage, and the other schedules as no wish at all.
    Map(MapSchedule),
}

impl Default for Schedule {
    fn default() -> Self {
        Self::Streamed(Vec::new())
    }
}

impl Schedule {
    /// The value asked for a knob.
    pub fn knob(&self, knob: Knob) -> Option<usize> {
        match self {
            Self::Direct | Self::Resident | Self::Map(_) => None,
            Self::Streamed(knobs) => knobs.iter().rfind(|(set, _)| *set == knob).map(|&(_, value)| value),
        }
    }

    /// The streamed schedule with one more knob set.
    #[must_use]
    pub fn with(&self, knob: Knob, value: usize) -> Self {
        let chosen = |other| if other == knob { Some(value) } else { self.knob(other) };
        Self::Streamed(Knob::ALL.into_iter().filter_map(|knob| Some((knob, chosen(knob)?))).collect())
    }

    /// What it asks of a map.
    pub fn of_maps(&self) -> MapSchedule {
        match self {
            Self::Direct => MapSchedule::UNFUSED,
            Self::Map(schedule) => *schedule,
            Self::Resident | Self::Streamed(_) => MapSchedule::default(),
        }
    }

    pub(crate) fn check(&self) -> Result<(), ScheduleError> {
        Knob::ALL
            .into_iter()
            .try_for_each(|knob| self.knob(knob).map_or(Ok(0), |value| knob.check(value)).map(drop))
    }
}

impl FromStr for Schedule {
    type Err = ScheduleError;

    fn from_str(text: &str) -> Result<Self, ScheduleError> {
        let mut parts = text.split(',').map(str::trim);
        match parts.next() {
            Some("direct") if parts.clone().next().is_none() => return Ok(Self::Direct),
            Some("resident") if parts.clone().next().is_none() => return Ok(Self::Resident),
            Some("map") => return MapSchedule::parse(parts).map(Self::Map),
            Some("streamed") => {}
            _ => {
                return Err(ScheduleError(
                    "a schedule is `direct`, `resident`, or `streamed` or `map` with any knobs, as in `streamed,steps=4`".into(),
                ));
            }
        }
        parts.try_fold(Self::default(), |schedule, part| {
            let (name, value) = part.split_once('=').unwrap_or((part, ""));
            let knob = Knob::ALL.into_iter().find(|knob| knob.name() == name.trim()).ok_or_else(|| {
                ScheduleError(format!("`{name}` is not one of {}", Knob::ALL.map(Knob::name).join(", ")))
            })?;
            let value = value.trim().parse();
            let value = value
                .map_err(|_| ScheduleError(format!("`{name}` needs a whole number, as in `{name}=1`")))?;
            Ok(schedule.with(knob, knob.check(value)?))
        })
    }
}

impl fmt::Display for Schedule {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let knobs = match self {
            Self::Direct => return formatter.write_str("direct"),
            Self::Resident => return formatter.write_str("resident"),
            Self::Map(schedule) => return schedule.fmt(formatter),
            Self::Streamed(knobs) => knobs,
        };
        formatter.write_str("streamed")?;
        knobs.iter().try_for_each(|(knob, value)| write!(formatter, ",{}={value}", knob.name()))
    }
}

/// A schedule with every knob decided.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Settings {
    pub streamed: bool,
    values: [usize; Knob::ALL.len()],
}

impl Settings {
    /// One step and one cell at a time.
    pub fn plain(streamed: bool) -> Self {
        let off = |knob| matches!(knob, Knob::Prefetch | Knob::Share | Knob::Bypass);
        Self { streamed, values: Knob::ALL.map(|knob| usize::from(!off(knob))) }
    }
}

impl Index<Knob> for Settings {
    type Output = usize;

    fn index(&self, knob: Knob) -> &usize {
        &self.values[knob as usize]
    }
}

impl IndexMut<Knob> for Settings {
    fn index_mut(&mut self, knob: Knob) -> &mut usize {
        &mut self.values[knob as usize]
    }
}
