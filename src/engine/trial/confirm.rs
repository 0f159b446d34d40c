//! The group rule: which survivors may share a run of the whole suite, and what that run shows.

use super::judge::{Judge, RunOptions};
use super::proof::Conclusion;
use super::steps::Judgement;
use crate::model::{Claims, Effects, Mutant, Operator, Result, Span, Verdict};
use crate::runner::{Attempt, FailureKind, GroupCoverage, Outcome};

/// How often a group runs again as it is, after a wait or the failure of a flaky test.
const MOST_REPEATS: usize = 3;

#[derive(Clone)]
pub struct Member<'a> {
    /// Among the schedule's pending mutants.
    pub position: usize,
    pub mutant: &'a Mutant,
    /// As `TestRunner::claim`.
    pub claim: Span,
    pub effects: Effects,
    /// Its verdict if the suite passes with it.
    pub if_green: Verdict,
}

/// As few groups as first fit gives, in which no two edits claim the same code, or may touch the
/// same state. Such edits could undo each other.
#[derive(Default)]
pub struct Groups<'a>(Vec<Group<'a>>);

#[derive(Default)]
struct Group<'a> {
    members: Vec<Member<'a>>,
    claims: Claims<'a>,
    /// Of all members together.
    effects: Effects,
}

impl<'a> Groups<'a> {
    pub fn add(&mut self, member: Member<'a>) {
        let (path, claim, effects) = (member.mutant.path(), member.claim, member.effects);
        let has_room = |it: &Group| {
            let is_alone =
                member.mutant.checks_function() || it.members[0].mutant.checks_function();
            !is_alone && !it.effects.may_interfere(&effects) && it.claims.is_free(path, claim)
        };
        let index = self.0.iter().position(has_room).unwrap_or(self.0.len());
        if index == self.0.len() {
            self.0.push(Group::default());
        }
        let group = &mut self.0[index];
        group.effects = group.effects | effects;
        group.claims.add(path, claim);
        group.members.push(member);
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }

    /// The same groups in whichever order the members were added.
    pub fn finish(self) -> Vec<Vec<Member<'a>>> {
        let mut members = Vec::from_iter(self.0.into_iter().flat_map(Group::into_members));
        members.sort_by_key(|it| it.position);
        let mut sorted = Self::default();
        members.into_iter().for_each(|member| sorted.add(member));
        sorted.0.into_iter().map(Group::into_members).collect()
    }
}

impl<'a> Group<'a> {
    fn into_members(self) -> Vec<Member<'a>> {
        let mut members = self.members;
        members.sort_by_key(|it| (it.mutant.path(), it.mutant.change.span));
        members
    }
}

/// What one run of the whole suite achieved.
pub struct Progress<'a> {
    pub judgements: Vec<(usize, Judgement)>,
    /// Groups that need a run of their own. Each is smaller than the one that ran.
    pub again: Vec<Vec<Member<'a>>>,
}

impl Judge<'_> {
    pub(super) fn confirm<'m>(&self, thread: usize, group: &[Member<'m>]) -> Result<Progress<'m>> {
        let (mut judgements, mut open) = (Vec::new(), Vec::new());
        for (member, judgement) in group.iter().zip(self.run_group(thread, group)?) {
            match judgement {
                Some(judgement) => judgements.push((member.position, judgement)),
                None => open.push(member.clone()),
            }
        }
        let mut again = match judgements.is_empty() {
            true => split(open).into(),
            false => vec![open],
        };
        again.retain(|it| !it.is_empty());
        Ok(Progress { judgements, again })
    }

    /// For each member, what the run has shown of it, if anything.
    fn run_group(&self, thread: usize, group: &[Member]) -> Result<Vec<Option<Judgement>>> {
        let green = |member: &Member| self.after_green_suite(member.if_green.clone());
        // The trials have run every test that could notice.
        if group.is_empty() || self.runner.capabilities().isolates_tests {
            return Ok(group.iter().map(green).map(Some).collect());
        }
        if let [member] = group {
            let judgement = self.try_whole_suite(thread, member.mutant, member.if_green.clone())?;
            return Ok(vec![Some(judgement)]);
        }
        let mutants = Vec::from_iter(group.iter().map(|it| it.mutant));
        let run = |attempt| {
            let options = RunOptions {
                attempt,
                ..RunOptions::default()
            };
            self.run(thread, self.whole_suite(&mutants), options)
        };
        let (mut result, mut attempt) = (run(Attempt::First)?, Attempt::First);
        for _ in 0..MOST_REPEATS {
            match &result.outcome {
                Outcome::Failed(it)
                    if it.kind == FailureKind::Wait && attempt == Attempt::First =>
                {
                    attempt = Attempt::Retry
                }
                Outcome::Failed(it) if self.flakes.is_flaky(&it.test()) => {}
                _ => break,
            }
            result = run(attempt)?;
        }
        match (result.outcome, result.coverage) {
            (Outcome::Passed, Some(coverage)) => {
                let judge = |(member, &has_run)| {
                    speaks_for(member, has_run, &coverage).then(|| green(member))
                };
                Ok(group.iter().zip(&coverage.executed).map(judge).collect())
            }
            (Outcome::Failed(failure), _) if failure.selection.is_some() => {
                let tests = failure.selection.unwrap_or_default();
                let try_member = |member: &Member| {
                    Ok(match self.try_only(thread, member.mutant, &tests)? {
                        Conclusion::Detected(detection) => Some(Judgement::Detected(detection)),
                        Conclusion::SetAside(it @ Verdict::Unviable { .. }) => {
                            Some(Judgement::Final(it))
                        }
                        _ => None,
                    })
                };
                group.iter().map(try_member).collect()
            }
            _ => Ok(vec![None; group.len()]),
        }
    }
}

