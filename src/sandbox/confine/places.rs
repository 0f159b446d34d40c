//! The shared folders that a fixed list opens, where nothing shows which ones the suite needs.

use std::path::{Path, PathBuf};

use super::mechanism::Reach;
use crate::sandbox::paths::{self, real_path};

const SHARED_TEMP_FOLDERS: &[&str] = &["/tmp", "/var/tmp"];

/// None of them holds the project, or a visible entry of the user's home.
pub fn within(reach: Reach, project: &Path) -> Vec<PathBuf> {
    let temp = SHARED_TEMP_FOLDERS.iter().map(PathBuf::from);
    let shared = temp.chain([std::env::temp_dir()]).chain(dirs::cache_dir());
    let mut places = Vec::from_iter(shared.map(|it| real_path(&it)));
    match reach {
        Reach::OwnFolders => return Vec::new(),
        Reach::TempAndCaches => {}
        Reach::AllButProjectAndDocuments => places.push("/".into()),
    }
    let home = dirs::home_dir().map(|it| real_path(&it));
    let documents = home.iter().flat_map(|home| entries(home));
    let is_visible = |it: &PathBuf| !it.file_name().is_some_and(starts_with_dot);
    let protected = Vec::from_iter(documents.filter(is_visible).chain([project.to_owned()]));
    places
        .into_iter()
        .flat_map(|it| all_but(it, &protected))
        .collect()
}

fn starts_with_dot(name: &std::ffi::OsStr) -> bool {
    name.as_encoded_bytes().starts_with(b".")
}

/// Without links, since a rule for one would hold for its target.
fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    paths::entries(folder)
        .map(|it| it.path())
        .filter(|it| !it.is_symlink())
}

/// The largest parts of `place` that hold nothing of `protected`.
fn all_but(place: PathBuf, protected: &[PathBuf]) -> Vec<PathBuf> {
    if protected.iter().any(|it| place.starts_with(it)) {
        Vec::new()
    } else if protected.iter().any(|it| it.starts_with(&place)) {
        Vec::from_iter(entries(&place).flat_map(|it| all_but(it, protected)))
    } else {
        vec![place]
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn a_shared_folder_is_allowed_around_what_is_protected_in_it() {
        let temp = tempfile::tempdir().unwrap();
        let path = |name: &str| temp.path().join(name);
        for folder in ["logs", "work/project/src", "work/other"] {
            fs::create_dir_all(path(folder)).unwrap();
        }
        std::os::unix::fs::symlink(path("work/project"), path("link")).unwrap();
        let mut places = all_but(temp.path().to_owned(), &[path("work/project")]);
        places.sort();
        assert_eq!(places, [path("logs"), path("work/other")]);
    }
}
