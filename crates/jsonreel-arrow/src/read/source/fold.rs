//! The rows of a source as JSON, with no columns built and no types inferred.

use std::sync::Arc;

use jsonreel::{Cursor, Members};

use super::Source;
use super::input::Visit;
use super::pass::{Pass, Quota};
use crate::error::{Error, Result};
use crate::note::Note;
use crate::read::scanner::{Partition, Sink};

impl Source {
    /// Folds the rows of each batch into a `T`, on any thread, and gives those to `take` in order.
    ///
    /// Each row is an object, with its key, its file and the names of its values. No columns are
    /// picked, and its input's [folders](crate::Input::with_partition) come beside it.
    /// It returns the notes on the inputs.
    ///
    /// ```
    /// use jsonreel_arrow::{Error, Input, Source};
    ///
    /// let mut text = Vec::new();
    /// Source::new(Input::bytes(r#"[{"n": 1.50}, {"m": 2}]"#)).fold_rows(
    ///     |row, _, batch: &mut Vec<u8>| jsonreel::write::minified(batch, row),
    ///     |batch| Ok::<(), Error>(text.extend(batch)),
    /// )?;
    /// assert_eq!(text, br#"{"n":1.50}{"m":2}"#);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// At the earliest fault, after the rows before it, and whatever `take` returns.
    pub fn fold_rows<T: Clone + Default + Send + 'static, E: From<Error>>(
        mut self,
        fold: impl Fn(Cursor, &[(String, Option<String>)], &mut T) + Send + Sync + 'static,
        mut take: impl FnMut(T) -> Result<(), E>,
    ) -> Result<Vec<Note>, E> {
        let sink = RowFolder { fold: Arc::new(fold), folders: Vec::new(), batch: None };
        let mut pass = Pass::new(sink, Visit::Last, Quota::total(self.limit));
        while let Some(batch) = pass.next(&mut self) {
            match batch {
                Ok(batch) => take(batch)?,
                Err(skipped) if skipped.bad_line().is_some() => self.report_bad_line(skipped)?,
                Err(fault) => return Err(fault.into()),
            }
        }
        pass.check_has_good_line(&self)?;
        Ok(pass.notes)
    }
}

type FoldRow<T> = dyn Fn(Cursor, &[(String, Option<String>)], &mut T) + Send + Sync;

#[derive(Clone)]
struct RowFolder<T> {
    fold: Arc<FoldRow<T>>,
    folders: Partition,
    batch: Option<T>,
}

impl<T: Default> Sink for RowFolder<T> {
    type Batch = T;

    fn start_input(&mut self, folders: &Partition) {
        self.folders.clone_from(folders);
    }

    fn add(&mut self, row: Cursor, _: Members) -> Result<()> {
        (self.fold)(row, &self.folders, self.batch.get_or_insert_default());
        Ok(())
    }

    fn is_full(&mut self, _: u64) -> bool {
        false
    }

    fn take(&mut self) -> Option<T> {
        self.batch.take()
    }
}
