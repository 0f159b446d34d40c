//! Hands the commands and configs that the pages show to fang's own parsers.

use std::ffi::OsString;
use std::fs;

use clap::CommandFactory;

use super::page::Page;
use crate::cli::args::{self, Cli};
use crate::settings::{Config, Folders};

/// The calls of fang in a shell script, without its pipes, redirections and comments.
fn fang_commands(script: &str) -> Vec<Vec<String>> {
    let mut commands = Vec::new();
    for line in script.replace("\\\n", " ").lines() {
        let words = shlex::split(line).unwrap_or_else(|| panic!("bad quoting in `{line}`"));
        let parts = words.split(|word| ["|", "&&", ">"].contains(&word.as_str()));
        let calls = parts.filter(|part| part.first().is_some_and(|it| it == "fang"));
        commands.extend(calls.map(<[String]>::to_vec));
    }
    commands
}

#[test]
fn every_command_in_a_code_block_parses() {
    let mut count = 0;
    for page in Page::all() {
        let scripts = page.blocks.iter();
        let scripts = scripts.filter(|it| ["sh", ""].contains(&it.language.as_str()));
        for command in scripts.flat_map(|script| fang_commands(&script.text)) {
            if let Err(error) = args::parse(command.iter().map(OsString::from).collect()) {
                panic!("{}: {}\n{error}", page.path.display(), command.join(" "));
            }
            count += 1;
        }
    }
    assert!(count > 20, "only {count} commands were found");
}

/// A sentence may leave out a command's values, so only the names are checked.
#[test]
fn every_command_in_a_sentence_names_real_flags() {
    let cli = Cli::command();
    for page in Page::all() {
        for code in page.inline_code.iter().filter(|it| it.starts_with("fang ")) {
            let place = format!("{}: `{code}`", page.path.display());
            let mut words = code.split(' ').skip(1);
            let command = cli.find_subcommand(words.next().unwrap()).expect(&place);
            let words = words.take_while(|word| *word != "--");
            for flag in words.filter_map(|word| word.strip_prefix("--")) {
                let mut flags = command.get_arguments();
                assert!(flags.any(|it| it.get_long() == Some(flag)), "{place}");
            }
        }
    }
}

/// Every `json`, `jsonc` and `toml` block is taken for a config.
#[test]
fn every_config_is_accepted() {
    let folder = tempfile::tempdir().unwrap();
    let folders = Folders::new(folder.path(), folder.path()).unwrap();
    let mut count = 0;
    for page in Page::all() {
        for block in &page.blocks {
            let file = match block.language.as_str() {
                "json" | "jsonc" => folder.path().join("config.json"),
                "toml" => folder.path().join("config.toml"),
                _ => continue,
            };
            fs::write(&file, &block.text).unwrap();
            if let Err(error) = Config::load(&folders, Some(&file)) {
                panic!("{}: {error}", page.path.display());
            }
            count += 1;
        }
    }
    assert!(count > 2, "only {count} configs were found");
}
