//! Django's settings.

use std::path::Path;

use crate::lang::python::mutate::Summary;

const SETTINGS: &[&str] = &["DATABASES", "INSTALLED_APPS", "MIDDLEWARE", "ROOT_URLCONF"];

/// It sets one of Django's main settings, or it is named so and builds on a neighbour.
pub fn is_settings_module(path: &str, text: &str) -> bool {
    let sets = |line: &str| {
        let name = line.split([' ', ':', '=', '[']).next().unwrap_or_default();
        SETTINGS.contains(&name)
    };
    let inherits = || Summary::of(text).imports.iter().any(|it| it.ends_with('*'));
    let mut names = Path::new(path).iter().rev().take(2);
    names.any(|name| name.to_string_lossy().contains("settings"))
        && (text.lines().any(sets) || inherits())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_settings_module_has_both_the_name_and_the_content() {
        assert!(is_settings_module(
            "site/settings.py",
            "INSTALLED_APPS = []"
        ));
        assert!(is_settings_module(
            "settings/ci.py",
            "from .base import *  # all"
        ));
        assert!(!is_settings_module(
            "account/settings.py",
            "def view(): ..."
        ));
        assert!(!is_settings_module("tools/check.py", "DATABASES = ['a']"));
    }
}
