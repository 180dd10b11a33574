//! What `fieldsmith run` and `fieldsmith check` do with a field-line case.

use fieldsmith_formats::coils::{Format, Shape};
use fieldsmith_study::units::significant;
use fieldsmith_study::{Context, Diagnostic, Error, FilledCase, Job, Performance, Results};

use crate::analysis::{MagneticAxis, Orbit, Path, Section, Traced, island};
use crate::engine::Engine;
use crate::output;
use crate::problem::Problem;
use crate::relay::Relay;
use crate::session::Session;
use crate::space::{Point, gap};
use crate::tracer::Ending;

/// The field's error is measured at about this many points along the lines.
const ERROR_POINTS: usize = 1000;

/// What a run has found so far.
#[derive(Default)]
pub struct Findings {
    pub axis: Option<MagneticAxis>,
    pub islands: Vec<Option<Orbit>>,
    pub section: Section,
    pub traced: Option<Traced>,
    /// Along B, and against it.
    pub connection: Option<[Vec<Ending>; 2]>,
    pub sketches: Vec<Path>,
    /// Searches that failed. The rest of the case still runs.
    failures: Vec<Diagnostic>,
    /// Of the case's largest task.
    rate: Option<(f64, &'static str)>,
}

impl Job for Problem {
    fn filled_case(&self) -> Result<FilledCase, Error> {
        FilledCase::new(&self.case)
    }

    fn describe(&self, results: &mut Results) -> Result<(), Error> {
        output::describe(self, results)
    }

    /// The coils of BS-SOLCTRA are a folder of files, each a line of points.
    fn fingerprint(&self, feed: &mut dyn FnMut(&[u8])) {
        for coil in self.magnet.coils().iter().filter(|_| self.magnet.origin == Format::Solctra.name()) {
            if let Shape::Polyline(points) = &coil.shape {
                feed(&(points.len() as u64).to_le_bytes());
                feed(bytemuck::cast_slice(points));
            }
        }
    }

    fn run(self: Box<Self>, context: &Context, results: &mut Results) -> Result<(), Error> {
        let (engine, mut findings) = (Engine::new(context), Findings::default());
        if !context.ranks.is_first() {
            return assist(&engine, &self, results);
        }
        let needs_session =
            self.has_lines() || self.interpolant.is_some() || self.case.export_mgrid.is_some();
        let (session, setup_seconds) =
            engine.timed(|| needs_session.then(|| Session::new(&engine, &self)).transpose());
        let session = session?;
        let (outcome, solve_seconds) = engine.timed(|| {
            let (saved, seconds) = engine.timed(|| output::field(&engine, &self, session.as_ref(), results));
            findings.rate =
                (!self.points.is_empty()).then_some((self.points.len() as f64 / seconds, "point/s"));
            saved?;
            session.as_ref().map_or(Ok(()), |session| findings.gather(session, results))
        });
        let (rate, unit) = findings.rate.unwrap_or((solve_seconds.recip(), "case/s"));
        let compile_seconds = engine.compile_seconds();
        results.performance(Performance { setup_seconds, compile_seconds, solve_seconds, rate, unit });

        // A run that stopped early leaves what it had finished, and its crossings so far.
        let saved = session.as_ref().map_or(Ok(()), |session| output::save(session, &findings, results));
        outcome.and(saved)?;
        let mut failures = findings.failures.into_iter();
        let first = failures.next();
        failures.for_each(|failure| context.warn(failure.into_warning()));
        first.map_or(Ok(()), |failure| Err(Error::failure(failure)))
    }
}

/// The part of the other ranks: they follow their share of the lines, and leave the rest to rank 0.
fn assist(engine: &Engine, problem: &Problem, results: &mut Results) -> Result<(), Error> {
    if problem.long_tasks() == 0 {
        return Ok(());
    }
    let (session, mut findings) = (Session::new(engine, problem)?, Findings::default());
    findings.find_axis(&session)?;
    findings.follow_lines(&session, &mut Relay::new(&engine.context.ranks, results, problem.long_tasks()))
}

impl Findings {
    fn gather(&mut self, session: &Session, results: &mut Results) -> Result<(), Error> {
        let Session { engine, problem, .. } = *session;
        output::mgrid(session, results)?;
        self.find_closed_lines(session)?;
        self.follow_lines(session, &mut Relay::new(&engine.context.ranks, results, problem.long_tasks()))?;
        engine.begin_to_finish();
        self.sketch(session)?;
        self.check_field(session, results)
    }

    fn find_axis(&mut self, session: &Session) -> Result<(), Error> {
        let (problem, context) = (session.problem, session.engine.context);
        if !problem.wants_axis() {
            return Ok(());
        }
        let guess = problem.case.axis.as_ref().and_then(|axis| axis.guess);
        match MagneticAxis::find(session, guess.map(|guess| guess.map(|part| part.0)))? {
            Ok(axis) => self.axis = Some(axis),
            Err(failure) if problem.case.axis.is_some() => self.failures.push(failure.at("axis.guess", "")),
            Err(failure) => context.warn(failure.into_warning().note("so the lines have no iota")),
        }
        Ok(())
    }

