set positional-arguments

benches := "--release --manifest-path " + quote(justfile_directory() / "benches/Cargo.toml")

# List the recipes
default:
    @{{ just_executable() }} --list

# Time jsonreel beside every peer, on the built-in sets or a folder; see `just compare --help`
[no-cd]
compare *arguments: build-sonic _gather-once
    cargo run {{ benches }} --features document-peers --bin compare -- "$@"

# Measure again, and rewrite the tables and the chart of docs/speed.md
speed-page: (compare "--seconds" "5" "--page" justfile_directory() / "docs/speed.md") chart

# Draw docs/speed.svg from the tables in docs/speed.md
chart:
    cargo run {{ benches }} --bin chart

# Run the criterion benchmarks whose names match, such as `just bench parse-avx2/paper`
bench *arguments:
    cargo bench --manifest-path benches/Cargo.toml --bench engine -- "$@"

# Time jsonreel beside simdjson for a few seconds; see `just tune --help`
[no-cd]
tune *arguments:
    cargo run {{ benches }} --bin tune -- "$@"

# Copy real JSON files from this machine into the wider and held-out sets
gather *folders:
    benches/gather "$@"

_gather-once:
    @test -d benches/gathered || benches/gather >&2

# Build sonic-rs for this processor, apart from everything else
build-sonic:
    RUSTFLAGS="-C target-cpu=native" cargo build {{ benches }} --package jsonreel-benches-sonic --target-dir benches/target/native

# Write the four generated tables of NDJSON into a folder
[no-cd]
make-tables *arguments:
    python3 {{ quote(justfile_directory() / "benches/make_tables.py") }} "$@"

# Time streams beside simdjson, actson and bufjson on files of NDJSON
[no-cd]
bench-streams *arguments:
    cargo run {{ benches }} --features stream-peers --bin streams -- "$@"

# Run every check, or the named steps of .ci/run
ci *steps:
    .ci/run "$@"

# Test the AVX-512 kernel on an emulated Ice Lake
avx512:
    .ci/run avx512

# Fuzz every target, or the named ones, for this many seconds each
fuzz seconds="600" *targets:
    fuzz/run "$@"

# Time lookups and failed reads beside serde_json and simdjson
bench-lookups *arguments:
    cargo run {{ benches }} --features lookups --bin lookups -- "$@"

# Time serde reading and writing beside serde_json and sonic-rs
bench-serde *arguments: build-sonic
    cargo run {{ benches }} --features serde-peers --bin serde -- "$@"

# Time minifying and pretty-printing beside simdjson
[no-cd]
bench-write *arguments:
    cargo run {{ benches }} --bin write -- "$@"

# Time tables beside arrow-json on files of NDJSON; --python PATH adds DuckDB, Polars and PyArrow
[no-cd]
bench-tables *arguments:
    cargo run {{ benches }} --features tables --bin tables -- "$@"

# Time the command beside jq, DuckDB and Polars on files of NDJSON; see `just bench-command --help`
[no-cd]
bench-command *arguments:
    cargo build --release --manifest-path "{{ justfile_directory() }}/Cargo.toml" --package jsonreel-cli
    python3 "{{ justfile_directory() }}/benches/command_line.py" "$@"

# Install the command from git and from the packaged crates, and run the documented examples
check-install:
    .ci/check-install

# Time the installed wheel beside the Rust reader, DuckDB, Polars and PyArrow on files of NDJSON
[no-cd]
bench-python *arguments:
    cargo build {{ benches }} --features tables --bin table-reader
    python3 {{ quote(justfile_directory() / "benches/python/read_table.py") }} --rust {{ quote(justfile_directory() / "benches/target/release/table-reader") }} "$@"

# Time the installed Spark data source beside spark.read.json, on files of NDJSON repeated to 1 GB
[no-cd]
bench-spark *arguments:
    python3 {{ quote(justfile_directory() / "benches/python/spark_read.py") }} "$@"

# Check that limits refuse quickly and that growth is linear; Linux only
growth *arguments:
    cargo run {{ benches }} --features growth --bin growth -- "$@"

# Time every subcommand beside its fastest peer, on a small and a large part of each NDJSON file
[no-cd]
bench-every-command *arguments:
    cargo build --release --manifest-path {{ quote(justfile_directory() / "Cargo.toml") }} --package jsonreel-cli
    python3 {{ quote(justfile_directory() / "benches/python/every_command.py") }} "$@"

# Time every function of the installed wheel in the same way
[no-cd]
bench-every-function *arguments:
    python3 {{ quote(justfile_directory() / "benches/python/every_function.py") }} "$@"
