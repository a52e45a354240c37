//! Whether a kernel's own fault makes two sides differ: both run the launch that shows it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use itertools::Itertools;

use super::compiled::{CompiledSide, SideJudgement};
use crate::judges::numeric::launch::{GridOptions, HostBuffer, SpelledLaunch};
use crate::model::{
    ArgumentValue, Cancellation, KernelFault, LaunchArgument, Literal, Pins, UserLaunch,
};
use crate::semantics::device::DeviceMemory;
use crate::tools::blocking::off_workers;

const TRIES: u64 = 16;
/// Of the numbers in a buffer. It is prime, so that no two rows are alike.
const PERIOD: usize = 1009;

/// The first element in which the sides differ in a faulty launch.
pub(crate) struct FaultyElement {
    pub place: String,
    pub values: [String; 2],
}

/// The first fault that makes a difference, among those that `is_credible` lets through.
pub(super) async fn fault_behind_difference(
    builds: &[Arc<CompiledSide>; 2],
    function: &str,
    sides: &[SideJudgement; 2],
    is_credible: impl Fn(&KernelFault, &SpelledLaunch) -> bool,
) -> Option<(KernelFault, FaultyElement)> {
    let faults =
        sides.iter().flat_map(|side| side.result.attachments.faults.iter().zip(&side.shown_by));
    let faults = faults.filter_map(|(fault, launch)| Some((fault.clone(), launch.clone()?)));
    let faults: Vec<_> = faults.filter(|(fault, launch)| is_credible(fault, launch)).collect();
    let (builds, function) = (builds.clone(), function.to_owned());
    off_workers(move |cancellation| {
        let mut tries = faults.iter().cartesian_product(0..TRIES);
        tries.find_map(|((fault, launch), seed)| {
            let launch = with_data(launch, seed)?;
            let [first, second] =
                builds.each_ref().map(|it| run(it, &function, launch.clone(), cancellation));
            Some((fault.clone(), first_difference(first?, second?.1)?))
        })
    })
    .await
}

/// A race shows only in some data, so each seed but zero gives the buffers other numbers.
fn with_data(launch: &SpelledLaunch, seed: u64) -> Option<UserLaunch> {
    let (&SpelledLaunch { grid, workgroup, dynamic_lds, .. }, mut rng) =
        (launch, fastrand::Rng::with_seed(seed));
    let argument = |text: &String| {
        let mut argument =
            text.parse::<LaunchArgument<PathBuf>>().ok()?.read(|_: &Path| Err(())).ok()?;
        if let (ArgumentValue::Fresh(_, numbers), 1..) = (&mut argument.value, seed)
            && !numbers.is_empty()
        {
            *numbers = (0..PERIOD).map(|_| Literal::Decimal(rng.i8(1..).to_string())).collect();
        }
        Some(argument)
    };
    let arguments = launch.arguments.iter().map(argument).collect::<Option<_>>()?;
    Some(UserLaunch { grid, workgroup, dynamic_lds, arguments })
}

fn run(
    build: &CompiledSide,
    kernel: &str,
    mut launch: UserLaunch,
    cancellation: &Cancellation,
) -> Option<(Vec<HostBuffer>, DeviceMemory)> {
    let (grid, workgroup, mut judge) = (launch.grid, launch.workgroup, build.judge());
    let pins = Pins { arguments: Vec::new(), grid: Some(grid), workgroup: Some(workgroup) };
    let ready = judge
        .prepare_launch((kernel, build.emitted(kernel).ok()?), None, &pins, &mut launch)
        .ok()?;
    let buffers = ready.buffers().to_vec();
    let finished = ready.run(&GridOptions { threads: 1, meter: None, cancellation });
    finished.findings.abort.is_none().then_some((buffers, finished.device))
}

fn first_difference(
    (buffers, first): (Vec<HostBuffer>, DeviceMemory),
    second: DeviceMemory,
) -> Option<FaultyElement> {
    buffers.iter().find_map(|buffer| {
        let (element, index) = (buffer.ty.element, buffer.device_index()?);
        let [a, b] =
            [&first, &second].map(|device| element.elements(device.buffers[index].bytes()));
        let (index, (a, b)) = a.zip(b).enumerate().find(|(_, (a, b))| a != b)?;
        Some(FaultyElement {
            place: format!("{}[{index}]", buffer.name()),
            values: [a, b].map(|it| element.decimal(it)),
        })
    })
}
