//! Generates docs/reference/ from what `fieldsmith schema` prints.
//!
//! A key's description is its doc comment. A last sentence that starts with "Default" or "By default," fills the
//! column of defaults, in place of the schema's own value.

use std::{env, fs, ptr};

use serde_json::Value;

use super::{anchor, assert_none, source};
use crate::Workspace;

const REGENERATE: &str =
    "FIELDSMITH_UPDATE_REFERENCE=1 cargo test --workspace --test command manual::reference";

#[test]
fn the_pages_are_those_of_the_schema() {
    let root: Value =
        serde_json::from_str(&Workspace::new().fieldsmith(&["schema"]).succeeds().stdout).unwrap();
    let mut faults = Vec::new();
    for branch in list(&root["allOf"]) {
        let solver = branch["if"]["properties"]["solver"]["const"].as_str().unwrap();
        let mut reference = Reference { root: &root, sections: Vec::new(), explained: Vec::new() };
        reference.section(&branch["then"], "", None);
        let (path, text) = (format!("docs/reference/{solver}.md"), reference.page(solver));
        if env::var_os("FIELDSMITH_UPDATE_REFERENCE").is_some() {
            fs::write(source(&path), text).unwrap();
        } else if fs::read_to_string(source(&path)).ok() != Some(text) {
            faults.push(format!("{path} is stale; regenerate it with\n    {REGENERATE}"));
        }
    }
    assert_none(faults);
}

/// The keys of one kind of table.
struct Section<'a> {
    schema: &'a Value,
    heading: String,
    /// The further paths at which the same table stands.
    also: Vec<String>,
    rows: Vec<String>,
}

struct Reference<'a> {
    root: &'a Value,
    sections: Vec<Section<'a>>,
    /// The choices whose meaning some row has given already.
    explained: Vec<&'a Value>,
}

impl<'a> Reference<'a> {
    fn page(&self, solver: &str) -> String {
        let mut text = format!(
            "<!-- Generated from the doc comments of the case's types, by\n     {REGENERATE} -->\n\n\
             # Keys of `{solver}` cases\n\n\
             [The solver's page](../{solver}.md) shows these keys at work.\n\n\
             - A quantity is a string with a [unit](../cases.md#units), or a bare number in the unit that its type gives.\n\
             - A field is a number, a [formula](../formulas.md) or a file.\n\
             - Words that a key chooses from are strings, and need quotes.\n\
             - `[i]` stands for an entry of a list, and `NAME` for a name of your choice.\n\
             - A key without a default may be left out, unless its meaning says otherwise.\n"
        );
        for Section { schema, heading, also, rows } in &self.sections {
            text += &format!("\n## {heading}\n\n");
            let same =
                (!also.is_empty()).then(|| format!("The same keys apply under {}.", joined(also, "and")));
            let opening: Vec<String> = description(schema).into_iter().chain(same).collect();
            if !opening.is_empty() {
                text += &format!("{}\n\n", opening.join(" "));
            }
            text += &format!("| Key | Type | Default | Meaning |\n|---|---|---|---|\n{}\n", rows.join("\n"));
        }
        text
    }

    /// Lists a table's keys unless that has been done, and gives the anchor. `tag` is the key that picks it.
    fn section(&mut self, schema: &'a Value, path: &str, tag: Option<&str>) -> String {
        if let Some(section) = self.sections.iter_mut().find(|section| ptr::eq(section.schema, schema)) {
            section.also.push(format!("`{path}`"));
            return anchor(&section.heading);
        }
        let heading = match tag {
            Some(tag) => format!("`{path}` with `{tag} = {}`", schema["properties"][tag]["const"]),
            None if path.is_empty() => "At the top of the file".to_owned(),
            None => format!("`{path}`"),
        };
        let index = self.sections.len();
        self.sections.push(Section { schema, heading, also: Vec::new(), rows: Vec::new() });
        // Where there are several ways to fill a table, the first is the usual one.
        let required = [&schema["required"], &schema["anyOf"][0]["required"]].map(list).concat();
        let mut keys: Vec<_> = schema["properties"].as_object().unwrap().iter().collect();
        keys.sort_by_key(|(key, _)| *key != "solver");
        for (key, own) in keys.into_iter().filter(|(key, _)| Some(key.as_str()) != tag) {
            let is_required = key == "solver" || required.iter().any(|name| name == key);
            let row = self.row(own, format!("{path}.{key}").trim_start_matches('.'), is_required);
            self.sections[index].rows.push(row);
        }
        anchor(&self.sections[index].heading)
    }

    fn row(&mut self, schema: &'a Value, path: &str, is_required: bool) -> String {
        let text = description(schema).unwrap_or_else(|| panic!("the key `{path}` needs a doc comment"));
        let (meaning, default) =
            match [" Default ", " By default, "].iter().find_map(|start| text.rsplit_once(start)) {
                Some((meaning, default)) => (meaning, default.trim_end_matches('.').to_owned()),
                None if is_required => (text.as_str(), "**required**".to_owned()),
                None => (text.as_str(), literal(&schema["default"])),
            };
        assert!(
            !meaning.to_lowercase().contains("default"),
            "`{path}`: the default belongs in the last sentence"
        );
        let mut meaning = meaning.to_owned();
        let forms = joined(&self.forms(schema, path, &mut meaning), "or");
        let cells = [format!("`{path}`"), forms, default, meaning].map(|cell| cell.replace('|', "\\|"));
        format!("| {} |", cells.join(" | "))
    }

