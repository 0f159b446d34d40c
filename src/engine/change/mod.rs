//! What a diff does to the syntax of its sources.

mod align;
mod definitions;
mod fixtures;
mod lines;
mod test_edits;
mod test_units;
#[cfg(test)]
mod tests;
mod undo;

use std::collections::{BTreeMap, HashSet};
use std::path::Path;
use std::sync::{Arc, OnceLock};

use rayon::prelude::*;

use crate::lang::{self, Context, Language, TestFiles};
use crate::model::{LineSet, Mutant, NodeKind, Result, Source, Span, SyntaxTree, separates_words};
use crate::scope::{self, Scope};
pub use fixtures::is_fixture;
pub use lines::FileLines;
pub use test_edits::{TestEdits, TestSelection, dotted, module_name, names_in, search_word};

pub struct Change {
    files: Vec<ChangedFile>,
    /// Positions in `files`.
    positions: BTreeMap<String, usize>,
    /// Each with whether it may bear on the base's tests.
    fixtures: Vec<(String, bool)>,
    /// The names of the functions that no changed file defines any more.
    removed_functions: HashSet<String>,
}

struct ChangedFile {
    path: String,
    language: &'static dyn Language,
    /// Whether it has nothing but tests and their helpers.
    is_for_tests: bool,
    /// Each is `None` if there is no such file, or it does not parse.
    old: Option<Version>,
    new: Option<Version>,
    /// The lines of `new` that `old` lacks.
    added: LineSet,
    /// One for each node of `new`.
    matches: Vec<Match>,
}

struct Version {
    source: Source,
    tree: SyntaxTree,
    /// The names that the file imports, defines or assigns at its top level.
    bound: HashSet<String>,
    words: OnceLock<[HashSet<String>; 2]>,
}

