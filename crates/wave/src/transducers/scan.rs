//! Moving transducers from shot to shot.

use std::f64::consts::TAU;

use fieldsmith_study::Diagnostic;
use fieldsmith_study::keys::inapplicable;
use fieldsmith_study::units::Angle;

use super::vector::{between, dot, length, moved, scaled, turned};
use super::{Role, Sense, Transducer};
use crate::case::{self, ScanKind};
use crate::domain::{Domain, Point};
use crate::shots::MOST_SHOTS;

#[derive(Clone, Copy, Debug)]
pub enum Motion {
    Linear { step: Point },
    Radial { centre: Point, angle: f64 },
}

#[derive(Debug)]
pub struct Scan {
    pub shots: usize,
    pub motion: Motion,
    /// The names of what moves, unless everything does.
    moves: Option<Vec<String>>,
}

/// What `scan.moves` calls a transducer.
fn group(transducer: &Transducer) -> &str {
    match transducer.role {
        Role::Source => "sources",
        Role::Element => "array",
        Role::Probe | Role::Receiver => transducer.name.as_deref().unwrap_or_default(),
    }
}

impl Scan {
    pub fn read(given: &mut case::Scan, domain: &Domain) -> Result<Self, Diagnostic> {
        if !(2..=MOST_SHOTS).contains(&given.shots) {
            let error = Diagnostic::error("`shots` is out of range");
            return Err(error.at("scan.shots", format!("it must lie between 2 and {MOST_SHOTS}")));
        }
        let is_linear = given.kind == ScanKind::Linear;
        inapplicable(given.step.is_some() && !is_linear, "scan.step", "a radial scan turns by `angle`")?;
        inapplicable(given.center.is_some() && is_linear, "scan.center", "only a `radial` scan has it")?;
        inapplicable(given.angle.is_some() && is_linear, "scan.angle", "only a `radial` scan has it")?;
        let (key, listed) = if is_linear { ("step", &given.step) } else { ("center", &given.center) };
        let needed = Diagnostic::error(format!("this scan needs `{key}`"))
            .at_key("scan", "give it as [x, z] or [x, y, z]");
        let point = domain.point(listed.as_ref().ok_or(needed)?, &format!("scan.{key}"))?;
        let (motion, key) = match given.kind {
            ScanKind::Linear => (Motion::Linear { step: point }, "scan.step"),
            ScanKind::Radial => {
                let angle = given.angle.get_or_insert(Angle(TAU / given.shots as f64)).0;
                (Motion::Radial { centre: point, angle }, "scan.angle")
            }
        };
        if motion.stride() == 0.0 {
            return Err(Diagnostic::error("the scan does not move").at(key, "this is zero"));
        }
        Ok(Self { shots: given.shots, motion, moves: given.moves.clone() })
    }

    /// Refuses names that stand for nothing, and holders that would leave their surface.
    pub fn check(&self, transducers: &[Transducer]) -> Result<(), Diagnostic> {
        let groups = || transducers.iter().map(group);
        if self.moves.as_ref().is_some_and(Vec::is_empty) {
            return Err(Diagnostic::error("the scan does not move").at("scan.moves", "this names nothing"));
        }
        if let Some(name) = self.moves.iter().flatten().find(|name| groups().all(|known| known != *name)) {
            let error = Diagnostic::error(format!("the case has nothing called `{name}` to move"));
            return Err(error
                .at("scan.moves", "")
                .suggest(name, groups().collect::<std::collections::BTreeSet<_>>()));
        }
        for holder in transducers.iter().filter(|own| self.moves(own)).filter_map(|own| own.holder.as_ref()) {
            if !matches!(self.motion, Motion::Linear { step } if dot(step, holder.surface.inward) == 0.0) {
                return Err(Diagnostic::error("the scan leaves the specimen")
                    .at_key("scan", format!("`{}` can only slide along its flat surface", holder.path)));
            }
        }
        Ok(())
    }

    pub fn moves(&self, transducer: &Transducer) -> bool {
        self.moves_group(group(transducer))
    }

    pub fn moves_group(&self, group: &str) -> bool {
        self.moves.as_ref().is_none_or(|names| names.iter().any(|name| name == group))
    }

    /// Takes a transducer from where the case puts it to where it is in a shot.
    pub fn carry(&self, transducer: &mut Transducer, shot: usize) {
        match self.motion {
            _ if shot == 0 || !self.moves(transducer) => {}
            Motion::Linear { step } => {
                transducer.position = moved(transducer.position, step, shot as f64);
                transducer.holder =
                    transducer.holder.as_ref().map(|holder| holder.shifted(scaled(step, shot as f64)));
            }
            Motion::Radial { centre, angle } => {
                let turn = shot as f64 * angle;
                transducer.position = moved(centre, turned(between(centre, transducer.position), turn), 1.0);
                transducer.sheet = transducer.sheet.map(|sheet| sheet.turned(turn));
                // A receiver keeps recording the component that it names.
                if let (Role::Source, Sense::Velocity(push)) = (transducer.role, &mut transducer.sense) {
                    *push = turned(*push, turn);
                }
            }
        }
    }
}

impl Motion {
    /// The distance or the angle from one shot to the next.
    pub fn stride(self) -> f64 {
        match self {
            Self::Linear { step } => length(step),
            Self::Radial { angle, .. } => angle,
        }
    }
}
