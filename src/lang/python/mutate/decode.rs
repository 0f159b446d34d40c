//! Reads a file's bytes as Python does: UTF-8, unless a coding line says otherwise.

use super::Unparsable;
use crate::lang::text::text_of;
use crate::model::{Encoding, Source};

pub fn decode(path: &str, bytes: &[u8]) -> Result<Source, Unparsable> {
    let utf8 = Encoding::utf8_of(bytes);
    let Some((line, name)) = coding_line(&text_of(bytes)) else {
        return Source::decode(path, bytes, utf8).ok_or_else(|| Unparsable {
            line: first_line_outside_utf8(bytes),
            reason: "not valid UTF-8; save it as UTF-8 or add a coding line".into(),
        });
    };
    let refuse = |problem: &str| Unparsable {
        line: Some(line),
        reason: format!("its coding line says `{name}`, {problem}; save it as UTF-8"),
    };
    let encoding = match encoding_named(&name) {
        Some(Encoding::Utf8) => utf8,
        _ if utf8 == Encoding::Utf8WithBom => {
            return Err(refuse("but it starts with a UTF-8 byte order mark"));
        }
        Some(encoding) => encoding,
        // Edits are ASCII too, so the code page makes no difference.
        None if bytes.is_ascii() => Encoding::Utf8,
        None => return Err(refuse("which fang cannot read")),
    };
    Source::decode(path, bytes, encoding).ok_or_else(|| refuse("which its bytes do not fit"))
}

fn first_line_outside_utf8(bytes: &[u8]) -> Option<u32> {
    let mut lines = (1..).zip(bytes.split(|&byte| byte == b'\n'));
    let (number, _) = lines.find(|(_, line)| str::from_utf8(line).is_err())?;
    Some(number)
}

/// PEP 263: a comment on line 1, or on line 2 if line 1 holds no code.
fn coding_line(text: &str) -> Option<(u32, String)> {
    for (number, line) in (1..=2).zip(text.lines().map(str::trim_ascii)) {
        if !line.is_empty() && !line.starts_with('#') {
            return None;
        }
        let mut names = line.split("coding").skip(1).filter_map(|rest| {
            let rest = rest
                .strip_prefix([':', '='])?
                .trim_start_matches([' ', '\t']);
            let ends_name = |c: char| !c.is_ascii_alphanumeric() && !"-_.".contains(c);
            rest.split(ends_name).next().filter(|name| !name.is_empty())
        });
        if let Some(name) = names.next() {
            return Some((number, name.to_owned()));
        }
    }
    None
}

fn encoding_named(name: &str) -> Option<Encoding> {
    let name = name.to_ascii_lowercase().replace('_', "-");
    // Python allows any suffix on these, for the sake of Emacs's `utf-8-unix`.
    let is_a = |family: &str| name == family || name.starts_with(&format!("{family}-"));
    if is_a("utf-8") {
        return Some(Encoding::Utf8);
    }
    if ["latin-1", "iso-8859-1", "iso-latin-1"]
        .into_iter()
        .any(is_a)
    {
        return Some(Encoding::Latin1);
    }
    let compact = name.replace('-', "");
    let label = match compact.as_str() {
        "utf8" | "utf" | "u8" | "cp65001" => return Some(Encoding::Utf8),
        "latin1" | "latin" | "l1" | "iso88591" | "8859" | "cp819" | "ibm819" => {
            return Some(Encoding::Latin1);
        }
        // The web's labels would let these hold any byte.
        "ascii" | "usascii" => return None,
        "shiftjis" | "sjis" | "cp932" | "932" | "mskanji" => "shift_jis",
        "eucjp" | "ujis" => "euc-jp",
        "euckr" | "cp949" | "949" | "ms949" | "uhc" => "euc-kr",
        "cp936" | "936" | "ms936" | "euccn" => "gbk",
        "cp950" | "950" | "ms950" | "big5tw" => "big5",
        "cp874" => "windows-874",
        "latin7" => "iso-8859-13",
        "latin8" => "iso-8859-14",
        "latin9" => "iso-8859-15",
        "latin10" | "iso885916" => "iso-8859-16",
        "macroman" => "macintosh",
        "maccyrillic" => "x-mac-cyrillic",
        number if number.parse::<u16>().is_ok() => &format!("cp{number}"),
        _ => &name,
    };
    encoding_rs::Encoding::for_label(label.as_bytes())
        .filter(|encoding| encoding.is_ascii_compatible())
        .map(Encoding::Legacy)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn last_line(bytes: &[u8]) -> String {
        let source = decode("m.py", bytes).unwrap();
        source.text.lines().last().unwrap().to_owned()
    }

    fn refusal(bytes: &[u8]) -> (Option<u32>, String) {
        let refusal = decode("m.py", bytes).unwrap_err();
        (refusal.line, refusal.reason)
    }

    #[test]
    fn coding_lines_are_read_with_pythons_aliases() {
        assert_eq!(last_line(b"# -*- coding: Latin_1 -*-\n\xFA\x80"), "ú\u{80}");
        assert_eq!(last_line(b"#!python\r\n# coding=cp1252\r\n\x80"), "€");
        assert_eq!(last_line(b"\n# vim: fileencoding=sjis\n\x93\xFA"), "日");
        assert_eq!(last_line(b"# coding: iso8859_15\n\xA4"), "€");
        assert_eq!(last_line(b"# coding: 1252\n\x80"), "€");
        assert_eq!(last_line(b"# coding: koi8_r\n\xC1"), "а");
        assert_eq!(last_line(b"# coding: utf-8-unix\n\xC3\xA9"), "é");
        assert_eq!(last_line(b"# coding: cp437\nx"), "x");
    }

    #[test]
    fn a_byte_order_mark_is_not_part_of_the_text() {
        assert_eq!(last_line(b"\xEF\xBB\xBFx"), "x");
        assert_eq!(last_line(b"\xEF\xBB\xBF# coding: utf8\nx"), "x");
    }

    #[test]
    fn a_coding_line_after_code_is_only_a_comment() {
        let (line, reason) = refusal(b"x = 1\n# coding: latin-1\n'\xFA'");
        assert_eq!(line, Some(3));
        assert!(reason.starts_with("not valid UTF-8"), "{reason}");
    }

    #[test]
    fn a_coding_line_that_cannot_be_followed_is_named() {
        for (bytes, problem) in [
            (
                &b"# coding: cp437\n'\x81'"[..],
                "`cp437`, which fang cannot",
            ),
            (b"# coding: utf-8\n'\x81'", "its bytes do not fit"),
            (b"\xEF\xBB\xBF# coding: latin-1\n", "byte order mark"),
        ] {
            let (line, reason) = refusal(bytes);
            assert_eq!(line, Some(1));
            assert!(reason.contains(problem), "{reason}");
        }
    }
}
