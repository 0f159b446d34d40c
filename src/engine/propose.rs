//! The verdict on an edit that somebody proposes. It is neither cached nor part of any run.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::measure::{self, Services};
use super::trial::{KillHistory, PendingMutant, Schedule, Surroundings};
use super::{Emit, pool, regions};
use crate::lang::Context;
use crate::model::{
    Candidate, Effects, Error, LineSet, Mutant, Operator, Region, Result, Site, Source, Span,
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

/// Gives the edit's line too.
pub fn try_edit(
    proposal: &Proposal,
    settings: &Settings,
    stop: &Stop,
    emit: Emit,
) -> Result<(u32, Verdict)> {
    // The fast engines rely on what the operators guarantee, such as unchanged signatures.
    let mut settings = settings.clone();
    (settings.testing.engine, settings.testing.jobs) = (Engine::Plain, 1);
    let now = std::time::Instant::now();
    let stop = stop.with_deadline(settings.amount.budget.and_then(|it| now.checked_add(it)));
    let secrets = Secrets::new(&settings);
    let emit = &|event| emit(secrets.event(event));
    let context = Context::new(&settings, scope::copy_root(&settings.project), stop, emit);
    let judged = pool::new(1)?.install(|| judge(proposal, &context));
    Surroundings::of(&context).clean_up();
    let (line, mut verdict) = judged.map_err(|error| secrets.error(error))?;
    secrets.mask_results(vec![&mut verdict], Vec::new());
    Ok((line, verdict))
}

fn judge(proposal: &Proposal, context: &Context) -> Result<(u32, Verdict)> {
    let source = regions::read(&proposal.path, context.settings, &context.stop)?;
    let mutant = proposal.as_mutant(source)?;
    let file = ScopedFile {
        path: proposal.path.clone(),
        lines: LineSet::all(),
        named: true,
    };
    let discover = regions::language_of(&file.path)?.discover(&[file], context)?;
    let discovered = discover.packages.iter().find(|it| !it.files.is_empty());
    let package = discovered.map(|it| &it.package).ok_or_else(|| {
        let reason = discover.skipped.first().map_or("", |it| &it.reason);
        Error::new(
            format!("{} is not mutated: {reason}", proposal.path),
            "Propose an edit to a source that `fang list` would mutate.",
        )
    })?;
    let context = &package.context(context);
    let _services = Services::for_packages([&**package], context)?;
    let line = *mutant.lines().start();
    if let Some(verdict) = package.screen(&[&mutant], context)?.pop().flatten() {
        return Ok((line, verdict));
    }
    let around = Surroundings::of(context);
    let (suites, _) = measure::prepare(&**package, &[&mutant], context, &around)?;
    let pending = [PendingMutant {
        mutant: &mutant,
        package: 0,
        effects: Effects::default(),
        last_killer: None,
    }];
    let suites = BTreeMap::from([(0, suites)]);
    let schedule = Schedule::new(&pending, &suites, KillHistory::default(), &around);
    schedule.until_done()?;
    let verdict = schedule.finish().0.pop().flatten();
    Ok((line, verdict.ok_or(Error::Stopped)?))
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
