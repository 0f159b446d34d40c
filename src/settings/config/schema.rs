//! The JSON Schema of the config, worked out from the flags.

use clap::Arg;
use schemars::{Schema, json_schema};
use serde_json::{Map, Value, json};

use super::keys::{self, Kind};

pub fn schema() -> Schema {
    let command = keys::command();
    let options = command.get_arguments();
    let mut properties: Map<_, _> = options
        .map(|o| (o.get_id().to_string(), property(o)))
        .collect();
    properties.insert("version".into(), json!({"const": keys::VERSION}));
    properties.insert("$schema".into(), json!({"type": "string"}));
    json_schema!({
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "Settings for fang",
        "type": "object",
        "additionalProperties": false,
        "properties": properties,
    })
}

fn property(option: &Arg) -> Value {
    let choices = option.get_possible_values();
    let choices = Vec::from_iter(choices.iter().map(|choice| choice.get_name()));
    let one = match Kind::of(option) {
        Kind::Switch => json!({"type": "boolean"}),
        Kind::Number => json!({"type": "number", "minimum": 0}),
        Kind::Quantity => json!({"type": ["number", "string"]}),
        Kind::Text if choices.is_empty() => json!({"type": "string"}),
        Kind::Text if option.get_value_delimiter().is_none() => json!({"enum": choices}),
        Kind::Text => {
            let several = format!("^({0})(,({0}))+$", choices.join("|"));
            json!({"anyOf": [{"enum": choices}, {"type": "string", "pattern": several}]})
        }
    };
    let list = keys::is_list(option).then(|| json!({"type": "array", "items": one}));
    let pairs = json!({"type": "object", "additionalProperties": {"type": ["string", "number"]}});
    let pairs = (option.get_id() == keys::VARIABLES).then_some(pairs);
    let forms = [Some(one), list, pairs, Some(json!({"type": "null"}))];
    json!({
        "description": option.get_help().map(ToString::to_string),
        "anyOf": Vec::from_iter(forms.into_iter().flatten()),
    })
}
