//! The `rf` program. It sees only the library's public interface.

mod cli;

// Built with the Python module, the library already has that module's allocator.
#[cfg_attr(not(feature = "python"), global_allocator)]
#[cfg_attr(feature = "python", allow(dead_code))]
static ALLOCATOR: cli::allocator::Allocator = cli::allocator::Allocator(cli::early_exit::out_of_memory);

fn main() -> std::process::ExitCode {
    cli::run(std::env::args_os()).into()
}
