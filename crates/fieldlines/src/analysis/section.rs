//! Poincaré sections.

use std::f64::consts::TAU;

use fieldsmith_study::{Diagnostic, Error};

use super::MagneticAxis;
use super::iota::Rotation;
use crate::case::Poincare;
use crate::problem::Lines;
use crate::relay::Relay;
use crate::session::Session;
use crate::space::{gap, r_and_z};
use crate::tracer::{Ending, Log, Plan, Planes};

#[derive(Clone, Copy, Debug)]
pub struct Crossing {
    /// Its place in the case's list.
    pub plane: u32,
    /// From 1.
    pub transit: u32,
    pub place: [f64; 2],
    pub length: f64,
}

#[derive(Default)]
pub struct Section {
    /// The angle of each plane, in [0, 2π).
    pub angles: Vec<f64>,
    /// For each line.
    pub crossings: Vec<Vec<Crossing>>,
    /// Empty if the run was stopped, and on other ranks than the first.
    pub endings: Vec<Ending>,
    /// For each line that completed its transits: iota, and its change over the last third.
    pub iotas: Vec<Option<[f64; 2]>>,
    /// Those completed by all lines together.
    pub transits: usize,
}

/// What one line has shown so far.
struct Course {
    rotation: Rotation,
    is_rising: bool,
    transits: usize,
    crossings: Vec<Crossing>,
}

impl Log for Course {
    fn words(&self) -> usize {
        8 + 5 * self.crossings.len()
    }

    fn pack(&self, words: &mut Vec<f64>) {
        words.extend(self.rotation.to_words());
        words.extend([f64::from(self.is_rising), self.transits as f64]);
        for &Crossing { plane, transit, place: [r, z], length } in &self.crossings {
            words.extend([plane.into(), transit.into(), r, z, length]);
        }
    }

    fn unpack(&mut self, words: &[f64]) -> Option<()> {
        let (&[rotation @ .., is_rising, transits], rest) = words.split_first_chunk::<8>()?;
        let (crossings, []) = rest.as_chunks() else { return None };
        let crossing = |&[plane, transit, r, z, length]: &[f64; 5]| Crossing {
            plane: plane as u32,
            transit: transit as u32,
            place: [r, z],
            length,
        };
        self.rotation.set_words(rotation);
        (self.is_rising, self.transits) = (is_rising != 0.0, transits as usize);
        self.crossings = crossings.iter().map(crossing).collect();
        Some(())
    }
}

impl Section {
    /// Keeps the crossings so far if the run is stopped.
    pub fn trace(
        &mut self,
        session: &Session,
        keys: &Poincare,
        lines: &Lines,
        axis: Option<&MagneticAxis>,
        relay: &mut Relay,
    ) -> Result<(), Error> {
        let (tracer, periods) = (session.tracer(), session.symmetry.verified);
        self.angles = keys.planes.iter().map(|angle| Planes::reduced(angle.0)).collect();
        let period_angles = || Planes::equal(if axis.is_some() { periods } else { 0 });
        let planes = Planes::including(self.angles.iter().copied().chain(period_angles()));
        let count = planes.angles().len();
        let (mut shown, mut ends_a_period) = (vec![None; count], vec![false; count]);
        (0..).zip(&self.angles).for_each(|(number, &angle)| shown[planes.find(angle)] = Some(number));
        period_angles().for_each(|angle| ends_a_period[planes.find(angle)] = true);

        let plan =
            Plan { wall: session.wall.as_ref(), axis: axis.map(|axis| &axis.samples[..]), ..lines.plan };
        let plan = plan.through(&planes, count * keys.transits, &tracer.scales);
        let centre = axis.map_or([0.0; 2], |axis| axis.orbit.place);
        let course = |&start| {
            let rotation = Rotation::new(centre, r_and_z(start), periods * keys.transits);
            Course { rotation, is_rising: true, transits: 0, crossings: Vec::new() }
        };
        let mut courses: Vec<Course> = lines.starts.iter().map(course).collect();
        let endings =
            relay.follow("poincare", tracer.bundle(&plan, &lines.starts)?, &mut courses, |course, record| {
                let (plane, place) = (planes.crossed(record.index, record.is_rising), r_and_z(record.point));
                if let Some(plane) = shown[plane] {
                    let transit = (record.index / count + 1) as u32;
                    course.crossings.push(Crossing { plane, transit, place, length: record.length });
                }
                if ends_a_period[plane] {
                    course.rotation.take(place, record.winding);
                    course.is_rising = record.is_rising;
                }
                course.transits += usize::from(plane == 0);
            });
        self.crossings = courses.iter_mut().map(|course| std::mem::take(&mut course.crossings)).collect();
        self.transits = courses.iter().map(|course| course.transits).sum();
        self.endings = endings?;
        if self.endings.is_empty() {
            return Ok(());
        }

        // Nearer the axis than its samples and the line's own errors, an angle about it means nothing.
        let closest = tracer.scales.length * (1e3 * session.problem.tolerance).clamp(2e-5, 1e-3);
        let iota = |(&start, Course { rotation, is_rising, .. }): (_, &Course)| {
            let (axis, [advance, change]) =
                (axis?, rotation.advance()?.map(|angle| angle * periods as f64 / TAU));
            let is_on_axis = gap(r_and_z(start), centre) < closest;
            Some(if is_on_axis {
                [axis.iota, 0.0]
            } else {
                [if *is_rising { advance } else { -advance }, change]
            })
        };
        self.iotas = lines.starts.iter().zip(&courses).map(iota).collect();
        if let Some(warning) = axis.and_then(|axis| self.strays(axis, keys.transits)) {
            session.engine.context.warn(warning);
        }
        Ok(())
    }

    /// Of lines that did not get half-way round the axis while its neighbours circled it several times.
    fn strays(&self, axis: &MagneticAxis, transits: usize) -> Option<Diagnostic> {
        let turns = |iota: f64| iota.abs() * transits as f64;
        let is_stray = |line: &usize| self.iotas[*line].is_some_and(|[iota, _]| turns(iota) < 0.5);
        let first = (0..self.iotas.len()).find(is_stray).filter(|_| turns(axis.iota) > 5.0)?;
        let count = (0..self.iotas.len()).filter(is_stray).count();
        let warning =
            Diagnostic::warning(format!("{count} lines do not circle the axis, so their iota is about zero"));
        let help = "if the section shows them around another centre, give it as `axis.guess`";
        Some(warning.at("poincare.starts_rz", format!("the first is line {first}")).help(help))
    }
}
