//! Compiles the simdjson shim when `SIMDJSON_DIR` says where simdjson is installed.

use std::env;
use std::path::PathBuf;
use std::process::Command;

fn main() {
    println!("cargo::rerun-if-changed=src/simdjson.cpp");
    println!("cargo::rerun-if-changed=src/bin/lookups/lookups.cpp");
    println!("cargo::rerun-if-env-changed=SIMDJSON_DIR");
    println!("cargo::rustc-check-cfg=cfg(simdjson)");

    let rustc = env::var_os("RUSTC").expect("cargo sets RUSTC");
    let version = Command::new(rustc).arg("--version").output().expect("rustc runs").stdout;
    println!("cargo::rustc-env=RUSTC_VERSION={}", String::from_utf8_lossy(&version));

    let Some(prefix) = env::var_os("SIMDJSON_DIR").filter(|dir| !dir.is_empty()) else { return };
    let prefix = PathBuf::from(prefix);
    let (header, lib) = (prefix.join("include/simdjson.h"), prefix.join("lib"));
    assert!(header.is_file(), "SIMDJSON_DIR is set, but {} does not exist", header.display());
    println!("cargo::rerun-if-changed={}", header.display());

    cc::Build::new()
        .cpp(true)
        .std("c++17")
        .define("NDEBUG", None)
        // On-Demand lives in the header and picks its instruction set when it is compiled.
        .flag_if_supported("-march=native")
        .include(prefix.join("include"))
        .file("src/simdjson.cpp")
        .file("src/bin/lookups/lookups.cpp")
        .compile("simdjson_shim");
    println!("cargo::rustc-link-search=native={}", lib.display());
    println!("cargo::rustc-link-lib=simdjson");
    println!("cargo::rustc-link-arg=-Wl,-rpath,{}", lib.display());
    println!("cargo::rustc-cfg=simdjson");
}
