//! Short schemas, since a model reads them all in every conversation.

use rmcp::model::JsonObject;
use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema};
use serde_json::{Value, json};

/// Whole, but for what tells a model nothing. An optional argument is not offered as null.
pub fn input<T: JsonSchema>() -> JsonObject {
    let mut schema =
        inlined::<T>(SchemaSettings::default().with_transform(RecursiveTransform(shorten)));
    schema.remove("title");
    schema
}

/// Only the names and types of a result's own fields. What they hold is plain from a result.
pub fn output<T: JsonSchema>() -> JsonObject {
    let schema = inlined::<T>(SchemaSettings::default().for_serialize());
    let fields = schema.get("properties").and_then(Value::as_object);
    let fields = fields.into_iter().flatten().map(|(name, field)| {
        let kind = field.get("type").map(|kind| json!({"type": kind}));
        (name.clone(), kind.unwrap_or(json!({})))
    });
    JsonObject::from_iter([
        ("type".to_owned(), json!("object")),
        ("properties".to_owned(), Value::Object(fields.collect())),
    ])
}

fn inlined<T: JsonSchema>(mut settings: SchemaSettings) -> JsonObject {
    (settings.inline_subschemas, settings.meta_schema) = (true, None);
    let schema = settings.into_generator().into_root_schema_for::<T>();
    schema.as_object().cloned().unwrap_or_default()
}

fn shorten(schema: &mut Schema) {
    let Some(schema) = schema.as_object_mut() else {
        return;
    };
    for (key, null) in [
        ("anyOf", json!({"type": "null"})),
        ("type", json!("null")),
        ("enum", Value::Null),
    ] {
        let Some(Value::Array(choices)) = schema.get_mut(key) else {
            continue;
        };
        choices.retain(|choice| *choice != null);
        match (key, choices.clone().as_slice()) {
            ("anyOf", [Value::Object(only)]) => {
                schema.remove(key);
                schema.extend(only.clone());
            }
            ("type", [only]) => drop(schema.insert(key.to_owned(), only.clone())),
            _ => {}
        }
    }
    schema.remove("format");
    schema.retain(|key, value| key != "default" || !(value.is_null() || *value == json!([])));
    if let Some(Value::String(text)) = schema.get_mut("description") {
        *text = text.replace('\n', " ");
    }
}
