//! Lowers one function block by block, and emits operations for the other files here.

use rustc_hash::{FxHashMap, FxHashSet};

use super::floats::implied_flags;
use super::order::Order;
use super::{Body, Lowered, ProgramBuilder, ScalarRef, malformed};
use crate::languages::ir::{self, Flags, Function, Operation, Type};
use crate::semantics::Unmodelled;
use crate::semantics::interpreter::integer::{IntOp, Integer, Sign};
use crate::semantics::interpreter::layout::{Kind, parts};
use crate::semantics::interpreter::program::{
    BlockStep, Edge, LoweredBlock, Op, Primitive, Routine, Terminator, ValueProbe, ValueSlot,
};
use crate::semantics::interpreter::survey::InputRole;
use crate::semantics::interpreter::value::{NondetTables, StateValue};
use crate::support::bits::mask;

/// A function's blocks, and where its branches lead.
struct Graph<'m> {
    blocks: &'m [ir::Block],
    successors: Vec<Vec<usize>>,
    order: Order,
}

impl<'m> Graph<'m> {
    fn of(function: &'m Function) -> Lowered<Self> {
        let blocks = function.blocks.as_ref().map_err(|error| Unmodelled::new(&error.what))?;
        let labels: FxHashMap<_, _> = blocks.iter().map(|block| &block.label).zip(0..).collect();
        let targets = |block: &ir::Block| {
            let targets = block.instructions.last()?.operation.successors();
            targets.into_iter().map(|label| labels.get(label).copied()).collect()
        };
        let successors: Option<Vec<Vec<usize>>> = blocks.iter().map(targets).collect();
        let successors = successors.filter(|all| !all.is_empty()).ok_or_else(malformed)?;
        Ok(Self { blocks, order: Order::new(&successors), successors })
    }
}

fn phis(block: &ir::Block) -> impl Iterator<Item = (&str, &Type, &[(ir::Value, String)])> {
    block.instructions.iter().map_while(|instruction| match &instruction.operation {
        Operation::Phi(ty, incoming) => Some((instruction.name.as_deref()?, ty, &incoming[..])),
        _ => None,
    })
}

impl<'u, 'm> Body<'u, 'm> {
    pub fn lower(builder: &'u mut ProgramBuilder<'m>, function: &'m Function) -> Lowered<Routine> {
        let graph = Graph::of(function)?;
        let mut body = Self {
            implied_flags: implied_flags(function, &builder.setting),
            builder,
            function,
            names: FxHashMap::default(),
            steps: Vec::new(),
            line: function.place.as_ref().map_or(0, |place| place.first_line),
            hints: None,
            producers: Vec::new(),
            folded: FxHashMap::default(),
            definitions: FxHashMap::default(),
            merged_factors: FxHashMap::default(),
            unrounded: FxHashMap::default(),
            expressions: FxHashMap::default(),
        };
        let parameters = body.parameters()?;
        let products = body.possible_products();
        let is_product = |(value, _): &(ir::Value, String)| match value {
            ir::Value::Local(name) => products.contains(name.as_str()),
            _ => false,
        };
        let all_phis = graph.order.blocks.iter().flat_map(|&n| phis(&graph.blocks[n]));
        for (name, ty, incoming) in all_phis {
            let registers = body.registers(ty)?;
            if incoming.iter().any(is_product) {
                registers.iter().for_each(|&phi| body.give_factors_to(phi));
            }
            body.names.insert(name, registers);
        }
        let blocks = graph.order.blocks.iter().map(|&index| body.block(&graph, index));
        let blocks: Vec<_> = blocks.collect::<Lowered<_>>()?;
        body.outline(&blocks, graph.order.blocks.iter().map(|&index| &graph.blocks[index]));
        Ok(Routine {
            blocks,
            address: body.builder.setting.addresses.get(function.symbol()).copied(),
            parameters,
            results: parts(&function.result)?.iter().map(|part| part.kind).collect(),
            registers: body.producers.len() as u32,
        })
    }

    pub fn is_entry(&self) -> bool {
        self.builder.program.routines.is_empty()
    }

    fn parameters(&mut self) -> Lowered<Vec<Kind>> {
        let parameters = &self.function.parameters;
        let passed = parameters.iter().map(|parameter| self.registers(&parameter.ty));
        let passed = passed.collect::<Lowered<Vec<_>>>()?;
        let kinds: Vec<_> = passed.iter().flatten().map(|scalar| scalar.kind).collect();
        if self.is_entry() {
            self.builder.program.parameter_roles = vec![InputRole::Number; kinds.len()];
        }
        let passed = self.in_whole_wave(passed)?;
        for (parameter, scalars) in parameters.iter().zip(passed) {
            let restricted = self.restrict_by_attributes(scalars, &parameter.attributes);
            self.names.insert(&parameter.name, restricted);
        }
        Ok(kinds)
    }

