//! A line for each kind of work: how jsonreel compares with the fastest peer, and where at worst.

use crate::report::{geometric_mean, show};

/// jsonreel against the fastest peer, on one row of one table.
#[derive(Debug)]
pub(crate) struct Duel {
    pub title: String,
    pub row: String,
    pub peer: String,
    pub ratio: f64,
}

/// From the title of a table and the name of a row: the kind of work, and the case.
pub type Grouping = fn(&str, &str) -> (String, String);

pub(crate) fn cells(duels: &[Duel], grouping: Grouping) -> Vec<Vec<String>> {
    let mut groups: Vec<(String, Vec<(String, &Duel)>)> = Vec::new();
    for duel in duels {
        let (work, case) = grouping(&duel.title, &duel.row);
        match groups.iter_mut().find(|(name, _)| *name == work) {
            Some((_, cases)) => cases.push((case, duel)),
            None => groups.push((work, vec![(case, duel)])),
        }
    }
    let lines = groups.into_iter().filter_map(|(work, cases)| {
        let mean = geometric_mean(cases.iter().map(|(_, duel)| duel.ratio));
        let (case, worst) = cases.iter().min_by(|a, b| a.1.ratio.total_cmp(&b.1.ratio))?;
        Some(vec![work, show(mean), format!("{}: {case}, {}", show(Some(worst.ratio)), worst.peer)])
    });
    let headings = ["× fastest peer", "Mean", "Worst"].map(String::from);
    [headings.into()].into_iter().chain(lines).collect()
}
