//! The files that a paused process has written, so that each of its forks can find them as they were.

use std::fs::{self, Permissions};
use std::io;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use super::ProjectCopy;
use super::reads::forget_own_reading;
use crate::model::{IoContext, Result};
use crate::sandbox::scratch::remove_tree;
use crate::sandbox::snapshot::Kind;

/// Writing more than this for each fork would cost more than the fork saves.
const MOST_BYTES: u64 = 16 << 20;

/// A folder comes before what it holds.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct FsChanges(Vec<(PathBuf, Content)>);

#[derive(Debug, PartialEq, Eq)]
enum Content {
    Folder(Permissions),
    File(Vec<u8>, Permissions),
    Link(PathBuf),
    Removed,
}

impl ProjectCopy {
    /// All that the next `clean` would undo, or `None` if it could not be put back.
    pub fn fs_changes(&self) -> Option<FsChanges> {
        self.fs_changes_but(|_| false)
    }

    /// Whether nothing else has changed since they were put back, but for new paths that are exempt.
    pub fn has_only(&self, fs_changes: &FsChanges, is_exempt: impl Fn(&Path) -> bool) -> bool {
        self.fs_changes_but(is_exempt).as_ref() == Some(fs_changes)
    }

    fn fs_changes_but(&self, is_exempt: impl Fn(&Path) -> bool) -> Option<FsChanges> {
        let suspects = self.suspects();
        let listed = suspects.among(&self.snapshot).into_iter();
        let changed = listed.filter_map(|entry| {
            let (Kind::File(original), path) = (&entry.kind, self.root.join(&entry.path)) else {
                return None;
            };
            let is_intact = |found| self.is_intact(&entry.path, *original, &found);
            (!path.symlink_metadata().is_ok_and(is_intact)).then_some(path)
        });
        let mut pending = Vec::from_iter(changed.chain(self.strays(&suspects)));
        pending.retain(|it| !is_exempt(it));
        let (mut fs_changes, mut bytes) = (FsChanges::default(), 0);
        while let Some(path) = pending.pop() {
            let content = match path.symlink_metadata() {
                Err(_) => Content::Removed,
                Ok(found) if found.is_symlink() => Content::Link(fs::read_link(&path).ok()?),
                Ok(found) if found.is_dir() => {
                    for inner in fs::read_dir(&path).ok()? {
                        pending.push(inner.ok()?.path());
                    }
                    Content::Folder(found.permissions())
                }
                Ok(found) => {
                    bytes += found.len();
                    let is_plain = found.is_file() && bytes <= MOST_BYTES;
                    let content = is_plain.then(|| fs::read(&path).ok())??;
                    forget_own_reading(&path, &found).ok()?;
                    Content::File(content, found.permissions())
                }
            };
            fs_changes.0.push((path, content));
        }
        Some(fs_changes)
    }

    /// Restores the saved files after a `clean`. Edits stay.
    pub fn put_back(&self, fs_changes: &FsChanges) -> Result<()> {
        for (path, content) in &fs_changes.0 {
            let relative = path.strip_prefix(&self.root);
            if !relative.is_ok_and(|relative| self.edits.contains_key(relative)) {
                content.write(path).or_cannot("write", path)?;
            }
        }
        Ok(())
    }
}

impl Content {
    fn write(&self, path: &Path) -> io::Result<()> {
        remove_tree(path)?;
        let permissions = match self {
            Self::Folder(permissions) => fs::create_dir(path).map(|()| permissions),
            Self::File(bytes, permissions) => fs::write(path, bytes).map(|()| permissions),
            Self::Link(target) => return symlink(target, path),
            Self::Removed => return Ok(()),
        };
        fs::set_permissions(path, permissions?.clone())
    }
}
