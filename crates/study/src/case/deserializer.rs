//! Turns parsed TOML into a solver's schema types, keeping what went wrong, and where, as data.

use std::fmt;

use serde::de::value::{MapAccessDeserializer, StrDeserializer};
use serde::de::{self, DeserializeSeed, Expected, Unexpected, Visitor};
use toml::Value;

use super::key_path::{self, Step};
use crate::Diagnostic;

#[derive(Debug)]
pub(super) struct Mismatch {
    path: Vec<Step>,
    cause: Cause,
}

#[derive(Debug)]
enum Cause {
    UnknownKey(String, &'static [&'static str]),
    UnknownChoice(String, &'static [&'static str]),
    MissingKey(&'static str),
    Unsuitable { found: Option<Value>, expected: String },
    Other(String),
}

impl Mismatch {
    fn new(cause: Cause) -> Self {
        Self { path: Vec::new(), cause }
    }

    fn inside(mut self, step: Step) -> Self {
        self.path.insert(0, step);
        self
    }

    /// Serde buffers the contents of tagged enums, and errors from there know only the enum's table.
    /// This looks inside that table for the offending key or value.
    fn sharpen(&mut self, root: &Value) {
        let Some(table) = self.path.iter().try_fold(root, super::child) else { return };
        let found = match &self.cause {
            Cause::UnknownKey(key, _) => super::find(table, &|value| value.get(key).is_some()),
            Cause::UnknownChoice(name, _) => super::find(table, &|value| value.as_str() == Some(name)),
            Cause::Unsuitable { found: Some(found), .. } => {
                super::find(table, &|value| match (value, found) {
                    (Value::Integer(whole), Value::Float(float)) => *whole as f64 == *float,
                    _ => value == found,
                })
            }
            _ => None,
        };
        self.path.extend(found.unwrap_or_default());
    }

    pub(super) fn explain(mut self, root: &Value) -> Diagnostic {
        self.sharpen(root);
        let path = key_path::format(&self.path);
        let name = if path.is_empty() { "the case".to_owned() } else { format!("`{path}`") };
        match self.cause {
            Cause::UnknownKey(key, known) => {
                let common: &[&str] = if path.is_empty() { &super::COMMON_KEYS } else { &[] };
                self.path.push(Step::Key(key.clone()));
                Diagnostic::error(format!("unknown key `{key}`"))
                    .at_key(key_path::format(&self.path), format!("{name} has no such key"))
                    .suggest(&key, known.iter().chain(common).copied())
            }
            Cause::UnknownChoice(choice, known) => Diagnostic::error(format!("{name} cannot be `{choice}`"))
                .at(path, "not one of the choices")
                .suggest(&choice, known.iter().copied()),
            Cause::MissingKey(key) => {
                Diagnostic::error(format!("{name} needs `{key}`")).at(path, format!("add `{key} = …`"))
            }
            Cause::Unsuitable { expected, .. } => {
                Diagnostic::error(format!("{name} has an unsuitable value"))
                    .at(path, format!("expected {expected}"))
            }
            Cause::Other(message) => Diagnostic::error(format!("{name} is not valid")).at(path, message),
        }
    }
}

/// Serde names Rust's types, which mean little to someone writing a case.
fn in_plain_words(expected: &dyn Expected) -> String {
    let expected = expected.to_string();
    let plain = match expected.as_str() {
        "f32" | "f64" => "a plain number",
        "u8" => "a whole number from 0 to 255",
        "u16" => "a whole number from 0 to 65535",
        "u32" => "a whole number from 0 to 4294967295",
        "u64" | "usize" => "a whole number, 0 or more",
        "i32" | "i64" => "a whole number",
        "a boolean" => "true or false",
        "a sequence" => "a list",
        "a map" => "a table",
        "path string" => "a file name in quotes",
        "a string" | "variant identifier" => "text in quotes",
        text if text.starts_with("struct ") || text.starts_with("internally tagged") => "a table",
        text if text.starts_with("enum ") => "a name in quotes",
        text => match text.strip_prefix("an array of length ").or(text.strip_prefix("a tuple of size ")) {
            Some(length) => return format!("a list of {length} values"),
            None => text,
        },
    };
    plain.to_owned()
}

impl de::Error for Mismatch {
    fn custom<T: fmt::Display>(message: T) -> Self {
        Self::new(Cause::Other(message.to_string()))
    }

    fn invalid_type(found: Unexpected<'_>, expected: &dyn Expected) -> Self {
        Self::invalid_value(found, expected)
    }

    fn invalid_value(found: Unexpected<'_>, expected: &dyn Expected) -> Self {
        let found = match found {
            Unexpected::Bool(value) => Some(value.into()),
            Unexpected::Signed(value) => Some(value.into()),
            Unexpected::Float(value) => Some(value.into()),
            Unexpected::Str(value) => Some(value.into()),
            _ => None,
        };
        Self::new(Cause::Unsuitable { found, expected: in_plain_words(expected) })
    }

