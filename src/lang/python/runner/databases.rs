//! The Django test databases of one run. `runtime/_fang/database_names.py` announces each through
//! a pipe before it is made, so that what it takes to drop one is never written to a disk.

mod ledger;

use std::collections::BTreeMap;
use std::ffi::CString;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use crate::lang::Context;
use crate::model::{IoContext, Result};
use crate::sandbox::{Launch, Scratch, Stop};
use ledger::Ledger;

const DROP: &str = include_str!("../runtime/drop_databases.py");
const DROP_LIMIT: Duration = Duration::from_secs(60);
const PIPE: &str = "pipe";
const LAST_LINE: &str = "end";

pub struct Databases {
    /// Holds templates, and the pipe.
    folder: PathBuf,
    /// Unlike any other run's, also from another machine on the same server.
    prefix: String,
    /// The pipe and its reader. A file system without pipes fails only a suite with a server.
    listener: Option<(File, JoinHandle<Announced>)>,
}

struct Announced {
    ledger: Ledger,
    /// For each server, the input of `drop_databases.py`. It holds passwords.
    access: BTreeMap<String, String>,
}

impl Databases {
    pub fn new(scratch: &Scratch) -> Result<Self> {
        let token = blake3::hash(scratch.path().as_os_str().as_encoded_bytes()).to_hex();
        let prefix = format!("test_fang_{}", &token[..10]);
        let folder = scratch.empty_folder("databases")?;
        let start = |pipe: File| {
            let (input, folder, ledger) = (pipe.try_clone()?, folder.clone(), Ledger::new(&prefix));
            let reader = thread::Builder::new().spawn(move || listen(input, &folder, ledger))?;
            Ok((pipe, reader))
        };
        let listener = open_pipe(&folder.join(PIPE)).ok().map(start).transpose();
        Ok(Self {
            listener: listener.or_cannot("listen to a pipe in", &folder)?,
            folder,
            prefix,
        })
    }

    /// The folder, how the names of all databases start, and the worker's number.
    pub fn of_worker(&self, worker: usize) -> (&Path, &str, usize) {
        (&self.folder, &self.prefix, worker)
    }

    pub fn are_in_use(&self) -> bool {
        let mut files = fs::read_dir(&self.folder).into_iter().flatten().flatten();
        files.any(|file| file.file_name() != PIPE)
    }

    /// Also drops what killed runs have left on the same servers. No test may be running. This
    /// also follows an interrupt.
    pub fn drop_all(&mut self, python: &Path, context: &Context) {
        let announced = self.listener.take().and_then(|(mut pipe, reader)| {
            write!(pipe, "\n{LAST_LINE}\n").ok()?;
            reader.join().ok()
        });
        let Some(Announced { ledger, access }) = announced.filter(|it| !it.access.is_empty())
        else {
            return;
        };
        let mut left = Vec::new();
        for mut ledger in [ledger].into_iter().chain(Ledger::of_ended_runs()) {
            for (server, access) in &access {
                let names = ledger.names_on(server);
                let dropped = self.drop_some(&names, access, python);
                for name in names {
                    match dropped.lines().any(|line| line == name) {
                        true => ledger.strike(server, &name),
                        false => left.push(name),
                    }
                }
            }
        }
        if !left.is_empty() {
            context.notice(format!(
                "fang could not drop these test databases, and will try again after its next run: {}.",
                left.join(", ")
            ));
        }
    }

    /// The names that are gone, one a line.
    fn drop_some(&self, names: &[String], access: &str, python: &Path) -> String {
        if names.is_empty() {
            return String::new();
        }
        let launch = Launch::new(python).args(["-B", "-c", DROP]).args(names);
        let launch = launch.cwd(&self.folder).input(access.into());
        let finished = launch.run(Some(DROP_LIMIT), &Stop::default());
        String::from_utf8_lossy(&finished.map(|it| it.stdout).unwrap_or_default()).into_owned()
    }
}

/// Open for writing too, so that it does not end each time that a test process closes it.
fn open_pipe(path: &Path) -> io::Result<File> {
    let name = CString::new(path.as_os_str().as_bytes())?;
    // SAFETY: `name` ends in a NUL byte, and outlives the call.
    if unsafe { libc::mkfifo(name.as_ptr(), 0o600) } != 0 {
        return Err(io::Error::last_os_error());
    }
    File::options().read(true).write(true).open(path)
}

/// Reads lines of `SERVER NAME ACCESS`, and answers each with a file.
fn listen(pipe: File, folder: &Path, mut ledger: Ledger) -> Announced {
    let mut accesses = BTreeMap::new();
    let lines = BufReader::new(pipe).split(b'\n').map_while(io::Result::ok);
    for line in lines.take_while(|line| line != LAST_LINE.as_bytes()) {
        let line = String::from_utf8_lossy(&line);
        // A line without its closing tab is that of a test that was killed as it wrote.
        let words = line.strip_suffix('\t').unwrap_or_default().splitn(3, ' ');
        if let [server, name, access] = Vec::from_iter(words)[..]
            && ledger.add(server, name)
        {
            accesses.insert(server.to_owned(), access.to_owned());
            // Without it the test stops with a message, and makes no database.
            let _ = File::create(folder.join(format!("{name}.noted")));
        }
    }
    Announced {
        ledger,
        access: accesses,
    }
}
