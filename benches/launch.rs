//! `launch` against Oclgrind on a matrix multiply. Both look for races and for unset values.

mod support;

use std::process::Command;

use support::{gfxcheck, in_turns, time_and_memory};

const SIZE: usize = 256;
const ADD: &str = "kernel void add(global float *y, global const float *x) {
  y[get_global_id(0)] += x[get_global_id(0)];
}";

fn main() {
    let scratch = tempfile::tempdir().unwrap();
    let write = |name: &str, text: &str| std::fs::write(scratch.path().join(name), text).unwrap();
    let launch = |flags: String| {
        let mut launch = gfxcheck(&["launch", "--no-cache", "--target", "gfx942"]);
        launch.args(flags.split(' ')).current_dir(scratch.path());
        launch
    };
    write("matmul.cl", include_str!("matmul.cl"));
    let (elements, groups) = (SIZE * SIZE, SIZE / 16);
    for kernel in ["tiled", "naive"] {
        let buffer = |contents| format!("<size={} {contents}>\n", 4 * elements);
        let buffers = ["noinit", "float fill=1.5", "float fill=0.3"].map(buffer).concat();
        let sizes = format!("{SIZE} {SIZE} 1\n16 16 1");
        write(
            "matmul.sim",
            &format!("matmul.cl\n{kernel}\n{sizes}\n{buffers}<size=4 int> {SIZE}\n"),
        );
        let mut theirs = Command::new("oclgrind-kernel");
        theirs.args(["--data-races", "--uninitialized", "matmul.sim"]).current_dir(scratch.path());
        let mut ours = launch(format!(
            "matmul.cl --function {kernel} --grid {groups},{groups} --workgroup 16,16 --arg n={SIZE} \
             --arg c=f32[{elements}] --arg a=f32[{elements}]=1.5 --arg b=f32[{elements}]=0.3"
        ));
        assert!(ours.output().unwrap().status.success(), "the kernel has no fault");
        let ([theirs], [ours]) = (in_turns(1, [&mut theirs]), in_turns(3, [&mut ours]));
        println!(
            "{kernel}: Oclgrind {:.1} s, launch {:.2} s: {:.0} times as fast, or {:.0} in CPU time",
            theirs.wall,
            ours.wall,
            theirs.wall / ours.wall,
            theirs.cpu / ours.cpu
        );
    }
    write("add.cl", ADD);
    for millions in [2, 16] {
        let (items, groups) = (millions << 20, millions << 12);
        let (seconds, megabytes) = time_and_memory(&mut launch(format!(
            "add.cl --grid {groups} --workgroup 256 --arg y=f32[{items}]=1 --arg x=f32[{items}]=2"
        )));
        println!(
            "{items} work-items on {} MB of buffers: {seconds:.1} s, in {megabytes} MB",
            8 * millions
        );
    }
}
