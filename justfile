set positional-arguments

benches := "--release --manifest-path benches/Cargo.toml"

# List the recipes
default:
    @{{ just_executable() }} --list

# Time jsonreel beside simdjson for a few seconds; see `just tune --help`
[no-cd]
tune *arguments:
    cargo run --release --manifest-path "{{ justfile_directory() }}/benches/Cargo.toml" --bin tune -- "$@"

# Copy real JSON files from this machine into the wider and held-out sets
gather *folders:
    benches/gather "$@"

# Build sonic-rs for this processor, apart from everything else
build-sonic:
    RUSTFLAGS="-C target-cpu=native" cargo build {{ benches }} --package jsonreel-benches-sonic --target-dir benches/target/native

# Time streams beside simdjson, actson and bufjson on files of NDJSON
[no-cd]
bench-streams *arguments:
    cargo run --release --manifest-path "{{ justfile_directory() }}/benches/Cargo.toml" --features stream-peers --bin streams -- "$@"
