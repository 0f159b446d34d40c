//! The board: a file that fang shares with the processes of one test run.
//!
//! It holds native 64-bit words: a header, and then a record for each site.

pub const SITE_COUNT: usize = 0;
/// Sites and loop bodies executed so far.
pub const TICKS: usize = 1;
/// A process runs away once it is past both this and `CPU_FLOOR`.
pub const TICK_LIMIT: usize = 2;
/// In microseconds.
pub const CPU_FLOOR: usize = 3;
pub const RAN_AWAY: usize = 4;
pub const HEADER_WORDS: usize = 5;

/// The first word of a site's record. Its low byte is the arm to take, where 0 is the original.
pub const ORDER: usize = 0;
/// How often the site has executed. Only a site with an order is counted.
pub const HITS: usize = 1;
pub const SITE_WORDS: usize = 2;

/// Part of an order: count the site, whichever arm it takes.
pub const WATCH: u64 = 1 << 8;

/// The variable that holds the board's path, with a C string's terminator.
pub const BOARD_VARIABLE: &str = "FANG_BOARD\0";
