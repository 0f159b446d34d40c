//! What `fang doctor` says of the config.

use super::{CONFIG_FILE, Config, Folders, Options, Presentation, Settings, resolve};
use crate::model::{Check, Health, Result};

/// A bad flag is an error. A bad config is a finding, and the other checks go on without it.
pub fn diagnose(
    flags: &Options,
    config: Result<Config>,
    folders: &Folders,
) -> Result<(Check, Settings, Presentation)> {
    let unconfigured = resolve(flags, &Config::default(), folders)?;
    let configured =
        config.and_then(|config| Ok((describe(&config), resolve(flags, &config, folders)?)));
    let (check, (settings, presentation)) = match configured {
        Ok((detail, resolved)) => (Check::ok("config", detail), resolved),
        Err(error) => (
            Check::failed("config", Health::Broken, &error),
            unconfigured,
        ),
    };
    Ok((check, settings, presentation))
}

fn describe(config: &Config) -> String {
    match config.paths.len() {
        0 => format!("no {CONFIG_FILE}, so the defaults apply"),
        1 => format!("{} is valid", config.names()),
        _ => format!("{} are valid", config.names()),
    }
}
