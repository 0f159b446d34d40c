//! Takes secrets out of a plan's results, before the cache or a report sees them.

use crate::engine::plan::Plan;
use crate::lang::Context;
use crate::secrets::Secrets;

/// A cached verdict is masked already, but its explanation may be new.
pub fn results(plan: &mut Plan, context: &Context) {
    let (mut verdicts, mut explanations) = (Vec::new(), Vec::new());
    for entry in &mut plan.sample {
        verdicts.extend(entry.verdict.as_mut().filter(|_| !entry.cached));
        explanations.extend(&mut entry.explanation);
    }
    let names = context.names_at_base.unwrap_or_default();
    let secrets = Secrets::new(context.settings).with_earlier_names(names);
    secrets.mask_results(verdicts, explanations);
    let tested = plan
        .packages
        .iter_mut()
        .filter(|it| it.files_read.is_some());
    (tested.flat_map(|it| &mut it.skipped_tests)).for_each(|it| secrets.mask_skipped(it));
}
