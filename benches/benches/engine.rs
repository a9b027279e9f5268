//! Criterion benchmarks of jsonreel alone, to compare one commit with another.
//!
//! They repeat one file, which the branch predictor learns, so their speeds are not for publishing.

#![allow(missing_docs)]

use criterion::{BenchmarkId, Criterion, Throughput, criterion_group, criterion_main};
use jsonreel::{Kernel, Parser};
use jsonreel_benches::contender::{Contender, Work};
use jsonreel_benches::{Memory, Text, sets};

/// Times `run`, which says whether it succeeded, on each input of a set.
fn bench(criterion: &mut Criterion, name: &str, set: &str, mut run: impl FnMut(&Text) -> bool) {
    let mut group = criterion.benchmark_group(name);
    for input in sets::load(set).expect("the set can be read") {
        group.throughput(Throughput::Bytes(input.bytes() as u64));
        group.bench_function(BenchmarkId::new(set, &input.name), |bencher| {
            bencher.iter(|| assert!(input.texts.iter().all(&mut run)));
        });
    }
}

fn documents(criterion: &mut Criterion) {
    for set in ["paper", "wider", "small"] {
        let mut bench_work = |name: &str, kernel, memory, work| {
            let mut jsonreel = Contender::jsonreel(kernel, memory);
            bench(criterion, name, set, |text| jsonreel.run(work, text).is_some());
        };
        for kernel in Kernel::supported() {
            bench_work(&format!("parse-{kernel}"), Some(kernel), Memory::Reused, Work::Parse);
        }
        bench_work("one-shot", None, Memory::OneShot, Work::Parse);
        bench_work("read-all", None, Memory::Reused, Work::ReadAll);

        let mut parser = Parser::new();
        bench(criterion, "validate", set, |text| parser.validate(text).is_ok());
    }
}

criterion_group!(benches, documents);
criterion_main!(benches);
