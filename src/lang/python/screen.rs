//! Finds the mutants that the project's interpreter does not compile, or compiles to the same code.
//!
//! A unit can be a whole table, so edits that lie far apart in it are compiled together. No operator
//! removes a binding, a `yield` or one of two brackets, so no edit can mend what a distant one breaks.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};

use super::outline::Outlines;
use super::project::{Interpreter, Variants};
use crate::model::{Mutant, Result, Source, Span, Verdict};
use crate::sandbox::Stop;

/// In bytes, between two edits that are compiled together.
const LEAST_GAP: usize = 80;

/// In bytes. To compare its code, a unit is compiled once for each edit.
const LONGEST_COMPARED_UNIT: usize = 4000;

/// Positions in the list of all mutants, in the order of their edits.
type Group = Vec<usize>;

/// Code that compiles by itself, and the groups of edits to try in it.
struct Batch<'a> {
    source: &'a Source,
    span: Span,
    /// What must stand in front of `span`.
    lead: String,
    groups: Vec<Group>,
}

pub fn screen(
    mutants: &[&Mutant],
    outlines: &Outlines,
    interpreter: &Interpreter,
    stop: &Stop,
) -> Result<Vec<Option<Verdict>>> {
    let compile = |batches: &[Batch]| {
        let variants = batches.iter().map(|batch| batch.variants(mutants));
        interpreter.compile(&Vec::from_iter(variants), stop)
    };
    let mut units = batches(mutants, 0..mutants.len(), |it| outlines.enclosing(it));
    for unit in &mut units {
        unit.groups = spread(unit.groups.concat(), mutants);
    }
    let mut suspects = Vec::new();
    while !units.is_empty() {
        let mut refusals = compile(&units)?.into_iter();
        for unit in &mut units {
            let groups = std::mem::take(&mut unit.groups).into_iter();
            for mut group in groups.filter(|_| refusals.next().flatten().is_some()) {
                match group.split_off(group.len() / 2) {
                    only if group.is_empty() => suspects.extend(only),
                    half => unit.groups.extend([group, half]),
                }
            }
        }
        units.retain(|unit| !unit.groups.is_empty());
    }
    // A unit is quick to compile, but only the whole file with one edit has the last word.
    let whole_file = |it: &Mutant| (Span::new(0, it.source.text.len()), String::new());
    let files = batches(mutants, suspects, whole_file);
    let positions = files.iter().flat_map(|file| file.groups.iter().flatten());
    let mut verdicts = vec![None; mutants.len()];
    for (&position, refusal) in positions.zip(compile(&files)?) {
        verdicts[position] = refusal.map(|it| Verdict::Unviable { detail: it.reason });
    }
    let is_open = |&it: &usize| verdicts[it].is_none() && !mutants[it].checks_function();
    let mut units = batches(mutants, (0..mutants.len()).filter(is_open), |it| {
        outlines.enclosing(it)
    });
    units.retain(|it| it.span.end - it.span.start <= LONGEST_COMPARED_UNIT);
    let variants = Vec::from_iter(units.iter().map(|unit| unit.variants(mutants)));
    let positions = units.iter().flat_map(|unit| unit.groups.iter().flatten());
    for (&position, is_same) in positions.zip(interpreter.gives_same_code(&variants, stop)?) {
        verdicts[position] = is_same.then_some(Verdict::Equivalent);
    }
    Ok(verdicts)
}

/// One for each piece of code that `enclosing` gives, with every mutant in a group of its own.
fn batches<'a>(
    mutants: &[&'a Mutant],
    positions: impl IntoIterator<Item = usize>,
    enclosing: impl Fn(&Mutant) -> (Span, String),
) -> Vec<Batch<'a>> {
    let mut batches = BTreeMap::new();
    for position in positions {
        let mutant = mutants[position];
        let (span, lead) = enclosing(mutant);
        let batch = batches.entry((mutant.path(), span)).or_insert(Batch {
            source: &mutant.source,
            span,
            lead,
            groups: Vec::new(),
        });
        batch.groups.push(vec![position]);
    }
    batches.into_values().collect()
}

