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
use comments::{Directives, MutantsByLine};

#[derive(Default)]
pub struct Exemptions {
    accepted: BTreeMap<Anchor, String>,
    /// By file, the functions that `accepted` names.
    accepted_functions: HashMap<String, Vec<Option<String>>>,
    /// Files whose every mutant has been seen.
    read: HashSet<String>,
    reasons: HashMap<MutantId, String>,
    anchors: HashMap<MutantId, Anchor>,
    pub stale: Vec<Acceptance>,
}

impl Exemptions {
    pub fn load(context: &Context) -> Result<Self> {
        let mut loaded = Self::default();
        for Acceptance { anchor, reason } in store::accepted(&context.settings.project)? {
            let functions = loaded.accepted_functions.entry(anchor.path.clone());
            functions.or_default().push(anchor.function.clone());
            loaded.accepted.insert(anchor, reason);
        }
        Ok(loaded)
    }

    /// `mutants` are those of the whole file, and `lines` its part of the scope. `functions` are the
    /// lines of its changed functions.
    pub fn read(
        &mut self,
        language: &dyn Language,
        source: &Source,
        mutants: &[Mutant],
        [lines, functions]: [&LineSet; 2],
        context: &Context,
    ) {
        let path = &source.path;
        self.read.insert(path.clone());
        // An anchor depends on twins in its own function, so other functions can be passed over.
        let function = |mutant: &Mutant| mutant.change.region.item_name();
        let is_in_scope = |it: &Mutant| {
            lines.touches(&it.lines()) || (it.checks_function() && functions.touches(&it.lines()))
        };
        let in_scope = mutants.iter().filter(|it| is_in_scope(it));
        let mut wanted: HashSet<_> = in_scope.map(function).collect();
        wanted.extend(self.accepted_functions.remove(path).into_iter().flatten());
        let anchored = Vec::from_iter(mutants.iter().filter(|it| wanted.contains(&function(it))));
        for (mutant, anchor) in anchored.iter().zip(anchor::anchors(&anchored)) {
            if let Some(reason) = self.accepted.remove(&anchor) {
                self.reasons
                    .insert(mutant.id.clone(), format!("accepted: {reason}"));
            }
            if is_in_scope(mutant) {
                self.anchors.insert(mutant.id.clone(), anchor);
            }
        }
        let Directives {
            rules,
            mut mistakes,
        } = Directives::of(source, language, &context.settings.mutation);
        let by_line = MutantsByLine::new(mutants);
        for rule in rules {
            let mut covered = by_line.covered_by(&rule).peekable();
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
                "Stale in {ACCEPTED_FILE}: `{}` of {}{more}. The code has changed, or fang no longer makes that mutant; `fang accept --prune` removes such entries.",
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
