//! Finding where a text that was cut off really ends.

use std::collections::VecDeque;
use std::io::{self, BufRead, BufReader, Read};

use crate::Bytes;

/// No more is held back, so that blank lines without end take no memory.
const MOST_RUNS: usize = 1 << 10;

/// Whether `byte` may follow a cut: an editor adds a line end, and a download that had reserved its
/// space leaves zeros.
pub fn is_padding(byte: u8) -> bool {
    matches!(byte, b'\n' | b'\r' | 0)
}

/// `text` without the [padding](is_padding) at its end.
pub fn without_padding<'a>(text: impl Read + Send + 'a) -> Bytes<'a> {
    Box::new(Unpadded { text: BufReader::with_capacity(64 << 10, text), held: VecDeque::new() })
}

struct Unpadded<R> {
    text: BufReader<R>,
    /// Padding that nothing else has followed yet, as runs of one byte.
    held: VecDeque<io::Take<io::Repeat>>,
}

impl<R: Read> Read for Unpadded<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.held.len() <= MOST_RUNS {
            let next = self.text.fill_buf()?;
            if next.is_empty() {
                return Ok(0);
            }
            match next.iter().rposition(|&byte| !is_padding(byte)) {
                Some(last) if self.held.is_empty() => {
                    let len = buffer.len().min(last + 1);
                    return self.text.read(&mut buffer[..len]);
                }
                Some(_) => break,
                None => {
                    let (runs, len) = (next.chunk_by(u8::eq), next.len());
                    self.held.extend(runs.map(|run| io::repeat(run[0]).take(run.len() as u64)));
                    self.text.consume(len);
                }
            }
        }
        let len = self.held[0].read(buffer);
        self.held.pop_front_if(|run| run.limit() == 0);
        len
    }
}
