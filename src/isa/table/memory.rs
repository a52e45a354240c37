//! Loads, stores and atomics. gfx11 renamed nearly all of them, so most entries have two names.

use super::*;
use crate::isa::alu::AtomicUpdate::{self, *};
use crate::isa::operation::MemoryAction::{Atomic, Count, Load, LoadIntoLds, Store};
use crate::isa::operation::RegisterPart::{High, Low, Whole};
use crate::isa::operation::{
    AddressMode, CopyDirection, MemoryAction, MemoryElement, RegisterPart, Transposition,
};

const OLDER: Chips = until(GFX10);
const NEWER: Chips = since(GFX11);
const F64_ADDS: Chips = GFX90A.or(GFX94X).or(GFX1250);

const fn unsigned(bytes: u32) -> MemoryElement {
    MemoryElement { bytes, is_signed: false, part: Whole, transposition: None }
}

const fn signed(bytes: u32) -> MemoryElement {
    MemoryElement { is_signed: true, ..unsigned(bytes) }
}

const fn into(part: RegisterPart, element: MemoryElement) -> MemoryElement {
    MemoryElement { part, ..element }
}

fn access(family: AddressMode, action: MemoryAction, element: MemoryElement) -> MemoryOperation {
    MemoryOperation { family, action, element }
}

