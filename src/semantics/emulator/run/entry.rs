//! The state in which a wave starts. AMDGPUUsage, "Initial Kernel Execution State" and "Calling
//! Conventions".

use crate::isa::{Feature, ModeRegister};
use crate::semantics::Unmodelled;
use crate::semantics::buffer::Resource;
use crate::semantics::emulator::load::Abi;
use crate::semantics::emulator::load::descriptor::{KernelInputs, SystemValues, UserSgprs};
use crate::semantics::emulator::load::link::SCRATCH_ADDRESS;
use crate::semantics::emulator::program::MachineProgram;
use crate::semantics::emulator::state::machine::WaveState;
use crate::semantics::emulator::state::registers::{PhysReg, Registers, SGPRS};
use crate::semantics::emulator::{EntryPoint, Gpr, RegisterArgument, Start};
use crate::semantics::launch::{
    DISPATCH_ADDRESS, DISPATCH_ID, IMAGE_ADDRESS, KERNARG_ADDRESS, QUEUE_ADDRESS, WaveId,
};
use crate::semantics::memory::{Address, Memory};
use crate::support::bits::ones;

/// The private offset at which a called function's stack starts.
pub(crate) const STACK_POINTER: u32 = 0x1_0000;
/// A function has returned when it jumps here.
pub(crate) const RETURN_ADDRESS: u64 = IMAGE_ADDRESS + 0xc000_1234;
/// A Mesa graphics shader finds the start of its scratch resource here.
const IMPLICIT_BUFFER_ADDRESS: u64 = IMAGE_ADDRESS + 0xd000_0000;

/// For a kernel whose listing declares nothing.
const ALL_IDS: SystemValues = SystemValues {
    workgroup_ids: [true; 3],
    workgroup_info: false,
    scratch_offset: true,
    further_item_ids: 2,
};

pub(crate) fn start_wave(
    program: &MachineProgram,
    start: &Start,
    id: WaveId,
    memory: &mut Memory,
) -> Result<WaveState, Unmodelled> {
    let first_work_item = start.launch.work_item(id, 0);
    let seed = start.seed ^ u64::from(first_work_item) << 32;
    let vectors = start.arguments.iter().map(|argument| match argument.register {
        Gpr::Vgpr(index) => index + 1,
        Gpr::Sgpr(_) => 0,
    });
    let wave = WaveState {
        id,
        size: program.wave_size,
        first_work_item,
        registers: Registers::garbage(seed, vectors.fold(program.vector_count.max(3), u16::max)),
        next: program.entry,
        scratch_base: Some(SCRATCH_ADDRESS + u64::from(scratch_offset(id))),
        has_signalled_barrier: false,
    };
    let mut setup = WaveSetup { program, start, wave, memory, next_sgpr: 0 };
    setup.common();
    match start.entry {
        EntryPoint::Kernel { inputs, .. } => setup.kernel(inputs)?,
        EntryPoint::Function { implicit_arguments, .. } => setup.function(implicit_arguments),
        EntryPoint::Shader { is_compute, .. } => setup.shader(is_compute),
    }
    start.arguments.iter().for_each(|argument| setup.argument(argument));
    setup.pal_scratch_resource()?;
    Ok(setup.wave)
}

/// The descriptor through which a shader reaches its stack.
pub(crate) fn scratch_resource(wave_size: u32) -> u128 {
    Resource::scratch(SCRATCH_ADDRESS, wave_size).0
}

fn scratch_offset(wave: WaveId) -> u32 {
    (1 + wave.index) << 24
}

struct WaveSetup<'a> {
    program: &'a MachineProgram,
    start: &'a Start<'a>,
    wave: WaveState,
    memory: &'a mut Memory,
    next_sgpr: u32,
}

