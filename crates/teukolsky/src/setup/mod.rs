//! Turns a case into a [`Batch`]: members with every default chosen, and their modes. All bad input is refused here.

mod clock;
mod defaults;
mod device;
mod excitation;
mod lists;
mod member;
pub mod warnings;

use std::f64::consts::PI;
use std::ops::Range;

use fieldsmith_study::keys::within;
use fieldsmith_study::units::{Angle, bytes};
use fieldsmith_study::{CaseFile, Context, Decimal, Diagnostic, OneOrMany};
use rayon::prelude::*;

pub use self::clock::Clock;
pub use self::device::{core_seconds, is_faster_on_cpu};
pub use self::excitation::Excitation;
use self::lists::collected;
pub use self::member::Member;
use crate::analysis::{ringdown, tail};
use crate::case::Case;
use crate::evolution::layout::{Layout, Part};
use crate::harmonics::Harmonics;

const HIGHEST_L: i32 = 100;

/// Samples are kept until the run ends, with the strain that follows from them.
const BYTES_PER_SAMPLE: f64 = 80.0;
const MOST_SAMPLES: f64 = 1e8;

/// A valid case.
pub struct Batch {
    /// With every default filled in.
    pub(crate) case: Case,
    pub(crate) members: Vec<Member>,
    /// Member by member.
    pub(crate) modes: Vec<Mode>,
}

/// One m of one member.
pub struct Mode {
    pub member: usize,
    pub harmonics: Harmonics,
    /// Others are evolved only for the polarisations, and have no rows in files.
    pub is_listed: bool,
}

impl Batch {
    /// Reads a case, and refuses bad input.
    pub fn new(file: &CaseFile) -> Result<Self, Diagnostic> {
        let mut case: Case = file.parse_exactly()?;
        let count = lists::count_members(&case)?;
        case.m.as_ref().map(check_orders).transpose()?;
        excitation::settle(&mut case)?;
        let physics: Vec<_> =
            (0..count).into_par_iter().map(|index| member::physics(file, &case, index)).collect();
        let physics = physics.into_iter().collect::<Result<Vec<_>, _>>()?;

        let orders = case.m.clone().map_or_else(|| default_orders(&case, &physics), |list| list.0);
        let highest_m = orders.iter().map(|m| m.abs()).max().unwrap_or(0);
        let members = physics
            .into_iter()
            .enumerate()
            .map(|(index, physics)| Member::new(&case, index, physics, highest_m));
        let members = members.collect::<Result<Vec<_>, _>>()?;
        fill_in(&mut case, &members, &orders)?;

        let mut modes = Vec::new();
        for (index, member) in members.iter().enumerate() {
            let is_inclined = member.worldline().is_some_and(|worldline| !worldline.extent().is_equatorial);
            let needs_mirrors = is_inclined && case.output.polarisations == Some(true);
            let mirrors = orders.iter().map(|m| -m).filter(|m| needs_mirrors && !orders.contains(m));
            modes.extend(orders.iter().copied().chain(mirrors).map(|m| Mode {
                member: index,
                harmonics: Harmonics {
                    spin_weight: case.spin_weight.unwrap_or_default(),
                    m,
                    l_max: member.l_max,
                },
                is_listed: orders.contains(&m),
            }));
        }
        Ok(Self { case, members, modes })
    }

    pub(crate) fn warnings(&self) -> Vec<Diagnostic> {
        let highest_m = self.modes.iter().map(|mode| mode.harmonics.m.abs()).max().unwrap_or(0);
        warnings::merged(self.members.iter().map(|member| warnings::of_member(member, highest_m)))
    }

    pub(crate) fn has_particles(&self) -> bool {
        self.case.pulse.is_none()
    }

    /// The numbers of a member's modes.
    pub(crate) fn modes_of(&self, member: usize) -> Range<usize> {
        let first = |member: usize| self.modes.partition_point(|mode| mode.member < member);
        first(member)..first(member + 1)
    }

    /// The memory that the output takes on the host.
    pub(crate) fn output_bytes(&self) -> f64 {
        let samples = |mode: &Mode| {
            (self.members[mode.member].clock.samples + 1) as f64 * mode.harmonics.count() as f64
        };
        self.modes.iter().map(samples).sum::<f64>() * BYTES_PER_SAMPLE
    }

