//! Keys that hold one value for the whole batch, or a list with one for each member.

use fieldsmith_study::{Diagnostic, OneOrMany};

use crate::case::Case;

const MOST_MEMBERS: usize = 10_000;

/// A member's value, and its place in the case.
pub struct Entry<T> {
    pub value: T,
    pub path: String,
}

impl<T: Clone> Entry<T> {
    pub fn of(list: &OneOrMany<T>, key: &str, member: usize) -> Self {
        match &list.0[..] {
            [only] => Self { value: only.clone(), path: key.to_owned() },
            entries => Self { value: entries[member].clone(), path: format!("{key}[{member}]") },
        }
    }

    pub fn if_given(list: &Option<OneOrMany<T>>, key: &str, member: usize) -> Option<Self> {
        list.as_ref().map(|list| Self::of(list, key, member))
    }
}

/// How many members the case has.
pub fn count_members(case: &Case) -> Result<usize, Diagnostic> {
    fn length<T>(key: impl Into<String>, list: Option<&OneOrMany<T>>) -> Option<(String, usize)> {
        list.map(|list| (key.into(), list.0.len()))
    }
    let mut lengths = vec![
        length("spin", Some(&case.spin)),
        length("orbit", case.orbit.as_ref()),
        length("worldline", case.worldline.as_ref()),
        length("duration", case.duration.as_ref()),
        length("time_step", case.time_step.as_ref()),
        length("average_from", case.average_from.as_ref()),
        length("grid.intervals", case.grid.intervals.as_ref()),
        length("grid.l_max", case.grid.l_max.as_ref()),
        length("output.interval", case.output.interval.as_ref()),
    ];
    let orbits = case.orbit.as_ref().map_or(&[][..], |orbits| &orbits.0);
    for (index, orbit) in orbits.iter().enumerate() {
        let key = if orbits.len() == 1 { "orbit".to_owned() } else { format!("orbit[{index}]") };
        let elements = [("p", Some(&orbit.p)), ("e", orbit.e.as_ref()), ("x", orbit.x.as_ref())];
        let elements = elements.map(|(name, list)| length(format!("{key}.{name}"), list));
        if let Some((path, _)) = elements.iter().flatten().find(|(_, length)| *length > 1 && orbits.len() > 1)
        {
            return Err(Diagnostic::error("an orbit in a list of orbits cannot hold a list").at(path, ""));
        }
        lengths.extend(elements);
    }

    let mut lists = lengths.into_iter().flatten().filter(|&(_, length)| length != 1);
    let Some((first, members)) = lists.next() else { return Ok(1) };
    if !(1..=MOST_MEMBERS).contains(&members) {
        let message =
            format!("`{first}` lists {members} values; a batch has from 1 to {MOST_MEMBERS} members");
        return Err(Diagnostic::error(message).at(first, ""));
    }
    match lists.find(|&(_, length)| length != members) {
        None => Ok(members),
        Some((other, length)) => Err(Diagnostic::error(format!("`{first}` and `{other}` differ in length"))
            .at(other, format!("{length} entries"))
            .at(first, format!("{members} entries"))
            .note("each list has an entry for every member of the batch, and a single value holds for all")),
    }
}

/// The members' values, as one if they agree.
pub fn collected<T: PartialEq>(values: impl Iterator<Item = T>) -> Option<OneOrMany<T>> {
    let mut values: Vec<T> = values.collect();
    if values.iter().all(|value| *value == values[0]) {
        values.truncate(1);
    }
    Some(OneOrMany(values))
}
