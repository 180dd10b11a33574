use std::io::Cursor;

use super::*;

/// Width, height and RGBA pixels.
type Image = (usize, usize, Vec<u8>);

fn decode(png: &[u8]) -> Image {
    let mut reader = png::Decoder::new(Cursor::new(png)).read_info().unwrap();
    let mut data = vec![0; reader.output_buffer_size().unwrap()];
    let frame = reader.next_frame(&mut data).unwrap();
    (frame.width as usize, frame.height as usize, data)
}

/// Whether the picture is redder than it is blue, at a place given in points.
fn is_red((width, _, data): &Image, [x, y]: [usize; 2]) -> bool {
    let pixel = &data[4 * (y * width + x) * (width / 800)..];
    pixel[0] > pixel[2]
}

fn square_map() -> FieldMap {
    FieldMap::new(Axis::si("x", "m"), Axis::si("z", "m"), [[0.0, 1.0]; 2])
}

fn signed() -> ColourScale {
    ColourScale::diverging(Axis::si("Pressure", "Pa"), 1.0)
}

const UPPER: [usize; 2] = [380, 100];
const LOWER: [usize; 2] = [380, 500];

#[test]
fn the_first_row_lies_at_the_low_end_of_its_axis() {
    let plane = Plane::new(&[1.0, -1.0], 1);
    let upward = decode(&square_map().field_png("", plane, &signed()));
    assert!(is_red(&upward, LOWER) && !is_red(&upward, UPPER));
    let downward = decode(&square_map().depth_down().field_png("", plane, &signed()));
    assert!(is_red(&downward, UPPER) && !is_red(&downward, LOWER));
}

#[test]
fn an_animation_holds_its_frames_in_order() {
    let map = square_map().depth_down().marker("source", Symbol::Star, [0.2, 0.5]);
    let mut animation = Animation::new("Wave", &map, &signed());
    for value in [1.0, -1.0, 1.0] {
        animation.frame("t", Plane::new(&[value, 0.0], 1));
    }
    let mut options = gif::DecodeOptions::new();
    options.set_color_output(gif::ColorOutput::RGBA);
    let frames = options.read_info(Cursor::new(animation.finish())).unwrap().into_iter().map(Result::unwrap);
    let reds: Vec<bool> =
        frames.map(|frame| is_red(&(frame.width.into(), 0, frame.buffer.into()), UPPER)).collect();
    assert_eq!(reds, [true, false, true]);
}

#[test]
fn degenerate_data_still_gives_a_picture() {
    let long_name = "name ".repeat(10_000);
    let series: [&[f64]; 6] = [
        &[],
        &[0.0, 0.0],
        &[f64::NAN, f64::INFINITY],
        &[-f64::MAX, f64::MAX],
        &[5e-324, 0.0],
        &[1.0, 1.0 + 1e-11],
    ];
    for values in series {
        for axis in [Axis::si("v", "m/s"), Axis::plain("v", "").logarithmic()] {
            let plot = LinePlot::new(&long_name, axis.clone(), axis).line(&long_name, values, values);
            assert_eq!(decode(&plot.point("", [f64::NAN, 1.0], "lost").png()).0, 1600);
        }
    }
    for extent in [[[0.0, 0.0]; 2], [[0.0, 1e9], [0.0, 1e-9]], [[0.0, 1e-9], [0.0, 1e9]]] {
        let map = FieldMap::new(Axis::si("x", "m"), Axis::si("z", "m"), extent);
        let scale = ColourScale::diverging(Axis::si("v", "m/s"), 0.0);
        assert_eq!(decode(&map.field_png("", Plane::new(&[f32::NAN, f32::INFINITY], 2), &scale)).0, 1600);
        assert_eq!(
            decode(&map.categories_png("", Plane::new(&[300u16], 1), &[&long_name; 301], None)).0,
            1600
        );
    }
}
