//! Checks each key of a config file against the flag of the same name.

use std::any::TypeId;
use std::collections::HashSet;
use std::error::Error as _;
use std::ops::RangeInclusive;
use std::path::Path;
use std::time::Duration;

use clap::error::{ContextKind, ContextValue};
use clap::{Arg, ArgAction, Args, Command, FromArgMatches};

use super::Setting;
use super::tree::{KeyValue, Node, SyntaxError, Value};
use crate::credentials::MASK;
use crate::model::{Error, Result};
use crate::settings::{Options, values};

pub const VERSION: u64 = 1;
/// Keys that describe the file and have no flag.
const OWN_KEYS: [&str; 2] = ["version", "$schema"];

/// The key that also takes an object.
pub const VARIABLES: &str = "env";

/// Their values may hold a secret, and in one that is not valid no pattern can find it.
const PRIVATE_KEYS: &[&str] = &[
    "cache_env",
    "cargo_arg",
    "env",
    "test_arg",
    "test_command",
    "worker_setup",
    "worker_teardown",
];

/// Keeps a complaint about the flag of such a key from quoting its value.
pub fn without_private_value(mut error: clap::Error) -> clap::Error {
    let flag = error.get(ContextKind::InvalidArg).map(ToString::to_string);
    let key = flag.and_then(|flag| key(flag.split(' ').next()?).ok());
    let value = error
        .get(ContextKind::InvalidValue)
        .map(ToString::to_string);
    if key.is_some_and(|key| PRIVATE_KEYS.contains(&&*key))
        && value.is_some_and(|it| !it.is_empty())
    {
        error.insert(ContextKind::InvalidValue, ContextValue::String(MASK.into()));
    }
    error
}

pub fn command() -> Command {
    Options::augment_args(Command::new("fang")).no_binary_name(true)
}

/// A key, spelled as in the config or as its flag.
pub fn key(value: &str) -> std::result::Result<String, String> {
    let key = value.trim().trim_start_matches('-').replace('-', "_");
    let is_known = command().get_arguments().any(|arg| arg.get_id() == &key);
    is_known
        .then_some(key)
        .ok_or_else(|| "expected a key of the config, such as min_score".into())
}

/// `origin` names the files that the flags came from.
pub fn options(flags: &[String], origin: &str) -> Result<Options> {
    parse(command(), flags).map_err(|error| {
        let error = error.to_string();
        let cause = error.lines().next().unwrap_or_default();
        Error::new(
            format!("{origin}: {}", cause.trim_start_matches("error: ")),
            "Keep one of the two keys.",
        )
    })
}

fn parse(command: Command, flags: &[String]) -> std::result::Result<Options, clap::Error> {
    Options::from_arg_matches(&command.try_get_matches_from(flags)?)
}

pub struct File<'a> {
    path: &'a Path,
    text: &'a str,
    command: Command,
}

impl<'a> File<'a> {
    pub fn new(path: &'a Path, text: &'a str) -> Self {
        let command = command();
        Self {
            path,
            text,
            command,
        }
    }

    pub fn syntax_error(&self, error: SyntaxError) -> Error {
        self.error(error.offset, error.cause, error.next_step)
    }

    /// Each key of `table` that is set.
    pub fn flags(&self, table: &Node) -> Result<Vec<(String, Setting)>> {
        let Value::Table(entries) = &table.value else {
            return Err(self.error(
                table.span.start,
                format!("expected an object, found {}", self.describe(table)),
                r#"Write the settings as in {"min_score": 60}, or as a table in TOML."#,
            ));
        };
        // A newer file may have keys that are unknown here, so its version is the better complaint.
        if let Some(version) = table.find("version") {
            self.check_version(version)?;
        }
        let mut seen = HashSet::new();
        let mut keys = Vec::new();
        for entry in entries {
            let key = entry.key.as_str();
            if !seen.insert(key) {
                let cause = format!("duplicate key `{key}`");
                return Err(self.error(entry.offset, cause, "Keep one of the two."));
            }
            if !OWN_KEYS.contains(&key)
                && let Some(flags) = self.flags_of(entry)?
            {
                let (file, (line, _)) = (self.path.to_owned(), self.position(entry.offset));
                keys.push((key.to_owned(), Setting { flags, file, line }));
            }
        }
        Ok(keys)
    }

    fn check_version(&self, node: &Node) -> Result<()> {
        let version = match &node.value {
            Value::Number(number) => number.parse::<u64>().ok(),
            _ => None,
        };
        match version {
            Some(VERSION) => Ok(()),
            Some(newer) if newer > VERSION => Err(self.error(
                node.span.start,
                format!("version {newer} is newer than this fang reads (version {VERSION})"),
                "Upgrade fang.",
            )),
            _ => Err(self.error(
                node.span.start,
                format!("`version` cannot be {}", self.describe(node)),
                format!("Set it to {VERSION}, or leave the key out."),
            )),
        }
    }

