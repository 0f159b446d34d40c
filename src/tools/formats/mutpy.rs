//! MutPy's YAML report, in which a mutant's module is a Python tag.

use super::yaml::{self, Node};
use super::{Format, Input, Outcome, Reading, ReportedLocation, Results, Shape};
use crate::model::Status;

pub const REPORT: Format = Format {
    tool: "mutpy",
    shape: Shape::Text,
    marks: &["covered_nodes", "python/module:"],
    keys: &[],
    read,
};

fn read(input: &Input) -> Reading {
    let truncated = |cause: &str| format!("it is truncated or not valid YAML: {cause}");
    let report = yaml::parse(input.text()).map_err(|cause| truncated(&cause))?;
    let part = |key| {
        report
            .get(key)
            .ok_or_else(|| truncated(&format!("it has no `{key}`")))
    };
    // MutPy writes the time last.
    part("total_time")?;
    let (mutations, score) = (part("mutations")?, part("mutation_score")?);
    let outcomes = mutations.items.iter().map(|mutant| outcome(mutant));
    let results = Results {
        lacks_source_roots: true,
        ..Results::of(outcomes.collect::<Reading<_>>()?)
    };
    let score = score.text.as_ref().and_then(|text| text.parse().ok());
    Ok(results.scoring("score", score))
}

fn outcome(mutant: &Node) -> Reading<Outcome> {
    let tag = mutant.get("module").and_then(|it| it.tag.as_deref());
    let module = tag.and_then(|tag| Some(tag.split_once("python/module:")?.1));
    let module = module.ok_or("a mutant has lost the tag that names its module")?;
    let edits = mutant.get("mutations").map_or(&[][..], |it| &it.items);
    let line = edits
        .first()
        .and_then(|it| it.text_of("lineno")?.parse().ok());
    let line = line.ok_or("a mutant has no `lineno`")?;
    let operators = Vec::from_iter(edits.iter().filter_map(|it| it.text_of("operator")));
    let status = match mutant.text_of("status").unwrap_or_default() {
        "killed" => Status::Killed,
        "timeout" => Status::Timeout,
        "survived" => Status::Survived,
        "incompetent" => Status::Unviable,
        other => return super::unknown_status(other),
    };
    let text = |key| mutant.text_of(key).map(str::to_owned);
    Ok(Outcome {
        name: text("number"),
        operator: Some(operators.join("+")),
        description: operators
            .first()
            .and_then(|code| meaning(code))
            .map(str::to_owned),
        killed_by: text("killer"),
        detail: text("exception_traceback"),
        ..Outcome::new(
            module.replace('.', "/") + ".py",
            ReportedLocation::line(line),
            status,
        )
    })
}

fn meaning(operator: &str) -> Option<&'static str> {
    Some(match operator {
        "AOD" => "removed a sign",
        "AOR" => "replaced an arithmetic operator",
        "ASR" => "replaced an assignment operator",
        "BCR" => "swapped break and continue",
        "COD" => "removed a negation",
        "COI" => "negated a condition",
        "CRP" => "replaced a constant",
        "DDL" => "removed a decorator",
        "LCR" => "swapped `and` and `or`",
        "ROR" => "replaced a comparison",
        "SDL" => "removed a statement",
        _ => return None,
    })
}
