//! The settings in a JSON or TOML text, in one form that remembers where each was written.

use std::ops::Range;

use jsonc_parser::ast::Value as Json;
use jsonc_parser::common::Ranged;
use jsonc_parser::{CollectOptions, ParseOptions};
use toml::Spanned;
use toml::de::{DeTable, DeValue};

const JSON_WITH_COMMENTS: ParseOptions = ParseOptions {
    allow_comments: true,
    allow_trailing_commas: true,
    allow_loose_object_property_names: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

pub struct KeyValue {
    pub key: String,
    pub offset: usize,
    pub node: Node,
}

pub struct Node {
    pub span: Range<usize>,
    pub value: Value,
}

pub enum Value {
    Null,
    Switch(bool),
    Number(String),
    Text(String),
    List(Vec<Node>),
    Table(Vec<KeyValue>),
    Date,
}

pub struct SyntaxError {
    pub offset: usize,
    pub cause: String,
    pub next_step: &'static str,
}

/// `None` for a text without a value.
pub fn json(text: &str) -> Result<Option<Node>, SyntaxError> {
    match jsonc_parser::parse_to_ast(text, &CollectOptions::default(), &JSON_WITH_COMMENTS) {
        Ok(parsed) => Ok(parsed.value.as_ref().map(from_json)),
        Err(error) => Err(SyntaxError {
            offset: error.range().start,
            cause: format!("invalid JSON: {}", error.kind()),
            next_step: "Fix the syntax there. Keys and text take straight double quotes, and commas part the entries.",
        }),
    }
}

pub fn toml(text: &str) -> Result<Node, SyntaxError> {
    match DeTable::parse(text) {
        Ok(table) => Ok(Node {
            span: table.span(),
            value: from_table(table.get_ref()),
        }),
        Err(error) => Err(SyntaxError {
            offset: error.span().map_or(0, |span| span.start),
            cause: format!("invalid TOML: {}", error.message()),
            next_step: "Fix the syntax there.",
        }),
    }
}

impl Node {
    /// What a dotted name such as `tool.fang` stands for.
    pub fn find(&self, name: &str) -> Option<&Self> {
        name.split('.')
            .try_fold(self, |node, key| match &node.value {
                Value::Table(entries) => Some(&entries.iter().find(|entry| entry.key == key)?.node),
                _ => None,
            })
    }
}

fn from_json(json: &Json) -> Node {
    let value = match json {
        Json::NullKeyword(_) => Value::Null,
        Json::BooleanLit(on) => Value::Switch(on.value),
        Json::NumberLit(number) => Value::Number(digits(number.value)),
        Json::StringLit(text) => Value::Text(text.value.to_string()),
        Json::Array(list) => Value::List(list.elements.iter().map(from_json).collect()),
        Json::Object(object) => {
            let entries = object.properties.iter().map(|property| KeyValue {
                key: property.name.as_str().to_owned(),
                offset: property.start(),
                node: from_json(&property.value),
            });
            Value::Table(entries.collect())
        }
    };
    let span = json.start()..json.end();
    Node { span, value }
}

fn from_toml(toml: &Spanned<DeValue>) -> Node {
    let value = match toml.get_ref() {
        DeValue::Boolean(on) => Value::Switch(*on),
        DeValue::Integer(number) => Value::Number(number.to_string()),
        DeValue::Float(number) => Value::Number(digits(number.as_str())),
        DeValue::String(text) => Value::Text(text.to_string()),
        DeValue::Array(list) => Value::List(list.iter().map(from_toml).collect()),
        DeValue::Table(table) => from_table(table),
        DeValue::Datetime(_) => Value::Date,
    };
    let span = toml.span();
    Node { span, value }
}

/// The tools that share these files spell their keys with hyphens, so fang's may be too.
fn from_table(table: &DeTable) -> Value {
    let entries = table.iter().map(|(key, value)| KeyValue {
        key: key.get_ref().replace('-', "_"),
        offset: key.span().start,
        node: from_toml(value),
    });
    Value::Table(entries.collect())
}

/// JSON has one kind of number, and programs write a whole one as `2.0`.
fn digits(number: &str) -> String {
    match number.split_once('.') {
        Some((whole, fraction)) if fraction.bytes().all(|digit| digit == b'0') => whole.to_owned(),
        _ => number.to_owned(),
    }
}
