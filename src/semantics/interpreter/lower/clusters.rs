//! The intrinsics that tell a workgroup where it is in its cluster. AMDGPUUsage, "LLVM IR
//! Intrinsics".

use super::amdgcn::axis;
use super::calls::Intrinsic;
use super::{Body, IntrinsicResults, ScalarRef};
use crate::isa::Feature;
use crate::semantics::Unmodelled;
use crate::semantics::interpreter::integer::{IntOp, OverflowingOp, Sign};
use crate::semantics::interpreter::layout::Kind;
use crate::semantics::interpreter::program::{DispatchValue, Primitive};

const WORD: Kind = Kind::Int(32);

impl Body<'_, '_> {
    /// A load that a cluster shares, or that watches its address, gives what any load gives.
    pub fn hinted_load(&mut self, name: &str, call: &Intrinsic) -> IntrinsicResults {
        let Some((
            "cluster.load" | "global.load.monitor" | "flat.load.monitor",
            "32" | "64" | "128",
        )) = name.rsplit_once(".b")
        else {
            return Ok(None);
        };
        let mut location = self.locate(call.first::<1>()?[0], call.result, None)?;
        location.policy = call.immediate(1)?;
        self.load_from(&location, call.result).map(Some)
    }

    pub fn cluster_intrinsic(&mut self, name: &str, _: &Intrinsic) -> IntrinsicResults {
        let setting = self.builder.setting;
        let is_id = name.contains(".id") && setting.chip.has(Feature::Clusters);
        let Some(name) = name.strip_prefix("cluster.").filter(|_| is_id) else { return Ok(None) };
        let size = setting.clusters.size(true);
        let size =
            size.ok_or_else(|| Unmodelled::new("a cluster's IDs in a launch without clusters"))?;
        self.builder.survey().reads_cluster = true;
        let result = if let Some(axis) = axis(name, "id.") {
            self.divided_group_id(IntOp::Div(Sign::Unsigned), axis, size)
        } else if let Some(axis) = axis(name, "workgroup.id.") {
            self.divided_group_id(IntOp::Rem(Sign::Unsigned), axis, size)
        } else if let Some(axis) = axis(name, "workgroup.max.id.") {
            self.number((size[axis] - 1).into(), WORD)
        } else if name == "workgroup.max.flat.id" {
            self.number((size.iter().product::<u32>() - 1).into(), WORD)
        } else if name == "workgroup.flat.id" {
            let zero = self.number(0, WORD);
            (0..3).rfold(zero, |outer, axis| {
                let own = self.divided_group_id(IntOp::Rem(Sign::Unsigned), axis, size);
                let before =
                    self.with_number(IntOp::Wrapping(OverflowingOp::Mul), outer, size[axis].into());
                self.integer(IntOp::Wrapping(OverflowingOp::Add), &[before, own])
            })
        } else {
            return Ok(None);
        };
        Ok(Some(vec![result]))
    }

    fn divided_group_id(&mut self, op: IntOp, axis: usize, size: [u32; 3]) -> ScalarRef {
        self.builder.survey().reads_group_id[axis] = true;
        let id = self.emit(Primitive::Dispatch(DispatchValue::GroupId(axis)), &[], WORD);
        self.with_number(op, id, size[axis].into())
    }
}
