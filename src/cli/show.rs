//! `fang show` and `fang history`, which look at runs that are over.

use super::args::{self, HistoryArgs, ShowArgs};
use super::publish::configure;
use super::{Console, Exit};
use crate::model::Result;
use crate::report::{MutantDetail, json, terminal};
use crate::settings::{DisplayOptions, Folders, Format, Options};
use crate::{score, store};

pub fn show(args: &ShowArgs, console: &mut Console) -> Result<Exit> {
    let folders = args::folders(args.project.as_deref())?;
    let wants_json = restyle(&args.config, &args.display, &folders, console)?;
    let detail = MutantDetail::of(&store::kept_run(&folders.project, args.run)?, &args.id)?;
    console.print(&match wants_json {
        true => json::document(&detail)?,
        false => terminal::detail(&detail, console.stdout_theme()),
    })?;
    Ok(Exit::Success)
}

pub fn history(args: &HistoryArgs, console: &mut Console) -> Result<Exit> {
    let folders = args.project.folders()?;
    let wants_json = restyle(&args.config, &args.display, &folders, console)?;
    let kept = store::history(&folders.project)?;
    let advice = score::history::standing(&kept).map(|standing| standing.advice);
    let runs = Vec::from_iter(kept.into_iter().map(|run| run.summary));
    console.print(&match wants_json {
        true => json::history(&runs, advice.as_ref())?,
        false => terminal::history(&runs, advice.as_ref(), console.stdout_theme()),
    })?;
    Ok(Exit::Success)
}

/// Says whether JSON is wanted.
fn restyle(
    config: &args::ConfigArgs,
    display: &DisplayOptions,
    folders: &Folders,
    console: &mut Console,
) -> Result<bool> {
    let flags = Options {
        display: display.clone(),
        ..Options::default()
    };
    let (_, presentation) = configure(&flags, config, folders, console)?;
    Ok(presentation.stdout == Some(Format::Json))
}
