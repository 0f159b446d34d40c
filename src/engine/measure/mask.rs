//! Takes secrets out of a plan's results, before the cache or a report sees them.

use crate::engine::plan::Plan;
use crate::secrets::Secrets;
use crate::settings::Settings;

/// A cached verdict is masked already, but its explanation may be new.
pub fn results(plan: &mut Plan, settings: &Settings) {
    let (mut verdicts, mut explanations) = (Vec::new(), Vec::new());
    for entry in &mut plan.sample {
        verdicts.extend(entry.verdict.as_mut().filter(|_| !entry.cached));
        explanations.extend(&mut entry.explanation);
    }
    Secrets::new(settings).mask_results(verdicts, explanations);
}
