//! From the keys of sources, probes and receivers to transducers.

use std::collections::HashSet;

use fieldsmith_kernel::Axis;
use fieldsmith_study::field::AxisName;
use fieldsmith_study::keys::{NO_Y_AXIS, inapplicable, positive};
use fieldsmith_study::units::{Length, Time};
use fieldsmith_study::{CaseFile, Diagnostic};

use super::mounting::Keys;
use super::{Aperture, Array, Motion, Pulse, Role, Scan, Sense, Surroundings, Transducer};
use crate::case::{Case, Probe, Quantity, Receiver, Signal, Source, SourceKind};
use crate::domain::{Domain, Point};
use crate::signal::Wavelet;

/// All that a case lists, in the order of its traces: elements, then probes, then receivers.
pub struct Listed {
    pub transducers: Vec<Transducer>,
    pub array: Option<Array>,
    pub warnings: Vec<Diagnostic>,
}

/// Reads all that the case lists, and fills in their defaults.
pub fn read(
    case: &mut Case,
    file: &CaseFile,
    around: Surroundings,
    scan: Option<&Scan>,
) -> Result<Listed, Diagnostic> {
    let shared = case.signal.as_mut().map(|signal| read_signal(signal, file, "signal")).transpose()?;
    let mut reader = Reader {
        domain: around.domain,
        around,
        file,
        scan,
        shared,
        is_shared_used: false,
        frequency: None,
        names: HashSet::from(["time".into()]),
        warnings: Vec::new(),
    };
    let (array, mut all) = match case.array.as_mut().map(|array| reader.array(array)).transpose()? {
        Some((array, elements)) => (Some(array), elements),
        None => (None, Vec::new()),
    };
    for (number, source) in case.sources.iter_mut().enumerate() {
        all.push(reader.source(source, format!("sources[{number}]"))?);
    }
    for (number, probe) in case.probes.iter_mut().enumerate() {
        probe.name.get_or_insert_with(|| format!("probe{}", number + 1));
        all.push(reader.probe(probe, format!("probes[{number}]"))?);
    }
    for (number, receiver) in case.receivers.iter_mut().enumerate() {
        receiver.name.get_or_insert_with(|| format!("receiver{}", number + 1));
        all.push(reader.receiver(receiver, format!("receivers[{number}]"))?);
    }
    if all.iter().all(|transducer| transducer.pulse.is_none())
        && array.as_ref().is_none_or(|array| array.pulse.is_none())
    {
        let error = Diagnostic::error("nothing sends a wave");
        return Err(error
            .at("", "add `[[sources]]`, `[[probes]]` or an `[array]`, with an amplitude that is not zero"));
    }
    inapplicable(
        reader.shared.is_some() && !reader.is_shared_used,
        "signal",
        "every source and probe has its own",
    )?;
    Ok(Listed { transducers: all, array, warnings: reader.warnings })
}

fn read_signal(signal: &mut Signal, file: &CaseFile, path: &str) -> Result<Pulse, Diagnostic> {
    Ok(Pulse {
        wavelet: Wavelet::new(signal, file, path)?,
        amplitude: read_amplitude(signal.amplitude, path)?,
    })
}

fn read_amplitude(amplitude: f64, table: &str) -> Result<f64, Diagnostic> {
    if amplitude == 0.0 || (1e-30..=1e30).contains(&amplitude.abs()) {
        return Ok(amplitude);
    }
    let error = Diagnostic::error("`amplitude` is out of range");
    Err(error.at(format!("{table}.amplitude"), "its size must be 0, or between 1e-30 and 1e30"))
}

pub fn refuse_outside(position: Point, role: Role, table: &str, domain: &Domain) -> Result<(), Diagnostic> {
    match domain.axes.iter().find(|&&axis| !domain.spans(axis, position[axis.index()])) {
        None => Ok(()),
        Some(&axis) => Err(Diagnostic::error(format!("the {} lies outside the grid", role.noun()))
            .at(format!("{table}.position"), format!("this is at {}", domain.describe_point(position)))
            .note(domain.describe_extent(axis))),
    }
}

