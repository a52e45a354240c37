//! The layouts against AMD's calculator, and the summations against hardware and themselves.

use std::iter::zip;

use itertools::{Itertools, iproduct};

use super::*;
use crate::isa::alu::Alu;
use crate::isa::float::{Format, hard_float, power_of_two};
use crate::isa::{Chip, FloatMode, Meaning, Mnemonic, ModeRegister, mnemonics};

fn operation(mcpu: &str, mnemonic: &str) -> Option<MatrixOperation> {
    match Mnemonic::of_line(mnemonic).row_on(Chip::named(mcpu)?).ok()?.meaning {
        Meaning::Matrix(operation) => Some(operation),
        _ => None,
    }
}

/// Without a second one for an old name.
fn operations(mcpu: &str) -> Vec<MatrixOperation> {
    let all = mnemonics().sorted().filter_map(|mnemonic| operation(mcpu, mnemonic));
    all.unique_by(|it| format!("{it:?}")).collect()
}

fn alu(mcpu: &str) -> Alu {
    let chip = Chip::named(mcpu).unwrap();
    Alu::new(chip, ModeRegister::new(FloatMode::IEEE, chip), None)
}

/// With each value of each modifier that moves elements, in each wave size.
fn forms(operation: MatrixOperation) -> Vec<MatrixProduct> {
    let (plain, is_mfma) = (MatrixModifiers::default(), operation.family == MatrixFamily::Mfma);
    let mut forms = Vec::new();
    for wave_size in [32, 64].into_iter().skip(is_mfma.into()) {
        let with = |modifiers| MatrixProduct::new(operation, modifiers, wave_size).unwrap();
        forms.push(with(plain));
        if operation.is_sparse {
            let sets = 1..16 / with(plain).items(MatrixInput::A) as u8;
            forms.extend(
                sets.map(|set| with(MatrixModifiers { abid: set, index_key: set, ..plain })),
            );
        } else if is_mfma && operation.sum.bits() == 32 {
            let sizes = 1..=operation.shape.blocks.ilog2() as u8;
            let fields = sizes.flat_map(|cbsz| (0..1 << cbsz).map(move |abid| (cbsz, abid)));
            forms.extend(fields.map(|(cbsz, abid)| with(MatrixModifiers { cbsz, abid, ..plain })));
            forms.extend((1..8).map(|blgp| with(MatrixModifiers { blgp, ..plain })));
        } else if operation.has_half_results() {
            forms.push(with(MatrixModifiers { takes_upper_halves: true, ..plain }));
        }
    }
    forms
}

/// Of each element's operand, coordinates, lane and lowest bit. On gfx11, in the first copy.
fn checksum(product: &MatrixProduct) -> u64 {
    let size = usize::from(product.operation.shape.size);
    let lines = size * usize::from(product.operation.shape.blocks);
    let has_copies = product.operation.family == MatrixFamily::Rdna3Wmma;
    let mut elements = Vec::new();
    for (line, sources) in [0, 1].into_iter().flat_map(|side| zip(0..lines, product.sources(side)))
    {
        for (input, slots) in sources.into_group_map() {
            let first = |lane| if has_copies { lane % 16 } else { lane };
            let slots = slots.into_iter().map(|it| MatrixSlot { lane: first(it.lane), ..it });
            elements.extend(slots.enumerate().map(|(k, slot)| (input, line, k, slot)));
        }
    }
    elements.extend(product.results.iter().map(|result| {
        (MatrixInput::C, result.row.into(), usize::from(result.column) % size, result.slot)
    }));
    let hashes = elements.into_iter().map(|(input, line, other, slot)| {
        let lowest_bit = usize::from(slot.item) * product.element(input).bits() as usize;
        [input as usize, line, other, slot.lane.into(), lowest_bit].into_iter().fold(
            0,
            |hash, it| {
                let mixed = (hash ^ it as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15).wrapping_add(1);
                mixed ^ mixed >> 29
            },
        )
    });
    hashes.fold(0, u64::wrapping_add)
}

/// The numbers of forms and their checksums were computed from the answers of AMD's matrix
/// instruction calculator, at its commit 2ef91896bcdc. It does not know gfx950.
#[test]
fn every_element_lies_where_the_calculator_of_amd_has_it() {
    let expected = [
        ("gfx908", 312, 0x4cd8_38c7_2583_1b13),
        ("gfx90a", 392, 0xf713_64ca_5aa2_62ee),
        ("gfx942", 430, 0x035c_a6e6_ab8f_7884),
        ("gfx1100", 16, 0xe805_cded_7955_1226),
        ("gfx1201", 83, 0x3667_ba52_5824_faa5),
    ];
    let found = expected.map(|(mcpu, ..)| {
        let forms: Vec<_> = operations(mcpu).into_iter().flat_map(forms).collect();
        (mcpu, forms.len(), forms.iter().map(checksum).fold(0, u64::wrapping_add))
    });
    assert_eq!(found, expected);
}

