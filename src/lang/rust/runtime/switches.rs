//! Tells instrumented code which arm to take, records reach, and ends runaways.
//!
//! It neither allocates nor needs `std`, so that it can serve an allocator or a `no_std` crate.

use core::ffi::{c_char, c_int, c_long, c_void};
use core::ptr::null_mut;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use core::sync::atomic::{AtomicPtr, AtomicU64};

use super::layout::{
    CPU_FLOOR, HEADER_WORDS, HITS, ONCE, ORDER, PROBE_COUNT, RAN_AWAY, SHARED_MEMORY_VARIABLE,
    SITE_COUNT, SITE_WORDS, TICK_COUNTERS, TICK_LIMIT, site_record, tick_counter,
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
/// Rust gives each thread a stack of this size.
const STACK_BYTES: usize = 2 << 20;

/// Where a process that was given no shared memory, such as a build script, records its reach.
#[cfg(not(test))]
const DEFAULT_MEMORY: &str = concat!(env!("FANG_DEFAULT_MEMORY"), "\0");
#[cfg(test)]
const DEFAULT_MEMORY: &str = "\0";

pub(super) type Header = [AtomicU64; HEADER_WORDS];

static SHARED_MEMORY: AtomicPtr<Header> = AtomicPtr::new(null_mut());
static EMPTY_MEMORY: Header = [const { AtomicU64::new(0) }; HEADER_WORDS];

/// False once the header says that no probe has an order. It is no atomic, since reading one is a call
/// in an unoptimised build. A thread that still sees it true finds nothing to record.
pub(super) static mut MAY_BE_OBSERVED: bool = true;

/// The arm to take at a site. Never inlined, so it stays optimised in an unoptimised build.
#[inline(never)]
pub fn site(number: usize) -> u8 {
    let shared_memory = shared_memory();
    count(shared_memory);
    // SAFETY: `shared_memory` gives all of the memory, or a header that counts no sites.
    unsafe { visit(shared_memory, number) }
}

/// A site that only shows that it executed.
#[inline(never)]
pub fn mark(number: usize) {
    // SAFETY: see `site`.
    unsafe { visit(shared_memory(), number) };
}

/// Counts one turn of a loop.
#[inline(never)]
pub fn tick() {
    count(shared_memory());
}

/// # Safety
/// As many sites as the header counts must follow it.
unsafe fn visit(shared_memory: *const Header, number: usize) -> u8 {
    // SAFETY: the site is within the count.
    let record = unsafe {
        if number as u64 >= (*shared_memory)[SITE_COUNT].load(Relaxed) {
            return 0;
        }
        words(shared_memory, site_record(number), SITE_WORDS)
    };
    let order = record[ORDER].load(Relaxed);
    if order != 0 && (order & ONCE == 0 || record[HITS].load(Relaxed) == 0) {
        record[HITS].fetch_add(1, Relaxed);
    }
    order as u8
}

/// # Safety
/// The shared memory must have these words.
pub(super) unsafe fn words(
    shared_memory: *const Header,
    first: usize,
    count: usize,
) -> &'static [AtomicU64] {
    // SAFETY: the memory stays mapped.
    unsafe { core::slice::from_raw_parts(shared_memory.cast::<AtomicU64>().add(first), count) }
}

fn count(shared_memory: *const Header) {
    // SAFETY: the memory starts with a header, and stays mapped.
    let header = unsafe { &*shared_memory };
    // Without `std`, only the address of its stack tells one thread from another.
    let on_stack = 0_u8;
    let thread = &raw const on_stack as usize / STACK_BYTES;
    let counter = &header[tick_counter(thread % TICK_COUNTERS)];
    // Threads may lose each other's ticks. That is cheaper than a locked add, and near enough.
    let ticks = counter.load(Relaxed).wrapping_add(1);
    counter.store(ticks, Relaxed);
    if ticks & (TICKS_PER_CLOCK_READ - 1) == 0 && is_runaway(header) {
        header[RAN_AWAY].store(1, Relaxed);
        // SAFETY: fang starts each test run in a process group of its own, which this ends.
        unsafe { kill(0, SIGKILL) };
    }
}