pub(super) struct Reader<'a> {
    pub domain: &'a Domain,
    pub around: Surroundings<'a>,
    file: &'a CaseFile,
    scan: Option<&'a Scan>,
    shared: Option<Pulse>,
    is_shared_used: bool,
    /// That of the latest signal, which sizes wedges.
    pub frequency: Option<f64>,
    pub names: HashSet<String>,
    pub warnings: Vec<Diagnostic>,
}

impl Reader<'_> {
    fn source(&mut self, source: &mut Source, path: String) -> Result<Transducer, Diagnostic> {
        let sizes = [source.width, source.length, source.diameter];
        let only_for = [
            ("direction", source.direction.is_some(), SourceKind::Force, "force"),
            ("normal", source.normal.is_some(), SourceKind::ExplosionPlane, "explosion_plane"),
            ("width", sizes[0].is_some(), SourceKind::Pressure, "pressure"),
            ("length", sizes[1].is_some(), SourceKind::Pressure, "pressure"),
            ("diameter", sizes[2].is_some(), SourceKind::Pressure, "pressure"),
        ];
        for (key, is_given, kind, name) in only_for {
            let reason = format!("only a source of kind `{name}` has it");
            inapplicable(is_given && source.kind != kind, &format!("{path}.{key}"), &reason)?;
        }
        let (sense, aperture) = match source.kind {
            SourceKind::Force => {
                let needed =
                    || Diagnostic::error("a force needs `direction`").at(&path, "a vector, such as along z");
                let direction = source.direction.as_ref().ok_or_else(needed)?;
                (
                    Sense::Velocity(self.domain.direction(direction, &format!("{path}.direction"))?),
                    Aperture::Point,
                )
            }
            SourceKind::Explosion => (Sense::Pressure, Aperture::Point),
            SourceKind::ExplosionPlane => {
                let normal = Axis::from(*source.normal.get_or_insert(AxisName::Z));
                (Sense::Pressure, Aperture::Plane(self.existing(normal, &format!("{path}.normal"))?))
            }
            SourceKind::Pressure => (Sense::Surface, self.face(sizes, &path)?),
        };
        let position = self.position(&source.position, Role::Source, &path)?;
        let pulse = self.pulse(source.signal.as_deref_mut(), source.amplitude, source.delay, &path)?;
        Ok(Transducer { pulse, ..Transducer::new(Role::Source, path, position, sense, aperture) })
    }

    fn probe(&mut self, probe: &mut Probe, path: String) -> Result<Transducer, Diagnostic> {
        let position = self.position(&probe.position, Role::Probe, &path)?;
        let aperture = self.face([probe.width, probe.length, probe.diameter], &path)?;
        let pulse = self.pulse(probe.signal.as_deref_mut(), probe.amplitude, probe.delay, &path)?;
        let name = self.name(probe.name.as_deref(), &path)?;
        let keys = Keys {
            role: Role::Probe,
            wave: &mut probe.wave,
            drive: &mut probe.drive,
            backing: probe.backing.as_deref(),
            wedge: probe.wedge.as_mut(),
            direction: probe.direction.as_deref(),
            angle: probe.angle,
            polarisation: probe.polarisation.as_deref(),
            focal_length: probe.focal_length,
            apodisation: probe.apodisation,
        };
        let faces = self.turns_about(name.as_deref().unwrap_or_default());
        let mounting = self.mount(keys, (position, aperture), faces, &path)?;
        Ok(Transducer { pulse, name, ..mounting.transducer(Role::Probe, &path, aperture) })
    }

    /// The centre of a radial scan that moves something.
    pub fn turns_about(&self, name: &str) -> Option<Point> {
        match self.scan.filter(|scan| scan.moves_group(name))?.motion {
            Motion::Radial { centre, .. } => Some(centre),
            Motion::Linear { .. } => None,
        }
    }

    fn receiver(&mut self, receiver: &Receiver, path: String) -> Result<Transducer, Diagnostic> {
        let along = |axis: Axis| {
            let axis = self.existing(axis, &format!("{path}.field"));
            axis.map(|axis| Sense::Velocity(Axis::ALL.map(|other| f64::from(other == axis))))
        };
        let position = self.position(&receiver.position, Role::Receiver, &path)?;
        let sense = match receiver.field {
            Quantity::Vx => along(Axis::X)?,
            Quantity::Vy => along(Axis::Y)?,
            Quantity::Vz => along(Axis::Z)?,
            Quantity::Pressure => Sense::Pressure,
        };
        let aperture = self.aperture([receiver.width, receiver.length, receiver.diameter], &path)?;
        let name = self.name(receiver.name.as_deref(), &path)?;
        Ok(Transducer { name, ..Transducer::new(Role::Receiver, path, position, sense, aperture) })
    }

    fn existing(&self, axis: Axis, path: &str) -> Result<Axis, Diagnostic> {
        let refusal = || Diagnostic::error("there is no y axis").at(path, NO_Y_AXIS);
        self.domain.axes.contains(&axis).then_some(axis).ok_or_else(refusal)
    }

    pub fn position(&self, listed: &[Length], role: Role, table: &str) -> Result<Point, Diagnostic> {
        let position = self.domain.point(listed, &format!("{table}.position"))?;
        refuse_outside(position, role, table, self.domain).map(|()| position)
    }

    /// From `width`, `length` and `diameter`.
    fn aperture(&self, given: [Option<Length>; 3], table: &str) -> Result<Aperture, Diagnostic> {
        let mut sizes = [0.0; 3];
        for ((key, given), size) in ["width", "length", "diameter"].into_iter().zip(given).zip(&mut sizes) {
            let Some(Length(length)) = given else { continue };
            let path = format!("{table}.{key}");
            inapplicable(
                key != "width" && self.domain.dimensions() == 2,
                &path,
                "in 2-D, give only `width`",
            )?;
            *size = positive(length, &path)?;
        }
        let [width, length, diameter] = sizes;
        let is_rectangle = width + length > 0.0;
        let reason = "an aperture has either this or `width` and `length`";
        inapplicable(is_rectangle && diameter > 0.0, &format!("{table}.diameter"), reason)?;
        Ok(match is_rectangle {
            true => Aperture::Rectangle([width, length]),
            false if diameter > 0.0 => Aperture::Disc { diameter },
            false => Aperture::Point,
        })
    }

    /// An aperture that a pressure can act on.
    fn face(&self, given: [Option<Length>; 3], table: &str) -> Result<Aperture, Diagnostic> {
        match self.aperture(given, table)? {
            Aperture::Point | Aperture::Rectangle([0.0, _]) => {
                let keys = if self.domain.dimensions() == 2 { "`width`" } else { "`width` or `diameter`" };
                Err(Diagnostic::error(format!("{keys} is needed here"))
                    .at(table, "a pressure acts on an area"))
            }
            Aperture::Rectangle([width, 0.0]) => Ok(Aperture::Rectangle([width; 2])),
            aperture => Ok(aperture),
        }
    }

    pub fn pulse(
        &mut self,
        own: Option<&mut Signal>,
        amplitude: f64,
        delay: Time,
        table: &str,
    ) -> Result<Option<Pulse>, Diagnostic> {
        self.is_shared_used |= own.is_none();
        let own = own.map(|signal| read_signal(signal, self.file, &format!("{table}.signal"))).transpose()?;
        let Some(pulse) = own.or_else(|| self.shared.clone()) else {
            let error = Diagnostic::error("the case needs a `signal`").at(table, "nothing drives this");
            let error = error.help("add, say, `signal = { shape = \"ricker\", frequency = \"2 MHz\" }`");
            return if amplitude == 0.0 { Ok(None) } else { Err(error) };
        };
        self.frequency = Some(pulse.wavelet.frequency);
        let wavelet = pulse.wavelet.delayed(delay, &format!("{table}.delay"))?;
        let amplitude = pulse.amplitude * read_amplitude(amplitude, table)?;
        Ok((amplitude != 0.0).then_some(Pulse { wavelet, amplitude }))
    }

    pub fn name(&mut self, name: Option<&str>, table: &str) -> Result<Option<String>, Diagnostic> {
        let name = name.unwrap_or_default();
        let fault = if name.trim().is_empty() || name.chars().count() > 100 || name.contains(char::is_control)
        {
            "a name is one line of 1 to 100 characters"
        } else if !self.names.insert(name.to_owned()) {
            "another column of traces.csv has this name"
        } else {
            return Ok(Some(name.to_owned()));
        };
        Err(Diagnostic::error("this name cannot be used").at(format!("{table}.name"), fault))
    }
}
