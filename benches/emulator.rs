//! The emulator alone on a matrix multiply, against the same loop compiled for the host.

mod support;

use std::hint::black_box;
use std::process::Command;
use std::time::Instant;

use gfxcheck::benchmarks::BenchKernel;
use support::inputs::measurement_input;
use support::median;

/// The product has this many rows and columns, which is four workgroups.
const SIDE: usize = 32;
const DEPTH: usize = 640;
/// The addresses of the product and its two factors.
const MATRICES: [u64; 3] = [1 << 40, 2 << 40, 3 << 40];
/// The halves 0.5, 1, 1.5 and -2, whose sums of products are exact in any order.
const ELEMENTS: [(u16, f32); 4] = [(0x3800, 0.5), (0x3c00, 1.0), (0x3e00, 1.5), (0xc000, -2.0)];

fn listing() -> String {
    let flags = "-target amdgcn-amd-amdhsa -mcpu=gfx900 -nogpulib -O2 -S -o -".split(' ');
    let source = measurement_input("kernels/blas.cl");
    let output = Command::new("clang-22").args(flags).arg(source).output();
    String::from_utf8(output.expect("clang-22 is installed").stdout).unwrap()
}

/// The kernel's loop as scalar code: a sum of floats may not be regrouped, so it is not vectorised.
fn native([a, b]: &[Vec<f32>; 2]) -> Vec<f32> {
    let cell = |row, column| (0..DEPTH).map(|k| a[row * DEPTH + k] * b[k * SIDE + column]).sum();
    (0..SIDE * SIDE).map(|index| black_box(cell(index / SIDE, index % SIDE))).collect()
}

fn seconds(work: impl FnOnce()) -> f64 {
    let start = Instant::now();
    work();
    start.elapsed().as_secs_f64()
}

fn main() {
    let sizes = [SIDE, SIDE, DEPTH].map(|size| (size as u32).to_le_bytes());
    let (pointers, scales) = (MATRICES.map(u64::to_le_bytes), [1.0, 0.0].map(f32::to_le_bytes));
    let arguments = [pointers.as_flattened(), sizes.as_flattened(), scales.as_flattened()].concat();
    let mut kernel = BenchKernel::new(&listing(), "hgemm_tile", "gfx900", &arguments);
    let (mut rng, mut product) = (fastrand::Rng::with_seed(0), [[0; 4]; SIDE * SIDE]);
    kernel.write(MATRICES[0], product.as_flattened());
    let factors = [MATRICES[1], MATRICES[2]].map(|address| {
        let elements = (0..SIDE * DEPTH).map(|_| rng.choice(ELEMENTS).unwrap());
        let (halves, floats): (Vec<_>, _) = elements.map(|it| (it.0.to_le_bytes(), it.1)).unzip();
        kernel.write(address, halves.as_flattened());
        floats
    });
    let round = |_| {
        let emulated = seconds(|| kernel.launch([2, 2, 1], [16, 16, 1]));
        [emulated, seconds(|| drop(native(black_box(&factors))))]
    };
    let rounds: Vec<_> = (0..51).map(round).collect();
    kernel.read(MATRICES[0], product.as_flattened_mut());
    assert_eq!(product.map(f32::from_le_bytes)[..], native(&factors));
    let [emulated, native] = [0, 1]
        .map(|side| (SIDE * SIDE * DEPTH) as f64 / median(rounds.iter().map(|it| it[side])) / 1e6);
    println!(
        "million multiply-adds a second: {emulated:.1} emulated, {native:.0} native, 1/{:.0}",
        native / emulated
    );
}
