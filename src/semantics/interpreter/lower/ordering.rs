//! What fences, barriers, atomics and volatile accesses order. None of it changes a value.

use super::{Body, Lowered};
use crate::isa::Feature;
use crate::isa::memory_model::{AccessKind, MemoryScope};
use crate::languages::ir::{Atomic, AtomicOrdering, MemoryHints, ScopeLevel};
use crate::semantics::Unmodelled;
use crate::semantics::history::{Access, BarrierHalf, MemoryOrder};
use crate::semantics::interpreter::program::{BlockStep, Op, Primitive};

impl Body<'_, '_> {
    /// `None` for `unordered`, which asks nothing of the code.
    pub fn memory_order(&mut self, atomic: &Atomic) -> Lowered<Option<MemoryOrder>> {
        let scope = match &atomic.scope.level {
            ScopeLevel::System => MemoryScope::System,
            ScopeLevel::Cluster if self.builder.setting.chip.has(Feature::Clusters) => {
                MemoryScope::Cluster
            }
            // AMDGPUUsage, "Memory Scopes": a chip without clusters takes one for the agent.
            ScopeLevel::Agent | ScopeLevel::Cluster => MemoryScope::Agent,
            ScopeLevel::Workgroup => MemoryScope::Workgroup,
            ScopeLevel::Wavefront | ScopeLevel::SingleThread => MemoryScope::Wavefront,
            ScopeLevel::Other(name) => return Err(Unmodelled::new(format!("the scope `{name}`"))),
        };
        let either = |holds: fn(AtomicOrdering) -> bool| {
            holds(atomic.ordering) || atomic.failure_ordering.is_some_and(holds)
        };
        let order = MemoryOrder {
            scope,
            acquires: either(AtomicOrdering::acquires),
            releases: either(AtomicOrdering::releases),
            is_sequential: either(|it| it == AtomicOrdering::SeqCst),
            crosses_spaces: !atomic.scope.is_one_address_space,
            leaves_caches: self.hints.is_some_and(MemoryHints::leaves_caches),
            ..MemoryOrder::RELAXED
        };
        self.builder.survey().publishes |= order.releases && scope > MemoryScope::Workgroup;
        Ok((atomic.ordering != AtomicOrdering::Unordered).then_some(order))
    }

    pub fn fence(&mut self, atomic: &Atomic) -> Lowered<()> {
        let [orders_global, orders_local] =
            ["global", "local"].map(|space| self.hints.is_none_or(|hints| hints.orders(space)));
        if let Some(order) = self.memory_order(atomic)? {
            self.builder.survey().orders_memory = true;
            self.perform(
                Primitive::Fence(MemoryOrder { orders_global, orders_local, ..order }),
                &[],
            );
        }
        Ok(())
    }

    pub fn barrier(&mut self, half: BarrierHalf) {
        if half == BarrierHalf::Signal {
            return self.perform(Primitive::SignalBarrier, &[]);
        }
        let follows_signal = matches!(
            self.steps.last(),
            Some(BlockStep::Op(Op { primitive: Primitive::SignalBarrier, .. }))
        );
        let survey = self.builder.survey();
        (survey.is_cooperative, survey.has_barriers) = (true, true);
        survey.has_split_barriers |= !follows_signal;
        self.steps.push(BlockStep::Barrier);
    }

    /// Lists the access of the instruction that is being lowered, and gives its index.
    pub fn list_access(&mut self, mut access: Access) -> u32 {
        let mut hints = self.hints.cloned().unwrap_or(MemoryHints::NONE);
        hints.is_invariant |= access.is_invariant;
        access.is_invariant = hints.is_invariant;
        if let Some(order) = &mut access.order {
            // `seq_cst` gives a load no release, and a store no acquire.
            order.acquires &= access.kind != AccessKind::Store;
            order.releases &= access.kind != AccessKind::Load;
        }
        let program = &mut self.builder.program;
        program.survey.orders_memory |= access.has_demands();
        program.survey.makes_promises |= hints.makes_promises();
        program.survey.has_odd_loads |=
            access.kind == AccessKind::Load && !access.size.is_power_of_two();
        program.accesses.push((access, hints));
        program.accesses.len() as u32 - 1
    }
}
