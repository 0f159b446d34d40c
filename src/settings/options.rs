//! Every option, defined once. Each is a flag and, under its field's name, a key of the config file.

use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::time::Duration;

use clap::Args;

use super::{Engine, Shard, ToolChoice, values};
use crate::model::{CriticalPath, Filter, GateRules, Operator, Region};

#[derive(Args, Clone, Debug, Default)]
pub struct Options {
    #[command(
        flatten,
        next_help_heading = "Scope (default: changes since the default branch)"
    )]
    pub scope: ScopeOptions,
    #[command(flatten, next_help_heading = "Filters")]
    pub filters: FilterOptions,
    #[command(flatten, next_help_heading = "Amount")]
    pub amount: AmountOptions,
    #[command(flatten, next_help_heading = "Tests")]
    pub runner: RunnerOptions,
    #[command(flatten, next_help_heading = "Running")]
    pub running: RunningOptions,
    #[command(flatten, next_help_heading = "Services")]
    pub services: ServiceOptions,
    #[command(flatten, next_help_heading = "Disk")]
    pub disk: DiskOptions,
    #[command(flatten, next_help_heading = "Cargo")]
    pub cargo: CargoOptions,
    #[command(flatten, next_help_heading = "Gate")]
    pub gate: GateOptions,
    #[command(flatten, next_help_heading = "Output")]
    pub display: DisplayOptions,
    #[command(flatten, next_help_heading = "Output")]
    pub output: OutputOptions,
}

#[derive(Args, Clone, Debug, Default)]
pub struct ScopeOptions {
    /// Lines changed since the merge base with REF, uncommitted work included
    #[arg(long, value_name = "REF", value_parser = values::text)]
    pub diff: Option<String>,
    /// Lines staged for the next commit
    #[arg(long)]
    pub staged: bool,
    /// Lines that a unified diff adds; `-` reads standard input
    #[arg(long, value_name = "FILE")]
    pub diff_file: Option<PathBuf>,
    /// The whole project
    #[arg(long)]
    pub all: bool,
    /// This file or folder; repeatable
    #[arg(long, value_name = "PATH", value_parser = values::text)]
    pub paths: Vec<String>,
    /// A file, class, function or range, such as `file:cart.py::func:total` or `cart.py:10-25`; repeatable
    #[arg(long, value_name = "REGION")]
    pub region: Vec<Region>,
    /// Retest this mutant, without the cache, and update the last run; repeatable
    #[arg(long, value_name = "ID", value_delimiter = ',', value_parser = values::text, conflicts_with_all = ["survivors", "shard"])]
    pub mutant: Vec<String>,
    /// Retest the last run's undetected mutants, and update that run
    #[arg(long, conflicts_with = "shard")]
    pub survivors: bool,
}

#[derive(Args, Clone, Debug, Default)]
pub struct FilterOptions {
    /// Leave out files that match; repeatable
    #[arg(long, value_name = "GLOB", value_parser = values::text)]
    pub exclude: Vec<String>,
    /// Use only these operators
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    pub operators: Vec<Operator>,
    /// Only these lines of the one file in --paths; repeatable
    #[arg(long, value_name = "N-M", value_delimiter = ',', value_parser = values::lines)]
    pub lines: Vec<RangeInclusive<u32>>,
    /// Mutate every line of the diff, even code that was only moved or reformatted
    #[arg(long)]
    pub by_lines: bool,
    /// Mutate test code too
    #[arg(long)]
    pub mutate_tests: bool,
    /// Mutate the code that this filter would leave alone; repeatable
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    pub no_filter: Vec<Filter>,
    /// Leave alone calls with this dotted name, such as `metrics.*`; repeatable
    #[arg(long, value_name = "PATTERN", value_delimiter = ',', value_parser = values::text)]
    pub skip_calls: Vec<String>,
    /// Leave alone keyword arguments, object keys and JSX attributes with this name, such as `label`; repeatable
    #[arg(long, value_name = "NAME", value_delimiter = ',', value_parser = values::text)]
    pub skip_keywords: Vec<String>,
}

#[derive(Args, Clone, Debug, Default)]
pub struct AmountOptions {
    /// Test a random sample of N mutants
    #[arg(long, value_name = "N", value_parser = values::positive_count)]
    pub sample: Option<usize>,
    /// Where a diff changes tests, compare them with the base's on at most N mutants; 0 turns this off [default: 200]
    #[arg(long, value_name = "N", value_parser = values::count)]
    pub compare_sample: Option<usize>,
    /// Choose another sample [default: 0]
    #[arg(long, value_name = "N", value_parser = values::seed)]
    pub seed: Option<u64>,
    /// Stop after this long, such as 90s or 5m, and score what has finished
    #[arg(long, value_name = "DURATION", value_parser = values::duration)]
    pub budget: Option<Duration>,
    /// Test only the Kth of N equal parts, counted from 1; `fang merge` joins them
    #[arg(long, value_name = "K/N", value_parser = values::shard)]
    pub shard: Option<Shard>,
}

