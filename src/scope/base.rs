//! Finds the commit that a diff starts from, or says exactly why there is none.

use std::env;
use std::path::Path;

use super::git::Repository;
use crate::model::{Error, Result};

const USUAL_BRANCHES: [&str; 4] = ["main", "master", "trunk", "develop"];
const SHALLOW_IN_CI: &str = "With actions/checkout, set `fetch-depth: 0`; on a pull request's \
    merge commit, `fetch-depth: 2` and `--diff HEAD^1` also do.";

pub struct Base {
    /// The revision, as a person would write it.
    pub name: String,
    /// Its merge base with HEAD.
    pub commit: String,
}

/// What GitHub Actions says of the pull request that it runs for.
#[derive(Default)]
pub struct PullRequest {
    pub target_branch: Option<String>,
    /// The commit that merges it into that branch.
    pub merge_commit: Option<String>,
}

impl PullRequest {
    pub fn from_env() -> Self {
        Self::from_variables(|name| env::var(name).ok())
    }

    pub(super) fn from_variables(variable: impl Fn(&str) -> Option<String>) -> Self {
        let read = |name| variable(name).filter(|value| !value.is_empty());
        let is_merge = read("GITHUB_REF")
            .is_some_and(|name| name.starts_with("refs/pull/") && name.ends_with("/merge"));
        Self {
            target_branch: read("GITHUB_BASE_REF"),
            merge_commit: read("GITHUB_SHA").filter(|_| is_merge),
        }
    }
}

/// The repository, if it can say what changed in the project.
pub fn require<'a>(repository: Option<&'a Repository>, project: &Path) -> Result<&'a Repository> {
    let cause = match repository {
        None => "is not in a git repository".to_owned(),
        // Its diff would be empty for ever, and pass any gate.
        Some(found) if !found.owns_project() && found.ignores_project()? => {
            let top = found.work_tree().display();
            format!("is ignored by the git repository in {top}")
        }
        Some(found) => return Ok(found),
    };
    Err(Error::new(
        format!("{} {cause}, so there is no diff", project.display()),
        "Mutate the whole project with `--all`, or a part of it with `--paths PATH`.",
    ))
}

pub fn named(repository: &Repository, revision: &str) -> Result<Base> {
    let head = head(repository)?;
    let Some(commit) = repository.commit(revision)? else {
        return Err(unknown_revision(repository, revision)?);
    };
    match repository.merge_base(&commit, &head)? {
        Some(commit) => Ok(Base {
            name: revision.to_owned(),
            commit,
        }),
        None if repository.is_shallow()? => Err(Error::new(
            format!("this shallow clone does not reach the merge base of `{revision}` and HEAD"),
            format!("Run `git fetch --deepen=100`, or `git fetch --unshallow`. {SHALLOW_IN_CI}"),
        )),
        None => Err(Error::new(
            format!("`{revision}` and HEAD have unrelated histories, so they have no merge base"),
            "Name the branch that this one started from with `--diff REF`, or use `--all`.",
        )),
    }
}

pub fn default(repository: &Repository, pull_request: &PullRequest) -> Result<Base> {
    let head = head(repository)?;
    let Some(target) = &pull_request.target_branch else {
        return named(repository, &default_branch(repository)?);
    };
    // The first parent of the merge is the target branch, even where that was never fetched.
    if pull_request.merge_commit == Some(head)
        && let Some(commit) = repository.commit("HEAD^1")?
    {
        let name = target.clone();
        return Ok(Base { name, commit });
    }
    let remote = format!("origin/{target}");
    let is_only_local =
        repository.commit(&remote)?.is_none() && repository.commit(target)?.is_some();
    named(repository, if is_only_local { target } else { &remote })
}

fn head(repository: &Repository) -> Result<String> {
    repository.commit("HEAD")?.ok_or_else(|| {
        Error::new(
            "this branch has no commits yet, so there is nothing to compare with",
            "Use `--all`, or `git add` some files and use `--staged`.",
        )
    })
}

fn default_branch(repository: &Repository) -> Result<String> {
    let references = repository.references()?;
    let mut places = vec!["refs/remotes/origin/".to_owned()];
    for remote in repository.remotes()? {
        places.extend((remote != "origin").then(|| format!("refs/remotes/{remote}/")));
    }
    places.push("refs/heads/".to_owned());
    for place in places {
        let pointed_at = repository.symbolic_target(&format!("{place}HEAD"))?;
        let usual = USUAL_BRANCHES.iter().map(|name| format!("{place}{name}"));
        let mut names = pointed_at.into_iter().chain(usual);
        if let Some(full) = names.find(|name| references.contains(name)) {
            // A tag of the same name would win over the short spelling.
            let short = short_name(&full).to_owned();
            let is_plain = repository.commit(&short)? == repository.commit(&full)?;
            return Ok(if is_plain { short } else { full });
        }
    }
    let cause = "cannot tell the default branch: there is no origin/HEAD, main or master";
    Err(if repository.is_shallow()? {
        Error::new(
            format!("{cause} in this shallow clone"),
            format!(
                "Fetch it, as in `{}`. {SHALLOW_IN_CI}",
                fetch_command("origin", "main", true)
            ),
        )
    } else {
        Error::new(
            cause,
            "Name the base with `--diff REF`, record it with `git remote set-head origin --auto`, \
             or mutate everything with `--all`.",
        )
    })
}