/// CDNA4 7.1.5.1 and 7.5.1.3.
#[test]
fn gfx950_deals_out_eight_registers_in_two_rounds() {
    let of_b = |mnemonic, blgp, k| {
        let modifiers = MatrixModifiers { blgp, ..MatrixModifiers::default() };
        let product = MatrixProduct::new(operation("gfx950", mnemonic).unwrap(), modifiers, 64);
        let (_, slot) = product.unwrap().sources(1).nth(3).unwrap().nth(k).unwrap();
        (slot.lane, slot.item)
    };
    assert_eq!(of_b("v_mfma_f32_16x16x32_bf16", 0, 26), (51, 2));
    assert_eq!(of_b("v_mfma_f32_32x32x64_f8f6f4", 4, 49), (35, 17));
    assert_eq!(of_b("v_mfma_f32_32x32x64_f8f6f4", 0, 49), (35, 17));
    assert_eq!(of_b("v_mfma_f32_32x32x64_f8f6f4", 0, 17), (35, 1));
    assert_eq!(of_b("v_smfmac_f32_16x16x64_f16", 0, 42), (19, 10));
    assert_eq!(of_b("v_smfmac_i32_32x32x64_i8", 0, 21), (35, 5));
}

/// The first result, from the first row of A, the first column of B, and C. All are f32 values.
fn first_result(mcpu: &str, mnemonic: &str, [a, b]: [&[f64]; 2], c: f64) -> u32 {
    let chip = Chip::named(mcpu).unwrap();
    let operation = operation(mcpu, mnemonic).unwrap();
    let product =
        MatrixProduct::new(operation, MatrixModifiers::default(), chip.default_wave_size())
            .unwrap();
    let mut given = vec![((MatrixInput::C, product.results[0].slot), c)];
    for (side, values) in [a, b].into_iter().enumerate() {
        given.extend(zip(product.sources(side).next().unwrap(), values.iter().copied()));
    }
    let read = |input, slot| {
        let value = given.iter().find(|it| it.0 == (input, slot)).map_or(0.0, |it| it.1);
        let element = product.element(input);
        let exactly = || (0..256).find(|&bits| element.decode(bits) == value).unwrap();
        element.format().map_or_else(exactly, |format| format.encode(value))
    };
    product.multiply(&mut alu(mcpu), read)[0] as u32
}

/// A row, a column, C and D, as f32 bits in which trailing zeros are left out. The authors of
/// rocjitsu (MIT licence) captured them on an MI300X, and list them in `cdna3_mfma_cases.h`.
const MI300X: [(&str, &str); 9] = [
    ("32x32x4_2b_f16", "3e9c4 3ed32 3f694 bd542 3f6a2 bf5fe bf5b4 3e45 3ed7cc17 bee69182"),
    ("32x32x4_2b_f16", "c4a6c 4551e 4656a 417ea 3d396 43a1c 3de2a 42954 3e62fc5d 4984ee03"),
    ("16x16x4_4b_f16", "c48 3f802 c48 bf4 0 3a8 448 bf ba8 c97ffffb"),
    ("4x4x4_16b_f16", "3b474 41fec 3906c 3f8c4 4032e bd192 bc4b bed48 a6abbed2 bfd17fc4"),
    ("4x4x4_16b_f16", "bea9a b38 7f8 bf526 3d828 bf54 bf114 3f07a 3eb604c5 ff8"),
    (
        "32x32x8_f16",
        "bc904 46878 c6cbc 4013c 3bc3e 40628 3fbc c6af6
         3885c 44abc bdcc8 c6b36 44ca2 c1424 469ec bcef 3ccc7c08 4bb5a950",
    ),
    (
        "16x16x16_f16",
        "3e9c4 3ed32 3f694 bd542 befe 3d448 3c304 bf15c be408 3f2ac bf094 bebda bf692 3f22c bf37e
         3f18 bc766 beaa4 bf1b8 bf4a2 bf312 3e9fa bf186 3f7fe 3ee5e 3e01c bee42 3e484 3f6c8 3c9de
         3f402 be5ac bec933b7 c026f0f5",
    ),
    (
        "32x32x8_bf16",
        "ce1 3587 a5cc 2294 5cc4 2562 5bbc d42f cf8a b92b 4af d724 4165 a8e4 c567 d122
         c1c28f9f 65dcd64f",
    ),
    (
        "16x16x32_bf8_fp8",
        "c6 c72 474 3a2 bb 424 c06 3ac 41 c4a 38c be6 c1 b7c 396 bf4
         396 0 c16 45 ba c06 c64 c6a b8e 39e bd 3ac 458 456 c56 3ce
         433 40a bfd bf9 3fb c25 3cd 3dc 423 415 3e6 bd1 bf2 bfc c29 3f8
         bf2 4 40a 427 3e7 c0e 3fe 3d5 bde 3e 3fd bd1 437 bd1 3d1 3c2 3e87cadf c921a950",
    ),
];

