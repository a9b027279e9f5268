//! The manual's examples print what it says.

use std::path::Path;
use std::process::Command;

#[test]
fn the_examples_of_the_manual_run() {
    let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../.ci/examples");
    if !script.exists() {
        return println!("the manual is not part of a packaged crate, so it is not tested");
    }
    let run = Command::new(script).arg(env!("CARGO_BIN_EXE_jsonreel")).output().unwrap();
    assert!(
        run.status.success(),
        "{}",
        String::from_utf8_lossy(&[run.stdout, run.stderr].concat())
    );
}
