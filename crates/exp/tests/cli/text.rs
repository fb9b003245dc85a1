//! Text as people have it.

use std::io::Write;

use super::*;

const PLAIN: &str = "Grüße , from the café\nsecond line\nwe use C++\n";

fn with_text(config: &str) -> Lab {
    Lab::new(&format!("vocab.min_count = 1\ntrain.subsample = 0\neval.benchmarks = []\n{config}"))
}

fn gzipped(bytes: &[u8]) -> Vec<u8> {
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), Default::default());
    gzip.write_all(bytes).and_then(|()| gzip.finish()).unwrap()
}

fn tar_of(members: &[(&str, &[u8])]) -> Vec<u8> {
    let mut archive = tar::Builder::new(Vec::new());
    for (name, bytes) in members {
        let mut header = tar::Header::new_gnu();
        header.set_size(bytes.len() as u64);
        archive.append_data(&mut header, name, *bytes).unwrap();
    }
    archive.into_inner().unwrap()
}

#[test]
fn every_form_gives_the_model_of_the_plain_text() {
    let lab = with_text("");
    let hash = |name: &str, content: &[u8], set: &str| {
        lab.write(name, content);
        lab.ok(&format!("c.toml --out r --set corpus.source={name} {set}"));
        lab.hashes("r")
    };
    let expected = hash("plain.txt", PLAIN.as_bytes(), "");
    let conllu = |id: &str, form: &str| format!("{id}\t{form}\t_\tX\t_\t_\t_\t_\t_\t_\n");
    let treebank = [
        "# sent_id = 1\n".into(),
        conllu("1", "Grüße"),
        conllu("2-3", "from"),
        conllu("2", "fr"),
        conllu("3", "om"),
        conllu("3.1", "gone"),
        conllu("4", "the"),
        conllu("5", "café"),
        "\n".into(),
        conllu("1", "second"),
        conllu("2", "line"),
        "\n".into(),
        conllu("1", "we"),
        conllu("2", "use"),
        conllu("3", "C++"),
    ];
    let json = "{\"id\": 1, \"text\": \"Gr\\u00fc\\u00dfe, from the caf\\u00e9\\nsecond line\"}\n\n{\"text\": [\"we\", \"use\", \"C++\"]}";
    let article = "{\"id\": \"1\", \"url\": \"u\", \"title\": \"t\", \"text\": \"Grüße &amp; from the café\\nsecond line\\nwe use C++\"}";
    for (name, content, set) in [
        ("a.jsonl", json, ""),
        ("no-extension", json, ""),
        ("b.jsonl", &json.replace("text", "body"), "--set corpus.field=body"),
        (
            "a.csv",
            "id,text,year\n1,\"Grüße, from the \"\"café\"\"\nsecond line\",1999\n2,we use C++,2000\n",
            "",
        ),
        (
            "b.csv",
            "\u{feff}Posts;;\r\n;;\r\nLabel;Review;Year\r\nx;Grüße, from the café;1\r\nx;second line;2\r\ny;we use C++;3",
            "--set corpus.field=review",
        ),
        ("a.tsv", "7\t\"Grüße from the café\n8\tsecond line\n9\twe use\" C++\n", ""),
        ("a.conllu", &treebank.concat(), ""),
        ("treebank", &treebank.concat(), ""),
        (
            "wiki_00",
            "<doc id=\"1\" url=\"u\" title=\"t\">\nGr&uuml;ße from <b>the</b> café\n\nsecond line\n</doc>\n<doc id=\"2\">\nwe use C++ formula_1\n</doc>\n",
            "",
        ),
        ("wiki_01", article, ""),
    ] {
        assert_eq!(hash(name, content.as_bytes(), set), expected, "{name}");
    }
    let latin: Vec<u8> = PLAIN.chars().map(|c| c as u8).collect();
    assert_eq!(hash("latin", &latin, "--set corpus.encoding=latin1"), expected);

    let lines: Vec<&[u8]> = PLAIN.as_bytes().split_inclusive(|&byte| byte == b'\n').collect();
    let members = [
        ("t/c.txt", lines[2]),
        ("t/.git/x", b"hidden words"),
        ("t/b.txt.gz", &gzipped(lines[1])),
        ("t/a", lines[0]),
    ];
    assert_eq!(hash("all.tar.gz", &gzipped(&tar_of(&members)), ""), expected);
    members.iter().for_each(|(name, bytes)| lab.write(name, bytes));
    for source in ["t", "'t/*'", "'t/[a-c]*'"] {
        lab.ok(&format!("c.toml --out r --set corpus.source={source}"));
        assert_eq!(lab.hashes("r"), expected, "{source}");
    }
    lab.piped("c.toml --out r --set corpus.source=-", json);
    assert_eq!(lab.hashes("r"), expected);
    #[cfg(unix)]
    {
        lab.after(
            "mkfifo pipe; cat a.jsonl > pipe & true",
            "c.toml --out piped --set corpus.source=pipe",
        );
        assert_eq!(lab.hashes("piped"), expected);
    }
    assert!(lab.list("cache", "pipe").is_empty());
}

