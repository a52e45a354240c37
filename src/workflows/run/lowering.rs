//! Lowers the MLIR of suites and of users' files, before any cell is planned.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use futures_util::future::join_all;

use super::Context;
use super::discover::{ChosenSuite, Inputs};
use crate::languages::mlir;
use crate::languages::mlir::{Choice, MultiplyAdd};
use crate::languages::source::{Source, SourceKind};
use crate::model::results::{Check, CheckResult, Status};
use crate::model::suite;
use crate::model::suite::{Case, Lowered, MlirFile, Part, Route, Shape, Suite, SuiteFile};
use crate::support::data;
use crate::support::error::Error;
use crate::support::files::read_text;
use crate::support::text::shell_line;
use crate::tools::mlir::{LoweringError, Tools};

/// Its rules also judge users' own MLIR files.
const FMULADD_SUITE: &str = "fmuladd-shapes";
/// Large, so that llc starts a few times for each cell; not endless, so that cores share the work.
const MODULES_PER_BATCH: usize = 125;
const KILL_REASON: &str = "it serializes and validates, but Kill exists only in fragment shaders, and no route lowers it to LLVM IR";

#[derive(Clone, Debug, clap::Args)]
#[command(next_help_heading = "MLIR")]
pub(crate) struct MlirOptions {
    /// What each llvm.intr.fmuladd becomes. Needed for a .mlir file [default for suites: both]
    #[arg(long, value_delimiter = ',')]
    pub shape: Vec<Choice>,
    /// How many random modules fmuladd-shapes adds to its fixed cases, from --seed on
    #[arg(long, value_name = "COUNT", default_value_t = 8)]
    generate: usize,
    /// A command to test in place of `materialize`, such as 'my-opt --shape={shape} {file}'
    #[arg(long, value_name = "COMMAND", value_parser = parse_command)]
    materializer: Option<Words>,
}

/// Under this name, clap takes the list for one value.
type Words = Vec<String>;

fn parse_command(text: &str) -> Result<Vec<String>, &'static str> {
    shlex::split(text)
        .filter(|words| words.iter().any(|word| word.contains("{file}")))
        .ok_or("expected a command that holds {file}")
}

/// What became of one MLIR file in one shape.
#[derive(Default)]
struct Outcome {
    file: Option<SuiteFile>,
    /// The functions that do not reach llc. Each holds for every cell.
    stopped: Vec<CheckResult>,
}

pub(crate) async fn lower(
    context: &Context,
    inputs: &mut Inputs,
    options: &MlirOptions,
) -> Result<(), Error> {
    let is_mlir = |path: &mut std::path::PathBuf| {
        path.extension().is_some_and(|extension| extension == "mlir")
    };
    let own_files: Vec<_> = inputs
        .test_files
        .extract_if(.., |path| is_mlir(path) && !options.shape.is_empty())
        .collect();
    for path in inputs.test_files.iter_mut().filter_map(|path| is_mlir(path).then_some(path)) {
        if !read_text(path)?.contains("RUN:") {
            return Err(Error::Request(format!(
                "{} has no RUN line; say with --shape what its fmuladds become",
                path.display()
            )));
        }
    }
    if ![Check::Shape, Check::Numeric].iter().any(|&check| context.selection.has_check(check)) {
        return Ok(());
    }
    for chosen in &mut inputs.suites {
        let suite = chosen.suite.clone();
        let mut files: Vec<_> =
            suite.mlir_files.iter().filter(|file| chosen.has_file(&file.name)).cloned().collect();
        if suite.route == Route::Fmuladd && chosen.is_whole() {
            files.extend(generated_batches(context.search.seed, options.generate));
        }
        Lowering { context, options, suite: &suite, is_users_file: false }
            .add_to(chosen, &files)
            .await;
    }
    if !own_files.is_empty() {
        let folder = [data::SUITES.or_project(), data::SUITES.folder()]
            .iter()
            .find_map(|suites| suites.subfolder(FMULADD_SUITE));
        let suite = Arc::new(suite::load(
            folder.ok_or_else(|| Error::Request(format!("there is no suite {FMULADD_SUITE}")))?,
            &context.targets,
        )?);
        let read = |path: &Path| {
            read_text(path).map(|text| MlirFile { name: path.to_string_lossy().into_owned(), text })
        };
        let files: Vec<_> = own_files.iter().map(|path| read(path)).collect::<Result<_, _>>()?;
        let mut chosen = ChosenSuite::whole(suite.clone());
        Lowering { context, options, suite: &suite, is_users_file: true }
            .add_to(&mut chosen, &files)
            .await;
        inputs.suites.push(chosen);
    }
    Ok(())
}

