//! Sorts the lines of code that a diff adds by what becomes of them.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use super::Plan;
use crate::engine::change::{Change, FileLines};
use crate::lang::{Context, text_of};
use crate::model::{LineKind, LineSet, Mutant, Operator, SkipKind, Source, Stretch};
use crate::scope::Scope;
use crate::tools;

/// `plan` still has all its mutants. Their verdicts will settle the kind of their stretches.
pub fn stretches(change: &Change, scope: &Scope, plan: &Plan, context: &Context) -> Vec<Stretch> {
    let mut mutants = HashMap::<_, Vec<_>>::new();
    for mutant in plan
        .mutants()
        .filter(|it| it.change.operator != Operator::Undo)
    {
        mutants.entry(mutant.path()).or_default().push(mutant);
    }
    let mut left_alone = HashMap::new();
    for skipped in &plan.skipped {
        match skipped.kind {
            SkipKind::Test => left_alone.insert(skipped.path.as_str(), LineKind::Tests),
            SkipKind::Excluded => left_alone.insert(skipped.path.as_str(), LineKind::Exempted),
            _ => None,
        };
    }
    let excluded = scope.skipped.iter().filter_map(|it| {
        let lines = scope
            .diff
            .as_ref()?
            .lines
            .get(std::path::Path::new(&it.path))?;
        Some((&it.path, lines))
    });
    let files = scope.files.iter().map(|it| (&it.path, &it.lines));
    let mut stretches = Vec::new();
    for (path, lines) in BTreeMap::from_iter(files.chain(excluded)) {
        let parsed = change.lines(path);
        let mutants = mutants.remove(path.as_str()).unwrap_or_default();
        let left_alone = left_alone.get(path.as_str()).copied();
        stretches.extend(of_file(
            path, lines, parsed, left_alone, &mutants, plan, context,
        ));
    }
    stretches
}

/// For `lines` of a source that has been edited since its diff was read.
pub fn of_edit(
    source: &Source,
    lines: &LineSet,
    mutants: &[&Mutant],
    plan: &Plan,
    context: &Context,
) -> Vec<Stretch> {
    let parsed = FileLines::all_changed(source);
    of_file(&source.path, lines, parsed, None, mutants, plan, context)
}

fn of_file(
    path: &str,
    lines: &LineSet,
    parsed: Option<FileLines>,
    left_alone: Option<LineKind>,
    mutants: &[&Mutant],
    plan: &Plan,
    context: &Context,
) -> Vec<Stretch> {
    let mut stretches = Vec::new();
    let code = parsed
        .as_ref()
        .map_or_else(|| filled_lines(path, context), |it| it.code.clone());
    let rest = lines.intersection(&code);
    let mut rest = BTreeSet::from_iter(rest.ranges().iter().cloned().flatten());
    let mut take = |lines: &LineSet, kind, mutants: &[&Mutant]| {
        let ids = |of_function| {
            let own = mutants
                .iter()
                .filter(move |it| it.checks_function() == of_function);
            own.map(|it| it.id.clone())
        };
        let mut own = Vec::new();
        for range in lines.ranges() {
            own.extend(rest.extract_if(range.clone(), |_| true).map(|it| it..=it));
        }
        let own = LineSet::from_iter(own);
        if !own.is_empty() {
            stretches.push(Stretch {
                path: path.to_owned(),
                lines: own.pairs(),
                kind,
                mutants: ids(false).collect(),
                function: ids(true).next(),
            });
        }
    };
    if let Some(kind) = left_alone {
        take(&LineSet::all(), kind, &[]);
    }
    if let Some(parsed) = parsed {
        let starts = mutants.iter().filter(|it| !replaces_body(it));
        let starts = starts.map(|it| *it.lines().start()).map(|it| it..=it);
        let changed = parsed
            .changed
            .ranges()
            .iter()
            .cloned()
            .chain(starts)
            .collect();
        if !context.settings.mutation.mutate_tests {
            take(&parsed.tests, LineKind::Tests, &[]);
        }
        if !context.settings.scope.by_lines {
            take(&code.without(&changed), LineKind::MovedOrReformatted, &[]);
        }
        let filtered = plan.filtered.get(path).cloned().unwrap_or_default();
        for (mut lines, mutants) in by_statement(mutants) {
            if mutants.iter().all(|it| it.checks_function()) {
                lines = lines.without(&filtered.intersection(&lines));
            }
            take(&lines, LineKind::NotRun, &mutants);
        }
        take(&filtered, LineKind::Exempted, &[]);
    }
    take(&LineSet::all(), LineKind::NotMeasurable, &[]);
    stretches
}

/// Of a source that fang cannot parse. Other files hold no code.
fn filled_lines(path: &str, context: &Context) -> LineSet {
    let is_source = tools::is_source(path) && !context.settings.project.join(path).is_symlink();
    let bytes = is_source.then(|| context.read_source(path).ok()).flatten();
    let bytes = bytes.unwrap_or_default();
    let text = text_of(&bytes);
    let lines = (1..).zip(text.lines()).filter(|it| !it.1.trim().is_empty());
    lines.map(|(number, _)| number..=number).collect()
}

/// The smallest statement first, so that it gets the lines that it shares with those around it.
/// A replaced body speaks for lines only where its function has no other mutant.
fn by_statement<'m>(mutants: &[&'m Mutant]) -> Vec<(LineSet, Vec<&'m Mutant>)> {
    let others = mutants.iter().filter(|it| !replaces_body(it));
    let others = HashSet::<_>::from_iter(others.map(|it| &it.change.region));
    let mut statements = BTreeMap::<_, Vec<_>>::new();
    for &mutant in mutants
        .iter()
        .filter(|it| !replaces_body(it) || !others.contains(&it.change.region))
    {
        let lines = mutant.source.lines_of(match replaces_body(mutant) {
            true => mutant.change.span,
            false => mutant.change.statement.cover(mutant.change.span),
        });
        let key = (lines.end() - lines.start(), *lines.start());
        statements.entry(key).or_default().push(mutant);
    }
    let with_lines =
        |((more, first), mutants)| (LineSet::from_iter([first..=first + more]), mutants);
    statements.into_iter().map(with_lines).collect()
}

fn replaces_body(mutant: &Mutant) -> bool {
    matches!(mutant.change.operator, Operator::Body | Operator::Function)
}