#[test]
fn an_unclear_field_is_refused_with_its_choices() {
    let lab = with_text("");
    for (name, content, set, choices) in [
        ("a.csv", "label,review,year\ngood,a fine film,1999\n", "", "label, review, year"),
        (
            "a.txt",
            "label\treview\tyear\ngood\ta fine film\t1999\n",
            "--set corpus.label_columns=1",
            "label, review, year",
        ),
        ("b.csv", "a fine film,and its sequel\n", "", "1 (`a fine film`), 2 (`and its sequel`)"),
        ("a.jsonl", "{\"body\": \"a b\", \"title\": \"c\"}", "", "body, title"),
    ] {
        lab.write(name, content);
        assert_says(
            &lab.fails(&format!("c.toml --set corpus.source={name} {set}")),
            &[name, choices, "corpus.field"],
        );
    }
}

#[test]
fn documents_are_records_with_their_labels_or_the_numbers_of_their_lines() {
    let lab = with_text("model.architecture = 'dbow'");
    let labels = |name: &str, content: &str, set: &str| {
        lab.write(name, content);
        lab.ok(&format!("c.toml --out r --set corpus.source={name} {set}"));
        let printed = lab.ok("infer r --labels");
        printed.lines().map(|line| line.split(' ').next().unwrap()).collect::<Vec<_>>().join(" ")
    };
    assert_eq!(labels("lines", "a b\n\nb c\n", ""), "1 3");
    assert_eq!(labels("lines", "a b\n\nb c\n", "--set seeds=2"), "1 3", "from the cache");
    let json = "{\"text\": \"a b\\nb a\", \"tags\": [\"x\", 7]}\n{\"text\": null, \"tags\": \"z\"}\n{\"text\": \"b c\", \"tags\": \"y\"}";
    assert_eq!(labels("a.jsonl", json, ""), "1 3");
    assert_eq!(labels("a.jsonl", json, "--set corpus.label_fields=tags"), "x 7 y");
    let of_json = lab.hashes("r");
    assert_eq!(
        labels("a.csv", "text,tags\na b b a,\"x,7\"\nb c,y\n", "--set corpus.label_fields=tags"),
        "x 7 y"
    );
    assert_eq!(lab.hashes("r"), of_json);
}

