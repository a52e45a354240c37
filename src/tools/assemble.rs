//! Asks the toolchain's own assembler whether a chip has the instructions of a listing.
//!
//! It gets each distinct instruction once and no directives, which is a fraction of llc's work.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::compile::Compiled;
use super::process::Invocation;
use super::session::Session;
use crate::isa::{Chip, Feature};
use crate::languages::arguments::ToolArguments;
use crate::languages::assembly::Language;
use crate::languages::assembly::items::{instructions, instructions_of_snippets};
use crate::languages::source::Source;
use crate::model::{Cell, Exit, NotAssembled, Refusals};
use crate::support::text::{join, lossy, static_regex};

/// Modes that change the syntax of operands, and that a listing need not declare.
const MODES: [&str; 5] = [
    "+wavefrontsize64",
    "+real-true16",
    "-real-true16",
    "+wavefrontsize64,+real-true16",
    "+wavefrontsize64,-real-true16",
];

/// Instructions that are refused, each with the reason.
type Reasons = BTreeMap<String, String>;

/// A chip and its features, as the assembler takes them.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct InstructionSet {
    mcpu: String,
    features: String,
}

impl InstructionSet {
    pub fn of(session: &Session, cell: &Cell) -> Self {
        let cell = ToolArguments::of(&session.toolchain.llc_arguments).overriding(cell);
        // llc takes this one for gfx700, while the assembler gives it no flat instructions.
        let mcpu = if cell.target.mcpu == "generic-hsa" { "gfx700" } else { &cell.target.mcpu };
        Self { mcpu: mcpu.to_owned(), features: cell.tuning.features().join(",") }
    }
}

/// The instructions that the chip has in none of its modes, nor with a function's own features.
pub(crate) async fn refusals(
    session: &Session,
    source: &Source,
    cell: &Cell,
    compiled: &[Compiled],
) -> Result<Refusals, NotAssembled> {
    let usual = InstructionSet::of(session, cell);
    let refusals = refused(session, &usual, lines_of(compiled).collect()).await?;
    completed(session, (source, compiled), &usual, refusals).await
}

/// From what the assembler refuses in its usual mode.
async fn completed(
    session: &Session,
    (source, compiled): (&Source, &[Compiled]),
    usual: &InstructionSet,
    refused: Reasons,
) -> Result<Refusals, NotAssembled> {
    let reasons = refused_in_every_mode(session, source, usual, refused).await?;
    Ok(Refusals { reasons, respelled: respelled(session, (source, compiled), usual).await })
}

/// llc prints inline assembly as the user wrote it, and the assembler may encode something else.
async fn respelled(
    session: &Session,
    (source, compiled): (&Source, &[Compiled]),
    usual: &InstructionSet,
) -> BTreeMap<String, String> {
    let bodies = compiled.iter().flatten().map(|emitted| &emitted.code().body);
    let lines = bodies.flat_map(|body| instructions_of_snippets(body)).unique().collect_vec();
    let mut chips = source.module.functions.iter().flat_map(|it| it.attributes.text("target-cpu"));
    let is_wanted = !lines.is_empty() && chips.all(|own| own.is_empty() || own == usual.mcpu);
    let Some(assembler) = session.toolchain.tool("llvm-mc").filter(|_| is_wanted) else {
        return BTreeMap::new();
    };
    let target = [format!("-mcpu={}", usual.mcpu), format!("-mattr={}", usual.features)];
    let arguments = ["-triple=amdgcn", "-show-encoding", &target[0], &target[1]];
    let numbered = lines.iter().enumerate().map(|(number, line)| format!("l{number}:\n{line}\n"));
    let output =
        session.run(&Invocation::new(assembler, arguments).reading(join(numbered, ""))).await;
    let (encoded, printed) =
        (static_regex!(r"(?m)^l(\d+):\n\s*(.*?)\s*; encoding"), lossy(&output.stdout));
    let spelling = |found: regex::Captures| {
        Some(((*lines.get(found[1].parse::<usize>().ok()?)?).to_owned(), found[2].to_owned()))
    };
    encoded.captures_iter(&printed).filter_map(spelling).collect()
}

/// As [`refusals`] for each of several modules, but mostly with one start of the assembler.
pub(crate) async fn refusals_of_each(
    session: &Session,
    cell: &Cell,
    modules: Vec<(&Source, &[Compiled])>,
) -> Vec<Result<Refusals, NotAssembled>> {
    let usual = InstructionSet::of(session, cell);
    let lines = modules.iter().flat_map(|(_, compiled)| lines_of(compiled)).collect();
    let (of_all, mut of_each) = (refused(session, &usual, lines).await, Vec::new());
    for &(source, compiled) in &modules {
        of_each.push(match &of_all {
            Ok(all) => {
                let own = lines_of(compiled).filter_map(|line| all.get_key_value(line));
                let own = own.map(|(line, reason)| (line.clone(), reason.clone())).collect();
                completed(session, (source, compiled), &usual, own).await
            }
            // One module's instruction may have killed it.
            Err(_) if modules.len() > 1 => refusals(session, source, cell, compiled).await,
            &Err(lack) => Err(lack),
        });
    }
    of_each
}

