//! Which bytes of local memory each side uses, while they do not yet agree on where anything lies.

use std::collections::BTreeSet;

use super::Trial;
use crate::judges::numeric::generate::InputGenerator;
use crate::judges::numeric::input::Input;
use crate::semantics::emulator::{AccessWatcher, MachineFault, Stop, WatchedAccess};
use crate::semantics::footprint::ReportedAccess;
use crate::semantics::interpreter::{OutputPlace, Permitted, Strategy};
use crate::semantics::memory::{Address, Space};

/// The offsets that any workgroup of one run has used.
#[derive(Default)]
pub(in crate::judges::numeric) struct LocalUse {
    pub read: BTreeSet<u64>,
    pub written: BTreeSet<u64>,
}

fn local_bytes(address: Address, size: usize) -> impl Iterator<Item = u64> {
    let is_local = matches!(address.space(), Space::Local { .. });
    (address.offset..).take(if is_local { size } else { 0 })
}

impl AccessWatcher for LocalUse {
    fn access(&mut self, access: WatchedAccess) {
        let is_load = matches!(access.kind, ReportedAccess::Read | ReportedAccess::AtomicRead);
        let bytes = if is_load { &mut self.read } else { &mut self.written };
        bytes.extend(local_bytes(access.address, access.size.into()));
    }

    fn pass_barrier(&mut self) {}

    fn fault(&mut self, _: MachineFault, _: usize, _: u32) {}
}

impl Trial<'_> {
    /// That of the IR and that of the code, or `None` if the input is discarded. Local memory holds
    /// only zeros, so that both take the same path wherever they look.
    pub fn local_uses(
        &mut self,
        input: &mut Input,
        generator: &mut InputGenerator,
    ) -> Result<Option<[LocalUse; 2]>, Stop> {
        let is_local = |address: Address| matches!(address.space(), Space::Local { .. });
        self.dropped.clear();
        let _ = self.interpret_first(input, Some(generator), Strategy::default());
        let local = input.cells.iter_mut().filter(|cell| cell.address.is_some_and(is_local));
        local.for_each(|cell| cell.set(0));
        if self.interpret_first(input, None, Strategy::default()).is_err() {
            return Ok(None);
        }
        let [mut of_ir, mut of_code] = <[LocalUse; 2]>::default();
        for cell in self.read.iter().map(|&index| &input.cells[index as usize]) {
            of_ir
                .read
                .extend(cell.address.into_iter().flat_map(|it| local_bytes(it, cell.kind.bytes())));
        }
        for output in self.interpreter.outputs() {
            if let OutputPlace::Memory(address) = output.place
                && !matches!(output.permitted, Permitted::Anything)
            {
                of_ir.written.extend(local_bytes(address, output.kind.bytes()));
            }
        }
        if !of_ir.read.is_empty() {
            let zeros = vec![0; self.pair.interface.chip.lds_bytes() as usize];
            let all = 0..input.launch.workgroups();
            for workgroup in all.filter(|&it| input.caller.is_none_or(|wave| wave.workgroup == it))
            {
                self.initial.preset(Address::new(Space::Local { workgroup }, 0), &zeros);
            }
        }
        self.checks_rules = true;
        self.emulate_watched(input, Some(&mut of_code))?;
        Ok(Some([of_ir, of_code]))
    }
}
