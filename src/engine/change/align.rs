//! Finds the parts of a definition that differ from its earlier version.

use std::collections::{HashMap, HashSet, VecDeque};

use super::{Match, NodeId, State};
use crate::model::{NodeKind, SyntaxNode, SyntaxTree};

/// A statement of at most so many tokens changes as a whole.
const SHORT_STATEMENT: usize = 7;
/// Two nodes are versions of each other if they share this part of their leaves.
const LEAST_LIKENESS: f64 = 0.5;
/// A leaf that more siblings have says nothing of which is which.
const MOST_HOLDERS: usize = 8;

pub struct Aligner<'a> {
    pub old: &'a SyntaxTree,
    pub new: &'a SyntaxTree,
    pub old_file: usize,
    /// For each node of `new`.
    pub matches: &'a mut [Match],
}

impl Aligner<'_> {
    /// Says whether the two differ outside their blocks.
    pub fn align(&mut self, old: usize, new: usize) -> bool {
        let (before, after) = (&self.old.nodes[old], &self.new.nodes[new]);
        if before.digest == after.digest {
            self.set_same(old, new);
            return false;
        }
        if after.kind == NodeKind::Part {
            if let Some(inner) = find(self.new, new, before.digest) {
                self.set_same(old, inner);
                let wrappers = self
                    .new
                    .ancestors(inner)
                    .skip(1)
                    .take_while(|&it| it >= new);
                wrappers.for_each(|it| self.matches[it].state = State::Edited);
                return true;
            }
            if let Some(inner) = find(self.old, old, after.digest) {
                self.set_same(inner, new);
                self.matches[new].state = State::Edited;
                return true;
            }
        }
        // With the same children, a token has changed its place among them, as in `a[1:]`.
        let inner = |tree: &SyntaxTree, node: &SyntaxNode| {
            Vec::from_iter(node.children.iter().map(|&it| tree.nodes[it].digest))
        };
        let is_edited =
            before.label != after.label || inner(self.old, before) == inner(self.new, after);
        self.set(
            old,
            new,
            if is_edited {
                State::Edited
            } else {
                State::Around
            },
        );
        let differs = self.align_children(&before.children, &after.children) || is_edited;
        if differs && after.kind == NodeKind::Statement && after.size <= SHORT_STATEMENT {
            for part in own_parts(self.new, new) {
                if self.matches[part].state == State::Same {
                    self.matches[part].state = State::Edited;
                }
            }
        }
        differs && !after.is_block()
    }

    fn align_children(&mut self, old: &[usize], new: &[usize]) -> bool {
        let partners = self.pair(old, new);
        let is_reordered = self.reordered(&partners, new);
        let parts = |tree: &SyntaxTree, nodes: &[usize]| {
            nodes
                .iter()
                .filter(|&&it| !tree.nodes[it].is_block())
                .count()
        };
        let mut differs = parts(self.old, old) != parts(self.new, new);
        for ((&node, partner), is_reordered) in new.iter().zip(partners).zip(is_reordered) {
            differs |= match partner.map(|it| old[it]) {
                Some(origin) if !is_reordered => self.align(origin, node),
                origin => {
                    origin.inspect(|&it| self.set(it, node, State::New));
                    !self.new.nodes[node].is_block()
                }
            };
        }
        differs
    }

    /// For each new sibling, the position of its old one.
    fn pair(&self, old: &[usize], new: &[usize]) -> Vec<Option<usize>> {
        let (before, after) = (
            |at: usize| &self.old.nodes[old[at]],
            |at: usize| &self.new.nodes[new[at]],
        );
        let mut partners = vec![None; new.len()];
        // Equal ends go first, so that twins keep their order.
        let ends = (0..old.len()).rev().zip((0..new.len()).rev());
        let end = (ends.take_while(|&(a, b)| before(a).digest == after(b).digest))
            .map(|(a, b)| partners[b] = Some(a))
            .count();
        let mut free = HashMap::<_, VecDeque<_>>::new();
        (0..old.len() - end)
            .for_each(|at| free.entry(before(at).digest).or_default().push_back(at));
        for (at, partner) in partners.iter_mut().enumerate().take(new.len() - end) {
            *partner = free
                .get_mut(&after(at).digest)
                .and_then(VecDeque::pop_front);
        }
        let mut rest = Vec::from_iter(free.into_values().flatten());
        rest.sort_unstable();
        let open = (0..new.len()).filter(|&at| partners[at].is_none());
        let (blocks, open): (Vec<_>, Vec<_>) = open.partition(|&at| after(at).is_block());
        for at in blocks {
            let same_role = rest
                .iter()
                .position(|&it| before(it).kind == after(at).kind);
            partners[at] = same_role.map(|it| rest.remove(it));
        }
        rest.retain(|&at| !before(at).is_block());
        match (&rest[..], &open[..]) {
            ([], _) | (_, []) => {}
            (&[a], &[b]) if after(b).kind == NodeKind::Part => partners[b] = Some(a),
            _ => {
                let old = Vec::from_iter(rest.iter().map(|&at| leaves(self.old, old[at])));
                let new = open.iter().map(|&at| leaves(self.new, new[at]));
                for (&at, likest) in open.iter().zip(likest(&old, new)) {
                    partners[at] = likest.map(|it| rest[it]);
                }
            }
        }
        partners
    }

    /// Of two siblings that have swapped places, both count, since a diff may show either as moved.
    fn reordered(&self, partners: &[Option<usize>], new: &[usize]) -> Vec<bool> {
        let has_order = |at: &usize| self.new.nodes[new[*at]].kind != NodeKind::Import;
        let pairs = (0..new.len()).filter(has_order);
        let pairs = Vec::from_iter(pairs.filter_map(|at| Some((at, partners[at]?))));
        let (mut is_reordered, mut highest, mut lowest) = (vec![false; new.len()], 0, usize::MAX);
        for &(at, old) in &pairs {
            is_reordered[at] |= old < highest;
            highest = highest.max(old);
        }
        for &(at, old) in pairs.iter().rev() {
            is_reordered[at] |= old > lowest;
            lowest = lowest.min(old);
        }
        is_reordered
    }

    fn set_same(&mut self, old: usize, new: usize) {
        self.set(old, new, State::Same);
        let (before, after) = (&self.old.nodes[old], &self.new.nodes[new]);
        for (&old, &new) in before.children.iter().zip(&after.children) {
            self.set_same(old, new);
        }
    }

    fn set(&mut self, old: usize, new: usize, state: State) {
        let origin = Some(NodeId {
            file: self.old_file,
            node: old,
        });
        self.matches[new] = Match { state, origin };
    }
}

