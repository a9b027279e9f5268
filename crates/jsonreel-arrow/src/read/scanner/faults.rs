//! The faults that end a scan, and the options that would cure them.

use jsonreel::{Cursor, Kind};

use super::shaper::not_an_object;
use super::{OPENING_BYTES, Opening, Plan, Scanner, Sink};
use crate::error::{Error, ErrorKind, Remedy, Result};
use crate::limits::MAX_COLUMNS;
use crate::schema::Framing;

const PICK_ROWS: &str =
    "pick the rows with a query such as $[?@ != null], or say that each line is one";

impl<S: Sink> Scanner<S> {
    /// The error to end with, unless the rows before it are salvaged.
    #[cold]
    pub(super) fn end_at(&mut self, mut fault: Error) -> Option<Error> {
        let is_huge = fault.kind() == ErrorKind::Limit && fault.remedies() == [Remedy::PointToRows];
        let is_first_row = self.batcher.done.records == 0 && !self.is_selecting;
        let may_be_table = is_first_row && (is_huge || fault.is_cut_off());
        let opening = Opening::new(&self.opening);
        match may_be_table.then(|| opening.layout()).flatten() {
            Some(layout) => fault = fault.with_layout(layout),
            // A broken first line has swallowed the next, which salvage would lose.
            None if fault.is_cut_off() && is_first_row && opening.has_later_row() => {
                let hint = "the first line is not complete; bad lines can be set aside as rejects";
                return Some(fault.or_try(hint, Remedy::SkipBadLines));
            }
            None if fault.is_cut_off() && self.plan.salvages => {
                self.findings.is_cut_off = true;
                return None;
            }
            None => {}
        }
        if fault.is_cut_off() && !self.plan.salvages {
            let hint = "the whole rows before that can be salvaged";
            return Some(fault.or_try(hint, Remedy::Salvage));
        }
        // Sniffed lines may hold rows of several lines, so a cut-off one fails on the next line.
        let may_be_cut_short = self.plan.framing.is_none()
            && !self.is_selecting
            && fault.kind() == ErrorKind::Syntax
            && fault.column() == Some(1)
            && fault.line() > Some(1);
        if may_be_cut_short && fault.hint().is_none() {
            fault = fault.with_hint("check that the line before is complete");
        }
        let is_stray = fault.kind() == ErrorKind::Type && fault.path().is_none();
        if is_stray && fault.hint().is_none() && self.framing() == Framing::Array {
            return Some(fault.with_hint(PICK_ROWS).with_remedies(&[Remedy::PointToRows]));
        }
        // Leniency loses nothing, so it is the better cure.
        let is_bad_line = fault.is_skippable() && !fault.remedies().contains(&Remedy::Lenient);
        let is_bad_line = is_bad_line && fault.layout().is_none();
        if self.plan.suggests_rejects && is_bad_line && self.is_on_a_line(&fault) {
            fault = fault.or_try("bad lines can be set aside as rejects", Remedy::SkipBadLines);
        }
        Some(fault)
    }

    /// Whether the text seems to be lines, by what comes before `fault`.
    fn is_on_a_line(&self, fault: &Error) -> bool {
        let len = fault.offset().unwrap_or(0).saturating_sub(self.plan.start.offset);
        let before = &self.opening[..len.min(self.opening.len() as u64) as usize];
        match self.framing() {
            _ if self.plan.framing == Some(Framing::Lines) => true,
            Framing::Array => false,
            Framing::Concatenated if self.plan.framing.is_some() => false,
            _ if self.findings.is_whole => false,
            _ if self.opening.trim_ascii().is_empty() => false,
            _ if fault.line() == Some(1) && (self.is_selecting || len > OPENING_BYTES as u64) => {
                false
            }
            // As in `[INFO] ready`.
            _ if fault.line() == Some(1) && before.starts_with(b"[") => true,
            _ => Opening::new(before).framing() == Framing::Lines,
        }
    }
}

/// The parser's fault, with advice if it has not found the rows where it was told.
#[cold]
pub(super) fn parser_fault(fault: jsonreel::Error) -> Error {
    let fault = Error::from(fault);
    match fault.kind() {
        ErrorKind::NoRows => fault
            .with_hint(
                "check where the rows are; a query such as $.data[*] allows pages without any",
            )
            .with_remedies(&[Remedy::PointToRows]),
        ErrorKind::Type => fault
            .with_hint(
                "rows are the elements of an array, or with a key column an object's members; \
                 a query such as $.data[*] allows pages without any",
            )
            .with_remedies(&[Remedy::PointToRows, Remedy::KeyColumn])
            .unskippable(),
        _ => fault,
    }
}

/// An array such as `[1, 2]` is a row among others like it. Alone, it may as well be a column.
pub(super) fn lone_array(first: Cursor, plan: &Plan) -> Result<Option<Error>> {
    let naming = &plan.rules.naming;
    let is_asked_for = plan.framing.is_some() || naming.has_header || naming.positions.is_some();
    let Some(value) = first.elements().into_iter().flatten().next().filter(|_| !is_asked_for)
    else {
        return Ok(None);
    };
    let fault = match not_an_object(value) {
        fault if fault.hint().is_some() => fault,
        fault if first.elements()?.any(|element| element.kind() == Kind::Object) => {
            fault.with_hint(PICK_ROWS).with_remedies(&[Remedy::PointToRows])
        }
        fault => fault
            .with_hint(
                "if each value is a row, say that the rows are an array and name their one \
                 column; if the whole array is one row, say that they are lines",
            )
            .with_remedies(&[Remedy::PointToRows, Remedy::NameColumns]),
    };
    if first.len()? > MAX_COLUMNS { Err(fault.unskippable()) } else { Ok(Some(fault)) }
}
