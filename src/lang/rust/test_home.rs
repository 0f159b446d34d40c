//! The file in which a new test of a Rust source belongs.

use std::fs;
use std::path::Path;

use super::discover::Workspace;
use crate::model::Source;

/// The source itself, unless it holds no tests and its package has integration tests.
pub fn choose(
    workspace: &Workspace,
    member: usize,
    source: &Source,
    reaching: &[String],
) -> String {
    let targets = workspace.members[member].targets.iter();
    let files = targets
        .filter(|target| target.is_test() && !source.text.contains("#[test]"))
        .map(|target| target.src_path.as_std_path());
    let stem = Path::new(&source.path).file_stem().unwrap_or_default();
    let fitness = |file: &&Path| {
        let text = fs::read_to_string(file).unwrap_or_default();
        let defines = |test: &String| {
            let name = test.rsplit([':', ' ']).next().unwrap_or_default();
            text.contains(&format!("fn {name}("))
        };
        let name = file.file_stem().unwrap_or_default().to_string_lossy();
        (
            reaching.first().is_some_and(defines),
            name.contains(&*stem.to_string_lossy()),
        )
    };
    let best = files.rev().max_by_key(fitness);
    best.and_then(|file| workspace.shown(file))
        .unwrap_or_else(|| source.path.clone())
}
