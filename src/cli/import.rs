//! `fang import`.

use super::args::{self, ImportArgs};
use super::publish::{Publisher, configure, exit_of};
use super::render::repeat_notices;
use super::run::{stop_on_signals, unless_interrupted};
use super::{Console, Exit};
use crate::engine;
use crate::model::Result;

pub fn import(args: &ImportArgs, console: &mut Console) -> Result<Exit> {
    let folders = args::folders(args.project.as_deref())?;
    let (settings, presentation) =
        configure(&args.options(), &args.rendering.config, &folders, console)?;
    let stop = stop_on_signals()?;
    let publisher = Publisher::new(presentation, folders, *console)?;
    let report = engine::import(&args.files, args.tool.as_deref(), &settings, &stop);
    let exit = report.and_then(|mut report| {
        repeat_notices(&report, *console);
        publisher.keep(&mut report);
        publisher.result(&report)?;
        exit_of(&report)
    });
    unless_interrupted(exit, &stop, *console)
}
