//! A mutant: one span of one file, and the text to put there.

use std::collections::HashMap;
use std::fmt;
use std::ops::RangeInclusive;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Edit, Filter, Operator, Region, Rewrite, Source, Span};

/// Everything that a language found in one whole file.
#[derive(Debug, Default)]
pub struct Findings {
    pub candidates: Vec<Candidate>,
    /// The `Operator::Function` edit of each function.
    pub functions: Vec<Candidate>,
    /// The spans of those whose body is not meant to run, or does nothing.
    pub stubs: Vec<Span>,
    pub declined: Vec<Declined>,
}

/// Code that would have had mutants, were it not for a filter.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Declined {
    pub span: Span,
    pub filter: Filter,
}

/// An edit that an operator proposes.
#[derive(Clone, Debug)]
pub struct Candidate {
    pub span: Span,
    pub replacement: String,
    pub operator: Operator,
    pub region: Region,
    /// The innermost simple statement, or the header of a compound one, that holds `span`.
    pub statement: Span,
    pub site: Site,
    /// One sentence that says which test to write.
    pub hint: String,
    pub redundancy: Option<Redundancy>,
}

/// Why an edit need not run. It is still named, so that it keeps its accepted entry, and its twins their ids.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Redundancy {
    /// This operator's subtler edits of the same code ask more of the tests.
    SubsumedBy(Operator),
    /// The syntax shows that it changes nothing.
    Equivalent,
    /// A filter that keeps ids has declined it.
    Filtered,
}

impl Candidate {
    /// False for an edit that is only named.
    pub fn may_run(&self) -> bool {
        matches!(self.redundancy, None | Some(Redundancy::SubsumedBy(_)))
    }

    /// Whether the hint names the input that shows the edit, and not just what to assert.
    pub fn names_an_input(&self) -> bool {
        self.input().is_some()
    }

    /// The rest of a hint that starts by describing an input.
    pub fn input(&self) -> Option<&str> {
        self.hint.strip_prefix("Add a test in which ")
    }
}

/// The code whose execution shows that a test reached a mutant. Until it runs, the edit has no
/// effect.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Site {
    /// An expression that means the same in parentheses, both before and after the edit. It holds
    /// the edit or lies apart from it.
    Expression(Span),
    /// A statement that another one may be put in front of.
    Statement(Span),
    /// No probe can tell, so every test may depend on the edit.
    Unknown,
}

#[derive(
    Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, schemars::JsonSchema,
)]
#[serde(transparent)]
pub struct MutantId(pub String);

impl fmt::Display for MutantId {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.0)
    }
}

#[derive(Clone, Debug)]
pub struct Mutant {
    pub id: MutantId,
    pub source: Arc<Source>,
    pub change: Candidate,
}

impl Mutant {
    /// Names all candidates of a file, in order of position. An id depends on the enclosing item
    /// and the text of the mutant's line, so it outlives edits elsewhere.
    pub fn identify(source: &Arc<Source>, mut candidates: Vec<Candidate>) -> Vec<Self> {
        candidates.sort_by_key(|candidate| candidate.span);
        let mut seen = HashMap::<blake3::Hash, u32>::new();
        let mut line_hashes = HashMap::new();
        let identify = |change: Candidate| {
            let start = Span::new(change.span.start, change.span.start);
            let line = source.whole_lines(start);
            // A line can be a whole table, so it is hashed once.
            let line = line_hashes
                .entry(line)
                .or_insert_with(|| blake3::hash(source.slice(line).trim().as_bytes()));
            let mut hasher = blake3::Hasher::new();
            for part in [
                &change.region.to_string(),
                change.operator.name(),
                &line.to_hex(),
                source.slice(change.span),
                &change.replacement,
            ] {
                hasher.update(part.replace('\r', "").as_bytes());
                hasher.update(&[0]);
            }
            let twins = seen.entry(hasher.finalize()).or_default();
            *twins += 1;
            hasher.update(&twins.to_le_bytes());
            Self {
                id: MutantId(hasher.finalize().to_hex()[..10].to_owned()),
                source: Arc::clone(source),
                change,
            }
        };
        candidates.into_iter().map(identify).collect()
    }

    pub fn path(&self) -> &str {
        &self.source.path
    }

    pub fn original(&self) -> &str {
        self.source.slice(self.change.span)
    }

    pub fn lines(&self) -> RangeInclusive<u32> {
        self.source.lines_of(self.change.span)
    }

    pub fn checks_function(&self) -> bool {
        self.change.operator.checks_function()
    }

    /// Whether the two edits overlap or lie in one statement.
    pub fn shares_code_with(&self, other: &Self) -> bool {
        let (ours, theirs) = (&self.change, &other.change);
        (ours.statement.overlaps(theirs.statement) || ours.span.overlaps(theirs.span))
            && self.path() == other.path()
    }

    /// `around` must hold the edit.
    pub fn rewrite(&self, around: Span) -> Rewrite {
        let (text, span) = (&self.source.text, self.change.span);
        let (before, after) = (&text[around.start..span.start], &text[span.end..around.end]);
        Rewrite {
            original: self.source.slice(around).to_owned(),
            mutated: [before, &self.change.replacement, after].concat(),
        }
    }

    pub fn edit(&self) -> Edit {
        Edit {
            span: self.change.span,
            text: self.change.replacement.clone(),
        }
    }
}

#[cfg(test)]
impl Mutant {
    /// Each `+` of `text` as a `-`, with every line a statement.
    pub fn examples(path: &str, text: &str) -> Vec<Self> {
        let source = Arc::new(Source::from_text(path, text));
        let candidate = |(start, _)| {
            let span = Span::new(start, start + 1);
            Candidate {
                span,
                replacement: "-".into(),
                operator: Operator::Arithmetic,
                region: Region {
                    path: path.into(),
                    ..Region::default()
                },
                statement: source.whole_lines(span),
                site: Site::Expression(source.whole_lines(span)),
                hint: String::new(),
                redundancy: None,
            }
        };
        Self::identify(&source, text.match_indices('+').map(candidate).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ids(text: &str) -> Vec<MutantId> {
        let mutants = Mutant::examples("m.py", text);
        mutants.into_iter().map(|mutant| mutant.id).collect()
    }

    #[test]
    fn an_id_outlives_edits_elsewhere_and_other_line_endings() {
        assert_eq!(ids("a + b\n")[0], ids("# note\r\nc + d\r\na + b\r\n")[1]);
    }

    #[test]
    fn identical_edits_get_different_ids() {
        let twins = ids("a + b\na + b\n");
        assert_ne!(twins[0], twins[1]);
    }
}
