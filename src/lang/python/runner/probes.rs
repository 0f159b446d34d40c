//! Splices probes into the copy's files, so that every process and thread reports what it runs.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::fs;
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::sync::Arc;

use super::worker::Worker;
use crate::lang::python::entries::Entries;
use crate::lang::python::explain::{Guard, guards};
use crate::lang::python::outline::Outlines;
use crate::lang::python::uses::{Definitions, Uses};
use crate::lang::python::{literal, mutate};
use crate::model::{Candidate, Edit, IoContext, Mutant, MutantId, Result, Site, Source, Span};

const INSTALLER: &str = include_str!("../runtime/_fang/probe.py");

/// One probe for each distinct site of some mutants.
pub struct Probes<'a> {
    pub outlines: &'a Outlines,
    /// For each probe, the first mutant at its site.
    pub sites: Vec<&'a Mutant>,
    /// Further probes, numbered after those, each with a mutant of its file.
    other_sites: Vec<(&'a Mutant, Site)>,
    surroundings: HashMap<&'a MutantId, Surroundings>,
    numbers: HashMap<(&'a str, Site), usize>,
}

/// What the syntax around a mutant tells.
struct Surroundings {
    guards: Vec<Guard>,
    uses: Option<Arc<Uses>>,
    claim: Span,
}

impl<'a> Probes<'a> {
    pub fn of(outlines: &'a Outlines, mutants: &[&'a Mutant]) -> Self {
        let mut probes = Self {
            outlines,
            sites: Vec::new(),
            other_sites: Vec::new(),
            surroundings: HashMap::new(),
            numbers: HashMap::new(),
        };
        for &mutant in mutants
            .iter()
            .filter(|mutant| mutant.change.site != Site::Unknown)
        {
            probes
                .numbers
                .entry((mutant.path(), mutant.change.site))
                .or_insert_with(|| {
                    probes.sites.push(mutant);
                    probes.sites.len() - 1
                });
        }
        probes
    }

    /// Also probes the conditions on the way to each mutant, which explain why one is unreached,
    /// and the functions that use what a mutant defines at import.
    pub fn for_baseline(outlines: &'a Outlines, mutants: &[&'a Mutant]) -> Self {
        let mut probes = Self::of(outlines, mutants);
        let mut mutants = mutants.to_vec();
        mutants.sort_by_key(|it| it.path());
        for of_file in mutants.chunk_by(|a, b| a.path() == b.path()) {
            let text = &of_file[0].source.text;
            let Ok(module) = mutate::parse(&of_file[0].source) else {
                continue;
            };
            let module = module.syntax();
            let (entries, mut definitions) = (Entries::of(module), Definitions::of(module, text));
            let mut are_probed = HashSet::new();
            for &mutant in of_file {
                let it = Surroundings {
                    guards: guards(module, mutant),
                    uses: definitions.uses_of(mutant.change.span),
                    claim: entries.claim(mutant),
                };
                let functions = it.uses.iter().map(|it| &it.functions);
                let functions = functions.filter(|it| are_probed.insert(it.as_ptr()));
                let conditions = it.guards.iter().flat_map(|it| [it.evaluated, it.passed]);
                for site in conditions.chain(functions.flat_map(|it| it.iter().copied())) {
                    if site != Site::Unknown && probes.number_at(mutant, site).is_none() {
                        probes.numbers.insert((mutant.path(), site), probes.count());
                        probes.other_sites.push((mutant, site));
                    }
                }
                probes.surroundings.insert(&mutant.id, it);
            }
        }
        probes
    }

    pub fn uses(&self, mutant: &Mutant) -> Option<&Arc<Uses>> {
        self.surroundings.get(&mutant.id)?.uses.as_ref()
    }

    /// As `TestRunner::claim`.
    pub fn claim(&self, mutant: &Mutant) -> Span {
        let known = self.surroundings.get(&mutant.id).map(|it| it.claim);
        known.unwrap_or(mutant.change.statement.cover(mutant.change.span))
    }

    /// The mutant with the probe of its own site in its edit.
    pub fn with_own_probe(&self, mutant: &Mutant) -> Option<Mutant> {
        let wrap = Wrap::hit(self.number(mutant)?, mutant.change.site)?;
        let (around, mut probed) = (wrap.span.cover(mutant.change.span), mutant.clone());
        let within = |Edit { span, text }| Edit {
            span: Span::new(span.start - around.start, span.end - around.start),
            text,
        };
        let edits = splices(vec![wrap]).into_iter().chain([mutant.edit()]);
        let text = Edit::apply(mutant.source.slice(around), edits.map(within).collect());
        (probed.change.span, probed.change.replacement) = (around, text);
        Some(probed)
    }

    /// Nearest first.
    pub fn guards(&self, mutant: &Mutant) -> &[Guard] {
        self.surroundings
            .get(&mutant.id)
            .map_or(&[], |it| &it.guards)
    }

    pub fn count(&self) -> usize {
        self.sites.len() + self.other_sites.len()
    }

    pub fn path(&self, number: usize) -> &'a str {
        match number.checked_sub(self.sites.len()) {
            Some(other) => self.other_sites[other].0.path(),
            None => self.sites[number].path(),
        }
    }

    pub fn number(&self, mutant: &Mutant) -> Option<usize> {
        self.number_at(mutant, mutant.change.site)
    }

    /// For a site in the mutant's file.
    pub fn number_at(&self, mutant: &Mutant, site: Site) -> Option<usize> {
        self.numbers.get(&(mutant.path(), site)).copied()
    }

    /// Writes the probes into the worker's copy, together with the real edits of `applied`.
    pub fn install(&self, worker: &mut Worker, applied: &[&Mutant]) -> Result<()> {
        clear_hits(worker, self.count())?;
        let mut files = self.edits(&worker.hits, applied).into_iter();
        files.try_for_each(|(source, edits)| worker.edit(&source, edits))
    }

    /// By file. `hits` is where the probes write to.
    pub fn edits(&self, hits: &Path, applied: &[&Mutant]) -> Vec<(Arc<Source>, Vec<Edit>)> {
        self.edits_with(hits, applied, |_, _| true)
    }

    /// The same, for probes that were not chosen to keep clear of `applied`.
    pub fn edits_around(&self, hits: &Path, applied: &[&Mutant]) -> Vec<(Arc<Source>, Vec<Edit>)> {
        self.edits_with(hits, applied, |path, site| {
            let mut of_file = applied.iter().filter(|it| it.path() == path);
            of_file.clone().any(|it| it.change.site == site)
                || of_file.all(|it| is_clear_of(site, &it.change))
        })
    }

    fn edits_with(
        &self,
        hits: &Path,
        applied: &[&Mutant],
        is_probed: impl Fn(&str, Site) -> bool,
    ) -> Vec<(Arc<Source>, Vec<Edit>)> {
        let mut files = BTreeMap::new();
        let own = self
            .sites
            .iter()
            .map(|&mutant| (mutant, mutant.change.site));
        for (number, (mutant, site)) in own.chain(self.other_sites.iter().copied()).enumerate() {
            let (_, sites, _) =
                files
                    .entry(mutant.path())
                    .or_insert((&mutant.source, vec![], vec![]));
            sites.extend(Wrap::hit(number, site).filter(|_| is_probed(mutant.path(), site)));
        }
        for mutant in applied {
            let (_, _, edits) =
                files
                    .entry(mutant.path())
                    .or_insert((&mutant.source, vec![], vec![]));
            edits.push(mutant.edit());
        }
        let of_file = |(source, wraps, real): (&Arc<Source>, _, Vec<Edit>)| {
            let probes = wrapped(self.outlines, hits, source, "", wraps);
            (Arc::clone(source), [probes, real].concat())
        };
        files.into_values().map(of_file).collect()
    }

    /// For each probe, whether it has been hit since the runtime last took note.
    pub fn hits(&self, worker: &Worker) -> Result<Vec<bool>> {
        let bytes = fs::read(&worker.hits).or_cannot("read", &worker.hits)?;
        Ok((0..self.count())
            .map(|number| bytes.get(number) == Some(&1))
            .collect())
    }
}

