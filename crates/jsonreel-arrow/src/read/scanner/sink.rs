//! What a scanner hands its rows to.

use std::sync::Arc;

use jsonreel::{Cursor, Members};

use crate::error::Result;
use crate::schema::{Choices, Framing, Inference, Keys, Picker, last_of_each};

/// The keys and values of an input's folders, from the outside in.
pub(crate) type Partition = Vec<(String, Option<String>)>;

/// Turns rows into batches of something.
pub(crate) trait Sink {
    type Batch;

    /// Only a sniffer needs lines told apart from concatenated objects, which costs a little.
    const SNIFFS: bool = false;

    /// The rows that follow are from an input in these folders.
    fn start_input(&mut self, _: &Partition) {}

    /// Adds a row. After an error, the sink can still be used.
    fn add(&mut self, row: Cursor, members: Members) -> Result<()>;

    /// Asked after each row: whether the batch should end early.
    fn is_full(&mut self, row_bytes: u64) -> bool;

    /// Ends the batch. `None` if it has no rows.
    fn take(&mut self) -> Option<Self::Batch>;

    /// Tells a batch the framing of its input so far.
    fn set_framing(_: &mut Self::Batch, _: Framing) {}
}

/// Makes one [`Inference`] of each batch of rows.
#[derive(Clone)]
pub(crate) struct Sniffer {
    inference: Inference,
    wanted: Option<Arc<Keys>>,
    /// Stands in for `wanted`, if that has nested fields.
    picker: Option<Arc<Picker>>,
    is_lenient: bool,
    declared_paths: Vec<String>,
}

impl Sniffer {
    pub fn new(choices: &Choices) -> Self {
        let keys =
            |names: &Vec<String>| Arc::new(names.iter().map(|name| Arc::from(&**name)).collect());
        let wanted = choices.projection.as_ref().map(keys);
        let picker = choices.projection.as_deref().and_then(Picker::of_paths).map(Arc::new);
        let (is_lenient, declared_paths) = (choices.is_lenient, choices.declared_paths());
        Self { inference: Inference::default(), wanted, picker, is_lenient, declared_paths }
    }
}

impl Sink for Sniffer {
    type Batch = Inference;

    const SNIFFS: bool = true;

    #[inline]
    fn add(&mut self, row: Cursor, members: Members) -> Result<()> {
        if let Some(picker) = &self.picker {
            let picked =
                picker.members(row, self.is_lenient).map_err(|misfit| misfit.to_error())?;
            return self.inference.observe(
                row,
                picked,
                None,
                &self.declared_paths,
                self.is_lenient,
            );
        }
        let (wanted, paths) = (self.wanted.as_deref(), &self.declared_paths);
        match last_of_each(&members, self.is_lenient) {
            Some(last) => self.inference.observe(row, last, wanted, paths, true),
            None => self.inference.observe(row, members, wanted, paths, self.is_lenient),
        }
    }

    fn is_full(&mut self, _: u64) -> bool {
        self.inference.check_width().is_err()
    }

    fn take(&mut self) -> Option<Inference> {
        self.inference.take()
    }

    fn set_framing(batch: &mut Inference, framing: Framing) {
        batch.framing = Some(framing);
    }
}
