//! The most that is read. Each limit lies far above real use, and bounds the memory that a bad file can claim.

/// Bytes in one field.
pub const FIELD_BYTES: usize = 8 << 20;
/// Bytes in one record.
pub const RECORD_BYTES: usize = 32 << 20;
/// Columns in a table.
pub const COLUMNS: usize = 1_000_000;
/// Rows in a table that is read whole. Rows are numbered in 32 bits.
pub const ROWS: usize = 4_000_000_000;
/// Bytes in a tar archive besides its table.
pub const ARCHIVE_EXTRA_BYTES: u64 = 256 << 20;
/// Bytes that a workbook unpacks to, and bytes of a zip archive that is held in memory.
pub const WORKBOOK_BYTES: u64 = 2 << 30;
/// Classes of a target.
pub const CLASSES: usize = 10_000;