fn generated_batches(first_seed: u64, count: usize) -> Vec<MlirFile> {
    let seeds: Vec<_> = (0..count as u64).map(|offset| first_seed.wrapping_add(offset)).collect();
    let batches = seeds.chunks(MODULES_PER_BATCH).map(|seeds| MlirFile {
        name: format!("generated-{}-{}.mlir", seeds[0], seeds[seeds.len() - 1]),
        text: seeds.iter().map(|&seed| mlir::generate(seed, &format!("seed{seed}_"))).collect(),
    });
    batches.filter(|batch| !batch.text.is_empty()).collect()
}

struct Lowering<'a> {
    context: &'a Context,
    options: &'a MlirOptions,
    suite: &'a Suite,
    is_users_file: bool,
}

impl Lowering<'_> {
    async fn add_to(&self, chosen: &mut ChosenSuite, files: &[MlirFile]) {
        let is_chosen =
            |choice: &Choice| self.options.shape.is_empty() || self.options.shape.contains(choice);
        for file in files {
            let outcomes = match self.suite.route {
                Route::Spirv => vec![self.spirv(file).await],
                _ => {
                    join_all(
                        [Choice::Fused, Choice::Split]
                            .into_iter()
                            .filter(is_chosen)
                            .map(|choice| self.fmuladd(file, choice)),
                    )
                    .await
                }
            };
            for Outcome { file, stopped } in outcomes {
                chosen.lowered.extend(file.map(Arc::new));
                chosen.stopped.extend(stopped);
            }
        }
    }

    fn tools<'a>(&'a self, file: &'a MlirFile) -> Tools<'a> {
        Tools {
            toolchain: Some(&self.context.session.toolchain),
            time_limit: self.context.session.time_limit,
            file: &file.name,
        }
    }

    /// How to ask for this file and shape again.
    fn origin(&self, file: &MlirFile, choice: Option<Choice>) -> Lowered {
        let mut arguments =
            vec![if self.is_users_file { file.name.clone() } else { self.suite.spelling() }];
        arguments.extend(choice.map(|choice| format!("--shape={choice}")));
        if file.name.starts_with("generated-") && !self.is_users_file {
            arguments.push(format!("--generate={}", self.options.generate));
        }
        arguments.extend(
            choice
                .and(self.options.materializer.as_ref())
                .map(|command| format!("--materializer={}", shell_line(command))),
        );
        Lowered { arguments, is_users_file: self.is_users_file }
    }

    fn stopped(
        &self,
        file: &MlirFile,
        function: &str,
        choice: Option<Choice>,
        status: Status,
        message: &str,
    ) -> CheckResult {
        let seed = format!("--seed={}", self.context.search.seed);
        let arguments =
            [vec!["run".to_owned()], self.origin(file, choice).arguments, vec![seed]].concat();
        CheckResult {
            suite: (!self.is_users_file).then(|| self.suite.name.clone()),
            file: file.name.clone(),
            function: Some(function.to_owned()),
            check: Check::Shape,
            status,
            shape: choice
                .map(Shape::from)
                .or_else(|| Some(self.suite.declared_cases.get(function)?.shape)),
            message: Some(message.to_owned()),
            command: status.is_failure().then(|| self.context.command(&arguments)),
            ..CheckResult::default()
        }
    }

    fn all_stopped(
        &self,
        file: &MlirFile,
        choice: Option<Choice>,
        status: Status,
        message: &str,
    ) -> Outcome {
        let names = Some(mlir::function_names(&file.text))
            .filter(|names| !names.is_empty())
            .unwrap_or(vec!["(module)"]);
        Outcome {
            file: None,
            stopped: names
                .into_iter()
                .map(|name| self.stopped(file, name, choice, status, message))
                .collect(),
        }
    }

    async fn spirv(&self, file: &MlirFile) -> Outcome {
        let tools = self.tools(file);
        let lowered = match tools.serialize_spirv(&file.text).await {
            Ok(_) if file.text.contains("spirv.Kill") => {
                return self.all_stopped(file, None, Status::Skipped, KILL_REASON);
            }
            Ok(binary) => tools.lower_spirv(&binary).await,
            Err(error) => Err(error),
        };
        match lowered {
            Ok(ir) => {
                let cases = mlir::function_names(&file.text)
                    .into_iter()
                    .filter_map(|name| Some((name, self.suite.declared_cases.get(name)?.clone())));
                self.outcome(file, None, Source::new(SourceKind::Ir, ir), cases.collect())
            }
            Err(error) => self.all_stopped(file, None, error.status(), &error.to_string()),
        }
    }

    /// Our own materialization says what the shape permits, also when another's code is compiled.
    async fn fmuladd(&self, file: &MlirFile, choice: Choice) -> Outcome {
        let tools = self.tools(file);
        let lower_both = async {
            let reference = tools.lower(&tools.materialize(&file.text, choice).await?.text).await?;
            let candidate = match &self.options.materializer {
                Some(command) => {
                    tools.lower(&tools.materialize_with(command, &file.text, choice).await?).await?
                }
                None => reference.clone(),
            };
            Ok::<_, LoweringError>([reference, candidate].map(|ir| Source::new(SourceKind::Ir, ir)))
        };
        let [reference, mut candidate] = match lower_both.await {
            Ok(sources) if sources[0].functions.is_empty() => {
                return self.all_stopped(
                    file,
                    Some(choice),
                    Status::Error,
                    "the module has no function that reaches llc",
                );
            }
            Ok(sources) => sources,
            Err(error) => {
                return self.all_stopped(file, Some(choice), error.status(), &error.to_string());
            }
        };
        let (expected, actual) =
            (multiply_adds_by_function(&reference), multiply_adds_by_function(&candidate));
        let cases = reference.functions.iter().map(|function| {
            let name = function.name.as_str();
            let misresolved =
                actual.get(name).and_then(|actual| mlir::departure(&expected[name], actual));
            (
                name,
                Case {
                    shape: choice.into(),
                    parts: self.parts(&expected[name]),
                    flags: Vec::new(),
                    misresolved,
                },
            )
        });
        let cases = cases.collect();
        let permitted: HashMap<_, _> =
            reference.functions.iter().map(|function| (&function.name, &function.ir)).collect();
        for function in &mut candidate.functions {
            function.ir = permitted.get(&function.name).and_then(|ir| (*ir).clone());
        }
        self.outcome(file, Some(choice), candidate, cases)
    }

    /// Each multiply-add follows the suite's rule for its shape and type, such as `split_f32`.
    fn parts(&self, multiply_adds: &[MultiplyAdd]) -> Result<Vec<Part>, String> {
        if multiply_adds.iter().any(|found| found.is_unresolved) {
            return Err("the function keeps an fmuladd, so it has no shape to hold".to_owned());
        }
        if multiply_adds.iter().any(|found| found.may_fold) {
            return Err("llc may fold a multiply-add with these constants away".to_owned());
        }
        let parts = multiply_adds.iter().map(|MultiplyAdd { shape, element, lanes, .. }| {
            let element = [("half", "f16"), ("float", "f32"), ("double", "f64")]
                .iter()
                .find(|(name, _)| name == element)
                .map_or(element.as_str(), |(_, short)| short);
            let (name, times) = match lanes {
                1 => (format!("{shape}_{element}"), 1),
                _ if lanes.is_multiple_of(2) => (format!("{shape}_v2{element}"), lanes / 2),
                _ => (format!("{shape}_v{lanes}{element}"), 1),
            };
            let rule = self
                .suite
                .rules
                .get(&name)
                .ok_or_else(|| format!("{} has no rule {name}", self.suite.name))?
                .clone();
            Ok(Part { name, times, rule })
        });
        parts.collect()
    }

    /// Every case has to reach llc.
    fn outcome(
        &self,
        file: &MlirFile,
        choice: Option<Choice>,
        mut source: Source,
        cases: Vec<(&str, Case)>,
    ) -> Outcome {
        let mut reached = HashMap::new();
        let mut stopped = Vec::new();
        for (name, case) in cases {
            if source.functions.iter().any(|function| function.name == name) {
                reached.insert(name, case);
            } else {
                stopped.push(self.stopped(
                    file,
                    name,
                    choice,
                    Status::Fail,
                    "the function was lost on its way to llc",
                ));
            }
        }
        source.functions.retain(|function| reached.contains_key(function.name.as_str()));
        let cases = source
            .functions
            .iter()
            .map(|function| reached[function.name.as_str()].clone())
            .collect();
        Outcome {
            file: Some(SuiteFile {
                name: file.name.clone(),
                source,
                cases,
                lowered: Some(self.origin(file, choice)),
            }),
            stopped,
        }
    }
}

fn multiply_adds_by_function(source: &Source) -> HashMap<String, Vec<MultiplyAdd>> {
    let lines: Vec<_> = source.text.lines().collect();
    let functions = source.functions.iter();
    functions
        .map(|function| {
            (
                function.name.clone(),
                mlir::multiply_adds(lines[function.line - 1..function.last_line].iter().copied()),
            )
        })
        .collect()
}
