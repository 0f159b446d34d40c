//! Finds the mutants of some files, and keeps those that the scope chooses.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use super::exempt::Exemptions;
use super::whole::Totals;
use super::{Plan, PlannedMutant, PlannedPackage, subsumed, unmutated};
use crate::engine::change::Change;
use crate::lang::{Context, LANGUAGES, Language, Suite};
use crate::model::{Findings, LineSet, Mutant, Operator, Result, Site, Source};
use crate::scope::ScopedFile;

struct Finder<'a> {
    plan: Plan,
    change: Option<&'a Change>,
    context: &'a Context<'a>,
    is_chosen: &'a mut dyn FnMut(&Mutant) -> bool,
}

impl Plan {
    /// A plan whose packages lack their suites, and whose sample is everything. Without a `change`,
    /// `is_chosen` alone decides on the edits that check a whole function.
    pub fn find(
        files: &[ScopedFile],
        change: Option<&Change>,
        context: &Context,
        is_chosen: &mut dyn FnMut(&Mutant) -> bool,
    ) -> Result<Self> {
        let named = (files.iter()).filter(|it| it.named || context.settings.mutation.mutate_tests);
        let mut finder = Finder {
            plan: Self {
                exemptions: Exemptions::load(context)?,
                named: named.map(|it| it.path.clone()).collect(),
                ..Self::default()
            },
            change,
            context,
            is_chosen,
        };
        // Unchanged tests have passed with the earlier code, so those that run it are enough.
        finder.plan.demands.confirms_undos = context.settings.gates.max_untested_changes.is_some()
            || change.is_some_and(Change::touches_tests);
        let lines_of = HashMap::<_, _>::from_iter(files.iter().map(|it| (&it.path, &it.lines)));
        for &language in LANGUAGES {
            let own = Vec::from_iter(files.iter().filter(|it| language.claims(&it.path)).cloned());
            if own.is_empty() {
                continue;
            }
            let discovery = language.discover(&own, context)?;
            finder.plan.skipped.extend(discovery.skipped);
            for discovered in discovery.packages {
                let files = discovered
                    .files
                    .into_iter()
                    .filter_map(|(source, findings)| {
                        let (lines, source) = (lines_of[&source.path], Arc::new(source));
                        let count = finder.add(language, &source, findings, lines)?;
                        Some((source, count))
                    });
                let files = Vec::from_iter(files);
                if !files.is_empty() {
                    finder.plan.packages.push(PlannedPackage {
                        package: discovered.package,
                        language: language.name(),
                        suite: Suite::default(),
                        leaves_tests_out: false,
                        files_read: None,
                        skipped_tests: Vec::new(),
                        files,
                    });
                }
            }
        }
        Ok(finder.plan)
    }
}

