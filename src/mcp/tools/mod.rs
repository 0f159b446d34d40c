//! The tools. Doc comments on their arguments are what a model reads in the schemas.

mod accept;
mod doctor;
mod measure;
mod propose;
mod regions;
mod results;
mod run;
mod schema;
mod show;
mod stacks;

use rmcp::model::ToolAnnotations;
use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::call::Call;
use crate::model::{Error, Result};

pub fn all() -> Vec<Tool> {
    vec![
        Tool::new(
            "fang_check_diff",
            "Mutation-test the lines that a git diff adds or changes: make small bugs there, run \
             the project's tests against each in a copy, and return the score and the survivors, \
             which no test notices. Each survivor says why, and which test to write. Also mend \
             `lost_kills` (edits that the tests noticed before the diff), read `diff_findings` and \
             `notices`, and tell the user of `exemptions` (what the diff lets pass untested). Call \
             this after changing code, and fang_retest after adding tests.",
            Effect::RunsTests,
            measure::check_diff,
        ),
        Tool::new(
            "fang_mutation_score",
            "Measure the mutation score of a diff, of a region, or with neither of the whole \
             project. Runs the project's tests; on a large project, set `sample` or `budget`. \
             It replaces the last run, which fang_list_survivors and fang_retest work on.",
            Effect::RunsTests,
            measure::mutation_score,
        ),
        Tool::new(
            "fang_list_survivors",
            "Page through the survivors of the last run, the most useful first, optionally only \
             those of a file, folder or region. `next_offset` is null on the last page. Runs no test.",
            Effect::Reads,
            show::list_survivors,
        ),
        Tool::new(
            "fang_explain_mutant",
            "Show one mutant of the last run: the edit as a diff, its verdict, the tests that \
             reach or kill it, why it survived, and the test to write. Runs no test.",
            Effect::Reads,
            show::explain_mutant,
        ),
        Tool::new(
            "fang_retest",
            "After adding tests, test the last run's survivors again, with that run's `tests` if \
             it had any. Returns which are now killed and by what, the survivors that remain, the \
             change in score, and `advice` on whether another round is worth it.",
            Effect::RunsTests,
            measure::retest,
        ),
        Tool::new(
            "fang_accept_mutant",
            "Accept a survivor of the last run as equivalent: no input could tell it from the \
             original. Never use it in place of a test. Adds a line to .fang-accepted.jsonl, for \
             the user to review and commit; the mutant leaves the score at the next fang_retest.",
            Effect::Writes,
            accept::accept_mutant,
        ),
        Tool::new(
            "fang_try_mutant",
            "Find out whether the tests would notice an edit that you propose. Give `path`, \
             `original` and `replacement` for one, or `edits` for several, whose verdicts come in \
             `results`. The status is `unviable` if an edit does not compile. This RUNS YOUR \
             CODE: `replacement` is written into a copy of the project and executed by the test \
             suite, with the user's rights and no security sandbox. fang does not edit the \
             project's own files, and the last run stays as it is.",
            Effect::RunsCallersCode,
            propose::try_mutant,
        ),
        Tool::new(
            "fang_parse_region",
            "Parse a region, such as file:shop/cart.py::class:Cart::func:total or \
             shop/cart.py:10-25, into its parts and level, and find its lines in the source.",
            Effect::Reads,
            regions::parse_region,
        ),
        Tool::new(
            "fang_region_relationship",
            "Say whether one region contains or overlaps another. Names are resolved through the \
             source, so a function can be compared with a range of lines.",
            Effect::Reads,
            regions::relationship,
        ),
        Tool::new(
            "fang_doctor",
            "Check fang's config, git, and the project's languages and test runners, and say how \
             to mend what is wrong. Call this when another tool cannot measure.",
            Effect::Reads,
            doctor::doctor,
        ),
        Tool::new(
            "fang_detect_frameworks",
            "Find the project's languages, and each other mutation tool that is configured, is \
             installed or has left results, and recommend what to run. Installs nothing.",
            Effect::Reads,
            stacks::detect,
        ),
        Tool::new(
            "fang_run_tool",
            "Like fang_check_diff, for PHP, Go, Vue and Svelte: run another mutation \
             tool that the project has installed, in a copy, and return the score and the \
             survivors. Call it again after adding tests; fang_retest cannot test these mutants.",
            Effect::RunsTests,
            measure::run_tool,
        ),
    ]
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Effect {
    Reads,
    Writes,
    RunsTests,
    RunsCallersCode,
}

type Handler = dyn Fn(&Call, Value) -> Result<Value> + Send + Sync;

pub struct Tool {
    pub definition: rmcp::model::Tool,
    pub effect: Effect,
    pub run: Box<Handler>,
}

impl Tool {
    fn new<In, Out>(
        name: &'static str,
        description: &'static str,
        effect: Effect,
        work: fn(&Call, In) -> Result<Out>,
    ) -> Self
    where
        In: DeserializeOwned + JsonSchema + 'static,
        Out: Serialize + JsonSchema + 'static,
    {
        let annotations = ToolAnnotations::new()
            .read_only(effect == Effect::Reads)
            .destructive(effect == Effect::RunsCallersCode)
            .open_world(effect == Effect::RunsCallersCode);
        let run = move |call: &Call, arguments| {
            let arguments = serde_json::from_value(arguments).map_err(|error| {
                let next_step = "Follow the tool's input schema, and call again.";
                Error::new(format!("bad arguments for {name}: {error}"), next_step)
            })?;
            serde_json::to_value(work(call, arguments)?).map_err(|error| {
                Error::new(
                    error.to_string(),
                    "This is a bug in fang; please report it.",
                )
            })
        };
        Self {
            definition: rmcp::model::Tool::new(name, description, schema::input::<In>())
                .with_raw_output_schema(schema::output::<Out>().into())
                .with_annotations(annotations),
            effect,
            run: Box::new(run),
        }
    }
}

#[cfg(test)]
mod tests {
    /// Every agent pays for the list in every conversation.
    #[test]
    fn the_list_of_tools_is_under_15_kb() {
        let tools = super::all().into_iter().map(|tool| tool.definition);
        let list = rmcp::model::ListToolsResult::with_all_items(tools.collect());
        let bytes = serde_json::to_vec(&list).unwrap().len();
        assert!(bytes < 14_800, "{bytes} bytes, without the envelope");
    }
}
