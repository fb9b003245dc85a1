//! Corpora and vector files, in the forms in which people save them.

use std::io::Write;
use std::path::Path;

use embed_core::formats::{Encoding, read_vectors, write_vectors};
use embed_core::{Boundary, Corpus, InputMap, Table, TextSettings, TrainSettings, Trainer, Words};
use ndarray::{Array2, array};

const TEXT: &str = "the café is open\nthe bar is shut\n\nopen the bar\n";

/// The vocabulary and what training makes of it, which depends on every token and boundary.
fn outcome(corpus: &Corpus) -> (Vec<String>, Array2<f32>) {
    let vocabulary = corpus.vocabulary(1, None).unwrap();
    let [mut input, mut output] =
        [1, 2].map(|seed| Table::seeded(vocabulary.len(), 4, seed).unwrap());
    let settings = TrainSettings { subsample: 0.0, ..TrainSettings::default() };
    let mut trainer =
        Trainer::new(corpus, &vocabulary, InputMap::one_row_each(vocabulary.len()), settings)
            .unwrap();
    while trainer.step(&mut input, &mut output).unwrap().is_some() {}
    (vocabulary.words().iter().map(ToString::to_string).collect(), input.view().to_owned())
}

fn read(files: &[(&str, Vec<u8>)], settings: &TextSettings) -> embed_core::Result<Corpus> {
    let folder = tempfile::tempdir().unwrap();
    files.iter().for_each(|(name, bytes)| std::fs::write(folder.path().join(name), bytes).unwrap());
    Corpus::read(&[folder.path()], settings, &std::env::temp_dir())
}

fn utf16(text: &str) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect()
}

fn gz(text: &str) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(text.as_bytes()).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn every_form_of_a_text_trains_alike() {
    let (head, tail) = TEXT.split_at(TEXT.find("the bar").unwrap());
    let bz2 = |text: &str| {
        let mut encoder = bzip2::write::BzEncoder::new(Vec::new(), bzip2::Compression::fast());
        encoder.write_all(text.as_bytes()).unwrap();
        encoder.finish().unwrap()
    };
    let xz = |text: &str| {
        let mut encoder =
            lzma_rust2::XzWriter::new(Vec::new(), lzma_rust2::XzOptions::with_preset(0)).unwrap();
        encoder.write_all(text.as_bytes()).unwrap();
        encoder.finish().unwrap()
    };
    let zst = |text: &str| zstd::encode_all(text.as_bytes(), 1).unwrap();
    let mut zip = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    for (name, text) in [("a", head), ("__MACOSX/._a", "junk"), ("b", tail)] {
        zip.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        zip.write_all(text.as_bytes()).unwrap();
    }
    let forms = [
        vec![("crlf", TEXT.replace('\n', "\r\n").into())],
        vec![("cr", TEXT.replace('\n', "\r").into())],
        vec![("bom", format!("\u{feff}{}", TEXT.trim_end()).into())],
        vec![("utf16", utf16(TEXT))],
        vec![("decomposed", TEXT.replace('é', "e\u{301}").into())],
        vec![("punctuated", TEXT.replace("bar", "\"bar\",").replace(" is ", "\tis\u{a0}").into())],
        vec![("gz", [gz(head), gz(tail)].concat())],
        vec![("bz2", [bz2(head), bz2(tail)].concat())],
        vec![("xz", [xz(head), xz(tail)].concat())],
        vec![("zst", [zst(head), zst(tail)].concat())],
        vec![("zip", zip.finish().unwrap().into_inner())],
        vec![("1", head.trim_end().into()), ("2", gz(tail)), (".DS_Store", "junk".into())],
    ];
    let expected = outcome(&Corpus::from_text(TEXT, &TextSettings::default()).unwrap());
    for files in forms {
        assert_eq!(
            outcome(&read(&files, &TextSettings::default()).unwrap()),
            expected,
            "{}",
            files[0].0
        );
    }
}

