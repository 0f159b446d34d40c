//! One file's results become a report.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use rayon::prelude::*;

use super::ScopeFilter;
use super::locate::{self, Spot};
use super::project::{self, Project};
use crate::model::{
    Counts, Encoding, FileReport, Import, Item, MutantId, MutantReport, Mutator, Origin,
    PackageReport, Report, Result, Source, Status, Why, WhyKind,
};
use crate::score;
use crate::store::Key;
use crate::tools::catalog::Tool;
use crate::tools::formats::{
    Hunk, Input, Outcome, ReportedLocation, Results, Shape, without_spaces,
};
use crate::tools::program;
use crate::tools::stacks::Stack;

const LONGEST_DETAIL: usize = 2000;
const LONGEST_QUOTE: usize = 60;

/// A source with its outcomes.
struct File {
    path: String,
    exists: bool,
    has_changed: bool,
    /// The results hold all of its text, so its time does not matter.
    is_proven: bool,
    /// The text that the tool mutated.
    source: Option<Source>,
    outline: Option<Vec<Item>>,
    outcomes: Vec<Outcome>,
}

pub fn report(
    tool: &str,
    input: &Input,
    mut results: Results,
    project: &Project,
    scope_filter: &ScopeFilter,
) -> Result<Report> {
    let mut by_path = BTreeMap::<_, Vec<_>>::new();
    for outcome in std::mem::take(&mut results.outcomes) {
        by_path
            .entry(outcome.path.clone())
            .or_default()
            .push(outcome);
    }
    let mut files = BTreeMap::<String, File>::new();
    let mut unproven = BTreeMap::new();
    for (spelled, outcomes) in by_path {
        let (path, exists) = project.resolve(
            &spelled,
            &results,
            input.path.as_deref().and_then(Path::parent),
        );
        let open = || {
            File::open(
                path.clone(),
                exists,
                results.sources.remove(&spelled),
                project,
            )
        };
        let file = files.entry(path.clone()).or_insert_with(open);
        file.outcomes.extend(outcomes);
        if let Some(reprint) = results.reprints.get(&spelled) {
            file.compare(reprint, results.are_reprints_faithful);
        }
        if exists && !file.is_proven {
            let holder = results.files.get(&spelled).or(input.file());
            unproven.extend(holder.map(|holder| (path, holder.clone())));
        }
    }
    let mut files = Vec::from_iter(files.into_values());
    if let Some(folder) = results
        .folder
        .as_deref()
        .filter(|_| tool == "mutmut" && input.shape() != Shape::Database)
    {
        ask_mutmut(&mut files, folder, project, scope_filter);
    }
    project.stop.check()?;
    let language = files
        .iter()
        .find_map(|file| Stack::of(&file.path))
        .map_or("", |it| it.name);
    let mut report = Report {
        tool: tool.to_owned(),
        tool_version: results.version.clone().unwrap_or_default(),
        ..Report::begin()
    };
    for file in &mut files {
        report
            .mutants
            .extend(file.mutants(tool, results.root.as_deref()));
        report.files.push(FileReport {
            path: file.path.clone(),
            package: tool.to_owned(),
            package_path: ".".to_owned(),
            language: language.to_owned(),
            score: None,
            counts: Counts::of(file.outcomes.len(), []),
            source: file.source.take().map(|it| it.text).unwrap_or_default(),
            whole_regions: BTreeMap::new(),
        });
    }
    report.packages.push(PackageReport {
        name: tool.to_owned(),
        path: ".".to_owned(),
        language: language.to_owned(),
        engine: PackageReport::IMPORTED.to_owned(),
        test_command: tool.to_owned(),
        further_commands: Vec::new(),
        skipped_tests: Vec::new(),
        score: None,
        counts: Counts::default(),
    });
    let paths = |is: fn(&File) -> bool| {
        files
            .iter()
            .filter(|it| is(it))
            .map(|it| it.path.clone())
            .collect()
    };
    report.imports.push(Import {
        tool: tool.to_owned(),
        version: results.version,
        source: input.name.clone(),
        own_score: results.own_score,
        unlisted: results.unlisted,
        no_score: (results.omits_kills)
            .map(|remedy| format!("{} leaves out the killed mutants; {remedy}", input.name)),
        changed_files: paths(|file| file.has_changed),
        missing_files: paths(|file| !file.exists),
        newer_files: Vec::new(),
        path: input.file().cloned(),
        unproven,
    });
    score::retally(&mut report);
    Ok(report)
}

