//! Reasons to doubt a case that can run.

use std::collections::BTreeSet;

use fieldsmith_kernel::Axis;
use fieldsmith_study::units::{Density, Length, Speed, Time, significant};
use fieldsmith_study::{Diagnostic, quote_key};

use crate::geometry::{Population, Shape};
use crate::material::{Label, Material};
use crate::mesh::{Mesh, place_of, shifted};
use crate::model::Model;
use crate::resolution::is_whole;
use crate::shots::Contact;
use crate::transducers::{Aperture, Coupling};

/// Staircases converge at first order, so a flaw of fewer cells is wrong by tens of per cent.
const FEWEST_CELLS_ACROSS_A_SHAPE: f64 = 6.0;
/// Of many grains only the mean effect matters, and their staircases average out.
const FEWEST_CELLS_ACROSS_A_GRAIN: f64 = 3.0;
/// Messages round the spacing that they advise, which must then be enough.
const ROUNDING: f64 = 1.005;
/// In wavelengths of the fluid. Across a beam of six, this is a tilt of 1°, which turns a beam in steel by 3°.
const DOUBTFUL_UNEVENNESS: f64 = 1.0 / 32.0;
/// A map that is rounded more than this has lost detail that could matter.
const DOUBTFUL_ROUNDING: f64 = 0.02;
/// Across a larger ratio of impedances, over 99.9 % of a wave's amplitude is reflected.
const OPAQUE_CONTRAST: f64 = 2000.0;

/// `size_path` is the key that decided the spacing.
pub fn all(model: &Model, contacts: &[Contact], size_path: &str) -> Vec<Diagnostic> {
    let Model { mesh, couplings, case, .. } = model;
    let shapes = mesh.specimen.shapes.iter().enumerate();
    let mut warnings = Vec::from_iter(model.forecast.warning(mesh.spacing, size_path));
    warnings.extend(mesh.axes().iter().filter_map(|&axis| rounded_size(mesh, axis, size_path)));
    warnings.extend(thinned_image(mesh, size_path));
    warnings.extend(first_few(mesh.palette.doubts.iter().cloned()));
    warnings.extend(rounded_map(mesh));
    warnings.extend(aimed_into_orthotropy(model));
    warnings.extend(uneven_surface(model));
    for grains in mesh.specimen.concrete.iter().flat_map(|concrete| &concrete.populations) {
        warnings.extend(jammed_grains(grains).into_iter().chain(lost_grains(mesh, grains)));
    }
    warnings.extend(first_few(shapes.filter_map(|(number, (shape, label))| {
        lost_shape(mesh, shape, number).or_else(|| widened_crack(mesh, shape, *label, number))
    })));
    warnings.extend(first_few(couplings.iter().zip(contacts).filter_map(partial_contact)));
    warnings
        .extend(first_few(couplings.iter().filter_map(|coupling| clipped_pulse(coupling, case.duration.0))));
    if model.time_step > model.stable_step {
        let warning = Diagnostic::warning("the time step is too long to be stable");
        warnings
            .push(warning.at("time_step", format!("the limit on this grid is {}", Time(model.stable_step))));
    }
    if model.recording.cells.is_empty() && case.output.snapshots == 0 {
        warnings.push(
            Diagnostic::warning("nothing is recorded").help("add `[[receivers]]` or `output.snapshots`"),
        );
    }
    warnings
}

/// `present` are those that fill a cell.
pub fn about_materials(mesh: &Mesh, present: &BTreeSet<Label>, couplings: &[Coupling]) -> Vec<Diagnostic> {
    let matter = present.iter().map(|&label| &mesh.palette[label]).filter(|material| material.is_matter());
    let (levels, named): (Vec<Label>, Vec<Label>) =
        present.iter().partition(|&&label| mesh.palette.is_level(label));
    let slipped = |label: &Label| slipped_unit(&mesh.palette[*label], mesh.palette.is_level(*label));
    let mut warnings = first_few(named.iter().filter_map(slipped).chain(levels.iter().find_map(slipped)));
    let faces = couplings.iter().flat_map(|coupling| coupling.faces.keys());
    let beside_faces =
        faces.flat_map(|&(cell, axis)| [-1, 0].map(|side| shifted(place_of(cell), axis, side)));
    let centres = couplings.iter().flat_map(|coupling| coupling.centres.keys()).map(|&cell| place_of(cell));
    let mut touched =
        beside_faces.chain(centres).map(|place| mesh.material(place)).filter(|own| own.is_matter());
    let slowest = matter.min_by(|a, b| a.slowest_speed().total_cmp(&b.slowest_speed()));
    if let Some(gas) = slowest.filter(|material| !material.is_solid())
        && touched.all(|material| material.impedance() > OPAQUE_CONTRAST * gas.impedance())
    {
        let warning =
            Diagnostic::warning(format!("{} needs a fine grid, and hardly any wave enters it", gas.name))
                .at_key("geometry", format!("waves travel through it at only {}", Speed(gas.vp)));
        warnings
            .push(warning.help("for a crack, a pore or the surroundings, `vacuum` gives the same echoes"));
    }
    warnings
}

