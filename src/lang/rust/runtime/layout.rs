//! The board: a file that fang shares with the processes of one test run.
//!
//! It starts with five native 64-bit words. Two bytes for each site follow: the arm to take, where
//! 0 is the original code, and whether the site has executed.

pub const SITE_COUNT: usize = 0;
/// Sites and loop bodies executed so far.
pub const TICKS: usize = 1;
/// A process runs away once it is past both this and `CPU_FLOOR`.
pub const TICK_LIMIT: usize = 2;
/// In microseconds.
pub const CPU_FLOOR: usize = 3;
pub const RAN_AWAY: usize = 4;
pub const HEADER_WORDS: usize = 5;

/// The variable that holds the board's path, with a C string's terminator.
pub const BOARD_VARIABLE: &str = "FANG_BOARD\0";
