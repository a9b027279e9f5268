//! The racing loop: it checks the contenders' answers, and then times them in turns.

use std::fmt;
use std::hint::black_box;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};

use crate::{Outcome, Pass};

/// How long a contender runs before the next one does: long enough to win back the caches, short
/// enough for a slow spell of the machine to reach all contenders alike.
const TURN: Duration = Duration::from_millis(30);
const MIN_ROUNDS: usize = 5;
/// A shorter run would mostly time the clock, so it is repeated.
const MIN_SECONDS: f64 = 2e-6;

/// One job, which every contender is given.
#[derive(Clone, Debug)]
pub struct Row<I> {
    /// What the report calls it.
    pub name: String,
    /// How many bytes or operations it has, as the race's unit needs.
    pub amount: usize,
    /// What the contenders get.
    pub input: I,
}

impl<I> Row<I> {
    /// A row with these fields.
    pub fn new(name: impl Into<String>, amount: usize, input: I) -> Self {
        Self { name: name.into(), amount, input }
    }
}

/// The error of a contender that has no way to do a job. Every other error is reported.
#[derive(Debug)]
pub struct Unable;

impl fmt::Display for Unable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("it has no such call")
    }
}

impl std::error::Error for Unable {}

type Run<'a, I> = Box<dyn FnMut(&Row<I>, Pass) -> Result<Outcome> + 'a>;

/// One way to do the jobs of a race. It is ours if its name starts with `jsonreel`.
pub struct Contender<'a, I> {
    name: String,
    run: Run<'a, I>,
}

impl<'a, I> Contender<'a, I> {
    /// A contender that does a row's job with `run`, which gives an answer or a whole [`Outcome`].
    pub fn new<T: Into<Outcome>>(
        name: impl Into<String>,
        mut run: impl FnMut(&Row<I>, Pass) -> Result<T> + 'a,
    ) -> Self {
        Self { name: name.into(), run: Box::new(move |row, pass| Ok(run(row, pass)?.into())) }
    }

    /// The contender that `make` gives, or else one that reports why it is missing.
    pub fn or_missing<T: Into<Outcome>, F: FnMut(&Row<I>, Pass) -> Result<T> + 'a>(
        name: &str,
        make: impl FnOnce() -> Result<F>,
    ) -> Self {
        let mut made = make();
        Self::new(name, move |row, pass| match &mut made {
            Ok(run) => run(row, pass),
            Err(error) => bail!("missing: {error:#}"),
        })
    }

    /// What the report calls it.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Does one job.
    pub fn run(&mut self, row: &Row<I>, pass: Pass) -> Result<Outcome> {
        black_box((self.run)(black_box(row), pass))
    }

    /// Does one job, and gives its time too.
    pub fn timed(&mut self, row: &Row<I>, pass: Pass) -> Result<Outcome> {
        let mut runs = 1;
        loop {
            let start = Instant::now();
            let outcome = (0..runs).try_fold(Outcome::default(), |_, _| self.run(row, pass))?;
            // glibc puts off merging freed memory until an allocation of this size, which would
            // charge it to the next row.
            drop(black_box(Vec::<u8>::with_capacity(4096)));
            let seconds = start.elapsed().as_secs_f64();
            if outcome.seconds > 0.0 {
                return Ok(outcome);
            } else if seconds >= MIN_SECONDS {
                return Ok(Outcome { seconds: seconds / f64::from(runs), ..outcome });
            }
            runs *= 8;
        }
    }
}

impl<I> fmt::Debug for Contender<'_, I> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)
    }
}

pub(crate) fn is_ours(name: &str) -> bool {
    name.starts_with("jsonreel")
}

