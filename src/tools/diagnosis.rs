//! Classifies what a failed tool printed. No other code reads a compiler's error messages.

use super::process::ProcessOutput;
use crate::model::{Diagnosis, Exit, ToolFailure};
use crate::support::text::{join, lossy, static_regex};

const MAX_REASON_CHARS: usize = 400;

pub(super) fn classify(tool: &str, exit: &Exit, diagnostics: &str) -> ToolFailure {
    let running = static_regex!(r#"Running pass ['"](.+)['"] on function ['"]@?(.+)['"]"#);
    let running = running.captures(diagnostics);
    let blamed = || static_regex!(r"in function:? ([\w.$-]+)").captures(diagnostics);
    // Within a pass, the verifier blames what llc itself has made of the input.
    let rejection =
        verifier_messages(diagnostics).filter(|_| !diagnostics.contains("Running pass"));
    let diagnosis = Box::new(Diagnosis {
        tool: tool.to_owned(),
        exit: exit.clone(),
        reason: (rejection.as_deref().or(reason(diagnostics)))
            .or((*exit == Exit::OUT_OF_CPU_TIME).then_some("it used up its CPU time"))
            .map(|line| line.trim().chars().take(MAX_REASON_CHARS).collect()),
        pass: running.as_ref().map(|found| found[1].to_owned()),
        function: running
            .map(|found| found[2].to_owned())
            .or_else(|| Some(blamed()?[1].to_owned())),
    });
    match (exit, &diagnosis.reason) {
        (Exit::TimedOut(_), _) => ToolFailure::Timeout(diagnosis),
        (&Exit::OUT_OF_CPU_TIME, _) => {
            let pass = diagnosis.pass.as_deref().unwrap_or("a pass");
            ToolFailure::Crash { signature: format!("{tool} does not finish {pass}"), diagnosis }
        }
        (_, Some(reason)) if rejection.is_some() || blames_input(reason) => {
            ToolFailure::Refusal(diagnosis)
        }
        (_, Some(reason)) => ToolFailure::Crash { signature: signature(reason), diagnosis },
        (_, None) => ToolFailure::Crash { signature: format!("{tool} {exit}"), diagnosis },
    }
}

/// They come before the error, which says only that the module is broken.
fn verifier_messages(diagnostics: &str) -> Option<String> {
    let error =
        static_regex!("(?m)^.*(module cannot be verified|module is broken|Broken module found)");
    let words = diagnostics[..error.find(diagnostics)?.start()].trim();
    Some(format!("the IR is not valid: {words}"))
}

/// The first line that looks like an error, or else the first that says anything.
fn reason(diagnostics: &str) -> Option<&str> {
    let error = static_regex!(r"(?i)\berror:|Assertion .* failed|UNREACHABLE|\*\*\* Bad");
    let is_informative =
        |line: &&str| !line.trim().is_empty() && !line.starts_with("PLEASE submit");
    let first_error = diagnostics.lines().find(|line| error.is_match(line));
    let reason = first_error.or_else(|| diagnostics.lines().find(is_informative));
    reason.filter(|line| !line.starts_with("Stack dump"))
}

/// The IR parser puts the place before `error:`, and the MIR parser after it. The back end's own
/// errors have that second form too, but go on to name a function.
fn blames_input(reason: &str) -> bool {
    let of_ir_or_flags = static_regex!(r":[0-9]+:[0-9]+: error: |Unknown command line argument");
    let of_mir = static_regex!(r"^error: .*:[1-9][0-9]*:[0-9]+: ");
    of_ir_or_flags.is_match(reason) || (of_mir.is_match(reason) && !reason.contains("in function"))
}

fn signature(reason: &str) -> String {
    let incidental = static_regex!(
        r"(?x)
          \(in\ function:?\ .* | in\ function\ \S+\ .*\):   # the function's name and type
        | %[0-9]+\S*(\ x\ \S+)? | %ir\.\S+ | \bt[0-9]+\b     # virtual registers and DAG nodes
        | \b(nnan|ninf|nsz|contract|nuw|nsw|exact)\b        # an instruction's flags
        | 0x[0-9a-f]+ | <stdin>:[0-9:]+                     # addresses and places"
    );
    join(incidental.replace_all(reason, "").split_whitespace(), " ")
}

/// The chip that a tool did not know. It only warns of that, and compiles generic code.
pub(super) fn unknown_chip(diagnostics: &[u8]) -> Option<String> {
    let warning = static_regex!(r"'(\S+)' is not a recognized processor");
    Some(warning.captures(&lossy(diagnostics))?[1].to_owned())
}

/// For each part of ROCm that clang did not find, the flag with which it does not look for it.
pub(super) fn flags_to_do_without_rocm(diagnostics: &str) -> Vec<&'static str> {
    let parts = [("ROCm device library", "-nogpulib"), ("HIP runtime", "-nogpuinc")];
    let is_lacking = |part: &str| diagnostics.contains(&format!("cannot find {part}"));
    parts.into_iter().filter(|(part, _)| is_lacking(part)).map(|(_, flag)| flag).collect()
}

