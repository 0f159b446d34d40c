//! What the paths in flags and in the config are relative to.

use std::path::{Component, Path, PathBuf};

use crate::model::{Error, IoContext, Region, Result};

#[derive(Clone, Debug)]
pub struct Folders {
    /// Absolute, with links resolved.
    pub project: PathBuf,
    /// Where fang was started. Absolute, with links resolved.
    pub current: PathBuf,
}

/// Where a value was written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    Flag,
    Config,
}

enum Location {
    /// Relative to the project, with `/`.
    Inside(String),
    Outside,
    Missing,
}

impl Folders {
    pub fn new(project: &Path, current: &Path) -> Result<Self> {
        let current = current.canonicalize().or_cannot("open", current)?;
        let folder = current.join(project).canonicalize();
        let folder = folder.or_cannot("open the project folder", project)?;
        if !folder.is_dir() {
            let file = project.display();
            return Err(Error::new(
                format!("{file} is a file, not a project folder"),
                format!("To mutate that file, run from the project folder with --paths {file}."),
            ));
        }
        Ok(Self {
            project: folder,
            current,
        })
    }

    /// `path` as the user would type it.
    pub fn shortened<'a>(&self, path: &'a Path) -> &'a Path {
        path.strip_prefix(&self.current).unwrap_or(path)
    }

    /// Links stay as they are: a virtual environment's interpreter is one.
    pub(super) fn absolute(&self, path: &Path, origin: Origin) -> PathBuf {
        let base = match origin {
            Origin::Flag => &self.current,
            Origin::Config => &self.project,
        };
        let joined = base.join(path);
        std::path::absolute(&joined).unwrap_or(joined)
    }

    /// Absolute, with the home folder in place of a leading `~`, which no shell expands in a config.
    pub(super) fn expanded(&self, path: &Path, origin: Origin) -> Result<PathBuf> {
        let Ok(rest) = path.strip_prefix("~") else {
            return Ok(self.absolute(path, origin));
        };
        let home = dirs::home_dir().ok_or_else(|| {
            Error::new(
                format!("there is no home folder for {}", path.display()),
                "Set HOME, or give an absolute path.",
            )
        })?;
        Ok(self.absolute(&home.join(rest), origin))
    }

    /// A value of `paths`, relative to the project.
    pub(super) fn source_path(&self, value: &str, origin: Origin) -> Result<String> {
        match self.locate(value, origin) {
            Location::Inside(path) => Ok(path),
            Location::Outside => Err(self.outside("paths", value, origin)),
            Location::Missing => Err(Error::new(
                format!(
                    "{} names `{value}`, which does not exist in {}",
                    origin.spell("paths"),
                    self.project.display()
                ),
                "Name one file or folder in each value, relative to the project folder and without wildcards.",
            )),
        }
    }

    /// The same region, with its path relative to the project. Its file need not exist: a report
    /// carries its own sources, and whoever looks for the file can suggest another.
    pub fn region(&self, region: &Region) -> Result<Region> {
        self.region_from(region, Origin::Flag)
    }

    pub(super) fn region_from(&self, region: &Region, origin: Origin) -> Result<Region> {
        let value = &region.path;
        let path = match self.locate(value, origin) {
            Location::Inside(path) => Some(path),
            Location::Outside => None,
            Location::Missing => self.relative(&self.absolute(Path::new(value), Origin::Config)),
        };
        // A link must not lead out, since the file is read.
        let stays_inside = |path: &String| {
            let absolute = self.project.join(path);
            let real = absolute.ancestors().find_map(|it| it.canonicalize().ok());
            real.is_some_and(|real| real.starts_with(&self.project))
        };
        let path = path.filter(stays_inside).ok_or_else(|| {
            Error::new(
                format!(
                    "`{value}` is outside the project {}",
                    self.project.display()
                ),
                "Name a file inside it, relative to the project folder.",
            )
        })?;
        Ok(Region {
            path,
            ..region.clone()
        })
    }

    /// A value of `tests`. What names no file is an id, which only the test runner can judge.
    pub(super) fn test_path(&self, value: &str, origin: Origin) -> Result<String> {
        let (path, id) = value.split_at(value.find("::").unwrap_or(value.len()));
        match self.locate(path, origin) {
            Location::Inside(path) if path.is_empty() => Ok(format!(".{id}")),
            Location::Inside(path) => Ok(path + id),
            Location::Outside => Err(self.outside("tests", value, origin)),
            Location::Missing => Ok(value.to_owned()),
        }
    }

    fn locate(&self, value: &str, origin: Origin) -> Location {
        let candidates = [Origin::Config, origin].map(|base| self.absolute(Path::new(value), base));
        let existing: Vec<_> = candidates.iter().filter(|path| path.exists()).collect();
        match existing.iter().find_map(|path| self.relative(path)) {
            Some(path) => Location::Inside(path),
            None if existing.is_empty() => Location::Missing,
            None => Location::Outside,
        }
    }

    fn relative(&self, path: &Path) -> Option<String> {
        let inside = |path: &Path| {
            let rest = path.strip_prefix(&self.project).ok()?;
            let names = rest.components().map(|part| match part {
                Component::Normal(name) => name.to_str(),
                _ => None,
            });
            Some(names.collect::<Option<Vec<_>>>()?.join("/"))
        };
        let resolved = path.canonicalize().ok();
        resolved
            .and_then(|path| inside(&path))
            .or_else(|| inside(path))
    }

    fn outside(&self, key: &str, value: &str, origin: Origin) -> Error {
        Error::new(
            format!(
                "{} names `{value}`, which is outside the project {}",
                origin.spell(key),
                self.project.display()
            ),
            "Name a path inside the project, or choose another project with --project.",
        )
    }
}

impl Origin {
    /// An option's name as it is written there.
    pub fn spell(self, key: &str) -> String {
        match self {
            Self::Flag => format!("--{key}"),
            Self::Config => format!("`{key}` in the config"),
        }
    }
}
