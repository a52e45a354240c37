//! What `explain` prints, to be pasted into a ticket, and what its `--json` writes.

use std::fmt::Write;

use itertools::Itertools;
use serde::Serialize;

use super::{BOLD, left_out, status_style};
use crate::model::{Divergence, Freedom, KernelFault, KernelFaultKind, Recording, Status};
use crate::support::demangle::source_name;
use crate::support::text::{counted, join};
use crate::workflows::explain::{
    ComparisonVerdict, Explanation, FaultyElement, FunctionComparison,
};

const SCHEMA: u32 = 1;

pub(crate) fn render(explained: &Explanation) -> String {
    let (comparisons, left_out) = (&explained.comparisons, left_out(&explained.left_out));
    let counts = comparisons.iter().map(|it| it.verdict.to_string()).counts().into_iter().sorted();
    let counts = join(counts.map(|(verdict, count)| format!("{count} {verdict}")), ", ");
    let sections: String = comparisons.iter().map(section).collect();
    format!(
        "{sections}{left_out}{}: {counts}. \
         The values come from a model of the ISA, not from a GPU.\n",
        counted(comparisons.len(), "comparison")
    )
}

fn section(comparison: &FunctionComparison) -> String {
    let FunctionComparison { file, function, sides: [first, second], verdict, divergence, faults } =
        comparison;
    let function = source_name(function);
    let style = status_style(match verdict {
        ComparisonVerdict::Same(_) => Status::Pass,
        ComparisonVerdict::Permitted { .. } => Status::Known,
        ComparisonVerdict::Wrong { .. } | ComparisonVerdict::Faulty { .. } => Status::Fail,
        ComparisonVerdict::Unverified(_) => Status::Unverified,
    });
    let mut text = format!(
        "{BOLD}{function}{BOLD:#} in {}, {first} against {second}: {style}{verdict}{style:#}\n",
        file.display()
    );
    let mut lines = Vec::new();
    match (verdict, divergence) {
        (ComparisonVerdict::Faulty { element: Some(FaultyElement { place, values }), .. }, _) => {
            lines.extend([
                ("at", place.clone()),
                (first, values[0].clone()),
                (second, values[1].clone()),
            ]);
        }
        (_, Some(divergence)) => lines.extend(evidence(divergence, &comparison.sides)),
        (_, None) => {}
    }
    lines.push(("why", reason(comparison)));
    if let ComparisonVerdict::Permitted { remedies, .. } = verdict {
        let tried = match &remedies[..] {
            [] => "no change that was tried makes them agree".to_owned(),
            _ => format!("{} (tried)", remedies.join(" (tried)\nor ")),
        };
        lines.push(("to agree", tried));
    }
    let label =
        if matches!(verdict, ComparisonVerdict::Faulty { .. }) { "fault" } else { "discarded" };
    lines.extend(faults.iter().map(|fault| (label, fault.to_string())));
    lines.retain(|(_, text)| !text.is_empty());
    let width = lines.iter().map(|(label, _)| label.chars().count()).max().unwrap_or(0);
    for (label, line) in lines {
        let line = line.replace('\n', &format!("\n    {:width$}", ""));
        let _ = writeln!(text, "  {label:>width$}: {line}");
    }
    text + "\n"
}

fn evidence<'a>(divergence: &Divergence, sides: &'a [String; 2]) -> Vec<(&'a str, String)> {
    let Divergence { shown_input, place, values, ulps, line, instructions, .. } = divergence;
    let distance = ulps.map(|ulps| format!(", {} apart", counted(ulps as usize, "ulp")));
    let mut lines = Vec::from(shown_input.lines());
    lines.extend([
        ("at", place.clone().unwrap_or_default()),
        (&sides[0], values[0].to_string()),
        (&sides[1], format!("{}{}", values[1], distance.unwrap_or_default())),
        ("part at", line.clone().unwrap_or("an unknown line".to_owned())),
    ]);
    lines.extend(sides.iter().zip(instructions).map(|(side, code)| (&**side, code.join("\n"))));
    lines
}

