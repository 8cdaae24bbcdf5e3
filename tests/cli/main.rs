//! The program, run as a user runs it.

mod cases;
mod errors;
mod estimates;
mod files;
mod manual;
mod model_file;
mod sandbox;
mod selection;
mod showing;
