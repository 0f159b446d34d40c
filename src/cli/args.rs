//! The commands, their arguments and their help.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use clap::builder::Styles;
use clap::builder::styling::AnsiColor;
use clap::{ArgAction, Args, ColorChoice, CommandFactory, FromArgMatches, Parser, Subcommand};
use clap_complete::Shell;

use crate::model::{IoContext, Region, Result};
use crate::sandbox::Stop;
use crate::settings::{
    self, Config, DisplayOptions, Folders, GateOptions, Options, OutputOptions, RunnerOptions,
};
use crate::{scope, tools};

const STYLES: Styles = Styles::styled()
    .header(AnsiColor::Yellow.on_default().bold())
    .usage(AnsiColor::Yellow.on_default().bold())
    .literal(AnsiColor::Cyan.on_default().bold())
    .placeholder(AnsiColor::Cyan.on_default());

const EXAMPLES: &str = "\
Examples:
  fang run                  Test what changed since the default branch
  fang run --all            Test the whole project
  fang run --min-score 80   Exit 1 when the tests catch under 80%
  fang run --help           Show every option";

const RUN_EXAMPLES: &str = "\
Examples:
  fang run --diff origin/main --min-score 80    Gate a pull request
  fang run --staged --budget 30s                Check a commit before making it
  fang run --paths src/cart.py --lines 10-25    Test a few lines; needs no git
  fang run --all --sample 200 --json            Estimate a whole project's score
  fang run --survivors                          See which survivors your new tests kill

Each option but --project, --config, --base-config and --unset is also a key of .fang.json, in snake_case.
Flags win.

Exit codes: 0 passed or nothing to score, 1 gate failed, 2 could not measure, 130 interrupted.";

const LIST_EXAMPLES: &str = "\
Examples:
  fang list                      Show what `fang run` would test
  fang list --all --quiet        Count the mutants of the whole project
  fang list --paths src --json   Get the plan as a JSON report";

const REPORT_EXAMPLES: &str = "\
Examples:
  fang report --open           Read the last run in a browser
  fang report --markdown -     Print it as Markdown
  fang report --region R       Score one file, class, function or range of it
  fang report --min-score 80   Gate it anew; without a gate flag the exit code is 0";

const MERGE_EXAMPLES: &str = "\
Examples:
  fang run --shard 1/2 --advisory --json-out shard-1.json   On one machine
  fang run --shard 2/2 --advisory --json-out shard-2.json   On another
  fang merge shard-*.json --min-score 80                    Report and gate the whole";

const IMPORT_EXAMPLES: &str = "\
Examples:
  fang import                                      Find the results in the project
  fang import --diff origin/main --min-score 80    Gate a pull request with them
  fang import web/mutation.json fang.json          Join several files, fang's own among them

Formats:
  stryker        the JSON report of StrykerJS, Stryker.NET or Stryker4s
  mutmut         the mutants/ folder of version 3, or the .mutmut-cache of version 2
  cosmic-ray     the session database, or its dump
  mutpy          the YAML report
  infection      the JSON log, the text log, or what it printed
  go-mutesting   report.json, or what it printed
  pit            mutations.xml
  cargo-mutants  outcomes.json";

const ACCEPT_EXAMPLES: &str = "\
Examples:
  fang accept 3f9a1c07be --reason 'both give 0 at the boundary'   Accept an equivalent mutant
  fang accept --prune                                             Drop entries whose code has changed

The entries go to .fang-accepted.jsonl, which is meant to be committed.";

const COMPLETIONS_EXAMPLES: &str = "\
Examples:
  fang completions bash > ~/.local/share/bash-completion/completions/fang
  fang completions zsh > ~/.zfunc/_fang
  fang completions fish > ~/.config/fish/completions/fang.fish";

