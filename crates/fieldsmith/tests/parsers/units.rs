//! Quantities.

use fieldsmith_fuzz::{Fuzzer, Random};
use fieldsmith_study::units::{Angle, Density, Length, Pressure, Speed, Time};
use serde_json::{from_value, json};

#[test]
fn a_damaged_quantity_is_finite_or_refused() {
    let samples = ["2.7 g/cm^3", "5.9mm/µs", "−1.5D-3 in", "45 deg", "3 kN·mm⁻²"];
    let words = ["m", "^127", "^-128", "/", "°", "e", "d", "ft", "min", "³", "**"];
    Fuzzer::new("quantity", &samples).words(&words).rounds(2000).run(|bytes| {
        let text = || json!(String::from_utf8_lossy(bytes));
        let readings = [
            from_value(text()).map(|Density(value)| value),
            from_value(text()).map(|Speed(value)| value),
            from_value(text()).map(|Length(value)| value),
            from_value(text()).map(|Angle(value)| value),
            from_value(text()).map(|Pressure(value)| value),
        ];
        let values: Vec<f64> = readings.into_iter().flatten().collect();
        assert!(values.len() <= 1 && values.iter().all(|value| value.is_finite()), "{values:?}");
        !values.is_empty()
    });
}

#[test]
fn a_quantity_has_the_bits_of_its_si_number_however_it_is_spelled() {
    let (mut random, prefixes) =
        (Random::new(1), [("", 0), ("k", 3), ("c", -2), ("m", -3), ("µ", -6), ("n", -9)]);
    for _ in 0..2000 {
        let (mantissa, exponent) = (random.between(-10.0, 10.0), random.below(400) as i32 - 200);
        let ((length, above), (time, below)) = (random.pick(&prefixes), random.pick(&prefixes));
        let (letter, gap) = (random.pick(&["e", "E", "d", "D"]), random.pick(&["", " ", "\u{a0}"]));
        let unit = random
            .pick(&["Lm/Ts", "Lm Ts^-1", "Lm·Ts⁻¹", "Lm*Ts**-1"])
            .replace('L', length)
            .replace('T', time);
        let text =
            format!("{mantissa}{letter}{exponent}{gap}{unit}").replace('-', random.pick::<&str>(&["-", "−"]));
        let expected = format!("{mantissa}e{}", exponent + above - below).parse().unwrap();
        assert_eq!(from_value::<Speed>(json!(text)).unwrap(), Speed(expected), "{text}");
    }
}

#[test]
fn what_messages_print_can_be_typed_back() {
    let mut random = Random::new(2);
    for _ in 0..2000 {
        let time = Time(random.between(-1.0, 1.0) * 10_f64.powf(random.between(-20.0, 11.0)));
        let Time(read) = from_value(json!(format!("{time:.6}"))).unwrap();
        // Half a unit of the sixth digit.
        assert!((read / time.0 - 1.0).abs() <= 5e-6, "{time:?}");
    }
}
