//! Which of a function's pointer arguments may point into one buffer, and which do.

use itertools::Itertools;

use super::Pair;
use super::call_graph::reachable;
use crate::judges::numeric::input::Input;
use crate::languages::ir::{Attributes, Passing, Type};
use crate::semantics::interpreter::{AddressSpace, Window};
use crate::semantics::memory::{Address, Space};

/// What an input gives for one pointer of the parameters, in its first lane.
#[derive(Clone, Copy)]
pub(in crate::judges::numeric) struct PointerArgument {
    pub scalar: usize,
    pub address: Address,
    pub window: Window,
}

impl Pair<'_> {
    pub fn attributes_of(&self, scalar: usize) -> &Attributes {
        &self.subject.function.parameters[self.interface.scalars[scalar].parameter].attributes
    }

    pub fn pointer_arguments(
        &self,
        input: &Input,
    ) -> impl Iterator<Item = PointerArgument> + Clone {
        let lane = input.caller.map_or(0, |wave| wave.exec.trailing_zeros() as usize);
        self.interface.scalars.iter().enumerate().filter_map(move |(scalar, it)| {
            let (space, bits) = (it.kind.space()?, input.argument(scalar, lane) as u64);
            let address = match space {
                AddressSpace::Resource => return None,
                AddressSpace::Local => Address::new(Space::Local { workgroup: 0 }, bits),
                AddressSpace::Private => Address::new(Space::Private { work_item: 0 }, bits),
                _ => Address::flat(bits, 0, 0),
            };
            Some(PointerArgument { scalar, address, window: self.windows.of(address)? })
        })
    }

    pub fn has_aliases(&self, input: &Input) -> bool {
        self.program.survey.makes_promises
            && self.pointer_arguments(input).array_combinations().any(|[a, b]| a.window == b.window)
    }

    /// Whether the IR, and the user's pins, let another argument point into this one's buffer.
    pub fn may_alias(&self, scalar: usize) -> bool {
        let (it, attributes) = (&self.interface.scalars[scalar], self.attributes_of(scalar));
        let ty = &self.subject.function.parameters[it.parameter].ty;
        matches!(ty, Type::Pointer(0 | 1 | 3 | 5))
            && it.fixed.is_none()
            && self.pinned[scalar].is_none()
            && !attributes.has("noalias")
            && attributes.passed(Passing::SRet).is_none()
    }

    pub fn has_aliasing_pointers(&self) -> bool {
        let pointers = (0..self.interface.scalars.len()).filter(|&it| self.may_alias(it));
        pointers.count() > 1 && self.program.survey.touches_memory
    }

    /// No run checks what a callee's `noalias` promises, nor the metadata of a `memcpy`.
    pub fn has_unchecked_promises(&self) -> bool {
        let (functions, survey) =
            (reachable(self.subject.module, self.subject.function), &self.program.survey);
        let callees = functions[1..].iter().filter(|function| function.place.is_some());
        callees.flat_map(|function| &function.parameters).any(|it| it.attributes.has("noalias"))
            || (survey.moves_blocks && survey.makes_promises)
    }
}
