//! Finds the functions that some tests run, with one baseline for each package.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::time::Duration;

use super::narrowing::on_part;
use crate::engine::change::{Origin, TestSelection, words};
use crate::engine::measure::{self, Services};
use crate::engine::plan::PlannedPackage;
use crate::engine::side_run;
use crate::engine::trial::{Judge, Surroundings};
use crate::lang::{self, Context, Package};
use crate::model::{Mutant, NodeKind, Operator, Result, Span, SyntaxTree};
use crate::runner::{Coverage, EngineKind, SuitePart};
use crate::scope::ScopedFile;
use crate::settings::Settings;

/// Added for code that the changed tests name. Other weights are shares, up to 1.
const NAMED: f64 = 0.25;
/// Added for a constant that a removed line of a test names, and again if it holds the mutated value.
const IN_REMOVED_LINE: f64 = 2.0;
/// From this much CPU before the first test, an import for each mutant is costly.
const SLOW_START: Duration = Duration::from_millis(500);
/// What a test counts that only may depend on a change, beside one that has changed.
const DEPENDENT: f64 = 0.01;

/// What the changed tests reach of some packages.
#[derive(Default)]
pub struct Reach {
    /// By file, in order.
    functions: HashMap<String, Vec<Function>>,
    /// For the words of the changed tests and of the functions that they run, the highest weight.
    mentions: HashMap<String, f64>,
    /// Any test may have changed, so any constant may be one that it reads.
    is_any: bool,
    /// Whether code outside function bodies needs a build, or a slow start, for each mutant.
    has_costly_constants: bool,
    /// Settings that compile the functions which the changed tests name and the build has left out.
    pub other_builds: BTreeMap<String, Settings>,
}

struct Function {
    body: Span,
    /// The share of the tests that run it which have changed, and more if those name it.
    weight: Option<f64>,
    changed_tests: Vec<String>,
}

#[derive(Clone, Copy)]
pub struct Rank {
    /// How likely the changed tests are to be all that detect the mutant.
    pub weight: f64,
    /// Whether it takes many times as long as most.
    pub is_costly: bool,
}

/// One for each package that the changed tests belong to, or for those that share a build.
pub fn find(
    files: &[ScopedFile],
    tests: &TestSelection,
    part: Option<&SuitePart>,
    context: &Context,
) -> Result<Vec<Result<Reach>>> {
    let plan = side_run::plan(files, None, context, &mut |_| true)?;
    let mut related = Vec::new();
    for (position, planned) in plan.packages.iter().enumerate() {
        let package = &*planned.package;
        let own = plan.sample.iter().filter(|it| it.package == position);
        let probes = Vec::from_iter(own.map(|it| &it.mutant).filter(|it| it.checks_function()));
        let is_own =
            |path: &&String| lang::owner(path).is_none_or(|it| it.name() == planned.language);
        if tests
            .paths
            .iter()
            .filter(is_own)
            .any(|it| package.is_tested_by(it))
        {
            // Packages that share a build must all have asked for it before the first one starts.
            let screened = package.screen(&probes, &package.context(context));
            related.push(screened.map(|_| (planned, probes)));
        }
    }
    let (mut apart, mut by_build) = (Vec::new(), BTreeMap::<_, Reach>::new());
    for found in related {
        let measured = found.and_then(|(planned, probes)| {
            let part = part.filter(|it| planned.package.can_narrow_to(it));
            let reach = on_part(part, context, |it| Reach::of(planned, &probes, tests, it))?;
            Ok((planned.package.shared_build(), reach))
        });
        match measured {
            Ok((Some(build), reach)) => by_build.entry(build).or_default().join(reach),
            measured => apart.push(measured.map(|it| it.1)),
        }
    }
    Ok(apart
        .into_iter()
        .chain(by_build.into_values().map(Ok))
        .collect())
}

