use std::io::{Cursor, Write};

use png::{BitDepth, ColorType};
use tiff::encoder::{TiffEncoder, colortype};
use tiff::tags::Tag;

use super::*;
use crate::write_npy;

/// Two rows of three grey levels.
const GREYS: [u8; 6] = [0, 60, 60, 255, 0, 0];

fn with_file<T>(bytes: &[u8], read: impl FnOnce(&Path) -> Result<T, ReadError>) -> Result<T, String> {
    let mut file = tempfile::NamedTempFile::new().unwrap();
    file.write_all(bytes).unwrap();
    read(file.path()).map_err(|error| error.to_string())
}

/// The shape, and each pixel's label.
fn read(bytes: &[u8]) -> Result<String, String> {
    let Labels { shape, distinct, indices } = with_file(bytes, Labels::read)?;
    let pixels: Vec<String> = indices.iter().map(|&index| distinct[usize::from(index)].to_string()).collect();
    Ok(format!("{shape:?} {}", pixels.join(" ")))
}

fn png(colour: ColorType, depth: BitDepth, data: &[u8]) -> Vec<u8> {
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, 3, 2);
    encoder.set_color(colour);
    encoder.set_depth(depth);
    if colour == ColorType::Indexed {
        encoder.set_palette(&[255, 255, 255, 0, 0, 0, 60, 60, 60]);
    }
    encoder.write_header().unwrap().write_image_data(data).unwrap();
    file
}

/// 24 bits a pixel, bottom row first, with rows padded to four bytes.
fn bmp() -> Vec<u8> {
    let header = [78, 0, 54, 40, 3, 2, 1 + (24 << 16), 0, 24, 0, 0, 0, 0].map(u32::to_le_bytes);
    let rows = GREYS.chunks(3).rev().flat_map(|row| row.iter().flat_map(|&grey| [grey; 3]).chain([0; 3]));
    b"BM".iter().chain(header.as_flattened()).copied().chain(rows).collect()
}

fn tiff(pages: &[[u8; 6]], palette: Option<&[u16]>) -> Vec<u8> {
    let mut file = Cursor::new(Vec::new());
    let mut encoder = TiffEncoder::new(&mut file).unwrap();
    for page in pages {
        let mut image = encoder.new_image::<colortype::Gray8>(3, 2).unwrap();
        if let Some(palette) = palette {
            image.encoder().write_tag(Tag::PhotometricInterpretation, 3u16).unwrap();
            image.encoder().write_tag(Tag::ColorMap, palette).unwrap();
        }
        image.write_data(page).unwrap();
    }
    file.into_inner()
}

fn npy(descr: &str, fortran_order: &str, shape: &str, data: &[u8]) -> Vec<u8> {
    let header = format!("{{'descr': {descr}, 'fortran_order': {fortran_order}, 'shape': {shape}, }}\n");
    [crate::npy::MAGIC, &[1, 0, header.len() as u8, 0], header.as_bytes(), data].concat()
}

fn one_picture_in_every_form() -> Vec<Vec<u8>> {
    let mut floats = Vec::new();
    write_npy(&mut floats, &[2, 3], &GREYS.map(f32::from)).unwrap();
    let ramp: Vec<u16> = (0..768).map(|index| (255 - index % 256) * 257).collect();
    vec![
        png(ColorType::Grayscale, BitDepth::Eight, &GREYS),
        png(ColorType::Grayscale, BitDepth::Sixteen, GREYS.map(|grey| [0, grey]).as_flattened()),
        png(ColorType::GrayscaleAlpha, BitDepth::Eight, GREYS.map(|grey| [grey, 255]).as_flattened()),
        png(ColorType::Rgb, BitDepth::Eight, GREYS.map(|grey| [grey; 3]).as_flattened()),
        png(ColorType::Indexed, BitDepth::Two, &[0b0110_1000, 0b0001_0100]),
        bmp(),
        tiff(&[GREYS], None),
        tiff(&[GREYS.map(|grey| 255 - grey)], Some(&ramp)),
        npy("'>i2'", "True", "(2, 3)", &[0, 0, 0, 255, 0, 60, 0, 0, 0, 60, 0, 0]),
        floats,
    ]
}

#[test]
fn a_picture_gives_the_same_labels_however_it_was_saved() {
    for (index, file) in one_picture_in_every_form().iter().enumerate() {
        assert_eq!(read(file).unwrap(), "[2, 3] 0 60 60 255 0 0", "form {index}");
    }
}

