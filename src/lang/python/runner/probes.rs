//! Splices probes into the copy's files, so that every process and thread reports what it runs.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::path::Path;

use super::worker::Worker;
use crate::lang::python::explain::{Guard, guards};
use crate::lang::python::literal;
use crate::lang::python::outline::Outlines;
use crate::model::{Edit, IoContext, Mutant, MutantId, Result, Site, Source, Span};

const INSTALLER: &str = include_str!("../runtime/_fang/probe.py");

/// One probe for each distinct site of some mutants.
#[derive(Clone)]
pub struct Probes<'a> {
    pub outlines: &'a Outlines,
    /// For each probe, the first mutant at its site.
    pub sites: Vec<&'a Mutant>,
    /// Further probes, numbered after those, each with a mutant of its file.
    guard_sites: Vec<(&'a Mutant, Site)>,
    guards: HashMap<&'a MutantId, Vec<Guard>>,
    numbers: HashMap<(&'a str, Site), usize>,
}

impl<'a> Probes<'a> {
    pub fn of(outlines: &'a Outlines, mutants: &[&'a Mutant]) -> Self {
        let mut probes = Self {
            outlines,
            sites: Vec::new(),
            guard_sites: Vec::new(),
            guards: HashMap::new(),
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

    /// Also probes the conditions on the way to each mutant, which explain why one is unreached.
    pub fn with_guards(outlines: &'a Outlines, mutants: &[&'a Mutant]) -> Self {
        let mut probes = Self::of(outlines, mutants);
        let mut modules = HashMap::new();
        for &mutant in mutants {
            let parse = || ruff_python_parser::parse_module(&mutant.source.text).ok();
            let module = modules.entry(mutant.path()).or_insert_with(parse).as_ref();
            let guards = module.map_or(Vec::new(), |it| guards(it.syntax(), mutant));
            for site in guards.iter().flat_map(|it| [it.evaluated, it.passed]) {
                if site != Site::Unknown && probes.number_at(mutant, site).is_none() {
                    probes.numbers.insert((mutant.path(), site), probes.count());
                    probes.guard_sites.push((mutant, site));
                }
            }
            probes.guards.insert(&mutant.id, guards);
        }
        probes
    }

    /// Nearest first.
    pub fn guards(&self, mutant: &Mutant) -> &[Guard] {
        self.guards.get(&mutant.id).map_or(&[], Vec::as_slice)
    }

    pub fn count(&self) -> usize {
        self.sites.len() + self.guard_sites.len()
    }

    pub fn path(&self, number: usize) -> &'a str {
        match number.checked_sub(self.sites.len()) {
            Some(guard) => self.guard_sites[guard].0.path(),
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
        let mut files = BTreeMap::new();
        let own = self
            .sites
            .iter()
            .map(|&mutant| (mutant, mutant.change.site));
        for (number, (mutant, site)) in own.chain(self.guard_sites.iter().copied()).enumerate() {
            let (_, sites, _) =
                files
                    .entry(mutant.path())
                    .or_insert((&mutant.source, vec![], vec![]));
            sites.extend(Wrap::hit(number, site));
        }
        for mutant in applied {
            let (_, _, edits) =
                files
                    .entry(mutant.path())
                    .or_insert((&mutant.source, vec![], vec![]));
            edits.push(mutant.edit());
        }
        for (source, sites, real_edits) in files.into_values() {
            write(self.outlines, worker, source, "", sites, real_edits)?;
        }
        Ok(())
    }

    /// For each probe, whether it has been hit since the runtime last took note.
    pub fn hits(&self, worker: &Worker) -> Result<Vec<bool>> {
        let bytes = fs::read(&worker.hits).or_cannot("read", &worker.hits)?;
        Ok((0..self.count())
            .map(|number| bytes.get(number) == Some(&1))
            .collect())
    }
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

pub fn clear_hits(worker: &Worker, probes: usize) -> Result<()> {
    // An empty file cannot be mapped.
    fs::write(&worker.hits, vec![0; probes + 1]).or_cannot("write", &worker.hits)
}

/// Writes a file with its probes. `start` is more code for it to run first.
pub fn write(
    outlines: &Outlines,
    worker: &mut Worker,
    source: &Source,
    start: &str,
    wraps: Vec<Wrap>,
    real_edits: Vec<Edit>,
) -> Result<()> {
    let header =
        (!wraps.is_empty()).then(|| outlines.prepend(source, &header(&worker.hits, start)));
    let edits = header.into_iter().chain(splices(wraps)).chain(real_edits);
    worker.edit(source, edits.collect())
}

/// Needs no import path, environment or working folder, and binds no name in the module.
fn header(hits: &Path, start: &str) -> String {
    let hits = literal::string(&hits.to_string_lossy());
    let code = format!("{INSTALLER}\ninstall({hits})\n{start}");
    format!("exec({}, {{}})", literal::string(&code))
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
