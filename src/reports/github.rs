//! Annotations for GitHub Actions.

use super::failures::{cells_of, clipped, explanation, label, most_important_first};
use crate::model::{Judgement, Report};
use crate::support::text::{counted, shortened};

/// GitHub shows no more errors than this for a step, and does not say that it dropped any.
const ERRORS_SHOWN: usize = 10;
const MAX_MESSAGE_CHARS: usize = 4000;

pub(crate) fn annotations(report: &Report) -> String {
    let of_run = report.verdict().reason();
    let mut lines =
        Vec::from_iter(of_run.map(|reason| command("error", &[("title", "gfxcheck")], &reason)));
    let groups = most_important_first(report);
    let shown = groups.len().min(ERRORS_SHOWN - lines.len());
    lines.extend(groups[..shown].iter().map(|group| annotation(group)));
    if shown < groups.len() {
        let rest = counted(groups.len() - shown, "more failure");
        lines.push(command("notice", &[("title", "gfxcheck")], &format!("{rest} not shown")));
    }
    lines.concat()
}

fn annotation(group: &[&Judgement]) -> String {
    let subject = &group[0].subject;
    let folder = if subject.suite.is_some() { "suites/" } else { "" };
    let (file, line) = (format!("{folder}{}", subject.path()), subject.line.unwrap_or(1));
    let title = format!("{}: {subject} in {}", label(group[0]), cells_of(group, 4));
    let properties = [("file", &*file), ("line", &line.to_string()), ("title", &title)];
    command("error", &properties, &clipped(&explanation(group[0])))
}

fn command(name: &str, properties: &[(&str, &str)], message: &str) -> String {
    let data = |text: &str| text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A");
    let property = |(key, value): &(&str, &str)| {
        format!("{key}={}", data(value).replace(':', "%3A").replace(',', "%2C"))
    };
    let properties: Vec<_> = properties.iter().map(property).collect();
    let message = data(&shortened(message, MAX_MESSAGE_CHARS));
    format!("::{name} {}::{message}\n", properties.join(","))
}
