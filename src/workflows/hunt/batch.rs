//! Compiles many programs with one start of llc, and judges each.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use crate::generators::programs::GeneratedFunction;
use crate::judges::numeric::Judge;
use crate::languages::assembly::{Statement, statements};
use crate::languages::ir::{Function, Module};
use crate::languages::retarget::Overrides;
use crate::languages::source::{Source, SourceKind};
use crate::model::{Attachments, Cell, Judgement, Outcome, Search, Status, Subject, ToolFailure};
use crate::tools::assemble::refusals;
use crate::tools::blocking::off_workers;
use crate::tools::compile::{Compilation, Compiled};
use crate::tools::process::Invocation;
use crate::tools::session::Session;
use crate::workflows::recognise::recognised;
use crate::workflows::schedule::Task;
use crate::workflows::triage::{FailureMode, FaultSignature, Problem};

pub(super) struct ProgramBatch {
    pub number: usize,
    /// The index of its cell.
    pub cell_index: usize,
    pub session: Arc<Session>,
    pub cell: Cell,
    /// What the programs may refer to.
    pub surroundings: Arc<Module>,
    pub programs: Vec<GeneratedFunction>,
    pub optimises: bool,
    pub search: Search,
}

pub(super) struct JudgedBatch {
    pub cell_index: usize,
    /// Each with the mnemonics and modifiers of its code. Only one that passed is given back.
    pub programs: Vec<(Option<GeneratedFunction>, BTreeSet<String>)>,
    pub unverified: usize,
    pub failures: Vec<FailedProgram>,
}

pub(super) struct FailedProgram {
    pub cell_index: usize,
    pub idioms: BTreeSet<usize>,
    pub result: Judgement,
    pub problem: Problem,
}

impl Task for ProgramBatch {
    type Output = JudgedBatch;

    fn label(&self) -> String {
        self.cell.to_string()
    }

    fn weight(&self) -> u64 {
        0
    }

    async fn perform(mut self) -> JudgedBatch {
        for (index, program) in self.programs.iter_mut().enumerate() {
            program.function.name = format!("p{}_{index}", self.number);
            // opt would drop an internal function that nothing calls.
            program.function.qualifiers.0.retain(|it| !it.is_linkage());
        }
        let source = Arc::new(self.source_of(self.programs.iter().map(|it| &it.function)));
        let results = self.judge(&source, &source, self.names()).await;
        let mut judged = JudgedBatch {
            cell_index: self.cell_index,
            programs: Vec::new(),
            unverified: 0,
            failures: Vec::new(),
        };
        for (program, result) in self.programs.iter().zip(&results) {
            let features = features_of(result.attachments.assembly.as_deref().unwrap_or_default());
            judged
                .programs
                .push(((result.status() == Status::Pass).then(|| program.clone()), features));
            let failures = self.failures(program, result, &source.module, false);
            judged.unverified +=
                usize::from(failures.is_empty() && result.status() != Status::Pass);
            judged.failures.extend(failures);
        }
        if self.optimises {
            judged.failures.extend(self.failures_after_opt(&source, &self.programs).await);
        }
        judged
    }
}

impl ProgramBatch {
    fn names(&self) -> Vec<String> {
        self.programs.iter().map(|program| program.function.name.clone()).collect()
    }

