//! The system calls that name files, and what each would do to them.

use std::ffi::{OsStr, c_int, c_long};
use std::os::unix::ffi::OsStrExt;

use libc::{
    AT_FDCWD, AT_SYMLINK_FOLLOW, AT_SYMLINK_NOFOLLOW, O_ACCMODE, O_APPEND, O_CREAT, O_EXCL,
    O_NOFOLLOW, O_PATH, O_RDWR, O_TMPFILE, O_TRUNC, O_WRONLY,
};
use rustix::io::Errno;

use super::listener::Call;
use super::process::{Name, Process};
use crate::sandbox::confine::grants::Effect;

pub const ARE_KNOWN: bool = cfg!(any(target_arch = "x86_64", target_arch = "aarch64"));
/// `AUDIT_ARCH_X86_64` or `AUDIT_ARCH_AARCH64`.
pub const ARCHITECTURE: u32 = match cfg!(target_arch = "x86_64") {
    true => 0xC000_003E,
    false => 0xC000_00B7,
};
/// From here on, numbers belong to x32 programs.
pub const FIRST_FOREIGN_NUMBER: u32 = 0x4000_0000;
pub const WRITE_FLAGS: c_int = O_WRONLY | O_RDWR | O_CREAT | O_TRUNC;

// These are the same on all architectures, and too new for `libc` to list them for each.
const SYS_FCHMODAT2: c_long = 452;
const SYS_SETXATTRAT: c_long = 463;
const SYS_REMOVEXATTRAT: c_long = 466;

/// Which arguments name a file.
#[derive(Clone, Copy)]
pub enum Arg {
    Path(usize),
    /// A folder's descriptor, and after it a path from there.
    At(usize),
    Descriptor(usize),
}

/// Whether a link at the end of a path is followed.
#[derive(Clone, Copy)]
pub enum Follow {
    Always,
    Never,
    /// Unless this argument has `AT_SYMLINK_NOFOLLOW`.
    ByFlags(usize),
}

#[derive(Clone, Copy)]
pub enum Shape {
    Open {
        file: Arg,
        flags: usize,
    },
    /// `openat2`, whose flags are in memory.
    OpenHow,
    /// Opens for writing and empties.
    Empty {
        file: Arg,
        creates: bool,
    },
    Create(Arg),
    Modify(Arg, Follow),
    Remove(Arg),
    Move(Arg, Arg),
    Link(Arg, Arg),
    Bind,
    Execute(Arg),
    /// Asks whether a file exists. With `AT_EMPTY_PATH` among its `flags`, of an open one.
    Look {
        file: Arg,
        flags: Option<usize>,
    },
    /// Would let the process work on files without any further call.
    Opaque,
}

use Arg::{At, Descriptor, Path};
use Follow::{Always, ByFlags, Never};

