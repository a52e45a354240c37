//! Which registers and stack slots a function's arguments and results take.
//!
//! AMDGPUUsage, "Calling Conventions", and LLVM's `AMDGPUCallingConv.td`.

mod pixel;

use std::ops::Range;

use itertools::izip;
use pixel::PixelInputs;

use super::passing::{Coding, Placement, Splitter, Word, WordField, leaves};
use super::{Lane, ParameterScalar, in_memory};
use crate::isa::float::Format;
use crate::isa::{Chip, Feature};
use crate::judges::numeric::input::Input;
use crate::judges::numeric::subject::TestedFunction;
use crate::languages::ir::{self, Parameter, Passing};
use crate::model::Selector;
use crate::semantics::Unmodelled;
use crate::semantics::emulator::{Abi, Finish, Gpr, Observed, RegisterArgument, STACK_POINTER};
use crate::semantics::interpreter::layout::{parts, size};
use crate::semantics::launch::WaveId;
use crate::semantics::memory::{Address, Memory, Space};
use crate::support::bits::ones;

/// Where the caller takes a result that does not fit the registers.
pub(in crate::judges::numeric) const RETURN_SLOT: u32 = STACK_POINTER - 0x8000;

pub(super) struct CallLayout {
    /// A shader runs on into its epilogue instead of returning.
    pub is_shader: bool,
    pub is_compute_shader: bool,
    /// Its results are lost if it ends the wave instead.
    pub needs_epilogue: bool,
    pub stack_bytes: u64,
    /// For each scalar. A `byval` pointer has none, nor does an input that is switched off.
    pub arguments: Vec<Option<Placement>>,
    pub results: Vec<Placement>,
    /// `v0` holds the address of [`RETURN_SLOT`].
    pub returns_in_memory: bool,
}

/// The words that are still free for arguments.
struct FreeWords {
    vgprs: Range<u16>,
    /// `None` if `inreg` is ignored.
    sgprs: Option<std::vec::IntoIter<u16>>,
    /// `inreg` arguments for which no SGPR is left go into VGPRs, and not on the stack.
    spills_to_vgprs: bool,
    stack_bytes: u64,
}

impl FreeWords {
    fn take(&mut self, is_inreg: bool) -> Word {
        let sgprs = self.sgprs.as_mut().filter(|_| is_inreg);
        let may_take_vgpr = sgprs.is_none() || self.spills_to_vgprs;
        let register = sgprs.and_then(Iterator::next).map(Gpr::Sgpr);
        let register =
            register.or_else(|| may_take_vgpr.then(|| self.vgprs.next())?.map(Gpr::Vgpr));
        register.map_or_else(|| Word::Memory(self.take_stack(4, 4)), Word::Register)
    }

    fn take_stack(&mut self, size: u64, align: u64) -> u32 {
        let start = self.stack_bytes.next_multiple_of(align);
        self.stack_bytes = start + size.min(1 << 16);
        STACK_POINTER.wrapping_add(start as u32)
    }
}

impl CallLayout {
    pub fn new(
        subject: &TestedFunction,
        chip: Chip,
        scalars: &mut [ParameterScalar],
    ) -> Result<Self, Unmodelled> {
        let function = subject.function;
        // After LLVM 22, chips without 16-bit math pass such values as the others do.
        let packs_halves = chip.has(Feature::F16Math) || subject.llvm_major > 22;
        let widens_halves = !packs_halves && subject.config.selector == Selector::Sdag;
        let splitter = Splitter { packs_halves, widens_halves };
        let mut free = free_words(subject, chip)?;
        let in_registers = results_in_registers(function, splitter)?;
        let returns_in_memory = in_registers.is_none();
        free.vgprs.start += u16::from(returns_in_memory);
        let inputs = PixelInputs::of(subject)?;
        free.vgprs.start += inputs.first_vgpr;
        let mut has_register = inputs.has_register.into_iter();
        // The first parameter of a whole-wave function stands for the caller's EXEC.
        let is_whole_wave = function.convention == ir::Convention::WholeWave;
        let mut arguments = Vec::from_iter(is_whole_wave.then_some(None));
        for parameter in function.parameters.iter().skip(arguments.len()) {
            if let Some((ty, align)) = in_memory(parameter, Passing::ByVal) {
                let address = free.take_stack(size(ty).max(4), align.max(4));
                scalars[arguments.len()..]
                    .iter_mut()
                    .take(1)
                    .for_each(|it| it.fixed = Some(address.into()));
                arguments.extend(parts(&parameter.ty)?.iter().map(|_| None));
                continue;
            }
            let is_inreg = parameter.attributes.has("inreg");
            for leaf in leaves(&parameter.ty) {
                if is_inreg || has_register.next() != Some(false) {
                    let placements = splitter
                        .cut(leaf, &parameter.attributes, &mut |_| Some(free.take(is_inreg)))?;
                    arguments.extend(placements.into_iter().flatten().map(Some));
                } else {
                    arguments.extend(parts(leaf)?.iter().map(|_| None));
                }
            }
        }
        let results = in_registers.map_or_else(|| results_in_memory(function), Ok)?;
        let is_widened = |placement: &Placement| matches!(placement.coding, Coding::AsF32(_));
        for (scalar, placement) in scalars.iter_mut().zip(&arguments) {
            scalar.is_widened = placement.as_ref().is_some_and(is_widened);
        }
        let is_16_bit_float = |it: &Placement| it.kind.format().is_some_and(|it| it.bits() == 16);
        if subject.config.may_fall_back
            && !splitter.packs_halves
            && arguments.iter().flatten().chain(&results).any(is_16_bit_float)
        {
            return Err(Unmodelled::new(
                "how 16-bit floats are passed where GlobalISel may fall back to SelectionDAG",
            ));
        }
        let (is_shader, stack_bytes) = (function.convention.is_shader(), free.stack_bytes);
        let is_compute_shader = function.convention == ir::Convention::ComputeShader;
        Ok(Self {
            is_shader,
            is_compute_shader,
            needs_epilogue: is_shader && !results.is_empty() && subject.intermediate.is_none(),
            stack_bytes,
            arguments,
            results,
            returns_in_memory,
        })
    }