    fn source_of<'f>(&self, functions: impl Iterator<Item = &'f Function>) -> Source {
        let source =
            Source::new(SourceKind::Ir, self.surroundings.around(functions.cloned()).to_string());
        source.retargeted(&self.cell, Overrides { chip: true, mode: true }).unwrap_or(source)
    }

    fn compilation<'a>(&'a self, source: &'a Source) -> Compilation<'a> {
        Compilation { session: &self.session, source, cell: &self.cell, extra_arguments: &[] }
    }

    /// Compiles `source`, and holds the code of each named function to what `reference` permits.
    async fn judge(
        &self,
        source: &Source,
        reference: &Arc<Source>,
        names: Vec<String>,
    ) -> Vec<Judgement> {
        let compiled = self.compilation(source).functions().await.unwrap_or_default();
        let refusals = refusals(&self.session, source, &self.cell, &compiled).await;
        let code_of = |name: &String| compiled.get(source.index_of(name)?).cloned();
        let code: Vec<Option<Compiled>> = names.iter().map(code_of).collect();
        let (reference, cell, search) = (reference.clone(), self.cell.clone(), self.search.clone());
        let (llvm_major, flags) = (self.session.llvm_major(), self.compilation(source).arguments());
        off_workers(move |cancellation| {
            let mut judge = Judge::new(&reference, &cell, llvm_major, &flags)
                .refusing(refusals.unwrap_or_default());
            let results = names.iter().zip(code).map(|(name, code)| {
                let source = reference.function(name).map(|function| function.text.clone());
                let mut attachments = Attachments { source, ..Attachments::default() };
                let outcome = match code {
                    Some(Ok(emitted)) => {
                        attachments.assembly = Some(emitted.code().body.as_str().into());
                        judge.judge(name, &emitted, &[], &search, cancellation)
                    }
                    Some(Err(tool_failure)) => Outcome::Broken(tool_failure),
                    None => Outcome::Unverified("the function was lost".to_owned()),
                };
                let subject = Subject::of_function(Path::new("reduced.ll"), name, (&cell).into());
                recognised(Judgement::new(subject, outcome, attachments), llvm_major)
            });
            results.collect()
        })
        .await
    }

    /// One for each cause. `module` has the program as the tool at fault got it.
    fn failures(
        &self,
        program: &GeneratedFunction,
        result: &Judgement,
        module: &Module,
        is_opts: bool,
    ) -> Vec<FailedProgram> {
        let outcomes = match result.outcome.wrong_value() {
            Some(wrong) => wrong.causes().map(|it| Outcome::wrong(it.alone())).collect(),
            None => vec![result.outcome.clone()],
        };
        let results = outcomes.into_iter().map(|outcome| Judgement { outcome, ..result.clone() });
        results.filter_map(|result| self.failed(program, result, module, is_opts)).collect()
    }

    fn failed(
        &self,
        program: &GeneratedFunction,
        result: Judgement,
        module: &Module,
        is_opts: bool,
    ) -> Option<FailedProgram> {
        let assembly = result.attachments.assembly.as_deref().unwrap_or_default();
        let (symptom, fault) = match (&result.outcome, result.outcome.wrong_value()) {
            (_, Some(wrong)) => {
                (FailureMode::WrongValue(self.cell.clone()), FaultSignature::new(wrong, assembly))
            }
            (Outcome::Broken(ToolFailure::Crash { signature, .. }), _) => {
                (FailureMode::Crash(signature.clone()), FaultSignature::default())
            }
            _ => return None,
        };
        let name = &program.function.name;
        let alone =
            Source::new(SourceKind::Ir, module.around(module.function(name).cloned()).to_string());
        let problem = Problem {
            symptom,
            function: Some(name.clone()),
            llc_arguments: self.compilation(&alone).arguments(),
            opt_arguments: if is_opts { self.opt_arguments(&alone) } else { Vec::new() },
            is_mir: false,
            fault,
            search: self.search.clone(),
            text: alone.text,
        };
        Some(FailedProgram {
            cell_index: self.cell_index,
            idioms: program.idioms.clone(),
            result,
            problem,
        })
    }

    fn opt_arguments(&self, source: &Source) -> Vec<String> {
        let mut arguments = self.compilation(source).arguments();
        arguments.retain(|it| {
            ["-m", "-denormal", "-opaque", "-force"].iter().any(|kept| it.starts_with(kept))
        });
        [vec!["-O2".to_owned(), "-S".to_owned()], arguments].concat()
    }

    /// If the code is right for opt's output and wrong for the original, the fault is opt's.
    async fn failures_after_opt(
        &self,
        source: &Arc<Source>,
        programs: &[GeneratedFunction],
    ) -> Vec<FailedProgram> {
        let names: Vec<_> = programs.iter().map(|it| it.function.name.clone()).collect();
        let opt = self.session.toolchain.tool("opt").unwrap_or_default();
        let invocation = Invocation::new(opt, self.opt_arguments(source)).reading(&*source.text);
        let optimised = match (self.session.run(&invocation).await.into_text("opt"), programs) {
            (Ok(text), _) => Arc::new(Source::new(SourceKind::Ir, text)),
            (Err(tool_failure), [program]) => {
                let subject =
                    Subject::of_function(Path::new("reduced.ll"), &names[0], (&self.cell).into());
                let result =
                    Judgement::new(subject, Outcome::Broken(tool_failure), Attachments::default());
                return self.failures(program, &result, &source.module, true);
            }
            (Err(_), _) => {
                let mut failures = Vec::new();
                for half in programs.chunks(programs.len().div_ceil(2)) {
                    let source = Arc::new(self.source_of(half.iter().map(|it| &it.function)));
                    failures.extend(Box::pin(self.failures_after_opt(&source, half)).await);
                }
                return failures;
            }
        };
        let (mut failures, results) = (Vec::new(), self.judge(&optimised, source, names).await);
        for (program, result) in
            programs.iter().zip(results).filter(|(_, it)| it.status().is_failure())
        {
            let own =
                optimised.module.around(optimised.module.function(&program.function.name).cloned());
            let own = Arc::new(Source::new(SourceKind::Ir, own.to_string()));
            let of_llc =
                self.judge(&own, &own, vec![program.function.name.clone()]).await.remove(0);
            failures.extend(match of_llc.status() {
                Status::Pass => self.failures(program, &result, &source.module, true),
                _ => self.failures(program, &of_llc, &own.module, false),
            });
        }
        failures
    }
}

/// Such as `v_add_f32` and `v_add_f32 clamp`.
fn features_of(assembly: &str) -> BTreeSet<String> {
    let mut features = BTreeSet::new();
    for statement in statements(assembly) {
        let Statement::Issue(instructions) = statement else { continue };
        for instruction in instructions {
            let signs =
                ["-v", "-s", "|"].into_iter().filter(|sign| instruction.text.contains(sign));
            let modifiers = instruction.modifiers.iter().map(|(name, _)| *name).chain(signs);
            features
                .extend(modifiers.map(|modifier| format!("{} {modifier}", instruction.mnemonic)));
            features.insert(instruction.mnemonic.to_string());
        }
    }
    features
}
