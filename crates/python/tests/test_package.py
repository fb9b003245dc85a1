"""The installed package, against its own command and against plain NumPy."""

import json
import multiprocessing
import pickle
import random
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas
import pytest
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

import subword_lab as sl
from subword_lab.sklearn import TextVectorizer

EXAMPLES = Path(__file__).parent.parent / "examples"
TOPICS = [[f"{topic}{word}" for word in range(30)] for topic in ("cat", "ship", "é")]
CHANCE = random.Random(1)
LINES = [" ".join(CHANCE.choices(TOPICS[at % 3], k=12)) for at in range(900)]
SMALL = {"model.dim": 16, "train.subsample": 0}
STUDY = {"corpus.source": "text.txt", "eval.benchmarks": [], "seeds": [1, 2, 3], **SMALL}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("EXP_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("EXP_MIRROR", "http://127.0.0.1:1")
    Path("text.txt").write_text("\n".join(LINES), encoding="utf-8")


@pytest.fixture
def model():
    return sl.train("text.txt", SMALL)


def exp(*arguments):
    command = [Path(sys.executable).parent / "exp", *arguments]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def test_every_form_of_a_text_gives_the_hash_of_the_command():
    for architecture in ("skipgram", "dm"):
        config = f"corpus.source='text.txt'\nmodel={{dim=16,architecture='{architecture}'}}"
        Path("c.toml").write_text(config + "\ntrain.subsample=0\neval.benchmarks=[]")
        exp("c.toml")
        texts = ["text.txt", [Path("text.txt")], iter(LINES), pandas.Series(LINES)]
        texts += [[line.split() for line in LINES], ({"text": line} for line in LINES)]
        hashes = {sl.train(text, config="c.toml").hash for text in texts}
        assert hashes == set(sl.Results("results/c")["runs"].model_hash)


def test_queries_agree_with_numpy_and_gensim(model):
    theirs = model.to_gensim()
    assert theirs.get_vecattr(model.words[0], "count") == model.counts[0]
    words, scores = zip(*theirs.most_similar("cat1"))
    for ours in (model.most_similar("cat1"), model.most_similar(model["cat1"], 11)[1:]):
        assert [word for word, _ in ours] == list(words)
        np.testing.assert_allclose([score for _, score in ours], scores, atol=1e-5)
    assert model.most_similar_each(model.words) == [model.most_similar(w) for w in model.words]
    answer = theirs.most_similar(["ship1", "cat2"], ["cat1"])[0][0]
    assert model.analogy("cat1", "ship1", "cat2")[0][0] == answer

    assert "CAT1" in model and "cat99" not in model
    rows = model.vectors(["cat1", "cat99"])
    assert np.array_equal(rows, [theirs["cat1"], model["cat99"]])
    mean = (rows / np.linalg.norm(rows, axis=1, keepdims=True)).mean(axis=0)
    np.testing.assert_allclose(model.sentence_vectors(["cat1, cat99", ""]), [mean, 0 * mean], 1e-4)
    assert {unit["unit"]: unit["words"] for unit in model.units("cat1")}["<ca"] == 30


def nearest(model):
    return model.hash, model.most_similar("cat1")


def test_models_pass_through_files_pickles_and_forks(model):
    model.save("m.model")
    model.export("m.bin", "fasttext")
    assert sl.load("m.model").hash == model.hash
    assert np.array_equal(sl.load("m.bin")["cat99"], model["cat99"])
    small = model.compress(0.02)
    assert len(pickle.dumps(small)) < 20_100
    with multiprocessing.get_context("fork").Pool(2) as pool:
        expected = [nearest(model), nearest(small)]
        assert pool.map_async(nearest, [model, small]).get(60) == expected


def test_faults_are_ordinary_exceptions(model):
    for kind, words, call in [
        (ValueError, "model.dim", lambda: sl.train("text.txt", {"model.dimm": 8})),
        (ValueError, "study", lambda: sl.train("text.txt", {"seeds": [1, 2]})),
        (ValueError, "white space", lambda: sl.train([["new york"]])),
        (TypeError, "nan", lambda: sl.train(["a b", float("nan")])),
        (TypeError, "column", lambda: sl.train(pandas.DataFrame({"text": LINES}))),
        (TypeError, "one string", lambda: model.vectors("cat1")),
        (FloatingPointError, "train.lr", lambda: sl.train(LINES, {**SMALL, "train.lr": 1e9})),
        (FileNotFoundError, "absent", lambda: sl.load("absent.model")),
        (KeyError, "dog", lambda: sl.train(LINES, {**SMALL, "subword.maxn": 0})["dog"]),
        (ValueError, "dbow", lambda: model.infer(["cat1"])),
        (ValueError, "train.lr", lambda: sl.Learner(model, {"train.lr": 0.1})),
        (ZeroDivisionError, "zero", lambda: sl.run(STUDY, scorers={"x": lambda _: 1 / 0})),
    ]:
        with pytest.raises(kind, match=words):
            call()


def test_ctrl_c_ends_training():
    code = "import subword_lab as sl; sl.train('text.txt', {'train.epochs': 100000})"
    with subprocess.Popen([sys.executable, "-c", code], stderr=subprocess.PIPE) as child:
        child.stderr.readline()
        time.sleep(0.2)
        child.send_signal(signal.SIGINT)
        assert b"KeyboardInterrupt" in child.communicate(timeout=60)[1]


def test_a_learner_trains_a_copy_on_batches():
    start = sl.train(LINES, {**SMALL, "train.epochs": 0})
    learner, before = sl.Learner(start), start.hash
    assert learner.train([["cat1", "unknown", "cat2"], "Cat3 cat4."], 0.05) == 3
    for rate in np.linspace(0.05, 0.01, 5):
        learner.train(LINES, rate)
    trained = learner.model()
    assert start.hash == before != trained.hash
    assert all(word.startswith("ship") for word, _ in trained.most_similar("ship1", 20))


@pytest.mark.parametrize("architecture", ["skipgram", "dbow"])
def test_the_vectorizer_works_in_a_cloned_pipeline(architecture):
    step = TextVectorizer({**SMALL, "model.architecture": architecture})
    topics = [at % 3 for at in range(len(LINES))]
    pipeline = clone(make_pipeline(step, LogisticRegression())).fit(LINES[:600], topics[:600])
    assert pickle.loads(pickle.dumps(pipeline)).score(LINES[600:], topics[600:]) > 0.95


def test_own_scorers_get_tables_and_figures_and_are_never_stale():
    study = {**STUDY, "sweep": {"train.epochs": np.array([1, 3])}, "plot.benchmarks": ["own-x"]}
    for factor in (1, 2):
        by_hash = {}

        def scorer(model, factor=factor, by_hash=by_hash):
            by_hash[model.hash] = factor * float(np.linalg.norm(model["cat1"]))
            return {"x": by_hash[model.hash]}

        results = sl.run(study, scorers={"own": scorer})
        values = results["runs"].model_hash.map(by_hash).to_numpy().reshape(2, 3)
        np.testing.assert_allclose(results["summary"]["mean"], values.mean(axis=1))
        np.testing.assert_allclose(results["differences"]["mean"], (values[1] - values[0]).mean())
    assert "own-x" in (results.folder / "by-train-epochs.svg").read_text()
    assert "own-x" in results._repr_html_()
    assert "All 6 trials match" in exp("verify", results.folder)


def example(name, *arguments):
    command = [sys.executable, EXAMPLES / name, *arguments]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def test_weat_finds_a_planted_bias():
    cats, ships = TOPICS[:2]
    lists = {"x": cats[:9], "y": ships[:9], "a": cats[9:], "b": ships[9:]}
    Path("lists.json").write_text(json.dumps(lists))
    Path("text.txt").write_text("\n".join(LINES * 9), encoding="utf-8")
    assert "n-grams" in example("weat.py", "text.txt", "lists.json", *lists)
    assert (sl.Results("results/weat")["summary"]["mean"] > 1.5).all()


def test_the_search_reports_on_test():
    pairs = [f"cat{at} cat{at + 9} 1\ncat{at} ship{at} 0\n" for at in range(20)]
    Path("pairs.txt").write_text("".join(pairs))
    assert "On test" in example("search.py", "text.txt", "pairs.txt", "1")
