//! The shots of a case: where its transducers are in each, and what they send.

use fieldsmith_device::Ranks;
use fieldsmith_study::{CaseFile, Diagnostic};

use crate::case::Case;
use crate::domain::{Domain, Point};
use crate::geometry::Fixture;
use crate::medium::Census;
use crate::mesh::Mesh;
use crate::signal::Wavelet;
use crate::transducers::vector::{between, length};
use crate::transducers::{
    self, Array, BEAM, Coupling, Motion, Role, Scan, Sense, Surroundings, Trace, Transducer, couple, holder,
};

pub const MOST_SHOTS: usize = 10_000;

#[derive(Debug)]
pub struct Shots {
    pub count: usize,
    pub array: Option<Array>,
    pub scan: Option<Scan>,
    /// Where the case puts them. Elements are silent here.
    transducers: Vec<Transducer>,
    /// That of the specimen, without room for wedges and backings.
    domain: Domain,
    pub warnings: Vec<Diagnostic>,
}

/// What records one trace.
pub struct Listener {
    pub name: String,
    pub position: Point,
    pub is_pressure: bool,
    /// What it sends itself.
    pub wavelet: Option<Wavelet>,
}

/// How much of a transducer touches matter, and in which shot of a scan.
pub struct Contact {
    pub share: f64,
    pub shot: Option<usize>,
}

impl Shots {
    /// Reads all that sends or listens, and fills in their defaults.
    pub fn read(case: &mut Case, file: &CaseFile, around: Surroundings) -> Result<Self, Diagnostic> {
        let domain = around.domain;
        let scan = case.scan.as_mut().map(|scan| Scan::read(scan, domain)).transpose()?;
        let transducers::Listed { transducers, array, warnings } =
            transducers::read(case, file, around, scan.as_ref())?;
        let firings = array.as_ref().map_or(1, Array::shots);
        if let Some(scan) = &scan {
            scan.check(&transducers)?;
            if firings > 1 {
                return Err(Diagnostic::error("a scan takes one shot at each position")
                    .at_key("scan", format!("the array needs {firings}"))
                    .help("give the array a single law, or remove the scan"));
            }
            if transducers.iter().all(|transducer| transducer.name.is_none()) {
                return Err(
                    Diagnostic::error("nothing records the scan").at_key("scan", "add a probe or a receiver")
                );
            }
        }
        let count = scan.as_ref().map_or(firings, |scan| scan.shots);
        let shots = Self { count, array, scan, transducers, domain: domain.clone(), warnings };
        for shot in shots.positions() {
            let transducers = shots.transducers(shot);
            let placed = transducers
                .iter()
                .try_for_each(|transducer| refuse_outside(transducer, &transducers, domain));
            placed
                .and_then(|()| holder::check(&transducers, around))
                .map_err(|error| in_scan(error, shot))?;
        }
        Ok(shots)
    }

    /// The shots in which something is in a new place.
    fn positions(&self) -> std::ops::Range<usize> {
        0..self.scan.as_ref().map_or(1, |scan| scan.shots)
    }

    pub fn transducers(&self, shot: usize) -> Vec<Transducer> {
        let mut all = self.transducers.clone();
        let pulses = self.array.iter().flat_map(|array| array.pulses(shot));
        all.iter_mut().zip(pulses).for_each(|(element, pulse)| element.pulse = pulse);
        if let Some(scan) = &self.scan {
            all.iter_mut().for_each(|transducer| scan.carry(transducer, shot));
        }
        all
    }

    /// The shot that the forecast is for: that with its transducers farthest apart. A row of elements counts as one
    /// probe, since the surface waves between them are not what an inspection is after.
    pub fn widest(&self) -> Vec<Transducer> {
        let spread = |all: &Vec<Transducer>| {
            all.iter().map(|own| length(between(all[0].position, own.position))).fold(0.0, f64::max)
        };
        let shots = self.positions().map(|shot| self.transducers(shot));
        let mut widest = shots.max_by(|a, b| spread(a).total_cmp(&spread(b))).unwrap_or_default();
        if let Some(row) = self.array.as_ref().filter(|array| !array.is_ring) {
            let middle = widest[row.elements.len() / 2].position;
            widest
                .iter_mut()
                .filter(|own| own.role == Role::Element)
                .for_each(|element| element.position = middle);
        }
        widest
    }

