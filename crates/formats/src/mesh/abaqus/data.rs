//! Reads the data lines that follow a keyword.

use super::deck::{Entry, Instance, Kind, Part, Place};
use super::keyword::fields;
use crate::text::{number, quoted};

/// What the data lines now hold. Entries go to the last set that their part defined.
#[derive(Default)]
pub(super) enum Data {
    #[default]
    Ignored,
    Nodes {
        has_set: bool,
    },
    /// `record` holds an element that goes on in the next line.
    Elements {
        kind: Kind,
        has_set: bool,
        record: Vec<u64>,
    },
    Members,
    Ranges,
    Sides,
    WeightedNodes,
    Placement,
    LocalSystem,
}

impl Data {
    pub(super) fn ensure_complete(&self) -> Result<(), String> {
        match self {
            Self::Elements { kind, record, .. } if !record.is_empty() => Err(wrong_length(*kind, record)),
            _ => Ok(()),
        }
    }

    pub(super) fn read(&mut self, line: &[u8], place: Place, part: &mut Part) -> Result<(), String> {
        let mut add = |entry, side| {
            if let Some(set) = part.sets.last_mut() {
                set.entries.push((entry, side, place));
            }
        };
        let mut fields = fields(line);
        match self {
            Self::Ignored | Self::Placement => {}
            _ if line.iter().all(|&byte| byte == b',' || byte.is_ascii_whitespace()) => {}
            Self::LocalSystem => return Err("local coordinates, *SYSTEM, are not supported".into()),
            Self::Nodes { has_set } => {
                let id = number::whole(fields.next().unwrap_or_default())?;
                let mut point = [0.0; 3];
                for (coordinate, field) in point.iter_mut().zip(&mut fields) {
                    *coordinate = real_or_zero(field)?;
                }
                if fields.next().is_some() {
                    return Err(format!("node {id} has more than three coordinates; decimals need a point"));
                }
                if *has_set {
                    add(Entry::Id(id), None);
                }
                part.nodes.push((id, point, place));
            }
            Self::Elements { kind, has_set, record } => {
                fields.try_for_each(|field| number::whole(field).map(|id| record.push(id)))?;
                // CalculiX needs no comma where a record is too long for a line's sixteen entries.
                let may_go_on = line.ends_with(b",") || kind.nodes() >= 16;
                if record.len() == 1 + kind.nodes() {
                    if *has_set {
                        add(Entry::Id(record[0]), None);
                    }
                    part.elements.push((record[0], *kind, place));
                    part.connectivity.extend(record.drain(..).skip(1));
                } else if record.len() > kind.nodes() || !may_go_on {
                    return Err(wrong_length(*kind, record));
                }
            }
            Self::Members => {
                fields.filter(|field| !field.is_empty()).for_each(|field| add(Entry::new(field), None))
            }
            Self::Ranges => add(Entry::Range(range(fields)?), None),
            Self::WeightedNodes => add(Entry::new(fields.next().unwrap_or_default()), None),
            Self::Sides => {
                add(Entry::new(fields.next().unwrap_or_default()), side(fields.next().unwrap_or_default())?)
            }
        }
        Ok(())
    }
}

impl Instance {
    pub(super) fn read_placement(&mut self, line: &[u8]) -> Result<(), String> {
        let mut numbers: Vec<f64> = fields(line).map(real_or_zero).collect::<Result<_, _>>()?;
        if !numbers.iter().all(|number| number.is_finite()) {
            return Err("a number that places the instance is not finite".into());
        }
        numbers.resize(numbers.len().max(3), 0.0);
        match (numbers[..].try_into(), <[f64; 7]>::try_from(&numbers[..])) {
            (Ok(shift), _) if self.translation.is_none() && self.rotation.is_none() => {
                self.translation = Some(shift)
            }
            (_, Ok(turn)) if turn[..3] == turn[3..6] && turn[6] != 0.0 => {
                return Err("the axis of a rotation needs two different points".into());
            }
            (_, Ok(turn)) if self.rotation.is_none() => self.rotation = Some(turn),
            _ => return Err("an instance takes a translation of 3 numbers and then a rotation of 7".into()),
        }
        Ok(())
    }
}

fn wrong_length(kind: Kind, record: &[u64]) -> String {
    format!("element {} has {} nodes where its type has {}", record[0], record.len() - 1, kind.nodes())
}

fn real_or_zero(field: &[u8]) -> Result<f64, String> {
    if field.is_empty() { Ok(0.0) } else { number::real(field) }
}

fn range<'a>(fields: impl Iterator<Item = &'a [u8]>) -> Result<[u64; 3], String> {
    match fields.map(number::whole).collect::<Result<Vec<_>, _>>()?[..] {
        [first, last] if first <= last => Ok([first, last, 1]),
        [first, last, step] if first <= last && step > 0 => Ok([first, last, step]),
        _ => {
            Err("GENERATE takes a first id, a last one that is no smaller, and perhaps a positive step"
                .into())
        }
    }
}

/// Without a side, a surface takes the outer faces of its cells. A marked face has no side to choose.
fn side(label: &[u8]) -> Result<Option<u8>, String> {
    match label.to_ascii_uppercase()[..] {
        [b'S', digit @ b'1'..=b'6'] => Ok(Some(digit - b'1')),
        [] | [b'S', b'P', b'O', b'S'] | [b'S', b'N', b'E', b'G'] => Ok(None),
        _ => Err(format!("expected a face from S1 to S6, found {}", quoted(label))),
    }
}