/// Only gases and foams are this light, and sound is slower in them.
fn slipped_unit(material: &Material, is_level: bool) -> Option<Diagnostic> {
    (material.density < 25.0 && material.vp > 1400.0).then(|| {
        if is_level {
            return Diagnostic::warning("the map is too light for its speed of sound")
                .at("geometry.map.density", format!("it goes down to {}", Density(material.density)))
                .help("if the file is not in kg/m³, add, say, `unit = \"g/cm^3\"`");
        }
        let path = format!("materials.{}.density", quote_key(&material.name));
        Diagnostic::warning(format!("{} is too light for its speed of sound", material.name))
            .at(path, format!("this is {}", Density(material.density)))
            .help(format!("a bare number is in kg/m³; did you mean \"{} g/cm^3\"?", material.density))
    })
}

/// A mixture of a thousand small stones should not bury the other warnings.
fn first_few(mut warnings: impl Iterator<Item = Diagnostic>) -> Vec<Diagnostic> {
    let mut shown: Vec<Diagnostic> = warnings.by_ref().take(3).collect();
    let more = warnings.count();
    if more > 0 {
        let last = shown.pop().map(|last| last.note(format!("{more} more like this are not shown")));
        shown.extend(last);
    }
    shown
}

fn rounded_size(mesh: &Mesh, axis: Axis, path: &str) -> Option<Diagnostic> {
    let (given, cells) = (mesh.domain.size(axis), mesh.interior[axis.index()].len());
    (mesh.domain.is_closed(axis) && !is_whole(given / mesh.spacing)).then(|| {
        let rounded = Length(cells as f64 * mesh.spacing);
        Diagnostic::warning(format!("the size along {axis} is not a whole number of cells"))
            .at(path, format!("{:.6} becomes {rounded:.6}", Length(given)))
    })
}

fn thinned_image(mesh: &Mesh, path: &str) -> Option<Diagnostic> {
    let pixel = mesh.specimen.image.as_ref()?.spacing;
    (mesh.spacing > pixel * (1.0 + 1e-6)).then(|| {
        Diagnostic::warning("the cells are larger than the image's pixels, so its finest features may vanish")
            .at(path, format!("cells are {}, and pixels {}", Length(mesh.spacing), Length(pixel)))
    })
}

fn rounded_map(mesh: &Mesh) -> Option<Diagnostic> {
    let rounding = mesh.specimen.map_rounding.filter(|&rounding| rounding > DOUBTFUL_ROUNDING)?;
    let change =
        format!("single values change by up to {} %, and their mean stays", significant(100.0 * rounding, 2));
    Some(
        Diagnostic::warning("the map's properties vary too independently to be kept exactly")
            .at_key("geometry.map", change),
    )
}

/// Wedges and delay laws are worked out for one speed.
fn aimed_into_orthotropy(model @ Model { mesh, couplings, .. }: &Model) -> Option<Diagnostic> {
    let has_law = model.is_aimed();
    couplings.iter().find_map(|Coupling { transducer, faces, .. }| {
        let beside =
            faces.keys().flat_map(|&(cell, axis)| [-1, 0].map(|side| shifted(place_of(cell), axis, side)));
        let under_array = beside.take_while(|_| has_law && transducer.path.starts_with("array"));
        let under_wedge = transducer.holder.as_ref().filter(|holder| holder.couplant.is_some());
        let labels = under_wedge.map(|holder| holder.surface.material).into_iter();
        let mut materials =
            labels.chain(under_array.map(|place| mesh.label(place))).map(|label| &mesh.palette[label]);
        let Material { name, vp, vs, .. } = materials.find(|material| material.orthotropy.is_some())?;
        let speeds =
            format!("it is aimed as if P waves always took {} and S waves {}", Speed(*vp), Speed(*vs));
        let warning =
            Diagnostic::warning(format!("{name} is orthotropic, so a beam may miss its angle or focus"));
        Some(
            warning
                .at_key(&transducer.path, speeds)
                .help("snapshots show where it goes, and an array takes `delays` of your own"),
        )
    })
}

/// Delay laws and images refract at a plane along the grid.
fn uneven_surface(model @ Model { shots, case, .. }: &Model) -> Option<Diagnostic> {
    let array = shots.array.as_ref()?;
    let (plane, wavelength) =
        (array.path.describe_interface()?, array.path.speeds[0] / array.pulse.as_ref()?.wavelet.frequency);
    let follows_rays = model.is_aimed() || case.imaging.is_some() || !case.output.capture.is_empty();
    (follows_rays && array.path.unevenness > DOUBTFUL_UNEVENNESS * wavelength).then(|| {
        Diagnostic::warning("the surface that the array faces is tilted or curved, so beams and images will be misplaced")
            .at_key("array", format!("rays are refracted as if at the plane {plane}"))
            .note(format!("within the beam, the surface departs from that by {:.2} or more", Length(array.path.unevenness)))
            .help("draw a flat specimen along the grid, and tilt the array with `angle`; or give `delays` of your own")
    })
}

