//! Confirms survivors many at a time, and narrows a red run down to the mutant at fault.

use std::collections::BTreeMap;

use crate::lang::{Batch, GroupRun, Tests};
use crate::model::{Mutant, Result, Verdict};

/// A survivor, with its position in the sample.
pub type Member<'a> = (usize, &'a Mutant);

/// What one run of the whole suite achieved.
#[derive(Default)]
pub struct Progress<'a> {
    pub verdicts: Vec<(usize, Verdict)>,
    /// Groups that need a run of their own. Each is smaller than the one that ran.
    pub again: Vec<Vec<Member<'a>>>,
}

/// As few groups as first fit gives, in which no two edits overlap or share a statement.
#[derive(Default)]
pub struct Groups<'a> {
    by_file: BTreeMap<&'a str, Vec<Vec<Member<'a>>>>,
    count: usize,
}

impl<'a> Groups<'a> {
    pub fn add(&mut self, member: Member<'a>) {
        let groups = self.by_file.entry(member.1.path()).or_default();
        let clashes = |other: &Member| member.1.shares_code_with(other.1);
        match groups.iter_mut().find(|group| !group.iter().any(clashes)) {
            Some(group) => group.push(member),
            None => groups.push(vec![member]),
        }
        self.count = self.count.max(groups.len());
    }

    pub fn count(&self) -> usize {
        self.count
    }

    /// In the order of the sample.
    pub fn into_members(self) -> Vec<Member<'a>> {
        let mut members = Vec::from_iter(self.by_file.into_values().flatten().flatten());
        members.sort_by_key(|(position, _)| *position);
        members
    }
}

pub fn groups<'a>(survivors: impl IntoIterator<Item = Member<'a>>) -> Vec<Vec<Member<'a>>> {
    let mut sorted = Groups::default();
    survivors.into_iter().for_each(|member| sorted.add(member));
    let mut groups = vec![Vec::new(); sorted.count];
    for (index, part) in sorted
        .by_file
        .into_values()
        .flat_map(|it| it.into_iter().enumerate())
    {
        groups[index].extend(part);
    }
    groups
}

