//! `fang accept`.

use super::args::{self, AcceptArgs};
use super::publish::configure;
use super::run::{stop_on_signals, unless_interrupted};
use super::{Console, Exit};
use crate::model::{Acceptance, Result};
use crate::sandbox::Stop;
use crate::settings::{ACCEPTED_FILE, Amount, Options, ScopeSettings, Settings};
use crate::{engine, store};

pub fn accept(args: &AcceptArgs, console: &mut Console) -> Result<Exit> {
    let folders = args::folders(args.project.as_deref())?;
    let project = &folders.project;
    let Some(reason) = &args.reason else {
        let (settings, _) = configure(&Options::default(), &args.config, &folders, console)?;
        let stop = stop_on_signals()?;
        return unless_interrupted(prune(settings, &stop, *console), &stop, *console);
    };
    let report = store::last_run(project)?;
    let entries = args
        .ids
        .iter()
        .map(|id| Acceptance::of(&report, id, reason));
    let entries = entries.collect::<Result<Vec<_>>>()?;
    store::update_accepted(project, |old| [entries.clone(), old].concat())?;
    let closing =
        format!("Commit {ACCEPTED_FILE}. Later runs report these as ignored, outside the score.");
    print(*console, "Accepted", &entries, &closing)
}

/// Looks at every file that has an entry, whatever the config's scope.
fn prune(mut settings: Settings, stop: &Stop, console: Console) -> Result<Exit> {
    let entries = store::accepted(&settings.project)?;
    let paths = entries.iter().map(|entry| entry.anchor.path.clone());
    let mut paths: Vec<_> = paths
        .filter(|path| settings.project.join(path).is_file())
        .collect();
    paths.dedup();
    let stale = if paths.is_empty() {
        entries
    } else {
        settings.scope = ScopeSettings {
            paths,
            ..ScopeSettings::default()
        };
        settings.amount = Amount {
            sample: Some(1),
            ..Amount::default()
        };
        engine::list(&settings, stop, &|_| {})?.stale_acceptances
    };
    if stale.is_empty() {
        return print(console, "", &[], "No entry is stale.");
    }
    let is_kept = |entry: &Acceptance| stale.iter().all(|stale| stale.anchor != entry.anchor);
    store::update_accepted(&settings.project, |old| {
        old.into_iter().filter(is_kept).collect()
    })?;
    print(
        console,
        "Removed",
        &stale,
        &format!("Commit {ACCEPTED_FILE}."),
    )
}

fn print(console: Console, verb: &str, entries: &[Acceptance], closing: &str) -> Result<Exit> {
    let line = |Acceptance { anchor, .. }: &Acceptance| {
        let (old, new) = (&anchor.original, &anchor.replacement);
        let line = format!(
            "{verb} `{old}` -> `{new}` in `{}` of {}",
            anchor.statement, anchor.path
        );
        console.stdout_theme().escape(&line) + "\n"
    };
    console.print(&format!(
        "{}{closing}\n",
        String::from_iter(entries.iter().map(line))
    ))?;
    Ok(Exit::Success)
}
