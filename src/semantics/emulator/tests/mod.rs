//! Runs short listings, and what llc makes of short functions.

mod control;
mod floats;
mod integers;
mod lanes;
mod matrix;
mod memory;
mod refusals;
mod sequences;
mod small_floats;
mod traces;

use super::*;
use crate::isa::{Assumption, Chip, Flushing};
use crate::semantics::memory::Memory;
use crate::support::testing::llvm;

const IEEE: FloatMode = FloatMode::IEEE;

/// The start of a function `f`, with all lanes active and the lane's number in `v31`.
struct TestCall {
    chip: Chip,
    wave_size: u32,
    listing: String,
    mode: FloatMode,
    negated: Option<Assumption>,
    exec: u64,
    arguments: Vec<RegisterArgument>,
    memory: Memory,
    observer: Observer,
}

impl TestCall {
    /// `code` has ` / ` between its lines, and need not return.
    fn new(mcpu: &str, code: &str) -> Self {
        let body = code.replace(" / ", "\n");
        Self::of_listing(mcpu, format!("f:\n{body}\ns_setpc_b64 s[30:31]\n"))
    }

    fn of_listing(mcpu: &str, listing: String) -> Self {
        let chip = Chip::named(mcpu).unwrap();
        Self {
            chip,
            wave_size: chip.default_wave_size(),
            listing,
            mode: IEEE,
            negated: None,
            exec: u64::MAX,
            arguments: Vec::new(),
            memory: Memory::default(),
            observer: Observer::default(),
        }
    }

    fn vgpr(mut self, index: u16, of_lane: impl FnMut(usize) -> u32) -> Self {
        let lanes = std::array::from_fn(of_lane);
        self.arguments.push(RegisterArgument { register: Gpr::Vgpr(index), bits: u32::MAX, lanes });
        self
    }

    /// The same in all lanes, from `v0` on.
    fn vgprs(self, words: &[u32]) -> Self {
        (0..).zip(words).fold(self, |call, (index, &word)| call.vgpr(index, |_| word))
    }

    fn program(&self) -> MachineProgram {
        let image = Image::load(&self.listing, &Default::default());
        MachineProgram::decode(&image, "f", self.chip, self.wave_size, self.negated).unwrap()
    }

    fn start(&mut self, launch: Launch, entry: EntryPoint) -> Result<Finish, Stop> {
        let (program, mode, arguments) = (self.program(), self.mode, &self.arguments);
        program.preset(&mut self.memory);
        let start = Start {
            launch,
            seed: 1,
            step_limit: 10_000,
            mode,
            entry,
            arguments,
            reference: None,
            expected_turns: None,
        };
        program.run(&start, &mut self.memory, &mut self.observer)
    }

    fn run(&mut self) -> Result<Finish, Stop> {
        let wave_size = self.wave_size;
        let launch = Launch::whole([1; 3], [wave_size, 1, 1], wave_size);
        let wave =
            WaveId { workgroup: 0, index: 0, exec: self.exec & u64::MAX >> (64 - wave_size) };
        self.start(launch, EntryPoint::Function { wave, implicit_arguments: 0 })
    }

    /// What `v0` holds in the end.
    fn lanes(&mut self) -> Vec<u32> {
        let finish = self.run().unwrap_or_else(|stop| panic!("{stop:?} in {}", self.listing));
        (0..self.wave_size as usize).map(|lane| finish.read(Gpr::Vgpr(0), lane)).collect()
    }

    fn result(&mut self) -> u32 {
        self.lanes()[0]
    }
}

/// The chip, the code, the words from `v0` on, and what `v0` holds afterwards in lane 0.
type TestCase = (&'static str, &'static str, &'static [u32], u32);

#[track_caller]
fn assert_cases(mode: FloatMode, cases: &[TestCase]) {
    let wrong = cases.iter().filter_map(|&(mcpu, code, words, expected)| {
        let found = TestCall { mode, ..TestCall::new(mcpu, code) }.vgprs(words).result();
        (found != expected).then(|| format!("{mcpu} {code} {words:x?}: {found:#x}"))
    });
    assert_eq!(wrong.collect::<Vec<_>>(), [""; 0]);
}

fn compiled(triple: &str, mcpu: &str, ir: &str) -> String {
    let output = llvm("llc-22", &[&format!("-mtriple={triple}"), &format!("-mcpu={mcpu}")], ir);
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}
