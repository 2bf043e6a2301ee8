"""From a method and a corpus to `Vectors` that say how they were made."""

import dataclasses
import importlib.metadata
import numbers
import time
from typing import Any

import numpy as np

from lexjax.corpus.corpus import Corpus
from lexjax.corpus.loading import Source, load_corpus, load_like
from lexjax.errors import InputError
from lexjax.files import PathLike
from lexjax.settings import MAX_SEED, check_range
from lexjax.training.hardware import Hardware
from lexjax.training.loop import Snapshot, diverged, first_snapshot, train_rounds
from lexjax.training.method import ClosedForm, Learned, Method
from lexjax.training.progress import progress_bar, spinner
from lexjax.vectors.vectors import Vectors, as_vectors

_OF_A_START = ("method", "settings", "seed", "start")


def train(
    method: Method | ClosedForm,
    corpus: Corpus | Source,
    *,
    seed: int = 0,
    start: Vectors | PathLike | None = None,
    devices: int | None = None,
    progress: bool = True,
    **corpus_settings: Any,
) -> Vectors:
    """Trains `method`, such as `SGNS(dim=300)`, on a `Corpus` or anything `load_corpus` takes.

    Training goes on from `start`, if given: its words are all kept, and new ones are added.
    On CPU, `devices` is the number of cores to use. The same settings, seed, versions and
    `devices` give the same bits there.
    """
    _check_arguments(method, seed, corpus_settings)
    hardware = Hardware.find(devices)
    started = time.perf_counter()
    if start is None:
        corpus = load_corpus(corpus, **corpus_settings)
    else:
        if not isinstance(method, Method):
            raise InputError(f"{type(method).__name__} is solved in one go. Leave out start.")
        start = as_vectors(start)
        method = method.continuing(start)
        corpus = _load_after(start, corpus, corpus_settings)
    seconds = {"encoding": time.perf_counter() - started}

    if isinstance(method, Method):
        learned, facts = _take_steps(method, corpus, int(seed), start, hardware, progress)
    else:
        with spinner(f"{type(method).__name__} on {hardware.platform}", progress):
            learned, facts = method.solve(corpus, int(seed)), {}
    seconds["in all"] = time.perf_counter() - started

    info: dict[str, Any] = {
        "method": type(method).__name__,
        "settings": dataclasses.asdict(method),
        "seed": int(seed),
        "corpus": corpus.describe(),
        "start": None if start is None else {k: start.info.get(k) for k in _OF_A_START},
        "hardware": {
            "platform": hardware.platform,
            "kind": hardware.kind,
            "devices": facts.pop("devices", None),
        },
        "versions": {name: importlib.metadata.version(name) for name in ("lexjax", "jax", "numpy")},
    }
    info |= facts | {"seconds": seconds | facts.get("seconds", {})}
    return _package(learned, corpus, start, info)


def _check_arguments(method: object, seed: object, corpus_settings: dict[str, Any]) -> None:
    if not isinstance(method, Method | ClosedForm):
        raise InputError(f"{method!r:.60} is not a method. Give one such as lexjax.SGNS().")
    if not isinstance(seed, numbers.Integral):
        raise InputError(f"seed={seed!r} cannot be used. Give a whole number.")
    check_range("seed", int(seed), 0, MAX_SEED)
    for name in corpus_settings.keys() & vars(method):
        raise InputError(f"{name} is a setting of the method: {type(method).__name__}({name}=...).")


def _load_after(start: Vectors, source: Corpus | Source, settings: dict[str, Any]) -> Corpus:
    corpus = load_like(start.info.get("corpus", {}), start.words, source, **settings)
    if start.counts is None:
        return corpus
    earlier = np.pad(start.counts, (0, len(corpus.vocabulary) - len(start)))
    vocabulary = dataclasses.replace(corpus.vocabulary, earlier=earlier)
    return dataclasses.replace(corpus, vocabulary=vocabulary)


def _take_steps(
    method: Method,
    corpus: Corpus,
    seed: int,
    start: Vectors | None,
    hardware: Hardware,
    progress: bool,
) -> tuple[Learned, dict[str, Any]]:
    """What was learned, and the facts of the run."""
    times = [time.perf_counter()]
    with spinner("Preparing", progress):
        plan = method.prepare(corpus, hardware)
    snapshot = None
    if start is not None:
        snapshot = Snapshot(plan.method.resume(first_snapshot(plan, seed).state, start, corpus))
    times.append(time.perf_counter())

    title = f"{type(method).__name__} on {hardware.platform} x{plan.replicas}"
    met_pairs = False
    with progress_bar(title, plan, progress) as show:
        for snapshot in train_rounds(plan, seed, snapshot):  # noqa: B020
            times.append(time.perf_counter())
            show(snapshot)
            met_pairs |= not np.isnan(snapshot.loss)
    if not (snapshot and met_pairs):
        raise InputError(
            "Subsampling left no two words in a line, so nothing was learned. Raise subsample (0 "
            "turns it off), or epochs."
        )
    learned = plan.method.export(snapshot.state, plan)
    if not np.abs(learned.matrix).max() < 1e6:  # The last steps come after the last measured loss.
        raise diverged(snapshot.steps, "the vectors overflowed")
    if start is not None and start.subwords and learned.subwords:
        learned = learned._replace(subwords=start.subwords + learned.subwords)
    return learned, {
        "settings": dataclasses.asdict(plan.method),
        "derived": dict(plan.derived),
        "devices": plan.replicas,
        "rounds": plan.rounds,
        "steps": snapshot.steps,
        "loss": None if np.isnan(snapshot.loss) else snapshot.loss,
        "seconds": {
            "preparing": times[1] - times[0],
            "compiling and first round": times[2] - times[1],
            "other rounds": times[-1] - times[2],
        },
    }


def _package(
    learned: Learned, corpus: Corpus, start: Vectors | None, info: dict[str, Any]
) -> Vectors:
    words, counts = corpus.vocabulary.words, corpus.vocabulary.counts + corpus.vocabulary.earlier
    if learned.ids is not None:
        words, counts = tuple(words[i] for i in learned.ids), counts[learned.ids]
    return Vectors(
        words,
        learned.matrix,
        counts=counts,
        tokenizer=corpus.tokenizer or (None if start is None else start.tokenizer),
        subwords=learned.subwords,
        model=learned.model,
        info=info,
    )
