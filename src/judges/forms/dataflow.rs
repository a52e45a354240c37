//! Follows each product from the multiply that defines it to the adds that use it.

use std::collections::{BTreeMap, BTreeSet};

use super::operation::{DataflowNode, FlowStep, FormRole, ValueHolder, Width};
use crate::model::{Form, Forms, Found, Item};

/// An operation's step, and its place in that step.
type NodePosition = (usize, usize);

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct ReachingProduct {
    multiply: NodePosition,
    /// Conversions on the way change it.
    width: Width,
}

/// The products that each location may hold at one point of the program.
#[derive(Clone, Default)]
struct ReachingProducts<'t>(BTreeMap<ValueHolder<'t>, BTreeSet<ReachingProduct>>);

impl<'t> ReachingProducts<'t> {
    /// Returns whether anything was added.
    fn absorb(&mut self, other: &Self) -> bool {
        let mut grew = false;
        for (location, products) in &other.0 {
            let held = self.0.entry(*location).or_default();
            grew |= !products.is_subset(held);
            held.extend(products);
        }
        grew
    }

    fn read_by(&self, operation: &DataflowNode<'t>, width: Width) -> BTreeSet<ReachingProduct> {
        let products = operation.reads.iter().filter_map(|location| self.0.get(location)).flatten();
        // Bits that are read as another type are no longer the product.
        products
            .filter(|product| width.is_none() || product.width.is_none() || product.width == width)
            .copied()
            .collect()
    }

    fn written_by(
        &self,
        operation: &DataflowNode<'t>,
        position: NodePosition,
    ) -> BTreeSet<ReachingProduct> {
        match operation.role {
            FormRole::Multiply(width) => [ReachingProduct { multiply: position, width }].into(),
            FormRole::Convert { from, to } => self
                .read_by(operation, from)
                .into_iter()
                .map(|product| ReachingProduct { width: to, ..product })
                .collect(),
            FormRole::Carry => self.read_by(operation, None),
            FormRole::MultiplyAdd(_) | FormRole::Add(_) | FormRole::Other => BTreeSet::new(),
        }
    }

    fn execute(&mut self, step: usize, operations: &[DataflowNode<'t>]) {
        let written = operations
            .iter()
            .enumerate()
            .map(|(slot, operation)| self.written_by(operation, (step, slot)));
        for (operation, products) in operations.iter().zip(written.collect::<Vec<_>>()) {
            for location in &operation.writes {
                if products.is_empty() {
                    self.0.remove(location);
                } else {
                    self.0.insert(*location, products.clone());
                }
            }
        }
    }
}

/// For each add, the multiplies whose product reaches it along some path.
fn feeding_multiplies(steps: &[FlowStep]) -> BTreeMap<NodePosition, BTreeSet<NodePosition>> {
    let mut feeding = BTreeMap::new();
    let mut at_labels = BTreeMap::<&str, ReachingProducts>::new();
    loop {
        let mut holdings = ReachingProducts::default();
        let mut grew = false;
        for (index, step) in steps.iter().enumerate() {
            match step {
                FlowStep::Label(label) => {
                    holdings.absorb(at_labels.entry(label).or_default());
                }
                FlowStep::Branch(label) => {
                    grew |= at_labels.entry(label).or_default().absorb(&holdings)
                }
                FlowStep::Stop => holdings = ReachingProducts::default(),
                FlowStep::Issue(operations) => {
                    for (slot, operation) in operations.iter().enumerate() {
                        if let FormRole::Add(width) = operation.role {
                            let products = holdings.read_by(operation, width);
                            feeding.insert(
                                (index, slot),
                                products.iter().map(|product| product.multiply).collect(),
                            );
                        }
                    }
                    holdings.execute(index, operations);
                }
            }
        }
        if !grew {
            return feeding;
        }
    }
}

pub(super) fn find_forms(steps: &[FlowStep]) -> Forms {
    let mut operations = BTreeMap::new();
    for (index, step) in steps.iter().enumerate() {
        if let FlowStep::Issue(issued) = step {
            operations.extend(
                issued.iter().enumerate().map(|(slot, operation)| ((index, slot), operation)),
            );
        }
    }
    // An add of two products is one multiply-add, and leaves a multiply over.
    let mut paired = BTreeSet::new();
    let mut partners = BTreeMap::new();
    for (add, multiplies) in feeding_multiplies(steps) {
        if let Some(&multiply) = multiplies.iter().min_by_key(|multiply| paired.contains(*multiply))
        {
            paired.insert(multiply);
            partners.insert(add, operations[&multiply]);
        }
    }
    let found = operations.iter().filter_map(|(position, &operation)| {
        let (item, parts) = match (operation.role, partners.get(position)) {
            (FormRole::MultiplyAdd(form), _) => (Item::Form(form), vec![operation]),
            (FormRole::Add(_), Some(&multiply)) => {
                (Item::Form(Form::MulAdd), vec![multiply, operation])
            }
            (FormRole::Add(_), None) => (Item::Add, vec![operation]),
            (FormRole::Multiply(_), _) if !paired.contains(position) => {
                (Item::Mul, vec![operation])
            }
            _ => return None,
        };
        let flags = parts.iter().map(|part| part.flags.clone()).collect();
        let lines = parts.iter().map(|part| part.text.to_owned()).collect();
        Some(Found { item, name: operation.name.clone(), flags, lines })
    });
    Forms(found.collect())
}

#[cfg(test)]
mod tests {
    use super::super::operation::{of_assembly, of_mir};
    use super::find_forms;

