//! Gathers the results of jobs as they end, and puts them in the order of the plan.
//!
//! They are most of a large run's memory, so they are sorted where they lie and never copied.

use std::collections::BTreeMap;

pub(super) struct FinishedJobs<T> {
    /// By the job's place in the plan.
    counts: BTreeMap<usize, usize>,
    /// Each with its job's place, and its own among that job's.
    results: Vec<([usize; 2], T)>,
}

impl<T> FinishedJobs<T> {
    pub fn with_capacity(expected: usize) -> Self {
        Self { counts: BTreeMap::new(), results: Vec::with_capacity(expected) }
    }

    pub fn add(&mut self, place: usize, results: Vec<T>) {
        let earlier = self.counts.insert(place, results.len());
        debug_assert!(earlier.is_none(), "a job ends once");
        self.results.extend((0..).map(|index| [place, index]).zip(results));
    }

    /// Each job's place with its number of results, and the results.
    pub fn in_order(mut self) -> (Vec<(usize, usize)>, Vec<T>) {
        self.results.sort_unstable_by_key(|&(order, _)| order);
        let results = self.results.into_iter().map(|(_, result)| result);
        (self.counts.into_iter().collect(), results.collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_order_in_which_jobs_end_does_not_show() {
        let mut finished = FinishedJobs::with_capacity(0);
        finished.add(7, vec!['d', 'c']);
        finished.add(3, Vec::new());
        finished.add(0, vec!['z', 'a']);
        assert_eq!(finished.in_order(), (vec![(0, 2), (3, 0), (7, 2)], vec!['z', 'a', 'd', 'c']));
    }
}
