//! What the build observes of a mutant's code: whether it is reached, and what it evaluates to.

use crate::model::{Never, Source, Span, Untaken};

/// A place at which execution can be counted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Mark {
    /// The start of a statement.
    Before(usize),
    /// An expression or a block.
    Around(Span),
}

#[derive(Clone, Debug)]
pub struct Guard {
    /// The guard before this one, as an index among those of the file.
    pub outer: Option<usize>,
    /// The last mark before the condition, and the first behind it.
    pub arrival: Mark,
    pub entry: Mark,
    pub condition: Span,
    pub never: Never,
    /// What a pattern is matched with.
    pub subject: Option<Span>,
}

impl Guard {
    /// The guard at `index` and all that come before it, the nearest first.
    pub fn chain(guards: &[Self], index: Option<usize>) -> impl Iterator<Item = &Self> {
        let at = |index: Option<usize>| guards.get(index?);
        std::iter::successors(at(index), move |guard| at(guard.outer))
    }

    pub fn untaken(&self, source: &Source) -> Untaken {
        Untaken {
            line: *source.lines_of(self.condition).start(),
            condition: source.slice(self.condition).to_owned(),
            never: self.never,
            subject: self.subject.map(|it| source.slice(it).to_owned()),
        }
    }
}

#[derive(Clone, Debug)]
pub struct ProbeSpec {
    /// The code that the evidence speaks of. It holds the edit.
    pub code: Span,
    pub method: Method,
    /// All report to one probe.
    pub taps: Vec<Tap>,
    /// An equal value does not show that nothing changed.
    pub drops_effects: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    /// Wherever the code ran, the edit skips it.
    Skips,
    /// The edit skips an assignment, which matters if the place held another value.
    Overwrites,
    /// Wherever the code ran, the edit gives another value.
    Differs,
    /// The edit always gives its replacement, a literal, so only the original needs watching.
    Fixed,
    /// The edit matters exactly when the operands are equal, and the original then gives this.
    Boundary(bool),
    /// The edit matters when a range's start is not past its end.
    RangeEnd,
    /// The values have to be compared between a run with the edit and one without.
    Compare,
}

/// An expression whose value goes to a probe.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Tap {
    pub span: Span,
    pub role: Role,
}

/// Taps of one span nest in this order, the outermost first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    /// Operands of a comparison, which only borrows them.
    Left,
    Right,
    /// The ends of a range.
    Start,
    End,
    /// The place that a compound assignment changes.
    Assigned,
    /// The place that a plain assignment sets. The value is whether that changed it.
    Overwritten,
    /// Something that the function returns.
    Returned,
    Value,
}

impl ProbeSpec {
    pub fn new(code: Span, method: Method, taps: &[(Span, Role)]) -> Self {
        let taps = taps.iter().map(|&(span, role)| Tap { span, role });
        Self {
            code,
            method,
            taps: taps.collect(),
            drops_effects: false,
        }
    }

    pub fn tap(&self, role: Role) -> Option<Span> {
        let tap = self.taps.iter().find(|tap| tap.role == role);
        tap.map(|tap| tap.span)
    }
}
