//! Folders as inputs, `key=value` folders as columns, and many small inputs.

use std::fs;

use jsonreel_arrow::{ErrorKind, Format, Input, Sample, Source};
use tempfile::TempDir;

use crate::support::*;

fn folder(files: &[(&str, &str)]) -> TempDir {
    let root = tempfile::tempdir().unwrap();
    for (name, text) in files {
        let path = root.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    root
}

fn open(root: &TempDir) -> Source {
    Source::open(root.path()).unwrap()
}

#[test]
fn key_value_folders_are_the_last_columns() {
    let root = folder(&[
        ("day=1/at=10%3A00/part.json", "{\"n\":1}\n"),
        ("day=2/at=__HIVE_DEFAULT_PARTITION__/part.json", "[{\"n\":2,\"late\":true}]"),
        ("_SUCCESS", "not JSON"),
    ]);
    for source in [open(&root).sample(Sample::Rows(1)), open(&root).batch_bytes(1).threads(2)] {
        assert_eq!(
            lines(&read(source)),
            "{\"n\":1,\"late\":null,\"day\":1,\"at\":\"10:00\"}\n\
             {\"n\":2,\"late\":true,\"day\":2,\"at\":null}\n"
        );
    }
    assert_eq!(lines(&read(open(&root).columns(["day"]))), "{\"day\":1}\n{\"day\":2}\n");
}

#[test]
fn a_folder_is_read_as_the_declared_type_or_refused_by_name() {
    let root = folder(&[("month=07/on=2026-01-31/a.json", "{\"n\":1}")]);
    assert_eq!(types(&read(open(&root)).format), "n: int64, month: string, on: string");
    let declared = open(&root).column_type("month", ty("int8")).column_type("on", ty("date"));
    assert_eq!(lines(&read(declared)), "{\"n\":1,\"month\":7,\"on\":\"2026-01-31\"}\n");
    let error = fault(skipping(open(&root).column_type("on", ty("int8"))).0);
    assert_eq!((error.kind(), error.path()), (ErrorKind::Format, Some("on")));
}

#[test]
fn a_filter_sees_a_folder_as_its_column_has_it() {
    let root = folder(&[("month=07/day=1/a.json", "{}"), ("month=08/day=2/a.json", "{}")]);
    let kept = |source: Source, filter: &str| lines(&read(source.filter(filter.parse().unwrap())));
    let declared = || open(&root).column_type("month", ty("int8")).column_type("day", ty("string"));
    let (filter, expected) = ("@.month == 7 && @.day == '1'", "{\"month\":7,\"day\":\"1\"}\n");
    assert_eq!(kept(declared(), filter), expected);
    assert_eq!(kept(open(&root).format(declared().sniff().unwrap()), filter), expected);
    let sniffed = kept(open(&root), "@.month == '07' && @.day == 1");
    assert_eq!(sniffed, "{\"month\":\"07\",\"day\":1}\n");
}

#[test]
fn a_row_keeps_its_own_value_for_a_folders_key_from_any_sample() {
    let root = folder(&[("day=1/a.json", "{\"n\":1}\n{\"day\":5,\"m\":2}\n")]);
    for sample in [Sample::Rows(1), Sample::All] {
        assert_eq!(
            lines(&read(open(&root).sample(sample))),
            "{\"n\":1,\"day\":1,\"m\":null}\n{\"n\":null,\"day\":5,\"m\":2}\n"
        );
    }
}

#[test]
fn a_saved_format_without_a_folders_column_still_reads() {
    let saved = Format::from_json(file("{\"n\":0}").sniff().unwrap().to_json()).unwrap();
    let root = folder(&[("day=1/a.json", "{\"n\":0}")]);
    assert_eq!(lines(&read(open(&root).format(saved))), numbered_rows(1));
}

#[test]
fn a_file_that_shrinks_is_an_error_and_one_that_is_rotated_is_read_whole() {
    let root = folder(&[("log", &numbered_rows(5000))]);
    let (path, source) = (root.path().join("log"), open(&root));
    fs::rename(&path, root.path().join("_old")).unwrap();
    fs::write(&path, numbered_rows(4000)).unwrap();
    assert_eq!(read(source).num_rows(), 5000);

    let mut source = open(&root);
    source.sniff().unwrap();
    fs::write(&path, numbered_rows(1)).unwrap();
    assert_eq!(fault(source).kind(), ErrorKind::Io);
}

#[test]
fn small_inputs_share_batches_and_keep_the_rows_before_a_fault() {
    let inputs = || (0..100).map(|n| Input::bytes(format!("{{\"n\":{n:2}}}\n")));
    let table = read(Source::from_inputs(inputs()).batch_bytes(200));
    assert_eq!((table.batches.len(), lines(&table)), (5, numbered_rows(100)));
    assert_eq!(lines(&read(Source::from_inputs(inputs()).limit(7))), numbered_rows(7));

    let unopenable = Input::reopenable(|_| Err(std::io::Error::other("gone"))).with_size(1);
    for last in [Input::bytes("oops"), unopenable] {
        let format = stated("n: int64");
        let source = Source::from_inputs(inputs().chain([last])).format(format.clone());
        let (batches, error) = drain(source.batches());
        assert_eq!(
            (write(&format, &batches).unwrap(), error.is_some()),
            (numbered_rows(100), true)
        );
    }
}
