//! Benchmarks as published and as spreadsheets save them.

use eval::Benchmark;
use eval::tasks::{Analogies, Similarity};

#[derive(Clone, Debug, PartialEq)]
enum Task {
    Analogy(Analogies),
    Similarity(Vec<eval::tasks::RatedPair>),
}

fn task_of(benchmark: Benchmark) -> Task {
    let pairs = benchmark.as_task::<Similarity>().map(|pairs| Task::Similarity(pairs.0.clone()));
    pairs.unwrap_or_else(|| Task::Analogy(benchmark.as_task::<Analogies>().unwrap().clone()))
}

fn task(text: &str) -> Result<Task, String> {
    Benchmark::parse("b", text.as_bytes(), None).map(task_of).map_err(|error| error.to_string())
}

#[test]
fn similarity_layouts_give_the_same_pairs() {
    let expected = task("cat\tdog\t7.5\ncar\tbus\t6.25\nsun\tpen\t1\n").unwrap();
    assert!(
        matches!(&expected, Task::Similarity(pairs) if pairs.len() == 3 && pairs[1].rating == 6.25)
    );
    for form in [
        "cat dog 7.5\rcar bus 6.25\rsun pen 1",
        "\u{feff}Word 1,Word 2,Human (mean)\r\ncat,dog,7.5\r\ncar,bus,6.25\r\nsun,pen,1\r\n",
        "Ratings of 2024;;\n;;\nWort 1;Wort 2;Wert\ncat;dog;7,5\n;;\ncar;bus;6,25\nsun;pen;1\n",
        "sep=,\n\"cat\",\"dog\",\"7,5\"\n\"car\",\"bus\",\"6,25\"\n\"sun\",\"pen\",\"1\"\n",
        ",word1,word2,similarity\n0,cat,dog,7.5\n1,car,bus,6.25\n2,sun,pen,1\n",
        "#W1:W2:Value:POS1:POS2\ncat:dog:7.5:n:n\ncar:bus:6.25:n:v\nsun:pen:1:n:n\n",
        "cat dog\t7.5\ncar bus\t6.25\nsun pen\t1\n",
        "cat-n dog-n 7.5\ncar-n bus-v 6.25\nsun-j pen-n 1\n",
        "cat\tdog\tV\t7.5\tSYNONYMS\ncar\tbus\tV\t6.25\tNONE\nsun\tpen\tV\t1\tNONE\n",
        "cat\tdog\t7.5\t7\t8\t7\ncar\tbus\t6.25\t6\t6\t9\t4\nsun\tpen\t1\t1\t0\t2\n",
        "word1\tword2\tPOS\tconc\tSimLex999\tSD(SimLex)\ncat\tdog\tN\t4.1\t7.5\t0.4\ncar\tbus\tN\t4.2\t6.25\t1.1\nsun\tpen\tN\t3.3\t1\t0.2\n",
        ",0,1,2\n0,cat,dog,7.5\n1,car,bus,6.25\n2,sun,pen,1\n3,,,\n",
        "0\t1\t2\ncat\tdog\t7.5\ncar\tbus\t6.25\nsun\tpen\t1\n",
        "score|first|second\n7.5|cat|dog\n6.25|car|bus\n1|sun|pen\n",
    ] {
        assert_eq!(task(form).as_ref(), Ok(&expected), "{form}");
    }
}

#[test]
fn analogy_layouts_give_the_same_questions() {
    let clean =
        ": family\nboy girl king queen\n: gram-plural\ncat cats dog dogs\ndog dogs cat cats\n";
    let expected = task(clean).unwrap();
    let Task::Analogy(Analogies { sections, pairs, questions }) = &expected else {
        panic!("not analogies")
    };
    assert_eq!(
        (sections[1].group.as_deref(), pairs.len(), &questions[..]),
        (Some("syntactic"), 4, &[[0, 1], [2, 3], [3, 2]][..])
    );
    let spreadsheet = ": family;;;\nboy;girl;king;queen\n;;;\n\": gram-plural\";;;\ncat;cats;dog;dogs\ndog;dogs;cat;cats\n";
    for form in [&clean.replace(' ', "\t"), &format!("My own analogy set\n\n{clean}"), spreadsheet]
    {
        assert_eq!(task(form).as_ref(), Ok(&expected), "{form}");
    }
}