    /// The place of some parts on a device, if they fit.
    pub(crate) fn layout(&self, parts: &[Part], context: &Context) -> Result<Layout, Diagnostic> {
        let (device, output) = (context.device.info(), self.output_bytes());
        let is_cpu = device.backend == "cpu";
        let layout = Layout::new(self, parts, context.precision, is_cpu);
        // Only rank 0 holds all the output.
        let (free, all_free) = (context.free_memory() as f64, context.device.free_memory() as f64);
        if output > MOST_SAMPLES * BYTES_PER_SAMPLE || is_cpu && output > all_free {
            return Err(Diagnostic::error(format!(
                "the output does not fit: it needs {} of memory",
                bytes(output)
            ))
            .at("output.interval", format!("a run keeps at most {MOST_SAMPLES:e} samples of all its l and m"))
            .help("sample less often, or split the batch"));
        }
        let drives = if self.has_particles() { layout.drive_entries() } else { 0 };
        let largest_array = layout.psi_entries.max(layout.state_rows).max(drives);
        if layout.bytes as f64 > free || largest_array > i32::MAX as usize {
            return Err(Diagnostic::error(format!(
                "the batch does not fit: it needs {}",
                bytes(layout.bytes as f64)
            ))
            .note(format!("{} has {} free, and an array holds two billion numbers", device.name, bytes(free)))
            .help("split the batch, or use fewer modes or intervals"));
        }
        Ok(layout)
    }
}

fn check_orders(OneOrMany(orders): &OneOrMany<i32>) -> Result<(), Diagnostic> {
    if orders.is_empty() {
        return Err(Diagnostic::error("`m` lists no mode").at("m", ""));
    }
    for (index, &m) in orders.iter().enumerate() {
        let path = if orders.len() == 1 { "m".to_owned() } else { format!("m[{index}]") };
        if orders[..index].contains(&within(m, &path, -HIGHEST_L..=HIGHEST_L)?) {
            return Err(Diagnostic::error(format!("`m` lists {m} twice")).at(path, ""));
        }
    }
    Ok(())
}

/// As many as the most demanding particle needs. A circular orbit in the equatorial plane radiates nothing in m = 0.
fn default_orders<H>(case: &Case, physics: &[(H, Excitation)]) -> Vec<i32> {
    let worldlines = || {
        physics.iter().filter_map(|(_, excitation)| match excitation {
            Excitation::Particle(worldline) => Some(worldline),
            Excitation::Pulse(_) => None,
        })
    };
    let highest = worldlines().map(|worldline| defaults::multipoles(worldline.extent())).max().unwrap_or(2);
    let l_max = case.grid.l_max.iter().flat_map(|list| &list.0).copied().min().unwrap_or(highest);
    let lowest = i32::from(worldlines().all(|worldline| worldline.only_frequency().is_some()));
    (lowest..=highest.min(l_max.max(2))).collect()
}

fn fill_in(case: &mut Case, members: &[Member], orders: &[i32]) -> Result<(), Diagnostic> {
    case.m = Some(OneOrMany(orders.to_vec()));
    case.duration = collected(members.iter().map(|member| Decimal::new(member.clock.end())));
    case.time_step = collected(members.iter().map(|member| Decimal::new(member.clock.step().to_f64())));
    case.grid.intervals = collected(members.iter().map(|member| member.intervals));
    case.grid.l_max = collected(members.iter().map(|member| member.l_max));
    case.output.interval = collected(members.iter().map(|member| Decimal(member.clock.interval)));
    case.output.polarisations.get_or_insert(true);
    case.output.worldline.get_or_insert(false);
    if case.pulse.is_none() {
        case.average_from = collected(members.iter().map(|member| member.average_from));
    }
    let Angle(theta) = *case.observer.theta.get_or_insert(Angle(PI / 4.0));
    if !(0.0..=PI + 1e-12).contains(&theta) {
        return Err(
            Diagnostic::error("`observer.theta` must lie between 0 and 180 deg").at("observer.theta", "")
        );
    }
    case.observer.phi.get_or_insert(Angle(0.0));

    let end = members.iter().map(|member| member.clock.end()).fold(f64::INFINITY, f64::min);
    let ensure_samples = |key: &str, from: f64, to: f64, fewest: usize| {
        let samples =
            members.iter().map(|member| member.clock.samples_between(from, to).len()).min().unwrap_or(0);
        if from > 0.0 && samples >= fewest {
            return Ok(());
        }
        Err(Diagnostic::error(format!("`{key}` needs {fewest} samples from a time after 0"))
            .at(format!("{key}.from"), format!("there are {samples} from {from} to {to}"))
            .help("start it earlier, run for longer, or shorten `output.interval`"))
    };
    if let Some(span) = &mut case.ringdown {
        let from = *span.from.get_or_insert(50.0);
        let to = within(*span.to.get_or_insert(end.min(from + 120.0).max(0.0)), "ringdown.to", 0.0..=end)?;
        ensure_samples("ringdown", from, to, ringdown::FEWEST_SAMPLES)?;
    }
    if let Some(span) = &mut case.tail {
        ensure_samples("tail", *span.from.get_or_insert(0.9 * end), end, tail::FEWEST_SAMPLES)?;
    }
    Ok(())
}
