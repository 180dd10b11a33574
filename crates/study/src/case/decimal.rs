//! Numbers of a case that never pass through f64.

use std::borrow::Cow;
use std::fmt;

use fieldsmith_kernel::DoubleDouble;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::{self, Unexpected, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use toml::Value;
use toml::de::DeValue;

/// A finite number as it was written, to double-double precision: `0.9` is nine tenths to 32 digits.
///
/// Read the case with [`CaseFile::parse_exactly`](super::CaseFile::parse_exactly), or only 15 digits of each
/// are sure to arrive. It may stand in quotes, and is written back so if f64 cannot spell it.
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd)]
pub struct Decimal(pub DoubleDouble);

impl Decimal {
    /// The number that an f64 prints as, so that `0.1` gives a tenth.
    pub fn new(number: f64) -> Self {
        Self(format!("{number:e}").parse().unwrap_or(number.into()))
    }

    /// The nearest f64.
    pub fn to_f64(self) -> f64 {
        self.0.hi
    }

    fn fits_f64(self) -> bool {
        self == Self::new(self.to_f64())
    }
}

impl From<Decimal> for DoubleDouble {
    fn from(decimal: Decimal) -> Self {
        decimal.0
    }
}

impl fmt::Display for Decimal {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

/// The f64 nearest to a number that has more digits than f64 can spell; none for any other text.
pub(super) fn rounded(text: &str) -> Option<f64> {
    // Sixteen digits and a point.
    let number = Decimal(Some(text).filter(|text| text.len() > 16)?.parse().ok()?);
    (number.0.is_finite() && !number.fits_f64()).then(|| number.to_f64())
}

/// Replaces by its text each number in `value` that lost digits when `spelled` was read.
pub(super) fn keep_digits(value: &mut Value, spelled: &DeValue<'_>) {
    match (&mut *value, spelled) {
        (Value::Float(_), DeValue::Float(literal)) if rounded(literal.as_str()).is_some() => {
            *value = literal.as_str().into();
        }
        (Value::Array(items), DeValue::Array(spelled)) => {
            items
                .iter_mut()
                .zip(spelled.iter())
                .for_each(|(item, spelled)| keep_digits(item, spelled.get_ref()));
        }
        (Value::Table(table), DeValue::Table(spelled)) => {
            for (key, spelled) in spelled.iter() {
                if let Some(entry) = table.get_mut(key.get_ref().as_ref()) {
                    keep_digits(entry, spelled.get_ref());
                }
            }
        }
        _ => {}
    }
}

impl Serialize for Decimal {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if self.fits_f64() || !self.0.is_finite() {
            return serializer.serialize_f64(self.to_f64());
        }
        // The words may lie far apart, and then take more digits than are usually printed.
        let longer = (36..700).map(|decimals| format!("{:.decimals$e}", self.0));
        let text =
            [format!("{:?}", self.0)].into_iter().chain(longer).find(|text| text.parse() == Ok(self.0));
        serializer.serialize_str(&text.unwrap_or_else(|| format!("{:?}", self.0)))
    }
}

impl<'de> Deserialize<'de> for Decimal {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(DecimalVisitor)
    }
}

struct DecimalVisitor;

impl Visitor<'_> for DecimalVisitor {
    type Value = Decimal;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a finite number")
    }

    fn visit_i64<E: de::Error>(self, number: i64) -> Result<Decimal, E> {
        Ok(Decimal(number.into()))
    }

    fn visit_u64<E: de::Error>(self, number: u64) -> Result<Decimal, E> {
        self.visit_str(&number.to_string())
    }

    fn visit_f64<E: de::Error>(self, number: f64) -> Result<Decimal, E> {
        let finite = number.is_finite().then(|| Decimal::new(number));
        finite.ok_or_else(|| E::invalid_value(Unexpected::Float(number), &self))
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Decimal, E> {
        let finite = text.trim().parse::<DoubleDouble>().ok().filter(|number| number.is_finite());
        finite.map(Decimal).ok_or_else(|| E::invalid_value(Unexpected::Str(text), &self))
    }
}

impl JsonSchema for Decimal {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        "Decimal".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": ["number", "string"] })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::CaseFile;

    #[derive(Debug, PartialEq, Deserialize, Serialize)]
    struct Case {
        spins: Vec<Decimal>,
        angle: f64,
    }

    #[test]
    fn every_digit_arrives_and_is_written_back() {
        let spins =
            ["0.9", "0.900000000000000000000000000012", "3", "1.0000000000000000000000000000000000000007"];
        let text = format!("spins = [{}, 0]\nangle = 0.785_398_163_397_448_309_62", spins.join(", "));
        let mut file = CaseFile::from_text(&text, "case.toml").unwrap();
        file.set("spins[4]=1.234_567_890_123_456_789_012e-3").unwrap();
        let case: Case = file.parse_exactly().unwrap();

        let expected = spins.into_iter().chain(["0.001234567890123456789012"]);
        assert_eq!(case.spins, expected.map(|text| Decimal(text.parse().unwrap())).collect::<Vec<_>>());
        assert!((case.spins[0].0 * 10.0 - 9.0).abs() < 1e-30);
        assert_eq!(case.angle, std::f64::consts::FRAC_PI_4);

        let written = toml::to_string(&case).unwrap();
        assert!(
            written.starts_with("spins = [0.9, \"0.900000000000000000000000000012\", 3.0, "),
            "{written}"
        );
        assert_eq!(
            CaseFile::from_text(&written, "case.toml").unwrap().parse_exactly::<Case>().unwrap(),
            case
        );
    }

    #[test]
    fn what_is_no_finite_number_is_refused() {
        for spin in ["inf", "'nan'", "'fast'", "'1e999'", "true"] {
            let file = CaseFile::from_text(&format!("spins = [{spin}]\nangle = 1"), "case.toml").unwrap();
            let refusal = file.parse_exactly::<Case>().unwrap_err().to_string();
            assert!(refusal.contains("spins[0]"), "{refusal}");
        }
    }
}
