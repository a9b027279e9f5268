//! JSON text built from a string of choices.
//!
//! Property tests draw the choices at random and fuzzers evolve them. Fewer or smaller bytes give
//! simpler text, so shrinking the choices shrinks the document.

use std::fmt::Write;
use std::ops::RangeInclusive;

use arbitrary::Unstructured;
use jsonreel::{Kernel, Options};

/// The edges of a block, and of the chunk of blocks that stage 1 scans in one go.
pub const BLOCK: usize = 64;
pub const CHUNK: usize = 4096;

pub struct Generator<'a>(Unstructured<'a>);

impl<'a> Generator<'a> {
    pub fn new(choices: &'a [u8]) -> Self {
        Generator(Unstructured::new(choices))
    }

    pub fn is_spent(&self) -> bool {
        self.0.is_empty()
    }

    pub fn within(&mut self, range: RangeInclusive<usize>) -> usize {
        self.0.int_in_range(range).unwrap()
    }

    pub fn one_in(&mut self, count: usize) -> bool {
        self.within(1..=count) == count
    }

    pub fn pick<T: Copy>(&mut self, from: &[T]) -> T {
        from[self.within(0..=from.len() - 1)]
    }

    pub fn bits(&mut self) -> u64 {
        self.0.arbitrary().unwrap()
    }

    pub fn kernel(&mut self) -> Kernel {
        self.pick(&Kernel::supported().collect::<Vec<_>>())
    }

    /// Options whose batches are mostly tiny, so that their edges fall inside small inputs.
    pub fn options(&mut self) -> Options {
        match self.within(0..=3) {
            0 => Options::new(),
            1 => Options::new().batch_size(self.within(1..=8)),
            _ => Options::new().batch_size(self.within(1..=4 * BLOCK)),
        }
    }

    /// A valid document, placed anywhere in a block and at times across the edge of a chunk.
    pub fn document(&mut self) -> String {
        let indent = if self.one_in(8) { CHUNK - 256..=CHUNK - 1 } else { 0..=BLOCK - 1 };
        let indent = " ".repeat(self.within(indent));
        let value = if self.one_in(8) { self.value(0) } else { self.container(4) };
        indent + &value + self.space()
    }

    /// A document with a few small edits, which may or may not leave it valid.
    pub fn mutated_document(&mut self) -> Vec<u8> {
        self.mutated(|this| this.document())
    }

    /// Sets the edits' choices aside first, so that the text cannot use them up.
    pub fn mutated(&mut self, text: impl FnOnce(&mut Generator) -> String) -> Vec<u8> {
        let edits = self.0.bytes(self.0.len().min(24)).unwrap();
        let mut bytes = text(self).into_bytes();
        Generator::new(edits).mutate(&mut bytes);
        bytes
    }

    pub fn mutate(&mut self, bytes: &mut Vec<u8>) {
        const SUSPECTS: &[u8] =
            b"\"\\,:[]{}.-+eE019utfn/ \n\t\0\x0C\x1A\x1F\x7F\x80\xBF\xC2\xE0\xED\xF0\xF4\xFF";
        let indent = bytes.len() - bytes.trim_ascii_start().len();
        for _ in 0..self.pick(&[1, 1, 1, 2, 3]) {
            let at = self.within(indent..=bytes.len());
            let next = bytes.len().min(at + 1);
            let byte =
                if self.one_in(4) { self.within(0..=255) as u8 } else { self.pick(SUSPECTS) };
            match self.within(0..=7) {
                0..=2 => drop(bytes.splice(at..next, [byte])),
                3..=4 => bytes.insert(at, byte),
                5..=6 => drop(bytes.drain(at..next)),
                _ => bytes.truncate(at),
            }
        }
    }

    /// A valid value, nested at most `depth + 1` deep. It may hold line feeds.
    pub fn value(&mut self, depth: usize) -> String {
        match self.within(0..=if depth == 0 { 6 } else { 11 }) {
            0 => self.pick(&["null", "true", "false", "[]", "{}"]).into(),
            1..=3 => self.number(),
            4..=6 => self.string(),
            7 => self.sequence("[]", 20, Self::number),
            _ => self.container(depth - 1),
        }
    }

    fn container(&mut self, depth: usize) -> String {
        if self.one_in(2) {
            return self.sequence("[]", 8, |this| this.value(depth));
        }
        // A few objects are large enough for lookups to index them.
        let (most, depth) = if self.one_in(30) { (100, 0) } else { (8, depth) };
        self.sequence("{}", most, |this| {
            [&this.key(), this.space(), ":", this.space(), &this.value(depth)].concat()
        })
    }

    fn sequence(
        &mut self,
        brackets: &str,
        most: usize,
        mut item: impl FnMut(&mut Self) -> String,
    ) -> String {
        let items: Vec<_> = (0..self.within(0..=most))
            .map(|_| [self.space(), &item(self), self.space()].concat())
            .collect();
        [&brackets[..1], &items.join(","), self.space(), &brackets[1..]].concat()
    }

