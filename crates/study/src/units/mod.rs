//! Physical quantities in case files: a bare number in SI, or a string with a unit.
//!
//! Each type wraps its SI value, is written back as that number, and displays to three digits with an
//! engineering prefix (`9.78 ns`; `{:.5}` gives five). Signs are the solver's to check.

mod parse;

use std::borrow::Cow;
use std::fmt;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::{self, Unexpected, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// What tells one sort of quantity from another.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Kind {
    noun: &'static str,
    example: &'static str,
    si_unit: &'static str,
    dimension: parse::Dimension,
}

/// A value of one fixed dimension.
pub trait Quantity: Copy {
    /// Its dimension, and how messages speak of it.
    const KIND: Kind;
    /// Wraps a value in SI.
    fn from_si(value: f64) -> Self;
    /// The value in SI.
    fn si(self) -> f64;
}

macro_rules! quantities {
    ($($name:ident: $noun:literal, $si_unit:literal, $example:literal, $dimension:expr;)*) => {
        const KINDS: &[Kind] = &[$($name::KIND),*];
        $(
            #[doc = concat!("Holds ", $noun, " in ", $si_unit, ".")]
            #[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd)]
            pub struct $name(pub f64);

            impl Quantity for $name {
                const KIND: Kind =
                    Kind { noun: $noun, example: $example, si_unit: $si_unit, dimension: $dimension };
                fn from_si(value: f64) -> Self {
                    Self(value)
                }
                fn si(self) -> f64 {
                    self.0
                }
            }

            impl<'de> Deserialize<'de> for $name {
                fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                    deserializer.deserialize_any(Reader { kind: Self::KIND, allow_infinite: false }).map(Self)
                }
            }

            impl Serialize for $name {
                fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                    Self::KIND.serialize(self.0, serializer)
                }
            }

            impl JsonSchema for $name {
                fn schema_name() -> Cow<'static, str> {
                    stringify!($name).into()
                }
                fn json_schema(_: &mut SchemaGenerator) -> Schema {
                    Self::KIND.schema()
                }
            }

            impl fmt::Display for $name {
                fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                    f.write_str(&Self::KIND.describe(self.0, f.precision().unwrap_or(3)))
                }
            }
        )*
    };
}

quantities! {
    Length: "a length", "m", "1.5 mm", [1, 0, 0, 0, 0];
    Time: "a time", "s", "12 us", [0, 0, 1, 0, 0];
    Frequency: "a frequency", "Hz", "5 MHz", [0, 0, -1, 0, 0];
    Speed: "a speed", "m/s", "5900 m/s", [1, 0, -1, 0, 0];
    Density: "a density", "kg/m³", "2.7 g/cm^3", [-3, 1, 0, 0, 0];
    Viscosity: "a viscosity", "Pa s", "10 Pa s", [-1, 1, -1, 0, 0];
    Pressure: "a pressure", "Pa", "70 GPa", [-1, 1, -2, 0, 0];
    Angle: "an angle", "rad", "45 deg", [0, 0, 0, 1, 0];
    Current: "a current", "A", "15 kA", [0, 0, 0, 0, 1];
}

impl Kind {
    fn serialize<S: Serializer>(self, value: f64, serializer: S) -> Result<S::Ok, S::Error> {
        if self == Angle::KIND {
            serializer.serialize_str(&format!("{value:?} rad"))
        } else {
            serializer.serialize_f64(value)
        }
    }

    fn schema(self) -> Schema {
        let Self { noun, example, si_unit, .. } = self;
        let bare = if self == Angle::KIND { "0".to_owned() } else { format!("a number in {si_unit}") };
        json_schema!({
            "description": format!("Takes {noun}: {bare}, or a string with a unit such as \"{example}\"."),
            "type": ["number", "string"],
        })
    }

    fn describe(self, value: f64, digits: usize) -> String {
        if self == Angle::KIND {
            format!("{}°", significant(value.to_degrees(), digits))
        } else if self == Speed::KIND || self == Density::KIND {
            format!("{} {}", significant(value, digits.max(4)), self.si_unit)
        } else {
            with_prefix(value, self.si_unit, digits)
        }
    }
}

