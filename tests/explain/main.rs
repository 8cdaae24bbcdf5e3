//! Explanations, tested against slow and obvious twins, and the commands that show them.

mod show;
mod support;
