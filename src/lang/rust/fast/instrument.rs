//! Splices switches into the text of a file, and keeps every line where it was. Pure.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fmt::Write;
use std::rc::Rc;
use std::sync::Arc;

use super::assertions::message_arguments;
use super::observers::{Observers, mark_text, next, tap_text};
use super::shared_memory::{Size, Switch};
use crate::lang::rust::build::PlacedMutant;
use crate::lang::rust::mutate::{Constant, FAILURE, Flow, Mark, Role, Shape, Slot};
use crate::lang::rust::runtime::CRATE;
use crate::lang::rust::syntax::on_one_line;
use crate::model::{Mutant, Operator, Source, Span};

pub struct InstrumentedFile {
    pub source: Arc<Source>,
    pub text: String,
    pub placed: Vec<Placed>,
    /// The site that counts each mark.
    pub marks: BTreeMap<Mark, usize>,
}

/// Where a mutant ended up, in the instrumented text.
#[derive(Clone)]
pub struct Placed {
    /// Its index among all subjects.
    pub subject: usize,
    pub switch: Switch,
    pub arm: Span,
    pub site: Span,
    pub item: Span,
    pub is_in_first_slot: bool,
    pub is_observed: bool,
    pub probe: Option<usize>,
    /// The code that holds the probe's taps.
    pub tapped: Option<Span>,
    pub has_tap_in_arm: bool,
    /// For the twin of a constant, the switches that read it.
    pub readings: Vec<Span>,
}

/// A subject of one file that is to get a switch.
#[derive(Clone, Copy)]
pub struct Chosen<'a> {
    /// Among all subjects.
    pub index: usize,
    pub subject: &'a PlacedMutant,
    pub slot: Slot,
    /// Whether it gets its marks and its probe too.
    pub is_observed: bool,
}

/// Text to insert. At one offset, inner sites close first, and then outer ones open first.
struct Insertion {
    order: (usize, Edge),
    text: String,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Edge {
    Close(Reverse<(usize, Layer)>),
    Statement,
    Open(Reverse<usize>, Layer),
}

/// Wrappers of one span nest in this order, the outermost first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Layer {
    Statements(Shape),
    Mark,
    Tap(Role, usize),
    Expression(Shape),
}

/// One site, by the indices of its insertions.
struct Pieces {
    opener: usize,
    /// The insertion within which `arms` lie.
    holder: usize,
    arms: Vec<Span>,
    readings: Vec<[usize; 2]>,
}

#[derive(Default)]
struct Insertions(Vec<Insertion>);

impl Insertions {
    /// Returns its index.
    fn statement(&mut self, at: usize, text: String) -> usize {
        let order = (at, Edge::Statement);
        self.0.push(Insertion { order, text });
        self.0.len() - 1
    }

    fn site(&mut self, site: usize, slot: Slot, codes: &[&str]) -> Pieces {
        let (open, close, arms) = site_text(site, slot.shape, codes);
        let layer = match slot.shape {
            Shape::Body | Shape::Items | Shape::Statement => Layer::Statements(slot.shape),
            _ => Layer::Expression(slot.shape),
        };
        let [opener, closer] = self.wrap(slot.span, layer, open, close);
        Pieces {
            opener,
            holder: if matches!(slot.shape, Shape::Body | Shape::Items) {
                opener
            } else {
                closer
            },
            arms,
            readings: Vec::new(),
        }
    }

    /// Declares a twin of the constant for each value, and switches between them at every use.
    fn twins(&mut self, site: usize, constant: &Constant, kind: &str, values: &[&str]) -> Pieces {
        let names = Vec::from_iter((1..=values.len()).map(|arm| format!("FANG_{site}_{arm}")));
        let (mut text, mut arms) = (String::new(), Vec::new());
        for (name, value) in names.iter().zip(values) {
            let start = text.len();
            let _ = write!(text, " const {name}: {kind} = {value};");
            arms.push(Span::new(start, text.len()));
        }
        let holder = self.statement(constant.end, text);
        let names = Vec::from_iter(names.iter().map(String::as_str));
        let shape = Shape::Constant;
        let switch = |&span: &Span| {
            let pieces = self.site(site, Slot { span, shape }, &names);
            [pieces.opener, pieces.holder]
        };
        Pieces {
            opener: holder,
            holder,
            arms,
            readings: constant.uses.iter().map(switch).collect(),
        }
    }

    /// Returns the indices of the two.
    fn wrap(&mut self, span: Span, layer: Layer, open: String, close: String) -> [usize; 2] {
        let Span { start, end } = span;
        self.0.push(Insertion {
            order: (start, Edge::Open(Reverse(end), layer)),
            text: open,
        });
        self.0.push(Insertion {
            order: (end, Edge::Close(Reverse((start, layer)))),
            text: close,
        });
        [self.0.len() - 2, self.0.len() - 1]
    }

