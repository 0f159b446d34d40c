//! A mutant is not detected by a test that may have failed only because fang refused a write.

use crate::model::{MutantReport, Verdict};
use crate::sandbox::Refusal;

/// `refusal` is one that occurred in the runs that gave the verdict.
pub fn unless_refused(verdict: Verdict, refusal: Option<Refusal>) -> Verdict {
    let is_failure = verdict.status().is_detected() || matches!(verdict, Verdict::Unviable { .. });
    let Some(Refusal { path }) = refusal.filter(|_| is_failure) else {
        return verdict;
    };
    let home = dirs::home_dir().unwrap_or_default();
    let place = path.map_or("a file".to_owned(), |path| match path.strip_prefix(home) {
        Ok(rest) if rest != path => format!("~/{}", rest.display()),
        _ => path.display().to_string(),
    });
    Verdict::Refused {
        detail: format!("{}{place}, outside its copy", MutantReport::REFUSED_WRITE),
    }
}