/// Mutation testing for the code you just changed. fang makes small edits to a copy of your code
/// and runs your tests against each; an edit that no test notices shows which test to write.
#[derive(Debug, Parser)]
#[command(name = "fang", version, styles = STYLES, max_term_width = 110, after_help = EXAMPLES)]
#[command(args_override_self = true, disable_help_flag = true)]
pub(super) struct Cli {
    // The long form would spread the same words over three times the lines.
    /// Print help
    #[arg(long, short, global = true, action = ArgAction::HelpShort)]
    help: (),
    #[command(subcommand)]
    command: Command,
}

#[derive(Debug, Subcommand)]
pub enum Command {
    /// Mutate the code in scope, run the tests, report and gate
    #[command(after_help = RUN_EXAMPLES, allow_negative_numbers = true)]
    Run(RunArgs),
    /// Show the mutants in scope, the test runner and the gates; runs no test
    #[command(after_help = LIST_EXAMPLES, allow_negative_numbers = true)]
    List(RunArgs),
    /// Show one mutant of the last run: its edit, its verdict and why it survived
    Show(ShowArgs),
    /// Render the last run again, in any format
    #[command(after_help = REPORT_EXAMPLES, allow_negative_numbers = true)]
    Report(ReportArgs),
    /// Join the JSON reports of shards, then report and gate
    #[command(after_help = MERGE_EXAMPLES, allow_negative_numbers = true)]
    Merge(MergeArgs),
    /// Read other mutation tools' results, then report and gate
    #[command(after_help = IMPORT_EXAMPLES, allow_negative_numbers = true)]
    Import(ImportArgs),
    /// List earlier runs with the change in score, and advise whether to go on
    History(HistoryArgs),
    /// Record survivors of the last run as accepted, so that they no longer count
    #[command(after_help = ACCEPT_EXAMPLES)]
    Accept(AcceptArgs),
    /// Write a .fang.json to start from
    Init(ProjectArgs),
    /// Check the config, git and the test set-up, and find languages and other mutation tools
    Doctor(DoctorArgs),
    /// Remove the kept copies and builds, and the cache
    Clean(CleanArgs),
    /// Serve coding agents over MCP, on standard input and output
    Mcp(McpArgs),
    /// Print a script that completes fang's commands and flags in a shell
    #[command(after_help = COMPLETIONS_EXAMPLES)]
    Completions { shell: Shell },
}

#[derive(Args, Debug)]
pub struct ProjectArgs {
    /// The project folder [default: .]
    path: Option<PathBuf>,
    /// The project folder, as a flag
    #[arg(long, value_name = "DIR", conflicts_with = "path")]
    project: Option<PathBuf>,
}

#[derive(Args, Debug)]
pub struct McpArgs {
    #[command(flatten)]
    pub project: ProjectArgs,
    #[command(flatten)]
    pub config: ConfigArgs,
}

#[derive(Args, Clone, Debug)]
pub struct ConfigArgs {
    /// Read this JSON or TOML file in place of the project's config
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Take the config's gate and scope settings from REF, so that a change cannot loosen them
    #[arg(long, value_name = "REF", value_parser = settings::text)]
    base_config: Option<String>,
    /// Leave this key of the config unset, such as `advisory`; repeatable
    #[arg(long, value_name = "KEY", value_delimiter = ',', value_parser = settings::config_key)]
    unset: Vec<String>,
}

#[derive(Args, Debug)]
pub struct ShowArgs {
    /// The mutant's id, or the start of it
    #[arg(value_parser = settings::text)]
    pub id: String,
    /// Look in this run of `fang history` [default: the last]
    #[arg(long, value_name = "N")]
    pub run: Option<u64>,
    /// The project folder [default: .]
    #[arg(long, value_name = "DIR")]
    pub project: Option<PathBuf>,
    #[command(flatten)]
    pub config: ConfigArgs,
    #[command(flatten, next_help_heading = "Output")]
    pub display: DisplayOptions,
}

#[derive(Args, Debug)]
pub struct HistoryArgs {
    #[command(flatten)]
    pub project: ProjectArgs,
    #[command(flatten)]
    pub config: ConfigArgs,
    #[command(flatten, next_help_heading = "Output")]
    pub display: DisplayOptions,
}

