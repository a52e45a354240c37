//! Where the pointers that a launch is given may point.
//!
//! Nobody says how large a kernel's buffers are. So each such pointer gets a window of addresses to
//! itself, all of which count as its buffer. Two pointers alias if they are put into one window.
//!
//! | Global addresses | Hold |
//! |---|---|
//! | 2²⁴ to 2³² | Windows for 32-bit constant pointers |
//! | From 2³² | The dispatch, the code and the module's variables |
//! | 2³⁶ to 2⁴⁷ | Windows of 16 GiB, so that a 32-bit index of either sign stays inside |

use std::ops::Range;

use crate::semantics::launch::RUNTIME_ADDRESSES;
use crate::semantics::memory::{Address, Space};

const LOW_SHIFT: u32 = 24;
const GLOBAL_SHIFT: u32 = 34;
const LOW_WINDOWS: Range<u64> = 1..1 << (32 - LOW_SHIFT);
const GLOBAL_WINDOWS: Range<u64> = 4..1 << (47 - GLOBAL_SHIFT);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Window {
    Global(u16),
    Low(u16),
    Local(u16),
    Private(u16),
    /// The dispatch packet, the queue and the kernel's arguments, which nobody may write.
    Dispatch,
    /// `byval` arguments, which the caller never looks at again.
    StackArguments,
}

#[derive(Clone, Debug)]
pub(crate) struct Windows {
    /// The local memory that the compiler has not taken.
    pub local: Range<u64>,
    /// Private memory outside the function's frame.
    pub private: Range<u64>,
    pub stack_arguments: Range<u64>,
    /// Into how many windows each of those first two is split.
    pub shares: u16,
    /// In a launch that the user describes, the addresses of each buffer. There are no others.
    pub buffers: Option<Vec<(Window, Range<u64>)>>,
    /// The local memory of variables whose places are known, so that their contents are compared.
    pub variables: Vec<Range<u64>>,
    /// The lowest private addresses, if the IR names some as constants and no frame lies there.
    pub absolute: Range<u64>,
    /// What is stored through a descriptor of zeros is compared, though it goes nowhere.
    pub keeps_null_stores: bool,
}

fn numbered(number: u16, shift: u32, all: Range<u64>) -> Range<u64> {
    let index = all.start + u64::from(number) % (all.end - all.start);
    index << shift..(index + 1) << shift
}

impl Windows {
    /// With none in local or private memory.
    pub fn only_global() -> Self {
        let [local, private, stack_arguments, absolute] = [const { 0..0 }; 4];
        Self {
            local,
            private,
            stack_arguments,
            shares: 1,
            buffers: None,
            variables: Vec::new(),
            absolute,
            keeps_null_stores: false,
        }
    }

    pub fn of_buffers(buffers: Vec<(Window, Range<u64>)>) -> Self {
        Self { buffers: Some(buffers), ..Self::only_global() }
    }

    /// Where a user's buffer starts. It is aligned as `hipMalloc` promises, and no further.
    pub fn buffer_address(number: u16) -> u64 {
        let window = numbered(number, GLOBAL_SHIFT, GLOBAL_WINDOWS);
        window.start.midpoint(window.end) + 256
    }

    #[inline(always)]
    pub fn of(&self, address: Address) -> Option<Window> {
        let (space, offset) = (address.space(), address.offset);
        let numbered = |shift: u32, all: Range<u64>| {
            all.contains(&(offset >> shift)).then(|| ((offset >> shift) - all.start) as u16)
        };
        let share = |area: &Range<u64>| {
            let number = offset.checked_sub(area.start)?.checked_div(self.share_size(area))?;
            (number < self.shares.into()).then_some(number as u16)
        };
        match space {
            Space::Global if RUNTIME_ADDRESSES.contains(&offset) => Some(Window::Dispatch),
            _ if let Some(buffers) = &self.buffers => {
                let is_in_space = |window: &Window| match window {
                    Window::Local(_) => matches!(space, Space::Local { .. }),
                    _ => space == Space::Global,
                };
                let mut all = buffers.iter();
                all.find(|(window, own)| own.contains(&offset) && is_in_space(window))
                    .map(|it| it.0)
            }
            Space::Global if offset >> 32 == 0 => numbered(LOW_SHIFT, LOW_WINDOWS).map(Window::Low),
            Space::Global => numbered(GLOBAL_SHIFT, GLOBAL_WINDOWS).map(Window::Global),
            Space::Local { .. } => share(&self.local).map(Window::Local),
            Space::Private { .. } if self.stack_arguments.contains(&offset) => {
                Some(Window::StackArguments)
            }
            Space::Private { .. } => share(&self.private).map(Window::Private),
        }
    }

    /// Its addresses. Numbers beyond the last window start again at the first.
    pub fn extent(&self, window: Window) -> Range<u64> {
        if let Some((_, own)) = self.buffers.iter().flatten().find(|it| it.0 == window) {
            return own.clone();
        }
        let share = |number: u16, area: &Range<u64>| {
            let start = area.start + u64::from(number % self.shares) * self.share_size(area);
            start..start + self.share_size(area)
        };
        match window {
            Window::Global(number) => numbered(number, GLOBAL_SHIFT, GLOBAL_WINDOWS),
            Window::Low(number) => numbered(number, LOW_SHIFT, LOW_WINDOWS),
            Window::Local(number) => share(number, &self.local),
            Window::Private(number) => share(number, &self.private),
            Window::Dispatch => RUNTIME_ADDRESSES,
            Window::StackArguments => self.stack_arguments.clone(),
        }
    }

    /// That of the buffer which an address lies in, or has most likely strayed from.
    pub fn nearest(&self, address: Address) -> Option<Window> {
        let is_near = |start: u64| start >> GLOBAL_SHIFT == address.offset >> GLOBAL_SHIFT;
        let mut buffers = self.buffers.iter().flatten();
        let near = buffers.find(|it| matches!(it.0, Window::Global(_)) && is_near(it.1.start));
        near.map(|it| it.0).or_else(|| self.of(address))
    }

    fn share_size(&self, area: &Range<u64>) -> u64 {
        (area.end.saturating_sub(area.start) / u64::from(self.shares)) & !255
    }

    /// Whether anyone can see afterwards what was written there.
    pub fn is_observable(&self, address: Address) -> bool {
        let is_named = match address.space() {
            Space::Global => true,
            Space::Local { .. } => self.variables.iter().any(|it| it.contains(&address.offset)),
            Space::Private { .. } => self.absolute.contains(&address.offset),
        };
        is_named || self.of(address).is_some_and(|window| window != Window::StackArguments)
    }

    /// The same for any of the 64 bytes from there on. Only a variable can lie between their ends.
    pub fn may_be_observable(&self, line: Address) -> bool {
        self.is_observable(line) || self.is_observable(line.plus(63)) || !self.variables.is_empty()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_window_holds_exactly_its_extent() {
        let windows = Windows { local: 512..65536, shares: 3, ..Windows::only_global() };
        let local = Space::Local { workgroup: 0 };
        for (window, space) in [
            (Window::Global(5), Space::Global),
            (Window::Low(0), Space::Global),
            (Window::Local(2), local),
        ] {
            let Range { start, end } = windows.extent(window);
            let is_inside = |offset| windows.of(Address::new(space, offset)) == Some(window);
            assert_eq!([start - 1, start, end - 1, end].map(is_inside), [false, true, true, false]);
        }
    }
}
