//! Tells instrumented code which arm to take, records reach, and ends runaways.
//!
//! It neither allocates nor needs `std`, so that it can serve an allocator or a `no_std` crate.

use core::ffi::{c_char, c_int, c_long, c_void};
use core::ptr::null_mut;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use core::sync::atomic::{AtomicPtr, AtomicU64};

use super::layout::{
    BOARD_VARIABLE, CPU_FLOOR, HEADER_WORDS, HITS, IS_OBSERVED, ORDER, RAN_AWAY, SITE_COUNT,
    SITE_WORDS, TICK_LIMIT, TICKS, site_record,
};

unsafe extern "C" {
    fn getenv(name: *const c_char) -> *const c_char;
    fn open(path: *const c_char, flags: c_int, ...) -> c_int;
    fn close(file: c_int) -> c_int;
    fn lseek(file: c_int, offset: c_long, whence: c_int) -> c_long;
    fn mmap(
        at: *mut c_void,
        length: usize,
        protection: c_int,
        flags: c_int,
        file: c_int,
        offset: c_long,
    ) -> *mut c_void;
    fn clock() -> c_long;
    fn kill(process: c_int, signal: c_int) -> c_int;
}

// These are the same on Linux, macOS and the BSDs.
const O_RDWR: c_int = 2;
const SEEK_END: c_int = 2;
const PROT_READ_WRITE: c_int = 3;
const MAP_SHARED: c_int = 1;
const SIGKILL: c_int = 9;

/// Reading the clock is a system call, so it is done only once in so many ticks.
const TICKS_PER_CLOCK_READ: u64 = 256;

/// Where a process that was given no board, such as a build script, records its reach.
#[cfg(not(test))]
const STRAY_BOARD: &str = concat!(env!("FANG_STRAY_BOARD"), "\0");
#[cfg(test)]
const STRAY_BOARD: &str = "\0";

pub(super) type Header = [AtomicU64; HEADER_WORDS];

static BOARD: AtomicPtr<Header> = AtomicPtr::new(null_mut());
static NO_BOARD: Header = [const { AtomicU64::new(0) }; HEADER_WORDS];

/// Cleared for good once the board says so. It is no atomic, since reading one is a call in an
/// unoptimised build; a thread that still sees it set finds no order on the board.
pub(super) static mut MAY_BE_OBSERVED: bool = true;

/// The arm to take at a site. Never inlined, so it stays optimised in an unoptimised build.
#[inline(never)]
pub fn site(number: usize) -> u8 {
    let board = board();
    count(board);
    // SAFETY: `board` gives a whole board, or a header that counts no sites.
    unsafe { visit(board, number) }
}

/// A site that only shows that it executed.
#[inline(never)]
pub fn mark(number: usize) {
    // SAFETY: see the flag itself, and `site`.
    unsafe {
        if MAY_BE_OBSERVED {
            visit(board(), number);
        }
    }
}

/// Counts one turn of a loop.
#[inline(never)]
pub fn tick() {
    count(board());
}

/// # Safety
/// As many sites as the header counts must follow it.
unsafe fn visit(board: *const Header, number: usize) -> u8 {
    // SAFETY: the site is within the count.
    let record = unsafe {
        if number as u64 >= (*board)[SITE_COUNT].load(Relaxed) {
            return 0;
        }
        words(board, site_record(number), SITE_WORDS)
    };
    let order = record[ORDER].load(Relaxed);
    if order != 0 {
        record[HITS].fetch_add(1, Relaxed);
    }
    order as u8
}

/// # Safety
/// The board must have these words.
pub(super) unsafe fn words(
    board: *const Header,
    first: usize,
    count: usize,
) -> &'static [AtomicU64] {
    // SAFETY: a board stays mapped.
    unsafe { core::slice::from_raw_parts(board.cast::<AtomicU64>().add(first), count) }
}

