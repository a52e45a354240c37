//! `gfxcheck bless` where every function changes, against a release that judged none of them.

mod support;

use std::path::Path;
use std::process::Command;

use support::{GFXCHECK, copy, in_turns, tests_folder};

/// Adds an instruction to the check lines of each function, in assembly and in MIR.
fn make_stale(folder: &Path) {
    let last_line = regex::Regex::new(
        r"(?m)^(.*-NEXT: +)(s_endpgm|s_setpc_b64|; return|SI_RETURN|S_ENDPGM|\$\w+ = COPY)",
    )
    .unwrap();
    for entry in walkdir::WalkDir::new(folder).into_iter().flatten() {
        if let Ok(text) = std::fs::read_to_string(entry.path()) {
            std::fs::write(entry.path(), &*last_line.replace_all(&text, "${1}s_nop 7\n$0"))
                .unwrap();
        }
    }
}

fn main() {
    let peer = std::env::var_os("GFXCHECK_PEER").expect("`make bench` sets this");
    let scratch = tempfile::tempdir().unwrap();
    let [current, stale] = ["current", "stale"].map(|name| scratch.path().join(name));
    copy(&tests_folder(), &current);
    copy(&tests_folder(), &stale);
    make_stale(&stale);
    for (folder, what) in [(current, "no function"), (stale, "every function")] {
        let [mut own, mut peer] = [GFXCHECK.as_ref(), &*peer].map(|program| {
            let mut bless = Command::new(program);
            // With `--check` it does the same work, but leaves the files for the next round.
            bless.args(["bless", "--check", "-j2", "--no-cache", "--llc=llc-22"]).arg(&folder);
            bless
        });
        let [own, peer] = in_turns(3, [&mut own, &mut peer]);
        println!(
            "bless that changes {what}: {:.1} s, which is {:.2} times the peer's, \
             and {:.2} times its CPU time",
            own.wall,
            own.wall / peer.wall,
            own.cpu / peer.cpu
        );
    }
}
