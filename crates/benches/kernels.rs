//! The kernels on one thread, on tables that fit in the cache. An element is one 16-lane
//! multiply-add, so the throughput compares directly with the processor's limit.

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use embed_core::kernel::{InstructionSet, all_dots};
use embed_core::random::Key;
use embed_core::{Architecture, Corpus, InputMap, Table, TextSettings, TrainSettings, Trainer};

const WORDS: usize = 1000;
const TOKENS: usize = 100_000;

fn hardware_sets() -> impl Iterator<Item = InstructionSet> {
    InstructionSet::available().into_iter().filter(|set| set.name() != "none")
}

fn training(criterion: &mut Criterion) {
    let mut random = Key::new(1, "bench").stream();
    let text: String = (0..TOKENS).map(|_| format!("w{} ", random.below(WORDS))).collect();
    let corpus = Corpus::from_text(&text, &TextSettings::default()).unwrap();
    let vocabulary = corpus.vocabulary(1, None).unwrap();
    let one_thread = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
    // A window averages six inputs and meets six rows; each pair is one score and two updates.
    for (name, architecture, per_block) in
        [("tile", Architecture::SkipGram, 6 * 6 * 3), ("cbow", Architecture::Cbow, 6 * 3 + 2 * 6)]
    {
        let mut group = criterion.benchmark_group(name);
        for (set, dim) in hardware_sets().flat_map(|set| [(set, 100usize), (set, 300)]) {
            let settings = TrainSettings {
                architecture,
                subsample: 0.0,
                epochs: 1,
                instruction_set: Some(set),
                ..TrainSettings::default()
            };
            let [mut input, mut output] =
                [1, 2].map(|seed| Table::seeded(WORDS, dim, seed).unwrap());
            let mut epoch = || {
                Trainer::new(&corpus, &vocabulary, InputMap::one_row_each(WORDS), settings.clone())?
                    .step(&mut input, &mut output)
            };
            group.throughput(Throughput::Elements((TOKENS * per_block * dim.div_ceil(16)) as u64));
            group.bench_function(format!("{}/{dim}", set.name()), |bencher| {
                bencher.iter(|| one_thread.install(&mut epoch).unwrap())
            });
        }
    }
}

fn cosines(criterion: &mut Criterion) {
    let [queries, candidates] = [96, 256].map(|n_rows| Table::seeded(n_rows, 100, 1).unwrap());
    let mut result = Table::zeros(96, 256).unwrap();
    let mut group = criterion.benchmark_group("all_dots");
    group.throughput(Throughput::Elements(96 * 256 * 100 / 16));
    for set in hardware_sets() {
        group.bench_function(set.name(), |bencher| {
            bencher.iter(|| all_dots(set, &queries, &candidates, 0..256, &mut result))
        });
    }
}

criterion_group! {
    name = kernels;
    config = Criterion::default().sample_size(10).warm_up_time(std::time::Duration::from_millis(300)).measurement_time(std::time::Duration::from_secs(1));
    targets = training, cosines
}
criterion_main!(kernels);
