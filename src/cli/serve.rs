//! `fang mcp`.

use super::Exit;
use super::args::McpArgs;
use super::run::stop_on_signals;
use crate::mcp::{self, Project};
use crate::model::Result;
use crate::settings::Folders;

pub fn mcp(args: &McpArgs) -> Result<Exit> {
    let (folders, config) = (args.project.folders()?, args.config.clone());
    let project = Project {
        folders: Folders::new(&folders.project, &folders.project)?,
        config: Box::new(move || config.load(&folders)),
    };
    let signals = stop_on_signals()?;
    mcp::serve(project, &signals)?;
    let signal = signals.signal();
    Ok(signal.map_or(Exit::Success, |signal| Exit::Interrupted { signal }))
}