#[derive(Args, Debug)]
pub struct RunArgs {
    #[command(flatten)]
    pub project: ProjectArgs,
    #[command(flatten)]
    pub config: ConfigArgs,
    #[command(flatten)]
    options: Box<Options>,
    /// Arguments for the test runner
    #[arg(last = true, value_name = "TEST_ARGS", value_parser = settings::text)]
    test_args: Vec<String>,
}

impl RunArgs {
    pub fn options(&self) -> Options {
        let mut options = Options::clone(&self.options);
        options.runner.test_arg.extend(self.test_args.clone());
        options
    }
}

#[derive(Args, Debug)]
pub struct CleanArgs {
    #[command(flatten)]
    pub project: ProjectArgs,
    /// The --work-dir that runs were given [default: the config's]
    #[arg(long, value_name = "DIR")]
    pub work_dir: Option<PathBuf>,
}

#[derive(Args, Debug)]
pub struct ReportArgs {
    #[command(flatten)]
    pub project: ProjectArgs,
    /// Render this run of `fang history` [default: the last]
    #[arg(long, value_name = "N")]
    pub run: Option<u64>,
    /// Score only this file, class, function or range; repeatable
    #[arg(long, value_name = "REGION")]
    pub region: Vec<Region>,
    #[command(flatten)]
    pub rendering: RenderingArgs,
}

#[derive(Args, Debug)]
pub struct MergeArgs {
    /// The JSON report of each shard
    #[arg(value_name = "FILE", required = true)]
    pub files: Vec<PathBuf>,
    /// The project folder, for its config and its .fang/ [default: .]
    #[arg(long, value_name = "DIR")]
    pub project: Option<PathBuf>,
    #[command(flatten)]
    pub rendering: RenderingArgs,
}

#[derive(Args, Debug)]
pub struct ImportArgs {
    /// A result file, a folder to look in, or `-` for standard input [default: the project]
    #[arg(value_name = "FILE")]
    pub files: Vec<PathBuf>,
    /// The project folder, which holds the mutated sources [default: .]
    #[arg(long, value_name = "DIR")]
    pub project: Option<PathBuf>,
    /// The tool that wrote the results [default: told from their content]
    #[arg(long, value_name = "NAME", value_parser = tools::tool_name)]
    pub tool: Option<String>,
    /// Only mutants on lines changed since the merge base with REF
    #[arg(long, value_name = "REF", value_parser = settings::text)]
    diff: Option<String>,
    /// Only mutants on lines staged for the next commit
    #[arg(long)]
    staged: bool,
    /// Only mutants on lines that a unified diff adds
    #[arg(long, value_name = "FILE")]
    diff_file: Option<PathBuf>,
    /// Only this file or folder; repeatable
    #[arg(long, value_name = "PATH", value_parser = settings::text)]
    paths: Vec<String>,
    /// Only this file, class, function or range; repeatable
    #[arg(long, value_name = "REGION")]
    region: Vec<Region>,
    /// Leave out files that match; repeatable
    #[arg(long, value_name = "GLOB", value_parser = settings::text)]
    exclude: Vec<String>,
    #[command(flatten)]
    pub rendering: RenderingArgs,
}

impl ImportArgs {
    /// Without a diff among the flags all results count, whatever the config's scope.
    pub fn options(&self) -> Options {
        let mut options = self.rendering.options();
        let scope = &mut options.scope;
        (scope.all, scope.staged) = (true, self.staged);
        (scope.diff, scope.diff_file) = (self.diff.clone(), self.diff_file.clone());
        (scope.paths, scope.region) = (self.paths.clone(), self.region.clone());
        options.filters.exclude = self.exclude.clone();
        options
    }
}

#[derive(Args, Debug)]
pub struct AcceptArgs {
    /// The id of each mutant, as a report shows it
    #[arg(value_name = "ID", required_unless_present = "prune")]
    pub ids: Vec<String>,
    /// Why no test should catch them
    #[arg(long, value_name = "TEXT", required_unless_present = "prune", value_parser = settings::text)]
    pub reason: Option<String>,
    /// Remove the entries that fit no mutant any more
    #[arg(long, conflicts_with_all = ["ids", "reason"])]
    pub prune: bool,
    /// The project folder [default: .]
    #[arg(long, value_name = "DIR")]
    pub project: Option<PathBuf>,
    #[command(flatten)]
    pub config: ConfigArgs,
}

