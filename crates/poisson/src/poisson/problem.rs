//! A case as an equation with its load. All bad input is refused here.

use std::sync::Arc;

use fieldsmith_kernel::{Axis, Cell, Precision};
use fieldsmith_study::field::{Allowed, FieldValue, Fields, Sampler};
use fieldsmith_study::keys::at_least_one;
use fieldsmith_study::{CaseFile, Context, Diagnostic, Error, Sides};
use rayon::prelude::*;

use super::case::{Case, Fixed};
use super::floating::Floating;
use super::{domain, engine};
use crate::discrete::{Coefficient, Equation, Line, Load, RowValues, Scheme};
use crate::network::{Network, Row};
use crate::solve::Limits;

const DEFAULT_ITERATIONS: usize = 200;

pub struct Problem {
    /// With its defaults filled in.
    pub case: Case,
    pub equation: Arc<Equation>,
    pub load: Load,
    pub floating: Floating,
    pub limits: Limits,
    pub guess: Sampler,
    pub exact: Option<Sampler>,
}

impl Problem {
    pub fn new(file: &CaseFile, context: &Context) -> Result<Self, Error> {
        let mut case: Case = file.parse()?;
        let limits = read_limits(&mut case, context.precision)?;
        let mut equation = domain::read(&case.grid, &mut case.boundaries)?;
        engine::admit_unknowns(&equation, context)?;
        let fields = &mut Fields::new(file, equation.axes, &case.definitions)?;
        read_coefficients(&case, fields, &mut equation)?;
        let fixed = read_fixed(&case.fixed, fields, &mut equation, context)?;
        let load = Load { fixed, ..read_load(&case, fields, &equation)? };

        let points = domain::points(&equation);
        let guess = fields.sample_unchecked(&case.initial_guess, "initial_guess", &points)?;
        guess.check("initial_guess", Allowed::Finite, |point| is_free(&equation, point))?;
        let exact = case.exact.as_ref().map(|exact| fields.sample(exact, "exact", &points, Allowed::Finite));
        let exact = exact.transpose()?;

        context.progress("setting up", 0, 0)?;
        let mut floating = Floating::new(&equation);
        let refined = || {
            let finer = |axis: &Axis| {
                let line = equation.lines[axis.index()];
                Line { cells: 2 * line.cells, ..line }
            };
            let equation = Equation::laplacian(&equation.axes.iter().map(finer).collect::<Vec<_>>());
            // Files fit only their own grid.
            Some((read_load(&case, fields, &equation).ok()?, equation))
        };
        if let Some(warning) = floating.balance(&equation, &load, case.balance_source, refined)? {
            context.warn(warning);
        }
        Ok(Self { case, equation: Arc::new(equation), load, floating, limits, guess, exact })
    }

    /// Overwrites a row of unknowns with its right-hand side, which the equation can balance.
    pub fn right_side(&self, row: Row, out: &mut [f64]) {
        self.load.right_side(&self.equation, row, out);
        self.floating.remove_excess(&self.equation, row, out);
    }

    /// Overwrites a row of unknowns with the first guess, which is zero where there is nothing to solve for.
    pub fn first_guess(&self, row: Row, out: &mut [f64]) {
        at_unknowns(&self.equation, &self.guess, row, out);
        self.equation.clear_fixed(row, out);
        self.floating.clear_isolated(row, out);
    }
}

/// Overwrites a row of unknowns with the values of a field on the points.
pub fn at_unknowns(equation: &Equation, field: &Sampler, row: Row, out: &mut [f64]) {
    let mut points = vec![0.0; equation.lines[0].points()];
    field.row(equation.node_row(row), &mut points);
    out.copy_from_slice(&points[equation.lines[0].unknown_points()]);
}

/// The unknown at a point, unless a wall holds that or it repeats another.
fn unknown(equation: &Equation, point: Cell) -> Option<Cell> {
    let along = |axis: usize| {
        let points = equation.lines[axis].unknown_points();
        points.contains(&point[axis]).then(|| point[axis] - points.start)
    };
    Some([along(0)?, along(1)?, along(2)?])
}

pub fn is_source_used(equation: &Equation, point: Cell) -> bool {
    equation.scheme() == Scheme::Trilinear || is_free(equation, point)
}

pub fn is_free(equation: &Equation, point: Cell) -> bool {
    unknown(equation, point).is_some_and(|[x, y, z]| equation.fixed_in([y, z]).is_none_or(|fixed| !fixed[x]))
}

fn read_limits(case: &mut Case, precision: Precision) -> Result<Limits, Diagnostic> {
    let tolerance = *case.tolerance.get_or_insert(if precision == Precision::F32 { 1e-5 } else { 1e-8 });
    let iterations = at_least_one(*case.max_iterations.get_or_insert(DEFAULT_ITERATIONS), "max_iterations")?;
    if !(tolerance > 0.0 && tolerance < 1.0) {
        let error = Diagnostic::error("`tolerance` must lie between 0 and 1");
        return Err(error.at("tolerance", "it is the residual to reach, relative to the right-hand side"));
    }
    Ok(Limits { tolerance, iterations })
}