/// The name before gfx11, the name since, the name in LDS, the chips, and what is moved.
type Size = (&'static str, &'static str, &'static str, Chips, MemoryElement);

#[rustfmt::skip]
const WORDS: [Size; 4] = [
    ("dword",   "b32",  "b32",  ALL,         unsigned(4)),
    ("dwordx2", "b64",  "b64",  ALL,         unsigned(8)),
    ("dwordx3", "b96",  "b96",  since(GFX7), unsigned(12)),
    ("dwordx4", "b128", "b128", ALL,         unsigned(16)),
];

#[rustfmt::skip]
const SMALL_LOADS: [Size; 10] = [
    ("ubyte",        "u8",         "u8",         ALL,         unsigned(1)),
    ("sbyte",        "i8",         "i8",         ALL,         signed(1)),
    ("ushort",       "u16",        "u16",        ALL,         unsigned(2)),
    ("sshort",       "i16",        "i16",        ALL,         signed(2)),
    ("ubyte_d16",    "d16_u8",     "u8_d16",     since(GFX9), into(Low, unsigned(1))),
    ("sbyte_d16",    "d16_i8",     "i8_d16",     since(GFX9), into(Low, signed(1))),
    ("short_d16",    "d16_b16",    "u16_d16",    since(GFX9), into(Low, unsigned(2))),
    ("ubyte_d16_hi", "d16_hi_u8",  "u8_d16_hi",  since(GFX9), into(High, unsigned(1))),
    ("sbyte_d16_hi", "d16_hi_i8",  "i8_d16_hi",  since(GFX9), into(High, signed(1))),
    ("short_d16_hi", "d16_hi_b16", "u16_d16_hi", since(GFX9), into(High, unsigned(2))),
];

#[rustfmt::skip]
const SMALL_STORES: [Size; 4] = [
    ("byte",         "b8",         "b8",         ALL,         into(Low, unsigned(1))),
    ("short",        "b16",        "b16",        ALL,         into(Low, unsigned(2))),
    ("byte_d16_hi",  "d16_hi_b8",  "b8_d16_hi",  since(GFX9), into(High, unsigned(1))),
    ("short_d16_hi", "d16_hi_b16", "b16_d16_hi", since(GFX9), into(High, unsigned(2))),
];

const COMPARE_SWAP: AtomicUpdate = CompareSwap { is_float: false, expects_first: false };
const FLOAT_COMPARE_SWAP: AtomicUpdate = CompareSwap { is_float: true, expects_first: false };

/// The name outside LDS before gfx11, the stem and the type's letter elsewhere, and what it does.
#[rustfmt::skip]
const INTEGER_ATOMICS: [(&str, &str, char, AtomicUpdate); 11] = [
    ("add",  "add", 'u', Add),
    ("sub",  "sub", 'u', Sub),
    ("inc",  "inc", 'u', Increment),
    ("dec",  "dec", 'u', Decrement),
    ("smin", "min", 'i', SignedMin),
    ("smax", "max", 'i', SignedMax),
    ("umin", "min", 'u', UnsignedMin),
    ("umax", "max", 'u', UnsignedMax),
    ("and",  "and", 'b', And),
    ("or",   "or",  'b', Or),
    ("xor",  "xor", 'b', Xor),
];

pub(super) fn fill(t: &mut Table) {
    scalar(t);
    let families = [
        ("buffer", AddressMode::Buffer, ALL, "RDNA3 16.16", Counter::Vector),
        (
            "flat",
            AddressMode::Flat,
            Feature::FlatAddressSpace.chips(),
            "RDNA3 16.20.1",
            Counter::Flat,
        ),
        ("scratch", AddressMode::Scratch, since(GFX9), "RDNA3 16.20.2", Counter::Vector),
        ("global", AddressMode::Global, since(GFX9), "RDNA3 16.20.3", Counter::Vector),
    ];
    for (prefix, family, chips, section, counter) in families {
        t.counted_section(section, counter);
        loads_and_stores(t, prefix, family, chips);
        if family != AddressMode::Scratch {
            atomics(t, prefix, family, chips);
        }
    }
    formats(t);
    into_lds(t);
    transposing(t);
    cdna5(t);
    t.counted_section("RDNA3 16.15", Counter::Local);
    local(t);
    local_atomics(t);
}

fn scalar(t: &mut Table) {
    for (prefix, family) in
        [("s_load", AddressMode::Scalar), ("s_buffer_load", AddressMode::ScalarBuffer)]
    {
        let load = |element| access(family, Load, element);
        t.counted_section("RDNA3 16.6", Counter::Scalar);
        for (ending, words) in [("", 1), ("x2", 2), ("x4", 4), ("x8", 8), ("x16", 16)] {
            t.row(&format!("{prefix}_dword{ending}"), OLDER, load(unsigned(4 * words)))
                .alias(&format!("{prefix}_b{}", 32 * words), NEWER);
        }
        t.counted_section("RDNA4 16.6", Counter::Scalar);
        for &(_, name, _, _, element) in SMALL_LOADS[..4].iter().chain([&WORDS[2]]) {
            t.row(&format!("{prefix}_{name}"), GFX12, load(element));
        }
    }
}

/// Every load and store of one element, with its verb.
fn sizes() -> impl Iterator<Item = (&'static str, MemoryAction, Size)> {
    let loads = WORDS.into_iter().chain(SMALL_LOADS).map(|size| ("load", Load, size));
    loads.chain(WORDS.into_iter().chain(SMALL_STORES).map(|size| ("store", Store, size)))
}

fn loads_and_stores(t: &mut Table, prefix: &str, family: AddressMode, has_family: Chips) {
    for (verb, action, (older, newer, _, chips, element)) in sizes() {
        let operation = access(family, action, element);
        t.row(&format!("{prefix}_{verb}_{older}"), has_family & chips & OLDER, operation)
            .alias(&format!("{prefix}_{verb}_{newer}"), NEWER);
    }
}

#[rustfmt::skip]
fn atomics(t: &mut Table, prefix: &str, family: AddressMode, has_family: Chips) {
    let mut row = |name: &str, chips, bytes, update| {
        let operation = access(family, Atomic { update, returns: false }, unsigned(bytes));
        t.row(&format!("{prefix}_atomic_{name}"), chips & has_family, operation);
    };
    let swaps =
        [("swap", "swap", 'b', AtomicUpdate::Swap), ("cmpswap", "cmpswap", 'b', COMPARE_SWAP)];
    for (ending, bytes) in [("", 4), ("_x2", 8)] {
        for (older, stem, letter, update) in INTEGER_ATOMICS.into_iter().chain(swaps) {
            row(&format!("{older}{ending}"), OLDER, bytes, update);
            row(&format!("{stem}_{letter}{}", 8 * bytes), NEWER, bytes, update);
        }
        row(&format!("fmin{ending}"),     until(GFX7) | GFX10, bytes, FloatMin);
        row(&format!("fmax{ending}"),     until(GFX7) | GFX10, bytes, FloatMax);
        row(&format!("fcmpswap{ending}"), until(GFX7) | GFX10, bytes, FLOAT_COMPARE_SWAP);
    }
    let unless_flat = if family == AddressMode::Flat { NONE } else { ALL };
    let adds = GFX94X | GFX12 | unless_flat & (GFX908 | GFX90A);
    let adds_bf16 = GFX950 | GFX12 | if family == AddressMode::Buffer { NONE } else { GFX942 };
    row("csub",          unless_flat & GFX1030, 4, ClampedSub);
    row("csub_u32",      unless_flat & GFX11,   4, ClampedSub);
    row("sub_clamp_u32", GFX12,           4, ClampedSub);
    row("cond_sub_u32",  GFX12,           4, ConditionalSub);
    row("cmpswap_f32",   GFX11,           4, FLOAT_COMPARE_SWAP);
    row("min_f32",       GFX11,           4, FloatMin);
    row("max_f32",       GFX11,           4, FloatMax);
    row("min_num_f32",   GFX12,           4, FloatMin);
    row("max_num_f32",   GFX12,           4, FloatMax);
    row("min_f64",       GFX90A | GFX94X, 8, FloatMin);
    row("max_f64",       GFX90A | GFX94X, 8, FloatMax);
    row("min_num_f64",   GFX1250,         8, FloatMin);
    row("max_num_f64",   GFX1250,         8, FloatMax);
    row("add_f64",       F64_ADDS,        8, FloatAdd);
    row("add_f32",       adds | GFX11,    4, FloatAdd);
    row("pk_add_f16",    adds,            4, PackedAdd(Format::F16));
    row("pk_add_bf16",   adds_bf16,       4, PackedAdd(Format::Bf16));
}

fn formats(t: &mut Table) {
    t.counted_section("RDNA3 16.16", Counter::Vector);
    for (components, words) in ["x", "xy", "xyz", "xyzw"].into_iter().zip(1..) {
        for (verb, action) in [("load", Load), ("store", Store)] {
            let operation = access(AddressMode::FormattedBuffer, action, unsigned(4 * words));
            t.row(&format!("buffer_{verb}_format_{components}"), ALL - GFX1250, operation);
        }
    }
}

/// On other chips, and for buffers, the modifier `lds` makes such a load.
fn into_lds(t: &mut Table) {
    t.counted_section("CDNA4 12.15", Counter::Vector);
    let load = |family, element| access(family, LoadIntoLds, element);
    for &(name, .., element) in SMALL_LOADS[..4].iter().chain(&WORDS[..1]) {
        t.row(&format!("global_load_lds_{name}"), GFX94X, load(AddressMode::Global, element));
        t.row(&format!("scratch_load_lds_{name}"), GFX94X, load(AddressMode::Scratch, element));
    }
    for &(name, .., element) in &WORDS[2..] {
        t.row(&format!("global_load_lds_{name}"), GFX950, load(AddressMode::Global, element));
    }
}

/// A load that is shared with a cluster, or that watches its address, gives what any load gives.
fn cdna5(t: &mut Table) {
    let loads = [
        ("cluster_load", AddressMode::Global, "CDNA5 10.7", Counter::Vector),
        ("global_load_monitor", AddressMode::Global, "CDNA5 10.10", Counter::Vector),
        ("flat_load_monitor", AddressMode::Flat, "CDNA5 10.10", Counter::Flat),
    ];
    for (stem, family, section, counter) in loads {
        t.counted_section(section, counter);
        for bits in [32, 64, 128] {
            t.row(&format!("{stem}_b{bits}"), GFX1250, access(family, Load, unsigned(bits / 8)));
        }
    }
    t.counted_section("CDNA5 10.8", Counter::Async);
    let copies = [
        ("global_load_async_to_lds", CopyDirection::IntoLds),
        ("cluster_load_async_to_lds", CopyDirection::IntoLds),
        ("global_store_async_from_lds", CopyDirection::OutOfLds),
    ];
    for ((stem, direction), bits) in itertools::iproduct!(copies, [8, 32, 64, 128]) {
        let copy = access(AddressMode::Global, MemoryAction::Copy(direction), unsigned(bits / 8));
        t.row(&format!("{stem}_b{bits}"), GFX1250, copy);
    }
}

fn transposing(t: &mut Table) {
    let load = |family, it: Transposition| {
        let bytes = u32::from(it.bits) * u32::from(it.values) / 8;
        access(family, Load, MemoryElement { transposition: Some(it), ..unsigned(bytes) })
    };
    t.counted_section("CDNA4 11.4", Counter::Local);
    for (bits, values) in [(4, 16), (6, 16), (8, 8), (16, 4)] {
        let pattern = Transposition { bits, values, group: 16, splits_columns: false, run: 0 };
        let (operation, size) = (load(AddressMode::Local, pattern), bits * values);
        t.row(&format!("ds_read_b{size}_tr_b{bits}"), GFX950, operation)
            .intrinsic(&format!("ds.read.tr{bits}.b{size}"), GFX950);
    }
    t.counted_section("RDNA4 11.6", Counter::Vector);
    for bits in [8, 16] {
        let pattern = Transposition { bits, values: 8, group: 8, splits_columns: true, run: 0 };
        let (operation, size) = (load(AddressMode::Global, pattern), 8 * bits);
        t.row(&format!("global_load_tr_b{size}"), GFX1200, operation)
            .intrinsic(&format!("global.load.tr.b{size}"), GFX1200);
    }
    let families = [
        ("ds", AddressMode::Local, Counter::Local),
        ("global", AddressMode::Global, Counter::Vector),
    ];
    for (prefix, family, counter) in families {
        t.counted_section(if family.is_local() { "CDNA5 11.2" } else { "CDNA5 10.9" }, counter);
        let of_bytes = if family.is_local() { 4 } else { 0 };
        for (bits, values, run) in [(4, 16, 8), (6, 16, 4), (8, 8, of_bytes), (16, 8, 0)] {
            let pattern = Transposition { bits, values, group: values, splits_columns: false, run };
            let (operation, size) = (load(family, pattern), bits * values);
            let named =
                if family.is_local() || bits < 8 { bits.to_string() } else { String::new() };
            t.row(&format!("{prefix}_load_tr{bits}_b{size}"), GFX1250, operation)
                .intrinsic(&format!("{prefix}.load.tr{named}.b{size}"), GFX1250);
        }
    }
}

#[rustfmt::skip]
fn local(t: &mut Table) {
    let older_verb = |action| if action == Load { "read" } else { "write" };
    for (verb, action, (_, _, name, chips, element)) in sizes() {
        let chips = chips & OLDER & if element.bytes > 8 { since(GFX7) } else { ALL };
        let older = older_verb(action);
        t.row(&format!("ds_{older}_{name}"), chips, access(AddressMode::Local, action, element))
            .alias(&format!("ds_{verb}_{name}"), NEWER);
        if element.bytes == 4 {
            let by_lane = access(AddressMode::LocalByLane, action, element);
            t.row(&format!("ds_{older}_addtid_b32"), GFX9 | GFX10, by_lane)
                .alias(&format!("ds_{verb}_addtid_b32"), NEWER);
        }
    }
    let exchange = Atomic { update: AtomicUpdate::Swap, returns: true };
    let verbs = [
        ("read", "load", "", Load),
        ("write", "store", "", Store),
        ("wrxchg", "storexchg", "_rtn", exchange),
    ];
    for bits in [32, 64] {
        let of = |family, action| access(family, action, unsigned(bits / 8));
        for (older, newer, rtn, action) in verbs {
            let pair = |stride| of(AddressMode::LocalPair(stride), action);
            t.row(&format!("ds_{older}2{rtn}_b{bits}"), OLDER, pair(1))
                .alias(&format!("ds_{newer}_2addr{rtn}_b{bits}"), NEWER);
            t.row(&format!("ds_{older}2st64{rtn}_b{bits}"), OLDER, pair(64))
                .alias(&format!("ds_{newer}_2addr_stride64{rtn}_b{bits}"), NEWER);
        }
        t.row(&format!("ds_wrxchg_rtn_b{bits}"), OLDER, of(AddressMode::Local, exchange))
            .alias(&format!("ds_storexchg_rtn_b{bits}"), NEWER);
    }
    let wrap = Atomic { update: Wrap, returns: true };
    t.row("ds_wrap_rtn_b32", GFX7.to(GFX11), access(AddressMode::Local, wrap, unsigned(4)));
    t.row("ds_append",  ALL, access(AddressMode::LocalByLane, Count(1), unsigned(4)));
    t.row("ds_consume", ALL, access(AddressMode::LocalByLane, Count(-1), unsigned(4)));
}

#[rustfmt::skip]
fn local_atomics(t: &mut Table) {
    let mut both = |stem: &str, kind: &str, chips, bytes, update| {
        for (rtn, returns) in [("", false), ("_rtn", true)] {
            let action = Atomic { update, returns };
            let operation = access(AddressMode::Local, action, unsigned(bytes));
            t.row(&format!("ds_{stem}{rtn}_{kind}"), chips, operation);
        }
    };
    for bytes in [4, 8] {
        let mut sized = |stem, letter: char, chips, update| {
            both(stem, &format!("{letter}{}", 8 * bytes), chips, bytes, update);
        };
        for (_, stem, letter, update) in INTEGER_ATOMICS {
            sized(stem, letter, ALL, update);
        }
        sized("rsub",     'u', ALL,   ReverseSub);
        sized("mskor",    'b', ALL,   MaskedOr);
        sized("cmpst",    'b', OLDER, CompareSwap { is_float: false, expects_first: true });
        sized("cmpst",    'f', OLDER, CompareSwap { is_float: true, expects_first: true });
        sized("cmpstore", 'b', NEWER, COMPARE_SWAP);
        sized("cmpstore", 'f', GFX11, FLOAT_COMPARE_SWAP);
        sized("min",      'f', until(GFX11), FloatMin);
        sized("max",      'f', until(GFX11), FloatMax);
        sized("min_num",  'f', GFX12, FloatMin);
        sized("max_num",  'f', GFX12, FloatMax);
    }
    both("add",       "f32",  since(GFX8),     4, FloatAdd);
    both("add",       "f64",  F64_ADDS,        8, FloatAdd);
    both("pk_add",    "f16",  GFX94X | GFX12,  4, PackedAdd(Format::F16));
    both("pk_add",    "bf16", GFX94X | GFX12,  4, PackedAdd(Format::Bf16));
    both("cond_sub",  "u32",  GFX12,           4, ConditionalSub);
    both("sub_clamp", "u32",  GFX12,           4, ClampedSub);
}
