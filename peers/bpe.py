"""Learns BPE with Hugging Face's tokenizers from the marked words of a text: FILE PIECES."""

import sys
import time
from pathlib import Path

from tokenizers import Tokenizer, models, pre_tokenizers, trainers


def learn(text: str, n_pieces: int) -> tuple[Tokenizer, float]:
    """The tokenizer, and the seconds that it took to count the words and learn."""
    lines = [" ".join(f"<{word}>" for word in line.split()) for line in text.split("\n")]
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    started = time.perf_counter()
    trainer = trainers.BpeTrainer(vocab_size=n_pieces, show_progress=False)
    tokenizer.train_from_iterator(lines, trainer)
    return tokenizer, time.perf_counter() - started


if __name__ == "__main__":
    _, seconds = learn(Path(sys.argv[1]).read_text(encoding="utf-8"), int(sys.argv[2]))
    print(f"{seconds:.2f} s")
