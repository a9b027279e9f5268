//! Input that each thread fetches for itself.

use std::fs::{self, File};
use std::io::{self, Seek};
use std::path::Path;
use std::thread;

use jsonreel::parallel::{self, Records, Stretch, Supply};
use jsonreel::write::Style;
use jsonreel::{ErrorKind, Options, Result};

fn numbers() -> (Vec<u32>, String, Options) {
    let numbers = Vec::from_iter(0..2000);
    let text = format!("{numbers:?}");
    (numbers, text, Options::new().threads(3).piece_len(100))
}

#[test]
fn bytes_in_place_read_as_through_a_reader() {
    let (numbers, text, options) = numbers();
    let read: Result<Vec<_>> = thread::scope(|scope| {
        Records::in_place(scope, text.as_bytes(), options).at("").map(|n| n.as_u32()).collect()
    });
    assert_eq!(read.unwrap(), numbers);

    let broken = text.replace(" 1500,", "\n x,");
    let error = parallel::validate(Supply::in_place(&broken), options).unwrap_err();
    assert_eq!((error.line(), error.column()), (2, 2));
}

#[test]
fn a_file_is_read_from_where_it_stands() {
    let (_, text, options) = numbers();
    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join("after-a-banner.json");
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(&path, format!("banner{text}")).unwrap();
    let (mut file, mut out) = (File::open(path).unwrap(), Vec::new());
    file.seek_relative(6).unwrap();
    parallel::format(Supply::file(file), options, Style::MINIFIED, &mut out).unwrap();
    assert_eq!(String::from_utf8(out).unwrap(), text.replace(' ', "") + "\n");
}

#[test]
fn a_stretch_that_cannot_be_fetched_ends_the_records_before_it() {
    let (numbers, text, options) = numbers();
    let supply = Supply::new(text.as_bytes(), |rest, len| {
        let stretch = io::Cursor::new(rest.split_off(..len)?.to_vec());
        Some(Stretch::Unread(if rest.len() > 5000 {
            Box::new(stretch)
        } else {
            Box::new(io::empty())
        }))
    });
    let mut read = Vec::from_iter(Records::new(supply, options).at("").map(|n| n.as_u32()));
    let error = read.pop().unwrap().unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Io);
    let whole = text[..error.offset() as usize].matches(',').count();
    assert_eq!(Result::<Vec<_>>::from_iter(read).unwrap(), numbers[..whole]);
}
