//! What lowering finds out about a program and its inputs, for those who have to choose them.

use rustc_hash::FxHashSet;

use super::layout::{AddressSpace, Kind};
use crate::isa::float::Format;
use crate::semantics::effects::EffectUsage;
use crate::semantics::launch::ExtraLanes;

/// What the search for inputs wants to know about a program.
#[derive(Debug, Default)]
pub(crate) struct Survey {
    pub constants: Vec<(Kind, u128)>,
    /// The types of all its scalars.
    pub kinds: Vec<Kind>,
    pub operations: usize,
    /// The symbols of the functions that it can call and that can return.
    pub callees: Vec<String>,
    pub blocks: usize,
    /// The largest alignment that an access claims.
    pub alignment: u64,
    /// Whether it reads its work-item's ID along x, y and z.
    pub reads_item_id: [bool; 3],
    pub reads_group_id: [bool; 3],
    pub reads_cluster: bool,
    pub reads_pc: bool,
    /// Work-items can see each other: through lanes, barriers or atomics.
    pub is_cooperative: bool,
    /// Or it loads them transposed. Either takes all lanes of a wave.
    pub multiplies_matrices: bool,
    pub has_atomics: bool,
    pub has_barriers: bool,
    /// Something lies between the signal of a barrier and the wait for it.
    pub has_split_barriers: bool,
    pub has_wave_barriers: bool,
    /// It has loads into LDS that are complete only after a wait for a mark.
    pub has_async_copies: bool,
    /// The bits of MODE that it may write.
    pub written_mode: u32,
    /// It has a fence, an atomic or a volatile access.
    pub orders_memory: bool,
    /// It has a release beyond the workgroup.
    pub publishes: bool,
    /// Its metadata says of some accesses that they do not alias.
    pub makes_promises: bool,
    /// It loads something whose size is no power of two, which llc may round up.
    pub has_odd_loads: bool,
    pub has_loops: bool,
    pub has_calls: bool,
    pub touches_memory: bool,
    /// By `memcpy` or its kin.
    pub moves_blocks: bool,
    /// Some address or size depends on a number that is not a constant.
    pub computes_addresses: bool,
    /// Some buffer access has an index, so descriptors need a stride.
    pub indexes_buffers: bool,
    /// Whether a pointer is null, or where it points, can show in a result.
    pub inspects_pointers: bool,
    pub has_dynamic_local_memory: bool,
    /// It has a private pointer that is a constant, such as `null`.
    pub names_private_address: bool,
    /// It uses a variable that another module may write.
    pub shares_variables: bool,
    pub effect_usage: EffectUsage,
    /// It kills lanes, or starts some.
    pub changes_exec: bool,
    pub extra_lanes: ExtraLanes,
    pub(super) may_run_whole_quads: bool,
    /// The operations that have to run in helper lanes too.
    pub(super) whole_quad_sites: FxHashSet<u32>,
}

impl Survey {
    /// Whether its work-items or its workgroups can tell themselves apart.
    pub fn reads_ids(&self) -> bool {
        [self.reads_item_id, self.reads_group_id].as_flattened().contains(&true)
    }
}

/// What an input is used as, where most values would be of no use.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum InputRole {
    #[default]
    Number,
    /// It is turned into a pointer.
    Address(AddressSpace),
    /// It is used only after this distance has been added, which no window has room for.
    Displaced { by: i64 },
    /// It is called. This is the first of the made-up callees that suit the call.
    Callee { first: u64 },
    /// The bits of a buffer descriptor from this one up.
    Descriptor { offset: u32 },
    /// An index or an offset into a buffer that has a descriptor.
    BufferOffset,
    /// It is poison outside of this range, which may wrap.
    Within { start: u64, end: u64 },
    /// A loop's end or a divisor depends on it.
    Count,
    /// It is compared, as a size is.
    Bound,
    /// It only goes into addresses, as a stride or an index does.
    Index,
    /// An integer that holds one or more floats.
    FloatBits(Format),
    /// One that holds floats of eight bits.
    SmallFloatBits,
    /// Each of its bytes is the exponent of a scale.
    Scales,
}
