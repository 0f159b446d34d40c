//! Splices switches into the text of a file, and keeps every line where it was. Pure.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt::Write;
use std::sync::Arc;

use crate::lang::rust::build::Subject;
use crate::lang::rust::mutate::{Shape, Slot};
use crate::lang::rust::runtime::CRATE;
use crate::lang::rust::syntax::on_one_line;
use crate::model::{Source, Span};

/// The arm of a site that holds one mutant. Arm 0 is the original.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Switch {
    pub site: usize,
    pub arm: u8,
}

pub struct Woven {
    pub source: Arc<Source>,
    pub text: String,
    pub placed: Vec<Placed>,
}

/// Where a mutant ended up, in the woven text.
pub struct Placed {
    /// Its index among all subjects.
    pub subject: usize,
    pub switch: Switch,
    pub arm: Span,
    pub site: Span,
    pub item: Span,
}

/// Text to insert. At one offset, inner sites close first, and then outer ones open first.
struct Insertion {
    order: (usize, Edge),
    text: String,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Edge {
    Close(Reverse<(usize, Shape)>),
    Tick,
    Open(Reverse<usize>, Shape),
}

/// Each of `chosen` is a subject of one file, with its index and the slot to use. Sites are
/// numbered from `sites`, which is advanced. A subject that cannot be placed is left out.
pub fn weave(
    source: &Arc<Source>,
    chosen: &[(usize, &Subject, Slot)],
    loops: &[usize],
    sites: &mut usize,
) -> Woven {
    let mut by_slot = BTreeMap::<Slot, Vec<_>>::new();
    for &(index, subject, slot) in chosen {
        let arms = by_slot.entry(slot).or_default();
        if arms.len() < usize::from(u8::MAX) {
            arms.extend(arm_code(subject, slot).map(|code| (index, subject, code)));
        }
    }
    let ticks = loops.iter().map(|&at| Insertion {
        order: (at, Edge::Tick),
        text: format!("{CRATE}::tick(); "),
    });
    let mut insertions: Vec<_> = ticks.collect();
    let mut pending = Vec::new();
    for (slot, arms) in by_slot {
        let site = std::mem::replace(sites, *sites + 1);
        let codes = arms.iter().map(|(_, _, code)| code.as_str());
        let (open, close, arm_spans) = site_text(site, slot.shape, codes);
        let (opener, closer) = (insertions.len(), insertions.len() + 1);
        let Span { start, end } = slot.span;
        insertions.push(Insertion {
            order: (start, Edge::Open(Reverse(end), slot.shape)),
            text: open,
        });
        insertions.push(Insertion {
            order: (end, Edge::Close(Reverse((start, slot.shape)))),
            text: close,
        });
        let holder = if slot.shape == Shape::Body {
            opener
        } else {
            closer
        };
        for (((index, subject, _), span), arm) in arms.into_iter().zip(arm_spans).zip(1..=u8::MAX) {
            let switch = Switch { site, arm };
            pending.push((index, subject, switch, span, holder, [opener, closer]));
        }
    }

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
    let placed = pending
        .into_iter()
        .map(|(subject, it, switch, arm, holder, [opener, closer])| {
            let (base, item) = (landed[holder].start, it.placement.item);
            let last = if holder == opener { opener } else { closer };
            Placed {
                subject,
                switch,
                arm: Span::new(base + arm.start, base + arm.end),
                site: Span::new(landed[opener].start, landed[last].end),
                item: Span::new(moved(item.start), moved(item.end)),
            }
        });
    Woven {
        source: Arc::clone(source),
        placed: placed.collect(),
        text,
    }
}

/// What the mutant's arm evaluates.
fn arm_code(subject: &Subject, slot: Slot) -> Option<String> {
    let (text, change) = (&subject.mutant.source.text, &subject.mutant.change);
    match slot.shape {
        Shape::Body => Some(format!("return {}", change.replacement)),
        Shape::Statement | Shape::Arm => Some(String::new()),
        Shape::Block | Shape::Value => {
            let before = text.get(slot.span.start..change.span.start)?;
            let after = text.get(change.span.end..slot.span.end)?;
            let code = on_one_line(&[before, &change.replacement, after].concat())?;
            // Without them, an arm would end after a leading block, as in `match x { .. } + 1`.
            Some(format!("({code})"))
        }
    }
}

/// The text before and after a slot, and where each arm is within the one that holds it.
fn site_text<'a>(
    site: usize,
    shape: Shape,
    codes: impl ExactSizeIterator<Item = &'a str>,
) -> (String, String, Vec<Span>) {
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
        Shape::Body => (String::new(), format!("match {call} {{ 0 => {{}}"), " } "),
        Shape::Block => (format!("match {call} {{ 0 => ("), ")".to_owned(), " }"),
        Shape::Value => (format!("(match {call} {{ 0 => ("), ")".to_owned(), " })"),
    };
    let mut arms = Vec::new();
    for (code, arm) in codes.zip(1..) {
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
        _ => (open, text, arms),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::lang::rust::{mutate, syntax};
    use crate::model::Mutant;

    fn woven(text: &str) -> Woven {
        let source = Arc::new(Source::from_text("lib.rs", text));
        let found = mutate::find(&source, &Default::default(), &Default::default(), false).unwrap();
        let subject = |(change, placement)| Subject {
            mutant: Mutant::identify(&source, vec![change]).remove(0),
            placement,
            member: 0,
        };
        let subjects: Vec<_> = found.proposals.into_iter().map(subject).collect();
        let chosen = subjects
            .iter()
            .enumerate()
            .map(|(at, it)| (at, it, it.placement.slots[0]));
        weave(&source, &chosen.collect::<Vec<_>>(), &found.loops, &mut 0)
    }

    #[test]
    fn nested_switches_parse_and_keep_every_line_in_place() {
        let text = "fn f(a: u8) -> u8 {\n for i in 0..a {\n g(i // why\n + 1);\n }\n \
                    match a { 0 => 1, _ => { a * 2 } } // end\n}\n";
        let woven = woven(text).text;
        assert!(syntax::with_file(&woven, |_| ()).is_ok(), "{woven}");
        let end = |text: &str| text.lines().position(|line| line.ends_with("// end"));
        assert_eq!(end(&woven), end(text));
    }

    #[test]
    fn each_mutant_knows_its_arm() {
        let Woven { text, placed, .. } = woven("fn f(a: u8) -> bool { a < a }");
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
