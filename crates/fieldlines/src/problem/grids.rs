//! The grids of a case: its table for interpolation, its plane of points, and its mgrid file.

use std::f64::consts::PI;

use fieldsmith_formats::mgrid::CylindricalGrid;
use fieldsmith_formats::wall::Wall;
use fieldsmith_study::keys::inapplicable;
use fieldsmith_study::units::Length;
use fieldsmith_study::{CaseFile, Diagnostic};

use super::{check, read_points};
use crate::case::{Case, ExportMgrid};
use crate::field::Lattice;
use crate::magnet::{Magnet, Source};
use crate::space::{Point, Ring, in_plane, r_and_z, spaced};

/// A table of this many points over a whole turn takes 7 GB, and its entries are still counted in 32 bits.
const MOST_TABLE_POINTS: f64 = 3e8;
const MOST_PLANE_POINTS: f64 = 4e6;

/// How the field is interpolated.
#[derive(Clone, Copy, Debug)]
pub struct Interpolant {
    pub ring: Ring,
    pub degree: usize,
    /// The widest cell of a table that is made from coils.
    spacing: f64,
}

impl Interpolant {
    /// Fills in the defaults of `interpolation`.
    pub fn new(case: &mut Case, magnet: &Magnet, wall: Option<&Wall>) -> Result<Option<Self>, Diagnostic> {
        let degree = case.interpolation.as_ref().and_then(|keys| keys.degree);
        check::that("interpolation.degree", matches!(degree, None | Some(3 | 5 | 7)), "3, 5 or 7")?;
        if let Source::Table(table) = &magnet.source {
            let cause = "an mgrid file has its own grid";
            if let Some(keys) = &case.interpolation {
                inapplicable(keys.r.is_some(), "interpolation.r", cause)?;
                inapplicable(keys.z.is_some(), "interpolation.z", cause)?;
                inapplicable(keys.spacing.is_some(), "interpolation.spacing", cause)?;
            }
            let fewest = table.lattice.points[0].min(table.lattice.points[2]);
            let degree = degree.unwrap_or(if fewest > 5 { 5 } else { 3 });
            check::that(
                "interpolation.degree",
                degree < fewest,
                &format!("less than the file's {fewest} points"),
            )?;
            return Ok(Some(Self { ring: table.lattice.ring, degree, spacing: 0.0 }));
        }
        let Some(keys) = &mut case.interpolation else { return Ok(None) };
        let around_wall = wall.and_then(|wall| Ring::around(wall.vertices.iter().copied().map(r_and_z)));
        let usual = around_wall.map_or(magnet.bore, |ring| {
            // The stages of a step that hits the wall lie a little beyond it.
            let margin = 0.02 * ring.sides()[0].max(ring.sides()[1]);
            let wider = |[low, high]: [f64; 2]| [low - margin, high + margin];
            Ring { r: wider(ring.r).map(|r| r.max(0.0)), z: wider(ring.z) }
        });
        let (r, z) = (*keys.r.get_or_insert(usual.r.map(Length)), *keys.z.get_or_insert(usual.z.map(Length)));
        let ring = check::ring("interpolation", r, z)?;
        let spacing = *keys.spacing.get_or_insert(Length(ring.sides()[0].max(ring.sides()[1]) / 64.0));
        let spacing = check::positive("interpolation.spacing", spacing)?;
        let interpolant = Self { ring, degree: *keys.degree.get_or_insert(5), spacing };
        let points = interpolant.lattice(1).points.iter().map(|&count| count as f64 + 8.0).product();
        check::at_most("interpolation.spacing", "points in the table", points, MOST_TABLE_POINTS)?;
        Ok(Some(interpolant))
    }

    /// For coils with this many periods. Cells are square at the middle radius.
    pub fn lattice(&self, periods: usize) -> Lattice {
        let cells = |length: f64| ((length / self.spacing - 1e-9).ceil().min(1e9) as usize).max(self.degree);
        let [across, up] = self.ring.sides().map(|side| cells(side) + 1);
        let planes = cells(PI * (self.ring.r[0] + self.ring.r[1]) / periods as f64);
        Lattice { ring: self.ring, points: [across, planes, up], periods }
    }
}

pub fn field_points(
    case: &Case,
    interpolant: Option<&Interpolant>,
    file: &CaseFile,
) -> Result<Vec<Point>, Diagnostic> {
    let Some(keys) = &case.field else { return Ok(Vec::new()) };
    let mut points =
        keys.points.as_ref().map_or(Ok(Vec::new()), |points| read_points("field.points", points, file))?;
    if let Some(plane) = &keys.plane {
        let (ring, [across, up]) = (check::ring("field.plane", plane.r, plane.z)?, plane.points);
        check::that("field.plane.points", across.min(up) >= 2, "2 or more along each axis")?;
        check::at_most("field.plane.points", "points", across as f64 * up as f64, MOST_PLANE_POINTS)?;
        let place = |at: usize| [spaced(ring.r, at % across, across), spaced(ring.z, at / across, up)];
        points.extend((0..across * up).map(|at| in_plane(place(at), plane.phi.0)));
    }
    check::that("field", !points.is_empty(), "a table with `points` or `plane`")?;
    let Some(Interpolant { ring, .. }) = interpolant else { return Ok(points) };
    inapplicable(keys.potential, "field.potential", "an interpolated field has no vector potential")?;
    match points.iter().position(|&point| !ring.contains(r_and_z(point))) {
        None => Ok(points),
        Some(index) => Err(Diagnostic::error("the field is wanted outside its table")
            .at("field", format!("point {index} is at {:?}", points[index]))
            .note(format!(
                "the table has R from {} to {} m, and Z from {} to {} m",
                ring.r[0], ring.r[1], ring.z[0], ring.z[1]
            ))),
    }
}

pub fn check_export(case: &Case, magnet: &Magnet) -> Result<(), Diagnostic> {
    let Some(keys) = &case.export_mgrid else { return Ok(()) };
    let Source::Coils { set, .. } = &magnet.source else {
        return inapplicable(true, "export_mgrid", "the field comes from an mgrid file already");
    };
    check::ring("export_mgrid", keys.r, keys.z)?;
    let checked = keys.grid(1).check(set.groups.len(), keys.potential);
    checked.map_err(|cause| Diagnostic::error("the mgrid file cannot be written").at("export_mgrid", cause))
}

impl ExportMgrid {
    pub fn grid(&self, periods: usize) -> CylindricalGrid {
        let ([r_range, z_range], [r_nodes, z_nodes]) =
            ([self.r, self.z].map(|range| range.map(|end| end.0)), self.points);
        CylindricalGrid { r_range, z_range, r_nodes, z_nodes, planes: self.planes, periods }
    }
}
