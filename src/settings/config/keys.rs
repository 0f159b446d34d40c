//! Checks each key of a config file against the flag of the same name.

use std::any::TypeId;
use std::collections::HashSet;
use std::error::Error as _;
use std::ops::RangeInclusive;
use std::path::Path;
use std::time::Duration;

use clap::{Arg, ArgAction, Args, Command, FromArgMatches};
use jsonc_parser::ast::{NumberLit, ObjectProp, Value};
use jsonc_parser::common::Ranged;
use jsonc_parser::{CollectOptions, ParseOptions};

use crate::model::{Error, Result};
use crate::settings::Options;

const VERSION: u64 = 1;
/// Keys that describe the file and have no flag.
const OWN_KEYS: [&str; 2] = ["version", "$schema"];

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

pub fn read_options(path: &Path, text: &str) -> Result<Options> {
    let command = Options::augment_args(Command::new("fang")).no_binary_name(true);
    let file = File {
        path,
        text,
        command,
    };
    let entries = file.entries()?;
    // A newer file may have keys that are unknown here, so its version is the better complaint.
    for entry in entries.iter().filter(|e| e.name.as_str() == "version") {
        file.check_version(&entry.value)?;
    }
    let mut seen = HashSet::new();
    let mut flags = Vec::new();
    for entry in &entries {
        let key = entry.name.as_str();
        if !seen.insert(key) {
            let cause = format!("duplicate key `{key}`");
            return Err(file.error(entry.start(), cause, "Keep one of the two."));
        }
        if !OWN_KEYS.contains(&key) {
            flags.extend(file.flags_of(entry)?);
        }
    }
    file.parse(&flags).map_err(|error| {
        let error = error.to_string();
        let cause = error.lines().next().unwrap_or_default();
        Error::new(
            format!(
                "{}: {}",
                path.display(),
                cause.trim_start_matches("error: ")
            ),
            "Keep one of the two keys.",
        )
    })
}

struct File<'a> {
    path: &'a Path,
    text: &'a str,
    command: Command,
}

impl<'a> File<'a> {
    fn entries(&self) -> Result<Vec<ObjectProp<'a>>> {
        let parsed =
            jsonc_parser::parse_to_ast(self.text, &CollectOptions::default(), &JSON_WITH_COMMENTS);
        let parsed = parsed.map_err(|error| {
            self.error(
                error.range().start,
                format!("invalid JSON: {}", error.kind()),
                "Fix the syntax there. Keys and text take straight double quotes, and commas part the entries.",
            )
        })?;
        match parsed.value {
            None => Ok(Vec::new()),
            Some(Value::Object(object)) => Ok(object.properties),
            Some(other) => Err(self.error(
                other.start(),
                format!("expected an object, found {}", self.describe(&other)),
                r#"Write the settings as in {"min_score": 60}."#,
            )),
        }
    }

    fn check_version(&self, value: &Value) -> Result<()> {
        let number = value.as_number_lit();
        match number.and_then(|number| digits(number).parse::<u64>().ok()) {
            Some(VERSION) => Ok(()),
            Some(newer) if newer > VERSION => Err(self.error(
                value.start(),
                format!("version {newer} is newer than this fang reads (version {VERSION})"),
                "Upgrade fang.",
            )),
            _ => Err(self.error(
                value.start(),
                format!("`version` cannot be {}", self.describe(value)),
                format!(r#"Write "version": {VERSION}, or leave the key out."#),
            )),
        }
    }

    /// The flags that say what `entry` says.
    fn flags_of(&self, entry: &ObjectProp) -> Result<Vec<String>> {
        let key = entry.name.as_str();
        let option = self.command.get_arguments().find(|arg| arg.get_id() == key);
        let option = option.ok_or_else(|| self.unknown_key(entry))?;
        let values = match &entry.value {
            Value::NullKeyword(_) => &[],
            Value::Array(list) if is_list(option) => list.elements.as_slice(),
            value => std::slice::from_ref(value),
        };
        let flags = values.iter().map(|value| self.flag_of(option, value));
        flags.filter_map(Result::transpose).collect()
    }

    fn flag_of(&self, option: &Arg, value: &Value) -> Result<Option<String>> {
        let key = option.get_id().as_str();
        let name = format!("--{}", option.get_long().unwrap_or(key));
        let invalid = |expected: String| {
            self.error(
                value.start(),
                format!("`{key}` cannot be {}: {expected}", self.describe(value)),
                format!("Correct the value; `fang run --help` describes {name}."),
            )
        };
        let flag = match (Kind::of(option), value) {
            (Kind::Switch, Value::BooleanLit(on)) => return Ok(on.value.then_some(name)),
            (Kind::Number | Kind::Quantity, Value::NumberLit(number)) => {
                format!("{name}={}", digits(number))
            }
            (Kind::Text | Kind::Quantity, Value::StringLit(text)) => {
                format!("{name}={}", text.value)
            }
            (kind, _) => return Err(invalid(format!("expected {}", kind.in_words(option)))),
        };
        match self.parse(std::slice::from_ref(&flag)) {
            Ok(_) => Ok(Some(flag)),
            Err(error) => Err(invalid(expectation(option, &error))),
        }
    }

    fn parse(&self, flags: &[String]) -> std::result::Result<Options, clap::Error> {
        Options::from_arg_matches(&self.command.clone().try_get_matches_from(flags)?)
    }

    fn unknown_key(&self, entry: &ObjectProp) -> Error {
        let key = entry.name.as_str();
        let spelled = key.trim_start_matches('-').to_lowercase().replace('-', "_");
        let likeness = |known: &str| strsim::jaro_winkler(&spelled, known);
        let known = self.command.get_arguments().map(|a| a.get_id().as_str());
        let nearest = known
            .chain(OWN_KEYS)
            .max_by(|a, b| likeness(a).total_cmp(&likeness(b)));
        let next_step = match key {
            "config" | "project" => format!("Remove it; --{key} works only as a flag."),
            _ => format!(
                "The nearest key is `{}`. Keys are the flags of `fang run --help` in snake_case.",
                nearest.unwrap_or_default()
            ),
        };
        self.error(entry.start(), format!("unknown key `{key}`"), next_step)
    }

    fn describe(&self, value: &Value) -> &str {
        match value {
            Value::Object(_) => "an object",
            Value::Array(_) => "a list",
            scalar => &self.text[scalar.start()..scalar.end()],
        }
    }

    fn error(&self, offset: usize, cause: String, next_step: impl Into<String>) -> Error {
        let before = &self.text[..self.text.floor_char_boundary(offset)];
        let line = before.matches('\n').count() + 1;
        let column = before.chars().rev().take_while(|&c| c != '\n').count() + 1;
        let path = self.path.display();
        Error::new(format!("{path}:{line}:{column}: {cause}"), next_step)
    }
}