    pub fn of_shader(arguments: Vec<Option<Placement>>, results: Vec<Placement>) -> Self {
        let (is_shader, is_compute_shader, returns_in_memory) = (true, true, false);
        Self {
            is_shader,
            is_compute_shader,
            needs_epilogue: false,
            stack_bytes: 0,
            arguments,
            results,
            returns_in_memory,
        }
    }

    /// Writes the arguments that go on the stack, and gives the others.
    pub fn pass(
        &self,
        input: &Input,
        (wave, running): (WaveId, u64),
        further_sgprs: &[(u16, u32)],
        memory: &mut Memory,
    ) -> Vec<RegisterArgument> {
        let slot =
            RegisterArgument { register: Gpr::Vgpr(0), bits: u32::MAX, lanes: [RETURN_SLOT; 64] };
        let words = self.arguments.iter().flatten().map(|placement| placement.fields.len());
        let mut registers = Vec::with_capacity(words.sum());
        registers.extend(self.returns_in_memory.then_some(slot));
        registers.extend(further_sgprs.iter().map(|&(index, word)| RegisterArgument {
            register: Gpr::Sgpr(index),
            bits: u32::MAX,
            lanes: [word; 64],
        }));
        for (index, placement) in self.arguments.iter().enumerate() {
            let Some(placement) = placement else { continue };
            for (number, field) in placement.fields.iter().enumerate() {
                let (bits, mut lanes) = (field.place(u32::MAX), [0; 64]);
                let encode = placement.encoder(number);
                match input.argument_cells(index) {
                    [shared] => lanes.fill(encode(shared.bits)),
                    cells => {
                        izip!(&mut lanes, cells).for_each(|(to, cell)| *to = encode(cell.bits))
                    }
                }
                for lane in ones(running & !wave.exec) {
                    lanes[lane] = encode(input.borrowed(index, lane));
                }
                match field.word {
                    Word::Register(register) => {
                        registers.push(RegisterArgument { register, bits, lanes })
                    }
                    Word::Memory(offset) => ones(wave.exec).for_each(|number| {
                        let work_item = input.launch.work_item(wave, number);
                        let address = Lane { wave, number, work_item }.private(offset);
                        let word = memory.number(address, 4) as u32 & !bits | lanes[number];
                        memory.preset(address, &word.to_le_bytes());
                    }),
                }
            }
        }
        registers
    }

    /// An SGPR holds the result of the first active lane.
    #[inline(always)]
    pub fn result(
        &self,
        part: usize,
        lane: Lane,
        (finish, memory): (&Finish, &Memory),
    ) -> Option<u128> {
        let placement = self.results.get(part)?;
        let is_shared = matches!(placement.fields[0].word, Word::Register(Gpr::Sgpr(_)));
        let is_first = lane.number == lane.wave.exec.trailing_zeros() as usize;
        if is_shared && !is_first {
            return None;
        }
        Some(placement.decode(|word| match word {
            Word::Register(register) => finish.read(register, lane.number),
            Word::Memory(offset) => stacked_word(memory, lane.private(offset)),
        }))
    }

    /// The format of a result that travels as an f32.
    #[inline]
    pub fn widened_result(&self, part: usize) -> Option<Format> {
        if let Coding::AsF32(format) = self.results.get(part)?.coding { Some(format) } else { None }
    }

    pub fn result_sgprs(&self) -> u128 {
        let words = self.results.iter().flat_map(|it| &it.fields).map(|field| field.word);
        words.fold(0, |sgprs, word| match word {
            Word::Register(Gpr::Sgpr(index)) => sgprs | 1 << index,
            _ => sgprs,
        })
    }

