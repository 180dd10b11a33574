//! Random maps under every kind of schedule, against the interpreter.

mod body;

use fastrand::Rng;
use fieldsmith_compiler::{Dialect, MapSchedule, Schedule};
use fieldsmith_kernel::map::{Interpreter, Order};
use fieldsmith_kernel::{DoubleDouble, Number, Precision, Type};

use super::{Check, Effort};
use crate::error::Result;
use crate::{Call, Device, DeviceArray, EngineOptions, Maps};
use body::{Arrays, SLAB};

/// A random map on a device, with what its arrays hold at first. Double-double holds every type exactly.
pub struct MapCase {
    /// The map.
    pub call: Call,
    arrays: Vec<(DeviceArray, Vec<DoubleDouble>)>,
    is_chain: bool,
}

impl MapCase {
    /// Every third seed gives a chain of stages. Precision changes with the seed too, as far as the device allows.
    pub fn generate(device: &Device, seed: u64) -> Result<Self> {
        let (info, mut random) = (device.info(), Rng::with_seed(seed));
        let precision = match seed % 4 {
            _ if !info.has_f64 => Precision::F32,
            1 if info.exact_f32_division => Precision::F32,
            3 => Precision::Dd,
            _ => Precision::F64,
        };
        let (maps, items) = (Maps::new(device, precision, &EngineOptions::default()), random.usize(33..46));
        let shapes = [
            (97, 1, Order::Rows),
            (53, 3, Order::Rows),
            (70, 4, Order::Interleaved),
            // One lacks the last items' rows.
            (items - 2, 3, Order::Rows),
            (items, 4, Order::Interleaved),
            (items * SLAB, 1, Order::Rows),
        ];
        let mut arrays = Vec::new();
        for (rows, columns, order) in shapes {
            let entries = (0..rows * columns).map(|_| DoubleDouble::from(random.f64() + 0.5) / 0.7).collect();
            arrays.push((maps.reals("reals", rows, columns, order)?, entries));
        }
        let indices = (0..60).map(|_| f64::from(random.i32(-3..60)).into()).collect();
        arrays.push((maps.array("indices", Type::I32, 60, 1, Order::Rows)?, indices));

        let ([a, b, c, d, e, slab, indices], is_chain) =
            (std::array::from_fn(|number| &*arrays[number].0), seed % 3 == 2);
        let used = Arrays { inputs: [a, b, c], indices, states: [d, e], slab };
        let call = maps.call("random", items, || body::describe(&mut random, &used, is_chain))?;
        Ok(Self { call, arrays, is_chain })
    }

    /// Schedules that between them use every way to run it, and then random ones.
    pub fn schedules(&self, dialect: Dialect, random: &mut Rng, more: usize) -> Vec<MapSchedule> {
        let with =
            |team, vector| MapSchedule { team: Some(team), vector: Some(vector), ..Default::default() };
        let teams: &[usize] = if self.is_chain { &[1, 3, 5] } else { &[1, 4, 32, 64, 128] };
        let mut schedules = match (dialect, self.is_chain) {
            (Dialect::C, false) => vec![with(1, 16), with(2, 16)],
            (_, false) => vec![with(1, 1), with(64, 1)],
            (_, true) => vec![with(4, 16), MapSchedule::UNFUSED],
        };
        schedules.extend((0..more).map(|_| MapSchedule {
            group: Some(1 << random.u8(..6)),
            unroll: Some(random.usize(1..3)),
            cuts: Some(random.usize(..) & random.usize(..)),
            ..with(teams[random.usize(..teams.len())], 1 << random.u8(..3))
        }));
        schedules
    }

    fn expected(&self) -> Vec<Vec<DoubleDouble>> {
        let mut interpreter = Interpreter::default();
        self.arrays.iter().for_each(|(array, entries)| interpreter.write(array, entries));
        interpreter.run(self.call.map(), self.call.items());
        self.arrays.iter().map(|(array, _)| interpreter.read(array)).collect()
    }

    /// The first entry that differs after a run.
    fn difference(&self, schedule: MapSchedule, expected: &[Vec<DoubleDouble>]) -> Result<Option<String>> {
        self.arrays.iter().try_for_each(|(array, entries)| array.write(entries))?;
        self.call.set_schedule(Schedule::Map(schedule))?;
        self.call.run()?;
        for ((array, _), expected) in self.arrays.iter().zip(expected) {
            let found = array.read::<DoubleDouble>()?;
            if let Some(at) = (0..found.len()).find(|&at| found[at].to_scalar() != expected[at].to_scalar()) {
                return Ok(Some(format!(
                    "entry {at} of {:?} is {}, not {}",
                    **array, found[at], expected[at]
                )));
            }
        }
        Ok(None)
    }
}

/// Checks a device, reporting each result as it comes.
pub fn run(device: &Device, effort: &Effort, mut on_result: impl FnMut(Check)) {
    for seed in effort.seeds.clone() {
        let case = match MapCase::generate(device, seed) {
            Ok(case) => case,
            Err(error) => {
                on_result(Check { name: format!("map seed {seed}"), failure: Some(error.to_string()) });
                continue;
            }
        };
        let (expected, more) = (case.expected(), effort.forced_schedules / 2);
        let schedules = case.schedules(device.info().target.dialect, &mut Rng::with_seed(!seed), more);
        for schedule in schedules {
            let failure =
                case.difference(schedule, &expected).unwrap_or_else(|error| Some(error.to_string()));
            on_result(Check { name: format!("map seed {seed}: {schedule}"), failure });
        }
    }
}
