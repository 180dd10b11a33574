//! The choices of a map's schedule. None changes the answer.

use std::fmt;

use crate::schedule::ScheduleError;

/// Written `map` with any choices, as in `map,team=8,cuts=5`. The compiler makes those that are left out.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct MapSchedule {
    /// The GPU threads that share an item. On a CPU, more than 1 runs the lanes within an item, not across items.
    pub team: Option<usize>,
    /// The items of a GPU workgroup.
    pub group: Option<usize>,
    /// The most SIMD lanes of a CPU.
    pub vector: Option<usize>,
    /// From 1 to 4: how long a loop of known length may be, and still be unrolled.
    pub unroll: Option<usize>,
    /// A bit for each stage, from the lowest, after which a new kernel begins.
    pub cuts: Option<usize>,
}

impl MapSchedule {
    /// One kernel for each stage.
    pub const UNFUSED: Self =
        Self { team: None, group: None, vector: None, unroll: None, cuts: Some(usize::MAX) };

    fn choices(&mut self) -> [(&'static str, &mut Option<usize>); 5] {
        let Self { team, group, vector, unroll, cuts } = self;
        [("team", team), ("group", group), ("vector", vector), ("unroll", unroll), ("cuts", cuts)]
    }

    /// Whether it makes every choice that another makes, and the same way.
    pub fn keeps(mut self, mut other: Self) -> bool {
        self.choices()
            .into_iter()
            .zip(other.choices())
            .all(|((_, own), (_, other))| other.is_none() || own == other)
    }

    /// Reads the `name=value` parts that follow `map`.
    pub(crate) fn parse<'a>(parts: impl Iterator<Item = &'a str>) -> Result<Self, ScheduleError> {
        let mut schedule = Self::default();
        for part in parts {
            let (name, value) = part.split_once('=').unwrap_or((part, ""));
            let names = schedule.choices().map(|(name, _)| name).join(", ");
            let choice = schedule.choices().into_iter().find(|(known, _)| *known == name.trim());
            let (_, choice) =
                choice.ok_or_else(|| ScheduleError(format!("`{name}` is not one of {names}")))?;
            let needs_number = |_| ScheduleError(format!("`{name}` needs a whole number, as in `{name}=1`"));
            *choice = Some(value.trim().parse().map_err(needs_number)?);
        }
        schedule.check().map(|()| schedule)
    }

    pub(crate) fn check(&self) -> Result<(), ScheduleError> {
        let limits = [
            ("team", self.team, 1024),
            ("group", self.group, 1024),
            ("vector", self.vector, 16),
            ("unroll", self.unroll, 4),
        ];
        for (name, value, most) in limits {
            if let Some(value) = value.filter(|value| !(1..=most).contains(value)) {
                return Err(ScheduleError(format!(
                    "`{name}` is a whole number from 1 to {most}, not {value}"
                )));
            }
        }
        match self.vector.filter(|lanes| !lanes.is_power_of_two()) {
            Some(lanes) => Err(ScheduleError(format!("`vector` is a power of two, not {lanes}"))),
            None => Ok(()),
        }
    }
}

impl fmt::Display for MapSchedule {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("map")?;
        { *self }
            .choices()
            .into_iter()
            .try_for_each(|(name, value)| value.map_or(Ok(()), |value| write!(formatter, ",{name}={value}")))
    }
}
