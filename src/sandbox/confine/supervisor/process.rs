//! Looks at a stopped caller from outside: its memory, and the files that its paths lead to.

use std::ffi::{OsStr, c_int};
use std::fs::{self, File, Metadata};
use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Component, Path, PathBuf};

use rustix::fs::{CWD, Mode, OFlags, ResolveFlags, openat2};
use rustix::io::Errno;

/// Memory is read in steps that never cross a page, since the next one may not be mapped.
const STEP: u64 = 256;
const LONGEST_PATH: usize = libc::PATH_MAX as usize;
/// Paths whose meaning depends on who follows them, each with its place in `/proc/PID`.
const OWN_PATHS: &[(&str, &str)] = &[
    ("/proc/self", ""),
    ("/proc/thread-self", ""),
    ("/dev/fd", "fd"),
    ("/dev/stdin", "fd/0"),
    ("/dev/stdout", "fd/1"),
    ("/dev/stderr", "fd/2"),
];

/// By the id of one of its threads.
#[derive(Clone, Copy)]
pub struct Process(pub u32);

/// A file as a call names it.
#[derive(Clone)]
pub struct Name {
    /// A descriptor, or `AT_FDCWD`. With an empty path, it is the file itself.
    pub folder: c_int,
    pub path: PathBuf,
    pub follows: bool,
}

pub struct Target {
    /// Without links or `..`.
    pub path: PathBuf,
    /// `None` if its folder has no such entry yet.
    pub found: Option<Metadata>,
}

impl Process {
    pub fn read(self, address: u64, bytes: &mut [u8]) -> Result<(), Errno> {
        let span = |start, iov_len| libc::iovec {
            iov_base: start,
            iov_len,
        };
        let ours = span(bytes.as_mut_ptr().cast(), bytes.len());
        let theirs = span(address as *mut _, bytes.len());
        // SAFETY: the kernel writes only to `bytes`, and checks the other process's address.
        match unsafe { libc::process_vm_readv(self.0 as i32, &ours, 1, &theirs, 1, 0) } {
            ..0 => Err(errno(io::Error::last_os_error())),
            count if count.unsigned_abs() < bytes.len() => Err(Errno::FAULT),
            _ => Ok(()),
        }
    }

    /// A null pointer gives the empty path.
    pub fn path_at(self, mut address: u64) -> Result<PathBuf, Errno> {
        let mut path = Vec::new();
        while address != 0 {
            let step = &mut [0; STEP as usize][..(STEP - address % STEP) as usize];
            self.read(address, step)?;
            let end = step.iter().position(|&byte| byte == 0);
            path.extend(&step[..end.unwrap_or(step.len())]);
            address = end.map_or(address + step.len() as u64, |_| 0);
            if path.len() > LONGEST_PATH {
                return Err(Errno::NAMETOOLONG);
            }
        }
        Ok(OsStr::from_bytes(&path).into())
    }

    /// With its links unresolved.
    pub fn absolute(self, name: &Name) -> Option<PathBuf> {
        match name.path.is_absolute() {
            true => Some(name.path.clone()),
            false => Some(fs::read_link(self.folder(name)).ok()?.join(&name.path)),
        }
    }

    /// `None` if no folder could hold it, or if it has no name on any disk, as a pipe has none.
    pub fn resolve(self, name: &Name) -> Result<Option<Target>, Errno> {
        let is_descriptor = name.path.as_os_str().is_empty();
        let path = match is_descriptor {
            true => self.folder(name),
            false => self.as_seen_from_outside(name),
        };
        match self.follow(&path, name.follows || is_descriptor) {
            Err(Errno::NOENT | Errno::NOTDIR) => Ok(None),
            target => target,
        }
    }

    fn follow(self, path: &Path, follows: bool) -> Result<Option<Target>, Errno> {
        let flags = if follows {
            OFlags::empty()
        } else {
            OFlags::NOFOLLOW
        };
        match open(path, flags) {
            Ok((path, found)) => {
                let is_named = path.is_absolute() && found.nlink() > 0;
                let found = Some(found);
                Ok(is_named.then_some(Target { path, found }))
            }
            Err(Errno::NOENT) => {
                let (folder, name) = path.parent().zip(path.file_name()).ok_or(Errno::NOENT)?;
                let (folder, _) = open(folder, OFlags::DIRECTORY)?;
                let path = folder.join(name);
                // Writing to a link that leads nowhere creates its target. A loop gives `LOOP`.
                match fs::read_link(&path) {
                    Ok(target) if follows => self.follow(&folder.join(target), true),
                    _ => Ok(Some(Target { path, found: None })),
                }
            }
            Err(error) => Err(error),
        }
    }

    fn as_seen_from_outside(self, name: &Name) -> PathBuf {
        let Ok(from_root) = name.path.strip_prefix("/") else {
            return self.folder(name).join(&name.path);
        };
        let own = OWN_PATHS.iter().find_map(|(start, place)| {
            let rest = name.path.strip_prefix(start).ok()?;
            Some(Path::new(place).iter().chain(rest).collect())
        });
        let path = own.unwrap_or_else(|| Path::new("root").join(from_root));
        // A closing slash has a link followed, and stripping a prefix has dropped it.
        let mut path = self.entry(path);
        if name.path.as_os_str().as_bytes().ends_with(b"/") {
            path.push("");
        }
        path
    }

    fn folder(self, name: &Name) -> PathBuf {
        match name.folder {
            libc::AT_FDCWD => self.entry("cwd"),
            descriptor => self.entry(format!("fd/{descriptor}")),
        }
    }

    fn entry(self, path: impl AsRef<Path>) -> PathBuf {
        Path::new("/proc").join(self.0.to_string()).join(path)
    }
}

/// Whether the path, as far as it exists, has no link or `..`.
pub fn is_direct(path: &Path) -> bool {
    let (flags, resolve) = (OFlags::PATH | OFlags::CLOEXEC, ResolveFlags::NO_SYMLINKS);
    !path.components().any(|it| it == Component::ParentDir)
        && matches!(
            openat2(CWD, path, flags, Mode::empty(), resolve),
            Ok(_) | Err(Errno::NOENT)
        )
}

/// Has the kernel resolve the path, without opening the file for any use.
fn open(path: &Path, flags: OFlags) -> Result<(PathBuf, Metadata), Errno> {
    let flags = flags | OFlags::PATH | OFlags::CLOEXEC;
    let file = File::from(rustix::fs::open(path, flags, Mode::empty())?);
    let real = fs::read_link(format!("/proc/self/fd/{}", file.as_raw_fd()));
    Ok((real.map_err(errno)?, file.metadata().map_err(errno)?))
}

fn errno(error: io::Error) -> Errno {
    Errno::from_io_error(&error).unwrap_or(Errno::IO)
}
