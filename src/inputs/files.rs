//! The files that a package's verdicts rest on: the content of those that its tests read, and the
//! names of those that they could have found.

use std::collections::{BTreeSet, HashSet};
use std::ffi::OsStr;
use std::fs::{self, File};
use std::os::fd::AsFd;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use blake3::Hasher;
use rayon::prelude::*;

use super::digest::{Digester, add};
use super::variables;
use crate::lang::LANGUAGES;
use crate::sandbox::{Snapshot, WritePolicy};
use crate::settings::Settings;
use crate::store::{Inputs, Key};

/// The state of the machine, which differs between any two runs or hosts.
const SYSTEM_STATE: &[&str] = &[
    "/dev",
    "/etc/group",
    "/etc/hostname",
    "/etc/hosts",
    "/etc/ld.so.cache",
    "/etc/machine-id",
    "/etc/passwd",
    "/etc/resolv.conf",
    "/proc",
    "/sys",
];
/// Adding or removing such a file counts only where the tests read others of its kind.
const PROSE: &[&str] = &["adoc", "markdown", "md", "rst"];
/// A larger file is data, and is not searched for the names of variables.
const LARGEST_SEARCHED_FILE: u64 = 1 << 20;

/// The project as it is now.
pub struct Files {
    pub snapshot: Arc<Snapshot>,
    pub digester: Digester,
    home: PathBuf,
    /// The files that fang writes, relative to the root.
    outputs: HashSet<PathBuf>,
    /// The folders that have a manifest.
    packages: HashSet<PathBuf>,
}

impl Files {
    /// `outputs` are relative to the project folder.
    pub fn new<'a>(
        snapshot: Arc<Snapshot>,
        digester: Digester,
        outputs: impl Iterator<Item = &'a PathBuf>,
    ) -> Self {
        let (root, project) = (snapshot.root(), snapshot.root().join(snapshot.project()));
        let in_root = |it: &PathBuf| Some(project.join(it).strip_prefix(root).ok()?.to_owned());
        let manifests = snapshot.files().filter(|it| is_manifest(it));
        Self {
            home: dirs::home_dir().unwrap_or_default(),
            outputs: outputs.filter_map(in_root).collect(),
            packages: manifests
                .filter_map(Path::parent)
                .map(Path::to_owned)
                .collect(),
            snapshot,
            digester,
        }
    }

    /// Turns the absolute paths that tests have read into inputs that hold in another checkout.
    pub fn inputs(&self, reads: &[PathBuf]) -> Inputs {
        let root = self.snapshot.root();
        let portable = |path: &PathBuf| match path.strip_prefix(root) {
            // JSON cannot hold this name, so every file of the project counts.
            Ok(file) if file.to_str().is_none() => Some(PathBuf::new()),
            Ok(file) if path != root && self.snapshot.is_folder(file) => None,
            Ok(file) => Some(file.to_owned()),
            Err(_) if SYSTEM_STATE.iter().any(|it| path.starts_with(it)) => None,
            Err(_) => Some(match path.strip_prefix(&self.home) {
                Ok(rest) => Path::new("~").join(rest),
                Err(_) => path.clone(),
            }),
        };
        let files = BTreeSet::from_iter(reads.iter().filter_map(portable));
        let mut inputs = Inputs {
            files,
            ..Inputs::default()
        };
        let search = |file: &Path| {
            let file = root.join(file);
            let is_small = file
                .metadata()
                .is_ok_and(|it| it.len() <= LARGEST_SEARCHED_FILE);
            let text = is_small.then(|| fs::read(file).ok()).flatten();
            variables::named_in(&text.unwrap_or_default())
        };
        inputs.variables = self
            .in_project(&inputs)
            .into_par_iter()
            .flat_map(search)
            .collect();
        inputs
    }

    /// Those of the inputs that copies hold, relative to the root.
    pub fn in_project<'a>(&'a self, inputs: &'a Inputs) -> Vec<&'a Path> {
        let mut files = self.listed(inputs);
        files.retain(|it| self.snapshot.copies(&self.absolute(it)));
        files
    }

    /// The inputs that copies do not hold, as absolute paths.
    pub fn elsewhere(&self, inputs: &Inputs) -> Vec<PathBuf> {
        let files = self.listed(inputs).into_iter().map(|it| self.absolute(it));
        files.filter(|it| !self.snapshot.copies(it)).collect()
    }

    /// One of the inputs that something other than the tests has changed during this run.
    pub fn changed_meanwhile(&self, inputs: &Inputs, writes: &WritePolicy) -> Option<PathBuf> {
        let in_project = self.in_project(inputs).into_iter();
        let edited = in_project.filter(|it| self.snapshot.has_changed(it));
        let edited = edited.map(|it| self.absolute(it));
        let mut edited = edited.filter(|it| !writes.has_let_write(it));
        let mut elsewhere = self.elsewhere(inputs).into_iter();
        (edited.next()).or_else(|| elsewhere.find(|it| writes.has_changed_meanwhile(it)))
    }

    /// Changes with anything that the tests could notice. `folders` hold the tests and the code
    /// that they use, and are absolute.
    pub fn digest(&self, inputs: &Inputs, folders: &[PathBuf]) -> Key {
        let (root, mut hasher) = (self.snapshot.root(), Hasher::new());
        let files = self.listed(inputs);
        let contents: Vec<_> = files
            .par_iter()
            .map(|it| self.digester.of(&self.absolute(it)))
            .collect();
        for (file, content) in files.iter().zip(contents) {
            add(&mut hasher, file.as_os_str().as_encoded_bytes());
            hasher.update(content.as_bytes());
        }
        // A test can list a folder, or ask whether a file exists, without reading anything.
        let read = self.in_project(inputs);
        let mut folders = HashSet::from_iter(folders.iter().flat_map(|it| it.strip_prefix(root)));
        let holders = read.iter().filter(|it| !is_manifest(it));
        let holders =
            holders.filter_map(|file| file.ancestors().find(|it| self.packages.contains(*it)));
        folders.extend(holders.filter(|it| *it != Path::new("")));
        let kinds_read = HashSet::<&OsStr>::from_iter(read.iter().filter_map(|it| it.extension()));
        let is_unread_prose = |file: &Path| {
            is_prose(file) && file.extension().is_some_and(|it| !kinds_read.contains(it))
        };
        let counts = |file: &&Path| {
            is_near(file, &folders, &self.packages)
                && !is_unread_prose(file)
                && !self.is_output(file)
        };
        for file in self.snapshot.files().filter(counts) {
            add(&mut hasher, file.as_os_str().as_encoded_bytes());
        }
        for link in self.snapshot.links().filter(counts) {
            hasher.update(self.digester.of_link(&root.join(link), root).as_bytes());
        }
        let values = inputs.variables.iter().map(|it| (it, std::env::var_os(it)));
        Key::of(&(Key::from(hasher.finalize()), Vec::from_iter(values)))
    }

    fn is_output(&self, file: &Path) -> bool {
        self.outputs.contains(file)
    }

    fn listed<'a>(&'a self, inputs: &'a Inputs) -> Vec<&'a Path> {
        let mut files = BTreeSet::from_iter(inputs.files.iter().map(PathBuf::as_path));
        if files.remove(Path::new("")) {
            files.extend(self.snapshot.files());
        }
        files.into_iter().filter(|it| !self.is_output(it)).collect()
    }

    fn absolute(&self, file: &Path) -> PathBuf {
        match file.strip_prefix("~") {
            Ok(rest) => self.home.join(rest),
            Err(_) => self.snapshot.root().join(file),
        }
    }
}

