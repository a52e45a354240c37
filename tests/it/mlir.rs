//! `materialize`, `generate`, and the suites that start from MLIR.

use crate::support::{GFXCHECK, Outcome, Project, tool_output};

const NESTED: &str = r#"// Odd layout, generic syntax, and one name in two inner modules.
llvm.func @outer(%a: vector<2xf16>) -> vector<2xf16> { %r = "llvm.intr.fmuladd"(%a, %a,
  %a) <{fastmathFlags = #llvm.fastmath<fast>}>
  : (vector<2xf16>, vector<2xf16>, vector<2xf16>) -> vector<2xf16>
  llvm.return %r : vector<2xf16> }
module { llvm.func @inner(%a: f32, %b: f32) -> f32 {
  %r = llvm.intr.fmuladd(%a, %b, %a) {fastmathFlags = #llvm.fastmath<contract>}
    : (f32, f32, f32) -> f32
  llvm.return %r : f32 } }
module { llvm.func @inner(%a: f64, %b: f64) -> f64 {
  %r = llvm.intr.fmuladd(%a, %b, %b) : (f64, f64, f64) -> f64
  llvm.return %r : f64 } }
"#;

fn materialize(text: &str, shape: &str) -> Outcome {
    Project::new().write("t.mlir", text).run(&format!("materialize --shape {shape} t.mlir"))
}

#[test]
fn each_shape_keeps_types_and_its_flags() {
    insta::assert_snapshot!(
        ["fused", "split"].map(|shape| materialize(NESTED, shape).exits(0).text).concat()
    );
}

#[test]
fn split_output_is_not_fused_again() {
    let split = materialize(NESTED, "split").exits(0).text;
    let uplifted = |text: &str| {
        tool_output("mlir-opt-22", &["--math-uplift-to-fma"], text).contains("math.fma")
    };
    assert!(!uplifted(&split));
    assert!(
        uplifted(&split.replace("nsz,", "nsz,contract,")),
        "the pass does fuse a pair that allows it"
    );
}

#[test]
fn a_stated_environment_keeps_its_fmuladd() {
    let with = |attributes: &str| {
        let body =
            "%r = llvm.intr.fmuladd(%a, %a, %a) : (f32, f32, f32) -> f32\nllvm.return %r : f32";
        materialize(
            &format!(
                "llvm.func @strictfp(%a: f32) -> f32 attributes {{{attributes}}} {{\n{body}\n}}"
            ),
            "fused",
        )
        .exits(0)
    };
    let flushing = "denormal_fpenv = #llvm.denormal_fpenv<default_output_mode = ieee, \
        default_input_mode = ieee, \
        float_output_mode = preservesign, float_input_mode = preservesign>";
    for attributes in [
        r#"passthrough = ["strictfp"]"#,
        r#"reciprocal_estimates = "all""#,
        r#"passthrough = [["denormal-fp-math", "dynamic"]]"#,
        flushing,
    ] {
        with(attributes).says("llvm.intr.fmuladd").says("note: @strictfp keeps its fmuladd");
    }
    for attributes in [r#"fp_contract = "off""#, &flushing.replace("preservesign", "ieee")] {
        assert!(!with(attributes).text.contains("fmuladd"), "{attributes}");
    }
}

#[test]
fn invalid_mlir_gets_mlir_opts_error() {
    materialize("\nllvm.func @f( {", "fused").exits(2).says("t.mlir:2:14: error:");
    Project::new().write("t.mlir", NESTED).run("materialize t.mlir").exits(2).says("--shape");
}

#[test]
fn generated_modules_cover_every_kind_type_flag_set_and_envelope() {
    let project = Project::new();
    let generate = |seed: u32| project.run(&format!("generate --seed {seed}")).exits(0).text;
    assert_eq!(generate(5), generate(5));
    let all: String = (0..150).map(generate).collect();
    let kinds = [
        "plain",
        "typed",
        "envelope",
        "mixed",
        "native",
        "inner_nested",
        "ordinary",
        "fused",
        "split",
    ]
    .map(|kind| format!("@{kind}_"));
    let others = [
        "f16",
        "vector<4xf32>",
        "vector<8xf64>",
        "<contract>",
        "<nnan, contract>",
        "nsz>",
        "<fast>",
        "fp_contract",
        "denormal_fpenv",
        "generic-rv64",
    ];
    for expected in kinds.iter().map(String::as_str).chain(others) {
        assert!(all.contains(expected), "{expected}");
    }
}

#[test]
fn five_hundred_modules_keep_their_shape_in_a_few_compiles() {
    let project = Project::new();
    project.fake_llc("echo >> starts\nexec llc-22 \"$@\"");
    let outcome = project
        .results(
            "run fmuladd-shapes --generate 500 --target gfx6,gfx1100 \
        --denormal preserve-sign --isel sdag --samples 32 --llc ./llc",
        )
        .exits(0);
    assert_eq!(outcome.count("skipped"), 0);
    assert!(outcome.results.len() > 500 * 2 * 2 * 2 * 2);
    assert_eq!(project.read("starts").lines().count(), 2 * 2 * 5);
}

#[test]
fn a_users_file_runs_with_every_nested_function() {
    let project = Project::new();
    let outcome = project
        .write("t.mlir", NESTED)
        .results(
            "run t.mlir --shape split --target gfx900 --denormal ieee --isel sdag --checks shape",
        )
        .exits(0);
    assert_eq!(outcome.column("function"), ["outer", "inner", "inner.2"]);
    assert!(outcome.results.iter().all(|result| result["forms"] == serde_json::json!(["mul_add"])));
    project.run("run t.mlir").exits(2).says("--shape");
}

fn with_materializer(script: &str) -> Outcome {
    Project::new().script("pass", script).results(
        "run fmuladd-shapes --target gfx1030 --denormal ieee --materializer \
            './pass {shape} {file}'",
    )
}

fn failed_functions(outcome: &Outcome) -> Vec<&str> {
    outcome
        .results
        .iter()
        .filter(|result| result["status"] == "fail")
        .filter_map(|result| result["function"].as_str())
        .collect()
}

#[test]
fn a_sound_materializer_passes() {
    with_materializer(&format!("{GFXCHECK} materialize --shape $1 $2")).exits(0);
}

#[test]
fn contract_left_on_the_split_pair_is_caught() {
    let add_contract = r"s/(arith\.(mulf|addf) [^:<]*) :/\1 fastmath<contract> :/";
    let outcome = with_materializer(&format!(
        "{GFXCHECK} materialize --shape $1 $2 | sed -E '{add_contract}'"
    ))
    .exits(1);
    outcome.says("expected 2 mul_add, found 2 fma").says("does not permit");
}

#[test]
fn skipping_or_losing_nested_functions_is_caught() {
    // Nested functions are made to look off limits, or are deleted.
    let hide =
        r#"sed -E 's/^( {6}llvm\.func .*)\{$/\1attributes {reciprocal_estimates="all"} {/' $2"#;
    let delete = r"sed '/^      llvm.func/,/^      }/d' $2";
    for (edit, message) in [(hide, "left an fmuladd"), (delete, "was lost")] {
        let outcome = with_materializer(&format!("{edit} | {GFXCHECK} materialize --shape $1 -"))
            .exits(1)
            .says(message);
        assert!(
            failed_functions(&outcome).iter().all(|function| function.contains("nested")),
            "{}",
            outcome.text
        );
    }
}

#[test]
fn one_arm_that_loses_its_shape_fails() {
    let project = Project::new();
    project.miscompiling_llc(
        "/^fused_switch:/,/Lfunc_end/ s/v_fma_f32 (.*), v2, v0$/v_mad_f32 \\1, v2, v0/",
    );
    let outcome = project
        .results(
            "run spirv-control-flow --target gfx900 --denormal ieee --isel sdag --checks \
             shape --llc ./llc",
        )
        .exits(1);
    assert_eq!(failed_functions(&outcome.says("found 2 fma + mad")), ["fused_switch"]);
}

#[test]
fn a_shader_that_kills_the_wrong_pixels_fails() {
    let project = Project::new();
    project.miscompiling_llc("/^fused_kill:/,/Lfunc_end/ s/v_cmp_(n?)lt_f32/v_cmp_\\1gt_f32/");
    let cell = "--target gfx900 --denormal ieee --isel sdag";
    let command = format!("run spirv-control-flow --function fused_kill,split_kill {cell}");
    let outcome = project.results(&format!("{command} --llc ./llc")).exits(1);
    assert_eq!(failed_functions(&outcome), ["fused_kill"]);
}

#[test]
fn a_missing_tool_skips_its_cases_and_names_its_package() {
    let project = Project::new();
    let llc = tool_output("sh", &["-c", "command -v llc-19"], "");
    let mut command =
        project.command(&format!("run g-fmad fmuladd-shapes --target gfx900 --llc {}", llc.trim()));
    Outcome::of(command.env("PATH", project.path("nowhere"))).exits(0).says("mlir-22-tools");
}

const ONE_CELL: &str = "--target gfx803 --denormal ieee --isel sdag";

/// `head` is all that precedes the parameters. `factor` may be `%one`.
fn function(head: &str, attributes: &str, factor: &str) -> String {
    format!(
        "llvm.func {head}(%a: f32, %b: f32) -> f32 attributes {{{attributes}}} {{
           %one = llvm.mlir.constant(1.0 : f32) : f32
           %r = llvm.intr.fmuladd(%a, {factor}, %b) : (f32, f32, f32) -> f32
           llvm.return %r : f32
         }}\n"
    )
}

