//! Turns the instructions of a straight-line function into a graph of scalar operations.

use std::collections::HashMap;

use super::cursor::{Cursor, scalar_constant};
use super::graph::{Binary, Flags, Graph, Id, Op, Unary};
use super::{Signature, Type};
use crate::judges::numeric::Unmodelled;
use crate::languages::ir::FunctionText;
use crate::model::suite::Fault;
use crate::semantics::float;
use crate::semantics::scalar::{Datum, Predicate, Scalar, sign_extend};

#[derive(Clone)]
struct Value {
    ty: Type,
    lanes: Vec<Id>,
}

struct Lowering<'t> {
    graph: Graph,
    values: HashMap<&'t str, Value>,
    implied_flags: Flags,
}

pub(in crate::judges::numeric) fn lower(
    text: &FunctionText,
    signature: &Signature,
    faults: &[Fault],
) -> Result<Graph, Unmodelled> {
    let regroups = faults.contains(&Fault::SumRegrouped);
    let excused = Flags {
        nsz: faults.contains(&Fault::ZeroSignLost),
        reassoc: regroups,
        contract: regroups,
        ..Flags::default()
    };
    let mut lowering = Lowering {
        graph: Graph::default(),
        values: HashMap::new(),
        implied_flags: signature.implied_flags().union(excused),
    };
    for parameter in &signature.parameters {
        let graph = &mut lowering.graph;
        let lanes = parameter
            .ty
            .lanes()
            .into_iter()
            .map(|ty| graph.push(Op::Argument(graph.nodes.len()), ty, Flags::default()))
            .collect();
        lowering.values.insert(&parameter.name, Value { ty: parameter.ty.clone(), lanes });
    }
    let result = lowering.body(&mut Cursor(&text.body))?;
    if result.ty != signature.result.ty {
        return Err(ill_typed());
    }
    Ok(Graph { results: result.lanes, ..lowering.graph })
}

fn ill_typed() -> Unmodelled {
    Unmodelled::new("IR whose types do not agree")
}

impl<'t> Lowering<'t> {
    fn body(&mut self, cursor: &mut Cursor<'t>) -> Result<Value, Unmodelled> {
        loop {
            match (cursor.next(), cursor.peek()) {
                ("ret", _) => return self.typed_value(cursor),
                (_, ":") => drop(cursor.next()),
                // Metadata and attribute groups follow an instruction.
                (",", attachment) if attachment.starts_with('!') => {
                    cursor.0 = cursor.0.get(2..).unwrap_or_default()
                }
                (group, _) if group.starts_with('#') && group[1..].parse::<u32>().is_ok() => {}
                (name, "=") => {
                    cursor.next();
                    let value = self.instruction(cursor)?;
                    self.values.insert(name, value);
                }
                (other, _) => return Err(Unmodelled::new(format!("the instruction `{other}`"))),
            }
        }
    }

    fn typed_value(&mut self, cursor: &mut Cursor<'t>) -> Result<Value, Unmodelled> {
        let ty = cursor.ty()?;
        cursor.eat("noundef");
        self.value(cursor, ty)
    }

    fn next_operand(&mut self, cursor: &mut Cursor<'t>) -> Result<Value, Unmodelled> {
        cursor.expect(",")?;
        self.typed_value(cursor)
    }

    fn value(&mut self, cursor: &mut Cursor<'t>, ty: Type) -> Result<Value, Unmodelled> {
        let unknown = cursor.unexpected();
        let mut fill = |op: Op| {
            ty.lanes()
                .into_iter()
                .map(|lane| self.graph.push(op.clone(), lane, Flags::default()))
                .collect()
        };
        let lanes: Vec<Id> = match (cursor.next(), &ty) {
            ("undef" | "poison", _) => fill(Op::Poison),
            ("zeroinitializer", _) => fill(Op::Constant(Datum(0))),
            (name, _) if name.starts_with('%') => {
                self.values.get(name).ok_or(unknown)?.lanes.clone()
            }
            (text, Type::Scalar(scalar)) => {
                fill(Op::Constant(scalar_constant(*scalar, text).ok_or(unknown)?))
            }
            ("splat", Type::Vector(count, scalar)) => {
                cursor.expect("(")?;
                self.members(cursor, ")", &[Type::Scalar(*scalar)])?.repeat(*count)
            }
            ("<", Type::Vector(count, scalar)) => {
                self.members(cursor, ">", &vec![Type::Scalar(*scalar); *count])?
            }
            ("{", Type::Aggregate(types)) => self.members(cursor, "}", types)?,
            ("[", Type::Aggregate(types)) => self.members(cursor, "]", types)?,
            _ => return Err(unknown),
        };
        self.checked(Value { ty, lanes })
    }

