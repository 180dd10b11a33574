//! Spacings at which walls, pixels and boxes are whole numbers of cells.

use crate::domain::Domain;
use crate::geometry::Specimen;

/// Exact thicknesses may cost a spacing this much finer than accuracy asks for.
const MOST_REFINEMENT: f64 = 4.0 / 3.0;

/// The lengths that should be whole numbers of cells, with the most important first.
pub fn exact_lengths(domain: &Domain, specimen: &Specimen) -> Vec<f64> {
    let closed = domain.axes.iter().filter(|&&axis| domain.is_closed(axis));
    let mut lengths: Vec<f64> = closed.map(|&axis| domain.size(axis)).collect();
    lengths.sort_by(f64::total_cmp);
    let mut offsets = Vec::new();
    if let Some(image) = &specimen.image {
        lengths.push(image.spacing);
        offsets.extend(domain.axes.iter().map(|&axis| image.origin[axis.index()] - domain.anchor(axis)));
    }
    let boxes = specimen
        .shapes
        .iter()
        .filter(|(shape, _)| shape.is_box() && domain.diagonal_of(shape.bounds).is_some());
    for (shape, axis) in boxes.flat_map(|(shape, _)| domain.axes.iter().rev().map(move |&axis| (shape, axis)))
    {
        let [low, high] = domain.extent[axis.index()];
        let faces: Vec<f64> =
            shape.bounds[axis.index()].into_iter().filter(|&face| low < face && face < high).collect();
        lengths.extend(faces.windows(2).map(|pair| pair[1] - pair[0]));
        offsets.extend(faces.iter().map(|face| face - domain.anchor(axis)));
    }
    lengths.into_iter().chain(offsets).map(f64::abs).collect()
}

/// The largest spacing up to `coarsest` that divides the first length, and as many of the others as it can.
pub fn dividing(lengths: &[f64], coarsest: f64) -> f64 {
    const MOST_CANDIDATES: usize = 4096;
    let mut lengths = lengths.iter().filter(|&&length| length > 0.5 * coarsest);
    let Some(first) = lengths.next() else {
        let unit = 10_f64.powf(coarsest.log10().floor() - 1.0);
        return (coarsest / unit).floor() * unit;
    };
    let fewest = (first / coarsest - 1e-9).ceil();
    let counts = (0..MOST_CANDIDATES).map(|more| fewest + more as f64);
    let counts = counts.take_while(|&count| count <= MOST_REFINEMENT * fewest);
    let mut spacings: Vec<f64> = counts.map(|count| first / count).collect();
    for length in lengths {
        let divides = |spacing: &f64| is_whole(length / spacing);
        if spacings.iter().any(divides) {
            spacings.retain(divides);
        }
    }
    spacings.first().copied().unwrap_or(coarsest)
}

/// Whether a number of cells is whole, but for the rounding of units.
pub fn is_whole(cells: f64) -> bool {
    (cells - cells.round()).abs() < 1e-6
}

#[cfg(test)]
mod tests {
    use std::f64::consts::PI;

    use super::*;

    #[test]
    fn the_spacing_divides_as_many_lengths_as_it_can() {
        assert_eq!(dividing(&[10.0], 0.3), 10.0 / 34.0);
        assert_eq!(dividing(&[10.0, 2.5], 0.3), 10.0 / 36.0);
        assert_eq!(dividing(&[10.0, PI, 6.0], 0.3), 10.0 / 35.0);
        assert!((dividing(&[], 0.02768) - 0.027).abs() < 1e-12);
    }
}
