//! The Django test databases of one run. `runtime/_fang/databases.py` makes them.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::lang::Context;
use crate::model::Result;
use crate::sandbox::{Launch, Scratch, Stop};

const DROP: &str = include_str!("../runtime/drop_databases.py");
const DROP_LIMIT: Duration = Duration::from_secs(60);

pub struct Databases {
    /// Holds templates, and a note of each database on a server.
    folder: PathBuf,
    /// Unlike any other run's, also from another machine on the same server.
    prefix: String,
}

impl Databases {
    pub fn new(scratch: &Scratch) -> Result<Self> {
        let token = blake3::hash(scratch.path().as_os_str().as_encoded_bytes()).to_hex();
        Ok(Self {
            folder: scratch.empty_folder("databases")?,
            prefix: format!("test_fang_{}", &token[..10]),
        })
    }

    /// The folder, how the names of all databases start, and the worker's number.
    pub fn of_worker(&self, worker: usize) -> (&Path, &str, usize) {
        (&self.folder, &self.prefix, worker)
    }

    pub fn are_in_use(&self) -> bool {
        fs::read_dir(&self.folder).is_ok_and(|mut files| files.next().is_some())
    }

    /// No test may be running. This also follows an interrupt.
    pub fn drop_all(&self, python: &Path, context: &Context) {
        let files = fs::read_dir(&self.folder).into_iter().flatten().flatten();
        let notes = files.map(|file| file.path());
        for note in notes.filter(|path| path.extension().is_some_and(|end| end == "json")) {
            let launch = Launch::new(python).args(["-B", "-c", DROP]).arg(note);
            let finished = launch
                .cwd(&self.folder)
                .run(Some(DROP_LIMIT), &Stop::default());
            if !finished.is_ok_and(|it| it.succeeded()) {
                return context.notice(format!(
                    "fang could not drop its test databases. Drop those whose names start with {}.",
                    self.prefix
                ));
            }
        }
    }
}
