//! What a tool may use of the call that it serves.

use crate::engine::Emit;
use crate::model::{Error, Region, Result};
use crate::sandbox::Stop;
use crate::settings::{self, Config, Folders, Options, Presentation, Settings};

pub struct Project {
    /// Paths in arguments start at the project, wherever the server was started.
    pub folders: Folders,
    /// Asked on every call, since the files may change while the server lives.
    pub config: Box<dyn Fn() -> Result<Config> + Send + Sync>,
}

pub struct Call<'a> {
    pub project: &'a Project,
    pub stop: Stop,
    pub emit: Emit<'a>,
}

impl Call<'_> {
    /// `options` hold the call's arguments, which win over the config as flags do.
    pub fn settings(&self, mut options: Options) -> Result<(Settings, Presentation)> {
        // This narrows nothing. It keeps the config's scope from applying, which could be a diff on
        // standard input.
        options.scope.all = true;
        let config = (self.project.config)()?.without(&["shard".to_owned()])?;
        settings::resolve(&options, &config, &self.project.folders)
    }

    /// Refuses a path outside the project.
    pub fn region(&self, text: &str) -> Result<Region> {
        let region = argument("region", text, str::parse)?;
        self.project.folders.region(&region)
    }

    /// Refuses a path outside the project.
    pub fn path(&self, path: &str) -> Result<String> {
        let file = Region::file(&argument("path", path, settings::text)?);
        Ok(self.project.folders.region(&file)?.path)
    }

    /// Each goes to a test runner's command line, so it must name a file or folder of the project.
    pub fn tests(&self, tests: &[String]) -> Result<Vec<String>> {
        let test = |test: &String| {
            let test = argument("tests", test, settings::text)?;
            let (path, id) = test.split_at(test.find("::").unwrap_or(test.len()));
            let path = self.path(path)?;
            let is_plain = settings::is_plain_test_path(&self.project.folders.project, &path);
            argument("tests", &test, |_| match (is_plain, &*path) {
                (true, "") => Ok(format!(".{id}")),
                (true, _) => Ok(format!("{path}{id}")),
                (false, _) => Err("expected a test file or folder of the project".to_owned()),
            })
        };
        tests.iter().map(test).collect()
    }
}

/// Reads an argument with the parser of the flag that it stands for.
pub fn argument<T>(
    name: &str,
    value: &str,
    parse: impl Fn(&str) -> std::result::Result<T, String>,
) -> Result<T> {
    parse(value).map_err(|expected| {
        Error::new(
            format!("`{name}` cannot be {value:?}: {expected}"),
            "Correct the argument, and call again.",
        )
    })
}