fn jammed_grains(grains: &Population) -> Option<Diagnostic> {
    (grains.fraction < 0.98 * grains.wanted).then(|| {
        Diagnostic::warning(format!("not all the {} fit", grains.kind.title.to_lowercase()))
            .at(
                format!("{}.fraction", grains.kind.table),
                format!("they reach {}", significant(grains.fraction, 3)),
            )
            .help("a wider range of sizes, or a smaller `gap`, packs more densely")
    })
}

fn lost_grains(mesh: &Mesh, grains: &Population) -> Option<Diagnostic> {
    let (cells, noun) = (grains.narrowest / mesh.spacing, grains.kind.title.to_lowercase());
    (cells * ROUNDING < FEWEST_CELLS_ACROSS_A_GRAIN).then(|| {
        let fate = if cells < 1.0 { "vanish between cells" } else { "span few cells" };
        let finer = Length(grains.narrowest / FEWEST_CELLS_ACROSS_A_GRAIN);
        Diagnostic::warning(format!("the smallest {noun} {fate}"))
            .at_key(grains.kind.table, format!("they are {} cells across", significant(cells, 2)))
            .help(format!("a spacing of {finer} or less would resolve them"))
    })
}

/// A crack that is empty and closed is expected to take a cell.
fn widened_crack(mesh: &Mesh, shape: &Shape, label: Label, number: usize) -> Option<Diagnostic> {
    let opening = shape.opening().filter(|&opening| opening > 0.0 || mesh.palette[label].is_matter())?;
    (opening < mesh.spacing * (1.0 - 1e-6)).then(|| {
        let widths = format!("its width of {} becomes {}", Length(opening), Length(mesh.spacing));
        Diagnostic::warning("a crack or notch is drawn one cell wide")
            .at(format!("geometry.shapes[{number}]"), widths)
    })
}

fn lost_shape(mesh: &Mesh, shape: &Shape, number: usize) -> Option<Diagnostic> {
    let (path, cells) = (format!("geometry.shapes[{number}]"), shape.thickness / mesh.spacing);
    if mesh.domain.diagonal_of(shape.bounds).is_none() {
        return Some(Diagnostic::warning("a shape lies outside the grid").at(path, "it has no effect"));
    }
    if cells * ROUNDING >= FEWEST_CELLS_ACROSS_A_SHAPE || shape.is_box() && cells > 0.5 && is_whole(cells) {
        return None;
    }
    let message = if shape.opening().is_some() || holds_a_cell(mesh, shape) {
        "a shape spans few cells"
    } else {
        "a shape vanishes between cells"
    };
    let finer = Length(shape.thickness / FEWEST_CELLS_ACROSS_A_SHAPE);
    let warning =
        Diagnostic::warning(message).at(path, format!("it is {} cells across", significant(cells, 2)));
    Some(warning.help(format!("a spacing of {finer} or less would resolve it")))
}

fn holds_a_cell(mesh: &Mesh, shape: &Shape) -> bool {
    let [_, ys, mut zs] = Axis::ALL.map(|axis| {
        let inside = &mesh.interior[axis.index()];
        let [low, high] = shape.bounds[axis.index()].map(|end| mesh.to_cells(axis, end));
        (low as usize).max(inside.start)..(high.ceil() as usize).min(inside.end)
    });
    zs.any(|z| {
        ys.clone().any(|y| {
            let (line, mut is_held) = (mesh.centres_from([mesh.interior[0].start, y, z]), false);
            let visit = |interval| is_held |= !line.within(interval, mesh.interior[0].len()).is_empty();
            shape.cross(line, visit);
            is_held
        })
    })
}

fn partial_contact((Coupling { transducer, .. }, contact): (&Coupling, &Contact)) -> Option<Diagnostic> {
    (contact.share < 0.99 && !matches!(transducer.aperture, Aperture::Plane(_))).then(|| {
        let when = contact.shot.map_or(String::new(), |shot| format!("at worst, in shot {shot}, "));
        Diagnostic::warning(format!("part of the {} does not touch the specimen", transducer.role.noun())).at(
            &transducer.path,
            format!("{when}only the {:.0} % that does takes part", 100.0 * contact.share),
        )
    })
}

fn clipped_pulse(Coupling { transducer, .. }: &Coupling, duration: f64) -> Option<Diagnostic> {
    let wavelet = &transducer.pulse.as_ref()?.wavelet;
    let peak = format!("its signal peaks at {}", Time(wavelet.peak_time));
    if wavelet.peak_time > duration {
        return Some(Diagnostic::warning("the run ends before a signal peaks").at(&transducer.path, peak));
    }
    wavelet.is_cut_off().then(|| {
        Diagnostic::warning("a signal begins before time 0, and so starts with a jolt")
            .at(&transducer.path, peak)
            .help(format!("give the signal a `delay` of at least {}", Time(wavelet.half_length())))
    })
}
