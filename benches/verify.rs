//! `verify` on the corpus, against its bare llc commands, with two workers each.

mod support;

use std::path::Path;
use std::process::Command;

use support::{
    cpu_seconds_at_once, gfxcheck, in_turns, inputs, median, recorder, tenfold_if_asked, time,
    time_and_memory, timed,
};

const CHIPS: &str = "gfx900,gfx1030,gfx1100";

fn main() {
    let scratch = tempfile::tempdir().unwrap();
    let (root, corpus) = (scratch.path(), inputs::corpus());
    // The recorder copies the working folder for each call.
    std::fs::create_dir(root.join("empty")).unwrap();
    let verify = |files: &Path, flags: &[&str]| -> Command {
        let mut verify = gfxcheck(&["verify", "-j2", "--denormal", "ieee", "--isel", "sdag"]);
        verify.arg(files).args(flags).current_dir(root.join("empty"));
        verify.env("GFXCHECK_CACHE_DIR", root.join("cache"));
        verify
    };
    recorder::install(root);
    time(&mut verify(corpus, &["--target", CHIPS, "--llc", "../llc", "--samples=1", "--no-cache"]));
    let [cold, bare] = cpu_seconds_at_once(&mut verify(corpus, &["--target", CHIPS]), || {
        recorder::replay(root, &[]);
    });
    println!("both at once: cold takes {:.2} of the bare commands' CPU time", cold / bare);
    let round = |number: usize| {
        std::fs::remove_dir_all(root.join("cache")).unwrap();
        // Which side goes first alternates, since the machine's speed drifts.
        let replay = || timed(|| recorder::replay(root, &[])).0;
        let bare = number.is_multiple_of(2).then(replay);
        let (cold, (_, megabytes)) =
            timed(|| time_and_memory(&mut verify(corpus, &["--target", CHIPS])));
        let bare = bare.unwrap_or_else(replay);
        println!("bare llc {:.1} s; cold {:.1} s, in {megabytes} MB", bare.wall, cold.wall);
        let [bare_busy, cold_busy] = [bare, cold].map(|side| 100.0 * side.cpu / (2.0 * side.wall));
        [bare.wall, cold.wall / bare.wall, bare_busy, cold_busy]
    };
    let rounds = [0, 1, 2, 3, 4].map(round);
    let [bare, cold, bare_busy, cold_busy] =
        std::array::from_fn(|figure| median(rounds.map(|round| round[figure])));
    println!("cold: {cold:.2} of the bare commands' time");
    println!("the cores are busy for {cold_busy:.1}% of it, and for {bare_busy:.1}% of theirs");
    let [repeat] = in_turns(5, [&mut verify(corpus, &["--target", CHIPS])]);
    println!(
        "repeat: {:.2} s, 1/{:.1} of the bare commands' time",
        repeat.wall,
        bare / repeat.wall
    );
    tenfold_if_asked(corpus, root, |files| verify(files, &["--target", "gfx900"]));
}
