//! Makes every Python process of a worker import the copy in place of the user's project.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use super::interpreter::Interpreter;
use super::overlay;
use crate::lang::python::literal;
use crate::model::{IoContext, Result};
use crate::sandbox::{ProjectCopy, Snapshot};

const REDIRECT: &str = include_str!("../runtime/start_up/_fang_redirect.py");
const SITECUSTOMIZE: &str = include_str!("../runtime/start_up/sitecustomize.py");

/// How the interpreter comes by the project's modules. All paths are the user's.
#[derive(Debug)]
pub struct Imports {
    root: PathBuf,
    /// Folders whose modules a regular install has duplicated.
    installed: BTreeSet<PathBuf>,
    /// A `src` folder, which works even where nothing has put it on the import path.
    fallbacks: Vec<PathBuf>,
    /// The interpreter may find the project by itself, from any folder.
    needs_overlay: bool,
}

/// What one worker's processes start with.
pub struct Redirection {
    /// For the front of `PYTHONPATH`.
    pub start_up: PathBuf,
    /// The interpreter for the tests' child processes, where it is not the user's.
    pub overlay: Option<PathBuf>,
}

impl Imports {
    /// `sources` are absolute.
    pub fn of(sources: &[PathBuf], python: &Interpreter, snapshot: &Snapshot) -> Self {
        let installed: BTreeSet<_> = sources
            .iter()
            .filter_map(|source| installed_from(source, python))
            .collect();
        let fallbacks = sources.iter().filter_map(|source| {
            let mut folders = source.ancestors().skip(1);
            folders.find(|folder| folder.ends_with("src") && snapshot.copies(folder))
        });
        let is_on_path = python.search_path.iter().any(|root| snapshot.copies(root));
        Self {
            root: snapshot.root().to_owned(),
            needs_overlay: is_on_path || python.has_import_hooks || !installed.is_empty(),
            installed,
            fallbacks: Vec::from_iter(BTreeSet::from_iter(fallbacks.map(Path::to_owned))),
        }
    }

    /// `folder` is for this worker alone.
    pub fn create(
        &self,
        python: &Interpreter,
        copy: &ProjectCopy,
        folder: &Path,
    ) -> Result<Redirection> {
        let text = |path: &Path| path.to_string_lossy().into_owned();
        let in_copy = |folder: &PathBuf| text(&copy.counterpart(folder));
        let call = format!(
            "install({}, {}, {}, {}, {})",
            literal::string(&text(&self.root)),
            literal::string(&text(copy.root())),
            literal::list(python.site_folders.iter().map(|site| text(site))),
            literal::list(self.installed.iter().map(in_copy)),
            literal::list(self.fallbacks.iter().map(in_copy)),
        );
        let (start_up, environment) = (folder.join("start-up"), folder.join("environment"));
        let create = || {
            fs::create_dir_all(&start_up)?;
            fs::write(
                start_up.join("_fang_redirect.py"),
                format!("{REDIRECT}\n{call}\n"),
            )?;
            fs::write(start_up.join("sitecustomize.py"), SITECUSTOMIZE)?;
            match self.needs_overlay {
                true => overlay::create(&environment, python, &start_up),
                false => Ok(()),
            }
        };
        create().or_cannot("create", folder)?;
        Ok(Redirection {
            overlay: self.needs_overlay.then(|| environment.join("bin/python")),
            start_up,
        })
    }
}

/// The folder from which `source` was installed as a file of its own, if it was.
fn installed_from(source: &Path, python: &Interpreter) -> Option<PathBuf> {
    let is_root = |folder: &&Path| {
        let is_project = super::layout::MANIFESTS
            .iter()
            .any(|name| folder.join(name).exists());
        (is_project || folder.ends_with("src")) && !folder.join("__init__.py").exists()
    };
    let root = source.ancestors().skip(1).find(is_root)?;
    let relative = source.strip_prefix(root).ok()?;
    // A new file has no twin yet, but its package has.
    let package = relative
        .iter()
        .next()
        .map(|top| Path::new(top).join("__init__.py"));
    let twins = package.filter(|package| root.join(package).exists());
    let twins = Vec::from_iter(twins.into_iter().chain([relative.to_owned()]));
    let holds_twin = |site: &PathBuf| twins.iter().any(|twin| site.join(twin).exists());
    python
        .site_folders
        .iter()
        .any(holds_twin)
        .then(|| root.to_owned())
}
