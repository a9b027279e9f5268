//! What the fuzz targets share.
//!
//! A fuzz input is text, then the byte 0xFE, then choices. The choices set kernels, batch sizes
//! and the like. If the text is empty they also generate it, which reaches deep states that raw
//! mutation rarely does. Any JSON file is a seed, because UTF-8 has no 0xFE.

#[path = "../../crates/jsonreel/tests/support/generate.rs"]
pub mod generate;
#[path = "../../crates/jsonreel/tests/support/oracle.rs"]
pub mod oracle;

use std::io::{self, Read};

use generate::Generator;

/// The text and the choices.
pub fn split(data: &[u8]) -> (&[u8], &[u8]) {
    let mut parts = data.splitn(2, |&byte| byte == 0xFE);
    (parts.next().unwrap_or_default(), parts.next().unwrap_or_default())
}

/// The settings and the input. The settings are drawn first, so that the text cannot use up their choices.
pub fn case<S>(
    data: &[u8],
    settings: impl FnOnce(&mut Generator) -> S,
    valid_text: impl FnOnce(&mut Generator) -> String,
) -> (S, Vec<u8>) {
    let (text, choices) = split(data);
    let mut generator = Generator::new(choices);
    let settings = settings(&mut generator);
    let text = match text {
        [] if generator.one_in(3) => generator.mutated(valid_text),
        [] => valid_text(&mut generator).into_bytes(),
        raw => raw.to_vec(),
    };
    // A sanitizer cannot see a read into spare capacity.
    (settings, text.into_boxed_slice().into_vec())
}

/// Values that `value` makes, one to a line, with line endings as they come in real files.
pub fn lines(generator: &mut Generator, mut value: impl FnMut(&mut Generator) -> String) -> String {
    let mut text = String::new();
    while !generator.is_spent() {
        text += &value(generator).replace('\n', " ");
        text += generator.pick(&["\n", "\n", "\n", "\r\n", "\n\n", " \n"]);
    }
    text
}

/// The sizes of successive reads.
#[derive(Clone, Copy, Debug)]
pub struct Chunking([usize; 4]);

impl Chunking {
    pub fn new(generator: &mut Generator) -> Self {
        let most = generator.pick(&[3, 16, 200, 5000]);
        Chunking([(); 4].map(|()| generator.within(1..=most)))
    }

    pub fn read(self, input: &[u8]) -> impl Read {
        Chunks { rest: input, sizes: self.0 }
    }
}

struct Chunks<'a> {
    rest: &'a [u8],
    sizes: [usize; 4],
}

impl Read for Chunks<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.sizes.rotate_left(1);
        let len = buffer.len().min(self.sizes[0]);
        self.rest.read(&mut buffer[..len])
    }
}
