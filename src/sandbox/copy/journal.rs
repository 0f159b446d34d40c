//! Records through inotify which paths of a copy are touched, so that `clean` checks only those.

use std::collections::{BTreeMap, HashMap};
use std::os::fd::OwnedFd;
use std::path::{Path, PathBuf};

use parking_lot::{Mutex, MutexGuard};

/// Each path, relative to the root, with how often it was written, created or removed.
pub type Touched = BTreeMap<PathBuf, u64>;

#[derive(Debug)]
#[cfg_attr(not(target_os = "linux"), expect(dead_code))]
pub struct Journal {
    events: OwnedFd,
    /// The watched folders, by watch descriptor.
    folders: HashMap<i32, PathBuf>,
    /// `None` once events were lost.
    touched_paths: Mutex<Option<Touched>>,
}

impl Journal {
    /// The paths touched since the last `clear`, or `None` if events were lost.
    pub fn touched(&self) -> Option<Touched> {
        let mut touched_paths = self.touched_paths();
        *touched_paths = touched_paths
            .take()
            .and_then(|touched| self.read_into(touched));
        touched_paths.clone()
    }

    /// Forgets the paths that `touched` has returned.
    pub fn clear(&self) {
        self.touched_paths().iter_mut().for_each(Touched::clear);
    }

    fn touched_paths(&self) -> MutexGuard<'_, Option<Touched>> {
        self.touched_paths.lock()
    }
}

#[cfg(not(target_os = "linux"))]
impl Journal {
    pub fn start(_: &Path, _: Vec<&Path>) -> Option<Self> {
        None
    }

    fn read_into(&self, _: Touched) -> Option<Touched> {
        None
    }
}

#[cfg(target_os = "linux")]
mod linux {
    use std::ffi::OsStr;
    use std::fs;
    use std::mem::MaybeUninit;
    use std::os::unix::ffi::OsStrExt;
    use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

    use rustix::fs::inotify::{self, CreateFlags, ReadFlags, WatchFlags};
    use rustix::io::Errno;

    use super::{HashMap, Journal, Mutex, Path, Touched};

    /// The user's editor and the tests need watches too, so fang takes at most a quarter.
    const SHARE_OF_LIMITS: usize = 4;
    static JOURNALS: AtomicUsize = AtomicUsize::new(0);
    static WATCHES: AtomicUsize = AtomicUsize::new(0);

    impl Journal {
        /// `folders` are relative to `root`, and include it. `None` if they cannot all be watched.
        pub fn start(root: &Path, folders: Vec<&Path>) -> Option<Self> {
            if JOURNALS.load(Relaxed) >= allowance("instances")?
                || WATCHES.load(Relaxed) + folders.len() > allowance("watches")?
            {
                return None;
            }
            let events = inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK).ok()?;
            // `CLOSE_WRITE` stays in, since it is the only event for a write through `mmap`.
            let changes = WatchFlags::ALL_EVENTS
                - (WatchFlags::ACCESS | WatchFlags::OPEN | WatchFlags::CLOSE_NOWRITE);
            let watch = |folder: &Path| {
                let number = inotify::add_watch(&events, root.join(folder), changes).ok()?;
                Some((number, folder.to_owned()))
            };
            let folders: HashMap<_, _> = folders.into_iter().map(watch).collect::<Option<_>>()?;
            JOURNALS.fetch_add(1, Relaxed);
            WATCHES.fetch_add(folders.len(), Relaxed);
            let journal = Self {
                events,
                folders,
                touched_paths: Mutex::new(Some(Touched::new())),
            };
            // Some file systems take watches and never report.
            fs::set_permissions(root, root.metadata().ok()?.permissions()).ok()?;
            let does_report = !journal.touched()?.is_empty();
            journal.clear();
            does_report.then_some(journal)
        }

        pub(super) fn read_into(&self, mut touched: Touched) -> Option<Touched> {
            let mut buffer = [MaybeUninit::uninit(); 4096];
            let mut reader = inotify::Reader::new(&self.events, &mut buffer);
            loop {
                let event = match reader.next() {
                    Err(Errno::AGAIN) => return Some(touched),
                    event => event.ok()?,
                };
                // An overflow belongs to no watch.
                let mut path = self.folders.get(&event.wd())?.clone();
                path.extend(event.file_name().map(|it| OsStr::from_bytes(it.to_bytes())));
                let is_write = !event.events().contains(ReadFlags::ATTRIB);
                *touched.entry(path).or_default() += u64::from(is_write);
            }
        }
    }

    impl Drop for Journal {
        fn drop(&mut self) {
            JOURNALS.fetch_sub(1, Relaxed);
            WATCHES.fetch_sub(self.folders.len(), Relaxed);
        }
    }

    fn allowance(of: &str) -> Option<usize> {
        let limit = fs::read_to_string(format!("/proc/sys/fs/inotify/max_user_{of}")).ok()?;
        Some(limit.trim().parse::<usize>().ok()? / SHARE_OF_LIMITS)
    }
}