/// Gives the median time and the highest peak as `[row][contender]`, or why there are none.
///
/// Contenders take turns, for about `budget` in all and at least five rounds. In its turn a
/// contender goes through all the rows in order, so that the branch predictor cannot learn one.
pub(crate) fn race<I>(
    contenders: &mut [Contender<'_, I>],
    rows: &[&Row<I>],
    budget: Duration,
) -> Vec<Vec<Result<Outcome>>> {
    let mut samples: Vec<_> = rows.iter().map(|row| check(contenders, row)).collect();
    let (start, mut round) = (Instant::now(), 0);
    let is_running = |samples: &[Vec<Result<_>>], at: usize| samples.iter().any(|s| s[at].is_ok());
    while round < MIN_ROUNDS || start.elapsed() < budget {
        for (index, contender) in contenders.iter_mut().enumerate() {
            let turn = Instant::now();
            while turn.elapsed() < TURN && is_running(&samples, index) {
                for (row, samples) in rows.iter().zip(&mut samples) {
                    let Ok(taken) = &mut samples[index] else { continue };
                    match contender.timed(row, Pass::Time) {
                        Ok(outcome) => taken.push(outcome),
                        Err(error) => samples[index] = Err(error),
                    }
                }
            }
        }
        round += 1;
    }
    let summary = |row: Vec<Result<_>>| row.into_iter().map(|taken| taken.map(summarise)).collect();
    samples.into_iter().map(summary).collect()
}

/// An empty list of samples for each contender that answers as the first one to answer does.
/// That one fails in turn if peers answer and none agrees with it.
fn check<I>(contenders: &mut [Contender<'_, I>], row: &Row<I>) -> Vec<Result<Vec<Outcome>>> {
    let answers: Vec<_> = contenders.iter_mut().map(|c| c.run(row, Pass::Check)).collect();
    let given = contenders.iter().zip(&answers).filter_map(|(contender, outcome)| {
        Some((is_ours(&contender.name), outcome.as_ref().ok()?.answer))
    });
    let first = given.clone().next().map(|(_, answer)| answer);
    let peers: Vec<_> = given.filter(|(ours, _)| !ours).map(|(_, answer)| Some(answer)).collect();
    let is_confirmed = peers.is_empty() || peers.contains(&first);
    let judge = |outcome: Result<Outcome>| match Some(outcome?.answer) == first {
        true if is_confirmed => Ok(Vec::new()),
        true => bail!("no peer agrees with its answer"),
        false => bail!("it gives another answer"),
    };
    answers.into_iter().map(judge).collect()
}

fn summarise(mut samples: Vec<Outcome>) -> Outcome {
    samples.sort_by(|a, b| a.seconds.total_cmp(&b.seconds));
    let [low, high] = [samples.len() - 1, samples.len()].map(|end| samples[end / 2].seconds);
    let mebibytes = samples.iter().map(|sample| sample.mebibytes).fold(0.0, f64::max);
    Outcome { answer: 0, seconds: f64::midpoint(low, high), mebibytes }
}

#[cfg(test)]
mod tests {
    use std::cell::RefCell;

    use super::*;

    fn timed_ones(answers: &[(&str, u64)]) -> Vec<bool> {
        let contender =
            |&(name, answer): &(&str, u64)| Contender::new(name, move |_, _| Ok(answer));
        let mut contenders: Vec<_> = answers.iter().map(contender).collect();
        let results = race(&mut contenders, &[&Row::new("row", 1, ())], Duration::ZERO);
        results[0].iter().map(Result::is_ok).collect()
    }

    #[test]
    fn only_an_answer_that_a_peer_shares_is_timed() {
        assert_eq!(timed_ones(&[("jsonreel", 1), ("right", 1), ("wrong", 2)]), [true, true, false]);
        assert_eq!(timed_ones(&[("jsonreel", 1), ("jsonreel too", 1), ("peer", 2)]), [false; 3]);
    }

    #[test]
    fn slow_contenders_alternate_for_five_rounds_and_report_the_median() {
        let order = &RefCell::new(String::new());
        let mut contenders = ["a", "b"].map(|name| {
            let mut times = [100.0, 9.0, 1.0, 3.0, 2.0, 50.0].into_iter();
            Contender::new(name, move |_, _| {
                std::thread::sleep(TURN);
                order.borrow_mut().push_str(name);
                Ok(Outcome { seconds: times.next().unwrap(), ..Outcome::default() })
            })
        });
        let results = race(&mut contenders, &[&Row::new("row", 1, ())], Duration::ZERO);
        assert_eq!(*order.borrow(), "ab".repeat(6));
        assert_eq!(results[0][1].as_ref().unwrap().seconds, 3.0);
    }
}