    pub fn result_location(&self, part: usize, work_item: u32) -> Vec<Observed> {
        let fields = self.results.get(part).into_iter().flat_map(|placement| &placement.fields);
        let observed = fields.map(|field| match field.word {
            Word::Register(register) => Observed::Register { work_item, register },
            Word::Memory(offset) => {
                Observed::Byte(Address::new(Space::Private { work_item }, offset.into()))
            }
        });
        observed.collect()
    }
}

#[cold]
fn stacked_word(memory: &Memory, address: Address) -> u32 {
    memory.number(address, 4) as u32
}

fn free_words(subject: &TestedFunction, chip: Chip) -> Result<FreeWords, Unmodelled> {
    let (vgprs, sgprs, spills_to_vgprs) = match &subject.function.convention {
        ir::Convention::Other(name) => {
            return Err(Unmodelled::new(format!("the calling convention `{name}`")));
        }
        gfx if gfx.is_gfx() => (0..32, Some((4..30).collect()), false),
        chain if chain.is_chain() => (8..255, Some((0..105).collect()), false),
        shader if shader.is_shader() => {
            (0..136, Some((first_sgpr_of_shader(subject, chip)..106).collect()), false)
        }
        // v31 holds the work-item IDs.
        _ => (0..31, inreg_sgprs(subject, chip)?, true),
    };
    Ok(FreeWords { vgprs, sgprs: sgprs.map(Vec::into_iter), spills_to_vgprs, stack_bytes: 0 })
}

/// Mesa's pointer to the scratch resource comes before the arguments, and then the base of a flat
/// stack. PAL has both in a table.
fn first_sgpr_of_shader(subject: &TestedFunction, chip: Chip) -> u16 {
    let abi = subject.image.abi;
    let gets_flat_stack = abi != Abi::Pal
        && subject.has_feature("enable-flat-scratch")
        && !chip.has(Feature::ArchitectedFlatScratch);
    2 * u16::from(abi == Abi::Mesa) + 2 * u16::from(gets_flat_stack)
}

/// The SGPRs that the default convention's own inputs leave free.
fn inreg_sgprs(subject: &TestedFunction, chip: Chip) -> Result<Option<Vec<u16>>, Unmodelled> {
    let attributes = &subject.function.attributes;
    let is_inreg = |parameter: &Parameter| parameter.attributes.has("inreg");
    let reserved = match subject.llvm_major {
        ..=17 => return Ok(None),
        _ if subject.function.parameters.iter().any(is_inreg) && attributes.gives_up_inputs() => {
            return Err(Unmodelled::new("`inreg` together with attributes that move it"));
        }
        18 => [0..0, 0..0],
        19 => [4..6, 8..16],
        _ => [4..6, 6..16],
    };
    let has_flat_stack =
        chip.has(Feature::ArchitectedFlatScratch) || subject.has_feature("enable-flat-scratch");
    let is_free = |index: &u16| !reserved.iter().any(|range| range.contains(index));
    Ok(Some((if has_flat_stack { 0 } else { 4 }..30).filter(is_free).collect()))
}

/// `None` if they do not fit. A shader returns integers in SGPRs.
fn results_in_registers(
    function: &ir::Function,
    splitter: Splitter,
) -> Result<Option<Vec<Placement>>, Unmodelled> {
    let is_shader = function.convention.is_shader();
    let is_graphics = is_shader || function.convention.is_gfx();
    let (mut vgprs, mut sgprs) = (0..if is_graphics { 136 } else { 32 }, 0..106);
    let mut next = |is_float: bool| match is_shader && !is_float {
        true => sgprs.next().map(Gpr::Sgpr).map(Word::Register),
        false => vgprs.next().map(Gpr::Vgpr).map(Word::Register),
    };
    // Refuses a type of too many scalars before it is taken apart.
    parts(&function.result)?;
    let leaves = leaves(&function.result).into_iter();
    let placements = leaves.map(|leaf| splitter.cut(leaf, &function.qualifiers, &mut next));
    let placements = placements.collect::<Result<Option<Vec<_>>, _>>()?;
    // llc also returns it in memory if the function may not have that many VGPRs.
    let limit = function.attributes.text("amdgpu-num-vgpr").and_then(|it| it.parse().ok());
    if placements.is_some() && !is_shader && vgprs.start > limit.unwrap_or(u16::MAX).min(64) {
        return Err(Unmodelled::new("a result that may take more VGPRs than the function has"));
    }
    Ok(placements.map(|placements| placements.concat()))
}

fn results_in_memory(function: &ir::Function) -> Result<Vec<Placement>, Unmodelled> {
    let placements = parts(&function.result)?.into_iter().map(|part| {
        let (start, shift, width) =
            (RETURN_SLOT + (part.offset / 8) as u32, (part.offset % 8) as u32, part.kind.bits());
        let field = |low: u32| WordField {
            word: Word::Memory(start + low / 8),
            shift,
            bits: (width - low).min(32),
        };
        Placement {
            kind: part.kind,
            coding: Coding::Bits,
            fields: (0..width).step_by(32).map(field).collect(),
        }
    });
    Ok(placements.collect())
}
