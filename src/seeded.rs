//! Settings that all property tests share.

use proptest::test_runner::{Config, RngSeed};

const DEFAULT_SEED: u64 = 1;

/// A failing test shows the seed. Its shrunk case is also saved under `proptest-regressions/`,
/// which is committed, and is tried first from then on.
pub fn seeded(cases: u32) -> Config {
    let from_environment = Config::default();
    let seed = match from_environment.rng_seed {
        RngSeed::Fixed(seed) => seed,
        RngSeed::Random => DEFAULT_SEED,
    };
    println!("replay with PROPTEST_RNG_SEED={seed}");
    Config {
        cases: if std::env::var_os("PROPTEST_CASES").is_some() {
            from_environment.cases
        } else {
            cases
        },
        rng_seed: RngSeed::Fixed(seed),
        max_shrink_iters: 200,
        ..from_environment
    }
}
