//! Tells the user why mutants get builds of their own, and what to do about it.

use std::collections::{BTreeMap, HashSet};

use crate::lang::rust::build::PlacedMutant;
use crate::lang::rust::runtime::layout::SHARED_MEMORY_VARIABLE;
use crate::model::{Mutant, Operator};
use crate::runner::SlowRoute;

const MOST_PLACES: usize = 3;

/// Why a mutant has no switch that trials can use.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum NoSwitch {
    /// It is in a static, a constant or a `const fn`.
    CompileTime,
    /// It replaces the body of a function that returns `impl Trait`, where no wrapper can stand.
    OpaqueResult,
    /// Its switch does not compile.
    Rejected,
    /// Its code runs in a process that is not told which switches are on.
    OutsideTests,
    ReadAsText,
}

impl NoSwitch {
    /// Of a subject that the build does not hold.
    pub fn of_unplaced(
        PlacedMutant {
            mutant, placement, ..
        }: &PlacedMutant,
    ) -> Self {
        let is_const_fn = mutant.source.slice(placement.item).starts_with("const");
        match mutant.change.operator {
            // No check takes such an edit, since it has no time limit and a constant may never end.
            _ if placement.has_twin() => Self::CompileTime,
            _ if !placement.slots.is_empty() => Self::Rejected,
            Operator::Body | Operator::Undo if !is_const_fn => Self::OpaqueResult,
            _ => Self::CompileTime,
        }
    }

    fn route(self, places: &str) -> SlowRoute {
        const IGNORE: &str = "If that takes too long, mark the code with `// fang: ignore-block`.";
        match self {
            Self::CompileTime => own_builds(format!("the compiler evaluates {places}"), IGNORE),
            Self::OpaqueResult => own_builds(
                format!("another body changes the type behind `impl Trait` in {places}"),
                IGNORE,
            ),
            Self::Rejected => own_builds(
                format!("the edit and the original do not compile side by side in {places}"),
                IGNORE,
            ),
            Self::OutsideTests => own_builds(
                format!("a build, or a child process with a cleared environment, runs {places}"),
                &format!(
                    "Pass {} on to such a child, or leave the file out with --exclude.",
                    SHARED_MEMORY_VARIABLE.trim_end_matches('\0')
                ),
            ),
            Self::ReadAsText => own_builds(
                format!("the package reads {places} as text"),
                "If that takes too long, leave the file out with --exclude.",
            ),
        }
    }

    fn place(self, mutant: &Mutant) -> String {
        let (region, path) = (&mutant.change.region, mutant.path());
        match (&region.function, self) {
            (_, Self::ReadAsText) | (None, _) => path.to_owned(),
            (Some(name), _) => format!("`{}` of {path}", name.replace('.', "::")),
        }
    }
}

/// One route for each reason, which names the first places that it applies to.
pub fn by_reason<'a>(
    mutants: impl Iterator<Item = (&'a Mutant, NoSwitch)>,
) -> BTreeMap<NoSwitch, SlowRoute> {
    let mut mutants = Vec::from_iter(mutants);
    mutants.sort_by_key(|(it, _)| (it.path(), it.change.span));
    let mut places = BTreeMap::<_, Vec<_>>::new();
    for (mutant, reason) in mutants {
        places.entry(reason).or_default().push(reason.place(mutant));
    }
    let route = |(reason, places): (NoSwitch, _)| (reason, reason.route(&listed(places)));
    places.into_iter().map(route).collect()
}

pub fn own_builds(cause: impl Into<String>, next_step: &str) -> SlowRoute {
    SlowRoute {
        cost: "a build of its own",
        cause: cause.into(),
        next_step: next_step.to_owned(),
    }
}

fn listed(mut places: Vec<String>) -> String {
    let mut seen = HashSet::new();
    places.retain(|it| seen.insert(it.clone()));
    if places.len() > MOST_PLACES + 1 {
        let more = places.split_off(MOST_PLACES).len();
        places.push(format!("{more} more"));
    }
    let last = places.pop().unwrap_or_default();
    match places.is_empty() {
        true => last,
        false => format!("{} and {last}", places.join(", ")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_few_places_are_named_once_each() {
        let check = |places: &str| listed(places.split(' ').map(str::to_owned).collect());
        assert_eq!(check("a a"), "a");
        assert_eq!(check("a b a c"), "a, b and c");
        assert_eq!(check("a b c d e"), "a, b, c and 2 more");
    }
}