impl ProcessOutput {
    /// The standard output of a tool that has to succeed.
    pub fn into_text(self, tool: &str) -> Result<String, ToolFailure> {
        if self.exit != Exit::SUCCESS {
            return Err(classify(tool, &self.exit, &lossy(&self.stderr)));
        }
        Ok(String::from_utf8(self.stdout).unwrap_or_else(|error| lossy(error.as_bytes())))
    }

    /// Whether the input alone led to it. A fatal error is LLVM's own verdict on the input; a kill,
    /// a timeout or a lack of memory is not.
    pub(super) fn would_happen_again(&self) -> bool {
        let diagnostics = || lossy(&[&self.stdout[..], &self.stderr].concat());
        let of_machine = static_regex!("out of memory|Allocation failed|bad_alloc|IO failure");
        match self.exit {
            Exit::SUCCESS => true,
            Exit::Code(1) => !of_machine.is_match(&diagnostics()),
            Exit::Signal(signal) if signal == rustix::process::Signal::ABORT.as_raw() => {
                diagnostics().contains("LLVM ERROR: ") && !of_machine.is_match(&diagnostics())
            }
            _ => false,
        }
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[test]
    fn an_input_that_cannot_be_read_is_a_refusal() {
        for (stderr, is_refusal) in [
            ("llc: error: llc: <stdin>:4:13: error: use of undefined value '%x'", true),
            ("llc: Unknown command line argument '-x'.", true),
            ("error: <stdin>:7:5: unknown machine instruction name 'G_X'", true),
            ("error: <unknown>:0:0: in function f void (): unsupported call", false),
            ("LLVM ERROR: Cannot select: t5: f32 = fma", false),
        ] {
            let tool_failure = classify("llc", &Exit::Code(1), stderr);
            assert_eq!(matches!(tool_failure, ToolFailure::Refusal(_)), is_refusal, "{stderr}");
        }
    }

    #[test]
    fn a_crash_has_a_signature_a_pass_and_a_function() {
        let stderr = "LLVM ERROR: cannot select: %5:vgpr(s16) = G_TRUNC %4 (in function: f)\n\
                      Stack dump:\n2.\tRunning pass 'InstructionSelect' on function '@f'";
        let ToolFailure::Crash { diagnosis, signature } = classify("llc", &Exit::Signal(6), stderr)
        else {
            panic!("it is a crash");
        };
        assert_eq!(signature, "LLVM ERROR: cannot select: = G_TRUNC");
        assert_eq!(diagnosis.pass.as_deref(), Some("InstructionSelect"));
        assert_eq!(diagnosis.function.as_deref(), Some("f"));
    }

    #[test]
    fn only_what_follows_from_the_input_would_happen_again() {
        for (exit, stderr, is_repeatable) in [
            (Exit::Code(1), "error: expected type", true),
            (Exit::Signal(6), "LLVM ERROR: cannot select", true),
            (Exit::Signal(6), "LLVM ERROR: out of memory", false),
            (Exit::Signal(6), "PLEASE submit a bug report", false),
            (Exit::Signal(9), "LLVM ERROR: cannot select", false),
            (Exit::Code(127), "error while loading shared libraries", false),
            (Exit::TimedOut(Duration::from_secs(1)), "", false),
        ] {
            let output = ProcessOutput { stderr: stderr.into(), ..ProcessOutput::silent(exit) };
            assert_eq!(output.would_happen_again(), is_repeatable, "{output:?}");
        }
    }
}
