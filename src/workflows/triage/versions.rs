//! Which releases have the failure.

use serde::Serialize;

use super::{Probe, Problem};
use crate::model::results::ToolchainInfo;
use crate::tools::Session;

#[derive(Serialize)]
pub(crate) struct History {
    /// Oldest first.
    pub toolchains: Vec<(ToolchainInfo, Probe)>,
    /// Around the start of the latest run of bad versions.
    pub last_good: Option<String>,
    pub first_bad: Option<String>,
}

/// An old llc that cannot read the original may still read `reduced`.
pub(super) async fn history(sessions: &[Session], problem: &Problem, reduced: &str) -> History {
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
        toolchains.push((ToolchainInfo::from(&session.toolchain), probe));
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
    History { toolchains, last_good, first_bad }
}
