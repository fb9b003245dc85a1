//! The kernels, the rounds and the codec. A kernel runs on one thread, on tables that fit in the cache,
//! and its element is one 16-lane multiply-add, so the throughput compares directly with the processor's limit.

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use embed_core::kernel::{InstructionSet, all_dots};
use embed_core::random::Key;
use embed_core::{
    Architecture, BitArray, Corpus, HuffmanCodec, InputMap, NegativeSampling, NoiseTable, Round,
    RoundBatch, Rounds, Sharing, Table, TextSettings, TrainSettings, Trainer,
};
use ndarray::{Array1, Array2, Axis, aview1};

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

/// The same examples of skip-gram, of one input and five negatives each, by three routes.
fn rounds(criterion: &mut Criterion) {
    const VOCABULARY: usize = 30_000;
    let mut random = Key::new(1, "bench").stream();
    let text: String = (0..4 * TOKENS)
        .map(|_| format!("w{} ", (VOCABULARY as f64).powf(random.unit()) as usize))
        .collect();
    let corpus = Corpus::from_text(&text, &TextSettings::default()).unwrap();
    let vocabulary = corpus.vocabulary(1, None).unwrap();
    let ids: Vec<usize> =
        text.split_whitespace().filter_map(|word| vocabulary.words().id(word)).collect();
    let (words, targets): (Vec<usize>, Vec<usize>) =
        ids.windows(2).flat_map(|pair| [(pair[0], pair[1]), (pair[1], pair[0])]).unzip();
    let (n_rounds, n_words) = (words.len(), vocabulary.len());
    let [mut input, mut output] = [1, 2].map(|seed| Table::seeded(n_words, 100, seed).unwrap());
    let mut group = criterion.benchmark_group("rounds");
    group.throughput(Throughput::Elements(n_rounds as u64));

    let settings = TrainSettings {
        window: 1,
        subsample: 0.0,
        epochs: 1,
        negative_sharing: Sharing::None,
        ..TrainSettings::default()
    };
    group.bench_function("trainer", |bencher| {
        bencher.iter(|| {
            Trainer::new(&corpus, &vocabulary, InputMap::one_row_each(n_words), settings.clone())?
                .step(&mut input, &mut output)
        })
    });

    let noise = NoiseTable::from_counts(vocabulary.counts(), 0.75);
    let negative_sampling =
        Some(NegativeSampling { output: output.view_mut(), noise: &noise, negatives: 5 });
    let mut tables =
        Rounds { negative_sampling, ..Rounds::new(Architecture::SkipGram, input.view_mut()) };
    let (none, codes) = (Array2::zeros((n_rounds, 0)), Array2::default((n_rounds, 0)));
    let (randoms, rates) =
        (Array1::from_iter(0..n_rounds as u64), Array1::from_elem(n_rounds, 0.025));
    let batch = RoundBatch {
        words: aview1(&words).insert_axis(Axis(1)),
        labels: none.view(),
        targets: aview1(&targets),
        randoms: randoms.view(),
        nodes: none.view(),
        codes: codes.view(),
        rates: rates.view(),
    };
    group.bench_function("batch", |bencher| bencher.iter(|| tables.train_batch(batch).unwrap()));
    let single = |at: usize| Round {
        words: vec![words[at]],
        target: targets[at],
        random: at as u64,
        rate: 0.025,
        ..Round::default()
    };
    group.bench_function("single", |bencher| {
        bencher.iter(|| (0..n_rounds).for_each(|at| tables.train(&single(at)).unwrap()))
    });
}

/// Ids that follow Zipf's law over as many words as a corpus of 17 million tokens has.
fn decoding(criterion: &mut Criterion) {
    let weights: Vec<f64> = (1..=400_000).map(|rank| f64::from(rank).recip()).collect();
    let (codec, noise) = (
        HuffmanCodec::from_probabilities(&weights, 9).unwrap(),
        NoiseTable::from_weights(&weights),
    );
    let mut random = Key::new(1, "bench").stream();
    let ids: Vec<u32> =
        (0..20 * TOKENS).map(|_| noise.draw(random.bits())).filter(|&id| id != 9).collect();

    let mut group = criterion.benchmark_group("huffman");
    group.throughput(Throughput::Elements(ids.len() as u64));
    for (name, codec) in [("decode", codec.clone()), ("decode-canonical", codec.canonical())] {
        let mut bits = BitArray::default();
        codec.encode(&ids, &mut bits).unwrap();
        group.bench_function(name, |bencher| bencher.iter(|| codec.decode(&bits, 0).unwrap()));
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
    targets = training, rounds, decoding, cosines
}
criterion_main!(kernels);
