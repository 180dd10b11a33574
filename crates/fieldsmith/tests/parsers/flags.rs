//! The values of `--schedule`, `--device` and `--name`.

use std::fmt::{Debug, Display};
use std::str::FromStr;

use fieldsmith_compiler::RoutineName;
use fieldsmith_device::{DeviceChoice, Schedule};
use fieldsmith_fuzz::Fuzzer;

/// Whether the text is taken. It must then print as one that means the same.
fn reads_back<T: FromStr + Display + Debug + PartialEq>(bytes: &[u8]) -> bool {
    let Ok(value) = String::from_utf8_lossy(bytes).parse::<T>() else { return false };
    assert_eq!(value.to_string().parse().ok(), Some(value));
    true
}

#[test]
fn schedules_read_back_as_printed() {
    let samples = ["direct", "resident", "streamed,steps=4,vector=2", "map,team=32,unroll=2,vector=8"];
    let words = [",steps=", ",group=", ",prefetch=", ",share=", "streamed", "map"];
    Fuzzer::new("schedule", &samples).words(&words).rounds(2000).run(reads_back::<Schedule>);
}

#[test]
fn devices_read_back_as_printed() {
    let samples = ["auto", "cpu", "CUDA", "cuda:1", "opencl:12"];
    Fuzzer::new("device", &samples).words(&[":"]).rounds(2000).run(reads_back::<DeviceChoice>);
}

#[test]
fn any_text_gives_a_routine_an_identifier() {
    Fuzzer::new("name", &["kerr", "ψ 4.v2", "g[t,-1]"]).words(&["_", "int", "Ω", "ς"]).rounds(2000).run(
        |bytes| {
            let name = RoutineName::like(&String::from_utf8_lossy(bytes)).to_string();
            assert!(name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_'), "{name}");
            name.starts_with(char::is_alphabetic) && reads_back::<RoutineName>(name.as_bytes())
        },
    );
}
