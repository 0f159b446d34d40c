//! The long-lived state that an edit may change.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::BitOr;

const WORDS: usize = 16;

/// A set of state names, each hashed to one of 1,024 bits. Two names that share a bit cost a run of
/// the suite, and never a verdict. The default is no effect.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Effects {
    states: [u64; WORDS],
    is_unknown: bool,
}

impl Effects {
    pub const NONE: Self = Self {
        states: [0; WORDS],
        is_unknown: false,
    };
    /// May touch any state.
    pub const UNKNOWN: Self = Self {
        is_unknown: true,
        ..Self::NONE
    };

    /// A write to the global, static or field of this name, in any file.
    pub fn on(state: &str) -> Self {
        let mut hasher = DefaultHasher::new();
        state.hash(&mut hasher);
        let bit = hasher.finish() as usize % (WORDS * 64);
        let mut effects = Self::NONE;
        effects.states[bit / 64] = 1 << (bit % 64);
        effects
    }

    /// A write to files, the environment, the working directory or another process.
    pub fn on_system() -> Self {
        Self::on("the operating system")
    }

    /// Whether one edit could undo the other's change of state.
    pub fn may_interfere(&self, other: &Self) -> bool {
        (self.is_unknown && *other != Self::NONE)
            || (other.is_unknown && *self != Self::NONE)
            || (self.states.iter().zip(other.states)).any(|(a, b)| a & b != 0)
    }

    pub fn only_named(self) -> Self {
        Self {
            is_unknown: false,
            ..self
        }
    }
}

impl BitOr for Effects {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self {
            states: std::array::from_fn(|word| self.states[word] | other.states[word]),
            is_unknown: self.is_unknown || other.is_unknown,
        }
    }
}
