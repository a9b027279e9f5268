//! A seeded generator of the shapes of JSON that the paper's files lack.

mod scalars;

use fastrand::Rng;

use scalars::{BASE64, decimal, key, pick, prose, run_of, scalar, unicode_escapes, word};

/// A kind of document: an array of elements that one function makes.
pub struct Shape {
    /// The name of the input.
    pub name: &'static str,
    element: fn(&mut Rng) -> String,
}

/// The shapes that tuning may look at.
pub const OPEN: &[Shape] = &[
    Shape { name: "base64", element: base64 },
    Shape { name: "cjk-emoji", element: cjk_emoji },
    Shape { name: "newline-escapes", element: newline_escapes },
    Shape { name: "unicode-escapes", element: escaped_text },
    Shape { name: "exponent-floats", element: exponent_float },
    Shape { name: "long-ids", element: long_id },
    Shape { name: "pairs", element: pair },
    Shape { name: "tiny-objects", element: |rng| tiny_object(rng, 4) },
    Shape { name: "deep-indentation", element: |rng| indented(rng, 0, "    ", "\n") },
    Shape { name: "varied-records", element: |rng| record(rng, 300) },
];

/// The shapes that are kept for checking that tuning carries over.
pub const HELD_OUT: &[Shape] = &[
    Shape { name: "mixed-numbers", element: mixed_number },
    Shape { name: "short-strings", element: |rng| format!("\"{}\"", word(rng)) },
    Shape { name: "json-in-strings", element: |rng| format!("{:?}", record(rng, 200)) },
    Shape { name: "cyrillic", element: |rng| format!("\"{}\"", prose(rng, 'а'..='я', 30)) },
    Shape { name: "table-rows", element: table_row },
    Shape { name: "tabs-crlf", element: |rng| indented(rng, 12, "\t", "\r\n") },
];

impl Shape {
    /// A document of at least `bytes` bytes that depends on the seed alone.
    pub fn generate(&self, seed: u64, bytes: usize) -> String {
        let mut rng = Rng::with_seed(seed);
        fill('[', ']', bytes, |_| (self.element)(&mut rng))
    }
}

/// A container that takes items until it has `bytes` bytes.
fn fill(open: char, close: char, bytes: usize, mut item: impl FnMut(usize) -> String) -> String {
    let mut text = format!("{open}{}", item(0));
    let mut count = 1;
    while text.len() + 1 < bytes {
        text += ",";
        text += &item(count);
        count += 1;
    }
    text.push(close);
    text
}

/// An object of a little over `bytes` bytes, whose keys and types cannot be predicted.
pub fn record(rng: &mut Rng, bytes: usize) -> String {
    fill('{', '}', bytes, |index| {
        let value = match rng.u32(..10) {
            0 if bytes > 50 => record(rng, (bytes / 4).min(80)),
            1 => fill('[', ']', rng.u32(..40) as usize, |_| scalar(rng)),
            _ => scalar(rng),
        };
        format!("\"{}\":{value}", key(rng, index))
    })
}

fn base64(rng: &mut Rng) -> String {
    let len = rng.u32(500..12_000) * 4 + 2;
    format!(r#"{{"name":"{}.png","data":"{}=="}}"#, word(rng), run_of(rng, BASE64, len))
}

fn cjk_emoji(rng: &mut Rng) -> String {
    let text: String = (0..rng.u32(10..200))
        .map(|_| match rng.u32(..20) {
            0 | 1 => rng.char('😀'..='🙏'),
            2 | 3 => rng.char('0'..='9'),
            4..10 => rng.char('ぁ'..='ん'),
            _ => rng.char('一'..='龥'),
        })
        .collect();
    format!(r#"{{"user":"{}","text":"{text}"}}"#, word(rng))
}

/// Source code in a string: short lines, tabs and quotes.
fn newline_escapes(rng: &mut Rng) -> String {
    let escapes = [r"\n", r"\n", r"\n\t", r"\r\n", r#"\""#, r"\\"];
    let lines = (0..rng.u32(5..80)).map(|_| prose(rng, 'a'..='z', 3) + pick(rng, &escapes));
    format!("\"{}\"", lines.collect::<String>())
}

/// Text as an encoder writes it that keeps to ASCII, surrogate pairs included.
fn escaped_text(rng: &mut Rng) -> String {
    unicode_escapes(&cjk_emoji(rng))
}

fn exponent_float(rng: &mut Rng) -> String {
    let value = (rng.f64() - 0.5) * 10f64.powi(rng.i32(-40..40));
    if rng.bool() { format!("{value:e}") } else { format!("{value:.6E}") }
}

fn long_id(rng: &mut Rng) -> String {
    let [id, parent] = [(); 2].map(|()| rng.i64(10i64.pow(18)..));
    format!(r#"{{"id":{id},"parent":{parent}}}"#)
}

fn pair(rng: &mut Rng) -> String {
    format!("[{:.5},{:.5}]", rng.f64() * 360.0 - 180.0, rng.f64() * 180.0 - 90.0)
}

fn tiny_object(rng: &mut Rng, depth: u32) -> String {
    if depth == 0 {
        return pick(rng, &["0", "1", "42", "true", "null", "\"x\"", "{}", "[]"]).to_owned();
    }
    let members = ["a", "b"][..rng.u32(1..=2) as usize].iter().map(|key| {
        let depth = rng.u32(..depth);
        format!("\"{key}\":{}", tiny_object(rng, depth))
    });
    format!("{{{}}}", members.collect::<Vec<_>>().join(","))
}

/// An object that nests down to level 24, with each member on its own line.
fn indented(rng: &mut Rng, level: usize, unit: &str, newline: &str) -> String {
    let count = rng.u32(2..6) as usize;
    let nested = rng.u32(..count as u32) as usize;
    let members = (0..count).map(|index| {
        let nests = index == nested && level < 24;
        let value = if nests { indented(rng, level + 1, unit, newline) } else { scalar(rng) };
        format!("{newline}{}\"{}\": {value}", unit.repeat(level + 1), key(rng, index))
    });
    format!("{{{}{newline}{}}}", members.collect::<Vec<_>>().join(","), unit.repeat(level))
}

fn mixed_number(rng: &mut Rng) -> String {
    match rng.u32(..4) {
        0 => exponent_float(rng),
        1 => (rng.i64(..) >> rng.u32(..64)).to_string(),
        2 => rng.f64().to_string(),
        _ => decimal(rng),
    }
}

/// A row of a query result, spaced as Python writes it.
fn table_row(rng: &mut Rng) -> String {
    let (id, day, paid) = (rng.u32(..1_000_000), rng.u32(10..29), rng.bool());
    format!(r#"[{id}, "2024-02-{day}", "{}", {}, {paid}, null]"#, word(rng), decimal(rng))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_shape_is_valid_and_follows_its_seed() {
        for shape in OPEN.iter().chain(HELD_OUT) {
            let text = shape.generate(1, 20_000);
            jsonreel::validate(text.as_bytes()).unwrap_or_else(|e| panic!("{}: {e}", shape.name));
            assert!(text.len() >= 20_000);
            assert_eq!(text, shape.generate(1, 20_000));
            assert_ne!(text, shape.generate(2, 20_000));
        }
    }
}
