//! A clean sample of every text format, saved in each way that people and their programs save it.

use std::fmt::Debug;
use std::path::Path;

use fieldsmith_formats::coils::{Format, read_fourier, read_makegrid, read_simsopt, read_starts};
use fieldsmith_formats::mesh::Mesh;
use fieldsmith_formats::read_series;
use fieldsmith_formats::wall::Wall;

use super::tables::*;
use crate::coil_files::{coils, simsopt, wall};
use crate::mesh::text_of;
use crate::{assert_refused, read};

/// What a format leaves to whoever saves it. Each kind includes those before it.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Freedom {
    Lines,
    Exponents,
    /// Titles, separators and decimal commas. The clean sample has spaces between its fields.
    Layout,
    Capitals,
}

fn utf_16(text: &str, bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(bytes).collect()
}

fn with_fields(text: &str, separator: &str, respell: impl Fn(&str) -> String) -> Vec<u8> {
    let line = |line: &str| line.split_whitespace().map(&respell).collect::<Vec<_>>().join(separator) + "\n";
    text.lines().map(line).collect::<String>().into()
}

/// Respells each number that has a decimal point, but for the version of a Gmsh file.
fn with_decimals(text: &str, respell: fn(f64) -> String) -> Vec<u8> {
    let word = |word: &str| {
        let bare = word.trim_end_matches([' ', ',', '\n']);
        match bare.parse() {
            Ok(number) if bare.contains('.') && !["2.2", "4.1"].contains(&bare) => {
                respell(number) + &word[bare.len()..]
            }
            _ => word.to_owned(),
        }
    };
    text.split_inclusive([' ', ',', '\n']).map(word).collect::<String>().into()
}

/// As Fortran prints an exponent of three digits. The mantissa makes up for it.
fn without_letter(number: f64) -> String {
    let (mantissa, exponent) = format!("{number:e}")
        .split_once('e')
        .map(|(a, b)| (a.replace('.', ""), b.parse::<i32>().unwrap()))
        .unwrap();
    let digits = mantissa.trim_start_matches('-').len() as i32;
    format!("{mantissa}{}.-{}", "0".repeat(150), 150 + digits - 1 - exponent)
}

fn respellings(text: &str) -> Vec<(&'static str, Freedom, Vec<u8>)> {
    use Freedom::*;
    let comma = |word: &str| word.trim_end_matches('.').replace('.', ",");
    let titled = |titles: &str| format!("{titles}\n{text}").into();
    vec![
        ("a byte-order mark", Lines, format!("\u{feff}{text}").into()),
        ("UTF-16, little-endian", Lines, utf_16(&text.replace('\n', "\r\n"), u16::to_le_bytes)),
        ("UTF-16, big-endian", Lines, utf_16(text, u16::to_be_bytes)),
        ("CRLF", Lines, text.replace('\n', "\r\n").into()),
        ("CR", Lines, text.replace('\n', "\r").into()),
        ("CR CRLF", Lines, text.replace('\n', "\r\r\n").into()),
        ("blank rows", Lines, format!("\n\n{}", text.replace('\n', " \t\n\n")).into()),
        ("no last line end", Lines, text.trim_end().into()),
        ("D exponents", Exponents, with_decimals(text, |number| format!("{number:e}").replace('e', "D"))),
        ("exponents without a letter", Exponents, with_decimals(text, without_letter)),
        ("a minus sign", Exponents, with_decimals(text, |number| number.to_string().replace('-', "−"))),
        ("titles", Layout, titled("Mesuré en été\n# by script 7")),
        ("a date", Layout, titled("2024-12-25 10:00")),
        ("a title that starts with a number", Layout, titled("5 MHz probe\nExport")),
        ("commas", Layout, with_fields(text, ",", str::to_owned)),
        ("commas and spaces", Layout, with_fields(text, ", ", str::to_owned)),
        ("tabs", Layout, with_fields(text, "\t", str::to_owned)),
        ("semicolons", Layout, with_fields(text, ";", str::to_owned)),
        ("quotes", Layout, with_fields(text, ",", |word| format!("\"{word}\""))),
        ("semicolons and decimal commas", Layout, with_fields(text, ";", comma)),
        ("tabs and decimal commas", Layout, with_fields(text, "\t", comma)),
        ("decimal commas in quotes", Layout, with_fields(text, ",", |word| format!("\"{}\"", comma(word)))),
        (
            "empty cells",
            Layout,
            String::from_utf8(with_fields(text, ";", comma)).unwrap().replace('\n', ";;\n;;;;\n").into(),
        ),
        ("capitals", Capitals, text.to_uppercase().into()),
    ]
}

