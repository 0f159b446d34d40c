//! `fang clean`.

use super::args::CleanArgs;
use super::{Console, Exit};
use crate::model::Result;
use crate::sandbox::{self, Scratch};
use crate::settings::{self, Config, Options};
use crate::store::Cache;

pub fn clean(args: &CleanArgs, console: &Console) -> Result<Exit> {
    let folders = args.project.folders()?;
    let mut flags = Options::default();
    flags.disk.work_dir.clone_from(&args.work_dir);
    // A broken config must not stand in the way of cleaning up.
    let resolved = Config::load(&folders, None)
        .and_then(|config| settings::resolve(&flags, &config, &folders))
        .or_else(|_| settings::resolve(&flags, &Config::default(), &folders));
    let (project, work_dir) = (folders.project.clone(), resolved?.0.disk.work_dir);
    Cache::clear(&project)?;
    // Making a scratch folder sweeps those that a crash left behind.
    drop(Scratch::create(&project, work_dir.as_deref()));
    let cleaned = sandbox::clean(&project, work_dir.as_deref())?;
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
