//! The CPU time that the default numeric search adds to the built-in suites, against llc's.

mod support;

use support::{gfxcheck, in_turns};

fn main() {
    let with_samples = |samples: &[&str]| {
        gfxcheck(
            &[&["run", "fma-combine", "fpext-mix", "--no-cache", "--checks", "numeric"], samples]
                .concat(),
        )
    };
    // With a single sample, next to all of the time is llc's.
    let [compiling, searching] =
        in_turns(3, [&mut with_samples(&["--samples", "1"]), &mut with_samples(&[])]);
    let added = searching.cpu - compiling.cpu;
    println!(
        "llc {:.2} s of CPU, the search {added:.2} s, search / llc = {:.2}",
        compiling.cpu,
        added / compiling.cpu
    );
}
