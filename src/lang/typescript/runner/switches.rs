//! Rewrites sources so that a call chooses among each site's mutants, and tells which code has run.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::fmt::Write;
use std::ops::Range;

use super::survey::{Branch, Observable, Survey};
use crate::lang::typescript::syntax::with_tree;
use crate::model::{
    Edit, Mutant, MutantId, Operator, Site, Source, Span, Untaken, separates_words,
};

/// Declarations, so that they exist before the file's first line runs. `PROBE` is the runtime's path.
const FOOTER: &str = r#"
;var __fangFound;
function __fang(site, code) {
  return (__fangFound || (__fangFound = globalThis.__fangProbe || (globalThis.process.getBuiltinModule
    ? globalThis.process.getBuiltinModule("module").createRequire(PROBE) : require)(PROBE).probe))(site, code);
}
"#;

/// At the top of a file, this keeps TypeScript from reporting its type errors.
pub const UNCHECKED: &str = "// @ts-nocheck\n";

/// The first line, if it must stay the first.
pub fn shebang(text: &str) -> &str {
    let first = text.split_inclusive('\n').next();
    first.filter(|it| it.starts_with("#!")).unwrap_or_default()
}

#[derive(Default)]
pub struct Switches<'a> {
    /// By their numbers.
    pub sites: Vec<SiteInfo<'a>>,
    files: BTreeMap<&'a str, File<'a>>,
    /// Each mutant's site, and its number there, from 1.
    of_mutant: HashMap<&'a MutantId, (usize, usize)>,
}

pub struct SiteInfo<'a> {
    pub span: Span,
    is_statement: bool,
    pub mutants: Vec<&'a Mutant>,
    /// Set if the expression can be evaluated again, to observe its mutants.
    pub observable: Option<Observable>,
}

struct File<'a> {
    source: &'a Source,
    /// An outer one before those in it. The last stands for the file itself.
    sites: Range<usize>,
    /// Where a parenthesis could continue the line before.
    statement_starts: HashSet<usize>,
    branches: Vec<Branch>,
}

type Key = (usize, Reverse<usize>, bool);

fn key(site: Site) -> Option<Key> {
    match site {
        Site::Statement(it) => Some((it.start, Reverse(it.end), false)),
        Site::Expression(it) => Some((it.start, Reverse(it.end), true)),
        Site::Unknown => None,
    }
}

/// In a block of its own, a `var` of the earlier code could hide a name from the present code.
fn fits_a_switch(mutant: &Mutant) -> bool {
    let has_var = |text: &str| text.split(separates_words).any(|it| it == "var");
    mutant.change.operator != Operator::Undo
        || !(has_var(mutant.original()) || has_var(&mutant.change.replacement))
}

impl<'a> Switches<'a> {
    pub fn of(mutants: &[&'a Mutant]) -> Self {
        let (mut switches, mut mutants) = (Self::default(), mutants.to_vec());
        mutants.sort_by_key(|it| it.path());
        for of_file in mutants.chunk_by(|a, b| a.path() == b.path()) {
            switches.add(&of_file[0].source, of_file);
        }
        switches
    }

    fn add(&mut self, source: &'a Source, mutants: &[&'a Mutant]) {
        let wanted = HashSet::from_iter(mutants.iter().map(|it| it.change.site));
        let survey =
            with_tree(source, |tree| Survey::of(tree.nodes(), &wanted)).unwrap_or_default();
        let probes = survey
            .branches
            .iter()
            .flat_map(|it| [it.decision, it.code])
            .chain(survey.bodies);
        let mut sites = BTreeMap::from_iter(probes.filter_map(key).map(|it| (it, Vec::new())));
        for &mutant in mutants.iter().filter(|it| fits_a_switch(it)) {
            key(mutant.change.site)
                .into_iter()
                .for_each(|it| sites.entry(it).or_default().push(mutant));
        }
        let (first, end) = (self.sites.len(), source.text.len());
        for ((start, Reverse(end), is_expression), mutants) in sites
            .into_iter()
            .chain([((end, Reverse(end), false), Vec::new())])
        {
            let span = Span::new(start, end);
            self.of_mutant.extend(
                mutants
                    .iter()
                    .zip(1..)
                    .map(|(it, number)| (&it.id, (self.sites.len(), number))),
            );
            let observable = survey
                .observables
                .get(&span)
                .copied()
                .filter(|_| is_expression);
            self.sites.push(SiteInfo {
                span,
                is_statement: !is_expression,
                mutants,
                observable,
            });
        }
        let Survey {
            statement_starts,
            branches,
            ..
        } = survey;
        self.files.insert(
            &source.path,
            File {
                source,
                sites: first..self.sites.len(),
                statement_starts,
                branches,
            },
        );
    }

    /// Its site, and its number there. `None` for a mutant that needs a real edit.
    pub fn switch(&self, mutant: &Mutant) -> Option<(usize, usize)> {
        self.of_mutant.get(&mutant.id).copied()
    }