    fn members(
        &mut self,
        cursor: &mut Cursor<'t>,
        close: &str,
        types: &[Type],
    ) -> Result<Vec<Id>, Unmodelled> {
        let mut types = types.iter();
        let members = cursor.list(close, |cursor| {
            let ty = cursor.ty()?;
            if types.next() == Some(&ty) {
                Ok(self.value(cursor, ty)?.lanes)
            } else {
                Err(ill_typed())
            }
        })?;
        Ok(members.concat())
    }

    fn checked(&self, value: Value) -> Result<Value, Unmodelled> {
        let agrees = value.lanes.iter().map(|&lane| self.graph.nodes[lane].ty).eq(value.ty.lanes());
        if agrees { Ok(value) } else { Err(ill_typed()) }
    }

    /// Applies `build` to each lane of operands that have one shape. The result's lanes are of type `lane`.
    fn lanewise<const N: usize>(
        &mut self,
        operands: [&Value; N],
        lane: Option<Scalar>,
        mut build: impl FnMut(&mut Graph, [Id; N], Scalar) -> Id,
    ) -> Result<Value, Unmodelled> {
        let (ty, lane) =
            match (&operands[0].ty, operands.iter().all(|operand| operand.ty == operands[0].ty)) {
                (&Type::Scalar(own), true) => {
                    (Type::Scalar(lane.unwrap_or(own)), lane.unwrap_or(own))
                }
                (&Type::Vector(count, own), true) => {
                    (Type::Vector(count, lane.unwrap_or(own)), lane.unwrap_or(own))
                }
                _ => return Err(ill_typed()),
            };
        let lanes = (0..operands[0].lanes.len()).map(|index| {
            build(&mut self.graph, operands.map(|operand| operand.lanes[index]), lane)
        });
        Ok(Value { ty, lanes: lanes.collect() })
    }

    fn unary(
        &mut self,
        op: Unary,
        operand: &Value,
        lane: Option<Scalar>,
        flags: Flags,
    ) -> Result<Value, Unmodelled> {
        self.lanewise([operand], lane, |graph, [id], ty| graph.push(Op::Unary(op, id), ty, flags))
    }

    fn binary(
        &mut self,
        op: Binary,
        operands: [&Value; 2],
        flags: Flags,
    ) -> Result<Value, Unmodelled> {
        let lane = matches!(op, Binary::CompareFloats(_) | Binary::CompareInts { .. })
            .then_some(Scalar::Int(1));
        self.lanewise(operands, lane, |graph, [a, b], ty| {
            graph.push(Op::Binary(op, a, b), ty, flags)
        })
    }

    fn instruction(&mut self, cursor: &mut Cursor<'t>) -> Result<Value, Unmodelled> {
        let _call_kind = ["tail", "notail", "musttail"].iter().any(|kind| cursor.eat(kind));
        let opcode = cursor.next();
        let flags = cursor.flags().union(self.implied_flags);
        if flags.integer_poison {
            self.graph.open_ended = Some("an integer flag such as nsw");
        }
        let value = match opcode {
            "call" => self.call(cursor, flags),
            "freeze" => self.typed_value(cursor),
            "fneg" => self
                .typed_value(cursor)
                .and_then(|operand| self.unary(Unary::Neg, &operand, None, flags)),
            "select" => self.select(cursor, flags),
            "extractelement" | "insertelement" | "shufflevector" => {
                self.vector_operation(opcode, cursor)
            }
            "extractvalue" | "insertvalue" => self.aggregate_operation(opcode, cursor),
            "fpext" | "fptrunc" | "fptosi" | "fptoui" | "sitofp" | "uitofp" | "sext" | "zext"
            | "trunc" | "bitcast" => self.cast(opcode, cursor, flags),
            _ => self.two_operands(opcode, cursor, flags),
        };
        self.checked(value?)
    }

