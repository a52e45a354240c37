//! Small jobs for one chip, performed in a row so that they share one start of the assembler.
//!
//! To start `llvm-mc` takes a third as long as to compile a small file, and to assemble next to
//! nothing.

use indexmap::IndexMap;

use super::Job;
use super::functions::FunctionsJob;
use crate::model::Judgement;
use crate::workflows::schedule::Task;

const MAX_JOBS: usize = 24;
/// Each worker gets at least so many turns, lest one be left to run alone at the end.
const TURNS: u64 = 16;
/// All of a group's code is in memory at once.
const MAX_WEIGHT: u64 = 1 << 20;

/// Each job has its index in the list that the groups were formed of.
pub(in crate::workflows) enum JobGroup {
    Alone(usize, Job),
    Together(Vec<(usize, FunctionsJob)>),
}

impl JobGroup {
    pub fn form(jobs: Vec<Job>, workers: usize) -> Vec<Self> {
        let turns = TURNS * workers as u64;
        let most_jobs = MAX_JOBS.min(jobs.len() / turns as usize);
        let most_weight = MAX_WEIGHT.min(jobs.iter().map(Job::weight).sum::<u64>() / turns);
        let (mut groups, mut open) = (Vec::new(), IndexMap::<_, Vec<(_, FunctionsJob)>>::new());
        for (index, job) in jobs.into_iter().enumerate() {
            match job {
                Job::Functions(job) if most_jobs > 1 && job.weight() < most_weight => {
                    let members = open.entry(job.instruction_set()).or_default();
                    members.push((index, job));
                    if members.len() == most_jobs || weight_of(members) >= most_weight {
                        groups.push(Self::Together(std::mem::take(members)));
                    }
                }
                job => groups.push(Self::Alone(index, job)),
            }
        }
        groups.extend(open.into_values().filter(|it| !it.is_empty()).map(Self::Together));
        groups
    }

    pub fn none(jobs: Vec<Job>) -> Vec<Self> {
        jobs.into_iter().enumerate().map(|(index, job)| Self::Alone(index, job)).collect()
    }
}

fn weight_of(members: &[(usize, FunctionsJob)]) -> u64 {
    members.iter().map(|(_, job)| job.weight()).sum()
}

impl Task for JobGroup {
    type Output = Vec<(usize, Vec<Judgement>)>;

    fn label(&self) -> String {
        match self {
            Self::Alone(_, job) => job.label(),
            Self::Together(members) => members.iter().take(1).map(|(_, job)| job.label()).collect(),
        }
    }

    fn weight(&self) -> u64 {
        match self {
            Self::Alone(_, job) => job.weight(),
            Self::Together(members) => weight_of(members),
        }
    }

    async fn perform(self) -> Self::Output {
        match self {
            Self::Alone(index, job) => vec![(index, job.perform().await)],
            Self::Together(members) => {
                let (indices, jobs): (Vec<_>, _) = members.into_iter().unzip();
                indices.into_iter().zip(FunctionsJob::perform_together(jobs).await).collect()
            }
        }
    }
}
