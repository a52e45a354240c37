//! How fast code is judged: against a release, by its size, and over all inputs.

mod support;

use std::path::{Path, PathBuf};
use std::process::Command;

use support::inputs::measurement_input;
use support::{GFXCHECK, in_turns, time_and_memory};

/// The rows and the columns of the product that one workgroup computes.
const TILE: usize = 16;
const TWO_HALVES: &str = "define half @f(half %a, half %b) {
  %r = call half @llvm.fma.f16(half %a, half %b, half %a)
  ret half %r
}
";

fn verify(program: &Path, file: &Path, flags: &str) -> Command {
    let mut verify = Command::new(program);
    verify.args(["verify", "-j2", "--no-cache", "--llc=llc-22", "--target=gfx900", "--isel=sdag"]);
    verify.arg("--denormal=ieee").arg(file).args(flags.split(' '));
    verify
}

/// A product of two rows of tiles.
struct MatrixMultiply {
    command: Command,
    multiply_adds: usize,
    results: tempfile::TempPath,
}

impl MatrixMultiply {
    fn new(program: &Path, columns_of_tiles: usize, depth: usize) -> Self {
        let (m, n) = (2 * TILE, columns_of_tiles * TILE);
        let flags = format!(
            "--function=hgemm_tile --arg=m={m} --arg=n={n} --arg=k={depth} \
             --grid={columns_of_tiles},2"
        );
        let mut command = verify(program, &measurement_input("kernels/blas.cl"), &flags);
        let results = tempfile::NamedTempFile::new().unwrap().into_temp_path();
        command.arg("--json").arg(&results);
        Self { command, multiply_adds: m * n * depth, results }
    }

    /// Of the launches that the last run compared.
    fn launches(&self) -> f64 {
        let results = std::fs::read(&self.results).unwrap();
        let results: serde_json::Value = serde_json::from_slice(&results).unwrap();
        results["results"][0]["coverage"]["inputs_useful"].as_f64().expect("the kernel passes")
    }
}

/// In millions of multiply-adds for a second of CPU time. A product of depth zero takes what it
/// costs to compile the kernel and to start.
fn paces(programs: [&Path; 2]) -> [f64; 2] {
    let [mut own, mut peer] =
        programs.map(|it| [0, 640].map(|depth| MatrixMultiply::new(it, 2, depth)));
    let ([a, b], [c, d]) = (&mut own, &mut peer);
    let [own_idle, own_busy, peer_idle, peer_busy] =
        in_turns(9, [a, b, c, d].map(|it| &mut it.command));
    let pace = |run: &MatrixMultiply, seconds: f64| {
        run.multiply_adds as f64 * run.launches() / seconds / 1e6
    };
    [pace(&own[1], own_busy.cpu - own_idle.cpu), pace(&peer[1], peer_busy.cpu - peer_idle.cpu)]
}

fn main() {
    let own = Path::new(GFXCHECK);
    let peer: PathBuf = std::env::var_os("GFXCHECK_PEER").expect("`make bench` sets this").into();
    let [pace, peers_pace] = paces([own, &peer]);
    println!(
        "million multiply-adds a second, interpreted and emulated: {pace:.1}, which is {:.1} \
         times the peer's {peers_pace:.1}",
        pace / peers_pace
    );

    let mut sizes = [(2, 640), (2, 6400), (20, 640)].map(|(x, k)| MatrixMultiply::new(own, x, k));
    let times = in_turns(3, sizes.each_mut().map(|it| &mut it.command));
    let of_a_launch: [_; 3] = std::array::from_fn(|n| times[n].wall / sizes[n].launches());
    for (n, what) in [(1, "trip count"), (2, "grid")] {
        let (growth, (_, megabytes)) =
            (of_a_launch[n] / of_a_launch[0], time_and_memory(&mut sizes[n].command));
        println!("ten times the {what}: {growth:.1} times the time of a launch, in {megabytes} MB");
    }

    let scratch = tempfile::tempdir().unwrap();
    let file = scratch.path().join("halves.ll");
    std::fs::write(&file, TWO_HALVES).unwrap();
    let (seconds, megabytes) = time_and_memory(&mut verify(own, &file, "--exhaustive"));
    println!("all 2^32 inputs of two halves: {seconds:.0} s, in {megabytes} MB");
}
