use std::collections::BTreeMap;

use serde::Deserialize;

use super::*;
use crate::units::{Frequency, Length};

#[derive(Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
struct Case {
    frequency: Frequency,
    #[serde(default)]
    shapes: Vec<Shape>,
    #[serde(default)]
    gains: BTreeMap<String, f64>,
    extent: Option<[Length; 2]>,
    side: Option<Side>,
    image: Option<FileRef>,
}

#[derive(Debug, PartialEq, Deserialize)]
#[serde(tag = "shape", rename_all = "snake_case", deny_unknown_fields)]
enum Shape {
    Circle { center: Vec<Length>, radius: Length },
}

#[derive(Debug, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Side {
    Free,
    Absorbing,
}

const VALID: &str = r#"solver = "test"
frequency = "5 MHz"

[[shapes]]
shape = "circle"
center = [0, "1 mm"]
radius = "2 mm"
"#;

fn read(text: &str, assignments: &[&str]) -> Result<Case, String> {
    let mut case = CaseFile::from_text(text, "cases/weld.toml").map_err(|error| error.to_string())?;
    let parsed =
        assignments.iter().try_for_each(|assignment| case.set(assignment)).and_then(|()| case.parse());
    parsed.map_err(|diagnostic| diagnostic.render(Some(&case), false))
}

#[track_caller]
fn assert_refused(text: &str, assignments: &[&str], expected: &[&str]) {
    let message = read(text, assignments).unwrap_err();
    assert!(expected.iter().all(|part| message.contains(part)), "{message}");
}

#[test]
fn byte_order_marks_and_line_endings_do_not_matter() {
    let clean = read(VALID, &[]).unwrap();
    for text in [format!("\u{feff}{VALID}"), VALID.replace('\n', "\r\n"), VALID.replace('\n', "\r")] {
        assert_eq!(read(&text, &[]).unwrap(), clean);
    }
}

#[test]
fn unknown_keys_and_choices_point_at_their_line_and_suggest_the_nearest() {
    assert_refused(&VALID.replace("frequency", "frequncy"), &[], &["weld.toml:2:1", "mean `frequency`"]);
    assert_refused(&VALID.replace("radius", "raduis"), &[], &["weld.toml:7:1", "mean `radius`"]);
    assert_refused(&VALID.replace("circle", "Circle"), &[], &["weld.toml:5:9", "mean `circle`"]);
    assert_refused(&format!("titel = 'x'\n{VALID}"), &[], &["weld.toml:1:1", "mean `title`"]);
    assert_refused(&format!("side = 'ｏｐｅｎ'\n{VALID}"), &[], &["`free`, `absorbing`"]);
    assert_refused(&format!("side = 'open'\n{VALID}"), &[], &["weld.toml:1:8", "`free`, `absorbing`"]);
}

#[test]
fn bad_values_are_found_even_inside_tagged_enums() {
    assert_refused(&VALID.replace("2 mm", "2 us"), &[], &["weld.toml:7:10", "shapes[0].radius", "is a time"]);
    assert_refused(&VALID.replace("[0,", "[inf,"), &[], &["weld.toml:6:11", "finite"]);
    assert_refused(&VALID.replace("[0,", "[nan,"), &[], &["weld.toml:6:11", "NaN"]);
    assert_refused(&VALID.replace("radius = \"2 mm\"", ""), &[], &["weld.toml:4:1", "needs `radius`"]);
    assert_refused(&format!("extent = [0, 1, 2]\n{VALID}"), &[], &["2 values, but found 3"]);
    assert_refused(&format!("gains.'a.b' = inf\n{VALID}"), &[], &["weld.toml:1:15", "gains.\"a.b\""]);
}