/// As few groups as `LEAST_GAP` allows.
fn spread(mut positions: Vec<usize>, mutants: &[&Mutant]) -> Vec<Group> {
    positions.sort_by_key(|&position| mutants[position].change.span);
    let mut groups = Vec::<Group>::new();
    // For each group, where its next edit may start.
    let mut free_from = BinaryHeap::new();
    for position in positions {
        let span = mutants[position].change.span;
        let group = match free_from.peek() {
            Some(&Reverse((offset, group))) if offset <= span.start => {
                free_from.pop();
                group
            }
            _ => {
                groups.push(Group::new());
                groups.len() - 1
            }
        };
        groups[group].push(position);
        free_from.push(Reverse((span.end + LEAST_GAP, group)));
    }
    groups
}

impl Batch<'_> {
    fn variants<'a>(&self, mutants: &[&'a Mutant]) -> Variants<'a> {
        let moved = |offset: usize| offset - self.span.start + self.lead.len();
        let edit = |&position: &usize| {
            let change = &mutants[position].change;
            let Span { start, end } = change.span;
            (moved(start), moved(end), change.replacement.as_str())
        };
        let groups = self.groups.iter();
        Variants {
            text: [&self.lead, self.source.slice(self.span)].concat().into(),
            edits: groups.map(|it| it.iter().map(edit).collect()).collect(),
        }
    }
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use super::*;

    fn table(rows: usize) -> Vec<Mutant> {
        let rows = "        'é' + b,\n".repeat(rows);
        Mutant::examples("m.py", &format!("class A:\n    T = [\n{rows}    ]\n"))
    }

    fn verdicts(mutants: &[Mutant]) -> Vec<Option<Verdict>> {
        let stop = Stop::default();
        let python = Interpreter::describe(Path::new("python3"), Path::new("."), &[], &stop);
        let mutants = Vec::from_iter(mutants);
        screen(&mutants, &Outlines::default(), &python.unwrap(), &stop).unwrap()
    }

    /// The positions of the unviable ones.
    fn unviable(mutants: &[Mutant]) -> Vec<usize> {
        let verdicts = verdicts(mutants);
        Vec::from_iter((0..mutants.len()).filter(|&it| verdicts[it].is_some()))
    }

    #[test]
    fn an_edit_that_compiles_to_the_same_code_is_equivalent() {
        let text = "A = 2 + 0\nB = 2 + 1\nC = 0.0 + -0.0\ndef f(a):\n return a + 1\n a + 2\n";
        let same = verdicts(&Mutant::examples("m.py", text)).into_iter();
        let same = Vec::from_iter(same.map(|it| it == Some(Verdict::Equivalent)));
        assert_eq!(same, [true, false, true, false, true]);
        let unless_optimised = Mutant::examples("m.py", "if not __debug__: a + b\n");
        assert_eq!(verdicts(&unless_optimised), [None]);
    }

    #[test]
    fn a_longer_table_is_compiled_no_more_often() {
        let [short, long] = [30, 300].map(|rows| {
            let mutants = table(rows);
            spread(Vec::from_iter(0..rows), &Vec::from_iter(&mutants))
        });
        assert_eq!((short.len(), long.len()), (5, 5));
        assert_eq!(long.concat().len(), 300);
    }

    #[test]
    fn only_the_broken_edits_of_a_table_are_unviable() {
        let mut mutants = table(40);
        mutants.reverse();
        for (position, text) in [(3, "$"), (8, "+ (yield) +"), (39, "+ (")] {
            mutants[position].change.replacement = text.into();
        }
        assert_eq!(unviable(&mutants), [3, 8, 39]);
    }

    #[test]
    fn an_edit_that_compiles_only_within_its_file_is_viable() {
        let mut mutants = Mutant::examples("m.py", "+a\ndef f(): return +a\n");
        for mutant in &mut mutants {
            mutant.change.replacement = "@".into();
        }
        assert_eq!(unviable(&mutants), [1]);
    }
}
