//! Finds the old definition that each new one comes from, in any file of the change.

use std::collections::{HashMap, HashSet, VecDeque};

use super::align::{Aligner, is_alike};
use super::{ChangedFile, Match, NodeId, State, Version};
use crate::model::{SyntaxNode, SyntaxTree};

/// A file, or a definition directly in a file, class or module.
struct Member<'a> {
    id: NodeId,
    tree: &'a SyntaxTree,
    node: &'a SyntaxNode,
    full_name: String,
    /// Members pair up only within one of these: the language, test code or not, function or
    /// not, and the class. In another class the same code answers other calls.
    sort: (&'static str, bool, bool, &'a str),
}

/// What two members must share: their file, a name and their digest, each if it is `Some`.
type Key<'a> = (Option<usize>, Option<&'a str>, Option<u64>);
type Pass = for<'a> fn(&'a Member) -> Option<Key<'a>>;

/// The surest first. An old member pairs up once, so a copy is new code.
const PASSES: [Pass; 6] = [
    // Untouched.
    |it| Some((Some(it.id.file), Some(&it.full_name), Some(it.node.digest))),
    // Moved to another file, perhaps with a wrapper left behind.
    |it| (it.id.node > 0).then_some((None, Some(&it.full_name), Some(it.node.digest))),
    // Edited.
    |it| Some((Some(it.id.file), Some(&it.full_name), None)),
    // Moved to another module.
    |it| (it.id.node > 0).then_some((None, Some(it.node.name()), Some(it.node.digest))),
    // Renamed.
    |it| (it.id.node > 0).then_some((None, None, Some(it.node.digest))),
    // Moved and edited.
    |it| (!it.node.name().is_empty()).then_some((None, Some(it.node.name()), None)),
];

/// For each file, one for each node of its new version.
pub fn match_all(files: &[ChangedFile]) -> Vec<Vec<Match>> {
    let count = |file: &ChangedFile| file.new.as_ref().map_or(0, |it| it.tree.nodes.len());
    let mut matches = Vec::from_iter(files.iter().map(|it| vec![Match::default(); count(it)]));
    let (old, new) = (members(files, |it| &it.old), members(files, |it| &it.new));
    let (mut is_taken, mut open) = (vec![false; old.len()], Vec::from_iter(&new));
    for key_of in PASSES {
        let mut free = HashMap::<_, VecDeque<_>>::new();
        for (position, it) in old.iter().enumerate().filter(|it| !is_taken[it.0]) {
            let queue = key_of(it).map(|key| free.entry((it.sort, key)).or_default());
            queue.into_iter().for_each(|it| it.push_back(position));
        }
        open.retain(|it| {
            let mut take = || {
                let key @ (file, _, digest) = key_of(it)?;
                // A name alone may be a coincidence.
                let fits = |position: &mut usize| {
                    let other = &old[*position];
                    file.is_some()
                        || digest.is_some()
                        || is_alike((other.tree, other.id.node), (it.tree, it.id.node))
                };
                free.get_mut(&(it.sort, key))?.pop_front_if(fits)
            };
            let Some(position) = take() else {
                return true;
            };
            is_taken[position] = true;
            aligner(&old[position], it, &mut matches).align(old[position].id.node, it.id.node);
            false
        });
    }
    match_moved_statements(&old, &new, &mut matches);
    matches
}

fn members(files: &[ChangedFile], side: fn(&ChangedFile) -> &Option<Version>) -> Vec<Member<'_>> {
    let mut members = Vec::new();
    for (position, file) in files.iter().enumerate() {
        let Some(Version { tree, .. }) = side(file) else {
            continue;
        };
        let nodes = tree.nodes.iter().enumerate().filter(|it| it.1.is_member);
        members.extend(nodes.map(|(at, node)| Member {
            id: NodeId {
                file: position,
                node: at,
            },
            tree,
            node,
            full_name: tree.full_name(at),
            sort: (
                file.language.name(),
                file.is_test(tree, at),
                node.is_function(),
                class_of(tree, node),
            ),
        }));
    }
    members
}

fn class_of<'a>(tree: &'a SyntaxTree, node: &SyntaxNode) -> &'a str {
    let parent = tree.nodes[node.parent].definition();
    parent.filter(|it| it.is_class).map_or("", |it| &it.name)
}

fn aligner<'a>(old: &Member<'a>, new: &Member<'a>, matches: &'a mut [Vec<Match>]) -> Aligner<'a> {
    Aligner {
        old: old.tree,
        new: new.tree,
        old_file: old.id.file,
        matches: &mut matches[new.id.file],
    }
}

/// Those that have left the top level of one file for that of another.
fn match_moved_statements(old: &[Member], new: &[Member], matches: &mut [Vec<Match>]) {
    let used = HashSet::<_>::from_iter(matches.iter().flatten().filter_map(|it| it.origin));
    let mut free = HashMap::<_, Vec<_>>::new();
    for file in old.iter().filter(|it| it.id.node == 0) {
        let children = file.node.children.iter();
        for &node in children.filter(|&&node| !used.contains(&NodeId { node, ..file.id })) {
            let key = (file.sort, file.tree.nodes[node].digest);
            free.entry(key).or_default().push((file, node));
        }
    }
    for file in new.iter().filter(|it| it.id.node == 0) {
        for &node in &file.node.children {
            let found = matches[file.id.file][node];
            if let (State::New, None) = (found.state, found.origin)
                && let Some(all) = free.get_mut(&(file.sort, file.tree.nodes[node].digest))
                && let Some((from, origin)) = all.pop()
            {
                aligner(from, file, matches).align(origin, node);
            }
        }
    }
}
