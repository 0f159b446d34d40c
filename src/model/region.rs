//! The named place in a file where a mutant lives.

use std::fmt;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Region {
    pub path: String,
    /// Dotted when nested.
    pub class: Option<String>,
    /// Dotted when nested.
    pub function: Option<String>,
}

impl Region {
    /// The name that a reader would use, such as `Inventory.take`.
    pub fn item_name(&self) -> Option<String> {
        match (&self.class, &self.function) {
            (Some(class), Some(function)) => Some(format!("{class}.{function}")),
            (class, function) => class.clone().or_else(|| function.clone()),
        }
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
        Ok(())
    }
}
