//! The `gfxcheck` program.

// FileCheck touches a few megabytes once. With the system's allocator,
// page faults take a third of its time.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    gfxcheck::main()
}
