//! The `gfxcheck` program.

fn main() -> std::process::ExitCode {
    gfxcheck::main()
}
