//! An instruction in the form in which its unit executes it.

use crate::semantics::Unmodelled;
use crate::semantics::emulator::units::arithmetic::AluInstruction;
use crate::semantics::emulator::units::compared::ComparedInstruction;
use crate::semantics::emulator::units::control::Control;
use crate::semantics::emulator::units::cross_lane::CrossLane;
use crate::semantics::emulator::units::effect::EffectInstruction;
use crate::semantics::emulator::units::matrix::MatrixInstruction;
use crate::semantics::emulator::units::memory::MemoryInstruction;

pub(crate) enum Decoded {
    Arithmetic(AluInstruction),
    Transfer(MemoryInstruction),
    CrossLane(CrossLane),
    Matrix(Box<MatrixInstruction>),
    Control(Control),
    Compared(Box<ComparedInstruction>),
    Effect(EffectInstruction),
    /// It counts only when it is reached.
    Unmodelled(Unmodelled),
    /// What follows a function's last instruction.
    End,
}
