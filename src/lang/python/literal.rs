//! Text as Python literals in printable ASCII, which every source encoding can hold.

use std::fmt::Write;

pub fn string(text: &str) -> String {
    let mut literal = String::from('"');
    for c in text.chars() {
        if c == ' ' || (c.is_ascii_graphic() && !"\"\\".contains(c)) {
            literal.push(c);
        } else {
            let _ = write!(literal, "\\U{:08x}", u32::from(c));
        }
    }
    literal + "\""
}

pub fn list(texts: impl Iterator<Item = impl AsRef<str>>) -> String {
    let strings: Vec<_> = texts.map(|text| string(text.as_ref())).collect();
    format!("[{}]", strings.join(", "))
}

#[cfg(test)]
mod tests {
    #[test]
    fn quotes_breaks_and_other_scripts_are_escaped() {
        assert_eq!(
            super::list(["a b", "é\"\n"].iter()),
            r#"["a b", "\U000000e9\U00000022\U0000000a"]"#
        );
    }
}
