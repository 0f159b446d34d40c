//! The files that a build directory's builds and tests rest on.

use std::fs;
use std::path::{Path, PathBuf};

use super::BuildDir;
use crate::lang::rust::discover::{Workspace, cargo_home, inputs_of, normalize};

impl BuildDir {
    /// As the user's absolute paths. A build that is up to date reads nothing, so this adds what
    /// the compiler and the build scripts noted when they last ran.
    pub fn files_read(&self, workspace: &Workspace) -> Vec<PathBuf> {
        let mut noted = Vec::new();
        for profile in entries(&self.target()) {
            for member in 0..workspace.members.len() {
                let (package, folder) = (&workspace.members[member], workspace.folder(member));
                for build in named(&profile.join("build"), &package.name) {
                    let output = fs::read_to_string(build.join("output")).unwrap_or_default();
                    let watched = output
                        .lines()
                        .filter_map(|it| it.split_once(":rerun-if-changed="));
                    noted.extend(watched.map(|(_, path)| folder.join(path)));
                }
            }
            let targets = workspace.members.iter().flat_map(|it| &it.targets);
            let crates = Vec::from_iter(targets.map(|it| it.name.replace('-', "_")));
            let is_of_a_member = |file: &PathBuf| crates.iter().any(|it| is_named(file, it));
            let lists = entries(&profile.join("deps"));
            let lists = lists.filter(|it| it.extension().is_some_and(|end| end == "d"));
            for list in lists.filter(is_of_a_member) {
                let list = fs::read_to_string(list).unwrap_or_default();
                let sources = list.lines().filter_map(|it| it.strip_suffix(':'));
                noted.extend(sources.map(|it| workspace.root.join(it.replace("\\ ", " "))));
            }
        }
        let original = |path: PathBuf| match path.strip_prefix(&self.root) {
            Ok(rest) => Some(normalize(&workspace.root.join(rest))),
            Err(_) => Some(normalize(&path)).filter(|it| !it.starts_with(self.fangs_folder())),
        };
        let of_tests = self.confinement.files_read();
        let noted = noted.into_iter().filter_map(original);
        noted
            .chain(of_tests)
            .chain(self.copy.files_read())
            .collect()
    }
}

/// Leaves out the toolchain and downloaded crates, which the key and the lock file stand for, and
/// the sources of members that only share the build with this one.
pub fn relevant_reads(
    mut reads: Vec<PathBuf>,
    workspace: &Workspace,
    member: usize,
) -> Vec<PathBuf> {
    let inputs = inputs_of(workspace, &workspace.testers_of(member));
    let folders = Vec::from_iter((0..workspace.members.len()).map(|it| workspace.folder(it)));
    let is_anothers_source = |file: &Path| {
        file.extension().is_some_and(|it| it == "rs")
            && folders.iter().any(|it| file.starts_with(it))
            && !inputs.iter().any(|it| file.starts_with(it))
    };
    let rustup_home = std::env::var_os("RUSTUP_HOME").map(PathBuf::from);
    let rustup_home = rustup_home.or_else(|| Some(dirs::home_dir()?.join(".rustup")));
    let mut installations = Vec::from_iter(cargo_home().into_iter().chain(rustup_home));
    installations.retain(|it| !workspace.root.starts_with(it));
    reads.retain(|it| {
        !is_anothers_source(it) && !installations.iter().any(|own| it.starts_with(own))
    });
    reads
}

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let listing = fs::read_dir(folder).into_iter().flatten().flatten();
    listing.map(|it| it.path())
}

fn named<'a>(folder: &Path, name: &'a str) -> impl Iterator<Item = PathBuf> + use<'a> {
    entries(folder).filter(move |it| is_named(it, name))
}

/// Cargo puts a hash after each name.
fn is_named(path: &Path, name: &str) -> bool {
    let file = path
        .file_name()
        .and_then(|it| it.to_str()?.rsplit_once('-'));
    file.is_some_and(|(own, _hash)| own == name)
}
