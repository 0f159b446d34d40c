//! The edits that fang tries. Operators know nothing of filters.

mod arguments;
mod arithmetic;
mod boolean;
mod bounds;
mod call;
mod comparison;
mod conditional;
mod constant;
mod constant_hint;
mod equivalents;
mod leave_out;
mod mapping_keys;
mod members;
mod queries;
mod regex;
mod returns;
mod sql;
mod statement;
mod strings;
#[cfg(test)]
mod tests;
mod truthiness;
mod wrappers;

use ruff_text_size::{Ranged, TextRange};

use super::defaults::Defaults;
use super::names::Names;
use super::position::Position;
use crate::model::{Operator, Redundancy};
pub use leave_out::is_query_link;

pub struct Proposal {
    pub range: TextRange,
    pub replacement: String,
    pub operator: Operator,
    pub hint: String,
    /// An operand of the node that has to run before the edit can matter.
    pub operand: Option<TextRange>,
    pub redundancy: Option<Redundancy>,
}

type Propose = fn(Position, &mut Proposer);

const OPERATORS: &[(Operator, Propose)] = &[
    (Operator::Comparison, comparison::propose),
    (Operator::Comparison, truthiness::propose),
    (Operator::Boolean, boolean::propose),
    (Operator::Arithmetic, arithmetic::propose),
    (Operator::Constant, constant::propose),
    (Operator::Constant, regex::propose),
    (Operator::Constant, sql::propose),
    // After the two above, whose edits subsume its own.
    (Operator::Constant, strings::propose),
    (Operator::Return, returns::propose),
    (Operator::Conditional, conditional::propose),
    (Operator::Conditional, members::propose),
    (Operator::Statement, statement::propose),
    (Operator::Statement, wrappers::propose),
    (Operator::Call, call::propose),
    (Operator::Call, leave_out::propose),
    (Operator::Call, arguments::propose),
];

pub fn propose(position: Position, defaults: &Defaults, names: &Names) -> Vec<Proposal> {
    let mut proposals = ask(OPERATORS, position, names);
    proposals.retain(|proposal| !mapping_keys::repeats_a_key(position, proposal));
    for proposal in &mut proposals {
        if equivalents::changes_nothing(position, proposal, defaults) {
            proposal.redundancy = Some(Redundancy::Equivalent);
        }
    }
    proposals
}

pub fn propose_in_annotation(position: Position, names: &Names) -> Vec<Proposal> {
    let operators: [(_, Propose); 2] = [
        (Operator::Constant, bounds::propose),
        (Operator::Constant, regex::propose),
    ];
    ask(&operators, position, names)
}

fn ask(operators: &[(Operator, Propose)], position: Position, names: &Names) -> Vec<Proposal> {
    let mut proposals = Vec::new();
    for &(operator, propose) in operators {
        let mut proposer = Proposer {
            position,
            names,
            operator,
            proposals: &mut proposals,
        };
        propose(position, &mut proposer);
    }
    proposals
}

/// Collects one operator's proposals for one place.
struct Proposer<'a, 'list> {
    position: Position<'a>,
    names: &'a Names<'a>,
    operator: Operator,
    proposals: &'list mut Vec<Proposal>,
}

impl Proposer<'_, '_> {
    /// Replaces whole tokens.
    fn replace(&mut self, old: impl Ranged, new: &str, hint: String) -> &mut Proposal {
        let spaced = self.position.code.spaced(old.range(), new);
        self.replace_verbatim(old, spaced, hint)
    }

    fn replace_verbatim(&mut self, old: impl Ranged, new: String, hint: String) -> &mut Proposal {
        self.proposals.push_mut(Proposal {
            range: old.range(),
            replacement: new,
            operator: self.operator,
            hint,
            operand: None,
            redundancy: None,
        })
    }
}