#[test]
fn gfx942_gives_what_an_mi300x_gave() {
    for (ending, text) in MI300X {
        let word = |digits| u64::from_str_radix(&format!("{digits:0<8}"), 16).unwrap();
        let words: Vec<_> = text.split_whitespace().map(word).collect();
        let values: Vec<_> = words.iter().map(|&bits| Format::F32.decode(bits)).collect();
        let k = words.len() / 2 - 1;
        let (mnemonic, factors) =
            (format!("v_mfma_f32_{ending}"), [&values[..k], &values[k..2 * k]]);
        let found = first_result("gfx942", &mnemonic, factors, values[2 * k]);
        assert_eq!(u64::from(found), words[2 * k + 1], "{ending}");
    }
}

#[test]
fn each_chip_rounds_in_its_own_way() {
    // 1 + 2⁻²⁴ + 2⁻⁴⁸ lies just above a tie, which only an exact sum can tell.
    let factors = [1.0, power_of_two(-12), power_of_two(-24)];
    let mnemonic = "v_mfma_f32_16x16x16f16";
    let of = |mcpu| first_result(mcpu, mnemonic, [&factors; 2], 0.0) - 1.0_f32.to_bits();
    assert_eq!(["gfx908", "gfx90a", "gfx942", "gfx950"].map(of), [1, 0, 0, 1]);
    let of_denormal = |mcpu| first_result(mcpu, mnemonic, [&factors[2..], &[1.0]], 0.0) != 0;
    assert_eq!(["gfx90a", "gfx942"].map(of_denormal), [false, true]);
    let wmma =
        |mcpu| first_result(mcpu, "v_wmma_f32_16x16x16_f16", [&[3.0, 8.0], &[8.0, 4.0]], -1.0);
    assert_eq!([wmma("gfx1100") > 55.0_f32.to_bits(), wmma("gfx1201") == 0x425c_0000], [true; 2]);
}

#[test]
fn an_exact_sum_survives_cancellation_across_any_range() {
    let [large, small] = [50, -50].map(power_of_two);
    let (a, b) = ([large, small, -large, 3.0 * small], [large, small, large, small]);
    let found = first_result("gfx950", "v_mfma_f32_16x16x32_bf16", [&a, &b], 0.0);
    assert_eq!(f64::from(f32::from_bits(found)), power_of_two(-98));
}

#[test]
fn an_enclosure_holds_the_result_of_every_summation() {
    let (mut rng, mut narrow) = (fastrand::Rng::with_seed(0), 0);
    let chips = ["gfx908", "gfx90a", "gfx942", "gfx950", "gfx1100", "gfx1201"];
    let all = chips.into_iter().flat_map(|it| iproduct!([it], operations(it), [false, true]));
    for (mcpu, operation, is_hard) in all {
        let product = MatrixProduct::new(operation, MatrixModifiers::default(), 64).unwrap();
        let Some(format) = operation.sum.format() else { continue };
        let seed = rng.u64(..);
        let drawn = |input, slot: MatrixSlot| {
            let place = (input as u64) << 16 | u64::from(slot.lane) << 8 | u64::from(slot.item);
            let mut rng = fastrand::Rng::with_seed(seed ^ place);
            let Some(format) = product.element(input).format() else {
                return (rng.u64(..) & 0xb7, None);
            };
            let hard = format.decode(hard_float(&mut rng, format));
            let value = if is_hard && hard.abs() < 4.0 { hard } else { 4.0 * rng.f64() - 2.0 };
            let (value, is_rough) = (format.round(value), rng.u8(..4) == 0);
            (format.encode(value), is_rough.then(|| [value, value + format.ulp(value)]))
        };
        let exact = product.multiply(&mut alu(mcpu), |input, slot| drawn(input, slot).0);
        let enclosed = product.enclose(&mut alu(mcpu), |input, slot| match drawn(input, slot) {
            (bits, None) => MatrixValue::Bits(bits),
            (_, Some(ends)) => MatrixValue::Between(ends),
        });
        for (bits, enclosed) in zip(exact, enclosed) {
            let MatrixValue::Between([low, high]) = enclosed else {
                assert_eq!(enclosed, MatrixValue::Bits(bits), "{mcpu} {operation:?}");
                continue;
            };
            assert!((low..=high).contains(&format.decode(bits)), "{mcpu} {operation:?}");
            narrow += usize::from(high - low < 0.01);
        }
    }
    assert!(narrow > 50_000, "{narrow}");
}
