"""From a method and a corpus to `Vectors` that say how they were made."""

import dataclasses
import importlib.metadata
import numbers
import time
from typing import Any

import numpy as np

from lexjax.corpus.corpus import Corpus
from lexjax.corpus.loading import Source, load_corpus
from lexjax.errors import InputError
from lexjax.settings import check_range
from lexjax.training.hardware import Hardware
from lexjax.training.loop import diverged, train_rounds
from lexjax.training.method import Method
from lexjax.training.progress import progress_bar
from lexjax.vectors.vectors import Vectors


def train(
    method: Method,
    corpus: Corpus | Source,
    *,
    seed: int = 0,
    devices: int | None = None,
    progress: bool = True,
    **corpus_settings: Any,
) -> Vectors:
    """Trains `method`, such as `SGNS(dim=300)`, on a `Corpus` or anything `load_corpus` takes.

    On CPU, `devices` is the number of cores to use. The same settings, seed, versions and
    `devices` give the same bits there.
    """
    if not isinstance(method, Method):
        raise InputError(f"{method!r:.60} is not a method. Give one such as lexjax.SGNS().")
    if not isinstance(seed, numbers.Integral):
        raise InputError(f"seed={seed!r} cannot be used. Give a whole number.")
    check_range("seed", seed, 0, 2**32 - 1)
    for name in corpus_settings.keys() & vars(method):
        raise InputError(f"{name} is a setting of the method: {type(method).__name__}({name}=...).")
    hardware = Hardware.find(devices)
    versions = {name: importlib.metadata.version(name) for name in ("lexjax", "jax", "numpy")}

    started = time.perf_counter()
    if not isinstance(corpus, Corpus):
        corpus = load_corpus(corpus, **corpus_settings)
    elif corpus_settings:
        raise InputError(f"This corpus is already encoded. Give {corpus_settings} to load_corpus.")
    plan = method.prepare(corpus, hardware)
    prepared = time.perf_counter()

    title = f"{type(method).__name__} on {hardware.platform} x{plan.replicas}"
    round_ends = []
    with progress_bar(title, plan, progress) as show:
        for snapshot in train_rounds(plan, int(seed)):
            round_ends.append(time.perf_counter())
            show(snapshot)
    matrix = plan.method.export(snapshot.state)
    if not np.abs(matrix).max() < 1e6:  # The last steps come after the last measured loss.
        raise diverged(snapshot.steps, "the vectors overflowed")

    info = {
        "method": type(method).__name__,
        "settings": dataclasses.asdict(plan.method),
        "derived": dict(plan.derived),
        "seed": int(seed),
        "corpus": {"hash": corpus.hash, "tokens": len(corpus), "settings": corpus.settings},
        "hardware": {
            "platform": hardware.platform,
            "kind": hardware.kind,
            "devices": plan.replicas,
        },
        "rounds": plan.rounds,
        "steps": snapshot.steps,
        "loss": None if np.isnan(snapshot.loss) else snapshot.loss,
        "seconds": {
            "preparing": prepared - started,
            "compiling and first round": round_ends[0] - prepared,
            "other rounds": round_ends[-1] - round_ends[0],
        },
        "versions": versions,
    }
    vocabulary = corpus.vocabulary
    return Vectors(
        vocabulary.words, matrix, counts=vocabulary.counts, tokenizer=corpus.tokenizer, info=info
    )
