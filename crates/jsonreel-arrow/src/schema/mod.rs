//! What a table's columns are: their types, formats that list them, and inference from rows.

mod arrow;
mod column;
mod format;
mod framing;
mod inference;
mod keys;
mod misfit;
mod notation;
mod numbers;
mod picker;
mod saved;
mod shape;
mod typing;

pub(crate) use self::arrow::from_fields;
pub(crate) use self::column::Origin;
pub use self::column::{Column, ColumnType};
pub(crate) use self::format::Choices;
pub use self::format::Format;
pub use self::framing::Framing;
pub(crate) use self::framing::Naming;
pub use self::inference::Inference;
pub(crate) use self::keys::{Keys, last_of_each};
pub(crate) use self::misfit::{Expected, Misfit, Outcome};
pub(crate) use self::numbers::{exact_decimal, exact_float, keeps_digits, numeral, quoted_float};
pub use self::picker::Picker;