#[rustfmt::skip]
pub const CALLS: &[(c_long, Shape)] = &[
    (libc::SYS_openat, Shape::Open { file: At(0), flags: 2 }),
    (libc::SYS_openat2, Shape::OpenHow),
    (libc::SYS_truncate, Shape::Empty { file: Path(0), creates: false }),
    (libc::SYS_mkdirat, Shape::Create(At(0))),
    (libc::SYS_mknodat, Shape::Create(At(0))),
    (libc::SYS_symlinkat, Shape::Create(At(1))),
    (libc::SYS_unlinkat, Shape::Remove(At(0))),
    (libc::SYS_renameat2, Shape::Move(At(0), At(2))),
    (libc::SYS_linkat, Shape::Link(At(0), At(2))),
    (libc::SYS_fchmod, Shape::Modify(Descriptor(0), Always)),
    (libc::SYS_fchmodat, Shape::Modify(At(0), Always)),
    (SYS_FCHMODAT2, Shape::Modify(At(0), ByFlags(3))),
    (libc::SYS_fchown, Shape::Modify(Descriptor(0), Always)),
    (libc::SYS_fchownat, Shape::Modify(At(0), ByFlags(4))),
    (libc::SYS_utimensat, Shape::Modify(At(0), ByFlags(3))),
    (libc::SYS_setxattr, Shape::Modify(Path(0), Always)),
    (libc::SYS_lsetxattr, Shape::Modify(Path(0), Never)),
    (libc::SYS_fsetxattr, Shape::Modify(Descriptor(0), Always)),
    (SYS_SETXATTRAT, Shape::Modify(At(0), ByFlags(2))),
    (libc::SYS_removexattr, Shape::Modify(Path(0), Always)),
    (libc::SYS_lremovexattr, Shape::Modify(Path(0), Never)),
    (libc::SYS_fremovexattr, Shape::Modify(Descriptor(0), Always)),
    (SYS_REMOVEXATTRAT, Shape::Modify(At(0), ByFlags(2))),
    (libc::SYS_bind, Shape::Bind),
    (libc::SYS_execve, Shape::Execute(Path(0))),
    (libc::SYS_newfstatat, Shape::Look { file: At(0), flags: Some(3) }),
    (libc::SYS_statx, Shape::Look { file: At(0), flags: Some(2) }),
    (libc::SYS_faccessat, Shape::Look { file: At(0), flags: None }),
    (libc::SYS_faccessat2, Shape::Look { file: At(0), flags: Some(3) }),
    (libc::SYS_io_uring_setup, Shape::Opaque),
    // `renameat`, which `libc` does not list here.
    #[cfg(target_arch = "aarch64")] (38, Shape::Move(At(0), At(2))),
    #[cfg(target_arch = "x86_64")] (libc::SYS_renameat, Shape::Move(At(0), At(2))),
    #[cfg(target_arch = "x86_64")] (libc::SYS_open, Shape::Open { file: Path(0), flags: 1 }),
    #[cfg(target_arch = "x86_64")] (libc::SYS_creat, Shape::Empty { file: Path(0), creates: true }),
    #[cfg(target_arch = "x86_64")] (libc::SYS_stat, Shape::Look { file: Path(0), flags: None }),
    #[cfg(target_arch = "x86_64")] (libc::SYS_lstat, Shape::Look { file: Path(0), flags: None }),
    #[cfg(target_arch = "x86_64")] (libc::SYS_access, Shape::Look { file: Path(0), flags: None }),
    #[cfg(target_arch = "x86_64")] (libc::SYS_mkdir, Shape::Create(Path(0))),
    #[cfg(target_arch = "x86_64")] (libc::SYS_mknod, Shape::Create(Path(0))),
    #[cfg(target_arch = "x86_64")] (libc::SYS_symlink, Shape::Create(Path(1))),
    #[cfg(target_arch = "x86_64")] (libc::SYS_unlink, Shape::Remove(Path(0))),
    #[cfg(target_arch = "x86_64")] (libc::SYS_rmdir, Shape::Remove(Path(0))),
    #[cfg(target_arch = "x86_64")] (libc::SYS_rename, Shape::Move(Path(0), Path(1))),
    #[cfg(target_arch = "x86_64")] (libc::SYS_link, Shape::Link(Path(0), Path(1))),
    #[cfg(target_arch = "x86_64")] (libc::SYS_chmod, Shape::Modify(Path(0), Always)),
    #[cfg(target_arch = "x86_64")] (libc::SYS_chown, Shape::Modify(Path(0), Always)),
    #[cfg(target_arch = "x86_64")] (libc::SYS_lchown, Shape::Modify(Path(0), Never)),
    #[cfg(target_arch = "x86_64")] (libc::SYS_utime, Shape::Modify(Path(0), Always)),
    #[cfg(target_arch = "x86_64")] (libc::SYS_utimes, Shape::Modify(Path(0), Always)),
    #[cfg(target_arch = "x86_64")] (libc::SYS_futimesat, Shape::Modify(At(0), Always)),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Change {
    /// Fails if the entry exists.
    Create,
    Open {
        creates: bool,
        effect: Effect,
    },
    Modify,
    Remove,
    /// Creates the entry, or replaces it.
    MoveTo,
}

