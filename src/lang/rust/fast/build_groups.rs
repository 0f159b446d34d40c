//! Decides which mutated packages can share a build. Cargo gives each crate the features that any
//! package of a build asks for, which would test another program than a package's own command does.

use std::collections::{BTreeMap, BTreeSet};

use crate::lang::rust::build::BuildDir;
use crate::lang::rust::discover::Workspace;
use crate::model::Result;
use crate::runner::Context;
use crate::sandbox::Running;

/// For each crate, its features. One that is built for the host too may have two lists.
type Features = BTreeMap<String, BTreeSet<String>>;

/// Members share a group if their own builds agree on every crate that both have.
pub fn of(
    members: BTreeSet<usize>,
    workspace: &Workspace,
    build_dir: &BuildDir,
    context: &Context,
) -> Result<Vec<BTreeSet<usize>>> {
    let mut by_args = BTreeMap::<_, BTreeSet<_>>::new();
    for member in members {
        let args = workspace.choice_of_crates(&workspace.testers_of(member), context.settings);
        by_args.entry(args).or_default().insert(member);
    }
    if by_args.len() < 2 {
        return Ok(by_args.into_values().collect());
    }
    let _trust = build_dir.confinement.trust(Running::OnlyBuild);
    let mut resolved = Vec::new();
    for (args, members) in by_args {
        let tree = build_dir.cargo(["tree", "--prefix=none", "--format={p}|{f}"]);
        let finished = tree.args(args).keep_all_stdout().run(None, &context.stop)?;
        let features = || read(&String::from_utf8_lossy(&finished.stdout));
        resolved.push((members, finished.succeeded().then(features)));
    }
    Ok(group(resolved))
}

fn read(tree: &str) -> Features {
    let mut features = Features::new();
    for (name, list) in tree.lines().filter_map(|it| it.rsplit_once('|')) {
        let list = list.trim_end_matches("(*)").trim().to_owned();
        features.entry(name.to_owned()).or_default().insert(list);
    }
    features
}

/// Members whose features are unknown stay apart.
fn group(resolved: Vec<(BTreeSet<usize>, Option<Features>)>) -> Vec<BTreeSet<usize>> {
    let mut groups: Vec<(BTreeSet<usize>, Option<Features>)> = Vec::new();
    for (members, features) in resolved {
        let agrees = |others: &Option<Features>| {
            features
                .as_ref()
                .zip(others.as_ref())
                .is_some_and(|(ours, theirs)| {
                    (ours.iter()).all(|(name, list)| theirs.get(name).is_none_or(|it| it == list))
                })
        };
        match groups.iter_mut().find(|(_, others)| agrees(others)) {
            Some((group, Some(known))) => {
                group.extend(members);
                known.extend(features.into_iter().flatten());
            }
            _ => groups.push((members, features)),
        }
    }
    groups.into_iter().map(|(members, _)| members).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_members_that_agree_on_their_common_crates_share_a_build() {
        let trees = [
            Some("a v1|\nserde v1|std"),
            Some("b v1|\nserde v1|derive,std"),
            Some("c v1|\nlog v1|\nserde v1|std (*)"),
            Some("d v1|\nlog v1|kv"),
            None,
        ];
        let resolved = (0..)
            .zip(trees)
            .map(|(at, it)| (BTreeSet::from([at]), it.map(read)));
        let groups = group(resolved.collect()).into_iter().map(Vec::from_iter);
        assert_eq!(Vec::from_iter(groups), [vec![0, 2], vec![1, 3], vec![4]]);
    }
}
