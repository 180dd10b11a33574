//! The box and its walls, and the lattices of points at which fields are sampled.

use fieldsmith_kernel::Axis;
use fieldsmith_study::field::{FieldValue, Lattice};
use fieldsmith_study::keys::inapplicable;
use fieldsmith_study::units::Length;
use fieldsmith_study::words::by;
use fieldsmith_study::{Diagnostic, Sides};

use super::case::{Boundaries, Condition, Grid, Kind, Side};
use crate::discrete::{Equation, Line, Scheme, Wall, Walls};

const MOST_CELLS_ALONG_AN_AXIS: usize = 1 << 24;
/// Within these, volumes and their ratios stay far inside the range of f64.
const SPACINGS: std::ops::RangeInclusive<f64> = 1e-30..=1e30;

impl Boundaries {
    fn fill_defaults(&mut self) {
        let Self { default, x_min, x_max, y_min, y_max, z_min, z_max } = self;
        for Side(condition) in
            [x_min, x_max, y_min, y_max, z_min, z_max].into_iter().flatten().chain([default])
        {
            if condition.kind != Kind::Periodic {
                condition.value.get_or_insert_with(FieldValue::default);
            }
            if condition.kind == Kind::Robin {
                condition.b.get_or_insert(1.0);
            }
        }
    }
}

/// The Laplacian on a case's grid, between its walls.
pub fn read(grid: &Grid, boundaries: &mut Boundaries) -> Result<Equation, Diagnostic> {
    let extents = [(Axis::X, Some(grid.x)), (Axis::Y, grid.y), (Axis::Z, Some(grid.z))];
    let extents: Vec<_> = extents.into_iter().filter_map(|(axis, ends)| Some((axis, ends?))).collect();
    if grid.cells.len() != extents.len() {
        let (axes, other) =
            if grid.y.is_some() { ("x, y and z", "2-D, remove") } else { ("x and z", "3-D, add") };
        return Err(Diagnostic::error(format!("`cells` needs {} numbers", extents.len()))
            .at("grid.cells", format!("the grid has the axes {axes}"))
            .help(format!("for {other} `grid.y`")));
    }
    let axes: Vec<Axis> = extents.iter().map(|&(axis, _)| axis).collect();
    boundaries.admit(&axes, |side| side.kind == Kind::Periodic)?;
    boundaries.fill_defaults();
    let mut lines = Vec::new();
    for (index, ((axis, [Length(start), Length(end)]), &cells)) in
        extents.into_iter().zip(&grid.cells).enumerate()
    {
        let line = Line {
            cells,
            start,
            length: end - start,
            scheme: grid.scheme,
            walls: read_walls(boundaries, axis)?,
        };
        let (cells_path, extent_path) = (format!("grid.cells[{index}]"), format!("grid.{axis}"));
        if !(1..=MOST_CELLS_ALONG_AN_AXIS).contains(&cells) {
            let error = Diagnostic::error(format!("an axis has from 1 to {MOST_CELLS_ALONG_AN_AXIS} cells"));
            return Err(error.at(cells_path, ""));
        } else if end <= start {
            return Err(Diagnostic::error(format!("the extent along {axis} must rise")).at(extent_path, ""));
        } else if !SPACINGS.contains(&line.spacing()) {
            let error = Diagnostic::error("a cell must measure between 1e-30 and 1e30 along each axis");
            return Err(error.at(extent_path, format!("these measure {:e}", line.spacing())));
        } else if line.unknowns() == 0 {
            let error = Diagnostic::error(format!("every vertex lies on a Dirichlet wall of {axis}"));
            return Err(error.at(cells_path, "give this axis 2 cells or more"));
        }
        lines.push(line);
    }
    Ok(Equation::laplacian(&lines))
}

fn read_walls(boundaries: &Boundaries, axis: Axis) -> Result<Walls, Diagnostic> {
    let [low, high] = [0, 1].map(|side| read_wall(boundaries.on(axis, side)));
    Ok(low?.zip(high?).map_or(Walls::Periodic, |(low, high)| Walls::Ends([low, high])))
}

/// None if it is periodic.
fn read_wall((Side(condition), path): (&Side, String)) -> Result<Option<Wall>, Diagnostic> {
    let Condition { kind, a, b, value } = condition;
    for (key, weight) in [("a", a), ("b", b)] {
        let is_idle = weight.is_some() && *kind != Kind::Robin;
        inapplicable(is_idle, &format!("{path}.{key}"), "only a `robin` wall has weights")?;
    }
    inapplicable(
        value.is_some() && *kind == Kind::Periodic,
        &format!("{path}.value"),
        "a periodic wall has none",
    )?;
    let refuse = |message: &str| {
        Err(Diagnostic::error(message).at(&path, "this is a u + b k du/dn = value, with n outward"))
    };
    match (kind, a.zip(*b)) {
        (Kind::Periodic, _) => Ok(None),
        (Kind::Dirichlet, _) => Ok(Some(Wall::DIRICHLET)),
        (Kind::Neumann, _) => Ok(Some(Wall::NEUMANN)),
        (Kind::Robin, None) => refuse("a Robin wall needs `a`"),
        (Kind::Robin, Some((0.0, 0.0))) => refuse("`a` and `b` cannot both be zero"),
        (Kind::Robin, Some((a, b))) if a.min(b) < 0.0 && a.max(b) > 0.0 => {
            refuse("`a` and `b` differ in sign, so the wall would feed what it should damp")
        }
        (Kind::Robin, Some((a, b))) => Ok(Some(Wall { a, b })),
    }
}

/// The points at which inputs and results stand.
pub fn points(equation: &Equation) -> Lattice {
    Lattice {
        positions: equation
            .lines
            .map(|line| (0..line.points()).map(|point| line.point_position(point)).collect()),
        axes: equation.axes.to_vec(),
        noun: if equation.scheme() == Scheme::Cell { "cell" } else { "vertex" },
    }
}

/// The centres of the cells, where coefficients stand in every scheme.
pub fn centres(equation: &Equation) -> Lattice {
    points(&Equation {
        lines: equation.lines.map(|line| Line { scheme: Scheme::Cell, ..line }),
        ..equation.clone()
    })
}

/// The centres of a wall's faces, or its vertices.
pub fn wall(equation: &Equation, axis: Axis, side: usize) -> Lattice {
    let (mut lattice, line) = (points(equation), equation.lines[axis.index()]);
    lattice.positions[axis.index()] = vec![line.start + side as f64 * line.length];
    lattice.axes.retain(|&along| along != axis);
    Lattice {
        noun: if equation.scheme() == Scheme::Cell { "face of the wall" } else { "vertex of the wall" },
        ..lattice
    }
}

/// Such as `63 × 57 × 39`.
pub fn describe_cells(equation: &Equation) -> String {
    by(equation.axes.iter().map(|axis| equation.lines[axis.index()].cells))
}
