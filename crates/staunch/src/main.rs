//! The `staunch` command. Its code is in the library, where the fuzzer can reach it.

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    staunch::main()
}
