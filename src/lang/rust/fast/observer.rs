//! Runs tests with probes on, and says whether a mutant changes what a probe sees.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::Switch;
use super::baseline::Test;
use super::observation::{Observation, Operands, Value};
use super::shared_memory::{Reading, RunConfig};
use super::switched::SwitchedTests;
use crate::lang::rust::mutate::Method;
use crate::model::{Difference, Result};

/// Observing may take this share of the time that the verdicts took, or else `LEAST_TIME`.
const TIME_SHARE: f64 = 0.1;
const LEAST_TIME: Duration = Duration::from_secs(5);

const OPAQUE: &str = "the value is not of a primitive type";
const UNSTEADY: &str = "the tests that reach it do not do the same on every run";
const UNSEEN: &str = "not every evaluation could be observed";

pub struct Observer<'a> {
    switched: &'a SwitchedTests<'a>,
    /// The probes of all survivors, which share the unmutated runs.
    probes: Vec<usize>,
    /// By the numbers of the tests that ran together.
    unmutated: Mutex<HashMap<Vec<usize>, Arc<Unmutated>>>,
    deadline: Instant,
}

/// A second run shows whether the first can be compared with anything.
type Unmutated = [OnceLock<Seen<Arc<Reading>>>; 2];

type Seen<T> = std::result::Result<T, Obstacle>;

#[derive(Clone)]
enum Obstacle {
    Unclear(&'static str),
    Failure(crate::model::Error),
}

pub struct Target<'a> {
    pub switch: Switch,
    pub probe: usize,
    pub method: Method,
    /// The observed code with the edit.
    pub replacement: &'a str,
    pub worker: usize,
}

pub enum Comparison {
    Same {
        evaluations: u64,
        closest: Option<Operands>,
    },
    Differs(Difference),
    Unclear(&'static str),
}

impl Comparison {
    /// For tests in none of which anything differed.
    pub fn and(self, other: Self) -> Self {
        match (self, other) {
            (
                Self::Same {
                    evaluations: ours,
                    closest: near,
                },
                Self::Same {
                    evaluations: theirs,
                    closest: other,
                },
            ) => {
                // Operands that could not be read may have been closer.
                let is_known = (near.is_some() || ours == 0) && (other.is_some() || theirs == 0);
                let pairs = near.into_iter().chain(other).filter(|_| is_known);
                Self::Same {
                    evaluations: ours + theirs,
                    closest: pairs.min_by(|a, b| a.distance.total_cmp(&b.distance)),
                }
            }
            (Self::Same { .. }, unclear) | (unclear, _) => unclear,
        }
    }

    fn same(observation: &Observation) -> Self {
        Self::Same {
            evaluations: observation.evaluations,
            closest: observation.closest,
        }
    }

    fn from_to(from: Option<String>, to: Option<String>) -> Self {
        Self::Differs(Difference::Value { from, to })
    }
}

impl<'a> Observer<'a> {
    pub fn new(switched: &'a SwitchedTests<'a>, probes: Vec<usize>, began: Instant) -> Self {
        Self {
            switched,
            probes,
            unmutated: Mutex::default(),
            deadline: Instant::now() + began.elapsed().mul_f64(TIME_SHARE).max(LEAST_TIME),
        }
    }

    /// The tests share a process.
    pub fn look(&self, target: &Target, tests: &[&Test]) -> Result<Comparison> {
        match self.comparison(target, tests) {
            Ok(comparison) => Ok(comparison),
            Err(Obstacle::Unclear(reason)) => Ok(Comparison::Unclear(reason)),
            Err(Obstacle::Failure(error)) => Err(error),
        }
    }