    /// Comes last. `switches` are in the order of their slots.
    fn keep_messages(
        &mut self,
        source: &Source,
        conditions: &[Span],
        switches: &[(Span, &Mutant, Switch)],
    ) {
        let offsets = BTreeSet::from_iter(self.0.iter().map(|it| it.order.0));
        for &condition in conditions {
            let Span { start, end } = condition;
            if offsets.range(start..=end).next().is_none() {
                continue;
            }
            let first = switches.partition_point(|(slot, ..)| slot.start < start);
            let near = switches[first..].iter().take_while(|it| it.0.start < end);
            let inside = near.filter(|it| condition.contains(it.0));
            let inside = Vec::from_iter(inside.map(|&(_, mutant, switch)| (mutant, switch)));
            self.statement(end, message_arguments(source, condition, &inside));
        }
    }

    fn observe(&mut self, observers: &Observers) {
        for (&mark, &site) in &observers.marks {
            match mark {
                Mark::Before(at) => drop(self.statement(at, mark_text(site))),
                Mark::Around(span) => {
                    let open = format!("{{ {}", mark_text(site));
                    self.wrap(span, Layer::Mark, open, " }".to_owned());
                }
            }
        }
        for &(tap, probe) in &observers.taps {
            let (open, close) = tap_text(tap.role, probe);
            self.wrap(
                tap.span,
                Layer::Tap(tap.role, probe),
                open,
                close.to_owned(),
            );
        }
    }
}

/// Sites and probes are numbered on from `size`. A subject that cannot be placed is left out.
pub fn instrument(
    source: &Arc<Source>,
    chosen: &[Chosen],
    flow: &Flow,
    size: &mut Size,
) -> InstrumentedFile {
    let (mut by_slot, mut observers) = (BTreeMap::<Slot, Vec<_>>::new(), Observers::default());
    for it in chosen {
        let mut probe = None;
        if it.is_observed {
            observers.add_marks(it.subject, &flow.guards, size);
            probe = observers.add_probe(it.subject, it.slot, size);
        }
        let arms = by_slot.entry(it.slot).or_default();
        if arms.len() < usize::from(u8::MAX) {
            arms.extend(arm_code(it, probe).map(|code| (it, probe, code)));
        }
    }
    let mut insertions = Insertions::default();
    for &at in flow.loops.iter().filter(|_| !chosen.is_empty()) {
        insertions.statement(at, format!("{CRATE}::tick(); "));
    }
    insertions.observe(&observers);
    let constants = HashMap::<_, _>::from_iter(flow.constants.iter().map(|it| (it.value, it)));
    let mut pending = Vec::new();
    for (slot, arms) in by_slot {
        let site = next(&mut size.sites);
        let codes = Vec::from_iter(arms.iter().map(|(_, _, code)| code.as_str()));
        let constant = constants
            .get(&slot.span)
            .filter(|_| slot.shape == Shape::Constant);
        let pieces = Rc::new(match constant {
            Some(constant) => {
                let kind = on_one_line(source.slice(constant.kind)).unwrap_or_default();
                insertions.twins(site, constant, &kind, &codes)
            }
            None => insertions.site(site, slot, &codes),
        });
        for ((it, probe, _), arm) in arms.into_iter().zip(1..=u8::MAX) {
            pending.push((it, probe, Switch { site, arm }, Rc::clone(&pieces)));
        }
    }
    let switches = pending
        .iter()
        .map(|(it, _, switch, _)| (it.slot.span, &it.subject.mutant, *switch));
    insertions.keep_messages(source, &flow.quoted_conditions, &Vec::from_iter(switches));

    let Insertions(insertions) = insertions;
    let mut in_order: Vec<_> = (0..insertions.len()).collect();
    in_order.sort_by_key(|&index| insertions[index].order);
    let (mut text, mut done) = (String::new(), 0);
    let mut landed = vec![Span::new(0, 0); insertions.len()];
    for &index in &in_order {
        let Insertion { order, text: new } = &insertions[index];
        text += &source.text[std::mem::replace(&mut done, order.0)..order.0];
        landed[index] = Span::new(text.len(), text.len() + new.len());
        text += new;
    }
    text += &source.text[done..];
    let moved = |offset: usize| {
        let before = in_order.partition_point(|&index| insertions[index].order.0 <= offset);
        let last = before.checked_sub(1).map(|last| in_order[last]);
        last.map_or(offset, |last| {
            landed[last].end + offset - insertions[last].order.0
        })
    };
    let moved_span = |span: Span| Span::new(moved(span.start), moved(span.end));
    let between = |[first, last]: [usize; 2]| Span::new(landed[first].start, landed[last].end);
    let placed = pending.into_iter().map(|(it, probe, switch, pieces)| {
        let arm = pieces.arms[usize::from(switch.arm) - 1];
        let (base, placement) = (landed[pieces.holder].start, &it.subject.placement);
        let probe_spec = placement.probe_spec.as_ref().filter(|_| probe.is_some());
        Placed {
            subject: it.index,
            switch,
            arm: Span::new(base + arm.start, base + arm.end),
            site: between([pieces.opener, pieces.holder]),
            readings: pieces.readings.iter().copied().map(between).collect(),
            item: moved_span(placement.item),
            is_in_first_slot: placement.slots.first() == Some(&it.slot),
            is_observed: it.is_observed,
            probe,
            tapped: probe_spec.map(|it| moved_span(it.code)),
            has_tap_in_arm: probe_spec.is_some_and(|it| it.tap(Role::Assigned).is_some()),
        }
    });
    InstrumentedFile {
        source: Arc::clone(source),
        placed: placed.collect(),
        marks: observers.marks,
        text,
    }
}