    /// In the order of a shot's traces.
    pub fn listeners(&self, shot: usize) -> Vec<Listener> {
        let listener = |Transducer { name, position, sense, pulse, .. }| {
            let wavelet = pulse.map(|pulse| pulse.wavelet);
            Some(Listener { name: name?, position, is_pressure: sense == Sense::Pressure, wavelet })
        };
        let mut all: Vec<Listener> = self.transducers(shot).into_iter().filter_map(listener).collect();
        if let Some(array) = self.array.as_ref().filter(|array| !array.laws.is_empty()) {
            let count = array.elements.len();
            let position = [0, 1, 2]
                .map(|axis| all[..count].iter().map(|own| own.position[axis]).sum::<f64>() / count as f64);
            let wavelet = array.pulse.as_ref().map(|pulse| pulse.wavelet.later(array.lead()));
            all.insert(count, Listener { name: BEAM.to_owned(), position, is_pressure: false, wavelet });
        }
        all
    }

    /// The first of a shot's senders. An array that fires by a law counts as one.
    fn first_sender(&self, shot: usize) -> (Point, Option<Wavelet>) {
        let beam = self.listeners(shot).into_iter().find(|own| self.array.is_some() && own.name == BEAM);
        let senders = self
            .transducers(shot)
            .into_iter()
            .map(|own| (own.position, own.pulse.map(|pulse| pulse.wavelet)));
        let mut all = beam.map(|beam| (beam.position, beam.wavelet)).into_iter().chain(senders);
        all.find(|sender| sender.1.is_some()).unwrap_or_default()
    }

    pub fn sender(&self, shot: usize) -> Point {
        self.first_sender(shot).0
    }

    /// When the pulse's peak leaves the first sender.
    pub fn time_zero(&self) -> f64 {
        self.first_sender(0).1.map_or(0.0, |wavelet| wavelet.peak_time)
    }

    /// When every sender has fallen silent. The sum by a law delays the last element's pulse once more.
    pub fn pulse_end(&self) -> f64 {
        let pulses = self.transducers(0).into_iter().filter_map(|own| own.pulse);
        let end =
            pulses.map(|pulse| pulse.wavelet.peak_time + pulse.wavelet.half_length()).fold(0.0, f64::max);
        let delays = self.array.iter().flat_map(|array| &array.laws).flat_map(|law| &law.delays);
        let latest = delays.fold(0.0, |latest: f64, &delay| latest.max(delay));
        let half_length = self.first_sender(0).1.map_or(0.0, |wavelet| wavelet.half_length());
        end.max(self.time_zero() + 2.0 * latest + half_length)
    }

    /// The `position` in a shot of the first thing that a scan moves; without a scan, that of the sender.
    pub fn place(&self, shot: usize) -> Point {
        let first = self
            .scan
            .as_ref()
            .and_then(|scan| Some((scan, self.transducers.iter().position(|own| scan.moves(own))?)));
        let Some((scan, number)) = first else { return self.sender(shot) };
        let mut own = self.transducers[number].clone();
        own.position =
            self.array.as_ref().filter(|_| number == 0).map_or(own.position, |array| array.position);
        scan.carry(&mut own, shot);
        own.holder.map_or(own.position, |holder| holder.surface.point)
    }

    /// How far a radial scan has turned in a shot, or else the angle of an array's beam.
    pub fn angle(&self, shot: usize) -> Option<f64> {
        match self.scan.as_ref().map(|scan| scan.motion) {
            Some(Motion::Radial { angle, .. }) => Some(shot as f64 * angle),
            _ => Some(self.array.as_ref()?.law(shot)?.ray?.angle),
        }
    }

