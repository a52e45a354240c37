//! What the two routes share: accounting for each function of one MLIR file in one shape.

use std::collections::HashMap;

use crate::languages::mlir::{self, FmuladdChoice};
use crate::languages::source::Source;
use crate::model::suite::Case;
use crate::model::{
    Attachments, Check, Failure, Judgement, Outcome, PartialCell, Scope, Shape, Subject,
};
use crate::support::shell;
use crate::tools::mlir::Tools;
use crate::tools::session::Session;
use crate::workflows::CheckRequest;
use crate::workflows::rerun::Rerun;
use crate::workflows::suite::{FileOrigin, LoweringInfo, MlirFile, Suite, SuiteFile};

#[derive(Clone, Copy)]
pub(super) struct Lowering<'a> {
    pub session: &'a Session,
    pub request: &'a CheckRequest,
    pub suite: &'a Suite,
    pub file: &'a MlirFile,
    /// `None` on the SPIR-V route, whose files have their shapes already.
    pub choice: Option<FmuladdChoice>,
}

pub(super) struct LoweredModule {
    /// `None` if no function reaches llc.
    pub file: Option<SuiteFile>,
    /// The results of the functions that do not, without a cell: each holds in every cell.
    pub stopped: Vec<Judgement>,
}

impl<'a> Lowering<'a> {
    pub fn tools(&self) -> Tools<'a> {
        let Session { toolchain, time_limit, .. } = self.session;
        Tools { toolchain: Some(toolchain), time_limit: *time_limit, file: &self.file.name }
    }

    /// The module became `source`. Each of `cases` has to be found in that.
    pub fn with_lowered_source(
        &self,
        mut source: Source,
        reference: Option<Source>,
        cases: Vec<(String, Case)>,
    ) -> LoweredModule {
        let lost = cases.iter().filter(|(name, _)| source.function(name).is_none());
        let stopped = lost.map(|(name, _)| self.result(name, Outcome::Fail(Failure::FunctionLost)));
        let stopped = stopped.collect();
        let cases: HashMap<_, _> = cases.into_iter().collect();
        source.retain_functions(|name| cases.contains_key(name));
        let lowered = LoweringInfo {
            choice: self.choice,
            reference,
            rerun: self.rerun(),
            is_users_file: self.is_users_file(),
        };
        let file = SuiteFile {
            name: self.file.name.clone(),
            cases: source.names().map(|name| cases[name].clone()).collect(),
            source,
            lowered: Some(lowered),
        };
        LoweredModule { file: Some(file), stopped }
    }

    /// The module got no further, and each of its functions has this outcome.
    pub fn stopped(&self, outcome: &Outcome) -> LoweredModule {
        let mut names = mlir::function_names(&self.file.text);
        if names.is_empty() {
            names.push("(module)");
        }
        let stopped = names.into_iter().map(|name| self.result(name, outcome.clone())).collect();
        LoweredModule { file: None, stopped }
    }

    fn is_users_file(&self) -> bool {
        matches!(self.file.origin, FileOrigin::User(_))
    }

    fn result(&self, function: &str, outcome: Outcome) -> Judgement {
        let declared_shape = || self.suite.declared_cases.get(function)?.shape;
        let shape = self.choice.map(Shape::from).or_else(declared_shape);
        let subject = Subject {
            suite: (!self.is_users_file()).then(|| self.suite.name.clone()),
            file: self.file.name.clone(),
            line: None,
            scope: Scope::Function { name: function.to_owned(), shape },
            cell: PartialCell::default(),
            check: Check::Shape,
        };
        let rerun = self.rerun().setting("--seed", self.request.search.seed);
        let rerun = outcome.status().is_failure().then(|| rerun.with(&self.session.toolchain));
        Judgement::new(subject, outcome, Attachments { rerun, ..Attachments::default() })
    }

    /// Asks for this file and shape again.
    fn rerun(&self) -> Rerun {
        let options = &self.request.mlir;
        let mut rerun = match &self.file.origin {
            FileOrigin::User(path) => Rerun::run(path),
            FileOrigin::Suite | FileOrigin::Generator => Rerun::run(self.suite.spelling()),
        };
        let Some(choice) = self.choice else { return rerun };
        rerun = rerun.setting("--shape", choice);
        if self.file.origin == FileOrigin::Generator {
            rerun = rerun.setting("--generate", options.generate);
        }
        match &options.materializer {
            Some(command) => rerun.setting("--materializer", shell::line(command)),
            None => rerun,
        }
    }
}
