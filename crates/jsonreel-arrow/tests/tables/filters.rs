//! A filter keeps rows before anything else sees them.

use std::io::{self, Read};

use jsonreel_arrow::{ErrorKind, Input, Source};

use crate::support::*;

fn kept(source: Source, filter: &str) -> Source {
    source.filter(filter.parse().unwrap())
}

#[test]
fn rows_that_are_filtered_out_have_no_say_in_the_columns() {
    let text = json("{'ok':false,'n':'x','n':[],'late':1}\n{'ok':true,'n':1}\n").repeat(40);
    let source = || kept(file(&text), "@.ok == true").column_type("n", ty("int8"));
    assert_eq!(outcome(source), rows(&"{'ok':true,'n':1} ".repeat(40)));
    assert_eq!(types(&read(source()).format), "ok: boolean, n: int8");
}

#[test]
fn a_filter_may_name_fields_that_are_not_read() {
    let text = json("[{'n':1,'u':{'c':'NO'}},{'n':2,'u':{'c':'SE'}},{'n':3}]");
    assert_eq!(outcome(|| kept(file(&text), "@.u.c == 'NO'").columns(["n"])), rows("{'n':1}"));
    let stated = kept(file(&text), "!@.u").format(stated("n: int8")).detect_framing();
    assert_eq!(Ok(lines(&read(stated))), rows("{'n':3}"));
}

#[test]
fn a_limit_counts_kept_rows_and_stops_before_a_later_fault() {
    let text = numbered_rows(400) + "oops";
    let source = |limit| kept(file(&text), "@.n == 7 || @.n > 397").limit(limit);
    assert_eq!(outcome(|| source(2)), rows("{'n':7} {'n':398}"));
    assert_eq!(outcome(|| source(3)), rows("{'n':7} {'n':398} {'n':399}"));
    assert!(outcome(|| source(4)).unwrap_err().contains("line 401"));
}

#[test]
fn a_fault_in_a_kept_row_has_its_place_under_a_limit() {
    let text = numbered_rows(300);
    let source = || kept(file(&text), "@.n > 125").column_type("n", ty("int8")).limit(9);
    assert!(outcome(source).unwrap_err().contains("found 128 at line 129, column 6"));
}

#[test]
fn the_sample_is_of_kept_rows_however_late_they_come() {
    let text = numbered_rows(20_000) + "{\"late\":true}\n";
    for source in [file(&text), pipe(&text)] {
        let (batches, error) = drain(kept(source, "@.late").batches());
        assert_eq!((batches[0].num_rows(), batches[0].num_columns(), error), (1, 1, None));
    }
}

#[test]
fn a_filter_that_keeps_nothing_gives_an_empty_table_with_columns() {
    let text = json("{'n':1,'u':{'c':'x','c':'y'}}\n{'s':'y'}\n");
    for source in [file, pipe] {
        let table = read(kept(source(&text), "@.n > 5"));
        assert_eq!(types(&table.format), "n: int64, u: struct<c: string>, s: string");
        assert_eq!(lines(&table), "");
        assert_eq!(types(&read(kept(source(&text), "@.n > 5").columns(["s"])).format), "s: string");
    }
}

#[test]
fn a_named_column_that_only_other_rows_have_is_null_and_not_unknown() {
    let text = numbered_rows(1500) + "{\"error\":\"x\"}\n";
    let table = read(kept(file(&text), "@.n == 1").columns(["n", "error"]));
    assert_eq!(Ok(lines(&table)), rows("{'n':1,'error':null}"));
    assert_eq!(fault(kept(file(&text), "@.n == 1").columns(["eror"])).kind(), ErrorKind::Format);
}

#[test]
fn a_filter_sees_keys_files_headers_and_folders() {
    let keyed = json("{'a':{'n':1},'b':{'n':2}}");
    assert_eq!(
        outcome(|| kept(file(&keyed), "@.id == 'b'").key_column("id")),
        rows("{'id':'b','n':2}")
    );
    let arrays = json("[['n'],[1],[2]]");
    assert_eq!(outcome(|| kept(file(&arrays), "@.n > 1").header(true)), rows("{'n':2}"));
    let input = |year: &str| {
        let folder = ("year".to_owned(), Some(year.to_owned()));
        Input::bytes("{\"n\":1}").with_partition([folder]).named(year)
    };
    let both = || Source::from_inputs([input("2024"), input("2025")]);
    assert_eq!(outcome(|| kept(both(), "@.year > 2024")), rows("{'n':1,'year':2025}"));
    let by_file = || kept(both(), "@.f == '2024'").file_column("f").columns(["year"]);
    assert_eq!(outcome(by_file), rows("{'year':2024}"));
}

#[test]
fn a_pipe_is_not_held_whole_in_search_of_a_sample() {
    let row = format!("{{\"s\":\"{}\"}}\n", "x".repeat(1 << 20));
    struct Endless(io::Cursor<String>);
    impl Read for Endless {
        fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
            self.0.set_position(self.0.position() % self.0.get_ref().len() as u64);
            self.0.read(buffer)
        }
    }
    let text = b"{\"n\":1}\n".chain(Endless(io::Cursor::new(row)));
    let format = kept(Source::new(Input::pipe(text)), "@.n").sniff().unwrap();
    assert_eq!(types(&format), "n: int64");
}
