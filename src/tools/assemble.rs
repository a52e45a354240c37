//! Asks the toolchain's own assembler whether a chip has the instructions of a listing.
//!
//! It gets each distinct instruction once and no directives, which is a fraction of llc's work.

use std::collections::BTreeSet;
use std::path::Path;

use itertools::Itertools;

use super::compile::Compiled;
use super::process::Invocation;
use super::session::Session;
use crate::languages::assembly::items::instructions;
use crate::languages::source::Source;
use crate::model::{Cell, Exit, NotAssembled, Refusals};
use crate::support::text::{lossy, static_regex};

/// Modes that change the syntax of operands, and that a listing need not declare.
const MODES: [&str; 5] = [
    "+wavefrontsize64",
    "+real-true16",
    "-real-true16",
    "+wavefrontsize64,+real-true16",
    "+wavefrontsize64,-real-true16",
];

/// The instructions that the chip has in none of its modes, nor with a function's own features.
pub(crate) async fn refusals(
    session: &Session,
    source: &Source,
    cell: &Cell,
    compiled: &[Compiled],
) -> Result<Refusals, NotAssembled> {
    let assembler = session.toolchain.tool("llvm-mc").ok_or(NotAssembled::NoAssembler)?;
    let bodies = compiled.iter().flatten().map(|emitted| &emitted.code().body);
    // Branches and relocations may be refused for their symbols.
    let has_label = |line: &&str| [".L", "BB", "@"].iter().any(|part| line.contains(part));
    let lines: BTreeSet<_> =
        bodies.flat_map(|body| instructions(body)).filter(|it| !has_label(it)).collect();
    let mcpu = cell.target.mcpu.as_str();
    let features = cell.tuning.features().join(",");
    let mut refusals = refused(session, &assembler, (mcpu, &features), lines).await?;
    let own = source.module.definitions().map(|(function, _)| {
        let text = |name| function.attributes.text(name).filter(|it| !it.is_empty());
        (text("target-cpu").unwrap_or(mcpu), text("target-features").unwrap_or_default())
    });
    let has_modes = crate::model::generation(mcpu).is_some_and(|generation| generation >= 10);
    let modes = MODES.iter().filter(|_| has_modes).map(|&mode| (mcpu, mode));
    let others: Vec<_> = own.chain(modes).filter(|&it| it != (mcpu, &features)).unique().collect();
    for target in others {
        let lines = refusals.keys().map(String::as_str).collect();
        let still = refused(session, &assembler, target, lines).await?;
        refusals.retain(|line, _| still.contains_key(line));
    }
    Ok(refusals)
}

async fn refused(
    session: &Session,
    assembler: &Path,
    (mcpu, features): (&str, &str),
    lines: BTreeSet<&str>,
) -> Result<Refusals, NotAssembled> {
    if lines.is_empty() {
        return Ok(Refusals::new());
    }
    let target = [format!("-mcpu={mcpu}"), format!("-mattr={features}")];
    let arguments = ["-triple=amdgcn", "-filetype=null", &target[0], &target[1]];
    let lines = Vec::from_iter(lines);
    let invocation = Invocation::new(assembler, arguments).reading(lines.join("\n") + "\n");
    let output = session.run(&invocation).await;
    let (error, diagnostics) =
        (static_regex!(r"(?m)^<stdin>:(\d+):\d+: error: (.*)"), lossy(&output.stderr));
    let refusal = |found: regex::Captures| {
        let line = lines.get(found[1].parse::<usize>().ok()?.checked_sub(1)?)?;
        Some(((*line).to_owned(), found[2].to_owned()))
    };
    let mut refusals: Refusals = error.captures_iter(&diagnostics).filter_map(refusal).collect();
    let has_answered = !refusals.is_empty();
    // Its parser cannot read all that llc prints, which says nothing about the chip.
    let is_of_syntax = |it: &str| it.starts_with("expected ") || it == "not a valid operand.";
    refusals.retain(|_, reason| !is_of_syntax(reason));
    match output.exit {
        _ if diagnostics.contains("not a recognized processor") => Err(NotAssembled::Failed),
        Exit::SUCCESS => Ok(refusals),
        Exit::Code(1) if has_answered => Ok(refusals),
        _ => Err(NotAssembled::Failed),
    }
}
