//! `fang init`.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

use super::args::ProjectArgs;
use super::{Console, Exit};
use crate::model::{Error, IoContext, Result};
use crate::settings::{CONFIG_FILE, Config, Folders};

/// Plain JSON, which every editor and script reads.
const STARTER: &str = r#"{
  "version": 1,
  "min_score": 60,
  "target_score": 80,
  "critical_path": ["src/payments/**=90:fail"],
  "exclude": [],
  "skip_calls": []
}
"#;

pub fn init(args: &ProjectArgs, console: &Console) -> Result<Exit> {
    let folders = args.folders()?;
    write_starter(&folders)?;
    let shown = |path: &Path| console.stdout_theme().escape(&path.to_string_lossy());
    let file = shown(folders.shortened(&folders.project.join(CONFIG_FILE)));
    let place = args.given().map(|folder| format!(", in {}", shown(folder)));
    let place = place.unwrap_or_default();
    console.print(&format!(
        "Wrote {file}: a run now fails when the tests catch under 60% of the mutants, and aims for 80%.
Point `critical_path`, an example at 90%, at the code that matters most.

Next{place}:
  fang doctor      Check that fang finds the tests
  fang run         Test what changed since the default branch
  fang run --all   Test the whole project
"
    ))?;
    Ok(Exit::Success)
}

fn write_starter(folders: &Folders) -> Result<()> {
    let path = folders.project.join(CONFIG_FILE);
    let shown = folders.shortened(&path);
    if !path.exists()
        && let config = Config::load(folders, None)?
        && !config.paths.is_empty()
    {
        return Err(Error::new(
            format!("{} already holds settings for fang", config.names()),
            format!("Edit them there; a {CONFIG_FILE} would override them."),
        ));
    }
    match File::create_new(&path).and_then(|mut file| file.write_all(STARTER.as_bytes())) {
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists => Err(Error::new(
            format!("{} already exists", shown.display()),
            "Edit it, or delete it to start again. `fang doctor` checks it.",
        )),
        written => written.or_cannot("write", shown),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::settings::{Options, resolve};

    #[test]
    fn the_starter_sets_a_gate_and_never_replaces_a_config() {
        let root = tempfile::TempDir::new().unwrap();
        let folders = Folders::new(Path::new("."), root.path()).unwrap();
        let min_score = || {
            let config = Config::load(&folders, None).unwrap();
            let (settings, _) = resolve(&Options::default(), &config, &folders).unwrap();
            settings.gates.min_score
        };
        write_starter(&folders).unwrap();
        assert_eq!(min_score(), Some(60.0));

        std::fs::write(root.path().join(CONFIG_FILE), r#"{"min_score": 90}"#).unwrap();
        let refusal = write_starter(&folders).unwrap_err();
        assert_eq!(refusal.to_string(), ".fang.json already exists");
        assert_eq!(min_score(), Some(90.0));
    }
}
