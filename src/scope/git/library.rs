//! Answers from libgit2. After any error, the question goes to the `git` program.

use std::fs;
use std::path::{Path, PathBuf};

use git2::{
    Delta, DiffDelta, DiffFindOptions, DiffOptions, ErrorCode, FileMode, Index, ObjectType, Oid,
    Tree, TreeEntry,
};

use super::{Location, Stored, Target, Tracked, path_of};
use crate::model::LineSet;
use crate::scope::{Lines, hunks};

pub type Answer<T> = Result<T, git2::Error>;

/// A larger file is data, and counts whole without being read.
const LARGEST_COMPARED: u64 = 32 << 20;
const RENAME_LIMIT: usize = 10_000;

pub struct Library {
    git: git2::Repository,
    location: Location,
}

impl Library {
    pub fn open(location: &Location) -> Option<Self> {
        let git = git2::Repository::open(&location.work_tree).ok()?;
        if git.workdir()?.canonicalize().ok()? != location.work_tree {
            return None;
        }
        if let Some(index) = location.hook_index(git.path()) {
            git.set_index(&mut Index::open(&index).ok()?).ok()?;
        }
        let location = location.clone();
        Some(Self { git, location })
    }

    pub fn ignores_project(&self) -> Answer<bool> {
        self.git.is_path_ignored(&self.location.prefix)
    }

    pub fn is_shallow(&self) -> Answer<bool> {
        // libgit2's own answer is wrong in a linked worktree.
        let cuts = self.git.commondir().join("shallow").metadata();
        Ok(cuts.is_ok_and(|file| file.len() > 0))
    }

    pub fn references(&self) -> Answer<Vec<String>> {
        let mut names = Vec::new();
        for reference in self.git.references()? {
            names.extend(reference?.name().ok().map(str::to_owned));
        }
        names.sort();
        Ok(names)
    }

    pub fn remotes(&self) -> Answer<Vec<String>> {
        let remotes = self.git.remotes()?;
        let names = remotes.iter_bytes().map(String::from_utf8_lossy);
        Ok(names.map(Into::into).collect())
    }

    pub fn symbolic_target(&self, name: &str) -> Answer<Option<String>> {
        match if_found(self.git.find_reference(name))? {
            Some(reference) => Ok(reference.symbolic_target()?.map(str::to_owned)),
            None => Ok(None),
        }
    }

    pub fn commit(&self, revision: &str) -> Answer<String> {
        let commit = self.git.revparse_single(revision)?.peel_to_commit()?;
        Ok(commit.id().to_string())
    }

    pub fn merge_base(&self, one: &str, other: &str) -> Answer<Option<String>> {
        match self.git.merge_base(one.parse()?, other.parse()?) {
            // An object that cannot be read has the same code.
            Err(error) if error.class() != git2::ErrorClass::Merge => Err(error),
            base => Ok(if_found(base)?.map(|base| base.to_string())),
        }
    }

    pub fn tracked(&self) -> Answer<Vec<Tracked>> {
        let tracked = |entry: git2::IndexEntry| {
            let path = path_of(&entry.path).strip_prefix(&self.location.prefix);
            let is_submodule = entry.mode == u32::from(FileMode::Commit);
            Some(Tracked {
                path: path.ok()?.to_owned(),
                submodule_commit: is_submodule.then(|| entry.id.to_string()),
            })
        };
        Ok(self.git.index()?.iter().filter_map(tracked).collect())
    }

    pub fn unstaged(&self) -> Answer<Vec<PathBuf>> {
        self.check_complete()?;
        let mut options = DiffOptions::new();
        options
            .include_untracked(true)
            .recurse_untracked_dirs(true)
            .ignore_submodules(true);
        let diff = self.git.diff_index_to_workdir(None, Some(&mut options))?;
        let paths = diff.deltas().filter_map(|delta| delta.new_file().path());
        let inside = paths.flat_map(|path| path.strip_prefix(&self.location.prefix));
        Ok(inside.map(Path::to_owned).collect())
    }

    pub fn stored(&self, commit: &str) -> Answer<Vec<(PathBuf, Stored)>> {
        let (mut stored, mut pending) = (Vec::new(), vec![(PathBuf::new(), self.tree(commit)?)]);
        while let Some((folder, tree)) = pending.pop() {
            for entry in &tree {
                let (path, id) = (folder.join(path_of(entry.name_bytes())), entry.id());
                match entry.kind() {
                    Some(ObjectType::Tree) => pending.push((path, self.git.find_tree(id)?)),
                    _ => stored.push((path, Stored::new(entry.filemode(), id.to_string()))),
                }
            }
        }
        Ok(stored)
    }

    pub fn blob(&self, id: &str) -> Answer<Vec<u8>> {
        Ok(self.git.find_blob(id.parse()?)?.content().to_vec())
    }

    pub fn submodule_commit(&self, commit: &str, path: &Path) -> Answer<Option<String>> {
        let path = self.location.prefix.join(path);
        let entry = entry_of(&self.tree(commit)?, &path, ObjectType::Commit)?;
        Ok(entry.map(|id| id.to_string()))
    }