/// Whether a site lies apart from an edit and its site, or around both. A probe within them could
/// change what the edit means, and a test that gets there has hit the edit's own probe.
fn is_clear_of(site: Site, edit: &Candidate) -> bool {
    let span = |site| Wrap::hit(0, site).map_or(edit.span, |it| it.span);
    let (ours, edited) = (span(site), span(edit.site).cover(edit.span));
    !ours.overlaps(edited) || (ours.contains(edited) && ours != edited)
}

/// Text to put around a piece of code.
pub struct Wrap {
    pub span: Span,
    pub open: String,
    /// Empty for what stands in front of a statement.
    pub close: &'static str,
}

impl Wrap {
    fn hit(number: usize, site: Site) -> Option<Self> {
        let hit = format!("__fang_hit__({number},1)");
        let (span, open, close) = match site {
            Site::Expression(span) => (span, format!("({hit} or ("), "))"),
            Site::Statement(span) => (span, format!("{hit}; "), ""),
            Site::Unknown => return None,
        };
        Some(Self { span, open, close })
    }
}

/// The file never shrinks, since paused processes have it mapped.
pub fn clear_hits(worker: &Worker, probes: usize) -> Result<()> {
    let clear = |file: fs::File| {
        // An empty file cannot be mapped.
        let length = (probes + 1).max(file.metadata()?.len() as usize);
        file.write_all_at(&vec![0; length], 0)
    };
    let mut options = fs::File::options();
    let file = options
        .create(true)
        .truncate(false)
        .write(true)
        .open(&worker.hits);
    file.and_then(clear).or_cannot("write", &worker.hits)
}

