//! A file that may hold results, read whole and within a limit.

use std::collections::HashMap;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde::de::{DeserializeOwned, IgnoredAny};

use super::Reading;
use crate::model::{Error, IoContext, Result};

const LARGEST_MIB: u64 = 256;
const SQLITE: &[u8] = b"SQLite format 3\0";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    /// One object.
    Json,
    Text,
    Database,
    Folder,
}

pub struct Input {
    /// As messages show it.
    pub name: String,
    /// Absolute. `None` for what a program printed.
    pub path: Option<PathBuf>,
    /// The file that standard input was redirected from.
    pub redirected: Option<PathBuf>,
    content: Content,
}

enum Content {
    Json(String, HashMap<String, IgnoredAny>),
    Text(String),
    Database(Vec<u8>),
    Folder,
}

impl Input {
    pub fn open(path: &Path, name: &str) -> Result<Self> {
        let shown = Path::new(name);
        let file = File::open(path).or_cannot("read", shown)?;
        let found = file.metadata().or_cannot("read", shown)?;
        let input = match found.is_dir() {
            true => Self {
                name: name.to_owned(),
                path: None,
                redirected: None,
                content: Content::Folder,
            },
            false if found.len() > LARGEST_MIB << 20 => return Err(oversized(name)),
            false => Self::read(file, name)?,
        };
        let path = Some(path.to_owned());
        Ok(Self { path, ..input })
    }

    pub fn read(stream: impl Read, name: &str) -> Result<Self> {
        let mut bytes = Vec::new();
        let read = stream.take((LARGEST_MIB << 20) + 1).read_to_end(&mut bytes);
        if read.or_cannot("read", Path::new(name))? as u64 > LARGEST_MIB << 20 {
            return Err(oversized(name));
        }
        let content = Content::of(bytes).map_err(|cause| {
            Error::new(
                format!("{name} {cause}"),
                "Let the tool finish its run, and pass its file as it wrote it.",
            )
        })?;
        Ok(Self {
            name: name.to_owned(),
            path: None,
            redirected: None,
            content,
        })
    }

    /// The file whose modification time dates these results. `None` for a pipe.
    pub fn file(&self) -> Option<&PathBuf> {
        let path = self.path.as_ref().or(self.redirected.as_ref());
        path.filter(|path| path.is_file() || path.is_dir())
    }

    pub fn shape(&self) -> Shape {
        match self.content {
            Content::Json(..) => Shape::Json,
            Content::Text(_) => Shape::Text,
            Content::Database(_) => Shape::Database,
            Content::Folder => Shape::Folder,
        }
    }

    pub fn has_key(&self, key: &str) -> bool {
        matches!(&self.content, Content::Json(_, keys) if keys.contains_key(key))
    }

    pub fn holds(&self, mark: &str) -> bool {
        match &self.content {
            Content::Database(bytes) => bytes.windows(mark.len()).any(|it| it == mark.as_bytes()),
            _ => self.text().contains(mark),
        }
    }

    pub fn text(&self) -> &str {
        match &self.content {
            Content::Json(text, _) | Content::Text(text) => text,
            Content::Database(_) | Content::Folder => "",
        }
    }

    pub fn bytes(&self) -> &[u8] {
        match &self.content {
            Content::Database(bytes) => bytes,
            _ => self.text().as_bytes(),
        }
    }

    /// A log, without its colour codes.
    pub fn plain_text(&self) -> String {
        anstream::adapter::strip_str(self.text()).to_string()
    }

    pub fn json<T: DeserializeOwned>(&self) -> Reading<T> {
        serde_json::from_str(self.text()).map_err(|error| error.to_string())
    }
}

impl Content {
    fn of(bytes: Vec<u8>) -> Reading<Self> {
        if bytes.starts_with(SQLITE) {
            return Ok(Self::Database(bytes));
        }
        // A byte order mark overrules UTF-8, and PowerShell redirects into UTF-16.
        let (text, _, is_malformed) = encoding_rs::UTF_8.decode(&bytes);
        match text.trim_start().chars().next() {
            None => Err("is empty".to_owned()),
            Some('{' | '[' | '<') if is_malformed => Err("is not valid UTF-8".to_owned()),
            Some('{') => match serde_json::from_str(&text) {
                Ok(keys) => Ok(Self::Json(without_lone_surrogates(&text), keys)),
                Err(error) if error.is_eof() => Err(format!("is truncated: {error}")),
                Err(error) => Err(format!("is not valid JSON: {error}")),
            },
            Some(_) => Ok(Self::Text(text.into_owned())),
        }
    }
}

/// JavaScript writes half of a character as an escape, as in a test's name, and Rust's text cannot hold it.
fn without_lone_surrogates(json: &str) -> String {
    static ESCAPE: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = r"\\\\|\\u[dD][89abAB]..\\u[dD][c-fC-F]..|(\\u[dD][89a-fA-F]..)";
        Regex::new(pattern).expect("the pattern is valid")
    });
    let mend = |it: &Captures| it.get(1).map_or(&it[0], |_| r"\ufffd").to_owned();
    ESCAPE.replace_all(json, mend).into_owned()
}

fn oversized(name: &str) -> Error {
    Error::new(
        format!("{name} is larger than the limit of {LARGEST_MIB} MiB"),
        "Run the tool on parts of the project, and import their files together.",
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn half_of_a_character_is_read_as_a_replacement() {
        let json = br#"{"a": "\ud800 \udc00\ud83d\ude00 \\ud800"}"#;
        let read: HashMap<String, String> = Input::read(&json[..], "r").unwrap().json().unwrap();
        assert_eq!(read["a"], "\u{fffd} \u{fffd}😀 \\ud800");
    }
}
