//! The keys of maps of speed and density.

use std::borrow::Cow;
use std::fmt;
use std::marker::PhantomData;
use std::path::{Path, PathBuf};

use fieldsmith_study::field::{AxisName, Crop};
use fieldsmith_study::units::{Density, Frequency, Length, Speed};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::value::MapAccessDeserializer;
use serde::de::{self, IntoDeserializer, MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};

use super::Attenuation;

/// Properties that change from pixel to pixel. Where `vp` or `density` is zero there is vacuum.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "WaveMap")]
pub struct Map {
    /// The speed of P waves, as one value or a file.
    pub vp: Mapped<Speed>,
    /// The speed of S waves, as one value or a file. Default 0, which is a fluid.
    pub vs: Option<Mapped<Speed>>,
    /// The density, as one value or a file.
    pub density: Mapped<Density>,
    /// The side of a pixel. It must be given.
    pub spacing: Option<Length>,
    /// Where the low corner of the map lies. By default, at the origin.
    pub origin: Option<Vec<Length>>,
    /// The pixels to keep. By default, all.
    pub crop: Option<Crop>,
    /// The axes to reverse, after cropping.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub flip: Vec<AxisName>,
    /// The quality factor of P waves, which is the same everywhere. By default, `qs`, or else no loss.
    pub qp: Option<f64>,
    /// The quality factor of S waves, which is the same everywhere. By default, `qp`, or else no loss.
    pub qs: Option<f64>,
    /// The attenuation of P waves everywhere, in place of `qp`.
    pub attenuation_p: Option<Attenuation>,
    /// The attenuation of S waves everywhere, in place of `qs`.
    pub attenuation_s: Option<Attenuation>,
    /// The frequency at which the quality factors or attenuations hold. By default, that of the signal.
    pub loss_frequency: Option<Frequency>,
}

/// One value for all pixels, or a file with one for each.
#[derive(Clone, Debug, Serialize)]
#[serde(untagged)]
pub enum Mapped<Q> {
    Uniform(Q),
    File(MapFile),
}

/// An array of values.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct MapFile {
    /// An NPY or TIFF file, stored [z, x] or [z, y, x], or a SEG-Y file whose traces run along z.
    pub file: PathBuf,
    /// The unit of its values, such as "km/s". By default, SI.
    pub unit: Option<String>,
}

struct Reader<Q>(PhantomData<Q>);

impl<'de, Q: Deserialize<'de>> Visitor<'de> for Reader<Q> {
    type Value = Mapped<Q>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a value, a file name, or a table such as { file = \"name\" }")
    }

    fn visit_i64<E: de::Error>(self, value: i64) -> Result<Mapped<Q>, E> {
        self.visit_f64(value as f64)
    }

    fn visit_f64<E: de::Error>(self, value: f64) -> Result<Mapped<Q>, E> {
        Q::deserialize(value.into_deserializer()).map(Mapped::Uniform)
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Mapped<Q>, E> {
        let extension = Path::new(text).extension().and_then(|extension| extension.to_str());
        let is_name = extension.is_some_and(|extension| extension.chars().all(char::is_alphabetic))
            || !text
                .trim_start_matches([' ', '+', '-', '.'])
                .starts_with(|first: char| first.is_ascii_digit());
        match Q::deserialize(text.into_deserializer()) {
            Err(_) if is_name => Ok(Mapped::File(MapFile { file: text.into(), unit: None })),
            value => value.map(Mapped::Uniform),
        }
    }

    fn visit_map<A: MapAccess<'de>>(self, table: A) -> Result<Mapped<Q>, A::Error> {
        MapFile::deserialize(MapAccessDeserializer::new(table)).map(Mapped::File)
    }
}

impl<'de, Q: Deserialize<'de>> Deserialize<'de> for Mapped<Q> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Reader(PhantomData))
    }
}

impl<Q: JsonSchema> JsonSchema for Mapped<Q> {
    fn schema_name() -> Cow<'static, str> {
        format!("Mapped{}", Q::schema_name()).into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        json_schema!({ "anyOf": [generator.subschema_for::<Q>(), generator.subschema_for::<MapFile>()] })
    }
}