#[derive(Default)]
pub struct Request {
    pub changes: Vec<(Name, Change)>,
    pub read: Option<(Name, Use)>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Use {
    Look,
    Read,
    Execute,
}

impl Request {
    /// A request that only reads, so an unreadable name is no error.
    fn to(use_as: Use, name: Result<Name, Errno>) -> Self {
        Self {
            changes: Vec::new(),
            read: name.ok().map(|name| (name, use_as)),
        }
    }
}

/// Fails with `NOSYS` for a call that cannot be followed, such as any of a 32-bit program, and
/// with `PERM` for a process that hides its memory.
pub fn decode(call: &Call) -> Result<Request, Errno> {
    let (process, args) = (Process(call.thread), call.data.args);
    let is_native = call.data.arch == ARCHITECTURE;
    let known = (CALLS.iter()).find(|it| is_native && it.0 == c_long::from(call.data.nr));
    let has = |flags: usize, flag: c_int| args[flags] as c_int & flag != 0;
    let name = |arg, follows| {
        let (folder, path) = match arg {
            Path(at) => (AT_FDCWD, args[at]),
            At(at) => (args[at] as c_int, args[at + 1]),
            Descriptor(at) => (args[at] as c_int, 0),
        };
        let path = process.path_at(path)?;
        Ok::<_, Errno>(Name {
            folder,
            path,
            follows,
        })
    };
    let changes = match known.ok_or(Errno::NOSYS)?.1 {
        Shape::Open { file, flags } => return open(args[flags] as c_int, |it| name(file, it)),
        Shape::OpenHow => {
            let mut flags = [0; size_of::<u64>()];
            process.read(args[2], &mut flags)?;
            return open(u64::from_ne_bytes(flags) as c_int, |it| name(At(0), it));
        }
        Shape::Empty { file, creates } => {
            vec![(
                name(file, true)?,
                Change::Open {
                    creates,
                    effect: Effect::Replace,
                },
            )]
        }
        Shape::Create(file) => vec![(name(file, false)?, Change::Create)],
        Shape::Modify(file, follow) => {
            let follows = match follow {
                Always => true,
                Never => false,
                ByFlags(flags) => !has(flags, AT_SYMLINK_NOFOLLOW),
            };
            vec![(name(file, follows)?, Change::Modify)]
        }
        Shape::Remove(file) => vec![(name(file, false)?, Change::Remove)],
        Shape::Move(from, to) => {
            vec![
                (name(from, false)?, Change::Remove),
                (name(to, false)?, Change::MoveTo),
            ]
        }
        // The new name could be written to.
        Shape::Link(from, to) => {
            let follows = matches!(from, At(_)) && has(4, AT_SYMLINK_FOLLOW);
            vec![
                (name(from, follows)?, Change::Modify),
                (name(to, false)?, Change::Create),
            ]
        }
        Shape::Bind => Vec::from_iter(socket_file(process, args)?.map(|it| (it, Change::Create))),
        Shape::Execute(file) => return Ok(Request::to(Use::Execute, name(file, true))),
        Shape::Look { file, .. } => return Ok(Request::to(Use::Look, name(file, true))),
        Shape::Opaque => return Err(Errno::NOSYS),
    };
    Ok(Request {
        changes,
        ..Request::default()
    })
}

fn open(flags: c_int, name: impl Fn(bool) -> Result<Name, Errno>) -> Result<Request, Errno> {
    let has = |wanted: c_int| flags & wanted == wanted;
    let mut request = Request::default();
    // Such a file has no name until a link gives it one.
    if has(O_TMPFILE) || has(O_PATH) {
        return Ok(request);
    }
    let is_exclusive = has(O_CREAT | O_EXCL);
    let name = name(!has(O_NOFOLLOW) && !is_exclusive);
    if flags & WRITE_FLAGS != 0 {
        let effect = match (has(O_TRUNC), has(O_APPEND)) {
            (true, _) => Effect::Replace,
            (false, true) => Effect::Append,
            (false, false) => Effect::Modify,
        };
        let change = match is_exclusive {
            true => Change::Create,
            false => Change::Open {
                creates: has(O_CREAT),
                effect,
            },
        };
        request.changes.push((name.clone()?, change));
    }
    let sees_old_content = flags & O_ACCMODE != O_WRONLY && !has(O_TRUNC) && !is_exclusive;
    request.read = name
        .ok()
        .filter(|_| sees_old_content)
        .map(|it| (it, Use::Read));
    Ok(request)
}

/// The file that `bind` would make, if any.
fn socket_file(process: Process, args: [u64; 6]) -> Result<Option<Name>, Errno> {
    let mut address = vec![0; (args[2] as u32 as usize).min(size_of::<libc::sockaddr_un>())];
    process.read(args[1], &mut address)?;
    let path = address.strip_prefix(&(libc::AF_UNIX as u16).to_ne_bytes());
    let path = path.and_then(|it| it.split(|&byte| byte == 0).next());
    Ok(path.filter(|it| !it.is_empty()).map(|path| Name {
        folder: AT_FDCWD,
        path: OsStr::from_bytes(path).into(),
        follows: false,
    }))
}
