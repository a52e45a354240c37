//! Lowers the MLIR of suites and of users' files to IR, once, before any cell is planned.

mod fmuladd;
mod module;
mod spirv;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use futures_util::future::join_all;
use module::Lowering;

use super::discover::{ChosenSuite, DiscoveredFiles};
use super::suite::{self, FileOrigin, MlirFile, Route};
use super::{CheckRequest, Error, WorkflowContext};
use crate::generators::mlir;
use crate::languages::mlir::FmuladdChoice;
use crate::model::Check;
use crate::model::GENERATED_FILES;
use crate::support::data;
use crate::support::files::read_text;

/// Its rules also judge users' own MLIR files.
const FMULADD_SUITE: &str = "fmuladd-shapes";
/// Large, so that llc starts a few times for each cell; not endless, so that cores share the work.
const MODULES_PER_BATCH: usize = 125;

/// Fills in each suite's lowered files. With `--shape`, users' MLIR files become one more suite.
pub(super) async fn lower(
    context: &WorkflowContext,
    request: &CheckRequest,
    inputs: &mut DiscoveredFiles,
) -> Result<(), Error> {
    let users_files = take_users_files(request, &mut inputs.test_files)?;
    if ![Check::Shape, Check::Numeric].iter().any(|&check| request.selection.has_check(check)) {
        return Ok(());
    }
    for chosen in &mut inputs.suites {
        let named = chosen.suite.mlir_files.iter().filter(|file| chosen.has_file(&file.name));
        let mut files: Vec<_> = named.cloned().collect();
        if chosen.suite.route == Route::Fmuladd && chosen.is_whole() {
            files.extend(generated_batches(request.search.seed, request.mlir.generate));
        }
        lower_into(chosen, &files, context, request).await;
    }
    if !users_files.is_empty() {
        let mut chosen = borrowed_suite(context)?;
        lower_into(&mut chosen, &users_files, context, request).await;
        inputs.suites.push(chosen);
    }
    Ok(())
}

/// Without `--shape`, an MLIR file is a lit test like any other.
fn take_users_files(
    request: &CheckRequest,
    test_files: &mut Vec<PathBuf>,
) -> Result<Vec<MlirFile>, Error> {
    let is_mlir = |path: &Path| path.extension().is_some_and(|extension| extension == "mlir");
    if request.mlir.shapes.is_empty() {
        for path in test_files.iter().filter(|path| is_mlir(path)) {
            if !read_text(path)?.contains("RUN:") {
                let advice = "say with --shape what its fmuladds become";
                return Err(Error::Request(format!(
                    "{} has no RUN line; {advice}",
                    path.display()
                )));
            }
        }
        return Ok(Vec::new());
    }
    let files = test_files.extract_if(.., |path| is_mlir(path)).map(|path| {
        let (name, text) = (path.to_string_lossy().into_owned(), read_text(&path)?);
        Ok(MlirFile { name, text, origin: FileOrigin::User(path) })
    });
    files.collect()
}

/// The project's version of the suite, or else the built-in one.
fn borrowed_suite(context: &WorkflowContext) -> Result<ChosenSuite, Error> {
    let folders = [data::SUITES.or_project(), data::SUITES.folder()];
    let folder = folders.iter().find_map(|suites| suites.subfolder(FMULADD_SUITE));
    let folder =
        folder.ok_or_else(|| Error::Request(format!("there is no suite {FMULADD_SUITE}")))?;
    Ok(ChosenSuite::whole(Arc::new(suite::load(folder, &context.targets)?)))
}

fn generated_batches(first_seed: u64, count: usize) -> Vec<MlirFile> {
    let seeds: Vec<_> = (0..count as u64).map(|offset| first_seed.wrapping_add(offset)).collect();
    let batches = seeds.chunks(MODULES_PER_BATCH).map(|seeds| MlirFile {
        name: format!("{GENERATED_FILES}{}-{}.mlir", seeds[0], seeds[seeds.len() - 1]),
        text: seeds.iter().map(|&seed| mlir::generate(seed, &format!("seed{seed}_"))).collect(),
        origin: FileOrigin::Generator,
    });
    batches.filter(|batch| !batch.text.is_empty()).collect()
}

async fn lower_into(
    chosen: &mut ChosenSuite,
    files: &[MlirFile],
    context: &WorkflowContext,
    request: &CheckRequest,
) {
    let shapes = &request.mlir.shapes;
    let is_chosen = |choice: &FmuladdChoice| shapes.is_empty() || shapes.contains(choice);
    for file in files {
        let lowering = Lowering {
            session: &context.session,
            request,
            suite: &chosen.suite,
            file,
            choice: None,
        };
        let modules = if chosen.suite.route == Route::Spirv {
            vec![spirv::lower(lowering).await]
        } else {
            let choices =
                [FmuladdChoice::Fused, FmuladdChoice::Split].into_iter().filter(is_chosen);
            join_all(choices.map(|choice| fmuladd::lower(lowering, choice))).await
        };
        for module in modules {
            chosen.lowered.extend(module.file.map(Arc::new));
            chosen.stopped.extend(module.stopped);
        }
    }
}