#[derive(Args, Clone, Debug, Default)]
pub struct RunnerOptions {
    /// Run only this test file, folder or id; repeatable
    #[arg(long, value_name = "PATH", value_parser = values::text)]
    pub tests: Vec<String>,
    /// The command that runs the tests [default: detected]
    #[arg(long, value_name = "CMD", value_parser = values::command)]
    pub test_command: Option<String>,
    /// The folder that the tests run in [default: the package's, or that of the config with the command]
    #[arg(long, value_name = "DIR")]
    pub working_dir: Option<PathBuf>,
    /// Leave out the tests whose name holds this text; repeatable
    #[arg(long, value_name = "PATTERN", value_parser = values::text)]
    pub skip_test: Vec<String>,
    /// An argument for the test runner, as are those after `--`; repeatable
    #[arg(long, value_name = "ARG", allow_hyphen_values = true, value_parser = values::text)]
    pub test_arg: Vec<String>,
    /// The Python interpreter [default: the active environment, .venv, Poetry's, then PATH]
    #[arg(long, value_name = "EXE")]
    pub python: Option<PathBuf>,
    /// `plain` edits the file and runs the whole suite for each mutant [default: auto]
    #[arg(long, value_name = "auto|plain", hide_possible_values = true)]
    pub engine: Option<Engine>,
    /// Run this mutation tool; `auto` picks one for each language that fang has no engine for
    #[arg(long, value_name = "NAME")]
    pub tool: Option<ToolChoice>,
}

#[derive(Args, Clone, Debug, Default)]
pub struct RunningOptions {
    /// Mutants to test at once, up to 1024 [default: all cores, as far as memory allows]
    #[arg(long, short, value_name = "N", value_parser = values::jobs)]
    pub jobs: Option<usize>,
    /// Time limit for one mutant's tests [default: worked out from the baseline]
    #[arg(long, value_name = "DURATION", value_parser = values::duration)]
    pub timeout: Option<Duration>,
    /// Time limit for the run of the unmutated suite [default: none]
    #[arg(long, value_name = "DURATION", value_parser = values::duration)]
    pub baseline_timeout: Option<Duration>,
    /// Memory for each test process, such as 512M or 2G; 0 lifts the cap [default: 4GiB]
    #[arg(long, value_name = "SIZE", value_parser = values::size)]
    pub max_memory: Option<bytesize::ByteSize>,
    /// Do not confirm survivors against the whole suite
    #[arg(long)]
    pub no_confirm: bool,
    /// Neither read nor write cached verdicts
    #[arg(long)]
    pub no_cache: bool,
    /// Forget cached verdicts first
    #[arg(long)]
    pub clear_cache: bool,
    /// A variable of the shell or of CI that cached verdicts depend on too; repeatable
    #[arg(long, value_name = "NAME", value_delimiter = ',', value_parser = values::variable_name)]
    pub cache_env: Vec<String>,
}

#[derive(Args, Clone, Debug, Default)]
pub struct ServiceOptions {
    /// A variable for the tests, with {worker} filled in; repeatable
    #[arg(long, value_name = "NAME=VALUE", value_parser = values::variable)]
    pub env: Vec<(String, String)>,
    /// A shell command to run for each worker before any test, with {worker} filled in
    #[arg(long, value_name = "CMD", value_parser = values::command)]
    pub worker_setup: Option<String>,
    /// A shell command to run for each worker at the end, also after an interrupt
    #[arg(long, value_name = "CMD", value_parser = values::command)]
    pub worker_teardown: Option<String>,
}

#[derive(Args, Clone, Debug, Default)]
pub struct DiskOptions {
    /// A folder outside the project for copies and builds [default: the temp and cache folders]
    #[arg(long, value_name = "DIR")]
    pub work_dir: Option<PathBuf>,
    /// Leave what matches out of the workers' copies; repeatable
    #[arg(long, value_name = "GLOB", value_parser = values::text)]
    pub copy_exclude: Vec<String>,
    /// Let mutants write at or below PATH too; repeatable
    #[arg(long, value_name = "PATH")]
    pub allow_write: Vec<PathBuf>,
}