#[test]
fn hard_wrapped_text_is_joined_by_option() {
    let settings = TextSettings { boundary: Boundary::BlankLine, ..TextSettings::default() };
    let joined = outcome(
        &Corpus::from_text(&TEXT.replacen('\n', " ", 1), &TextSettings::default()).unwrap(),
    );
    assert_eq!(
        outcome(&Corpus::from_text(&TEXT.replace('\n', "\r\n"), &settings).unwrap()),
        joined
    );
}

#[test]
fn the_vocabulary_is_ordered_capped_and_never_cuts_or_merges_words() {
    let long = "語".repeat(39);
    let text = [format!("d c b a c {long}一 {long}二 ").as_bytes(), b"x\xfe x\xff late"].concat();
    let corpus =
        read(&[("text", text)], &TextSettings { max_tokens: Some(9), ..TextSettings::default() })
            .unwrap();
    let words = |min_count, max_size| {
        corpus.vocabulary(min_count, max_size).map(|vocabulary| {
            vocabulary.words().iter().map(|word| word.to_vec()).collect::<Vec<_>>()
        })
    };
    assert_eq!(words(1, Some(6)).unwrap(), [&b"c"[..], b"a", b"b", b"d", b"x\xfe", b"x\xff"]);
    assert_eq!((words(1, None).unwrap().len(), corpus.n_tokens()), (8, 9));
    assert!(words(3, None).unwrap_err().to_string().contains("occur 3 times"));
}

#[test]
fn tokens_survive_the_ends_of_read_buffers() {
    let corpus = Corpus::from_text(
        &"abcdef a_token_longer_than_a_short_key\r\n".repeat(40_000),
        &TextSettings::default(),
    )
    .unwrap();
    assert_eq!(corpus.vocabulary(1, None).unwrap().counts(), [40_000, 40_000]);
}

#[test]
fn ids_and_lines_are_those_of_a_plain_split_on_any_number_of_threads() {
    let (mut random, mut text) = (embed_core::random::Key::new(1, "text").stream(), String::new());
    while text.len() < 3_000_000 {
        let stem = ["w", "ein_wort_das_länger_ist_"][random.below(2)];
        let separator = [" ", " ", "\t", "\n", "\r\n", "\r", "\n\n", "\r\n\r\n"][random.below(8)];
        text += &format!("{stem}{}{separator}", random.below(30_000));
    }
    let words: embed_core::Words = text.split_whitespace().collect();
    let plain = text.replace("\r\n", "\n").replace('\r', "\n").replace('\t', " ");
    let lines = || (1..).zip(plain.lines()).filter(|(_, line)| !line.is_empty());
    let expected: String = lines().map(|(_, line)| format!("{}\n", line.trim_end())).collect();
    for n_threads in [1, 5] {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(n_threads).build().unwrap();
        let corpus = pool.install(|| Corpus::from_text(&text, &TextSettings::default())).unwrap();
        let mut written = Vec::new();
        corpus.write_text(&mut written).unwrap();
        assert!(corpus.words().iter().eq(words.iter()) && written == expected.as_bytes());
        let numbers = lines().map(|(number, _)| format!("{number}"));
        assert!(corpus.labels().names().iter().map(ToString::to_string).eq(numbers));
    }
}

#[test]
fn bad_corpora_get_a_message() {
    let message = |name, bytes| {
        read(&[(name, bytes)], &TextSettings::default())
            .and_then(|corpus| corpus.vocabulary(1, None))
            .unwrap_err()
            .to_string()
    };
    assert!(message("empty", vec![]).contains("no words"));
    assert!(message("one", "a ".repeat(99).into()).contains("one word"));
    assert!(message("cut.gz", gz(TEXT)[..30].to_vec()).contains("cut.gz"));
    assert!(message("blob", [b"a b\n".to_vec(), vec![b'x'; 3 << 20]].concat()).contains("blob:2"));
}

