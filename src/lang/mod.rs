//! The one seam between languages.

mod python;
mod rust;
