//! Gives lost kills their final verdicts.

use std::collections::HashMap;

use crate::engine::plan::PlannedPackage;
use crate::engine::{conditional, side_run};
use crate::lang::Context;
use crate::model::{MutantReport, PackageReport, Result, Status};

/// Those of `lost` that the whole suite misses. One that gets no verdict stays as it was.
/// The suites of `green` have passed already.
pub fn retest(
    lost: &[MutantReport],
    green: &[&PackageReport],
    context: &Context,
) -> Result<Vec<MutantReport>> {
    let mut plan = side_run::plan_again(lost, context)?;
    let is_green = |it: &PlannedPackage| {
        let own = (it.language, it.package.path());
        green.iter().any(|it| (&*it.language, &*it.path) == own)
    };
    plan.demands.skips_suite_if_all_killed = plan.packages.iter().all(is_green);
    side_run::test_even_without_tests(&mut plan, context)?;
    let builds = conditional::builds(&plan);
    let mut now = side_run::results(plan, context);
    let files = side_run::whole_files(lost.iter().map(|it| it.path.as_str()));
    conditional::measure(builds, &files, None, &mut now, context)?;
    let earlier = HashMap::<_, _>::from_iter(lost.iter().map(|it| (&it.id, it)));
    let still_lost = |now: MutantReport| match now.status {
        Status::Survived | Status::Unreached => Some(MutantReport {
            was_killed_by: earlier[&now.id].was_killed_by.clone(),
            ..now
        }),
        Status::NotCompiled | Status::NotRun | Status::Error => Some(earlier[&now.id].clone()),
        Status::Killed | Status::Timeout | Status::Crashed | Status::Unviable | Status::Ignored => {
            None
        }
    };
    Ok(now.into_iter().filter_map(still_lost).collect())
}
