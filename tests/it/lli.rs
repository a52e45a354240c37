//! The interpreter against `lli`, on generated programs of integers, memory and control flow.
//!
//! Each program takes no arguments and returns a checksum. Assembly that returns lli's checksum has
//! to pass, and assembly that returns another has to fail.

use std::fmt::Write;

use fastrand::Rng;

use crate::support::{Project, tool_output};

const WIDTHS: [u32; 10] = [1, 7, 8, 16, 24, 32, 33, 64, 96, 128];
const ARRAY_BYTES: u64 = 64;

struct Generator {
    rng: Rng,
    text: String,
    /// The values that dominate the current point, with their widths.
    values: Vec<(String, u32)>,
    block: String,
    names: usize,
}

impl Generator {
    fn pick<T: Copy>(&mut self, options: &[T]) -> T {
        options[self.rng.usize(..options.len())]
    }

    fn fresh(&mut self) -> String {
        self.names += 1;
        format!("n{}", self.names)
    }

    fn line(&mut self, line: &str) {
        writeln!(self.text, "  {line}").unwrap();
    }

    fn assign(&mut self, instruction: &str) -> String {
        let name = format!("%{}", self.fresh());
        self.line(&format!("{name} = {instruction}"));
        name
    }

    fn start(&mut self, label: &str) {
        writeln!(self.text, "{label}:").unwrap();
        label.clone_into(&mut self.block);
    }

    fn resized(&mut self, value: &str, from: u32, to: u32) -> String {
        let widening = self.pick(&["zext", "sext"]);
        match from.cmp(&to) {
            std::cmp::Ordering::Equal => value.to_owned(),
            std::cmp::Ordering::Less => {
                self.assign(&format!("{widening} i{from} {value} to i{to}"))
            }
            std::cmp::Ordering::Greater => self.assign(&format!("trunc i{from} {value} to i{to}")),
        }
    }

    fn operand(&mut self, width: u32) -> String {
        if self.values.is_empty() || self.rng.u8(..4) == 0 {
            let random = self.rng.i128(..);
            return (self.pick(&[0, -1, i128::MIN, i128::MAX, random, random]) >> (128 - width))
                .to_string();
        }
        let (name, from) = self.values[self.rng.usize(..self.values.len())].clone();
        self.resized(&name, from, width)
    }

    fn arithmetic(&mut self, width: u32) -> String {
        let (ty, [a, b, c]) = (format!("i{width}"), [(); 3].map(|()| self.operand(width)));
        let instruction = match self.rng.u8(..9) {
            0 | 1 => {
                format!("{} {ty} {a}, {b}", self.pick(&["add", "sub", "mul", "and", "or", "xor"]))
            }
            2 if width > 1 => {
                let amount = self.assign(&format!("urem {ty} {b}, {width}"));
                format!("{} {ty} {a}, {amount}", self.pick(&["shl", "lshr", "ashr"]))
            }
            3 if width > 1 => {
                let half = self.assign(&format!("lshr {ty} {b}, 1"));
                let positive = self.assign(&format!("or {ty} {half}, 1"));
                format!("{} {ty} {a}, {positive}", self.pick(&["udiv", "sdiv", "urem", "srem"]))
            }
            4 => {
                let name =
                    self.pick(&["smin", "umax", "sadd.sat", "uadd.sat", "ssub.sat", "usub.sat"]);
                format!("call {ty} @llvm.{name}({ty} {a}, {ty} {b})")
            }
            5 => match self.pick(&["ctpop", "bitreverse", "ctlz", "cttz", "abs", "fshl", "fshr"]) {
                name @ ("ctpop" | "bitreverse") => format!("call {ty} @llvm.{name}({ty} {a})"),
                name @ ("fshl" | "fshr") => {
                    format!("call {ty} @llvm.{name}({ty} {a}, {ty} {b}, {ty} {c})")
                }
                name => format!("call {ty} @llvm.{name}({ty} {a}, i1 false)"),
            },
            6 if width <= 64 => {
                let name = self.pick(&["sadd", "uadd", "ssub", "usub", "smul", "umul"]);
                let pair = self.assign(&format!(
                    "call {{{ty}, i1}} @llvm.{name}.with.overflow({ty} {a}, {ty} {b})"
                ));
                let overflows = self.assign(&format!("extractvalue {{{ty}, i1}} {pair}, 1"));
                format!("select i1 {overflows}, {ty} {c}, {ty} {a}")
            }
            _ => {
                let predicate = self.pick(&["eq", "ne", "ult", "ule", "sgt", "sge"]);
                let holds = self.assign(&format!("icmp {predicate} {ty} {a}, {b}"));
                format!("select i1 {holds}, {ty} {c}, {ty} {b}")
            }
        };
        self.assign(&instruction)
    }

    /// With room for 16 bytes.
    fn address(&mut self) -> String {
        let index = self.operand(32);
        let within = self.assign(&format!("urem i32 {index}, {}", ARRAY_BYTES - 15));
        self.assign(&format!("getelementptr i8, PTR %array, i32 {within}"))
    }

    fn memory(&mut self) {
        let (width, at) = (self.pick(&[8, 16, 24, 32, 64, 128]), self.address());
        match self.rng.u8(..5) {
            0 | 1 => {
                let value = self.operand(width);
                self.line(&format!("store i{width} {value}, PTR {at}, align 1"));
            }
            2 => {
                let (from, size) = (self.address(), self.rng.u32(..=16));
                self.line(&format!(
                    "call void @llvm.memmove(PTR {at}, PTR {from}, i32 {size}, i1 false)"
                ));
            }
            3 => {
                let vector = self.assign(&format!("load <4 x i16>, PTR {at}, align 1"));
                let order = "<4 x i32> <i32 2, i32 0, i32 3, i32 3>";
                let mixed = self.assign(&format!(
                    "shufflevector <4 x i16> {vector}, <4 x i16> poison, {order}"
                ));
                let whole = self.assign(&format!("bitcast <4 x i16> {mixed} to i64"));
                self.values.push((whole, 64));
            }
            _ => {
                let loaded = self.assign(&format!("load i{width}, PTR {at}, align 1"));
                self.values.push((loaded, width));
            }
        }
    }