    fn space(&mut self) -> &'static str {
        if self.one_in(4) { self.pick(&[" ", "\n", "\r\n", "\t", "\n        "]) } else { "" }
    }

    /// Mostly one of a few names, so that keys repeat within and between objects.
    pub fn key(&mut self) -> String {
        if self.one_in(4) {
            return self.string();
        }
        self.pick(&[r#""a""#, r#""b""#, r#""id""#, r#""""#, r#""\u0061""#, r#""a/~b""#]).into()
    }

    pub fn string(&mut self) -> String {
        let mut text = String::from('"');
        for _ in 0..self.within(0..=5) {
            let run = if self.one_in(8) { self.within(1..=80) } else { 1 };
            text += &self.string_piece().repeat(run);
        }
        text + "\""
    }

    fn string_piece(&mut self) -> String {
        match self.within(0..=7) {
            0..=2 => self.pick(&["x", "word ", "/", "{", "]", ",", ":", "1.5", "u", "\x7F"]).into(),
            3 => self.pick(&[r#"\""#, r"\\", r"\/", r"\b", r"\f", r"\n", r"\r", r"\t"]).into(),
            4 => self.pick(&[r"\\", r#"\""#, r"\u0000", r"\u0022", r"\u005C"]).into(),
            5 => self.non_ascii().into(),
            _ => {
                let (character, upper_case) = (self.non_ascii(), self.one_in(2));
                unicode_escape(character, upper_case)
            }
        }
    }

    /// A character of two, three or four bytes, often the first or last of its range.
    pub fn non_ascii(&mut self) -> char {
        let (first, last) =
            self.pick(&[(0x80, 0x7FF), (0x800, 0xD7FF), (0xE000, 0xFFFF), (0x1_0000, 0x10_FFFF)]);
        let any = self.within(first..=last);
        char::from_u32(self.pick(&[any, any, first, last]) as u32).unwrap()
    }

    /// A grammatical number, weighted towards those that are hard to convert.
    pub fn number(&mut self) -> String {
        let sign = if self.one_in(3) { "-" } else { "" };
        let magnitude = match self.within(0..=9) {
            0 => self.within(0..=99).to_string(),
            1 => self.integer(22),
            2 => self.near_a_limit().to_string(),
            3 => format!("{:e}", self.float()),
            4 => (self.bits() as f64 / 10f64.powi(self.within(0..=24) as i32)).to_string(),
            5 => self.near_a_tie(),
            6 => self.integer(20) + &self.exponent(),
            7 => self.integer(4) + "." + &self.digits(22) + &self.exponent(),
            8 => format!("0.{}{}", "0".repeat(self.within(0..=20)), self.digits(19)),
            _ => self.integer(16) + "." + &self.digits(16),
        };
        format!("{sign}{magnitude}")
    }

    fn float(&mut self) -> f64 {
        f64::from_bits(self.bits() % f64::INFINITY.to_bits())
    }

    fn digits(&mut self, most: usize) -> String {
        let count = self.within(1..=most);
        match self.pick(&["", "", "", "", "0", "9"]) {
            "" => format!("{:019}{:019}", self.bits(), self.bits())
                .chars()
                .rev()
                .take(count)
                .collect(),
            digit => digit.repeat(count),
        }
    }

    fn integer(&mut self, most_digits: usize) -> String {
        self.digits(most_digits).parse::<u128>().unwrap().to_string()
    }

    fn exponent(&mut self) -> String {
        let marker = self.pick(&["e", "E", "e+", "e-", "E-", "e-0", "E+00"]);
        let most = self.pick(&[9, 30, 30, 350, 99_999]);
        format!("{marker}{}", self.within(0..=most))
    }

    fn near_a_limit(&mut self) -> u128 {
        let limit = match self.within(0..=2) {
            0 => 10u128.pow(self.within(1..=21) as u32),
            _ => 1 << self.pick(&[7, 8, 15, 16, 24, 31, 32, 53, 63, 63, 64, 64, 127]),
        };
        limit + self.within(0..=4) as u128 - 2
    }

    /// The point halfway between two neighbouring floats, exactly or cut to about 20 digits.
    fn near_a_tie(&mut self) -> String {
        let precision =
            self.pick(&[f64::MANTISSA_DIGITS, f64::MANTISSA_DIGITS, f32::MANTISSA_DIGITS]);
        let odd = u128::from(self.bits() >> (64 - precision) | 1 << precision | 1);
        let halvings = self.within(0..=30);
        let exact = (odd * 5u128.pow(halvings as u32)).to_string();
        let kept = exact.len().min(self.within(16..=40));
        let digits = exact[..kept].parse::<u128>().unwrap() + self.within(0..=2) as u128 - 1;
        format!("{digits}e{}", (exact.len() - kept) as isize - halvings as isize)
    }

    /// The characters of numbers, in any order.
    pub fn number_lookalike(&mut self) -> String {
        let mut text = self.number();
        for _ in 0..self.within(1..=2) {
            let at = self.within(0..=text.len());
            text.insert(at, self.pick(&['.', '.', '-', '+', 'e', 'E', '0', 'x', '/', ';']));
        }
        text
    }
}

/// The character as one `\u` escape, or as a surrogate pair of them.
pub fn unicode_escape(character: char, upper_case: bool) -> String {
    let mut text = String::new();
    for unit in character.encode_utf16(&mut [0; 2]) {
        if upper_case { write!(text, "\\u{unit:04X}") } else { write!(text, "\\u{unit:04x}") }
            .unwrap();
    }
    text
}

/// The numbers as an array that is long enough, and far enough in, for the vector path.
pub fn number_array<T: AsRef<str>>(numbers: impl IntoIterator<Item = T>) -> String {
    let numbers = numbers.into_iter().fold(String::new(), |text, n| text + n.as_ref() + ",");
    format!("[{:BLOCK$}{numbers}1,2.5,3,4.5,5,6.5,7,8.5]", "")
}