impl WaveSetup<'_> {
    fn set(&mut self, place: PhysReg, value: u32) {
        *self.wave.registers.word_mut(place, 0) = value;
    }

    /// Fills the next SGPRs, if the value is enabled.
    #[inline(always)]
    fn push(&mut self, is_enabled: bool, words: u32, value: impl Into<u128>) {
        let value = value.into();
        for word in 0..if is_enabled { words } else { 0 } {
            if self.next_sgpr < SGPRS.into() {
                self.set(PhysReg::Scalar(0).plus(self.next_sgpr), (value >> (32 * word)) as u32);
            }
            self.next_sgpr = self.next_sgpr.saturating_add(1);
        }
    }

    fn common(&mut self) {
        let id = self.wave.id;
        self.wave.registers.write(PhysReg::EXEC.low(64), 0, id.exec);
        self.set(PhysReg::MODE, ModeRegister::new(self.start.mode, self.program.chip).0);
        // Only a small M0 shows that code before gfx9 fails to set the limit of LDS.
        if self.wave.registers.read(PhysReg::M0.low(1), 0) == 0 {
            self.set(PhysReg::M0, 0);
        }
        // RDNA4 3.5.3.
        if self.program.chip.has(Feature::ArchitectedSgprs) {
            let [x, y, z] = self.cluster_id();
            self.set(PhysReg::TTMP.plus(9), x);
            self.set(PhysReg::TTMP.plus(7), z << 16 | y);
            self.wave.registers.write(PhysReg::TTMP.plus(8).field(25, 5), 0, id.index.into());
        }
    }

    /// Tells the wave its place in its cluster, and gives that cluster's place. Without clusters,
    /// that is the workgroup's. CDNA5 2.3.1.
    fn cluster_id(&mut self) -> [u32; 3] {
        let group = self.start.launch.group_id(self.wave.id);
        let size = self.program.clusters.size(self.start.seed & 1 == 1);
        self.set(PhysReg::CLUSTER_STATUS, 0);
        let Some(size) = size.filter(|_| self.program.chip.has(Feature::Clusters)) else {
            return group;
        };
        let [x, y, z] = [0, 1, 2].map(|axis| group[axis] % size[axis]);
        let last = [size[0], size[1], size[2], size.iter().product()].map(|count| count - 1);
        let nibbles = [x, y, z].into_iter().chain(last);
        self.set(PhysReg::TTMP.plus(6), nibbles.rfold(0, |all, it| all << 4 | it & 15));
        self.set(PhysReg::CLUSTER_STATUS, (((z * size[1] + y) * size[0] + x) & 15) << 21 | 1 << 6);
        [0, 1, 2].map(|axis| group[axis] / size[axis])
    }

    fn kernel(&mut self, inputs: KernelInputs) -> Result<(), Unmodelled> {
        let descriptor = self.program.descriptor;
        if let Some(descriptor) = descriptor {
            self.set(PhysReg::MODE, descriptor.mode_register.0);
            // A kernel without a stack gets no offset, but may be handed a private pointer.
            if !descriptor.system.scratch_offset && descriptor.scratch_bytes == 0 {
                self.wave.scratch_base = None;
            }
        }
        if descriptor.is_none() && self.program.abi == Abi::Pal {
            return Err(Unmodelled::new("a PAL kernel without llc's comments"));
        }
        let count = descriptor.and_then(|descriptor| descriptor.user_sgpr_count);
        let named = descriptor.and_then(|descriptor| descriptor.user_sgprs);
        self.user_sgprs(named.unwrap_or(UserSgprs {
            scratch_resource: false,
            inputs,
            flat_scratch: false,
            scratch_size: false,
            preload_offset: 0,
            preload_length: 0,
        }));
        if count.is_some_and(|count| count < self.next_sgpr) {
            return Err(Unmodelled::new("a kernel with fewer user SGPRs than its inputs need"));
        }
        self.next_sgpr = count.unwrap_or(self.next_sgpr);
        self.system_values(descriptor.map_or(ALL_IDS, |descriptor| descriptor.system));
        Ok(())
    }

    fn user_sgprs(&mut self, user: UserSgprs) {
        self.push(user.scratch_resource, 4, scratch_resource(self.wave.size));
        self.push(user.inputs.dispatch, 2, DISPATCH_ADDRESS);
        self.push(user.inputs.queue, 2, QUEUE_ADDRESS);
        self.push(user.inputs.kernarg, 2, KERNARG_ADDRESS);
        self.push(user.inputs.dispatch_id, 2, DISPATCH_ID);
        self.push(user.flat_scratch, 2, SCRATCH_ADDRESS);
        self.push(user.scratch_size, 1, self.program.descriptor.map_or(0, |it| it.scratch_bytes));
        for word in 0..user.preload_length.min(SGPRS.into()) {
            let offset = 4 * (u64::from(user.preload_offset) + u64::from(word));
            self.push(true, 1, self.memory.number(Address::global(KERNARG_ADDRESS + offset), 4));
        }
        if user.preload_length > 0 {
            self.wave.next = self.program.entry_after_preloading();
        }
    }

    fn system_values(&mut self, system: SystemValues) {
        let (id, chip, launch) = (self.wave.id, self.program.chip, self.start.launch);
        for (is_enabled, group_id) in system.workgroup_ids.into_iter().zip(launch.group_id(id)) {
            self.push(is_enabled && !chip.has(Feature::ArchitectedSgprs), 1, group_id);
        }
        let waves = launch.items_per_group().div_ceil(self.wave.size);
        self.push(system.workgroup_info, 1, u32::from(id.index == 0) << 31 | waves);
        let needs_offset = system.scratch_offset && !chip.has(Feature::ArchitectedFlatScratch);
        self.push(needs_offset, 1, scratch_offset(id));
        let axes = 1 + system.further_item_ids.min(2) as usize;
        if chip.has(Feature::PackedWorkItemIds) {
            return self.packed_item_ids(PhysReg::Vector(0), axes);
        }
        for lane in ones(id.exec) {
            for (axis, &item_id) in (0..).zip(&launch.local_id(id, lane)[..axes]) {
                *self.wave.registers.word_mut(PhysReg::Vector(axis), lane) = item_id;
            }
        }
    }

    /// Ten bits for each axis.
    fn packed_item_ids(&mut self, place: PhysReg, axes: usize) {
        for lane in ones(self.wave.id.exec) {
            let ids = self.start.launch.local_id(self.wave.id, lane);
            let packed = ids[..axes].iter().rfold(0, |packed, id| packed << 10 | id);
            *self.wave.registers.word_mut(place, lane) = packed;
        }
    }

    fn function(&mut self, implicit_arguments: u64) {
        let (chip, size) = (self.program.chip, self.wave.size);
        let base = SCRATCH_ADDRESS + u64::from(scratch_offset(self.wave.id));
        self.push(!self.program.has_flat_stack, 4, Resource::scratch(base, size).0);
        self.next_sgpr = 4;
        for pointer in [DISPATCH_ADDRESS, QUEUE_ADDRESS, implicit_arguments, DISPATCH_ID] {
            self.push(true, 2, pointer);
        }
        for group_id in self.start.launch.group_id(self.wave.id) {
            self.push(!chip.has(Feature::ArchitectedSgprs), 1, group_id);
        }
        self.next_sgpr = 30;
        self.push(true, 2, RETURN_ADDRESS);
        self.push(true, 1, STACK_POINTER * if self.program.has_flat_stack { 1 } else { size });
        if self.program.vector_count > 31 {
            self.packed_item_ids(PhysReg::Vector(31), 3);
        }
    }

    /// Which SGPR holds a shader's scratch offset is between the driver and llc, so any will do.
    fn shader(&mut self, is_compute: bool) {
        self.wave.scratch_base = None;
        if self.program.abi == Abi::Mesa && is_compute {
            self.push(true, 2, scratch_resource(self.wave.size));
        } else if self.program.abi == Abi::Mesa {
            self.push(true, 2, IMPLICIT_BUFFER_ADDRESS);
            self.preset_scratch_resource(IMPLICIT_BUFFER_ADDRESS);
        }
    }

    /// It lies in PAL's global table, of whose address `s0` has the lower half and the program
    /// counter the upper. A merged shader has `s8` instead. A compute shader's is the second entry.
    fn pal_scratch_resource(&mut self) -> Result<(), Unmodelled> {
        let own = match self.start.entry {
            _ if self.program.abi != Abi::Pal => return Ok(()),
            EntryPoint::Function { .. } => return Ok(()),
            EntryPoint::Shader { is_compute: true, .. } => 16,
            _ => 0,
        };
        for (register, entry) in [(0, 0), (0, 16), (8, 0), (8, 16)] {
            let lower = self.wave.registers.read(PhysReg::Scalar(register).low(32), 0);
            let address = (IMAGE_ADDRESS | lower & !3) + entry;
            if !(self.program.reads_tables && self.memory.is_set(Address::global(address), 16)) {
                self.preset_scratch_resource(address);
            } else if entry == own
                && self.memory.number(Address::global(address), 16) != scratch_resource(64)
            {
                return Err(Unmodelled::new(
                    "a load of the entry for scratch memory in PAL's table",
                ));
            }
        }
        Ok(())
    }

    fn preset_scratch_resource(&mut self, address: u64) {
        self.memory.preset(Address::global(address), &scratch_resource(64).to_le_bytes());
    }

    fn argument(&mut self, argument: &RegisterArgument) {
        let (place, exec) = (PhysReg::from(argument.register), self.wave.id.exec);
        let given = match self.start.entry {
            EntryPoint::Shader { wave, extra_lanes, .. } => extra_lanes.of(wave, self.wave.size),
            _ => exec,
        };
        for lane in ones(if place.is_vector() { given } else { exec & exec.wrapping_neg() }) {
            let word = self.wave.registers.word_mut(place, lane);
            *word = *word & !argument.bits | argument.lanes[lane] & argument.bits;
        }
    }
}