/// A quantity that may also be `inf` or `-inf`, such as the far side of a half-space.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, Serialize, JsonSchema)]
#[serde(transparent)]
pub struct OrInfinite<Q>(pub Q);

impl<'de, Q: Quantity> Deserialize<'de> for OrInfinite<Q> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let value = deserializer.deserialize_any(Reader { kind: Q::KIND, allow_infinite: true })?;
        Ok(Self(Q::from_si(value)))
    }
}

struct Reader {
    kind: Kind,
    allow_infinite: bool,
}

impl Reader {
    /// The rejected value goes into the error, so that it can be found in the case again.
    fn refuse<E: de::Error>(&self, found: Unexpected<'_>, cause: &str) -> E {
        E::invalid_value(found, &format!("{}; {cause}", self as &dyn de::Expected).as_str())
    }
}

impl Visitor<'_> for Reader {
    type Value = f64;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}, such as \"{}\"", self.kind.noun, self.kind.example)
    }

    fn visit_i64<E: de::Error>(self, value: i64) -> Result<f64, E> {
        self.visit_f64(value as f64)
    }

    fn visit_u64<E: de::Error>(self, value: u64) -> Result<f64, E> {
        self.visit_f64(value as f64)
    }

    fn visit_f64<E: de::Error>(self, value: f64) -> Result<f64, E> {
        if value.is_nan() || (value.is_infinite() && !self.allow_infinite) {
            return Err(self.refuse(Unexpected::Float(value), "it must be finite"));
        }
        if self.kind == Angle::KIND && value != 0.0 {
            return Err(self.refuse(Unexpected::Float(value), "a bare number could be degrees or radians"));
        }
        Ok(value)
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<f64, E> {
        let cause = match parse::quantity(text) {
            Ok((value, dimension)) if dimension == self.kind.dimension => return Ok(value),
            Ok((_, dimension)) => match KINDS.iter().find(|kind| kind.dimension == dimension) {
                Some(kind) => format!("this is {}", kind.noun),
                None => "this unit has another dimension".to_owned(),
            },
            Err(cause) => cause,
        };
        Err(self.refuse(Unexpected::Str(text), &cause))
    }
}

/// A number rounded to `digits` significant digits, without trailing zeros.
pub fn significant(value: f64, digits: usize) -> String {
    let text = format!("{value:.*e}", digits.saturating_sub(1));
    let rounded: f64 = text.parse().unwrap_or(value);
    if rounded == 0.0 {
        "0".to_owned()
    } else if (1e-4..1e7).contains(&rounded.abs()) {
        rounded.to_string()
    } else {
        format!("{rounded:e}")
    }
}

/// A value with an engineering prefix on its unit: `with_prefix(9.781e-9, "s", 3)` is `9.78 ns`.
pub fn with_prefix(value: f64, unit: &str, digits: usize) -> String {
    const PREFIXES: [&str; 11] = ["p", "n", "µ", "m", "", "k", "M", "G", "T", "P", "E"];
    // Rounding comes first, so that 999.7 µs reads 1 ms.
    let rounded: f64 = significant(value, digits).parse().unwrap_or(value);
    let thousands = ((rounded.abs().log10() + 1e-12) / 3.0).floor();
    if !(-4.0..=6.0).contains(&thousands) {
        return format!("{} {unit}", significant(value, digits));
    }
    let scaled = significant(rounded / 1000f64.powf(thousands), digits);
    format!("{scaled} {}{unit}", PREFIXES[(thousands + 4.0) as usize])
}

