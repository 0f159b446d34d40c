//! Keeps test programs to a part of the suite.

use std::collections::HashSet;
use std::fs;

use cargo_metadata::Package;
use toml::{Table, Value};

use super::programs::{Kind, Program};
use crate::runner::SuitePart;

/// Beside any other argument, a filter may widen the user's own, or mean something else.
const HARMLESS_ARGS: &[&str] = &["--ignored", "--include-ignored", "--test-threads=1"];

pub fn narrow(programs: &mut Vec<Program>, members: &[Package], part: &SuitePart) {
    let own_harnesses = HashSet::<_>::from_iter(members.iter().flat_map(own_harnesses));
    let all = std::mem::take(programs).into_iter().enumerate();
    let is_kept =
        |(at, it): &(usize, Program)| it.kind != Kind::OneTest || is_in_part(*at, &it.name, part);
    programs.extend(all.filter(is_kept).map(|it| it.1));
    for program in programs {
        if program.kind == Kind::Target
            && !own_harnesses.contains(&program.name)
            && (program.args.iter()).all(|it| HARMLESS_ARGS.iter().any(|known| it == known))
        {
            program.filters.clone_from(&part.names);
        }
    }
}

/// As the harness filters: by any piece of the name.
pub fn is_in_part(position: usize, test: &str, part: &SuitePart) -> bool {
    part.one_in.is_some_and(|it| position.is_multiple_of(it))
        || part.names.iter().any(|it| test.contains(it))
}

/// The programs with `harness = false`, which may read a filter as anything. Cargo's metadata lacks that key.
fn own_harnesses(member: &Package) -> Vec<String> {
    let manifest = fs::read_to_string(&member.manifest_path).unwrap_or_default();
    let manifest = manifest.parse::<Table>().unwrap_or_default();
    let targets = (manifest.values()).flat_map(|it| {
        it.as_array()
            .map_or(std::slice::from_ref(it), Vec::as_slice)
    });
    let name = |target: &Value| {
        let name = target.get("name").and_then(Value::as_str);
        name.unwrap_or(&member.name).replace('-', "_")
    };
    let has_own = |it: &&Value| it.get("harness") == Some(&Value::Boolean(false));
    targets.filter(has_own).map(name).collect()
}
