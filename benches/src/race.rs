//! Checks the answers of some contenders, then times them in one rotation.

use std::time::Duration;

use anyhow::{Context, Result, ensure};

use crate::contender::{Contender, Work};
use crate::corpus::Input;
use crate::table::Table;
use crate::timing::{geometric_mean, gigabytes_per_second, rotate};

/// The speeds of some contenders, of which the first is jsonreel, on some inputs.
pub struct Race {
    contenders: Vec<&'static str>,
    rows: Vec<Row>,
}

/// The speeds on one input.
struct Row {
    name: String,
    /// GB/s by contender, or `None` where it refused the input or gave another answer.
    speeds: Vec<Option<f64>>,
}

/// How many times faster jsonreel is than a rival, over the inputs that both could parse.
pub struct Ratios<'a> {
    /// The geometric mean.
    pub mean: f64,
    /// The lowest ratio.
    pub worst: f64,
    /// The input with the lowest ratio.
    pub worst_input: &'a str,
}

/// Whom jsonreel is measured against.
#[derive(Clone, Copy)]
pub enum Rival {
    /// The contender of this name.
    Named(&'static str),
    /// The fastest on each input.
    Fastest,
    /// The fastest on each input but the one of this name.
    FastestExcept(&'static str),
}

impl Race {
    /// Runs the race for about `budget`, with `work` saying what is done with each input.
    ///
    /// # Errors
    ///
    /// The first contender refuses an input, or others answer and none agrees with it.
    pub fn run(
        mut contenders: Vec<Contender>,
        inputs: &[Input],
        work: impl Fn(&Input) -> Work,
        budget: Duration,
    ) -> Result<Self> {
        let works: Vec<Work> = inputs.iter().map(work).collect();
        let agreed = (inputs.iter().zip(&works))
            .map(|(input, &work)| check(&mut contenders, input, work))
            .collect::<Result<Vec<_>>>()?;

        let seconds = rotate(contenders.len(), inputs.len(), budget, |contender, input| {
            for text in &inputs[input].texts {
                contenders[contender].run(works[input], text);
            }
        });

        let row = |(index, input): (usize, &Input)| {
            let speeds = seconds.iter().zip(&agreed[index]).map(|(seconds, agreed)| {
                agreed.then(|| gigabytes_per_second(input.bytes(), seconds[index]))
            });
            Row { name: input.name.clone(), speeds: speeds.collect() }
        };
        Ok(Self {
            contenders: contenders.iter().map(|contender| contender.name).collect(),
            rows: inputs.iter().enumerate().map(row).collect(),
        })
    }

    /// The results for the inputs whose names pass a test.
    pub fn only(mut self, keep: impl Fn(&str) -> bool) -> Self {
        self.rows.retain(|row| keep(&row.name));
        self
    }

    /// jsonreel's speed on an input, in GB/s.
    pub fn speed(&self, input: &str) -> Option<f64> {
        self.rows.iter().find(|row| row.name == input)?.speeds[0]
    }

    /// jsonreel against a rival, or `None` if no such rival ran.
    pub fn ratios(&self, rival: Rival) -> Option<Ratios<'_>> {
        let ratios = self.rows.iter().filter_map(|row| Some((self.ratio(row, rival)?, &row.name)));
        let (worst, worst_input) = ratios.clone().min_by(|a, b| a.0.total_cmp(&b.0))?;
        Some(Ratios { mean: geometric_mean(ratios.map(|(ratio, _)| ratio)), worst, worst_input })
    }

    fn ratio(&self, row: &Row, rival: Rival) -> Option<f64> {
        let speeds = self.contenders.iter().zip(&row.speeds).skip(1);
        let rivals = speeds.filter(|&(&name, _)| match rival {
            Rival::Named(wanted) => name == wanted,
            Rival::Fastest => true,
            Rival::FastestExcept(unwanted) => name != unwanted,
        });
        Some(row.speeds[0]? / rivals.filter_map(|(_, speed)| *speed).reduce(f64::max)?)
    }

    /// Every speed, and the ratios to the second contender and to the fastest.
    pub fn table(&self) -> Table {
        let mut rivals = Vec::new();
        if let [_, second, others @ ..] = &self.contenders[..] {
            rivals.push((format!("× {second}"), Rival::Named(second)));
            rivals.extend(others.first().map(|_| ("× fastest peer".to_owned(), Rival::Fastest)));
        }
        let figures = |row: &Row| -> Vec<Option<f64>> {
            let ratios = rivals.iter().map(|&(_, rival)| self.ratio(row, rival));
            row.speeds.iter().copied().chain(ratios).collect()
        };
        let figures: Vec<_> = self.rows.iter().map(figures).collect();

        let headings = self.contenders.iter().copied().chain(rivals.iter().map(|r| r.0.as_str()));
        let mut table = Table::new(["GB/s"].into_iter().chain(headings));
        let mut add = |name: &str, figures: &[Option<f64>]| {
            let cell = |figure: &Option<f64>| figure.map_or("-".to_owned(), |f| format!("{f:.2}"));
            table.row([name.to_owned()].into_iter().chain(figures.iter().map(cell)));
        };
        for (row, figures) in self.rows.iter().zip(&figures) {
            add(&row.name, figures);
        }
        if let [first, _, ..] = &figures[..] {
            // Mean speeds over different inputs cannot be compared, but a ratio stands by itself.
            let means = (0..first.len()).map(|column| {
                let present: Vec<f64> = figures.iter().filter_map(|row| row[column]).collect();
                let needed = if column < self.contenders.len() { figures.len() } else { 1 };
                (present.len() >= needed).then(|| geometric_mean(present))
            });
            add(MEAN, &means.collect::<Vec<_>>());
        }
        table
    }
}

/// The name of the last row of a race's table.
pub const MEAN: &str = "geometric mean";

/// Says for each contender whether it gives the same answers as the first.
fn check(contenders: &mut [Contender], input: &Input, work: Work) -> Result<Vec<bool>> {
    let work = if work == Work::Parse { Work::Digest } else { work };
    let answers: Vec<Option<Vec<u64>>> = (contenders.iter_mut())
        .map(|contender| input.texts.iter().map(|text| contender.run(work, text)).collect())
        .collect();

    let name = &input.name;
    if answers[0].is_none() {
        for text in &input.texts {
            jsonreel::validate(text).with_context(|| format!("{name} is not valid JSON"))?;
        }
    }
    let (ours, theirs) = (&answers[0], &answers[1..]);
    let unopposed = theirs.iter().all(Option::is_none);
    ensure!(
        ours.is_some() && (unopposed || theirs.contains(ours)),
        "no peer agrees with jsonreel's answer on {name}"
    );
    for (contender, answer) in contenders.iter().zip(&answers).filter(|(_, answer)| *answer != ours)
    {
        let fault = if answer.is_some() { "gives another answer on" } else { "refuses" };
        eprintln!("{} {fault} {name}, so that figure is left out", contender.name);
    }
    Ok(answers.iter().map(|answer| answer == ours).collect())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Memory;

    fn race(text: &str, peers: Vec<Contender>) -> Result<Race> {
        let contenders = [ours()].into_iter().chain(peers).collect();
        Race::run(contenders, &[Input::new("file", text)], |_| Work::Parse, Duration::ZERO)
    }

    fn ours() -> Contender {
        Contender::jsonreel(None, Memory::Reused)
    }

    fn wrong() -> Contender {
        Contender::new("wrong", |_, _| Some(7))
    }

    #[test]
    fn a_peer_with_another_answer_gets_no_figure() {
        let race = race("[1]", vec![ours(), wrong()]).unwrap();
        assert!(race.ratios(Rival::Named("jsonreel")).is_some());
        assert!(race.ratios(Rival::Named("wrong")).is_none());
    }

    #[test]
    fn an_answer_that_no_peer_shares_stops_the_race() {
        let error = race("[1]", vec![wrong()]).err().unwrap();
        assert_eq!(error.to_string(), "no peer agrees with jsonreel's answer on file");
    }

    #[test]
    fn invalid_input_stops_the_race() {
        assert_eq!(race("[1,]", vec![]).err().unwrap().to_string(), "file is not valid JSON");
    }
}
