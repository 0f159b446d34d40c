//! What the languages' `constant` operators share.

/// Twice a small fraction, such as a delay or a rate, which any use would notice if it grew by one.
/// A smaller one is a tolerance, whose exact size no test should pin.
pub fn doubled_fraction(value: f64) -> Option<f64> {
    (0.0001..0.5).contains(&value).then_some(2.0 * value)
}