fn plain(head: &str) -> String {
    function(head, "", "%a")
}

#[test]
fn every_function_reaches_llc_whatever_its_place_linkage_or_name() {
    let module = [
        format!("gpu.module @kernels {{ {} }}\n", plain("@f")),
        format!("module {{ {} {} }}\n", plain("@f"), plain("@f.2")),
        plain("internal @unused"),
        ["é<b>", r#"q\"x{"#, "a;b", ".Lfoo", r"\01bare"]
            .map(|name| plain(&format!("@\"{name}\"")))
            .concat(),
    ];
    let outcome = Project::new()
        .write("t.mlir", module.concat())
        .results(&format!("run t.mlir --shape split --checks shape --strict {ONE_CELL}"))
        .exits(0);
    assert_eq!(
        outcome.column("function"),
        ["unused", "é<b>", "q\"x{", "a;b", ".Lfoo", "bare", "f", "f.3", "f.2"]
    );
}

#[test]
fn a_shape_that_need_not_hold_is_skipped() {
    let flushing =
        "#flush = #llvm.denormal_fpenv<default_output_mode = ieee, default_input_mode = ieee,
        float_output_mode = preservesign, float_input_mode = preservesign>\n";
    let module = [
        flushing,
        &function("@kept", "denormal_fpenv = #flush", "%a"),
        &function("@folded", "", "%one"),
    ]
    .concat();
    let outcome = Project::new()
        .write("t.mlir", module)
        .results(&format!("run t.mlir --shape fused {ONE_CELL}"))
        .exits(0);
    assert_eq!(
        outcome.says("keeps an fmuladd").says("may fold").statuses(),
        ["skipped", "pass", "skipped", "pass"]
    );
}

#[test]
fn a_materializer_fails_for_what_it_permits_even_where_llc_makes_no_use_of_it() {
    let materialize = format!("{GFXCHECK} materialize --shape $1");
    let faults = [
        (
            format!(
                r"{materialize} $2 | sed -E 's/(arith\.mulf [^:]*) :/\1 fastmath<nsz,contract> :/'"
            ),
            "set contract and nsz",
        ),
        (
            format!("sed s/reciprocal_estimates/other/ $2 | {materialize} -"),
            "resolved an fmuladd that has to stay",
        ),
    ];
    for (script, message) in faults {
        Project::new()
            .write("t.mlir", plain("@f") + &function("@g", r#"reciprocal_estimates = "all""#, "%a"))
            .script("pass", &script)
            .run(&format!(
                "run t.mlir --shape split {ONE_CELL} --materializer './pass {{shape}} {{file}}'"
            ))
            .exits(1)
            .says(message);
    }
}
