//! Stands in for a link to the user's files where nothing could stop a write through it.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use super::Snapshot;
use super::copy::{ensure_folder, ensure_link};
use super::paths;
use super::scratch::remove_tree;
use super::stamp::Stamp;

/// Makes `ours` hold what `theirs` does, through any links. What is the same already stays.
pub fn duplicate(theirs: &Path, ours: &Path) -> io::Result<()> {
    match theirs.canonicalize() {
        // A folder above its own duplicate would grow for ever.
        Ok(top) if !ours.starts_with(&top) => duplicate_within(&mut vec![top.clone()], &top, ours),
        _ => remove_tree(ours),
    }
}

/// `tops` are the folders that are being duplicated, the innermost last.
fn duplicate_within(tops: &mut Vec<PathBuf>, theirs: &Path, ours: &Path) -> io::Result<()> {
    let found = theirs.symlink_metadata()?;
    if found.is_symlink() {
        return follow(tops, theirs, ours);
    }
    if found.is_dir() && Snapshot::is_installed(theirs) && !theirs.ends_with("node_modules") {
        return forward_programs(&theirs.join("bin"), ours);
    }
    if found.is_dir() {
        ensure_folder(ours)?;
        let names = names_in(theirs);
        for stray in names_in(ours)
            .iter()
            .filter(|it| names.binary_search(it).is_err())
        {
            remove_tree(&ours.join(stray))?;
        }
        let is_state = |name: &&OsString| {
            *name == ".git" || theirs.join(name).join(".rustc_info.json").exists()
        };
        let mut names = names.iter().filter(|name| !is_state(name));
        return names.try_for_each(|it| duplicate_within(tops, &theirs.join(it), &ours.join(it)));
    }
    let is_same = |ours| Stamp::of(&ours) == Stamp::of(&found);
    if !found.is_file() || ours.symlink_metadata().is_ok_and(is_same) {
        return Ok(());
    }
    remove_tree(ours)?;
    match fs::copy(theirs, ours) {
        // The tests could not have read it either.
        Err(error) if error.kind() == ErrorKind::PermissionDenied => Ok(()),
        copied => copied.and_then(|_| File::open(ours)?.set_modified(found.modified()?)),
    }
}

/// A link within the duplicated folder stays one, since Node finds modules by where it leads.
fn follow(tops: &mut Vec<PathBuf>, link: &Path, ours: &Path) -> io::Result<()> {
    let (Ok(target), Some(folder), Some(top)) = (link.canonicalize(), link.parent(), tops.last())
    else {
        return remove_tree(ours);
    };
    if let (true, Some(relative)) = (
        target.starts_with(top),
        pathdiff::diff_paths(&target, folder),
    ) {
        return ensure_link(ours, &Path::new(".").join(relative));
    }
    if ours.starts_with(&target) || tops.iter().any(|top| top.starts_with(&target)) {
        return remove_tree(ours);
    }
    tops.push(target.clone());
    duplicate_within(tops, &target, ours)?;
    tops.pop();
    Ok(())
}

/// A virtual environment works only where it was made, so scripts start its programs there.
fn forward_programs(bin: &Path, ours: &Path) -> io::Result<()> {
    ensure_folder(ours)?;
    ensure_folder(&ours.join("bin"))?;
    for name in names_in(bin) {
        let (program, script) = (bin.join(&name), ours.join("bin").join(&name));
        if !(program.metadata()).is_ok_and(|it| it.permissions().mode() & 0o100 != 0) {
            duplicate(&program, &script)?;
            continue;
        }
        let program = program.as_os_str().as_encoded_bytes();
        let program = shlex::bytes::try_quote(program).map_err(io::Error::other)?;
        let text = [b"#!/bin/sh\nexec ", &*program, b" \"$@\"\n"].concat();
        if fs::read(&script).ok().as_ref() != Some(&text) {
            remove_tree(&script)?;
            fs::write(&script, text)?;
            fs::set_permissions(&script, fs::Permissions::from_mode(0o755))?;
        }
    }
    Ok(())
}

/// Sorted.
fn names_in(folder: &Path) -> Vec<OsString> {
    let mut names = Vec::from_iter(paths::entries(folder).map(|it| it.file_name()));
    names.sort();
    names
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::symlink;

    use super::*;

    #[test]
    fn no_link_leads_out_of_a_duplicate() {
        let temp = tempfile::tempdir().unwrap();
        let path = |name: &str| temp.path().canonicalize().unwrap().join(name);
        for folder in ["theirs/lib", "elsewhere"] {
            fs::create_dir_all(path(folder)).unwrap();
        }
        for file in ["theirs/lib/a", "elsewhere/b"] {
            fs::write(path(file), "text").unwrap();
        }
        for (target, link) in [
            ("theirs/lib", "theirs/inner"),
            ("elsewhere", "theirs/outer"),
            ("theirs", "elsewhere/back"),
        ] {
            symlink(path(target), path(link)).unwrap();
        }
        for _ in 0..2 {
            duplicate(&path("theirs"), &path("ours")).unwrap();
            for file in ["ours/inner/a", "ours/outer/b"] {
                assert_eq!(fs::read_to_string(path(file)).unwrap(), "text");
                fs::write(path(file), "damage").unwrap();
            }
        }
        assert!(path("ours/inner").is_symlink() && !path("ours/outer/back").exists());
        for file in ["theirs/lib/a", "elsewhere/b"] {
            assert_eq!(fs::read_to_string(path(file)).unwrap(), "text");
        }
    }
}