#[test]
fn syntax_errors_point_at_their_line() {
    assert_refused(&VALID.replace("\"5 MHz\"", "5 MHz"), &[], &["weld.toml:2:13", "in quotes"]);
    assert_refused(&VALID.replace("\"5 MHz\"", "“5 MHz”"), &[], &["weld.toml:2:", "straight quotes"]);
    for (line, remedy) in [
        ("a\u{a0}= 1", "non-breaking"),
        ("a = [1,\u{a0}2]", "non-breaking"),
        ("a = −1", "plain hyphen"),
        ("a = 1,5", "decimal point and no commas"),
        ("a = { b = 1,5 }", "decimal point and no commas"),
        ("a = 1.5D-3", "exponent with `e`"),
        ("a = [1d0, 2]", "exponent with `e`"),
        ("a = .5", "both sides"),
        ("a = 5.", "both sides"),
        ("a = 1.5 mm", "in quotes"),
        ("a = rock.png", "in quotes"),
        (r#"a = "C:\Users\x.png""#, "forward slashes"),
        (r#"a = "scans\x.png""#, "forward slashes"),
        (r#"a = "..\scans""#, "forward slashes"),
    ] {
        assert_refused(&format!("{VALID}{line}"), &[], &["weld.toml:8:", remedy]);
    }
}

#[test]
fn a_case_past_a_limit_is_refused() {
    let dotted = "a.".repeat(70);
    for text in ["[".repeat(100_000), format!("{{ {dotted}a = ").repeat(70) + "1" + &"}".repeat(70)] {
        assert_refused(&format!("a = {text}"), &[], &["weld.toml:1:", "limit of 16"]);
        assert_refused(VALID, &[&format!("frequency={text}")], &["expected a frequency"]);
    }
    assert_refused(&"\n".repeat(6_000_000), &[], &["limit of 5000000"]);
    assert_refused(&"#".repeat(LARGEST_CASE_BYTES + 1), &[], &["limit of 16 MB"]);
}

#[test]
fn a_byte_order_mark_says_how_a_file_is_encoded() {
    let (text, path) = ("title = 'Prüfkörper'\r\n", Path::new("case.toml"));
    let wide: Vec<u8> = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(syntax::decode(&wide, path).unwrap(), text);
    for (bytes, line) in [(&wide[2..], "line 1 "), (b"\r\r\n# \xb5s", "line 3 ")] {
        assert!(syntax::decode(bytes, path).unwrap_err().message().starts_with(line));
    }
}

#[test]
fn a_message_neither_drives_the_terminal_nor_floods_it() {
    let key = format!("\\u001b[2J\u{9b}{}", "long".repeat(10_000));
    let case = CaseFile::from_text(&format!("\"{key}\" = 1"), "\u{1b}[2J.toml").unwrap();
    let message = case.parse::<Case>().unwrap_err().render(Some(&case), false);
    assert!(message.len() < 2000 && !message.contains(['\u{1b}', '\u{9b}']), "{message}");
    assert_eq!(case.name(), "_[2J");
}

#[test]
fn a_message_without_a_place_has_no_margin() {
    let warning = Diagnostic::warning("two\nlines");
    assert_eq!(warning.render(None, false), "warning: two\n         lines");
    assert_eq!(warning.help("wait").render(None, false), "warning: two\n         lines\n = help: wait");
}

#[test]
fn overrides_reach_keys_and_entries_and_take_bare_text() {
    let assignments =
        ["frequency=2 MHz", "shapes[0].center.1 = 0.5", "gains.\"a=b\"=3", "extent=[0, '1 mm']"];
    let case = read(VALID, &assignments).unwrap();
    assert_eq!(case.frequency, Frequency(2e6));
    assert_eq!(case.shapes, [Shape::Circle { center: vec![Length(0.0), Length(0.5)], radius: Length(2e-3) }]);
    assert_eq!(case.gains["a=b"], 3.0);
    assert_eq!(case.extent, Some([Length(0.0), Length(1e-3)]));
}

#[test]
fn a_bad_override_is_named_in_place_of_the_line_it_replaced() {
    assert_refused(VALID, &["frequency=2 mm"], &["--set frequency=2 mm", "is a length"]);
    assert_refused(VALID, &["gain.a=1"], &["--set gain.a=1", "mean `gains`"]);
    assert_refused(VALID, &["shapes[2].radius=1"], &["length of `shapes` is 1"]);
    assert_refused(VALID, &["shapes.radius=1"], &["shapes[0].radius"]);
    assert_refused(VALID, &["frequency.x=1"], &["not a table"]);
    assert_refused(VALID, &["extent=[0, 2 mm]"], &["text needs quotes"]);
    assert_refused(VALID, &["frequency"], &["KEY=VALUE"]);
}

#[test]
fn a_key_that_is_left_out_falls_back_to_the_key_around_it() {
    let case = CaseFile::from_text(VALID, "weld.toml").unwrap();
    let show = |path| Diagnostic::warning("odd").at(path, "here").render(Some(&case), false);
    assert!(show("shapes[0].material").contains("weld.toml:4:1"));
    assert!(show("grid.step").contains("`grid.step`: here"));
}

#[test]
fn a_file_is_named_by_text_or_table_and_lies_beside_the_case() {
    let by_name = read(VALID, &["image=scans\\a b.png"]).unwrap();
    assert_eq!(by_name, read(VALID, &["image.file=scans\\a b.png"]).unwrap());
    let case = CaseFile::from_text(VALID, "cases/weld.toml").unwrap();
    assert_eq!(case.resolve(&by_name.image.unwrap().file), Path::new("cases/scans/a b.png"));
    let escaped = read(&format!("image = \"new\\test\\rock.png\"\n{VALID}"), &[]).unwrap();
    assert_eq!(case.resolve(&escaped.image.unwrap().file), Path::new("cases/new/test/rock.png"));
    assert_refused(VALID, &["image.fiel=a.png"], &["mean `file`"]);
}
