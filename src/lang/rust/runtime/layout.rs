//! The shared memory: a file that fang shares with the processes of one test run.
//!
//! It holds native 64-bit words: a header, a record for each site, a record for each probe, and
//! a log of one probe's first values.

pub const SITE_COUNT: usize = 0;
/// A process runs away once its ticks are past this, and its CPU time past `CPU_FLOOR`.
pub const TICK_LIMIT: usize = 1;
/// In microseconds.
pub const CPU_FLOOR: usize = 2;
pub const RAN_AWAY: usize = 3;
/// 0 unless some probe has an order.
pub const PROBE_COUNT: usize = 4;
/// Set by a test program that can be a fork server.
pub const CAN_SERVE: usize = 5;
/// The id of the process that starts the test programs.
pub const FANG_PROCESS: usize = 6;

/// A tick is an executed site or loop body. Threads that share a counter slow each other down
/// several times over, so there are this many, each in a cache line of its own.
pub const TICK_COUNTERS: usize = 16;
const CACHE_LINE_WORDS: usize = 8;
pub const HEADER_WORDS: usize = tick_counter(TICK_COUNTERS);

/// The first word of each record. For a site, its low byte is the arm to take; 0 is the original.
pub const ORDER: usize = 0;
/// How often a site has executed, or a probe has seen a value. Nothing counts without an order.
pub const HITS: usize = 1;
pub const SITE_WORDS: usize = 2;

/// Part of an order: count this, whichever arm it takes.
pub const WATCH: u64 = 1 << 8;
/// Part of a site's order: count no further than 1, so that threads need not take turns at it.
pub const ONCE: u64 = 1 << 10;
/// Part of one probe's order: write its values to the log.
pub const LOG: u64 = 1 << 9;
pub const LOG_VALUES: usize = 4096;

/// Of all the probe's values, in order.
pub const DIGEST: usize = 2;
pub const HAS_OTHER: usize = 3;
/// Whether a left operand waits for its right one.
pub const IS_PENDING: usize = 4;
/// Whether any operand was no number, or may have been paired with a stranger.
pub const IS_SPOILED: usize = 5;
pub const PAIRS: usize = 6;
/// Between the closest operands so far, as the bits of an `f64`.
pub const DISTANCE: usize = 7;
pub const FIRST: usize = 8;
/// The first value that is not the `FIRST`.
pub const OTHER: usize = FIRST + VALUE_WORDS;
pub const PENDING: usize = OTHER + VALUE_WORDS;
pub const CLOSEST_LEFT: usize = PENDING + VALUE_WORDS;
pub const CLOSEST_RIGHT: usize = CLOSEST_LEFT + VALUE_WORDS;
pub const PROBE_WORDS: usize = CLOSEST_RIGHT + VALUE_WORDS;

/// What an expression is to its probe: the value, or one of its operands.
pub const AS_VALUE: u8 = 0;
pub const AS_LEFT: u8 = 1;
pub const AS_RIGHT: u8 = 2;

/// A value is its kind, and then the low and the high half of 128 bits.
pub const VALUE_WORDS: usize = 3;
pub const OPAQUE: u64 = 0;
pub const BOOL: u64 = 1;
pub const CHAR: u64 = 2;
pub const SIGNED: u64 = 3;
pub const UNSIGNED: u64 = 4;
/// Both are stored as the bits of an `f64`.
pub const FLOAT_32: u64 = 5;
pub const FLOAT_64: u64 = 6;
pub const ORDERING: u64 = 7;
/// Only its digest is stored.
pub const LONG_TEXT: u64 = 8;
/// Plus its length, which is at most 16 bytes.
pub const SHORT_TEXT: u64 = 9;

/// The variable that holds the shared memory's path, with a C string's terminator.
pub const SHARED_MEMORY_VARIABLE: &str = "FANG_SHARED_MEMORY\0";

/// Likewise, the variable that makes a program a fork server.
pub const SERVER_VARIABLE: &str = "FANG_FORK_SERVER\0";
/// The most that a fork's arguments may take, with their terminators.
pub const ARGUMENT_BYTES: usize = 32 << 10;

/// The index of a tick counter's word.
pub const fn tick_counter(counter: usize) -> usize {
    (1 + counter) * CACHE_LINE_WORDS
}

/// The index of the first word of a site's record.
pub const fn site_record(site: usize) -> usize {
    HEADER_WORDS + site * SITE_WORDS
}

/// The same for a probe. The log starts where the record after the last would.
pub const fn probe_record(sites: usize, probe: usize) -> usize {
    site_record(sites) + probe * PROBE_WORDS
}
