//! Changes one thing in correct assembly, and expects the default search to notice.
//!
//! Some mutants compute a permitted value all the same. A mutant that survives counts as missed
//! if a search forty times as long, from another seed, finds a witness.

use std::collections::{BTreeMap, BTreeSet};

use regex::Regex;

use crate::support::{Project, repository, tool_output};

const MUTATIONS: [(&str, &str, &str); 8] = [
    ("mad for fma", r"v_fma(_f32|_f16|_mix)", "v_mad$1"),
    ("mad for fma", r"v_fmac_f(32|16)", "v_mac_f$1"),
    ("fma for mad", r"v_ma(?:d|(c))(_f32|_f16|_mix)", "v_fma$1$2"),
    ("dropped neg", r" -v", " v"),
    ("wrong op_sel", r"(op_sel_hi:\[)1", "${1}0"),
    ("wrong op_sel", r"( op_sel_hi:\[1,.,.\])", " op_sel:[1,0,0]$1"),
    ("wrong op_sel", r"(v_pk_.*)", "$1 op_sel:[0,1,0]"),
    ("swapped subtraction", r"(v_sub\w+ [^,]+), ([^,]+), (\S+)$", "$1, $3, $2"),
];

const FILES: [&str; 6] = [
    "fma-combine/f32.ll",
    "fma-combine/f16.ll",
    "fma-combine/f64.ll",
    "fma-combine/vectors.ll",
    "fpext-mix/widen-strict.ll",
    "fpext-mix/narrow.ll",
];

struct Mutant {
    kind: &'static str,
    function: String,
    body: String,
}

fn mutants_of(
    function: &str,
    body: &str,
    mutations: &[(&'static str, Regex, &str)],
) -> Vec<Mutant> {
    let lines: Vec<_> = body.lines().collect();
    let mut mutants = Vec::new();
    for (index, line) in lines.iter().enumerate() {
        for (kind, pattern, replacement) in
            mutations.iter().filter(|(_, pattern, _)| pattern.is_match(line))
        {
            let mutated = pattern.replace(line, *replacement);
            let body = [&lines[..index], &[&*mutated], &lines[index + 1..]].concat().join("\n");
            mutants.push(Mutant { kind, function: function.to_owned(), body });
        }
    }
    mutants
}

/// The indices of the mutants that have this status.
fn with_status(
    status: &str,
    ir: &str,
    mutants: &[(usize, &Mutant)],
    flags: &str,
) -> BTreeSet<usize> {
    let (mut module, mut assembly) = (String::new(), String::new());
    for (index, Mutant { function, body, .. }) in mutants {
        let name = ir.find(&format!("@{function}(")).unwrap();
        let definition =
            &ir[ir[..name].rfind("define").unwrap()..name + ir[name..].find("\n}").unwrap() + 3];
        module.push_str(&definition.replace(&format!("@{function}("), &format!("@m{index}(")));
        assembly.push_str(&format!("m{index}:\n{body}\n"));
    }
    if mutants.is_empty() {
        return BTreeSet::new();
    }
    let outcome = Project::new()
        .write("t.ll", module)
        .write("t.s", assembly)
        .results(&format!("verify t.ll --asm t.s {flags}"));
    mutants
        .iter()
        .zip(outcome.statuses())
        .filter(|(_, found)| *found == status)
        .map(|((index, _), _)| *index)
        .collect()
}

#[test]
fn the_default_search_catches_the_mutants_that_change_the_function() {
    let mutations = MUTATIONS
        .map(|(kind, pattern, replacement)| (kind, Regex::new(pattern).unwrap(), replacement));
    let functions = Regex::new(r"(?ms)^(\w+):\n(.*?)^\.Lfunc_end").unwrap();
    let mut tally = BTreeMap::<_, [usize; 2]>::new();
    let cells = [
        ("gfx803", "ieee"),
        ("gfx803", "preserve-sign"),
        ("gfx900", "preserve-sign"),
        ("gfx900", "preserve-sign-all"),
        ("gfx1100", "ieee"),
    ];
    for (file, (chip, mode)) in FILES.into_iter().flat_map(|file| cells.map(|cell| (file, cell))) {
        let ir = std::fs::read_to_string(repository("suites").join(file)).unwrap();
        let mode_flag = match mode {
            "preserve-sign-all" => "-denormal-fp-math=preserve-sign".to_owned(),
            _ => format!("-denormal-fp-math-f32={mode}"),
        };
        let output = tool_output(
            "llc-22",
            &["-mtriple=amdgcn", &format!("-mcpu={chip}"), &mode_flag, "-asm-verbose=0"],
            &ir,
        );
        let originals = functions.captures_iter(&output).map(|found| Mutant {
            kind: "wrong denormal mode",
            function: found[1].to_owned(),
            body: found[2].to_owned(),
        });
        let originals: Vec<_> = originals.collect();
        let cell = format!("--target {chip} --denormal {mode}");
        let correct =
            with_status("pass", &ir, &originals.iter().enumerate().collect::<Vec<_>>(), &cell);
        let correct: Vec<_> = correct.into_iter().map(|index| &originals[index]).collect();
        let edited: Vec<_> = correct
            .iter()
            .flat_map(|original| mutants_of(&original.function, &original.body, &mutations))
            .collect();
        let in_wrong_mode = if mode == "ieee" { Vec::new() } else { correct };
        for (mutants, flags) in [
            (edited.iter().collect(), cell),
            (in_wrong_mode, format!("--target {chip} --denormal ieee")),
        ] {
            let numbered: Vec<_> = mutants.into_iter().enumerate().collect();
            let caught = with_status("fail", &ir, &numbered, &flags);
            let survivors: Vec<_> =
                numbered.iter().copied().filter(|(index, _)| !caught.contains(index)).collect();
            let missed =
                with_status("fail", &ir, &survivors, &format!("{flags} --samples 20480 --seed 99"));
            for (index, mutant) in &numbered {
                let [caught_so_far, missed_so_far] = tally.entry(mutant.kind).or_default();
                *caught_so_far += usize::from(caught.contains(index));
                *missed_so_far += usize::from(missed.contains(index));
                if missed.contains(index) {
                    println!("missed: {} in {} with {flags}", mutant.kind, mutant.function);
                }
            }
        }
    }
    println!("caught and missed: {tally:?}");
    let [caught, missed] = tally.values().fold([0, 0], |[a, b], [c, d]| [a + c, b + d]);
    assert!(tally.len() == 6 && tally.values().all(|[caught, _]| *caught >= 10), "{tally:?}");
    assert!(caught * 100 >= (caught + missed) * 99, "{tally:?}");
}
