//! The verdicts on edits that somebody proposes. They are neither cached nor part of any run.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::measure::{self, Services};
use super::trial::{KillHistory, PendingMutant, Schedule, Surroundings};
use super::{Emit, pool, regions, side_run};
use crate::lang::{self, Context, LANGUAGES, Package};
use crate::model::{
    Candidate, Effects, Encoding, Error, Mutant, Operator, Region, Result, Site, Source, Span,
    Verdict,
};
use crate::sandbox::Stop;
use crate::scope::{self, ScopedFile};
use crate::secrets::Secrets;
use crate::settings::{Engine, Settings};

pub struct Proposal {
    /// Relative to the project folder.
    pub path: String,
    pub original: String,
    pub replacement: String,
    /// Where `original` starts.
    pub line: Option<u32>,
}

/// Tests each edit by itself, after one baseline for each package. Gives each edit's line, and its
/// verdict unless the budget ran out first.
pub fn try_edits(
    proposals: &[Proposal],
    settings: &Settings,
    stop: &Stop,
    emit: Emit,
) -> Result<Vec<(u32, Option<Verdict>)>> {
    // The fast engines rely on what the operators guarantee, such as unchanged signatures.
    let mut settings = settings.clone();
    (settings.testing.engine, settings.testing.jobs) = (Engine::Plain, 1);
    let now = std::time::Instant::now();
    let stop = stop.with_deadline(settings.amount.budget.and_then(|it| now.checked_add(it)));
    let secrets = Secrets::new(&settings);
    let emit = &|event| emit(secrets.event(event));
    let context = Context::new(&settings, scope::copy_root(&settings.project), stop, emit);
    let (mut mutants, mut verdicts) = (Vec::new(), vec![None; proposals.len()]);
    let judged = pool::new(1)?.install(|| {
        mutants = as_mutants(proposals, &context)?;
        let packages = packages_of(&mutants, &context)?;
        judge(&mutants, &packages, &mut verdicts, &context)
    });
    Surroundings::of(&context).clean_up();
    match judged {
        Err(Error::Stopped) if verdicts.iter().any(Option::is_some) => {}
        judged => judged.map_err(|error| secrets.error(error))?,
    }
    secrets.mask_results(verdicts.iter_mut().flatten().collect(), Vec::new());
    let lines = mutants.iter().map(|it| *it.lines().start());
    Ok(lines.zip(verdicts).collect())
}

fn as_mutants(proposals: &[Proposal], context: &Context) -> Result<Vec<Mutant>> {
    let as_mutant = |(number, proposal): (usize, &Proposal)| {
        let source = regions::read(&proposal.path, context.settings, &context.stop);
        let mut mutant = source.and_then(|source| proposal.as_mutant(source));
        match &mut mutant {
            // Two edits of like lines would otherwise share an id.
            Ok(mutant) => mutant.id.0 += &format!("-{number}"),
            Err(Error::Problem(problem)) if proposals.len() > 1 => {
                problem.cause = format!("edit {number}: {}", problem.cause);
            }
            Err(_) => {}
        }
        mutant
    };
    (1..).zip(proposals).map(as_mutant).collect()
}

/// A package, and the positions of its mutants.
type Share = (Box<dyn Package>, Vec<usize>);

fn packages_of(mutants: &[Mutant], context: &Context) -> Result<Vec<Share>> {
    let files = side_run::whole_files(mutants.iter().map(Mutant::path));
    let (mut packages, mut skipped) = (Vec::<Share>::new(), Vec::new());
    for language in LANGUAGES {
        let is_own =
            |it: &&ScopedFile| lang::of(&it.path).is_some_and(|it| it.name() == language.name());
        let own = Vec::from_iter(files.iter().filter(is_own).cloned());
        if own.is_empty() {
            continue;
        }
        let found = language.discover(&own, context)?;
        skipped.extend(found.skipped);
        for found in found.packages {
            let holds = |path| found.files.iter().any(|(source, _)| source.path == path);
            let is_taken = |at: &usize| packages.iter().any(|(_, taken)| taken.contains(at));
            let held = (0..mutants.len()).filter(|at| holds(mutants[*at].path()) && !is_taken(at));
            let held = Vec::from_iter(held);
            packages.extend((!held.is_empty()).then_some((found.package, held)));
        }
    }
    let is_left = |at: &usize| packages.iter().all(|(_, held)| !held.contains(at));
    if let Some(path) = (0..mutants.len())
        .find(is_left)
        .map(|at| mutants[at].path())
    {
        let skipped = skipped.iter().find(|it| it.path == path);
        return Err(Error::new(
            format!(
                "{path} is not mutated: {}",
                skipped.map_or("", |it| &it.reason)
            ),
            "Propose an edit to a source that `fang list` would mutate.",
        ));
    }
    Ok(packages)
}

