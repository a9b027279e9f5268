//! Following the advice of every hint gives the right result.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::sync::Arc;

use arrow_array::types::{Int8Type, IntervalMonthDayNano};
use arrow_array::{ArrayRef, BinaryArray, DictionaryArray, Float64Array, Int64Array};
use arrow_array::{IntervalMonthDayNanoArray, RecordBatch};
use arrow_schema::{Field, Schema};

use self::Advice::*;
use crate::files::{arrow_of, table_of};
use crate::support::{Folder, Run, gzip};

enum Advice {
    /// Add the option that is so many after the first in the hints, with this for a placeholder.
    Add(usize, &'static str),
    /// Run what the hint has between backticks.
    Pipe,
    /// The advice is in words, and this is what they say.
    Do(&'static str),
}

/// A shell command that gets a hint, how to follow that, and what must then be printed.
#[rustfmt::skip]
const CASES: &[(&str, Advice, &str)] = &[
    ("echo '[1,]' | jsonreel minify", Add(0, ""), "[1]"),
    ("echo '[1] // one' | jsonreel minify", Add(0, ""), "[1]"),
    (r"printf '/* a\n b */\n[\n1]' | jsonreel minify", Add(0, ""), "[1]"),
    (r#"printf '// a\n[\n{"a":1},\n{"a":2}]' | jsonreel convert - -"#, Add(0, ""), ROWS),
    ("echo '[NaN]' | jsonreel get /0", Add(0, ""), "NaN"),
    (r#"echo '"\ud83c"' | jsonreel get -r $"#, Add(0, ""), "\u{fffd}"),
    (r"printf '\036{}\n\036{}\n' | jsonreel count", Add(0, ""), "2"),
    (r#"echo '[{"a":1},{"a":2},{"a' | jsonreel convert - -"#, Add(0, ""), ROWS),
    ("jsonreel count deep.json", Add(0, "2000"), "1"),
    ("jsonreel validate rows.json", Add(0, ""), "rows.json: valid"),
    ("jsonreel validate rows.json", Add(1, ""), "rows.json: valid"),
    ("echo 1 2 >a.jsonl; jsonreel validate a.jsonl", Add(0, ""), "a.jsonl: valid"),
    (r"printf '[\n]' >a.jsonl; jsonreel validate a.jsonl", Add(0, ""), "a.jsonl: valid"),
    ("jsonreel get /a pod.log", Add(0, "bad"), "1 2"),
    ("cat pod.log | jsonreel count", Add(0, "bad"), "2"),
    ("cat pod.log | jsonreel convert - -", Add(0, "bad"), ROWS),
    ("jsonreel head pod.log", Add(0, "bad"), "a int64 ───── 1 2"),
    ("jsonreel get /a \"it's a.log\"", Pipe, "1 2"),
    ("jsonreel get /a -- -compose.gz", Pipe, "1 2"),
    ("jsonreel get /a $'wide\\e.log'", Pipe, "1 2"),
    ("jsonreel get /a logs", Pipe, "1 2"),
    ("cat logs/a | jsonreel convert - -", Pipe, ROWS),
    (r#"sed 's/^/2026-01-01T10:00:00Z /' rows.json >a; jsonreel get /a a"#, Pipe, "1 2"),
    (r#"sed 's/^/[INFO] /' rows.json >a; jsonreel convert a -"#, Pipe, ROWS),
    ("nl -w1 rows.json >a; jsonreel convert a -", Pipe, ROWS),
    ("jsonreel convert posts.js -", Pipe, ROWS),
    ("echo 'export const a: T[] = [1, 2];' | jsonreel count", Pipe, "2"),
    ("echo 'export default [1, 2];' | jsonreel count", Pipe, "2"),
    (r"printf 'HTTP/1.1 200 OK\r\nAge: 1\r\n\r\n[\n1, 2]' | jsonreel count", Pipe, "2"),
    ("echo 'done([1, 2]);' | jsonreel count", Pipe, "2"),
    (r#"printf '{"o":"K\366ln"}' >a; jsonreel get -r /o a"#, Pipe, "Köln"),
    (r#"printf '{"o":"K\366ln"}' >a; jsonreel convert a -"#, Pipe, r#"{"o":"Köln"}"#),
    (r#"printf '"éé\377é"' | jsonreel minify"#, Pipe, "\"ééé\""),
    (r"printf '[\0001\000]\000' >'a b'; jsonreel minify 'a b'", Pipe, "[1]"),
    ("tar cf a.tar rows.json; jsonreel count a.tar", Pipe, "2"),
    ("jsonreel pretty cut.json", Pipe, ROWS),
    ("jsonreel count cut.json", Add(0, ""), "2"),
    ("head -c 26 page.json | jsonreel get --salvage '$..a'", Do("head -c 26 page.json | jsonreel get --salvage '$.data..a'"), "1 2"),
    ("jsonreel count cut.gz", Add(0, ""), "2"),
    ("jsonreel convert cut.json -", Add(0, ""), ROWS),
    ("jsonreel pretty a.jsonc -o a.jsonc", Do("jsonreel pretty a.jsonc -o a.jsonc --force; cat a.jsonc"), "1"),
    ("jsonreel get .a rows.json", Do("jsonreel get '$.a' rows.json"), "1 2"),
    ("jsonreel get rows.json /a", Do("jsonreel get /a rows.json"), "1 2"),
    ("jsonreel get '$[?@.a>1]' rows.json", Do("jsonreel get --where '@.a>1' rows.json"), r#"{"a":2}"#),
    ("echo '[1, 2][3]' | jsonreel count", Add(0, ""), "3"),
    ("echo '[1, 2]' >a.ndjson; jsonreel count a.ndjson", Add(0, ""), "2"),
    (r#"printf '[{"a":2}]\n[{"a":3}]' >a.jsonl; jsonreel count a.jsonl --where '@.a>1'"#, Add(0, ""), "2"),
    ("cat page.json keyed.json | jsonreel count --rows /data", Do("cat page.json keyed.json | jsonreel count --rows '/data/*'"), "2"),
    ("jsonreel count --where '@.a>1' page.json", Add(0, "/data"), "1"),
    ("jsonreel count keyed.json --rows $", Do("jsonreel count keyed.json --rows '$.*'"), "2"),
    ("jsonreel count pod.log --rejects bad -f single", Do("jsonreel count pod.log --rejects bad"), "2"),
    ("jsonreel minify rows.json -o a.csv", Do("jsonreel convert rows.json a.csv; cat a.csv"), "a 1 2"),
    ("jsonreel minify rows.json -o a.zip", Do("jsonreel minify rows.json -o a.ndjson; cat a.ndjson"), ROWS),
    ("jsonreel pretty a.jsonc -o a.ndjson", Do("jsonreel pretty a.jsonc -o a.json; cat a.json"), "1"),
    ("jsonreel minify nan.arrow", Do("jsonreel convert nan.arrow - --nan null"), r#"{"a":null}"#),
    ("jsonreel minify rows.json >>rows.json", Do("jsonreel minify rows.json -o rows.json; cat rows.json"), ROWS),
    ("jsonreel get /a rows.json page.json -o page.json", Do("jsonreel get /a rows.json page.json -o b; cat b"), "1 2"),
    ("jsonreel count rows.json --rejects pod.log", Add(0, ""), "2"),
    ("mkdir d; cp rows.json d; jsonreel count d --rejects d/bad", Do("jsonreel count d --rejects d/bad --force"), "2"),

    ("jsonreel convert rows.json", Do("jsonreel convert rows.json -"), ROWS),
    ("jsonreel convert rows.json a.zip", Do("jsonreel convert rows.json - --to csv"), "a 1 2"),
    ("jsonreel convert rows.json a.txt", Do("jsonreel convert rows.json a.txt --to csv; cat a.txt"), "a 1 2"),
    ("jsonreel convert rows.json a.ndjson --to json", Do("jsonreel convert rows.json a.ndjson; cat a.ndjson"), ROWS),
    ("jsonreel convert rows.json a.csv --compression zstd", Do("jsonreel convert rows.json a.csv.gz; gzip -dc a.csv.gz"), "a 1 2"),
    ("echo x | jsonreel convert - - --rejects bad", Do("jsonreel convert rows.json - --rejects none"), ROWS),
    ("jsonreel schema rows.json >s; jsonreel convert rows.json - --schema s", Do("jsonreel schema rows.json -o t; jsonreel convert rows.json - --schema t"), ROWS),
    ("jsonreel convert rows.json nan.arrow -", Do("jsonreel schema nan.arrow -o s; jsonreel convert rows.json b.arrow --schema s; jsonreel convert b.arrow nan.arrow - --nan null"), r#"{"a":1.0} {"a":2.0} {"a":null}"#),
    (r#"echo '{"a":"x"}' >t; jsonreel convert t t.pq; jsonreel convert rows.json r.pq; jsonreel convert t.pq r.pq -"#, Do("jsonreel convert t rows.json all.pq; jsonreel convert all.pq -"), r#"{"a":"x"} {"a":1} {"a":2}"#),
    (r#"echo '{"a":{"b":1},"a.b":2}' | jsonreel convert - - --to csv"#, Add(1, "a=json"), r#"a,a.b "{""b"":1}",2"#),
    (r#"t=int64; for _ in {1..50}; do t="list<$t>"; done; jsonreel convert nested.json b.pq --type "a=$t""#, Do("jsonreel convert nested.json b.pq --type a=json; jsonreel convert b.pq - | cmp - nested.json && echo same"), "same"),
    ("jsonreel convert interval.arrow b.parquet", Do("jsonreel convert interval.arrow b.parquet --columns b; jsonreel convert b.parquet -"), r#"{"b":1}"#),
    ("jsonreel convert low.arrow high.arrow b.arrow", Do("jsonreel convert low.arrow high.arrow b.arrows; jsonreel convert b.arrows -"), r#"{"a":"low"} {"a":"high"}"#),
    ("jsonreel convert page.json -", Add(0, ""), ROWS),
    ("jsonreel convert keyed.json -", Add(0, ""), r#"{"id":"u1","a":1} {"id":"u2","a":2}"#),
    (r#"echo '{"a":{"0":1,"1":2},"b":{"0":3,"1":4}}' | jsonreel convert - - --to csv"#, Add(0, ""), "a,b 1,3 2,4"),
    ("jsonreel convert page.json - --rows /date", Do("jsonreel convert page.json - --rows /data"), ROWS),
    (r#"echo '{"d":{"u1":{"a":1}}}' | jsonreel convert - - --rows /d"#, Add(1, "id"), r#"{"id":"u1","a":1}"#),
    ("jsonreel convert rows.json - --file-column a", Do("jsonreel convert rows.json - --file-column f -n 1"), r#"{"f":"rows.json","a":1}"#),
    (r#"echo '[["a","b"],[1,2]]' | jsonreel convert - - --columns a"#, Do(r#"echo '[["a","b"],[1,2]]' | jsonreel convert - - --header"#), r#"{"a":1,"b":2}"#),
    ("cat late.json | jsonreel convert - - --to csv --sample=1", Do("cat late.json | jsonreel convert - - --to csv --sample all"), "a 1 x"),
    ("jsonreel convert page.json - --rows data", Do("jsonreel convert page.json - --rows /data"), ROWS),
    ("mkdir d; cp rows.json d; echo '# Rows' >d/README; jsonreel convert d -", Do("jsonreel convert d/*.json -"), ROWS),
    ("jsonreel convert late.json - --type a=int64", Do("jsonreel convert late.json - --type a=string"), r#"{"a":"1"} {"a":"x"}"#),
    (r#"echo '{"a":1,"a":2,"b":3}' >t; jsonreel convert t - --to csv"#, Do("jsonreel convert t - --to csv --columns b"), "b 3"),
    (r#"echo '{"a":1,}' | jsonreel convert - -"#, Add(0, ""), r#"{"a":1}"#),
    (r#"echo '{"a":NaN}' | jsonreel convert - -"#, Add(0, ""), r#"{"a":null}"#),
    ("jsonreel schema rows.json -o s; echo | jsonreel convert - - --to csv", Add(0, "s"), "a"),
    (r#"echo '{"a":"=1"}' | jsonreel convert - - --to csv"#, Add(0, ""), "a =1"),
    ("jsonreel convert cut.gz -", Add(0, ""), ROWS),
    (": >empty.json; jsonreel convert empty.json page.json - --rows /data", Add(0, ""), ROWS),
    ("jsonreel convert index.arrow -", Add(0, "a"), r#"{"a":7}"#),
    ("jsonreel convert nan.arrow -", Add(0, ""), r#"{"a":null}"#),
    ("jsonreel convert bytes.arrow -", Add(0, ""), r#"{"a":"/w=="}"#),
];

/// The starts of hints that have no case: two are for a terminal, which the other tests do
/// without, and one is for the program that wrote the file.
const UNFOLLOWED: [&str; 3] = ["name a file, pipe", "name an output file", "write it as a decimal"];

const ROWS: &str = r#"{"a":1} {"a":2}"#;

fn folder() -> Folder {
    let compose = "Attaching\nweb-1  | {\"a\":1}\ndb-1  | ready\nweb-1  | {\"a\":2}\n";
    let wide = "\u{feff}".encode_utf16().chain(compose.encode_utf16()).flat_map(u16::to_le_bytes);
    let cut = "[{\"a\":1},{\"a\":2},{\"a\"";
    let noted = |column: ArrayRef, note: &str| {
        let field = Field::new("a", column.data_type().clone(), true).with_dict_is_ordered(true);
        let mut schema = Schema::new(vec![field]);
        schema.metadata.insert("pandas".to_owned(), note.to_owned());
        arrow_of(&RecordBatch::try_new(schema.into(), vec![column]).unwrap())
    };
    let ordered = |name| noted(Arc::new(DictionaryArray::<Int8Type>::from_iter([name])), "{}");
    let index =
        r#"{"index_columns": [{"kind": "range", "name": "a", "start": 5, "stop": 6, "step": 1}]}"#;
    let interval = IntervalMonthDayNanoArray::from(vec![IntervalMonthDayNano::new(1, 1, 1)]);
    let interval =
        [("a", Arc::new(interval) as ArrayRef), ("b", Arc::new(Int64Array::from(vec![1])))];
    Folder::new()
        .with("rows.json", "{\"a\":1}\n{\"a\":2}\n")
        .with("page.json", r#"{"data": [{"a":1},{"a":2}]}"#)
        .with("pod.log", "{\"a\":1}\nwarning: cold {\"b\":0}\n{\"a\":2}\n")
        .with("it's a.log", compose)
        .with("logs/a", compose)
        .with("-compose.gz", gzip(compose))
        .with("wide\u{1b}.log", Vec::from_iter(wide))
        .with("posts.js", "\u{feff}window.YTD.posts = [\r\n{\"a\":1},\r\n{\"a\":2}\r\n];\r\n\r\n")
        .with("cut.json", cut)
        .with("cut.gz", gzip(cut).split_last_chunk::<8>().unwrap().0)
        .with("a.jsonc", "1 // one\n")
        .with("deep.json", "[".repeat(2000) + &"]".repeat(2000))
        .with("nested.json", format!("{{\"a\":{}1{}}}\n", "[".repeat(50), "]".repeat(50)))
        .with("keyed.json", r#"{"u1": {"a": 1}, "u2": {"a": 2}}"#)
        .with("late.json", "{\"a\":1}\n{\"a\":\"x\"}\n")
        .with("nan.arrow", arrow_of(&table_of(Arc::new(Float64Array::from(vec![f64::NAN])))))
        .with("bytes.arrow", arrow_of(&table_of(Arc::new(BinaryArray::from_vec(vec![b"\xFF"])))))
        .with("interval.arrow", arrow_of(&RecordBatch::try_from_iter(interval).unwrap()))
        .with("index.arrow", noted(Arc::new(Int64Array::from(vec![7])), index))
        .with("low.arrow", ordered("low"))
        .with("high.arrow", ordered("high"))
}

fn shell(folder: &Folder, command: &str) -> Run {
    let bin = Path::new(env!("CARGO_BIN_EXE_jsonreel")).parent().unwrap();
    let mut bash = Command::new("bash");
    bash.args(["-c", &format!("PATH=$0:$PATH; {command}")]).arg(bin).current_dir(folder.path(""));
    bash.env_remove("CLICOLOR_FORCE").output().unwrap().into()
}

/// The command that does what `hints` say about `command`.
fn followed(command: &str, hints: &str, advice: &Advice) -> Option<String> {
    Some(match *advice {
        Add(nth, value) => {
            let mut words =
                hints.split([' ', '\n', '(', ')']).map(|w| w.trim_end_matches([',', ';']));
            let option = words.by_ref().filter(|word| word.starts_with("--")).nth(nth)?;
            let next = words.next().unwrap_or_default();
            let stated = next.split('|').next().filter(|_| !["to", "or"].contains(&next));
            format!(
                "{command} {option} {}",
                if value.is_empty() { stated.unwrap_or("") } else { value }
            )
        }
        Pipe => {
            let (words, pipe) = (hints.split('`').next()?, hints.split('`').nth(1)?);
            let (before, call) = command.rsplit_once("jsonreel ")?;
            match () {
                _ if words.ends_with("through ") => format!("{before}{pipe} | jsonreel {call}"),
                // In these cases the file comes last.
                _ if words.ends_with("from ") => {
                    let (call, _) = call.split_once(" '").or(call.rsplit_once(' '))?;
                    format!("{pipe} | jsonreel {call}")
                }
                _ => pipe.to_owned(),
            }
        }
        Do(mended) => mended.to_owned(),
    })
}

#[test]
fn every_hint_leads_to_the_right_result() {
    let (mut seen, mut faults) = (String::new(), Vec::new());
    for (command, advice, expected) in CASES {
        let folder = folder();
        let stderr = shell(&folder, command).stderr;
        let is_advice = |line: &&str| line.starts_with("hint: ") || line.starts_with("note: ");
        let hints = stderr.lines().filter(is_advice).collect::<Vec<_>>().join("\n");
        match followed(command, &hints, advice).filter(|_| !hints.is_empty()) {
            Some(next) => {
                let run = shell(&folder, &next);
                let printed = run.stdout.split_whitespace().collect::<Vec<_>>().join(" ");
                if run.status != Some(0) || printed != *expected {
                    faults
                        .push(format!("{command}\n{stderr}{next}\n{printed:.300}\n{}", run.stderr));
                }
            }
            None => faults.push(format!("{command}\nno advice to follow in: {stderr}")),
        }
        seen += &hints;
    }
    for hint in hints_in(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src")) {
        let mut parts = hint.split(['{', '}']).step_by(2).flat_map(|part| part.split("FILE"));
        if !parts.all(|part| seen.contains(part)) && !UNFOLLOWED.iter().any(|u| hint.starts_with(u))
        {
            faults.push(format!("no case gets the hint {hint:?}"));
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n\n"));
}

/// The strings in `hints.rs` and in every call of `with_hint`, of the sources under `path`.
fn hints_in(path: &Path) -> Vec<String> {
    if path.is_dir() {
        return path
            .read_dir()
            .unwrap()
            .flat_map(|entry| hints_in(&entry.unwrap().path()))
            .collect();
    }
    let source = fs::read_to_string(path).unwrap();
    if path.ends_with("hints.rs") {
        return strings(&source)
            .into_iter()
            .filter(|text| text.contains([' ', '-']) && text != "--output")
            .collect();
    }
    let of_call = |call| {
        let found = strings(call);
        assert!(!found.is_empty(), "spell the hint in its call, or in hints.rs: {call:.60}");
        found
    };
    source.split(".with_hint(").skip(1).flat_map(of_call).collect()
}

/// The string literals in `code`, up to a closing parenthesis that it has not opened.
fn strings(code: &str) -> Vec<String> {
    let (mut found, mut depth) = (Vec::new(), 0);
    for (index, part) in code.split('"').enumerate() {
        if index % 2 == 1 {
            found.push(part.split("\\\n").map(str::trim_start).collect());
            continue;
        }
        for c in part.chars() {
            depth += i32::from(c == '(') - i32::from(c == ')');
            if depth < 0 {
                return found;
            }
        }
    }
    found
}

#[test]
fn every_remedy_of_the_libraries_is_spelled() {
    let crates = Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap();
    for (library, name) in [("jsonreel", "Remedy"), ("jsonreel-arrow", "TableRemedy")] {
        let Ok(source) = fs::read_to_string(crates.join(library).join("src/error.rs")) else {
            return println!(
                "a packaged crate lacks the libraries' sources, so this is not tested"
            );
        };
        let variants =
            source.split_once("pub enum Remedy {").unwrap().1.split_once("\n}").unwrap().0;
        for variant in variants.lines().filter_map(|line| line.trim().strip_suffix(',')) {
            let is_spelled =
                include_str!("../../src/hints.rs").contains(&format!("{name}::{variant}"));
            assert!(is_spelled || variant.starts_with("///"), "{name}::{variant}");
        }
    }
}