fn is_prose(file: &Path) -> bool {
    file.extension()
        .is_some_and(|end| PROSE.iter().any(|it| end == *it))
}

fn is_manifest(file: &Path) -> bool {
    let mut names = LANGUAGES.iter().flat_map(|language| language.manifests());
    (file.file_name()).is_some_and(|own| names.any(|name| own == *name))
}

/// Whether a file is in one of `folders`, or shared: in no package that stands beside them.
fn is_near(file: &Path, folders: &HashSet<&Path>, packages: &HashSet<PathBuf>) -> bool {
    let is_beside = |package: &Path| !folders.iter().any(|folder| folder.starts_with(package));
    file.ancestors().any(|above| folders.contains(above))
        || !(file.ancestors()).any(|above| packages.contains(above) && is_beside(above))
}

/// The files that were asked for, and any that standard output or error is redirected to,
/// relative to the project folder.
pub fn outputs(snapshot: &Snapshot, settings: &Settings) -> BTreeSet<PathBuf> {
    let streams = [
        std::io::stdout().as_fd().try_clone_to_owned(),
        std::io::stderr().as_fd().try_clone_to_owned(),
    ];
    let streams = streams
        .into_iter()
        .filter_map(|stream| File::from(stream.ok()?).metadata().ok());
    let streams: Vec<_> = streams.filter(|it| it.is_file()).collect();
    let files = streams.iter().flat_map(|it| snapshot.paths_of(it));
    let outputs = files.chain(settings.outputs.iter().cloned());
    let outputs = outputs.filter(|output| output.starts_with(snapshot.root()));
    let relative = |it: PathBuf| it.strip_prefix(&settings.project).unwrap_or(&it).to_owned();
    outputs.map(relative).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn own_and_shared_files_count_and_other_packages_do_not() {
        let packages = HashSet::from(["", "api", "api/plugin", "web"].map(PathBuf::from));
        let own = HashSet::from([Path::new("api")]);
        let counts = |file: &str| is_near(Path::new(file), &own, &packages);
        for file in [
            "api/app.py",
            "api/plugin/x.py",
            "uv.lock",
            "data/rates.json",
        ] {
            assert!(counts(file), "{file}");
        }
        assert!(!counts("web/app.py"));
    }
}
