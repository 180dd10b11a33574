//! The set-up, the deformed part, and the course of the load.

use fieldsmith_formats::mesh::Group;
use fieldsmith_formats::plot::{Axis, ColourScale, LinePlot, SurfacePlot};
use fieldsmith_study::units::significant;
use fieldsmith_study::{Error, Results};

use super::history::Record;
use crate::model::Model;
use crate::vector::{AXIS_NAMES, Point, diameter, largest, length};

/// A plot has no more curves.
const MOST_CURVES: usize = 6;

pub fn draw_setup(model: &Model, results: &mut Results) -> Result<(), Error> {
    let named = |name: &String| Group { name: name.clone(), ..Group::default() };
    let mut groups: Vec<Group> = model.case.materials.keys().map(named).collect();
    (0..)
        .zip(&model.materials.of_cell)
        .for_each(|(cell, &material)| groups[material as usize].cells.push(cell));
    groups.extend(model.loads.marks.iter().filter(|mark| mark.faces.len() + mark.nodes.len() > 0).cloned());
    groups.extend(model.constraints.marks.iter().cloned());
    let labelled: Vec<_> = groups.iter().map(|group| (group.name.as_str(), group)).collect();
    let image = SurfacePlot::new(&model.mesh).groups_png("Materials, loads and constraints", &labelled);
    results.figure("setup.png", "The undeformed part. Body forces are not drawn.", image)
}

pub fn draw_deformed(
    model: &Model,
    displacement: &[Point],
    von_mises: &[f64],
    factor: f64,
    results: &mut Results,
) -> Result<(), Error> {
    let share =
        largest(displacement.iter().copied().map(length)) / diameter(model.mesh.points.iter().copied());
    // A motion that would be hard to see is magnified by a power of ten, to between 1 and 10 % of the part.
    let magnification =
        if share.is_normal() && share < 0.01 { 10f64.powf((0.1 / share).log10().floor()) } else { 1.0 };
    let scale =
        ColourScale::sequential(Axis::plain("Von Mises stress", ""), 0.0, largest(von_mises.iter().copied()));
    let title = format!("The deformed part at t = {}", significant(factor, 4));
    let plot = SurfacePlot::new(&model.mesh).displaced(displacement, magnification);
    let caption =
        "The deformed part, with the outline of its undeformed shape. Stress is in the case's units.";
    results.figure("deformed.png", caption, plot.field_png(&title, von_mises, &scale))
}

pub fn draw_history(records: &[Record], model: &Model, results: &mut Results) -> Result<(), Error> {
    let series = |value: &dyn Fn(&Record) -> f64| records.iter().map(value).collect::<Vec<f64>>();
    let (factors, motions) = (series(&|record| record.factor), series(&|record| record.max_displacement));
    let axes = |across, up| (Axis::plain(across, ""), Axis::plain(up, ""));
    let (across, up) = axes("Displacement", "Load factor t");
    let mut plot = LinePlot::new("Load and displacement", across, up).line("largest", &motions, &factors);
    for (number, probe) in model.probes.iter().enumerate().take(MOST_CURVES) {
        plot = plot.line(&probe.name, &series(&|record| length(record.points[number])), &factors);
    }
    let hint = if records.len() < 6 { " Set `steps` to follow the curve more closely." } else { "" };
    let caption = format!("Lengths of displacements, joined by straight lines from step to step.{hint}");
    results.figure("load_displacement.png", caption, plot.png())?;

    for (part, (name, relation, file)) in
        [("force", "along", "reactions.png"), ("moment", "about", "moments.png")].into_iter().enumerate()
    {
        let (across, up) = axes("Largest displacement", ["Reaction force", "Moment about the origin"][part]);
        let mut plot = LinePlot::new(&format!("Reaction {name}s"), across, up);
        for (number, support) in model.constraints.supports.iter().enumerate().take(MOST_CURVES) {
            let component = |axis: usize| series(&|record| record.reactions[number][part][axis]);
            let peak = |axis: &usize| largest(component(*axis));
            let axis = (0..3).max_by(|a, b| peak(a).total_cmp(&peak(b))).unwrap_or(0);
            plot = plot.line(
                &format!("{}, {relation} {}", support.name, AXIS_NAMES[axis]),
                &motions,
                &component(axis),
            );
        }
        results.figure(file, format!("The largest component of each reaction's {name}."), plot.png())?;
    }
    Ok(())
}