pub fn run<'a>(batch: &dyn Batch, worker: usize, group: &[Member<'a>]) -> Result<Progress<'a>> {
    let mutants: Vec<_> = group.iter().map(|(_, mutant)| *mutant).collect();
    let confirmed = Verdict::Survived { confirmed: true };
    let verdicts: Vec<_> = match (batch.confirm(worker, &mutants)?, group) {
        (GroupRun::Green { .. }, [_]) => vec![Some(confirmed)],
        (GroupRun::Red(verdict), [_]) => vec![Some(verdict)],
        // One edit can keep another from running, and then the run says nothing about that one.
        (GroupRun::Green { executed }, _) => executed
            .into_iter()
            .map(|executed| executed.then(|| confirmed.clone()))
            .collect(),
        (GroupRun::Red(verdict), _) => match verdict.killer() {
            Some(test) => {
                let tries = mutants
                    .iter()
                    .map(|mutant| batch.try_one(worker, mutant, Tests::Only(test)));
                tries
                    .map(|verdict| Ok(Some(verdict?).filter(Verdict::is_final)))
                    .collect::<Result<_>>()?
            }
            None => vec![None; group.len()],
        },
    };
    let mut progress = Progress::default();
    let mut open = Vec::new();
    for (&member, verdict) in group.iter().zip(verdicts) {
        match verdict {
            Some(verdict) => progress.verdicts.push((member.0, verdict)),
            None => open.push(member),
        }
    }
    if open.len() == group.len() {
        // Edits that are only harmful together tend to be neighbours, so deal them apart.
        open.sort_by_key(|(_, mutant)| (mutant.path(), mutant.change.span));
        progress
            .again
            .push(open.iter().skip(1).step_by(2).copied().collect());
        open = open.into_iter().step_by(2).collect();
    }
    progress
        .again
        .extend(Some(open).filter(|open| !open.is_empty()));
    Ok(progress)
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering};
    use std::time::Duration;

    use super::*;
    use crate::lang::EngineKind;

    /// A suite that is described by the lines of the mutants that it runs against.
    struct Suite {
        fails: fn(&[u32]) -> bool,
        executes: fn(u32, &[u32]) -> bool,
        runs: AtomicUsize,
    }

    impl Suite {
        fn verdict(&self, lines: &[u32]) -> Verdict {
            match (self.fails)(lines) {
                true => Verdict::Killed {
                    by: Some("test".into()),
                },
                false => Verdict::Survived { confirmed: false },
            }
        }
    }

    impl Batch for Suite {
        fn files_read(&self) -> Vec<std::path::PathBuf> {
            Vec::new()
        }

        fn engine(&self) -> EngineKind {
            EngineKind::Fast
        }

        fn confirmation_time(&self) -> Duration {
            Duration::ZERO
        }

        fn try_one(&self, _: usize, mutant: &Mutant, _: Tests) -> Result<Verdict> {
            Ok(self.verdict(&[*mutant.lines().start()]))
        }

        fn confirm(&self, _: usize, group: &[&Mutant]) -> Result<GroupRun> {
            self.runs.fetch_add(1, Ordering::Relaxed);
            let lines: Vec<_> = group.iter().map(|mutant| *mutant.lines().start()).collect();
            let executed = lines
                .iter()
                .map(|&line| (self.executes)(line, &lines))
                .collect();
            Ok(GroupRun::of(self.verdict(&lines), executed))
        }
    }

    /// Of eight survivors on a line each: the lines of those found killed, and the suite runs.
    fn check(fails: fn(&[u32]) -> bool, executes: fn(u32, &[u32]) -> bool) -> (Vec<usize>, usize) {
        let mutants = Mutant::examples("m.py", &"a + b\n".repeat(8));
        let suite = Suite {
            fails,
            executes,
            runs: AtomicUsize::new(0),
        };
        let mut queue = groups(mutants.iter().enumerate());
        let mut verdicts = Vec::new();
        while let Some(group) = queue.pop() {
            let progress = run(&suite, 0, &group).unwrap();
            verdicts.extend(progress.verdicts);
            queue.extend(progress.again);
        }
        assert!(verdicts.len() == 8 && verdicts.iter().all(|(_, verdict)| verdict.is_final()));
        let killed = verdicts
            .iter()
            .filter(|(_, verdict)| verdict.killer().is_some());
        (
            killed.map(|(position, _)| position + 1).collect(),
            suite.runs.into_inner(),
        )
    }

    #[test]
    fn one_green_run_confirms_all() {
        assert_eq!(check(|_| false, |_, _| true), (vec![], 1));
    }

    #[test]
    fn the_failing_test_finds_the_false_survivor() {
        assert_eq!(check(|lines| lines.contains(&3), |_, _| true), (vec![3], 2));
    }

    #[test]
    fn edits_that_only_fail_together_both_survive() {
        assert_eq!(
            check(
                |lines| lines.contains(&3) && lines.contains(&4),
                |_, _| true
            ),
            (vec![], 3)
        );
    }

    #[test]
    fn an_edit_that_another_hides_is_run_again() {
        let fails = |lines: &[u32]| lines.contains(&5) && !lines.contains(&1);
        assert_eq!(
            check(fails, |line, lines| line != 5 || !lines.contains(&1)),
            (vec![5], 2)
        );
    }

    #[test]
    fn edits_of_one_statement_go_to_different_groups() {
        let mutants = Mutant::examples("m.py", "a + b + c\nd + e\n");
        let positions = |group: Vec<Member>| Vec::from_iter(group.iter().map(|member| member.0));
        let groups = groups(mutants.iter().enumerate())
            .into_iter()
            .map(positions);
        assert_eq!(Vec::from_iter(groups), [vec![0, 2], vec![1]]);
    }
}