    /// Some statements, and the checksum of what they computed.
    fn region(&mut self, depth: u32) -> String {
        let outer = self.values.len();
        for _ in 0..self.rng.u32(2..7) {
            match self.rng.u8(..8) {
                0 if depth > 0 => self.switch(depth - 1),
                1 if depth > 0 => self.repeat(depth - 1),
                2 | 3 => self.memory(),
                _ => {
                    let width = self.pick(&WIDTHS);
                    let value = self.arithmetic(width);
                    self.values.push((value, width));
                }
            }
        }
        let mut sum = "1".to_owned();
        for (value, width) in self.values.split_off(outer) {
            let (scaled, wide) = (
                self.assign(&format!("mul i128 {sum}, 1000003")),
                self.resized(&value, width, 128),
            );
            sum = self.assign(&format!("add i128 {scaled}, {wide}"));
        }
        sum
    }

    fn switch(&mut self, depth: u32) {
        let (value, [first, second, other, end]) =
            (self.operand(2), [(); 4].map(|()| self.fresh()));
        self.line(&format!(
            "switch i2 {value}, label %{other} [i2 0, label %{first} i2 -1, label %{second}]"
        ));
        let incoming = [first, second, other].map(|label| {
            self.start(&label);
            let sum = self.region(depth);
            self.line(&format!("br label %{end}"));
            format!("[{sum}, %{}]", self.block)
        });
        self.start(&end);
        let joined = self.assign(&format!("phi i128 {}", incoming.join(", ")));
        self.values.push((joined, 128));
    }

    fn repeat(&mut self, depth: u32) {
        let (count, before) = (self.operand(2), self.block.clone());
        let [head, latch, end, next, total] = [(); 5].map(|()| self.fresh());
        self.line(&format!("br label %{head}"));
        self.start(&head);
        let index = self.assign(&format!("phi i2 [0, %{before}], [%{next}, %{latch}]"));
        let carried = self.assign(&format!("phi i128 [7, %{before}], [%{total}, %{latch}]"));
        self.values.extend([(index.clone(), 2), (carried.clone(), 128)]);
        let sum = self.region(depth);
        self.line(&format!("br label %{latch}"));
        self.start(&latch);
        self.line(&format!("%{total} = add i128 {carried}, {sum}"));
        self.line(&format!("%{next} = add i2 {index}, 1"));
        let is_last = self.assign(&format!("icmp eq i2 {index}, {count}"));
        self.line(&format!("br i1 {is_last}, label %{end}, label %{head}"));
        self.start(&end);
        self.values.push((format!("%{total}"), 128));
    }
}

/// `PTR` and `SPACE` stand for what differs between the host and the GPU.
fn program(seed: u64) -> String {
    let (text, values, block) = Default::default();
    let mut generator = Generator { rng: Rng::with_seed(seed), text, values, block, names: 0 };
    generator.start("entry");
    generator.line(&format!("%array = alloca [{ARRAY_BYTES} x i8]SPACE"));
    for offset in (0..ARRAY_BYTES).step_by(8) {
        let (at, value) = (
            generator.assign(&format!("getelementptr i8, PTR %array, i32 {offset}")),
            generator.rng.i64(..),
        );
        generator.line(&format!("store i64 {value}, PTR {at}, align 1"));
    }
    let sum = generator.region(3);
    let folded = generator.assign(&format!("urem i128 {sum}, 4294967291"));
    let result = generator.resized(&folded, 128, 32);
    format!("define i32 @f{seed}() {{\n{}  ret i32 {result}\n}}\n", generator.text)
}

#[test]
fn the_interpreter_agrees_with_lli() {
    let count = std::env::var("GFXCHECK_LLI_PROGRAMS").map_or(150, |count| count.parse().unwrap());
    let programs: String = (0..count).map(program).collect();
    let mut on_host = programs.replace("PTR", "ptr").replace("SPACE", "");
    on_host.push_str("@line = constant [4 x i8] c\"%u\\0A\\00\"\ndeclare i32 @printf(ptr, ...)\ndefine i32 @main() {\n");
    for seed in 0..count {
        writeln!(
            on_host,
            "%r{seed} = call i32 @f{seed}()\ncall i32 (ptr, ...) @printf(ptr @line, i32 %r{seed})"
        )
        .unwrap();
    }
    let printed = tool_output("lli-22", &["-O0"], &(on_host + "ret i32 0\n}\n"));
    let project = Project::new();
    project.write(
        "t.ll",
        programs.replace("PTR", "ptr addrspace(5)").replace("SPACE", ", addrspace(5)"),
    );
    for (error, status) in [(0, "pass"), (1, "fail")] {
        let returning = |(seed, checksum): (usize, &str)| {
            let value = checksum.parse::<u32>().unwrap() ^ error;
            format!("f{seed}:\nv_mov_b32 v0, {value:#x}\ns_setpc_b64 s[30:31]\n")
        };
        project.write("t.s", printed.lines().enumerate().map(returning).collect::<String>());
        let outcome = project.results("verify t.ll --asm t.s --target gfx900 --samples 1");
        assert_eq!(outcome.count(status) as u64, count, "{}", outcome.text);
    }
}
