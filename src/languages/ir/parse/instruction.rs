//! Reads one instruction.

use super::cursor::name_of;
use super::{Cursor, Parsed};
use crate::languages::ir::{
    Atomic, AtomicOrdering, Attributes, Call, Instruction, MemoryAccess, Metadata, Operand,
    Operation, SyncScope, Type, Value,
};

impl Cursor<'_> {
    pub fn instruction(&mut self) -> Parsed<Instruction> {
        let line = self.line();
        let name = (self.peek_at(1) == "=").then(|| name_of([self.next(), self.next()][0]));
        if ["tail", "notail", "musttail"].contains(&self.peek()) {
            self.next();
        }
        let opcode = self.next();
        let flags = self.flags();
        let operation = self.operation(opcode)?;
        let (mut metadata, mut hints) = (Metadata::default(), None);
        while self.eat(",") {
            if !self.hint(&mut hints)? {
                self.attachment(&mut metadata)?;
            }
        }
        Ok(Instruction { name, flags, operation, metadata, hints, line })
    }

    pub fn operation(&mut self, opcode: &str) -> Parsed<Operation> {
        if let Ok(op) = opcode.parse() {
            return Ok(Operation::Binary(op, self.pair()?));
        }
        if let Ok(op) = opcode.parse() {
            let operand = self.operand()?;
            self.expect("to")?;
            return Ok(Operation::Cast(op, operand, self.ty()?));
        }
        Ok(match opcode {
            "fneg" => Operation::FNeg(self.operand()?),
            "freeze" => Operation::Freeze(self.operand()?),
            "icmp" => Operation::ICmp(self.word()?, self.pair()?),
            "fcmp" => Operation::FCmp(self.word()?, self.pair()?),
            "select" => Operation::Select(self.operands()?),
            "phi" => self.phi()?,
            "extractelement" => Operation::ExtractElement(self.operands()?),
            "insertelement" => Operation::InsertElement(self.operands()?),
            "shufflevector" => Operation::ShuffleVector(self.operands()?),
            "extractvalue" => Operation::ExtractValue(self.operand()?, self.more(Self::number)?),
            "insertvalue" => Operation::InsertValue(self.operands()?, self.more(Self::number)?),
            "alloca" => self.alloca()?,
            "getelementptr" => {
                let ty = self.ty()?;
                self.expect(",")?;
                Operation::GetElementPtr {
                    ty,
                    base: self.operand()?,
                    indices: self.more(Self::operand)?,
                }
            }
            "load" | "store" | "atomicrmw" | "cmpxchg" => self.memory_operation(opcode)?,
            "fence" => Operation::Fence(self.atomic()?),
            "call" => Operation::Call(self.call()?),
            "ret" => match self.ty()? {
                Type::Void => Operation::Ret(None),
                ty => Operation::Ret(Some(self.operand_of(ty)?)),
            },
            "br" if self.peek() == "label" => Operation::Br(self.label()?),
            "br" => Operation::CondBr(self.operand()?, [self.next_label()?, self.next_label()?]),
            "switch" => self.switch()?,
            "unreachable" => Operation::Unreachable,
            "" => return Err(self.unexpected()),
            _ => return Err(self.error(format!("the instruction `{opcode}`"))),
        })
    }

    /// Two operands whose type is written once.
    fn pair(&mut self) -> Parsed<[Operand; 2]> {
        let first = self.operand()?;
        self.expect(",")?;
        let second = self.operand_of(first.ty.clone())?;
        Ok([first, second])
    }

    /// Further items, each after a comma, up to the metadata.
    fn more<T>(&mut self, mut item: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let mut items = Vec::new();
        while !self.peek_at(1).starts_with('!') && self.eat(",") {
            items.push(item(self)?);
        }
        Ok(items)
    }

    fn label(&mut self) -> Parsed<String> {
        self.expect("label")?;
        Ok(name_of(self.next()))
    }

    fn next_label(&mut self) -> Parsed<String> {
        self.expect(",")?;
        self.label()
    }

    fn phi(&mut self) -> Parsed<Operation> {
        let ty = self.ty()?;
        let incoming = |cursor: &mut Self| {
            cursor.expect("[")?;
            let value = cursor.operand_of(ty.clone())?.value;
            cursor.expect(",")?;
            let block = name_of(cursor.next());
            cursor.expect("]").map(|()| (value, block))
        };
        let mut all = Vec::from_iter((self.peek() == "[").then(|| incoming(self)).transpose()?);
        all.extend(self.more(incoming)?);
        Ok(Operation::Phi(ty, all))
    }

    fn switch(&mut self) -> Parsed<Operation> {
        let (value, default, mut cases) = (self.operand()?, self.next_label()?, Vec::new());
        self.expect("[")?;
        while !self.eat("]") {
            cases.push((self.operand()?, self.next_label()?));
        }
        Ok(Operation::Switch { value, default, cases })
    }

    fn alloca(&mut self) -> Parsed<Operation> {
        let ty = self.ty()?;
        let (mut count, mut align, mut space) = (None, None, None);
        self.more(|cursor| {
            match cursor.peek() {
                "addrspace" => space = cursor.address_space()?,
                "align" => align = cursor.alignment()?,
                _ => count = Some(cursor.operand()?),
            }
            Ok(())
        })?;
        Ok(Operation::Alloca { ty, count, align, space: space.unwrap_or(0) })
    }

    fn alignment(&mut self) -> Parsed<Option<u64>> {
        self.expect("align")?;
        self.number().map(Some)
    }

    fn memory_operation(&mut self, opcode: &str) -> Parsed<Operation> {
        self.eat("atomic");
        let (is_weak, is_volatile) = (self.eat("weak"), self.eat("volatile"));
        let access = |cursor: &mut Self, pointer| {
            let atomic = cursor.is_at_atomic().then(|| cursor.atomic()).transpose()?;
            let align = cursor.more(Self::alignment)?.pop().flatten();
            Ok(MemoryAccess { pointer, align, is_volatile, atomic })
        };
        Ok(match opcode {
            "load" => {
                let ty = self.ty()?;
                self.expect(",")?;
                let pointer = self.operand()?;
                Operation::Load(ty, access(self, pointer)?)
            }
            "store" => {
                let [value, pointer] = self.operands()?;
                Operation::Store(value, access(self, pointer)?)
            }
            "atomicrmw" => {
                let (op, [pointer, value]) = (self.word()?, self.operands()?);
                Operation::AtomicRmw(op, value, access(self, pointer)?)
            }
            _ => {
                let [pointer, expected, new] = self.operands()?;
                Operation::CmpXchg { expected, new, is_weak, access: access(self, pointer)? }
            }
        })
    }

    fn atomic(&mut self) -> Parsed<Atomic> {
        let mut scope = SyncScope::default();
        if self.eat("syncscope") {
            self.expect("(")?;
            scope = SyncScope::named(&name_of(self.next()));
            self.expect(")")?;
        }
        Ok(Atomic { scope, ordering: self.word()?, failure_ordering: self.word().ok() })
    }

    fn is_at_atomic(&self) -> bool {
        self.peek() == "syncscope" || self.peek().parse::<AtomicOrdering>().is_ok()
    }

    fn call(&mut self) -> Parsed<Call> {
        let (convention, result_attributes) = self.qualifiers()?;
        let (result, callee) = (self.ty()?, self.value()?);
        self.expect("(")?;
        let mut line = self.line();
        let arguments = self.list(")", |cursor| {
            let argument = cursor.argument();
            line = cursor.line();
            argument
        })?;
        let ignores_attributes = matches!(&callee, Value::Global(name)
            if name.starts_with("llvm.")
                && !name.contains(".image.")
                && !name.contains("buffer.load"));
        let mut attributes = Attributes::default();
        // The call's own attributes and operand bundles are all that can follow on its line, unless
        // the text has several instructions to a line.
        while self.line() == line && self.is_at_call_attribute() {
            if ignores_attributes || self.peek() == "[" {
                self.skip();
            } else {
                self.attribute(&mut attributes)?;
            }
        }
        Ok(Call { convention, result, result_attributes, callee, arguments, attributes })
    }

    fn is_at_call_attribute(&self) -> bool {
        let ends_call = ["", ",", "ret", "br", "store", "call", "tail", "fence", "unreachable"];
        !ends_call.contains(&self.peek()) && !self.peek().starts_with('%')
    }

    fn argument(&mut self) -> Parsed<(Operand, Attributes)> {
        let is_metadata = self.peek() == "metadata";
        let ty = self.ty()?;
        if !is_metadata {
            let attributes = self.value_attributes()?;
            return Ok((self.operand_of(ty)?, attributes));
        }
        let text = self.peek().strip_prefix("!\"").unwrap_or_default().trim_end_matches('"');
        let is_node = self.is_defined() || self.peek_at(1) == "{";
        let leaves = if is_node { self.leaves(0)? } else { Vec::new() };
        let value = match &leaves[..] {
            [only] if only.starts_with("!\"") => Value::MetadataNode(name_of(&only[1..])),
            _ => Value::Metadata(text.to_owned()),
        };
        while !["", ",", ")"].contains(&self.peek()) {
            self.skip();
        }
        Ok((Operand { ty, value }, Attributes::default()))
    }
}
