//! Finds a tool's program where it is already installed. Nothing is ever downloaded.

use std::env;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::catalog::Tool;
use crate::sandbox::{Launch, Stop};
use crate::settings::Settings;

const PROJECT_BINS: [&str; 4] = ["node_modules/.bin", "vendor/bin", ".venv/bin", "venv/bin"];
const ANSWER_TIME: Duration = Duration::from_secs(20);

/// The project's own, in `folder` or above it up to `top`, comes before the user's.
pub fn find(tool: &Tool, folder: &Path, top: &Path, settings: &Settings) -> Option<PathBuf> {
    let name = tool.program.first()?;
    let python = settings
        .testing
        .python
        .as_deref()
        .filter(|it| it.is_absolute());
    let above = folder
        .ancestors()
        .take_while(|above| above.starts_with(top));
    let variable = |name| env::var_os(name).map(PathBuf::from);
    let go_path = variable("GOPATH").or_else(|| Some(dirs::home_dir()?.join("go")));
    let path = env::var_os("PATH").unwrap_or_default();
    let bins = (python
        .and_then(Path::parent)
        .map(Path::to_owned)
        .into_iter())
    .chain(above.flat_map(|folder| PROJECT_BINS.map(|bin| folder.join(bin))))
    .chain(variable("VIRTUAL_ENV").map(|it| it.join("bin")))
    .chain(env::split_paths(&path))
    .chain(variable("GOBIN"))
    .chain(go_path.map(|it| it.join("bin")));
    let mut bins = bins.filter(|bin| bin.is_absolute());
    bins.find_map(|bin| which::which(bin.join(name)).ok())
}

/// Starts a program so that it leaves no bytecode in the user's folders, and prints no colours.
pub fn launch(program: &Path, folder: &Path) -> Launch {
    Launch::new(program)
        .cwd(folder)
        .env("PYTHONDONTWRITEBYTECODE", "1")
        .env("PYTHONUTF8", "1")
        .env("NO_COLOR", "1")
}

/// What the program prints for these arguments, if it succeeds soon.
pub fn ask(program: &Path, folder: &Path, args: &[&str], stop: &Stop) -> Option<String> {
    let finished = launch(program, folder)
        .args(args)
        .run(Some(ANSWER_TIME), stop)
        .ok()?;
    let text = String::from_utf8_lossy(&finished.stdout);
    finished
        .succeeded()
        .then(|| anstream::adapter::strip_str(&text).to_string())
}

pub fn version(tool: &Tool, program: &Path, folder: &Path, stop: &Stop) -> Option<String> {
    tool.program.iter().skip(1).find_map(|args| {
        let answer = ask(program, folder, &Vec::from_iter(args.split(' ')), stop)?;
        let mut words = answer.split_whitespace();
        words
            .rfind(|word| release(word).is_some())
            .map(str::to_owned)
    })
}

/// The first two numbers of a version.
pub fn release(version: &str) -> Option<(u32, u32)> {
    let mut numbers = version.split('.').map(|number| number.parse().ok());
    numbers.next()?.zip(numbers.next()?)
}
