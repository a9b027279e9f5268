//! Moving into containers: by their kind, and by a pointer from inside a value.

use jsonreel::error::Remedy;
use jsonreel::{Document, ErrorKind, Options, Pointer, PushParser, StreamReader};

use crate::{agreed, brief, events, lines, multiple, values};

#[test]
fn entering_fails_on_anything_else_and_consumes_nothing() {
    let errors = agreed("{\"k\":\n [] } 1", multiple(), |reader| {
        let mut errors = vec![reader.enter_array().unwrap_err()];
        reader.enter_object().unwrap();
        errors.push(reader.enter_object().unwrap_err());
        reader.next_event().unwrap();
        errors.push(reader.enter_object().unwrap_err());
        reader.enter_array().unwrap();
        assert_eq!((reader.depth(), reader.span()), (2, 7..8));
        errors.push(reader.enter_array().unwrap_err());
        assert_eq!(events(reader), ["]", "}", "I64(1)"]);
        errors.push(reader.enter_array().unwrap_err());
        assert!(errors.iter().all(|error| error.kind() == ErrorKind::WrongType));
        errors.iter().map(ToString::to_string).collect::<Vec<_>>()
    });
    let expected = [
        "expected an array, found an object at line 1, column 1",
        "expected an object, found a key at line 1, column 2",
        "expected an object, found an array at line 2, column 2",
        "expected an array, found a closing bracket at line 2, column 3",
        "expected an array, found the end of the input at line 2, column 8",
    ];
    assert_eq!(errors, expected);
}

#[test]
fn entering_reports_a_fault_in_its_way() {
    for (input, error) in [("", "UnexpectedEnd at 0"), ("<html>", "Syntax at 0")] {
        assert_eq!(agreed(input, Options::new(), |r| brief(&r.enter_array().unwrap_err())), error);
    }
}

#[test]
fn a_container_is_entered_as_soon_as_its_bracket_arrives() {
    let mut parser = PushParser::new();
    assert!(parser.enter_array().unwrap().is_pending());
    parser.feed(b"[");
    assert!(parser.enter_array().unwrap().is_ready());
    parser.feed(b"{");
    assert!(parser.enter_object().unwrap().is_ready());
}

#[test]
fn inside_a_value_only_seek_inside_moves() {
    let input = r#"{"rows": [{"id": 1, "rows": [7]}, {"rows": [8, 9]}]}"#;
    let found = agreed(input, Options::new(), |reader| {
        let rows = Pointer::parse("/rows").unwrap();
        reader.seek(&rows).unwrap();
        assert_eq!(reader.seek("/0").unwrap_err().kind(), ErrorKind::Misuse);
        reader.enter_array().unwrap();
        assert_eq!(reader.seek(&rows).unwrap_err().kind(), ErrorKind::Misuse);
        assert_eq!(reader.seek_inside("/absent").unwrap_err().kind(), ErrorKind::NotFound);
        reader.seek_inside(&rows).unwrap();
        reader.enter_array().unwrap();
        let found = values(reader);
        assert_eq!(reader.seek_inside(&rows).unwrap_err().kind(), ErrorKind::Misuse);
        reader.finish().unwrap();
        found
    });
    assert_eq!(found, ["8", "9"]);
}

#[test]
fn an_error_names_the_setting_that_cures_it() {
    let default = Options::new();
    for (input, refusing, remedy, accepting) in [
        ("[[]]", default.max_depth(1), Remedy::RaiseMaxDepth, default.max_depth(2)),
        ("1234", default.max_token_len(3), Remedy::RaiseMaxTokenLen, default.max_token_len(4)),
        ("[12]", default.max_value_len(3), Remedy::RaiseMaxValueLen, default.max_value_len(4)),
        ("{}\n{}", default, Remedy::AllowSeveralValues, lines()),
        ("{} {}", lines(), Remedy::AllowSeveralValuesALine, multiple()),
        ("[\n]", lines(), Remedy::AllowLineBreaks, default),
    ] {
        let read =
            |options| StreamReader::with_options(input.as_bytes(), options).each_value(|_| Ok(()));
        let error: jsonreel::Error = read(refusing).unwrap_err();
        assert_eq!(error.remedy(), Some(remedy), "{error}");
        read(accepting).unwrap();
    }
    assert_eq!(Document::parse("[1:]").unwrap_err().remedy(), None);
}
