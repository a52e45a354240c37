//! Tries inputs until the assembly gives a result that the IR does not permit.

use fastrand::Rng;
use strum::VariantArray;

use super::inputs::Inputs;
use super::ir::{Evaluator, Graph, Signature, lower};
use super::machine::{Abi, Assumption, Hardware, Program, Registers, decode};
use super::witness::{Mismatch, unpack};
use super::{Subject, Unmodelled};
use crate::model::{Cancellation, Failure, NumericPass, Outcome, Search, generation};
use crate::semantics::scalar::mask;
use crate::support::text::counted;

pub(super) fn verify(
    subject: &Subject,
    search: &Search,
    cancellation: &Cancellation,
) -> Result<Outcome, Unmodelled> {
    let function = subject.module.function(subject.function).and_then(|found| found.ir.as_ref());
    let Some((function, code)) = function.zip(subject.listing.function(subject.function)) else {
        return Err(Unmodelled::new("a function without IR or code"));
    };
    let faults = subject.excused;
    let signature = Signature::parse(function)?;
    let graph = lower(function, &signature, faults)?;
    let mut trial = Trial::new(subject, &code.body, &signature, &graph)?;
    let (mut tried, mut constrained, mut found) = (0, 0, None::<Mismatch>);
    // The inputs come from the IR as written, so that excusing a fault cannot hide another.
    let strict_graph =
        (!faults.is_empty()).then(|| lower(function, &signature, &[])).transpose()?;
    let strict_graph = strict_graph.as_ref().unwrap_or(&graph);
    let mut inputs = Inputs::new(
        strict_graph,
        signature.parameters.iter().flat_map(|parameter| parameter.ty.lanes()).collect(),
        search.seed,
    );
    let mut aiming = Evaluator::new(strict_graph, trial.hardware.mode, &[]);
    // A failure that rests on an assumption is reported only if no other turns up.
    while tried < search.replay.as_ref().map_or(search.samples, |_| 1)
        && found.as_ref().is_none_or(|found| !found.rests_on.is_empty())
    {
        if cancellation.is_requested() {
            return Ok(Outcome::Unverified("the search was cancelled".to_owned()));
        }
        match &search.replay {
            Some(replayed) => match unpack(replayed, &signature) {
                Some(arguments) => inputs.arguments = arguments,
                None => {
                    return Ok(Outcome::Unverified(format!(
                        "--inputs needs {}, each no wider than its parameter",
                        counted(signature.parameters.len(), "value")
                    )));
                }
            },
            None => inputs.draw(&mut aiming),
        }
        tried += 1;
        let is_right = trial.is_right(&inputs.arguments);
        constrained +=
            usize::from(graph.results.iter().any(|&id| !trial.evaluator.permitted(id).is_anything));
        if !is_right {
            let rests_on = trial.assumptions_behind_failure(&inputs.arguments)?;
            if found.is_none() || rests_on.is_empty() {
                found = Some(trial.mismatch(&inputs.arguments, rests_on));
            }
        }
    }
    Ok(match (found, graph.open_ended) {
        (Some(_), Some(cause)) => Outcome::Unverified(format!(
            "differs from the IR as written, and the results that {cause} permits here cannot be listed"
        )),
        (Some(mismatch), None) => {
            Outcome::Fail(Failure::WrongValue(Box::new(mismatch.describe(&signature))))
        }
        (None, _) if constrained == 0 => {
            Outcome::Unverified("the IR permits any result for every input tried".to_owned())
        }
        (None, _) => Outcome::NumericPass(NumericPass { samples: tried }),
    })
}

/// A function's two sides, ready to be run on any arguments.
struct Trial<'a> {
    assembly: &'a str,
    graph: &'a Graph,
    evaluator: Evaluator<'a>,
    hardware: Hardware,
    abi: Abi,
    program: Program,
    /// The program without each assumption, decoded at the first failure.
    doubting: Vec<(Assumption, Program)>,
    registers: Registers,
}