    /// Until the edit first makes a difference, a mutated run is the same as an unmutated one.
    /// So where the mutant's value is known beforehand, it need not run.
    fn comparison(&self, target: &Target, tests: &[&Test]) -> Seen<Comparison> {
        let reading = self.unmutated(target, tests, 0)?;
        let seen = &reading.observations[&target.probe];
        require(!seen.is_opaque(), OPAQUE)?;
        match (target.method, seen.closest) {
            (Method::Fixed, _) => {
                let is_fixed = |value: &&Value| {
                    value
                        .shown()
                        .is_some_and(|it| is_written_as(&it, target.replacement))
                };
                if let Some(other) = seen.distinct.iter().find(|it| !is_fixed(it)) {
                    return Ok(Comparison::from_to(
                        other.shown(),
                        Some(target.replacement.to_owned()),
                    ));
                }
                // A `?` or a panic leaves without a value.
                let hits = reading.hits.get(&target.switch.site);
                require(hits.copied().unwrap_or(0) == seen.evaluations, UNSEEN)?;
                Ok(Comparison::same(seen))
            }
            (Method::Overwrites, _) => {
                let mut changes = seen.distinct.iter().map(|it| it.shown());
                Ok(match changes.all(|it| it.as_deref() == Some("false")) {
                    true => Comparison::same(seen),
                    false => Comparison::Differs(Difference::Skipped),
                })
            }
            (Method::Boundary(when_equal), Some(closest)) if closest.distance == 0.0 => {
                Ok(Comparison::from_to(
                    Some(when_equal.to_string()),
                    Some((!when_equal).to_string()),
                ))
            }
            (Method::Boundary(_), Some(_)) => Ok(Comparison::same(seen)),
            (Method::RangeEnd, Some(ends)) if ends.ascend() => Ok(Comparison::from_to(None, None)),
            (Method::RangeEnd, _) => Err(Obstacle::Unclear(UNSEEN)),
            _ => self.compare(target, tests, &reading),
        }
    }

    fn compare(&self, target: &Target, tests: &[&Test], first: &Reading) -> Seen<Comparison> {
        let is_like_first =
            |it: &Reading| it.hits == first.hits && it.observations == first.observations;
        require(is_like_first(&*self.unmutated(target, tests, 1)?), UNSTEADY)?;
        let probe = target.probe;
        let logging = |switches| RunConfig {
            probes: std::slice::from_ref(&target.probe),
            logged: Some(probe),
            ..RunConfig::to_take(switches)
        };
        let switches = [target.switch];
        let mutated = self.run(target, tests, logging(&switches))?;
        let (before, after) = (&first.observations[&probe], &mutated.observations[&probe]);
        if (before.evaluations, before.digest) == (after.evaluations, after.digest) {
            return Ok(Comparison::same(before));
        }
        // Which of several tests it was has to be found out anyway.
        require(tests.len() == 1, UNSEEN)?;
        let original = self.run(target, tests, logging(&[]))?;
        let again = self.run(target, tests, logging(&switches))?;
        require(
            original.observations[&probe] == *before && again.observations[&probe] == *after,
            UNSTEADY,
        )?;
        let mut pairs = original.log.iter().zip(&mutated.log);
        let (from, to) = pairs
            .find(|(from, to)| from != to)
            .ok_or(Obstacle::Unclear(UNSEEN))?;
        require(!from.is_opaque() && !to.is_opaque(), OPAQUE)?;
        Ok(Comparison::from_to(from.shown(), to.shown()))
    }

    fn unmutated(&self, target: &Target, tests: &[&Test], which: usize) -> Seen<Arc<Reading>> {
        let key = tests.iter().map(|test| test.number).collect();
        let runs = Arc::clone(self.unmutated.lock().entry(key).or_default());
        let config = RunConfig {
            probes: &self.probes,
            ..RunConfig::to_watch_all()
        };
        runs[which]
            .get_or_init(|| self.run(target, tests, config).map(Arc::new))
            .clone()
    }

    fn run(&self, target: &Target, tests: &[&Test], config: RunConfig) -> Seen<Reading> {
        require(
            Instant::now() < self.deadline,
            "observing it would have taken too long",
        )?;
        let run = self
            .switched
            .observe(target.worker, tests, config)
            .map_err(Obstacle::Failure)?;
        require(run.passed, "a test failed while it was observed")?;
        Ok(run.reading)
    }
}

fn require(holds: bool, or_else: &'static str) -> Seen<()> {
    holds.then_some(()).ok_or(Obstacle::Unclear(or_else))
}

/// The code may name `Ordering` by a longer path.
fn is_written_as(value: &str, code: &str) -> bool {
    let path = code.strip_suffix(value);
    path.is_some_and(|path| path.is_empty() || path.ends_with("::"))
}
