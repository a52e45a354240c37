//! Finds where the code may have its variables in local memory, so that their contents can be
//! compared.
//!
//! The compiler chooses their places, and a listing does not name them. So both sides first run on
//! a few inputs, with the IR's variables at made-up addresses. A layout is possible if the
//! variables are aligned and apart in it, and if the code writes each byte that the IR does. The
//! code is right if it is so for one of the possible layouts.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::ops::Range;

use rustc_hash::FxHashMap;

use super::generate::{Distribution, InputGenerator};
use super::pair::{Pair, reachable};
use super::subject::TestedFunction;
use super::trial::{LocalUse, Trial};
use crate::languages::ir::Convention;
use crate::semantics::Unmodelled;
use crate::semantics::emulator::{MachineFault, Stop};
use crate::semantics::interpreter::layout::size;
use crate::semantics::interpreter::made_up_local_address;
use crate::semantics::launch::WaveId;

/// How many inputs are run at most, and how many useful ones are enough.
const MAX_INPUTS: usize = 48;
const ENOUGH_INPUTS: usize = 6;
const STEP_LIMIT: u32 = 1 << 14;
/// Each costs a whole search.
const MAX_LAYOUTS: usize = 6;
/// How often the search for layouts may try a place.
const MAX_TRIES: usize = 1 << 14;
/// Of a variable's bytes that the IR reads, so many are matched with each that the code reads.
const MAX_ANCHORS: usize = 64;

pub(super) struct Layouts {
    /// Each has the addresses of all functions and variables. The likeliest comes first.
    pub possible: Vec<FxHashMap<String, u64>>,
    /// There are no others.
    pub is_complete: bool,
}

#[derive(Default)]
struct Probes {
    /// What the IR and the code use on each input on which both end.
    runs: Vec<[LocalUse; 2]>,
    has_trapped: bool,
}

/// A variable, and the offsets at which it may start.
struct Candidates<'n> {
    name: &'n str,
    size: u64,
    starts: Vec<u64>,
}

pub(super) fn layouts(subject: TestedFunction, seed: u64) -> Result<Layouts, Unmodelled> {
    let mut made_up = subject.addresses.clone();
    let local = subject.module.globals.iter().filter(|global| global.is_local());
    for (number, global) in local.enumerate() {
        made_up.entry(global.name.clone()).or_insert(made_up_local_address(number));
    }
    let pair = Pair::new(TestedFunction { addresses: &made_up, ..subject })?;
    let variables: Vec<_> = pair
        .program
        .placed_variables()
        .filter(|it| !subject.addresses.contains_key(it.0))
        .collect();
    let Probes { runs, has_trapped } =
        if variables.is_empty() { Probes::default() } else { probe(&pair, &variables, seed)? };
    if has_trapped && !has_kernel(&subject) {
        let reason = "llc has put a trap at its variable in local memory, as it does if no kernel \
                      makes room for that";
        return Err(Unmodelled::Request(reason.to_owned()));
    }
    // Without a run, any place will do to tell why all inputs are discarded or the code stops.
    if runs.is_empty() && !pair.interface.is_kernel() {
        return Ok(Layouts { possible: vec![made_up.clone()], is_complete: has_trapped });
    }
    let mut all = Vec::new();
    for (name, extent) in variables {
        let is_used = runs.iter().any(|[of_ir, _]| uses(of_ir, &extent));
        match (is_used, pair.interface.is_kernel()) {
            (true, _) => all.push(candidates(&pair, name, extent, &runs)),
            (false, true) => {}
            (false, false) => {
                let reason = format!("no input tried shows where the code has `@{name}`");
                return Err(Unmodelled::Request(reason));
            }
        }
    }
    all.sort_by_key(|it| it.starts.len());
    let (mut found, mut tries) = (Vec::new(), MAX_TRIES);
    if !all.is_empty() {
        combine(&all, &mut Vec::new(), &mut found, &mut tries);
    }
    // A failure says little if the code reads something that none of the variables accounts for.
    let is_lost =
        |it: &Candidates| it.starts.iter().all(|&start| start >= made_up_local_address(0));
    let reads = runs.iter().any(|[_, of_code]| !of_code.read.is_empty());
    let is_complete =
        tries > 0 && found.len() <= MAX_LAYOUTS && !(reads && all.iter().any(is_lost));
    let with_others = |extents: Vec<Range<u64>>| {
        let own = all.iter().zip(extents).map(|(it, extent)| (it.name.to_owned(), extent.start));
        subject.addresses.clone().into_iter().chain(own).collect()
    };
    Ok(Layouts {
        possible: found.into_iter().take(MAX_LAYOUTS).map(with_others).collect(),
        is_complete,
    })
}

fn uses(run: &LocalUse, extent: &Range<u64>) -> bool {
    [&run.read, &run.written].iter().any(|bytes| bytes.range(extent.clone()).next().is_some())
}

