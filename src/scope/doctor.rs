//! Says whether diffs will work here. Nothing is worse than a warning, since `--all` needs no git.

use super::base::{self, PullRequest};
use super::git::Repository;
use crate::model::{Check, Error, Health, Result};
use crate::sandbox::Stop;
use crate::settings::Settings;

pub fn diagnose(settings: &Settings, stop: &Stop) -> Vec<Check> {
    let repository = Repository::around(&settings.project, stop);
    diagnose_in(settings, repository.as_ref(), &PullRequest::from_env())
}

pub(super) fn diagnose_in(
    settings: &Settings,
    repository: Option<&Repository>,
    pull_request: &PullRequest,
) -> Vec<Check> {
    let readable = base::require(repository, &settings.project)
        .and_then(|repository| Ok((repository, repository.is_shallow()?)));
    let (repository, is_shallow) = match readable {
        Ok(readable) => readable,
        Err(error) => return vec![check("git", Err(error))],
    };
    let place = format!("repository in {}", repository.work_tree().display());
    let base = base::default(repository, pull_request)
        .map(|base| format!("{}, with merge base {:.10}", base.name, base.commit));
    let mut checks = vec![check("git", Ok(place)), check("default branch", base)];
    if is_shallow {
        let shallow = Error::new(
            "this is a shallow clone, so --diff may not reach a merge base",
            "Run `git fetch --unshallow`. With actions/checkout, set `fetch-depth: 0`.",
        );
        checks.push(check("history", Err(shallow)));
    }
    checks
}

fn check(subject: &str, outcome: Result<String>) -> Check {
    match outcome {
        Ok(detail) => Check::ok(subject, detail),
        Err(error) => Check::failed(subject, Health::Warning, &error),
    }
}
