//! Coverage-guided fuzzing: steers towards code not seen yet, and away from bugs already found.
//!
//! Unlike in AFL, llc is not instrumented. Coverage is the set of mnemonics and modifiers that it
//! has emitted. A program that adds to them joins the corpus for mutation, and its idioms gain
//! weight.

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

use fastrand::Rng;

use super::batch::{FailedProgram, JudgedBatch, ProgramBatch};
use super::seeds::{self, SeedFile};
use super::{Campaign, Limit};
use crate::generators::programs::{
    self, Dialect, GeneratedFunction, IdiomWeights, generate, mutated,
};
use crate::isa::Chip;
use crate::languages::ir::Module;
use crate::model::{Cell, Selector, Target};
use crate::support::error::FileError;
use crate::tools::session::Session;
use crate::workflows::{Error, WorkflowContext};

/// Enough that starting llc is a small part of a batch.
const PROGRAMS_IN_A_BATCH: usize = 64;
const BATCHES_IN_A_GENERATION: usize = 16;
/// The share of a batch that is mutants of programs which showed something new.
const MUTANT_SHARE: f64 = 0.25;
/// What happens to the weights of a program's idioms if it shows something new, or an old bug.
const REWARD: f64 = 1.01;
const PENALTY: f64 = 0.98;
const TRIPLE: &str = "amdgcn-amd-amdhsa";

pub(super) struct Fuzzer<'c> {
    campaign: &'c Campaign,
    session: Arc<Session>,
    cell_states: Vec<CellState>,
    seeds: Vec<SeedFile>,
    surroundings: Arc<Module>,
    /// The number of the next batch, counted over all shards.
    next: usize,
    mnemonics: HashSet<String>,
}

/// One cell, and what has been learnt in it.
struct CellState {
    cell: Cell,
    dialect: Dialect,
    weights: IdiomWeights,
    /// Each mnemonic that llc has emitted here, alone and with each of its modifiers.
    seen: HashSet<String>,
    /// The programs that added to it.
    corpus: Vec<GeneratedFunction>,
}

impl<'c> Fuzzer<'c> {
    /// With the campaign's files that are left out, and why.
    pub async fn new(
        context: &WorkflowContext,
        campaign: &'c Campaign,
    ) -> Result<(Self, Vec<FileError>), Error> {
        let (selection, llvm_major) = (&campaign.request.selection, context.session.llvm_major());
        let mut cell_states = Vec::new();
        for cell in selection.cells(&context.targets, |name| context.is_chip(name))? {
            let unmodelled = || format!("the chip `{}` is not modelled", cell.target.mcpu);
            let lack = context.toolchain().lack_for(&cell).map(|lack| lack.to_string());
            let chip = match lack
                .map_or_else(|| Chip::named(&cell.target.mcpu).ok_or_else(unmodelled), Err)
            {
                Ok(chip) => chip,
                Err(_) if selection.names_no_chip() => continue,
                Err(reason) => return Err(Error::Request(reason)),
            };
            let dialect = Dialect {
                llvm_major,
                chip,
                wave_size: cell.tuning.wave.unwrap_or(chip.default_wave_size()),
                is_global_isel: cell.selector == Selector::Gisel,
            };
            let (weights, seen, corpus) = Default::default();
            cell_states.push(CellState { cell, dialect, weights, seen, corpus });
        }
        let first = cell_states
            .first()
            .ok_or(Error::Request("this llc knows none of the chips".to_owned()))?;
        let (seeds, left_out) = seeds::read(context, &campaign.request, &first.cell).await?;
        // A short campaign should not spend itself on the first chips.
        Rng::with_seed(campaign.request.search.seed).shuffle(&mut cell_states);
        let fuzzer = Self {
            campaign,
            session: context.session.clone(),
            cell_states,
            seeds,
            surroundings: Arc::new(programs::surroundings()),
            next: 0,
            mnemonics: HashSet::new(),
        };
        Ok((fuzzer, left_out))
    }

    /// Empty once all programs have been planned.
    pub fn next_generation(&mut self) -> Vec<ProgramBatch> {
        let Campaign { shard, limit, .. } = *self.campaign;
        let total = if let Limit::Programs(total) = limit { total } else { usize::MAX };
        // A small campaign still visits each cell.
        let size =
            total.div_ceil(self.cell_states.len().max(shard.count)).clamp(1, PROGRAMS_IN_A_BATCH);
        let numbers = self.next..self.next + BATCHES_IN_A_GENERATION * shard.count;
        self.next = numbers.end;
        let own = numbers.filter(|number| number % shard.count == shard.index - 1);
        let sized = own.map(|number| (number, total.saturating_sub(number * size).min(size)));
        sized.filter(|&(_, size)| size > 0).map(|(number, size)| self.batch(number, size)).collect()
    }

    fn batch(&self, number: usize, size: usize) -> ProgramBatch {
        let search = self.campaign.request.search.clone();
        let mut rng = Rng::with_seed(
            Rng::with_seed(search.seed).u64(..) ^ Rng::with_seed(!(number as u64)).u64(..),
        );
        // The turn shifts with each round, so that every shard comes to every cell.
        let cell_index = (number + number / self.cell_states.len()) % self.cell_states.len();
        let CellState { cell, dialect, weights, corpus, .. } = &self.cell_states[cell_index];
        let (weights, file) = (weights.narrowed(&mut rng), rng.choice(&self.seeds));
        let programs = (0..size).map(|_| {
            let parent = match file {
                Some(file) => rng.choice(&file.functions).map(|it| (it, BTreeSet::new())),
                None if rng.f64() < MUTANT_SHARE => {
                    rng.choice(corpus).map(|it| (&it.function, it.idioms.clone()))
                }
                None => None,
            };
            match parent {
                Some((parent, idioms)) => {
                    GeneratedFunction { function: mutated(&mut rng, parent), idioms }
                }
                None => generate(&mut rng, *dialect, &weights),
            }
        });
        let triple = file.map_or(TRIPLE, |file| &file.triple).to_owned();
        ProgramBatch {
            number,
            cell_index,
            session: self.session.clone(),
            cell: Cell {
                target: Target { triple, ..Target::clone(&cell.target) }.into(),
                ..cell.clone()
            },
            surroundings: file.map_or(&self.surroundings, |file| &file.module).clone(),
            programs: programs.collect(),
            optimises: self.campaign.optimises,
            search,
        }
    }

    /// Gives the batch's failures.
    pub fn learn(
        &mut self,
        JudgedBatch { cell_index, programs, failures, .. }: JudgedBatch,
    ) -> Vec<FailedProgram> {
        let CellState { weights, seen, corpus, .. } = &mut self.cell_states[cell_index];
        for (program, features) in programs {
            let (before, is_right) = (seen.len(), program.is_some());
            self.mnemonics.extend(features.iter().filter(|it| !it.contains(' ')).cloned());
            seen.extend(features.into_iter().filter(|_| is_right));
            if let Some(program) = program.filter(|_| seen.len() > before) {
                weights.scale(&program.idioms, REWARD);
                corpus.push(program);
            }
        }
        failures
    }

    pub fn avoid(&mut self, repeat: &FailedProgram) {
        self.cell_states[repeat.cell_index].weights.scale(&repeat.idioms, PENALTY);
    }

    pub fn instructions_seen(&self) -> usize {
        self.mnemonics.len()
    }
}
