//! `fang init`.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

use serde_json::{Value, json};

use super::args::ProjectArgs;
use super::{Console, Exit};
use crate::model::{Error, IoContext, Result};
use crate::settings::{CONFIG_FILE, Config, Folders};
use crate::tools::ForeignConfig;

pub fn init(args: &ProjectArgs, console: &Console) -> Result<Exit> {
    let folders = args.folders()?;
    let foreign = ForeignConfig::find(&folders.project);
    write_starter(&folders, &foreign)?;
    let lines = foreign.iter().flat_map(account);
    let accounts = String::from_iter(lines.map(|it| console.stdout_theme().escape(&it) + "\n"));
    let shown = |path: &Path| console.stdout_theme().escape(&path.to_string_lossy());
    let file = shown(folders.shortened(&folders.project.join(CONFIG_FILE)));
    let place = args.given().map(|folder| format!(", in {}", shown(folder)));
    let place = place.unwrap_or_default();
    console.print(&format!(
        "Wrote {file}: a run now fails when the tests catch under 60% of the mutants, and aims for 80%.
Point `critical_path`, an example at 90%, at the code that matters most.
{accounts}
Next{place}:
  fang doctor      Check that fang finds the tests
  fang run         Test what changed since the default branch
  fang run --all   Test the whole project
"
    ))?;
    Ok(Exit::Success)
}

fn write_starter(folders: &Folders, foreign: &[ForeignConfig]) -> Result<()> {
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
    match File::create_new(&path).and_then(|mut file| file.write_all(starter(foreign).as_bytes())) {
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists => Err(Error::new(
            format!("{} already exists", shown.display()),
            "Edit it, or delete it to start again. `fang doctor` checks it.",
        )),
        written => written.or_cannot("write", shown),
    }
}

/// In the order in which they are written.
fn starter_keys(foreign: &[ForeignConfig]) -> Vec<(&'static str, Value)> {
    let mut keys = vec![
        ("version", json!(1)),
        ("min_score", json!(60)),
        ("target_score", json!(80)),
        ("critical_path", json!(["src/payments/**=90:fail"])),
        ("exclude", json!([])),
        ("skip_calls", json!([])),
    ];
    for (_, key, value) in foreign.iter().flat_map(|it| &it.carried) {
        match (keys.iter_mut().find(|it| it.0 == *key), value) {
            (Some((_, Value::Array(known))), Value::Array(more)) if known != more => {
                known.extend(more.iter().cloned());
            }
            (Some(_), _) => {}
            (None, _) => keys.push((key, value.clone())),
        }
    }
    keys
}

/// Plain JSON, which every editor and script reads.
fn starter(foreign: &[ForeignConfig]) -> String {
    let keys = starter_keys(foreign).into_iter();
    let lines = Vec::from_iter(keys.map(|(key, value)| format!("  \"{key}\": {value}")));
    format!("{{\n{}\n}}\n", lines.join(",\n"))
}

fn account(config: &ForeignConfig) -> Vec<String> {
    let carried = config.carried.iter().map(|(key, own, _)| match key == own {
        true => key.clone(),
        false => format!("{key} as {own}"),
    });
    let lists = [
        ("Carried over", Vec::from_iter(carried)),
        ("Left out, for lack of a counterpart", config.left.clone()),
    ];
    let lists = lists.into_iter().filter(|(_, keys)| !keys.is_empty());
    let heading = format!("From {}, the config of {}:", config.file, config.tool);
    let lines = lists.map(|(what, keys)| format!("  {what}: {}", keys.join(", ")));
    [String::new(), heading].into_iter().chain(lines).collect()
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
        write_starter(&folders, &[]).unwrap();
        assert_eq!(min_score(), Some(60.0));

        std::fs::write(root.path().join(CONFIG_FILE), r#"{"min_score": 90}"#).unwrap();
        let refusal = write_starter(&folders, &[]).unwrap_err();
        assert_eq!(refusal.to_string(), ".fang.json already exists");
        assert_eq!(min_score(), Some(90.0));
    }
}
