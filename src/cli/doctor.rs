//! `gfxcheck doctor`.

use std::fmt::Write;

use super::CommandExit;
use super::flags::LlcFlags;
use crate::model::Targets;
use crate::reports::{BOLD, DIM, print};
use crate::support::data;
use crate::support::project::{self, Project};
use crate::support::text::join;
use crate::tools::rocm::{HOW_TO_INSTALL, RocmParts};
use crate::tools::toolchain;
use crate::tools::toolchain::Toolchain;
use crate::workflows::Error;

const COMPANIONS: [&str; 5] = ["clang", "opt", "llvm-reduce", "mlir-opt", "mlir-translate"];

#[derive(clap::Args)]
pub(super) struct DoctorArguments {
    #[command(flatten)]
    llc: LlcFlags,
}

pub(super) async fn run(arguments: DoctorArguments) -> Result<CommandExit, Error> {
    let targets = Targets::load(&data::TARGETS.or_project())?;
    let used = toolchain::choose(arguments.llc.path()).await?;
    let (mut toolchains, unusable) = toolchain::survey().await;
    toolchains.retain(|other| !other.is_same_program(&used));
    toolchains.insert(0, used);
    let mut text = String::new();
    for (index, toolchain) in toolchains.iter().enumerate() {
        text.push_str(&describe(toolchain, index == 0, &targets));
    }
    for reason in unusable {
        let _ = writeln!(text, "{DIM}not usable: {reason}{DIM:#}\n");
    }
    text.push_str(&describe_rocm());
    for built_in in [&data::SUITES, &data::TARGETS, &data::GOLDEN] {
        let folder = built_in.or_project();
        let origins = [
            folder.is_built_in().then(|| "built in".to_owned()),
            folder.is_on_disk().then(|| format!("./{}", built_in.name)),
        ];
        let origin = join(origins.into_iter().flatten(), " and ");
        let _ = writeln!(text, "{:<8} {origin}", built_in.name);
    }
    if let Some(project) = Project::here()? {
        let _ = writeln!(text, "\n{BOLD}Defaults from ./{}{BOLD:#}", project::FILE_NAME);
        let _ = writeln!(text, "  extend_built_in: {}", project.settings.extends_built_in);
        for (key, values) in &project.settings.flags {
            let values = join(values.items().iter().map(|it| &it.value), ", ");
            let _ = writeln!(text, "  {}: {values}", key.value);
        }
    }
    print(&text)?;
    Ok(CommandExit::AsExpected)
}

fn describe(toolchain: &Toolchain, is_used: bool, targets: &Targets) -> String {
    let assertions = if toolchain.has_assertions { ", with assertions" } else { "" };
    let used = if is_used { "  (used)" } else { "" };
    let mut text = format!(
        "{BOLD}llc {}{BOLD:#}{assertions}  {}{used}\n",
        toolchain.version,
        toolchain.llc.display()
    );
    let chips = targets
        .all()
        .iter()
        .map(|target| (target.name.as_str(), toolchain.knows_chip(&target.mcpu)));
    text.push_str(&inventory("targets", chips.collect()));
    text.push_str(&inventory(
        "tools",
        COMPANIONS.map(|name| (name, toolchain.tool(name).is_some())).into(),
    ));
    let has_goldens =
        data::GOLDEN.or_project().subfolder(&format!("llvm-{}", toolchain.version.major)).is_some();
    text + &format!(
        "  goldens  {}\n\n",
        if has_goldens { "yes" } else { "none; `gfxcheck bless` records them" }
    )
}

fn describe_rocm() -> String {
    let RocmParts { libraries, headers } = RocmParts::find();
    let mut text = format!("{BOLD}For OpenCL and HIP{BOLD:#}\n");
    for (part, folder) in [("device libraries", &libraries), ("HIP headers", &headers)] {
        let place = folder.as_ref().map_or("not found".into(), |it| it.to_string_lossy());
        let _ = writeln!(text, "  {part:<17} {place}");
    }
    if libraries.is_none() || headers.is_none() {
        let _ = writeln!(text, "  To install them, {HOW_TO_INSTALL}.");
    }
    text + "\n"
}

fn inventory(heading: &str, items: Vec<(&str, bool)>) -> String {
    let names = |wanted: bool| {
        join(items.iter().filter(|(_, present)| *present == wanted).map(|(name, _)| name), " ")
    };
    let lacking = Some(names(false))
        .filter(|names| !names.is_empty())
        .map(|names| format!("(lacks {names})"));
    format!(
        "  {heading:<8} {}\n",
        format!("{} {}", names(true), lacking.unwrap_or_default()).trim()
    )
}