// The options of the commands that run no test. Clap would print a doc comment as their help.
#[derive(Args, Debug)]
pub struct RenderingArgs {
    #[command(flatten)]
    pub config: ConfigArgs,
    #[command(flatten, next_help_heading = "Gate")]
    gate: GateOptions,
    #[command(flatten, next_help_heading = "Output")]
    display: DisplayOptions,
    #[command(flatten, next_help_heading = "Output")]
    output: Box<OutputOptions>,
}

#[derive(Args, Debug)]
pub struct DoctorArgs {
    #[command(flatten)]
    pub project: ProjectArgs,
    #[command(flatten)]
    pub config: ConfigArgs,
    #[command(flatten, next_help_heading = "Tests")]
    pub runner: RunnerOptions,
    #[command(flatten, next_help_heading = "Output")]
    pub display: DisplayOptions,
}

pub fn parse(args: Vec<OsString>) -> std::result::Result<Command, clap::Error> {
    let mut cli = Cli::command();
    // Help and usage errors are printed before any flag has been parsed.
    if args.iter().any(|arg| arg == "--no-color") {
        cli = cli.color(ColorChoice::Never);
    }
    let matches = cli
        .try_get_matches_from(args)
        .map_err(crate::settings::without_private_value)?;
    Ok(Cli::from_arg_matches(&matches)?.command)
}

impl ProjectArgs {
    /// The project folder as the user typed it, if they did.
    pub fn given(&self) -> Option<&Path> {
        self.path.as_deref().or(self.project.as_deref())
    }

    pub fn folders(&self) -> Result<Folders> {
        folders(self.given())
    }
}

pub fn folders(project: Option<&Path>) -> Result<Folders> {
    let here = Path::new(".");
    let current = std::env::current_dir().or_cannot("open the current folder", here)?;
    Folders::new(project.unwrap_or(here), &current)
}

impl ConfigArgs {
    pub fn load(&self, folders: &Folders) -> Result<Config> {
        let own = Config::load(folders, self.config.as_deref())?;
        let base = self.base_config.as_ref();
        let base = base.map(|name| scope::base_config(&folders.project, name, &Stop::default()));
        (own.gated_by(base.transpose()?.as_ref(), folders)?).without(&self.unset)
    }
}

impl RenderingArgs {
    pub fn options(&self) -> Options {
        Options {
            gate: self.gate.clone(),
            display: self.display.clone(),
            output: (*self.output).clone(),
            ..Options::default()
        }
    }
}

pub fn completions(shell: Shell) -> String {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "fang", &mut script);
    String::from_utf8_lossy(&script).into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn run_args(line: &str) -> std::result::Result<RunArgs, String> {
        match parse(line.split(' ').map(OsString::from).collect()) {
            Ok(Command::Run(args)) => Ok(args),
            Ok(other) => panic!("not a run: {other:?}"),
            Err(error) => Err(error.to_string()),
        }
    }

    #[test]
    fn the_definition_is_consistent() {
        Cli::command().debug_assert();
    }

    #[test]
    fn the_project_is_named_once_in_either_way() {
        for line in ["fang run --paths a shop", "fang run --project shop"] {
            assert_eq!(
                run_args(line).unwrap().project.given(),
                Some(Path::new("shop"))
            );
        }
        assert!(run_args("fang run a --project b").is_err());
    }

    #[test]
    fn the_last_of_a_repeated_flag_wins() {
        let args = run_args("fang run --min-score 60 --min-score 80").unwrap();
        assert_eq!(args.options.gate.min_score, Some(80.0));
    }

    #[test]
    fn a_negative_number_is_a_bad_value_and_not_an_unknown_flag() {
        assert!(
            run_args("fang run --timeout -5")
                .unwrap_err()
                .contains("above zero")
        );
    }
}
