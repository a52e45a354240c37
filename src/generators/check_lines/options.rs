//! The options of the update scripts, which a file states after `UTC_ARGS:`.

use regex::Regex;

use super::UpdateScript;
use super::filter::{FilterEffect, Filters};

/// What LLVM 22's scripts give a new file. Only `update_test_checks.py` has a use for versions.
pub(super) const FRESH_VERSION: u32 = 6;
const NEWEST_VERSION: u32 = 7;

#[derive(Clone, Debug, Default)]
pub(super) struct ScriptOptions {
    /// Of the toolchain, whose own script is followed where they differ.
    pub llvm_major: u32,
    pub version: u32,
    /// The program whose output is recorded, if it is not the script's usual one.
    pub tool: Option<String>,
    pub only_function: Option<String>,
    pub filters: Filters,
    pub omits_unused_prefixes: bool,
    /// All checks go to the end of the file, so that functions which a pass adds get some too.
    pub includes_generated_functions: bool,
    pub prints_fixed_stack: bool,
    pub ir: IrOptions,
}

#[derive(Clone, Debug, Default)]
pub(super) struct IrOptions {
    pub preserves_names: bool,
    pub scrubs_attributes: bool,
    pub checks_attributes: bool,
    pub checks_comments: bool,
    /// Goes before a name such as `%tmp1`, which `%1` would get as well.
    pub clash_prefix: String,
    /// If there are any, only the globals whose definitions match one are checked.
    pub chosen_globals: Vec<Regex>,
    checks_signature: bool,
    globals: Option<CheckedGlobals>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub(super) enum CheckedGlobals {
    None,
    /// The metadata and numbered globals that checked code refers to.
    Smart,
    All,
}

impl ScriptOptions {
    pub fn checks_signature(&self) -> bool {
        self.ir.checks_signature || self.version >= 2
    }

    pub fn checked_globals(&self) -> CheckedGlobals {
        let default = if self.version >= 4 { CheckedGlobals::Smart } else { CheckedGlobals::None };
        self.ir.globals.unwrap_or(default)
    }

    /// The error is the first option that is not implemented.
    pub fn apply(
        &mut self,
        script: UpdateScript,
        text: &str,
        place: ArgsLocation,
    ) -> Result<(), String> {
        let words = shlex::split(text).ok_or_else(|| text.trim().to_owned())?;
        for option in words.chunk_by(|_, next| !next.starts_with('-')) {
            let (name, attached) = option[0].split_once('=').unzip();
            let following = option[1..].iter().map(|value| value.trim_matches('"'));
            let values: Vec<_> = attached.into_iter().chain(following).collect();
            let name = name.unwrap_or(&option[0]);
            let is_applied = match (name, script, place) {
                (_, UpdateScript::Mir, ArgsLocation::Below) => None,
                ("--enable" | "--disable", _, ArgsLocation::Below) => Some(()),
                ("--include-generated-funcs", ..) | (_, _, ArgsLocation::Header) => {
                    self.set(script, name, &values)
                }
                _ => None,
            };
            is_applied.ok_or_else(|| option.join(" "))?;
        }
        Ok(())
    }

    fn set(&mut self, script: UpdateScript, name: &str, values: &[&str]) -> Option<()> {
        use UpdateScript::{Ir, Llc, Mir};
        match (name, values, script) {
            ("--version", [number], _) => {
                self.version = number.parse().ok().filter(|it| (1..=NEWEST_VERSION).contains(it))?
            }
            ("--function", [function], _) => self.only_function = Some((*function).to_owned()),
            ("--no-generate-body-for-unused-prefixes", [], _) => self.omits_unused_prefixes = true,
            ("--print-fixed-stack", [], Mir) => self.prints_fixed_stack = true,
            ("--include-generated-funcs", [], Llc | Ir) => self.includes_generated_functions = true,
            ("--tool", [tool], Llc | Ir) => self.tool = Some((*tool).to_owned()),
            ("--filter", [regex], Llc | Ir) => self.filters.add(regex, FilterEffect::Keep)?,
            ("--filter-out", [regex], Llc | Ir) => self.filters.add(regex, FilterEffect::Drop)?,
            ("--filter-out-after", [regex], Llc | Ir) => {
                self.filters.add(regex, FilterEffect::End)?
            }
            // These change nothing in AMDGPU assembly.
            ("--force-update", [], _)
            | ("--extra_scrub" | "--function-signature", [], Llc)
            | ("--default-march", ["amdgcn"], Llc) => {}
            (_, _, Ir) => self.ir.set(name, values)?,
            _ => return None,
        }
        Some(())
    }
}

impl IrOptions {
    fn set(&mut self, name: &str, values: &[&str]) -> Option<()> {
        match (name, values) {
            ("-p" | "--preserve-names", []) => self.preserves_names = true,
            ("--function-signature", []) => self.checks_signature = true,
            ("--scrub-attributes", []) => self.scrubs_attributes = true,
            ("--check-attributes", []) => self.checks_attributes = true,
            ("--check-inst-comments", []) => self.checks_comments = true,
            ("--check-globals", []) => self.globals = Some(CheckedGlobals::All),
            ("--check-globals", [which]) => self.globals = Some(which.parse().ok()?),
            ("--prefix-filecheck-ir-name", [prefix]) => self.clash_prefix = (*prefix).to_owned(),
            ("--global-value-regex", [_, ..]) => {
                let regexes = values.iter().map(|name| Regex::new(&format!("^[@!]{name} = ")).ok());
                self.chosen_globals = regexes.collect::<Option<_>>()?;
            }
            _ => return None,
        }
        Some(())
    }
}

/// Where `UTC_ARGS:` stands in the file.
#[derive(Clone, Copy)]
pub(super) enum ArgsLocation {
    Header,
    Below,
}
