//! Values too large to be taken whole must give the same results as small ones.

use jsonreel::Document;

use crate::support::{Folder, pipe, rows};

/// Over the size at which a value is taken in steps.
fn long_array() -> String {
    format!("[{}]", rows(40_000).trim_end().replace('\n', ", "))
}

/// A string's source, with characters of every length for the portions to be cut in.
fn long_string() -> String {
    format!("\"{}\"", r#"plain é 灯 🌙 \" \\ \n \u00e9 \ud83c\udf19."#.repeat(25_000))
}

#[test]
fn large_values_print_as_the_library_does() {
    let (array, string) = (long_array(), long_string());
    let spaces = " ".repeat(1_100_000);
    let json = format!(
        r#"{{"a": {array}, "s": [1, {string}, {spaces} "t"], {string}: {spaces} {{"k": 2}}}}"#
    );
    let (document, folder) =
        (Document::parse(json.as_bytes()).unwrap(), Folder::new().with("a.json", &json));
    let at = |pointer| document.root().pointer(pointer).unwrap();
    for (arguments, expected) in [
        ("minify", format!("{document}\n")),
        ("pretty", format!("{document:#}\n")),
        ("get /a/29999", format!("{}\n", at("/a/29999"))),
        ("get /a/*/id", (0..40_000).map(|id| format!("{id}\n")).collect()),
        ("get /s/1", format!("{string}\n")),
        ("get /s/* --raw", format!("1\n{}\nt\n", at("/s/1").as_str().unwrap())),
        ("get /s --raw", format!("{}\n", at("/s"))),
        ("get /*/k", "2\n".to_owned()),
    ] {
        assert!(folder.run(&format!("{arguments} a.json")).output() == expected, "{arguments}");
    }
    folder.run("get /s/1/x a.json").ends(1, "/s/1 is a string");
    assert!(
        pipe(format!("{string}\n{string}"), "minify -f lines").output()
            == format!("{string}\n{string}\n")
    );
}

#[test]
fn a_fault_in_a_long_string_is_found_and_not_printed() {
    let string = long_string().repeat(3).replace("\"\"", "");
    let json = format!("{}\u{1b}[2J\"", &string[..string.len() - 1]);
    let run = pipe(&json, "minify").ends(1, &format!("<stdin>:1:{}: unescaped", string.len()));
    assert!(string.starts_with(&run.stdout));
}

#[test]
fn a_repeated_key_is_an_error_once_its_first_value_is_out() {
    let json = format!(r#"{{"a": [{0}, {0}], "a": 2}}"#, long_array());
    pipe(&json, "get /a").ends(1, "key \"a\" of the pointer is given twice");
}

/// The peak memory in KiB of a command that is piped `copies` of `unit`, and what it prints.
#[cfg(target_os = "linux")]
fn peak(arguments: &str, [start, unit, end]: [&str; 3], copies: usize) -> (usize, u64) {
    use std::io::{self, Write};

    let folder = Folder::new();
    let mut child = folder.spawn(arguments);
    let (mut stdin, mut stdout) = (child.stdin.take().unwrap(), child.stdout.take().unwrap());
    let printed = std::thread::spawn(move || io::copy(&mut stdout, &mut io::sink()).unwrap());
    for text in [start].into_iter().chain(std::iter::repeat_n(unit, copies)) {
        stdin.write_all(text.as_bytes()).unwrap();
    }
    let status = std::fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap();
    let peak = status.split_once("VmHWM:").unwrap().1.split_whitespace().next().unwrap();
    stdin.write_all(end.as_bytes()).unwrap();
    drop(stdin);
    assert!(child.wait().unwrap().success());
    (peak.parse().unwrap(), printed.join().unwrap())
}

#[cfg(target_os = "linux")]
#[test]
fn a_string_larger_than_the_memory_bound_passes_through() {
    let (kib, printed) =
        peak("get /blob -r --threads 2", ["{\"blob\": \"", &"x".repeat(1 << 20), "\"}"], 40);
    assert!(kib < 40 << 10, "{kib} KiB");
    assert_eq!(printed, (40 << 20) + 1);
}

#[cfg(target_os = "linux")]
#[test]
#[ignore = "pipes 10 GB: run it with --release"]
fn an_array_of_5_gb_is_filtered_from_a_pipe_in_32_mib() {
    let unit = rows(10_000).replace('\n', ",");
    let copies = 5_000_000_000_usize.div_ceil(unit.len());
    for arguments in ["get $[?@.id>=9990].name", "get /name --where @.id>=9990"] {
        let (kib, printed) = peak(&format!("{arguments} --threads 2"), ["[", &unit, "{}]"], copies);
        println!("{arguments}: {kib} KiB");
        assert!(kib < 32 << 10);
        assert_eq!(printed as usize, copies * 10 * "\"row 9990\"\n".len());
    }
}