    fn block(&mut self, graph: &Graph<'m>, index: usize) -> Lowered<LoweredBlock> {
        let block = &graph.blocks[index];
        let (last, others) = block.instructions.split_last().ok_or_else(malformed)?;
        for instruction in others.iter().skip(phis(block).count()) {
            (self.line, self.hints) = (instruction.line, instruction.hints.as_deref());
            let scalars = self.operation(&instruction.operation, instruction.into())?;
            if let Some(name) = &instruction.name {
                if let Operation::Alloca { ty, .. } = &instruction.operation {
                    self.declare_last_alloca(name, ty);
                }
                self.names.insert(name, scalars);
            }
            self.builder.ensure_within_limit()?;
        }
        self.line = last.line;
        let edges = graph.successors[index].iter().map(|&to| self.edge(graph, index, to));
        let edges = edges.collect::<Lowered<_>>()?;
        let exit = self.exit(&last.operation, edges)?;
        let number = self.builder.program.survey.blocks;
        self.builder.survey().blocks += 1;
        let (steps, exit_line) = (std::mem::take(&mut self.steps), last.line as u32);
        Ok(LoweredBlock { number, steps, exit, exit_line })
    }

    fn edge(&mut self, graph: &Graph<'m>, from: usize, to: usize) -> Lowered<Edge> {
        let mut moves = Vec::new();
        for (name, ty, incoming) in phis(&graph.blocks[to]) {
            let own = incoming.iter().find(|(_, label)| *label == graph.blocks[from].label);
            let values = self.value(ty, &own.ok_or_else(malformed)?.0)?;
            for (target, value) in self.names[name].clone().into_iter().zip(values) {
                moves.push((target, value));
                if let Some(&factors) = self.merged_factors.get(&target) {
                    moves.extend(
                        factors.into_iter().zip(self.as_factors(value).ok_or_else(malformed)?),
                    );
                }
            }
        }
        let moves = self.in_sequence(moves)?;
        self.builder.survey().has_loops |= graph.order.index[to] <= graph.order.index[from];
        let (target, rank) = (graph.order.index[to], graph.order.rank(from, to));
        Ok(Edge { target, rank, moves })
    }

    /// Phis take their values all at once, so one that another reads is saved first.
    fn in_sequence(
        &mut self,
        mut moves: Vec<(ScalarRef, ScalarRef)>,
    ) -> Lowered<Vec<(u32, ValueSlot)>> {
        moves.retain(|(phi, value)| phi.slot != value.slot);
        let (mut written, mut saves) = (FxHashSet::default(), Vec::new());
        for (phi, value) in &mut moves {
            if written.contains(&value.slot) {
                let saved = self.register(value.kind);
                saves.push((saved, std::mem::replace(value, saved)));
            }
            written.insert(phi.slot);
        }
        let numbered = saves.into_iter().chain(moves).map(|(target, value)| match target.slot {
            ValueSlot::Register(register) => Ok((register, value.slot)),
            ValueSlot::Constant(_) => Err(malformed()),
        });
        numbered.collect()
    }

    fn exit(&mut self, terminator: &Operation, mut edges: Vec<Edge>) -> Lowered<Terminator> {
        Ok(match terminator {
            Operation::Ret(None) => Terminator::Return(Vec::new()),
            Operation::Ret(Some(result)) => {
                let scalars = self.value(&self.function.result, &result.value)?;
                let scalars = self.restrict_by_attributes(scalars, &self.function.qualifiers);
                let scalars = self.for_calling_lanes(scalars);
                self.note_outputs(&scalars);
                Terminator::Return(scalars.iter().map(|scalar| scalar.slot).collect())
            }
            Operation::Br(_) => Terminator::Branch {
                value: self.number(0, Kind::BOOL).slot,
                cases: Vec::new(),
                edges,
            },
            Operation::CondBr(condition, _) => {
                Terminator::Branch { value: self.single(condition)?.slot, cases: vec![1], edges }
            }
            Operation::Switch { value, cases, .. } => {
                let (value, mut numbers) = (self.single(value)?, Vec::new());
                for (case, _) in cases {
                    let case = self.single(case)?;
                    self.probe(ValueProbe::Compare(value.kind), &[value, case]);
                    numbers.push(self.bits_of(case).ok_or_else(malformed)?);
                }
                edges.rotate_left(1);
                Terminator::Branch { value: value.slot, cases: numbers, edges }
            }
            _ => Terminator::Unreachable,
        })
    }