#[derive(Clone, Copy, Default)]
struct Match {
    state: State,
    /// The old node that this one comes from.
    origin: Option<NodeId>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum State {
    /// With all that it holds, except members.
    Same,
    /// Only something inside it has changed.
    Around,
    /// It has changed itself, and its children have their own states.
    Edited,
    #[default]
    New,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct NodeId {
    file: usize,
    node: usize,
}

/// Code of the base: a path, and a span of the file as it was.
pub type Origin = (String, Span);

impl Change {
    /// `None` unless the scope is a diff.
    pub fn read(scope: &Scope, context: &Context) -> Result<Option<Self>> {
        let Some(diff) = &scope.diff else {
            return Ok(None);
        };
        let foreign = HashSet::<_>::from_iter(scope.foreign.iter().map(|it| it.path.as_str()));
        let paths = diff.lines.keys().filter_map(|it| it.to_str());
        let paths = paths.filter(|it| !foreign.contains(it));
        let sources = Vec::from_iter(paths.filter_map(|it| Some((it, lang::of(it)?))));
        // A file that is gone is judged by what it held.
        let tests = TestFiles::new(Arc::new(|path| {
            let is_changed = |_: &&str| diff.lines.contains_key(Path::new(path));
            let before = |it| diff.before.read(&context.settings.project.join(it)).ok()?;
            (context.read_source(path).ok())
                .or_else(|| Some(path).filter(is_changed).and_then(before))
        }));
        let read = |(path, language): (&str, _)| {
            context.stop.check()?;
            let file = context.settings.project.join(path);
            let is_regular = file.symlink_metadata().is_ok_and(|it| it.is_file());
            let new = is_regular.then(|| context.read_source(path).ok()).flatten();
            let old = diff.before.read(&file)?;
            Ok(ChangedFile::of(path, language, tests.holds(path), old, new))
        };
        let files = sources.into_par_iter().map(read).collect::<Result<_>>()?;
        let mut change = Self::of(files);
        for path in diff.lines.keys() {
            let is_old = fixtures::state(path, diff, context)?;
            (change.fixtures).extend(is_old.map(|it| (path.to_string_lossy().into(), it)));
        }
        Ok(Some(change))
    }

    fn of(mut files: Vec<ChangedFile>) -> Self {
        let matches = definitions::match_all(&files);
        for (file, matches) in files.iter_mut().zip(matches) {
            file.matches = matches;
        }
        let functions = |side: fn(&ChangedFile) -> &Option<Version>| {
            let nodes = files.iter().flat_map(side).flat_map(|it| &it.tree.nodes);
            let functions = nodes.filter(|it| it.is_function() && it.is_member);
            HashSet::from_iter(functions.map(|it| it.name().to_owned()))
        };
        Self {
            removed_functions: &functions(|it| &it.old) - &functions(|it| &it.new),
            fixtures: Vec::new(),
            positions: files.iter().map(|it| it.path.clone()).zip(0..).collect(),
            files,
        }
    }

    /// Whether the mutant lies in changed code, or around some.
    pub fn holds(&self, mutant: &Mutant) -> bool {
        self.current(mutant.path()).is_none_or(|(file, new)| {
            file.matches[new.tree.owner(mutant.change.span)].state != State::Same
        })
    }

    /// Whether the diff changes the function around `body`, and `lines` choose that change. Deleted
    /// code has no line, so `wanted` alone can leave that out.
    pub fn changes_function(
        &self,
        body: &Mutant,
        lines: &LineSet,
        wanted: Option<&LineSet>,
    ) -> bool {
        let Some((file, new, function)) = self.function_of(body) else {
            return false;
        };
        let own = new.source.lines_of(new.tree.nodes[function].span);
        let only_deletes = !file.added.touches(&own) && wanted.is_none_or(|it| it.touches(&own));
        file.matches[function].state != State::Same
            && !file.is_test(&new.tree, function)
            && (lines.touches(&own) || only_deletes)
    }

    /// As opposed to a change of its signature alone.
    pub fn changes_body(&self, body: &Mutant) -> bool {
        self.function_of(body).is_some_and(|(file, new, function)| {
            (new.tree.body(function)).is_some_and(|it| file.matches[it].state != State::Same)
        })
    }

    /// Where the base has the very code of a mutant. Its own mutant there has the same `base_key`.
    pub fn origin(&self, mutant: &Mutant) -> Option<Origin> {
        if !self.positions.contains_key(mutant.path()) {
            return Some((mutant.path().to_owned(), mutant.change.span));
        }
        let (file, new) = self.current(mutant.path())?;
        let found = file.matches[new.tree.owner(mutant.change.span)];
        self.place(found.origin.filter(|_| found.state == State::Same)?)
    }

    /// For a mutant of the base.
    pub fn base_key(&self, mutant: &Mutant) -> Option<Origin> {
        let Some(&file) = self.positions.get(mutant.path()) else {
            return Some((mutant.path().to_owned(), mutant.change.span));
        };
        let node = (self.files[file].old.as_ref())?
            .tree
            .owner(mutant.change.span);
        self.place(NodeId { file, node })
    }

    /// Each changed function that the base has too, as its path, its name and its place there.
    pub fn edited_functions(&self) -> impl Iterator<Item = ([String; 2], Origin)> {
        let files = self.files.iter();
        let files = files.filter_map(|it| Some((it, &it.new.as_ref()?.tree)));
        files.flat_map(move |(file, tree)| {
            let nodes = file.matches.iter().zip(0..);
            let edited =
                nodes.filter(|(it, at)| it.state != State::Same && tree.nodes[*at].is_function());
            edited.filter_map(move |(it, at)| {
                Some((
                    [file.path.clone(), tree.full_name(at)],
                    self.place(it.origin?)?,
                ))
            })
        })
    }

    /// The paths of the sources that the base has and the diff changes or deletes.
    pub fn earlier_sources(&self) -> impl Iterator<Item = &str> {
        let files = self.files.iter().filter(|it| it.old.is_some());
        files.map(|it| it.path.as_str())
    }

    /// Of those sources, and of their definitions, one a line.
    pub fn earlier_names(&self) -> String {
        let nodes = self
            .files
            .iter()
            .flat_map(|it| &it.old)
            .flat_map(|it| &it.tree.nodes);
        let names = nodes.filter_map(|it| Some(it.definition()?.name.as_str()));
        Vec::from_iter(self.earlier_sources().chain(names)).join("\n")
    }

    fn current(&self, path: &str) -> Option<(&ChangedFile, &Version)> {
        let file = &self.files[*self.positions.get(path)?];
        Some((file, file.new.as_ref()?))
    }

    fn function_of(&self, body: &Mutant) -> Option<(&ChangedFile, &Version, usize)> {
        let (file, new) = self.current(body.path())?;
        Some((file, new, new.tree.function_around(body.change.span)?))
    }

    fn place(&self, NodeId { file, node }: NodeId) -> Option<Origin> {
        let file = &self.files[file];
        Some((file.path.clone(), file.old.as_ref()?.tree.nodes[node].span))
    }
}

impl ChangedFile {
    fn of(
        path: &str,
        language: &'static dyn Language,
        is_for_tests: bool,
        old: Option<Vec<u8>>,
        new: Option<Vec<u8>>,
    ) -> Self {
        let read = |bytes: Option<Vec<u8>>| {
            let source = language.decode(path, &bytes?).ok()?;
            let tree = language.syntax_tree(&source)?;
            let bound = undo::bound_names(&source, &tree);
            Some(Version {
                source,
                tree,
                bound,
                words: OnceLock::new(),
            })
        };
        let (old, new) = (read(old), read(new));
        let both = old.as_ref().zip(new.as_ref());
        Self {
            path: path.to_owned(),
            language,
            is_for_tests,
            added: both.map_or_else(LineSet::all, |(old, new)| {
                scope::changed_lines(&old.source.text, &new.source.text)
            }),
            matches: Vec::new(),
            old,
            new,
        }
    }

    /// `tree` is of either version.
    fn is_test(&self, tree: &SyntaxTree, node: usize) -> bool {
        self.is_for_tests || tree.is_test(node)
    }
}

impl Version {
    fn words_of_imports_and_all(&self) -> &[HashSet<String>; 2] {
        self.words.get_or_init(|| {
            let imports = self
                .tree
                .nodes
                .iter()
                .filter(|it| it.kind == NodeKind::Import);
            let imported = imports.flat_map(|it| words(self.source.slice(it.span)));
            [
                imported.map(str::to_owned).collect(),
                words(&self.source.text).map(str::to_owned).collect(),
            ]
        })
    }

    fn text(&self, node: usize) -> &str {
        self.source.slice(self.tree.nodes[node].span)
    }
}

pub fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(separates_words).filter(|it| !it.is_empty())
}
