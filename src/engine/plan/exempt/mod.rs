//! Sets aside the mutants that a comment ignores or that somebody has accepted.

mod anchor;
pub mod brought;
mod comments;
mod directive;

use std::collections::{BTreeMap, HashMap, HashSet};

use crate::lang::{Context, Language};
use crate::model::{Acceptance, Anchor, LineSet, Mutant, MutantId, Result, Source};
use crate::settings::ACCEPTED_FILE;
use crate::store;
use comments::Directives;

#[derive(Default)]
pub struct Exemptions {
    accepted: BTreeMap<Anchor, String>,
    /// Files whose every mutant has been seen.
    read: HashSet<String>,
    reasons: HashMap<MutantId, String>,
    anchors: HashMap<MutantId, Anchor>,
    pub stale: Vec<Acceptance>,
}

impl Exemptions {
    pub fn load(context: &Context) -> Result<Self> {
        let accepted = store::accepted(&context.settings.project)?.into_iter();
        Ok(Self {
            accepted: accepted.map(|entry| (entry.anchor, entry.reason)).collect(),
            ..Self::default()
        })
    }

    /// `mutants` are those of the whole file, and `lines` its part of the scope.
    pub fn read(
        &mut self,
        language: &dyn Language,
        source: &Source,
        mutants: &[Mutant],
        lines: &LineSet,
        context: &Context,
    ) {
        let path = &source.path;
        self.read.insert(path.clone());
        for (mutant, anchor) in mutants.iter().zip(anchor::anchors(mutants)) {
            if let Some(reason) = self.accepted.remove(&anchor) {
                self.reasons
                    .insert(mutant.id.clone(), format!("accepted: {reason}"));
            }
            if lines.touches(&mutant.lines()) {
                self.anchors.insert(mutant.id.clone(), anchor);
            }
        }
        let Directives {
            rules,
            mut mistakes,
        } = Directives::of(source, language);
        for rule in rules {
            let mut covered = mutants
                .iter()
                .filter(|mutant| rule.covers(mutant))
                .peekable();
            let is_new = lines.touches(&(rule.line..=rule.line));
            if covered.peek().is_none() && is_new && !rule.directive.is_pragma {
                let hint = "it covers no mutant; `fang: ignore-block` covers a whole block";
                mistakes.push((rule.line, hint.to_owned()));
            }
            for mutant in covered {
                let reason = || rule.directive.reason.clone();
                self.reasons.entry(mutant.id.clone()).or_insert_with(reason);
            }
        }
        mistakes.sort();
        for (line, mistake) in mistakes {
            context.notice(format!(
                "The comment at {path}:{line} ignores nothing: {mistake}."
            ));
        }
    }

    /// Once every file is read. An entry for a file outside the scope is stale only if that is gone.
    pub fn find_stale(&mut self, context: &Context) {
        let project = &context.settings.project;
        let unmatched = std::mem::take(&mut self.accepted).into_iter();
        self.stale = unmatched
            .filter(|(anchor, _)| {
                self.read.contains(&anchor.path) || !project.join(&anchor.path).is_file()
            })
            .map(|(anchor, reason)| Acceptance { anchor, reason })
            .collect();
        if let Some(Acceptance { anchor, .. }) = self.stale.first() {
            let more = match self.stale.len() - 1 {
                0 => String::new(),
                more => format!(", and {more} more"),
            };
            context.notice(format!(
                "Stale in {ACCEPTED_FILE}: `{}` of {}{more}. The code has changed; `fang accept --prune` removes such entries.",
                anchor.statement, anchor.path
            ));
        }
    }

    /// Why the mutant is not to be run.
    pub fn reason(&self, mutant: &Mutant) -> Option<&String> {
        self.reasons.get(&mutant.id)
    }

    pub fn anchor(&self, id: &MutantId) -> Option<&Anchor> {
        self.anchors.get(id)
    }
}

#[cfg(any(test, fuzzing))]
pub fn fuzz(comment: &str) {
    directive::parse(comment);
}
