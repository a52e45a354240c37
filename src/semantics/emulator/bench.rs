//! The entry point for timing the emulator without the interpreter.

use super::load::image::Image;
use super::program::MachineProgram;
use super::{Observer, Start};
use crate::isa::Chip;
use crate::semantics::launch::{KERNARG_ADDRESS, Launch};
use crate::semantics::memory::{Address, Memory};

/// A decoded kernel, and the global memory that it runs on.
pub struct BenchKernel {
    program: MachineProgram,
    memory: Memory,
}

impl BenchKernel {
    /// Panics unless the listing has such a kernel, with a descriptor.
    pub fn new(listing: &str, symbol: &str, mcpu: &str, arguments: &[u8]) -> Self {
        let (image, chip) = (Image::load(listing, &Default::default()), Chip::named(mcpu).unwrap());
        let program =
            MachineProgram::decode(&image, symbol, chip, chip.default_wave_size(), None).unwrap();
        let mut memory = Memory::default();
        memory.preset(Address::global(KERNARG_ADDRESS), arguments);
        Self { program, memory }
    }

    /// Fills global memory.
    pub fn write(&mut self, address: u64, bytes: &[u8]) {
        self.memory.preset(Address::global(address), bytes);
    }

    /// Reads global memory.
    pub fn read(&self, address: u64, into: &mut [u8]) {
        self.memory.read(Address::global(address), into);
    }

    /// Runs all waves to their end, without the machine's rules.
    pub fn launch(&mut self, groups: [u32; 3], group_size: [u32; 3]) {
        let launch = Launch::whole(groups, group_size, self.program.wave_size);
        let start = Start::of_kernel(launch, u64::MAX);
        assert!(self.program.run(&start, &mut self.memory, &mut Observer::default()).is_ok());
    }
}