/// The `.meta` files have no diffs, and older ones no lines. `mutmut show` is slow, so it is asked
/// only about survivors, and about mutants whose line decides whether they are in scope.
fn ask_mutmut(files: &mut [File], folder: &Path, project: &Project, scope_filter: &ScopeFilter) {
    let top = &project.settings.project;
    let mutmut = Tool::named("mutmut").filter(|_| folder.starts_with(top));
    let Some(mutmut) = mutmut.and_then(|tool| program::find(tool, folder, top, project.settings))
    else {
        return;
    };
    for file in files {
        let Some(source) = &file.source else { continue };
        file.outcomes.par_iter_mut().for_each(|outcome| {
            let Ok(spot) = locate::in_source(outcome, source, file.outline.as_deref()) else {
                return;
            };
            let lines = spot.location.start.line..=spot.location.end.line;
            let is_unsure =
                outcome.place == ReportedLocation::Function && scope_filter.may_cut(&file.path);
            let is_wanted =
                outcome.status.is_undetected() || (is_unsure && outcome.status != Status::NotRun);
            if let Some(name) = outcome
                .name
                .as_ref()
                .filter(|_| is_wanted && scope_filter.may_hold(&file.path, &lines))
            {
                let diff = program::ask(&mutmut, folder, &["show", "--", name], project.stop);
                outcome.hunk = diff.as_deref().and_then(Hunk::parse);
            }
        });
    }
}

impl File {
    fn open(path: String, exists: bool, carried: Option<String>, project: &Project) -> Self {
        let on_disk = exists.then(|| project.read(&path)).flatten();
        let carried = carried.and_then(|text| {
            Source::decode(&path, text.as_bytes(), Encoding::utf8_of(text.as_bytes()))
        });
        let pair = on_disk.as_ref().zip(carried.as_ref());
        let has_changed = pair.is_some_and(|(now, then)| !now.text.lines().eq(then.text.lines()));
        let is_proven = pair.is_some();
        let source = if has_changed {
            carried
        } else {
            on_disk.or(carried)
        };
        Self {
            outline: source.as_ref().and_then(project::outline),
            path,
            exists,
            has_changed,
            is_proven,
            source,
            outcomes: Vec::new(),
        }
    }

    fn compare(&mut self, reprint: &str, is_faithful: bool) {
        let Some(source) = &self.source else { return };
        let reprint = reprint.trim_start_matches('\u{feff}');
        self.is_proven = without_spaces(&source.text) == without_spaces(reprint);
        self.has_changed |= is_faithful && !self.is_proven;
    }