    pub fn register(&mut self, kind: Kind) -> ScalarRef {
        let kinds = &mut self.builder.survey().kinds;
        if !kinds.contains(&kind) {
            kinds.push(kind);
        }
        self.producers.push(None);
        ScalarRef { slot: ValueSlot::Register(self.producers.len() as u32 - 1), kind }
    }

    pub fn registers(&mut self, ty: &Type) -> Lowered<Vec<ScalarRef>> {
        Ok(parts(ty)?.iter().map(|part| self.register(part.kind)).collect())
    }

    pub fn emit(&mut self, primitive: Primitive, operands: &[ScalarRef], kind: Kind) -> ScalarRef {
        let (result, scalar) = (self.producers.len(), self.register(kind));
        if let Some(bits) = self.fold(&primitive, operands) {
            self.folded.insert(scalar.slot, bits);
        }
        let operands = operands.iter().map(|operand| operand.slot).collect();
        let (site, line) = (self.builder.site(), self.line as u32);
        let op = Op { primitive, operands, result: result as u32, kind, site, line };
        self.producers[result] = Some(op.clone());
        self.steps.push(BlockStep::Op(op));
        scalar
    }

    fn fold(&self, primitive: &Primitive, operands: &[ScalarRef]) -> Option<u128> {
        let Primitive::Integer(integer) = primitive else { return None };
        let constant = |&operand| self.folded_bits(operand).map(StateValue::exact);
        let operands: Vec<_> = operands.iter().map(constant).collect::<Option<_>>()?;
        let result = integer.apply(&operands, &mut NondetTables::default()).ok()?;
        result.is_exact().then_some(result.bits)
    }

    /// An operation that is there for what it does, and has no result.
    pub fn perform(&mut self, primitive: Primitive, operands: &[ScalarRef]) {
        self.emit(primitive, operands, Kind::BOOL);
    }

    /// Takes the operations that `lower` emits out of the block.
    pub fn capture<T>(&mut self, lower: impl FnOnce(&mut Self) -> T) -> (T, Vec<Op>) {
        let start = self.steps.len();
        let result = lower(self);
        let op = |step| if let BlockStep::Op(op) = step { Some(op) } else { None };
        (result, self.steps.drain(start..).filter_map(op).collect())
    }

    pub fn probe(&mut self, probe: ValueProbe, operands: &[ScalarRef]) {
        self.steps
            .push(BlockStep::Probe(probe, operands.iter().map(|operand| operand.slot).collect()));
    }

    pub fn producer(&self, slot: ValueSlot) -> Option<&Op> {
        let ValueSlot::Register(register) = slot else { return None };
        self.producers[register as usize].as_ref()
    }

    pub fn number(&mut self, bits: u128, kind: Kind) -> ScalarRef {
        self.builder.constant(StateValue::exact(bits & mask(kind.bits())), kind)
    }

    pub fn undef(&mut self, kind: Kind) -> ScalarRef {
        self.builder.constant(StateValue::UNDEF, kind)
    }

    /// If it is a constant.
    pub fn bits_of(&self, scalar: ScalarRef) -> Option<u128> {
        let ValueSlot::Constant(index) = scalar.slot else { return None };
        let value = self.builder.program.constants[index as usize];
        value.is_exact().then_some(value.bits)
    }

    /// If it is a constant, or an integer that is computed from constants.
    pub fn folded_bits(&self, scalar: ScalarRef) -> Option<u128> {
        self.bits_of(scalar).or_else(|| self.folded.get(&scalar.slot).copied())
    }

    pub fn flagged(
        &mut self,
        op: IntOp,
        flags: Flags,
        operands: &[ScalarRef],
        to: Kind,
    ) -> ScalarRef {
        let integer =
            Integer { op, flags, width: operands[0].kind.bits(), result_width: to.bits() };
        self.emit(Primitive::Integer(integer), operands, to)
    }

    /// With a result of the first operand's type.
    pub fn integer(&mut self, op: IntOp, operands: &[ScalarRef]) -> ScalarRef {
        self.flagged(op, Flags::empty(), operands, operands[0].kind)
    }

    pub fn with_number(&mut self, op: IntOp, operand: ScalarRef, number: u128) -> ScalarRef {
        let number = self.number(number, operand.kind);
        self.integer(op, &[operand, number])
    }

    pub fn resize(&mut self, operand: ScalarRef, sign: Sign, to: Kind) -> ScalarRef {
        if operand.kind.bits() == to.bits() {
            return operand.retyped(to);
        }
        self.flagged(IntOp::Resize(sign), Flags::empty(), &[operand], to)
    }

    pub fn select(
        &mut self,
        condition: ScalarRef,
        then: ScalarRef,
        otherwise: ScalarRef,
    ) -> ScalarRef {
        self.emit(Primitive::Select, &[condition, then, otherwise], then.kind)
    }
}
