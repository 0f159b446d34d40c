//! A file that the user asked for: checked before the run, and never left half written.

use std::fs::{self, File, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use rustix::fs::Access;
use tempfile::NamedTempFile;

use crate::model::{Error, IoContext, Result};

#[derive(Debug)]
pub enum OutputFile {
    /// Replaced in one step. Links are resolved, so that they stay links.
    Regular(PathBuf),
    /// A device, a pipe or an inherited descriptor, which can only be written to.
    Stream(PathBuf),
}

impl OutputFile {
    /// Creates the folders above the absolute `path`, and leaves the file itself as it is.
    pub fn check(path: &Path) -> Result<Self> {
        if path.is_dir() || path.to_string_lossy().ends_with('/') {
            return Err(Error::new(
                format!("cannot write {}: it is a folder", path.display()),
                format!("Name a file, such as {}.", path.join("report").display()),
            ));
        }
        Self::probe(path).or_cannot("write", path)
    }

    pub fn write(&self, text: &str) -> Result<()> {
        match self {
            Self::Regular(path) => replace(path, text).or_cannot("write", path),
            Self::Stream(path) => match append(path, text) {
                Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
                written => written.or_cannot("write", path),
            },
        }
    }

    fn probe(path: &Path) -> io::Result<Self> {
        let mut target = path.to_owned();
        if path.exists() {
            rustix::fs::access(path, Access::WRITE_OK)?;
            let descriptors = ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc"];
            if !path.is_file() || descriptors.iter().any(|folder| path.starts_with(folder)) {
                return Ok(Self::Stream(target));
            }
            target = path.canonicalize()?;
        }
        fs::create_dir_all(folder_of(&target))?;
        draft_beside(&target)?;
        Ok(Self::Regular(target))
    }
}

fn replace(path: &Path, text: &str) -> io::Result<()> {
    let mut draft = draft_beside(path)?;
    if let Ok(existing) = path.metadata() {
        draft.as_file().set_permissions(existing.permissions())?;
    }
    draft.write_all(text.as_bytes())?;
    draft.persist(path)?;
    Ok(())
}

fn append(path: &Path, text: &str) -> io::Result<()> {
    File::options()
        .append(true)
        .open(path)?
        .write_all(text.as_bytes())
}

/// As readable as any new file, where a temporary one would be private.
fn draft_beside(path: &Path) -> io::Result<NamedTempFile> {
    let draft = tempfile::Builder::new()
        .permissions(Permissions::from_mode(0o666))
        .tempfile_in(folder_of(path));
    // The full error names the draft, which the user has never heard of.
    draft.map_err(|error| error.kind().into())
}

fn folder_of(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}

#[cfg(test)]
mod tests {
    use std::os::fd::AsRawFd;

    use tempfile::TempDir;

    use super::*;

    #[test]
    fn checking_makes_the_folders_and_no_file() {
        let root = TempDir::new().unwrap();
        let path = root.path().join("reports/fang.json");
        let file = OutputFile::check(&path).unwrap();
        assert_eq!(fs::read_dir(folder_of(&path)).unwrap().count(), 0);
        file.write("{}").unwrap();
        assert_eq!(fs::read_to_string(path).unwrap(), "{}");
    }

    #[test]
    fn a_link_stays_a_link_and_its_target_keeps_its_mode() {
        let root = TempDir::new().unwrap();
        let [link, target] = ["link", "target"].map(|name| root.path().join(name));
        fs::write(&target, "a longer, older report").unwrap();
        fs::set_permissions(&target, Permissions::from_mode(0o640)).unwrap();
        std::os::unix::fs::symlink(&target, &link).unwrap();
        OutputFile::check(&link).unwrap().write("new").unwrap();
        assert!(link.is_symlink());
        assert_eq!(fs::read_to_string(&target).unwrap(), "new");
        assert_eq!(
            target.metadata().unwrap().permissions().mode() & 0o777,
            0o640
        );
    }

    #[test]
    fn a_pipe_is_written_to() {
        let (reader, writer) = io::pipe().unwrap();
        let path = PathBuf::from(format!("/dev/fd/{}", writer.as_raw_fd()));
        OutputFile::check(&path).unwrap().write("{}").unwrap();
        drop(writer);
        assert_eq!(io::read_to_string(reader).unwrap(), "{}");
    }

    #[test]
    fn a_folder_and_a_path_below_a_file_are_refused() {
        let root = TempDir::new().unwrap();
        fs::write(root.path().join("file"), "").unwrap();
        for path in [".", "new/", "file/fang.json"] {
            let error = OutputFile::check(&root.path().join(path))
                .unwrap_err()
                .to_string();
            assert!(error.starts_with("cannot write"), "{error}");
        }
    }
}