impl Reach {
    fn of(
        planned: &PlannedPackage,
        probes: &[&Mutant],
        tests: &TestSelection,
        context: &Context,
    ) -> Result<Self> {
        let mut reach = Self {
            functions: planned
                .files
                .iter()
                .map(|it| (it.0.path.clone(), Vec::new()))
                .collect(),
            mentions: (tests.words.union(&tests.words_of_examples))
                .map(|it| (it.clone(), NAMED))
                .chain(
                    tests
                        .removed_words
                        .iter()
                        .map(|it| (it.clone(), IN_REMOVED_LINE)),
                )
                .collect(),
            is_any: tests.is_any,
            has_costly_constants: planned.package.shared_build().is_some(),
            other_builds: BTreeMap::new(),
        };
        if !probes.is_empty() {
            reach.measure(&*planned.package, probes, tests, context)?;
        }
        reach.follow_constants(planned);
        Ok(reach)
    }

    fn join(&mut self, other: Self) {
        self.functions.extend(other.functions);
        self.other_builds.extend(other.other_builds);
        self.is_any |= other.is_any;
        self.has_costly_constants |= other.has_costly_constants;
        (other.mentions.iter()).for_each(|(word, weight)| self.mention(word, *weight));
    }

    fn measure(
        &mut self,
        package: &dyn Package,
        probes: &[&Mutant],
        tests: &TestSelection,
        context: &Context,
    ) -> Result<()> {
        let context = &package.context(context);
        package.suite(context)?;
        let _services = Services::for_packages([package], context)?;
        let around = Surroundings::of(context);
        let added = measure::prepare(package, probes, context, &around).map(|suites| {
            let runner = &suites[0].runner;
            self.has_costly_constants |= runner.baseline().start_up.cpu >= SLOW_START;
            self.has_costly_constants &= runner.capabilities().engine == EngineKind::Fast;
            for probe in probes {
                self.add(probe, &suites, tests);
                if let Coverage::NotCompiled(reason) = runner.coverage(probe)
                    && tests.words.contains(own_name(probe))
                {
                    self.other_builds
                        .extend(package.settings_to_compile(&reason));
                }
            }
        });
        around.clean_up();
        added
    }

    /// What a mentioned constant is made of counts as mentioned too.
    fn follow_constants(&mut self, planned: &PlannedPackage) {
        let mut parts = HashMap::<_, Vec<_>>::new();
        for (source, _) in &planned.files {
            let tree = lang::of(&source.path).and_then(|it| it.syntax_tree(source));
            let Some(SyntaxTree { nodes, .. }) = &tree else {
                continue;
            };
            for node in nodes.iter().skip(1) {
                let (parent, text) = (&nodes[node.parent], source.slice(node.span));
                let name = match &node.kind {
                    NodeKind::Statement if parent.is_member && !parent.is_function() => {
                        words(text).next()
                    }
                    NodeKind::Definition(it)
                        if !it.is_function && !it.is_class && !node.children.is_empty() =>
                    {
                        Some(&*it.name)
                    }
                    _ => None,
                };
                name.inspect(|it| parts.entry((*it).to_owned()).or_default().push(text));
            }
        }
        let mut pending = Vec::from_iter(self.mentions.clone());
        pending.sort_by(|a, b| a.1.total_cmp(&b.1));
        while let Some((name, weight)) = pending.pop() {
            for word in parts.remove(&name).into_iter().flatten().flat_map(words) {
                self.mention(word, weight);
                pending.push((word.to_owned(), weight));
            }
        }
    }

    fn mention(&mut self, word: &str, weight: f64) {
        let known = self.mentions.entry(word.to_owned()).or_default();
        *known = known.max(weight);
    }