    pub fn changes(
        &self,
        base: Option<&str>,
        target: Target,
        is_wanted: &dyn Fn(&Path) -> bool,
    ) -> Answer<Lines> {
        self.check_complete()?;
        let base = base.map(|commit| self.tree(commit)).transpose()?;
        let mut options = DiffOptions::new();
        options
            .include_untracked(true)
            .recurse_untracked_dirs(true)
            .ignore_submodules(true);
        if self.location.prefix != Path::new("") {
            options
                .pathspec(&self.location.prefix)
                .disable_pathspec_match(true);
        }
        let (git, tree, options) = (&self.git, base.as_ref(), Some(&mut options));
        let mut diff = match target {
            Target::WorkingTree => git.diff_tree_to_workdir_with_index(tree, options)?,
            Target::Index => git.diff_tree_to_index(tree, None, options)?,
        };
        let mut renames = DiffFindOptions::new();
        renames
            .renames(true)
            .for_untracked(true)
            .rename_limit(RENAME_LIMIT);
        diff.find_similar(Some(&mut renames))?;
        let mut changed = Lines::new();
        for delta in diff.deltas() {
            if let Some(path) = delta.new_file().path()
                && let Ok(inside) = path.strip_prefix(&self.location.prefix)
                && is_wanted(inside)
                && let Some(lines) = self.changed_lines(&delta, path, tree, target)?
            {
                changed.insert(inside.to_owned(), lines);
            }
            if let Some(path) = delta.old_file().path()
                && matches!(delta.status(), Delta::Deleted | Delta::Renamed)
                && let Ok(inside) = path.strip_prefix(&self.location.prefix)
                && self
                    .location
                    .work_tree
                    .join(path)
                    .symlink_metadata()
                    .is_err()
            {
                changed.entry(inside.to_owned()).or_default();
            }
        }
        Ok(changed)
    }

    /// libgit2 takes the files that a sparse checkout leaves out for deleted, and so for the old
    /// names of new files. In a partial clone, it passes over renames whose blobs are missing.
    fn check_complete(&self) -> Answer<()> {
        let config = self.git.config()?;
        let mut switches =
            config.entries(Some(r"^(core\.sparsecheckout|remote\..*\.promisor)$"))?;
        while let Some(switch) = switches.next() {
            if config.get_bool(switch?.name()?)? {
                return Err(git2::Error::from_str("the checkout is incomplete"));
            }
        }
        Ok(())
    }

    /// Compares contents itself, since libgit2's patches leave out files with conflicts.
    fn changed_lines(
        &self,
        delta: &DiffDelta,
        path: &Path,
        base: Option<&Tree>,
        target: Target,
    ) -> Answer<Option<LineSet>> {
        let file = self.location.work_tree.join(path);
        let Ok(found) = file.symlink_metadata() else {
            return Ok(None);
        };
        let is_gone = match (target, delta.status()) {
            (Target::Index, Delta::Deleted | Delta::Conflicted) => true,
            // After `git rm --cached`, the file is still there.
            (Target::WorkingTree, Delta::Deleted) => self.git.is_path_ignored(path)?,
            _ => false,
        };
        if is_gone || found.is_dir() {
            return Ok(None);
        }
        let old = match base.zip(delta.old_file().path()) {
            Some((tree, old_path)) => entry_of(tree, old_path, ObjectType::Blob)?,
            None => None,
        };
        let is_new = old.is_none() && target == Target::WorkingTree;
        if is_new || !found.is_file() || found.len() > LARGEST_COMPARED {
            return Ok(Some(LineSet::all()));
        }
        // Whoever reads the file to mutate it reports that they cannot.
        let Ok(working) = fs::read(&file) else {
            return Ok(Some(LineSet::all()));
        };
        let old = old.map(|id| self.git.find_blob(id)).transpose()?;
        let old = old.as_ref().map_or(&[][..], git2::Blob::content);
        Ok(Some(match target {
            Target::WorkingTree => hunks::added(&hunks::between(old, &working)?),
            Target::Index => {
                let staged = self.git.find_blob(delta.new_file().id())?;
                let lines = hunks::added(&hunks::between(old, staged.content())?);
                hunks::carry(&lines, &hunks::between(staged.content(), &working)?)
            }
        }))
    }

    fn tree(&self, commit: &str) -> Answer<Tree<'_>> {
        self.git.find_commit(commit.parse()?)?.tree()
    }
}

fn entry_of(tree: &Tree, path: &Path, kind: ObjectType) -> Answer<Option<Oid>> {
    let entry = match tree.get_path(path) {
        // A tree that cannot be read has the same code.
        Err(error) if error.class() != git2::ErrorClass::Tree => return Err(error),
        entry => if_found(entry)?,
    };
    let entry = entry.filter(|entry| entry.kind() == Some(kind));
    Ok(entry.as_ref().map(TreeEntry::id))
}

fn if_found<T>(answer: Answer<T>) -> Answer<Option<T>> {
    match answer {
        Err(error) if error.code() == ErrorCode::NotFound => Ok(None),
        answer => answer.map(Some),
    }
}
