"""What do ten times wiki8 and a vocabulary of a million words cost, and do the formulas hold?

    python experiments/scale.py

Writes results/scale/README.md. See docs/scale.md.
"""

import os
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from speed import measure

import lexjax as lx
from lexjax.corpus.cooccurrence import count
from lexjax.threads import usable_cores

RESULTS = Path(__file__).parent.parent / "results" / "scale"
COPIES, DIM, LINE = 10, 100, 1000
COMMON, STRETCH, REPLACED = 8000, 20, 0.15
BASE = 0.45e9  # Python, JAX and the buffers of a round.


def write_texts(folder: Path) -> None:
    """wiki8 once and ten times; and a text as long with a tail of rare words, and new pairs.

    In that one, a word beyond the COMMON most frequent is split among many spellings, by Zipf's
    law, and a share of all tokens is replaced by words of about their own rank.
    """
    corpus, random = lx.load_corpus("wiki8", min_count=1), np.random.default_rng(0)
    ids, size = np.asarray(corpus.ids), len(corpus.vocabulary)
    words = pa.array(corpus.vocabulary.words, pa.large_string())

    def text(tokens: pa.Array) -> bytes:
        lines = pa.LargeListArray.from_arrays([*range(0, len(ids), LINE), len(ids)], tokens)
        return "\n".join(
            [*pc.binary_join(lines, pa.scalar(" ", words.type)).to_pylist(), ""]
        ).encode()

    (folder / "once").write_bytes(plain := text(words.take(ids)))
    with (folder / "repeated").open("wb") as repeated, (folder / "varied").open("wb") as varied:
        for _ in range(COPIES):
            repeated.write(plain)
            shifts = np.where(
                random.random(len(ids)) < REPLACED, random.normal(0, 0.3, len(ids)), 0
            )
            moved = np.minimum(np.round((ids + 1) * np.exp(shifts)).astype(int) - 1, size - 1).clip(
                0
            )
            spellings = np.where(moved < COMMON, 1, STRETCH ** random.random(len(ids))).astype(int)
            endings = pa.array(["", "", *map(str, range(2, STRETCH + 1))], words.type)
            glue = pa.scalar("", words.type)
            varied.write(
                text(pc.binary_join_element_wise(words.take(moved), endings.take(spellings), glue))
            )


def formula(method: str, tokens: int, vocab: int, cells: int) -> float:
    """Bytes at the peak, beyond the mapped files: the formulas of docs/scale.md, on two cores."""
    words = 350 * vocab
    if method == "sgns":
        return BASE + words + 3 * 8 * (DIM + 4) * vocab
    if method == "glove":
        return BASE + words + 3 * 8 * (DIM + 4) * vocab + 1.5 * cells
    return BASE + words + 20 * (DIM + 20) * vocab + 20 * cells


def rows(folder: Path) -> Iterator[str]:
    os.environ["LEXJAX_CACHE"] = str(cache := folder / "cache")
    for name, settings, methods in [
        ("once", {"min_count": 5}, ["sgns"]),
        ("repeated", {"min_count": 5 * COPIES}, ["sgns"]),
        ("varied", {"min_count": 3, "max_vocab": 1_000_000}, ["sgns", "glove", "svd"]),
    ]:
        text = folder / name
        code = f"import sys, lexjax; lexjax.load_corpus(sys.argv[1], **{settings})"
        cost, corpus = measure("-c", code, text, cache=cache)[0], lx.load_corpus(text, **settings)
        tokens, vocab = len(corpus), len(corpus.vocabulary)
        start = f"| {name} | {tokens / 1e6:.0f}M | {vocab:,} |"
        yield f"{start} encoding | | {cost['seconds']:.0f} | | {cost['peak_mb'] / 1e3:.2f} | | |"
        for method in methods:
            flags = [f"--{k}={v}" for k, v in settings.items()] + ["--devices=2", "--quiet"]
            flags += [] if method == "svd" else ["--epochs=1"]
            command = ["-m", "lexjax", "train", method, "--corpus", text, "--out", folder / "out"]
            cost = measure(*command, *flags, cache=cache)[0]
            counting = {"glove": lx.GloVe, "svd": lx.SVD}.get(method)
            cells = count(corpus, counting()).matrix.nnz if counting else 0
            steps = lx.load(folder / "out").info["seconds"]["training"]
            peak, mapped = cost["peak_mb"] * 1e6, 5 * tokens + 12 * cells
            sizes = peak, peak - mapped, formula(method, tokens, vocab, cells)
            times = [f"{cells / 1e6:.0f}M" * bool(cells), f"{cost['seconds']:.0f}", f"{steps:.0f}"]
            yield f"{start} {' | '.join([method, *times, *(f'{n / 1e9:.2f}' for n in sizes)])} |"


def main() -> None:
    page = [
        "# Ten times wiki8\n",
        "Written by `python experiments/scale.py`; [the method](../../docs/scale.md#method). "
        f"Measured on {usable_cores()} cores.\n",
        "| Text | Tokens | Words | Job | Cells | Seconds | Of which training | Peak GB | "
        "Less the mapped files | By the formula |",
        "|---" * 10 + "|",
    ]
    RESULTS.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        write_texts(folder := Path(scratch))
        for row in rows(folder):
            print(row, flush=True)
            page.append(row)
            (RESULTS / "README.md").write_text("\n".join([*page, ""]))


if __name__ == "__main__":
    main()
