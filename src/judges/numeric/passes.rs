//! Searches again after each failure, with that failure exempted, until a pass finds none.

use super::launch::{SuspectedFault, Suspects, diagnose};
use super::local_layout::{Layouts, layouts};
use super::pair::{Pair, wrong_wave_size};
use super::search::{self, PassResult};
use super::subject::TestedFunction;
use super::trial::{Exemption, Exemptions, Site};
use super::witness::leniency_of;
use crate::languages::ir::Convention;
use crate::languages::source::Source;
use crate::model::{Cancellation, Fault, MachineRule, Outcome, Search, WrongValue};
use crate::semantics::Unmodelled;

/// After these, one more looks only at the machine's rules.
const MAX_PASSES: usize = 8;

type Verified = Result<(Outcome, Vec<SuspectedFault>), Unmodelled>;

/// How a function is to be searched.
#[derive(Clone, Copy)]
pub(super) struct SearchOrder<'o> {
    /// With the one that holds the function, the search also says why launches were discarded.
    pub source: Option<&'o Source>,
    pub excused: &'o [Fault],
    pub search: &'o Search,
    pub threads: usize,
    pub cancellation: &'o Cancellation,
}

pub(super) fn verify(subject: TestedFunction, order: SearchOrder) -> Verified {
    let (judge, seed) = (|it: TestedFunction| verify_pair(it, order), order.search.seed);
    let has_local_variables = subject.module.globals.iter().any(|global| global.is_local());
    match judge(subject) {
        verdict if !has_local_variables || subject.intermediate.is_some() => verdict,
        Err(Unmodelled::UnplacedVariable) => in_some_layout(subject, seed, judge),
        // A kernel's variables end with it, so they are compared only for want of other results.
        verdict @ Ok((Outcome::Unverified(_), _))
            if subject.function.convention == Convention::Kernel =>
        {
            match in_some_layout(subject, seed, judge) {
                Ok((Outcome::Unverified(_), _)) | Err(_) => verdict,
                decided => decided,
            }
        }
        verdict => verdict,
    }
}

/// The code is wrong only if it is so wherever its variables in local memory may lie. The layout
/// with the fewest faults is the likeliest, and is the one reported.
fn in_some_layout(
    subject: TestedFunction,
    seed: u64,
    judge: impl Fn(TestedFunction) -> Verified,
) -> Verified {
    let (Layouts { possible, is_complete }, mut failures) = (layouts(subject, seed)?, Vec::new());
    for addresses in &possible {
        match judge(TestedFunction { addresses, ..subject })? {
            failure @ (Outcome::Fail(_), _) => failures.push(failure),
            other => return Ok(other),
        }
    }
    let reason = "no layout of its variables in local memory was found in which the code is right";
    let likeliest =
        failures.into_iter().min_by_key(|it| it.0.wrong_value().map(|it| it.others.len()));
    likeliest.filter(|_| is_complete).ok_or_else(|| Unmodelled::Request(reason.to_owned()))
}

fn verify_pair(subject: TestedFunction, order: SearchOrder) -> Verified {
    let pair = Pair::new(subject)?;
    if let Some(wrong) = wrong_wave_size(&pair) {
        return Ok((Outcome::wrong(wrong), Vec::new()));
    }
    let (outcome, suspects) = all_passes(&pair, order)
        .unwrap_or_else(|it| (Outcome::Unverified(it.to_string()), Suspects::default()));
    let suspects = (suspects, outcome.numeric_pass().is_some());
    let faults = order.source.map(|it| diagnose(&pair, it, suspects, order.cancellation));
    let faults = faults.unwrap_or_default();
    // The kernel got its arguments where the IR has them, and the runtime might differ.
    if pair.interface.is_kernel()
        && let (Outcome::NumericPass(_), Some(Err(error))) = (&outcome, subject.listing.metadata())
    {
        return Ok((Outcome::Unverified(error.to_string()), faults));
    }
    Ok((outcome.with_causes(pair.interface.faults().iter().cloned()), faults))
}

fn all_passes(
    pair: &Pair,
    SearchOrder { excused, search, threads, cancellation, .. }: SearchOrder,
) -> Result<(Outcome, Suspects), Unmodelled> {
    let pass = |search: &Search, found: &FoundCauses| {
        search::pass(pair, Exemptions(&found.exemptions), search, threads, cancellation)
    };
    let waived =
        pair.subject.config.skips_invalidations.then_some(MachineRule::MissingInvalidation);
    let exemptions = excused.iter().map(|fault| Exemption::Lenient(leniency_of(fault)));
    let exemptions = exemptions.chain(waived.map(Exemption::Rule)).collect();
    let mut found = FoundCauses { exemptions, causes: Vec::new() };
    match pass(search, &found)? {
        PassResult::Wrong(wrong, exemption) => found.add(*wrong, exemption),
        PassResult::Other(outcome, suspects) => return Ok((outcome, suspects)),
    }
    // To try all inputs takes minutes, and the verdict stands already.
    let search = &Search { exhaustion: None, ..search.clone() };
    for number in 1..=MAX_PASSES {
        if number == MAX_PASSES {
            found.give_up_on_values();
        }
        let Ok(PassResult::Wrong(wrong, exemption)) = pass(search, &found) else { break };
        found.add(*wrong, exemption);
    }
    let causes = found.causes.into_iter().map(|(wrong, _)| wrong);
    Ok((Outcome::Pass.with_causes(causes), Suspects::default()))
}

struct FoundCauses {
    exemptions: Vec<Exemption>,
    /// Each with its site, if that is all that is known of it.
    causes: Vec<(WrongValue, Option<Site>)>,
}

impl FoundCauses {
    fn add(&mut self, wrong: WrongValue, exemption: Exemption) {
        let site = match &exemption {
            Exemption::ValuesAt(site) => Some(site.clone()),
            _ => None,
        };
        let is_repeat = self.causes.iter().any(|known| match (known, &site) {
            ((known, Some(earlier)), Some(site)) => {
                known.cause == wrong.cause && earlier.region == site.region
            }
            ((known, _), _) => known.fingerprint == wrong.fingerprint,
        });
        self.exemptions.push(match &site {
            // One bug spoils many elements of a buffer, or many lanes of a vector.
            Some(site) if is_repeat => Exemption::ValuesAt(Site { position: None, ..site.clone() }),
            _ => exemption,
        });
        if !is_repeat {
            self.causes.push((wrong, site));
        }
    }

    /// There may be more, so a baseline must not recognise these in any other code.
    fn give_up_on_values(&mut self) {
        self.exemptions.extend([
            Exemption::AllValues,
            Exemption::StrayStores,
            Exemption::StrayEffects,
        ]);
        self.causes.iter_mut().for_each(|(wrong, _)| wrong.fingerprint = None);
    }
}