/// The node and those below it, outside blocks: code in a block runs under another condition.
fn own_parts(tree: &SyntaxTree, node: usize) -> impl Iterator<Item = usize> {
    below(tree, node, |it| !tree.nodes[it].is_block())
}

fn below(
    tree: &SyntaxTree,
    node: usize,
    enters: impl Fn(usize) -> bool,
) -> impl Iterator<Item = usize> {
    let mut pending = vec![node];
    std::iter::from_fn(move || {
        let next = pending.pop()?;
        pending.extend(
            tree.nodes[next]
                .children
                .iter()
                .rev()
                .filter(|&&it| enters(it)),
        );
        Some(next)
    })
}

fn find(tree: &SyntaxTree, node: usize, digest: u64) -> Option<usize> {
    own_parts(tree, node).find(|&it| tree.nodes[it].digest == digest)
}

fn leaves(tree: &SyntaxTree, node: usize) -> HashSet<u64> {
    let nodes = below(tree, node, |_| true).map(|it| &tree.nodes[it]);
    nodes
        .filter(|it| it.children.is_empty())
        .map(|it| it.digest)
        .collect()
}

fn likeness(a: &HashSet<u64>, b: &HashSet<u64>) -> f64 {
    2.0 * a.intersection(b).count() as f64 / (a.len() + b.len()) as f64
}

pub fn is_alike(old: (&SyntaxTree, usize), new: (&SyntaxTree, usize)) -> bool {
    likeness(&leaves(old.0, old.1), &leaves(new.0, new.1)) >= LEAST_LIKENESS
}

/// For each of `new` in turn, the most similar of `old` that is still free.
fn likest(old: &[HashSet<u64>], new: impl Iterator<Item = HashSet<u64>>) -> Vec<Option<usize>> {
    let mut holders = HashMap::<_, Vec<_>>::new();
    for (position, leaves) in old.iter().enumerate() {
        (leaves.iter()).for_each(|it| holders.entry(*it).or_default().push(position));
    }
    holders.retain(|_, it| it.len() <= MOST_HOLDERS);
    let mut is_taken = vec![false; old.len()];
    let choose = |leaves: HashSet<u64>| {
        let near = leaves.iter().filter_map(|it| holders.get(it)).flatten();
        let near = HashSet::<_>::from_iter(near.filter(|&&it| !is_taken[it]));
        let scored = near
            .into_iter()
            .map(|&it| (likeness(&old[it], &leaves), it));
        let best = scored.max_by(|a, b| a.0.total_cmp(&b.0).then(b.1.cmp(&a.1)));
        let (_, position) = best.filter(|it| it.0 >= LEAST_LIKENESS)?;
        is_taken[position] = true;
        Some(position)
    };
    new.map(choose).collect()
}