fn count(board: *const Header) {
    // SAFETY: every board starts with a header, and stays mapped.
    let header = unsafe { &*board };
    // Threads may lose each other's ticks. That is cheaper than a locked add, and near enough.
    let ticks = header[TICKS].load(Relaxed).wrapping_add(1);
    header[TICKS].store(ticks, Relaxed);
    if ticks & (TICKS_PER_CLOCK_READ - 1) == 0 && is_runaway(header, ticks) {
        header[RAN_AWAY].store(1, Relaxed);
        // SAFETY: fang starts each test run in a process group of its own, which this ends.
        unsafe { kill(0, SIGKILL) };
    }
}

fn is_runaway(header: &Header, ticks: u64) -> bool {
    let limit = header[TICK_LIMIT].load(Relaxed);
    // SAFETY: `clock` has no preconditions.
    limit != 0 && ticks > limit && unsafe { clock() } as u64 > header[CPU_FLOOR].load(Relaxed)
}

pub(super) fn board() -> *const Header {
    match BOARD.load(Acquire) {
        known if known.is_null() => find_board(),
        known => known,
    }
}

/// Threads that get here at once each map the same file, which does no harm.
#[cold]
fn find_board() -> *const Header {
    // SAFETY: both strings end in a zero byte, as does whatever `getenv` finds.
    let mapped = unsafe {
        map(getenv(BOARD_VARIABLE.as_ptr().cast())).or_else(|| map(STRAY_BOARD.as_ptr().cast()))
    };
    let board = mapped.unwrap_or(&NO_BOARD);
    // SAFETY: every board starts with a header; see also the flag itself.
    unsafe { MAY_BE_OBSERVED = (*board)[IS_OBSERVED].load(Relaxed) != 0 };
    BOARD.store(board.cast_mut(), Release);
    board
}

/// # Safety
/// `path` must be null or a C string.
unsafe fn map(path: *const c_char) -> Option<*const Header> {
    if path.is_null() {
        return None;
    }
    // SAFETY: these calls fail cleanly on a bad path or descriptor.
    unsafe {
        let file = open(path, O_RDWR);
        if file < 0 {
            return None;
        }
        let length = lseek(file, 0, SEEK_END) as usize;
        let start = mmap(null_mut(), length, PROT_READ_WRITE, MAP_SHARED, file, 0);
        close(file);
        (start as isize != -1).then_some(start.cast_const().cast())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::lang::rust::fast::{Board, Orders, Size, Switch};

    #[test]
    fn a_site_gives_its_arm_and_fang_sees_that_it_executed() {
        let folder = tempfile::tempdir().unwrap();
        let board = Board::create(
            folder.path().join("board"),
            Size {
                sites: 3,
                probes: 0,
            },
        )
        .unwrap();
        let switches = &[Switch { site: 1, arm: 2 }];
        let orders = Orders {
            switches,
            ..Orders::to_watch_all()
        };
        board.set(orders).unwrap();
        let path = std::ffi::CString::new(board.path().to_str().unwrap()).unwrap();
        // SAFETY: the path is a C string, and the file a whole board.
        let arms = unsafe {
            let mapped = map(path.as_ptr()).unwrap();
            count(mapped);
            [0, 1, 1, 7].map(|number| visit(mapped, number))
        };
        assert_eq!(arms, [0, 2, 2, 0]);
        let reading = board.read(orders).unwrap();
        assert_eq!((reading.hits, reading.ticks), ([(0, 1), (1, 2)].into(), 1));
    }

    #[test]
    fn without_a_board_the_original_code_runs() {
        tick();
        mark(0);
        assert_eq!(site(0), 0);
    }

    #[test]
    fn a_runaway_is_past_both_the_count_and_the_floor() {
        let header = |floor| [0, 0, 100, floor, 0, 0, 0].map(AtomicU64::new);
        assert!(is_runaway(&header(0), 101));
        assert!(!is_runaway(&header(0), 100));
        assert!(!is_runaway(&header(u64::MAX), 101));
    }
}
