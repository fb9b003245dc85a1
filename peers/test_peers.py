"""Round trips through the real fastText and gensim, and our scores against the peers'.

Run `cargo build` first, then `pytest peers`.
"""

import csv
import gzip
import io
import subprocess
from pathlib import Path

import fasttext
import numpy as np
import pytest
from gensim.models import KeyedVectors
from gensim.models.fasttext import load_facebook_model, load_facebook_vectors
from gensim.test.utils import datapath

import bpe
import phrases
import probe

ROOT = Path(__file__).parent.parent
UNKNOWN = ["xyzzy", "naïve", "日本語", "😀", "governments"]


def exp(*arguments, words=()):
    command = [ROOT / "target/debug/exp", *arguments]
    text = "\n".join(words).encode()
    return subprocess.run(command, input=text, stdout=subprocess.PIPE, check=True).stdout.decode()


def our_vectors(model, words, *options):
    lines = exp("vectors", model, *options, words=words).split("\n")[:-1]
    return np.array([line.split(" ")[0 if options else 1 :] for line in lines], dtype=np.float32)


def train(folder, *settings):
    text = folder / "text"
    lee = Path(datapath("lee_background.cor")).read_text()
    text.write_text(lee + "été да 日本\n" * 9, encoding="utf-8")
    settings = [f"corpus.source={text}", "subword.buckets=5000", "model.dim=24", *settings]
    options = [part for setting in settings for part in ("--set", setting)]
    exp(ROOT / "configs/sg_ns.toml", "--out", folder / "run", *options)
    return folder / "run"


def assert_close(ours, theirs):
    np.testing.assert_allclose(ours, np.array(theirs), atol=1e-5, rtol=0)


@pytest.mark.parametrize("architecture", ["skipgram", "cbow"])
@pytest.mark.parametrize("loss", ["ns", "hs", "both"])
def test_our_bin_gives_our_vectors_in_both_tools(tmp_path, architecture, loss):
    run = train(tmp_path, f"model.architecture={architecture}", f"model.loss={loss}")
    path = str(tmp_path / "model.bin")
    exp("export", run, path, "--format", "fasttext")
    theirs, gensims = fasttext.load_model(path), load_facebook_model(path).wv
    words = theirs.words + UNKNOWN
    assert "日本" in theirs.words
    assert_close(our_vectors(run, words), [theirs[word] for word in words])
    assert_close(our_vectors(run, words), [gensims[word] for word in words])
    sentence = "the naïve government said"
    assert_close(
        our_vectors(run, [sentence], "--sentences"), [theirs.get_sentence_vector(sentence)]
    )


def test_a_model_without_subwords_exports_in_every_format(tmp_path):
    run = train(tmp_path, "subword.maxn=0")
    for name in ["vec", "word2vec", "fasttext", "npy"]:
        exp("export", run, tmp_path / name, "--format", name)
    words = (tmp_path / "npy.vocab.txt").read_text(encoding="utf-8").splitlines()
    ours = our_vectors(run, words)
    assert_close(ours, np.load(tmp_path / "npy"))
    assert_close(ours, KeyedVectors.load_word2vec_format(tmp_path / "vec")[words])
    assert_close(ours, KeyedVectors.load_word2vec_format(tmp_path / "word2vec", binary=True)[words])
    assert_close(ours, load_facebook_vectors(str(tmp_path / "fasttext"))[words])
    theirs = fasttext.load_model(str(tmp_path / "fasttext"))
    assert_close(ours, [theirs[word] for word in words])


@pytest.mark.parametrize(
    "name", ["crime-and-punishment", "toy-model", "toy-model-pretrained", "lee_fasttext_new"]
)
def test_fasttexts_files_give_its_vectors_here(tmp_path, name):
    path = datapath(f"{name}.bin")
    theirs = fasttext.load_model(path)
    words = [word for word in theirs.words if word] + UNKNOWN
    compressed = tmp_path / "model.bin.gz"
    compressed.write_bytes(gzip.compress(Path(path).read_bytes(), 1))
    for model in [path, compressed]:
        assert_close(our_vectors(model, words), [theirs[word] for word in words])


def test_the_older_layout_gives_gensims_vectors_here():
    for name in ["lee_fasttext.bin", "non_ascii_fasttext.bin"]:
        theirs = load_facebook_vectors(datapath(name))
        words = [word for word in theirs.index_to_key if word != "</s>"] + UNKNOWN
        assert_close(our_vectors(datapath(name), words), theirs[words])


def test_a_supervised_file_gives_its_word_vectors():
    path = datapath("pang_lee_polarity_fasttext.bin")
    words = ["the", "film", "good"]
    ours = our_vectors(path, words)
    text = Path(datapath("pang_lee_polarity_fasttext.vec")).read_text(encoding="latin-1")
    rows = {line.split(" ")[0]: line.split(" ")[1:-1] for line in text.split("\n")}
    np.testing.assert_allclose(ours, np.array([rows[w] for w in words], dtype=float), rtol=1e-4)


def test_a_real_quantised_file_is_called_by_name(tmp_path):
    text = tmp_path / "text"
    text.write_text("".join(f"__label__{n % 2} a{n} b{n}\n" for n in range(300)))
    model = fasttext.train_supervised(str(text), dim=4, epoch=1, thread=12, verbose=0)
    model.quantize()
    model.save_model(str(tmp_path / "model.ftz"))
    command = [ROOT / "target/debug/exp", "info", tmp_path / "model.ftz"]
    assert b"quantised" in subprocess.run(command, capture_output=True, check=False).stderr


