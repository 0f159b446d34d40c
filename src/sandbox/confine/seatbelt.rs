//! Confinement to a fixed list of folders on macOS.

use std::ffi::OsString;
use std::path::PathBuf;

use crate::sandbox::{Launch, Stop};

const PROGRAM: &str = "/usr/bin/sandbox-exec";

/// It fails inside another sandbox.
pub fn is_available() -> bool {
    let trial = Launch::new(PROGRAM).args(&wrapper(&[])[1..]).arg("true");
    cfg!(target_os = "macos")
        && trial
            .run(None, &Stop::default())
            .is_ok_and(|it| it.succeeded())
}

/// Paths go in as parameters, so that none needs quoting. The closing `env` lets the caller give
/// back the `DYLD_*` variables, which macOS takes away from its own programs.
pub fn wrapper(writable: &[PathBuf]) -> Vec<OsString> {
    let mut words = vec![OsString::from(PROGRAM)];
    let mut profile =
        r#"(version 1) (allow default) (deny file-write*) (allow file-write* (subpath "/dev")"#
            .to_owned();
    for (number, path) in writable.iter().enumerate() {
        let mut parameter = OsString::from(format!("PLACE{number}="));
        parameter.push(path);
        words.extend(["-D".into(), parameter]);
        profile += &format!(r#" (subpath (param "PLACE{number}"))"#);
    }
    words.extend(["-p".into(), (profile + ")").into(), "/usr/bin/env".into()]);
    words
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_path_never_enters_the_profile() {
        let words = super::wrapper(&["/a \"b\")".into()]);
        assert_eq!(words[1..4], ["-D", "PLACE0=/a \"b\")", "-p"]);
        let profile = words[4].to_str().unwrap();
        assert!(profile.ends_with(r#"(subpath "/dev") (subpath (param "PLACE0")))"#));
    }
}