fn vectors(bytes: &[u8]) -> Result<(Vec<Vec<u8>>, Array2<f32>), String> {
    let (words, matrix) = read_vectors(Path::new("v"), bytes).map_err(|error| error.to_string())?;
    Ok((words.iter().map(|word| word.to_vec()).collect(), matrix))
}

#[test]
fn every_form_of_a_vector_file_reads_alike() {
    let clean = "2 2\na\u{a0}b 1 -2.5e-1\n7 0.5 3\n";
    let expected = Ok((vec!["a\u{a0}b".into(), "7".into()], array![[1.0, -0.25], [0.5, 3.0]]));
    let forms = [
        clean.replace('\n', " \r\n"),
        clean.replace('\n', "\r"),
        clean.replace(' ', "\t"),
        clean.replace(' ', "  "),
        clean.replace('\n', "\n\n"),
        format!("\u{feff}{clean}"),
        clean[4..].trim_end().into(),
    ];
    for form in forms.iter().map(|form| form.as_bytes().to_vec()).chain([utf16(clean)]) {
        assert_eq!(vectors(&form), expected);
    }
    assert_eq!(vectors(b"a 1 2\n. . . 3 4\n").unwrap().0[1], b". . .");
}

#[test]
fn binary_files_read_with_and_without_newlines() {
    let floats = [0x0a, 0x20, 0x0a, 0x3f, 0x20, 0x0a, 0x00, 0x40];
    let [with, without] = [&b"\n"[..], b""]
        .map(|end| vectors(&[b"2 2\na ", &floats[..], end, b"b ", &floats, end].concat()).unwrap());
    assert_eq!(with, without);
    assert_eq!(with.1[[1, 1]].to_le_bytes(), floats[4..]);
}

#[test]
fn bad_vector_files_name_their_line() {
    for (text, expected) in [
        ("2 2\na 1 2\nb 1\n", "v:3: expected a word and 2 numbers"),
        ("2 2\na 1 2\nb 1 2 3\n", "v:3: expected a word and 2 numbers"),
        ("2 2\na 1 2\nb 1 nan\n", "v:3: `nan`"),
        ("3 2\na 1 2\n", "promises 3 rows but 1"),
        ("99999999999 99999999999\na 1 2\n", "v:2"),
    ] {
        let message = vectors(text.as_bytes()).unwrap_err();
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn written_vectors_read_back_exactly_and_unwritable_words_are_refused() {
    let folder = tempfile::tempdir().unwrap();
    let (path, matrix) = (folder.path().join("v"), array![[0.1, -1e-30], [1.0 / 3.0, 3e20]]);
    for encoding in [Encoding::Text, Encoding::Binary] {
        write_vectors(&path, &Words::from_iter([b"x\xfe", b"x\xff"]), matrix.view(), encoding)
            .unwrap();
        let refusal =
            write_vectors(&path, &Words::from_iter(["a", "new york"]), matrix.view(), encoding)
                .unwrap_err();
        assert!(refusal.to_string().contains("new york"));
        assert_eq!(
            vectors(&std::fs::read(&path).unwrap()),
            Ok((vec![b"x\xfe".to_vec(), b"x\xff".to_vec()], matrix.clone()))
        );
    }
}

#[test]
fn a_draft_of_another_machine_is_left_until_it_is_old() {
    let folder = tempfile::tempdir().unwrap();
    // Its writer's lock, on another node, does not show here.
    let draft = folder.path().join(".subword-lab-draft-0a1b2c3d-xyz");
    std::fs::write(&draft, "half").unwrap();
    embed_core::files::remove_abandoned_drafts(folder.path());
    assert!(draft.exists());
    let long_ago = std::time::SystemTime::now() - std::time::Duration::from_secs(2 * 24 * 3600);
    std::fs::File::options().write(true).open(&draft).unwrap().set_modified(long_ago).unwrap();
    embed_core::files::remove_abandoned_drafts(folder.path());
    assert!(!draft.exists());
}
