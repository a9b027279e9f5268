//! What a real pseudo-terminal is sent. Every other test sees that pipes get no colour and no bar.

use std::fs::File;
use std::io::{Read, Write};
use std::process::{Child, Command};
use std::thread;
use std::time::Duration;

use rustix::pty::{OpenptFlags, ioctl_tiocgptpeer, openpt, unlockpt};
use rustix::termios::{Winsize, tcsetwinsize};

use crate::support::Folder;

/// Starts `command` with its output on a terminal of 40 columns, and returns the other end of that.
fn start(mut command: Command) -> (Child, File) {
    let flags = OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC;
    let screen = openpt(flags).unwrap();
    unlockpt(&screen).unwrap();
    tcsetwinsize(&screen, Winsize { ws_row: 24, ws_col: 40, ws_xpixel: 0, ws_ypixel: 0 }).unwrap();
    let terminal = ioctl_tiocgptpeer(&screen, flags).unwrap();
    (command.stdout(terminal.try_clone().unwrap()).stderr(terminal).spawn().unwrap(), screen.into())
}

fn shown(command: Command) -> String {
    let (mut child, mut screen) = start(command);
    let mut bytes = Vec::new();
    // Linux ends a terminal's output with an error.
    screen.read_to_end(&mut bytes).unwrap_err();
    child.wait().unwrap();
    String::from_utf8(bytes).unwrap().replace("\r\n", "\n")
}

fn shown_plain(folder: &Folder, arguments: &str) -> String {
    let mut command = folder.command(arguments);
    command.env("NO_COLOR", "1");
    shown(command)
}

#[test]
fn colour_is_added_unless_no_color_is_set() {
    let folder =
        Folder::new().with("a.json", r#"{"a\\": ["\":", -1, null]}"#).with("bad.json", "[1,]");
    for arguments in ["pretty a.json", "head a.json", "validate a.json", "minify bad.json"] {
        let (coloured, plain) = (shown(folder.command(arguments)), shown_plain(&folder, arguments));
        assert!(coloured.contains("\x1b[") && !plain.contains('\x1b'), "{coloured:?} {plain:?}");
        let words = |text: &str| text.split_whitespace().collect::<String>();
        assert_eq!(words(&console::strip_ansi_codes(&coloured)), words(&plain));
    }
}

#[test]
fn control_characters_in_results_are_escaped_on_a_terminal_only() {
    let folder = Folder::new().with("a.json", "{\"a\":\"\\u001b[2J\u{9b}\u{7f}\\r\\n\"}");
    let escaped = "{\"a\":\"\\u001b[2J\\u009b\\u007f\\r\\n\"}\n";
    assert_eq!(shown_plain(&folder, "minify a.json"), escaped);
    assert_eq!(shown_plain(&folder, "convert a.json -"), escaped);
    assert_eq!(shown_plain(&folder, "get /a -r a.json"), "\\u001b[2J\\u009b\\u007f\\r\n\n");
    assert_eq!(folder.run("get /a -r a.json").output(), "\x1b[2J\u{9b}\u{7f}\r\n\n");
    assert!(shown_plain(&folder, "convert a.json - --to parquet").contains("not for a terminal"));
}

#[test]
fn convert_says_what_it_wrote_and_how_to_make_mixed_types_strings() {
    let folder = Folder::new().with("a.json", r#"[{"n": 1, "u": {"v": 1}}, {"u": {"v": "x"}}]"#);
    let shown = shown_plain(&folder, "convert a.json a.arrow");
    let mixed = "B; mixed types kept u.v as JSON text (for strings, add --type 'u.v=string')\n";
    assert!(shown.starts_with("wrote 2 rows, 2 columns, ") && shown.ends_with(mixed), "{shown}");
    assert!(shown_plain(&folder, "convert a.json a.arrow --type u.v=string").ends_with("B\n"));
    assert_eq!(shown_plain(&folder, "convert a.json a.csv"), "wrote 2 rows, 2 columns, 13 B\n");
    assert_eq!(folder.read("a.csv"), "n,u.v\n1,1\n,x\n");
    assert_eq!(shown_plain(&folder, "convert a.json a.ndjson"), "wrote 2 rows, 36 B\n");
}

#[test]
fn control_characters_in_csv_are_escaped_on_a_terminal() {
    let folder = Folder::new().with("a.json", r#"{"a": "\u001b[2J"}"#);
    assert_eq!(shown_plain(&folder, "convert a.json - --to csv"), "a\n\\u001b[2J\n");
}

#[test]
fn head_shows_the_columns_that_fit() {
    let folder =
        Folder::new().with("a.json", format!(r#"{{"a": "{0}", "b": "{0}"}}"#, "x".repeat(30)));
    assert!(shown_plain(&folder, "head a.json").contains("1 of 2 columns fit"));
}

#[test]
fn slow_work_shows_its_progress() {
    let folder = Folder::new();
    let (mut child, mut screen) = start(folder.command("count --framing lines"));
    let mut stdin = child.stdin.take().unwrap();
    let watcher = thread::spawn(move || {
        let mut first = [0; 32];
        screen.read_exact(&mut first).unwrap();
        (String::from_utf8_lossy(&first).into_owned(), screen)
    });
    for _ in (0..2_000).take_while(|_| !watcher.is_finished()) {
        stdin.write_all(b"{}\n").unwrap();
        thread::sleep(Duration::from_millis(10));
    }
    drop(stdin);
    assert!(child.wait().unwrap().success());
    assert!(watcher.join().unwrap().0.contains("reading"));
}
