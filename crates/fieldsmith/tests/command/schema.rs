//! The schema accepts what the command accepts.

use serde_json::Value;

use crate::introductions::write_examples;
use crate::{SMALL_CASE, Workspace};

/// Validates against the keywords that the schema uses, and panics on any other.
fn accepts(root: &Value, schema: &Value, value: &Value) -> bool {
    let Some(keywords) = schema.as_object() else { return schema == true };
    let passes = |schema: &Value| accepts(root, schema, value);
    let entries = || value.as_object().into_iter().flatten();
    keywords.iter().all(|(keyword, argument)| {
        let mut arguments = argument.as_array().map_or(std::slice::from_ref(argument), Vec::as_slice).iter();
        match keyword.as_str() {
            "$schema" | "definitions" | "title" | "description" | "default" | "format" | "then" => true,
            "$ref" => passes(root.pointer(&argument.as_str().unwrap()[1..]).unwrap()),
            "allOf" => arguments.all(passes),
            "anyOf" => arguments.any(passes),
            "oneOf" => arguments.filter(|schema| passes(schema)).count() == 1,
            "if" => !passes(argument) || passes(&schema["then"]),
            "type" => arguments.any(|name| has_type(value, name.as_str().unwrap())),
            "enum" | "const" => arguments.any(|choice| choice == value),
            "minimum" => value.as_f64().is_none_or(|number| Some(number) >= argument.as_f64()),
            "minItems" => value.as_array().is_none_or(|items| Some(items.len() as u64) >= argument.as_u64()),
            "maxItems" => value.as_array().is_none_or(|items| Some(items.len() as u64) <= argument.as_u64()),
            "items" => value.as_array().into_iter().flatten().all(|item| accepts(root, argument, item)),
            "required" => {
                !value.is_object() || arguments.all(|key| value.get(key.as_str().unwrap()).is_some())
            }
            "properties" => {
                entries().all(|(key, inner)| argument.get(key).is_none_or(|own| accepts(root, own, inner)))
            }
            "additionalProperties" => entries().all(|(key, inner)| {
                schema["properties"].get(key).is_some() || accepts(root, argument, inner)
            }),
            other => panic!("the test knows no keyword `{other}`"),
        }
    })
}

fn has_type(value: &Value, name: &str) -> bool {
    match value {
        // JSON has no infinity, which arrives here as null.
        Value::Null => name == "number",
        Value::Bool(_) => name == "boolean",
        Value::Number(number) => name == "number" || name == "integer" && !number.is_f64(),
        Value::String(_) => name == "string",
        Value::Array(_) => name == "array",
        Value::Object(_) => name == "object",
    }
}

/// Whether the printed schema accepts the text of a case.
pub fn validator() -> impl Fn(&str) -> bool {
    let schema: Value =
        serde_json::from_str(&Workspace::new().fieldsmith(&["schema"]).succeeds().stdout).unwrap();
    move |text| {
        accepts(&schema, &schema, &serde_json::to_value(text.parse::<toml::Table>().unwrap()).unwrap())
    }
}

#[test]
fn the_schema_accepts_every_example_and_a_filled_case() {
    let (workspace, is_valid) = (Workspace::new(), validator());
    workspace.fieldsmith(&["check", "case.toml", "--device", "cpu", "--out", "out"]).succeeds();
    for file in write_examples(&workspace).into_iter().chain(["out/case.toml".to_owned()]) {
        assert!(is_valid(&workspace.text(&file)), "{file}");
    }
}

#[test]
fn the_schema_refuses_unknown_keys_and_choices() {
    let is_valid = validator();
    assert!(is_valid(SMALL_CASE));
    for (from, to) in [("spacing", "spcing"), ("\"wave\"", "\"waves\""), ("circle", "disc"), ("7850", "[1]")]
    {
        assert!(!is_valid(&SMALL_CASE.replace(from, to)), "{to}");
    }
}
