//! One JSON Schema for the cases of all solvers.

use schemars::generate::SchemaSettings;
use serde_json::{Value, json};

use crate::Solver;

/// The schema, in draft 7, which is the latest that all TOML editors read. `solver` selects the rest.
pub fn json_schema(solvers: &[&dyn Solver]) -> Value {
    let mut generator = SchemaSettings::draft07().into_generator();
    let names: Vec<_> = solvers.iter().map(|solver| solver.name()).collect();
    let common = json!({
        "solver": { "description": "Which physics to solve.", "enum": names },
        "title": { "description": "The heading of the report. By default, the name of the case file.", "type": "string" },
        "precision": { "description": "The precision in which to compute.", "enum": ["f32", "f64", "dd"] },
    });
    let branch = |solver: &&dyn Solver| {
        let mut schema = solver.schema(&mut generator).to_value();
        for key in super::COMMON_KEYS {
            schema["properties"][key] = common[key].clone();
        }
        schema["properties"]["precision"]["enum"] =
            solver.precisions().iter().map(ToString::to_string).collect();
        schema["properties"]["precision"]["default"] = solver.default_precision().to_string().into();
        schema["properties"]["solver"]["enum"] = json!([solver.name()]);
        json!({ "if": { "properties": { "solver": { "const": solver.name() } } }, "then": schema })
    };
    let branches: Vec<Value> = solvers.iter().map(branch).collect();
    json!({
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "fieldsmith case",
        "type": "object",
        "required": ["solver"],
        "properties": common,
        "allOf": branches,
        "definitions": generator.take_definitions(true),
    })
}