/// Branches and relocations are left out, since they may be refused for their symbols.
fn lines_of(compiled: &[Compiled]) -> impl Iterator<Item = &str> {
    let code = compiled.iter().flatten().map(|emitted| emitted.code());
    let lines =
        code.filter(|it| it.language == Language::Assembly).flat_map(|it| instructions(&it.body));
    lines.filter(|line| !static_regex!(r"\.L|BB|@").is_match(line))
}

async fn refused_in_every_mode(
    session: &Session,
    source: &Source,
    usual: &InstructionSet,
    mut refusals: Reasons,
) -> Result<Reasons, NotAssembled> {
    if refusals.is_empty() {
        return Ok(refusals);
    }
    let mcpu = usual.mcpu.as_str();
    let own = source.module.definitions().map(|(function, _)| {
        let text = |name| function.attributes.text(name).filter(|it| !it.is_empty());
        (text("target-cpu").unwrap_or(mcpu), text("target-features").unwrap_or_default())
    });
    let has_modes = Chip::nearest(mcpu).is_some_and(|chip| chip.has(Feature::Wave32));
    let modes = MODES.iter().filter(|_| has_modes).map(|&mode| (mcpu, mode));
    let others = own.chain(modes).unique().map(|(mcpu, features)| InstructionSet {
        mcpu: mcpu.to_owned(),
        features: features.to_owned(),
    });
    for other in others.filter(|other| other != usual).collect_vec() {
        let still = refused(session, &other, refusals.keys().map(String::as_str).collect()).await?;
        refusals.retain(|line, _| still.contains_key(line));
    }
    Ok(refusals)
}

async fn refused(
    session: &Session,
    InstructionSet { mcpu, features }: &InstructionSet,
    lines: BTreeSet<&str>,
) -> Result<Reasons, NotAssembled> {
    let assembler = session.toolchain.tool("llvm-mc").ok_or(NotAssembled::NoAssembler)?;
    if lines.is_empty() {
        return Ok(Reasons::new());
    }
    let target = [format!("-mcpu={mcpu}"), format!("-mattr={features}")];
    let arguments = ["-triple=amdgcn", "-filetype=null", &target[0], &target[1]];
    let lines = Vec::from_iter(lines);
    let shares_sources =
        Chip::nearest(mcpu).is_some_and(|it| it.has(Feature::DualIssueSharesSources));
    let asked =
        lines.iter().map(|&it| if shares_sources { with_sources_apart(it) } else { it.into() });
    let invocation = Invocation::new(assembler, arguments).reading(join(asked, "\n") + "\n");
    let output = session.run(&invocation).await;
    let (error, diagnostics) =
        (static_regex!(r"(?m)^<stdin>:(\d+):\d+: error: (.*)"), lossy(&output.stderr));
    let refusal = |found: regex::Captures| {
        let line = lines.get(found[1].parse::<usize>().ok()?.checked_sub(1)?)?;
        Some(((*line).to_owned(), found[2].to_owned()))
    };
    let mut refusals: Reasons = error.captures_iter(&diagnostics).filter_map(refusal).collect();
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

/// RDNA4 7.8 lets both halves of a dual instruction read one register, which assemblers up to LLVM
/// 22 take for a conflict of banks. So the second half is asked about with the register next to it.
fn with_sources_apart(line: &str) -> String {
    let Some((first, second)) = line.split_once(" :: ") else { return line.to_owned() };
    let mut firsts = first.split(", ");
    let operands = second.split(", ").map(|operand| {
        let shared = firsts.next().filter(|&it| it == operand);
        let number = shared.and_then(|it| it.strip_prefix('v')?.parse::<u32>().ok());
        number.map_or(operand.to_owned(), |number| format!("v{}", number ^ 1))
    });
    format!("{first} :: {}", join(operands, ", "))
}

/// What an assembler may say of code from a newer compiler: only that the chip lacks an instruction
/// which it knows. Gives whether it has said more.
pub(crate) fn drop_what_may_be_outdated(refusals: &mut Refusals) -> bool {
    let Refusals { reasons, respelled } = refusals;
    let count = reasons.len();
    reasons.retain(|_, reason| reason.starts_with("instruction not supported on this GPU"));
    respelled.clear();
    reasons.len() < count
}