fn unknown_revision(repository: &Repository, revision: &str) -> Result<Error> {
    if let Some((start, _)) = revision.split_once("..") {
        let start = quote(if start.is_empty() { "REF" } else { start });
        return Ok(Error::new(
            format!("`{revision}` is a range, and --diff takes one revision"),
            format!("Use `--diff {start}`, which compares its merge base with the working tree."),
        ));
    }
    let is_shallow = repository.is_shallow()?;
    let cause = if is_shallow {
        format!("the revision `{revision}` is not in this shallow clone")
    } else {
        format!("the revision `{revision}` names no commit in this repository")
    };
    let name = revision.split(['~', '^', '@', ':']).next().unwrap_or("");
    let is_hash = name.len() >= 7 && name.bytes().all(|byte| byte.is_ascii_hexdigit());
    let mut steps = Vec::new();
    if is_hash || name.is_empty() || repository.commit(name)?.is_some() {
        steps.push(match is_shallow {
            true => "Run `git fetch --deepen=100`, or `git fetch --unshallow`.".to_owned(),
            false => "See the commits that there are with `git log --oneline`.".to_owned(),
        });
    } else {
        let name = short_name(name);
        if let Some(near) = nearest(name, &repository.references()?) {
            steps.push(format!("Did you mean `--diff {}`?", quote(near)));
        }
        steps.push(how_to_find(name, &repository.remotes()?, is_shallow));
    }
    steps.extend(is_shallow.then(|| SHALLOW_IN_CI.to_owned()));
    Ok(Error::new(cause, steps.join(" ")))
}

fn how_to_find(name: &str, remotes: &[String], is_shallow: bool) -> String {
    let remotes = || remotes.iter().map(String::as_str);
    let spelled = remotes().find_map(|r| Some((r, name.strip_prefix(r)?.strip_prefix('/')?)));
    let usual = remotes().min_by_key(|remote| *remote != "origin");
    match spelled.or(usual.map(|remote| (remote, name))) {
        Some((remote, branch)) => format!(
            "If the branch is not fetched yet, run `{}` and use `--diff {}`.",
            fetch_command(remote, branch, is_shallow),
            quote(&format!("{remote}/{branch}")),
        ),
        None => "List the branches with `git branch --all`.".to_owned(),
    }
}

/// A clone of one branch records no other unless the command says where.
fn fetch_command(remote: &str, branch: &str, is_shallow: bool) -> String {
    let depth = if is_shallow { " --unshallow" } else { "" };
    let refspec = quote(&format!("{branch}:refs/remotes/{remote}/{branch}"));
    format!("git fetch{depth} {} {refspec}", quote(remote))
}

/// The same branch in another place, or else one that is spelled nearly the same.
fn nearest<'a>(name: &str, references: &'a [String]) -> Option<&'a str> {
    let branch = |name: &str| {
        name.split_once('/')
            .map_or(name, |(_, rest)| rest)
            .to_owned()
    };
    let is_usual = |name: &str| ["main", "master"].contains(&branch(name).as_str());
    let distance = |known: &str| {
        let typos =
            strsim::osa_distance(name, known).min(strsim::osa_distance(name, &branch(known)));
        if branch(name) == known || typos == 0 {
            Some(0)
        } else if typos <= (name.len() / 3).min(2) {
            Some(typos)
        } else {
            (is_usual(name) && is_usual(known)).then_some(3)
        }
    };
    let known = references.iter().map(|full| short_name(full));
    let ranked = known.filter_map(|known| Some((distance(known)?, known)));
    ranked.min().map(|(_, known)| known)
}

fn short_name(full: &str) -> &str {
    ["refs/heads/", "refs/remotes/", "refs/tags/"]
        .iter()
        .find_map(|prefix| full.strip_prefix(prefix))
        .unwrap_or(full)
}

/// A word for a command that the user may paste into a shell.
pub fn quote(word: &str) -> String {
    shlex::try_quote(word).map_or_else(|_| format!("{word:?}"), Into::into)
}