    /// The sites of a file.
    pub fn sites_in(&self, path: &str) -> Range<usize> {
        self.files.get(path).map_or(0..0, |it| it.sites.clone())
    }

    /// The condition that was evaluated, and kept the tests from a mutant's code.
    pub fn untaken(&self, mutant: &Mutant, has_run: impl Fn(usize) -> bool) -> Option<Untaken> {
        let file = self.files.get(mutant.path())?;
        let has_run = |site| {
            let sites = &self.sites[file.sites.clone()];
            let found = sites.binary_search_by_key(&key(site), |it| {
                Some((it.span.start, Reverse(it.span.end), !it.is_statement))
            });
            found.is_ok_and(|it| has_run(file.sites.start + it))
        };
        let holds = |site| matches!(site, Site::Statement(it) | Site::Expression(it) if it.contains(mutant.change.span));
        let branch = file
            .branches
            .iter()
            .find(|it| holds(it.code) && has_run(it.decision) && !has_run(it.code))?;
        Some(branch.untaken.clone())
    }

    /// Each file's path and bytes. `probe` is the path of the runtime's `probe.cjs`.
    pub fn texts(&self, probe: &str) -> impl Iterator<Item = (&'a str, Vec<u8>)> {
        let footer = FOOTER.replace("PROBE", &serde_json::Value::from(probe).to_string());
        self.files.iter().map(move |(&path, file)| {
            let (source, last) = (file.source, file.sites.end - 1);
            let rest = Span::new(shebang(&source.text).len(), source.text.len());
            // A child process may compile the file with a tool that checks types.
            let mut text = UNCHECKED.to_owned();
            self.write_range(file, rest, &mut (file.sites.start..last), None, &mut text);
            let text = format!("{text}{footer}__fang({last});\n");
            (path, source.edited_bytes(vec![Edit { span: rest, text }]))
        })
    }

    /// Takes the `sites` that lie in `range`. `opened` is where the expression around it starts.
    fn write_range(
        &self,
        file: &File,
        range: Span,
        sites: &mut Range<usize>,
        opened: Option<usize>,
        out: &mut String,
    ) {
        let mut done = range.start;
        while let Some(number) = sites
            .clone()
            .next()
            .filter(|it| range.contains(self.sites[*it].span))
        {
            let site = &self.sites[number];
            sites.start += 1;
            out.push_str(file.source.slice(Span::new(done, site.span.start)));
            let (start, is_expression) = (site.span.start, !site.is_statement);
            if is_expression && opened != Some(start) && file.statement_starts.contains(&start) {
                out.push_str("0,");
            }
            let closing = site.write_opening(number, file.source, out);
            self.write_range(file, site.span, sites, is_expression.then_some(start), out);
            out.push_str(closing);
            done = site.span.end;
        }
        out.push_str(file.source.slice(Span::new(done, range.end)));
    }
}

impl SiteInfo<'_> {
    /// Whether a mutant's value can be compared with the original's.
    pub fn shows(&self, mutant: &Mutant) -> bool {
        self.observable.is_some() && !mutant.checks_function()
    }

    /// Writes all that comes before the original code, and gives what follows that.
    fn write_opening(&self, number: usize, source: &Source, out: &mut String) -> &'static str {
        let call = format!("__fang({number})");
        let variant = |mutant: &Mutant| mutant.rewrite(self.span).mutated;
        let numbered = || (1..).zip(&self.mutants);
        if self.mutants.is_empty() {
            let _ = if self.is_statement {
                write!(out, "{{{call};")
            } else {
                write!(out, "({call},")
            };
            return if self.is_statement { "}" } else { ")" };
        }
        if self.is_statement {
            let cases =
                numbered().map(|(it, mutant)| format!("if({call}==={it}){{{}}}", variant(mutant)));
            let _ = write!(
                out,
                "{{if({call}){{{}}}else{{",
                Vec::from_iter(cases).join("else ")
            );
            return "}}";
        }
        let _ = write!(out, "({call}");
        if let Some(Observable {
            is_condition,
            operands,
        }) = self.observable
        {
            let thunk =
                |code: &str| format!("()=>{}({code})", if is_condition { "!!" } else { "" });
            let mutants = self.mutants.iter().map(|it| {
                if self.shows(it) {
                    thunk(&variant(it))
                } else {
                    "null".to_owned()
                }
            });
            let operands = operands
                .into_iter()
                .flatten()
                .map(|it| format!("()=>({})", source.slice(it)));
            let _ = write!(
                out,
                "&&({call}>0||__fang({number},{{original:{},mutants:[{}],operands:[{}]}}))",
                thunk(source.slice(self.span)),
                Vec::from_iter(mutants).join(","),
                Vec::from_iter(operands).join(","),
            );
        }
        let cases = numbered().map(|(it, mutant)| format!("{call}==={it}?({}):", variant(mutant)));
        let _ = write!(out, "?{}void 0:(", String::from_iter(cases));
        "))"
    }
}