@pytest.mark.parametrize(
    "name, options",
    [
        ("euclidean_vectors.bin", {"binary": True}),
        ("high_precision.kv.bin", {"binary": True}),
        ("word2vec_pre_kv_c", {}),
        ("test_glove.txt", {"no_header": True}),
    ],
)
def test_plain_vector_files_read_as_in_gensim(name, options):
    theirs = KeyedVectors.load_word2vec_format(datapath(name), **options)
    assert_close(our_vectors(datapath(name), theirs.index_to_key), theirs.vectors)


@pytest.mark.parametrize("oov", ["skip", "zero"])
def test_scores_equal_gensims(tmp_path, oov):
    path = tmp_path / "model.vec"
    exp(
        "export",
        train(tmp_path, "train.epochs=30", "vocab.min_count=2", "corpus.lowercase=true"),
        path,
    )
    table = exp("eval", path, "google", "ws353", "--csv", "--set", f"eval.oov={oov}")
    ours = {(row["section"], row["metric"]): row for row in csv.DictReader(io.StringIO(table))}
    theirs, dummy = KeyedVectors.load_word2vec_format(path), oov == "zero"

    questions = datapath("questions-words.txt")
    accuracy, sections = theirs.evaluate_word_analogies(questions, dummy4unknown=dummy)
    assert accuracy > 0
    for section in sections:
        row = ours[section["section"].replace("Total accuracy", "all"), "accuracy"]
        answered = len(section["correct"]) + len(section["incorrect"])
        assert int(row["answered"]) == answered
        assert float(row["value"] or 0) * answered == pytest.approx(len(section["correct"]))

    pairs = datapath("wordsim353.tsv")
    pearson, spearman, _ = theirs.evaluate_word_pairs(pairs, dummy4unknown=dummy)
    assert float(ours["all", "pearson"]["value"]) == pytest.approx(pearson[0], abs=5e-5)
    assert float(ours["all", "spearman"]["value"]) == pytest.approx(spearman[0], abs=5e-5)


def test_a_supervised_file_gives_no_sentence_vectors():
    command = [ROOT / "target/debug/exp", "vectors", datapath("pang_lee_polarity_fasttext.bin")]
    said = subprocess.run(
        [*command, "--sentences"], input=b"a film", capture_output=True, check=False
    )
    assert said.returncode == 1 and b"classifier" in said.stderr


@pytest.mark.parametrize("score, threshold", [("word2vec", 10), ("word2vec", 1), ("npmi", 0.3)])
def test_phrases_equal_gensims(tmp_path, score, threshold):
    text = tmp_path / "text"
    lee = Path(datapath("lee_background.cor")).read_text().lower()
    text.write_text(lee + "\nthe united_states said new south_wales\n" * 3)
    settings = [f"source={text}", "tokenizer=whitespace", "phrases=3", f"phrase_score={score}"]
    options = [part for setting in settings for part in ("--set", f"corpus.{setting}")]
    ours = exp(
        "text",
        ROOT / "configs/sg_ns.toml",
        *options,
        "--set",
        f"corpus.phrase_threshold={threshold}",
    )
    assert "_" in ours[:2000]
    assert ours.split("\n")[:-1] == phrases.joined(text, 3, score, threshold)


@pytest.mark.parametrize("kind", ["conllu", "tsv"])
def test_probes_are_within_a_point_of_scikit_learn(tmp_path, kind):
    run = train(tmp_path, "train.epochs=30", "subword.maxn=0", "corpus.lowercase=true")
    exp("export", run, tmp_path / "v.npy")
    exp("export", run, tmp_path / "v.vec")
    words = exp("text", run / "resolved.toml").split()
    if kind == "conllu":
        tags = [
            f"{'SHORT' if len(w) < 4 else w[-1] in 'sd'}\t_\tVowel={w[0] in 'aeio'}" for w in words
        ]
        rows = [
            f"1\t{word}\t_\t{tag}\t0\t_\t_\t_\n\n" for word, tag in zip(words, tags, strict=True)
        ]
    else:
        rows = [
            f"part{at // 6000}\t{' '.join(words[at : at + 12])}\n"
            for at in range(0, len(words), 12)
        ]
    (tmp_path / "probe").mkdir()
    files = [tmp_path / "probe" / f"{name}.{kind}" for name in ["train", "test"]]
    for first, file in enumerate(files):
        file.write_text("".join(rows[first::2]), encoding="utf-8")
    table = csv.DictReader(
        io.StringIO(exp("eval", tmp_path / "v.vec", tmp_path / "probe", "--csv"))
    )
    ours = {row["section"]: float(row["value"]) for row in table if row["metric"] == "accuracy"}
    theirs = probe.scores(tmp_path / "v.npy", files)
    assert theirs and {name: ours[name] for name in theirs} == pytest.approx(theirs, abs=0.01)


def test_bpe_gives_the_pieces_of_tokenizers(tmp_path):
    settings = ["subword.kind=bpe", "subword.pieces=900", "subword.word_row=false"]
    run = train(tmp_path, *settings, "corpus.tokenizer=whitespace", "vocab.min_count=1")
    text = (tmp_path / "text").read_text(encoding="utf-8")
    theirs, _ = bpe.learn(text, 900)
    for word in sorted(set(text.split()))[::40]:
        rows = csv.DictReader(io.StringIO(exp("subwords", "--csv", run, "--", word)))
        expected = set(theirs.encode(f"<{word}>").tokens) - {"<", ">"}
        assert {row["unit"].lstrip("'") for row in rows} == {unit.lstrip("'") for unit in expected}