#[test]
fn no_line_is_dropped_silently() {
    for (text, expected) in [
        ("cat dog 7.5\ncar bus\nsun pen 1\n", "b:2: "),
        ("cat,dog,7.5\ncar,bus,6\nsun,pen,n/a\n", "b:3: "),
        ("w1,w2,score\ncat,dog,high\ncar,bus,6\nsun,pen,1\n", "b:2: "),
        ("w1,w2,score\ncat,dog,\ncar,bus,6\nsun,pen,1\n", "b:2: "),
        (": s\na b c d\na b c\n", "b:3: "),
        ("cat dog\ncar bus\n", "b:1: "),
        ("\n\n", "no rows"),
    ] {
        assert!(task(text).is_err_and(|message| message.contains(expected)), "{text}");
    }
    assert_eq!(
        Benchmark::parse("b", b"a b score\n# note\ncat dog 1\n", None).unwrap().skipped,
        ["b:1: a b score", "b:2: # note"]
    );
}

#[test]
fn an_ambiguous_layout_is_refused_until_the_columns_are_chosen() {
    let text = "cat,dog,7.5,1.5\ncar,bus,6.5,2.5\n";
    assert!(task(text).is_err_and(|message| message.contains("columns 3, 4")));
    assert_eq!(
        Ok(task_of(Benchmark::parse("b", text.as_bytes(), Some(&[1, 2, 4])).unwrap())),
        task("cat dog 1.5\ncar bus 2.5")
    );
}

#[test]
fn a_bats_folder_has_groups_sections_and_several_answers() {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in [
        ("1_forms/I01.txt", "cat\tcats\ndog\tdogs\nfox\tfoxes"),
        ("2_kinds/L01.txt", "cat\tpet/feline/\nant\tinsect"),
        ("metadata.json", "{}"),
    ] {
        embed_core::files::write_atomically(&folder.path().join(name), |file| {
            file.write_all(text.as_bytes())
        })
        .unwrap();
    }
    let Task::Analogy(bats) = task_of(Benchmark::open("bats", folder.path(), None).unwrap()) else {
        panic!("not analogies")
    };
    assert_eq!(
        (bats.questions.len(), bats.sections[1].name.as_str(), bats.sections[1].group.as_deref()),
        (8, "L01", Some("2_kinds"))
    );
    assert_eq!(bats.pairs[3].answers, ["pet", "feline"]);
}

#[test]
fn a_stray_quote_or_a_hashtag_is_part_of_its_word() {
    let text = "#made in 2024 by us\n\"oh no\tdear\t2\n#rust\tmetal\t3\nice cream\tcake\"\t4\n";
    let Ok(Task::Similarity(pairs)) = task(text) else { panic!("{:?}", task(text)) };
    let words: Vec<_> = pairs.iter().map(|pair| pair.words.join("|")).collect();
    assert_eq!(words, ["\"oh no|dear", "#rust|metal", "ice cream|cake\""]);
}

#[test]
fn an_analogy_table_gives_the_questions_of_googles_layout() {
    let expected = task(
        ": kin\nboy girl king queen\nson girl he she\n: many\ncat cats dog dogs\nox oxen pig pigs\n",
    );
    let rows = [
        "kin,boy,girl,king,queen",
        "kin,son,girl,he,she",
        "many,cat,cats,dog,dogs",
        "many,ox,oxen,pig,pigs",
    ];
    let numbered: String = (0..).zip(rows).map(|(index, row)| format!("{index},{row}\n")).collect();
    for form in [
        format!(",section,a,b,c,d\n{numbered}4,,,,,\n"),
        format!("My set,,,,,\nid,Category,first,second,third,fourth\n{numbered}")
            .replace(',', "\t"),
        "note,word4,word3,word2,word1,section,id\nx,queen,king,girl,boy,kin,1\nx,she,he,girl,son,Kin,2\nx,dogs,dog,cats,cat,many,3\nx,pigs,pig,oxen,ox,many,4".into(),
        format!("type,Wort 1,Wort 2,Wort 3,Wort 4\n{}", rows.join("\n")),
    ] {
        assert_eq!(task(&form), expected, "{form}");
    }
    let chosen = Benchmark::parse(
        "b",
        format!(",section,w,x,y,z\n{numbered}").as_bytes(),
        Some(&[3, 4, 5, 6]),
    );
    assert_eq!(Ok(task_of(chosen.unwrap())), expected);
    assert_eq!(task("a,b,c,d\nboy,girl,king,queen\n"), task("boy girl king queen\n"));
}

#[test]
fn a_row_number_is_never_a_rating() {
    for text in [",one,two\n0,cat,dog\n1,car,bus\n2,sun,pen\n", "1,a,b,c,d,e,f\n2,g,h,i,j,k,l\n"] {
        assert!(
            task(text).is_err_and(
                |message| !message.contains("score") || message.contains("expected rows")
            ),
            "{text}"
        );
    }
}
