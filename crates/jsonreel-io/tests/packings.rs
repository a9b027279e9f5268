//! Compressions, archives and encodings, as their own tools write them.

use std::fs;
use std::io::{self, Read, Write};

use jsonreel_io::{Output, Unreadable, open, text};
use tempfile::tempdir;

const EXTENSIONS: [&str; 4] = ["gz", "zst", "bz2", "xz"];

fn packed(extension: &str, contents: impl AsRef<[u8]>) -> Vec<u8> {
    let folder = tempdir().unwrap();
    let path = folder.path().join("a").with_extension(extension);
    let mut output = Output::create(&path).unwrap();
    output.write_all(contents.as_ref()).unwrap();
    output.commit().unwrap();
    fs::read(path).unwrap()
}

fn read(stored: &[u8]) -> io::Result<String> {
    io::read_to_string(text(stored)?)
}

/// The message and the hint.
#[track_caller]
fn refusal<T: std::fmt::Debug>(outcome: io::Result<T>) -> String {
    let error = outcome.unwrap_err();
    format!("{error}: {}", Unreadable::of(&error).unwrap().hint().unwrap_or_default())
}

#[test]
fn a_name_picks_the_compression() {
    let signatures = [&b"\x1f\x8b"[..], b"\x28\xb5\x2f\xfd", b"BZh9", b"\xfd7zXZ\0"];
    for (extension, signature) in EXTENSIONS.into_iter().zip(signatures) {
        assert!(packed(extension, "{}").starts_with(signature), "{extension}");
    }
}

#[test]
fn every_member_is_read_even_after_an_empty_one() {
    for extension in EXTENSIONS {
        let members = ["", "[1,", "", "2]"].map(|part| packed(extension, part));
        assert_eq!(read(&members.concat()).unwrap(), "[1,2]", "{extension}");
    }
}

#[test]
fn the_padding_that_a_format_allows_is_passed_over() {
    for extension in ["gz", "bz2", "xz"] {
        assert_eq!(read(&[packed(extension, "1"), vec![0; 100_000]].concat()).unwrap(), "1");
    }
    let between = |extension, gap: &[u8]| {
        read(&[&packed(extension, "1"), gap, &packed(extension, "2"), gap].concat())
    };
    assert_eq!(between("gz", b"\r\n").unwrap(), "12");
    assert_eq!(between("xz", &[0; 8]).unwrap(), "12");
    assert_eq!(between("zst", b"\x5e\x2a\x4d\x18\x02\0\0\0ab").unwrap(), "12");
    for extension in ["gz", "bz2", "zst"] {
        assert!(refusal(between(extension, &[0; 8])).contains("cannot be decompressed"));
    }
}

#[test]
fn a_cut_a_changed_byte_or_a_stray_tail_is_an_error() {
    let rows: String = (0..50).map(|n| format!("{{\"n\":{n}}}\n")).collect();
    for extension in EXTENSIONS {
        let whole = packed(extension, &rows);
        for len in 1..whole.len() {
            assert!(read(&[&whole, &whole[..len]].concat()).is_err(), "{extension} {len}");
        }
        assert!(refusal(read(&whole[..whole.len() - 1])).contains("cut short"), "{extension}");
        assert!(read(&[&whole, &b"{\"late\":true}\n"[..]].concat()).is_err(), "{extension}");
        let mut changed = whole.clone();
        changed[whole.len() / 2] ^= 1;
        assert!(read(&changed).is_err(), "{extension}");
    }
}

