//! Output files appear whole or not at all, and failed writes are told apart.

use std::fs;

use crate::support::{Folder, Run, gzip, rows};

#[test]
fn the_output_may_be_the_input() {
    let folder = Folder::new().with("a.json", "[ {\"a\": 1} ]");
    folder.run("minify a.json -o a.json").output();
    assert_eq!(folder.read("a.json"), "[{\"a\":1}]\n");
    folder.run("convert a.json a.json").output();
    assert_eq!(folder.read("a.json"), "[\n{\"a\":1}\n]\n");
    assert_eq!(folder.names(), ["a.json"]);
}

#[test]
fn a_forgotten_output_does_not_replace_the_last_input() {
    let folder = Folder::new().with("a.ndjson", "{\"a\":1}\n").with("b.ndjson", "{\"a\":2}\n");
    folder.run("convert a.ndjson b.ndjson").ends(2, "may be meant as an input");
    let folder = folder.with("a.json", "[]");
    folder.run("convert a.ndjson a.json b.ndjson").ends(2, "may be meant as an input");
    assert_eq!(folder.read("b.ndjson"), "{\"a\":2}\n");
    folder.run("convert a.ndjson b.ndjson --force").output();
    assert_eq!(folder.read("b.ndjson"), "{\"a\":1}\n");
}

#[test]
fn a_file_that_may_be_a_missed_input_needs_force() {
    let folder = Folder::new().with("a.ndjson.gz", gzip(rows(1))).with("b.log", rows(2));
    folder.run("convert b.log c.ndjson").output();
    folder.run("convert b.log c.parquet").output();
    folder.run("convert b.log c.parquet").output();
    folder.run("convert b.log d.arrow").output();
    for arguments in [
        "convert a.ndjson.gz c.ndjson",
        "convert c.ndjson a.ndjson.gz",
        "convert --to ndjson c.ndjson b.log",
        "convert c.parquet d.arrow",
        "convert c.parquet c.ndjson",
        "convert --rejects b.log - e.parquet",
        "schema -o c.ndjson",
        "convert --rejects b.log c.ndjson e.parquet",
        "schema -o c.ndjson b.log",
    ] {
        folder.pipe(rows(1), arguments).ends(2, "--force");
    }
    assert_eq!(folder.read("b.log") + &folder.read("c.ndjson"), rows(2).repeat(2));
    folder.run("convert --rejects b.log c.ndjson e.parquet --force").output();
    for _ in 0..2 {
        folder.run("schema c.ndjson -o s.json").output();
    }
}

#[test]
fn a_pattern_after_the_output_option_replaces_nothing() {
    let folder = Folder::new().with("a.json", "[ 1 ]").with("b.json", "[ 2 ]");
    for command in ["minify -o", "pretty --output", "get /0 -o", "get /0 -ro"] {
        folder.run(&format!("{command} a.json b.json")).ends(2, "a.json exists");
    }
    assert_eq!(folder.read("a.json"), "[ 1 ]");
    for (arguments, expected) in [
        ("minify -o a.json a.json", "[1]\n"),
        ("get /0 b.json -o a.json", "2\n"),
        ("minify --force -o a.json b.json", "[2]\n"),
    ] {
        folder.run(arguments).output();
        assert_eq!(folder.read("a.json"), expected);
    }
    folder.run("minify -o new.json b.json").output();
}

#[test]
fn a_file_converted_in_place_gains_no_column_from_its_folder() {
    let folder = Folder::new().with("day=1/a.ndjson", rows(1));
    folder.run("convert day=1/a.ndjson day=1/a.ndjson").output();
    assert_eq!(folder.read("day=1/a.ndjson"), rows(1));
}

#[test]
fn a_pattern_in_a_table_reads_no_work_in_progress_and_no_log() {
    let folder = Folder::new().with("t/_temporary/a.json", rows(2)).with("t/b.json", rows(1));
    assert_eq!(folder.run("convert t/_temporary t/b.json -").output(), rows(1));
    let folder = folder.with("t/_delta_log/0.json", rows(1));
    folder.run("convert t/_delta_log t/b.json -").ends(2, "which files are current");
}

