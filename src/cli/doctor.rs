//! `fang doctor`.

use super::args::DoctorArgs;
use super::run::stop_on_signals;
use super::{Console, Exit};
use crate::engine;
use crate::model::{Check, Health, Result};
use crate::report::{json, terminal};
use crate::settings::{self, CONFIG_FILE, Config, Format, Options};

pub fn doctor(args: &DoctorArgs, console: &mut Console) -> Result<Exit> {
    (console.no_color, console.ascii) = (args.display.no_color, args.display.ascii);
    let folders = args.project.folders()?;
    let flags = Options {
        runner: args.runner.clone(),
        display: args.display.clone(),
        ..Options::default()
    };
    // A bad flag is an error. A bad config is a finding, and the other checks go on without it.
    let unconfigured = settings::resolve(&flags, &Config::default(), &folders)?;
    let configured = Config::load(&folders, args.config.as_deref()).and_then(|config| {
        Ok((
            describe(&config),
            settings::resolve(&flags, &config, &folders)?,
        ))
    });
    let (config_check, (settings, presentation)) = match configured {
        Ok((detail, resolved)) => (Check::ok("config", detail), resolved),
        Err(error) => (
            Check::failed("config", Health::Broken, &error),
            unconfigured,
        ),
    };
    (console.no_color, console.ascii) = (presentation.no_color, presentation.ascii);

    let stop = stop_on_signals()?;
    let mut checks = vec![config_check];
    checks.extend(engine::doctor(&settings, &stop));
    if let Some(signal) = stop.signal() {
        return Ok(Exit::Interrupted { signal });
    }
    console.print(&if presentation.stdout == Some(Format::Json) {
        json::checks(&checks)?
    } else {
        terminal::checks(&checks, console.stdout_theme())
    })?;
    let is_broken = checks.iter().any(|check| check.health == Health::Broken);
    Ok(if is_broken {
        Exit::Unmeasured
    } else {
        Exit::Success
    })
}

fn describe(config: &Config) -> String {
    match config.paths.len() {
        0 => format!("no {CONFIG_FILE}, so the defaults apply"),
        1 => format!("{} is valid", config.names()),
        _ => format!("{} are valid", config.names()),
    }
}