/// An amount of memory or disk space, such as `3.22 GB`.
pub fn bytes(count: f64) -> String {
    with_prefix(count, "B", 3)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read<Q: for<'de> Deserialize<'de>>(value: impl Into<toml::Value>) -> Result<Q, String> {
        Q::deserialize(value.into()).map_err(|error| error.to_string())
    }

    #[test]
    fn a_prefixed_value_is_the_same_number_as_its_si_spelling() {
        for text in [
            "12 us",
            "12us",
            "12 µs",
            "12 μs",
            " 1.2E1\u{a0}us ",
            "0.012 ms",
            "+12000 ns",
            "1.2D-5 s",
            "12.d0us",
        ] {
            assert_eq!(read(text), Ok(Time(12e-6)), "{text}");
        }
        assert_eq!(read("0.05 mm"), Ok(Length(5e-5)));
        assert_eq!(read("−3 mm"), Ok(Length(-3e-3)));
        assert_eq!(read("–3 mm"), Ok(Length(-3e-3)));
        assert_eq!(read("5MHz"), Ok(Frequency(5e6)));
        assert_eq!(read("-4.35 kA"), Ok(Current(-4350.0)));
        assert_eq!(read(2700), Ok(Density(2700.0)));
    }

    #[test]
    fn compound_units_multiply_and_divide() {
        for text in [
            "7.85 g/cm^3",
            "7.85 g/cm³",
            "7.85 g/cm3",
            "7.85 g/cc",
            "7850 kg m^-3",
            "7850 kg m⁻³",
            "7850 kg/m**3",
        ] {
            assert_eq!(read(text), Ok(Density(7850.0)), "{text}");
        }
        for text in ["2 Pa s", "2 Pa*s", "2 Pa·s", "2 Pa.s", "2000 cP", "2 kg/m/s"] {
            assert_eq!(read(text), Ok(Viscosity(2.0)), "{text}");
        }
        assert_eq!(read("5.9 mm/us"), Ok(Speed(5900.0)));
        assert_eq!(read("3 N/mm^2"), Ok(Pressure(3e6)));
        assert_eq!(read("180 deg"), Ok(Angle(std::f64::consts::PI)));
    }

    #[test]
    fn refusals_name_their_cause() {
        for (text, cause) in [
            ("5 mm", "this is a length"),
            ("5 mhz", "but `MHz` and `mHz` are"),
            ("5 KHZ", "but `kHz` is"),
            ("5 000 Hz", "grouped"),
            ("1e-999 Hz", "too small"),
            ("2,5 MHz", "decimal point"),
            ("5", "needs a unit"),
            ("MHz", "start with a number"),
            ("nan Hz", "start with a number"),
            ("1e999 Hz", "too large"),
            ("5 Hz/", "follow the slash"),
            ("5 s^x", "whole power"),
        ] {
            let message = read::<Frequency>(text).unwrap_err();
            assert!(message.contains(cause), "{text}: {message}");
        }
    }

    #[test]
    fn infinity_needs_permission_and_nan_never_has_it() {
        assert!(read::<Length>(f64::INFINITY).is_err());
        assert_eq!(read(f64::INFINITY), Ok(OrInfinite(Length(f64::INFINITY))));
        assert!(read::<OrInfinite<Length>>(f64::NAN).is_err());
    }

    #[test]
    fn only_a_zero_angle_may_omit_its_unit() {
        assert_eq!(read(0), Ok(Angle(0.0)));
        assert!(read::<Angle>(45).is_err());
        let written = toml::Value::try_from(Angle(0.1)).unwrap();
        assert_eq!(read(written), Ok(Angle(0.1)));
    }

    #[test]
    fn values_display_with_engineering_prefixes() {
        assert_eq!(Time(9.781e-9).to_string(), "9.78 ns");
        assert_eq!(Time(999.7e-6).to_string(), "1 ms");
        assert_eq!(format!("{:.4}", Length(-0.4096)), "-409.6 mm");
        assert_eq!(Length(0.0).to_string(), "0 m");
        assert_eq!(Length(1e300).to_string(), "1e300 m");
        assert_eq!(Speed(5912.0).to_string(), "5912 m/s");
        assert_eq!(bytes(3.221e9), "3.22 GB");
    }
}