#[test]
fn a_name_for_lines_or_a_stream_gets_nothing_else() {
    let folder = Folder::new().with("a.json", rows(1));
    folder.run("pretty a.json -o b.jsonl").ends(2, "one value a line");
    folder.run("convert a.json b.ndjson --to json").ends(2, "contradicts");
    folder.run("convert a.json b.arrows --to arrow").ends(2, "contradicts");
    assert_eq!(folder.names(), ["a.json"]);
}

#[test]
fn an_output_is_never_one_of_several_inputs() {
    let folder = Folder::new().with("logs/a.ndjson", rows(2));
    folder.run("convert logs logs/all.ndjson --force").output();
    for inputs in ["logs", "logs/a.ndjson logs/all.ndjson", "logs/a.ndjson logs/../logs/all.ndjson"]
    {
        folder
            .run(&format!("convert {inputs} logs/all.ndjson --force"))
            .ends(2, "one of the inputs");
    }
    assert_eq!(folder.read("logs/all.ndjson"), rows(2));
}

#[test]
fn an_output_that_the_next_run_would_read_needs_force() {
    let folder = Folder::new().with("logs/old/a.ndjson", rows(2));
    for arguments in [
        "convert logs logs/all.ndjson",
        "convert ./logs/ logs/../logs/old/all.parquet",
        "convert . all.ndjson",
        "convert logs all.ndjson --rejects logs/bad.ndjson",
        "schema logs -o logs/schema.json",
    ] {
        folder.run(arguments).ends(2, "is in the input folder");
    }
    for output in ["logs/_all.ndjson", "logs.ndjson", "logs/../all.ndjson"] {
        folder.run(&format!("convert logs {output}")).output();
    }
    assert_eq!(folder.run("convert logs -").output(), rows(2));
}

#[test]
fn rejects_are_untouched_by_a_failure() {
    let folder = Folder::new().with("a.ndjson", rows(1) + "x\n").with("old.txt", "old");
    for rest in ["gone/b.json", "b.parquet -c nope"] {
        folder.run(&format!("convert a.ndjson {rest} --rejects old.txt --force")).ends(2, "error");
        assert_eq!(folder.read("old.txt"), "old");
    }
}

#[test]
fn a_name_that_promises_another_format_is_refused() {
    let folder = Folder::new().with("a.ndjson", rows(1));
    for arguments in [
        "minify a.ndjson -o b.jsonl.lz4",
        "get /id a.ndjson -o b.csv",
        "schema a.ndjson -o b.parquet",
        "convert a.ndjson b.json.br",
        "convert a.ndjson b.xlsx --to json",
        "convert a.ndjson b.json --to parquet",
        "convert a.ndjson b.json --rejects b.zip",
    ] {
        folder.run(arguments).ends(2, "does not belong in b.");
    }
    assert_eq!(folder.names(), ["a.ndjson"]);
}

#[test]
fn a_log_that_is_rotated_meanwhile_gives_all_its_rows_or_an_error() {
    for is_truncated in [false, true] {
        let folder = Folder::new().with("a.ndjson", rows(200_000));
        let mut child = folder.spawn("convert a.ndjson - --threads 1");
        // It has begun, and waits for room in the pipe.
        let mut first = [0];
        std::io::Read::read_exact(child.stdout.as_mut().unwrap(), &mut first).unwrap();
        if !is_truncated {
            fs::rename(folder.path("a.ndjson"), folder.path("a.ndjson.1")).unwrap();
        }
        fs::write(folder.path("a.ndjson"), rows(1)).unwrap();
        let run = Run::from(child.wait_with_output().unwrap());
        match is_truncated {
            true => drop(run.ends(2, "a.ndjson: the file was cut short")),
            false => assert!(run.output() == rows(200_000)[1..]),
        }
    }
}

#[test]
fn a_redirected_input_is_not_replaced_by_a_side_output() {
    let folder = Folder::new().with("a.ndjson", rows(2));
    for arguments in ["convert - b.parquet --rejects a.ndjson", "schema -o a.ndjson"] {
        let stdin = fs::File::open(folder.path("a.ndjson")).unwrap();
        Run::from(folder.command(arguments).stdin(stdin).output().unwrap())
            .ends(2, "would overwrite");
        assert_eq!(folder.read("a.ndjson"), rows(2));
    }
}

