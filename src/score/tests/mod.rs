mod reports;
mod unscored;

use super::*;

pub fn counts(killed: usize, survived: usize) -> Counts {
    Counts {
        in_scope: killed + survived,
        killed,
        survived,
        ..Counts::default()
    }
}

#[test]
fn only_detected_and_undetected_mutants_are_scored() {
    let counts = Counts {
        timeout: 1,
        crashed: 1,
        unreached: 1,
        unviable: 7,
        error: 7,
        not_run: 7,
        ..counts(1, 0)
    };
    assert_eq!(score(&counts), Some(75.0));
    assert_eq!(score(&Counts::default()), None);
}

#[test]
fn wilson_interval_matches_known_values() {
    let bounds = |counts| wilson_interval(&counts).map(|i| (i.low, i.high));
    assert_eq!(bounds(counts(44, 16)), Some((60.99, 82.87)));
    assert_eq!(bounds(counts(10, 0)), Some((72.25, 100.0)));
    assert_eq!(bounds(counts(0, 10)), Some((0.0, 27.75)));
    assert_eq!(bounds(counts(0, 0)), None);
}

proptest::proptest! {
    #![proptest_config(crate::seeded::seeded(1000))]

    #[test]
    fn the_interval_holds_the_score(killed in 0..3000_usize, survived in 0..30_usize, flip: bool) {
        let counts = if flip { counts(survived + 1, killed) } else { counts(killed, survived + 1) };
        let Interval { low, high } = wilson_interval(&counts).unwrap();
        let score = rounded(score(&counts).unwrap());
        proptest::prop_assert!(0.0 <= low && low <= score && score <= high && high <= 100.0);
    }
}

#[test]
fn each_grade_starts_at_its_boundary() {
    use Grade::*;
    let scores = [90.0, 89.99, 80.0, 70.0, 60.0, 50.0, 49.99];
    assert_eq!(scores.map(grade), [APlus, A, A, B, C, D, F]);
}
