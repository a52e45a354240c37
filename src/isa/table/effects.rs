//! Images, exports, interpolation, messages and clocks, and the buffer accesses that convert.

use super::*;
use crate::isa::effect::{
    BarrierStep, ConvertingAccess, EffectOperation, FormatSource, HardwareClock, ImageAction,
    ImageOperation, ImageSuffixes as Suffixes, Interpolation, InterpolationStep, ParameterSource,
};
use crate::isa::operation::RegisterPart;

/// CDNA2 has only loads, stores, atomics and the plainest sample. Later CDNA has no images.
const IMAGES: Chips = until(GFX90A).or(GFX10.to(GFX1200));
const GRAPHICS: Chips = until(GFX908).or(GFX10.to(GFX1200));
const RDNA3_AND_4: Chips = GFX11.to(GFX1200);

pub(super) fn fill(t: &mut Table) {
    t.counted_section("RDNA3 16.18", Counter::Vector);
    images(t);
    samples(t);
    converting(t);
    interpolation(t);
    messages(t);
    wave_sync(t);
    t.section("RDNA3 14");
    t.row("exp", GRAPHICS - GFX1200, EffectOperation::Export).alias("export", GFX1200);
}

fn image(action: ImageAction, suffixes: Suffixes) -> EffectOperation {
    EffectOperation::Image(ImageOperation { action, suffixes })
}

#[rustfmt::skip]
fn images(t: &mut Table) {
    use ImageAction::*;
    let mut row = |mnemonic: &str, intrinsic: &str, chips, action, suffixes| {
        t.row(&format!("image_{mnemonic}"), chips, image(action, suffixes))
            .intrinsic(&format!("image.{intrinsic}"), chips);
    };
    let plain = Suffixes::empty();
    row("load",        "load",        IMAGES,      Load,              plain);
    row("load_mip",    "load.mip",    IMAGES,      Load,              Suffixes::LEVEL);
    row("store",       "store",       IMAGES,      Store,             plain);
    row("store_mip",   "store.mip",   IMAGES,      Store,             Suffixes::LEVEL);
    row("msaa_load",   "msaa.load.x", GFX1030,     LoadSamplesByMask, plain);
    row("msaa_load",   "msaa.load",   RDNA3_AND_4, LoadSamples,       plain);
    row("get_resinfo", "getresinfo",  IMAGES,      ResourceInfo,      plain);
    row("get_lod",     "getlod",      GRAPHICS,    LevelOfDetail,     plain);
    let renamed = [
        ("add", "add_uint"), ("sub", "sub_uint"), ("inc", "inc_uint"), ("dec", "dec_uint"),
        ("smin", "min_int"), ("smax", "max_int"), ("umin", "min_uint"), ("umax", "max_uint"),
    ];
    let mut atomic = |mnemonic: &str, name: &'static str, chips| {
        row(&format!("atomic_{mnemonic}"), &format!("atomic.{name}"), chips, Atomic(name), plain);
    };
    for (name, newer) in renamed {
        atomic(name, name, IMAGES - GFX1200);
        atomic(newer, name, GFX1200);
    }
    for name in ["swap", "cmpswap", "and", "or", "xor"] {
        atomic(name, name, IMAGES);
    }
    for (name, newer) in [("fmin", "min_flt"), ("fmax", "max_flt")] {
        atomic(name, name, until(GFX7) | GFX10);
        atomic(newer, name, GFX1200);
    }
    for (mnemonic, name) in
        [("add_flt", "add.flt"), ("pk_add_f16", "pk.add.f16"), ("pk_add_bf16", "pk.add.bf16")]
    {
        atomic(mnemonic, name, GFX1200);
    }
    for (name, other) in [("fmin", "image.atomic.min.flt"), ("fmax", "image.atomic.max.flt")] {
        t.last = Some(image(Atomic(name), plain).into());
        t.intrinsic(other, GFX1200);
    }
    t.row("image_bvh_intersect_ray",   GFX1030.to(GFX1200), EffectOperation::IntersectRay(1));
    t.row("image_bvh64_intersect_ray", GFX1030.to(GFX1200), EffectOperation::IntersectRay(2));
}

