set positional-arguments

# List the recipes
default:
    @{{ just_executable() }} --list

# Race jsonreel against its peers in one benchmark, or in all; see `just bench --list`
[no-cd]
bench *arguments:
    @{{ quote(justfile_directory() / "benches/run") }} "$@"

# Measure again, and rewrite the tables and charts of docs/speed.md
speed-page:
    mkdir -p benches/target/reports
    for name in $(sed -n 's/^<!-- \(.*\): .*/\1/p' docs/speed.md | sort -u); do benches/run $name > benches/target/reports/$name.md || exit; done
    benches/run chart benches/target/reports/*.md

# Run the criterion benchmarks whose names match, to compare two commits
criterion *arguments:
    cargo bench --manifest-path benches/Cargo.toml --no-default-features --bench engine -- "$@"

# Run every check, or the named steps of .ci/run
ci *steps:
    .ci/run "$@"

# Test the AVX-512 kernel on an emulated Ice Lake
avx512:
    .ci/run avx512

# Fuzz every target, or the named ones, for this many seconds each
fuzz seconds="600" *targets:
    fuzz/run "$@"

# Install the command and the wheel from git and from packages, and run the documented examples
check-install:
    .ci/check-install
