"""From what a method learned to `Vectors` that say how they were made."""

import dataclasses
import functools
import importlib.metadata
import os
from typing import Any

import jax
import numpy as np

from lexjax.corpus.corpus import Corpus
from lexjax.settings import Settings
from lexjax.training.hardware import Hardware
from lexjax.training.method import Learned
from lexjax.vectors.vectors import Vectors

_OF_A_START = ("method", "settings", "seed", "start")


def package(
    learned: Learned,
    method: Settings,
    corpus: Corpus,
    seed: int,
    hardware: Hardware,
    devices: int | None,
    start: Vectors | None,
    facts: dict[str, Any],
) -> Vectors:
    words, counts = corpus.vocabulary.words, corpus.vocabulary.counts + corpus.vocabulary.earlier
    if learned.words is not None:
        known = dict(zip(words, counts.tolist(), strict=True))
        words, counts = tuple(learned.words), np.array([known.get(w, 0) for w in learned.words])
    info = {
        "method": type(method).__name__,
        "settings": dataclasses.asdict(method),
        "seed": seed,
        "corpus": corpus.describe(),
        "start": None if start is None else {k: start.info.get(k) for k in _OF_A_START},
        "hardware": {
            "platform": hardware.platform,
            "kind": hardware.kind,
            "devices": devices,
            **({"hosts": jax.process_count()} if jax.process_count() > 1 else {}),
            "xla_flags": os.environ.get("XLA_FLAGS"),
        },
        "measures": dict(learned.measures),
        "versions": dict(versions()),
    }
    return Vectors(
        words,
        learned.matrix,
        counts=counts,
        tokenizer=corpus.tokenizer or (None if start is None else start.tokenizer),
        subwords=learned.subwords,
        model=learned.model,
        info=info | facts,
    )


@functools.cache
def versions() -> dict[str, str]:
    return {n: importlib.metadata.version(n) for n in ("lexjax", "jax", "jaxlib", "numpy", "scipy")}
