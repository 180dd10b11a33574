//! The report's figures: sections through the middle of the specimen.

use fieldsmith_formats::plot::{self, ColourScale, FieldMap, Plane};
use fieldsmith_kernel::Axis;
use fieldsmith_study::units::significant;
use fieldsmith_study::{Error, Results};

use super::fields::Fields;
use super::specimen::{Specimen, Voxels};
use crate::network::Row;

/// More phases than this are drawn by their conductivity.
const MOST_NAMED_PHASES: usize = 10;
/// The share of the conducting voxels whose flux fits the colour bar. A few throats would otherwise take it all.
const SHOWN_FLUX: f64 = 0.99;

/// A plane that holds x and one other axis, with its first row on top as in an image viewer.
struct Section {
    map: FieldMap,
    rows: Vec<Row>,
    width: usize,
    /// Words for a caption.
    place: String,
}

impl Section {
    fn containing(specimen: &Specimen, axis: Axis) -> Self {
        let ([width, height, depth], is_volume) = (specimen.grid.extents(), specimen.grid.axes().len() == 3);
        let (down, rows, place): (_, Vec<Row>, _) = match is_volume && axis != Axis::Z {
            true => (
                Axis::Y,
                (0..height).map(|y| [y, depth / 2]).collect(),
                format!(" in the layer z = {}", depth / 2),
            ),
            false => (
                Axis::Z,
                (0..depth).map(|z| [height / 2, z]).collect(),
                format!(" in the layer y = {}", height / 2),
            ),
        };
        let ruler = |axis: Axis| match specimen.spacing == [1.0; 3] {
            true => plot::Axis::plain(&axis.to_string(), "voxels"),
            false => plot::Axis::si(&axis.to_string(), "m"),
        };
        let extent =
            |axis: Axis| [0.0, specimen.grid.extents()[axis.index()] as f64 * specimen.spacing[axis.index()]];
        let map = FieldMap::new(ruler(Axis::X), ruler(down), [extent(Axis::X), extent(down)]).depth_down();
        Self { map, rows, width, place: if is_volume { place } else { String::new() } }
    }

    fn collect<T>(&self, of_row: impl Fn(Row) -> Vec<T>) -> Vec<T> {
        self.rows.iter().flat_map(|&row| of_row(row)).collect()
    }

    fn draw(&self, title: &str, values: &[f32], scale: &ColourScale) -> Vec<u8> {
        self.map.field_png(title, Plane::new(values, self.width), scale)
    }
}

pub fn draw_specimen(specimen: &Specimen, results: &mut Results) -> Result<(), Error> {
    let section = Section::containing(specimen, Axis::X);
    let picture = match &specimen.voxels {
        Voxels::Segmented { indices, phases } if phases.len() <= MOST_NAMED_PHASES => {
            let labels = section.collect(|row| indices[specimen.span(row)].to_vec());
            let names: Vec<String> = phases
                .iter()
                .map(|phase| format!("{}: k = {}", phase.name, significant(phase.conductivity, 4)))
                .collect();
            section.map.categories_png("Specimen", Plane::new(&labels, section.width), &names, None)
        }
        _ => {
            let [least, greatest] =
                if specimen.range[1] > 0.0 { specimen.range.map(f64::log10) } else { [0.0; 2] };
            let decades = section.collect(|row| {
                let mut shares = vec![0.0; section.width];
                specimen.relative_row(row, &mut shares);
                shares
                    .iter()
                    .map(|&share| if share > 0.0 { (share.log10() + greatest) as f32 } else { f32::NAN })
                    .collect()
            });
            let scale = ColourScale::sequential(plot::Axis::plain("log₁₀ conductivity", ""), least, greatest);
            section.draw("Specimen", &decades, &scale)
        }
    };
    results.figure("setup.png", format!("The specimen{}.", section.place), picture)
}

pub fn draw_fields(fields: &Fields, results: &mut Results) -> Result<(), Error> {
    let (axis, specimen) = (fields.circuit.axis, fields.circuit.specimen);
    let section = Section::containing(specimen, axis);
    let potential = section.collect(|row| fields.potential(row));
    let scale = ColourScale::sequential(plot::Axis::plain("Potential", ""), 0.0, 1.0);
    results.figure(
        &format!("potential_{axis}.png"),
        format!("Potential{}. Grey voxels insulate, or touch neither wall.", section.place),
        section.draw(&format!("Potential, driven along {axis}"), &potential, &scale),
    )?;

    let fluxes = section.collect(|row| fields.flux(row, &Axis::ALL));
    let magnitude = |(flux, potential): (&[f32], &f32)| match potential.is_nan() {
        true => f32::NAN,
        false => flux[0].hypot(flux[1]).hypot(flux[2]),
    };
    let magnitudes: Vec<f32> = fluxes.chunks(3).zip(&potential).map(magnitude).collect();
    let mut sorted: Vec<f32> = magnitudes.iter().copied().filter(|&magnitude| magnitude > 0.0).collect();
    sorted.sort_unstable_by(f32::total_cmp);
    let top = sorted.get((SHOWN_FLUX * sorted.len() as f64) as usize).map_or(1.0, |&top| f64::from(top));
    let scale = ColourScale::sequential(plot::Axis::plain("Flux density", ""), 0.0, top);
    results.figure(
        &format!("flux_{axis}.png"),
        format!("Magnitude of the flux{}. The strongest hundredth is off the scale.", section.place),
        section.draw(&format!("Flux, driven along {axis}"), &magnitudes, &scale),
    )
}
