//! Case files and overrides, as far as the schema of each solver.

use fieldsmith::SOLVERS;
use fieldsmith_device::{Device, DeviceChoice, DeviceOptions};
use fieldsmith_fuzz::{Fuzzer, Random};
use fieldsmith_study::{CaseFile, Context, Error, Silent, choose, quote_key};
use serde_json::{Value, json};

use crate::assert_fit_to_show;

const WORDS: &str = r#"true inf -inf nan 1979-05-27 [] {} [[]] "" """ ''' \u0000 \e [[a]] [a] a.b= file kind shape x_min
    "5MHz" "1e308km" "0deg" "x*z" "k.npy" 0x7fffffffffffffff 0.1234567890123456789012345678901234567890"#;

/// For each solver, an optional key that no example has.
fn spare_key(solver: &str) -> &'static str {
    match solver {
        "wave" => "material_table",
        "fieldlines" => "export_mgrid",
        "convection" | "teukolsky" => "time_step",
        _ => "max_iterations",
    }
}

/// Whether the schema takes the case. A damaged case may rightly ask for any amount of work, so it gets a last key
/// that no schema takes, and its set-up never begins.
fn fits_schema(case: Result<CaseFile, Error>, device: &Device) -> bool {
    let attempt = || {
        let mut case = case?;
        let (solver, precision) = choose(&case, SOLVERS, None)?;
        let stop = format!("{}=false", spare_key(solver.name()));
        case.set(&stop)?;
        let refusal = solver.prepare(&case, &Context::new(device, precision, &Silent)).err();
        let refusal = refusal.expect("the last key is refused").in_case(&case);
        if refusal.to_string().contains(&format!("--set {stop}")) { Ok(()) } else { Err(refusal) }
    };
    attempt().inspect_err(|refusal: &Error| assert_fit_to_show(&refusal.to_string())).is_ok()
}

fn cpu() -> Device {
    Device::open(DeviceChoice::Cpu, &DeviceOptions::default()).unwrap()
}

#[test]
fn damaged_cases_get_a_message() {
    let examples: Vec<_> =
        SOLVERS.iter().flat_map(|solver| solver.examples()).map(|example| example.text).collect();
    let (device, words) = (cpu(), Vec::from_iter(WORDS.split_whitespace()));
    Fuzzer::new("case.toml", &examples)
        .words(&words)
        .rounds(2000)
        .run_on_file(|path| fits_schema(CaseFile::load(path), &device));
}

#[test]
fn damaged_overrides_get_a_message() {
    let samples = [
        "signal.frequency=5 MHz\nprobes[0].position=[\"2 mm\", 0]",
        "materials.\"Ti 6.4\"={ density = 4430, vp = \"6.1 mm/us\" }\nreceivers.1.name = a=b",
        "geometry.shapes[1]={ shape = 'box', x = [-inf, 0.1234567890123456789], material = 'air' }",
    ];
    let (device, words) = (cpu(), Vec::from_iter(WORDS.split_whitespace()));
    Fuzzer::new("overrides", &samples).words(&words).rounds(1000).run(|bytes| {
        let mut case = CaseFile::from_text(include_str!("../cases/wave_plane.toml"), "case.toml").unwrap();
        let changed = String::from_utf8_lossy(bytes).lines().take(50).try_for_each(|line| case.set(line));
        // This applies them again, to the digits as written.
        drop(case.parse_exactly::<Value>());
        fits_schema(changed.map(|()| case).map_err(Error::from), &device)
    });
}

#[test]
fn an_override_reaches_a_key_of_any_name() {
    let (mut random, letters) = (Random::new(1), Vec::from_iter("aZ0_-. =[]\"'\\#\n\t\u{1b}é𝛑".chars()));
    for _ in 0..1000 {
        let [outer, inner, text] =
            [(); 3].map(|()| (0..random.below(6)).map(|_| *random.pick(&letters)).collect::<String>());
        let mut case = CaseFile::from_text("", "case.toml").unwrap();
        case.set(&format!("{}.{}[0]={}", quote_key(&outer), quote_key(&inner), json!(text))).unwrap();
        assert_eq!(case.parse::<Value>().unwrap(), json!({ outer: { inner: [text] } }));
    }
}