    /// `root` tells apart files of one name that the project does not have.
    fn mutants(&mut self, tool: &str, root: Option<&str>) -> Vec<MutantReport> {
        let spots = self.source.as_ref().map(|source| {
            let locate = |outcome| locate::in_source(outcome, source, self.outline.as_deref());
            self.outcomes
                .iter()
                .map(locate)
                .collect::<std::result::Result<Vec<_>, _>>()
        });
        if matches!(spots, Some(Err(_))) {
            (self.source, self.has_changed) = (None, self.exists);
        }
        let spots = spots.and_then(|spots| spots.ok()).unwrap_or_else(|| {
            Vec::from_iter(
                self.outcomes
                    .iter()
                    .map(|it| locate::without_source(it, &self.path)),
            )
        });
        let mut twins = HashMap::<_, u32>::new();
        let mutants = self.outcomes.iter().zip(spots).map(|(outcome, spot)| {
            let edit = outcome
                .hunk
                .as_ref()
                .map(|hunk| &hunk.added)
                .filter(|_| tool != "mutmut");
            let identity = Key::of(&(
                tool,
                (&self.path, root.filter(|_| !self.exists)),
                outcome.place,
                &outcome.function,
                &outcome.operator,
                &outcome.replacement,
                edit,
            ));
            let twin = twins.entry(identity.clone()).or_default();
            *twin += 1;
            let id = Key::of(&(identity, twin)).shortened(10);
            self.mutant(MutantId(id), tool, outcome, spot)
        });
        mutants.collect()
    }

    fn mutant(&self, id: MutantId, tool: &str, outcome: &Outcome, spot: Spot) -> MutantReport {
        let placed = self.source.as_ref().zip(spot.span);
        let [line_prefix, line_suffix] = placed
            .map(|(source, span)| source.around(span))
            .unwrap_or_default();
        let status = outcome.status;
        let why = match status {
            Status::Unreached => Some((WhyKind::Unreached, "no test runs this code".to_owned())),
            Status::Survived => Some((WhyKind::Unknown, format!("{tool} does not say why"))),
            _ => None,
        };
        let has_cause = matches!(status, Status::Crashed | Status::Unviable | Status::Ignored);
        let detail = outcome
            .detail
            .as_deref()
            .filter(|it| has_cause && !it.trim().is_empty());
        MutantReport {
            id,
            path: self.path.clone(),
            line: spot.line,
            location: spot.location,
            span: placed
                .filter(|_| self.exists && !self.has_changed)
                .map(|(source, span)| source.span_on_disk(span)),
            operator: Mutator::Imported(outcome.operator.as_deref().unwrap_or(tool).to_owned()),
            region: spot.region.to_string(),
            function: spot.region.item_name(),
            line_prefix,
            line_suffix,
            status,
            cached: false,
            confirmed: false,
            killed_by: outcome.killed_by.clone().filter(|_| status.is_detected()),
            was_killed_by: None,
            detail: detail.map(|text| text[..text.floor_char_boundary(LONGEST_DETAIL)].to_owned()),
            hint: hint(outcome, &spot),
            why: why.map(|(kind, detail)| Why { kind, detail }),
            suggested_test: None,
            expression: None,
            reached_by: Vec::new(),
            anchor: None,
            origin: Some(Origin {
                tool: tool.to_owned(),
                id: outcome.name.clone(),
                description: outcome.description.clone(),
            }),
            original: spot.original,
            replacement: spot.replacement,
        }
    }
}

fn hint(outcome: &Outcome, spot: &Spot) -> String {
    let name = spot.region.item_name();
    let is_short = |text: &&str| text.len() <= LONGEST_QUOTE && !text.contains(['\n', '`']);
    let [old, new] = [&spot.original, &spot.replacement].map(|it| it.as_deref().filter(is_short));
    let failure = match (old, new, &outcome.description) {
        (Some(old), Some(""), _) => format!("fails without `{old}`"),
        (Some(old), Some(new), _) => format!("fails when `{old}` becomes `{new}`"),
        (_, _, Some(description)) => {
            format!("notices this edit: {}", description.trim_end_matches('.'))
        }
        _ if spot.replacement.is_some() => "fails with this edit".to_owned(),
        _ => "checks its result".to_owned(),
    };
    match outcome.status {
        Status::Unreached => format!(
            "Add a test that runs {} and {failure}.",
            name.as_deref().unwrap_or("this code")
        ),
        _ => format!(
            "Add a test{} that {failure}.",
            name.map(|it| format!(" of {it}")).unwrap_or_default()
        ),
    }
}
