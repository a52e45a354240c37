//! Changes one image, export or interpolation instruction in the code of LLVM's tests, and expects
//! a failure.
//!
//! Every mutant counts, also one that does the same. `make graphics-mutants` runs 300.

use fastrand::Rng;
use itertools::Itertools;
use regex::{Captures, Regex};

use crate::line_mutants::LineMutation;
use crate::unfiltered::unfiltered_files;

/// A pattern for one line, and what replaces the match.
const REPLACEMENTS: [(&str, &str); 30] = [
    // The order of coordinates and of channels.
    (r"^(image.* \[)(v\d+), (v\d+)", "$1$3, $2"),
    (r"^(exp\w* \w+ )(\w+), (\w+), (\w+), (\w+)", "$1$4, $5, $2, $3"),
    (r"^(v_interp_p\w+ \S+, )(\S+), (v\S+),", "$1$3, $2,"),
    // The channel mask, with as many channels.
    (r"dmask:0x[248]\b", "dmask:0x1"),
    (r"^(image_[^a].* dmask:0x)1\b", "${1}2"),
    (r"^(image_[^a].* dmask:0x)[3569a]\b", "${1}c"),
    (r"dmask:0x[7bd]\b", "dmask:0xe"),
    (r"^(exp\w* \w+ )v\d+", "${1}off"),
    // Modifiers.
    (r"^(image.*) (glc|slc|da|unorm)\b", "$1"),
    (r"^(image.* dmask:\w+(?: dim:\w+)?)$", "$1 unorm"),
    (r"^(image.* dmask:\w+(?: dim:\w+)? unorm)$", "$1 slc"),
    (r"IMG_2D( |$)", "IMG_1D_ARRAY$1"),
    (r"IMG_(CUBE|2D_ARRAY)", "IMG_3D"),
    (r"^(exp.*) (done|vm)\b", "$1"),
    (r"^(exp.* (?:v\d+|off))$", "$1 done"),
    (r"^(v_interp.*) high", "$1"),
    (r"^(v_interp.*attr\d+)\.[yzw]", "$1.x"),
    (r"^(v_interp.*attr\d+)\.x", "$1.y"),
    (r"^(v_interp_p(?:10|2)_\w+ \S+, )(v.*wait_exp)", "$1-$2"),
    // The opcode, and the target.
    (r"^image_sample(_c)?_l ", "image_sample${1}_cl "),
    (r"^image_(sample|gather4)_lz ", "image_$1 "),
    (r"^image_(sample|gather4) ", "image_${1}_lz "),
    (r"^image_(sample|gather4)_b ", "image_${1}_c "),
    (r"^image_atomic_(swap|and|or) ", "image_atomic_xor "),
    (r"^image_atomic_(?:add|inc|dec)", "image_atomic_sub"),
    (r"^v_interp_p1_f32", "v_interp_p2_f32"),
    (r"^v_interp_p10_f32", "v_interp_p2_f32"),
    (r"^(v_interp_mov\w+ \w+, )p0", "${1}p10"),
    (r"^(exp\w* )(?:mrt[1-7z]|pos\d|param\d+)", "${1}mrt0"),
    (r"^(exp\w* )mrt0", "${1}mrt1"),
];

fn is_graphics(line: &str) -> bool {
    let has_data = line.split(" v").skip(1).any(|rest| !rest.starts_with('m'));
    has_data && ["image_", "exp", "v_interp"].iter().any(|stem| line.starts_with(stem))
}

/// A replacement, or one of its registers moved on. A descriptor has to stay aligned.
fn mutated(line: &str, rng: &mut Rng) -> String {
    let replace = |(pattern, by): &(&str, &str)| Regex::new(pattern).unwrap().replace(line, *by);
    let replaced = REPLACEMENTS.iter().map(replace).filter(|it| it != line).collect_vec();
    if let Some(changed) = rng.choice(replaced).filter(|_| rng.u8(..3) != 0) {
        return changed.into_owned();
    }
    let registers = Regex::new(r"\b[vs](\d+|\[\d+:\d+\])").unwrap().find_iter(line).collect_vec();
    let chosen = rng.choice(registers).unwrap();
    let step = if chosen.as_str().starts_with('s') { 4 } else { 1 };
    let add = |number: &Captures| (number[0].parse::<u32>().unwrap() + step).to_string();
    let moved = Regex::new(r"\d+").unwrap().replace_all(chosen.as_str(), add);
    format!("{}{moved}{}", &line[..chosen.start()], &line[chosen.end()..])
}

#[test]
#[ignore = "needs the unfiltered tests"]
fn nearly_all_mutants_of_images_exports_and_interpolation_are_caught() {
    let mutation = LineMutation {
        files: unfiltered_files,
        chips: &["gfx6", "gfx803", "gfx900", "gfx1030", "gfx1100", "gfx1201"],
        functions: Regex::new(r"@llvm\.amdgcn\.(image|exp|interp)\.").unwrap(),
        is_chosen: |lines, index| is_graphics(lines[index]),
        mutated,
    };
    let mutants = mutation.judge_sample();
    let caught = mutants.iter().filter(|mutant| mutant.is_caught()).count();
    // A small sample may fall some way short of the whole's share.
    let share = if mutants.len() >= 300 { 90 } else { 75 };
    assert!(100 * caught >= share * mutants.len());
}