#[derive(Args, Clone, Debug, Default)]
pub struct CargoOptions {
    /// Only this package of the workspace; repeatable
    #[arg(long, short, value_name = "NAME", value_parser = values::text)]
    pub package: Vec<String>,
    /// Features to turn on
    #[arg(long, value_name = "A,B")]
    pub features: Vec<String>,
    /// Turn on every feature
    #[arg(long)]
    pub all_features: bool,
    /// Turn off the default features
    #[arg(long)]
    pub no_default_features: bool,
    /// Run this package's tests, in place of the mutated one's and its dependants'; repeatable
    #[arg(long, value_name = "NAME", value_parser = values::text)]
    pub test_package: Vec<String>,
    /// The cargo profile to build with
    #[arg(long, value_name = "NAME", value_parser = values::text)]
    pub profile: Option<String>,
    /// An argument for each cargo command that builds, such as --locked; repeatable
    #[arg(long, value_name = "ARG", allow_hyphen_values = true, value_parser = values::text)]
    pub cargo_arg: Vec<String>,
    /// Run no doctests
    #[arg(long)]
    pub no_doctests: bool,
}

#[derive(Args, Clone, Debug, Default)]
pub struct GateOptions {
    /// Exit 1 when the unrounded score is below this
    #[arg(long, value_name = "PERCENT", value_parser = values::percent)]
    pub min_score: Option<f64>,
    /// Report whether the score reaches this; never fails
    #[arg(long, value_name = "PERCENT", value_parser = values::percent)]
    pub target_score: Option<f64>,
    /// A least score for some files, such as `src/pay/**=90`; add `:warn` to never fail; repeatable
    #[arg(long, value_name = "GLOB=PERCENT", value_parser = values::critical_path)]
    pub critical_path: Vec<CriticalPath>,
    /// Exit 1 when more than N mutants go undetected
    #[arg(long, value_name = "N", value_parser = values::count)]
    pub max_survivors: Option<usize>,
    /// Exit 1 when more than N changed functions can get their earlier code back without a test failing
    #[arg(long, value_name = "N", value_parser = values::count)]
    pub max_untested_changes: Option<usize>,
    /// Pass a gate that has fewer than N mutants, counting those left out by a budget or a refused write
    #[arg(long, value_name = "N", value_parser = values::count)]
    pub min_mutants: Option<usize>,
    /// Report a failed gate, but never exit 1
    #[arg(long)]
    pub advisory: bool,
}

impl GateOptions {
    pub fn rules(&self) -> GateRules {
        GateRules {
            min_score: self.min_score,
            target_score: self.target_score,
            max_survivors: self.max_survivors,
            max_untested_changes: self.max_untested_changes,
            critical_paths: self.critical_path.clone(),
            packages: Vec::new(),
            min_mutants: self.min_mutants,
            advisory: self.advisory,
        }
    }
}

#[derive(Args, Clone, Debug, Default)]
pub struct DisplayOptions {
    /// Print JSON, and nothing else, on standard output
    #[arg(long)]
    pub json: bool,
    /// Print no colours; NO_COLOR does the same
    #[arg(long)]
    pub no_color: bool,
    /// Print only ASCII characters
    #[arg(long)]
    pub ascii: bool,
}

#[derive(Args, Clone, Debug, Default)]
pub struct OutputOptions {
    /// Also write the JSON report to FILE
    #[arg(long, value_name = "FILE")]
    pub json_out: Option<PathBuf>,
    /// Write the HTML report to FILE [default: .fang/report.html]
    #[arg(long, value_name = "FILE")]
    pub report: Option<PathBuf>,
    /// Write no HTML report
    #[arg(long, conflicts_with_all = ["report", "open"])]
    pub no_report: bool,
    /// Open the HTML report in $BROWSER, or else the system's browser
    #[arg(long)]
    pub open: bool,
    /// Write an SVG badge
    #[arg(long, value_name = "FILE")]
    pub badge: Option<PathBuf>,
    /// Write Markdown for a pull request comment or a job summary
    #[arg(long, value_name = "FILE")]
    pub markdown: Option<PathBuf>,
    /// Write the undetected mutants as JSON for a test generator
    #[arg(long, value_name = "FILE")]
    pub survivors_json: Option<PathBuf>,
    /// Write the report in Stryker's schema
    #[arg(long, value_name = "FILE")]
    pub stryker_json: Option<PathBuf>,
    /// Write SARIF 2.1.0 for code scanning
    #[arg(long, value_name = "FILE")]
    pub sarif: Option<PathBuf>,
    /// Print workflow commands that mark the survivors in a GitHub pull request
    #[arg(long)]
    pub github_annotations: bool,
    /// Findings to show, 0 for all [default: 20, and all for `list`]
    #[arg(long, value_name = "N", value_parser = values::count)]
    pub limit: Option<usize>,
    /// Print only the result
    #[arg(long, short, conflicts_with = "verbose")]
    pub quiet: bool,
    /// Also print folded and ignored mutants, everything skipped, timeouts, crashes and timings
    #[arg(long, short)]
    pub verbose: bool,
}