/// The edits that put probes into a file. `start` is more code for it to run first.
pub fn wrapped(
    outlines: &Outlines,
    hits: &Path,
    source: &Source,
    start: &str,
    wraps: Vec<Wrap>,
) -> Vec<Edit> {
    let header = (!wraps.is_empty()).then(|| outlines.prepend(source, &header(hits, start)));
    header.into_iter().chain(splices(wraps)).collect()
}

/// Needs no import path, environment or working folder, and binds no name in the module.
fn header(hits: &Path, start: &str) -> String {
    let hits = literal::string(&hits.to_string_lossy());
    let code = format!("{INSTALLER}\ninstall({hits})\n{start}");
    // A hook on `__import__` may ask for the importer's name.
    format!("exec({}, {{'__name__': '_fang'}})", literal::string(&code))
}

/// In the order in which insertions at one offset must stand. Of equal wraps, the first is outside.
fn splices(mut wraps: Vec<Wrap>) -> Vec<Edit> {
    let insert = |offset, text: &str| Edit {
        span: Span::new(offset, offset),
        text: text.to_owned(),
    };
    wraps.sort_by_key(|wrap| {
        (
            !wrap.close.is_empty(),
            wrap.span.start,
            Reverse(wrap.span.end),
        )
    });
    let closings = wraps
        .iter()
        .rev()
        .map(|wrap| insert(wrap.span.end, wrap.close));
    let openings = wraps.iter().map(|wrap| insert(wrap.span.start, &wrap.open));
    closings.chain(openings).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nested_probes_close_around_a_real_edit() {
        let source = Source::from_text("m.py", "a + b");
        let sites = [
            (0, Site::Expression(Span::new(0, 1))),
            (1, Site::Expression(Span::new(0, 5))),
            (2, Site::Statement(Span::new(0, 5))),
        ];
        let mut edits = splices(
            sites
                .into_iter()
                .filter_map(|(number, site)| Wrap::hit(number, site))
                .collect(),
        );
        edits.push(Edit {
            span: Span::new(0, 1),
            text: "c".into(),
        });
        assert_eq!(
            source.edited(edits),
            "__fang_hit__(2,1); (__fang_hit__(1,1) or ((__fang_hit__(0,1) or (c)) + b))"
        );
    }
}
