//! `gfxcheck launch`: one kernel on a user's data, and whose fault a wrong result is.

mod build;
mod outputs;

use std::path::PathBuf;

use build::KernelBuild;
pub(crate) use outputs::{BufferFile, SavedBuffer};

use super::array_files::read_array;
use super::{Error, Selection, WorkflowContext};
use crate::judges::numeric::launch::{GridOptions, LaunchError, ReadyLaunch, launch_code};
use crate::model::{
    Cancellation, Closeness, LaunchArgument, LaunchFindings, PartialCell, Pins, ProgressMeter,
    ReferenceComparison, UserLaunch, ensure_within_limits,
};
use crate::semantics::Unmodelled;
use crate::tools::blocking::off_workers;
use outputs::RequestedOutputs;

pub(crate) struct LaunchRequest {
    pub file: PathBuf,
    /// The code to run instead of llc's.
    pub assembly: Option<PathBuf>,
    pub selection: Selection,
    pub clang_flags: Vec<String>,
    pub grid: [u32; 3],
    /// These two may be left to the kernel, or to Triton's options.
    pub workgroup: Option<[u32; 3]>,
    pub dynamic_lds: Option<u64>,
    pub arguments: Vec<LaunchArgument<PathBuf>>,
    pub saves: Vec<BufferFile>,
    pub references: Vec<BufferFile>,
    pub closeness: Closeness,
    /// Makes the meter for a kernel that has this many workgroups.
    pub meter: fn(&str, u64) -> Box<dyn ProgressMeter>,
}

pub(crate) struct LaunchReport {
    pub file: PathBuf,
    pub kernel: String,
    pub cell: PartialCell,
    pub grid: [u32; 3],
    pub workgroup: [u32; 3],
    pub findings: LaunchFindings,
    /// There are none of these two unless the launch got to its end.
    pub comparisons: Vec<ReferenceComparison>,
    pub saved: Vec<SavedBuffer>,
}

impl From<LaunchError> for Error {
    fn from(error: LaunchError) -> Self {
        Self::Request(error.to_string())
    }
}

pub(crate) async fn launch(
    context: &WorkflowContext,
    mut request: LaunchRequest,
) -> Result<LaunchReport, Error> {
    let within_limits = |grid, workgroup| {
        ensure_within_limits(grid, workgroup).map_err(|it| Error::Request(it.to_string()))
    };
    within_limits(request.grid, request.workgroup.unwrap_or([1; 3]))?;
    let build = KernelBuild::of(context, &request).await?;
    let lacking = || {
        Error::Request(
            "the kernel requires no size of workgroup, so --workgroup has to give one".to_owned(),
        )
    };
    let (grid, workgroup) =
        (request.grid, request.workgroup.or(build.usual_workgroup).ok_or_else(lacking)?);
    within_limits(grid, workgroup)?;
    let threads = context.scheduler.workers;
    off_workers(move |cancellation| {
        let arguments = request.arguments.drain(..).map(|argument| argument.read(read_array));
        let arguments = arguments.collect::<Result<_, _>>()?;
        let dynamic_lds = request.dynamic_lds.or(build.usual_dynamic_lds).unwrap_or(0);
        run(
            &build,
            &request,
            UserLaunch { grid, workgroup, dynamic_lds, arguments },
            threads,
            cancellation,
        )
    })
    .await
}

fn run(
    build: &KernelBuild,
    request: &LaunchRequest,
    mut launch: UserLaunch,
    threads: usize,
    cancellation: &Cancellation,
) -> Result<LaunchReport, Error> {
    let (grid, workgroup) = (launch.grid, launch.workgroup);
    let pins = Pins { arguments: Vec::new(), grid: Some(grid), workgroup: Some(workgroup) };
    let (mut judge, emitted) = (build.judge(), &build.emitted);
    let unoptimised = build.ir.as_ref().and_then(|ir| Some(&ir.unoptimised.as_ref()?.source));
    let prepared = judge
        .as_mut()
        .map(|it| it.prepare_launch((&build.kernel, emitted), unoptimised, &pins, &mut launch));
    let mut of_code = || {
        launch_code(&emitted.listing, &emitted.code().name, &build.cell.target.mcpu, &mut launch)
    };
    let (ready, unmodelled): (Box<dyn ReadyLaunch>, _) = match prepared {
        // The code may still run, if its metadata says how.
        Some(Err(LaunchError::Unmodelled(reason @ Unmodelled::Thing(_)))) => match of_code() {
            Err(LaunchError::Unmodelled(_)) => {
                return Err(Error::Request(build.with_advice(&reason)));
            }
            ready => (ready?, Some(reason)),
        },
        Some(ready) => (ready?, None),
        None => (of_code()?, None),
    };
    let outputs = RequestedOutputs::new(request, ready.buffers())?;
    let meter = (request.meter)(&build.kernel, grid.iter().map(|&it| u64::from(it)).product());
    let finished = ready.run(&GridOptions { threads, meter: Some(&*meter), cancellation });
    let (comparisons, saved) = match finished.findings.abort {
        None => {
            (outputs.compare(&finished.device, request.closeness), outputs.save(&finished.device)?)
        }
        Some(_) => Default::default(),
    };
    let mut findings = finished.findings;
    let reason =
        unmodelled.map(|reason| format!("The IR cannot be run: {}.", build.with_advice(&reason)));
    findings.not_checked.splice(..0, reason);
    findings.faults.iter_mut().for_each(|fault| build.quote(fault));
    findings.wrong_code = findings.wrong_code.map(|wrong| build.recognised(wrong));
    let (file, kernel, cell) = (request.file.clone(), build.kernel.clone(), (&build.cell).into());
    Ok(LaunchReport { file, kernel, cell, grid, workgroup, findings, comparisons, saved })
}
