//! Which releases to try, and which of them have the failure.

use std::cmp::Reverse;
use std::path::Path;

use serde::Serialize;

use super::{Probe, Problem};
use crate::model::ToolchainInfo;
use crate::tools::session::Session;
use crate::tools::toolchain::{self, Toolchain, ToolchainError};

pub(crate) struct ToolchainSet {
    /// Those in which to look for a failure, newest first.
    pub suspects: Vec<Toolchain>,
    /// Those to try it on.
    pub all: Vec<Toolchain>,
}

impl ToolchainSet {
    /// Several named toolchains are the whole set. One or none is joined by all installed ones.
    pub async fn of(named: impl Iterator<Item = &Path>) -> Result<Self, ToolchainError> {
        let mut suspects = Vec::new();
        for llc in named {
            suspects.push(toolchain::choose(Some(llc)).await?);
        }
        if suspects.is_empty() {
            suspects.push(toolchain::choose(None).await?);
        }
        suspects.sort_by_key(|toolchain| Reverse(toolchain.version));
        let mut all = Vec::new();
        if let [suspect] = &suspects[..] {
            all = toolchain::survey().await.0;
            all.retain(|other| !other.is_same_program(suspect));
        }
        all.extend(suspects.iter().cloned());
        Ok(Self { suspects, all })
    }
}

#[derive(Serialize)]
pub(crate) struct VersionHistory {
    /// Oldest first.
    pub toolchains: Vec<(ToolchainInfo, Probe)>,
    /// Around the start of the latest run of bad versions.
    pub last_good: Option<String>,
    pub first_bad: Option<String>,
}

/// An old llc that cannot read the original may still read `reduced`.
pub(super) async fn history(
    sessions: &[Session],
    problem: &Problem,
    reduced: &str,
) -> VersionHistory {
    let mut sessions: Vec<_> = sessions.iter().collect();
    sessions.sort_by_key(|session| session.toolchain.version);
    let mut toolchains = Vec::new();
    for session in sessions {
        let probe = match problem.probe(session, &problem.text, &[]).await {
            Probe::NotApplicable(_) if reduced != problem.text => {
                problem.probe(session, reduced, &[]).await
            }
            probe => probe,
        };
        toolchains.push((session.toolchain.info(), probe));
    }
    let name = |(toolchain, _): &(ToolchainInfo, Probe)| {
        let namesakes =
            toolchains.iter().filter(|(other, _)| other.version == toolchain.version).count();
        if namesakes > 1 {
            format!("{} ({})", toolchain.version, toolchain.llc.display())
        } else {
            toolchain.version.clone()
        }
    };
    let from_newest_bad = toolchains.iter().rev().skip_while(|(_, probe)| *probe != Probe::Bad);
    let until_good = from_newest_bad.clone().take_while(|(_, probe)| *probe != Probe::Good);
    let first_bad = until_good.filter(|(_, probe)| *probe == Probe::Bad).last().map(name);
    let last_good = from_newest_bad.clone().find(|(_, probe)| *probe == Probe::Good).map(name);
    VersionHistory { toolchains, last_good, first_bad }
}