/// Each combination of suffixes, which are spelled in this order.
fn samples(t: &mut Table) {
    use Suffixes as S;
    let optional = |suffix, flag| [("", S::empty()), (suffix, flag)];
    let levels = [
        ("", S::empty()),
        ("_b", S::BIAS),
        ("_l", S::LEVEL),
        ("_lz", S::LEVEL_ZERO),
        ("_d", S::GRADIENTS),
        ("_cd", S::GRADIENTS | S::COARSE),
    ];
    let actions = [("sample", ImageAction::Sample), ("gather4", ImageAction::Gather)];
    let (compares, clamps) = (optional("_c", S::COMPARE), optional("_cl", S::CLAMP));
    for ((stem, action), compare, level, clamp, offset) in
        itertools::iproduct!(actions, compares, levels, clamps, optional("_o", S::OFFSET))
    {
        let name = [stem, compare.0, level.0, clamp.0, offset.0].concat();
        let suffixes = compare.1 | level.1 | clamp.1 | offset.1;
        let has = |wanted| suffixes.intersects(wanted);
        let gathers = action == ImageAction::Gather;
        let is_dropped_gather = gathers && has(S::OFFSET) && has(S::CLAMP | S::BIAS | S::LEVEL);
        let chips = match name.as_str() {
            _ if (has(S::CLAMP) && has(S::LEVEL | S::LEVEL_ZERO)) => continue,
            _ if gathers && has(S::GRADIENTS) => continue,
            "sample" => IMAGES,
            _ if has(S::COARSE) || is_dropped_gather => GRAPHICS - RDNA3_AND_4,
            "gather4_c_o" => GRAPHICS - RDNA3_AND_4,
            _ => GRAPHICS,
        };
        t.row(&format!("image_{name}"), chips, image(action, suffixes))
            .intrinsic(&format!("image.{}", name.replace('_', ".")), chips);
        if has(S::GRADIENTS) {
            let halved = image(action, suffixes | S::HALF_GRADIENTS);
            t.row(&format!("image_{name}_g16"), chips - until(GFX9), halved);
        }
    }
}

/// With 32-bit components and the resource's format, an access is an ordinary one.
fn converting(t: &mut Table) {
    use RegisterPart::{High, Low, Whole};
    let families = [
        ("buffer", FormatSource::Resource, "RDNA3 16.16"),
        ("tbuffer", FormatSource::Instruction, "RDNA3 16.17"),
    ];
    let verbs = [("load", false), ("store", true)];
    for ((prefix, source, section), (verb, is_store)) in itertools::iproduct!(families, verbs) {
        t.counted_section(section, Counter::Vector);
        for (ending, components) in ["x", "xy", "xyz", "xyzw"].into_iter().zip(1..) {
            let mut row = |older: &str, newer: &str, first, part| {
                let access = ConvertingAccess { is_store, source, components, part };
                let name = |middle| format!("{prefix}_{verb}_{middle}_{ending}");
                t.row(&name(older), Chips::to(first, GFX10), EffectOperation::Converting(access))
                    .alias(&name(newer), RDNA3_AND_4);
            };
            row("format_d16", "d16_format", GFX8, Low);
            match source {
                FormatSource::Instruction => row("format", "format", GFX6, Whole),
                _ if components == 1 => row("format_d16_hi", "d16_hi_format", GFX9, High),
                _ => {}
            }
        }
    }
}