#[cold]
fn is_runaway(header: &Header) -> bool {
    let limit = header[TICK_LIMIT].load(Relaxed);
    let counts = (0..TICK_COUNTERS).map(|it| header[tick_counter(it)].load(Relaxed));
    let ticks = counts.fold(0, u64::saturating_add);
    // SAFETY: `clock` has no preconditions.
    limit != 0 && ticks > limit && unsafe { clock() } as u64 > header[CPU_FLOOR].load(Relaxed)
}

pub(super) fn shared_memory() -> *const Header {
    match SHARED_MEMORY.load(Acquire) {
        known if known.is_null() => find_memory(),
        known => known,
    }
}

/// Threads that get here at once each map the same file, which does no harm.
#[cold]
fn find_memory() -> *const Header {
    // SAFETY: both strings end in a zero byte, as does whatever `getenv` finds.
    let mapped = unsafe {
        map(getenv(SHARED_MEMORY_VARIABLE.as_ptr().cast()))
            .or_else(|| map(DEFAULT_MEMORY.as_ptr().cast()))
    };
    let shared_memory = mapped.unwrap_or(&EMPTY_MEMORY);
    SHARED_MEMORY.store(shared_memory.cast_mut(), Release);
    look_for_probes();
    shared_memory
}

pub(super) fn look_for_probes() {
    // SAFETY: the memory starts with a header; see also the flag itself.
    unsafe { MAY_BE_OBSERVED = (*shared_memory())[PROBE_COUNT].load(Relaxed) != 0 };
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
    use crate::lang::rust::fast::{RunConfig, SharedMemory, Size, Switch, Watch};

    /// Visits sites 0, 1, 1, 2, 2 and one that is not there. Gives their arms, and the hits.
    fn run(
        shared_memory: &SharedMemory,
        site: usize,
        watch: Watch,
    ) -> ([u8; 6], Vec<(usize, u64)>) {
        let config = RunConfig {
            switches: &[Switch { site, arm: 2 }],
            watch,
            ..RunConfig::default()
        };
        shared_memory.set(config).unwrap();
        let path = std::ffi::CString::new(shared_memory.path().to_str().unwrap()).unwrap();
        // SAFETY: the path is a C string, and the file holds all records.
        let arms = unsafe {
            let mapped = map(path.as_ptr()).unwrap();
            count(mapped);
            [0, 1, 1, 2, 2, 7].map(|number| visit(mapped, number))
        };
        let reading = shared_memory.read(config).unwrap();
        assert_eq!(reading.ticks, 1);
        (arms, Vec::from_iter(reading.hits))
    }

    #[test]
    fn a_site_gives_its_arm_and_fang_sees_that_it_executed_whatever_ran_before() {
        let folder = tempfile::tempdir().unwrap();
        let size = Size {
            sites: 3,
            probes: 0,
        };
        let shared_memory = SharedMemory::create(folder.path().join("memory"), size).unwrap();
        let (first, second) = ([0, 2, 2, 0, 0, 0], [0, 0, 0, 2, 2, 0]);
        for (site, watch, arms, hits) in [
            (1, Watch::Counts, first, vec![(0, 1), (1, 2), (2, 2)]),
            (2, Watch::Switches, second, vec![(2, 2)]),
            (1, Watch::Switches, first, vec![(1, 2)]),
            (1, Watch::Switches, first, vec![(1, 2)]),
            (2, Watch::Reach, second, vec![(0, 1), (1, 1), (2, 2)]),
        ] {
            assert_eq!(run(&shared_memory, site, watch), (arms, hits));
        }
    }

    #[test]
    fn without_shared_memory_the_original_code_runs() {
        tick();
        mark(0);
        assert_eq!(site(0), 0);
    }

    #[test]
    fn a_runaway_is_past_both_the_count_and_the_floor() {
        let header = |floor, ticks_of_last_thread| {
            let mut words = [0; HEADER_WORDS];
            (words[TICK_LIMIT], words[CPU_FLOOR]) = (100, floor);
            words[tick_counter(0)] = 60;
            words[tick_counter(TICK_COUNTERS - 1)] = ticks_of_last_thread;
            words.map(AtomicU64::new)
        };
        assert!(is_runaway(&header(0, 41)));
        assert!(!is_runaway(&header(0, 40)));
        assert!(!is_runaway(&header(u64::MAX, 41)));
    }
}