#[test]
fn appending_to_the_input_is_refused() {
    let folder = Folder::new().with("a.ndjson", rows(2));
    for arguments in [
        "get /name a.ndjson",
        "convert a.ndjson - --limit 1",
        "convert a.ndjson b.parquet --rejects -",
        "count a.ndjson",
        "head a.ndjson",
        "schema a.ndjson",
        "validate gone.json a.ndjson",
        #[cfg(target_os = "linux")]
        "minify a.ndjson -o /dev/stdout",
    ] {
        let stdout = fs::File::options().append(true).open(folder.path("a.ndjson")).unwrap();
        Run::from(folder.command(arguments).stdout(stdout).output().unwrap()).ends(2, "redirected");
        assert_eq!(folder.read("a.ndjson"), rows(2));
    }
}

#[test]
fn a_failure_leaves_files_as_they_were() {
    let bad = rows(60_000) + "{oops\n";
    let folder =
        Folder::new().with("bad.ndjson", &bad).with("good.json", "{}").with("old.parquet", "old");
    for arguments in [
        "minify bad.ndjson -o bad.ndjson",
        "minify bad.ndjson -o new.ndjson",
        "convert bad.ndjson bad.ndjson",
        "convert bad.ndjson old.parquet",
        "schema bad.ndjson -o good.json",
        "get /missing good.json -o good.json",
    ] {
        folder.run(arguments).ends(1, "error");
        assert_eq!(folder.names(), ["bad.ndjson", "good.json", "old.parquet"], "{arguments}");
    }
    assert!(folder.read("bad.ndjson") == bad);
    assert_eq!(folder.read("good.json") + &folder.read("old.parquet"), "{}old");
}

#[test]
fn an_extension_asks_for_compression() {
    let folder = Folder::new().with("a.ndjson", rows(3));
    for (arguments, name, magic) in [
        ("minify a.ndjson -o", "b.ndjson.gz", &b"\x1f\x8b"[..]),
        ("convert a.ndjson", "b.ndjson.zst", b"\x28\xb5\x2f\xfd"),
    ] {
        folder.run(&format!("{arguments} {name}")).output();
        assert!(fs::read(folder.path(name)).unwrap().starts_with(magic));
        assert_eq!(folder.run(&format!("minify {name}")).output(), rows(3));
    }
}

const WRITERS: [&str; 11] = [
    "validate a.ndjson",
    "minify a.ndjson",
    "get /id a.ndjson",
    "count a.ndjson",
    "schema a.ndjson",
    "head a.ndjson",
    "convert a.ndjson -",
    "convert a.ndjson - --to parquet",
    "convert a.ndjson - --to arrow",
    "kernels",
    "completions zsh",
];

#[test]
fn a_closed_pipe_ends_quietly() {
    let folder = Folder::new().with("a.ndjson", rows(2_000)).with("bad.json", "{");
    let run = |arguments: &str| -> Run {
        let (_, writer) = std::io::pipe().unwrap();
        folder.command(arguments).stdout(writer).output().unwrap().into()
    };
    for arguments in WRITERS {
        run(arguments).output();
    }
    run("validate a.ndjson bad.json").ends(1, "bad.json");
}