#[rustfmt::skip]
fn interpolation(t: &mut Table) {
    use {InterpolationStep::*, ParameterSource::*};
    let mut row = |section, mnemonic: &str, intrinsic: &str, chips, (step, parameters)| {
        let (is_half, rounds_toward_zero) = (mnemonic.contains("f16"), mnemonic.contains("rtz"));
        let operation = Interpolation { step, parameters, is_half, rounds_toward_zero };
        t.section(section);
        t.row(&format!("v_interp_{mnemonic}"), chips, EffectOperation::Interpolate(operation));
        if !intrinsic.is_empty() {
            t.intrinsic(&format!("interp.{intrinsic}"), chips);
        }
    };
    let (older, halves) = (GRAPHICS - RDNA3_AND_4, GFX8.to(GFX10));
    let mut from_lds = |mnemonic, intrinsic, chips, form| {
        row("RDNA2 12.11", mnemonic, intrinsic, chips, form);
    };
    from_lds("mov_f32",       "mov",    older,  (Move, Lds));
    from_lds("p1_f32",        "p1",     older,  (First, Lds));
    from_lds("p2_f32",        "p2",     older,  (Second, Lds));
    from_lds("p1ll_f16",      "p1.f16", halves & older, (First, Lds));
    from_lds("p1lv_f16",      "",       halves & older, (First, LdsAndRegister));
    from_lds("p2_f16",        "p2.f16", halves & older, (Second, Lds));
    from_lds("p2_legacy_f16", "",       GFX9 & older,   (Second, Lds));
    for (mnemonic, intrinsic, step) in [
        ("p10_f32",         "inreg.p10",     First),
        ("p2_f32",          "inreg.p2",      Second),
        ("p10_f16_f32",     "inreg.p10.f16", First),
        ("p2_f16_f32",      "inreg.p2.f16",  Second),
        ("p10_rtz_f16_f32", "p10.rtz.f16",   First),
        ("p2_rtz_f16_f32",  "p2.rtz.f16",    Second),
    ] {
        row("RDNA3 16.13", mnemonic, intrinsic, RDNA3_AND_4, (step, Quad));
    }
    t.section("RDNA3 16.14");
    t.row("lds_param_load", GFX11, EffectOperation::LoadParameter).alias("ds_param_load", GFX1200)
        .intrinsic("lds.param.load", RDNA3_AND_4);
    t.row("lds_direct_load", GFX11, EffectOperation::LoadDirect).alias("ds_direct_load", GFX1200)
        .intrinsic("lds.direct.load", RDNA3_AND_4);
}

/// `s_sendmsg`, `s_getreg` and `s_setreg` also steer the wave, so they stand with those that do.
#[rustfmt::skip]
fn messages(t: &mut Table) {
    use EffectOperation::*;
    t.section("RDNA3 16.5");
    t.row("s_sendmsghalt", ALL, SendMessage { halts: true });
    t.section("RDNA3 16.3");
    t.row("s_sendmsg_rtn_b32", since(GFX11), AskByMessage(1));
    t.row("s_sendmsg_rtn_b64", since(GFX11), AskByMessage(2));
    t.section("RDNA4 16.3");
    t.row("s_alloc_vgpr", GFX12, AllocateVgprs);
    t.section("CDNA5 15.3");
    t.row("s_get_shader_cycles_u64", GFX1250, ReadClock(HardwareClock::Cycles));
    t.section("CDNA5 15.5");
    t.row("s_barrier_leave", GFX1250, Barrier(BarrierStep::Leave))
        .intrinsic("s.barrier.leave", GFX1250);
    t.section("MIMGInstructions.td");
    for (name, is_load) in [("tensor.load.to.lds", true), ("tensor.store.from.lds", false)] {
        t.row(&name.replace('.', "_"), GFX1250, CopyTensor { is_load }).intrinsic(name, GFX1250);
    }
    t.counted_section("RDNA4 16.3", Counter::Scalar);
    t.row("s_get_barrier_state", GFX12, Barrier(BarrierStep::State))
        .intrinsic("s.get.barrier.state", GFX12);
    t.counted_section("Vega 12.6", Counter::Scalar);
    t.row("s_memtime", until(GFX10), ReadClock(HardwareClock::Cycles))
        .intrinsic("s.memtime", until(GFX10));
    t.row("s_memrealtime", GFX8.to(GFX10), ReadClock(HardwareClock::RealTime))
        .intrinsic("s.memrealtime", GFX8.to(GFX10));
}

fn wave_sync(t: &mut Table) {
    t.counted_section("RDNA3 13.4", Counter::Local);
    for (name, first, has_value) in [
        ("ds.gws.init", GFX6, true),
        ("ds.gws.barrier", GFX6, true),
        ("ds.gws.sema.br", GFX6, true),
        ("ds.gws.sema.v", GFX6, false),
        ("ds.gws.sema.p", GFX6, false),
        ("ds.gws.sema.release.all", GFX7, false),
    ] {
        let (chips, operation) = (first.to(GFX11), EffectOperation::WaveSync { name, has_value });
        t.row(&name.replace('.', "_"), chips, operation).intrinsic(name, chips);
    }
    t.row("ds_ordered_count", GRAPHICS - GFX1200, EffectOperation::OrderedCount);
    ["ds.ordered.add", "ds.ordered.swap"]
        .into_iter()
        .for_each(|it| t.intrinsic(it, GRAPHICS - GFX1200));
}
