//! One run of the unmutated tests, with observers at the undetected mutants.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::time::Duration;

use serde::Serialize;

use super::measurements::{Measurements, SiteCoverage};
use super::observations::Observations;
use super::paused::ForkPoint;
use super::pool::WorkerPool;
use super::probes::{self, Probes, Wrap};
use super::protocol::{EVERY_TEST, Message, RunConfig};
use super::session::{SessionEnd, Watch};
use super::worker::Worker;
use crate::lang::python::explain::{Capture, Observable, subject};
use crate::lang::python::{literal, mutate};
use crate::model::{Evidence, Explanation, IoContext, Mutant, Result, Source, Untaken};
use crate::runner::{Limit, Undetected};

/// Observers slow the tests down, but an explanation is not worth any wait.
const SLOWDOWN: u32 = 5;
const GRACE: Duration = Duration::from_secs(5);

struct Query<'a> {
    mutant: &'a Mutant,
    question: Question<'a>,
}

enum Question<'a> {
    /// Without a `reach`, no probe has told where its code runs.
    Survived {
        subject: Observable,
        reach: Option<&'a SiteCoverage>,
    },
    Unreached,
}

/// What the runtime is told of one subject. `runtime/_fang/observer.py` is the other half.
#[derive(Default, Serialize)]
struct ProbeSpec<'a> {
    original: &'a str,
    mutated: &'a str,
    operands: Vec<&'a str>,
    is_condition: bool,
    is_result: bool,
    keyword: &'a str,
}

pub fn explain(
    pool: &WorkerPool,
    measured: &Measurements,
    probed: &Probes,
    undetected: &[Undetected],
) -> Result<Vec<Explanation>> {
    let mut modules = BTreeMap::new();
    let mut queries = Vec::new();
    for &Undetected { mutant, .. } in undetected {
        let parse = || mutate::parse(&mutant.source).ok();
        let Some(module) = modules.entry(mutant.path()).or_insert_with(parse) else {
            return Ok(Vec::new());
        };
        let question = match measured.covering(probed, mutant) {
            Some([]) => Question::Unreached,
            _ => Question::Survived {
                subject: subject(module.syntax(), mutant),
                reach: probed.number(mutant).map(|it| &measured.reach[it]),
            },
        };
        queries.push(Query { mutant, question });
    }
    let watched = Vec::from_iter(queries.iter().filter_map(watched_site));
    let seen = match watched.is_empty() {
        true => Observations::default(),
        false => pool.with_worker(0, |worker| {
            observe(
                pool,
                measured,
                probed,
                worker,
                &queries,
                selection(&watched),
            )
        })?,
    };
    let explain = |(number, query)| conclude(measured, probed, number, query, &seen);
    Ok(queries.into_iter().enumerate().map(explain).collect())
}

fn watched_site<'a>(query: &Query<'a>) -> Option<&'a SiteCoverage> {
    match &query.question {
        Question::Survived {
            subject: Observable::Expression(_) | Observable::Keyword { .. },
            reach,
        } => *reach,
        Question::Survived { .. } | Question::Unreached => None,
    }
}

/// The tests that must run after collection, or `None` for all of them.
fn selection(sites: &[&SiteCoverage]) -> Option<BTreeSet<usize>> {
    let tests = sites.iter().flat_map(|it| &it.tests).copied();
    (!sites.iter().any(|it| it.after_collection)).then(|| tests.collect())
}

fn observe(
    pool: &WorkerPool,
    measured: &Measurements,
    probed: &Probes,
    worker: &mut Worker,
    queries: &[Query],
    tests: Option<BTreeSet<usize>>,
) -> Result<Observations> {
    let from = worker.reach(ForkPoint::Project, measured.wall)?;
    let (folder, hits) = (worker.hits.with_file_name("observed"), worker.hits.clone());
    let specs = Vec::from_iter(queries.iter().map(probe_spec));
    let plan = serde_json::to_vec(&specs).unwrap_or_default();
    Observations::make_room(&folder, queries.len())
        .and_then(|()| fs::write(folder.join("plan"), plan))
        .or_cannot("write", &folder)?;
    let [runtime, folder_name, hits_name] =
        [&pool.runtime(), &folder, &hits].map(|path| literal::string(&path.to_string_lossy()));
    let start = format!(
        "import sys\nsys.path.insert(0, {runtime})\nfrom _fang import observer\n\
         sys.path.remove({runtime})\nobserver.install({folder_name}, {hits_name})"
    );
    probes::clear_hits(worker, queries.len())?;
    let mut files = BTreeMap::<_, (&Source, Vec<Wrap>)>::new();
    for (number, query) in queries.iter().enumerate() {
        let source = &*query.mutant.source;
        let (_, all) = files.entry(&source.path).or_insert((source, Vec::new()));
        all.extend(wraps(number, &query.question));
    }
    for (source, wraps) in files.into_values() {
        worker.edit(
            source,
            probes::wrapped(probed.outlines, &hits, source, &start, wraps),
        )?;
    }

    let name = |test: usize| measured.tests[test].name.as_str();
    let left_out = pool.constraints().left_out();
    let config = RunConfig {
        hits: Some(&hits),
        record: true,
        clones: tests.is_some(),
        tests: tests.map(|tests| tests.into_iter().map(name).collect()),
        left_out: left_out.iter().map(|it| &*it.name).collect(),
        ..RunConfig::default()
    };
    let (mut hit_by, mut current) = (BTreeMap::<usize, Vec<Option<String>>>::new(), None);
    let mut watch = Watch {
        limit: &|_| Limit {
            total: Some(GRACE + SLOWDOWN * measured.wall),
            ..Limit::default()
        },
        observe: &mut |message| match message {
            Message::Test { name, .. } => current = Some(name.clone()),
            Message::Hits { sites, owners } => {
                let test = current
                    .clone()
                    .filter(|_| !owners.iter().any(|it| it == EVERY_TEST));
                sites
                    .iter()
                    .for_each(|&site| hit_by.entry(site).or_default().push(test.clone()));
            }
            _ => {}
        },
        stop: &pool.context.stop,
    };
    let outcome = worker.run(&from, &config, &mut watch)?;
    let late = fs::read(&hits).or_cannot("read", &hits)?;
    for (site, _) in late.iter().enumerate().filter(|(_, hit)| **hit == 1) {
        hit_by.entry(site).or_default().push(None);
    }
    let is_complete = matches!(outcome, SessionEnd::Passed(_));
    Observations::read(&folder, hit_by, is_complete).or_cannot("read", &folder)
}

