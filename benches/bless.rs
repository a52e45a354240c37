//! `gfxcheck bless` against a cold `gfxcheck run`, on a copy of a folder.

mod support;

use std::process::Command;

use support::{gfxcheck, in_turns, tests_folder};

fn main() {
    let copy = tempfile::tempdir().unwrap();
    assert!(
        Command::new("cp")
            .args(["-r", "--no-preserve=mode"])
            .arg(tests_folder())
            .arg(copy.path())
            .status()
            .unwrap()
            .success()
    );
    let folder = copy.path().to_str().unwrap();
    let [run, bless] = in_turns(
        3,
        [
            &mut gfxcheck(&["run", folder, "-j2", "--no-cache"]),
            &mut gfxcheck(&["bless", folder, "-j2", "--no-cache"]),
        ],
    );
    println!(
        "run {:.2} s, bless {:.2} s, bless / run = {:.2}",
        run.wall,
        bless.wall,
        bless.wall / run.wall
    );
}