    fn forms(lines: &str) -> String {
        find_forms(&of_assembly(&lines.replace(" / ", "\n"))).tally().to_string()
    }

    #[test]
    fn an_add_has_to_use_the_product() {
        assert_eq!(forms("v_mul_f32_e32 v3, v0, v1 / v_sub_f32_e64 v0, -v3, v2"), "mul_add");
        assert_eq!(forms("v_mul_f32_e32 v3, v0, v1 / v_add_f32_e32 v0, v4, v2"), "mul + add");
        assert_eq!(
            forms("v_mul_f32 v3, v0, v1 / v_mov_b32 v3, v1 / v_add_f32 v0, v3, v2"),
            "mul + add"
        );
        assert_eq!(forms("v_add_f32 v0, v3, v2 / v_mul_f32 v3, v0, v1"), "mul + add");
        assert_eq!(forms("v_mul_f16 v0.l, v0.l, v1.l / v_add_f16 v0.l, v0.h, v2.l"), "mul + add");
    }

    #[test]
    fn a_product_changes_type_only_through_a_conversion() {
        assert_eq!(
            forms("v_mul_f16 v0, v0, v1 / v_cvt_f32_f16 v3, v0 / v_add_f32 v0, v3, v2"),
            "mul_add"
        );
        assert_eq!(forms("v_mul_f16 v0, v0, v1 / v_add_f32 v0, v0, v2"), "mul + add");
    }

    #[test]
    fn each_use_of_a_product_counts() {
        let twice = "v_mul_f64 v[0:1], v[0:1], v[2:3] / v_add_f64 v[2:3], v[0:1], v[4:5] / \
            v_add_f64 v[0:1], v[0:1], v[6:7]";
        assert_eq!(forms(twice), "2 mul_add");
        assert_eq!(
            forms("v_mul_f32 v0, v0, v1 / v_mul_f32 v2, v2, v3 / v_add_f32 v0, v0, v2"),
            "mul_add + mul"
        );
    }

    #[test]
    fn a_dual_issue_pair_reads_before_it_writes() {
        assert_eq!(forms("v_dual_mul_f32 v0, v0, v1 :: v_dual_add_f32 v1, v0, v2"), "mul + add");
        assert_eq!(
            forms("v_dual_fmac_f32 v4, v0, v2 :: v_dual_fmaak_f32 v5, v1, v3, 0x41200000"),
            "2 fma"
        );
    }

    #[test]
    fn borrowed_instructions_count_as_what_they_do() {
        assert_eq!(
            forms("v_mul_f16 v0, v0, v1 / v_fma_mix_f32 v0, v0, 1.0, v2 op_sel_hi:[1,1,0]"),
            "mul_add"
        );
        assert_eq!(forms("v_fma_mixlo_f16 v0, v0, v1, 0"), "mul");
        assert_eq!(forms("v_mul_f32 v0, 1.0, v0 / v_add_f32 v0, v0, v2"), "add");
        assert_eq!(
            forms("v_mad_u64_u32 v[0:1], s[4:5], v0, v1, v[2:3] / v_mul_lo_u32 v0, v0, v1"),
            "none"
        );
    }

    #[test]
    fn products_follow_branches() {
        let other_arm = "s_cbranch_scc1 .LBB0_1 / v_mul_f32 v0, v0, v1 / s_setpc_b64 \
            s[30:31] / .LBB0_1: / v_add_f32 v0, v0, v2";
        assert_eq!(forms(other_arm), "mul + add");
        let next_turn =
            ".LBB0_1: / v_add_f32 v0, v3, v2 / v_mul_f32 v3, v0, v1 / s_cbranch_scc1 .LBB0_1";
        assert_eq!(forms(next_turn), "mul_add");
    }

    #[test]
    fn mir_forms_carry_their_flags() {
        let body = "bb.0:\n liveins: $vgpr0\n %3:_(s32) = nsz nnan G_FMUL %0, %1\n \
            %4:_(s32) = nnan G_FADD %3, %2(s32)";
        let found = find_forms(&of_mir(body));
        assert_eq!(found.tally().to_string(), "mul_add");
        assert_eq!(found.0[0].flags, [vec!["nnan", "nsz"], vec!["nnan"]]);
    }
}
