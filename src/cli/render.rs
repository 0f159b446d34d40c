//! `fang report` and `fang merge`, which run no test.

use super::args::{self, MergeArgs, ReportArgs};
use super::publish::{Publisher, configure, exit_of};
use super::{Console, Exit};
use crate::model::{GateRules, Report, Result};
use crate::settings::Verbosity;
use crate::{engine, score, store, tools};

pub fn report(args: &ReportArgs, console: &mut Console) -> Result<Exit> {
    let (folders, flags) = (args.project.folders()?, args.rendering.options());
    let (settings, presentation) = configure(&flags, &args.rendering.config, &folders, console)?;
    let regions = args.region.iter().map(|region| folders.region(region));
    let regions = regions.collect::<Result<Vec<_>>>()?;
    let mut report = store::kept_run(&folders.project, args.run)?;
    let gates_anew = flags.gate.rules() != GateRules::default();
    if gates_anew {
        // Whoever asks for a gate here wants it to count, whatever the run was told.
        report.gate_rules.advisory = false;
        report.gate_rules = flags.gate.rules().over(report.gate_rules);
        tools::recheck(&mut report, &settings);
        score::tally(&mut report);
    }
    let report = engine::regions::narrow(report, &regions)?;
    if presentation.verbosity != Verbosity::Quiet {
        // A later run that stopped at an error has left this one in place.
        console.note(&format!("This run ended at {}.", report.timestamp));
    }
    repeat_notices(&report, *console);
    Publisher::new(presentation, folders, *console)?.result(&report)?;
    if gates_anew {
        exit_of(&report)
    } else {
        Ok(Exit::Success)
    }
}

pub fn merge(args: &MergeArgs, console: &mut Console) -> Result<Exit> {
    let (folders, flags) = (
        args::folders(args.project.as_deref())?,
        args.rendering.options(),
    );
    let (settings, presentation) = configure(&flags, &args.rendering.config, &folders, console)?;
    let shards = args.files.iter();
    let shards = shards.map(|file| Ok((file.display().to_string(), store::read_report(file)?)));
    let mut report = score::merge(shards.collect::<Result<_>>()?)?;
    let recorded = report.gate_rules.over(settings.gates);
    report.gate_rules = flags.gate.rules().over(recorded);
    score::tally(&mut report);
    let publisher = Publisher::new(presentation, folders, *console)?;
    repeat_notices(&report, *console);
    publisher.keep(&mut report);
    publisher.result(&report)?;
    exit_of(&report)
}

pub fn repeat_notices(report: &Report, console: Console) {
    for notice in &report.notices {
        console.note(notice);
    }
}
