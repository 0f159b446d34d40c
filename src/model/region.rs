//! A place in a file: the whole of it, a class, a function, or lines of any of these.

use std::fmt;
use std::ops::RangeInclusive;
use std::str::FromStr;

use serde::Serialize;

const FORM: &str = "expected file:PATH, then any of ::class:NAME, ::func:NAME and ::lines:A-B in \
                    that order; or PATH, or PATH:A-B";

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, serde::Serialize)]
pub struct Region {
    pub path: String,
    /// Dotted when nested.
    pub class: Option<String>,
    /// Dotted when nested.
    pub function: Option<String>,
    /// Never set in the region of a mutant or of an item.
    pub lines: Option<RangeInclusive<u32>>,
}

/// A region's narrowest part.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Level {
    File,
    Class,
    Function,
    Lines,
}

impl Region {
    pub fn file(path: &str) -> Self {
        Self {
            path: path.to_owned(),
            ..Self::default()
        }
    }

    pub fn level(&self) -> Level {
        match (&self.class, &self.function, &self.lines) {
            (_, _, Some(_)) => Level::Lines,
            (_, Some(_), _) => Level::Function,
            (Some(_), _, _) => Level::Class,
            _ => Level::File,
        }
    }

    /// The name that a reader would use, such as `Inventory.take`.
    pub fn item_name(&self) -> Option<String> {
        match (&self.class, &self.function) {
            (Some(class), Some(function)) => Some(format!("{class}.{function}")),
            (class, function) => class.clone().or_else(|| function.clone()),
        }
    }

    pub fn has_name(&self) -> bool {
        self.class.is_some() || self.function.is_some()
    }

    /// Whether this is a name for `item`, whose own region is in full. Leading names and traits
    /// may be left out.
    pub fn names(&self, item: &Self) -> bool {
        let fits = |given: &Option<String>, full: Option<String>| match (given, full) {
            (Some(given), Some(full)) => {
                let mut parts = full.rsplit('.');
                let mut given = given.rsplit('.');
                given.all(|name| parts.next().is_some_and(|part| is_name_of(name, part)))
            }
            (given, full) => given.is_none() && full.is_none(),
        };
        match self.class {
            Some(_) => {
                fits(&self.class, item.class.clone()) && fits(&self.function, item.function.clone())
            }
            None => item.function.is_some() && fits(&self.function, item.item_name()),
        }
    }

    /// Whether the names alone say that `inner` is this or lies within it.
    pub fn encloses_by_name(&self, inner: &Self) -> bool {
        let Some(outer) = self.item_name() else {
            return true;
        };
        let inner = inner.item_name().unwrap_or_default();
        let mut parts = inner.split('.');
        let mut names = outer.split('.');
        names.all(|name| parts.next().is_some_and(|part| is_name_of(name, part)))
    }
}

/// `Version` is also a name of `Version@Display`.
fn is_name_of(name: &str, part: &str) -> bool {
    part == name || part.split_once('@').is_some_and(|(own, _)| own == name)
}

impl FromStr for Region {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let mut parts = text.trim().split("::").peekable();
        let first = parts.next().unwrap_or_default();
        let path = first.strip_prefix("file:").unwrap_or(first);
        let is_numeric = |text: &str| text.chars().all(|c| c.is_ascii_digit() || c == '-');
        let (path, short_lines) = match path.rsplit_once(':') {
            Some((path, lines)) if is_numeric(lines) => (path, Some(lines)),
            _ => (path, None),
        };
        let mut take = |key: &str| {
            let part = parts.next_if(|part| part.starts_with(key))?;
            Some(&part[key.len()..])
        };
        let (class, function, lines) = (take("class:"), take("func:"), take("lines:"));
        let lacks_file = ["class:", "func:", "lines:"].map(|key| first.starts_with(key));
        let is_bad_name = |name: &str| name.split('.').any(|part| part.trim().is_empty());
        if path.is_empty()
            || lacks_file.contains(&true)
            || text.contains('\0')
            || parts.next().is_some()
            || class.into_iter().chain(function).any(is_bad_name)
            || (short_lines.is_some() && class.or(function).or(lines).is_some())
        {
            return Err(FORM.to_owned());
        }
        let lines = short_lines.or(lines).map(super::lines::line_range);
        Ok(Self {
            path: path.to_owned(),
            class: class.map(str::to_owned),
            function: function.map(str::to_owned),
            lines: lines.transpose()?,
        })
    }
}

impl fmt::Display for Region {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "file:{}", self.path)?;
        if let Some(class) = &self.class {
            write!(out, "::class:{class}")?;
        }
        if let Some(function) = &self.function {
            write!(out, "::func:{function}")?;
        }
        if let Some(lines) = &self.lines {
            write!(out, "::lines:{}-{}", lines.start(), lines.end())?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_form_prints_in_full_and_has_a_level() {
        for (text, printed, level) in [
            ("a/b.py", "file:a/b.py", Level::File),
            ("a:b.py:3-9", "file:a:b.py::lines:3-9", Level::Lines),
            ("b.py:7", "file:b.py::lines:7-7", Level::Lines),
            ("file:b.py::lines:7", "file:b.py::lines:7-7", Level::Lines),
            (
                "b.rs::class:m.V@Ord",
                "file:b.rs::class:m.V@Ord",
                Level::Class,
            ),
            (
                "file:b.py::func:f.g",
                "file:b.py::func:f.g",
                Level::Function,
            ),
            (
                "file:b.py::class:A::func:f::lines:1-2",
                "file:b.py::class:A::func:f::lines:1-2",
                Level::Lines,
            ),
        ] {
            let region: Region = text.parse().unwrap();
            assert_eq!((&*region.to_string(), region.level()), (printed, level));
            assert_eq!(printed.parse(), Ok(region));
        }
    }

    #[test]
    fn malformed_regions_are_refused() {
        for text in [
            "",
            "file:",
            "func:take",
            "a.py::",
            "a.py:",
            "a.py:0",
            "a.py:9-3",
            "a.py:3::func:f",
            "a.py::take",
            "a.py::func:",
            "a.py::func:f..g",
            "a.py::func:f::class:A",
            "a.py::func:f::func:g",
            "a.py::lines:x",
        ] {
            assert!(text.parse::<Region>().is_err(), "{text}");
        }
    }
}