    fn invalid_length(length: usize, expected: &dyn Expected) -> Self {
        Self::custom(format!("expected {}, but found {length}", in_plain_words(expected)))
    }

    fn unknown_variant(choice: &str, known: &'static [&'static str]) -> Self {
        Self::new(Cause::UnknownChoice(choice.to_owned(), known))
    }

    fn unknown_field(key: &str, known: &'static [&'static str]) -> Self {
        Self::new(Cause::UnknownKey(key.to_owned(), known))
    }

    fn missing_field(key: &'static str) -> Self {
        Self::new(Cause::MissingKey(key))
    }
}

impl fmt::Display for Mismatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?} at `{}`", self.cause, key_path::format(&self.path))
    }
}

impl std::error::Error for Mismatch {}

pub(super) struct Node<'a>(pub(super) &'a Value);

impl<'de> de::Deserializer<'de> for Node<'de> {
    type Error = Mismatch;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Mismatch> {
        match self.0 {
            Value::String(text) => visitor.visit_borrowed_str(text),
            Value::Integer(value) => visitor.visit_i64(*value),
            Value::Float(value) => visitor.visit_f64(*value),
            Value::Boolean(value) => visitor.visit_bool(*value),
            Value::Datetime(_) => Err(de::Error::invalid_type(Unexpected::Other("date"), &visitor)),
            Value::Table(table) => visitor.visit_map(Entries { rest: table.iter(), current: None }),
            Value::Array(all) => {
                let mut items = Items { all, taken: 0 };
                let value = visitor.visit_seq(&mut items)?;
                if items.taken < all.len() {
                    let expected = format!("a list of {} values", items.taken);
                    return Err(de::Error::invalid_length(all.len(), &expected.as_str()));
                }
                Ok(value)
            }
        }
    }

    fn deserialize_f64<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Mismatch> {
        match *self.0 {
            Value::Float(value) if !value.is_finite() => {
                Err(de::Error::invalid_value(Unexpected::Float(value), &"a finite number"))
            }
            Value::String(ref text) => match super::decimal::rounded(text) {
                Some(value) => visitor.visit_f64(value),
                None => self.deserialize_any(visitor),
            },
            _ => self.deserialize_any(visitor),
        }
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Mismatch> {
        visitor.visit_some(self)
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, _: &str, visitor: V) -> Result<V::Value, Mismatch> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &str,
        known: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Mismatch> {
        match self.0 {
            // Serde would fill the fields by position.
            Value::Array(_) => Err(de::Error::invalid_type(Unexpected::Seq, &visitor)),
            Value::Table(table) => match table.keys().find(|key| !known.contains(&key.as_str())) {
                Some(key) => Err(de::Error::unknown_field(key, known)),
                None => self.deserialize_any(visitor),
            },
            _ => self.deserialize_any(visitor),
        }
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &str,
        choices: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Mismatch> {
        match self.0 {
            Value::String(name) => visitor.visit_enum(StrDeserializer::new(name)),
            Value::Table(table) if table.len() == 1 => {
                visitor.visit_enum(MapAccessDeserializer::new(Entries { rest: table.iter(), current: None }))
            }
            _ => Err(de::Error::custom(format!("expected one of \"{}\"", choices.join("\", \"")))),
        }
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 char str string bytes byte_buf unit unit_struct seq tuple
        tuple_struct map identifier ignored_any
    }
}

struct Items<'a> {
    all: &'a [Value],
    taken: usize,
}

impl<'de> de::SeqAccess<'de> for Items<'de> {
    type Error = Mismatch;

    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, Mismatch> {
        let index = self.taken;
        let Some(value) = self.all.get(index) else { return Ok(None) };
        self.taken += 1;
        seed.deserialize(Node(value)).map(Some).map_err(|error| error.inside(Step::Index(index)))
    }
}

struct Entries<'a> {
    rest: toml::map::Iter<'a, String, Value>,
    current: Option<(&'a String, &'a Value)>,
}

impl<'de> de::MapAccess<'de> for Entries<'de> {
    type Error = Mismatch;

    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, Mismatch> {
        self.current = self.rest.next();
        let Some((key, _)) = self.current else { return Ok(None) };
        seed.deserialize(StrDeserializer::new(key)).map(Some).map_err(|error: Mismatch| match error.cause {
            Cause::UnknownKey(..) => error,
            Cause::UnknownChoice(key, known) => Mismatch::new(Cause::UnknownKey(key, known)),
            _ => error.inside(Step::Key(key.clone())),
        })
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, Mismatch> {
        let (key, value) = self.current.take().expect("serde asks for a key before its value");
        seed.deserialize(Node(value)).map_err(|error| error.inside(Step::Key(key.clone())))
    }
}
