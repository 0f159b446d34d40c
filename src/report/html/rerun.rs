//! Commands that test a mutant again, when run at the top of the repository.

use crate::model::{MutantReport, Operator, Report};
use crate::report::findings::Finding;

/// `None` for another tool's mutant, which fang cannot test.
pub fn of_mutant(report: &Report, mutant: &MutantReport) -> Option<String> {
    let line = mutant.first_line();
    (mutant.origin.is_none()).then(|| command(report, mutant, [line, line]))
}

pub fn of_function(report: &Report, finding: &Finding) -> String {
    let lines = || finding.mutants().map(MutantReport::first_line);
    let lines = [lines().min(), lines().max()].map(|it| it.unwrap_or(1));
    command(report, finding.lead, lines)
}

fn command(report: &Report, lead: &MutantReport, [first, last]: [u32; 2]) -> String {
    let project = match &*report.project_path {
        "" => String::new(),
        folder => format!(" --project {}", argument(folder)),
    };
    // Outside a diff, only its id brings up the edit that checks a whole function.
    let choice = match lead.has_operator(Operator::Function) {
        true => format!("--mutant {}", argument(&lead.id.0)),
        false => format!("--lines {first}-{last}"),
    };
    format!(
        "fang run{project} --paths {} {choice}",
        argument(&lead.path)
    )
}

fn argument(path: &str) -> String {
    // A leading dash would make the path a flag.
    let path = format!("{}{path}", if path.starts_with('-') { "./" } else { "" });
    shlex::try_quote(&path).unwrap_or_default().into_owned()
}
