//! The `staunch` command. Its code is in the library, where the fuzzer can reach it.

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Rust's runtime allocates before `main`, so the allocator is set up by a constructor, which the system calls earlier.
// SAFETY: `.init_array` holds pointers to C functions. This one only calls `getrlimit` and sets two numbers in mimalloc, and
// so needs nothing of the runtime.
#[cfg(target_os = "linux")]
#[expect(unsafe_code, reason = "no safe code runs before the first allocation")]
#[unsafe(link_section = ".init_array")]
#[used]
static BEFORE_MAIN: extern "C" fn() = staunch::fit_allocator_to_limits;

fn main() -> std::process::ExitCode {
    staunch::main()
}
