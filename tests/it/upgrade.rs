//! An upgrade of thirty of LLVM's lit tests from llc 19 to an llc 22 with a planted fault.
//!
//! One fault is tried. `make planted` tries all ten.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use serde_json::Value;

use crate::support::{Project, shared, tool_output};

const TESTS: usize = 30;
const TESTS_FOR_A_FAULT: usize = 2;
const MAX_BYTES: usize = 80_000;
const FIRST_SCREEN: usize = 40;
/// llc 19 and 22 both miscompile its `v_icmp_i1_ne0`, so it is not written even without a fault.
const ALREADY_WRONG: &str = "llvm.amdgcn.icmp.w64.ll";
/// What sed looks for, and what it puts there.
const FAULTS: [(&str, &str); 10] = [
    ("v_lshrrev_b32", "v_lshlrev_b32"),
    ("s_lshl_b32", "s_lshr_b32"),
    ("v_add_f32", "v_sub_f32"),
    ("v_mul_f16", "v_add_f16"),
    ("v_and_b32", "v_or_b32"),
    ("v_cvt_f32_f16_e32", "v_cvt_f32_u32_e32"),
    (", -(v[0-9]+)", r", \1"),
    (r"\|([sv][0-9]+)\|", r"\1"),
    (r"s_waitcnt vmcnt\(0\)$", "s_nop 0"),
    (" offset:4$", " offset:8"),
];

/// By their names, the texts for llc 19 and for llc 22. For each fault some have its instructions,
/// and only functions that get a verdict. The rest are drawn freely.
fn tests(project: &Project) -> BTreeMap<String, [String; 2]> {
    let list = fs::read_to_string(shared("upstream/regenerates.list")).unwrap();
    let read = |path| fs::read_to_string(shared(&format!("upstream/{path}"))).unwrap();
    let mut unused: Vec<_> =
        list.lines().map(|path| (path.replace('/', "-"), read(path))).collect();
    unused.retain(|(_, text)| text.len() < MAX_BYTES && text.contains("update_llc_test_checks"));
    unused.retain(|(name, _)| !name.ends_with(ALREADY_WRONG));
    fastrand::Rng::with_seed(0).shuffle(&mut unused);
    let for_both = |(name, text): (String, String), needs_verdicts: bool| {
        let name = format!("t/{name}");
        let outcome =
            project.write(&name, &text).run(&format!("bless {name} --force --llc llc-19"));
        let older = project.read(&name);
        fs::remove_file(project.path(&name)).unwrap();
        let lacks_verdicts = needs_verdicts && outcome.text.contains("not verified");
        (outcome.code == 0 && !lacks_verdicts).then_some((name, [older, text]))
    };
    let mut tests = BTreeMap::new();
    for (pattern, _) in FAULTS {
        let site = regex::Regex::new(&format!("(?m){pattern}")).unwrap();
        let with_site = unused.extract_if(.., |(_, text)| site.is_match(text));
        tests.extend(with_site.filter_map(|it| for_both(it, true)).take(TESTS_FOR_A_FAULT));
    }
    let lacking = TESTS - tests.len();
    tests.extend(unused.into_iter().filter_map(|it| for_both(it, false)).take(lacking));
    tests
}

fn is_newly_wrong(result: &&Value) -> bool {
    let is_unexplained = |it: &Value| it["deviation"].is_null() && it["certainty"] != "disputed";
    let mut causes = result["other_causes"].as_array().into_iter().flatten().chain([*result]);
    result["trend"] == "worse" && result["witness"].is_object() && causes.any(is_unexplained)
}

