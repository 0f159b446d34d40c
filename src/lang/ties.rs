//! Choices such as `a if a < b else b`, for the `ties` filter of all languages.

/// Whether both `outcomes` are equal whenever both `operands` are. The operands must be free of
/// effects and of binary operators.
pub fn agree(operands: [&str; 2], outcomes: [&str; 2]) -> bool {
    let squeezed = |code: &str| String::from_iter(code.split_whitespace());
    let ([left, right], outcomes) = (operands.map(squeezed), outcomes.map(squeezed));
    let is_zero = |code: &str| matches!(code, "0" | "0.0");
    let is_operand = |code: &str| code == left || code == right;
    let differences = [format!("{left}-{right}"), format!("{right}-{left}")];
    let compares_with_zero = is_zero(&left) || is_zero(&right);
    let vanishes = |code: &String| {
        is_zero(code)
            || differences.contains(code)
            || (compares_with_zero && is_operand(code.trim_start_matches('-')))
    };
    outcomes.iter().all(|it| is_operand(it)) || outcomes.iter().all(vanishes)
}

#[cfg(test)]
mod tests {
    use super::agree;

    #[test]
    fn extremes_distances_and_magnitudes_agree_at_a_tie() {
        assert!(agree(["a", "b"], ["b", "a"]));
        assert!(agree(["a", "b"], ["a - b", "b-a"]));
        assert!(agree(["a", "b"], ["a - b", "0"]));
        assert!(agree(["a", "0"], ["-a", "a"]));
    }

    #[test]
    fn other_outcomes_may_differ() {
        assert!(!agree(["a", "b"], ["a", "0"]));
        assert!(!agree(["a", "b"], ["-a", "a"]));
        assert!(!agree(["a", "b"], ["a - b", "a"]));
        assert!(!agree(["a", "b"], ["a.name", "b.name"]));
    }
}
