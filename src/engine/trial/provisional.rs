//! Shows survivors to someone who would otherwise wait for a slow suite to confirm them.

use std::collections::HashSet;
use std::time::Duration;

use crate::model::{Mutant, MutantId};

/// A quicker suite is done before anyone would act on the news.
pub const SLOW_SUITE: Duration = Duration::from_secs(5);
const MOST_SHOWN: usize = 20;

#[derive(Default)]
pub struct Provisional {
    found: HashSet<MutantId>,
}

impl Provisional {
    /// The line to show for a survivor, if it is a new one.
    pub fn add(&mut self, mutant: &Mutant, is_confirmed: bool) -> Option<String> {
        self.found.insert(mutant.id.clone()).then_some(())?;
        if self.found.len() > MOST_SHOWN {
            let rest = "There are more survivors, which the report will show.";
            return (self.found.len() == MOST_SHOWN + 1).then(|| rest.to_owned());
        }
        let first_line = |code: &str| code.lines().next().unwrap_or_default().to_owned();
        let change = match first_line(&mutant.change.replacement).as_str() {
            "" => "dropped".to_owned(),
            new => format!("to `{new}`"),
        };
        let kind = match is_confirmed {
            true => "Survivor",
            false => "Provisional survivor, not yet confirmed",
        };
        Some(format!(
            "{kind}: {}:{} `{}` {change}",
            mutant.path(),
            mutant.lines().start(),
            first_line(mutant.original()),
        ))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_list_of_survivors_says_once_that_it_leaves_some_out() {
        let mut mutants = Mutant::examples("m.py", &"a + b\n".repeat(MOST_SHOWN + 2));
        mutants[0].change.replacement.clear();
        let mut shown = Provisional::default();
        let lines = Vec::from_iter(mutants.iter().filter_map(|it| shown.add(it, false)));
        assert!(lines[0].ends_with("m.py:1 `+` dropped"), "{}", lines[0]);
        assert!(lines[1].ends_with("m.py:2 `+` to `-`"), "{}", lines[1]);
        assert_eq!(lines.len(), MOST_SHOWN + 1);
        let mut again = Provisional::default();
        assert!(
            again
                .add(&mutants[0], true)
                .unwrap()
                .starts_with("Survivor: m.py:1")
        );
        assert_eq!(again.add(&mutants[0], true), None);
        assert!(lines[MOST_SHOWN].starts_with("There are more"));
    }
}
