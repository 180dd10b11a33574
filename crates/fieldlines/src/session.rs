//! A problem on a device: its field, its wall, and what has been measured of its symmetry.

use fieldsmith_study::Error;

use crate::analysis::Symmetry;
use crate::engine::Engine;
use crate::field::{DirectSum, Extras, Field, Table};
use crate::magnet::{Nodes, Source, wires};
use crate::problem::Problem;
use crate::space::{Point, distance, norm, quantile};
use crate::tracer::{Scales, Tracer, Wall};

pub struct Session<'a> {
    pub engine: &'a Engine<'a>,
    pub problem: &'a Problem,
    pub field: Field,
    pub wall: Option<Wall>,
    pub symmetry: Symmetry,
    scales: Scales,
}

/// How far the field in use is from a better one, as shares of |B|.
#[derive(Clone, Copy, Debug)]
pub struct FieldError {
    pub median: f64,
    /// Nine points in ten are within this. The others may be on lines that run into a wire.
    pub most: f64,
    pub max: f64,
}

impl<'a> Session<'a> {
    pub fn new(engine: &'a Engine<'a>, problem: &'a Problem) -> Result<Self, Error> {
        let field = match (&problem.magnet.source, problem.interpolant) {
            (Source::Table(table), Some(interpolant)) => {
                Field::Table(Table::new(engine, table.lattice, &table.components, interpolant.degree)?)
            }
            _ => direct_sum(engine, problem, problem.nodes())?,
        };
        let (symmetry, strength) = Symmetry::measure(engine, &field, &problem.magnet)?;
        if let Some(warning) = symmetry.warning(engine.is_single()).filter(|_| problem.magnet.is_periodic) {
            engine.context.warn(warning);
        }
        let field = match (&field, problem.interpolant) {
            (Field::Direct(_), Some(interpolant)) => {
                let lattice = interpolant.lattice(symmetry.verified);
                let (components, _) = lattice.sample(engine, &field, false)?;
                Field::Table(Table::new(engine, lattice, &components, interpolant.degree)?)
            }
            _ => field,
        };
        let wall = problem.wall.as_ref().map(|wall| {
            Wall::new(engine, &(0..wall.triangles.len()).map(|face| wall.corners(face)).collect::<Vec<_>>())
        });
        let scales =
            Scales { length: problem.magnet.size(), wire_radius: problem.wire_radius, field: 0.1 * strength };
        Ok(Self { engine, problem, field, wall: wall.transpose()?, symmetry, scales })
    }

    pub fn tracer(&self) -> Tracer<'_> {
        Tracer { engine: self.engine, field: &self.field, scales: self.scales }
    }

    /// Compares a table with its coils, an mgrid file's interpolant with one of another degree, and smooth coils
    /// with twice their nodes. Straight wires and circles are exact.
    pub fn field_error(&self, points: &[Point]) -> Result<Option<FieldError>, Error> {
        let Self { engine, problem, .. } = *self;
        let other = match (&problem.magnet.source, problem.interpolant) {
            _ if points.is_empty() => return Ok(None),
            (Source::Table(table), Some(interpolant)) => {
                let [across, _, up] = table.lattice.points;
                let Some(degree) = [7, 5, 3]
                    .into_iter()
                    .find(|&other| other != interpolant.degree && other < across.min(up))
                else {
                    return Ok(None);
                };
                Field::Table(Table::new(engine, table.lattice, &table.components, degree)?)
            }
            (_, None) if !problem.magnet.has_smooth_coils() => return Ok(None),
            _ => direct_sum(engine, problem, Nodes { refinement: 2, ..problem.nodes() })?,
        };
        let [used, better] =
            [&self.field, &other].map(|field| field.read::<f64>(engine, points, Extras::default()));
        let pairs =
            used?.into_iter().zip(better?).filter(|(used, better)| !used.is_unsound && norm(better.b) > 0.0);
        let errors: Vec<f64> =
            pairs.map(|(used, better)| distance(used.b, better.b) / norm(better.b)).collect();
        let [median, most, max] = [0.5, 0.9, 1.0].map(|share| quantile(errors.iter().copied(), share));
        Ok((!errors.is_empty()).then_some(FieldError { median, most, max }))
    }
}

pub fn direct_sum(engine: &Engine, problem: &Problem, nodes: Nodes) -> Result<Field, Error> {
    DirectSum::new(engine, &wires(problem.magnet.coils(), nodes), problem.wire_radius).map(Field::Direct)
}
