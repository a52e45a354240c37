//! The names of fields against LLVM's assembler, which prints them for each number.

use super::*;
use crate::support::testing::llvm;

const CHIPS: [&str; 7] = ["tahiti", "gfx900", "gfx942", "gfx1010", "gfx1030", "gfx1100", "gfx1201"];

/// What follows `before` in each of these lines, as the assembler prints it.
fn printed(mcpu: &str, lines: impl Iterator<Item = String>, before: &str) -> Vec<Option<String>> {
    let text: String = lines.map(|line| line + "\n").collect();
    let output = llvm("llvm-mc-22", &["-triple=amdgcn", &format!("-mcpu={mcpu}")], &text);
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let listing = String::from_utf8(output.stdout).unwrap();
    let instructions = listing.lines().filter(|line| !line.contains(".text"));
    instructions.map(|it| Some(it.split_once(before)?.1.trim_end_matches(')').to_owned())).collect()
}

#[test]
fn each_buffer_format_is_read_back_as_its_number() {
    for (mcpu, chip) in CHIPS.map(|mcpu| (mcpu, Chip::named(mcpu).unwrap())) {
        let line = |it| format!("tbuffer_load_format_x v0, off, s[0:3], s4 format:{it}");
        for (number, text) in (0..).zip(printed(mcpu, (0..128).map(line), "format:")) {
            let parsed = BufferFormat::parse(text.as_deref(), chip);
            assert_eq!(parsed, Some(BufferFormat(number)), "{mcpu} {text:?}");
        }
    }
    let gfx1100 = Chip::named("gfx1100").unwrap();
    assert_eq!(BufferFormat(29).even_components(gfx1100), Some((2, 2, "FLOAT")));
    assert_eq!(BufferFormat(30).even_components(gfx1100), None);
}

#[test]
fn each_message_and_hardware_register_is_read_back_as_its_number() {
    for (mcpu, chip) in CHIPS.map(|mcpu| (mcpu, Chip::named(mcpu).unwrap())) {
        let messages = printed(mcpu, (0..1024).map(|it| format!("s_sendmsg {it}")), "sendmsg(");
        for (number, text) in (0..).zip(messages) {
            let Some(text) = text else { continue };
            let parsed = Message::parse(text.split(", "), chip);
            assert_eq!(parsed, Some(Message::new(number, chip)), "{mcpu} {text}");
        }
        let fields = || (0..64).map(|register| register | 3 << 6 | 6 << 11);
        let lines = fields().map(|it| format!("s_getreg_b32 s0, {it}"));
        for (number, text) in fields().zip(printed(mcpu, lines, "hwreg(")) {
            let parsed =
                HardwareField::parse(&Vec::from_iter(text.as_ref().unwrap().split(", ")), chip);
            assert_eq!(parsed, Some(HardwareField::new(number)), "{mcpu} {text:?}");
        }
    }
}

#[test]
fn halves_share_a_word_only_within_their_group() {
    use ImageSuffixes as S;
    let starts = |suffixes, dimension, a16, g16| {
        let parts = ImageOperation { action: ImageAction::Sample, suffixes }.address(dimension);
        Vec::from_iter(AddressPart::layout(&parts, a16, g16).into_iter().map(|it| it.0))
    };
    let biased = S::BIAS | S::COMPARE | S::CLAMP;
    assert_eq!(starts(biased, Dimension::Planes, true, false), [0, 32, 64, 80, 96, 112]);
    let expected = [0, 16, 32, 64, 80, 96, 128, 160, 192];
    assert_eq!(starts(S::GRADIENTS, Dimension::Volume, false, true), expected);
}

#[test]
fn cache_bits_and_export_targets_are_read_back_as_they_are_spelled() {
    let kinds = [AccessKind::Load, AccessKind::Store, AccessKind::Update];
    for (mcpu, kind, number) in itertools::iproduct!(CHIPS, kinds, 0..32) {
        let chip = Chip::named(mcpu).unwrap();
        let bits = CacheBits::new(number, chip);
        let Some(text) = bits.modifiers(chip, kind) else { continue };
        let mut words = text.split_whitespace().map(|it| it.split_once(':').unwrap_or((it, "")));
        let parsed = words.try_fold(CacheBits::default(), |all, (name, it)| all.with(name, it));
        assert_eq!(parsed, Some(bits), "{mcpu}{text}");
    }
    for target in (0..64).map(ExportTarget) {
        assert_eq!(ExportTarget::parse(&target.to_string()), Some(target));
    }
}
