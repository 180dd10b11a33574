//! SEG-Y against bytes laid out by hand from the standard.

use fieldsmith_formats::segy::{self, Layout, TraceHeader, Writer};

use super::{assert_refused, read};

/// Two shots of three traces, whose sample `s` of trace `t` is `10 t + s`.
pub fn written(samples: usize) -> Vec<u8> {
    let mut file = Vec::new();
    let layout = Layout { shots: 2, receivers: 3, samples, start_time: 6.25e-9, interval: 12.5e-9 };
    assert!(!layout.has_whole_microseconds() && Layout { interval: 4e-3, ..layout }.has_whole_microseconds());
    let mut writer = Writer::new(&mut file, layout).unwrap();
    for trace in 0..6 {
        let header = TraceHeader { source: [-2e-3, 0.0, 0.0], receiver: [1e-3 * trace as f64, 0.0, 5e-3] };
        let values: Vec<f32> = (0..samples).map(|sample| (10 * trace + sample) as f32).collect();
        writer.write(&header, &values).unwrap();
    }
    writer.finish().unwrap();
    file
}

#[test]
fn traces_return_with_their_exact_interval_however_long_they_are() {
    for samples in [4, 70_000] {
        let file = written(samples);
        assert_eq!(f64::from_be_bytes(file[3272..3280].try_into().unwrap()), 12.5e-9 * 1e6);
        let section = read(segy::read, &file).unwrap();
        assert_eq!((section.traces, section.samples, section.interval), (6, samples, 12.5e-9 * 1e6));
        assert_eq!(section.by_depth()[6..12], [1.0, 11.0, 21.0, 31.0, 41.0, 51.0]);
        assert_eq!(section.traces_per_line, None);
    }
}

#[test]
fn each_format_decodes_in_both_byte_orders() {
    let samples: [(u8, &[u8], f64); 7] = [
        (1, &[0xc2, 0x76, 0xa0, 0x00], -118.625),
        (2, &[0xff, 0xfe, 0x00, 0x00], -131_072.0),
        (3, &[0xff, 0x38], -200.0),
        (5, &[0x3f, 0xc0, 0x00, 0x00], 1.5),
        (7, &[0xff, 0xff, 0xfd], -3.0),
        (8, &[0x80], -128.0),
        (11, &[0xff, 0x38], 65_336.0),
    ];
    for (code, bytes, value) in samples {
        for is_little_endian in [false, true] {
            let mut file = vec![0; 3840];
            let low_byte = usize::from(!is_little_endian);
            (file[3220 + low_byte], file[3224 + low_byte]) = (1, code);
            file.extend(bytes);
            if is_little_endian {
                file[3840..].reverse();
            }
            assert_eq!(read(segy::read, &file).unwrap().values, [value], "format {code}");
        }
    }
}

#[test]
fn a_file_that_holds_less_than_it_claims_is_refused() {
    let file = written(4);
    assert_refused(read(segy::read, &file[..file.len() - 1]), "cut short");
    assert_refused(read(segy::read, &file[..file.len() - 256]), "claims 6 traces, and it holds 5");
    assert_refused(read(segy::read, &file[..3000]), "too few for SEG-Y's headers");
    let mut vast = file.clone();
    vast[3268] = 0x7f;
    assert_refused(read(segy::read, &vast), "cut short");
    assert_refused(read(segy::read, [b'x'; 5000]), "not SEG-Y");
}
