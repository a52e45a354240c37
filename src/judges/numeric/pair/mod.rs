//! Prepares a function's two sides to be run: the IR lowered, and the code decoded.

mod aliases;
mod call_graph;
mod effects;
mod preconditions;
mod preserved;
mod replay;
mod rules;
mod successor;

pub(super) use aliases::PointerArgument;
pub(super) use call_graph::reachable;
use effects::EffectPlan;
use itertools::izip;
pub(super) use preconditions::asks_for;
pub(super) use preserved::preserved;
use rules::IrGuarantees;
pub(super) use rules::{LastRun, wrong_wave_size};
pub(super) use successor::InterpretedCode;
use successor::SourceSide;

use super::input::InputCell;
use super::interface::pinned::{self, PinnedValue};
use super::interface::{Interface, ParameterScalar, Shapes};
use super::intermediate::HelperLanes;
use super::subject::{TestedFunction, mode};
use crate::isa::Assumption;
use crate::isa::Mnemonic;
use crate::isa::operation::ControlOperation;
use crate::languages::assembly;
use crate::semantics::Unmodelled;
use crate::semantics::cluster::Clusters;
use crate::semantics::effects::EffectOrder;
use crate::semantics::emulator;
use crate::semantics::interpreter::{
    HostSetting, InputRole, Leniency, LoweredProgram, Setting, Survey, Windows,
};
use crate::semantics::launch::{ExtraLanes, Launch, WaveId};

/// The SGPR in which a function gets it.
const KERNEL_NUMBER: u16 = 15;

/// A function's two sides.
pub(super) struct Pair<'a> {
    pub subject: TestedFunction<'a>,
    pub setting: Setting<'a>,
    pub program: LoweredProgram,
    pub code: emulator::MachineProgram,
    /// What runs in the place of that code, which is idle then.
    pub successor: Option<InterpretedCode>,
    pub interface: Interface,
    pub windows: Windows,
    pub shapes: Shapes,
    rules: IrGuarantees,
    effects: EffectPlan,
    /// One for each scalar of the parameters.
    pub pinned: Vec<Option<PinnedValue<'a>>>,
    /// Likewise. Each is zero unless it is pinned.
    pub argument_cells: Vec<InputCell>,
}

impl<'a> Pair<'a> {
    pub fn new(subject: TestedFunction<'a>) -> Result<Self, Unmodelled> {
        let TestedFunction { module, function, addresses, image, symbol, llvm_major, .. } = subject;
        function.blocks.as_ref().map_err(|unreadable| Unmodelled::new(&unreadable.what))?;
        let (chip, mode) = (subject.chip()?, mode(function, subject.config.denormal_flags())?);
        preconditions::ensure_met(&subject, chip)?;
        let mut wave_size = subject.wave_size(chip);
        let mut code = emulator::MachineProgram::decode(image, symbol, chip, wave_size, None)?;
        if let Some(declared) =
            code.descriptor().and_then(|it| it.wave_size).filter(|&it| it != wave_size)
        {
            wave_size = declared;
            code = emulator::MachineProgram::decode(image, symbol, chip, wave_size, None)?;
        }
        let effects = EffectPlan::new(&subject, &code, wave_size, mode);
        code.bind(&effects.bindings);
        let mut interface = Interface::new(&subject, &code, wave_size)?;
        let (leniency, implicit_arguments) = (Leniency::empty(), interface.implicit_arguments());
        let relaxation = subject.config.relaxation;
        let setting = Setting {
            chip,
            wave_size,
            clusters: Clusters::of_attribute(function.attributes.text(Clusters::ATTRIBUTE)),
            mode,
            llvm_major,
            relaxation,
            leniency,
            addresses,
            implicit_arguments,
            has_float_dots: code.has_float_dots(),
            approximates_as_chip: false,
            host: None,
        };
        let mut program = LoweredProgram::lower(module, function, setting, &effects.sites)?;
        ensure_callees_were_compiled(&subject, &program)?;
        ensure_linked_variables_fit(&code, &program)?;
        leave_out_helpers(&subject, &mut program)?;
        settle(&mut code, &program.survey, setting.clusters);
        interface.extra_lanes = program.survey.extra_lanes;
        if !function.convention.is_shader() && program.placed_variables().next().is_some() {
            // llc's tables give each variable's place by the kernel's number. Take the first.
            interface.further_inputs.push((KERNEL_NUMBER, 0));
        }
        let (windows, shapes) = (
            interface.windows(&code, &program),
            Shapes::new(function, wave_size).pinned(subject.pins)?,
        );
        let rules = IrGuarantees::new(&subject, &shapes, &program.survey, interface.result_sgprs());
        let successor = subject.intermediate.and_then(|it| it.successor);
        if subject.intermediate.is_some() {
            code.add_data(program.initial_data());
        }
        let source = SourceSide {
            code: &code,
            setting,
            windows: &windows,
            program: &program,
            interface: &interface,
            effects: &effects,
        };
        let interpreted = |it| InterpretedCode::new(it, &subject, &source);
        let successor = successor.map(interpreted).transpose()?;
        let pinned = pinned::resolve(&subject, &interface.scalars)?;
        debug_assert_eq!(pinned.len(), interface.scalars.len());
        debug_assert_eq!(program.parameter_roles.len(), interface.scalars.len());
        let scalars = izip!(&interface.scalars, &program.parameter_roles, &pinned);
        let argument_cells =
            scalars.map(|(scalar, &role, &pin)| argument_cell(scalar, role, pin)).collect();
        Ok(Self {
            subject,
            setting,
            program,
            code,
            successor,
            interface,
            windows,
            shapes,
            rules,
            effects,
            pinned,
            argument_cells,
        })
    }

