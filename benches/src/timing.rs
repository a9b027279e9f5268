//! Timing in rotation, and the statistics of its results.

use std::time::{Duration, Instant};

/// How long a contender runs before the next one does: long enough to win back the caches, short
/// enough for a slow spell of the machine to reach all contenders alike.
const TURN: Duration = Duration::from_millis(30);
const MIN_ROUNDS: usize = 3;

/// Times `run(contender, input)` for every pair, and returns the median seconds as
/// `[contender][input]`.
///
/// Contenders take turns, for about `budget` in all and at least three rounds. In its turn a
/// contender goes through all the inputs in order, so that the branch predictor cannot learn one
/// of them. Check the answers beforehand, which also warms the parsers up.
pub fn rotate(
    contenders: usize,
    inputs: usize,
    budget: Duration,
    mut run: impl FnMut(usize, usize),
) -> Vec<Vec<f64>> {
    let mut samples = vec![vec![Vec::new(); inputs]; contenders];
    let start = Instant::now();
    let mut round = 0;
    while round < MIN_ROUNDS || start.elapsed() < budget {
        for (contender, samples) in samples.iter_mut().enumerate() {
            let turn = Instant::now();
            loop {
                for (input, samples) in samples.iter_mut().enumerate() {
                    let before = Instant::now();
                    run(contender, input);
                    samples.push(before.elapsed().as_secs_f64());
                }
                if turn.elapsed() >= TURN {
                    break;
                }
            }
        }
        round += 1;
    }
    samples.into_iter().map(|inputs| inputs.into_iter().map(median).collect()).collect()
}

/// The middle sample, or the mean of the middle two. There must be at least one.
pub fn median(mut samples: Vec<f64>) -> f64 {
    samples.sort_by(f64::total_cmp);
    f64::midpoint(samples[(samples.len() - 1) / 2], samples[samples.len() / 2])
}

/// The geometric mean, or NaN of no values.
pub fn geometric_mean(values: impl IntoIterator<Item = f64>) -> f64 {
    let logarithms: Vec<f64> = values.into_iter().map(f64::ln).collect();
    (logarithms.iter().sum::<f64>() / logarithms.len() as f64).exp()
}

/// Speed in units of 10⁹ bytes per second.
pub fn gigabytes_per_second(bytes: usize, seconds: f64) -> f64 {
    bytes as f64 / seconds / 1e9
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn statistics() {
        assert_eq!(median(vec![9.0, 1.0, 2.0]), 2.0);
        assert_eq!(median(vec![9.0, 1.0, 2.0, 4.0]), 3.0);
        assert!((geometric_mean([2.0, 8.0]) - 4.0).abs() < 1e-12);
    }

    #[test]
    fn no_input_runs_twice_in_a_row() {
        let mut expected = 0;
        let seconds = rotate(2, 3, Duration::ZERO, |_, input| {
            assert_eq!(input, expected);
            expected = (expected + 1) % 3;
        });
        assert_eq!((seconds.len(), seconds[0].len()), (2, 3));
    }
}
