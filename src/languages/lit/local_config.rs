//! The plain forms of `lit.local.cfg`. The file is Python, and nothing else of it is understood.
//!
//! ```python
//! config.suffixes = [".ll", ".mir"]
//! config.excludes.add("slow.ll")
//! if not "AMDGPU" in config.root.targets:
//!     config.unsupported = True
//! ```

use crate::support::text::static_regex;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum ConfigSetting {
    Suffixes(ConfigUpdate),
    Excludes(ConfigUpdate),
    /// The folder's tests are unsupported unless this condition holds, as in REQUIRES.
    Requires(String),
    /// A statement of any other form, by its first line.
    Unread {
        line: usize,
        text: String,
    },
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum ConfigUpdate {
    Replace(Vec<String>),
    Add(Vec<String>),
}

impl ConfigUpdate {
    pub fn apply(self, names: &mut Vec<String>) {
        match self {
            Self::Replace(new) => *names = new,
            Self::Add(more) => names.extend(more),
        }
    }
}

pub(crate) fn settings(file: &str) -> Vec<ConfigSetting> {
    let settings = statements(file).into_iter().map(|(line, text)| {
        list(&text).or_else(|| requirement(&text)).unwrap_or(ConfigSetting::Unread { line, text })
    });
    settings.collect()
}

/// Each on one line without comments, with the number of the line on which it starts.
fn statements(file: &str) -> Vec<(usize, String)> {
    let code = static_regex!(r#"^(?:[^#"']|"[^"]*"|'[^']*')*"#);
    let goes_on = static_regex!(r"^(\s|[\])}]|else\b|elif\b)");
    let mut statements = Vec::<(usize, String)>::new();
    for (index, line) in file.lines().enumerate() {
        let line = code.find(line).map_or(line, |found| found.as_str()).trim_end();
        match statements.last_mut() {
            _ if line.is_empty() => {}
            Some((_, text)) if goes_on.is_match(line) => text.extend([" ", line.trim_start()]),
            _ => statements.push((index + 1, line.to_owned())),
        }
    }
    statements
}

fn list(statement: &str) -> Option<ConfigSetting> {
    let form = static_regex!(
        r#"(?x) ^ config\.(suffixes|excludes) \s* (= | \+= | \.add | \.append | \.update | \.extend)
           ((?: [\s,\[\](){}] | set | "[^"\\]*" | '[^'\\]*' )+) $"#
    );
    let (_, [name, operator, items]) = form.captures(statement)?.extract();
    let quoted = static_regex!(r#""([^"]*)"|'([^']*)'"#).captures_iter(items);
    let items = quoted.map(|found| found.extract::<1>().1[0].to_owned()).collect();
    let update =
        if operator == "=" { ConfigUpdate::Replace(items) } else { ConfigUpdate::Add(items) };
    Some(if name == "suffixes" {
        ConfigSetting::Suffixes(update)
    } else {
        ConfigSetting::Excludes(update)
    })
}

fn requirement(statement: &str) -> Option<ConfigSetting> {
    let condition = statement.strip_suffix("config.unsupported = True")?.trim_end();
    let form = static_regex!(
        r#"(?x) ^ if \s+ (not\s+)? ["']([-\w]+)["'] \s+ (not\s+)? in \s+
           config\.(?:root\.)? (targets|available_features) \s* : $"#
    );
    if condition.is_empty() {
        return Some(ConfigSetting::Requires("false".to_owned()));
    }
    let found = form.captures(condition)?;
    let feature = match &found[4] {
        "targets" => format!("{}-registered-target", found[2].to_lowercase()),
        _ => found[2].to_owned(),
    };
    let is_needed = found.get(1).is_some() != found.get(3).is_some();
    Some(ConfigSetting::Requires(if is_needed { feature } else { format!("!{feature}") }))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn plain_forms_are_read_and_others_are_named() {
        let file = "# A comment\nconfig.suffixes = [\n  '.ll',  # IR\n  \".a#b\",\n]\n\
                    config.excludes.add('slow.ll')\n\
                    if not \"AMDGPU\" in config.root.targets:\n    config.unsupported = True\n\
                    if 'asserts' in config.available_features:\n    config.unsupported = True\n\
                    if 'X86' not in config.root.targets:\n    config.unsupported = True\n\
                    else:\n    config.suffixes = []\n\
                    config.excludes = names\n";
        let names = |all: &[&str]| all.iter().map(ToString::to_string).collect();
        let read = settings(file);
        assert_eq!(
            read[..4],
            [
                ConfigSetting::Suffixes(ConfigUpdate::Replace(names(&[".ll", ".a#b"]))),
                ConfigSetting::Excludes(ConfigUpdate::Add(names(&["slow.ll"]))),
                ConfigSetting::Requires("amdgpu-registered-target".to_owned()),
                ConfigSetting::Requires("!asserts".to_owned()),
            ]
        );
        assert!(matches!(
            read[4..],
            [ConfigSetting::Unread { line: 11, .. }, ConfigSetting::Unread { line: 15, .. }]
        ));
    }
}