/// The JSON types that an option takes.
#[derive(Clone, Copy)]
enum Kind {
    Switch,
    Number,
    /// A bare number, or text with a unit or a range.
    Quantity,
    Text,
}

impl Kind {
    fn of(option: &Arg) -> Self {
        let parsed_type = option.get_value_parser().type_id();
        let is_one_of = |types: [TypeId; 3]| types.iter().any(|id| parsed_type == *id);
        let numbers = [
            TypeId::of::<usize>(),
            TypeId::of::<u64>(),
            TypeId::of::<f64>(),
        ];
        let quantities = [
            TypeId::of::<Duration>(),
            TypeId::of::<bytesize::ByteSize>(),
            TypeId::of::<RangeInclusive<u32>>(),
        ];
        match option.get_action() {
            ArgAction::SetTrue => Self::Switch,
            _ if is_one_of(numbers) => Self::Number,
            _ if is_one_of(quantities) => Self::Quantity,
            _ => Self::Text,
        }
    }

    fn in_words(self, option: &Arg) -> String {
        let one = match self {
            Self::Switch => "true or false, without quotes",
            Self::Number => "a number, without quotes",
            Self::Quantity => "a number or a string",
            Self::Text => "a string",
        };
        let many = if is_list(option) {
            ", or a list of them"
        } else {
            ""
        };
        format!("{one}{many}")
    }
}

/// JSON has one kind of number, and programs write a whole one as `2.0`.
fn digits<'a>(number: &NumberLit<'a>) -> &'a str {
    match number.value.split_once('.') {
        Some((whole, fraction)) if fraction.bytes().all(|digit| digit == b'0') => whole,
        _ => number.value,
    }
}

fn is_list(option: &Arg) -> bool {
    matches!(option.get_action(), ArgAction::Append)
}

/// What the flag's parser wanted instead, without clap's talk of flags.
fn expectation(option: &Arg, error: &clap::Error) -> String {
    let choices = option.get_possible_values();
    let names: Vec<_> = choices.iter().map(|choice| choice.get_name()).collect();
    match error.source() {
        _ if !names.is_empty() => format!("expected one of {}", names.join(", ")),
        Some(reason) => reason.to_string(),
        None => "expected a path".to_owned(),
    }
}
