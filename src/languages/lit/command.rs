//! What a command does, once `not` and `env` in front of it are understood.

use super::RunLine;
use super::paths::is_source;
use super::shell::{Command, Redirection, ShellWord};
use crate::languages::arguments::ToolArguments;
use crate::languages::filecheck::flags::FileCheckFlags;
use crate::model::PartialCell;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Not {
    /// `not`: the program has to fail, but not by crashing.
    Fail,
    /// `not --crash`.
    Crash,
}

pub(crate) struct ProgramCall<'c> {
    /// Outermost first.
    pub nots: Vec<Not>,
    /// `None` removes the variable.
    pub environment: Vec<(&'c str, Option<&'c str>)>,
    pub program: &'c str,
    pub arguments: &'c [ShellWord],
    pub redirections: &'c [Redirection],
}

impl<'c> ProgramCall<'c> {
    pub fn of(command: &'c Command) -> Self {
        let (mut nots, mut environment) = (Vec::new(), Vec::new());
        let mut words = &command.words[..];
        loop {
            let text = |index: usize| words.get(index).map(|word| word.text.as_str());
            let assignment = text(0)
                .and_then(|word| word.split_once('='))
                .filter(|(name, _)| !name.contains('/'));
            let consumed = match (text(0), text(1), text(2), assignment) {
                (Some("not"), Some("--crash"), Some(_), _) => {
                    nots.push(Not::Crash);
                    2
                }
                (Some("not" | "!"), Some(_), ..) => {
                    nots.push(Not::Fail);
                    1
                }
                (Some("env"), Some(next), ..) if next == "-u" || !next.starts_with('-') => 1,
                (Some("-u"), Some(name), Some(_), _) => {
                    environment.push((name, None));
                    2
                }
                (_, Some(_), _, Some((name, value))) => {
                    environment.push((name, Some(value)));
                    1
                }
                (program, ..) => {
                    let arguments = words.get(1..).unwrap_or_default();
                    return Self {
                        nots,
                        environment,
                        program: program.unwrap_or(":"),
                        arguments,
                        redirections: &command.redirections,
                    };
                }
            };
            words = &words[consumed..];
        }
    }

    pub fn argument_texts(&self) -> Vec<&'c str> {
        self.arguments.iter().map(|word| word.text.as_str()).collect()
    }

    /// Its arguments, as an LLVM tool reads them.
    pub fn llvm_arguments(&self) -> ToolArguments<'c> {
        ToolArguments::parse(self.argument_texts())
    }

    /// A program that has to come from the chosen toolchain.
    pub fn is_llvm_tool(&self) -> bool {
        const OTHERS: [&str; 9] = [
            "llc",
            "opt",
            "lli",
            "split-file",
            "yaml2obj",
            "obj2yaml",
            "dsymutil",
            "bugpoint",
            "verify-uselistorder",
        ];
        OTHERS.contains(&self.program) || self.program.starts_with("llvm-")
    }

    /// Whether it is one that LLVM releases ship and code generation tests use.
    pub fn is_known_llvm_tool(&self) -> bool {
        const NAMES: &str = "ar as bcanalyzer cat cgdata cxxfilt debuginfo-analyzer diff dis \
            dwarfdump dwp extract link lto lto2 mc mca nm objcopy objdump profdata readelf \
            readobj reduce remarkutil size split strings strip symbolizer";
        self.is_llvm_tool()
            && self
                .program
                .strip_prefix("llvm-")
                .is_none_or(|name| NAMES.split(' ').any(|known| known == name))
    }

    /// Whether it is given the test file itself, as an argument or as its input.
    pub fn reads_source(&self) -> bool {
        let is_input = |redirection: &Redirection| match redirection {
            Redirection::Read(file) => is_source(&file.text),
            _ => false,
        };
        self.arguments.iter().any(|word| is_source(&word.text))
            || self.redirections.iter().any(is_input)
    }

    /// Its flags, if it is FileCheck.
    pub fn filecheck_flags(&self) -> Option<FileCheckFlags> {
        (self.program == "FileCheck").then(|| FileCheckFlags::parse(self.argument_texts()))?.ok()
    }

    /// Its flags, if it is FileCheck and takes its directives from the test file.
    pub fn filecheck_on_source(&self) -> Option<FileCheckFlags> {
        let flags = self.filecheck_flags()?;
        is_source(flags.check_file.as_ref()?.to_str()?).then_some(flags)
    }
}

impl RunLine {
    pub fn calls(&self) -> impl Iterator<Item = ProgramCall<'_>> {
        self.commands.commands().map(ProgramCall::of)
    }

    /// The cell that the line compiles for, if it runs llc or names a chip.
    pub fn cell(&self) -> Option<PartialCell> {
        let tools: Vec<_> = self.calls().filter(ProgramCall::is_llvm_tool).collect();
        let chip = tools.iter().find_map(|call| call.llvm_arguments().cell().target);
        match tools.iter().find(|call| call.program == "llc") {
            Some(llc) => {
                let cell = llc.llvm_arguments().cell();
                Some(PartialCell { target: cell.target.or(chip), ..cell })
            }
            None => chip.is_some().then(|| PartialCell { target: chip, ..PartialCell::default() }),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::languages::lit::{Features, Script};

    fn line(command: &str) -> RunLine {
        let file = format!("RUN: {command}");
        Script::parse(file.as_bytes(), &Features::default()).unwrap().run_lines.remove(0)
    }

    #[test]
    fn not_and_env_are_peeled_off() {
        let line = line("not env A=b -u C not --crash llc -O0");
        let call = line.calls().next().unwrap();
        assert_eq!((call.program, call.nots), ("llc", vec![Not::Fail, Not::Crash]));
        assert_eq!(call.environment, [("A", Some("b")), ("C", None)]);
    }

    #[test]
    fn the_cell_is_llcs_and_the_chip_may_come_from_another_tool() {
        let cell = |command| line(command).cell().map(|cell| cell.to_string());
        assert_eq!(cell("opt -mcpu=fiji %s | llc -global-isel").unwrap(), "fiji/ieee/gisel");
        assert_eq!(cell("llvm-mc -mcpu=fiji %s").unwrap(), "fiji");
        assert_eq!(cell("grep -mcpu=fiji %s"), None);
    }
}