#[test]
fn a_closed_pipe_for_the_rejects_is_no_success_without_a_table() {
    for bad_lines in [1, 5_000] {
        let folder = Folder::new().with("a.ndjson", rows(3) + &"x\n".repeat(bad_lines));
        let (_, writer) = std::io::pipe().unwrap();
        let mut command = folder.command("convert a.ndjson b.parquet --rejects -");
        Run::from(command.stdout(writer).output().unwrap()).ends(2, "cannot write standard output");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_is_an_error() {
    let folder = Folder::new().with("a.ndjson", rows(3)).with("bad.ndjson", rows(3) + "x\n");
    for arguments in WRITERS {
        let full = fs::File::create("/dev/full").unwrap();
        Run::from(folder.command(arguments).stdout(full).output().unwrap())
            .ends(2, "No space left");
    }
    folder.run("pretty a.ndjson -o /dev/full").ends(2, "cannot write /dev/full");
    folder
        .run("convert bad.ndjson b.parquet --rejects /dev/full")
        .ends(2, "cannot write /dev/full");
    assert_eq!(folder.names(), ["a.ndjson", "bad.ndjson"]);
}

#[cfg(unix)]
mod unix {
    use std::io::Write;
    use std::os::unix::fs::{PermissionsExt, symlink};
    use std::os::unix::process::ExitStatusExt;
    use std::process::{Child, ChildStdin, Command, Stdio};
    use std::time::Duration;

    use rustix::process::{Pid, Signal, kill_process};

    use super::*;

    #[test]
    fn an_interrupt_leaves_the_old_file_and_nothing_else() {
        for (arguments, signal) in [
            ("minify --framing lines -o old.ndjson", Signal::INT),
            ("convert - old.ndjson --sample 1", Signal::INT),
            ("convert - old.ndjson --sample 1", Signal::TERM),
            #[cfg(target_os = "linux")]
            ("convert - old.ndjson --sample 1", Signal::HUP),
        ] {
            let folder = Folder::new().with("old.ndjson", "old");
            if is_ignored_here(signal) {
                println!("{signal:?} is ignored by whatever runs the tests, so it is not tested");
                continue;
            }
            let mut child = folder.spawn(arguments);
            let _stdin = signal_midway(&folder, &mut child, signal);
            assert_eq!(child.wait().unwrap().signal(), Some(signal.as_raw()));
            assert_eq!((folder.names().len(), folder.read("old.ndjson").as_str()), (1, "old"));
        }
    }

    #[cfg(target_os = "linux")]
    #[test]
    fn a_signal_that_was_ignored_stays_ignored() {
        for signal in [Signal::HUP, Signal::INT] {
            let folder = Folder::new().with("old.ndjson", "old");
            let script = "trap '' HUP INT; exec \"$0\" minify -f lines -o old.ndjson";
            let mut shell = Command::new("sh");
            shell.args(["-c", script, env!("CARGO_BIN_EXE_jsonreel")]).current_dir(folder.path(""));
            let mut child = shell.stdin(Stdio::piped()).spawn().unwrap();
            let mut stdin = signal_midway(&folder, &mut child, signal);
            stdin.write_all(rows(50_000).as_bytes()).unwrap();
            drop(stdin);
            assert!(child.wait().unwrap().success());
            assert!(folder.read("old.ndjson") == rows(100) + &rows(50_000));
        }
    }

    /// Sends `signal` once the child has begun a file, and returns its input, still open.
    fn signal_midway(folder: &Folder, child: &mut Child, signal: Signal) -> ChildStdin {
        let mut stdin = child.stdin.take().unwrap();
        stdin.write_all(rows(100).as_bytes()).unwrap();
        while folder.names().len() == 1 {
            assert_eq!(child.try_wait().unwrap(), None);
            std::thread::sleep(Duration::from_millis(5));
        }
        kill_process(Pid::from_child(child), signal).unwrap();
        stdin
    }

    /// Children inherit that, as under `nohup`.
    fn is_ignored_here(signal: Signal) -> bool {
        let script = format!("kill -{} $$", signal.as_raw());
        Command::new("sh").args(["-c", &script]).status().unwrap().success()
    }

    #[test]
    fn a_replaced_file_keeps_its_permissions_and_links() {
        let folder = Folder::new().with("real.json", "[ ]");
        let mode = |name| fs::metadata(folder.path(name)).unwrap().permissions().mode() & 0o777;
        folder.run("minify real.json -o new.json").output();
        assert_eq!(mode("new.json"), mode("real.json"));

        fs::set_permissions(folder.path("real.json"), fs::Permissions::from_mode(0o640)).unwrap();
        symlink("real.json", folder.path("link.json")).unwrap();
        folder.run("minify link.json -o link.json").output();
        assert!(folder.path("link.json").is_symlink());
        assert_eq!((folder.read("real.json").as_str(), mode("real.json")), ("[]\n", 0o640));
    }

    #[test]
    fn a_descriptor_is_written_to_and_not_replaced() {
        let folder = Folder::new().with("a.json", "[ ]").with("log", "earlier\n");
        let log = fs::File::options().append(true).open(folder.path("log")).unwrap();
        let mut command = folder.command("minify a.json -o /dev/stdout");
        assert!(command.stdout(log).status().unwrap().success());
        assert_eq!(folder.read("log"), "earlier\n[]\n");
    }
}
