//! The edit that shows whether any test runs a function.

use super::finder::Finder;
use super::{Placement, Shape, Slot};
use crate::model::{Candidate, Operator, Site, Span};

pub const FAILURE: &str = "panic!()";
const STUBS: [&str; 3] = ["todo!", "unimplemented!", "unreachable!"];

impl Finder<'_> {
    /// `body` covers the statements. Where they define a hidden type, they stay.
    pub fn fail_body(&mut self, body: Span, has_hidden_type: bool) {
        let code = self.source.slice(body);
        if self.here.declining.is_some() {
            return;
        }
        let is_stub = code.is_empty() || STUBS.iter().any(|it| code.starts_with(it));
        self.found.stubs.extend(is_stub.then_some(body));
        let slot = (!self.here.is_const).then_some(Slot {
            span: body,
            shape: Shape::Body,
        });
        let candidate = Candidate {
            span: body,
            replacement: match has_hidden_type {
                true => format!("{FAILURE}; {code}"),
                false => FAILURE.to_owned(),
            },
            operator: Operator::Function,
            redundancy: None,
            region: self.here.region.clone(),
            statement: body,
            site: slot.map_or(Site::Unknown, |_| Site::Statement(body)),
            hint: format!(
                "Add a test that calls {} and checks what it does.",
                self.subject()
            ),
        };
        let placement = Placement {
            slots: slot.into_iter().collect(),
            item: self.here.item,
            body: self.here.body,
            cfg: self.here.cfg.clone(),
            guard: None,
            probe_spec: None,
        };
        self.found.functions.push((candidate, placement));
    }
}
