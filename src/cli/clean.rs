//! `fang clean`.

use super::args::ProjectArgs;
use super::{Console, Exit};
use crate::model::Result;
use crate::sandbox::{self, Scratch};
use crate::store::Cache;

pub fn clean(args: &ProjectArgs, console: &Console) -> Result<Exit> {
    let project = args.folders()?.project;
    Cache::clear(&project)?;
    // Making a scratch folder sweeps those that a crash left behind.
    drop(Scratch::create(&project));
    let cleaned = sandbox::clean(&project)?;
    for folder in &cleaned.busy {
        console.note(&format!(
            "A run is using {}, so it stays.",
            folder.display()
        ));
    }
    if let Some(folder) = &cleaned.enclosing {
        let folder = folder.display();
        console.note(&format!("The builds of the workspace around this project stay; `fang clean {folder}` removes them."));
    }
    let mut text = String::new();
    for folder in &cleaned.removed {
        let folder = console.stdout_theme().escape(&folder.to_string_lossy());
        text += &format!("Removed {folder}\n");
    }
    console.print(&(text + "The cache is empty. Reports and the history stay in .fang/.\n"))?;
    Ok(Exit::Success)
}