    pub fn find_closed_lines(&mut self, session: &Session) -> Result<(), Error> {
        let (problem, context) = (session.problem, session.engine.context);
        self.find_axis(session)?;
        for (index, keys) in problem.case.islands.iter().enumerate() {
            let orbit = island(session, index, keys)?.map_err(|failure| self.failures.push(failure)).ok();
            let apart = orbit.zip(self.axis.as_ref()).map(|(orbit, axis)| gap(orbit.place, axis.orbit.place));
            // `island` has warned already where the axis closes sooner than the line that was asked for.
            let is_one_period = keys.periods == session.symmetry.nominal / session.symmetry.verified;
            if is_one_period && apart.is_some_and(|apart| apart < 1e-4 * problem.magnet.size()) {
                let warning = Diagnostic::warning("this guess leads to the magnetic axis, not to an island");
                context.warn(warning.at(format!("islands[{index}].guess"), ""));
            }
            self.islands.push(orbit);
        }
        Ok(())
    }

    pub fn follow_lines(&mut self, session: &Session, relay: &mut Relay) -> Result<(), Error> {
        let Session { engine, problem, .. } = *session;
        let steps = |endings: &[Ending]| endings.iter().map(|ending| ending.steps as f64).sum::<f64>();
        if let Some(lines) = &problem.connection {
            let (ways, seconds) = engine.timed(|| Traced::both_ways(session, lines, relay));
            let [forward, backward] = self.connection.insert(ways?);
            self.rate =
                Some((relay.take_own_share() * (steps(forward) + steps(backward)) / seconds, "step/s"));
        }
        if let Some(lines) = &problem.trace {
            let (traced, seconds) =
                engine.timed(|| Traced::new(session, lines.plan, &lines.starts, relay, "trace"));
            self.rate = Some((
                relay.take_own_share() * steps(&self.traced.insert(traced?).endings) / seconds,
                "step/s",
            ));
        }
        if let Some((keys, lines)) = problem.case.poincare.as_ref().zip(problem.section.as_ref()) {
            let axis = self.axis.as_ref().filter(|_| keys.iota);
            let (outcome, seconds) = engine.timed(|| self.section.trace(session, keys, lines, axis, relay));
            self.rate = Some((relay.take_own_share() * self.section.transits as f64 / seconds, "transit/s"));
            outcome?;
        }
        Ok(())
    }

    fn sketch(&mut self, session: &Session) -> Result<(), Error> {
        let problem = session.problem;
        let endings = match (&problem.section, &self.traced, &self.connection) {
            (Some(_), ..) => &self.section.endings,
            (None, Some(traced), _) if traced.paths.is_empty() => &traced.endings,
            (None, None, Some([forward, _])) => forward,
            _ => return Ok(()),
        };
        if let Some(lines) = problem.bundles().next() {
            self.sketches = Path::sketches(session, lines, endings)?;
        }
        Ok(())
    }

    /// Of the lines of `poincare`, and then those of `trace`.
    pub fn endings(&self) -> impl Iterator<Item = &Ending> {
        let is_numbered = self.section.endings.len() == self.section.crossings.len();
        self.section
            .endings
            .iter()
            .chain(self.traced.iter().filter(move |_| is_numbered).flat_map(|traced| &traced.endings))
    }

    /// The paths that the case asked for, or else the sketches.
    pub fn paths(&self) -> &[Path] {
        self.traced
            .as_ref()
            .map(|traced| &traced.paths)
            .filter(|paths| !paths.is_empty())
            .unwrap_or(&self.sketches)
    }

    fn check_field(&self, session: &Session, results: &mut Results) -> Result<(), Error> {
        let problem = session.problem;
        let listed = if problem.interpolant.is_some() { &problem.points[..] } else { &[] };
        let axis = self.axis.iter().flat_map(|axis| axis.points()).step_by(16);
        let along = self.paths().iter().flat_map(|path| &path.points);
        let points: Vec<Point> = along.chain(listed).copied().chain(axis).collect();
        let points: Vec<Point> = points.iter().copied().step_by(points.len() / ERROR_POINTS + 1).collect();
        let Some(error) = session.field_error(&points)? else { return Ok(()) };
        results.set("field_error.median", error.median);
        results.set("field_error.max", error.max);
        let [median, most, max] = [error.median, error.most, error.max].map(|share| significant(share, 2));
        let (label, limit, help) = match problem.interpolant {
            Some(_) if problem.magnet.coils().is_empty() => {
                ("Interpolation error", 1e-4, "use a finer table")
            }
            Some(_) => ("Interpolation error", 1e-4, "make `interpolation.spacing` smaller"),
            None => ("Quadrature error", (100.0 * problem.tolerance).max(1e-6), "raise `coils.nodes`"),
        };
        results.row(label, format!("{median} of B as a rule, and {max} at most"));
        if error.most > limit {
            let warning = Diagnostic::warning(format!(
                "at a tenth of the points in use, B is out by {most} of itself or more"
            ));
            session.engine.context.warn(warning.help(help));
        }
        Ok(())
    }
}