/// Whether it is a kernel, or one may call it.
fn has_kernel(TestedFunction { module, function, .. }: &TestedFunction) -> bool {
    let mut kernels = module.definitions().filter(|it| it.0.convention == Convention::Kernel);
    kernels.any(|(kernel, _)| reachable(module, kernel).iter().any(|it| it.name == function.name))
}

fn probe(pair: &Pair, variables: &[(&str, Range<u64>)], seed: u64) -> Result<Probes, Unmodelled> {
    let (survey, mut generator) = (&pair.program.survey, InputGenerator::new(pair, seed));
    let mut trial = Trial::new(pair, &pair.program, &pair.code);
    (trial.step_limit, trial.is_hasty) = (STEP_LIMIT + 4 * survey.operations as u32, true);
    let (launches, mut runs) = (pair.shapes.of_kernel(survey), Vec::<[LocalUse; 2]>::new());
    let mut has_trapped = false;
    for number in 0..MAX_INPUTS {
        let (launch, caller) = match pair.plainest_start() {
            (_, None) => (launches[number % launches.len()], None),
            (launch, Some(wave)) if number % 2 == 0 => (launch, Some(WaveId { exec: 1, ..wave })),
            plainest => plainest,
        };
        let distribution = [Distribution::Ordinary, Distribution::Extreme][number / 4 % 2];
        let mut input = generator.input(launch, caller, distribution);
        match trial.local_uses(&mut input, &mut generator) {
            Ok(both) => runs.extend(both),
            Err(Stop::Unmodelled(unmodelled)) => return Err(unmodelled),
            Err(Stop::Fault { what: MachineFault::Trap, .. }) => has_trapped = true,
            Err(_) => {}
        }
        let is_used = |(_, extent): &(_, _)| runs.iter().any(|[of_ir, _]| uses(of_ir, extent));
        if runs.len() >= ENOUGH_INPUTS && variables.iter().all(is_used) {
            break;
        }
    }
    Ok(Probes { runs, has_trapped })
}

/// Those come first at which the code reads most of what the IR reads. It need not read it all,
/// so a variable that is only read may also be nowhere, and keep its made-up address.
fn candidates<'n>(
    pair: &Pair,
    name: &'n str,
    extent: Range<u64>,
    runs: &[[LocalUse; 2]],
) -> Candidates<'n> {
    let global = pair.subject.module.globals.iter().find(|global| global.name == name);
    let (align, declared) = global.map_or((1, 0), |it| (it.align.unwrap_or(1), size(&it.ty)));
    let room = match pair.code.descriptor().filter(|_| pair.interface.is_kernel() && declared > 0) {
        Some(descriptor) => descriptor.lds_bytes.into(),
        None => u64::MAX,
    };
    let offsets = |bytes: &BTreeSet<u64>| -> Vec<_> {
        bytes.range(extent.clone()).map(|byte| byte - extent.start).collect()
    };
    let runs: Vec<_> =
        runs.iter().map(|[ir, code]| (offsets(&ir.read), offsets(&ir.written), code)).collect();
    let mut starts = BTreeSet::new();
    let mut align_with = |offset: u64, bytes: &BTreeSet<u64>| {
        starts.extend(bytes.iter().filter_map(|byte| byte.checked_sub(offset)));
    };
    let first_write = runs.iter().find_map(|(_, written, code)| Some((*written.first()?, code)));
    match first_write {
        Some((offset, code)) => align_with(offset, &code.written),
        None => runs.iter().for_each(|(read, _, code)| {
            read.iter().take(MAX_ANCHORS).for_each(|&offset| align_with(offset, &code.read));
        }),
    }
    let is_possible = |start: &u64| {
        start.is_multiple_of(align)
            && start.saturating_add(declared) <= room
            && runs.iter().all(|(_, written, code)| {
                written.iter().all(|offset| code.written.contains(&(start + offset)))
            })
    };
    let mut starts: Vec<_> = starts.into_iter().filter(is_possible).collect();
    starts.sort_by_cached_key(|start| {
        let shared = runs.iter().map(|(read, _, code)| {
            read.iter().filter(|&offset| code.read.contains(&(start + offset))).count()
        });
        Reverse(shared.sum::<usize>())
    });
    starts.extend(first_write.is_none().then_some(extent.start));
    Candidates { name, size: extent.end - extent.start, starts }
}

/// Adds each way to go on from `chosen` in which no two variables overlap, up to one too many.
fn combine(
    all: &[Candidates],
    chosen: &mut Vec<Range<u64>>,
    found: &mut Vec<Vec<Range<u64>>>,
    tries: &mut usize,
) {
    let Some(next) = all.get(chosen.len()) else { return found.push(chosen.clone()) };
    for extent in next.starts.iter().map(|&start| start..start + next.size) {
        if found.len() > MAX_LAYOUTS || *tries == 0 {
            return;
        }
        *tries -= 1;
        if chosen.iter().all(|other| other.end <= extent.start || extent.end <= other.start) {
            chosen.push(extent);
            combine(all, chosen, found, tries);
            chosen.pop();
        }
    }
}