#[test]
#[ignore = "needs ../shared"]
fn a_planted_fault_leads_the_review_and_is_not_written() {
    let project = Project::new();
    let tests = tests(&project);
    assert_eq!(tests.len(), TESTS);
    let go_back = || tests.iter().for_each(|(name, [older, _])| _ = project.write(name, older));
    go_back();
    project.run("bless t").exits(0);
    assert!(tests.iter().all(|(name, [_, newer])| project.read(name) == *newer));

    let count = if std::env::var_os("GFXCHECK_ALL_FAULTS").is_some() { FAULTS.len() } else { 1 };
    for (pattern, replacement) in &FAULTS[..count] {
        let fault = format!("s/{pattern}/{replacement}/");
        go_back();
        project.miscompiling_llc(&fault);
        let diff = project.results("diff t --llc llc-19 --llc ./llc").exits(1);
        let wrong = diff.results.iter().filter(is_newly_wrong);
        let wrong: BTreeSet<_> =
            wrong.map(|it| ["file", "function"].map(|key| it[key].as_str().unwrap())).collect();
        let bless = project.run("bless t --llc ./llc").exits(1);
        let named = [&diff.text, &bless.text].map(|text| {
            let screen: String = text.lines().take(FIRST_SCREEN).collect();
            wrong.iter().filter(|[_, function]| screen.contains(function)).count()
        });
        assert!(named.iter().all(|&named| named > 0), "{fault}\n{}\n{}", diff.text, bless.text);
        assert!(wrong.iter().all(|[file, _]| project.read(file) == tests[*file][0]), "{fault}");
        let is_written_wrongly =
            |(name, texts): &(&String, &[String; 2])| !texts.contains(&project.read(name));
        let written: Vec<_> =
            tests.iter().filter(is_written_wrongly).map(|(name, _)| name).collect();
        println!(
            "{fault}: {} wrong, {named:?} on the first screens; written: {written:?}",
            wrong.len()
        );
    }
}

/// A kernel's remarks, in the order of the fields.
const REMARKS: [(&str, &str); 6] = [
    ("vgprs", " VGPRs: "),
    ("agprs", " AGPRs: "),
    ("sgprs", " TotalSGPRs: "),
    ("scratch", " ScratchSize [bytes/lane]: "),
    ("lds", " LDS Size [bytes/block]: "),
    ("occupancy", " Occupancy [waves/SIMD]: "),
];

#[test]
#[ignore = "needs ../shared"]
fn resources_agree_with_llcs_remarks() {
    let index: Value =
        serde_json::from_slice(&fs::read(shared("deployed/index.json")).unwrap()).unwrap();
    let rows = index.as_array().unwrap().iter().filter(|row| row["source"].is_string());
    let is_whole = std::env::var_os("GFXCHECK_WHOLE_CORPUS").is_some();
    let mut compared = 0;
    for row in rows.step_by(if is_whole { 1 } else { 9 }) {
        let [source, chip] = ["source", "target"].map(|key| row[key].as_str().unwrap());
        let cell = format!("--target {chip} --isel sdag --denormal ieee --samples 1");
        let diff =
            format!("diff {} {cell} --old-llc-arg=-O1", shared(&format!("deployed/{source}")));
        for result in Project::new().results(&diff).results {
            let Some(ran) = result["ran"].as_str() else { continue };
            let command =
                format!("{ran} -o /dev/null -pass-remarks-analysis=kernel-resource-usage 2>&1");
            let all = tool_output("sh", &["-c", &command], "");
            let heading = format!("Function Name: {}\n", result["function"].as_str().unwrap());
            let Some((_, own)) = all.split_once(&heading) else { continue };
            let own = own.split("Function Name").next().unwrap();
            let remark = |name| {
                own.split_once(name)
                    .map_or(0, |(_, it)| it.lines().next().unwrap().parse().unwrap())
            };
            let spills = ("spills", remark(" SGPRs Spill: ") + remark(" VGPRs Spill: "));
            for (field, value) in
                REMARKS.map(|(field, name)| (field, remark(name))).into_iter().chain([spills])
            {
                assert_eq!(result["resources"][field][1].as_u64(), Some(value), "{field} of {ran}");
            }
            compared += 1;
        }
    }
    println!("{compared} kernels agree");
    assert!(compared >= 3);
}
