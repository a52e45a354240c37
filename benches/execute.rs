//! How fast code is judged: by its trip count, and over all inputs.

mod support;

use std::path::Path;
use std::process::Command;

use support::inputs::measurement_input;
use support::{gfxcheck, in_turns, time_and_memory};

/// The product has this many rows and columns, which is four workgroups.
const SIDE: usize = 32;
const DEPTH: usize = 64;
const TWO_HALVES: &str = "define half @f(half %a, half %b) {
  %r = call half @llvm.fma.f16(half %a, half %b, half %a)
  ret half %r
}
";

fn verify(file: &Path, flags: &str) -> Command {
    let mut verify = gfxcheck(&["verify", "-j2", "--no-cache", "--target=gfx900", "--isel=sdag"]);
    verify.arg("--denormal=ieee").arg(file).args(flags.split(' '));
    verify
}

/// Has to run before [`launches`] can read its results.
fn matrix_multiply(depth: usize, results: &Path) -> Command {
    let sizes = format!("--arg=m={SIDE} --arg=n={SIDE} --arg=k={depth} --grid=2,2");
    let source = measurement_input("kernels/blas.cl");
    let mut verify = verify(&source, &format!("--function=hgemm_tile {sizes}"));
    verify.arg("--json").arg(results);
    verify
}

fn launches(results: &Path) -> f64 {
    let results = std::fs::read(results).unwrap();
    let results: serde_json::Value = serde_json::from_slice(&results).unwrap();
    results["results"][0]["coverage"]["inputs_useful"].as_f64().expect("the kernel passes")
}

fn main() {
    let scratch = tempfile::tempdir().unwrap();
    let results = [0, 1, 10].map(|times| (times * DEPTH, scratch.path().join(times.to_string())));
    let mut commands = results.each_ref().map(|(depth, path)| matrix_multiply(*depth, path));
    let [idle, once, tenfold] = in_turns(5, commands.each_mut());
    let launch = (tenfold.cpu - idle.cpu) / launches(&results[2].1);
    let judged = (SIDE * SIDE * 10 * DEPTH) as f64 / launch / 1e6;
    println!("million multiply-adds a second, interpreted and emulated: {judged:.1}");
    let growth = (tenfold.wall / launches(&results[2].1)) / (once.wall / launches(&results[1].1));
    let (_, megabytes) = time_and_memory(&mut commands[2]);
    println!("ten times the trip count: {growth:.1} times the time, in {megabytes} MB");

    let file = scratch.path().join("halves.ll");
    std::fs::write(&file, TWO_HALVES).unwrap();
    let (seconds, megabytes) = time_and_memory(&mut verify(&file, "--exhaustive"));
    println!("all 2^32 inputs of two halves: {seconds:.0} s, in {megabytes} MB");
}
