//! The function under test, with the chip, the wave size and the float mode that it runs under.

use rustc_hash::FxHashMap;

use super::intermediate::{Intermediate, PassRange};
use crate::isa::Chip;
use crate::isa::{FloatMode, Flushing};
use crate::languages::arguments::ToolArguments;
use crate::languages::assembly::Listing;
use crate::languages::ir::{Function, Module, Relaxation};
use crate::model::{Cell, Denormal, Pins, Selector};
use crate::semantics::Unmodelled;
use crate::semantics::emulator::Image;
use crate::support::text::static_regex;

/// It moves what a 32-bit pointer leads to.
const HIGH_ADDRESS_BITS: &str = "amdgpu-32bit-address-high-bits";

/// One function, and the code that was made of it.
#[derive(Clone, Copy)]
pub(super) struct TestedFunction<'a> {
    pub module: &'a Module,
    pub function: &'a Function,
    pub addresses: &'a FxHashMap<String, u64>,
    pub listing: &'a Listing,
    pub image: &'a Image,
    pub symbol: &'a str,
    pub config: &'a TargetConfig,
    pub llvm_major: u32,
    pub annotations: Annotations,
    pub pins: &'a Pins,
    /// `None` if the code is all that llc makes of it.
    pub intermediate: Option<Intermediate<'a>>,
}

/// What a module's text has that its syntax tree leaves out.
#[derive(Clone, Copy)]
pub(super) struct Annotations {
    /// Some pointer that is no parameter may be declared dereferenceable.
    pub vouches_for_pointers: bool,
}

impl Annotations {
    pub fn of(text: &str) -> Self {
        let vouches = static_regex!(
            r#"!dereferenceable|"dereferenceable"|dereferenceable\w*\(\d+\)[^%@\n]*@"#
        );
        Self { vouches_for_pointers: vouches.is_match(text) }
    }
}

/// All that the judge sees of a cell. Chips with one instruction set give equal configurations.
#[derive(Clone, Debug)]
pub(super) struct TargetConfig {
    chip: Result<Chip, Unmodelled>,
    features: Vec<String>,
    /// The values of llc's flags for [`Denormal::ATTRIBUTES`].
    denormal_flags: [Option<String>; 2],
    pub relaxation: Relaxation,
    pub selector: Selector,
    /// GlobalISel may have left any function to SelectionDAG.
    pub may_fall_back: bool,
    pub passes: PassRange,
    /// llc was told that the driver keeps the caches coherent.
    pub skips_invalidations: bool,
}

impl TargetConfig {
    /// llc's `arguments` count for more than the cell.
    pub fn new(cell: &Cell, arguments: &ToolArguments) -> Self {
        let cell = arguments.overriding(cell);
        let flag = |(name, of_cell)| arguments.value(name).or(of_cell).map(str::to_owned);
        Self {
            chip: chip_named(&cell.target.mcpu),
            features: cell.tuning.features().map(str::to_owned).collect(),
            denormal_flags: cell.denormal.attributes().map(flag),
            relaxation: Relaxation::of(arguments),
            selector: cell.selector,
            passes: PassRange::of(arguments),
            may_fall_back: cell.selector == Selector::Gisel
                && matches!(arguments.value("global-isel-abort"), Some("0" | "2")),
            skips_invalidations: arguments.has_any(&["amdgcn-skip-cache-invalidations"]),
        }
    }

    pub fn denormal_flags(&self) -> [Option<&str>; 2] {
        self.denormal_flags.each_ref().map(Option::as_deref)
    }
}

fn chip_named(mcpu: &str) -> Result<Chip, Unmodelled> {
    Chip::named(mcpu).ok_or_else(|| Unmodelled::new(format!("the chip `{mcpu}`")))
}

impl TestedFunction<'_> {
    pub(super) fn chip(&self) -> Result<Chip, Unmodelled> {
        let own = self.function.attributes.text("target-cpu").filter(|name| !name.is_empty());
        let chip = own.map_or_else(|| self.config.chip.clone(), chip_named)?;
        Ok(chip.configured(|feature| self.listing.switch(feature).or(self.switch(feature))))
    }

    pub(super) fn has_feature(&self, feature: &str) -> bool {
        self.switch(feature) == Some(true)
    }

    /// Whether the function or the cell turns a feature on or off, if it does either.
    fn switch(&self, feature: &str) -> Option<bool> {
        let features = self.function.attributes.text("target-features").unwrap_or_default();
        let mut all = features.split(',').chain(self.config.features.iter().map(String::as_str));
        let last = all.rfind(|written| written.get(1..) == Some(feature));
        last.map(|written| written.starts_with('+'))
    }

    /// Unless a kernel's descriptor says otherwise.
    pub(super) fn wave_size(&self, chip: Chip) -> u32 {
        if self.has_feature("wavefrontsize64") { 64 } else { chip.default_wave_size() }
    }
}

/// As in llc, each of the cell's flags applies only if the function lacks that attribute. A
/// function that is `dynamic` works in any mode, so also in the cell's.
pub(super) fn mode(function: &Function, flags: [Option<&str>; 2]) -> Result<FloatMode, Unmodelled> {
    let attributes = &function.attributes;
    if let Some(name) = ["denormal_fpenv", "naked"].into_iter().find(|name| attributes.has(name)) {
        return Err(Unmodelled::new(format!("the attribute `{name}`")));
    }
    if attributes.text(HIGH_ADDRESS_BITS).is_some_and(|bits| bits != "0") {
        return Err(Unmodelled::new(format!("the attribute `{HIGH_ADDRESS_BITS}`")));
    }
    let own = |name| attributes.text(name).filter(|value| !value.starts_with("dynamic"));
    let [of_all, of_f32] = [0, 1].map(|n| own(Denormal::ATTRIBUTES[n]).or(flags[n]));
    let flushing = |value| {
        Flushing::parse(value)
            .map_err(|word| Unmodelled::new(format!("the denormal mode `{word}`")))
    };
    let others = of_all.map_or(Ok(Flushing::NONE), flushing)?;
    let switch = |name| attributes.text(name).map(|value| value == "true");
    Ok(FloatMode {
        f32: of_f32.map_or(Ok(others), flushing)?,
        others,
        ieee_bit: switch("amdgpu-ieee").unwrap_or(!function.convention.is_shader()),
        clamps_nan: switch("amdgpu-dx10-clamp").unwrap_or(true),
    })
}
