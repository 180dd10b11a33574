//! PNG, BMP, TIFF, NPY and raw voxels.

use std::io::Cursor;

use fieldsmith_formats::{Label, Labels, Raster, RawLayout, write_npy};
use png::{BitDepth, ColorType};
use tiff::encoder::{Compression, DeflateLevel, DirectoryEncoder, TiffEncoder, TiffKindStandard, colortype};
use tiff::tags::Tag;

use crate::assert_refused;

pub const COMPRESSIONS: [Compression; 4] = [
    Compression::Uncompressed,
    Compression::Lzw,
    Compression::Deflate(DeflateLevel::Fast),
    Compression::Packbits,
];

/// Two rows of three grey levels.
pub const GREYS: [u8; 6] = [0, 60, 60, 255, 0, 0];

/// The shape, and each pixel's label.
fn read(bytes: &[u8]) -> Result<String, String> {
    let Labels { shape, distinct, indices } = crate::read(Labels::read, bytes)?;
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
pub fn bmp() -> Vec<u8> {
    let header = [78, 0, 54, 40, 3, 2, 1 + (24 << 16), 0, 24, 0, 0, 0, 0].map(u32::to_le_bytes);
    let rows = GREYS.chunks(3).rev().flat_map(|row| row.iter().flat_map(|&grey| [grey; 3]).chain([0; 3]));
    b"BM".iter().chain(header.as_flattened()).copied().chain(rows).collect()
}

/// Eight bits a pixel, as runs of palette entries.
fn run_length_bmp() -> Vec<u8> {
    let header = [80, 0, 66, 40, 3, 2, 1 + (8 << 16), 1, 14, 0, 0, 3, 0, 0, 0x3c_3c3c, 0xff_ffff];
    [&b"BM"[..], header.map(u32::to_le_bytes).as_flattened(), &[1, 2, 2, 0, 0, 0, 1, 0, 2, 1, 0, 0, 0, 1]]
        .concat()
}

type Tags<'a, 'b> = DirectoryEncoder<'a, &'b mut Cursor<Vec<u8>>, TiffKindStandard>;

/// `tag` adds tags to each page, or replaces them.
pub fn tiff(pages: &[[u8; 6]], tag: impl Fn(&mut Tags<'_, '_>)) -> Vec<u8> {
    let mut file = Cursor::new(Vec::new());
    let mut encoder = TiffEncoder::new(&mut file).unwrap();
    for page in pages {
        let mut image = encoder.new_image::<colortype::Gray8>(3, 2).unwrap();
        tag(image.encoder());
        image.write_data(page).unwrap();
    }
    file.into_inner()
}

/// Its palette runs from white down to black, in steps of `step`.
fn palette_tiff(step: u16) -> Vec<u8> {
    let ramp: Vec<u16> = (0..768).map(|index| (255 - index % 256) * step).collect();
    tiff(&[GREYS.map(|grey| 255 - grey)], |page| {
        page.write_tag(Tag::PhotometricInterpretation, 3u16).unwrap();
        page.write_tag(Tag::ColorMap, &ramp[..]).unwrap();
    })
}

fn colour_tiff(compression: Compression) -> Vec<u8> {
    let mut file = Cursor::new(Vec::new());
    let mut encoder = TiffEncoder::new_big(&mut file).unwrap().with_compression(compression);
    let pixels = GREYS.map(u16::from).map(|grey| [grey, grey, grey, 9]);
    encoder.write_image::<colortype::RGBA16>(3, 2, pixels.as_flattened()).unwrap();
    file.into_inner()
}

pub fn npy(descr: &str, fortran_order: &str, shape: &str, data: &[u8]) -> Vec<u8> {
    let header = format!("{{'descr': {descr}, 'fortran_order': {fortran_order}, 'shape': {shape}, }}\n");
    [&b"\x93NUMPY"[..], &[1, 0, header.len() as u8, 0], header.as_bytes(), data].concat()
}

pub fn one_picture_in_every_form() -> Vec<Vec<u8>> {
    let mut floats = Vec::new();
    write_npy(&mut floats, &[2, 3], &GREYS.map(f32::from)).unwrap();
    let mut forms = vec![
        png(ColorType::Grayscale, BitDepth::Eight, &GREYS),
        png(ColorType::Grayscale, BitDepth::Sixteen, GREYS.map(|grey| [0, grey]).as_flattened()),
        png(ColorType::GrayscaleAlpha, BitDepth::Eight, GREYS.map(|grey| [grey, 255]).as_flattened()),
        png(ColorType::Rgb, BitDepth::Eight, GREYS.map(|grey| [grey; 3]).as_flattened()),
        png(
            ColorType::Rgb,
            BitDepth::Sixteen,
            GREYS.map(|grey| [0, grey, 0, grey ^ 1, 0, grey]).as_flattened(),
        ),
        png(ColorType::Indexed, BitDepth::Two, &[0b0110_1000, 0b0001_0100]),
        bmp(),
        run_length_bmp(),
        tiff(&[GREYS], |_| ()),
        palette_tiff(257),
        palette_tiff(1),
        npy("'>i2'", "True", "(2, 3)", &[0, 0, 0, 255, 0, 60, 0, 0, 0, 60, 0, 0]),
        floats,
    ];
    forms.extend(COMPRESSIONS.map(colour_tiff));
    forms
}

/// A plane of [`GREYS`] and one of sevens. The array is signed, so its white is −1.
pub fn volumes() -> [Vec<u8>; 2] {
    [
        tiff(&[GREYS, [7; 6]], |_| ()),
        npy("'|i1'", "True", "(2, 2, 3)", &[0, 7, 255, 7, 60, 7, 0, 7, 60, 7, 0, 7]),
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
    for (file, fourth) in volumes().into_iter().zip([255.0, -1.0]) {
        let mut raster = crate::read(Raster::open, file).unwrap();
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
        (b"PK\x03\x04".to_vec(), "NPZ"),
        (npy("'<u1'", "true", "(1, 1)", &[0]), "header is damaged"),
        (npy("'<f8'", "False", "(9000, 9000)", &[0; 8]), "cut short"),
        (npy("'<f8'", "False", "(99999999999, 99999999999)", &[]), "past the limit"),
        (npy("'<f8'", "False", "(0, 3)", &[]), "no values"),
        (npy("'|O'", "False", "(1, 1)", &[0; 8]), "dtype"),
        (npy("'<f4'", "False", "(1, 1)", &0.5f32.to_le_bytes()), "row 0, column 0 is 0.5"),
    ] {
        assert_refused(read(&file), cause);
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
fn frames_and_channels_are_not_taken_for_planes() {
    let mut animation = Vec::new();
    let mut encoder = png::Encoder::new(&mut animation, 3, 2);
    encoder.set_animated(2, 0).unwrap();
    let mut writer = encoder.write_header().unwrap();
    (0..2).for_each(|_| writer.write_image_data(&GREYS).unwrap());
    drop(writer);
    assert_refused(read(&animation), "it is an animation");

    let stack =
        |text: &str| read(&tiff(&[GREYS; 4], |page| page.write_tag(Tag::ImageDescription, text).unwrap()));
    assert_refused(stack("ImageJ=1.54\nimages=9\nslices=9"), "only 4 of its 9 pages");
    assert_refused(stack("ImageJ=1.54\nimages=4\nslices=2\nframes=2"), "mix several channels or times");
    assert_refused(stack(r#"<OME><Pixels SizeC="2" SizeT="1" SizeZ="2">"#), "mix several channels or times");
    for plain in ["ImageJ=1.54\nimages=4\nchannels=4", r#"<OME><Pixels SizeC="3" SizeT="1" SizeZ="4">"#] {
        assert!(stack(plain).unwrap().starts_with("[4, 2, 3]"));
    }
}

#[test]
fn pixels_that_are_stored_in_another_order_are_refused() {
    let tagged = |tag, value: u16| read(&tiff(&[GREYS], |page| page.write_tag(tag, value).unwrap()));
    assert_refused(tagged(Tag::Orientation, 3), "rotated or mirrored");
    assert_refused(tagged(Tag::FillOrder, 2), "stored in reverse");
    let turned = |orientation: u8| {
        let mut file = Vec::new();
        let mut writer = png::Encoder::new(&mut file, 3, 2).write_header().unwrap();
        let exif = [b'M', b'M', 0, 42, 0, 0, 0, 8, 0, 1, 1, 0x12, 0, 3, 0, 0, 0, 1, 0, orientation, 0, 0];
        writer.write_chunk(png::chunk::eXIf, &exif).unwrap();
        writer.write_image_data(&GREYS).unwrap();
        drop(writer);
        read(&file)
    };
    assert_eq!(turned(1), tagged(Tag::Orientation, 1));
    assert_refused(turned(3), "rotated or mirrored");
}

#[test]
fn a_message_does_not_repeat_a_long_tag() {
    // The encoder writes its own sample format last, so another tag is renamed to that.
    let mut file =
        tiff(&[GREYS], |page| page.write_tag(Tag::Unknown(0xfeed), &Vec::from_iter(0..999_u16)[..]).unwrap());
    let tag = file.windows(2).rposition(|tag| tag == [0xed, 0xfe]).unwrap();
    file[tag..tag + 2].copy_from_slice(&Tag::SampleFormat.to_u16().to_le_bytes());
    assert!(read(&file).unwrap_err().ends_with('…'));
}

#[test]
fn raw_voxels_follow_their_layout_and_must_fill_their_file_exactly() {
    let read = |bytes: &[u8], dtype: &str| {
        let layout = RawLayout { shape: vec![2, 1, 2], dtype: dtype.into(), header: 3 };
        crate::read(|path| Raster::open_raw(path, &layout)?.read_plane(1), bytes)
    };
    let file = [9, 9, 9, 0, 0, 0, 0, 1, 2, 255, 254];
    assert_eq!(read(&file, "<u2").unwrap(), [513.0, 65279.0]);
    assert_eq!(read(&file, ">i2").unwrap(), [258.0, -2.0]);
    assert!(read(&file[..10], "<u2").unwrap_err().contains("cut short: it holds 10 bytes"));
    assert!(read(&file, "<u1").unwrap_err().contains("too long"));
}
