//! What a listing says about its runtime and its functions, before anything is evaluated.

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Abi {
    #[default]
    Bare,
    Hsa,
    Pal,
    Mesa,
}

impl Abi {
    pub fn of_target(target: &str) -> Self {
        match target.split('-').nth(2) {
            Some("amdhsa") => Self::Hsa,
            Some("amdpal") => Self::Pal,
            Some("mesa3d") => Self::Mesa,
            _ => Self::Bare,
        }
    }
}

pub(super) type DeclaredSettings = Vec<(Box<str>, Box<str>)>;

/// The text about one function, not yet evaluated.
#[derive(Default)]
pub struct Declarations {
    pub hsa: DeclaredSettings,
    pub kernel_code: DeclaredSettings,
    /// Registers and their values in turn.
    pub config: Vec<Box<str>>,
    pub remarks: DeclaredSettings,
}