/// Sets apart the edits that tend to switch off other code. Failing that, it deals neighbours
/// apart, since those tend to be harmful only together.
fn split(members: Vec<Member>) -> [Vec<Member>; 2] {
    use Operator::{Body, Boolean, Comparison, Conditional};
    let steers = |it: &Member| {
        matches!(
            it.mutant.change.operator,
            Body | Boolean | Comparison | Conditional
        )
    };
    let (steering, others): (Vec<_>, Vec<_>) = members.iter().cloned().partition(steers);
    if steering.is_empty() || others.is_empty() {
        return [1, 0].map(|first| members.iter().skip(first).step_by(2).cloned().collect());
    }
    [steering, others]
}

/// Whether a green run confirms a member. Another edit may have kept its code from running, or have
/// switched off the very code that would expose it. An edit that may itself be the cause counts.
pub fn speaks_for(member: &Member, has_run: bool, coverage: &GroupCoverage) -> bool {
    let change = &member.mutant.change;
    let is_exposed = coverage.lost.is_empty()
        || coverage.lost.contains(&change.region)
        || change.operator == Operator::Statement;
    member.if_green == Verdict::Unreached || (has_run && is_exposed)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn member(position: usize, mutant: &Mutant) -> Member<'_> {
        Member {
            position,
            mutant,
            claim: mutant.change.statement,
            effects: Effects::NONE,
            if_green: Verdict::Survived { confirmed: true },
        }
    }

    fn members(mutants: &[Mutant]) -> Vec<Member<'_>> {
        mutants
            .iter()
            .enumerate()
            .map(|(at, it)| member(at, it))
            .collect()
    }

    fn positions(groups: &[Vec<Member>]) -> Vec<Vec<usize>> {
        let of_group = |group: &Vec<Member>| group.iter().map(|it| it.position).collect();
        groups.iter().map(of_group).collect()
    }

    #[test]
    fn edits_of_one_statement_go_into_different_groups_in_any_order() {
        let mutants = Mutant::examples("m.py", "a + b + c\nd + e + f\ng + h\n");
        let mut groups = Groups::default();
        members(&mutants)
            .into_iter()
            .rev()
            .for_each(|it| groups.add(it));
        assert_eq!(groups.count(), 2);
        assert_eq!(positions(&groups.finish()), [vec![0, 2, 4], vec![1, 3]]);
    }

    #[test]
    fn a_split_parts_neighbours_unless_some_edits_steer() {
        let mut mutants = Mutant::examples("m.py", &"a + b\n".repeat(4));
        assert_eq!(positions(&split(members(&mutants))), [[1, 3], [0, 2]]);
        mutants[2].change.operator = Operator::Conditional;
        assert_eq!(
            positions(&split(members(&mutants))),
            [vec![2], vec![0, 1, 3]]
        );
    }

    #[test]
    fn code_that_has_ceased_to_run_elsewhere_keeps_a_member_unconfirmed() {
        let mut mutant = Mutant::examples("m.py", "a + b").remove(0);
        let (own, mut other) = (mutant.change.region.clone(), mutant.change.region.clone());
        other.function = Some("f".into());
        let [none, own, other] = [None, Some(own), Some(other)].map(|lost| GroupCoverage {
            lost: lost.into_iter().collect(),
            ..GroupCoverage::default()
        });
        let speaks =
            |it: &Mutant| [&none, &own, &other].map(|lost| speaks_for(&member(0, it), true, lost));
        assert_eq!(speaks(&mutant), [true, true, false]);
        assert!(!speaks_for(&member(0, &mutant), false, &none));
        mutant.change.operator = Operator::Statement;
        assert_eq!(speaks(&mutant), [true; 3]);
    }
}
