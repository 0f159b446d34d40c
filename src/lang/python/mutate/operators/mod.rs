//! The edits that fang tries. Operators know nothing of filters.

mod arithmetic;
mod boolean;
mod call;
mod comparison;
mod conditional;
mod constant;
mod constant_hint;
mod equivalents;
mod mapping_keys;
mod returns;
mod statement;
mod strings;
#[cfg(test)]
mod tests;

use ruff_text_size::{Ranged, TextRange};

use super::defaults::Defaults;
use super::position::Position;
use crate::model::Operator;

pub struct Proposal {
    pub range: TextRange,
    pub replacement: String,
    pub operator: Operator,
    pub hint: String,
    /// An operand of the node that has to run before the edit can matter.
    pub operand: Option<TextRange>,
}

pub fn propose(position: Position, defaults: &Defaults) -> Vec<Proposal> {
    type Propose = fn(Position, &mut Proposer);
    const OPERATORS: [(Operator, Propose); 9] = [
        (Operator::Comparison, comparison::propose),
        (Operator::Boolean, boolean::propose),
        (Operator::Arithmetic, arithmetic::propose),
        (Operator::Constant, constant::propose),
        (Operator::Constant, strings::propose),
        (Operator::Return, returns::propose),
        (Operator::Conditional, conditional::propose),
        (Operator::Statement, statement::propose),
        (Operator::Call, call::propose),
    ];
    let mut proposals = Vec::new();
    for (operator, propose) in OPERATORS {
        let mut proposer = Proposer {
            position,
            operator,
            proposals: &mut proposals,
        };
        propose(position, &mut proposer);
    }
    proposals.retain(|proposal| !mapping_keys::repeats_a_key(position, proposal));
    proposals.retain(|proposal| !equivalents::changes_nothing(position, proposal, defaults));
    proposals
}

/// Collects one operator's proposals for one place.
struct Proposer<'a, 'list> {
    position: Position<'a>,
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
        })
    }
}
