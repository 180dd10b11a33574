//! A function that is ready for one signature, and its runs.

use std::sync::{Arc, Mutex};
use std::time::Instant;

use fieldsmith_device::{Buffer, Passes, lock};
use fieldsmith_kernel::Reduction;

use super::Argument;
use super::signature::Signature;
use super::totals::joined;
use crate::array::{Arrangement, Array, Storage};
use crate::device::PAUSE_BETWEEN_ASKING;
use crate::error::{ErrorKind, Result};
use crate::number::Format;

/// A GPU is never more than so many updates or passes ahead, so that a long call can be stopped.
const UPDATES_AHEAD: usize = 1 << 35;
const PASSES_AHEAD: usize = 1024;

/// How the launches need an array.
pub(super) struct Need {
    pub format: Format,
    pub arrangement: Arc<Arrangement>,
}

pub(super) struct Output {
    pub need: Need,
    /// How its entries are still to be joined.
    pub total: Option<Reduction>,
    /// The argument that it replaces after each pass.
    pub feeds: Option<usize>,
}

/// Slots are the planes of the inputs, those of the outputs, and the counter of steps.
pub(super) struct Compiled {
    signature: Signature,
    /// The integers that the trace relied on, by their argument.
    assumed: Vec<(usize, i64)>,
    inputs: Vec<Need>,
    outputs: Vec<Output>,
    passes: Vec<Passes>,
    counter: Mutex<Buffer>,
    /// The last value of each plain number, which is seldom worth sending again.
    numbers: Vec<Mutex<Option<Sent>>>,
}

type Sent = ([[u8; 8]; 4], Arc<Storage>);

impl Compiled {
    pub fn new(
        signature: &Signature,
        (arguments, assumed): (&[Argument], u64),
        inputs: Vec<Need>,
        outputs: Vec<Output>,
        passes: Vec<Passes>,
    ) -> Result<Self> {
        let relied_on = |(place, argument): (usize, &Argument)| {
            argument
                .known(place)
                .filter(|known| known.arguments & assumed != 0)
                .map(|known| (place, known.value))
        };
        Ok(Self {
            signature: signature.clone(),
            assumed: arguments.iter().enumerate().filter_map(relied_on).collect(),
            numbers: inputs.iter().map(|_| Mutex::default()).collect(),
            counter: Mutex::new(signature.device.engine().allocate(size_of::<i32>())?),
            inputs,
            outputs,
            passes,
        })
    }

    pub fn fits(&self, signature: &Signature, arguments: &[Argument]) -> bool {
        let holds = |&(place, value): &(usize, i64)| {
            arguments[place].known(place).is_some_and(|known| known.value == value)
        };
        self.signature == *signature && self.assumed.iter().all(holds)
    }

    pub fn run(
        &self,
        arguments: &[Argument],
        is_interrupted: Option<&dyn Fn() -> bool>,
    ) -> Result<Vec<Array>> {
        let device = self.signature.device;
        let fresh =
            |Output { need, .. }: &Output| Storage::new(device, need.format, &need.arrangement).map(Arc::new);
        let input = |(place, argument)| self.input(place, argument);
        let mut inputs: Vec<_> = arguments.iter().enumerate().map(input).collect::<Result<_>>()?;
        let mut outputs: Vec<_> = self.outputs.iter().map(fresh).collect::<Result<_>>()?;
        let (mut step, mut ahead, mut asked) = (0, 0, Instant::now());
        for (number, pass) in
            self.passes.iter().flat_map(|pass| std::iter::repeat_n(pass, pass.count)).enumerate()
        {
            for (output, storage) in self.outputs.iter().zip(&mut outputs).filter(|_| number > 0) {
                let Some(fed) = output.feeds else { continue };
                std::mem::swap(&mut inputs[fed], storage);
                // The caller's own array must stay as it is.
                if Arc::strong_count(storage) > 1 {
                    *storage = fresh(output)?;
                }
            }
            self.launch(pass, step, inputs.iter().chain(&outputs))?;
            step += pass.steps;
            ahead += pass.steps * self.signature.entries();
            if step < self.signature.steps.unwrap_or(1) {
                if ahead > UPDATES_AHEAD || (number + 1) % PASSES_AHEAD == 0 {
                    ahead = device.wait().map(|()| 0)?;
                }
                if let Some(is_interrupted) =
                    is_interrupted.filter(|_| asked.elapsed() > PAUSE_BETWEEN_ASKING)
                {
                    asked = if is_interrupted() {
                        return Err(ErrorKind::Interrupted.because("interrupted"));
                    } else {
                        Instant::now()
                    };
                }
            }
        }
        let result = |(output, storage): (&Output, Arc<Storage>)| match (output.total, output.feeds) {
            (_, None) if self.signature.steps == Some(0) => {
                Err(ErrorKind::Value.because("without a step there are only the results that are fed back"))
            }
            (Some(reduction), _) => joined(reduction, Array::of(storage)),
            (_, Some(fed)) if step == 0 => Ok(Array::of(Arc::clone(&inputs[fed]))),
            _ => Ok(Array::of(storage)),
        };
        self.outputs.iter().zip(outputs).map(result).collect()
    }

    fn launch<'a>(
        &self,
        pass: &Passes,
        step: usize,
        arrays: impl Iterator<Item = &'a Arc<Storage>>,
    ) -> Result<()> {
        // Held while queueing, because other threads share the counter and any scratch fields.
        let counter = lock(&self.counter);
        let mut slots: Vec<_> = arrays.flat_map(|storage| storage.planes.iter().map(Some)).collect();
        if pass.template.uses(slots.len()) {
            self.signature.device.engine().fill(&counter, step as u32)?;
        }
        slots.push(Some(&counter));
        Ok(pass.template.run(&slots)?)
    }

    fn input(&self, place: usize, argument: &Argument) -> Result<Arc<Storage>> {
        let (device, Need { format, arrangement }) = (self.signature.device, &self.inputs[place]);
        match argument {
            Argument::Array(array) if array.device() == device => array.stored(*format, arrangement),
            Argument::Array(array) => array.to(device)?.stored(*format, arrangement),
            Argument::Foreign(foreign) => foreign.stored(device, *format, arrangement).map(Arc::new),
            Argument::Number(number) => {
                let (words, mut last) = (number.words(*format), lock(&self.numbers[place]));
                let sent = match last.take().filter(|(sent, _)| *sent == words) {
                    Some((_, storage)) => storage,
                    None => Arc::new(Storage::filled(device, *format, arrangement, *number)?),
                };
                Ok(Arc::clone(&last.insert((words, sent)).1))
            }
        }
    }
}