    /// The forms that a value can take. What its choices mean is added to `meaning`.
    fn forms(&mut self, schema: &'a Value, path: &str, meaning: &mut String) -> Vec<String> {
        if let Some(pointer) = schema["$ref"].as_str() {
            let (name, target) = (pointer.rsplit('/').next().unwrap(), self.target(schema));
            return match name {
                "Expression" => vec!["number".into(), "formula".into()],
                "FieldValue" => {
                    vec![format!("[field](#{})", self.section(self.target(&target["anyOf"][1]), path, None))]
                }
                _ => quantity(name, target)
                    .map_or_else(|| self.forms(target, path, meaning), |form| vec![form]),
            };
        }
        if let [name, table] = list(&schema["anyOf"])
            && name["type"] == "string"
            && let Some(keys) = self.target(table)["properties"].as_object()
        {
            let options = if keys.len() > 1 { self.forms(table, path, meaning) } else { Vec::new() };
            return [vec!["file name".into()], options].concat();
        }
        if schema["oneOf"].is_array() {
            return list(&schema["oneOf"]).iter().map(|choice| self.choice(choice, path, meaning)).collect();
        }
        if let Some(parts) = schema["anyOf"].as_array().or(schema["allOf"].as_array()) {
            return parts.iter().flat_map(|part| self.forms(part, path, meaning)).collect();
        }
        if let Some(choices) = schema.get("enum").or(schema.get("const")) {
            return list(choices).iter().map(literal).collect();
        }
        // A second type is null, or a string that only spells a long number.
        let kind = list(&schema["type"]).iter().find(|kind| *kind != "null");
        kind.map(|kind| self.form(kind.as_str().unwrap(), schema, path, meaning)).into_iter().collect()
    }

    fn form(&mut self, kind: &str, schema: &'a Value, path: &str, meaning: &mut String) -> String {
        match kind {
            "object" if schema["properties"].is_object() => {
                format!("[table](#{})", self.section(schema, path, None))
            }
            "object" => {
                let entry = self.forms(&schema["additionalProperties"], &format!("{path}.NAME"), meaning);
                format!("{{ NAME = {} }}", joined(&entry, "or"))
            }
            "array" => {
                let entry = |item| joined(&self.forms(item, &format!("{path}[i]"), meaning), "or");
                let entries: Vec<String> = list(&schema["items"]).iter().map(entry).collect();
                match (&entries[..], schema["maxItems"].as_u64()) {
                    ([entry], Some(count)) => format!("[{count} × {entry}]"),
                    ([entry], None) => format!("[{entry}, …]"),
                    _ => format!("[{}]", entries.join(", ")),
                }
            }
            "string" if path.ends_with("file") => "file name".into(),
            "boolean" => "`true` or `false`".into(),
            other => other.into(),
        }
    }

    /// One variant of an enum: a word, a table of one key, or a table that its first key names.
    fn choice(&mut self, schema: &'a Value, path: &str, meaning: &mut String) -> String {
        let (name, form) = match schema["properties"].as_object().and_then(|keys| keys.iter().next()) {
            None => (literal(&schema["const"]), literal(&schema["const"])),
            Some((tag, own)) if own["const"].is_string() => {
                return format!(
                    "[{}](#{})",
                    own["const"].as_str().unwrap(),
                    self.section(schema, path, Some(tag))
                );
            }
            Some((key, own)) => {
                let value = self.forms(own, &format!("{path}.{key}"), meaning);
                (format!("`{key}`"), format!("{{ {key} = {} }}", joined(&value, "or")))
            }
        };
        if let Some(text) =
            description(schema).filter(|_| !self.explained.iter().any(|&own| ptr::eq(own, schema)))
        {
            self.explained.push(schema);
            *meaning += &format!("<br>{name}: {text}");
        }
        form
    }

    /// What a schema refers to, or else itself.
    fn target(&self, schema: &'a Value) -> &'a Value {
        schema["$ref"].as_str().map_or(schema, |pointer| self.root.pointer(&pointer[1..]).unwrap())
    }
}

/// A list's entries; a single value counts as one, and null as none.
fn list(value: &Value) -> &[Value] {
    match value {
        Value::Array(entries) => entries,
        Value::Null => &[],
        single => std::slice::from_ref(single),
    }
}

fn description(schema: &Value) -> Option<String> {
    schema["description"].as_str().map(|text| text.replace('\n', " "))
}

/// A quantity's name, with the unit of a bare number. Its description reads "Takes a length: a number in m, or …".
fn quantity(name: &str, schema: &Value) -> Option<String> {
    let text = schema["description"].as_str()?.strip_prefix("Takes ")?;
    let unit = text.split_once("a number in ").and_then(|(_, rest)| rest.split_once(','));
    Some(name.to_lowercase() + &unit.map_or_else(String::new, |(unit, _)| format!(" ({unit})")))
}

/// A value for the reader. A table has none, since its keys give their own.
fn literal(value: &Value) -> String {
    match value {
        Value::Null | Value::Object(_) => String::new(),
        Value::Number(number) => number.as_f64().unwrap().to_string(),
        Value::String(text) => format!("`{text}`"),
        other => format!("`{other}`"),
    }
}

fn joined(words: &[String], conjunction: &str) -> String {
    match words {
        [others @ .., last] if !others.is_empty() => format!("{} {conjunction} {last}", others.join(", ")),
        _ => words.concat(),
    }
}
