//! What the fuzz targets in `fuzz/` call. Each must return, whatever the bytes.

pub use crate::lang::fuzz::{python, rust, test_command, typescript};

pub fn diff(bytes: &[u8]) {
    crate::scope::fuzz(bytes);
}

pub fn config(bytes: &[u8]) {
    crate::settings::Config::fuzz(bytes);
}

pub fn directive(bytes: &[u8]) {
    crate::engine::fuzz(&String::from_utf8_lossy(bytes));
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::seeded::seeded;

    const PIECES: &[&str] = &[
        "{",
        "}",
        "[",
        "]",
        "(",
        ")",
        "\"",
        "'",
        "\\",
        "\n",
        "\r",
        " ",
        "#",
        "//",
        "=",
        ":",
        ",",
        "-",
        "é",
        "\u{feff}",
        "1",
        "a",
        "fang: ignore",
        "fn f()",
        "def f():",
        "--- a",
        "+++ b",
        "@@ -1 +1 @@",
        "\"jobs\"",
        "[tool.fang]",
        "pytest",
        "uv run",
        "# coding: ",
    ];

    proptest! {
        #![proptest_config(seeded(500))]

        #[test]
        fn no_parser_panics_on_a_jumble(pieces in prop::collection::vec(prop::sample::select(PIECES), 0..12)) {
            for target in [diff, config, directive, python, rust, test_command, typescript] {
                target(pieces.concat().as_bytes());
            }
        }
    }
}