    /// The functions whose calls are effects, with the words in which their operands travel.
    pub fn into_callees(self) -> Vec<emulator::BoundCallee> {
        self.effects.bindings.callees
    }

    /// The IR with more freedom than it has.
    pub fn lenient(&self, leniency: Leniency) -> Result<LoweredProgram, Unmodelled> {
        LoweredProgram::lower(
            self.subject.module,
            self.subject.function,
            Setting { leniency, ..self.setting },
            &self.effects.sites,
        )
    }

    /// The same kernel in another module, such as its unoptimised one, for a user's launch.
    pub fn lower_for_host(
        &self,
        subject: &TestedFunction,
        host: HostSetting,
    ) -> Result<LoweredProgram, Unmodelled> {
        let TestedFunction { module, function, addresses, .. } = *subject;
        let effects =
            EffectPlan::new(subject, &self.code, self.setting.wave_size, self.setting.mode);
        let setting =
            Setting { addresses, host: Some(host), has_float_dots: false, ..self.setting };
        LoweredProgram::lower(module, function, setting, &effects.sites)
    }

    /// The code on hardware for which an assumption is false.
    pub fn without_assumption(
        &self,
        assumption: Assumption,
    ) -> Result<emulator::MachineProgram, Unmodelled> {
        let (TestedFunction { image, symbol, .. }, Setting { chip, wave_size, .. }) =
            (self.subject, self.setting);
        let mut code =
            emulator::MachineProgram::decode(image, symbol, chip, wave_size, Some(assumption))?;
        code.bind(&self.effects.bindings);
        settle(&mut code, &self.program.survey, self.setting.clusters);
        if self.subject.intermediate.is_some() {
            code.add_data(self.program.initial_data());
        }
        Ok(code)
    }

    /// A kernel's smallest launch, or a call by all lanes of the first wave.
    pub fn plainest_start(&self) -> (Launch, Option<WaveId>) {
        if self.interface.is_kernel() {
            return (self.shapes.smallest(), None);
        }
        let launch = self.shapes.one_wave();
        (launch, launch.waves(0).next())
    }
}

/// Tells the code what only the lowered IR shows.
fn settle(code: &mut emulator::MachineProgram, survey: &Survey, clusters: Clusters) {
    code.clusters = if survey.reads_cluster { clusters.settled() } else { clusters };
    code.reads_tables = survey.reads_pc;
    code.settle(&survey.effect_usage);
}

/// For MIR in which they do not run yet.
fn leave_out_helpers(
    subject: &TestedFunction,
    program: &mut LoweredProgram,
) -> Result<(), Unmodelled> {
    match subject.intermediate.unwrap_or_default().helpers {
        _ if program.survey.extra_lanes != ExtraLanes::Helpers => {}
        HelperLanes::AsNeeded => {}
        HelperLanes::Absent => {
            let effects = program.effects.iter().flat_map(|site| &site.effect);
            for derivatives in effects.filter(|it| it.order == EffectOrder::WhereKept) {
                program.survey.effect_usage.ids.remove(&derivatives.id);
            }
        }
        HelperLanes::AbsentButRead => {
            return Err(Unmodelled::new("whole-quad code before `si-wqm`"));
        }
    }
    Ok(())
}

/// Their addresses were chosen before it was known how much local memory llc has taken.
fn ensure_linked_variables_fit(
    code: &emulator::MachineProgram,
    program: &LoweredProgram,
) -> Result<(), Unmodelled> {
    let taken = code.descriptor().map_or(0, |it| u64::from(it.lds_bytes));
    match program.placed_variables().any(|(_, it)| it.start < taken && code.mentions(it.start)) {
        true => Err(Unmodelled::new("linking so much local memory")),
        false => Ok(()),
    }
}

/// If llc crashes on a module, each function is compiled with the others' bodies left out.
fn ensure_callees_were_compiled(
    subject: &TestedFunction,
    program: &LoweredProgram,
) -> Result<(), Unmodelled> {
    let mut callees = program.survey.callees.iter().filter_map(|it| subject.listing.function(it));
    let jumps = |it: Mnemonic| matches!(it.control(), Some(ControlOperation::SetPc));
    match callees.any(|code| !assembly::mnemonics(&code.body).rev().any(jumps)) {
        true => Err(Unmodelled::new("a call to a function that was compiled apart")),
        false => Ok(()),
    }
}

fn argument_cell(scalar: &ParameterScalar, role: InputRole, pin: Option<PinnedValue>) -> InputCell {
    let mut cell =
        InputCell { is_quiet: scalar.is_widened, ..InputCell::new(scalar.kind, role, None) };
    if let Some(PinnedValue::Number(bits)) = pin {
        cell.is_pinned = true;
        cell.set(bits);
    }
    cell
}
