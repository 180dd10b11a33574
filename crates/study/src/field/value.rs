//! How a case writes a number, a formula or a file.

use std::borrow::Cow;
use std::fmt;
use std::path::Path;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::value::MapAccessDeserializer;
use serde::de::{self, MapAccess, Unexpected, Visitor};
use serde::{Deserialize, Deserializer, Serialize};

use super::ArrayFile;

/// Text with one of these endings cannot be a formula, and names a file.
const EXTENSIONS: [&str; 5] = ["npy", "tif", "tiff", "png", "bmp"];

/// A number, a formula such as `"sin(pi*x)*z"`, or a file such as `{ file = "k.npy" }`.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(untagged)]
pub enum FieldValue {
    /// The same everywhere.
    Number(f64),
    /// A function of the coordinates.
    Formula(String),
    /// One value for each point.
    File(Box<ArrayFile>),
}

impl Default for FieldValue {
    fn default() -> Self {
        Self::Number(0.0)
    }
}

/// A number or a formula.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[serde(untagged)]
pub enum Expression {
    /// A number.
    Number(f64),
    /// A formula.
    Formula(String),
}

/// As a formula, with every digit.
impl fmt::Display for Expression {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(number) => write!(f, "{number:?}"),
            Self::Formula(text) => f.write_str(text),
        }
    }
}

impl<'de> Deserialize<'de> for FieldValue {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Reader { takes_files: true })
    }
}

impl<'de> Deserialize<'de> for Expression {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(match deserializer.deserialize_any(Reader { takes_files: false })? {
            FieldValue::Number(number) => Self::Number(number),
            FieldValue::Formula(text) => Self::Formula(text),
            FieldValue::File(_) => unreachable!("this reader refuses files"),
        })
    }
}

struct Reader {
    takes_files: bool,
}

impl<'de> Visitor<'de> for Reader {
    type Value = FieldValue;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if self.takes_files {
            "a finite number, a formula in quotes, or a table such as { file = \"name.npy\" }"
        } else {
            "a finite number, or a formula in quotes"
        })
    }

    fn visit_i64<E: de::Error>(self, number: i64) -> Result<FieldValue, E> {
        self.visit_f64(number as f64)
    }

    fn visit_u64<E: de::Error>(self, number: u64) -> Result<FieldValue, E> {
        self.visit_f64(number as f64)
    }

    fn visit_f64<E: de::Error>(self, number: f64) -> Result<FieldValue, E> {
        if !number.is_finite() {
            return Err(E::invalid_value(Unexpected::Float(number), &self));
        }
        Ok(FieldValue::Number(number))
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<FieldValue, E> {
        let extension = Path::new(text).extension().unwrap_or_default();
        Ok(if self.takes_files && EXTENSIONS.iter().any(|known| extension.eq_ignore_ascii_case(known)) {
            FieldValue::File(Box::new(ArrayFile { file: text.into(), ..ArrayFile::default() }))
        } else {
            FieldValue::Formula(text.to_owned())
        })
    }

    fn visit_map<A: MapAccess<'de>>(self, table: A) -> Result<FieldValue, A::Error> {
        if !self.takes_files {
            return Err(de::Error::invalid_type(Unexpected::Map, &self));
        }
        Deserialize::deserialize(MapAccessDeserializer::new(table)).map(FieldValue::File)
    }
}

impl JsonSchema for FieldValue {
    fn schema_name() -> Cow<'static, str> {
        "FieldValue".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        json_schema!({
            "description": "A number, a formula in the coordinates, or a file with a value for each point.",
            "anyOf": [{ "type": ["number", "string"] }, generator.subschema_for::<ArrayFile>()],
        })
    }
}
