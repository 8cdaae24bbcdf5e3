//! The forest, tested through the library against slow and obvious twins, and against rules that must always hold.

mod estimates;
mod generated;
mod invariances;
mod isolation;
mod limits;
mod monotone;
mod oracle;
mod scores;
mod splits;
