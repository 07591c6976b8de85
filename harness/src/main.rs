//! The `wirefault` command.

// With the system's allocator, a quarter of a run is allocation.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    wirefault::cli::main()
}