#[test]
fn colours_and_transparency_are_labels_that_read_back_from_their_names() {
    let pixels = [[255, 0, 0, 255], [255, 0, 0, 9], [1, 2, 3, 0], [60, 60, 60, 255], [0; 4], [0, 0, 10, 255]];
    let names = read(&png(ColorType::Rgba, BitDepth::Eight, pixels.as_flattened())).unwrap();
    assert_eq!(names, "[2, 3] #ff0000 #ff0000 transparent 60 transparent #00000a");
    assert!(names.split(' ').skip(2).all(|name| name.parse::<Label>().unwrap().to_string() == name));
    assert_eq!("#3C3C3C".parse(), Ok(Label::Value(60)));
    assert!("red".parse::<Label>().is_err());
}

#[test]
fn a_one_bit_bmp_keeps_the_last_pixels_of_each_row() {
    let header = [70, 0, 62, 40, 11, 2, 1 + (1 << 16), 0, 8, 0, 0, 2, 0, 0, 0xff_ffff].map(u32::to_le_bytes);
    let file = [&b"BM"[..], header.as_flattened(), &[0x80, 0x40, 0, 0], &[0x01, 0xa0, 0, 0]].concat();
    assert_eq!(read(&file).unwrap(), "[2, 11] 0 0 0 0 0 0 0 255 255 0 255 255 0 0 0 0 0 0 0 0 255 0");
}

#[test]
fn volumes_are_read_by_plane_in_any_order() {
    let fortran = npy("'|i1'", "True", "(2, 2, 3)", &[0, 7, 255, 7, 60, 7, 0, 7, 60, 7, 0, 7]);
    for (file, fourth) in [(tiff(&[GREYS, [7; 6]], None), 255.0), (fortran, -1.0)] {
        let mut raster = with_file(&file, Raster::open).unwrap();
        assert_eq!(raster.shape(), [2, 2, 3]);
        assert_eq!(raster.read_plane(1).unwrap(), [7.0; 6]);
        assert_eq!(raster.read_plane(0).unwrap(), [0.0, 60.0, 60.0, fourth, 0.0, 0.0]);
    }
}

#[test]
fn refusals_name_their_cause() {
    for (file, cause) in [
        (Vec::new(), "empty"),
        (b"x,y\n1,2\n".to_vec(), "not a PNG, BMP, TIFF or NPY"),
        (b"\xff\xd8\xff\xe0".to_vec(), "JPEG"),
        (npy("'<f8'", "False", "(9000, 9000)", &[0; 8]), "cut short"),
        (npy("'<f8'", "False", "(99999999999, 99999999999)", &[]), "past the limit"),
        (npy("'<f8'", "False", "(0, 3)", &[]), "no values"),
        (npy("'|O'", "False", "(1, 1)", &[0; 8]), "dtype"),
        (npy("'<f4'", "False", "(1, 1)", &0.5f32.to_le_bytes()), "row 0, column 0 is 0.5"),
    ] {
        let message = read(&file).unwrap_err();
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn a_file_cut_short_is_refused_or_read_in_full() {
    for (index, file) in one_picture_in_every_form().iter().enumerate() {
        for length in 0..file.len() {
            let outcome = read(&file[..length]);
            assert!(outcome.is_err() || outcome == read(file), "form {index} at {length} bytes: {outcome:?}");
        }
    }
}

#[test]
fn a_damaged_byte_never_gives_labels_of_another_size_than_their_shape() {
    for file in one_picture_in_every_form() {
        for (position, value) in (0..file.len().min(220)).flat_map(|at| [(at, 0), (at, 9), (at, 255)]) {
            let mut damaged = file.clone();
            damaged[position] = value;
            if let Ok(labels) = with_file(&damaged, Labels::read) {
                assert_eq!(labels.indices.len(), labels.shape.iter().product::<usize>());
            }
        }
    }
}

#[test]
fn raw_voxels_follow_their_layout_and_must_fill_their_file_exactly() {
    let read = |bytes: &[u8], dtype: &str| {
        let layout = RawLayout { shape: vec![2, 1, 2], dtype: dtype.into(), header: 3 };
        with_file(bytes, |path| Raster::open_raw(path, &layout)?.read_plane(1))
    };
    let file = [9, 9, 9, 0, 0, 0, 0, 1, 2, 255, 254];
    assert_eq!(read(&file, "<u2").unwrap(), [513.0, 65279.0]);
    assert_eq!(read(&file, ">i2").unwrap(), [258.0, -2.0]);
    assert!(read(&file[..10], "<u2").unwrap_err().contains("cut short: it holds 10 bytes"));
    assert!(read(&file, "<u1").unwrap_err().contains("too long"));
}
