//! Prepares the output of a pass to be run by the interpreter, in the machine's place.

use crate::judges::numeric::interface::Interface;
use crate::judges::numeric::intermediate::{Intermediate, Successor};
use crate::judges::numeric::subject::TestedFunction;
use crate::semantics::Unmodelled;
use crate::semantics::emulator::MachineProgram;
use crate::semantics::interpreter::{
    EffectSites, LoweredProgram, Setting, Windows, variable_addresses,
};

pub(in crate::judges::numeric) struct InterpretedCode {
    pub program: LoweredProgram,
    pub interface: Interface,
    pub windows: Windows,
}

impl InterpretedCode {
    /// The other arguments are those of the function that it was made from.
    pub(super) fn new(
        Successor { module, function, registers, is_lifted }: Successor,
        subject: &TestedFunction,
        (code, setting, windows): (&MachineProgram, Setting, &Windows),
    ) -> Result<Self, Unmodelled> {
        function.blocks.as_ref().map_err(|unreadable| Unmodelled::new(&unreadable.what))?;
        let intermediate = Some(Intermediate { registers, ..Intermediate::default() });
        let own = TestedFunction { module, function, intermediate, ..*subject };
        let interface = Interface::new(&own, code, setting.wave_size)?;
        if interface.is_kernel()
            && !is_lifted
            && function.parameters.len() != subject.function.parameters.len()
        {
            return Err(Unmodelled::new("a pass that changes a kernel's parameters"));
        }
        let windows = match is_lifted {
            true => Windows { local: 0..windows.local.end, shares: 1, ..windows.clone() },
            false => windows.clone(),
        };
        // A pass may add variables and functions.
        let mut addresses = variable_addresses(module);
        addresses.extend(setting.addresses.clone());
        let setting = Setting { addresses: &addresses, approximates_as_chip: true, ..setting };
        let program = LoweredProgram::lower(module, function, setting, &EffectSites::default())?;
        Ok(Self { program, interface, windows })
    }
}