pub fn coefficient(sampler: &Sampler) -> Coefficient {
    sampler.uniform().map_or_else(|| Coefficient::Varying(sampler.values()), Coefficient::Uniform)
}

fn read_coefficients(case: &Case, fields: &mut Fields, equation: &mut Equation) -> Result<(), Diagnostic> {
    let centres = domain::centres(equation);
    let mut read = |value: &FieldValue, path: &str| {
        fields.sample(value, path, &centres, Allowed::NotNegative).map(|sampler| coefficient(&sampler))
    };
    equation.shift = read(&case.shift, "shift")?;
    match &case.conductivity.0[..] {
        [value] => equation.conductivity.fill(read(value, "conductivity")?),
        values if values.len() == equation.axes.len() => {
            for (index, (value, axis)) in values.iter().zip(equation.axes).enumerate() {
                // Axes with the same field share its array.
                equation.conductivity[axis.index()] =
                    match values[..index].iter().position(|other| other == value) {
                        Some(earlier) => equation.conductivity[equation.axes[earlier].index()].clone(),
                        None => read(value, &format!("conductivity[{index}]"))?,
                    };
            }
        }
        values => {
            let error = Diagnostic::error("a list of conductivities needs one for each axis");
            return Err(error
                .at("conductivity", format!("this has {}, for {} axes", values.len(), equation.axes.len())));
        }
    }
    Ok(())
}

/// The source and the walls. A value that the scheme does not use may be anything, so singular points can lie on
/// Dirichlet walls and in fixed regions.
fn read_load(case: &Case, fields: &mut Fields, equation: &Equation) -> Result<Load, Diagnostic> {
    let is_used = |point: Cell| is_source_used(equation, point);
    let source = fields.sample_unchecked(&case.source, "source", &domain::points(equation))?;
    source.check("source", Allowed::Finite, is_used)?;
    let mut load = Load { source: Arc::new(move |row, out| source.row(row, out)), ..Load::uniform(0.0) };
    for (&axis, side) in equation.axes.iter().flat_map(|axis| [(axis, 0), (axis, 1)]) {
        let ((condition, path), line) = (case.boundaries.on(axis, side), equation.lines[axis.index()]);
        let (Some(value), Some(wall)) = (&condition.value, line.wall(side)) else { continue };
        let path = format!("{path}.value");
        let values = fields.sample_unchecked(value, &path, &domain::wall(equation, axis, side))?;
        values.check(&path, Allowed::Finite, |mut point| {
            point[axis.index()] = side * (line.points() - 1);
            wall.is_dirichlet() || is_used(point)
        })?;
        load.walls[axis.index()][side] = coefficient(&values);
    }
    Ok(load)
}

/// Marks the fixed unknowns of the equation, and returns their values.
fn read_fixed(
    given: &[Fixed],
    fields: &mut Fields,
    equation: &mut Equation,
    context: &Context,
) -> Result<RowValues, Error> {
    let (points, grid, mut regions) = (domain::points(equation), equation.grid(), Vec::new());
    let ([width, height, _], mut union) = (grid.extents(), Vec::new());
    for (index, Fixed { mask, value }) in given.iter().enumerate() {
        context.progress("finding fixed regions", index as u64, given.len() as u64)?;
        let [mask_path, value_path] = ["mask", "value"].map(|key| format!("fixed[{index}].{key}"));
        let mask = fields.sample(mask, &mask_path, &points, Allowed::Finite)?;
        let mut members = vec![false; grid.cells()];
        members.par_chunks_mut(width).enumerate().for_each(|(row, members)| {
            let mut values = vec![0.0; width];
            at_unknowns(equation, &mask, [row % height, row / height], &mut values);
            members.iter_mut().zip(values).for_each(|(member, value)| *member = value != 0.0);
        });
        if !members.contains(&true) {
            return Err(Diagnostic::error("this region holds no unknown")
                .at(mask_path, format!("it is false at every {} that no wall holds", points.noun))
                .help("a thin region must be a cell thick to be sure of holding some")
                .into());
        }
        let values = fields.sample_unchecked(value, &value_path, &points)?;
        let is_member =
            |point| unknown(equation, point).is_some_and(|[x, y, z]| members[(z * height + y) * width + x]);
        values.check(&value_path, Allowed::Finite, is_member)?;
        union.resize(members.len(), false);
        union.iter_mut().zip(members).for_each(|(any, member)| *any |= member);
        regions.push((mask, values));
    }
    equation.fixed = (!given.is_empty()).then(|| Arc::new(union));
    Ok(Arc::new(move |row, out| {
        let (mut members, mut given) = (vec![0.0; out.len()], vec![0.0; out.len()]);
        for (mask, values) in &regions {
            mask.row(row, &mut members);
            values.row(row, &mut given);
            (0..out.len()).filter(|&x| members[x] != 0.0).for_each(|x| out[x] = given[x]);
        }
    }))
}
