use std::path::Path;

use subword::Peek;

use super::*;

fn tiny() -> Model {
    let settings = with(&small(), |settings| {
        (settings.dim, settings.ngrams, settings.train.loss) =
            (3, Ngrams::new(3, 3, 20).ok(), Loss::Both)
    });
    train(&"aaa bbb ccc été\n".repeat(50), &settings)
}

#[test]
fn every_reader_gives_the_same_vectors_for_known_and_unknown_words() {
    let folder = tempfile::tempdir().unwrap();
    let [ours, theirs, again] = ["model", "bin", "again"].map(|name| folder.path().join(name));
    for settings in
        variants().into_iter().filter(|settings| !settings.train.architecture.has_documents())
    {
        let model = train("aaa bbb été aaa", &settings);
        model.save(&ours).unwrap();
        model.save_fasttext(&theirs).unwrap();
        let (opened, peek, imported) = (
            Model::open(&ours).unwrap(),
            Peek::open(&ours).unwrap().unwrap(),
            Model::open(&theirs).unwrap(),
        );
        for word in ["aaa", "été", "xyz", "aaab"] {
            assert!(
                [opened.vector(word), peek.vector(word.as_bytes()), imported.vector(word)]
                    .iter()
                    .all(|vector| *vector == model.vector(word))
            );
        }
        opened.save(&again).unwrap();
        assert_eq!(std::fs::read(&again).unwrap(), std::fs::read(&ours).unwrap());
    }
}

#[test]
fn cut_and_damaged_files_get_a_message_and_never_a_panic() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("suspect");
    let open = |bytes: &[u8]| {
        std::fs::write(&path, bytes).unwrap();
        Peek::open(&path).ok().flatten().map(|peek| peek.vector(b"aaa"));
        Model::open(&path)
            .map(|model| (model.vector("xyz"), model.vectors().is_ok(), model.hash().len()))
    };
    for (save, has_checksum) in
        [(Model::save as fn(&Model, &Path) -> _, true), (Model::save_fasttext, false)]
    {
        save(&tiny(), &path).unwrap();
        let bytes = std::fs::read(&path).unwrap();
        for place in 0..bytes.len() {
            assert!(open(&bytes[..place]).unwrap_err().to_string().contains("suspect"));
            for flip in [0x01, 0x80] {
                let mut damaged = bytes.clone();
                damaged[place] ^= flip;
                assert!(open(&damaged).is_err() || !has_checksum);
            }
        }
    }
}

#[test]
fn quantised_and_floret_files_are_called_by_name() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("bin");
    tiny().save_fasttext(&path).unwrap();
    let bytes = std::fs::read(&path).unwrap();
    let flag = 92 + "aaabbbcccété".len() + 4 * 10;
    let quantised = [&bytes[..flag], &[1], &bytes[flag + 1..]].concat();
    let floret = [&bytes[..52], &[2, 0, 0, 0, 1, 0, 0, 0], &bytes[52..]].concat();
    for (bytes, name) in [(quantised, "quantised"), (floret, "floret")] {
        std::fs::write(&path, bytes).unwrap();
        assert!(Model::open(&path).unwrap_err().to_string().contains(name));
    }
}

#[test]
fn an_export_too_large_to_write_is_refused_with_its_size() {
    let model = train(
        "aaa bbb",
        &with(&small(), |settings| {
            (settings.dim, settings.ngrams) = (1000, Ngrams::new(3, 6, 1 << 31).ok())
        }),
    );
    let folder = tempfile::tempdir().unwrap();
    let message = model.save_fasttext(&folder.path().join("bin")).unwrap_err().to_string();
    assert!(message.contains("8589 GB") && message.contains("every bucket"), "{message}");
}

#[test]
fn newer_variants_save_whole_and_are_refused_as_fasttext() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("file");
    for (settings, name) in [
        (
            with(&small(), |settings| settings.ngrams = Ngrams::of_lengths(&[2, 4], 99).ok()),
            "[2, 4] characters",
        ),
        (
            with(&small(), |settings| settings.ngrams = Some(Ngrams::default().without_hashing())),
            "without hashing",
        ),
        (
            with(&small(), |settings| {
                (settings.train.architecture, settings.train.position_weights) =
                    (Architecture::Cbow, true)
            }),
            "position weights",
        ),
        (with(&small(), |settings| settings.train.architecture = Architecture::Dm), "paragraph"),
    ] {
        let model = train("aaa bbb été aaa", &settings);
        assert!(model.save_fasttext(&path).unwrap_err().to_string().contains(name));
        model.save(&path).unwrap();
        let opened = Model::open(&path).unwrap();
        assert!(
            ["aaa", "aaab", "xyz"].iter().all(|word| opened.vector(word) == model.vector(word))
        );
        assert_eq!(opened.vector("xyz").is_none(), name == "without hashing");
    }
}

#[test]
fn counts_beyond_32_bits_survive_both_formats() {
    let folder = tempfile::tempdir().unwrap();
    let [bin, ours] = ["bin", "model"].map(|name| folder.path().join(name));
    tiny().save_fasttext(&bin).unwrap();
    let mut bytes = std::fs::read(&bin).unwrap();
    let counts = [1u64 << 33, 1 << 31, 1];
    for (word, count) in counts.iter().enumerate() {
        // Each entry is three letters, a NUL, the count and a kind.
        bytes[92 + 13 * word + 4..][..8].copy_from_slice(&count.to_le_bytes());
    }
    std::fs::write(&bin, bytes).unwrap();
    Model::open(&bin).unwrap().save(&ours).unwrap();
    Model::open(&ours).unwrap().save_fasttext(&bin).unwrap();
    assert_eq!(Model::open(&bin).unwrap().counts().unwrap()[..3], counts);
}