    fn two_operands(
        &mut self,
        opcode: &str,
        cursor: &mut Cursor<'t>,
        flags: Flags,
    ) -> Result<Value, Unmodelled> {
        let op = match opcode {
            "fadd" | "fsub" | "fmul" => None,
            "fdiv" => Some(Binary::Div),
            "fcmp" => {
                Some(Binary::CompareFloats(float_predicate(cursor.next()).ok_or_else(ill_typed)?))
            }
            "icmp" => {
                let name = cursor.next();
                let predicate = Predicate::ordered(name.trim_start_matches(['s', 'u']))
                    .ok_or_else(ill_typed)?;
                Some(Binary::CompareInts { predicate, signed: name.starts_with('s') })
            }
            _ => Some(
                integer_operation(opcode)
                    .ok_or_else(|| Unmodelled::new(format!("the instruction `{opcode}`")))?,
            ),
        };
        let a = self.typed_value(cursor)?;
        cursor.expect(",")?;
        let b = self.value(cursor, a.ty.clone())?;
        if opcode == "fdiv"
            && (flags.approximate
                || flags.reassoc
                || cursor.0.get(1).is_some_and(|next| next == "!fpmath"))
        {
            self.graph.open_ended = Some("an approximate division");
        }
        match op {
            Some(op) => self.binary(op, [&a, &b], flags),
            None if opcode == "fmul" => {
                self.lanewise([&a, &b], None, |graph, [a, b], _| graph.multiply(a, b, flags))
            }
            None => self.lanewise([&a, &b], None, |graph, [a, b], _| {
                graph.add(a, b, opcode == "fsub", flags)
            }),
        }
    }

    fn call(&mut self, cursor: &mut Cursor<'t>, flags: Flags) -> Result<Value, Unmodelled> {
        let callee = cursor
            .0
            .iter()
            .find(|token| token.starts_with('@') || *token == "asm")
            .map_or("a pointer", String::as_str);
        let unknown = || Unmodelled::new(format!("a call to `{callee}`"));
        cursor.eat("noundef");
        cursor.ty().map_err(|_| unknown())?;
        let name = cursor
            .next()
            .strip_prefix("@llvm.")
            .and_then(|name| name.split('.').next())
            .ok_or_else(unknown)?;
        cursor.expect("(")?;
        let arguments =
            cursor.list(")", |cursor| self.typed_value(cursor)).map_err(|_| unknown())?;
        match (name, &arguments[..]) {
            ("fma" | "fmuladd", [a, b, c]) => self.lanewise([a, b, c], None, |graph, ids, _| {
                graph.multiply_add(ids, name == "fmuladd", flags)
            }),
            (_, [operand]) => {
                self.unary(unary_intrinsic(name).ok_or_else(unknown)?, operand, None, flags)
            }
            (_, [a, b]) => self.binary(binary_intrinsic(name).ok_or_else(unknown)?, [a, b], flags),
            _ => Err(unknown()),
        }
    }

    fn select(&mut self, cursor: &mut Cursor<'t>, flags: Flags) -> Result<Value, Unmodelled> {
        let (condition, then, otherwise) =
            (self.typed_value(cursor)?, self.next_operand(cursor)?, self.next_operand(cursor)?);
        let choices = condition.lanes.iter().cycle().zip(then.lanes.iter().zip(&otherwise.lanes));
        let lanes = choices.map(|(&condition, (&then, &otherwise))| {
            self.graph.push(
                Op::Select { condition, then, otherwise },
                self.graph.nodes[then].ty,
                flags,
            )
        });
        Ok(Value { lanes: lanes.collect(), ty: then.ty })
    }