    /// What to paint over the specimen for the transducers of a shot.
    pub fn fixtures(&self, transducers: &[Transducer], spacing: f64) -> Vec<Fixture> {
        holder::fixtures(&self.domain, transducers, spacing)
    }

    /// Whether the materials differ from shot to shot.
    pub fn moves_a_holder(&self) -> bool {
        let is_moved =
            |scan: &Scan| self.transducers.iter().any(|own| own.holder.is_some() && scan.moves(own));
        self.scan.as_ref().is_some_and(is_moved)
    }

    /// Puts the holders of a shot on the mesh, and its transducers in `couplings`, which are empty or those of
    /// another shot.
    pub fn aim(&self, shot: usize, mesh: &mut Mesh, couplings: &mut Vec<Coupling>) -> Result<(), Diagnostic> {
        let transducers = self.transducers(shot);
        if self.scan.is_none() && !couplings.is_empty() {
            couplings.iter_mut().zip(transducers).for_each(|(coupling, own)| coupling.transducer = own);
            return Ok(());
        }
        mesh.specimen.fixtures = self.fixtures(&transducers, mesh.spacing);
        let coupled = transducers.into_iter().map(|transducer| couple(transducer, mesh));
        *couplings = coupled.collect::<Result<_, _>>().map_err(|error| in_scan(error, shot))?;
        Ok(())
    }

    /// Tries every position on the mesh. Returns the couplings of the first shot, which it leaves aimed, the census
    /// of them all, and the poorest contact of each transducer.
    pub fn try_out(
        &self,
        mesh: &mut Mesh,
        ranks: &Ranks,
    ) -> Result<(Vec<Coupling>, Census, Vec<Contact>), Diagnostic> {
        self.array.iter().try_for_each(|array| array.refuse_cells_wider_than_elements(mesh.spacing))?;
        let mut couplings = Vec::new();
        self.aim(0, mesh, &mut couplings)?;
        let mut census = Census::take(mesh, ranks)?;
        let shot = self.scan.as_ref().map(|_| 0);
        let mut poorest = Vec::from_iter(couplings.iter().map(|own| Contact { share: own.contact, shot }));
        for shot in self.positions().skip(1) {
            self.aim(shot, mesh, &mut couplings)?;
            if self.moves_a_holder() {
                census.absorb(Census::take(mesh, ranks)?);
            }
            for (poorest, own) in
                poorest.iter_mut().zip(&couplings).filter(|(least, own)| own.contact < least.share)
            {
                *poorest = Contact { share: own.contact, shot: Some(shot) };
            }
        }
        self.aim(0, mesh, &mut couplings)?;
        Ok((couplings, census, poorest))
    }

    /// Puts the sum of an array's elements after them, if it fires by a law.
    pub fn add_beam(&self, shot: usize, columns: &mut Vec<Trace>, time_step: f64) {
        let Some(law) = self.array.as_ref().and_then(|array| array.law(shot)) else { return };
        let elements: Vec<&[f64]> =
            columns[..law.delays.len()].iter().map(|trace| &trace.values[..]).collect();
        let beam = Trace { name: BEAM.to_owned(), is_pressure: false, values: law.sum(&elements, time_step) };
        columns.insert(law.delays.len(), beam);
    }
}

/// A wedge lifts its probe out of the extent, so for those it is the wedge's place that counts.
fn refuse_outside(transducer: &Transducer, all: &[Transducer], domain: &Domain) -> Result<(), Diagnostic> {
    let holder = all.iter().find(|own| own.path == transducer.path).and_then(|first| first.holder.as_ref());
    let point = holder.map_or(transducer.position, |holder| holder.surface.point);
    transducers::refuse_outside(point, transducer.role, &transducer.path, domain)
}

/// What is wrong in any shot but the first is the scan's doing.
fn in_scan(error: Diagnostic, shot: usize) -> Diagnostic {
    if shot == 0 {
        return error;
    }
    Diagnostic::error("the scan leaves the specimen")
        .at("scan.shots", format!("there is room for only {shot}"))
        .note(format!("in the next, {error}"))
}
