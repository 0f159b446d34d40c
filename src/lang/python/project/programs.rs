//! Gives an overlay every program that stands beside the user's interpreter, since tests look for
//! them beside `sys.executable`. Those that would start that interpreter start the overlay's.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::os::unix::fs::{OpenOptionsExt, symlink};
use std::path::Path;

use super::interpreter::Interpreter;

/// Linux before 5.1 cuts a longer first line short.
const LONGEST_SHEBANG: usize = 127;
/// How uv's relocatable scripts name the folder that they are in.
const OWN_FOLDER: &str = r#"$(dirname -- "$(realpath -- "$0")")"#;

pub fn mirror(python: &Interpreter, users_bin: &Path, bin: &Path) -> io::Result<()> {
    let [major, minor, _] = python.version;
    let mut names = vec![
        "python".into(),
        format!("python{major}").into(),
        format!("python{major}.{minor}").into(),
    ];
    names.extend(python.executable.file_name().map(ToOwned::to_owned));
    names.sort();
    names.dedup();
    for name in &names {
        symlink(&python.base_executable, bin.join(name))?;
    }
    let folders = Folders {
        users_bin,
        bin,
        interpreter: &python.executable,
    };
    for found in fs::read_dir(users_bin)?.flatten() {
        if names.contains(&found.file_name()) {
            continue;
        }
        let (theirs, ours) = (found.path(), bin.join(found.file_name()));
        match folders.stand_in(&theirs) {
            Some(script) => {
                let mut options = File::options();
                let options = options.write(true).create_new(true).mode(0o755);
                options.open(ours)?.write_all(&script)?;
            }
            None => symlink(theirs, ours)?,
        }
    }
    Ok(())
}

struct Folders<'a> {
    users_bin: &'a Path,
    bin: &'a Path,
    /// The user's.
    interpreter: &'a Path,
}

impl Folders<'_> {
    /// The script to put in place of a program, unless a link to it will do.
    fn stand_in(&self, program: &Path) -> Option<Vec<u8>> {
        if let Some(script) = read_script(program) {
            return self.python_script(&script).or_else(|| self.wrapper(script));
        }
        // Through a link, another Python would take the overlay for its environment.
        let name = program.file_name()?.to_str()?;
        let is_python = name.starts_with("python") || name.starts_with("pypy");
        let start = format!("#!/bin/sh\nexec {} \"$@\"\n", quoted(program)?);
        (is_python && program.is_file() && !self.is_interpreter(program)).then(|| start.into())
    }

    /// For a script whose first line names the user's interpreter.
    fn python_script(&self, script: &[u8]) -> Option<Vec<u8>> {
        let (first, body) = script.split_at(script.iter().position(|&byte| byte == b'\n')?);
        let line = str::from_utf8(&first[2..]).ok()?.trim();
        let (program, flags) = line.split_at(line.find([' ', '\t']).unwrap_or(line.len()));
        if !self.is_interpreter(Path::new(program)) {
            return None;
        }
        let python = self.bin.join("python");
        let mut first = format!("#!{}{flags}", python.to_str()?);
        if first.len() > LONGEST_SHEBANG || python.to_str()?.contains(char::is_whitespace) {
            // As installers do: the shell runs the second line, and to Python it is a string.
            let python = quoted(&python)?;
            first = format!("#!/bin/sh\n'''exec' {python}{flags} \"$0\" \"$@\"\n' '''");
        }
        Some([first.as_bytes(), body].concat())
    }

    /// For a shell script that starts the user's interpreter. Installers write one where the first
    /// line cannot hold the path.
    fn wrapper(&self, script: Vec<u8>) -> Option<Vec<u8>> {
        let script = String::from_utf8(script).ok()?;
        let (first, body) = script.split_once('\n')?;
        let [theirs, ours] = [self.users_bin, self.bin].map(|it| it.join("python"));
        let (theirs, ours) = (theirs.to_str()?, ours.to_str()?);
        let is_relocatable = body.starts_with("'''exec'") && body.contains(OWN_FOLDER);
        if !first.ends_with("sh") || !(is_relocatable || body.contains(theirs)) {
            return None;
        }
        Some(format!("{first}\n{}", body.replace(theirs, ours)).into())
    }

    /// By any of its names in the user's environment, whatever links lead to that.
    fn is_interpreter(&self, program: &Path) -> bool {
        let is_same = |a: &Path, b: &Path| {
            (a.canonicalize().ok()).is_some_and(|a| b.canonicalize().is_ok_and(|b| a == b))
        };
        // In an environment that was made with `--copies`, each name is a file of its own.
        let size = |file: &Path| file.metadata().map(|it| it.len()).ok();
        let is_copy = || {
            size(program) == size(self.interpreter)
                && fs::read(program).ok() == fs::read(self.interpreter).ok()
        };
        (program.parent()).is_some_and(|folder| is_same(folder, self.users_bin))
            && (is_same(program, self.interpreter) || is_copy())
    }
}

/// The whole of a regular file that starts with `#!`.
fn read_script(path: &Path) -> Option<Vec<u8>> {
    let mut file = path.is_file().then(|| File::open(path).ok())??;
    let mut bytes = vec![0; 2];
    file.read_exact(&mut bytes).ok()?;
    (bytes == b"#!" && file.read_to_end(&mut bytes).is_ok()).then_some(bytes)
}

fn quoted(path: &Path) -> Option<String> {
    Some(shlex::try_quote(path.to_str()?).ok()?.into_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// What stands in for `content` under `name`, with `@` for the user's folder.
    fn stand_in(bin: &str, name: &str, content: &str) -> Option<String> {
        let folder = tempfile::tempdir().unwrap();
        let (users_bin, shown) = (folder.path(), folder.path().to_str().unwrap());
        let interpreter = users_bin.join("python");
        for copy in [&interpreter, &users_bin.join("python3")] {
            fs::write(copy, "interpreter").unwrap();
        }
        fs::write(
            users_bin.join(name),
            content.replace("@/", &format!("{shown}/")),
        )
        .unwrap();
        let folders = Folders {
            users_bin,
            bin: Path::new(bin),
            interpreter: &interpreter,
        };
        let script = folders.stand_in(&users_bin.join(name))?;
        Some(String::from_utf8(script).unwrap().replace(shown, "@"))
    }

    #[test]
    fn a_script_gets_the_overlays_interpreter_and_keeps_its_flags() {
        let script = |bin| stand_in(bin, "tool", "#!@/python3 -E\nmain()\n").unwrap();
        assert_eq!(script("/o"), "#!/o/python -E\nmain()\n");
        assert_eq!(
            script("/o o"),
            "#!/bin/sh\n'''exec' '/o o/python' -E \"$0\" \"$@\"\n' '''\nmain()\n"
        );
    }

    #[test]
    fn another_python_is_started_by_its_own_path() {
        let script = stand_in("/o", "python2", "another").unwrap();
        assert_eq!(script, "#!/bin/sh\nexec @/python2 \"$@\"\n");
    }

    #[test]
    fn any_other_program_is_linked() {
        for content in ["\x7fELF", "#!/usr/bin/env python\n", "#!@/python2\n", ""] {
            assert_eq!(stand_in("/o", "tool", content), None);
        }
        assert_eq!(stand_in("/o", "pypy", "interpreter"), None);
    }
}
