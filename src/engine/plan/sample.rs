//! The order of a sample. Any prefix of it is a fair sample too.

use crate::model::MutantId;

pub fn rank(seed: u64, id: &MutantId) -> [u8; 32] {
    let mut hasher = blake3::Hasher::new();
    hasher.update(&seed.to_le_bytes()).update(id.0.as_bytes());
    hasher.finalize().into()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn order(seed: u64, ids: impl Iterator<Item = u32>) -> Vec<u32> {
        let mut ids = Vec::from_iter(ids);
        ids.sort_by_key(|id| rank(seed, &MutantId(id.to_string())));
        ids
    }

    #[test]
    fn the_order_depends_on_the_seed_and_not_on_the_input_order() {
        assert_eq!(order(1, 0..20), order(1, (0..20).rev()));
        assert_ne!(order(1, 0..20), order(2, 0..20));
    }

    proptest::proptest! {
        #![proptest_config(crate::seeded::seeded(100))]

        #[test]
        fn other_mutants_never_change_the_order_of_a_sample(seed: u64, ids: Vec<u32>, others: Vec<u32>) {
            let others = others.into_iter().filter(|other| !ids.contains(other));
            let mut among_others = order(seed, others.chain(ids.iter().rev().copied()));
            among_others.retain(|id| ids.contains(id));
            proptest::prop_assert_eq!(among_others, order(seed, ids.into_iter()));
        }
    }
}