    fn cast(
        &mut self,
        opcode: &str,
        cursor: &mut Cursor<'t>,
        flags: Flags,
    ) -> Result<Value, Unmodelled> {
        let operand = self.typed_value(cursor)?;
        cursor.expect("to")?;
        let ty = cursor.ty()?;
        let op = match opcode {
            "bitcast" => return self.bitcast(&operand, ty),
            "fpext" | "fptrunc" => Unary::Convert,
            "fptosi" | "fptoui" => Unary::ToInt { signed: opcode == "fptosi" },
            "sitofp" | "uitofp" => Unary::FromInt { signed: opcode == "sitofp" },
            "sext" => Unary::SignExtend,
            _ => Unary::Bits(0),
        };
        let narrows_what_it_may_fuse =
            opcode == "fptrunc" && (flags.contract || flags.approximate || flags.reassoc);
        if narrows_what_it_may_fuse {
            self.graph.open_ended = Some("a fast-math flag on fptrunc");
        }
        self.unary(op, &operand, ty.lanes().first().copied(), flags)
    }

    fn bitcast(&mut self, operand: &Value, ty: Type) -> Result<Value, Unmodelled> {
        let (from, to) = operand
            .ty
            .lanes()
            .first()
            .copied()
            .zip(ty.lanes().first().copied())
            .ok_or_else(ill_typed)?;
        let graph = &mut self.graph;
        let lanes = if from.bits().is_multiple_of(to.bits()) {
            let pieces = operand.lanes.iter().flat_map(|&lane| {
                (0..from.bits()).step_by(to.bits() as usize).map(move |offset| (lane, offset))
            });
            pieces.map(|(lane, offset)| graph.unary(Unary::Bits(offset), lane, to)).collect()
        } else if to.bits().is_multiple_of(from.bits()) {
            let joined = operand.lanes.chunks((to.bits() / from.bits()) as usize).map(|pieces| {
                let whole = pieces[1..].iter().fold(pieces[0], |low, &high| {
                    graph.push(
                        Op::Binary(Binary::Concatenate, low, high),
                        Scalar::Int(graph.nodes[low].ty.bits() + from.bits()),
                        Flags::default(),
                    )
                });
                graph.unary(Unary::Bits(0), whole, to)
            });
            joined.collect()
        } else {
            return Err(Unmodelled::new("a bitcast that cuts through lanes"));
        };
        Ok(Value { ty, lanes })
    }

    /// The lane that a constant index selects; poison if there is none.
    fn lane_at(&mut self, lanes: &[Id], index: Id, ty: Scalar) -> Result<Id, Unmodelled> {
        let lane = match self.graph.nodes[index].op {
            Op::Constant(index) => lanes.get(index.0 as usize).copied(),
            Op::Poison => None,
            _ => return Err(Unmodelled::new("a variable vector index")),
        };
        Ok(lane.unwrap_or_else(|| self.graph.push(Op::Poison, ty, Flags::default())))
    }

    fn vector_operation(
        &mut self,
        opcode: &str,
        cursor: &mut Cursor<'t>,
    ) -> Result<Value, Unmodelled> {
        let (mut vector, second) = (self.typed_value(cursor)?, self.next_operand(cursor)?);
        let (&Type::Vector(_, scalar), Some(&first_of_second)) = (&vector.ty, second.lanes.first())
        else {
            return Err(ill_typed());
        };
        if opcode == "extractelement" {
            return Ok(Value {
                ty: Type::Scalar(scalar),
                lanes: vec![self.lane_at(&vector.lanes, first_of_second, scalar)?],
            });
        }
        let indices = self.next_operand(cursor)?.lanes;
        if opcode == "shufflevector" {
            let both = [vector.lanes, second.lanes].concat();
            let lanes = indices
                .iter()
                .map(|&index| self.lane_at(&both, index, scalar))
                .collect::<Result<_, _>>()?;
            return Ok(Value { ty: Type::Vector(indices.len(), scalar), lanes });
        }
        let position = indices
            .first()
            .and_then(|&index| self.graph.constant(index))
            .and_then(|index| vector.lanes.get_mut(index.0 as usize));
        *position.ok_or_else(|| Unmodelled::new("a variable vector index"))? = first_of_second;
        Ok(vector)
    }