    /// `None` for a key that is left unset.
    fn flags_of(&self, entry: &KeyValue) -> Result<Option<Vec<String>>> {
        let key = entry.key.as_str();
        let option = self.command.get_arguments().find(|arg| arg.get_id() == key);
        let option = option.ok_or_else(|| self.unknown_key(entry))?;
        let nodes = match &entry.node.value {
            Value::Null => return Ok(None),
            Value::Table(pairs) if key == VARIABLES => {
                let flags = pairs.iter().map(|pair| self.variable(pair));
                return flags.collect::<Result<_>>().map(Some);
            }
            Value::List(list) if is_list(option) => list.as_slice(),
            _ => std::slice::from_ref(&entry.node),
        };
        let flags = nodes.iter().map(|node| self.flag_of(option, node));
        flags
            .filter_map(Result::transpose)
            .collect::<Result<_>>()
            .map(Some)
    }

    fn variable(&self, pair: &KeyValue) -> Result<String> {
        match &pair.node.value {
            Value::Text(value) | Value::Number(value)
                if values::variable_name(&pair.key).is_ok() && !value.contains('\0') =>
            {
                Ok(format!("--{VARIABLES}={}={value}", pair.key))
            }
            _ => Err(self.error(
                pair.offset,
                format!(
                    "the variable `{}` cannot be {}",
                    pair.key.split_inclusive('=').next().unwrap_or_default(),
                    self.describe_for(VARIABLES, &pair.node)
                ),
                "Give each variable a name without `=`, and a string without NUL.",
            )),
        }
    }

    fn flag_of(&self, option: &Arg, node: &Node) -> Result<Option<String>> {
        let key = option.get_id().as_str();
        let name = format!("--{}", option.get_long().unwrap_or(key));
        let invalid = |expected: String| {
            self.error(
                node.span.start,
                format!(
                    "`{key}` cannot be {}: {expected}",
                    self.describe_for(key, node)
                ),
                format!("Correct the value; `fang run --help` describes {name}."),
            )
        };
        let flag = match (Kind::of(option), &node.value) {
            (Kind::Switch, Value::Switch(on)) => return Ok(on.then_some(name)),
            (Kind::Number | Kind::Quantity, Value::Number(text))
            | (Kind::Text | Kind::Quantity, Value::Text(text)) => format!("{name}={text}"),
            (kind, _) => return Err(invalid(format!("expected {}", kind.in_words(option)))),
        };
        match parse(self.command.clone(), std::slice::from_ref(&flag)) {
            Ok(_) => Ok(Some(flag)),
            Err(error) => Err(invalid(expectation(option, &error))),
        }
    }

    fn unknown_key(&self, entry: &KeyValue) -> Error {
        let key = entry.key.as_str();
        let spelled = key.trim_start_matches('-').to_lowercase().replace('-', "_");
        let likeness = |known: &str| strsim::jaro_winkler(&spelled, known);
        let known = self.command.get_arguments().map(|a| a.get_id().as_str());
        let nearest = known
            .chain(OWN_KEYS)
            .max_by(|a, b| likeness(a).total_cmp(&likeness(b)));
        let next_step = match key {
            "base_config" | "config" | "project" | "unset" => format!(
                "Remove it; --{} works only as a flag.",
                key.replace('_', "-")
            ),
            _ => format!(
                "The nearest key is `{}`. Keys are the flags of `fang run --help` in snake_case.",
                nearest.unwrap_or_default()
            ),
        };
        self.error(entry.offset, format!("unknown key `{key}`"), next_step)
    }

    fn describe_for(&self, key: &str, node: &Node) -> &str {
        match node.value {
            Value::Text(_) if PRIVATE_KEYS.contains(&key) => "this string",
            Value::Number(_) if PRIVATE_KEYS.contains(&key) => "this number",
            _ => self.describe(node),
        }
    }

    fn describe(&self, node: &Node) -> &str {
        match node.value {
            Value::Table(_) => "an object",
            Value::List(_) => "a list",
            _ => &self.text[node.span.clone()],
        }
    }

    /// Line and column.
    fn position(&self, offset: usize) -> (u32, usize) {
        let before = &self.text[..self.text.floor_char_boundary(offset)];
        let column = before.chars().rev().take_while(|&c| c != '\n').count() + 1;
        (before.matches('\n').count() as u32 + 1, column)
    }

    fn error(&self, offset: usize, cause: String, next_step: impl Into<String>) -> Error {
        let (line, column) = self.position(offset);
        let path = self.path.display();
        Error::new(format!("{path}:{line}:{column}: {cause}"), next_step)
    }
}

/// The JSON types that an option takes.
#[derive(Clone, Copy)]
pub enum Kind {
    Switch,
    Number,
    /// A bare number, or text with a unit or a range.
    Quantity,
    Text,
}

impl Kind {
    pub fn of(option: &Arg) -> Self {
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

pub fn is_list(option: &Arg) -> bool {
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
