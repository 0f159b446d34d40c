//! Splices probes into the copy's files, so that every process and thread reports what it runs.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::path::Path;

use super::worker::Worker;
use crate::lang::python::literal;
use crate::lang::python::outline::Outlines;
use crate::model::{Edit, IoContext, Mutant, Result, Site, Span};

const INSTALLER: &str = include_str!("../runtime/_fang/probe.py");

/// One probe for each distinct site of some mutants.
pub struct Probes<'a> {
    pub outlines: &'a Outlines,
    /// For each probe, the first mutant at its site.
    pub sites: Vec<&'a Mutant>,
    numbers: HashMap<(&'a str, Site), usize>,
}

impl<'a> Probes<'a> {
    pub fn of(outlines: &'a Outlines, mutants: &[&'a Mutant]) -> Self {
        let mut probes = Self {
            outlines,
            sites: Vec::new(),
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

    pub fn number(&self, mutant: &Mutant) -> Option<usize> {
        self.numbers
            .get(&(mutant.path(), mutant.change.site))
            .copied()
    }

    /// Writes the probes into the worker's copy, together with the real edits of `applied`.
    pub fn install(&self, worker: &mut Worker, applied: &[&Mutant]) -> Result<()> {
        // An empty file cannot be mapped.
        fs::write(&worker.hits, vec![0; self.sites.len() + 1]).or_cannot("write", &worker.hits)?;
        let mut files = BTreeMap::new();
        for (number, mutant) in self.sites.iter().enumerate() {
            let (_, sites, _) =
                files
                    .entry(mutant.path())
                    .or_insert((&mutant.source, vec![], vec![]));
            sites.push((number, mutant.change.site));
        }
        for mutant in applied {
            let (_, _, edits) =
                files
                    .entry(mutant.path())
                    .or_insert((&mutant.source, vec![], vec![]));
            edits.push(mutant.edit());
        }
        for (source, sites, real_edits) in files.into_values() {
            let header =
                (!sites.is_empty()).then(|| self.outlines.prepend(source, &header(&worker.hits)));
            let edits = header
                .into_iter()
                .chain(splices(&sites))
                .chain(real_edits)
                .collect();
            worker.edit(source, edits)?;
        }
        Ok(())
    }

    /// For each probe, whether it has been hit since the runtime last took note.
    pub fn hits(&self, worker: &Worker) -> Result<Vec<bool>> {
        let bytes = fs::read(&worker.hits).or_cannot("read", &worker.hits)?;
        Ok((0..self.sites.len())
            .map(|number| bytes.get(number) == Some(&1))
            .collect())
    }
}

/// Needs no import path, environment or working folder, and binds no name in the module.
fn header(hits: &Path) -> String {
    let code = format!(
        "{INSTALLER}\ninstall({})",
        literal::string(&hits.to_string_lossy())
    );
    format!("exec({}, {{}})", literal::string(&code))
}

/// In the order in which insertions at one offset must stand.
fn splices(sites: &[(usize, Site)]) -> Vec<Edit> {
    let insert = |offset, text: String| Edit {
        span: Span::new(offset, offset),
        text,
    };
    let (mut edits, mut openings) = (Vec::new(), Vec::new());
    for &(number, site) in sites {
        let hit = format!("__fang_hit__({number},1)");
        match site {
            Site::Expression(span) => {
                edits.push(insert(span.end, "))".to_owned()));
                openings.push((span.end, insert(span.start, format!("({hit} or ("))));
            }
            Site::Statement(span) => {
                openings.push((usize::MAX, insert(span.start, format!("{hit}; "))))
            }
            _ => {}
        }
    }
    openings.sort_by_key(|(end, _)| Reverse(*end));
    edits.extend(openings.into_iter().map(|(_, opening)| opening));
    edits
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Source;

    #[test]
    fn nested_probes_close_around_a_real_edit() {
        let source = Source::from_text("m.py", "a + b");
        let mut edits = splices(&[
            (0, Site::Expression(Span::new(0, 1))),
            (1, Site::Expression(Span::new(0, 5))),
            (2, Site::Statement(Span::new(0, 5))),
        ]);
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