    fn aggregate_operation(
        &mut self,
        opcode: &str,
        cursor: &mut Cursor<'t>,
    ) -> Result<Value, Unmodelled> {
        let mut whole = self.typed_value(cursor)?;
        let inserted = (opcode == "insertvalue").then(|| self.next_operand(cursor)).transpose()?;
        let (mut member, mut first_lane) = (whole.ty.clone(), 0);
        while let ([comma, index, rest @ ..], Type::Aggregate(members)) = (cursor.0, &member)
            && let (",", Ok(index)) = (comma.as_str(), index.parse::<usize>())
        {
            first_lane +=
                members.iter().take(index).map(|earlier| earlier.lanes().len()).sum::<usize>();
            (member, cursor.0) = (members.get(index).ok_or_else(ill_typed)?.clone(), rest);
        }
        let replaced = whole.lanes.splice(
            first_lane..first_lane + member.lanes().len(),
            inserted.iter().flat_map(|value| value.lanes.clone()),
        );
        let lanes = replaced.collect();
        Ok(if inserted.is_some() { whole } else { Value { ty: member, lanes } })
    }
}

fn float_predicate(name: &str) -> Option<Predicate> {
    match (name, name.split_at_checked(1)?) {
        ("ord" | "false", _) => Predicate::ordered(name),
        ("uno", _) => Predicate::ordered("ord").map(Predicate::negated),
        ("true", _) => Predicate::ordered("false").map(Predicate::negated),
        (_, ("o", relation)) => Predicate::ordered(relation),
        (_, (_, relation)) => Predicate::ordered(relation).map(Predicate::or_unordered),
    }
}

fn integer_operation(name: &str) -> Option<Binary> {
    Some(Binary::Integer(match name {
        "add" => |a, b, _| Some(a.wrapping_add(b)),
        "sub" => |a, b, _| Some(a.wrapping_sub(b)),
        "mul" => |a, b, _| Some(a.wrapping_mul(b)),
        "and" => |a, b, _| Some(a & b),
        "or" => |a, b, _| Some(a | b),
        "xor" => |a, b, _| Some(a ^ b),
        "shl" => |a, b, bits| (b < bits.into()).then(|| a << b),
        "lshr" => |a, b, bits| (b < bits.into()).then(|| a >> b),
        "ashr" => {
            |a, b, bits| (b < bits.into()).then(|| (sign_extend(a, bits) >> b).cast_unsigned())
        }
        "umin" => |a, b, _| Some(a.min(b)),
        "umax" => |a, b, _| Some(a.max(b)),
        "smin" => |a, b, bits| Some(sign_extend(a, bits).min(sign_extend(b, bits)).cast_unsigned()),
        "smax" => |a, b, bits| Some(sign_extend(a, bits).max(sign_extend(b, bits)).cast_unsigned()),
        _ => return None,
    }))
}

fn unary_intrinsic(name: &str) -> Option<Unary> {
    Some(match name {
        "fabs" => Unary::Abs,
        "canonicalize" => Unary::Canonicalize,
        "floor" => Unary::ToIntegral(f64::floor),
        "ceil" => Unary::ToIntegral(f64::ceil),
        "trunc" => Unary::ToIntegral(f64::trunc),
        "rint" | "nearbyint" | "roundeven" => Unary::ToIntegral(f64::round_ties_even),
        _ => return None,
    })
}

fn binary_intrinsic(name: &str) -> Option<Binary> {
    let choose = match name {
        "copysign" => return Some(Binary::CopySign),
        "minnum" | "minimumnum" => float::min_number,
        "maxnum" | "maximumnum" => float::max_number,
        "minimum" => float::minimum,
        "maximum" => float::maximum,
        _ => return integer_operation(name),
    };
    Some(Binary::MinMax { choose, orders_zeros: !["minnum", "maxnum"].contains(&name) })
}
