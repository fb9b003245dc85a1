"""Trains word vectors with fastText or gensim and writes them as .vec, for `exp bench`."""

import argparse
import ctypes
from collections.abc import Callable

M_MMAP_THRESHOLD = -3


def with_fasttext(options: argparse.Namespace) -> None:
    # Below ten threads fastText leaves most of its input matrix as the allocator gave it. Fresh
    # pages are zero, so large blocks are made to come straight from the kernel.
    ctypes.CDLL(None).mallopt(M_MMAP_THRESHOLD, 1 << 20)
    import fasttext

    model = fasttext.train_unsupervised(
        options.corpus,
        model=options.architecture,
        loss=options.loss,
        dim=options.dim,
        ws=options.window,
        neg=options.negatives,
        epoch=options.epochs,
        minn=options.minn,
        maxn=options.maxn,
        thread=options.threads,
        verbose=0,
    )
    row = " %.5g" * options.dim + "\n"
    with open(options.out, "w", encoding="utf-8") as file:
        file.write(f"{len(model.words)} {options.dim}\n")
        file.writelines(word + row % tuple(model[word].tolist()) for word in model.words)


def with_gensim(options: argparse.Namespace) -> None:
    from gensim.models import FastText, Word2Vec

    is_hs = options.loss == "hs"
    lengths = {"min_n": options.minn, "max_n": options.maxn}
    trainer, subwords = (FastText, lengths) if options.maxn else (Word2Vec, {})
    model = trainer(
        corpus_file=options.corpus,
        sg=options.architecture == "skipgram",
        hs=is_hs,
        negative=0 if is_hs else options.negatives,
        ns_exponent=0.5,
        vector_size=options.dim,
        window=options.window,
        epochs=options.epochs,
        alpha=0.05,
        sample=1e-4,
        workers=options.threads,
        **subwords,
    )
    model.wv.save_word2vec_format(options.out)


TRAINERS: dict[str, Callable[[argparse.Namespace], None]] = {
    "fasttext": with_fasttext,
    "gensim": with_gensim,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tool", choices=TRAINERS)
    for name in ("corpus", "out", "architecture", "loss"):
        parser.add_argument(name)
    for name in ("dim", "window", "negatives", "epochs", "minn", "maxn", "threads"):
        parser.add_argument(name, type=int)
    options = parser.parse_args()
    TRAINERS[options.tool](options)


if __name__ == "__main__":
    main()