impl<'a> Trial<'a> {
    fn new(
        subject: &Subject,
        assembly: &'a str,
        signature: &Signature,
        graph: &'a Graph,
    ) -> Result<Self, Unmodelled> {
        let mcpu = signature.attribute("target-cpu").unwrap_or(&subject.cell.target.mcpu);
        let generation = generation(mcpu).filter(|generation| (6..=12).contains(generation));
        let generation = generation.ok_or_else(|| Unmodelled::new(format!("the chip `{mcpu}`")))?;
        let hardware = Hardware { generation, mode: signature.mode(subject.cell)?, doubted: None };
        let abi = Abi::new(signature, mcpu, generation, subject.cell.selector, subject.llvm_major)?;
        let program = decode(assembly, hardware, &abi)?;
        let evaluator = Evaluator::new(graph, hardware.mode, subject.excused);
        Ok(Self {
            assembly,
            graph,
            evaluator,
            hardware,
            abi,
            program,
            doubting: Vec::new(),
            registers: Registers::new(),
        })
    }

    fn is_right(&mut self, arguments: &[u64]) -> bool {
        self.evaluator.run(arguments);
        execute(&self.program, &self.abi, arguments, &mut self.registers, None);
        self.first_wrong_lane().is_none()
    }

    fn is_permitted(&self, lane: usize) -> bool {
        let (id, bits) = (self.graph.results[lane], self.abi.result(lane, &self.registers));
        let (ty, permitted) = (self.graph.nodes[id].ty, self.evaluator.permitted(id));
        permitted.is_anything || (bits <= mask(ty.bits()) && permitted.admits(ty.decode(bits)))
    }

    fn first_wrong_lane(&self) -> Option<usize> {
        (0..self.graph.results.len()).find(|&lane| !self.is_permitted(lane))
    }

    fn assumptions_behind_failure(
        &mut self,
        arguments: &[u64],
    ) -> Result<Vec<Assumption>, Unmodelled> {
        for &assumption in &Assumption::VARIANTS[self.doubting.len()..] {
            self.doubting.push((
                assumption,
                decode(
                    self.assembly,
                    Hardware { doubted: Some(assumption), ..self.hardware },
                    &self.abi,
                )?,
            ));
        }
        let mut behind = Vec::new();
        for (assumption, program) in &self.doubting {
            execute(program, &self.abi, arguments, &mut self.registers, None);
            behind.extend(self.first_wrong_lane().is_none().then_some(*assumption));
        }
        Ok(behind)
    }

    fn mismatch(&mut self, arguments: &[u64], rests_on: Vec<Assumption>) -> Mismatch {
        let mut trace = Vec::new();
        execute(&self.program, &self.abi, arguments, &mut self.registers, Some(&mut trace));
        let got: Vec<_> = (0..self.graph.results.len())
            .map(|lane| self.abi.result(lane, &self.registers))
            .collect();
        let permitted_bits = |lane: usize| {
            let (id, ty) =
                (self.graph.results[lane], self.graph.nodes[self.graph.results[lane]].ty);
            self.evaluator.permitted(id).values.iter().map(move |&datum| ty.encode(datum))
        };
        let nearest = got.iter().enumerate().map(|(lane, &bits)| {
            permitted_bits(lane).find(|_| !self.is_permitted(lane)).unwrap_or(bits)
        });
        let (nearest, wrong): (Vec<_>, _) =
            (nearest.collect(), self.first_wrong_lane().unwrap_or_default());
        let allowed = permitted_bits(wrong)
            .map(|bits| [&nearest[..wrong], &[bits], &nearest[wrong + 1..]].concat())
            .collect();
        Mismatch { arguments: arguments.to_vec(), got, allowed, trace, rests_on }
    }
}

/// The garbage depends on the arguments alone, so that a witness replays exactly.
fn execute(
    program: &Program,
    abi: &Abi,
    arguments: &[u64],
    registers: &mut Registers,
    trace: Option<&mut Vec<String>>,
) {
    let seed = arguments.iter().fold(0, |seed: u64, &bits| Rng::with_seed(seed ^ bits).u64(..));
    program.fill_with_garbage(registers, &mut Rng::with_seed(seed));
    abi.pass(arguments, registers);
    program.run(registers, trace);
}
