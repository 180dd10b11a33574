//! The work that `fieldsmith bench fieldlines` times: RK4 steps of 1 mm along lines that start at φ = Z = 0,
//! equally spaced from R = 0.26 m to 0.295 m, as in `benches/fieldlines_jax.py`.

use std::path::Path;

use fieldsmith_device::Description;
use fieldsmith_study::{CaseFile, Context, Error};

use crate::engine::Engine;
use crate::problem::Problem;
use crate::session::Session;
use crate::space::spaced;

const TRACE: &str = "trace = { starts = [[0.26, 0, 0]], method = 'rk4', step = '1 mm', steps = 1 }";

/// As large as SCR-1, and with as many segments.
pub(crate) const BUILT_IN: &str = "coils.torsatron = \
    { major_radius = 0.275, minor_radius = 0.08, poles = 2, periods = 10, current = 4350, segments = 216 }";

/// What a run did, and how long it took.
#[derive(Clone, Debug)]
pub struct Timing {
    /// The segments, nodes and circles in the sum.
    pub sources: usize,
    /// Of all lines together. Lines that ended early count for as many as they took.
    pub steps: usize,
    /// The shorter of two runs, without compiling and tuning.
    pub seconds: f64,
    /// Where the first line ended.
    pub first_end: [f64; 3],
    /// How the last launch ran.
    pub description: Description,
}

/// Times so many lines through so many steps, in the coils of a file or folder or in built-in ones.
pub fn rk4(context: &Context, coils: Option<&Path>, lines: usize, steps: usize) -> Result<Timing, Error> {
    let named = coils.map(|path| format!("coils = {}", serde_json::Value::from(path.to_string_lossy())));
    let mut case =
        CaseFile::from_text(&format!("{}\n{TRACE}", named.as_deref().unwrap_or(BUILT_IN)), "bench.toml")?;
    case.set(&format!("trace.steps={steps}"))?;
    let (problem, engine) = (Problem::new(&case, context)?, Engine::new(context));
    let session = Session::new(&engine, &problem)?;
    let plan = &problem.trace.as_ref().expect("the case has `trace`").plan;
    let starts: Vec<_> = (0..lines).map(|line| [spaced([0.26, 0.295], line, lines), 0.0, 0.0]).collect();
    let run = || -> Result<Timing, Error> {
        let mut bundle = session.tracer().bundle(plan, &starts)?;
        let (endings, seconds) = engine.timed(|| bundle.finish(|_| {}).and_then(|()| bundle.endings()));
        let (endings, description) = (endings?, bundle.call().describe()?);
        let steps = endings.iter().map(|ending| ending.steps).sum();
        Ok(Timing { sources: session.field.cost(), steps, seconds, first_end: endings[0].point, description })
    };
    let (first, second) = (run()?, run()?);
    Ok(if first.seconds < second.seconds { first } else { second })
}
