//! What one probe saw in one run, as fang reads it from the shared memory.

use crate::lang::rust::runtime::layout::{
    BOOL, CHAR, CLOSEST_LEFT, CLOSEST_RIGHT, DIGEST, DISTANCE, FIRST, FLOAT_32, FLOAT_64,
    HAS_OTHER, HITS, IS_SPOILED, OPAQUE, ORDERING, OTHER, PAIRS, SHORT_TEXT, SIGNED, UNSIGNED,
    VALUE_WORDS,
};

#[derive(Clone, Debug, PartialEq)]
pub struct Observation {
    pub evaluations: u64,
    /// Of all values, in order.
    pub digest: u64,
    /// The first value, and the first that is another.
    pub distinct: Vec<Value>,
    /// Only if all operands were numbers, and were surely paired right.
    pub closest: Option<Operands>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Operands {
    pub left: Value,
    pub right: Value,
    pub distance: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Value(pub [u64; VALUE_WORDS]);

impl Observation {
    pub fn read(record: &[u64]) -> Self {
        let value = |at: usize| Value(std::array::from_fn(|index| record[at + index]));
        let is_there = [(FIRST, record[HITS]), (OTHER, record[HAS_OTHER])].into_iter();
        Self {
            evaluations: record[HITS],
            digest: record[DIGEST],
            distinct: is_there
                .filter(|(_, flag)| *flag > 0)
                .map(|(at, _)| value(at))
                .collect(),
            closest: (record[PAIRS] > 0 && record[IS_SPOILED] == 0).then(|| Operands {
                left: value(CLOSEST_LEFT),
                right: value(CLOSEST_RIGHT),
                distance: f64::from_bits(record[DISTANCE]),
            }),
        }
    }

    pub fn is_opaque(&self) -> bool {
        self.distinct.iter().any(|value| value.is_opaque())
    }
}

impl Operands {
    pub fn ascend(&self) -> bool {
        let (left, right) = (self.left.bits(), self.right.bits());
        match self.left.0[0] {
            SIGNED => left.cast_signed() <= right.cast_signed(),
            FLOAT_32 | FLOAT_64 => self.left.float() <= self.right.float(),
            _ => left <= right,
        }
    }
}

impl Value {
    pub fn is_opaque(self) -> bool {
        self.0[0] == OPAQUE
    }

    /// As Rust writes it. `None` for a long text, and for what is no primitive.
    pub fn shown(self) -> Option<String> {
        let bits = self.bits();
        Some(match self.0[0] {
            BOOL => (bits != 0).to_string(),
            CHAR => format!("{:?}", char::from_u32(bits.try_into().ok()?)?),
            SIGNED => bits.cast_signed().to_string(),
            UNSIGNED => bits.to_string(),
            FLOAT_32 => format!("{:?}", self.float() as f32),
            FLOAT_64 => format!("{:?}", self.float()),
            ORDERING => format!("Ordering::{:?}", bits.cast_signed().cmp(&0)),
            kind => {
                let length = usize::try_from(kind.checked_sub(SHORT_TEXT)?).ok()?;
                format!(
                    "{:?}",
                    str::from_utf8(bits.to_le_bytes().get(..length)?).ok()?
                )
            }
        })
    }

    fn bits(self) -> u128 {
        u128::from(self.0[1]) | u128::from(self.0[2]) << 64
    }

    fn float(self) -> f64 {
        f64::from_bits(self.0[1])
    }
}