/// What the mutant's arm evaluates.
fn arm_code(&Chosen { subject, slot, .. }: &Chosen, probe: Option<usize>) -> Option<String> {
    let (text, change) = (&subject.mutant.source.text, &subject.mutant.change);
    match slot.shape {
        Shape::Body => Some(match change.operator {
            Operator::Function => FAILURE.to_owned(),
            Operator::Undo => format!("return {{ {} }}", on_one_line(&change.replacement)?),
            _ => format!("return {}", change.replacement),
        }),
        Shape::Items => Some(format!(
            "return {CRATE}::Items::replaced({})",
            change.replacement
        )),
        Shape::Statement | Shape::Arm => Some(String::new()),
        Shape::Block | Shape::Value | Shape::Constant => {
            let mut before = text.get(slot.span.start..change.span.start)?.to_owned();
            let after = text.get(change.span.end..slot.span.end)?;
            // An assignment has no value to tap from outside, so its arm needs the tap on its place.
            let probe_spec = subject.placement.probe_spec.as_ref();
            if let Some((place, probe)) =
                probe_spec.and_then(|it| it.tap(Role::Assigned)).zip(probe)
            {
                let (open, close) = tap_text(Role::Assigned, probe);
                let rest = text.get(place.end..change.span.start)?;
                before = [&open, text.get(place.start..place.end)?, close, rest].concat();
            }
            let code = on_one_line(&[&before, &change.replacement, after].concat())?;
            // Without them, an arm would end after a leading block, as in `match x { .. } + 1`.
            Some(format!("({code})"))
        }
    }
}

/// The text before and after a slot, and where each arm is within the one that holds it.
fn site_text(site: usize, shape: Shape, codes: &[&str]) -> (String, String, Vec<Span>) {
    let call = format!("{CRATE}::site({site})");
    let count = codes.len();
    // The original comes first, so that the compiler takes its type and blames the other arms.
    let (open, mut text, end) = match shape {
        Shape::Arm => {
            return (
                String::new(),
                format!(" if {call} == 0"),
                vec![Span::new(0, 0); count],
            );
        }
        Shape::Statement => {
            return (
                format!("if {call} == 0 {{ "),
                " }".to_owned(),
                vec![Span::new(0, 0); count],
            );
        }
        Shape::Body | Shape::Items => (String::new(), format!("match {call} {{ 0 => {{}}"), " } "),
        Shape::Block => (format!("match {call} {{ 0 => ("), ")".to_owned(), " }"),
        Shape::Value | Shape::Constant => {
            (format!("(match {call} {{ 0 => ("), ")".to_owned(), " })")
        }
    };
    let mut arms = Vec::new();
    for (code, arm) in codes.iter().zip(1..) {
        let _ = match arm == count {
            true => write!(text, ", _ => "),
            false => write!(text, ", {arm} => "),
        };
        arms.push(Span::new(text.len(), text.len() + code.len()));
        text += code;
    }
    text += end;
    match shape {
        Shape::Body => (text, String::new(), arms),
        Shape::Items => (
            format!("{text}{CRATE}::Items::original({{ "),
            " })".to_owned(),
            arms,
        ),
        _ => (open, text, arms),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::lang::rust::syntax;

    fn instrumented(text: &str) -> InstrumentedFile {
        let (flow, subjects) = PlacedMutant::examples(text);
        let chosen = subjects.iter().enumerate().map(|(index, subject)| Chosen {
            index,
            subject,
            slot: subject.placement.slots[0],
            is_observed: true,
        });
        instrument(
            &subjects[0].mutant.source,
            &chosen.collect::<Vec<_>>(),
            &flow,
            &mut Size::default(),
        )
    }

    #[test]
    fn nested_switches_parse_and_keep_every_line_in_place() {
        let text = "fn f(a: u8) -> u8 {\n for i in 0..a {\n g(i // why\n + 1);\n }\n \
                    match a { 0 => 1, _ => { a * 2 } } // end\n}\n";
        let instrumented = instrumented(text).text;
        assert!(
            syntax::with_file(&instrumented, |_| ()).is_ok(),
            "{instrumented}"
        );
        let end = |text: &str| text.lines().position(|line| line.ends_with("// end"));
        assert_eq!(end(&instrumented), end(text));
    }

    #[test]
    fn each_mutant_knows_its_arm() {
        let InstrumentedFile { text, placed, .. } = instrumented("fn f(a: u8) -> bool { a < a }");
        let mut arms: Vec<_> = placed
            .iter()
            .map(|it| &text[it.arm.start..it.arm.end])
            .collect();
        arms.sort_unstable();
        assert_eq!(
            arms,
            ["(a <= a)", "(a >= a)", "return false", "return true"]
        );
        assert!(
            placed
                .iter()
                .all(|it| it.item.contains(it.site) && it.site.contains(it.arm))
        );
    }
}
