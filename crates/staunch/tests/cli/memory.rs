//! Under `ulimit`, a run fits or is refused. It never aborts.

#![cfg(target_os = "linux")]

use std::process::Command;

use crate::{BINARY, Folder, Ran};

const LIMITS: [&str; 2] = ["-d 120000", "-v 300000"];

/// An abort has no exit status, and so fails the test here.
fn run_under(limit: &str, folder: &Folder, arguments: &str) -> Ran {
    let script = format!("ulimit {limit}; exec \"$0\" {arguments}");
    Command::new("sh").args(["-c", &script, BINARY]).current_dir(folder.path()).output().unwrap().into()
}

#[test]
fn the_largest_simulation_that_is_admitted_runs_to_its_end() {
    let folder = Folder::new();
    for limit in LIMITS {
        for threads in [2, 16] {
            // Come down from a size that cannot fit.
            let mut samples = 5_000_000;
            let ran = loop {
                let arguments =
                    format!("simulate m.stark --steps 0 --summary --columns x --samples {samples} --threads {threads}");
                let ran = run_under(limit, &folder, &arguments);
                if !ran.stderr.contains("K0404") || samples < 100_000 {
                    break ran;
                }
                samples -= samples / 16;
            };
            assert!(ran.status == 0 && samples < 5_000_000, "{limit}, {threads} threads, {samples} samples: {ran:?}");
        }
    }
}

#[test]
fn the_allocator_leaves_most_of_a_limit_to_the_run() {
    let ran = run_under("-d 1200000", &Folder::new(), "simulate m.stark --steps 0 --samples 1000000000 --threads 1");
    let limit = ran.stderr.split(" MiB").next().and_then(|before| before.rsplit(' ').next()?.parse::<f64>().ok());
    assert!(limit.is_some_and(|mebibytes| mebibytes > 900.0), "{ran:?}");
}

#[test]
fn a_script_or_a_stav_program_that_outgrows_the_limit_gets_a_diagnostic() {
    let folder = Folder::new();
    folder.write("a.star", "x = ['a' * 1000000 + str(n) for n in range(1000)]");
    folder.write("a.stav", "struct Root { n: Int = len([for n in range(0, 60) -> range(n, 400000)]) }");
    for limit in LIMITS {
        for (arguments, cause) in [("run a.star --max-memory 1T", "memory"), ("eval a.stav", "E0612")] {
            let ran = run_under(limit, &folder, arguments);
            assert!(ran.status == 1 && ran.stderr.contains(cause), "{limit}, {arguments}: {ran:?}");
        }
    }
}