    fn add(&mut self, probe: &Mutant, suites: &[Judge], changed: &TestSelection) {
        let (mut tests, mut is_known) = (BTreeSet::new(), true);
        for runner in suites.iter().map(|it| &it.runner) {
            let positions = match runner.coverage(probe) {
                Coverage::Tests(tests) => tests,
                Coverage::AtImport(users) => users.tests.to_vec(),
                Coverage::Unknown => {
                    is_known = false;
                    continue;
                }
                Coverage::ReadAsText | Coverage::NotCompiled(_) | Coverage::Unviable(_) => continue,
            };
            tests.extend(
                positions
                    .iter()
                    .map(|&it| &runner.baseline().tests[it].id.name),
            );
        }
        let changed_tests = Vec::from_iter(
            tests
                .iter()
                .filter(|it| changed.holds(it))
                .map(|it| (*it).clone()),
        );
        let name = own_name(probe);
        let is_named = changed.words.contains(name);
        let own = changed_tests.iter().filter(|it| changed.names(it)).count() as f64;
        let others = if changed.is_any { DEPENDENT } else { 0.0 };
        let share = (own + others) / tests.len().max(1) as f64;
        let has_coverage = suites[0].runner.capabilities().engine == EngineKind::Fast;
        let weight = match (is_known, changed_tests.is_empty()) {
            _ if changed.words_of_examples.contains(name) => Some(NAMED + share),
            (_, false) => Some(share + if is_named { NAMED } else { 0.0 }),
            (false, true) if has_coverage => self.mentions.get(name).copied(),
            (false, true) => Some(if is_named { NAMED } else { 0.0 }),
            (true, true) => None,
        };
        for word in words(probe.original()).filter(|_| !changed_tests.is_empty()) {
            self.mention(word, share);
        }
        let function = Function {
            body: probe.change.span,
            weight,
            changed_tests,
        };
        (self.functions.entry(probe.path().to_owned()).or_default()).push(function);
    }

    pub fn has_functions(&self) -> bool {
        self.functions
            .values()
            .flatten()
            .any(|it| it.weight.is_some())
    }

    pub fn has_file(&self, path: &str) -> bool {
        self.functions.contains_key(path)
    }

    /// Of a mutant at `place`, if the changed tests reach it. Code outside function bodies counts as
    /// reached if its name is mentioned.
    pub fn rank(
        &self,
        (path, span): &Origin,
        mutant: &Mutant,
        tests: &TestSelection,
    ) -> Option<Rank> {
        let functions = self.functions.get(path)?;
        let earlier = &functions[..functions.partition_point(|it| it.body.start < span.end)];
        let replaces_body = mutant.checks_function() || mutant.change.operator == Operator::Body;
        // The node of a replaced body is a block, which may have braces or a docstring too.
        let is_body = |it: &&Function| replaces_body && span.contains(it.body);
        let function = (earlier.iter().find(is_body))
            .or(earlier.iter().rev().find(|it| it.body.contains(*span)));
        let weight = match function {
            Some(function) => function.weight,
            None => (self.mentions.get(own_name(mutant)).copied()).or(self.is_any.then_some(0.0)),
        }?;
        // All entries of a table have its name.
        let is_removed_value = function.is_none()
            && words(mutant.original()).any(|it| tests.removed_words.contains(it));
        Some(Rank {
            weight: weight
                + if is_removed_value {
                    IN_REMOVED_LINE
                } else {
                    0.0
                },
            is_costly: function.is_none() && self.has_costly_constants,
        })
    }

    /// Those that run the function which is at `place`.
    pub fn changed_tests_in(&self, (path, span): &Origin) -> impl Iterator<Item = &str> {
        let mut functions = self.functions.get(path).into_iter().flatten();
        let function = functions.find(|it| span.contains(it.body));
        function
            .into_iter()
            .flat_map(|it| &it.changed_tests)
            .map(String::as_str)
    }
}

/// Of the function or constant, or else the first word of the statement.
fn own_name(mutant: &Mutant) -> &str {
    let function = mutant.change.region.function.as_deref();
    let name = function.and_then(|it| it.rsplit('.').next());
    let first_word = || words(mutant.source.slice(mutant.change.statement)).next();
    name.or_else(first_word).unwrap_or_default()
}
