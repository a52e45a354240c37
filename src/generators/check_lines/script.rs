//! Which of LLVM's update scripts are implemented.

use crate::languages::assembly::Language;

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
pub(crate) enum UpdateScript {
    #[strum(to_string = "update_llc_test_checks.py")]
    Llc,
    #[strum(to_string = "update_mir_test_checks.py")]
    Mir,
    #[strum(to_string = "update_test_checks.py")]
    Ir,
}

impl UpdateScript {
    /// `None` for IR.
    pub fn machine_language(self) -> Option<Language> {
        match self {
            Self::Llc => Some(Language::Assembly),
            Self::Mir => Some(Language::Mir),
            Self::Ir => None,
        }
    }
}
