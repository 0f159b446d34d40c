//! Feeds arbitrary bytes to each language's readers.

use super::{python, rust, typescript};

pub fn python(bytes: &[u8]) {
    python::properties::check(bytes);
}

pub fn rust(bytes: &[u8]) {
    rust::properties::check(bytes);
}

pub fn typescript(bytes: &[u8]) {
    typescript::properties::check(bytes);
}

pub fn test_command(bytes: &[u8]) {
    python::properties::read_command(&String::from_utf8_lossy(bytes));
}
