//! `fang doctor`.

use super::args::DoctorArgs;
use super::run::stop_on_signals;
use super::{Console, Exit};
use crate::engine;
use crate::model::{Health, Result};
use crate::report::{json, terminal};
use crate::secrets::Secrets;
use crate::settings::{self, Format, Options};

pub fn doctor(args: &DoctorArgs, console: &mut Console) -> Result<Exit> {
    (console.no_color, console.ascii) = (args.display.no_color, args.display.ascii);
    let folders = args.project.folders()?;
    let flags = Options {
        runner: args.runner.clone(),
        display: args.display.clone(),
        ..Options::default()
    };
    let (config_check, settings, presentation) =
        settings::diagnose(&flags, args.config.load(&folders), &folders)?;
    (console.no_color, console.ascii) = (presentation.no_color, presentation.ascii);

    let stop = stop_on_signals()?;
    let mut diagnosis = engine::doctor(&settings, &stop);
    diagnosis.checks.insert(0, config_check);
    Secrets::new(&settings).mask_diagnosis(&mut diagnosis);
    if let Some(signal) = stop.signal() {
        return Ok(Exit::Interrupted { signal });
    }
    console.print(&if presentation.stdout == Some(Format::Json) {
        json::document(&diagnosis)?
    } else {
        terminal::checks(&diagnosis, console.stdout_theme())
    })?;
    let is_broken = diagnosis
        .checks
        .iter()
        .any(|check| check.health == Health::Broken);
    Ok(if is_broken {
        Exit::Unmeasured
    } else {
        Exit::Success
    })
}
