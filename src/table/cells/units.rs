//! Lengths of time in nanoseconds. They are 128 bits wide, since dates before 1678 must be put in order too.

pub const SECOND: i128 = 1_000_000_000;
pub const HOUR: i128 = 3600 * SECOND;
pub const DAY: i128 = 24 * HOUR;
