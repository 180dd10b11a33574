//! All that decides what is compiled for a call.

use fieldsmith_compiler::ArrayLayout;
use fieldsmith_kernel::Precision;

use super::{Argument, Form, Function, Settings};
use crate::array::checked;
use crate::device::Device;
use crate::error::{ErrorKind, Result, shown};
use crate::number::{Format, Kind};
use crate::trace::{Boundary, Known};

/// The most entries of a table.
const MOST_TABLED: usize = 1 << 29;

#[derive(Clone, PartialEq)]
pub(super) struct Signature {
    pub device: Device,
    pub precision: Precision,
    /// What the arrays broadcast to.
    pub shape: Vec<usize>,
    pub inputs: Vec<(Kind, Role)>,
    pub steps: Option<usize>,
    pub feeds: Option<usize>,
    pub boundary: Vec<Boundary>,
}

#[derive(Clone, PartialEq)]
pub(super) enum Role {
    /// One number for all entries.
    Single,
    Entries,
    Table(Vec<usize>),
}

impl Signature {
    pub fn new(function: &Function, arguments: &[Argument], settings: &Settings) -> Result<Self> {
        let Function { name, parameters, .. } = function;
        let wrong = |message: String| Err(ErrorKind::Value.because(message));
        if arguments.len() != parameters.len() {
            return wrong(format!("`{name}` takes {} arguments, not {}", parameters.len(), arguments.len()));
        }
        let (mut shape, mut inputs) = (Vec::new(), Vec::new());
        for (argument, parameter) in arguments.iter().zip(parameters) {
            let (own, parameter_name) = (argument.shape(), &parameter.name);
            let role = match own {
                [] if parameter.is_table => {
                    return wrong(format!(
                        "`{parameter_name}` of `{name}` is a table, so it must be an array"
                    ));
                }
                _ if parameter.is_table && checked(own)?.iter().product::<usize>() > MOST_TABLED => {
                    return wrong(format!(
                        "table `{parameter_name}` of `{name}` has more than {MOST_TABLED} entries"
                    ));
                }
                _ if parameter.is_table => Role::Table(own.to_vec()),
                [] => Role::Single,
                _ if broadcast(&mut shape, own) => Role::Entries,
                _ => {
                    return wrong(format!(
                        "`{parameter_name}` of `{name}` has shape {}, which does not go with the shape {} of the arrays before it",
                        shown(own),
                        shown(&shape)
                    ));
                }
            };
            inputs.push((argument.format().kind, role));
        }
        let entries: usize = checked(&shape)?.iter().product();
        if function.form == Form::Kernel && entries > ArrayLayout::MOST_ROWS {
            return wrong(format!(
                "a kernel takes at most {} entries, not {entries}",
                ArrayLayout::MOST_ROWS
            ));
        }
        if function.form == Form::Stencil && !(1..=3).contains(&shape.len()) {
            let widest = arguments.iter().zip(parameters).rev().filter(|(_, parameter)| !parameter.is_table);
            let widest = widest.max_by_key(|(argument, _)| argument.shape().len());
            let culprit = widest.map_or(String::new(), |(_, parameter)| {
                format!(", but `{}` has shape {}", parameter.name, shown(&shape))
            });
            return wrong(format!("stencil `{name}` needs arrays of one to three axes{culprit}"));
        }
        if settings.steps.is_some_and(|steps| steps > i32::MAX as usize) {
            return wrong(format!("a stencil is repeated at most {} times", i32::MAX));
        }
        let widest = arguments
            .iter()
            .filter_map(|argument| argument.format().precision)
            .max_by_key(|precision| precision.real());
        let holders = arguments.iter().filter_map(|argument| match argument {
            Argument::Array(array) => Some(array.device()),
            _ => None,
        });
        let device = settings
            .device
            .or(holders.min_by_key(|device| device.is_host()))
            .map_or_else(|| Device::open("cpu"), Ok)?;
        device.check()?;
        let (precision, boundary) = (
            function.precision.or(widest).unwrap_or(Precision::F64),
            Boundary::of_axes(settings.boundary, &shape)?,
        );
        Ok(Self { device, precision, shape, inputs, steps: settings.steps, feeds: settings.feeds, boundary })
    }

    pub fn format(&self, kind: Kind) -> Format {
        Format::new(kind, self.precision)
    }

    pub fn entries(&self) -> usize {
        self.shape.iter().product()
    }
}

/// Widens a shape by NumPy's rules to take in another, if it can.
fn broadcast(shape: &mut Vec<usize>, other: &[usize]) -> bool {
    if shape.iter().rev().zip(other.iter().rev()).any(|(&a, &b)| a != b && a != 1 && b != 1) {
        return false;
    }
    shape.splice(..0, std::iter::repeat_n(1, other.len().saturating_sub(shape.len())));
    shape
        .iter_mut()
        .rev()
        .zip(other.iter().rev())
        .filter(|(own, _)| **own == 1)
        .for_each(|(own, &length)| *own = length);
    true
}

impl Argument<'_> {
    fn shape(&self) -> &[usize] {
        match self {
            Self::Number(_) => &[],
            Self::Array(array) => array.shape(),
            Self::Foreign(foreign) => &foreign.shape,
        }
    }

    fn format(&self) -> Format {
        match self {
            Self::Number(number) => Format { kind: number.kind(), precision: None },
            Self::Array(array) => array.format(),
            Self::Foreign(foreign) => foreign.format,
        }
    }

    /// What a trace may learn of the argument at some place, if it asks.
    pub(super) fn known(&self, place: usize) -> Option<Known> {
        let Self::Number(number) = self else { return None };
        Some(Known { value: number.whole()?, arguments: 1 << place.min(63) })
    }
}
