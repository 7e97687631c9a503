mod headless;
mod hosts;
mod install;
mod payloads;
mod recordings;
mod transcripts;

use proptest::test_runner::{Config, RngSeed};

fn seeded() -> Config {
    Config { cases: 96, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() }
}
