//! A digest of the settings and the environment that tests run under.

use std::path::Path;

use serde::Serialize;

use super::variables;
use crate::settings::Settings;
use crate::store::Key;

/// `runner` describes what runs the tests. The key stays the same if the checkout moves from
/// `root`, or the home folder does.
pub fn settings_key(settings: &Settings, runner: &impl Serialize, root: &Path) -> Key {
    let conditions = (
        env!("CARGO_PKG_VERSION"),
        runner,
        &settings.testing,
        &settings.cargo,
        &settings.services,
        &settings.disk,
        variables::stable(&settings.cache.env),
    );
    let Ok(mut text) = serde_json::to_string(&conditions) else {
        return Key::unique();
    };
    let home = dirs::home_dir().unwrap_or_default();
    for (folder, name) in [(root, "\0root"), (&home, "\0home")] {
        if folder.parent().is_some() {
            text = text.replace(&*folder.to_string_lossy(), name);
        }
    }
    Key::of(&text)
}

#[cfg(test)]
mod tests {
    use std::ffi::OsStr;
    use std::os::unix::ffi::OsStrExt;

    use super::*;

    fn key(root: &Path, change: fn(&mut Settings)) -> Key {
        let mut settings = Settings::default();
        settings.testing.working_dir = Some(root.join("api"));
        change(&mut settings);
        settings_key(&settings, &(), root)
    }

    #[test]
    fn only_settings_that_can_change_a_verdict_change_the_key() {
        let changes = |change| key(Path::new("/a"), change) != key(Path::new("/a"), |_| {});
        assert!(changes(|it| it.cargo.no_doctests = true));
        assert!(changes(|it| it.testing.skip.push("slow".into())));
        assert!(changes(|it| it.services.hooks.setup = Some("make".into())));
        assert!(changes(|it| it.disk.allow_write.push("/data".into())));
        assert!(!changes(|it| it.testing.jobs = 7));
        assert!(!changes(|it| it.cargo.packages.push("core".into())));
    }

    #[test]
    fn a_checkout_keeps_its_key_in_a_folder_of_any_name() {
        let not_utf8 = Path::new(OsStr::from_bytes(b"/caf\xe9"));
        assert_eq!(key(Path::new("/one"), |_| {}), key(not_utf8, |_| {}));
    }
}
