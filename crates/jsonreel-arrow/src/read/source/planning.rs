//! Turns a source's options into the plan for one of its inputs.

use std::sync::OnceLock;

use jsonreel_io::{PartitionColumn, PartitionValues, Partitions};

use super::{Input, Source};
use crate::error::{Error, Remedy, Result};
use crate::read::builders::folder_value;
use crate::read::scanner::{Plan, Rules};
use crate::schema::{Column, ColumnType, Framing, Naming};

impl Source {
    /// How to scan the input at `index`. `folders` keeps [`Self::folders`] for the next call.
    pub(super) fn plan(&self, index: usize, folders: &OnceLock<Partitions>) -> Result<Plan> {
        let (input, format) = (&self.inputs[index], self.format.as_ref());
        let is_lenient = self.choices.is_lenient || format.is_some_and(|f| f.choices.is_lenient);
        let saved_framing =
            format.filter(|_| !self.detects_framing).and_then(|f| f.choices.framing.clone());
        let mut plan = Plan::new(self.choices.framing.clone().or(saved_framing));
        plan.rules = Rules {
            naming: self.naming(input),
            file_name: input.name.as_deref().map(str::to_owned),
            filter: self.filter.clone(),
            ..format.map_or(plan.rules, Rules::of)
        };
        check(&plan, input)?;
        if let Some(filter) = &self.filter {
            // Showing them to the filter takes a copy of each row, so it must have a use for them.
            let keys = filter.keys();
            let is_asked_for = |folder: &&PartitionColumn| {
                keys.as_ref().is_none_or(|keys| keys.contains(&&*folder.name))
            };
            let asked_for =
                folders.get_or_init(|| self.folders()).columns().iter().filter(is_asked_for);
            plan.rules.folders =
                asked_for.map(|folder| (folder.name.clone(), self.shown(folder, index))).collect();
        }
        if input.is_split() {
            plan.framing = Some(Framing::Lines);
        }
        plan.skips_bad_lines = match &plan.framing {
            _ if self.on_bad_line.is_none() => false,
            Some(Framing::Lines) => true,
            Some(Framing::Array | Framing::Concatenated) => {
                return Err(Error::format(
                    "bad lines can be skipped only where each row is a line",
                ));
            }
            _ => match input.opening_framing(1, is_lenient)? {
                Framing::Array if input.starts_with_whole_line(is_lenient)? => {
                    if !plan.is_keyed() {
                        plan.framing.get_or_insert(Framing::Array);
                    }
                    true
                }
                framing => framing == Framing::Lines,
            },
        };
        // Otherwise a broken line may swallow those after it, and pass for the cut.
        let salvages_lines = self.salvages
            && plan.framing.is_none()
            && input.starts_with_whole_line(is_lenient)?
            && input.opening_framing(2, is_lenient)? == Framing::Lines;
        if plan.skips_bad_lines || salvages_lines {
            plan.framing.get_or_insert(Framing::Lines);
        }
        let (batch_bytes, salvages, suggests_rejects) =
            (self.batch_bytes, self.salvages, self.on_bad_line.is_none());
        Ok(Plan { batch_bytes, is_lenient, salvages, suggests_rejects, ..plan })
    }

    /// What a filter sees of a `folder` for the input at `index`, in any type that is given.
    fn shown(&self, folder: &PartitionColumn, index: usize) -> String {
        let declared = self.choices.types.iter().rfind(|(path, _)| *path == folder.name);
        let mut columns = self.format.iter().flat_map(|format| format.columns());
        let stated = columns.find(|column| column.name() == folder.name).map(Column::column_type);
        let sniffed = match folder.values {
            PartitionValues::Integers(_) => &ColumnType::Int64,
            PartitionValues::Texts(_) => &ColumnType::String,
        };
        let read_as = declared.map(|(_, given)| given).or(stated).unwrap_or(sniffed);
        let entry = self.inputs[index].partition.iter().rfind(|(key, _)| *key == folder.name);
        let value = folder_value(entry.and_then(|(_, text)| text.as_deref()), read_as);
        value.map_or("null".into(), |value| value.root().source().into())
    }

    /// The columns of every input's `key=value` folders.
    pub(super) fn folders(&self) -> Partitions {
        Partitions::new(&self.inputs.iter().map(|input| &input.partition).collect::<Vec<_>>())
    }

    /// Unless something else names the values of rows that are arrays, the list of columns does.
    pub(super) fn naming(&self, input: &Input) -> Naming {
        let saved = self.format.as_ref().map(|format| format.choices.naming.clone());
        let naming = self.choices.naming.clone().or(saved.unwrap_or_default());
        let added = || naming.added().chain(input.partition.iter().map(|(key, _)| key));
        let listed = self
            .choices
            .projection
            .iter()
            .flatten()
            .filter(|&name| added().all(|other| other != name));
        let is_by_number =
            naming.has_header || listed.clone().all(|name| Naming::is_numbered(name));
        let positions = (!is_by_number).then(|| listed.cloned().collect());
        naming.or(Naming { positions, ..Naming::default() })
    }
}

/// Refuses options that do not go together.
fn check(plan: &Plan, input: &Input) -> Result<()> {
    let naming = &plan.rules.naming;
    let is_lines = plan.framing.as_ref().is_none_or(Framing::may_be_empty);
    if input.is_split() && (!is_lines || naming.has_header) {
        return Err(Error::format("only lines can be split, and none of them may be a header"));
    }
    let has_own_names = matches!(plan.framing, Some(Framing::Columns | Framing::Split));
    if naming.has_header && (has_own_names || naming.key_column.is_some()) {
        return Err(Error::format("only rows that are arrays have a header"));
    }
    let folders = input.partition.iter().map(|(key, _)| key);
    let mut names: Vec<_> = folders.collect();
    for (name, remedy) in
        [(&naming.key_column, Remedy::KeyColumn), (&naming.file_column, Remedy::FileColumn)]
    {
        if let Some(name) = name.as_ref().filter(|name| names.contains(name)) {
            return Err(Error::clash(name, remedy));
        }
        names.extend(name);
    }
    Ok(())
}