fn reason(
    FunctionComparison { sides, verdict, divergence, faults, .. }: &FunctionComparison,
) -> String {
    match verdict {
        ComparisonVerdict::Same(tried) => {
            format!("they agree on the {} tried", counted(*tried, "input"))
        }
        ComparisonVerdict::Permitted { freedom, .. } => freedom.to_string(),
        ComparisonVerdict::Unverified(reason) => reason.clone(),
        ComparisonVerdict::Faulty { element, assumed_wave_size, .. } => {
            let races = faults.first().is_some_and(|fault| fault.kind == KernelFaultKind::Race);
            let fault = if races { "races" } else { "is at fault" };
            let start = if element.is_some() { "they differ because" } else { "neither is wrong:" };
            let end =
                assumed_wave_size.map(|it| format!(", and assumes waves of {it} lanes in step"));
            format!("{start} the kernel itself {fault}{}", end.unwrap_or_default())
        }
        ComparisonVerdict::Wrong { faults } => {
            let faults = sides.iter().zip(faults).filter_map(|(side, fault)| {
                // The evidence has the input already.
                let is_repeated = |line: &&str| {
                    let label = line.trim_start().split(':').next().unwrap_or_default();
                    divergence.is_some()
                        && ["inputs", "memory", "launch", "at", "got"].contains(&label)
                };
                let lines = fault.as_ref()?.lines().filter(|line| !is_repeated(line));
                Some(format!("{side} is wrong: {}", join(lines, "\n")))
            });
            join(faults, "\n")
        }
    }
}

/// docs/triage.md explains each field.
#[serde_with::skip_serializing_none]
#[derive(Serialize)]
struct ComparisonRecord<'a> {
    file: String,
    function: &'a str,
    verdict: String,
    reason: String,
    freedom: Option<Freedom>,
    remedies: Option<&'a [String]>,
    inputs: Option<Vec<String>>,
    place: Option<&'a str>,
    ulps: Option<u64>,
    line: Option<&'a str>,
    sides: [SideRecord<'a>; 2],
    replay: Option<&'a Recording>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    faults: &'a [KernelFault],
}

#[serde_with::skip_serializing_none]
#[derive(Serialize)]
struct SideRecord<'a> {
    name: &'a str,
    wrong: bool,
    value: Option<&'a str>,
    decimal: Option<&'a [String]>,
    instructions: Option<&'a [String]>,
}

pub(crate) fn json(
    Explanation { comparisons, left_out }: &Explanation,
) -> serde_json::Result<String> {
    #[derive(Serialize)]
    struct ComparisonsFile<'a> {
        schema: u32,
        comparisons: Vec<ComparisonRecord<'a>>,
        #[serde(skip_serializing_if = "<[_]>::is_empty")]
        left_out: &'a [String],
    }
    let comparisons = comparisons.iter().map(ComparisonRecord::new).collect();
    Ok(serde_json::to_string_pretty(&ComparisonsFile { schema: SCHEMA, comparisons, left_out })?
        + "\n")
}

impl<'a> ComparisonRecord<'a> {
    fn new(comparison: &'a FunctionComparison) -> Self {
        let (verdict, divergence) = (&comparison.verdict, comparison.divergence.as_ref());
        let (freedom, remedies) = match verdict {
            ComparisonVerdict::Permitted { freedom, remedies } => {
                (Some(*freedom), Some(&remedies[..]))
            }
            _ => (None, None),
        };
        Self {
            file: comparison.file.to_string_lossy().into_owned(),
            function: &comparison.function,
            verdict: verdict.to_string(),
            reason: reason(comparison),
            freedom,
            remedies,
            inputs: divergence.map(|it| it.shown_input.inputs_in_hex()),
            place: divergence.and_then(|it| it.place.as_deref()),
            ulps: divergence.and_then(|it| it.ulps),
            line: divergence.and_then(|it| it.line.as_deref()),
            sides: [0, 1].map(|side| SideRecord {
                name: &comparison.sides[side],
                wrong: match verdict {
                    ComparisonVerdict::Wrong { faults } => faults[side].is_some(),
                    _ => false,
                },
                value: divergence.map(|it| it.values[side].hex.as_str()),
                decimal: divergence.map(|it| &it.values[side].decimal[..]),
                instructions: divergence.map(|it| &it.instructions[side][..]),
            }),
            replay: divergence.map(|it| &it.recording),
            faults: &comparison.faults,
        }
    }
}
