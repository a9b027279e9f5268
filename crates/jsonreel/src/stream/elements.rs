//! Taking the elements of the array that a pointer leads to, in each top-level value.

use super::{Halt, PushParser, Step};
use crate::cursor::Kind;
use crate::error::{Error, ErrorKind};
use crate::options::Framing;

#[derive(Debug)]
pub(crate) struct ElementDrain {
    pub pointer: String,
    /// The elements taken from the current array.
    pub taken: usize,
    stage: Stage,
}

#[derive(Clone, Copy, PartialEq, Debug)]
enum Stage {
    Start,
    Seek,
    Enter,
    Elements,
    /// Validating the rest of the top-level value.
    Leave,
    Done,
}

impl ElementDrain {
    pub(crate) fn new(pointer: &str) -> Self {
        ElementDrain { pointer: pointer.to_owned(), taken: 0, stage: Stage::Start }
    }

    /// The index of the next element. An error that would repeat is returned only once.
    #[inline]
    pub(crate) fn step(&mut self, parser: &mut PushParser) -> Step<Option<usize>> {
        let outcome = self.advance(parser);
        if let Err(Halt::Error(error)) = &outcome {
            self.stage = match error.kind() {
                _ if error.bad_line().is_some() => Stage::Start,
                ErrorKind::NotFound | ErrorKind::WrongType | ErrorKind::Data => Stage::Leave,
                _ => Stage::Done,
            };
        }
        outcome
    }

    #[inline]
    fn advance(&mut self, parser: &mut PushParser) -> Step<Option<usize>> {
        loop {
            self.stage = match self.stage {
                Stage::Start => match parser.step_peek()? {
                    None => Stage::Done,
                    Some(Kind::Array | Kind::Object) => Stage::Seek,
                    // A seek would leave a scalar unconsumed, to be found again.
                    Some(_) => Stage::Enter,
                },
                Stage::Seek => parser.step_seek(&self.pointer).map(|()| Stage::Enter)?,
                Stage::Enter => self.enter(parser)?,
                Stage::Elements => match parser.step_value()? {
                    None => Stage::Leave,
                    element => {
                        self.taken += 1;
                        return Ok(element);
                    }
                },
                Stage::Leave if parser.producer.options.framing == Framing::Single => {
                    parser.step_finish().map(|()| Stage::Done)?
                }
                Stage::Leave => parser.step_leave().map(|()| Stage::Start)?,
                Stage::Done => return Ok(None),
            };
        }
    }

    fn enter(&mut self, parser: &mut PushParser) -> Step<Stage> {
        let Some(index) = parser.step_event()? else { return Ok(Stage::Done) };
        let found = parser.value(index).kind();
        if found != Kind::Array {
            let message =
                format!("expected an array for pointer {:?}, found {found}", self.pointer);
            let error = Error::new(ErrorKind::WrongType, message);
            return Err(Halt::Error(error.at(parser.start_position())));
        }
        self.taken = 0;
        Ok(Stage::Elements)
    }
}
