//! The configurations in which a lit test compiles its own IR or MIR, for `verify --run-lines`.

use std::path::Path;
use std::sync::Arc;

use itertools::Itertools;

use super::Job;
use crate::isa::opcode::generic_operation;
use crate::languages::arguments::ToolArguments;
use crate::languages::lit::{ProgramCall, Script};
use crate::languages::mir::MirInstruction;
use crate::languages::source::SourceKind;
use crate::model::triple::is_of_amd_gpu;
use crate::model::{
    Attachments, Cell, Check, Judgement, Outcome, PartialCell, Scope, Selector, Skip, Subject,
    Target, Targets,
};
use crate::support::text::static_regex;
use crate::workflows::intake::TranslationUnit;
use crate::workflows::{Selection, WorkflowContext};

/// Those that the cell stands for. Each may have its value in the next word.
const OF_THE_CELL: [&str; 7] =
    ["mtriple", "march", "mcpu", "mattr", "O", "denormal-fp-math", "denormal-fp-math-f32"];

/// After the last pass that changes code.
const STOP_AT_THE_END: &str = "-stop-after=branch-relaxation";

pub(super) struct Configuration {
    pub cell: Cell,
    /// The RUN line's other flags that bear on the code.
    pub extra_arguments: Vec<String>,
}

/// Those that the selection admits, and a result for each call of llc that cannot be checked.
pub(super) fn of_test(
    context: &WorkflowContext,
    selection: &Selection,
    unit: &TranslationUnit,
) -> (Vec<Configuration>, Vec<Job>) {
    let skipped = |scope, line, skip| not_checked(&unit.path, scope, line, skip);
    let script = match Script::parse(unit.source.text.as_bytes(), &context.toolchain().features()) {
        Ok(Script { unsupported: Some(unmet), .. }) => Err(Skip::Unsupported(unmet)),
        Ok(script) => Ok(script),
        Err(error) => Err(Skip::Unsupported(error.to_string())),
    };
    let lines = match script {
        Ok(script) => script.run_lines,
        Err(skip) => return (Vec::new(), vec![skipped(Scope::File, None, skip)]),
    };
    let (mut configurations, mut others) = (Vec::new(), Vec::new());
    for line in &lines {
        for call in line.calls().filter(|call| call.program == "llc") {
            match configuration(&call, unit, &context.targets) {
                Ok(configuration) => configurations.push(configuration),
                Err(reason) => {
                    let scope = Scope::RunLine(line.number);
                    others.push(skipped(scope, Some(line.line), Skip::NoValues(reason)));
                }
            }
        }
    }
    if configurations.is_empty() && others.is_empty() {
        others.push(skipped(Scope::File, None, Skip::NoValues("no RUN line starts llc")));
    }
    let distinct =
        configurations.into_iter().unique_by(|Configuration { cell, extra_arguments }| {
            (PartialCell::from(cell), cell.target.triple.clone(), extra_arguments.clone())
        });
    (distinct.filter(|it| selection.admits(&context.targets, &(&it.cell).into())).collect(), others)
}

pub(super) fn not_checked(file: &Path, scope: Scope, line: Option<usize>, skip: Skip) -> Job {
    let (file, cell) = (file.to_string_lossy().into_owned(), PartialCell::default());
    let subject = Subject { suite: None, file, line, scope, cell, check: Check::Numeric };
    let label = subject.to_string();
    let results = vec![Judgement::new(subject, Outcome::Skipped(skip), Attachments::default())];
    Job::Settled { label, numbering: None, results }
}

pub(super) fn configuration(
    call: &ProgramCall,
    unit: &TranslationUnit,
    targets: &Targets,
) -> Result<Configuration, &'static str> {
    let arguments = call.llvm_arguments();
    let is_mir = unit.source.kind == SourceKind::Mir;
    ensure_checkable(call, &arguments, is_mir)?;
    let own_triple = unit.source.module.triple.as_deref();
    // `-march` replaces only the first part of the module's triple, or else of the host's.
    let system =
        own_triple.and_then(|it| it.split_once('-')).map_or("unknown-linux-gnu", |it| it.1);
    let by_march = arguments.value("march").map(|architecture| format!("{architecture}-{system}"));
    let triple = arguments.triple().or(by_march.as_deref()).or(own_triple);
    let triple = triple.filter(|it| is_of_amd_gpu(it)).ok_or("the triple is not amdgcn")?;
    let PartialCell { target, denormal, selector, .. } = arguments.cell();
    let by_default = if triple.contains("amdhsa") { "generic-hsa" } else { "generic" };
    let chip = target.as_deref().filter(|it| !it.is_empty()).unwrap_or(by_default);
    let target = Target { triple: triple.to_owned(), ..Target::clone(&targets.find_or_bare(chip)) };
    // No selector need be among the passes, but generic MIR exists only in GlobalISel.
    let selector = selector.or_else(|| {
        let mut instructions = unit.source.text.lines().filter_map(MirInstruction::parse);
        let is_generic = instructions.any(|it| generic_operation(it.opcode).is_some());
        Some(if is_generic { Selector::Gisel } else { Selector::Sdag })
    });
    let (denormal, selector) =
        denormal.zip(selector).ok_or("the denormal mode is none of the matrix's")?;
    let cell = Cell { target: Arc::new(target), denormal, selector, tuning: arguments.tuning() };
    let only_reports = static_regex!(
        "^(verify-|debug|print-|stats|time-|show-|asm-|pass-remarks|filetype|global-isel$\
         |O[0-3]$|x$|simplify-mir$|$)"
    );
    let others = arguments
        .flags()
        .filter(|flag| !OF_THE_CELL.contains(&flag.name) && !only_reports.is_match(flag.name));
    let mut extra_arguments = others.map(|flag| flag.spelled()).collect_vec();
    // Assembly would not say which registers hold the results.
    extra_arguments.extend((is_mir && !arguments.prints_mir()).then(|| STOP_AT_THE_END.to_owned()));
    Ok(Configuration { cell, extra_arguments })
}

fn ensure_checkable(
    call: &ProgramCall,
    arguments: &ToolArguments,
    is_mir: bool,
) -> Result<(), &'static str> {
    let (listed, starts_late) =
        (arguments.listed_passes(), arguments.has_any(&["start-after", "start-before"]));
    let is_picked = starts_late || !listed.is_empty();
    let objections = [
        (!call.nots.is_empty(), "llc is expected to fail"),
        (is_mir && !is_picked, "llc is told no pass to start with"),
        (!is_mir && is_picked, "llc runs only some passes"),
        (
            !starts_late && is_picked && listed.iter().all(|it| changes_nothing(it)),
            "llc runs no pass that changes code",
        ),
        (!call.reads_source(), "llc reads another tool's output"),
    ];
    objections.into_iter().find(|(applies, _)| *applies).map_or(Ok(()), |(_, reason)| Err(reason))
}

fn changes_nothing(pass: &str) -> bool {
    ["none", "liveintervals", "livevars", "machineverifier"].contains(&pass)
        || ["print", "require", "verify"].iter().any(|start| pass.starts_with(start))
}
