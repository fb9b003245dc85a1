use std::cmp::Reverse;
use std::collections::BinaryHeap;

use embed_core::random::Key;
use embed_core::{BitArray, Corpus, HuffmanCodec, TextSettings};

/// The cost of an optimal code is the sum of all merged weights.
fn optimal_cost(weights: &[u64]) -> u128 {
    let mut heap: BinaryHeap<_> =
        weights.iter().map(|&weight| Reverse(u128::from(weight))).collect();
    let mut cost = 0;
    while let (Some(Reverse(a)), Some(Reverse(b))) = (heap.pop(), heap.pop()) {
        cost += a + b;
        heap.push(Reverse(a + b));
    }
    cost
}

#[track_caller]
fn check(weights: &[u64], seed: u64) {
    let mut random = Key::new(seed, "messages").stream();
    let end = random.below(weights.len()) as u32;
    let codec = HuffmanCodec::new(weights, end).unwrap();
    let codes: Vec<String> = codec.codes().collect();
    let cost: u128 = codes
        .iter()
        .zip(weights)
        .map(|(code, &weight)| code.len() as u128 * u128::from(weight))
        .sum();
    assert!(weights.len() == 1 || cost == optimal_cost(weights));
    let mut sorted = codes.clone();
    sorted.sort();
    assert!(sorted.windows(2).all(|pair| !pair[1].starts_with(&pair[0])));

    let (mut bits, mut expected, mut messages) = (BitArray::default(), String::new(), Vec::new());
    for _ in 0..20 {
        let message: Vec<u32> = (0..random.below(30))
            .map(|_| random.below(weights.len()) as u32)
            .filter(|&id| id != end)
            .collect();
        let start = bits.len();
        codec.encode(&message, &mut bits).unwrap();
        expected.extend(message.iter().chain([&end]).map(|&id| codes[id as usize].as_str()));
        messages.push((start, message, bits.len()));
    }
    assert!(
        (0..=expected.len())
            .all(|place| bits.get(place)
                == expected.as_bytes().get(place).map(|&digit| digit == b'1'))
    );
    for (start, message, next) in messages {
        assert_eq!(codec.decode(&bits, start).unwrap(), (message, next));
    }
    assert!(codec.decode(&bits, bits.len()).is_err());
}

#[test]
fn codes_are_optimal_prefix_free_and_round_trip() {
    for seed in 0..200 {
        let mut random = Key::new(seed, "weights").stream();
        let n_symbols = [1, 2, 3, 50, 3000][seed as usize % 5];
        check(
            &(0..n_symbols)
                .map(|_| 1 + (random.bits() >> (24 + random.below(40))))
                .collect::<Vec<_>>(),
            seed,
        );
    }
}

#[test]
fn codes_may_be_longer_than_a_word() {
    let fibonacci: Vec<u64> =
        std::iter::successors(Some((1u64, 1u64)), |&(a, b)| Some((b, a.checked_add(b)?)))
            .map(|(a, _)| a)
            .collect();
    assert!(HuffmanCodec::new(&fibonacci, 0).unwrap().codes().any(|code| code.len() > 80));
    check(&fibonacci, 1);
}

#[test]
fn the_end_of_line_symbol_and_unknown_ids_are_errors_that_write_nothing() {
    let (codec, mut bits) = (HuffmanCodec::new(&[3, 2, 1], 1).unwrap(), BitArray::default());
    assert!(
        codec.encode(&[0, 1], &mut bits).is_err()
            && codec.encode(&[3], &mut bits).is_err()
            && bits.is_empty()
    );
    assert!(HuffmanCodec::new(&[], 0).is_err());
}

#[test]
fn a_saved_corpus_opens_as_it_was_unless_it_is_damaged() {
    let folder = tempfile::tempdir().unwrap();
    let (path, settings) = (
        folder.path().join("tokens"),
        TextSettings {
            layout: embed_core::Layout { label_fields: vec!["1".into()], ..Default::default() },
            ..TextSettings::default()
        },
    );
    let text = format!("x, y\ta b c\n\ny\t{}\nz\tb\n", "a a b d ".repeat(70_000));
    Corpus::from_text(&text, &settings).unwrap().save(&path).unwrap();
    let opened = Corpus::open(&path, &settings, folder.path()).unwrap();
    assert_eq!([0, 2].map(|document| opened.document(document).unwrap()), [&b"a b c"[..], b"b"]);
    assert_eq!(
        (opened.document(1).unwrap().len(), opened.labels().of(0), opened.labels().of(2)),
        (8 * 70_000 - 1, &[0, 1][..], &[2][..])
    );

    let bytes = std::fs::read(&path).unwrap();
    for place in (0..400).chain([bytes.len() - 1]) {
        let mut flipped = bytes.clone();
        flipped[place] ^= 0x40;
        for damaged in [&flipped, &bytes[..place]] {
            std::fs::write(&path, damaged).unwrap();
            assert!(Corpus::open(&path, &settings, folder.path()).is_err(), "byte {place}");
        }
    }
}

#[test]
fn probabilities_give_the_codes_of_their_counts_and_bits_pass_through_bytes() {
    let codec = HuffmanCodec::from_probabilities(&[0.5, 0.125, 0.25, 0.125], 3).unwrap();
    assert!(codec.codes().eq(HuffmanCodec::new(&[4, 1, 2, 1], 3).unwrap().codes()));
    for bad in [[0.0, 0.0], [1.0, -0.5], [1.0, f64::NAN]] {
        assert!(HuffmanCodec::from_probabilities(&bad, 0).is_err());
    }

    let bits: BitArray = "1011000011".chars().map(|bit| bit == '1').collect();
    assert_eq!(bits.bytes(), [0b1101, 0b11]);
    assert_eq!(bits.iter().filter(|&bit| bit).count(), 5);
    assert_eq!([10, 17].map(|len| BitArray::from_bytes(bits.bytes(), len)), [Some(bits), None]);
}

#[test]
fn canonical_codes_count_upwards_and_decode_what_they_encode() {
    let codes = |weights: &[u64]| {
        Vec::from_iter(HuffmanCodec::new(weights, 0).unwrap().canonical().codes())
    };
    assert_eq!(codes(&[1, 4, 2, 1]), ["110", "0", "10", "111"]);
    assert_eq!(codes(&[7]), ["0"]);

    let zipf: Vec<u64> = (1..30_000).map(|rank| 1_000_000 / rank).collect();
    for weights in [zipf, (0..63).map(|power| 1 << power).collect()] {
        let plain = HuffmanCodec::new(&weights, 0).unwrap();
        let (codec, message) = (plain.clone().canonical(), Vec::from_iter(1..weights.len() as u32));
        assert!(codec.codes().map(|code| code.len()).eq(plain.codes().map(|code| code.len())));
        let mut bits = BitArray::default();
        codec.encode(&message, &mut bits).unwrap();
        assert_eq!(codec.decode(&bits, 0).unwrap(), (message, bits.len()));
    }
}
