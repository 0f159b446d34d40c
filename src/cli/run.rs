//! `fang run` and `fang list`.

use super::args::RunArgs;
use super::progress::Progress;
use super::publish::{Publisher, configure, exit_of};
use super::{Console, Exit};
use crate::engine;
use crate::model::{Error, Result};
use crate::sandbox::Stop;
use crate::settings::Format;

const NOTHING_TO_REPORT: &str = "interrupted before there was anything to report";

pub fn run(args: &RunArgs, console: &mut Console) -> Result<Exit> {
    let folders = args.project.folders()?;
    let (settings, presentation) = configure(&args.options(), &args.config, &folders, console)?;
    let stop = stop_on_signals()?;
    let mut publisher = Publisher::new(presentation, folders, *console)?;
    publisher.only_retested = true;
    let report = Progress::show(*console, publisher.presentation.verbosity, |emit| {
        engine::run(&settings, &stop, emit)
    });
    let exit = match report {
        Ok(mut report) => {
            // An interrupted retest would mark the run that it updates as interrupted for good.
            if report.retest.is_none() || stop.signal().is_none() {
                publisher.keep(&mut report);
            }
            // The complaint about an interrupted run would only repeat its exit code.
            publisher
                .result(&report)
                .and_then(|()| match stop.signal() {
                    Some(_) => Ok(Exit::Unmeasured),
                    None => exit_of(&report),
                })
        }
        // Left alone, an earlier run's files would pass for this one's.
        Err(Error::Stopped) if stop.signal().is_some() => publisher
            .result(&engine::interrupted(&settings))
            .and(Err(Error::Stopped)),
        Err(error) => Err(error),
    };
    unless_interrupted(exit, &stop, *console)
}

pub fn list(args: &RunArgs, console: &mut Console) -> Result<Exit> {
    let folders = args.project.folders()?;
    let (settings, mut presentation) = configure(&args.options(), &args.config, &folders, console)?;
    // A plan must not replace the badge or the comment of a run.
    presentation
        .files
        .retain(|file| !file.from_config || file.format == Format::Json);
    let stop = stop_on_signals()?;
    let publisher = Publisher::new(presentation, folders, *console)?;
    let report = Progress::show(*console, publisher.presentation.verbosity, |emit| {
        engine::list(&settings, &stop, emit)
    });
    let published = report.and_then(|report| publisher.plan(&report));
    unless_interrupted(published.map(|()| Exit::Success), &stop, *console)
}

pub fn stop_on_signals() -> Result<Stop> {
    Stop::on_signals().map_err(|error| {
        Error::new(
            format!("cannot listen for interrupts: {error}"),
            "Run fang where it may install signal handlers.",
        )
    })
}

pub fn unless_interrupted(exit: Result<Exit>, stop: &Stop, console: Console) -> Result<Exit> {
    let Some(signal) = stop.signal() else {
        return exit;
    };
    match exit {
        Ok(_) => {}
        Err(Error::Stopped) => console.note(NOTHING_TO_REPORT),
        Err(error) => console.error(&error),
    }
    Ok(Exit::Interrupted { signal })
}