fn probe_spec<'a>(query: &'a Query) -> ProbeSpec<'a> {
    let text = |operand: &Capture| query.mutant.source.slice(operand.span);
    match &query.question {
        Question::Survived {
            subject: Observable::Expression(watched),
            ..
        } => ProbeSpec {
            original: &watched.template.original,
            mutated: &watched.template.mutated,
            operands: watched.operands.iter().map(text).collect(),
            is_condition: watched.whole.is_condition,
            is_result: watched.is_result,
            keyword: "",
        },
        Question::Survived {
            subject: Observable::Keyword { name, .. },
            ..
        } => ProbeSpec {
            keyword: name,
            ..ProbeSpec::default()
        },
        _ => ProbeSpec::default(),
    }
}

/// Outermost first, where they share a span.
fn wraps(number: usize, question: &Question) -> Vec<Wrap> {
    let call = |start: String, capture: Capture| {
        let (open, close) = match capture.is_condition {
            true => ("True if (", ") else False))"),
            false => ("(", ")))"),
        };
        Wrap {
            span: capture.span,
            open: format!("(__fang_observer__.{start},{open}"),
            close,
        }
    };
    let value = |span| Capture {
        span,
        is_condition: false,
    };
    match question {
        Question::Survived {
            subject: Observable::Expression(watched),
            ..
        } => {
            let (own, begin) = (
                number.to_string(),
                format!("__fang_observer__.begin({number})"),
            );
            let early = watched.starts_early.then(|| watched.operands.len() - 1);
            let whole = call(
                format!("end({}", early.map_or(&begin, |_| &own)),
                watched.whole,
            );
            let mut operands = Vec::from_iter(watched.operands.iter().enumerate());
            operands.rotate_right(usize::from(early.is_some()));
            let see = |(at, operand): (usize, &Capture)| {
                let subject = if early == Some(at) { &begin } else { &own };
                call(format!("see({subject},{at}"), *operand)
            };
            [whole]
                .into_iter()
                .chain(operands.into_iter().map(see))
                .collect()
        }
        Question::Survived {
            subject:
                Observable::Keyword {
                    callee,
                    value: argument,
                    ..
                },
            ..
        } => vec![
            call(format!("callee({number}"), value(*callee)),
            call(format!("argument({number}"), value(*argument)),
        ],
        Question::Survived { .. } | Question::Unreached => Vec::new(),
    }
}

fn conclude(
    measured: &Measurements,
    probed: &Probes,
    number: usize,
    query: Query,
    seen: &Observations,
) -> Explanation {
    let (subject, covering) = match query.question {
        Question::Survived { subject, .. } => (subject, measured.covering(probed, query.mutant)),
        Question::Unreached => return unreached(measured, probed, query.mutant),
    };
    let evidence = match subject {
        Observable::Certain(observed, difference) => Evidence::NotAsserted {
            observed,
            difference,
        },
        Observable::Unknown(reason) => Evidence::Unknown {
            reason: reason.to_owned(),
        },
        Observable::Expression(watched) => {
            let evidence = seen.evidence(number, watched.observed.clone());
            watched.qualify(evidence, &query.mutant.source)
        }
        Observable::Keyword { observed, .. } => seen.evidence(number, observed),
    };
    let tests = match seen.was_hit(number) {
        true => seen.tests(number),
        false => (covering.into_iter().flatten())
            .take(Explanation::MOST_TESTS)
            .map(|&test| measured.tests[test].name.clone())
            .collect(),
    };
    Explanation { evidence, tests }
}

/// Names the nearest condition that was evaluated, if it never let a test through.
fn unreached(measured: &Measurements, probed: &Probes, mutant: &Mutant) -> Explanation {
    let reach = |site| Some(&measured.reach[probed.number_at(mutant, site)?]);
    let is_hit = |reach: &&SiteCoverage| reach.is_hit();
    let mut guards = probed.guards(mutant).iter();
    let nearest = guards.find_map(|it| Some((it, reach(it.evaluated).filter(is_hit)?)));
    let tests = nearest
        .iter()
        .flat_map(|(_, reach)| &reach.tests)
        .take(Explanation::MOST_TESTS);
    let untaken = nearest
        .filter(|(guard, _)| reach(guard.passed).is_some_and(|it| !is_hit(&it)))
        .map(|(guard, _)| Untaken {
            line: mutant.source.line_at(guard.condition.start),
            condition: mutant.source.slice(guard.condition).to_owned(),
            never: guard.never,
            subject: guard.subject.map(|it| mutant.source.slice(it).to_owned()),
        });
    Explanation {
        evidence: Evidence::Unreached { untaken },
        tests: tests.map(|&it| measured.tests[it].name.clone()).collect(),
    }
}
