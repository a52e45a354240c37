//! One launch of a kernel on a user's data: its values, its own faults, and the compiler's.
//!
//! | Step                                                            | In              |
//! |-----------------------------------------------------------------|-----------------|
//! | Find out what the kernel's parameters take                      | [`signature`]   |
//! | Put the user's arguments into device memory                     | [`arguments`]   |
//! | Prepare the IR for the sanitizer                                | [`instrument`]  |
//! | Run workgroups side by side, and commit them in order           | [`grid`]        |
//! | Run one: the sanitizer, the machine, and the judge if need be   | [`with_ir`]     |
//! | Or the machine alone                                            | [`without_ir`]  |
//! | Find races between workgroups                                   | [`ledger`]      |
//! | Name variables, lines and work-items                            | [`describe`]    |
//!
//! [`diagnosis`] uses all this on the [`suspects`], which the search had to discard.

mod arguments;
mod describe;
mod diagnosis;
mod grid;
mod instrument;
mod ledger;
mod signature;
mod suspects;
mod with_ir;
mod without_ir;

pub(crate) use arguments::{BadArgument, HostBuffer};
pub(super) use diagnosis::diagnose;
pub(crate) use diagnosis::{SpelledLaunch, SuspectedFault};
pub(crate) use grid::{FinishedLaunch, GridOptions};
pub(super) use suspects::Suspects;
pub(crate) use without_ir::launch_code;

use super::Judge;
use super::pair::{Pair, wrong_wave_size};
use crate::languages::assembly::Emitted;
use crate::languages::source::Source;
use crate::model::{Outcome, Pins, UserLaunch};
use crate::semantics::Unmodelled;
use crate::semantics::interpreter::{HostSetting, IrForm, Leniency};
use instrument::SanitizedKernel;

/// Why a launch cannot start.
#[derive(Debug, thiserror::Error)]
pub(crate) enum LaunchError {
    #[error(transparent)]
    Argument(#[from] BadArgument),
    #[error(transparent)]
    Unmodelled(#[from] Unmodelled),
}

/// A kernel whose arguments are in place, so that they can be looked at before it runs.
pub(crate) trait ReadyLaunch {
    fn buffers(&self) -> &[HostBuffer];

    fn run(self: Box<Self>, options: &GridOptions) -> FinishedLaunch;
}

impl Judge<'_> {
    /// `unoptimised` is the same source before any pass. `pins` has the launch's sizes.
    pub fn prepare_launch<'s>(
        &'s mut self,
        (kernel, emitted): (&str, &'s Emitted),
        unoptimised: Option<&Source>,
        pins: &'s Pins,
        launch: &mut UserLaunch,
    ) -> Result<Box<dyn ReadyLaunch + 's>, LaunchError> {
        let (source, refused) = (self.source, self.with_refusals(Outcome::Pass, kernel, emitted));
        let mut pair = Pair::new(self.subject(kernel, emitted, pins)?)?;
        let dynamic_lds = launch.dynamic_lds;
        pair.setting.host = Some(HostSetting { dynamic_lds, sanitized: None });
        pair.program = pair.lenient(Leniency::empty())?;
        let as_written =
            unoptimised.map(|it| SanitizedKernel::new(&pair, it, IrForm::AsWritten, dynamic_lds));
        let (sanitized, omission) = match as_written {
            Some(Ok(sanitized)) => (sanitized, None),
            failed => (
                SanitizedKernel::new(&pair, source, IrForm::Optimised, dynamic_lds)?,
                failed.and_then(Result::err),
            ),
        };
        let bound = with_ir::bind(&pair, &sanitized, launch)?;
        pair.windows = bound.windows.clone();
        let wrong_code = wrong_wave_size(&pair).or(pair.interface.faults().first().cloned());
        let mut ready = with_ir::LaunchWithIr { pair, sanitized, bound, known: Default::default() };
        ready.known.wrong_code = wrong_code.or(refused.wrong_value().cloned());
        ready.known.not_checked.extend(omission.map(|reason| {
            format!("Faults were looked for only after the optimiser, since {reason}.")
        }));
        Ok(Box::new(ready))
    }
}