#[track_caller]
fn assert_alike<T: PartialEq + Debug, E: ToString>(
    clean: &str,
    freedom: Freedom,
    reader: impl Fn(&Path) -> Result<T, E>,
) {
    let expected = Ok(read(&reader, clean).unwrap());
    for (name, _, bytes) in respellings(clean).into_iter().filter(|&(_, needs, _)| needs <= freedom) {
        assert_eq!(read(&reader, bytes), expected, "{name}");
    }
}

#[test]
fn tables_read_alike_however_they_were_saved() {
    assert_alike(POINTS, Freedom::Capitals, read_starts);
    assert_alike(WORLDLINE, Freedom::Capitals, read_worldline);
    assert_alike(WORLDLINE, Freedom::Layout, read_inputs);
    assert_alike(MATERIALS, Freedom::Capitals, read_materials);
    assert_alike(PULSE, Freedom::Capitals, read_series);
}

#[test]
fn coils_read_alike_however_they_were_saved() {
    let (makegrid, fourier) =
        (&coils::MAKEGRID[coils::MAKEGRID.find("periods 2").unwrap()..], coils::FOURIER.replace(',', " "));
    assert_alike(makegrid, Freedom::Capitals, |path| {
        Format::of(path).and_then(|format| Ok((format, read_makegrid(path)?)))
    });
    assert_alike(coils::MAKEGRID, Freedom::Exponents, |path| {
        Format::of(path).and_then(|format| Ok((format, read_makegrid(path)?)))
    });
    assert_alike(&fourier, Freedom::Capitals, |path| {
        Format::of(path).and_then(|format| Ok((format, read_fourier(path)?)))
    });
    assert_alike(simsopt::GRAPH, Freedom::Lines, |path| {
        Format::of(path).and_then(|format| Ok((format, read_simsopt(path)?)))
    });
    for (text, format) in
        [(coils::MAKEGRID, Format::Makegrid), (&fourier, Format::Fourier), (simsopt::GRAPH, Format::Simsopt)]
    {
        assert_eq!(read(Format::of, text), Ok(format));
    }
    assert_refused(read(Format::of, coils::SQUARE), "name their folder");
}

#[test]
fn walls_read_alike_however_they_were_saved() {
    assert_alike(
        &wall::DAT.replace("2024 12 25", "DATE:").replace(" -1 ", " -1.5 "),
        Freedom::Capitals,
        Wall::read,
    );
    assert_alike(&wall::text_stl().replace(" -1 ", " -1.5 "), Freedom::Capitals, Wall::read);
}

#[test]
fn meshes_read_alike_however_they_were_saved() {
    let mesh = |path: &Path| Mesh::read(path).map(|mesh| (mesh.points, mesh.blocks, mesh.groups));
    for name in ["mixed_4.1.msh", "mixed_2.2.msh", "mixed.inp", "assembly.inp"] {
        let clean = text_of(name);
        assert_alike(&clean, Freedom::Exponents, mesh);
        let [found, expected] = [clean.to_uppercase(), clean].map(|text| read(mesh, text).unwrap());
        assert_eq!((found.0, found.1, found.2.len()), (expected.0, expected.1, expected.2.len()));
    }
}
