//! Maps a tool's paths to the project's files. No path leads to a read outside the project.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use crate::lang::{self, Context};
use crate::model::{Encoding, Item, Source};
use crate::sandbox::Stop;
use crate::settings::Settings;
use crate::tools::formats::Results;
use crate::tools::stacks;

/// Where a path from another machine is cut if no file here fits it.
const SOURCE_FOLDERS: [&str; 3] = ["src", "lib", "app"];

pub struct Project<'a> {
    pub settings: &'a Settings,
    pub stop: &'a Stop,
    /// The project's files by their names.
    listing: OnceLock<HashMap<String, Vec<String>>>,
}

/// A path in the report's form, and whether the project has that file.
pub type Resolved = (String, bool);

impl<'a> Project<'a> {
    pub fn new(settings: &'a Settings, stop: &'a Stop) -> Self {
        Self {
            settings,
            stop,
            listing: OnceLock::new(),
        }
    }

    /// `near` is the folder of the results, at or below the one in which the tool ran.
    pub fn resolve(&self, path: &str, results: &Results, near: Option<&Path>) -> Resolved {
        let project = &self.settings.project;
        let path = path.replace('\\', "/");
        if let Some(own) = Some(Path::new(&path))
            .filter(|it| it.is_absolute())
            .and_then(|it| self.own(it))
        {
            return (own, true);
        }
        let root = results
            .root
            .as_ref()
            .map(|root| root.replace('\\', "/").trim_end_matches('/').to_owned() + "/");
        let path = root
            .as_ref()
            .and_then(|root| path.strip_prefix(root))
            .unwrap_or(&path);
        let near = results
            .folder
            .as_deref()
            .or(near)
            .filter(|it| it.starts_with(project));
        let near = near.unwrap_or(project);
        let in_folders = |path: &str| {
            let mut folders = near.ancestors().take_while(|it| it.starts_with(project));
            folders.find_map(|folder| self.own(&folder.join(path)))
        };
        let mut parts = Vec::from_iter(path.split('/'));
        let has_drive = parts[0].len() == 2 && parts[0].ends_with(':');
        let is_absolute = parts[0].is_empty() || has_drive;
        let leaves = is_absolute || parts.contains(&"..");
        parts.drain(..usize::from(is_absolute));
        parts.retain(|part| !matches!(*part, "" | "." | ".."));
        let found = match is_absolute {
            true => (0..parts.len()).find_map(|cut| in_folders(&parts[cut..].join("/"))),
            false if results.lacks_source_roots => self.search(path, near),
            false => {
                // The end of the tool's own folder tells packages with like files apart.
                let root = root.as_deref().unwrap_or_default();
                let starts = root.match_indices('/').map(|(slash, _)| slash + 1);
                let mut paths = starts
                    .map(|start| format!("{}{path}", &root[start..]))
                    .chain([path.to_owned()]);
                paths
                    .find_map(|path| in_folders(&path))
                    .or_else(|| self.only_one(path))
            }
        };
        let cut = parts
            .iter()
            .rposition(|part| leaves && SOURCE_FOLDERS.contains(part));
        found.map_or_else(
            || (parts[cut.unwrap_or(0)..].join("/"), false),
            |own| (own, true),
        )
    }

    /// The name of a regular file that lies in the project once its links are followed.
    pub fn own(&self, path: &Path) -> Option<String> {
        let real = path.canonicalize().ok()?;
        let relative = real.strip_prefix(&self.settings.project).ok()?.to_str()?;
        real.is_file().then(|| relative.to_owned())
    }

    /// The project's files with the same name as `path`.
    fn named_like(&self, path: &str) -> &[String] {
        let listing = self.listing.get_or_init(|| {
            let mut listing = HashMap::<_, Vec<_>>::new();
            for path in stacks::own_files(self.settings, self.stop).unwrap_or_default() {
                listing
                    .entry(file_name(&path).to_owned())
                    .or_default()
                    .push(path);
            }
            listing
        });
        listing.get(file_name(path)).map_or(&[], Vec::as_slice)
    }

    /// The file whose path ends in `tail`, unless there are several.
    fn only_one(&self, tail: &str) -> Option<String> {
        let mut fitting = self
            .named_like(tail)
            .iter()
            .filter(|it| Path::new(it).ends_with(tail));
        let only = fitting.next().filter(|_| fitting.next().is_none())?;
        self.own(&self.settings.project.join(only))
    }

    /// A file whose path ends in `tail`. Of several, the one nearest to the results wins.
    fn search(&self, tail: &str, near: &Path) -> Option<String> {
        let named = |tail| self.named_like(tail);
        let package = tail
            .strip_suffix(".py")
            .map(|module| format!("{module}/__init__.py"));
        let tails = [Some(tail), package.as_deref()].into_iter().flatten();
        let fitting = tails.flat_map(|tail| {
            named(tail)
                .iter()
                .filter(move |it| Path::new(it).ends_with(tail))
        });
        let best = fitting.min_by_key(|path| {
            let absolute: PathBuf = self.settings.project.join(path);
            let shared = absolute
                .iter()
                .zip(near)
                .take_while(|(a, b)| a == b)
                .count();
            let is_test = path.split('/').any(|part| matches!(part, "test" | "tests"));
            (std::cmp::Reverse(shared), is_test, path.len())
        });
        // A Kotlin file need not lie in its package's folder.
        let only = named(tail)
            .first()
            .filter(|_| tail.ends_with(".kt") && named(tail).len() == 1);
        self.own(&self.settings.project.join(best.or(only)?))
    }

    /// `path` must be one that `resolve` has found.
    pub fn read(&self, path: &str) -> Option<Source> {
        let root = self.settings.project.clone();
        let context = Context::new(self.settings, root, self.stop.clone(), &|_| {});
        let bytes = context.read_source(path).ok()?;
        match lang::of(path) {
            Some(language) => language.decode(path, &bytes).ok(),
            None => Source::decode(path, &bytes, Encoding::utf8_of(&bytes))
                .or_else(|| Source::decode(path, &bytes, Encoding::Latin1)),
        }
    }
}

/// `None` unless fang parses the language, and this source.
pub fn outline(source: &Source) -> Option<Vec<Item>> {
    lang::of(&source.path)?.outline(source).ok()
}

fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}
