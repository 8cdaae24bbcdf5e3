//! The `rf` program.

use rforest::program;

// Built with the Python module, the library already has that module's allocator.
#[cfg_attr(not(feature = "python"), global_allocator)]
#[cfg_attr(feature = "python", allow(dead_code))]
static ALLOCATOR: program::Allocator = program::Allocator(program::out_of_memory);

fn main() -> std::process::ExitCode {
    program::run(std::env::args_os()).into()
}
