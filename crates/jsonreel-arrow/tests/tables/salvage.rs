//! Inputs that are cut off or not quite JSON, and the options that their errors name.

use std::io::Write;

use jsonreel_arrow::{Input, Note, Remedy, Source};

use crate::support::*;

#[test]
fn the_whole_rows_before_any_cut_are_kept_and_counted() {
    let row = json(r"{'s':'é\ud83d\ude00','n':-1.5e3,'t':true}");
    let whole = json("{'s':'é😀','n':-1500.0,'t':true}\n");
    for (rows, before, between) in
        [("array", "[", ",\n"), ("/r", "{\"r\":[", ","), ("lines", "", "\n")]
    {
        let text = format!("{before}{row}{between}{row}{between}{row}");
        for cut in before.len() + row.len()..=text.len() {
            let source = || file(&text.as_bytes()[..cut]).framing(rows.parse().unwrap());
            let count = (cut - before.len() + between.len()) / (row.len() + between.len());
            assert_eq!(outcome(|| source().salvage(true)), Ok(whole.repeat(count)), "{rows} {cut}");
            let notes = read(source().salvage(true)).format.notes();
            match source().read_table() {
                Ok(_) => assert!(rows == "lines" && notes.is_empty()),
                Err(error) => {
                    assert_eq!(error.remedies(), [Remedy::Salvage], "{error}");
                    assert_eq!(notes, [Note::CutOff { input: None, rows: count as u64 }]);
                }
            }
        }
    }
}

#[test]
fn a_number_that_may_have_been_cut_is_not_salvaged() {
    let source = || file(json("{'a':10,'b':12")).key_column("k").salvage(true);
    assert_eq!(outcome(source), rows("{'k':'a','value':10}"));
}

#[test]
fn a_truncated_gzip_file_is_salvaged_and_later_inputs_are_read() {
    let mut packer = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::none());
    write!(packer, "[{}]", numbered_rows(300).trim_end().replace('\n', ",")).unwrap();
    let cut = packer.finish().unwrap()[..2000].to_vec();
    let inputs = || [Input::bytes(cut.clone()).named("cut"), Input::bytes("{\"n\":0}")];
    assert_eq!(fault(Source::from_inputs(inputs())).remedies(), [Remedy::Salvage]);
    let source = || Source::from_inputs(inputs()).salvage(true);
    assert_eq!(outcome(source), Ok(numbered_rows(209) + "{\"n\":0}\n"));
    assert_eq!(read(source()).format.notes()[0].to_string(), "cut is cut off after 209 whole rows");
}

#[test]
fn a_cut_before_the_first_text_is_salvaged_too() {
    let inputs = || [Input::bytes(b"BZh91AY&SY"), Input::bytes("{\"n\":0}")];
    assert_eq!(fault(Source::from_inputs(inputs())).remedies(), [Remedy::Salvage]);
    assert_eq!(outcome(|| Source::from_inputs(inputs()).salvage(true)), Ok(numbered_rows(1)));
}

#[test]
fn the_rows_before_a_cut_are_counted_before_any_filter() {
    let source = || file(numbered_rows(50) + "{").salvage(true).filter("@.n < 2".parse().unwrap());
    assert_eq!(outcome(|| source().limit(9)), Ok(numbered_rows(2)));
    assert_eq!(read(source()).format.notes(), [Note::CutOff { input: None, rows: 50 }]);
}

#[test]
fn salvage_hides_no_other_fault() {
    for text in ["[{'n':1},oops,{'n':2}", "[{'n':1}}", "", "{'n':1}\n{'n':\n{'n':3}\n"] {
        assert!(outcome(|| file(json(text)).salvage(true)).is_err(), "{text}");
    }
    let wrapper = fault(file(json("{'data':[{'n':1},{'n':2},{'n'")).salvage(true));
    assert_eq!(wrapper.layout().unwrap().rows.as_deref(), Some("/data"));
}

#[test]
fn only_an_error_on_a_line_names_rejects() {
    for (text, is_named) in [
        ("{'n':1}\noops\n{'n':2}", true),
        ("Starting\n{'n':1}", true),
        ("[INFO] ready\n{'n':1}", true),
        ("{'n':1}\n7\n", true),
        ("{'n':1}\n{'n':300}\n", true),
        ("[{'n':1},\noops]", false),
        ("{\n'n':1}\n{\n'n':oops}", false),
    ] {
        let source = || file(json(text)).column_type("n", ty("int8"));
        assert_eq!(outcome(source).unwrap_err().contains("rejects"), is_named, "{text}");
        assert_eq!(fault(source()).remedies().contains(&Remedy::SkipBadLines), is_named);
        assert_eq!(skipping(source()).0.read_table().is_ok(), is_named);
    }
}

#[test]
fn comments_are_read_on_request_or_in_a_jsonc_file() {
    let text = "// cities\n[ /* two */ [1, NaN,], [2, 0.5], ]";
    assert!(fault(file(text)).remedies().contains(&Remedy::Lenient));
    let ids = rows("{'column_1':1} {'column_1':2}");
    assert_eq!(outcome(|| file(text).lenient(true).columns(["column_1"])), ids);
    assert_eq!(
        outcome(|| Source::new(Input::bytes(text).named("a.jsonc")).columns(["column_1"])),
        ids
    );
}