/// Verdicts reached before an error stay in `verdicts`.
fn judge(
    mutants: &[Mutant],
    packages: &[Share],
    verdicts: &mut [Option<Verdict>],
    context: &Context,
) -> Result<()> {
    for (package, held) in packages {
        let context = &package.context(context);
        let _services = Services::for_packages([&**package], context)?;
        let at = |positions: &[usize]| Vec::from_iter(positions.iter().map(|&at| &mutants[at]));
        for (&at, verdict) in held.iter().zip(package.screen(&at(held), context)?) {
            verdicts[at] = verdict.or_else(|| syntax_error(&mutants[at]));
        }
        let open = Vec::from_iter(held.iter().copied().filter(|&at| verdicts[at].is_none()));
        if open.is_empty() {
            continue;
        }
        let around = Surroundings::of(context);
        let suites = measure::prepare(&**package, &at(&open), context, &around)?;
        let pending = Vec::from_iter(at(&open).into_iter().map(|mutant| PendingMutant {
            mutant,
            package: 0,
            effects: Effects::default(),
            last_killer: None,
        }));
        let suites = BTreeMap::from([(0, suites)]);
        let schedule = Schedule::new(&pending, &suites, KillHistory::default(), &around);
        let result = schedule.until_done();
        for (&at, verdict) in open.iter().zip(schedule.finish().0) {
            verdicts[at] = verdict;
        }
        result?;
    }
    Ok(())
}

/// A language need not screen for these, since no operator makes one. Tests would fail on it.
fn syntax_error(mutant: &Mutant) -> Option<Verdict> {
    let (language, span) = (lang::of(mutant.path())?, mutant.change.span);
    let mut text = mutant.source.text.clone();
    text.replace_range(span.start..span.end, &mutant.change.replacement);
    let edited = Source::decode(mutant.path(), text.as_bytes(), Encoding::Utf8)?;
    let detail = language.outline(&edited).err()?;
    Some(Verdict::Unviable { detail })
}

impl Proposal {
    fn as_mutant(&self, source: Source) -> Result<Mutant> {
        let is_crlf = source.text.contains("\r\n") && !self.original.contains('\r');
        let [original, replacement] =
            [&self.original, &self.replacement].map(|text| match is_crlf {
                true => text.replace('\n', "\r\n"),
                false => text.clone(),
            });
        if original.is_empty() || original == replacement {
            return Err(Error::new(
                "`original` is empty, or the same as `replacement`",
                "Quote the code to change; to insert, repeat it in `replacement`.",
            ));
        }
        let start = self.locate(&source, &original)?;
        let span = Span::new(start, start + original.len());
        let change = Candidate {
            span,
            replacement,
            operator: Operator::Statement,
            redundancy: None,
            region: Region::file(&source.path),
            statement: span,
            site: Site::Unknown,
            hint: String::new(),
        };
        Ok(Mutant::identify(&Arc::new(source), vec![change]).remove(0))
    }

    fn locate(&self, source: &Source, original: &str) -> Result<usize> {
        let starts = source.text.match_indices(original).map(|(start, _)| start);
        let is_on_line = |start: &usize| self.line.is_none_or(|it| it == source.line_at(*start));
        let place = match self.line {
            Some(line) => format!("on line {line} of {}", self.path),
            None => format!("in {}", self.path),
        };
        match Vec::from_iter(starts.filter(is_on_line))[..] {
            [start] => Ok(start),
            [] => Err(Error::new(
                format!("`original` does not occur {place}"),
                "Quote the code exactly as the file has it now.",
            )),
            ref starts => Err(Error::new(
                format!("`original` occurs {} times {place}", starts.len()),
                "Quote more of the code, or give the `line` on which it starts.",
            )),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_edit_that_does_not_parse_is_unviable() {
        let verdict = |replacement: &str| {
            let proposal = Proposal {
                path: "a.ts".into(),
                original: "< 6".into(),
                replacement: replacement.into(),
                line: None,
            };
            let source = Source::decode("a.ts", b"export const a = 1 < 6;\n", Encoding::Utf8);
            syntax_error(&proposal.as_mutant(source.unwrap()).unwrap())
        };
        assert_eq!(verdict("<= 6"), None);
        assert!(matches!(verdict("+* 6"), Some(Verdict::Unviable { .. })));
    }
}