impl Finder<'_> {
    /// For the package that is added next. Gives the file's count, unless it adds nothing.
    fn add(
        &mut self,
        language: &dyn Language,
        source: &Arc<Source>,
        findings: Findings,
        lines: &LineSet,
    ) -> Option<usize> {
        let settings = self.context.settings;
        let mut mutants =
            Mutant::identify(source, [findings.candidates, findings.functions].concat());
        let is_changed = |it: &&Mutant| {
            let wanted = settings.scope.lines.as_ref();
            it.checks_function()
                && self
                    .change
                    .is_some_and(|change| change.changes_function(it, lines, wanted))
        };
        let changed = mutants.iter().filter(is_changed).map(Mutant::lines);
        let changed = LineSet::from_iter(changed);
        (self.plan.exemptions).read(language, source, &mutants, [lines, &changed], self.context);
        let mut functions = Vec::from_iter(mutants.extract_if(.., |it| it.checks_function()));
        let operators = &settings.mutation.operators;
        mutants.retain(|it| it.change.may_run());
        let mut totals = Totals::of(&source.path, &mutants, &functions);
        mutants.retain(|it| (self.is_chosen)(it) && lines.touches(&it.lines()));
        let by_syntax = self.change.filter(|_| !settings.scope.by_lines);
        let is_unchanged = |it: &mut Mutant| by_syntax.is_some_and(|change| !change.holds(it));
        let mut unchanged = Vec::from_iter(mutants.extract_if(.., is_unchanged));
        subsumed::drop_from(&mut unchanged);
        self.plan.change.mutants_left_out += unchanged.len();
        let proposed = mutants.len();
        mutants.retain(|it| operators.is_empty() || operators.contains(&it.change.operator));
        let (declined, narrowed) = (&findings.declined, mutants.len() < proposed);
        totals.keep_whole(&mutants);
        subsumed::drop_from(&mut mutants);
        (self.plan.whole_regions).insert(source.path.clone(), totals.regions(&mutants));
        let accounted = mutants.iter().chain(&unchanged);
        (self.plan.skipped).extend(unmutated::explain(
            source, lines, accounted, declined, narrowed,
        ));
        let filtered = declined.iter().map(|it| source.lines_of(it.span)).collect();
        self.plan.filtered.insert(source.path.clone(), filtered);
        let has_checks = operators.is_empty() || settings.gates.max_untested_changes.is_some();
        functions.retain(|it| has_checks && (self.is_chosen)(it));
        // A stub matters only if it had other code before.
        let stubs = HashSet::<_>::from_iter(findings.stubs);
        let was_emptied = |it: &Mutant| {
            self.change
                .is_some_and(|change| change.changes_body(it) && change.undo(it).is_some())
        };
        functions.retain(|it| !stubs.contains(&it.change.span) || was_emptied(it));
        let mut checks = match self.change {
            Some(change) => self.checks(change, functions, &mutants, lines),
            None => functions,
        };
        let exemptions = &self.plan.exemptions;
        let count = Some(mutants.len()).filter(|&it| it + checks.len() > 0);
        mutants.append(&mut checks);
        (self.plan.ignored).extend(mutants.extract_if(.., |it| exemptions.reason(it).is_some()));
        let package = self.plan.packages.len();
        self.plan
            .sample
            .extend(mutants.into_iter().map(|mutant| PlannedMutant {
                mutant,
                package,
                verdict: None,
                cached: false,
                explanation: None,
            }));
        count
    }

    /// For the changed ones of `functions`: the edit that undoes the change, and the one that shows
    /// whether a test gets there, where none of `mutants` would.
    fn checks(
        &mut self,
        change: &Change,
        functions: Vec<Mutant>,
        mutants: &[Mutant],
        lines: &LineSet,
    ) -> Vec<Mutant> {
        let wanted = self.context.settings.scope.lines.as_ref();
        // A replaced body often does not compile, which only a build shows.
        let (bodies, others): (Vec<_>, Vec<_>) = mutants
            .iter()
            .partition(|it| it.change.operator == Operator::Body);
        let bodies = HashSet::<_>::from_iter(bodies.iter().map(|it| it.change.span));
        let starts = BTreeSet::from_iter(others.iter().map(|it| it.change.span.start));
        let mut checks = Vec::new();
        for body in functions
            .into_iter()
            .filter(|it| change.changes_function(it, lines, wanted))
        {
            let span = body.change.span;
            let is_exempt = self.plan.exemptions.reason(&body).is_some();
            let undo = change.undo(&body);
            let has_changed = undo.is_some() || change.changes_body(&body);
            if let Some((function, undo)) = undo.filter(|_| !is_exempt) {
                self.plan.change.functions.push(function);
                checks.extend(undo);
            }
            let has_mutants = starts.range(span.start..span.end).next().is_some()
                || (bodies.contains(&span) && (is_exempt || body.change.site == Site::Unknown));
            if has_changed && !has_mutants && self.context.settings.mutation.operators.is_empty() {
                checks.push(body);
            }
        }
        checks
    }
}
