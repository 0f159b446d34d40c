//! The marks and probes of one file, which observe its code and never change what it does. Pure.

use std::collections::{BTreeMap, BTreeSet};

use super::shared_memory::Size;
use crate::lang::rust::build::PlacedMutant;
use crate::lang::rust::mutate::{Guard, Mark, Method, Role, Slot, Tap};
use crate::lang::rust::runtime::CRATE;
use crate::lang::rust::runtime::layout::{AS_LEFT, AS_RIGHT, AS_VALUE};
use crate::model::Span;

#[derive(Default)]
pub struct Observers {
    /// The site that counts each mark.
    pub marks: BTreeMap<Mark, usize>,
    /// With the probe that each reports to.
    pub taps: BTreeSet<(Tap, usize)>,
    /// By the observed code, and the role of its first tap.
    probes: BTreeMap<(Span, Role), usize>,
}

impl Observers {
    /// Adds the marks that show which guard, if any, keeps the tests from a subject.
    pub fn add_marks(&mut self, subject: &PlacedMutant, guards: &[Guard], size: &mut Size) {
        for guard in Guard::chain(guards, subject.placement.guard) {
            for mark in [guard.arrival, guard.entry] {
                self.marks
                    .entry(mark)
                    .or_insert_with(|| next(&mut size.sites));
            }
        }
    }

    /// The subject's probe, if it needs one and its switch in `slot` leaves room for it.
    pub fn add_probe(
        &mut self,
        subject: &PlacedMutant,
        slot: Slot,
        size: &mut Size,
    ) -> Option<usize> {
        let probe_spec = subject.placement.probe_spec.as_ref()?;
        // A mutant's arm is a bare copy of its slot, so a probe within the slot would miss it.
        if probe_spec.method == Method::Compare && !probe_spec.code.contains(slot.span) {
            return None;
        }
        let key = (probe_spec.code, probe_spec.taps.first()?.role);
        let probe = *self
            .probes
            .entry(key)
            .or_insert_with(|| next(&mut size.probes));
        self.taps
            .extend(probe_spec.taps.iter().map(|&tap| (tap, probe)));
        Some(probe)
    }
}

pub fn next(counter: &mut usize) -> usize {
    std::mem::replace(counter, *counter + 1)
}

pub fn mark_text(site: usize) -> String {
    format!("{CRATE}::mark({site}); ")
}

/// The text before and after a tapped expression, which is still evaluated once and in place.
pub fn tap_text(role: Role, probe: usize) -> (String, &'static str) {
    let borrowed = |role| (format!("*{CRATE}::peek({probe}, {role}, &("), "))");
    let moved = |role| (format!("{CRATE}::see({probe}, {role}, "), ")");
    match role {
        Role::Left => borrowed(AS_LEFT),
        Role::Right => borrowed(AS_RIGHT),
        Role::Start => moved(AS_LEFT),
        Role::End => moved(AS_RIGHT),
        Role::Returned | Role::Value => moved(AS_VALUE),
        Role::Assigned => (format!("*{CRATE}::Assigned({probe}, &mut ("), ")).1"),
        Role::Overwritten => (
            format!("*{CRATE}::Overwritten::new({probe}, &mut ("),
            ")).place",
        ),
    }
}
