//! Keys that take a list, or something that stands for one.

use std::borrow::Cow;
use std::fmt;
use std::marker::PhantomData;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer};
use serde::de::{self, IntoDeserializer, MapAccess, SeqAccess, Unexpected, Visitor};
use serde::{Deserialize, Deserializer, Serialize};

/// A list, or a name or table in its place. Unlike an untagged enum, it keeps the entries' own errors.
#[derive(Clone, Debug, Serialize)]
#[serde(untagged)]
pub enum ListOr<T, U> {
    /// The entries themselves.
    List(Vec<T>),
    /// What stands for them.
    Other(U),
}

/// Reads a list of `T`, or else a `U`.
pub(super) struct Either<T, U> {
    /// Whether a `U` may be a number. If not, the error for one must offer the list too.
    takes_numbers: bool,
    entries: PhantomData<(T, U)>,
}

impl<T, U> Either<T, U> {
    pub(super) fn new(takes_numbers: bool) -> Self {
        Self { takes_numbers, entries: PhantomData }
    }
}

macro_rules! visit_bare {
    ($($method:ident: $type:ty => $unexpected:ident),*) => {$(
        fn $method<E: de::Error>(self, value: $type) -> Result<Self::Value, E> {
            if !self.takes_numbers {
                return Err(E::invalid_type(Unexpected::$unexpected(value), &self));
            }
            U::deserialize(value.into_deserializer()).map(ListOr::Other)
        }
    )*};
}

impl<'de, T: Deserialize<'de>, U: Deserialize<'de>> Visitor<'de> for Either<T, U> {
    type Value = ListOr<T, U>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if self.takes_numbers {
            "one value or a list"
        } else {
            "a list, or a table that describes its entries"
        })
    }

    visit_bare!(visit_bool: bool => Bool, visit_i64: i64 => Signed, visit_f64: f64 => Float);

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Self::Value, E> {
        U::deserialize(text.into_deserializer()).map(ListOr::Other)
    }

    fn visit_map<A: MapAccess<'de>>(self, table: A) -> Result<Self::Value, A::Error> {
        U::deserialize(MapAccessDeserializer::new(table)).map(ListOr::Other)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, entries: A) -> Result<Self::Value, A::Error> {
        Vec::deserialize(SeqAccessDeserializer::new(entries)).map(ListOr::List)
    }
}

impl<'de, T: Deserialize<'de>, U: Deserialize<'de>> Deserialize<'de> for ListOr<T, U> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Either::new(false))
    }
}

impl<T: JsonSchema, U: JsonSchema> JsonSchema for ListOr<T, U> {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        format!("ListOr{}", U::schema_name()).into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        json_schema!({ "anyOf": [generator.subschema_for::<Vec<T>>(), generator.subschema_for::<U>()] })
    }
}
