//! Launches whose arrays are named anew at each run, as those of a user's function are.

use fieldsmith_compiler::{ArrayLayout, MapParameter, MapSchedule, plan_map};
use fieldsmith_kernel::map::Map;

use crate::error::{DeviceError, Result};
use crate::{Argument, Buffer, Device, Launch};

/// The storage of a map's array under a [`Template`]: the slot of its first plane. A second plane has the next.
#[derive(Clone, Copy, Debug)]
pub struct Slot(pub usize);

/// Compiled launches with numbered slots for buffers.
#[derive(Debug)]
pub struct Template {
    device: Device,
    phases: Vec<Vec<Launch>>,
    openings: Vec<Opening>,
}

/// An argument that a slot fills.
#[derive(Debug)]
struct Opening {
    /// The phase, the launch and the argument.
    place: [usize; 3],
    slot: usize,
    /// What the kernel may touch.
    bytes: usize,
}

impl Template {
    /// Compiles a map without stages, whose arrays are stored in [`Slot`]s.
    pub fn of_map(device: &Device, map: &Map, items: usize) -> Result<Self> {
        let build = |schedule: MapSchedule| {
            let (mut phases, mut openings) = (Vec::new(), Vec::new());
            for launch in plan_map(map, items, &device.info().target, &schedule)?.launches {
                let mut arguments = Vec::new();
                for (number, parameter) in launch.parameters.iter().enumerate() {
                    arguments.push(match parameter {
                        MapParameter::I32(value) => Argument::I32(*value),
                        MapParameter::Plane(array, plane) => {
                            let unbound =
                                || DeviceError::Invalid(format!("array `{}` has no slot", array.name()));
                            let (Slot(first), layout) =
                                (array.storage().ok_or_else(unbound)?, ArrayLayout::of(array));
                            let bytes = layout.words() * layout.word.bytes();
                            openings.push(Opening {
                                place: [phases.len(), 0, number],
                                slot: first + plane,
                                bytes,
                            });
                            Argument::I64(0)
                        }
                    });
                }
                phases.push(vec![Launch {
                    kernel: device.compile(&launch.source)?,
                    groups: launch.groups,
                    arguments,
                }]);
            }
            Ok(Self { device: device.clone(), phases, openings })
        };
        // A team may need more of the device than it has.
        build(MapSchedule::default()).or_else(|error: DeviceError| {
            build(MapSchedule { team: Some(1), ..Default::default() }).map_err(|_| error)
        })
    }

    /// Opens a slot wherever the launches use one of some buffers, and lets go of those.
    pub(crate) fn of_launches(
        device: &Device,
        mut phases: Vec<Vec<Launch>>,
        slots: &[Option<&Buffer>],
    ) -> Self {
        let mut openings = Vec::new();
        for (phase, launches) in phases.iter_mut().enumerate() {
            for (launch, Launch { arguments, .. }) in launches.iter_mut().enumerate() {
                for (number, argument) in arguments.iter_mut().enumerate() {
                    if let Argument::Buffer(buffer) = argument
                        && let Some(slot) =
                            slots.iter().rposition(|own| own.is_some_and(|own| own.is(buffer)))
                    {
                        openings.push(Opening { place: [phase, launch, number], slot, bytes: buffer.len() });
                        *argument = Argument::I64(0);
                    }
                }
            }
        }
        Self { device: device.clone(), phases, openings }
    }

    /// Whether any launch needs a slot.
    pub fn uses(&self, slot: usize) -> bool {
        self.openings.iter().any(|opening| opening.slot == slot)
    }

    /// Queues the launches. The answer is right if each buffer is laid out as its slot's array is, and if
    /// none that is written fills two slots.
    pub fn run(&self, slots: &[Option<&Buffer>]) -> Result<()> {
        let mut phases = self.phases.clone();
        for &Opening { place: [phase, launch, number], slot, bytes } in &self.openings {
            let buffer = slots.get(slot).copied().flatten().filter(|buffer| buffer.len() >= bytes);
            let buffer =
                buffer.ok_or_else(|| DeviceError::Invalid(format!("slot {slot} needs {bytes} bytes")))?;
            phases[phase][launch].arguments[number] = Argument::Buffer(buffer.clone());
        }
        // SAFETY: each buffer is as large as the one that its kernel was planned for. Slots hold only numbers, which
        // kernels clamp before they use them as indices.
        unsafe { self.device.launch(phases) }
    }
}
