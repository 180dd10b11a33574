use std::f64::consts::TAU;
use std::io::Cursor;

use fieldsmith_formats::plot::{Axis, CurveView, ScatterPlot, Symbol};

/// The column and row of each pixel that is clearly bluer, or redder, than grey.
fn tinted(png: &[u8], is_blue: bool) -> Vec<[usize; 2]> {
    let mut reader = png::Decoder::new(Cursor::new(png)).read_info().unwrap();
    let mut data = vec![0; reader.output_buffer_size().unwrap()];
    let width = reader.next_frame(&mut data).unwrap().width as usize;
    let tint = |pixel: &[u8]| (i32::from(pixel[2]) - i32::from(pixel[0])) * if is_blue { 1 } else { -1 };
    let pixels = data.chunks(4).enumerate().filter(|(_, pixel)| tint(pixel) > 40);
    pixels.map(|(index, _)| [index % width, index / width]).collect()
}

fn section() -> ScatterPlot {
    ScatterPlot::new("", Axis::si("R", "m"), Axis::si("Z", "m"))
}

#[test]
fn a_circle_stays_round_and_each_line_has_its_colour() {
    let circle =
        (0..360).map(|step| (TAU * f64::from(step) / 360.0).sin_cos()).map(|(sin, cos)| [5.0 + cos, sin]);
    let png = section().points(circle).points([[11.0, 0.0]]).png();
    let (blue, orange) = (tinted(&png, true), tinted(&png, false));
    let range = |axis: usize| {
        let along = || blue.iter().map(|pixel| pixel[axis]);
        along().min().unwrap()..along().max().unwrap()
    };
    // Each edge is rounded to a pixel.
    assert!(range(0).len() > 300 && range(0).len().abs_diff(range(1).len()) <= 2);
    assert!(!orange.is_empty() && orange.iter().all(|pixel| pixel[0] > range(0).end));
}

#[test]
fn nearer_curves_cover_farther_ones_in_any_order() {
    for (x, is_blue_in_front) in [(1.0, true), (-1.0, false)] {
        let view = CurveView::new("").seen_from(0.0, 0.0);
        let view =
            view.thick("a", &[[x, 0.0, -1.0], [x, 0.0, 1.0]]).thick("b", &[[-x, -1.0, 0.0], [-x, 1.0, 0.0]]);
        // They cross in the middle of the area, which is 576 points tall and starts 44 points down.
        assert!(tinted(&view.png(), is_blue_in_front).contains(&[800, 2 * (44 + 288)]));
    }
}

#[test]
fn a_wire_from_far_away_is_cut_to_the_view() {
    let view = CurveView::new("").seen_from(0.0, 0.0).thin("", &[[0.0, -1.0, -1.0], [0.0, 1.0, 1.0]]);
    let blue = tinted(&view.thick("", &[[0.0, 0.0, -1e6], [0.0, 0.0, 1e6]]).png(), true);
    assert!(blue.contains(&[800, 200]) && blue.contains(&[800, 1100]));
    assert!(blue.iter().all(|[_, row]| (2 * 44 - 1..2 * 621).contains(row)));
}

#[test]
fn degenerate_points_still_give_pictures() {
    let series: [&[f64]; 6] = [
        &[],
        &[0.0, 0.0],
        &[f64::NAN, 1.0],
        &[-f64::MAX, f64::MAX],
        &[5e-324, 0.0],
        &[1.0, 1.0 + 1e-11, 1e90],
    ];
    for values in series {
        let plot =
            section().points(values.iter().map(|&x| [x, 1.0])).marker("X", Symbol::Cross, [f64::NAN; 2]);
        assert!(plot.png().starts_with(b"\x89PNG"));
        let points: Vec<_> = values.iter().map(|&x| [x, 0.0, x]).collect();
        assert!(CurveView::new("").thin("line", &points).png().starts_with(b"\x89PNG"));
    }
}
