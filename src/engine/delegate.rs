//! Runs other tools on the files that `--tool` gives them.

use super::measure::Services;
use crate::lang::Context;
use crate::model::{Error, Report, Result, SkipKind, Skipped};
use crate::scope::Scope;
use crate::tools::{self, ToolInvocation};

/// Takes the tools' files out of the scope. A retest is of fang's own mutants.
pub fn errands(scope: &mut Scope, context: &Context) -> Result<Vec<ToolInvocation>> {
    let settings = context.settings;
    let Some(choice) = settings
        .testing
        .tool
        .filter(|_| settings.scope.retest.is_none())
    else {
        return Ok(Vec::new());
    };
    if settings.amount.shard.is_some() {
        return Err(Error::new(
            "another tool's mutants cannot be split into shards",
            "Run the tool in a job of its own, and join all reports with `fang import`.",
        ));
    }
    tools::delegate(choice, scope, settings, &context.stop)
}

/// For `fang list`: only the tool knows its mutants.
pub fn unlisted(errands: &[ToolInvocation]) -> impl Iterator<Item = Skipped> {
    errands.iter().flat_map(|errand| {
        errand.paths().map(|path| Skipped {
            path: path.to_owned(),
            line: None,
            kind: SkipKind::Unsupported,
            reason: format!("{} will choose its mutants", errand.name()),
        })
    })
}

pub fn run(errands: &[ToolInvocation], scope: &Scope, context: &Context) -> Result<Vec<Report>> {
    let Some(first) = errands.first() else {
        return Ok(Vec::new());
    };
    let settings = context.settings;
    if settings.amount.sample.is_some() || !settings.mutation.operators.is_empty() {
        context.notice(format!(
            "--sample and --operators do not apply to {}.",
            first.name()
        ));
    }
    let _services = Services::start(settings, context)?;
    let run = |errand: &ToolInvocation| match errand.run(scope, context) {
        Err(Error::Stopped) if context.stop.signal().is_none() => Err(Error::new(
            format!("the budget ran out before {} finished", errand.name()),
            "Raise --budget, or narrow the scope; other tools give no partial results.",
        )),
        result => result,
    };
    errands.iter().map(run).collect()
}

/// `own` says what the run was, even if it has no mutant.
pub fn join(own: Report, parts: Vec<Report>) -> Result<Report> {
    if parts.is_empty() {
        return Ok(own);
    }
    let reason = own.reason.clone().filter(|_| own.counts.in_scope > 0);
    let mut whole = tools::combine([own].into_iter().chain(parts).collect())?;
    tools::ScopeFilter::default().apply(&mut whole)?;
    whole
        .skipped
        .sort_by(|a, b| (&a.path, a.line).cmp(&(&b.path, b.line)));
    if !whole.counts.is_incomplete {
        whole.reason = whole.reason.map(|general| reason.unwrap_or(general));
    }
    Ok(whole)
}