#[cfg(target_pointer_width = "64")]
#[test]
fn a_window_may_have_two_gibibytes() {
    // A zstd frame with a window of 2^bits bytes, and one raw block.
    let zstd = |bits: u8| [0x28, 0xb5, 0x2f, 0xfd, 0, (bits - 10) << 3, 9, 0, 0, b'7'];
    assert_eq!(read(&zstd(31)).unwrap(), "7");
    assert!(refusal(read(&zstd(32))).contains("too much memory"));

    // The block header follows the stream's 12 bytes. Its fifth byte is the dictionary's size.
    let xz = |size: u8| {
        let mut xz = packed("xz", "7");
        xz[16] = size;
        let mut crc = flate2::Crc::new();
        crc.update(&xz[12..20]);
        xz[20..24].copy_from_slice(&crc.sum().to_le_bytes());
        xz
    };
    assert_eq!(read(&xz(37)).unwrap(), "7");
    assert!(refusal(read(&xz(39))).contains("memory limit"));
}

#[test]
fn a_source_that_would_block_loses_nothing() {
    /// After the first bytes, every other read would block, and the others give one byte.
    struct Halting<'a>(&'a [u8], bool);
    impl Read for Halting<'_> {
        fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
            self.1 = !self.1;
            if self.1 {
                Err(io::ErrorKind::WouldBlock.into())
            } else {
                self.0.read(&mut buffer[..1])
            }
        }
    }
    for extension in EXTENSIONS {
        let (first, rest) = (packed(extension, "[1,"), packed(extension, "2,").repeat(2));
        let text = text(first.chain(Halting(&rest, false))).unwrap();
        assert_eq!(io::read_to_string(jsonreel_io::Waiting(text)).unwrap(), "[1,2,2,");
    }
}

#[test]
fn another_packing_is_named_with_its_pipe() {
    let mut tar = b"2024.json".to_vec();
    tar.resize(257, 0);
    tar.extend(b"ustar  \0");
    for (stored, name, pipe) in [
        (b"PK\x03\x04\x14\0".to_vec(), "with zip,", "`unzip -p FILE`"),
        (tar.clone(), "with tar,", "`tar -xOf FILE`"),
        (packed("xz", &tar), "tar inside xz", "`xz -dc FILE | tar -xOf -`"),
        (packed("gz", packed("gz", "{}")), "gzip inside gzip", "`gzip -dc FILE | gzip -dc -`"),
    ] {
        let said = refusal(read(&stored));
        assert!(said.contains(name) && said.contains(pipe), "{said}");
    }
}

#[test]
fn another_encoding_is_named_with_its_pipe() {
    let encoded =
        |text: &str, unit: fn(char) -> Vec<u8>| Vec::from_iter(text.chars().flat_map(unit));
    for (stored, name) in [
        (encoded("\u{feff}[]", |c| u32::from(c).to_le_bytes().into()), "UTF-32"),
        (encoded("\u{feff}[]", |c| u32::from(c).to_be_bytes().into()), "UTF-32"),
        (encoded("[]", |c| u32::from(c).to_le_bytes().into()), "UTF-32LE"),
        (encoded("[]", |c| u32::from(c).to_be_bytes().into()), "UTF-32BE"),
        (encoded("[]", |c| vec![c as u8, 0]), "UTF-16LE"),
        (encoded("[]", |c| vec![0, c as u8]), "UTF-16BE"),
    ] {
        assert!(refusal(read(&stored)).contains(&format!("`iconv -f {name} -t UTF-8 FILE`")));
    }
}

#[test]
fn brotli_and_csv_are_told_by_name_unless_they_hold_json() {
    let folder = tempdir().unwrap();
    let opened = |name: &str, contents: &[u8]| {
        fs::write(folder.path().join(name), contents).unwrap();
        open(&folder.path().join(name))
    };
    assert!(refusal(opened("a.json.br", b"\x8b\0\x80{}\x03")).contains("brotli -dc FILE"));
    assert!(refusal(opened("a.CSV", b"\xEF\xBB\xBF\"id\",name\n")).contains("CSV"));
    assert!(refusal(opened("a.tsv.gz", &packed("gz", "id\tname\n"))).contains("TSV"));
    assert!(opened("b.json.br", b"{}\n").is_ok() && opened("b.csv", b"\n{}\n").is_ok());
}
