//! How a tool ended, and why it gave no code to judge.

use std::fmt;
use std::time::Duration;

/// For each stream of a tool. LLVM's largest tests print under 20 MB.
pub(crate) const MAX_OUTPUT_BYTES: u64 = 128 << 20;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum Exit {
    #[error("exited with code {0}")]
    Code(i32),
    #[error("was killed by signal {0}")]
    Signal(i32),
    #[error("did not finish within {} s", .0.as_secs_f64())]
    TimedOut(Duration),
    #[error("wrote more than the limit of {} MiB", MAX_OUTPUT_BYTES >> 20)]
    Flooded,
    #[error("could not be run: {0}")]
    NotRun(String),
}

impl Exit {
    pub const SUCCESS: Self = Self::Code(0);
    pub const OUT_OF_CPU_TIME: Self = Self::Signal(rustix::process::Signal::XCPU.as_raw());
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum ToolFailure {
    #[error("{diagnosis}")]
    Crash {
        diagnosis: Box<Diagnosis>,
        /// The reason without what changes from one function or reduction to the next.
        signature: String,
    },
    /// The tool cannot read its input or its flags, which says nothing about the code it generates.
    #[error("{0}")]
    Refusal(Box<Diagnosis>),
    #[error("{0}")]
    Timeout(Box<Diagnosis>),
    #[error(transparent)]
    BadOutput(#[from] BadOutput),
}

impl ToolFailure {
    /// `None` if the tool claimed success.
    pub fn diagnosis(&self) -> Option<&Diagnosis> {
        match self {
            Self::Crash { diagnosis, .. } | Self::Refusal(diagnosis) | Self::Timeout(diagnosis) => {
                Some(diagnosis)
            }
            Self::BadOutput(_) => None,
        }
    }

    pub fn blamed_function(&self) -> Option<&str> {
        self.diagnosis()?.function.as_deref()
    }

    pub fn is_runaway(&self) -> bool {
        self.diagnosis().is_some_and(|diagnosis| diagnosis.exit == Exit::OUT_OF_CPU_TIME)
    }
}

/// What a tool that failed said about it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Diagnosis {
    pub tool: String,
    pub exit: Exit,
    /// The most telling line of its standard error.
    pub reason: Option<String>,
    /// The pass that LLVM was running.
    pub pass: Option<String>,
    /// The function that LLVM was working on.
    pub function: Option<String>,
}

impl fmt::Display for Diagnosis {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} {}", self.tool, self.exit)?;
        if let Some(reason) = &self.reason {
            write!(f, ": {reason}")?;
        }
        if let Some(pass) = &self.pass {
            write!(f, "\nin the pass '{pass}'")?;
        }
        Ok(())
    }
}

/// llc exits with 0, but its output is not what it should be.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum BadOutput {
    #[error("llc succeeded, but printed nothing")]
    Empty,
    #[error("llc printed no function")]
    NoFunction,
    #[error("llc's output has no function `{0}`")]
    Lacks(String),
    #[error("llc's output stops in the middle of `{0}`")]
    StopsIn(String),
    /// MIR for an update script that records assembly, or the reverse.
    #[error("this RUN line's output is not what {script} is for")]
    OtherLanguage { script: String },
}