#[test]
fn bytes_that_are_no_text_are_counted_and_refused_unless_stray() {
    let lab = with_text("corpus.source = 'text'");
    let line = b"le caf\xe9 est \x93tr\xe8s\x94 bon\n";
    lab.write("text/a", [&b"un deux\n"[..], line].concat());
    for _cached in 0..2 {
        assert_says(&lab.notices("text c.toml"), &["4 bytes", "a:2", "corpus.encoding"]);
    }
    lab.write("text/a", line.repeat(9));
    assert_says(&lab.fails("c.toml"), &["36 bytes", "a:1", "corpus.encoding"]);
    assert_says(
        &lab.ok("text c.toml --set corpus.encoding=windows-1252"),
        &["le café est très bon\n"],
    );
    lab.notices("c.toml --set corpus.encoding=bytes");

    lab.write("text/a", "un deux\n".encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    assert_says(&lab.fails("c.toml"), &["8 bytes", "corpus.encoding"]);
    lab.write("text/a", "un deux\n");
    lab.write("text/b.png", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR");
    assert_says(&lab.fails("c.toml"), &["b.png", "binary"]);
}

#[test]
fn a_run_says_what_it_read_and_refuses_text_that_is_not_split() {
    let lab = Lab::new("corpus.source = 'text'\neval.benchmarks = []\ntrain.subsample = 0");
    lab.write("text", "the cat, the dog\n".repeat(9) + "a rare word here");
    assert_says(
        &lab.notices("c.toml"),
        &["Read 1 file of plain text: 40 tokens", "90.0%", "the cat dog"],
    );
    assert_says(&lab.ok("text c.toml"), &["the cat the dog\na rare word here\n"]);

    let chinese = (0..30).map(|line| {
        format!(
            "这是一个没有空格的很长的中文句子第{line}行 {} {}\n",
            1990 + line % 2,
            2000 + line % 2
        )
    });
    let fasta = (0..30).map(|line| format!(">seq a\n{}\n", format!("ACGT{line:b}").repeat(9)));
    for text in [chinese.collect::<String>(), fasta.collect()] {
        lab.write("text", text);
        assert_says(&lab.fails("c.toml"), &["not seem to be split into words", "% of it is kept"]);
    }
    lab.write(
        "text",
        (0..99).map(|word| format!("a{word} b{word} c{word}\n")).collect::<String>()
            + &"x y\n".repeat(5),
    );
    assert_says(&lab.notices("c.toml"), &["Nearly all of the text is dropped"]);
}

#[test]
fn every_query_is_read_as_the_training_text_was() {
    let filler: String = (0..300).map(|line| format!("w{} w{}\n", line % 17, line % 19)).collect();
    let lab = with_text(
        "corpus = { source = 'text', lowercase = true, phrases = 2, phrase_threshold = 3 }",
    );
    lab.write("text", "The United States.\nHaus\ncafé\n".repeat(20) + &filler);
    assert_says(&lab.ok("text c.toml"), &["the_united_states\nhaus\n"]);
    lab.ok("c.toml --out m");
    let numbers = |printed: String| -> Vec<String> {
        printed.lines().map(|line| line.split_once(' ').unwrap().1.into()).collect()
    };

    let words = numbers(lab.piped("vectors m", "haus Haus, café Cafe\u{301} hause"));
    assert!(words[0] == words[1] && words[2] == words[3] && words[0] != words[4]);
    let sentences = numbers(lab.piped(
        "vectors m --sentences",
        "The United States.\nthe_united_states\nhaus\rcafé\nhaus café\r\n",
    ));
    assert!(sentences.len() == 4 && sentences[0] == sentences[1] && sentences[2] == sentences[3]);
    assert_eq!(lab.ok("nn m 'The United States'"), lab.ok("nn m the_united_states"));
    assert_says(
        &lab.notices("nn m hause"),
        &["`hause` is not in the vocabulary, and is built from its subwords"],
    );
    assert_eq!(lab.notices("nn m Haus"), "");
}

#[test]
fn supplied_words_with_symbols_train_after_a_start() {
    let lab = with_text("corpus.source = 'text'\ntrain.init = 'start.vec'\nmodel.dim = 2");
    lab.write("start.vec", "C++ 1 0\nC# 0 1\nC 1 1\nunused 1 2\n");
    lab.write("text", "we use C++, and C#.\n".repeat(20));
    lab.ok("c.toml --out m");
    let [before, after] =
        ["start.vec", "m"].map(|model| lab.piped(&format!("vectors {model}"), "C++ C# C"));
    let is_moved: Vec<bool> =
        before.lines().zip(after.lines()).map(|(old, new)| old != new).collect();
    assert_eq!(is_moved, [true, true, false]);
}

#[test]
fn the_cache_keeps_its_size_and_leaves_data_alone() {
    let lab = with_text("");
    lab.write("cache/data/de_re-rated_Schm280.txt", "a b 1\n");
    lab.write("cache/mine.tokens", "a user's file");
    for text in ["a b", "b c", "c d"] {
        lab.write("text", text);
        succeeded(lab.command("text c.toml --set corpus.source=text").env("EXP_CACHE_MB", "0"));
    }
    assert_eq!(lab.list("cache", "").len(), 3);
    lab.configure(
        "corpus.source = 'de-14m'\nvariants.a.eval.benchmarks = 'schm280'\nvariants.b = {}",
    );
    lab.write("data/de-wiki-14m.txt.xz", "");
    lab.write("data/de_trans_Google_analogies.txt", "");
    assert_says(&lab.fails("fetch c.toml"), &["move it to", "could not download `gur350`"]);
    lab.write("data/wortpaare350.gold.pos.txt", "");
    assert_eq!(lab.ok("fetch c.toml").lines().count(), 4);
}

#[test]
fn a_pickle_is_called_by_name() {
    let lab = Lab::new("");
    lab.write("gensim.model", b"\x80\x04\x95 gensim.models.word2vec");
    assert_says(&lab.fails("info gensim.model"), &["pickle", "save_word2vec_format"]);
}
